"""Chooses how one diagram becomes another."""

from dataclasses import replace

from nvexplorer.drawing.diagram.diagram import Diagram, Moving
from nvexplorer.drawing.graphics.geometry import Camera, eased
from nvexplorer.drawing.logical.diagram import LogicalDiagram
from nvexplorer.drawing.physical.diagram import PhysicalDiagram
from nvexplorer.drawing.transitions.approach import Approach
from nvexplorer.drawing.transitions.cameras import Turn, Zoom
from nvexplorer.drawing.transitions.dissolve import Dissolve
from nvexplorer.drawing.transitions.glide import Glide
from nvexplorer.drawing.transitions.layers import IN_S, OUT_S, End, Layer, Motion, coming, going

_SETTLE_S = 0.15  # labels and dots go before a motion and come after it


class Recolouring:
    """Nothing moves: links change colour, and what is written changes where it differs."""

    def __init__(self, old: End, new: End) -> None:
        self._old, self._new = old, new
        self._devices = Dissolve(old.diagram.devices, new.diagram.devices)
        self.duration_s = OUT_S + IN_S

    def layers(self, at_s: float, moving: Moving | None = None) -> list[Layer]:
        """`moving` is given if the traffic runs on meanwhile."""
        old, new, share = self._old, self._new, eased(at_s / self.duration_s)
        links = [old.links(1.0 if old.diagram.only is None else 1 - share**3), new.links(share)]
        devices = self._devices.layers(at_s, new.clip)
        if moving:
            live = replace(new, moving=moving)
            return [*links, live.dots(), *devices, live.above()[1]]
        over = [old.above(going(at_s))[1], new.above(coming(at_s - OUT_S))[1]]
        return [*links, old.dots(1 - share), new.dots(share), *devices, *over]


class Fade:
    """One diagram goes, and then the other comes. Either may be missing."""

    def __init__(self, old: End | None, new: End | None, start_s: float = OUT_S) -> None:
        self._old, self._new, self._start_s = old, new, start_s
        self.duration_s = start_s + IN_S

    def layers(self, at_s: float, moving: Moving | None = None) -> list[Layer]:
        layers = self._old.whole(going(at_s)) if self._old else []
        if self._new:
            layers += replace(self._new, moving=moving or self._new.moving).whole(coming(at_s - self._start_s))
        return layers


class Travel:
    """A motion, which starts from the old diagram as it was drawn and ends in the new."""

    def __init__(self, old: End, new: End, motion: Motion) -> None:
        self._old, self._new, self.motion, self.duration_s = old, new, motion, motion.duration_s

    def layers(self, at_s: float, moving: Moving | None = None) -> list[Layer]:
        end, away_s = (self._old, at_s) if 2 * at_s < self.duration_s else (self._new, self.duration_s - at_s)
        end = replace(end, moving=moving) if moving and end is self._new else end
        if (opacity := 1 - eased(away_s / _SETTLE_S)) == 1:
            return end.whole()
        under, over = self.motion.at(eased((at_s - 0.8 * _SETTLE_S) / (self.duration_s - 1.6 * _SETTLE_S)))
        if isinstance(end.diagram, PhysicalDiagram):  # it paints devices and links as one image
            return [*under, *over, *end.whole(opacity)]
        return [*under, end.links(opacity), end.dots(opacity), *over, *end.above(opacity)]


Move = Recolouring | Fade | Travel


def move_between(old: End, new: End, redraws: bool = True) -> Move:
    """Without `redraws`, no move draws a whole diagram anew for each frame, so it is small enough to record."""
    before, after = old.diagram, new.diagram
    if before.style.theme.background != after.style.theme.background:
        return Fade(old, new)
    if stand_alike(before, after) and old.camera == new.camera:
        return Recolouring(old, new)
    motion = _physical_motion(old, new, redraws) or _zoom(old, new, redraws)
    if motion is None and not (before.clipped or after.clipped) and (glide := Glide(old, new)).is_clean:
        motion = glide
    return Travel(old, new, motion) if motion else Fade(old, new)


def stand_alike(old: Diagram, new: Diagram) -> bool:
    """Whether the same devices are in the same places."""
    return type(old) is type(new) and old.viewport == new.viewport and old.boxes == new.boxes


def _physical_motion(old: End, new: End, redraws: bool) -> Motion | None:
    before, after = old.diagram, new.diagram
    if not (isinstance(before, PhysicalDiagram) and isinstance(after, PhysicalDiagram)):
        return None
    here, there = before.scene, after.scene
    if here.topology.index != there.topology.index:
        return None
    if (here.way, here.alone) == (there.way, there.alone):
        if here.turn == there.turn:
            return _zoom(old, new, redraws) or Approach(before, after, old.shift)
        return Turn(before, after) if redraws else Approach(before, after, old.shift)
    for close, far in ((old, new), (new, old)):
        assert isinstance(close.diagram, PhysicalDiagram) and isinstance(far.diagram, PhysicalDiagram)
        inner, outer = close.diagram.scene, far.diagram.scene
        is_within = inner.alone and inner.way[: len(outer.way)] == outer.way and (outer.alone or not outer.way)
        if is_within and (place := outer.locate(inner.way[-1], front=True)) and (whole := inner.locate(inner.way[-1])):
            outwards = Camera.fitting(close.camera.box(whole), far.camera.box(place))
            return Zoom(old, new, outwards if close is old else outwards.inverse(), redraws)
    return Approach(before, after, old.shift)


def _zoom(old: End, new: End, redraws: bool) -> Motion | None:
    """If only the camera differs, and one diagram is a region of the other."""
    before, after = old.diagram, new.diagram
    if type(before) is not type(after) or isinstance(before, LogicalDiagram) or not (before.clipped or after.clipped):
        return None
    if before.scene.topology.index != after.scene.topology.index or before.scene.view is not after.scene.view:
        return None
    if not isinstance(before, PhysicalDiagram) and before.scene.level.boxes != after.scene.level.boxes:
        return None
    return Zoom(old, new, old.camera.inverse().then(new.camera), redraws)
