"""A chart of lines, each named at its end. The screen and the exports draw it in the same `PlotFrame`."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from nvexplorer.drawing.charts.axes import Axis, Span
from nvexplorer.drawing.charts.base import Chart, Row
from nvexplorer.drawing.graphics.geometry import Box, Point
from nvexplorer.drawing.graphics.shapes import Anchor, Named, Polyline, Rect, Shape, Text
from nvexplorer.drawing.graphics.style import MEDIUM, Style
from nvexplorer.drawing.graphics.theme import Theme
from nvexplorer.support.arrays import Floats
from nvexplorer.support.caching import cached_property

__all__ = ["Axis", "Band", "Line", "LineChart", "Marker"]

FILL_OPACITY, SPREAD_OPACITY = 0.1, 0.18
_NAME_WEIGHT = 600


@dataclass(frozen=True, eq=False)
class Line:
    """`xs` rise. `series` picks the theme's colour, and None is grey. `notes` add a remark to each point's read-out.

    A `stepped` line holds each value until the next x. A `labelled` one writes its values beside its points.
    """

    name: str
    xs: Sequence[float]
    ys: Sequence[float]
    series: int | None = 0
    dashed: bool = False
    dotted: bool = False
    stepped: bool = False
    labelled: bool = False
    filled: bool = False
    bold: bool = False
    notes: Sequence[str] = ()
    joined: bool = True  # if not, only its dots show
    spread: tuple[Sequence[float], Sequence[float]] | None = None  # a low and a high for each x, shaded between

    def colour(self, theme: Theme) -> str:
        return theme.dim if self.series is None else theme.series_colour(self.series)

    def width(self, text_px: float) -> float:
        return text_px * (0.21 if self.bold else 0.1 if self.dashed else 0.135)

    @property
    def spread_outline(self) -> tuple[Floats, Floats]:
        """The polygon between the lows and the highs. For a single point it is a narrow bar."""
        xs = np.array(self.xs) if len(self.xs) > 1 else self.xs[0] * np.array([0.98, 1.02])
        lows, highs = (np.broadcast_to(ys, xs.shape) for ys in self.spread or (self.ys, self.ys))
        return np.concatenate([xs, xs[::-1]]), np.concatenate([lows, highs[::-1]])

    @property
    def corners(self) -> tuple[Floats, Floats]:
        xs, ys = np.array(self.xs, np.float64), np.array(self.ys, np.float64)
        return (xs.repeat(2)[1:], ys.repeat(2)[:-1]) if self.stepped else (xs, ys)


@dataclass(frozen=True)
class Marker:
    """A vertical line, with its label over the plot."""

    x: float
    label: str
    warning: bool = False


@dataclass(frozen=True)
class Band:
    """A named stretch of the x axis, drawn over the plot in the row of its `group`."""

    group: str
    start: float
    end: float
    label: str
    series: int = 0


@dataclass(frozen=True, kw_only=True, eq=False)
class LineChart(Chart):
    """`spot` is a point to ring, such as the current job's."""

    x: Axis
    y: Axis
    lines: Sequence[Line]
    markers: Sequence[Marker] = ()
    bands: Sequence[Band] = ()
    spot: Point | None = None

    @property
    def x_span(self) -> Span:
        return self.x.span([x for line in self.lines for x in line.xs])

    def drawn(self, box: Box, style: Style) -> list[Shape]:
        frame = PlotFrame(self, box, style, self.x_span)
        return [Named("axes", frame.under()), Named("lines", frame.curves()), Named("labels", frame.over())]

    def rows(self) -> list[Row]:
        points = [
            (line.name, float(x), float(y), line.notes[index] if line.notes else "")
            for line in self.lines
            for index, (x, y) in enumerate(zip(line.xs, line.ys, strict=True))
        ]
        return [("Line", self.x.column_name, self.y.column_name, "Note"), *points]


