"""Gathers shapes that look alike, so that a thousand links or chips are one freeform and not a thousand."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import compress
from typing import NamedTuple

import numpy as np

from nvexplorer.drawing.graphics.geometry import Box, right_of, unit
from nvexplorer.drawing.graphics.shapes import DASH, Curves, Marks, Polyline, Rect, Shape
from nvexplorer.export.framing import extent
from nvexplorer.export.pptx.drawingml import Figure

_ARC = 0.448  # of a radius: how far from the corner a cubic's handles lie, to make a quarter circle
_UNSEEN_PX = 0.1
_CORNERS = np.array([(0, 0), (1, 0), (1, 1), (0, 1)])

Outlined = Rect | Polyline | Curves | Marks


class Ink(NamedTuple):
    fill: str
    stroke: str
    width: float
    opacity: float
    dash: tuple[float, ...]
    closed: bool


@dataclass
class ShapeBatch:
    """Text and pictures have no `ink`, and are never gathered."""

    ink: Ink | None
    shapes: list[Shape]
    opacity: float
    boxes: list[Box]


def ink_of(shape: Outlined, opacity: float) -> Ink:
    opacity *= shape.opacity
    if isinstance(shape, Marks):
        return Ink(shape.colour, "", 0, opacity, (), True)
    if isinstance(shape, Curves):
        return Ink("", shape.colour, shape.width, opacity, shape.dash if shape.dashed else (), False)
    closed = isinstance(shape, Rect) or bool(shape.fill)
    return Ink(shape.fill, shape.stroke, round(shape.width, 1), opacity, DASH if shape.dashed else (), closed)


def batches(leaves: Iterable[tuple[Shape, float]], merge: bool) -> list[ShapeBatch]:
    """A shape joins an earlier one of its look only if nothing painted between the two lies under it."""
    made: list[ShapeBatch] = []
    for shape, opacity in leaves:
        if (box := extent([shape])) is None:
            continue
        ink = ink_of(shape, opacity) if isinstance(shape, Outlined) else None
        if batch := merge and ink and _open_to(ink, shape, box, made):
            batch.shapes.append(shape)
            batch.boxes.append(box)
        else:
            made.append(ShapeBatch(ink, [shape], opacity, [box]))
    return made


def _open_to(ink: Ink, shape: Shape, box: Box, made: list[ShapeBatch]) -> ShapeBatch | None:
    for batch in reversed(made):
        if batch.ink == ink:
            return batch
        near = compress(batch.shapes, map(box.overlaps, batch.boxes))
        if not all(_lie_apart(shape, other) for other in near):
            break
    return None


def _lie_apart(first: Shape, second: Shape) -> bool:
    """Whether a line along an edge parts two polygons. Slanted faces have boxes that overlap, though they do not."""
    if not (isinstance(first, Polyline) and isinstance(second, Polyline)):
        return False
    edges = np.concatenate([each.points - np.roll(each.points, 1, axis=0) for each in (first, second)])
    across = right_of(unit(edges[edges.any(axis=1)])).T
    one, other = first.points @ across, second.points @ across
    gaps = np.maximum(one.min(axis=0) - other.max(axis=0), other.min(axis=0) - one.max(axis=0))
    return bool((gaps > -_UNSEEN_PX).any())


def figures_of(shape: Shape) -> Iterator[Figure]:
    match shape:
        case Curves():
            yield from ((cubic[:1], cubic[1:]) for cubic in shape.cubics)
        case Marks():
            yield from (list(outline[:, None]) for outline in shape.outlines())
        case Polyline():
            yield list(shape.points[:, None])
        case Rect():
            yield _outline(shape)


def by_link(curves: Curves) -> list[Curves]:
    return [replace(curves, cubics=curves.cubics[rows], refs=[ref] if ref else ()) for ref, rows in curves.runs()]


def _outline(rect: Rect) -> Figure:
    corners, radius = rect.box[:2] + _CORNERS * rect.box[2:], min(rect.radius, min(rect.box[2:]) / 2)
    if not radius:
        return list(corners[:, None])
    back, on = (radius * (np.roll(_CORNERS, step, axis=0) - _CORNERS) for step in (1, -1))
    turns = np.stack([corners + back, corners + _ARC * back, corners + _ARC * on, corners + on], axis=1)
    return [step for turn in turns for step in (turn[:1], turn[1:])]
