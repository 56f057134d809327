"""A diagram taken apart for a glide: its boxes, what is drawn in each, and its wires."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise, product
from typing import NamedTuple

import numpy as np

from nvexplorer.drawing.diagram.strokes import LinkStrokes
from nvexplorer.drawing.graphics.geometry import Box, lengths_along
from nvexplorer.drawing.graphics.shapes import Curves, DeviceRef, GroupRef, Named, Rect, Shape, StackRef, flattened
from nvexplorer.drawing.logical.diagram import LogicalDiagram
from nvexplorer.drawing.physical.diagram import PhysicalDiagram
from nvexplorer.drawing.transitions.layers import End
from nvexplorer.support.arrays import Floats
from nvexplorer.support.caching import cached_property

POINTS = 21  # along a wire
SPACING = (1 - np.cos(np.linspace(0.35, np.pi - 0.35, POINTS)) / np.cos(0.35)) / 2  # closer at the ends, where it bends
_MOST_WIRES = 150  # of a denser fabric, only a sample is followed
_WIDEST_BAND_PX = 14.0


class Wire(NamedTuple):
    """All parallel links between two boxes. `stops` are the devices along it, or only the two boxes at its ends."""

    stops: list[str]
    points: Floats
    colour: str
    width: float
    opacity: float = 1.0


@dataclass(frozen=True, eq=False)
class Side:
    """Everything is where it is seen, but for the shapes in `drawn`.

    A stack of switches that the other diagram shows `apart` is cut into slices, which those glide to and from.
    """

    end: End
    apart: Collection[str] = ()

    @cached_property
    def boxes(self) -> dict[str, Box]:
        diagram = self.end.diagram
        boxes = {name: box for boxes in diagram.boxes[::-1] for name, box in boxes.items() if diagram.shows(name)}
        for name, members in self._sliced.items():
            stack = boxes.pop(name)
            width = stack.width / len(members)
            for index, member in enumerate(members):
                boxes[member] = stack._replace(left=stack.left + index * width, width=width).grown(-0.06 * width, -2)
        return {name: self.end.shift.box(box) for name, box in boxes.items()}

    @cached_property
    def _sliced(self) -> dict[str, tuple[str, ...]]:
        diagram = self.end.diagram
        return {
            name: stack.members
            for seen, boxes in zip(diagram.levels, diagram.boxes, strict=False)
            for name, stack in seen.level.stacks.items()
            if name in boxes and diagram.shows(name) and all(member in self.apart for member in stack.members)
        }

    @cached_property
    def drawn(self) -> dict[str, list[Shape]]:
        """The shapes of each box. Those of the physical view are part of a larger solid."""
        shapes = () if isinstance(self.end.diagram, PhysicalDiagram) else self.end.diagram.devices
        return {str(each.name): list(flattened(each.shapes)) for each in _boxes_among(shapes)}

    @cached_property
    def backdrops(self) -> dict[str, Rect]:
        """The plates of open groups."""
        groups = (each for each in self.end.diagram.links if isinstance(each, Named))
        plates = ((each.name, each.shapes[0]) for each in groups if isinstance(each.name, GroupRef))
        return {str(name): plate for name, plate in plates if isinstance(plate, Rect)}

    @cached_property
    def box_of(self) -> dict[str, str]:
        """For each device, the box that stands for it."""
        diagram = self.end.diagram
        levels = zip(diagram.levels, diagram.boxes, strict=False)
        held = {device: name for seen, boxes in levels for name in boxes for device in seen.level.devices_in(name)}
        return {device: name for device, name in held.items() if name in self.boxes} | {n: n for n in self.boxes}

    @property
    def _strokes(self) -> list[LinkStrokes]:
        diagram = self.end.diagram
        return diagram.edge_strokes if isinstance(diagram, LogicalDiagram) else diagram.strokes

    @property
    def wired_share(self) -> float:
        """The share of its bundles that are followed."""
        return min(_MOST_WIRES / max(sum(len(np.unique(strokes.bundle)) for strokes in self._strokes), 1), 1)

    @cached_property
    def wires(self) -> list[Wire]:
        diagram, wires = self.end.diagram, list[Wire]()
        share = self.wired_share
        curves = (each for each in flattened(diagram.links) if isinstance(each, Curves))
        inks = {(ref.a, ref.b): each for each in sorted(curves, key=lambda each: not each.dashed) for ref in each.refs}
        for index, strokes in enumerate(self._strokes):
            if isinstance(diagram, LogicalDiagram):
                figure, colours = diagram.scene.figures[index], diagram.edge_colours(index)
                aside = figure.each_edge(lambda batch: batch.aside)
                bands = (band for band in _bands(strokes, share) if not aside[band[0]])
                wires += [Wire(figure.edges.stops_of(n), at, colours[n], width) for n, at, width in bands]
                continue
            for bundle, points, width in _bands(strokes, share):
                ref = strokes.refs[bundle]
                if ink := inks.get((ref.a, ref.b)):
                    ends = product(*(self._sliced.get(end, (end,)) for end in (ref.a, ref.b)))
                    wires += [Wire([a, b], points, ink.colour, width, max(ink.opacity, 1 - share)) for a, b in ends]
        return [wire._replace(points=_evenly(self.end.shift.points(wire.points))) for wire in wires]

    @cached_property
    def between(self) -> dict[tuple[str, str], Wire]:
        """The wires by their two ends, both ways round."""
        backwards = (wire._replace(stops=wire.stops[::-1], points=wire.points[::-1]) for wire in self.wires)
        return {(wire.stops[0], wire.stops[-1]): wire for wire in (*backwards, *self.wires)}

    def route(self, stops: list[str]) -> Wire | None:
        """The way from the first of some devices to the last, along this diagram's wires where it has them."""
        if stops[0] not in self.box_of or stops[-1] not in self.box_of:
            return None
        names = list(dict.fromkeys(self.box_of[stop] for stop in stops if stop in self.box_of))
        pieces, width = [np.array([self.boxes[names[0]].centre])], 3.0
        for ends in pairwise(names):
            if wire := self.between.get(ends):
                pieces.append(wire.points)
                width = max(width, min(wire.width, 6))
            pieces.append(np.array([self.boxes[ends[1]].centre]))
        return Wire(stops, _evenly(np.concatenate(pieces)), "", width)

    @cached_property
    def has_stand_ins(self) -> bool:
        """Whether some wire ends on a disc that stands for its device."""
        ends = ((wire.stops[end], wire.points[end]) for wire in self.wires for end in (0, -1))
        is_logical = isinstance(self.end.diagram, LogicalDiagram)
        return is_logical and any(name in self.boxes and not self.boxes[name].grown(9).holds(*at) for name, at in ends)


