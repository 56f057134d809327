"""A theme together with ways to measure and split text, which let shapes be laid out without a toolkit."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate

from nvexplorer.drawing.graphics.geometry import Box
from nvexplorer.drawing.graphics.scripts import Boundary, in_direction_of, needs_no_spaces
from nvexplorer.drawing.graphics.shapes import Anchor, Rect, Shape, Text
from nvexplorer.drawing.graphics.theme import Theme

MeasureText = Callable[[str, int], float]  # text and weight to width, in font sizes
SplitText = Callable[[str, Boundary], Sequence[str]]

MEDIUM, SEMIBOLD, BOLD = 500, 640, 700
LABEL_PX, CAPTION_PX = 18.0, 24.0  # the least sizes on a 1080p slide: of any text, and of captions, keys and results
_LONGEST_LINE = 400  # characters; nothing longer can fit anywhere


@dataclass(frozen=True)
class Style:
    """Text that would come out smaller than `least_text_px` is shortened or left out, never shrunk."""

    theme: Theme
    measure: MeasureText
    split: SplitText
    least_text_px: float = 14.0

    def text(
        self,
        text: str,
        x: float,
        y: float,
        size: float,
        colour: str = "",
        weight: int = 400,
        anchor: Anchor = Anchor.START,
    ) -> Text:
        text = " ".join(text.split())
        width = self.measure(text, weight) * size
        box = Box(x - width * anchor.share_before, y - size / 2, width, size)
        return Text(text, box, colour or self.theme.text, weight, anchor, self.theme.font)

    def name(
        self, name: str, left: float, y: float, size: float, width: float, colour: str = "", weight: int = 400
    ) -> list[Text]:
        """A name centred on `y`. One that is too wide is set smaller, and then on two lines."""
        size = self.size_to_fit(name, width, self.least_text_px, size, weight)
        lines = self.wrapped(" ".join(name.split()), size, width + 1e-6, weight, most_lines=2)
        top = y - (len(lines) - 1) * 0.55 * size
        return [self.text(line, left, top + 1.1 * size * row, size, colour, weight) for row, line in enumerate(lines)]

    def size_to_fit(self, text: str, width: float, least: float, largest: float, weight: int = 400) -> float:
        return max(least, min(largest, width / max(self.measure(text, weight), 1e-6)))

    def elided(self, text: str, size: float, width: float, weight: int = 400) -> str:
        """`text`, cut short with an ellipsis if it is wider than `width`."""
        text = text[:_LONGEST_LINE]
        if self.measure(text, weight) * size <= width + 1e-6:
            return text
        kept = int(len(text) * width / (self.measure(text, weight) * size))
        while kept > 0 and self.measure(text[:kept].rstrip() + "…", weight) * size > width:
            kept -= 1
        ends = accumulate(map(len, self.split(text, Boundary.GRAPHEME)))
        kept = max((end for end in ends if end <= kept), default=0)
        return text[:kept].rstrip() + "…" if kept else ""

    def elided_in_middle(self, name: str, size: float, width: float, weight: int = 400) -> str:
        """A name that is too wide keeps its start and more of its end, where the number is."""
        if len(name) <= _LONGEST_LINE and self.measure(name, weight) * size <= width + 1e-6:
            return name
        starts, ends = (self.split(part, Boundary.GRAPHEME) for part in (name[:_LONGEST_LINE], name[-_LONGEST_LINE:]))
        kept = ""
        for count in range(1, len(ends)):
            longer = f"{''.join(starts[: count // 3]).rstrip()}…{''.join(ends[count // 3 - count :]).lstrip()}"
            if self.measure(longer, weight) * size > width:
                break
            kept = longer
        return kept

    def shortened(self, clauses: str, size: float, width: float) -> str:
        """Drops " · " clauses from the end until the rest fit, since a figure cut short reads as another figure."""
        while " · " in clauses and self.measure(clauses[:_LONGEST_LINE], 400) * size > width + 1e-6:
            clauses = clauses.rpartition(" · ")[0]
        return self.elided(clauses, size, width)

    def wrapped(self, text: str, size: float, width: float, weight: int = 400, most_lines: int = 100) -> list[str]:
        """The lines of `text`. If a paragraph needs more than `most_lines`, the last ends in an ellipsis."""

        def fits(line: str) -> bool:
            return len(line) <= _LONGEST_LINE and self.measure(line, weight) * size <= width

        lines: list[str] = []
        for paragraph in text.splitlines():
            if len(lines) >= most_lines:
                break
            filled = [""]
            for gap, piece, starts_line in self._pieces(paragraph, fits):
                longer = f"{filled[-1]}{gap}{piece}".lstrip()
                if not filled[-1] or (fits(longer) and not starts_line):
                    filled[-1] = longer
                elif len(lines) + len(filled) < most_lines:
                    filled.append(piece)
                else:
                    filled[-1] = longer
                    if not fits(longer):
                        break
            lines += [in_direction_of(paragraph, self.elided(line, size, width, weight)) for line in filled]
        return lines

    def _pieces(self, paragraph: str, fits: Callable[[str], bool]) -> Iterator[tuple[str, str, bool]]:
        """The runs that stay on one line, each with the space before it and whether it must start a line.

        A word that fits a line stays whole, so that "GB/s" and "all-reduce" do. A longer one, such as a URL, breaks
        where Unicode allows, and failing that between graphemes.
        """
        for word in re.findall(r"[\S\xa0]+", paragraph):
            gap = " "
            for run in [word] if fits(word) and not needs_no_spaces(word) else self.split(word, Boundary.LINE):
                is_cut = not fits(run)
                for index, piece in enumerate(self.split(run, Boundary.GRAPHEME) if is_cut else [run]):
                    yield gap, piece, is_cut and index == 0
                    gap = ""

    def pill_size(self, text: str) -> tuple[float, float]:
        return (self.measure(text, MEDIUM) + 1.5) * self.least_text_px, 1.7 * self.least_text_px

    def pill(self, text: str, x: float, y: float, colour: str = "") -> list[Shape]:
        """A badge centred on a point. With no colour it is a quiet caption."""
        box = Box.centred(x, y, *self.pill_size(text))
        fill = self.theme.tint(colour, 0.1) if colour else self.theme.background
        return [
            Rect(box, box.height / 2, fill, colour or self.theme.edge, 1.2),
            self.text(text, x, y, self.least_text_px, colour or self.theme.dim, MEDIUM, Anchor.MIDDLE),
        ]
