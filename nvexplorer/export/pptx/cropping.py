"""Cuts shapes to a box, for a format that cannot clip."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from nvexplorer.drawing.graphics.geometry import Box, sample
from nvexplorer.drawing.graphics.shapes import Curves, Image, Marks, Named, Polyline, Ramp, Rect, Shape, Text
from nvexplorer.support.arrays import Floats

_STEPS = 400  # along a curve, in the search for where it crosses the box


def cropped(shapes: Iterable[Shape], box: Box) -> Iterator[Shape]:
    """Text or an image that does not fit whole is left out."""
    for shape in shapes:
        match shape:
            case Named():
                yield replace(shape, shapes=list(cropped(shape.shapes, box)))
            case Text() | Image() if box.grown(1).encloses(shape.box):
                yield shape
            case Rect() | Ramp() if shape.box.overlaps(box):
                first, second = _clamped(np.array([shape.box[:2], (shape.box.right, shape.box.bottom)]), box).tolist()
                yield replace(shape, box=Box.spanning(first, second))
            case Polyline() if box.covered(shape.points).any():
                yield replace(shape, points=_clamped(shape.points, box))
            case Marks():
                inside = box.covered(shape.points)
                yield replace(shape, points=shape.points[inside], angles=shape.angles[inside])
            case Curves():
                yield _cropped_curves(shape, box)


def _clamped(points: Floats, box: Box) -> Floats:
    return points.clip((box.left, box.top), (box.right, box.bottom))


def _cropped_curves(curves: Curves, box: Box) -> Curves:
    inside = box.covered(sample(curves.cubics, _STEPS + 1)).astype(np.int8)
    crossings = np.diff(inside, axis=1, prepend=0, append=0)
    (rows, enters), (_, leaves) = np.nonzero(crossings > 0), np.nonzero(crossings < 0)
    start, end = (steps[:, None, None] / _STEPS for steps in (enters, leaves - 1))

    def blossom(*shares: Floats) -> Floats:
        points = curves.cubics[rows]
        for share in shares:
            points = points[:, :-1] + np.diff(points, axis=1) * share
        return points

    cubics = np.concatenate([blossom(*[start] * (3 - count), *[end] * count) for count in range(4)], axis=1)
    return replace(curves, cubics=cubics, refs=[curves.refs[row] for row in rows.tolist()] if curves.refs else ())
