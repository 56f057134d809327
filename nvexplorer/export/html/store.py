"""Keeps once whatever repeats in a web page. `store.js` reads it back.

Builds, colourings and scenarios share most of their elements, but lie too far apart for a compressor to notice.
So texts are cut into pieces, and a text is the numbers of its pieces.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache

import msgspec
import numpy as np
from numpy.typing import ArrayLike

from nvexplorer.drawing.graphics.glyphs import Glyph
from nvexplorer.drawing.graphics.shapes import Curves, Shape
from nvexplorer.export.svg.writer import SvgWriter

Part = int  # an index into the store

_BETWEEN_TAGS = re.compile(r"(?<=>)(?=<)")
_BETWEEN_PHRASES = re.compile(r"(?<=[\n\t\f])|(?<=: )")


class Store:
    def __init__(self) -> None:
        self.pieces: dict[str, int] = {}
        self._parts: dict[bytes, Part] = {}
        self._writer = _InlineWriter()
        self._glyphs: dict[tuple[Shape, ...], Part] = {}
        self._element = cache(lambda shape: "".join(self._writer.elements([shape])))

    @property
    def parts(self) -> list[msgspec.Raw]:
        return [msgspec.Raw(part) for part in self._parts]

    def add(self, value: object) -> Part:
        return self._parts.setdefault(msgspec.json.encode(value), len(self._parts))

    def table(self, rows: ArrayLike, scale: float = 1) -> Part:
        """Rows of numbers, to the nearest `1 / scale`. Each column is kept as differences, which compress well."""
        table = np.rint(np.asarray(rows, float) * scale).astype(np.int64)
        columns = np.atleast_2d(table.T)
        return self.add([scale, *np.diff(columns, prepend=0).tolist()])

    def drawing(self, shapes: Iterable[Shape]) -> Part:
        return self.markup("".join(self._writer.elements(shapes)).replace("<g id=", "<g data-name="))

    def glyph(self, glyph: Glyph) -> Part:
        """A run has thousands, which are made of far fewer shapes and come again on each click of its slide."""
        if (shapes := tuple(glyph.shapes)) not in self._glyphs:
            self._glyphs[shapes] = self._text(map(self._element, shapes))
        return self._glyphs[shapes]

    def markup(self, svg: str) -> Part:
        return self._text(_BETWEEN_TAGS.split(svg))

    def words(self, text: str) -> Part:
        return self._text(_BETWEEN_PHRASES.split(text.encode(errors="replace").decode()))

    def _text(self, pieces: Iterable[str]) -> Part:
        return self.table([self.pieces.setdefault(piece, len(self.pieces)) for piece in pieces])


class _InlineWriter(SvgWriter):
    """A group's name is no id here, and need not be unique. So equal shapes give equal text."""

    def unique(self, name: str) -> str:
        is_referred_to = name.startswith(("clip", "ramp"))
        return super().unique(name) if is_referred_to else re.sub(r"[^\w.-]", "_", name, flags=re.ASCII)

    def _curves(self, curves: Curves) -> Iterator[str]:
        return super()._curves(replace(curves, refs=()))
