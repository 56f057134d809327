"""A server, a tray or one chip: its devices in rows, from the network at the front to the fabric at the back."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from nvexplorer.document.look import Layer
from nvexplorer.drawing.layout.bundles import Bundle, Bundles
from nvexplorer.drawing.layout.layers import layer_of
from nvexplorer.drawing.physical import captions
from nvexplorer.drawing.physical.model import (
    BOARD_WEIGHT,
    Callout,
    Decal,
    Eye,
    Material,
    Model,
    Paint,
    Side,
    Solid,
    Stack,
    Wire,
    X,
    Y,
    Z,
    arch,
    bundles_between,
    cable,
    cells,
    link_width,
)
from nvexplorer.drawing.physical.packages import CARD_HEIGHT, Package, footprint, is_card, package
from nvexplorer.drawing.physical.traces import Seat, TraceRun, bow, route
from nvexplorer.drawing.physical.units import kind_of
from nvexplorer.hardware.parts import SCALE_UP, Family, Kind
from nvexplorer.hardware.topology import GroupKind, Topology
from nvexplorer.support.caching import cached_property

FLOOR = 0.42  # the thickness of a board's chassis
RIM = 0.5
_CHANNEL = 1.0
_WIDEST_ROW = 18
_CONNECTOR_DEPTH = 0.36
_GAPS = {Kind.GPU: 0.8, Kind.SWITCH: 0.5, Kind.CPU: 1.5}


@dataclass(frozen=True, eq=False)
class Board:
    """`owner` is the group that the chassis stands for, and `z` the height of its floor.

    A `flat` board has its GPUs in one row, as a tray has. `size` is the least width and depth.
    """

    topology: Topology
    owner: str
    devices: Sequence[str]
    bundles: Sequence[Bundle]
    z: float = 0.0
    flat: bool = False
    size: tuple[float, float] = (0.0, 0.0)

    @cached_property
    def _inside(self) -> frozenset[str]:
        return frozenset(self.devices)

    def _of_kind(self, kind: Kind) -> list[str]:
        return [name for name in self.devices if self.topology.kind(name) is kind]

    def _neighbours(self, name: str) -> list[str]:
        ends = (self.topology.links[index].other_end(name) for index in self.topology.links_at[name])
        return [end for end in ends if end in self._inside]

    @cached_property
    def rows(self) -> list[list[str]]:
        """From front to back. Two rows of GPUs face each other over their switches, or over their mesh."""
        topology, gpus, switches = self.topology, self._of_kind(Kind.GPU), self._of_kind(Kind.SWITCH)
        is_direct = all(
            any(
                topology.kind(topology.links[index].other_end(gpu)) is Kind.CPU
                for index in topology.links_of(gpu, {*SCALE_UP, Family.C2C})
            )
            for gpu in gpus
        )
        in_one_row = len(gpus) <= (6 if self.flat or is_direct else 3) or all(is_card(topology, gpu) for gpu in gpus)
        is_field = len(gpus) > 2 * _WIDEST_ROW  # so many stand in a square, in their own order
        near, far = (gpus, []) if in_one_row or is_field else (gpus[::2], gpus[1::2])
        pcie = self._of_kind(Kind.PCIE_SWITCH)
        upper = [name for name in pcie if Kind.CPU in map(topology.kind, self._neighbours(name))]
        host = [self._of_kind(kind) for kind in (Kind.NETWORK_SWITCH, Kind.NIC, Kind.CPU)]
        rows = [*host, upper, [name for name in pcie if name not in upper], near, switches, far]
        x_of = {gpu: (index + 0.5) / len(row) for row in (near, far) for index, gpu in enumerate(row)}
        for row in (rows[4], upper, rows[2], rows[1], rows[0]):  # each follows what it is linked to behind it
            for index, name in enumerate(row):
                behind = [end for end in self._neighbours(name) if end in x_of and end not in row]
                nearest = [end for end in behind if topology.kind(end) is not Kind.CPU] or behind
                x_of[name] = fmean(map(x_of.__getitem__, nearest)) if nearest else (index + 0.5) / len(row)
            row.sort(key=x_of.__getitem__)
        widest = math.ceil(math.sqrt(len(self.devices))) if is_field else _WIDEST_ROW
        lengths = [(row, math.ceil(len(row) / math.ceil(len(row) / widest))) for row in rows if row]
        return [row[start : start + length] for row, length in lengths for start in range(0, len(row), length)]

    def _leaves_at_back(self, bundle: Bundle) -> bool:
        return layer_of(self.topology.link_types[bundle.type].family) is Layer.FABRIC

    @cached_property
    def _exits(self) -> dict[tuple[bool, str], list[Bundle]]:
        """The bundles that leave the board, by whether they do so at the back and by the device they come from."""
        exits = defaultdict(list)
        for bundle in self.bundles:
            if len(ends := self._inside & {bundle.a, bundle.b}) == 1:
                exits[self._leaves_at_back(bundle), min(ends)].append(bundle)
        return dict(exits)

    @cached_property
    def width(self) -> float:
        needs = (
            sum(
                footprint(self.topology, name)[0]
                + _GAPS.get(self.topology.kind(name), 0.3)
                + 0.5 * is_card(self.topology, name)
                for name in row
            )
            for row in self.rows
        )
        return max(max(needs, default=3.0) + 2 * RIM, self.size[0])

    @cached_property
    def _places(self) -> dict[str, tuple[int, float]]:
        """Each device's row, counted from 1, and its x."""
        return {
            name: (number, RIM + (self.width - 2 * RIM) * (index + 0.5) / len(row))
            for number, row in enumerate(self.rows, 1)
            for index, name in enumerate(row)
        }

    def _bows_back(self, row: int) -> bool:
        """Whether links within a row go round behind it. Those of GPUs keep clear of the host's."""
        has_gpus = [self.topology.kind(names[0]) is Kind.GPU for names in self.rows]
        return has_gpus[row - 1] and not any(has_gpus[: row - 1])

    def _channels(self) -> list[float]:
        """The room in front of the first row and behind each. It grows with what has to run there."""
        topology, channels, crowds = self.topology, [_CHANNEL] * (len(self.rows) + 1), Counter[int]()
        channels[0] = 1.25 if any(not back for back, _ in self._exits) else RIM
        channels[-1] = 2.0 if any(back for back, _ in self._exits) else RIM + 0.2
        for link in {topology.links[index] for name in self.devices for index in topology.links_at[name]}:
            if {link.a, link.b} <= self._inside and not (is_card(topology, link.a) and is_card(topology, link.b)):
                (first, start), (last, end) = sorted((self._places[link.a], self._places[link.b]))
                span, needed = abs(end - start), 0.0
                if last - first == 1:
                    crowds[first] += topology.family(link) in SCALE_UP
                    needed = min(0.8 + 0.3 * span + 0.5 * (topology.family(link) is Family.C2C), max(3.0, 0.2 * span))
                elif first == last and span * len(self.rows[first - 1]) > self.width:
                    first, needed = first - 1 + self._bows_back(first), 0.75 * bow(span) + 0.6
                channels[first] = max(
                    channels[first], needed, min(_CHANNEL + 0.6 * math.sqrt(crowds[first]), 3.6) * (crowds[first] > 0)
                )
        return channels

    @cached_property
    def _plan(self) -> tuple[dict[str, Seat], float]:
        """Each device's seat, and the depth of the board."""
        channels = self._channels()
        depths = [max(footprint(self.topology, name)[1] for name in row) for row in self.rows]
        spare = max(self.size[1] - sum(depths) - sum(channels), 0.0)
        seats, y = {}, channels[0] + spare / 2
        for number, (row, depth) in enumerate(zip(self.rows, depths, strict=True), 1):
            for name in row:
                size = footprint(self.topology, name)
                seats[name] = Seat(*self._places[name], y + depth / 2, *size, bows_back=self._bows_back(number))
            y += depth + channels[number]
        return seats, y + spare / 2

    @property
    def seats(self) -> dict[str, Seat]:
        return self._plan[0]

    @property
    def depth(self) -> float:
        return self._plan[1]

    @cached_property
    def connectors(self) -> dict[tuple[bool, str], Seat]:
        """One on the front or back edge for each device whose links leave there."""
        connectors = {}
        for back in (False, True):
            names = sorted((name for side, name in self._exits if side == back), key=lambda name: self.seats[name].x)
            row, y = (len(self.rows) + 1, self.depth - _CONNECTOR_DEPTH / 2) if back else (0, _CONNECTOR_DEPTH / 2)
            for index, name in enumerate(names):
                pitch = (self.width - 2 * RIM) / len(names)
                needed = 0.3 + sum(2.6 * bundle.count * link_width(bundle) for bundle in self._exits[back, name])
                connectors[back, name] = Seat(
                    row, RIM + pitch * (index + 0.5), y, min(0.84 * pitch, needed), _CONNECTOR_DEPTH, True
                )
        return connectors

    @cached_property
    def packages(self) -> dict[str, Package]:
        return {name: package(self.topology, name, (seat.x, seat.y, self.z)) for name, seat in self.seats.items()}

    def wires(self, entries: dict[Bundle, float] | None = None) -> dict[Bundle, Wire]:
        """`entries` fixes the x at which bundles cross the back edge. Others that leave end in a connector."""
        seats, runs, wires = self.seats, {}, {}
        for bundle in self.bundles:
            width, inside = link_width(bundle), self._inside & {bundle.a, bundle.b}
            if len(inside) == 2 and all(is_card(self.topology, end) for end in inside):
                wires[bundle] = self._bridge(bundle)
                continue
            beyond = self.connectors.get((self._leaves_at_back(bundle), min(inside)))
            if beyond and entries and bundle in entries:
                beyond = beyond._replace(x=entries[bundle], width=bundle.count * 0.1)
            a, b = (seats.get(end) or beyond for end in (bundle.a, bundle.b))
            assert a and b
            runs[bundle] = TraceRun(a, b, bundle.count, width)
        return wires | dict(
            zip(runs, route(list(runs.values()), list(seats.values()), self.width, self.z), strict=True)
        )

    def _bridge(self, bundle: Bundle) -> Wire:
        """Over the tops of two cards. The further apart they are, the further back it lies."""
        a, b = self.seats[bundle.a], self.seats[bundle.b]
        span = abs(a.x - b.x)
        passed = min(round(span * len(self.rows[a.row - 1]) / (self.width - 2 * RIM)) - 1, 2)
        along, rise = a.depth * (-0.08 + 0.2 * passed + 0.18 * (bundle.count > 8)), (0, 0, 0.4 + 0.12 * span)
        start, end = ((seat.x, seat.y + along, self.z + CARD_HEIGHT) for seat in (a, b))
        pitch = min(2.0 * link_width(bundle), 0.5 * a.depth / bundle.count)
        return cable(arch(start, end, rise, rise), (0, pitch, 0))

    def body(self, entries: Sequence[Seat] | None = None) -> Stack:
        """`entries` stand in for the connectors at the back."""
        topology, z = self.topology, self.z
        kind = Kind.GPU if self._of_kind(Kind.GPU) or not self.devices else topology.kind(self.devices[0])
        inset = (0.14 / self.width, 0.14 / self.depth)
        decals = [Decal(Side.TOP, (*inset, 1 - inset[0], 1 - inset[1]), Paint(Material.METAL, 0.1), is_fine=False)]
        vents = cells(count := round(self.width * 1.2), count, (0.03, 0.22, 0.97, 0.78), 0.3)
        decals += [
            Decal(Side.FRONT, area, Paint(kind if self.owner else Material.METAL, 0.75 if self.owner else 0.06))
            for area in vents
        ]
        floor = Solid(
            (0, 0, z - FLOOR),
            (self.width, self.depth, z),
            Paint(kind, 0.34) if self.owner else Paint(Material.METAL, 0.34),
            self.owner,
            decals,
            hides=True,
        )
        front = [seat for (back, _), seat in self.connectors.items() if not back]
        rear = [seat for (back, _), seat in self.connectors.items() if back] if entries is None else entries
        rows = [Stack(X, [self.packages[name].body for name in row]) for row in self.rows]
        edges = [Stack(X, [connector(seat, z) for seat in seats]) for seats in (front, rear)]
        return Stack(Z, [floor, *self._baseboards, Stack(Y, [edges[0], *rows, edges[1]])])

    @cached_property
    def _baseboards(self) -> list[Solid]:
        """A plate under the devices of each group that is a board of its own."""
        groups = (group for name in self.devices for group in self.topology.ancestors(name))
        plates = []
        for group in dict.fromkeys(group for group in groups if group.kind is GroupKind.BOARD and self.devices[1:]):
            seats = [self.seats[name] for name in self.topology.devices_in(group.id) if name in self.seats]
            left, right = min(s.x - s.width / 2 for s in seats) - 0.2, max(s.x + s.width / 2 for s in seats) + 0.2
            front, back = min(s.edge(False) for s in seats) - 0.28, max(s.edge(True) for s in seats) + 0.28
            plates.append(Solid((left, front, self.z), (right, back, self.z + 0.05), Paint(Kind.GPU, 0.11), group.id))
        return plates

    def link_callouts(self, wires: dict[Bundle, Wire]) -> list[Callout]:
        """About the links of the GPUs: the fast ones, if they have any."""
        topology, gpus = self.topology, set(self._of_kind(Kind.GPU))
        inner = [bundle for bundle in wires if {bundle.a, bundle.b} <= self._inside]
        fast = [bundle for bundle in inner if topology.link_types[bundle.type].family in {*SCALE_UP, Family.C2C}]
        chosen = fast or [bundle for bundle in inner if gpus & {bundle.a, bundle.b}]
        return captions.of_links(topology, {bundle: wires[bundle] for bundle in chosen})

    def exit_callouts(self, skipped: Sequence[Bundle] = ()) -> list[Callout]:
        leaving = {
            bundle: (seat.x, seat.y, self.z + 0.22)
            for key, seat in self.connectors.items()
            for bundle in self._exits[key]
            if bundle not in skipped
        }
        return captions.of_exits(self.topology, self._inside, leaving)


