"""A chart of the user's own figures, as bars or lines. A figure may be a blank, which the engine fills in."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from msgspec import structs

from nvexplorer.document.slides import Plot, PlotKind
from nvexplorer.document.slides.contents import MAX_PLOT_VALUE, Cell
from nvexplorer.document.slides.markup import plain
from nvexplorer.drawing.charts.lines import Axis, Line, LineChart, dot
from nvexplorer.drawing.graphics.geometry import Box
from nvexplorer.drawing.graphics.shapes import Named, Rect, Shape
from nvexplorer.drawing.graphics.style import BOLD, LABEL_PX, MEDIUM, Style
from nvexplorer.drawing.graphics.theme import Theme, channels
from nvexplorer.drawing.page.blanks import NO_VALUE
from nvexplorer.drawing.page.elements import PageElement, Role
from nvexplorer.drawing.page.typeset import MIDDLE, Type, set_text
from nvexplorer.drawing.slides.layouts import UNDER_CAPTION
from nvexplorer.drawing.slides.wording import Words

# A blank's value is in seconds, bytes or the like. These put it on the scale of numbers typed in the chart's unit.
_UNITS = {"ms": 1e-3, "µs": 1e-6, "μs": 1e-6, "us": 1e-6, "ns": 1e-9, "%": 0.01, "TFLOPS": 1e12, "PFLOPS": 1e15} | {
    f"{prefix}{unit}": base**power
    for power, prefix in enumerate("KMGT", 1)
    for unit, base in (("B", 1e3), ("B/s", 1e3), ("iB", 1024.0))
}
_THICKEST_BAR, _HEADING_HEIGHT = 96.0, 46.0
_MOST_NAME_SHARE = 0.15  # of the width: lines with names this short have them at their ends, and need no key


class _Value(NamedTuple):
    number: float | None
    words: str
    written: Callable[[float], str] | None = None  # of a blank


def plot_element(name: str, plot: Plot, box: Box, words: Words, style: Style) -> PageElement:
    count = max(map(len, plot.rows)) - 1
    labels = [words.unmarked(row[0]) if isinstance(row[0], str) else _typed(row[0], "", "") for row in plot.rows]
    values = [[_value(cell, plot.unit, words) for cell in (*row, *[None] * count)[1 : count + 1]] for row in plot.rows]
    names = [words.unmarked(series) for series in plot.series[:count]]
    em = max(LABEL_PX, min(box.width / 30, box.height / 16, 34.0))
    style = replace(style, theme=_accent_first(style.theme))
    widest = max((style.measure(name, MEDIUM) * em for name in names), default=0.0)
    at_ends = names if plot.kind is PlotKind.LINES and widest < _MOST_NAME_SHARE * box.width else []
    key, room = _key([] if at_ends else names, box, 0.85 * em, style)
    if plot.kind is PlotKind.LINES:
        shapes = _lines(labels, values, at_ends, plot.unit, room, em if at_ends else 0.85 * em, style)
    else:
        shapes = _bars(labels, values, room, em, style)
    said = "; ".join(f"{label}: {', '.join(v.words for v in row)}" for label, row in zip(labels, values, strict=True))
    about = f" of {', '.join(names)}" if any(names) else ""
    description = f"A chart{about}. {said}."
    is_cramped = plot.kind is PlotKind.BARS and room.height < LABEL_PX * len(labels) * (count + 0.6)
    return PageElement(name, Role.CHART, box, [*key, *shapes], ink=box, description=description, is_cramped=is_cramped)


@lru_cache(maxsize=4)
def _accent_first(theme: Theme) -> Theme:
    """The first series has the accent, in place of the colour that is most like it."""
    nearest = min(theme.series, key=lambda colour: math.dist(channels(colour), channels(theme.accent)))
    return structs.replace(theme, series=(theme.accent, *(colour for colour in theme.series if colour != nearest)))


def _typed(number: float | None, unit: str, grouping: str = ",") -> str:
    gap = "" if unit in ("×", "x") else " "
    return "" if number is None else f"{number:{grouping}.12g}{gap}{unit}".strip().replace("-", "−", number < 0)


def _value(cell: Cell, unit: str, words: Words) -> _Value:
    if not isinstance(cell, str):
        return _Value(cell, _typed(cell, unit) or NO_VALUE)
    if found := words.blanks.number(cell):
        return _Value(found[0] / _UNITS.get(unit.strip(), 1.0), found[1](found[0]), found[1])
    try:
        return _value(number if abs(number := float(cell)) <= MAX_PLOT_VALUE else None, unit, words)
    except ValueError:
        return _Value(None, words.filled(cell))


def _key(names: Sequence[str], box: Box, size: float, style: Style) -> tuple[list[Shape], Box]:
    """The series' names along the top, and the room under them."""
    if not any(names):
        return [], box
    if len(names) == 1 and box.height > 6 * _HEADING_HEIGHT:  # it is a heading, like the label over a diagram
        room = Box(box.left, box.top + UNDER_CAPTION, box.width, _HEADING_HEIGHT)
        text = set_text("", Role.BODY, plain(names[0]), room, Type(32, style.theme.text, BOLD, 1.1), style, MIDDLE)
        rule = Rect(Box(box.left, room.top - 10, box.width, 1.5), fill=style.theme.edge)
        return [Named("key", [rule, *text.shapes])], box.padded(top=box.top - room.bottom)
    size, shapes, left = max(size, LABEL_PX), list[Shape](), box.left
    wanted = [(style.measure(name, MEDIUM) + 2.6) * size for name in names]
    share = min(1.0, box.width / sum(wanted))
    height = min((1.5 if share == 1 else 2.6) * size, box.height / 3)
    for index, (name, width) in enumerate(zip(names, wanted, strict=True)):
        room = Box(left + 1.1 * size, box.top, max(width * share - 1.5 * size, size), height)
        text = set_text("", Role.BODY, plain(name), room, Type(size, style.theme.text, MEDIUM, 1.15), style, MIDDLE)
        shapes += [dot(left + 0.35 * size, room.y, 0.35 * size, style.theme.series_colour(index)), *text.shapes]
        left += width * share
    return [Named("key", shapes)], box.padded(top=-1.3 * height)


