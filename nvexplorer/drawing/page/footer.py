"""The lines under the diagrams of a page: what is running, and then the keys."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from nvexplorer.document.slides import Part
from nvexplorer.document.slides.markup import plain
from nvexplorer.drawing.data.playback import DataPlayback
from nvexplorer.drawing.diagram.diagram import Diagram
from nvexplorer.drawing.diagram.playback import Playback
from nvexplorer.drawing.graphics.geometry import Box
from nvexplorer.drawing.graphics.shapes import Text, flattened
from nvexplorer.drawing.graphics.style import LABEL_PX, Style
from nvexplorer.drawing.page.elements import PageElement, Role
from nvexplorer.drawing.page.legend import Key, colour_keys, device_keys, in_rows, row_shapes, width_keys
from nvexplorer.drawing.page.page import Page
from nvexplorer.drawing.page.typeset import MIDDLE, Type, set_text

LINE_EMS = 1.55
FOOTER_RISE = 46.0  # of the middle of its last line, above the page's bottom edge
_MOST_CAPTION_LINES = 3

Span = tuple[float, float, float]  # the left, the right, and the middle of the lowest line


@dataclass(frozen=True)
class Footer:
    """`beside` are keys at the right end of the caption's line."""

    caption: str
    beside: Sequence[Key]
    rows: Sequence[Sequence[Key]]
    span: Span
    size: float
    style: Style

    @property
    def lines(self) -> int:
        return self._caption_lines + len(self.rows)

    def elements(self, caption_colour: str = "") -> list[PageElement]:
        (left, right, _), size, style, first = self.span, self.size, self.style, self._caption_lines
        width = row_shapes(self.beside, 0, 0, size, style)[1]
        shapes = row_shapes(self.beside, right - width, self._box(0, 1).y, size, style)[0]
        for line, keys in enumerate(self.rows, first):
            shapes += row_shapes(keys, left, self._box(line, 1).y, size, style)[0]
        type_ = Type(size, caption_colour or style.theme.text, wraps_below=LABEL_PX if first == 1 else None)
        room = self._box(0, first).padded(right=-width)
        caption = set_text(Part.TRAFFIC, Role.FURNITURE, plain(self.caption), room, type_, style, MIDDLE)
        legend = PageElement(Part.LEGEND, Role.FURNITURE, self._box(first, len(self.rows)), shapes)
        return [element for element in (caption, legend) if element.shapes]

    @property
    def _caption_lines(self) -> int:
        return len(self.style.wrapped(self.caption, self.size, self.span[1] - self.span[0], 400, _MOST_CAPTION_LINES))

    def _box(self, first_line: int, lines: int) -> Box:
        (left, right, last_y), pitch = self.span, LINE_EMS * self.size
        return Box(left, last_y - (self.lines - first_line - 0.5) * pitch, right - left, lines * pitch)


def above_footer(
    draw: Callable[[float], Sequence[Page]],
    caption: str,
    span: Span,
    size: float,
    terse: bool = False,
    has_keys: bool = True,
) -> tuple[Footer, float]:
    """The keys depend on the diagrams, and their room on how many lines the keys take.

    `draw` is given the height of the lines after the first, until that is enough. The result has the last one.
    A `terse` footer has no key to the kinds of device that a diagram itself spells out.
    """
    lines = 1 + bool(caption and has_keys)
    for is_first in (True, *[False] * 8):
        pages = draw(rise := (lines - 1) * LINE_EMS * size)
        shown = [(replace(page.panels[0], faded=False), page) for page in pages if page.panels and has_keys]
        diagrams = [panel.diagram(page.style, page.time_s) for panel, page in shown]
        playbacks = [panel.playback for panel, _ in shown if panel.playback]
        footer = _footer_of(diagrams, playbacks, Footer(caption, [], [], span, size, pages[0].style), terse)
        if footer.lines == lines or (footer.lines < lines and not is_first) or not footer.lines:
            break
        lines = footer.lines
    return footer, rise


def fewer_clauses(clauses: str, size: float, width: float, style: Style) -> str:
    """As many as fit on a line, but always the whole of the first."""
    fitting = style.shortened(clauses, size, width)
    return fitting if clauses.startswith(fitting) and fitting else clauses.partition(" · ")[0]


def _footer_of(diagrams: Sequence[Diagram], playbacks: Sequence[Playback], bare: Footer, terse: bool) -> Footer:
    style, size, width, caption = bare.style, bare.size, bare.span[1] - bare.span[0], bare.caption
    every = [key for playback in playbacks for key in colour_keys(playback, style)]
    colours = list({tuple(part for part in key if isinstance(part, str)): key for key in every}.values())
    widths = width_keys(diagrams, size, style)
    if any(isinstance(playback, DataPlayback) for playback in playbacks):
        # The narration has a line, so what is running joins the keys.
        joins = style.measure(caption, 400) * size <= width
        keys = [*([[caption]] if caption and joins else []), *colours]
        rows = min(in_rows([*keys, *widths], width, size, style), in_rows(keys, width, size, style), key=len)
        return replace(bare, caption="" if joins else caption, rows=rows)
    keys, kinds = [*colours, *widths], list(dict.fromkeys(kind for diagram in diagrams for kind in diagram.kinds))
    kinds = kinds if len(kinds) > 1 else []
    if terse:
        devices = flattened(shape for diagram in diagrams for shape in diagram.devices)
        said = " ".join(shape.text for shape in devices if isinstance(shape, Text)).lower()
        kinds = [kind for kind in kinds if kind.label.lower() not in said]
    rows = in_rows([*keys, *device_keys(kinds, style.theme)], width, size, style)
    left_over = width - (style.measure(caption, 400) + 2) * size if caption else 0
    for count in range(len(kinds), 0, -1) if rows[1:] else ():  # the devices move up beside the caption to save a line
        below, beside = (device_keys(some, style.theme) for some in (kinds[:-count], kinds[-count:]))
        fewer = in_rows([*keys, *below], width, size, style)
        if len(fewer) < len(rows) and row_shapes(beside, 0, 0, size, style)[1] <= left_over:
            return replace(bare, beside=beside, rows=fewer)
    return replace(bare, rows=rows)
