"""The tab of the rates around one GPU."""

from msgspec import structs
from PySide6.QtCore import QRectF, Signal

import pyqtgraph as pg  # isort: skip  (after PySide6, so that it binds to it)

from nvexplorer.document.chart_choice import ChartChoice, ChartKind
from nvexplorer.drawing.charts.bars import BAR_SHARE, BarChart
from nvexplorer.drawing.diagram.overlay import Focus
from nvexplorer.drawing.graphics.geometry import Box
from nvexplorer.drawing.graphics.shapes import Rect, Shape
from nvexplorer.support.units import format_time
from nvexplorer.ui.charts.plot import PlotWidget
from nvexplorer.ui.charts.tab import WAYS, ChartTab
from nvexplorer.ui.kit.widgets import label
from nvexplorer.ui.state.context import Context


class BarPlot(PlotWidget[BarChart]):
    """`bar_index` is the bar under the pointer."""

    pointed = Signal()

    def __init__(self, context: Context, name: str) -> None:
        super().__init__(context, name)
        self.bar_index: int | None = None
        self.view.invertY()

    def fill(self, chart: BarChart) -> None:
        brushes = [self.context.preferences.theme.series_colour(bar.series) for bar in chart.bars]
        ys, widths = [index + 0.5 for index in range(len(chart.bars))], [bar.value for bar in chart.bars]
        pen = pg.mkPen(None)
        self.view.addItem(pg.BarGraphItem(x0=0, y=ys, height=BAR_SHARE, width=widths, brushes=brushes, pen=pen))

    def lay_out(self, chart: BarChart) -> None:
        self.view.setGeometry(QRectF(*chart.plot(self.box, self.chart_style)))
        self.view.setRange(xRange=(0, max(bar.value for bar in chart.bars)), yRange=(0, len(chart.bars)), padding=0)
        self.over.show_shapes(chart.labels(self.box, self.chart_style), QRectF(self.rect()))

    @property
    def rows(self) -> list[Box]:
        if not self.chart:
            return []
        plot, box, count = self.chart.plot(self.box, self.chart_style), self.box.grown(8, 0), len(self.chart.bars)
        return [
            box._replace(top=plot.top + plot.height * at / count, height=plot.height / count) for at in range(count)
        ]

    def point_at(self, x: float, y: float) -> None:
        self._go(next((index for index, row in enumerate(self.rows) if row.holds(x, y)), None))

    def step(self, right: int, down: int) -> None:
        self._go(((self.bar_index or 0) + right + down) % len(self.rows))

    def point_away(self) -> None:
        self._go(None)

    def row_shading(self, indices: list[int]) -> list[Shape]:
        return [Rect(self.rows[index], 6, self.context.preferences.theme.text, opacity=0.07) for index in indices]

    def _go(self, index: int | None) -> None:
        before, self.bar_index = self.bar_index, index
        if index is None or not self.chart:
            self.show_pointer([])
        elif index != before:
            bar, row = self.chart.bars[index], self.rows[index]
            readings = [
                ("", bar.name, self.chart.axis.format(bar.value)),
                ("", "1 GiB takes", format_time(2**30 / bar.value)),
            ]
            self.show_pointer(self.row_shading([index]), readings, row.right, row.y if index else row.bottom + 24)
        if index != before:
            self.pointed.emit()


class LadderTab(ChartTab):
    """Starts from the selected GPU, or else the first."""

    def __init__(self, context: Context) -> None:
        self.plot = BarPlot(context, "Bandwidth ladder")
        super().__init__(context, ChartChoice(ChartKind.LADDER), self.plot)
        self._whose = label(role="dim", size_px=12)
        self.add_switch("both_ways", WAYS)
        self.add_controls(self._whose)
        self.plot.pointed.connect(self._highlight_bar)
        context.workspace.selection_changed.connect(self.refresh)

    def refresh(self) -> None:
        self.choice = structs.replace(self.choice, gpu=next(iter(self.context.workspace.selected_gpus), ""))
        super().refresh()

    def show_chart(self, chart: BarChart) -> None:
        self._whose.setText(self.plot.chart_style.elided(chart.subtitle, 12, 270))
        super().show_chart(chart)

    def show_focus(self, focus: Focus) -> None:
        if self.plot.bar_index is None and isinstance(self.chart, BarChart):
            touched = [index for index, bar in enumerate(self.chart.bars) if bar.focus.links & focus.links]
            self.plot.show_pointer(self.plot.row_shading(touched))

    def _highlight_bar(self) -> None:
        chart, index = self.chart, self.plot.bar_index
        self.highlight(chart.bars[index].focus if isinstance(chart, BarChart) and index is not None else Focus())
