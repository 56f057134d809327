"""The traffic's time and bandwidths, and why they are what they are."""

from functools import partial

from PySide6.QtCore import QEvent, Qt
from PySide6.QtWidgets import QFrame, QProgressBar, QWidget

from nvexplorer.drawing.diagram.overlay import Focus
from nvexplorer.drawing.diagram.playback import job_label
from nvexplorer.engine.explain.why import NOTICEABLE_SLOWDOWN
from nvexplorer.engine.outcome import JobResult, Outcome
from nvexplorer.engine.traffic import Algorithm, Collective, Protocol
from nvexplorer.hardware.faults import has_faults
from nvexplorer.support.units import counted, format_change, format_rate, format_time
from nvexplorer.ui.kit.widgets import LayoutItem, Refilled, button, column, fold, heading, label, row, table, with_role
from nvexplorer.ui.state.context import Context

_MOST_JOBS = 24


class HighlightCard(QFrame):
    """A card that highlights a part of the diagram while the pointer or the keyboard is on it."""

    def __init__(self, context: Context, focus: Focus, role: str, *items: LayoutItem) -> None:
        super().__init__()
        self._display, self._focus = context.display, focus
        self._links = context.display.scene.topology.links
        self.setLayout(column(*items, gap=4, margins=(11, 8, 11, 8)))
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus if focus else Qt.FocusPolicy.NoFocus)
        self.setAccessibleName(" ".join(item.property("text") or "" for item in items if isinstance(item, QWidget)))
        with_role(self, role)

    def event(self, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.Enter, QEvent.Type.FocusIn):
            # After an edit the card may stay up for a moment, with indices of links that are gone.
            if self._display.scene.topology.links == self._links:
                self._display.highlight(self._focus)
        elif event.type() in (QEvent.Type.Leave, QEvent.Type.FocusOut):
            self._display.highlight(Focus())
        return super().event(event)


class ResultPanel(Refilled):
    def __init__(self, context: Context) -> None:
        super().__init__()
        self._context = context
        self._opened: set[str] = set()
        self._shown: object = None
        self._progress: QProgressBar | None = None
        context.display.changed.connect(self._show)
        context.simulation.worker.progressed.connect(self._show_progress)
        self._show()

    def _show(self) -> None:
        simulation, workspace = self._context.simulation, self._context.workspace
        display = self._context.display
        state = simulation.outcome, simulation.refusal, workspace.job_index, display.look.concealed
        if state == self._shown:
            return
        self._shown, self._progress = state, None
        if display.look.concealed:
            self.fill(
                heading("Result"), label("?", "dim", 700, 32), button("Reveal", lambda: display.set(concealed=False))
            )
        elif simulation.outcome and simulation.result:
            self.fill(*self._items(simulation.outcome, simulation.result), gap=8)
        elif simulation.refusal:
            self.fill(heading("No traffic"), label(simulation.refusal, "dim", wraps=True))
        else:
            self._progress = QProgressBar(maximum=100, textVisible=False)
            self._stage = label("Working…", "dim", wraps=True)
            self.fill(
                heading("Result"),
                label("…", "dim", 700, 32),
                self._progress,
                row(self._stage, button("Cancel", simulation.cancel)),
            )

    def _show_progress(self, stage: str, fraction: float) -> None:
        if self._progress:
            self._progress.setValue(round(100 * fraction))
            self._stage.setText(stage)

    def _items(self, outcome: Outcome, result: JobResult) -> list[LayoutItem]:
        job_index = self._context.workspace.job_index
        several = len(outcome.results) > 1
        title = f"Result of {job_label(result.job, job_index)}" if several else "Result"
        rows = [("Bandwidth, one way", format_rate(result.algbw_bytes_per_s))]
        if result.job.collective is not Collective.COPY:
            rows = [
                ("Bus bandwidth", format_rate(result.busbw_bytes_per_s)),
                ("Algorithm bandwidth", format_rate(result.algbw_bytes_per_s)),
                ("Algorithm", _method(result.algorithm, Protocol.AUTO if outcome.traffic.ideal else result.protocol)),
            ]
        items: list[LayoutItem] = [
            column(
                heading(f"{title}, ideal" if outcome.traffic.ideal else title),
                row(label(format_time(result.time_s), weight=700, size_px=32), None, *self._change(result)),
                *_trust(result),
                gap=0,
            ),
            table(rows),
            self._why(result),
            *(self._jobs(outcome) if several else []),
            *(label(caveat, "dim", size_px=12, wraps=True) for caveat in result.caveats),
        ]
        folds = [fold("Formula", self._opened, label(result.formula, size_px=12, wraps=True))]
        if result.runners_up:
            others = [
                (_method(other.algorithm, other.protocol), format_time(other.time_s)) for other in result.runners_up
            ]
            folds.append(fold("Other algorithms", self._opened, table(others)))
        return [*items, column(*folds, gap=0)]

    def _why(self, result: JobResult) -> HighlightCard:
        """In the warning colour only if something is amiss: every job has a limit, on a healthy machine too."""
        topology = self._context.workspace.document.topology
        is_amiss = has_faults(topology) or result.slowdown > NOTICEABLE_SLOWDOWN
        detail = (label(sentence, "dim", size_px=12, wraps=True) for sentence in result.why_detail)
        return HighlightCard(
            self._context,
            Focus.on(topology, links=result.limiting_links),
            "why" if is_amiss else "card",
            label("Why", "warning" if is_amiss else "accent", 650),
            label(result.why, wraps=True),
            fold("Detail", self._opened, *detail),
        )

    def _change(self, result: JobResult) -> list[LayoutItem]:
        """How the time differs from that before the last edit to the machine."""
        before = self._context.simulation.before
        was = before.results[self._context.workspace.job_index] if before else None
        if not was or not (was_s := was.time_s):
            return []
        if gained := len(result.job.ranks) - len(was.job.ranks):  # another job, so its time is no gain and no loss
            amount = f"{counted(abs(gained), 'GPU')} {'more' if gained > 0 else 'fewer'}"
            role = "dim" if gained > 0 else "fault"
        elif amount := format_change(result.time_s / was_s):
            role = "fault" if result.time_s > was_s else "accent"
        else:
            return [label("no change", "dim", size_px=12)]
        change = label(f"{amount}\nwas {format_time(was_s)}", role, 600, 12)
        change.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        return [change]

    def _jobs(self, outcome: Outcome) -> list[LayoutItem]:
        workspace, rows = self._context.workspace, list[LayoutItem]()
        for index, result in enumerate(outcome.results[:_MOST_JOBS]):
            pick = button(
                job_label(result.job, index)[:18], partial(workspace.choose_job, index), "chip", checkable=True
            )
            pick.setChecked(index == workspace.job_index)
            slowed = result.slowdown > NOTICEABLE_SLOWDOWN
            slowdown = label(f"{result.slowdown:.2f} ×", "warning" if slowed else "dim")
            rows.append(row(pick, None, label(format_time(result.time_s)), slowdown))
        return [4, heading("Slowdown of each job"), column(*rows, gap=1)]


def _trust(result: JobResult) -> list[LayoutItem]:
    if not result.trust:
        return []
    line = label(f"Such predictions are {result.trust.label}", "dim", size_px=12, wraps=True)
    line.setToolTip(result.trust.sentence)
    return [line]


def _method(algorithm: Algorithm, protocol: Protocol) -> str:
    return algorithm.label if protocol is Protocol.AUTO else f"{algorithm.label}, {protocol.label}"
