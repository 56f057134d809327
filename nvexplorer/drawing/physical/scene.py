"""The physical view's layout: what has been drawn out, beside what it was drawn out of."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import NamedTuple

from nvexplorer.document.look import Layer, Look
from nvexplorer.drawing.graphics.geometry import Box, Camera
from nvexplorer.drawing.layout.scene import Scene
from nvexplorer.drawing.physical.board import board_model
from nvexplorer.drawing.physical.hall import Hall
from nvexplorer.drawing.physical.model import Callout, Eye, Model
from nvexplorer.drawing.physical.section import tray_model
from nvexplorer.drawing.physical.sight import Sight
from nvexplorer.drawing.physical.units import room_of, way_to
from nvexplorer.hardware.memo import per_topology
from nvexplorer.hardware.topology import Topology
from nvexplorer.support.caching import cached_property

_LOWEST, _HIGHEST = 4.0, 80.0  # points of view, in degrees
_SIZE = (1700.0, 760.0)
_NAME_ROOM = 40.0  # under a row of racks
_LARGEST_SCALE, _NARROW = 150.0, 900.0
# The left and right of models, as shares of the scene's width.
_ALONE, _RACK_AND_SPINE = (0.085, 0.915), (0.2, 0.81)
_RACK_AND_TRAY = (0.155, 0.375), (0.41, 0.872)
_POD_AND_RACK = (0.0, 0.45), (0.64, 0.84)
_WHOLE_AND_PART = (0.0, 0.33), (0.37, 0.93)


class _Stand(NamedTuple):
    name: str
    model: Model
    left: float
    right: float
    callouts: Sequence[Callout]


class Exhibit(NamedTuple):
    """One model in the picture. `name` is the group or device that it shows, and empty for the whole machine."""

    name: str
    sight: Sight
    camera: Camera  # from the sight's units to the scene's
    callouts: Sequence[Callout]


@dataclass(frozen=True, eq=False)
class PhysicalScene(Scene):
    """`way` lists what has been drawn out, outermost first. `turn` is added to each model's own point of view."""

    way: tuple[str, ...] = ()
    turn: tuple[float, float] = (0.0, 0.0)
    alone: bool = False  # what has been drawn out fills the picture

    @classmethod
    def like(cls, scene: Scene, look: Look) -> "PhysicalScene":
        """The whole machine is there, so a layer is drawn unless it was switched off."""
        same = {field.name: getattr(scene, field.name) for field in fields(Scene)}
        same["layers"] = frozenset(Layer).difference(look.hidden_layers)
        for name in look.zoomed_to[:1]:
            way = way_to(scene.topology, name)
            if way or any(cabinet.id == name for cabinet in room_of(scene.topology).cabinets):
                return cls(**same, way=way, turn=look.turn, alone=True)
        return cls(**same, way=way_to(scene.topology, look.opened or ""), turn=look.turn)

    @cached_property
    def bounds(self) -> Box:
        """It does not follow the models, so that the camera stays where it is while they turn."""
        notes = (Box.spanning(n.start, n.end).grown(16) for n in self.document.annotations if n.view is self.view)
        return Box.around([Box(0, 0, *(self.frame or _SIZE)), *notes])

    @cached_property
    def exhibits(self) -> list[Exhibit]:
        """One or two, from left to right. A narrow frame has its margin below, and none at its sides."""
        stands, (width, height) = self._stands(), self.frame or _SIZE
        first, last = (stands[0].left - 0.01, stands[-1].right + 0.01) if width < _NARROW else (0.0, 1.0)
        exhibits = []
        for name, model, left, right, callouts in stands:
            pitch = min(max(model.eye.pitch + self.turn[1], _LOWEST), _HIGHEST)
            sight = Sight(model, Eye(model.eye.yaw + self.turn[0], pitch))
            bottom = height - _NAME_ROOM * (any(tag.side is None for tag in model.tags) + 0.8 * (width < _NARROW))
            start, end = (width * (share - first) / (last - first) for share in (left, right))
            camera = Camera.fitting(sight.bounds, Box.spanning((start, 2), (end, bottom - 2)), _LARGEST_SCALE)
            exhibits.append(Exhibit(name, sight, camera, callouts))
        return exhibits

    def _stands(self) -> list[_Stand]:
        """A rack with nothing drawn out stands beside its spine. Brackets need a margin at the left of a rack."""
        *outer, name = ("", *self.way)
        model = _model(self.topology, name, "", self.layers)
        if self.alone:
            return [_Stand(name, model, *_ALONE, model.callouts)]
        if outer:
            context = _model(self.topology, outer[-1], name, self.layers)
            brackets = _brackets(context)
            behind, ahead = _RACK_AND_TRAY if brackets else _POD_AND_RACK if _brackets(model) else _WHOLE_AND_PART
            return [_Stand(outer[-1], context, *behind, brackets), _Stand(name, model, *ahead, model.callouts)]
        if (brackets := _brackets(model)) and model.wires:
            spines, (left, right) = _spines(self.topology, self.layers), _RACK_AND_SPINE
            front, rear = (box.width / box.height for box in (Sight(each, each.eye).bounds for each in (model, spines)))
            split = left + (right - left) * front / (front + rear)  # so both are as tall
            return [
                _Stand("", model, left, split - 0.008, brackets),
                _Stand("", spines, split + 0.008, right, spines.callouts),
            ]
        return [_Stand("", model, *_ALONE, model.callouts)]

    def turned(self, yaw: float, pitch: float) -> tuple[float, float]:
        """`turn` after some more degrees. It stops at the lowest and highest points of view."""
        usual = self.exhibits[-1].sight.model.eye.pitch
        pitch = min(max(self.turn[1] + pitch, _LOWEST - usual), _HIGHEST - usual)
        return round((self.turn[0] + yaw + 180) % 360 - 180, 2), round(pitch, 2)

    def locate(self, name: str, front: bool = False) -> Box | None:
        """Where a device or group is drawn largest or, with `front`, first; or else the group that it is shut in."""
        topology = self.topology
        for wanted in (name, *(group.id for group in topology.ancestors(name))):
            parts = {wanted, *topology.devices_in(wanted)}
            for exhibit in self.exhibits if front else reversed(self.exhibits):
                if found := [box for owner, box in exhibit.sight.boxes.items() if owner in parts]:
                    return exhibit.camera.box(Box.around(found))
        return None


def _brackets(model: Model) -> list[Callout]:
    return [callout for callout in model.callouts if callout.height]


@per_topology
def _spines(topology: Topology, layers: frozenset[Layer]) -> Model:
    return Hall(topology, layers, spines=True).model()


@per_topology
def _model(topology: Topology, name: str, opened: str, layers: frozenset[Layer]) -> Model:
    if any(name in ("", cabinet.id) for cabinet in room_of(topology).cabinets):
        return Hall(topology, layers, name, opened).model()
    return tray_model(topology, name, layers) if name in topology.group_by_id else board_model(topology, name, layers)
