"""Changes one set of shapes into another where it stands: what both have stays, and words never lie over words."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import fields
from enum import IntEnum
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np

from nvexplorer.drawing.graphics.geometry import Box, eased
from nvexplorer.drawing.graphics.shapes import Curves, Marks, Named, Polyline, Shape
from nvexplorer.drawing.transitions.layers import IN_S, OUT_S, Layer, coming, going
from nvexplorer.support.arrays import Flags

_INKS = ("colour", "fill", "stroke", "opacity")
_LEAST_GAP_PX = 120


class _Fate(IntEnum):
    """In the order of painting."""

    STAYS = 0
    LOSES_COLOUR = 1
    GAINS_COLOUR = 2
    GOES = 3
    COMES = 4
    COMES_LATE = 5


class _Piece(NamedTuple):
    """A shape, wrapped in the fading and clipping of its groups. `form` is all about it but its `inks`."""

    shape: Shape
    box: Box
    form: tuple[object, ...]
    inks: tuple[object, ...]


class Dissolve:
    """What arrives within one of the `busy` boxes waits until `late_s`, when whatever crosses them has come to rest."""

    def __init__(
        self, old: Sequence[Shape], new: Sequence[Shape], busy: Sequence[Box] = (), late_s: float = 0.0
    ) -> None:
        before, after = list(_pieces(old)), list(_pieces(new))
        had, has = ({(piece.form, piece.inks) for piece in side} for side in (before, after))
        shared = {piece.form for piece in before} & {piece.form for piece in after}
        pieces = [piece for piece in before if (piece.form, piece.inks) not in has]
        fates = [_Fate.LOSES_COLOUR if piece.form in shared else _Fate.GOES for piece in pieces]
        for piece in after:
            arrival = _Fate.COMES_LATE if any(map(piece.box.grown(-4).overlaps, busy)) else _Fate.COMES
            is_same, is_shared = (piece.form, piece.inks) in had, piece.form in shared
            fates.append(_Fate.STAYS if is_same else _Fate.GAINS_COLOUR if is_shared else arrival)
        self._start_s = OUT_S if _Fate.GOES in fates else 0.0
        self._late_s = max(late_s, self._start_s)
        self.duration_s = IN_S + (self._late_s if _Fate.COMES_LATE in fates else self._start_s)
        pieces += after
        in_order = sorted(zip(_ranks(pieces, fates), fates, pieces, strict=True), key=lambda each: each[0])
        self._layers = []
        for (_, fate), run in groupby(in_order, lambda each: each[:2]):
            for band in _bands([piece for *_, piece in run]):
                self._layers.append((fate, [piece.shape for piece in band], Box.around(piece.box for piece in band)))

    def layers(self, at_s: float, clip: Box | None = None) -> list[Layer]:
        turned = eased(at_s / IN_S)
        opacities = {
            _Fate.STAYS: 1.0,
            _Fate.LOSES_COLOUR: 1 - turned**3,
            _Fate.GAINS_COLOUR: turned,
            _Fate.GOES: going(at_s),
            _Fate.COMES: coming(at_s - self._start_s),
            _Fate.COMES_LATE: coming(at_s - self._late_s),
        }
        return [Layer(shapes, box, opacities[fate], clip=clip) for fate, shapes, box in self._layers]


def extent(shape: Shape) -> Box:
    """A box round all the ink of a shape that is no group."""
    assert not isinstance(shape, Named)
    if isinstance(shape, Curves | Polyline | Marks):
        points = (shape.cubics if isinstance(shape, Curves) else shape.points).reshape(-1, 2)
        box = Box.spanning(points.min(axis=0).tolist(), points.max(axis=0).tolist()) if len(points) else Box(0, 0, 0, 0)
        return box.grown(1 + (6 * shape.radius if isinstance(shape, Marks) else shape.width))
    return shape.box.grown(1 + getattr(shape, "width", 0.0) + 0.2 * getattr(shape, "size", 0.0))


def _pieces(shapes: Iterable[Shape], opacity: float = 1.0, clip: Box | None = None) -> Iterator[_Piece]:
    for shape in shapes:
        if isinstance(shape, Named):
            yield from _pieces(shape.shapes, opacity * shape.opacity, shape.clip or clip)
            continue
        values = {field.name: getattr(shape, field.name) for field in fields(shape) if field.name != "refs"}
        inks = opacity, *(values.pop(name, None) for name in _INKS)
        form = (
            type(shape),
            clip,
            *(each.tobytes() if isinstance(each, np.ndarray) else each for each in values.values()),
        )
        yield _Piece(Named("", [shape], opacity, clip) if clip or opacity < 1 else shape, extent(shape), form, inks)


def _bands(pieces: Sequence[_Piece]) -> list[list[_Piece]]:
    """Parted at wide gaps, as between heading and footer, so that no image is mostly empty."""
    tops, bottom = [], -np.inf
    for box in sorted((piece.box for piece in pieces), key=lambda box: box.top):
        tops += [box.top] if box.top > bottom + _LEAST_GAP_PX else []
        bottom = max(bottom, box.bottom)
    return [[piece for piece in pieces if top <= piece.box.top < end] for top, end in pairwise([*tops, np.inf])]


def _ranks(pieces: Sequence[_Piece], fates: Sequence[_Fate]) -> list[float]:
    """The order of painting. What stays is lifted over any changing shape that it lay over, as a word over its pill."""
    if not pieces:
        return []
    ranks, boxes = np.array(fates, float), np.array([piece.box for piece in pieces])
    lows, highs = boxes[:, :2], boxes[:, :2] + boxes[:, 2:]
    is_word = np.array([hasattr(piece.shape, "text") for piece in pieces])
    staying, changing = np.flatnonzero(ranks == 0), np.flatnonzero((ranks > 0) & ~is_word)
    over: Flags = staying[:, None] > changing
    for axis in (0, 1):
        over &= (lows[staying, None, axis] < highs[changing, axis]) & (
            lows[changing, axis] < highs[staying, None, axis]
        )
    ranks[staying] = (over * (ranks[changing] + 0.5)).max(axis=1, initial=0)
    for index in staying[ranks[staying] > 0].tolist():  # and so is whatever lay over that
        later = staying[staying > index]
        later = later[((lows[later] < highs[index]) & (lows[index] < highs[later])).all(axis=1)]
        ranks[later] = np.maximum(ranks[later], ranks[index])
    return list(ranks.tolist())
