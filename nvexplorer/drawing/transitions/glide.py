"""Between related diagrams devices glide, wires move with them, and an algorithm's edges fold on to their routes."""

from dataclasses import replace

import numpy as np

from nvexplorer.drawing.diagram.devices import device_shapes, outline
from nvexplorer.drawing.diagram.overlay import Overlay
from nvexplorer.drawing.graphics.geometry import Box, eased
from nvexplorer.drawing.graphics.shapes import Polyline, Shape, flattened
from nvexplorer.drawing.logical.diagram import LogicalDiagram
from nvexplorer.drawing.physical.diagram import PhysicalDiagram
from nvexplorer.drawing.transitions.flights import Flights
from nvexplorer.drawing.transitions.layers import End, Layer
from nvexplorer.drawing.transitions.sides import Side
from nvexplorer.drawing.transitions.travellers import Traveller
from nvexplorer.drawing.transitions.wiring import Wiring, lasting
from nvexplorer.support.caching import cached_property

_GLIDE_S, _FOLD_S = 1.0, 1.8
_MOST_GLIDING, _MOST_LETTERED = 160, 40
_LEAST_SHARED, _LEAST_EASE = 0.5, 0.85  # of the GPUs; of the size that devices keep in passing
_GONE_BY, _SOONEST = 0.7, 0.22  # what only one diagram has is gone this far from it
_BODY_FADE, _BODY_OPACITY = 0.85, 0.7
_UNWIRED_BY = 0.3  # of the way to a body, whose own wires take over: the flat ones would only tangle


class Glide:
    def __init__(self, old: End, new: End) -> None:
        self._sides = sides = Side(old, Side(new).boxes), Side(new, Side(old).boxes)
        self._theme = new.diagram.style.theme
        before, after = (side.end.diagram.scene.topology for side in sides)
        names = [name for name in sides[0].boxes if name in sides[1].boxes]
        gpus = [side.boxes.keys() & set(side.end.diagram.scene.topology.gpus) for side in sides]
        is_same = before.index == after.index
        shared, (fewer, more) = len(gpus[0] & gpus[1]), sorted(map(len, gpus))
        is_alike = shared >= _LEAST_SHARED * max(fewer if is_same else more, 1)
        is_alike &= is_same or all(side.wired_share == 1 for side in sides)
        self._rows = {name: row for row, name in enumerate(names)} if is_alike and len(names) <= _MOST_GLIDING else {}
        self._flights = Flights(np.array([[side.boxes[n] for n in self._rows] for side in sides]).reshape(2, -1, 4))
        logical = [isinstance(side.end.diagram, LogicalDiagram) for side in sides]
        self._folding = logical.index(True) if is_same and sum(logical) == 1 else None
        self.duration_s = _FOLD_S if any(logical) else _GLIDE_S
        self._has_body = [isinstance(side.end.diagram, PhysicalDiagram) for side in sides]
        is_swarm = any([*self._has_body, *logical]) and len(names) > _MOST_LETTERED
        self.is_clean = self._flights.ease >= (0.01 if is_same else _LEAST_EASE) and not is_swarm  # or else, a fade

    def boxes(self, share: float) -> dict[str, Box]:
        return {name: Box(*row) for name, row in zip(self._rows, self._flights.at(share).tolist(), strict=True)}

    def at(self, share: float) -> tuple[list[Layer], list[Layer]]:
        aways, boxes = (share, 1 - share), self.boxes(share)  # how far the picture is from each side
        under = [
            side.end.links(_BODY_OPACITY * eased(1 - away / _BODY_FADE))  # devices leave a body, or settle into it
            for side, away, has_body in zip(self._sides, aways, self._has_body, strict=True)
            if has_body
        ]
        wired = 1 - eased(aways[self._has_body[0]] / _UNWIRED_BY) if any(self._has_body) else 1.0
        over = [replace(self._left_behind[n], opacity=lasting(aways[n], self._gone_by[n])) for n in (0, 1)]
        over += [layer for name, traveller in self._travellers.items() for layer in traveller.at(share, boxes[name])]
        return [*under, Layer(self._backdrops(share)), Layer(self.wires(share), None, wired, is_wiring=True)], over

    def wires(self, share: float) -> list[Polyline]:
        return self._wiring.at(share, self._flights.at(share))

    @cached_property
    def _wiring(self) -> Wiring:
        return Wiring(self._sides, self._rows, self._gone_by, self._folding)

    @cached_property
    def _travellers(self) -> dict[str, Traveller]:
        travellers, is_lettered = {}, len(self._rows) <= _MOST_LETTERED
        for name in self._rows:
            ends = [
                (side.end.shift.inverse().box(side.boxes[name]), self._shapes_of(side, name)) for side in self._sides
            ]
            travellers[name] = Traveller(ends[0], ends[1], is_lettered)
        return travellers

    def _shapes_of(self, side: Side, name: str) -> list[Shape]:
        if name in side.drawn:
            return side.drawn[name]
        topology, box = side.end.diagram.scene.topology, side.end.shift.inverse().box(side.boxes[name])
        if name in topology.index and isinstance(diagram := side.end.diagram, PhysicalDiagram):
            return list(flattened(device_shapes(diagram.scene.document, {name: box}, Overlay(), diagram.style, {name})))
        kind = topology.kind(topology.devices_in(name)[0])
        return [outline(kind, box, self._theme.devices[kind], self._theme)]

    @cached_property
    def _alone(self) -> list[dict[str, Box]]:
        """The boxes that only one side has."""
        return [{name: box for name, box in side.boxes.items() if name not in self._rows} for side in self._sides]

    @cached_property
    def _gone_by(self) -> list[float]:
        """How far from each side its own boxes have faded, which is before anything takes their room."""
        old, new = (list(boxes.values()) for boxes in self._alone)
        latest = 0.5 if any(box.overlaps(other) for box in old for other in new) else _GONE_BY
        (first, _), (_, last) = (self._flights.touches(np.array(boxes).reshape(-1, 4)) for boxes in (old, new))
        return [max(float(aways.min(initial=latest)), _SOONEST) for aways in (first, 1 - last)]

    @cached_property
    def _left_behind(self) -> list[Layer]:
        return [
            Layer([shape for name in names for shape in side.drawn.get(name, ())], side.end.box, shift=side.end.shift)
            for side, names in zip(self._sides, self._alone, strict=True)
        ]

    def _backdrops(self, share: float) -> list[Shape]:
        old, new = (
            {
                name: replace(plate, box=side.end.shift.box(plate.box), width=1.0)
                for name, plate in side.backdrops.items()
            }
            for side in self._sides
        )
        both = [
            replace(plate, box=old[name].box.towards(plate.box, share)) for name, plate in new.items() if name in old
        ]
        alone = [
            replace(plate, opacity=round(1 - eased(away / 0.3), 2))
            for plates, others, away in ((old, new, share), (new, old, 1 - share))
            for name, plate in plates.items()
            if name not in others and away < 0.3
        ]
        return [*both, *alone]
