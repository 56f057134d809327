"""The whole machine's fact card, and where the facts come from."""

from PySide6.QtGui import QShowEvent

from nvexplorer.analysis.facts.summary import fact_rows
from nvexplorer.document.model import Status
from nvexplorer.hardware.topology import Topology
from nvexplorer.ui.kit.widgets import LayoutItem, Refilled, column, fold, label, table
from nvexplorer.ui.kit.worker import Worker
from nvexplorer.ui.state.context import Context

_PATIENCE_S = 0.02


class MachinePanel(Refilled):
    """An imported machine's assumptions are with its findings instead."""

    def __init__(self, context: Context) -> None:
        super().__init__()
        self._context = context
        self._opened: set[str] = set()
        self._topology: Topology | None = None
        self._worker = Worker(self)
        context.display.changed.connect(self._follow)

    def showEvent(self, event: QShowEvent) -> None:
        self._follow()

    def _follow(self) -> None:
        topology = self._context.workspace.document.topology
        if topology is not self._topology and self.isVisible():
            self._topology = topology
            self._worker.start(lambda: fact_rows(topology), self._show, patience_s=_PATIENCE_S)
            if self._worker.busy:
                self.fill()

    def _show(self, rows: list[tuple[str, str]]) -> None:
        document = self._context.workspace.document
        about = document.about
        status = [] if about.status is Status.SHIPPED else [("Status", about.status.capitalize())]
        assumed = () if document.survey else about.assumptions
        lists = (("Assumed or inferred", assumed), ("Sources of the wiring", about.sources))
        self.fill(
            table([*status, *rows]),
            column(*(fold(title, self._opened, *_sentences(list(texts))) for title, texts in lists if texts), gap=3),
        )


def _sentences(texts: list[str]) -> list[LayoutItem]:
    return [label(text, "dim", size_px=12, wraps=True) for text in texts]
