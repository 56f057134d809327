"""Pages that fold away, with a bar of tabs that stays in sight elsewhere."""

from collections.abc import Callable, Mapping

from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtWidgets import QStackedWidget, QTabBar, QWidget

from nvexplorer.ui.kit.widgets import named, with_role


class Sidebar(QStackedWidget):
    """A click on the open tab folds it. Each page is made when it is first opened."""

    chosen = Signal()  # the user has opened a tab, or folded it

    def __init__(self, factories: Mapping[str, Callable[[], QWidget]]) -> None:
        super().__init__()
        self._factories, self._made = factories, dict[str, QWidget]()
        self.tabs = named(QTabBar(expanding=False, usesScrollButtons=False), "Sidebar", "Click again to fold it away")
        for title in factories:
            self.tabs.addTab(title)
        self.tabs.tabBarClicked.connect(self._click)
        self.tabs.currentChanged.connect(lambda _: self._choose(self.title))
        with_role(self, "panel")
        self.fold()

    @property
    def title(self) -> str:
        """Of the current tab, also while it is folded."""
        return self.tabs.tabText(self.tabs.currentIndex())

    def open_tab(self, title: str) -> None:
        if title not in self._made:
            self._made[title] = self._factories[title]()
            self.addWidget(self._made[title])
        self.setCurrentWidget(self._made[title])
        with QSignalBlocker(self.tabs):
            self.tabs.setCurrentIndex(list(self._factories).index(title))
        with_role(self.tabs, "")
        self.show()

    def fold(self) -> None:
        with_role(self.tabs, "folded")
        self.hide()

    def toggle(self) -> None:
        self.open_tab(self.title) if self.isHidden() else self.fold()
        self.chosen.emit()

    def _click(self, index: int) -> None:
        if index == self.tabs.currentIndex():
            self.toggle()

    def _choose(self, title: str) -> None:
        self.open_tab(title)
        self.chosen.emit()
