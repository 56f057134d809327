"""The tab with a matrix of every pair of GPUs."""

from contextlib import suppress

import numpy as np
from PySide6.QtCore import QRectF, Signal

import pyqtgraph as pg  # isort: skip  (after PySide6, so that it binds to it)

from nvexplorer.document.chart_choice import ChartChoice, ChartKind, MatrixMetric
from nvexplorer.drawing.charts.grids import GridChart
from nvexplorer.drawing.diagram.overlay import Focus
from nvexplorer.drawing.graphics.geometry import Box
from nvexplorer.drawing.graphics.shapes import Rect, Shape
from nvexplorer.drawing.graphics.theme import channels
from nvexplorer.engine.explain.route import Route, route_between
from nvexplorer.engine.traffic import Algorithm, Collective
from nvexplorer.support.errors import InputError
from nvexplorer.ui.charts.plot import PlotWidget, Reading
from nvexplorer.ui.charts.tab import WAYS, ChartTab
from nvexplorer.ui.kit.worker import Worker
from nvexplorer.ui.state.context import Context
from nvexplorer.ui.traffic.job_bar import change_job


class GridPlot(PlotWidget[GridChart]):
    """`cell` is the row and column under the pointer."""

    pointed = Signal()
    picked = Signal()

    def __init__(self, context: Context, name: str) -> None:
        super().__init__(context, name)
        self.cell: tuple[int, int] | None = None
        self.grid = Box(0, 0, 1, 1)
        self.view.invertY()

    def fill(self, chart: GridChart) -> None:
        palette = np.array([channels(grade.colour(self.context.preferences.theme)) for grade in chart.grades], np.uint8)
        self.view.addItem(pg.ImageItem(palette[chart.cells], axisOrder="row-major", levels=(0, 255)))

    def lay_out(self, chart: GridChart) -> None:
        count, panel = len(chart.ids), self.context.preferences.theme.panel
        grid = self.grid = chart.plot(self.box, self.chart_style)
        self.view.setGeometry(QRectF(*grid))
        self.view.setRange(xRange=(0, count), yRange=(0, count), padding=0)
        gaps: list[Shape] = []
        for share in np.linspace(0, 1, count + 1).tolist() if chart.is_gapped(grid) else ():
            gaps.append(Rect(Box(round(grid.left + share * grid.width) - 1, grid.top, 2, grid.height), 0, panel))
            gaps.append(Rect(Box(grid.left, round(grid.top + share * grid.height) - 1, grid.width, 2), 0, panel))
        self.over.show_shapes([*gaps, *chart.labels(self.box, self.chart_style)], QRectF(self.rect()))

    def box_of(self, row: int, column: int) -> Box:
        count = len(self.chart.ids) if self.chart else 1
        width, height = self.grid.width / count, self.grid.height / count
        return Box(self.grid.left + column * width, self.grid.top + row * height, width, height)

    def point_at(self, x: float, y: float) -> None:
        if not self.grid.holds(x, y):
            return self.point_away()
        first = self.box_of(0, 0)
        return self._go(int((y - first.top) / first.height), int((x - first.left) / first.width))

    def step(self, right: int, down: int) -> None:
        row, column = self.cell or (0, 1)
        self._go(row + down, column + right)

    def pick(self) -> None:
        if self.cell:
            self.picked.emit()

    def point_away(self) -> None:
        super().point_away()
        if self.cell:
            self.cell = None
            self.pointed.emit()

    def read(self, remark: str = "") -> None:
        if self.chart and self.cell:
            (row, column), names, theme = self.cell, self.chart.names, self.context.preferences.theme
            box, grade = self.box_of(row, column), self.chart.grades[self.chart.cells[row, column]]
            readings: list[Reading] = [("", names[row] if row == column else f"{names[row]} to {names[column]}", "")]
            readings += [(grade.colour(theme), self.chart.key_title, grade.meaning)] if grade.meaning else []
            readings += [("", remark, "")] if remark else []
            self.show_pointer([Rect(box, 2, "", theme.text, 1.5)], readings, box.x, box.y, box.width / 2)

    def outline(self, focus_cells: list[Box]) -> None:
        self.show_pointer([Rect(box, 2, "", self.context.preferences.theme.text, 1.5) for box in focus_cells])

    def _go(self, row: int, column: int) -> None:
        last = len(self.chart.ids) - 1 if self.chart else 0
        if (cell := (min(max(row, 0), last), min(max(column, 0), last))) != self.cell:
            self.cell = cell
            self.read()
            self.pointed.emit()


class MatrixTab(ChartTab):
    """Hovering a cell highlights its route, and a click plays a copy along it."""

    def __init__(self, context: Context) -> None:
        self.plot = GridPlot(context, "Matrix of GPUs")
        super().__init__(context, ChartChoice(ChartKind.MATRIX), self.plot)
        self._routing = Worker(self)  # the engine may be busy with another run
        self.add_switch(
            "metric", {MatrixMetric.BANDWIDTH: "Bandwidth", MatrixMetric.HOPS: "Hops", MatrixMetric.LABELS: "topo -m"}
        )
        self._ways = self.add_switch("both_ways", WAYS)
        self.plot.pointed.connect(self._find_route)
        self.plot.picked.connect(self._play)

    def refresh(self) -> None:
        self._routing.cancel()
        self._ways.setVisible(self.choice.metric is MatrixMetric.BANDWIDTH)
        super().refresh()

    def show_focus(self, focus: Focus) -> None:
        """For a route between two GPUs, outline its two cells. For anything else, outline the rows of its GPUs."""
        if self.plot.cell or not isinstance(self.chart, GridChart):
            return
        topology, box_of = self.context.workspace.document.topology, self.plot.box_of
        rows = [row for row, gpu in enumerate(self.chart.ids) if gpu in focus.devices]
        whole = [row for row in rows if focus.links.issuperset(topology.links_at[self.chart.ids[row]])]
        if len(rows) == 2 and not whole:
            self.plot.outline([box_of(*rows), box_of(*reversed(rows))])
        else:
            self.plot.outline([box_of(row, 0)._replace(width=self.plot.grid.width) for row in whole or rows])

    @property
    def _pair(self) -> list[str]:
        return [self.chart.ids[index] for index in self.plot.cell or ()] if isinstance(self.chart, GridChart) else []

    def _find_route(self) -> None:
        document, pair = self.context.workspace.document, self._pair
        self._routing.cancel()
        if not pair:
            return self.highlight(Focus())

        def find() -> Route | None:
            with suppress(InputError):  # the cell already says that there is no path
                return route_between(document.topology, pair[0], pair[1], document.traffic)
            return None

        def show(route: Route | None) -> None:
            self.highlight(Focus.on(document.topology, pair, (route.lanes // 2).tolist() if route else ()))
            self.plot.read(route.description if route else "")

        return self._routing.start(find, show)

    def _play(self) -> None:
        if len(set(pair := self._pair)) == 2:
            plain = {"algorithm": Algorithm.AUTO, "single_ring": False, "hot_gpu": "", "matrix_bytes": ()}
            if change_job(
                self.context.workspace, "Play a copy", collective=Collective.COPY, ranks=tuple(pair), **plain
            ):
                self.context.clock.play()