def connector(seat: Seat, z: float) -> Solid:
    low, high = (seat.x - seat.width / 2, seat.edge(False), z), (seat.x + seat.width / 2, seat.edge(True), z + 0.22)
    return Solid(low, high, Paint(Material.COPPER, 0.55), hides=True)


def bundles_at(topology: Topology, devices: Sequence[str], layers: frozenset[Layer]) -> Bundles:
    """The bundles between single devices that have an end among `devices`."""
    inside = set(devices)
    ends = (topology.links[index].other_end(name) for name in devices for index in topology.links_at[name])
    box_of = {name: name for name in (*devices, *ends)}
    return bundles_between(topology, box_of, layers, lambda bundle: bundle.a in inside or bundle.b in inside)


def board_model(topology: Topology, name: str, layers: frozenset[Layer]) -> Model:
    """The inside of a group, a single device, or with no name the whole machine."""
    devices = sorted(topology.devices_in(name), key=topology.index.__getitem__) if name else list(topology.index)
    bundles, group = bundles_at(topology, devices, layers), topology.group_by_id.get(name)
    is_chip = name in topology.index
    board = Board(
        topology,
        group.id if group else "",
        devices,
        bundles.all,
        flat=bool(group and group.kind is GroupKind.TRAY),
        size=(3.6 * is_chip, 0),
    )
    wires = board.wires()
    callouts = (
        captions.of_chip(topology, name, board.packages[name])
        if is_chip
        else captions.of_devices(topology, board.packages)
    )
    yaw = 22 if is_chip or board.depth < 0.95 * board.width else 68  # the longer side runs across the page
    callouts += [captions.of_group(group, kind_of(topology, name), board.width, board.z)] if group else []
    callouts += [] if is_chip else captions.of_names(topology, board.packages)
    tags = [package.tag for package in board.packages.values()]
    return Model(
        board.body(),
        bundles,
        [wires[bundle] for bundle in bundles.all],
        BOARD_WEIGHT,
        Eye(yaw, 34),
        callouts + board.link_callouts(wires) + board.exit_callouts(),
        tags,
    )
