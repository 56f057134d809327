"""The Measured tab: a run's points over the prediction, the verdict, and the causes that would explain a slow one."""

from dataclasses import replace
from functools import partial

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QProgressBar, QWidget

from nvexplorer.analysis.measured.causes import Cause
from nvexplorer.analysis.measured.comparison import Comparison
from nvexplorer.analysis.measured.verdicts import Judgement, Verdict, judge, unjudged
from nvexplorer.document import edits
from nvexplorer.document.files.references import with_topology
from nvexplorer.document.model import Document
from nvexplorer.drawing.charts.measured import measured_chart
from nvexplorer.drawing.diagram.overlay import Focus
from nvexplorer.support.units import format_percent, format_rate
from nvexplorer.ui.charts.line_plot import LinePlot
from nvexplorer.ui.charts.sharing import Sharing
from nvexplorer.ui.diagnosis.cards import shell_line
from nvexplorer.ui.diagnosis.reporting import export_report
from nvexplorer.ui.files import Files
from nvexplorer.ui.kit.widgets import Choice, LayoutItem, Refilled, button, column, heading, label, row, scrolling
from nvexplorer.ui.kit.worker import Worker
from nvexplorer.ui.state.context import Context
from nvexplorer.ui.traffic.result import HighlightCard

_ROLES = {Judgement.NORMAL: "accent", Judgement.SLOW: "fault", Judgement.WRONG: "fault", Judgement.UNKNOWN: "warning"}


