"""One level of a diagram, with its boxes and curves: a whole machine, or the inside of one of its nodes."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from statistics import median_low

import numpy as np

from nvexplorer.document.look import Detail, Layer
from nvexplorer.document.model import View
from nvexplorer.drawing.graphics.geometry import Box, Point, sample
from nvexplorer.drawing.layout.arrangement import Container
from nvexplorer.drawing.layout.bends import bent
from nvexplorer.drawing.layout.bundles import Bundles, gather
from nvexplorer.drawing.layout.compose import arrange
from nvexplorer.drawing.layout.curves import BundleCurves, route
from nvexplorer.drawing.layout.gutters import route_in_bay
from nvexplorer.drawing.layout.layers import Excerpt
from nvexplorer.drawing.layout.outlines import Outline, outlines_around
from nvexplorer.drawing.layout.placement import Placement, devices_within, shown_of
from nvexplorer.hardware.memo import per_wiring
from nvexplorer.hardware.parts import Kind
from nvexplorer.hardware.topology import GroupKind, Topology
from nvexplorer.support.caching import cached_property

OPEN_TRAY_PX = {Detail.FULL: 12.0, Detail.SIMPLE: 28.0}  # trays close when their GPUs are narrower than this

_CLOSED_SIZE = (280.0, 150.0)  # at most
_CAPTION_GAP = 22.0
_EMPTY = Box.centred(0, 0, 1600, 900)


@dataclass(frozen=True, eq=False)
class Level(Placement):
    """One level of a scene, in its own units. The groups in `closed` are drawn as single boxes."""

    exits: Mapping[int, Point] = field(default_factory=dict)  # where links meet that box, as shares of its size
    _inner: dict[str, "Level"] = field(default_factory=dict)

    @property
    def _unsqueezed_bounds(self) -> Box:
        return replace(self, frame=None).bounds

    @cached_property
    def _all_outlines(self) -> dict[str, Outline]:
        """Of open and closed groups, innermost first. A group that holds only part of a stack has none."""
        members = self.container.members if self.arrangement.outlines_groups and not self.container.is_bay else ()
        parted: set[str] = set()
        for stack in self.stacks.values():
            around = [{group.id for group in self.topology.ancestors(member)} for member in stack.members]
            parted |= set.union(*around) - set.intersection(*around)
        return outlines_around(self.document, members, self._shown, self.arrangement.titles_below, parted)

    def _closed_around(self, name: str) -> str:
        """The outermost closed group around a device or group, or else its own name."""
        ancestors = [group.id for group in self.topology.ancestors(name)] if self.closed else []
        return next(
            (group for group in reversed(ancestors) if group in self.closed and group in self._all_outlines), name
        )

    @cached_property
    def boxes(self) -> dict[str, Box]:
        """What is drawn as a box: devices, stacks, containers and closed groups."""
        stacked = {member: name for name, stack in self.stacks.items() for member in stack.members}
        boxes = {}
        for name, box in self._shown.items():
            if (group := self._closed_around(name)) == name:
                boxes[stacked.get(name, name)] = box
            else:
                boxes[group] = _shrunk(self._all_outlines[group].box)
        return boxes

    @cached_property
    def box_of(self) -> dict[str, str]:
        """For each device, the name of the box that stands for it."""
        return {device: name for name in self.boxes for device in self.devices_in(name)}

    @cached_property
    def outlines(self) -> dict[str, Outline]:
        """The outlines of open groups, outermost first."""
        outlines = reversed(self._all_outlines.items())
        return {
            name: outline for name, outline in outlines if name not in self.boxes and self._closed_around(name) == name
        }

    def devices_in(self, name: str) -> list[str]:
        stack = self.stacks.get(name)
        return list(stack.members) if stack else devices_within(self.topology, self.arrangement, name)

    @cached_property
    def bundles(self) -> Bundles:
        closed = frozenset(name for name in self.closed if name in self.boxes)
        stacks = tuple((name, stack.members) for name, stack in self.stacks.items())
        layout = self.container, self.view, self.aspect is not None
        return _bundles(self.topology, layout, self.layers, closed, stacks, self.detail, self.excerpt)

    @property
    def captions(self) -> list[tuple[str, Box]]:
        """They count the boxes of each row, which stacks do for themselves and an excerpt would belie."""
        if self.stacks or self.excerpt or self.for_data:
            return []
        placed = ((words, self._beside_its_row(room)) for words, room in self.arrangement.captions)
        return [(words, room) for words, room in placed if room and not any(map(room.overlaps, self.boxes.values()))]

    def _beside_its_row(self, room: Box) -> Box | None:
        """A caption follows the row that it counts. A row that is hidden, or scattered, has none."""
        composed = self.arrangement.boxes
        names = [name for name, box in composed.items() if abs(box.y - room.y) < 1]
        if all(name in self.boxes and math.dist(self.boxes[name].centre, composed[name].centre) < 1 for name in names):
            return room
        row = [self.boxes[name] for name in names if name in self.boxes]
        y = median_low(box.y for box in row) if row else room.y
        row = [box for box in row if box.top < y < box.bottom]
        left = min((box.left for box in row), default=0.0)
        return room.at(left - _CAPTION_GAP - room.width / 2, y) if 2 * len(row) > len(names) else None

    @cached_property
    def _content(self) -> Box:
        boxes = [
            *self.boxes.values(),
            *(outline.box for outline in self.outlines.values()),
        ]
        with_stubs = (d.id for d in self.topology.devices if d.loose_ports and d.id in self.boxes)
        boxes += [self.boxes[name].padded(bottom=0.3 * self.boxes[name].height) for name in with_stubs]
        return Box.around(boxes) if boxes else _EMPTY

    @cached_property
    def bounds(self) -> Box:
        """Everything drawn. A level inside a box has that box's shape, with room at the top for what leaves it."""
        if self.aspect is None:
            outermost = self.curves.spreads * (self.bundles.strands[self.curves.bundle, None, None] - 1) / 2
            points = sample(self.curves.cubics + np.stack([outermost, -outermost]), 9).reshape(-1, 2)
            points = points.T.copy()  # numpy reduces long rows far faster than long columns
            curves = [Box.spanning(points.min(axis=1), points.max(axis=1)).grown(12)] if points.size else []
            return Box.around([self._content, *curves, *(box for _, box in self.captions)])
        if self.arrangement.bounds:
            return self.arrangement.bounds
        composed = Box.around(self.arrangement.boxes.values())  # ignores drags, which would rescale the level
        room = composed.padded(70, 130, 70, 190 if self._has_arches else 80)
        width, height = max(room.width, room.height * self.aspect), max(room.height, room.width / self.aspect)
        return Box.centred(room.x, room.y, width, height)

    @property
    def _has_arches(self) -> bool:
        return Kind.SWITCH not in map(
            self.topology.kind, self.arrangement.boxes.keys() - self.arrangement.containers.keys()
        )

    @cached_property
    def bar(self) -> Box | None:
        """A bar across the top, where the cables outside meet those inside if they do not pair up one to one."""
        if self.aspect is None:
            return None
        bounds, meetings = (
            self.bounds,
            [{self.exits.get(link) for link in each.links} for each in self.bundles.all if not each.b],
        )
        depth = max((y for _, y in self.exits.values()), default=0.0)
        if not (self.container.is_bay or depth > 1e-6 or any(len(points) > 1 for points in meetings)):
            return None
        height = bounds.width * (0.06 if self.container.is_bay else 0.012)
        return Box(bounds.left, bounds.top + max(depth * bounds.height - height / 2, 0), bounds.width, height)

    @cached_property
    def curves(self) -> BundleCurves:
        bounds = self._content if self.aspect is None else self.bounds
        if self.container.is_bay:
            return route_in_bay(self.bundles, self.boxes, bounds)
        exits = {
            link: (bounds.left + x * bounds.width, bounds.top + y * bounds.height)
            for link, (x, y) in self.exits.items()
        }
        if bar := self.bar:
            exits = {
                link: (self.boxes[each.a].x, bar.y) for each in self.bundles.all if not each.b for link in each.links
            }
        curves = route(self.bundles, self.boxes, bounds, exits, self.arrangement.containers, self.arrangement.wraps)
        return bent(curves, self.bundles, self.boxes, self.document.bends.get(self.view, {}))

    def inner(self, name: str) -> "Level":
        """The level inside a container."""
        if name not in self._inner:
            box, container = self.boxes[name], self.arrangement.containers[name]
            self._inner[name] = replace(
                self,
                container=container,
                closed=self.document.collapsed,
                frame=None,
                aspect=box.width / box.height,
                exits={} if container.is_bay else self._exits_of(name),
                _inner={},
            )
        return self._inner[name]

    def _exits_of(self, name: str) -> dict[int, Point]:
        """Where each link meets a box, as shares of its size."""
        box, exits = self.boxes[name], dict[int, Point]()
        for index, bundle in enumerate(self.bundles.all):
            if name in (bundle.a, bundle.b):
                points = self.curves.cubics[self.curves.bundle == index].reshape(-1, 2)
                x, y = ((points[0 if bundle.a == name else -1] - box[:2]) / box[2:]).tolist()
                exits |= dict.fromkeys(bundle.links, (x, y if y < 0.5 else 0.0))
        return exits

    def seen_at(self, scale: float) -> "Level":
        """This level, with its trays closed if their GPUs would be too small at `scale`."""
        is_small = self._trays and self._narrowest_gpu * scale < OPEN_TRAY_PX[self.detail]
        return self._with_trays_closed if is_small else self

    @cached_property
    def _trays(self) -> frozenset[str]:
        """In the simple level, the nodes of a small cluster close like trays."""
        is_cluster = (
            self.detail is Detail.SIMPLE and not self.for_data and self.aspect is None and self.topology.nodes[1:]
        )
        kinds = (GroupKind.TRAY, GroupKind.NODE) if is_cluster else (GroupKind.TRAY,)
        return frozenset(name for name in self.outlines if self.topology.group_by_id[name].kind in kinds)

    @cached_property
    def _narrowest_gpu(self) -> float:
        return min((self._shown[gpu].width for gpu in self.topology.gpus if gpu in self._shown), default=math.inf)

    @cached_property
    def _with_trays_closed(self) -> "Level":
        return replace(self, closed=self.closed | self._trays, _inner={})