def _boxes_among(shapes: Sequence[Shape]) -> Iterator[Named]:
    for shape in shapes:
        if isinstance(shape, Named):
            is_box = isinstance(shape.name, DeviceRef | GroupRef | StackRef)
            yield from [shape] if is_box else _boxes_among(shape.shapes)


def _bands(strokes: LinkStrokes, share: float) -> Iterator[tuple[int, Floats, float]]:
    """For a `share` of the bundles: the index, the points of the middle link, and the width of all links together."""
    firsts = np.flatnonzero(np.diff(strokes.link, prepend=-2))
    bundles, starts, counts = np.unique(strokes.bundle[firsts], return_index=True, return_counts=True)
    ends, kept = np.append(firsts[1:], len(strokes.link)), np.random.default_rng(0).random(len(bundles)) < share
    for bundle, start, count in zip(*(each[kept].tolist() for each in (bundles, starts, counts)), strict=True):
        first, end = firsts[start + count // 2], ends[start + count // 2]
        width = max(float(strokes.widths[first]), 2.0 * (share < 1))  # one stands for several
        yield bundle, strokes.samples[first:end].reshape(-1, 2), max(width, min(width * count, _WIDEST_BAND_PX))


def _evenly(points: Floats) -> Floats:
    along = lengths_along(points[None])[0]
    wanted = SPACING * along[-1]
    return np.column_stack([np.interp(wanted, along, points[:, axis]) for axis in (0, 1)])
