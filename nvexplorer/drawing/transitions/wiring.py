"""The wires of a glide. Each keeps its ends on its devices, and takes the shape of its like on the other side."""

from collections.abc import Mapping, Sequence

import numpy as np

from nvexplorer.drawing.graphics.geometry import Box, eased
from nvexplorer.drawing.graphics.shapes import Polyline
from nvexplorer.drawing.graphics.theme import mix
from nvexplorer.drawing.transitions.sides import POINTS, SPACING, Side, Wire
from nvexplorer.support.arrays import Floats

_MOST_FOLDING = 28  # more edges than this would tangle on their way to their routes
_ALONG = np.column_stack([1 - SPACING, SPACING])


def lasting(away: float, gone_by: float) -> float:
    """The opacity of what only one side has, at some distance from that side."""
    return 1 - eased(away / gone_by) ** 2


class _Carried:
    """Wires of one side. `rows` says which gliding box is which. An arch flattens at the edge of `room`."""

    def __init__(self, wires: Sequence[Wire], side: Side, rows: Mapping[str, int], room: Box) -> None:
        self._room = room
        self.wires, self._points = wires, np.array([wire.points for wire in wires]).reshape(-1, POINTS, 2)
        names = [wire.stops[end] for wire in wires for end in (0, -1)]
        homes = np.array([side.boxes.get(name, (0, 0, 1, 1)) for name in names], float).reshape(-1, 2, 4)
        self._rows = np.array([rows.get(name, -1) for name in names], np.intp).reshape(-1, 2)
        self._ends = self._points[:, :: POINTS - 1]
        places = (self._ends - homes[..., :2]) / np.maximum(homes[..., 2:], 1)  # as shares of the box
        self._places = places.clip(0, 1)
        is_on_stand_in = side.has_stand_ins & (np.abs(places - 0.5).max(axis=2) > 0.8)  # which stays put
        self._moves = (self._rows >= 0) & ~is_on_stand_in

    def points(self, boxes: Floats) -> Floats:
        held = boxes[self._rows]
        moves = (held[..., :2] + self._places * held[..., 2:] - self._ends) * self._moves[..., None]
        return np.asarray(self._points + _ALONG @ moves).clip(self._room[:2], (self._room.right, self._room.bottom))


class Wiring:
    """`gone_by` has, for each side, how far from it the boxes that do not glide have faded.

    If one side shows an algorithm and the other its machine, `folding` is the former: its edges take their routes.
    """

    def __init__(
        self,
        sides: Sequence[Side],
        rows: Mapping[str, int],
        gone_by: Sequence[float],
        folding: int | None,
    ) -> None:
        lead = folding or 0
        leader, other = sides[lead], sides[1 - lead]
        self._idle, self._folding = sides[1].end.diagram.style.theme.load[0], folding
        folds = folding is not None and len(leader.wires) <= _MOST_FOLDING
        pairs, alone = list[tuple[Wire, Wire]](), {lead: list[Wire]()}
        for wire in leader.wires:
            like = other.route(wire.stops) if folds else other.between.get((wire.stops[0], wire.stops[-1]))
            if like and not (leader.has_stand_ins or other.has_stand_ins):
                pairs.append((like, wire) if lead else (wire, like))
            else:
                alone[lead].append(wire)
        taken = set() if folds else {frozenset((old.stops[0], old.stops[-1])) for old, _ in pairs}
        alone[1 - lead] = [wire for wire in other.wires if {wire.stops[0], wire.stops[-1]} not in taken]
        room = Box.around(side.end.ink for side in sides).grown(8)
        self._both = [_Carried([pair[n] for pair in pairs], sides[n], rows, room) for n in (0, 1)]
        self._alone = [_Carried(alone[n], sides[n], rows, room) for n in (0, 1)]
        self._both_ends_stay = [[{wire.stops[0], wire.stops[-1]} <= rows.keys() for wire in alone[n]] for n in (0, 1)]
        self._folds, self._gone_by = folds, gone_by

    def at(self, share: float, boxes: Floats) -> list[Polyline]:
        """Those that both sides have come last. Each keeps its place in the list, even when it has faded."""
        return [*self._fading(0, share, boxes), *self._fading(1, 1 - share, boxes), *self._morphing(share, boxes)]

    def _fading(self, index: int, away: float, boxes: Floats) -> list[Polyline]:
        """A wire between devices that stay lasts until the other side's own have come into sight.

        Under folding edges the wiring looks idle, so that they stand out.
        """
        carried, paled = self._alone[index], round(eased(away * 30), 1) * (self._folds and index != self._folding)
        with_its_device = lasting(away, self._gone_by[index])
        until_relieved = with_its_device if self._folds else eased((1 - away) / self._gone_by[1 - index])
        left = [until_relieved if stays else with_its_device for stays in self._both_ends_stay[index]]
        return [
            Polyline(points, mix(wire.colour, self._idle, paled), wire.width, opacity=round(wire.opacity * opacity, 2))
            for wire, points, opacity in zip(carried.wires, carried.points(boxes), left, strict=True)
        ]

    def _morphing(self, share: float, boxes: Floats) -> list[Polyline]:
        """A route has no colour of its own. It is taken late, when the devices along it are in sight."""
        along = eased(2 * share - 1 + (self._folding or 0)) if self._folds else share
        points = (1 - along) * self._both[0].points(boxes) + along * self._both[1].points(boxes)
        for _ in range(round(8 * along * (1 - along))):  # a blend of two shapes has the corners of both
            points[:, 1:-1] = (points[:, :-2] + 2 * points[:, 1:-1] + points[:, 2:]) / 4
        return [
            Polyline(
                line,
                mix(old.colour or new.colour, new.colour or old.colour, round(share, 1)),
                round(old.width + along * (new.width - old.width), 1),
                opacity=round(old.opacity + along * (new.opacity - old.opacity), 2),
            )
            for old, new, line in zip(self._both[0].wires, self._both[1].wires, points, strict=True)
        ]
