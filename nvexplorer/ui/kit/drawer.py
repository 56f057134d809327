"""The tabs under the canvas, hidden until one is asked for. Each is made then, so start-up pays for none."""

from collections.abc import Callable

from PySide6.QtCore import Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QSplitter, QStackedWidget, QTabBar, QWidget

from nvexplorer.ui.kit.widgets import button, column, named, row, with_role

_OPEN_PX = 270
_ROOMY_PX = 860
_TIGHT_TABS = "QTabBar::tab:!first { margin-left: 8px; }"  # so that all of them fit a window of 1280 px


class Drawer(QWidget):
    toggled = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._factories: dict[str, Callable[[], QWidget]] = {}
        self._made: dict[str, QWidget] = {}
        self._heights_px: dict[str, int] = {}
        self._tabs, self._pages = named(QTabBar(expanding=False), "Charts"), QStackedWidget()
        hide = button("Hide", self.close_tab, "chip")
        self.setLayout(column(row(self._tabs, None, hide, margins=(0, 0, 10, 0)), self._pages, gap=0))
        self._tabs.currentChanged.connect(lambda index: self._open_at(index) if self.current else None)
        with_role(self, "panel")
        self.close_tab()

    @property
    def current(self) -> QWidget | None:
        """The open tab's widget, or None while the drawer is folded."""
        return None if self.isHidden() else self._pages.currentWidget()

    @property
    def titles(self) -> list[str]:
        return list(self._factories)

    def resizeEvent(self, event: QResizeEvent) -> None:
        sheet = _TIGHT_TABS if self.width() < _ROOMY_PX else ""
        if sheet != self._tabs.styleSheet():
            self._tabs.setStyleSheet(sheet)

    def add(self, title: str, factory: Callable[[], QWidget], height_px: int = _OPEN_PX) -> None:
        if title in self._factories:
            return
        self._factories[title], self._heights_px[title] = factory, height_px
        self._tabs.addTab(title)

    def remove(self, title: str) -> None:
        """Its widget is kept, for when the tab is added again."""
        if self.current is self._made.get(title):
            self.close_tab()
        index = list(self._factories).index(title)
        del self._factories[title]
        self._tabs.removeTab(index)

    def open_tab(self, title: str) -> QWidget:
        if title not in self._made:
            self._made[title] = self._factories[title]()
            self._pages.addWidget(self._made[title])
        was_open = self.current is not None
        self._pages.setCurrentWidget(self._made[title])
        self._tabs.setCurrentIndex(list(self._factories).index(title))
        if not was_open:
            self._set_open(True)
        return self._made[title]

    def close_tab(self) -> None:
        self._set_open(False)

    def toggle(self) -> None:
        self.close_tab() if self.current else self._open_at(self._tabs.currentIndex())

    def take_room_in(self, splitter: QSplitter) -> None:
        if self.current:
            height_px = self._heights_px[self.titles[self._tabs.currentIndex()]]
            splitter.setSizes([splitter.height() - height_px, height_px])

    def _open_at(self, index: int) -> None:
        if index >= 0:
            self.open_tab(list(self._factories)[index])

    def _set_open(self, is_open: bool) -> None:
        self.setVisible(is_open)
        self.toggled.emit()
