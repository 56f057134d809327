"""Racks in rows, under the network that joins them."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from nvexplorer.document.look import Layer
from nvexplorer.drawing.graphics.weight import width_px
from nvexplorer.drawing.layout.bundles import Bundle
from nvexplorer.drawing.physical import captions
from nvexplorer.drawing.physical.cabinet import DEPTH, WIDTH, Rack
from nvexplorer.drawing.physical.model import (
    Callout,
    Decal,
    Eye,
    Material,
    Model,
    Paint,
    Side,
    Solid,
    Spot,
    Stack,
    Tag,
    Wire,
    X,
    Y,
    Z,
    arch,
    bundles_between,
    cable,
    cells,
)
from nvexplorer.drawing.physical.spine import spine_of
from nvexplorer.drawing.physical.units import Cabinet, kind_of, room_of
from nvexplorer.hardware.parts import Kind
from nvexplorer.hardware.topology import Topology
from nvexplorer.support.caching import cached_property
from nvexplorer.support.units import counted

_GAP, _AISLE, _STEP_OUT = 1.0, DEPTH + 9.0, 4.5
_SPREAD_WIDTH = 17.0  # of all racks together, when their spines are shown
_LONGEST_ROW, _WIDEST_TIER = 12, 72
_MOST_CABLES = 260  # with more from nodes to switches, those of a cabinet are gathered
_SPINE_WEIGHT = 0.0042  # the same for all racks, so that a faster spine looks heavier
_HEAVIEST, _MOST_INK = 0.035, 0.4


@dataclass(frozen=True, eq=False)
class Hall:
    """The whole room, or with `rack_id` one rack under the switches that it is cabled to. `opened` stands out.

    `spines` shows the racks from behind instead, widened and without their shelves.
    """

    topology: Topology
    layers: frozenset[Layer]
    rack_id: str = ""
    opened: str = ""
    spines: bool = False

    @property
    def _is_pod(self) -> bool:
        return room_of(self.topology).is_pod and not self.rack_id

    @cached_property
    def _rows(self) -> list[list[Rack]]:
        topology = self.topology
        cabinets = [cabinet for cabinet in room_of(topology).cabinets if self.rack_id in ("", cabinet.id)]
        count, spread = len(cabinets), _SPREAD_WIDTH / len(cabinets) ** 0.8 * self.spines
        columns = count if count <= _LONGEST_ROW else math.ceil(count / round(math.sqrt(count / 5)))
        racks = []
        for index, cabinet in enumerate(cabinets):
            x, y = index % columns * ((spread or WIDTH) + _GAP), index // columns * _AISLE
            y -= _STEP_OUT * (cabinet.id == self.opened != "")
            cabinet = _without_shelves(topology, cabinet) if self.spines else cabinet
            racks.append(Rack(topology, cabinet, x, y, self.opened, self._is_pod, spread))
        return [racks[start : start + columns] for start in range(0, count, columns)]

    @cached_property
    def _racks(self) -> list[Rack]:
        return [rack for row in self._rows for rack in row]

    @cached_property
    def _width(self) -> float:
        return max(rack.x + rack.width for rack in self._racks)

    @cached_property
    def _rack_of(self) -> dict[str, Rack]:
        """By the id of a rack, or of anything in it."""
        return {name: rack for rack in self._racks for name in (rack.name, *rack.cabinet.slots, *rack.slot_of)}

    @cached_property
    def _tiers(self) -> list[list[str]]:
        """What hangs overhead, by how many cables it is away from the racks. Whatever is not linked comes last."""
        topology, left = self.topology, list(room_of(self.topology).overhead)
        tiers, below = [], {device for rack in self._racks for device in rack.slot_of}
        while left:
            reached = {topology.links[index].other_end(name) for name in below for index in topology.links_at[name]}
            tier = [name for name in left if reached.intersection(topology.devices_in(name))]
            if self.rack_id:
                return [tier] if tier else []
            tiers.append(tier or left)
            below = {device for name in tiers[-1] for device in topology.devices_in(name)}
            left = [name for name in left if not below.issuperset(topology.devices_in(name))]
        return tiers

    @cached_property
    def _hung(self) -> list[dict[tuple[str, ...], Solid]]:
        """For each tier, a box for each switch. In a crowded tier, neighbours share one."""
        hung, width = [], self._width
        z, y = max(rack.height for rack in self._racks), (self._racks[-1].y + DEPTH) / 2
        rise = 2.8  # a pod's network takes the height that its racks leave in a wide frame
        if self._is_pod and self._tiers:
            rise = max((0.41 * width - z - 0.3 * y) / len(self._tiers), 0.12 * width, 3.4)
        z += 0.45 * (y - DEPTH / 2)  # or the rows at the back would reach up to it
        for level, tier in enumerate(self._tiers):
            share = math.ceil(len(tier) / _WIDEST_TIER)
            sets = [tuple(tier[start : start + share]) for start in range(0, len(tier), share)]
            pitch, z = min(width * (0.8 if level else 1) / len(sets), 9.0), z + rise
            half, height = min(0.4 * pitch, 2.6), min(max(0.16 * pitch, 0.012 * width, 0.4), 0.02 * width + 0.4)
            count, boxes = max(1, round(3 * half)), {}
            for index, names in enumerate(sets):
                x, kind = width / 2 + pitch * (index - (len(sets) - 1) / 2), kind_of(self.topology, names[0])
                chips = [device for name in names for device in self.topology.devices_in(name)]
                owners = chips if 1 < len(chips) <= 8 else [""] * count
                areas = cells(len(owners), len(owners), (0.06, 0.15, 0.94, 0.85), 0.4 if not owners[0] else 0.2)
                ports = [
                    Decal(Side.FRONT, area, Paint(kind, 1), owner) for area, owner in zip(areas, owners, strict=True)
                ]
                low, high = (x - half, y - 1.1, z), (x + half, y + 1.1, z + height)
                boxes[names] = Solid(
                    low, high, Paint(kind, 0.8 if self.opened in names else 0.5), names[0], ports, hides=True
                )
            hung.append(boxes)
        return hung

    @cached_property
    def _box_of(self) -> dict[str, str]:
        """What stands for each device at the end of a cable. A rack stands for its switch trays and its NICs."""
        topology = self.topology
        nodes = sum(len(rack.cabinet.slots) for rack in self._racks if not rack.cabinet.id)
        gathers = bool(self._hung) and nodes * len(self._hung[0]) > _MOST_CABLES
        hung = ((name, names[0]) for tier in self._hung for names in tier for name in names)
        box_of = {device: first for name, first in hung for device in topology.devices_in(name)}
        for rack in self._racks:
            hubs = {slot for slot in set(rack.slot_of.values()) if kind_of(topology, slot) is Kind.SWITCH}
            for device, slot in rack.slot_of.items():
                if not rack.cabinet.id:
                    box_of[device] = rack.name if gathers else slot
                elif slot in hubs or topology.kind(device) is Kind.NIC:
                    box_of[device] = rack.cabinet.id
                else:
                    box_of[device] = slot if self._is_pod else device
        return box_of

    def _leaves_its_tray(self, bundle: Bundle) -> bool:
        link = self.topology.links[bundle.lanes[0] // 2]
        rack = self._rack_of.get(link.a)
        return not rack or rack.slot_of[link.a] != rack.slot_of.get(link.b)

    def model(self) -> Model:
        topology, racks = self.topology, self._racks
        bundles = bundles_between(topology, self._box_of, self.layers, self._leaves_its_tray)
        inside: dict[Rack | None, list[Bundle]] = defaultdict(list)
        for bundle in bundles.all:
            rack = self._rack_of.get(bundle.a)
            inside[rack if rack is self._rack_of.get(bundle.b) else None].append(bundle)
        cables, room = self._cables(inside[None])
        spines = {rack: spine_of(rack, inside[rack]) for rack in racks}
        strands = {bundle: wire for spine in spines.values() for bundle, wire in spine.wires.items()}
        rooms = [
            room,
            *(
                min(_SPINE_WEIGHT, 0.66 * spines[rack].lane / _width_px(bundle) if self.spines else math.inf)
                for rack in racks
                for bundle in inside[rack]
                if not self._is_pod
            ),
        ]

        front, back = min(rack.y for rack in racks) - 0.7, racks[-1].y + racks[-1].depth + 0.7
        ground = Solid((-0.5, front, -0.3), (self._width + 0.5, back, 0), Paint(Material.METAL, 0.16))
        rows = [Stack(X, [rack.body(spines[rack].cartridges, bool(cables)) for rack in row]) for row in self._rows]
        body = Stack(Z, [ground, Stack(Y, rows), *(Stack(X, list(tier.values())) for tier in self._hung)])

        callouts = [self._about_pod()] if self._is_pod else [] if self.spines else racks[0].brackets()
        callouts += [self._about_tier(tier) for tier in self._hung]
        callouts += captions.of_spine(topology, strands, self.spines) if not self._is_pod else []
        callouts += captions.of_links(topology, cables)
        named = self._rows[0] if racks[1:] or self.rack_id else []
        tags = [_name_tag(rack, back if self.spines else front) for rack in named if rack.cabinet.label.strip()]
        tags += [tag for rack in racks if len(racks) <= _LONGEST_ROW for tag in rack.lamp_tags()]
        wires = cables | strands
        return Model(body, bundles, [wires[bundle] for bundle in bundles.all], min(rooms), self._eye, callouts, tags)

    @property
    def _eye(self) -> Eye:
        if self._is_pod:
            return Eye(max(13, 30 - 3 * len(self._rows[0])), 11 + 5 * min(len(self._rows) - 1, 3))
        return Eye(166, 8) if self.spines else Eye(38 if len(self._racks) == 1 else 26, 13)

    def _cables(self, bundles: Sequence[Bundle]) -> tuple[dict[Bundle, Wire], float]:
        """The cables, which leave roofs in the order of where they go, and the weight that they have room for."""
        holders = {names[0]: solid for tier in self._hung for names, solid in tier.items()}
        roofs = {
            rack: Solid(rack.corners(0)[0], rack.corners(rack.height)[-1], Paint(Material.METAL, 0))
            for rack in self._racks
        }
        holders |= {name: roofs[rack] for name, rack in self._rack_of.items()}
        meeting: dict[tuple[Spot, bool], list[tuple[float, int, str]]] = defaultdict(list)
        for index, bundle in enumerate(bundles):
            for here, there in ((bundle.a, bundle.b), (bundle.b, bundle.a)):
                on_top = here in self._rack_of or holders[there].low[Z] >= holders[here].low[Z]
                meeting[holders[here].low, on_top].append((holders[there].low[X], index, here))
        plugs, weight = {}, _HEAVIEST * max(1, self._width / 40)
        sorts = Counter((bundle.count, bundle.link_bytes_per_s) for bundle in bundles)
        # Those that are too many to weigh are hairlines, and must not make the others thin too.
        widths = [_width_px(each) * (sorts[each.count, each.link_bytes_per_s] <= _MOST_CABLES) for each in bundles]
        for (_, on_top), users in meeting.items():
            holder = holders[users[0][2]]
            for place, (_, index, name) in enumerate(sorted(users)):
                plugs[index, name] = holder.at(0.1 + 0.8 * (place + 0.5) / len(users), 0.5, on_top), 1 if on_top else -1
            needed = sum(widths[index] for _, index, _ in users) or 1e-9
            weight = min(weight, 0.8 * (holder.high[X] - holder.low[X]) / needed)
        wires = {}
        for index, bundle in enumerate(bundles):
            (start, leaving), (end, arriving) = plugs[index, bundle.a], plugs[index, bundle.b]
            reach = 0.55 * abs(end[Z] - start[Z]) if leaving != arriving else 1.2 + 0.2 * math.dist(start, end)
            wires[bundle] = cable(arch(start, end, (0, 0, leaving * reach), (0, 0, arriving * reach)), (0, 0, 0))
        ends = np.array([wire.cubics[0, ::3] for wire in wires.values()]).reshape(-1, 2, 3)
        across, up = np.abs(ends[:, 1] - ends[:, 0]).T[::2]
        inks, floors = across * widths, ends[..., Z].max(axis=1).round(1)
        for floor in np.unique(floors[up > 1]).tolist():  # cables that cross between two tiers must not run together
            between = floors == floor
            weight = min(weight, _MOST_INK * self._width * up[between].mean() / max(inks[between].sum(), 1e-9))
        return wires, weight

    def _about_pod(self) -> Callout:
        groups, racks = self.topology.group_by_id, self._racks
        things = Counter(
            str(groups[name].kind)
            for rack in racks
            for name in ([rack.cabinet.id] if rack.cabinet.id else rack.cabinet.slots)
        )
        title = ", ".join(counted(count, noun) for noun, count in things.items())
        ends = (rack for row in self._rows for rack in (row[0], row[-1]))
        anchors = [spot for rack in ends for spot in rack.corners(rack.height * 0.55)]
        return Callout(title, (counted(len(self.topology.gpus), "GPU"),), Kind.GPU, anchors)

    def _about_tier(self, tier: dict[tuple[str, ...], Solid]) -> Callout:
        devices = [device for names in tier for name in names for device in self.topology.devices_in(name)]
        first, last = next(iter(tier.values())), next(reversed(tier.values()))
        anchors = [first.at(0, 0, 0.5), last.at(1, 0.5, 0.5), first.at(0.5, 0.5, 1), last.at(0.5, 0.5, 1)]
        return captions.of_tier(self.topology, devices, anchors)


def _width_px(bundle: Bundle) -> float:
    return float(width_px(bundle.count * bundle.link_bytes_per_s))


def _without_shelves(topology: Topology, cabinet: Cabinet) -> Cabinet:
    filled = [index for index, name in enumerate(cabinet.slots) if name and topology.devices_in(name)] or [0]
    return cabinet._replace(slots=cabinet.slots[filled[0] : filled[-1] + 1])


def _name_tag(rack: Rack, y: float) -> Tag:
    label = rack.cabinet.label.strip()
    spot = (rack.x + rack.width / 2, y, -0.3)
    return Tag(spot, (label, label.rpartition(" ")[2]), rack.cabinet.id, rack.width)
