"""About the whole machine: live checks of its wiring, its fact card, and where the facts come from."""

from PySide6.QtGui import QShowEvent

from nvexplorer.analysis.facts.summary import fact_rows
from nvexplorer.document.model import Status
from nvexplorer.hardware.topology import Topology
from nvexplorer.ui.diagnosis.cards import finding_cards
from nvexplorer.ui.diagnosis.examination import Examination
from nvexplorer.ui.kit.widgets import LayoutItem, Refilled, column, fold, heading, label, table
from nvexplorer.ui.kit.worker import Worker
from nvexplorer.ui.state.context import Context

_MOST_CHECKS = 8
_PATIENCE_S = 0.02


class MachinePanel(Refilled):
    """An imported machine's findings and assumptions are at the top of the column instead."""

    def __init__(self, context: Context, examination: Examination) -> None:
        super().__init__()
        self._context, self._examination = context, examination
        self._opened: set[str] = set()
        self._topology: Topology | None = None
        self._rows: list[tuple[str, str]] = []
        self._concealed = False
        self._worker = Worker(self)
        context.display.changed.connect(self._follow)
        examination.changed.connect(context.workspace.unhurried(self, self._show))

    def showEvent(self, event: QShowEvent) -> None:
        self._follow()

    def _follow(self) -> None:
        topology = self._context.workspace.document.topology
        if topology is not self._topology and self.isVisible():
            self._topology, self._rows = topology, []
            self._worker.start(lambda: fact_rows(topology), self._take, patience_s=_PATIENCE_S)
            if self._worker.busy:
                self.fill()
        elif self._concealed != self._context.display.look.concealed:
            self._show()

    def _take(self, rows: list[tuple[str, str]]) -> None:
        self._rows = rows
        self._show()

    def _show(self) -> None:
        document, self._concealed = self._context.workspace.document, self._context.display.look.concealed
        if not self._rows or not self._examination.is_current or document.topology is not self._topology:
            return
        about, is_imported = document.about, document.survey is not None
        cards = [] if is_imported else finding_cards(self._context, self._examination, self._opened, _MOST_CHECKS)
        items: list[LayoutItem] = [heading("Checks"), *cards, 8] if cards else []
        if document.topology.devices:
            status = [] if about.status is Status.SHIPPED else [("Status", about.status.capitalize())]
            items += [heading("Machine"), table([*status, *self._rows])]
        assumed = () if is_imported else about.assumptions
        lists = (("Assumed or inferred", assumed), ("Sources of the wiring", about.sources))
        self.fill(
            *items,
            column(*(fold(title, self._opened, *_sentences(list(texts))) for title, texts in lists if texts), gap=3),
        )


def _sentences(texts: list[str]) -> list[LayoutItem]:
    return [label(text, "dim", size_px=12, wraps=True) for text in texts]
