"""The Findings tab: faults and warnings, what was assumed of an imported machine, and the best GPUs."""

from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from nvexplorer.document.model import Document
from nvexplorer.document.survey import Assumption
from nvexplorer.ui.diagnosis.best_gpus import BestGpus
from nvexplorer.ui.diagnosis.cards import finding_cards
from nvexplorer.ui.diagnosis.examination import Examination
from nvexplorer.ui.kit.widgets import Choice, LayoutItem, Refilled, column, fold, label, table
from nvexplorer.ui.state.context import Context

ASSUMPTIONS, BEST_GPUS = "Other assumptions", "Best GPUs for a job"
_MOST_CARDS, _MOST_CARDS_IF_IMPORTED = 8, 2  # what was assumed must stay in sight
_LEADING = {"gpu": "Assumed GPU", "wiring": "Assumed wiring"}  # these change everything, so they never fold away


class DiagnosisPanel(QWidget):
    wanted = Signal()

    def __init__(self, context: Context, examination: Examination) -> None:
        super().__init__()
        self._context, self._examination = context, examination
        self._opened: set[str] = set()
        self._findings, self._assumptions, self.best = Refilled(), Refilled(), BestGpus(context)
        self._best_fold = fold(BEST_GPUS, self._opened, self.best)
        self._shown: object = None
        self.setLayout(column(self._findings, self._assumptions, self._best_fold, gap=3))
        examination.changed.connect(self._show)
        context.display.changed.connect(self._show)

    @property
    def is_selecting(self) -> bool:
        """Whether a change of the selection comes from here."""
        focused = self.focusWidget()
        return self.isVisible() and (self.underMouse() or bool(focused and focused.hasFocus()))

    def showEvent(self, event: QShowEvent) -> None:
        self._show()

    def unfold(self, title: str) -> None:
        """Open one of the folds, and give it the keyboard."""
        self.wanted.emit()
        toggle = next(w for w in self.findChildren(QWidget) if w.accessibleName() == title and w.isVisibleTo(self))
        if title not in self._opened:
            toggle.click()  # type: ignore[attr-defined]
        (self.best.count if title == BEST_GPUS else toggle).setFocus()

    def _show(self) -> None:
        document, examination = self._context.workspace.document, self._examination
        state = (
            document.topology,
            document.assumptions,
            examination.is_done,
            examination.findings,
            examination.checks,
            self._context.display.look.concealed,
        )
        if state == self._shown or not (examination.is_current and self.isVisible()):
            return
        self._shown = state
        is_imported = document.survey is not None
        self._assumptions.setVisible(is_imported)
        self._best_fold.setVisible(len(document.topology.gpus) > 1)
        self._findings.fill(*self._finding_items(is_imported), 6, gap=8)
        if is_imported:
            self._assumptions.fill(*self._assumption_items(document), gap=7)

    def _finding_items(self, is_imported: bool) -> list[LayoutItem]:
        examination = self._examination
        if not examination.is_done:
            return [label("Looking for faults…", "dim")]
        most = _MOST_CARDS_IF_IMPORTED if is_imported else _MOST_CARDS
        cards = finding_cards(self._context, examination, self._opened, most)
        if is_imported and not examination.findings:
            return [label("No fault shows in what was imported.", "accent", wraps=True), *cards]
        return cards or [label("No fault shows in the wiring.", "accent", wraps=True)]

    def _assumption_items(self, document: Document) -> list[LayoutItem]:
        items: list[LayoutItem] = []
        folded: list[LayoutItem] = []
        for assumption in document.assumptions:
            sentence, choice = label(assumption.sentence, "dim", size_px=12, wraps=True), self._choice(assumption)
            if assumption.key in _LEADING:
                items += [table([(_LEADING[assumption.key], choice)]), sentence]
            else:
                folded += [sentence, choice]
        folded += [label(note, "dim", size_px=12, wraps=True) for note in document.about.assumptions]
        return [*items, fold(ASSUMPTIONS, self._opened, *folded or [label("None.", "dim")], 4)]

    def _choice(self, assumption: Assumption) -> Choice:
        choice = Choice(f"Assumed {assumption.key}", partial(self._change, assumption), assumption.sentence, True)
        return choice.offer(assumption.choices, assumption.value)

    def _change(self, assumption: Assumption, value: str) -> None:
        from nvexplorer.importers.inference.assumptions import (
            change_assumption,  # most starts need none of the importers
        )

        self._shown = None  # so that a refused pick goes back
        self._context.workspace.edit("Change assumption", partial(change_assumption, key=assumption.key, value=value))
