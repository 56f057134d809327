"""The move between two physical pictures of one machine: what is drawn out grows from where it belongs."""

from collections.abc import Sequence
from typing import NamedTuple

from nvexplorer.drawing.graphics.geometry import Box, Camera, eased
from nvexplorer.drawing.graphics.shapes import Shape
from nvexplorer.drawing.physical.diagram import PhysicalDiagram
from nvexplorer.drawing.transitions.layers import UNMOVED, Layer


class _Flight(NamedTuple):
    """One exhibit, drawn in `box`. It is in full view at `home` and gone at `away`."""

    shapes: Sequence[Shape]
    box: Box
    home: Box
    away: Box
    gone_by: float  # the share of the way at which it has faded out
    fades_from: float

    def layer(self, gone: float) -> Layer:
        opacity = 1 - eased((gone - self.fades_from) / (self.gone_by - self.fades_from))
        return Layer(self.shapes, self.box, opacity, Camera.fitting(self.box, self.home.towards(self.away, gone)))


class Approach:
    """`shift` moves the old diagram to where it was last seen."""

    duration_s = 1.1

    def __init__(self, old: PhysicalDiagram, new: PhysicalDiagram, shift: Camera) -> None:
        self._leaving, self._arriving = _flights(old, shift, new, UNMOVED), _flights(new, UNMOVED, old, shift)

    def at(self, share: float) -> tuple[list[Layer], list[Layer]]:
        flights = [(flight, share) for flight in self._leaving] + [(flight, 1 - share) for flight in self._arriving]
        # What shrinks into its place, or grows out of it, lies over the thing that it belongs in.
        return [flight.layer(gone) for flight, gone in sorted(flights, key=lambda pair: pair[0].fades_from > 0.7)], []


def _flights(here: PhysicalDiagram, shift: Camera, there: PhysicalDiagram, their_shift: Camera) -> list[_Flight]:
    flights, names = [], [exhibit.name for exhibit in here.exhibits]
    for index, (name, sight, camera, _) in enumerate(here.exhibits):
        whole = camera.box(sight.bounds)
        if not whole.overlaps(here.viewport):
            continue
        left, top = max(whole.left, here.viewport.left), max(whole.top, here.viewport.top)
        seen = Box.spanning(
            (left, top), (min(whole.right, here.viewport.right), min(whole.bottom, here.viewport.bottom))
        )
        twins = [other.camera.box(other.sight.bounds) for other in there.exhibits if other.name == name]
        if twins and names.index(name) == index:
            away, fading = Camera.fitting(whole, their_shift.box(twins[0])), (1.0, 0.6)
        elif (place := there.scene.locate(name)) and name not in there.scene.way:
            away, fading = Camera.fitting(whole, there.camera.then(their_shift).box(place)), (1.0, 0.85)
        elif index == 0 and {other.name for other in there.exhibits}.isdisjoint(names):  # all else goes into it
            away, fading = shift, (0.85, 0.3)
        else:  # it has no place in the other picture, and makes way
            side = 1 if index and name in names[:index] else -1
            away, fading = shift.then(Camera(1, side * 0.2 * here.viewport.width, 0)), (0.45, 0.0)
        box = seen.grown(4)
        flights.append(_Flight(here.exhibit_shapes(index), box, shift.box(box), away.box(box), *fading))
    return flights