class MeasuredTab(QWidget):
    """The verdict follows every edit, so a fault can be tried against the measurement. Hidden, it does no work."""

    def __init__(self, context: Context, files: Files) -> None:
        super().__init__()
        self._context, self._files, log = context, files, context.log
        self.verdict: Verdict | None = None
        self._asked: object = None
        self._worker = Worker(self)
        self.runs = Choice("Run", log.choose, "The runs in the log, each with its peak bus bandwidth", compact=True)
        self.others = Choice("Compare with", self._compare, "An earlier run, to show beside this one", compact=True)
        self.machines = Choice("Measured on", log.set_ran_here, "The machine that the run was measured on", True)
        self.plot, self._words = LinePlot(context, "Measured and predicted bus bandwidth"), Refilled()
        self._progress = QProgressBar(maximum=100, textVisible=False)
        self.sharing = Sharing(context, lambda: self.plot.chart if self.verdict else None)
        above = row(
            self.runs,
            self.others,
            self.machines,
            None,
            button("Report…", partial(export_report, self, context, files), "chip", "Save one page for a ticket"),
            self.sharing,
            button("Close log", log.close, "chip"),
            gap=4,
            margins=(16, 6, 10, 0),
        )
        for index, (choice, width_px) in enumerate(((self.runs, 340), (self.others, 230), (self.machines, 220))):
            choice.setMaximumWidth(width_px)
            above.setStretch(index, width_px)
        above.setStretch(3, 1)
        below = row(
            self.plot, scrolling(self._progress, self._words, margins=(8, 4, 14, 10), gap=6), margins=(12, 0, 0, 0)
        )
        below.setStretch(0, 1)
        below.setStretch(1, 1)
        self.setLayout(column(above, below, gap=4))
        self._worker.progressed.connect(lambda _, fraction: self._progress.setValue(round(100 * fraction)))
        self._worker.busy_changed.connect(lambda: self._progress.setVisible(self._worker.busy))
        log.changed.connect(self._follow)
        context.workspace.changed.connect(self._follow)

    def showEvent(self, event: QShowEvent) -> None:
        self._follow()

    def _follow(self) -> None:
        log, document = self._context.log, self._context.workspace.document
        run, machine = log.run, document if log.ran_here else None
        asked = (log.runs, log.index, log.before_index, document.topology, document.title, log.ran_here)
        if run is None:
            self._worker.cancel()
            self._asked = None
        if run is None or asked == self._asked or not self.isVisible():
            return
        self._asked, self.verdict = asked, None
        has_logs = log.runs[0].log < log.runs[-1].log
        names = {
            index: f"{f'Log {each.log}: ' * has_logs}{each.label} · {format_rate(each.peak_busbw_bytes_per_s)}"
            for index, each in enumerate(log.runs)
        }
        self.runs.offer(names, log.index)
        others = {
            index: f"beside {name.replace(f': {run.label}', '')}" for index, name in names.items() if index != log.index
        }
        self.others.offer({-1: "alone"} | others, -1 if log.before_index is None else log.before_index)
        self.others.setVisible(bool(others))
        self.machines.offer({True: "on the open machine", False: "on a typical machine"}, log.ran_here)
        self.sharing.setEnabled(False)
        self.plot.show_chart(measured_chart(unjudged(run, ""), log.before))
        self._words.fill(row(label("Predicting…", "dim"), None, button("Cancel", self._cancel, "chip")))
        self._worker.start(lambda: judge(run, machine), self._show)

    def _compare(self, index: int) -> None:
        self._context.log.compare_with(None if index < 0 else index)

    def _cancel(self) -> None:
        self._worker.cancel()
        self._asked = None
        self._words.fill(row(label("Stopped.", "dim"), None, button("Predict", self._follow, "chip")))

    def _show(self, verdict: Verdict) -> None:
        self.verdict = verdict
        self.sharing.setEnabled(True)
        before = self._context.log.before
        self.plot.show_chart(measured_chart(verdict, before))
        items: list[LayoutItem] = [label(_headline(verdict), _ROLES[verdict.judgement], 700, 20, wraps=True)]
        if before:
            items.append(label(Comparison(before, verdict.run).sentence, weight=600, wraps=True))
        items.append(label(verdict.summary, wraps=True))
        title, causes = verdict.causes
        notes = [label(note, "dim", size_px=12, wraps=True) for note in verdict.notes]
        items += [4, heading(title), *map(_cause, causes), *notes] if causes else notes
        if verdict.predicted:
            topology = self._context.workspace.document.topology
            limiting = Focus.on(topology, links=verdict.predicted.limiting_links) if self._is_open(verdict) else Focus()
            texts = label("What limits the prediction", "warning", 650), label(verdict.predicted.why, wraps=True)
            tip = "Run the log's largest size on the diagram, which marks the links that limit it"
            play = row(button("Show on the diagram", self._play, tip=tip), None)
            items += [4, HighlightCard(self._context, limiting, "why", *texts, 2, play)]
        self._words.fill(*items, gap=7)

    def _is_open(self, verdict: Verdict) -> bool:
        """Whether the diagram is of the very machine that the prediction is for."""
        topology = self._context.workspace.document.topology
        return bool(
            verdict.placement
            and (verdict.placement.topology.devices, verdict.placement.topology.links)
            == (topology.devices, topology.links)
        )

    def _play(self) -> None:
        verdict, workspace = self.verdict, self._context.workspace
        assert verdict and verdict.placement and verdict.traffic
        placement, traffic, log = verdict.placement, verdict.traffic, self._context.log

        def change(document: Document) -> Document:
            if not self._is_open(verdict):  # it has more nodes, or the NICs that the log lists
                node = with_topology(document, placement.node.topology)
                document = edits.make_cluster(node, placement.copies)
            return edits.set_traffic(document, traffic)

        if log.ran_here or self._is_open(verdict):
            workspace.edit("Show the measured run", change)
        else:
            guess = edits.set_runs(placement.document, log.runs, ran_here=False)
            self._files.replace_with(lambda: replace(guess, scenarios=(traffic,), active_scenario=0))


def _headline(verdict: Verdict) -> str:
    if verdict.judgement is Judgement.WRONG:
        return "Wrong results"
    if verdict.run.lone_copies:
        return "Each process ran alone"
    if verdict.judgement is Judgement.SLOW and verdict.slowdown:
        return f"Slow by {format_percent(1 - 1 / verdict.slowdown)}"
    return "Normal for this wiring" if verdict.judgement is Judgement.NORMAL else "No verdict"


def _cause(cause: Cause) -> LayoutItem:
    return column(
        label(cause.claim, weight=600, wraps=True),
        shell_line(cause.command),
        label(f"Check: {cause.look_for}.{cause.likeness}", "dim", size_px=12, wraps=True),
        gap=4,
        margins=(0, 0, 0, 6),
    )
