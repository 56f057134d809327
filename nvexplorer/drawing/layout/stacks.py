"""Merges like switches into one box, for the simple level of detail."""

from collections import defaultdict
from collections.abc import Mapping
from itertools import pairwise
from typing import NamedTuple

from nvexplorer.drawing.graphics.geometry import Box
from nvexplorer.drawing.layout.arrangement import Arrangement
from nvexplorer.hardware.parts import Kind
from nvexplorer.hardware.topology import GroupKind, Topology, split_id

_MOST_IN_A_ROW = 12  # a row of more boxes than this is merged whatever its switches serve
_HEIGHT, _LEAST_WIDTH, _WIDTH_PER_BAND = 96.0, 340.0, 135.0
_GAP_SHARE = 0.08


class DeviceStack(NamedTuple):
    members: tuple[str, ...]
    box: Box


def stacks_of(topology: Topology, arrangement: Arrangement) -> dict[str, DeviceStack]:
    """Switches are alike if they are one part, stand in one row, and serve the same GPUs, nodes or other stacks."""
    if arrangement.radial:
        return {}
    boxes = dict(arrangement.boxes)
    box_of = {
        device: name
        for name, container in arrangement.containers.items()
        for member in container.members
        for device in topology.devices_in(member)
    }
    rows: dict[int, list[str]] = defaultdict(list)
    for name, box in boxes.items():
        if name in topology.index and topology.kind(name) in (Kind.SWITCH, Kind.NETWORK_SWITCH):
            rows[round(box.y)].append(name)
    waiting = {name for row in rows.values() for name in row}

    def peers(name: str) -> set[str]:
        ends = (topology.links[index].other_end(name) for index in topology.links_at[name])
        return {box_of.get(end, end) for end in ends} & boxes.keys()

    stacks = {}
    while rows:  # from the GPUs outwards, so that what a row serves is merged before it is
        row = rows.pop(max(rows, key=lambda y: any(peers(name) - waiting for name in rows[y])))
        served = {name: frozenset(_node_of(topology, peer) for peer in peers(name) - waiting) for name in row}
        sets = _alike(topology, row, served)
        if len(sets) > _MOST_IN_A_ROW:
            sets = _alike(topology, row, dict.fromkeys(row, frozenset()))
        for members, room in zip(sets, _rooms(sets, boxes), strict=True):
            if len(sets) < len(row):
                far = [boxes[peer] for peer in set().union(*map(peers, members))]
                name = f"{members[0]}…{members[-1]}" if members[1:] else members[0]
                stacks[name] = DeviceStack(members, _box(room, far, alone=len(sets) == 1))
                boxes[name] = stacks[name].box
                box_of |= dict.fromkeys(members, name)
        waiting -= set(row)
    return stacks


def _node_of(topology: Topology, name: str) -> str:
    """The rails of a cluster reach different NICs of the same nodes, and count as alike."""
    if name not in topology.index or topology.kind(name) is not Kind.NIC:
        return name
    return next((group.id for group in topology.ancestors(name) if group.kind is GroupKind.NODE), "")


def _alike(topology: Topology, row: list[str], served: Mapping[str, frozenset[str]]) -> list[tuple[str, ...]]:
    sets: dict[object, list[str]] = defaultdict(list)
    for name in row:
        sets[topology.device(name).part, split_id(name)[0], served[name]].append(name)
    return [tuple(members) for members in sets.values()]


def _rooms(sets: list[tuple[str, ...]], boxes: Mapping[str, Box]) -> list[Box]:
    """Each set takes the place of its members. Sets whose members alternate share the row evenly."""
    spans = [Box.around(boxes[name] for name in members) for members in sets]
    if not any(left.overlaps(right) for left, right in pairwise(sorted(spans))):
        return [
            span.grown(-_GAP_SHARE * span.width * (len(members) > 1), 0)
            for span, members in zip(spans, sets, strict=True)
        ]
    row = Box.around(spans)
    pitch = row.width / len(sets)
    return [
        row._replace(left=row.left + pitch * (n + _GAP_SHARE / 2), width=pitch * (1 - _GAP_SHARE))
        for n in range(len(sets))
    ]


def _box(room: Box, far: list[Box], alone: bool) -> Box:
    """Wide enough for the bands on its busier side. With its row to itself, it stands opposite what it serves."""
    side = max([box for box in far if box.y < room.y], [box for box in far if box.y >= room.y], key=len)
    if alone and side:
        width = max(Box.around(side).width + 0.6 * _HEIGHT, _LEAST_WIDTH)
        room = Box.centred(Box.around(side).x, room.y, width, room.height)
    width = min(room.width, max(_LEAST_WIDTH, _WIDTH_PER_BAND * len(side)))
    return Box.centred(room.x, room.y, width, max(room.height, min(_HEIGHT, 0.4 * width)))