def _bars(labels: Sequence[str], values: Sequence[Sequence[_Value]], box: Box, em: float, style: Style) -> list[Shape]:
    """Lying bars, which leave room for long labels. They start from zero."""
    theme, count = style.theme, len(values[0])
    thickness = min(box.height / len(labels) / (count + 0.6), _THICKEST_BAR / math.sqrt(count))
    pitch, size = (
        min(box.height / len(labels), thickness * (count + 0.9)),
        min(1.15 * em, max(0.62 * thickness, min(thickness, LABEL_PX))),
    )
    top = box.y - pitch * len(labels) / 2
    names = min(max(style.measure(label, MEDIUM) for label in labels) * em * 1.02, 0.3 * box.width)
    ends = min(max(style.measure(value.words, BOLD) for row in values for value in row) * size * 1.02, 0.3 * box.width)
    numbers = [0.0, *(value.number or 0.0 for row in values for value in row)]
    span = max(box.width - names - ends - 1.4 * em, 1.0)

    def x_of(number: float) -> float:
        return box.left + names + 0.9 * em + span * (number - min(numbers)) / (max(numbers) - min(numbers) or 1.0)

    bars, texts, zero = list[Shape](), list[Shape](), x_of(0.0)
    label_type = Type(min(em, pitch / 1.15), theme.text, MEDIUM, 1.12)
    for index, (label, row) in enumerate(zip(labels, values, strict=True)):
        band = Box(box.left, top + index * pitch, max(names, 1.0), pitch)
        texts += set_text("", Role.BODY, plain(label), band, label_type, style, MIDDLE).shapes
        for series, value in enumerate(row):
            y = band.y + (series - count / 2) * thickness
            bar = Box.spanning((zero, y + 0.05 * thickness), (x_of(value.number or 0.0), y + 0.95 * thickness))
            bar = bar._replace(width=max(bar.width, 2.0))
            bars += [Rect(bar, min(6.0, bar.width / 2, bar.height / 4), theme.series_colour(series))] * bool(
                value.number
            )
            room = Box(bar.right + 0.4 * em, y, max(ends, 1.0), thickness)
            type_ = Type(size, theme.text if value.number is not None else theme.dim, BOLD, 1.0)
            texts += set_text("", Role.BODY, plain(value.words), room, type_, style, MIDDLE).shapes
    return [
        Rect(Box(zero - 1.5, top, 1.5, pitch * len(labels)), fill=theme.edge),
        Named("bars", bars),
        Named("labels", texts),
    ]


def _lines(
    labels: Sequence[str],
    values: Sequence[Sequence[_Value]],
    names: Sequence[str],
    unit: str,
    box: Box,
    em: float,
    style: Style,
) -> list[Shape]:
    """The rows are evenly spaced. A missing value is passed over."""
    lines = []
    for series, column in enumerate(zip(*values, strict=True)):
        points = {float(index): value.number for index, value in enumerate(column) if value.number is not None}
        name = names[series] if series < len(names) else ""
        lines += [Line(name, [*points], [*points.values()], series, dotted=True, labelled=True, bold=True)] * bool(
            points
        )
    written = next((value.written for row in values for value in row if value.written), None)
    scale, is_short = _UNITS.get(unit.strip(), 1.0), len(unit) <= 2  # a longer unit stands once, over the axis

    def y_words(number: float) -> str:
        return (
            written(number * scale)
            if written and number
            else _typed(float(f"{number:.6g}"), unit if number and is_short else "")
        )

    pitch = 0.85 * box.width / min(len(labels), 12)
    longest = max((style.measure(word, 400) for label in labels for word in label.split()), default=0.0)
    em = max(min(em, pitch / (longest + 1.3)), LABEL_PX)
    wrapped = ["\n".join(style.wrapped(label, em, max(pitch - 1.3 * em, 4 * em))) for label in labels]
    x = Axis("", lambda at: wrapped[round(at)], ticks=range(len(labels)), limits=(-0.4, len(labels) - 0.6))
    chart = LineChart(x=x, y=Axis("" if written or is_short else unit, y_words), lines=lines)
    return chart.drawn(box, replace(style, least_text_px=em))
