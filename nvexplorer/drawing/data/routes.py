"""Turns the lanes that a parcel's bytes take into ways over the wires of a diagram."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple, TypeVar

import numpy as np

from nvexplorer.drawing.data.cards import places_of
from nvexplorer.drawing.data.script import Parcel, Script
from nvexplorer.drawing.diagram.diagram import Diagram
from nvexplorer.drawing.diagram.strokes import SAMPLES
from nvexplorer.drawing.graphics.geometry import Point, sample
from nvexplorer.drawing.layout.bundles import OUTSIDE
from nvexplorer.drawing.logical.diagram import LogicalDiagram
from nvexplorer.support.arrays import Floats

Item = TypeVar("Item")

POINTS = 64  # along a way, at even steps of time
_NOTHING = 1e-9
_LONGEST_TURN_PX = 55.0  # how far a parcel runs on into a device before it turns
_NEAR_PORTS_PX, _EARLY_TURN_PX = 130.0, 8.0  # between near ports on one side it turns early, to keep off the name
_SHORT_PX, _HASTE = 60.0, 0.75  # the speed on a stretch goes with this power of its length
_IN_A_DEVICE = 0.3  # of the time that a wire as long would take, since there a parcel hides buffers and names
_BEZIER = np.array([[(1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t * t * (1 - t), t**3] for t in np.linspace(0, 1, 9)])
_EVEN = np.linspace(0, 1, POINTS)


class DrawnLane(NamedTuple):
    """One direction of a drawn bundle. `level` is an index into the diagram's strokes."""

    level: int
    bundle: int
    is_reversed: bool


class Arc(NamedTuple):
    """From one box to the next. A link that leaves an open node is several wires, and one out of sight is none."""

    source: str
    target: str
    wires: tuple[DrawnLane, ...]


class Way(NamedTuple):
    """One of the ways over which a parcel's bytes spread, with its share of them."""

    arcs: tuple[Arc, ...]
    share: float


