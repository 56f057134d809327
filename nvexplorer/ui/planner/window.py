"""The planner's window: inputs and the summary on the left, and beside them one step, a chart or the details."""

from collections.abc import Callable
from functools import partial
from typing import Any

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QDragEnterEvent, QDropEvent, QHideEvent, QKeySequence, QShortcut, QShowEvent
from PySide6.QtWidgets import QProgressBar, QStackedWidget, QWidget

from nvexplorer.analysis.planner.groups import working_gpus
from nvexplorer.analysis.planner.plans import ModelPlan, make_plan
from nvexplorer.analysis.planner.quick import quick_machine
from nvexplorer.analysis.planner.ranking import Ranking, rank_layouts
from nvexplorer.analysis.planner.watching import large_enough
from nvexplorer.document.look import Look
from nvexplorer.document.model import Document
from nvexplorer.document.planning.choice import PlanChart, PlanChoice
from nvexplorer.document.slides import Live, snapshot
from nvexplorer.drawing.charts.base import Shareable
from nvexplorer.drawing.charts.lines import LineChart
from nvexplorer.drawing.plans import plan_chart, step_picture
from nvexplorer.drawing.plans.step import StepPicture
from nvexplorer.hardware.faults import has_faults, restore_all
from nvexplorer.hardware.topology import Topology
from nvexplorer.ui.charts.line_plot import LinePlot
from nvexplorer.ui.charts.sharing import Sharing
from nvexplorer.ui.files import Files
from nvexplorer.ui.kit.widgets import Refilled, button, column, framed, label, named, row, scrolling
from nvexplorer.ui.planner import pages
from nvexplorer.ui.planner.answer import LatestAnswer
from nvexplorer.ui.planner.controls import Controls, Quick
from nvexplorer.ui.planner.views import PictureView
from nvexplorer.ui.planner.watch import Watch, racers
from nvexplorer.ui.state.capture import ADD_SLIDE_KEYS, add_live
from nvexplorer.ui.state.clock import Clock
from nvexplorer.ui.state.context import Context

_SIDE_PX, _LISTING_PX = 336, 256
_NOTE_MS = 6000


