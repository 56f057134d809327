"""Routes traces on a board whose parts stand in rows. A trace passes another row through a gap in it."""

from bisect import bisect
from collections import defaultdict
from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np

from nvexplorer.drawing.graphics.geometry import line, normals
from nvexplorer.drawing.physical.model import Wire
from nvexplorer.support.arrays import Floats

TRACE_HEIGHT = 0.07
_PITCH = 1.75  # of neighbouring links, in link widths
_CLEARANCE = 0.16


class Seat(NamedTuple):
    """Where a part stands. A connector's links `fill` its width."""

    row: int
    x: float
    y: float
    width: float
    depth: float
    fill: bool = False
    bows_back: bool = False  # links to others of its row go round behind it

    def edge(self, back: bool) -> float:
        return self.y + self.depth * (0.5 if back else -0.5)


class TraceRun(NamedTuple):
    """Some links, each `width` wide, between two seats."""

    a: Seat
    b: Seat
    links: int
    width: float


class _Gate(NamedTuple):
    """A stretch of x that traces share: the edge of a part, or a gap in a row."""

    key: Hashable
    left: float
    right: float
    fill: bool = False
    is_gap: bool = False
    y: float = 0.0


def route(runs: Sequence[TraceRun], seats: Sequence[Seat], board_width: float, z: float) -> list[Wire]:
    """A wire for each run. Links within a row go round the parts between."""
    rows: dict[int, list[Seat]] = defaultdict(list)
    for seat in sorted(seats, key=lambda seat: seat.x):
        rows[seat.row].append(seat)
    passing: dict[_Gate, list[tuple[float, int, int]]] = defaultdict(list)
    for index, (a, b, _, _) in enumerate(runs):
        if a.row != b.row:
            first, last = sorted((a, b))
            gates = [_gap(rows[row], first, last, board_width) for row in range(first.row + 1, last.row) if rows[row]]
            gates = [_edge(first, True), *gates, _edge(last, False)]
            middles = [(gate.left + gate.right) / 2 for gate in gates]
            for step, gate in enumerate(gates):
                near = middles[max(step - 1, 0)] + middles[min(step + 1, len(gates) - 1)]
                near = _straight_x(first, last, gate.y) if gate.is_gap else near / 2
                passing[gate].append((near + 1e-3 * (first.x + last.x - board_width), index, step))
        elif not _are_neighbours(rows[a.row], a, b):
            for step, (here, there) in enumerate((sorted((a, b)), sorted((a, b))[::-1])):
                # The longest way lies outermost, so that nested ones do not cross.
                order = (1e3 if there.x > here.x else -1e3) - there.x
                passing[_edge(here, here.bows_back)].append((order, index, step))

    stops: list[dict[int, tuple[float, float]]] = [{} for _ in runs]  # x and pitch at each gate
    for gate, users in passing.items():
        users.sort()
        needs = np.array([(runs[index].links + 0.7) * runs[index].width * _PITCH for _, index, _ in users])
        room = gate.right - gate.left
        squeeze = min(room / needs.sum(), 1.0)
        spaced = needs * min(room / needs.sum(), np.inf if gate.fill and len(users) > 1 else 1.6)
        centres = (gate.left + gate.right - spaced.sum()) / 2 + np.cumsum(spaced) - spaced / 2
        if gate.is_gap and squeeze == 1:
            centres = _nearest(np.array([user[0] for user in users]), spaced, gate)
        for (_, index, step), x in zip(users, centres.tolist(), strict=True):
            stops[index][step] = x, runs[index].width * _PITCH * squeeze
    return [_wire(run, [at[step] for step in sorted(at)], rows, z) for run, at in zip(runs, stops, strict=True)]


def bow(span: float) -> float:
    """How far the control points of a link within a row lie from that row."""
    return min(0.35 + 0.24 * span, 3.4)


def _edge(seat: Seat, back: bool) -> _Gate:
    half = 0.46 * min(seat.width, np.inf if seat.fill else 1.4 * seat.depth)
    return _Gate((seat, back), seat.x - half, seat.x + half + 1e-9, seat.fill)


def _gap(row: list[Seat], first: Seat, last: Seat, board_width: float) -> _Gate:
    """The gap nearest to the straight way. A tie goes outwards, which keeps a board symmetric."""
    x = _straight_x(first, last, row[0].y)
    index = bisect([seat.x for seat in row], x + 1e-6 * (x - board_width / 2))
    left = row[index - 1].x + row[index - 1].width / 2 if index else 0.0
    right = row[index].x - row[index].width / 2 if index < len(row) else board_width
    return _Gate(
        (row[0].row, index), left + _CLEARANCE, max(right - _CLEARANCE, left + _CLEARANCE + 0.01), False, True, row[0].y
    )


def _straight_x(first: Seat, last: Seat, y: float) -> float:
    return first.x + (last.x - first.x) * (y - first.y) / (last.y - first.y)


def _nearest(wanted: Floats, widths: Floats, gate: _Gate) -> Floats:
    """Centres near some sorted ones, within a gate, for traces that must not overlap."""
    packed = np.cumsum(widths) - widths / 2
    slack = (wanted - packed).clip(gate.left, max(gate.right - widths.sum(), gate.left))
    return np.asarray(packed + (np.maximum.accumulate(slack) + np.minimum.accumulate(slack[::-1])[::-1]) / 2)


def _are_neighbours(row: list[Seat], a: Seat, b: Seat) -> bool:
    return abs(row.index(a) - row.index(b)) == 1


def _wire(run: TraceRun, stops: list[tuple[float, float]], rows: dict[int, list[Seat]], z: float) -> Wire:
    first, last = sorted(run[:2])
    if not stops:
        pitch = min(run.width * _PITCH, 0.8 * min(first.depth, last.depth) / run.links)
        reach = [0.485 * seat.width for seat in (first, last)]
        flat, pitches = line((first.x + reach[0], first.y), (last.x - reach[1], last.y))[None], [(pitch, pitch)]
    elif first.row == last.row:
        (start, pitch), (end, other_pitch) = stops
        back = first.bows_back
        y, bulge = first.edge(back), bow(end - start) * (1 if back else -1)
        flat, pitches = np.array([[(start, y), (start, y + bulge), (end, y + bulge), (end, y)]]), [(pitch, other_pitch)]
    else:
        crossed = [max(rows[row], key=lambda seat: seat.depth) for row in range(first.row + 1, last.row) if rows[row]]
        pieces, pitches, y = [], [], first.edge(True)
        for (start, pitch), (end, next_pitch), seat in zip(stops, stops[1:], [*crossed, last], strict=False):
            until = seat.edge(False)
            pieces.append(
                [(start, y), (start, y + 0.48 * (until - y)), (end, until - 0.48 * (until - y)), (end, until)]
            )
            pitches.append((pitch, next_pitch))
            if seat is not last:
                y = seat.edge(True)
                pieces.append(line((end, until), (end, y)).tolist())
                pitches.append((next_pitch, next_pitch))
        flat = np.array(pieces)
    sideways = normals(flat) * np.repeat(pitches, 2, axis=1)[..., None]
    heights = np.full((*flat.shape[:2], 1), z + TRACE_HEIGHT)
    wire = Wire(np.concatenate([flat, heights], axis=2), np.concatenate([sideways, 0 * heights], axis=2))
    return wire if first is run.a else wire.reversed()
