"""Moves of the camera over one machine: closer or further, and round it."""

from dataclasses import replace

from nvexplorer.drawing.diagram.diagram import Diagram
from nvexplorer.drawing.graphics.geometry import Box, Camera, eased
from nvexplorer.drawing.physical.diagram import PhysicalDiagram
from nvexplorer.drawing.transitions.layers import UNMOVED, End, Layer

_SHARP_UP_TO, _GONE_AT = 1.6, 4.5  # an image that is blown up beyond the first fades, since it blurs
_MOST_REDRAWN = 100  # bundles


def zoom_between(whole: Camera, share: float) -> Camera:
    """A part of a move, about its fixed point and at a steady rate of zoom."""
    scale = whole.scale**share
    along = share if abs(whole.scale - 1) < 1e-3 else (scale - 1) / (whole.scale - 1)
    return Camera(scale, whole.x * along, whole.y * along)


class Zoom:
    """`onward` takes the old diagram's pixels to those of the same things in the new one."""

    duration_s = 1.3

    def __init__(self, old: End, new: End, onward: Camera, redraws: bool) -> None:
        self._is_redrawn = [redraws and _is_sparse(end.diagram) for end in (old, new)]
        self._ends, self._onward = (old, new), onward
        self._close = int(onward.scale >= 1)
        self._bodies = [[] if isinstance(end.diagram, PhysicalDiagram) else end.diagram.bodies for end in self._ends]

    def at(self, share: float) -> tuple[list[Layer], list[Layer]]:
        moved = zoom_between(self._onward, share)
        shifts = self._ends[0].shift.then(moved), self._onward.inverse().then(moved)
        clip = self._ends[0].box.towards(self._ends[1].box, share)
        close, far = self._close, 1 - self._close
        nearness = share if close else 1 - share
        blown_up = (shifts[far].scale - _SHARP_UP_TO) / (_GONE_AT - _SHARP_UP_TO)
        far_opacity = eased((1 - nearness) / 0.6)
        far_opacity *= 1 if self._is_redrawn[far] else 1 - eased(blown_up)
        behind = self._seen(far, shifts[far], clip, far_opacity)
        if isinstance(self._ends[close].diagram, PhysicalDiagram):  # it sinks into its place, or rises out of it
            front = self._seen(close, shifts[close], clip, eased(nearness / 0.25))
            return [behind[0], replace(front[0], background="", box=self._ends[close].box.grown(1))], []
        is_whole = self._is_redrawn[close]  # an image ends at its edge, which must not come into view
        front = self._seen(close, shifts[close], clip, eased(nearness / 0.2) if is_whole else 1 - far_opacity**3)
        return [front[0], behind[0]], [behind[1], front[1]]

    def _seen(self, index: int, shift: Camera, clip: Box, opacity: float) -> tuple[Layer, Layer]:
        """The links and the bodies of one end. A small part of a machine is drawn anew, so it is sharp and whole."""
        end = self._ends[index]
        if opacity and self._is_redrawn[index]:
            now = replace(end.diagram, camera=end.diagram.camera.then(shift), viewport=clip, clipped=False)
            return Layer(now.links, None, opacity, UNMOVED, clip), Layer(now.bodies, None, opacity, UNMOVED, clip)
        bodies = Layer(self._bodies[index], end.box, opacity, shift, clip)
        return replace(end.links(opacity), shift=shift, clip=clip), bodies


class Turn:
    """The physical view, from one point of view to another. Each frame is a draft."""

    duration_s = 1.2

    def __init__(self, old: PhysicalDiagram, new: PhysicalDiagram) -> None:
        self._old, self._new = old, new

    def at(self, share: float) -> tuple[list[Layer], list[Layer]]:
        (yaw, pitch), (last_yaw, last_pitch) = self._old.scene.turn, self._new.scene.turn
        turn = yaw + share * ((last_yaw - yaw + 180) % 360 - 180), pitch + share * (last_pitch - pitch)
        camera = zoom_between(self._old.camera.inverse().then(self._new.camera), share)
        now = replace(self._new, scene=replace(self._new.scene, turn=turn), camera=self._old.camera.then(camera))
        return [Layer(replace(now, draft=True).links, clip=now.viewport)], []


def _is_sparse(diagram: Diagram) -> bool:
    few = sum(len(strokes.refs) for strokes in diagram.strokes) <= _MOST_REDRAWN
    return few and diagram.clipped and diagram.without is not None and not isinstance(diagram, PhysicalDiagram)