class PlannerWindow(QWidget):
    """It follows the main window's machine, and computes only the page in sight. `page` is None for the details."""

    def __init__(self, parent: QWidget, context: Context, files: Files) -> None:
        super().__init__(parent, Qt.WindowType.Window)
        self._context, self._files = context, files
        self.controls, self.watch = Controls(files), Watch(context.preferences, self._edit)
        self.plan: LatestAnswer[ModelPlan] = LatestAnswer(self)
        self.picture: LatestAnswer[Shareable] = LatestAnswer(self)
        self.ranking: LatestAnswer[Ranking] = LatestAnswer(self)
        self.baseline: LatestAnswer[pages.Baseline] = LatestAnswer(self)
        self.page: PlanChart | None = PlanChart.STEP
        self._drawn: object = None
        self._lay_out()
        self.setWindowTitle("Planner")
        self.setAcceptDrops(True)
        self.resize(parent.size())

        # One timer, so that a burst of changes, and answers that come at once, lead to one refresh.
        self._soon = QTimer(self, singleShot=True, interval=0)
        self._soon.timeout.connect(self.refresh)
        self._note_ends = QTimer(self, singleShot=True, interval=_NOTE_MS)
        self._note_ends.timeout.connect(self._note.hide)
        for answer in self._answers:
            answer.changed.connect(self._soon.start)
            answer.worker.progressed.connect(self._show_progress)
        workspace = context.workspace
        for signal in (self.controls.changed, self.watch.changed, workspace.changed, context.preferences.changed):
            signal.connect(self._soon.start)
        workspace.opened.connect(self._suit_the_machine)
        workspace.announced.connect(self._announce)
        self.plot.picked.connect(lambda _, tp: self.controls.set_degree("tp", round(tp)))
        keys = QKeySequence.StandardKey
        for key, run in ((keys.Undo, workspace.undo), (keys.Redo, workspace.redo), (keys.Close, self.close)):
            QShortcut(key, self).activated.connect(run)
        QShortcut(QKeySequence(ADD_SLIDE_KEYS), self, self.add_slide)
        QShortcut(QKeySequence("Ctrl+E"), self, self.sharing.save_picture)
        self._suit_the_machine()
        self.watch.view.setFocus()

    @property
    def choice(self) -> PlanChoice:
        groups = self.watch.groups if self.page is PlanChart.STEP else None
        return PlanChoice(self.controls.workload, self.controls.degrees, self.page or PlanChart.STEP, groups)

    def choose_page(self, page: PlanChart | None) -> None:
        self.page = page
        self.refresh()

    def refresh(self) -> None:
        if not self.isVisible():
            return
        choice, source = self.choice, self.controls.quick or snapshot(self._context.workspace.document)
        workload, wiring = choice.workload, source if isinstance(source, Quick) else source.topology
        self.plan.ask((wiring, workload, choice.layout), lambda: make_plan(_topology(source), workload, choice.layout))
        self._ask_for_baseline()
        if self.page is PlanChart.LAYOUTS:
            self.ranking.ask((wiring, workload), lambda: rank_layouts(_topology(source), workload))
        else:
            self.ranking.drop()
        rival, ranking = self.watch.rival, self.ranking.value

        def picture() -> Shareable:
            if choice.chart is PlanChart.STEP:
                return step_picture(racers(_machine(source), rival, choice.layout.gpus), choice)
            return plan_chart(_machine(source), choice, ranking)

        if self.page and (ranking if self.page is PlanChart.LAYOUTS else self.plan.value):
            self.picture.ask((source, choice, rival), picture)
        else:
            self.picture.forget()
        self._show()

    def add_slide(self) -> None:
        """A step's slide opens paused if the step is."""
        if (picture := self.picture.value) is None:
            return
        machines, look = [_machine(self.controls.quick or self._context.workspace.document)], Look()
        if isinstance(picture, StepPicture):
            machines, clock = list(picture.machines), self.watch.clock
            look = Look(moment=None if clock.playing else round(float(clock.share), 4))
        first, *rivals = (snapshot(machine, machines[0].traffic) for machine in machines)
        add_live(self._context, Live(first, look, rivals=tuple(rivals), plan=self.choice))

    def show_slide(self, live: Live) -> None:
        """Take up a slide's plan. Its machine is the open one already."""
        if plan := live.plan:
            self.page, self.watch.groups, self.watch.rival = plan.chart, plan.groups, next(iter(live.rivals), None)
            self.watch.clock.play(live.look.moment is None)
            self.watch.clock.seek(live.look.moment or 0.0)
            self.controls.take(plan.workload, plan.layout)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(any(url.isLocalFile() for url in event.mimeData().urls()))

    def dropEvent(self, event: QDropEvent) -> None:
        event.acceptProposedAction()
        self.controls.open_config(next(url.toLocalFile() for url in event.mimeData().urls() if url.isLocalFile()))

    def showEvent(self, event: QShowEvent) -> None:
        self._context.clock.hold(self, True)
        self._soon.start()

    def hideEvent(self, event: QHideEvent) -> None:
        self._context.clock.hold(self, False)
        self._context.slides.wait_for_live(None)
        for answer in self._answers:
            answer.drop()

    @property
    def _answers(self) -> tuple[LatestAnswer[Any], ...]:
        return self.plan, self.picture, self.ranking, self.baseline

    def _shared(self) -> Shareable | None:
        """A picture of a paused step shows that moment."""
        picture, clock = self.picture.value, self.watch.clock
        return picture.at(float(clock.share)) if isinstance(picture, StepPicture) and not clock.playing else picture

    def _edit(self, name: str, change: Callable[[Document], Document]) -> None:
        """A machine made here is opened first, after asking about any unsaved work."""
        if quick := self.controls.quick:
            if not self._files.replace_with(lambda: quick_machine(*quick)):
                return
            self.controls.use_gpu(None)
        self._context.workspace.edit(name, change)

    def _ask_for_baseline(self) -> None:
        """The machine before its last edit, or else with its faults repaired."""
        plan, earlier = self.plan.value, self._context.workspace.history.earlier_machine

        def compare() -> pages.Baseline:
            if plan and earlier and not is_made:
                return pages.Baseline("the machine before the last edit", plan.step_on_s(earlier.topology))
            if plan and has_faults(plan.topology):
                return pages.Baseline("the healthy machine", plan.step_on_s(restore_all(plan.topology)))
            return pages.Baseline("", None)

        is_made = self.controls.quick is not None
        self.baseline.ask((plan, earlier and earlier.topology), compare)

    def _lay_out(self) -> None:
        self._summary, self._details = Refilled(), Refilled()
        self.plot, self.layouts = LinePlot(self._context, "TP efficiency"), pages.Layouts(self.controls.set_degrees)
        self._layouts_note, self._message = label("", "dim", size_px=12, wraps=True), label("", "dim", wraps=True)
        self._message.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.chart = named(PictureView(Clock(self), self._context.preferences), "Chart")
        self._ranked = named(PictureView(Clock(self), self._context.preferences), "Chart of the layouts")
        listing = framed(column(self.layouts, self._layouts_note, gap=2, margins=(14, 0, 14, 6)), "panel")
        listing.setFixedHeight(_LISTING_PX)
        self._pages: dict[PlanChart | None, QWidget] = {
            PlanChart.STEP: self.watch,
            **dict.fromkeys((PlanChart.TIME, PlanChart.MEMORY, PlanChart.TRAFFIC), self.chart),
            PlanChart.SCALING: framed(column(self.plot, margins=(8, 12, 8, 8)), "panel"),
            PlanChart.LAYOUTS: framed(column(listing, self._ranked, gap=0)),
            None: named(scrolling(self._details, margins=(20, 12, 20, 12)), "Details of the plan"),
        }
        self._pages[None].setFocusPolicy(Qt.FocusPolicy.TabFocus)  # so that the arrow keys can scroll it
        grow = partial(self._edit, "Add nodes", lambda machine: large_enough(machine, self.controls.degrees.gpus))
        self._grow = button("Add nodes until it fits", grow, "primary")
        self._leave = button("Leave the race", self.watch.leave_the_race)
        ways_out = row(None, self._grow, self._leave, None)
        self._stack = QStackedWidget()
        self._message_page = framed(column(None, self._message, ways_out, None, gap=16, margins=(60, 0, 60, 0)))
        for page in dict.fromkeys((*self._pages.values(), self._message_page)):
            self._stack.addWidget(page)

        self._chips = {
            page: button((page or "details").capitalize(), partial(self.choose_page, page), "chip", checkable=True)
            for page in self._pages
        }
        self.sharing = Sharing(self._context, self._shared, self.add_slide)
        self._stage, self._bar = label("", "dim", size_px=12), QProgressBar(maximum=100, textVisible=False)
        self._progress = framed(row(self._stage, self._bar, button("Cancel", self._stop, "chip")))
        self._note = label("", "accent", 600, wraps=True)
        self._progress.hide()
        self._note.hide()
        close = button("Close", self.close, "compact")
        header = row(*self._chips.values(), None, self.sharing, 8, close, gap=0, margins=(6, 8, 14, 8))
        inputs = scrolling(self.controls, self._summary, margins=(16, 12, 14, 8), gap=14)
        side = framed(
            layout := column(inputs, column(self._note, self._progress, margins=(16, 0, 8, 8)), gap=0), "panel"
        )
        layout.setStretch(0, 1)
        side.setFixedWidth(_SIDE_PX)
        self.setLayout(row(side, column(framed(header, "panel"), self._stack, gap=0), gap=1))

    def _show(self) -> None:
        plan, picture, style = self.plan.value, self.picture.value, self._context.preferences.style
        for page, chip in self._chips.items():
            chip.setChecked(page is self.page)
        self.sharing.setEnabled(picture is not None)
        if not any(answer.worker.busy for answer in self._answers):
            self._progress.hide()
        if (state := (plan, self.plan.refusal, self.baseline.value, style)) != self._drawn:
            self._drawn = state
            if plan:
                made = quick_machine(*quick).about.assumptions if (quick := self.controls.quick) else ()
                self._summary.fill(*pages.summary(plan, style, self.baseline.value))
                self._details.fill(*pages.details(plan, made), gap=7)
            elif self.plan.refusal:
                self._summary.fill(label(self.plan.refusal, "fault", wraps=True))
        if isinstance(picture, StepPicture):
            self.watch.show_picture(picture)
        elif isinstance(picture, LineChart):
            if picture is not self.plot.chart:
                self.plot.show_chart(picture)
        elif picture:
            (self._ranked if self.page is PlanChart.LAYOUTS else self.chart).show_picture(picture)
        if ranking := self.ranking.value:
            self.layouts.fill(ranking.plans, self.controls.degrees, style.theme)
            self._layouts_note.setText(ranking.note)
        self._message.setText(self._instead_of_page())
        has = working_gpus(self._context.workspace.document.topology)
        is_small = not self.controls.quick and 0 < has < self.controls.degrees.gpus
        self._grow.setVisible(is_small and self.page is not PlanChart.LAYOUTS)
        self._leave.setVisible(bool(plan and self.watch.rival) and self.page is PlanChart.STEP)
        self._stack.setCurrentWidget(self._message_page if self._message.text() else self._pages[self.page])
        self._summary.setEnabled(not self.plan.worker.busy)

    def _instead_of_page(self) -> str:
        """Why the page has nothing to show, if that is so."""
        if self.page is PlanChart.LAYOUTS:
            ranking = self.ranking.value
            return (self.ranking.refusal or "Searching…") if ranking is None else "" if ranking.plans else ranking.note
        return "This layout cannot run. Layouts lists those that can." if self.plan.refusal else self.picture.refusal

    def _show_progress(self, stage: str, fraction: float) -> None:
        if any(answer.worker.busy for answer in self._answers):
            self._stage.setText(self._context.preferences.style.elided(stage, 12, _SIDE_PX / 2))
            self._bar.setValue(round(100 * fraction))
            self._progress.show()

    def _announce(self, text: str) -> None:
        self._note.setText(text)
        self._note.show()
        self._note_ends.start()

    def _stop(self) -> None:
        for answer in self._answers:
            answer.stop()

    def _suit_the_machine(self) -> None:
        if not self.controls.quick:
            self.controls.suit(working_gpus(self._context.workspace.document.topology))


def _machine(source: Quick | Document) -> Document:
    return quick_machine(*source) if isinstance(source, Quick) else source


def _topology(source: Quick | Document) -> Topology:
    return _machine(source).topology
