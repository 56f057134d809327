"""A line chart on screen."""

import numpy as np
from PySide6.QtCore import QRectF, Qt, Signal
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QGraphicsItem

import pyqtgraph as pg  # isort: skip  (after PySide6, so that it binds to it)

from nvexplorer.drawing.charts.lines import FILL_OPACITY, SPREAD_OPACITY, Line, LineChart, PlotFrame, dot
from nvexplorer.drawing.graphics.geometry import Box
from nvexplorer.drawing.graphics.shapes import DASH, Rect, Shape
from nvexplorer.painting.painter import colour
from nvexplorer.ui.charts.plot import TEXT_PX, PlotWidget, Reading
from nvexplorer.ui.state.context import Context

_MOST_ZOOM = 200
_KEY_STEPS = 50  # across a stepped line, which has a value everywhere


class LinePlot(PlotWidget[LineChart]):
    """If it `zooms`, the wheel does so along x, a drag pans, and a double click shows everything again.

    Signals carry the index of a line in the chart and an x; `pointed` has -1 when the pointer has left.
    """

    pointed = Signal(int, float)
    picked = Signal(int, float)
    laid_out = Signal()

    def __init__(self, context: Context, name: str, zooms: bool = False) -> None:
        super().__init__(context, name)
        self.frame: PlotFrame | None = None
        self._at: tuple[int, float] | None = None
        self._whole = (0.0, 1.0)
        self.view.setMouseEnabled(x=zooms, y=False)
        self.view.sigRangeChangedManually.connect(lambda: self.lay_out(self.chart) if self.chart else None)

    @property
    def is_pointed_at(self) -> bool:
        return self._at is not None

    def fill(self, chart: LineChart) -> None:
        theme = self.context.preferences.theme
        for line in reversed(chart.lines):
            ink, (xs, ys) = line.colour(theme), line.corners
            xs, ys = chart.x.scaled(xs), chart.y.scaled(ys)
            pen = pg.mkPen(ink, width=line.width(TEXT_PX), dash=list(DASH) if line.dashed else None)
            pen.setJoinStyle(Qt.PenJoinStyle.RoundJoin)
            pen.setCapStyle(Qt.PenCapStyle.FlatCap)
            filling = {"fillLevel": 0, "brush": colour(ink, FILL_OPACITY)} if line.filled else {}
            curve = pg.PlotCurveItem(xs, ys, pen=pen, antialias=True, **filling)
            curve.setCacheMode(QGraphicsItem.CacheMode.DeviceCoordinateCache)
            if line.spread:
                across, up = line.spread_outline
                shade = {"fillLevel": "enclosed", "brush": colour(ink, SPREAD_OPACITY), "antialias": True}
                self.view.addItem(pg.PlotCurveItem(chart.x.scaled(across), chart.y.scaled(up), pen=None, **shade))
            if line.joined:
                self.view.addItem(curve)
            if line.dotted:
                self.view.addItem(pg.ScatterPlotItem(xs, ys, size=0.55 * TEXT_PX, pen=None, brush=ink, antialias=True))
        if chart.x_span != self._whole or not self.frame:  # a zoom outlives a change that keeps the axis
            low, high = self._whole = chart.x_span
            self.view.setLimits(xMin=low, xMax=high, minXRange=(high - low) / _MOST_ZOOM)
            self.view.setXRange(low, high, padding=0)

    def lay_out(self, chart: LineChart) -> None:
        frame = self.frame = PlotFrame(chart, self.box, self.chart_style, tuple(self.view.viewRange()[0]))
        self.view.setGeometry(QRectF(*frame.plot))
        self.view.setYRange(*frame.y_span, padding=0)
        self.under.show_shapes(frame.under(), QRectF(self.rect()))
        self.over.show_shapes(frame.over(), QRectF(self.rect()))
        self.laid_out.emit()

    def point_at(self, x: float, y: float) -> None:
        frame = self.frame
        if not (frame and frame.chart.lines and frame.plot.grown(10).holds(x, y)):
            return self.point_away()
        lines, at = frame.chart.lines, frame.x_at(min(max(x, frame.plot.left), frame.plot.right))
        if not lines[0].stepped:
            xs = np.concatenate([line.xs for line in lines])
            at = float(xs[np.abs(frame.x_px(xs) - x).argmin()])
        distances = {
            index: abs(frame.y_px(line.ys[i]) - y)
            for index, line in enumerate(lines)
            if (i := _index(line, at)) is not None
        }
        return (
            self._read(min(distances, key=lambda index: round(float(distances[index]))), at)
            if distances
            else self.point_away()
        )

    def step(self, right: int, down: int) -> None:
        if not (self.chart and self.chart.lines):
            return
        lines = self.chart.lines
        line_index, at = self._at or (0, self.chart.spot[0] if self.chart.spot else lines[0].xs[0])
        line = lines[line_index := (line_index + down) % len(lines)]
        xs = np.linspace(line.xs[0], line.xs[-1], _KEY_STEPS + 1) if line.stepped else np.array(line.xs)
        self._read(line_index, float(xs[np.clip(np.abs(xs - at).argmin() + right, 0, len(xs) - 1)]))

    def pick(self) -> None:
        if self._at:
            self.picked.emit(*self._at)

    def point_away(self) -> None:
        super().point_away()
        if self._at:
            self._at = None
            self.pointed.emit(-1, 0.0)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.view.setXRange(*self._whole, padding=0)
        self.redraw()

    def _read(self, chosen: int, at: float) -> None:
        if not (frame := self.frame) or self._at == (chosen, at):
            return
        chart, theme, x = frame.chart, frame.style.theme, float(frame.x_px(at))
        shapes: list[Shape] = [Rect(Box(x - 0.5, frame.plot.top, 1, frame.plot.height), 0, theme.dim, opacity=0.6)]
        readings: list[tuple[float, Reading]] = []
        for line_index, line in enumerate(chart.lines):
            if (index := _index(line, at)) is not None:
                y, ink = float(frame.y_px(line.ys[index])), line.colour(theme)
                shapes += (
                    [dot(x, y, 6.5, theme.text), dot(x, y, 5, ink)] if line_index == chosen else [dot(x, y, 3, ink)]
                )
                value = " · ".join([chart.y.format(line.ys[index]), *line.notes[index : index + 1]])
                readings.append((y, (ink, line.name, value)))
        phases = [band.label for band in chart.bands if band.start <= at < band.end]
        title = " · ".join([*chart.x.format(at).split("\n"), *list(dict.fromkeys(phases))[:3]])
        self.show_pointer(shapes, [("", title, ""), *(reading for _, reading in sorted(readings))], x, frame.plot.y)
        self._at = chosen, at
        self.pointed.emit(chosen, at)


def _index(line: Line, x: float) -> int | None:
    """The point that gives a line's value at `x`, if it has one there."""
    index = int(np.searchsorted(line.xs, x, "right")) - 1
    return index if index >= 0 and (line.stepped or line.xs[index] == x) else None
