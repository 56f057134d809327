"""A square of cells, each in one of a few classes, with a key beside it."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from nvexplorer.drawing.charts.base import Chart, Row
from nvexplorer.drawing.graphics.colours import ink_on
from nvexplorer.drawing.graphics.geometry import Box
from nvexplorer.drawing.graphics.shapes import Anchor, Named, Rect, Shape
from nvexplorer.drawing.graphics.style import MEDIUM, Style
from nvexplorer.drawing.graphics.theme import Theme
from nvexplorer.support.arrays import Ints

_LEAST_GAPPED_PX = 9.0


@dataclass(frozen=True)
class Grade:
    """A class of cells. `text` goes in them, `meaning` in the key and `value` in CSV. `heat` runs from 0 to 1."""

    text: str
    meaning: str
    value: str | float | None
    heat: float | None = None

    def colour(self, theme: Theme) -> str:
        return theme.raised if self.heat is None else theme.load_colour(0.12 + 0.66 * self.heat)


@dataclass(frozen=True, kw_only=True, eq=False)
class GridChart(Chart):
    """`cells` holds indices into `grades`, with a row for each sender. Rows and columns share `ids` and `names`."""

    key_title: str
    unit: str
    ids: Sequence[str]
    names: Sequence[str]
    grades: Sequence[Grade]
    cells: Ints

    def rows(self) -> list[Row]:
        rows = zip(self.names, self.cells.tolist(), strict=True)
        corner = f"{self.key_title} ({self.unit})" if self.unit else self.key_title
        return [(corner, *self.names), *((name, *(self.grades[g].value for g in row)) for name, row in rows)]

    def drawn(self, box: Box, style: Style) -> list[Shape]:
        plot, count = self.plot(box, style), len(self.ids)
        width, height = plot.width / count, plot.height / count
        colours = [grade.colour(style.theme) for grade in self.grades]
        if self.is_gapped(plot):
            cells = [
                Rect(
                    Box(plot.left + column * width, plot.top + row * height, width, height).grown(-1.5),
                    4,
                    colours[grade_index],
                )
                for (row, column), grade_index in np.ndenumerate(self.cells)
            ]
        else:  # overlapping runs on a background of the commonest colour, since antialiasing leaves seams between cells
            ground = int(np.bincount(self.cells.ravel()).argmax())
            cells = [Rect(plot, 0, colours[ground])]
            for row, grades in enumerate(self.cells):
                edges = [0, *(np.flatnonzero(np.diff(grades)) + 1).tolist(), count]
                for start, end in pairwise(edges):
                    run = Box(plot.left + start * width, plot.top + row * height, (end - start) * width, height)
                    cells += [Rect(run.grown(0.4), 0, colours[grades[start]])] if grades[start] != ground else []
        return [Named("cells", cells), Named("labels", self.labels(box, style))]

    def is_gapped(self, plot: Box) -> bool:
        return plot.height / len(self.ids) >= _LEAST_GAPPED_PX and len(self.ids) <= 36

    def plot(self, box: Box, style: Style) -> Box:
        em, count = style.least_text_px, len(self.ids)
        left, top = self._name_width(style) + 0.7 * em, 1.7 * em
        key = min(self._key_width(style) + 2 * em, box.width * 0.42)
        height = min(box.height - top, count * 6 * em)
        wanted = max(
            height * 1.25, count * 5.5 * em if height / count >= 1.1 * em else 2.5 * height * (height < 20 * em)
        )
        width = max(min(wanted, box.width - left - key), 1)
        return Box(box.x - (left + width + key) / 2 + left, box.y - (height - top) / 2, width, height)

    def labels(self, box: Box, style: Style) -> list[Shape]:
        plot, count, em, theme = self.plot(box, style), len(self.ids), style.least_text_px, style.theme
        width, height, room = plot.width / count, plot.height / count, self._name_width(style)
        shapes: list[Shape] = []
        for index in range(0, count, _stride(1.15 * em / height)):
            y = min(max(plot.top + (index + 0.5) * height, box.top + em / 2), box.bottom - em / 2)
            name = style.elided(self.names[index], em, room)
            shapes.append(style.text(name, plot.left - 0.6 * em, y, em, theme.dim, anchor=Anchor.END))
        for index in range(0, count, _stride((room + 0.6 * em) / width)):
            name, x = style.elided(self.names[index], em, room), plot.left + (index + 0.5) * width
            shapes.append(style.text(name, x, plot.top - 1.05 * em, em, theme.dim, anchor=Anchor.MIDDLE))
        if height >= 1.1 * em and width >= (max(style.measure(g.text, MEDIUM) for g in self.grades) + 0.5) * em:
            for (row, column), grade_index in np.ndenumerate(self.cells):
                grade, x, y = (
                    self.grades[int(grade_index)],
                    plot.left + (column + 0.5) * width,
                    plot.top + (row + 0.5) * height,
                )
                ink = theme.dim if grade.heat is None else ink_on(grade.colour(theme))
                shapes += [style.text(grade.text, x, y, em, ink, MEDIUM, Anchor.MIDDLE)] if grade.text else []
        return [*shapes, *self._key(Box.spanning((plot.right + 2 * em, plot.top), (box.right, box.bottom)), style)]

    def _name_width(self, style: Style) -> float:
        return min(max(style.measure(name, 400) for name in self.names), 7) * style.least_text_px

    def _key_width(self, style: Style) -> float:
        widths = [style.measure(self.key_title, MEDIUM), *(style.measure(g.meaning, 400) + 1.6 for g in self.grades)]
        return max(widths) * style.least_text_px

    def _key(self, box: Box, style: Style) -> list[Shape]:
        em = style.least_text_px
        grades = [grade for grade in self.grades if grade.meaning]
        room = max(int(box.height / (1.7 * em)) - 1, 2)
        if len(grades) > room:  # the ends, and even steps between them
            grades = [grades[round(index)] for index in np.linspace(0, len(grades) - 1, room)]
        title = style.elided(self.key_title, em, box.width, MEDIUM)
        shapes: list[Shape] = [style.text(title, box.left, box.top + 0.6 * em, em, style.theme.dim, MEDIUM)]
        for index, grade in enumerate(grades, 1):
            y = box.top + (0.6 + 1.7 * index) * em
            shapes.append(Rect(Box(box.left, y - em / 2, em, em), 0.2 * em, grade.colour(style.theme)))
            shapes.append(style.text(style.elided(grade.meaning, em, box.width - 1.6 * em), box.left + 1.6 * em, y, em))
        return shapes


def _stride(least: float) -> int:
    """Powers of two, so that labels fall on the first GPU of a board or tray."""
    return int(2 ** max(np.ceil(np.log2(least)), 0))
