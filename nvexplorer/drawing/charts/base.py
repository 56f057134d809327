"""What every chart has: words for its heading, shapes, and its numbers as rows."""

import csv
import io
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace

from nvexplorer.drawing.graphics.geometry import Box
from nvexplorer.drawing.graphics.shapes import Shape
from nvexplorer.drawing.graphics.style import Style
from nvexplorer.drawing.page.heading import Heading, body_under, with_heading
from nvexplorer.drawing.page.page import Page

Row = Sequence[str | float | None]

_LARGEST_TEXT_PX = 24.0


@dataclass(frozen=True, kw_only=True, eq=False)
class Shareable(ABC):
    """Something that can be saved as a picture and as CSV."""

    title: str = ""

    @abstractmethod
    def page(self, style: Style, size: tuple[float, float]) -> Page: ...

    @abstractmethod
    def rows(self) -> list[Row]:
        """A header, then the numbers, unrounded."""

    def csv(self) -> str:
        text = io.StringIO()
        csv.writer(text).writerows([map(_inert, row) for row in self.rows()])
        return text.getvalue()


@dataclass(frozen=True, kw_only=True, eq=False)
class Chart(Shareable):
    """`warnings` are what a viewer of its picture must not miss, such as faults."""

    subtitle: str = ""
    warnings: Sequence[str] = ()

    def shapes(self, box: Box, style: Style) -> list[Shape]:
        """The chart without its title. Its text grows with the box."""
        size = max(style.least_text_px, min(box.height / 30, box.width / 64, _LARGEST_TEXT_PX))
        return self.drawn(box, replace(style, least_text_px=size))

    @abstractmethod
    def drawn(self, box: Box, style: Style) -> list[Shape]:
        """The shapes, with ordinary text at the style's least size."""

    def page(self, style: Style, size: tuple[float, float]) -> Page:
        heading = Heading(self.title, self.subtitle, warnings=self.warnings)
        shapes = self.shapes(body_under(heading, size, style).padded(bottom=28), style)
        return with_heading(Page(*size, style, shapes), heading)


def _inert(cell: str | float | None) -> str | float | None:
    """A spreadsheet would run a name such as `=A1` as a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@")) else cell
