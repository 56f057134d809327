"""The line under a picture of the data view: the name of the step, its sentence, and how it differs from the run."""

from collections.abc import Callable
from functools import lru_cache

from nvexplorer.document.slides.markup import plain
from nvexplorer.drawing.data.playback import DataPlayback
from nvexplorer.drawing.data.wording import caveat
from nvexplorer.drawing.graphics.geometry import Box
from nvexplorer.drawing.graphics.shapes import Anchor, Named, PagePart, Shape
from nvexplorer.drawing.graphics.style import BOLD, LABEL_PX, Style
from nvexplorer.drawing.page.elements import PageElement, Role
from nvexplorer.drawing.page.typeset import MIDDLE, TOP, Type, set_text

_GAP, _LINE = 0.55, 1.4  # in font sizes
_ONE_LINE_FROM = 64  # a page this many font sizes wide has the name and the sentence on one line


def narration_height(width: float, size: float) -> float:
    return size * (_GAP + _LINE * (1 if width >= _ONE_LINE_FROM * size else 3))


def narration(playback: DataPlayback, room: Box, size: float, style: Style) -> Callable[[float], list[Shape]]:
    """The shapes at any time. `room` is `narration_height` high."""
    note, is_one_line = caveat(playback.script), room.width >= _ONE_LINE_FROM * size
    y, dim = room.top + size * (_GAP + _LINE / 2), style.theme.dim

    def fitted(text: str, box: Box, weight: int) -> PageElement:
        is_a_line = box.height < 1.5 * _LINE * size
        type_ = Type(size, style.theme.text, weight, _LINE, wraps_below=LABEL_PX if is_a_line else None)
        return set_text("", Role.FURNITURE, plain(text), box, type_, style, MIDDLE if is_a_line else TOP)

    @lru_cache(4)
    def shapes(index: int) -> list[Shape]:
        step = playback.steps[index]
        line = room._replace(top=y - size * _LINE / 2, height=size * _LINE)
        name = fitted(step.name, line, BOLD)
        texts, rest = [*name.shapes], line.padded(left=line.left - name.ink.right - 0.7 * size)
        aside = style.text(note, line.right, y, size, dim, anchor=Anchor.END)
        needed = style.measure(step.sentence, 400) * LABEL_PX * 1.01 * is_one_line
        if note and 0 < index < len(playback.steps) - 1 and aside.box.left - size > rest.left + needed:
            texts.append(aside)
            rest = rest.padded(right=-aside.box.width - size)
        below = line._replace(top=line.bottom, height=2 * line.height)
        texts += fitted(step.sentence, rest if is_one_line else below, 400).shapes
        return [Named(PagePart.FOOTER, texts)]

    return lambda time_s: shapes(playback.step_at(time_s))
