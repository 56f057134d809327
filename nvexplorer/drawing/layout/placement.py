"""Where the devices of one level stand: as composed, then merged, enlarged, squeezed or moved by the user."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from nvexplorer.document.look import Detail, Layer
from nvexplorer.document.model import Document, View
from nvexplorer.drawing.graphics.geometry import Box
from nvexplorer.drawing.layout import roomy
from nvexplorer.drawing.layout.arrangement import Arrangement, Container
from nvexplorer.drawing.layout.compose import arrange
from nvexplorer.drawing.layout.layers import Excerpt, shown_devices
from nvexplorer.drawing.layout.squeeze import squeeze_for
from nvexplorer.drawing.layout.stacks import DeviceStack, stacks_of
from nvexplorer.hardware.memo import per_wiring
from nvexplorer.hardware.parts import Kind
from nvexplorer.hardware.topology import Topology
from nvexplorer.support.caching import cached_property

_OPEN_NODE = 380.0  # a node this wide is open in a whole picture, and its GPUs have room of their own
_MOST_RAIL_SWITCHES = 12


@dataclass(frozen=True, eq=False)
class Placement(ABC):
    """The part of a `Level` that comes before its outlines and links."""

    document: Document
    view: View
    layers: frozenset[Layer]
    container: Container
    closed: frozenset[str]
    detail: Detail = Detail.FULL
    excerpt: Excerpt | None = None
    frame: tuple[float, float] | None = None  # a small size in pixels, to draw the devices closer together for
    for_data: bool = False  # with room for buffers, and a cluster's rails apart
    aspect: float | None = None  # of the box that holds this level; None for the outermost

    @property
    @abstractmethod
    def _unsqueezed_bounds(self) -> Box:
        """Of everything that would be drawn if there were no `frame`."""

    @property
    def topology(self) -> Topology:
        return self.document.topology

    @cached_property
    def arrangement(self) -> Arrangement:
        return arrange(self.topology, self.container, self.view, self.aspect is not None)

    @cached_property
    def all_boxes(self) -> dict[str, Box]:
        """Every device and container, shown or not, where the layout or the user put it."""
        moved = self.document.positions.get(self.view, {})
        x, y = self._squeeze
        if (x, y) == (1, 1):  # as in every frame of a drag
            return {name: box.at(*moved[name]) if name in moved else box for name, box in self._composed.items()}
        wider = max(x - 1, 0) / 2 * (len(self.topology.gpus) > roomy.MOST_LARGE_GPUS)  # small boxes stretch too
        return {
            name: box.grown(wider * box.width, 0).at(*moved.get(name, (box.x * x, box.y * y)))
            for name, box in self._composed.items()
        }

    @cached_property
    def _composed(self) -> dict[str, Box]:
        """With fewer strokes between them, the GPUs of one board can be larger."""
        boxes, gpus = self.arrangement.boxes, self.topology.gpus
        if self.for_data:
            return boxes | self._roomy()
        if self.detail is Detail.FULL or self.view is not View.FABRIC or len(gpus) > 8 or self.arrangement.containers:
            return boxes
        return {name: box.grown(box.width / 10, box.height / 8) if name in gpus else box for name, box in boxes.items()}

    def _roomy(self) -> dict[str, Box]:
        moved, containers = self.document.positions.get(self.view, {}), self.arrangement.containers
        shown = {n: box.at(*moved.get(n, box.centre)) for n, box in self.arrangement.boxes.items() if self._shows(n)}
        nodes = [name for name in shown if name in containers and not containers[name].is_bay]
        nodes = [name for name in nodes if self.aspect is None and shown[name].width < _OPEN_NODE]
        gpus = [name for name in shown if name not in containers and self.topology.kind(name) is Kind.GPU]
        grown = roomy.enlarged(shown, gpus, roomy.GPU) | roomy.enlarged(shown, nodes, roomy.NODE)
        grown = {name: box.at(*self.arrangement.boxes[name].centre) for name, box in grown.items()}
        tiers = {n: box for n, box in self.arrangement.boxes.items() if nodes and n not in containers and box.y < 0}
        return grown if self.arrangement.radial else grown | roomy.raised(tiers)

    @cached_property
    def _composed_stacks(self) -> dict[str, DeviceStack]:
        if self.detail is Detail.FULL:
            return {}
        stacks = _stacks(self.topology, self.container, self.view, self.aspect is not None)
        if not self.for_data:
            return stacks
        if len(self.topology.of_kind(Kind.NETWORK_SWITCH)) <= _MOST_RAIL_SWITCHES:
            stacks = {n: one for n, one in stacks.items() if self.topology.kind(one.members[0]) is Kind.SWITCH}
        if len(stacks) != 1 or not self.topology.part((stack := min(stacks.values())).members[0]).reduces_in_switch:
            return stacks
        taller = max(roomy.ADDER_HEIGHT - stack.box.height, 0) / 2 * (self.aspect is None)
        return {name: stack._replace(box=stack.box.grown(2.4 * taller, taller)) for name in stacks}

    @cached_property
    def _squeeze(self) -> tuple[float, float]:
        arrangement = self.arrangement
        if self.frame and self.for_data and (wider := roomy.stretch(self._unsqueezed_bounds, self.frame)) > 1:
            return wider, 1.0
        if self.frame is None or arrangement.containers:
            return 1.0, 1.0
        boxes = {name: box for name, box in self._composed.items() if self._shows(name)}
        for members, box in self._composed_stacks.values():  # a stack narrows with the rest, so only its height counts
            if not boxes.keys().isdisjoint(members):
                boxes = {name: other for name, other in boxes.items() if name not in members}
                boxes[members[0]] = Box.centred(box.x, box.y, 1, box.height)
        return squeeze_for(self.topology, boxes, self._unsqueezed_bounds, self.frame)

    @cached_property
    def stacks(self) -> dict[str, DeviceStack]:
        """The sets of like switches that are drawn as one box. A stack goes where its members are moved to."""
        stacks, (x, y), composed = {}, self._squeeze, self.arrangement.boxes
        for name, (members, box) in self._composed_stacks.items():
            moves = [np.subtract(self.all_boxes[m].centre, (composed[m].x * x, composed[m].y * y)) for m in members]
            right, down = np.mean(moves, axis=0).tolist()
            width = box.width * x + box.height * (1 - x)
            if shown := tuple(filter(self._shows, members)):
                place = Box.centred(box.x * x + right, box.y * y + down, width, box.height)
                stacks[name if shown[1:] else shown[0]] = DeviceStack(shown, place)
        return stacks

    def _shows(self, name: str) -> bool:
        if name in self.arrangement.containers:
            return not self.excerpt or not self.excerpt.devices.isdisjoint(
                devices_within(self.topology, self.arrangement, name)
            )
        return name in self._shown_devices

    @cached_property
    def _shown_devices(self) -> set[str]:
        return shown_of(self.topology, self.layers, self.excerpt)

    @cached_property
    def _shown(self) -> dict[str, Box]:
        """Devices and containers. The members of a stack all have its box."""
        boxes = {name: box for name, box in self.all_boxes.items() if self._shows(name)}
        return boxes | {member: stack.box for stack in self.stacks.values() for member in stack.members}


def devices_within(topology: Topology, arrangement: Arrangement, name: str) -> list[str]:
    members = arrangement.containers[name].members if name in arrangement.containers else (name,)
    return [device for member in members for device in topology.devices_in(member)]


@per_wiring
def shown_of(topology: Topology, layers: frozenset[Layer], excerpt: Excerpt | None) -> set[str]:
    shown = shown_devices(topology, layers)
    return shown & excerpt.devices if excerpt else shown


@per_wiring
def _stacks(topology: Topology, container: Container, view: View, nested: bool) -> dict[str, DeviceStack]:
    return stacks_of(topology, arrange(topology, container, view, nested))
