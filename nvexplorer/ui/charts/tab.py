"""What every chart's tab does: follow the document off the window's thread, and offer Copy, Save and Add slide."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from msgspec import structs
from PySide6.QtCore import QEvent, Qt
from PySide6.QtWidgets import QSizePolicy, QStackedWidget, QWidget

from nvexplorer.document.chart_choice import ChartChoice, ChartKind
from nvexplorer.document.slides import Live, snapshot
from nvexplorer.drawing.charts import chart_of
from nvexplorer.drawing.charts.base import Chart
from nvexplorer.drawing.diagram.overlay import Focus
from nvexplorer.ui.charts.sharing import Sharing
from nvexplorer.ui.kit.status import ProgressLine
from nvexplorer.ui.kit.widgets import LayoutItem, button, column, framed, label, row
from nvexplorer.ui.kit.worker import Worker
from nvexplorer.ui.state.capture import add_live
from nvexplorer.ui.state.context import Context

_OF_A_RUN = (ChartKind.BANDWIDTH, ChartKind.TIME, ChartKind.LINK_LOAD, ChartKind.BUSIEST_LINKS, ChartKind.FAILURES)
_OF_THE_DESIGNS = (ChartKind.MATERIALS, ChartKind.VARIANTS)

WAYS = {False: "Each way", True: "Both ways"}


class ChartTab(QWidget):
    """`view` has `show_chart`. `chart` is None unless what is on show belongs to the present machine.

    A tab that is out of sight does no work.
    """

    def __init__(self, context: Context, choice: ChartChoice, view: Any) -> None:
        super().__init__()
        self.context, self.choice, self.view = context, choice, view
        self.chart: Chart | None = None
        self.worker = Worker(self)
        self.sharing = Sharing(context, lambda: self.chart, self.add_slide)
        self.message = label(role="dim", wraps=True)
        self.message.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.message.setMargin(20)
        self._status = ProgressLine(self.worker, self._cancel)
        self._controls = row(gap=2)
        self._switches: list[tuple[str, object, Any]] = []
        self._inputs: object = None
        self.highlighted = Focus()
        self._pages = QStackedWidget()
        self._pages.addWidget(view)
        self._pages.addWidget(self.message)
        above = row(self._controls, self._status, self.sharing, gap=2, margins=(8, 3, 10, 0))
        self.setLayout(column(above, self._pages, gap=0))
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        context.display.changed.connect(self.refresh)
        context.display.focus_changed.connect(self._follow_focus)

    def add_slide(self) -> None:
        add_live(self.context, Live(snapshot(self.context.workspace.document), chart=self.choice))

    def add_controls(self, *items: LayoutItem) -> None:
        self._controls.addLayout(row(*items, 10, gap=2))

    def add_switch(self, field: str, labels: Mapping[Any, str]) -> QWidget:
        """Chips that set one field of the choice."""
        chips = {
            v: button(text, partial(self.choose, **{field: v}), "chip", checkable=True) for v, text in labels.items()
        }
        self._switches += [(field, value, chip) for value, chip in chips.items()]
        self.add_controls(switch := framed(row(*chips.values(), gap=2)))
        return switch

    def choose(self, **fields: Any) -> None:
        self.choice = structs.replace(self.choice, **fields)
        self.refresh()

    def highlight(self, focus: Focus) -> None:
        """Highlight a part of the canvas. An empty focus clears only this tab's highlight."""
        before, self.highlighted = self.highlighted, focus
        if focus or before:
            self.context.display.highlight(focus)

    def show_focus(self, focus: Focus) -> None:
        """For subclasses: mark what is highlighted on the canvas."""

    def show_chart(self, chart: Any) -> None:
        self.view.show_chart(chart)

    def refresh(self) -> None:
        for field, value, chip in self._switches:
            chip.setChecked(getattr(self.choice, field) == value)
        simulation, document, choice = self.context.simulation, self.context.workspace.document, self.choice
        needs_run, outcome = choice.kind in _OF_A_RUN, simulation.outcome
        concealed = needs_run and self.context.display.look.concealed
        run = (outcome, simulation.refusal, concealed) if needs_run else None
        inputs: tuple[object, ...] = document.topology, document.traffic, document.title, choice, run
        if choice.kind in _OF_THE_DESIGNS:
            inputs += document.scenarios, document.variants, document.quotes
        if inputs == self._inputs:
            return
        self.highlight(Focus())
        self.worker.cancel()
        self._inputs, self.chart = inputs if self.isVisible() else None, None
        self.sharing.setEnabled(False)
        if concealed:
            self._say("The result is hidden until you reveal it.")
        elif needs_run and not outcome:
            self._say(simulation.refusal or "Waiting for the traffic…")
        elif self.isVisible():
            self.worker.start(lambda: chart_of(document, choice, outcome), self._take, self._say)

    def event(self, event: QEvent) -> bool:
        if event.type() is QEvent.Type.Show:
            self.refresh()
        elif event.type() is QEvent.Type.Hide and self.worker.busy:
            self._inputs = None
            self.worker.cancel()
        return super().event(event)

    def _take(self, chart: Chart) -> None:
        self.chart = chart
        self.sharing.setEnabled(True)
        self._pages.setCurrentWidget(self.view)
        self.show_chart(chart)
        self._follow_focus()

    def _say(self, text: str) -> None:
        self.message.setText(text)
        self._pages.setCurrentWidget(self.message)

    def _cancel(self) -> None:
        self.worker.cancel()
        self._say("Stopped. Change the machine or its traffic to chart it again.")

    def _follow_focus(self) -> None:
        if self.chart and self.isVisible():
            self.show_focus(Focus() if self.highlighted else self.context.display.focus)
