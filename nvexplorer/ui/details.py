"""The right panel: the result above, and the selection, the findings or the machine below. Each scrolls alone."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QSplitter, QStackedWidget, QTabBar, QWidget

from nvexplorer.ui.canvas.canvas import Canvas
from nvexplorer.ui.canvas.hint import Hint
from nvexplorer.ui.diagnosis.examination import Examination
from nvexplorer.ui.diagnosis.panel import DiagnosisPanel
from nvexplorer.ui.kit.widgets import column, framed, label, named, scrolling, with_role
from nvexplorer.ui.machine.facts import MachinePanel
from nvexplorer.ui.machine.inspector import Inspector
from nvexplorer.ui.traffic.result import ResultPanel

MACHINE, SELECTION, FINDINGS = _TITLES = "Machine", "Selection", "Findings"
_MARGINS = (16, 12, 12, 12)
_PANES_PX, _LEAST_PX = [330, 300], 150


class Details(QSplitter):
    """A selection brings its tab to the front. When it ends, the tab that was there comes back."""

    def __init__(self, canvas: Canvas, examination: Examination) -> None:
        super().__init__(Qt.Orientation.Vertical, handleWidth=1, childrenCollapsible=False)
        context = canvas.context
        self._workspace, self._examination = context.workspace, examination
        self.result, self.inspector, self.machine = ResultPanel(context), Inspector(canvas), MachinePanel(context)
        self.diagnosis, self.hint = DiagnosisPanel(context, examination), Hint(context)
        self._picked: str | None = None  # by the user, for while nothing is selected
        self._count = 0
        self._tabs, self._pages = named(QTabBar(expanding=False, usesScrollButtons=False), "Details"), QStackedWidget()
        pages: tuple[tuple[QWidget, ...], ...] = (self.hint, self.machine), (self.inspector,), (self.diagnosis,)
        for title, widgets in zip(_TITLES, pages, strict=True):
            self._tabs.addTab(title)
            self._pages.addWidget(scrolling(*widgets, margins=_MARGINS, gap=12))
        self._badge = label(role="badge", weight=650, size_px=11)
        self._badge.setParent(self._tabs)
        self._badge.hide()
        self._badge.setAlignment(Qt.AlignmentFlag.AlignCenter)
        for pane in (scrolling(self.result, margins=_MARGINS), framed(column(self._tabs, self._pages, gap=0))):
            pane.setMinimumHeight(_LEAST_PX)
            self.addWidget(pane)
        self.setStretchFactor(0, 1)
        self.setStretchFactor(1, 2)
        self.setSizes(_PANES_PX)
        with_role(self, "panel")
        self._tabs.currentChanged.connect(self._pages.setCurrentIndex)
        self._tabs.tabBarClicked.connect(lambda index: self.pick(_TITLES[index]) if index >= 0 else None)
        self.diagnosis.wanted.connect(lambda: self.pick(FINDINGS))
        self.hint.wanted.connect(lambda: self.pick(MACHINE))
        self._workspace.opened.connect(self._start_over)
        self._workspace.selection_changed.connect(self._follow_selection)
        examination.changed.connect(self._count_findings)
        self._count_findings()
        self._start_over()

    @property
    def title(self) -> str:
        return _TITLES[self._tabs.currentIndex()]

    def pick(self, title: str) -> None:
        self._picked = self._picked if title == SELECTION else title
        self._tabs.setCurrentIndex(_TITLES.index(title))

    def _start_over(self) -> None:
        self._picked = None
        self._rest()

    def _rest(self) -> None:
        if not self._workspace.selection:
            has_findings = self._count or self._workspace.document.survey
            self._tabs.setCurrentIndex(_TITLES.index(self._picked or (FINDINGS if has_findings else MACHINE)))

    def _follow_selection(self) -> None:
        """A finding that selects its devices stays in sight."""
        if self._workspace.selection and not self.diagnosis.is_selecting:
            self.pick(SELECTION)
        self._rest()

    def _count_findings(self) -> None:
        examination = self._examination
        count = len(examination.findings) + len(examination.checks)
        if examination.is_done and count != self._count:
            self._count = count
            self._badge.setText(f"{count:,}")
            self._badge.adjustSize()
            badge = self._badge if count else None
            self._tabs.setTabButton(_TITLES.index(FINDINGS), QTabBar.ButtonPosition.RightSide, badge)
            self._rest()
