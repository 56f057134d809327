"""Moves of the camera over one machine: closer or further, and round it."""

from dataclasses import replace

from nvexplorer.drawing.diagram.beyond import Fan
from nvexplorer.drawing.diagram.diagram import Diagram
from nvexplorer.drawing.graphics.geometry import Box, Camera, eased, sample
from nvexplorer.drawing.graphics.shapes import Curves, Polyline, Shape, flattened
from nvexplorer.drawing.physical.diagram import PhysicalDiagram
from nvexplorer.drawing.transitions.layers import End, Layer
from nvexplorer.drawing.transitions.sides import POINTS

_SHARP_UP_TO, _GONE_AT = 2.0, 6.0  # an image that is blown up beyond the first fades, since it blurs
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
        far_links, far_bodies = self._seen(far, shifts[far], clip, far_opacity, 1 - nearness)
        if isinstance(end := self._ends[close].diagram, PhysicalDiagram):  # it sinks into its place, or rises out of it
            return [
                *far_links,
                Layer(end.links, self._ends[close].box, eased(nearness / 0.3 - 0.6), shifts[close], clip),
            ], []
        is_on_top = not self._is_redrawn[far]
        if not self._is_redrawn[close]:  # an image ends at its edge, which must not come into view
            opacity = 1 - far_opacity**3
        elif not is_on_top:
            opacity = eased(nearness / 0.2 - 1)
        else:  # its bodies hide those of the image, whose words are of another size
            opacity = 1.0
        links, bodies = self._seen(close, shifts[close], clip, opacity, nearness)
        return [*links, *far_links], [far_bodies, bodies] if is_on_top else [bodies, far_bodies]

    def _seen(self, index: int, shift: Camera, clip: Box, opacity: float, nearness: float) -> tuple[list[Layer], Layer]:
        """The links and the bodies of one end. A small part of a machine is drawn anew, so it is sharp and whole."""
        end = self._ends[index]
        if not (opacity and self._is_redrawn[index]):
            bodies = Layer(self._bodies[index], end.box, opacity, shift, clip)
            return [replace(end.links(opacity), shift=shift, clip=clip)], bodies
        camera, fan = end.diagram.camera.then(shift), end.diagram.fan
        stays = all(each.diagram.fan for each in self._ends)
        if fan:  # its links stay fanned out on the way to another close-up, and otherwise soon take their true course
            fan = Fan(camera.inverse().box(clip), 1.0 if stays else eased(1 - (1 - nearness) / 0.3))
        now = replace(end.diagram, camera=camera, viewport=clip, clipped=False, fan=fan)
        plates, wires = list[Shape](), list[Shape]()
        for shape in flattened(now.links):
            if isinstance(shape, Curves) and not shape.dashed:
                wires += [
                    Polyline(at, shape.colour, shape.width, opacity=shape.opacity)
                    for at in sample(shape.cubics, POINTS)
                ]
            else:
                plates.append(shape)
        links = [Layer(plates, None, opacity, clip=clip), Layer(wires, None, opacity, clip=clip, is_wiring=True)]
        tags = end.diagram.tags.values() if stays and nearness >= 0.5 else ()
        return links, Layer([*now.bodies, *tags], None, opacity, clip=clip)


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
        return [Layer(replace(now, draft=True).links, clip=now.viewport, is_draft=True)], []


def _is_sparse(diagram: Diagram) -> bool:
    few = sum(len(strokes.refs) for strokes in diagram.strokes) <= _MOST_REDRAWN
    return few and diagram.clipped and diagram.without is not None and not isinstance(diagram, PhysicalDiagram)