def _shrunk(box: Box) -> Box:
    return Box.centred(box.x, box.y, min(box.width, _CLOSED_SIZE[0]), min(box.height, _CLOSED_SIZE[1]))


@per_wiring
def _bundles(
    topology: Topology,
    layout: tuple[Container, View, bool],
    layers: frozenset[Layer],
    closed: frozenset[str],
    stacks: tuple[tuple[str, tuple[str, ...]], ...],
    detail: Detail,
    excerpt: Excerpt | None,
) -> Bundles:
    """`layout` is what `arrange` takes. A device's box is the last to claim it: itself, a stack or a closed group."""
    arrangement, shown = arrange(topology, *layout), shown_of(topology, layers, excerpt)
    claims = [(name, devices_within(topology, arrangement, name)) for name in arrangement.boxes]
    claims += [(name, list(members)) for name, members in stacks]
    claims += [
        (name, topology.devices_in(name))
        for name in sorted(closed - arrangement.containers.keys(), key=lambda n: -len(topology.ancestors(n)))
    ]
    box_of = {device: name for name, devices in claims for device in devices if device in shown}
    bundles = gather(topology, box_of, layers, layout[2], detail is Detail.SIMPLE, excerpt)
    return replace(bundles, radial=arrangement.radial, in_gutters=layout[0].is_bay)
