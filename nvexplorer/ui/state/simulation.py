"""Keeps the engine's outcome in step with the document."""

from msgspec import structs
from PySide6.QtCore import QObject, Signal

from nvexplorer.engine.outcome import JobResult, Outcome
from nvexplorer.engine.simulate import Solution, explain, solve
from nvexplorer.engine.traffic import Traffic
from nvexplorer.hardware.topology import Topology
from nvexplorer.ui.kit.worker import Worker
from nvexplorer.ui.state.workspace import Workspace

_PATIENCE_S = 0.06  # waiting this long spares small machines a flash of idle links


class Simulation(QObject):
    """`outcome` always belongs to the current document. It is None while running, and after a `refusal`.

    `before` is the outcome ahead of the last change to the machine, if the traffic was the same.
    A rename only puts the same solution into new words.
    """

    changed = Signal()

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.worker = Worker(self)
        self.outcome: Outcome | None = None
        self.before: Outcome | None = None
        self.refusal = ""
        self._workspace = workspace
        self._inputs: tuple[Topology, Traffic] | None = None
        self._unnamed_inputs: tuple[Topology, Traffic] | None = None  # all that the numbers depend on
        self._solution: Solution | None = None
        self._last: Outcome | None = None
        self._earlier: Outcome | None = None  # the last outcome for other wiring or traffic
        self._is_stopped = False
        workspace.opened.connect(self._forget)
        workspace.changed.connect(self._follow)
        self._follow()

    @property
    def result(self) -> JobResult | None:
        """Of the job that the controls are about."""
        return self.outcome.results[self._workspace.job_index] if self.outcome else None

    def cancel(self) -> None:
        self.worker.cancel()
        self._is_stopped = True
        self._refuse("Stopped. Change the machine or its traffic to run again.")

    def _forget(self) -> None:
        """The outcome goes at once, since what opening brings into sight must not pair it with the new document."""
        self.outcome = self.before = self._last = self._inputs = self._unnamed_inputs = None

    def _follow(self) -> None:
        document = self._workspace.document
        inputs = document.topology, document.traffic
        if inputs != self._inputs:
            unnamed_inputs = document.topology.wiring, _unnamed(document.traffic)
            is_rename = unnamed_inputs == self._unnamed_inputs
            self._inputs, self._unnamed_inputs = inputs, unnamed_inputs
            if not is_rename:
                self._solution, self._earlier, self._is_stopped = None, self._last, False
            # A run in progress is left to end, and is then put into the new words.
            if not is_rename or not (self.worker.busy or self._is_stopped):
                self._start(*inputs)
                if not self.worker.busy:
                    return
        self.changed.emit()

    def _start(self, topology: Topology, traffic: Traffic) -> None:
        self.outcome, self.before, self.refusal = None, None, ""
        known = self._solution

        def run() -> tuple[Solution, Outcome]:
            solution = known or solve(topology, traffic)
            solution.timeline.bytes_until(0.0)  # builds the timeline's tables here, not in the first frame
            return solution, explain(solution, topology, traffic)

        def done(result: tuple[Solution, Outcome]) -> None:
            self._solution, outcome = result
            if not restarted():
                self._publish(outcome)

        def refused(message: str) -> None:
            if not restarted():
                self._refuse(message)

        def restarted() -> bool:
            """Starts again if something was renamed meanwhile."""
            if self._inputs is None or self._inputs == (topology, traffic):
                return False
            self._start(*self._inputs)
            return True

        self.worker.start(run, done, refused, _PATIENCE_S)

    def _publish(self, outcome: Outcome) -> None:
        earlier = self._earlier
        self.before = earlier if earlier and _unnamed(earlier.traffic) == _unnamed(outcome.traffic) else None
        self.outcome = self._last = outcome
        self.changed.emit()

    def _refuse(self, message: str) -> None:
        self.refusal = message
        self.changed.emit()


def _unnamed(traffic: Traffic) -> Traffic:
    return structs.replace(traffic, name="", jobs=tuple(structs.replace(job, name="") for job in traffic.jobs))