class Routes:
    def __init__(self, diagram: Diagram) -> None:
        self._diagram = diagram
        self.box_of = {device: place.name for place in places_of(diagram) for device in place.devices}
        self._wires: dict[int, list[tuple[tuple[int, int], DrawnLane]]] = defaultdict(list)
        for level, strokes in enumerate(diagram.strokes):
            for index in np.unique(strokes.bundle).tolist():
                bundle = strokes.bundles.all[index]
                # A link leaves the innermost node first, and enters it last.
                out, back = ((0, -level), (2, level)) if bundle.b == OUTSIDE else ((1, 0), (1, 0))
                for lane in bundle.lanes:
                    self._wires[lane].append((out, DrawnLane(level, index, False)))
                    self._wires[lane ^ 1].append((back, DrawnLane(level, index, True)))
        self._arcs: dict[int, dict[Arc, float]] = {}
        self._ways: dict[tuple[int, ...], list[Way]] = {}
        self._points: dict[DrawnLane, Floats] = {}

    def ways(self, script: Script, parcel: Parcel, most: int) -> list[Way]:
        """If the bytes spread over more than `most` ways, different edges show different ones."""
        legs = [] if isinstance(self._diagram, LogicalDiagram) else script.legs(parcel)
        if (key := (most, parcel.edge, *legs)) not in self._ways:
            shares: dict[Arc, float] = defaultdict(float)
            for leg in legs:
                for arc, share in self._arcs_of(script, leg).items():
                    shares[arc] += share
            self._ways[key] = _split(shares, most, parcel.edge)
        return self._ways[key]

    def crosses_view(self, script: Script, parcel: Parcel) -> bool:
        arcs = (arc for leg in script.legs(parcel) for arc in self._arcs_of(script, leg))
        return isinstance(self._diagram, LogicalDiagram) or any(arc.wires for arc in arcs)

    def _arcs_of(self, script: Script, leg: int) -> dict[Arc, float]:
        if leg not in self._arcs:
            links, arcs = script.topology.links, defaultdict[Arc, float](float)
            for lane, share in script.lanes(leg).items():
                link = links[lane // 2]
                source, target = (self.box_of.get(end, end) for end in (link.a, link.b)[:: -1 if lane % 2 else 1])
                if source != target:
                    arcs[Arc(source, target, tuple(wire for _, wire in sorted(self._wires.get(lane, ()))))] += share
            self._arcs[leg] = arcs
        return self._arcs[leg]

    def wire_points(self, script: Script, parcel: Parcel, way: Way) -> list[Floats] | None:
        """The logical view has one curve for a whole edge, or leaves the edge out."""
        if not isinstance(self._diagram, LogicalDiagram):
            return [self._points_of(wire) for arc in way.arcs for wire in arc.wires]
        source, target = (script.devices(holder)[0] for holder in (parcel.source, parcel.target))
        cubics = self._diagram.path(script.job, parcel.channel, source, target, parcel.chunks[0])
        return None if cubics is None else [sample(cubics, SAMPLES).reshape(-1, 2)]

    def _points_of(self, wire: DrawnLane) -> Floats:
        """Of parallel links, a parcel takes the middle one of those that work."""
        if wire not in self._points:
            strokes = self._diagram.strokes[wire.level]
            rows = np.flatnonzero(strokes.bundle == wire.bundle)
            working = rows[strokes.health[rows] > 0] if strokes.health[rows].any() else rows
            rows = rows[strokes.member[rows] == strokes.member[working[len(working) // 2]]]
            self._points[wire] = strokes.samples[rows].reshape(-1, 2)[:: -1 if wire.is_reversed else 1]
        return self._points[wire]


def _split(shares: dict[Arc, float], most: int, turn: int) -> list[Way]:
    """Takes one way after another out of a spread, each with as much as its thinnest arc has left."""
    leaving: dict[str, list[Arc]] = defaultdict(list)
    surplus: dict[str, float] = defaultdict(float)
    for arc, share in shares.items():
        leaving[arc.source].append(arc)
        surplus[arc.source] += share
        surplus[arc.target] -= share
    returns = {(arc.target, arc.source) for arc in shares}
    ways: list[Way] = []
    while len(ways) < most and (starts := [box for box, arcs in leaving.items() if arcs]):
        box, arcs = _nth([box for box in starts if surplus[box] > _NOTHING] or starts, turn), list[Arc]()
        while onward := [arc for arc in leaving.get(box, ()) if arc not in arcs]:
            # Data that is staged in the host goes there and back before it goes on.
            arcs.append(_nth([arc for arc in onward if arc[:2] in returns] or onward, turn))
            box = arcs[-1].target
        share = min(shares[arc] for arc in arcs)
        surplus[arcs[0].source] -= share
        for arc in arcs:
            shares[arc] -= share
            if shares[arc] < _NOTHING:
                leaving[arc.source].remove(arc)
        ways.append(Way(tuple(arcs), share))
    return ways or [Way((), 1.0)]


def _nth(items: Sequence[Item], turn: int) -> Item:
    return items[turn % len(items)]


def joined(start: list[Point], wires: Iterable[Floats], end: list[Point]) -> Floats | None:
    """A whole way, from buffer to buffer. Inside a device it swings from one wire to the next."""
    pieces: list[Floats] = []
    paces = [_IN_A_DEVICE]  # for the start, each piece and the end
    for wire in wires:
        if pieces:
            last, first = pieces[-1][-1], wire[0]
            if (reach := min((apart := float(np.hypot(*(first - last)))) / 2, _LONGEST_TURN_PX)) > 1:
                inward = last - pieces[-1][-2], first - wire[1]
                ahead, behind = (way / max(float(np.hypot(*way)), _NOTHING) for way in inward)
                if ahead @ behind > 0.5 and apart < _NEAR_PORTS_PX:
                    last, first, reach = last - _EARLY_TURN_PX * ahead, first - _EARLY_TURN_PX * behind, 1.0
                    pieces[-1], wire = np.vstack([pieces[-1][:-1], last]), np.vstack([first, wire[1:]])
                pieces.append(_BEZIER @ np.array([last, last + reach * ahead, first + reach * behind, first]))
                paces.append(_IN_A_DEVICE)
        pieces.append(wire)
        paces.append(1.0)
    if not pieces and not (start and end and start != end):
        return None
    points = np.vstack([*start, *pieces, *end])
    steps = np.hypot(*(points[1:] - points[:-1]).T)
    # A long wire is crossed faster than a short one, so that parcels that set out together stay roughly in step.
    piece = np.repeat(np.arange(len(pieces) + 2), [len(start), *map(len, pieces), len(end)])
    piece = np.where(piece[:-1] == 0, 0, piece[1:])
    times = steps / (np.bincount(piece, steps)[piece] + _SHORT_PX) ** _HASTE
    along = np.append(0, np.cumsum(times * np.array([*paces, _IN_A_DEVICE])[piece]))
    wanted = _EVEN * along[-1]
    return np.column_stack([np.interp(wanted, along, points[:, 0]), np.interp(wanted, along, points[:, 1])])