@dataclass(frozen=True, eq=False)
class PlotFrame:
    """A line chart laid out in a box, showing `x_span` of its scaled x axis."""

    chart: LineChart
    box: Box
    style: Style
    x_span: Span

    @property
    def em(self) -> float:
        return self.style.least_text_px

    @cached_property
    def y_span(self) -> Span:
        room = 0.13 if any(line.labelled for line in self.chart.lines) else 0.05
        rows = (ys for line in self.chart.lines for ys in (line.ys, *(line.spread or ())))
        return self.chart.y.span([y for ys in rows for y in ys], room)

    @cached_property
    def plot(self) -> Box:
        chart, box, em = self.chart, self.box, self.em
        ticks = chart.y.ticks_in(self.y_span, 12)
        left = max((self._width(chart.y.format(value)) for value in ticks), default=0) + 0.8 * em
        names = max((self._width(line.name, _NAME_WEIGHT) for line in chart.lines), default=0)
        right = max(min(names + 1.5 * em, box.width * 0.24), 2 * em)
        top = em * (1.7 + 1.6 * len(self._groups) + 0.7 * self._is_roomy)
        bottom = em * (0.5 + 1.3 * self._tick_lines + 1.6 * self._is_roomy)
        return Box(box.left + left, box.top + top, max(box.width - left - right, 1), max(box.height - top - bottom, 1))

    def x_px(self, values: ArrayLike) -> Floats:
        low, high = self.x_span
        return self.plot.left + (self.chart.x.scaled(values) - low) / (high - low) * self.plot.width

    def y_px(self, values: ArrayLike) -> Floats:
        low, high = self.y_span
        return self.plot.bottom - (self.chart.y.scaled(values) - low) / (high - low) * self.plot.height

    def x_at(self, px: float) -> float:
        low, high = self.x_span
        return self.chart.x.raw(low + (px - self.plot.left) / self.plot.width * (high - low))

    def points(self, line: Line) -> Floats:
        xs, ys = line.corners
        return np.stack([self.x_px(xs), self.y_px(ys)], axis=1)

    def under(self) -> list[Shape]:
        """The grid and the ticks' labels."""
        chart, plot, style, em = self.chart, self.plot, self.style, self.em
        shapes: list[Shape] = []
        faint = 0.35 if any(line.labelled for line in chart.lines) else 0.6  # the grid runs behind values
        for value in chart.y.ticks_in(self.y_span, min(int(plot.height / (1.9 * em)) + 1, 7)):
            y = float(self.y_px(value))
            shapes.append(Rect(Box(plot.left, round(y), plot.width, 1), fill=style.theme.edge, opacity=faint))
            shapes.append(self._dim(chart.y.format(value), plot.left - 0.7 * em, y, Anchor.END))
        shapes.append(Rect(Box(plot.left, round(plot.bottom), plot.width, 1), fill=style.theme.edge))
        if self._is_roomy:
            shapes.append(self._dim(chart.x.title, plot.x, self.box.bottom - 0.6 * em, Anchor.MIDDLE))
        return [*shapes, *self._x_ticks(), *self._bands()]

    def curves(self) -> list[Shape]:
        shapes: list[Shape] = []
        for line in reversed(self.chart.lines):
            points, colour = self.points(line), line.colour(self.style.theme)
            if line.filled:
                feet = [(points[-1, 0], self.plot.bottom), (points[0, 0], self.plot.bottom)]
                shapes.append(Polyline(np.vstack([points, feet]), fill=colour, opacity=FILL_OPACITY))
            if line.spread:
                xs, ys = line.spread_outline
                outline = np.stack([self.x_px(xs), self.y_px(ys)], axis=1)
                shapes.append(Polyline(outline, fill=colour, opacity=SPREAD_OPACITY))
            if line.joined:
                shapes.append(Polyline(points, colour, line.width(self.em), dashed=line.dashed))
            shapes += [dot(x, y, 0.27 * self.em, colour) for x, y in points.tolist() if line.dotted]
        return shapes

    def over(self) -> list[Shape]:
        """Names, markers and values. One that would collide with another is left out."""
        chart, plot, theme, em = self.chart, self.plot, self.style.theme, self.em
        y = self.box.top + 0.7 * em
        texts = [self._dim(self.style.elided(chart.y.title, em, self.box.width), self.box.left, y)]
        shapes = self._names(texts)
        for marker in chart.markers:
            x, colour = float(self.x_px(marker.x)), theme.warning if marker.warning else theme.dim
            if plot.left <= x <= plot.right:
                shapes.append(Polyline(np.array([(x, y + 0.8 * em), (x, plot.bottom)]), colour, 1, dashed=True))
                offsets = ((0.0, Anchor.MIDDLE), (-0.3 * em, Anchor.START), (0.3 * em, Anchor.END))
                candidates = [self.style.text(marker.label, x + dx, y, em, colour, MEDIUM, at) for dx, at in offsets]
                texts += self._first_free(candidates, texts)
        self._add_values(texts)
        if chart.spot:
            ring = Box.centred(float(self.x_px(chart.spot[0])), float(self.y_px(chart.spot[1])), 0.9 * em, 0.9 * em)
            shapes += [Rect(ring, 0.45 * em, "", theme.text, 0.14 * em)] if plot.grown(1).holds(*ring.centre) else []
        return [*shapes, *(text for text in texts if text.text)]

    def _add_values(self, texts: list[Text]) -> None:
        """Writes values by their points, where no other line crosses them or comes between. A low plot gets fewer."""
        em, paths = self.em, [self.points(line) for line in self.chart.lines]
        labelled = [(line, path) for line, path in zip(self.chart.lines, paths, strict=True) if line.labelled]
        for line, path in labelled[: max(1, int(self.plot.height / (6 * em)))]:
            others, colour = [other for other in paths if other is not path], line.colour(self.style.theme)
            for value, (x, y) in zip(line.ys, path.tolist(), strict=True):
                candidates = [
                    self.style.text(self.chart.y.format(value), x, y + dy * em, em, colour, MEDIUM, anchor)
                    for dy in (-1.1, 1.1)
                    for anchor in (Anchor.MIDDLE, Anchor.START, Anchor.END)
                ]
                # Prefer a position that the value's own line does not cross.
                candidates = [t for t in candidates if not _crosses(path, t.box)] + candidates[::3]
                gaps = {text: Box.spanning((x, y + (text.box.y - y) * 0.2), (x, text.box.y)) for text in candidates}
                rooms = {text: (text.box.grown(0.2 * em), gaps[text]) for text in candidates}
                clear = [t for t in candidates if not any(_crosses(o, room) for o in others for room in rooms[t])]
                texts += self._first_free([text for text in clear if self.plot.encloses(text.box)], texts)

    @property
    def _is_roomy(self) -> bool:
        return self.box.height > 22 * self.em

    @property
    def _tick_lines(self) -> int:
        axis = self.chart.x
        return max((axis.format(value).count("\n") + 1 for value in axis.ticks), default=1)

    @cached_property
    def _groups(self) -> list[str]:
        """The groups of bands that get a row. Most of the height is left to the plot."""
        groups = list(dict.fromkeys(band.group for band in self.chart.bands))
        return groups[: max(1, int(self.box.height * 0.4 / (1.6 * self.em)))]

    def _width(self, text: str, weight: int = 400) -> float:
        return max(self.style.measure(line, weight) for line in text.split("\n")) * self.em

    def _dim(self, text: str, x: float, y: float, anchor: Anchor = Anchor.START) -> Text:
        return self.style.text(text, x, y, self.em, self.style.theme.dim, anchor=anchor)

    def _first_free(self, candidates: Sequence[Text], taken: Sequence[Text]) -> list[Text]:
        free = (t for t in candidates if not any(t.box.grown(0.4 * self.em, 1).overlaps(other.box) for other in taken))
        return [text for text in free if self.box.encloses(text.box)][:1]

    def _x_ticks(self) -> list[Shape]:
        axis, plot, em = self.chart.x, self.plot, self.em
        widest = max((self._width(axis.format(value)) for value in axis.ticks_in(self.x_span, 30)), default=em)
        shapes: list[Shape] = []
        for value in axis.ticks_in(self.x_span, min(int(plot.width / (widest + 1.2 * em)), 13)):
            x = float(self.x_px(value))
            shapes.append(Rect(Box(round(x), round(plot.bottom), 1, 0.35 * em), fill=self.style.theme.edge))
            for index, words in enumerate(axis.format(value).split("\n")):
                text = self._dim(words, x, plot.bottom + (1.2 + 1.3 * index) * em, Anchor.MIDDLE)
                shapes += [text] if self.box.encloses(text.box) else []
        return shapes

    def _bands(self) -> list[Shape]:
        plot, style, em = self.plot, self.style, self.em
        rows = {
            group: plot.top - 1.6 * em * (len(self._groups) - row) + 0.5 * em for row, group in enumerate(self._groups)
        }
        shapes: list[Shape] = []
        for band in self.chart.bands:
            left, right = np.clip(self.x_px([band.start, band.end]), plot.left, plot.right).tolist()
            if band.group in rows and right > left:
                box = Box.centred((left + right) / 2, rows[band.group], max(right - left - 2, 1), 1.4 * em)
                shapes.append(Rect(box, 0.25 * em, style.theme.tint(style.theme.series_colour(band.series), 0.24)))
                if len(words := style.elided(band.label, em, box.width - em)) > 3:
                    shapes.append(style.text(words, left + 0.6 * em, box.y, em))
        hidden = len({band.group for band in self.chart.bands}) - len(rows)
        for group, y in rows.items():
            more = f" +{hidden}" if hidden and group == self._groups[-1] else ""
            if words := style.elided(group, em, self.box.right - plot.right - 1.4 * em - self._width(more)) + more:
                shapes.append(self._dim(words, plot.right + 1.3 * em, y))
        return shapes

    def _names(self, texts: list[Text]) -> list[Shape]:
        """Adds each line's name to `texts`, level with its end where there is room, and returns the leaders."""
        plot, em, x = self.plot, self.em, self.plot.right + 1.3 * self.em
        lines, width = [line for line in self.chart.lines if line.name], self.box.right - x
        is_too_wide = any(self._width(line.name, _NAME_WEIGHT) > width for line in lines)
        wraps = is_too_wide and (len(lines) - 1) * 2.5 * em <= plot.height
        pitch = (2.5 if wraps else 1.2) * em
        lines = lines[: int(plot.height / pitch) + 1]
        ends = sorted(
            ((float(np.interp(plot.right, *self.points(line).T)), line) for line in lines), key=lambda e: e[0]
        )
        ys = _spread([y for y, _ in ends], pitch, plot.top, plot.bottom)
        leaders: list[Shape] = []
        for (end, line), y in zip(ends, ys, strict=True):
            colour, weight = line.colour(self.style.theme), 400 if line.dashed else _NAME_WEIGHT
            name = line.name if wraps else self.style.elided_in_middle(line.name, em, width, weight)
            texts += self.style.name(name, x, y, em, width, colour, weight)
            if abs(y - end) > 0.3 * em:
                leaders.append(Polyline(np.array([(x - 1.05 * em, end), (x - 0.25 * em, y)]), colour, 1, opacity=0.7))
        return leaders


def dot(x: float, y: float, radius: float, colour: str) -> Rect:
    return Rect(Box.centred(x, y, 2 * radius, 2 * radius), radius, colour)


def _spread(wanted: list[float], pitch: float, low: float, high: float) -> list[float]:
    """Positions at least `pitch` apart, in order. Those that would collide are centred on their mean."""
    crowds: list[list[float]] = []  # for each member, the origin that would put it where it is wanted
    for index, y in enumerate(wanted):
        crowds.append([y - index * pitch])
        while crowds[1:] and np.mean(crowds[-1]) < np.mean(crowds[-2]):
            crowds[-2:] = [crowds[-2] + crowds[-1]]
    last = high - (len(wanted) - 1) * pitch
    origins = [min(max(float(np.mean(crowd)), low), last) for crowd in crowds for _ in crowd]
    return [origin + index * pitch for index, origin in enumerate(origins)]


def _crosses(path: Floats, box: Box) -> bool:
    ys = np.interp([box.left, box.x, box.right], *path.T)
    return bool(ys.min() < box.bottom + 1 and ys.max() > box.top - 1)
