"""The sidebar's Slides tab."""

from collections.abc import Callable

from PySide6.QtCore import QEvent, QModelIndex, QPoint, QSignalBlocker, Qt, Signal
from PySide6.QtGui import QDropEvent, QKeyEvent
from PySide6.QtWidgets import QListWidget, QWidget

from nvexplorer.ui.kit.drafts import commit_drafts
from nvexplorer.ui.kit.widgets import button, column, framed, label, row
from nvexplorer.ui.present.slide_list import SlideList, Thumbnails
from nvexplorer.ui.slides.view import typed
from nvexplorer.ui.state.capture import ADD_SLIDE_KEYS
from nvexplorer.ui.state.context import Context

_HOW = "Start a slide from a layout, or from what the canvas shows now: the machine, the view and the traffic."


class _Sortable(SlideList):
    """It only reports what the user asks for. The list changes when the document does."""

    moved = Signal(int)
    deleted = Signal()

    def dropEvent(self, event: QDropEvent) -> None:
        at = event.position().toPoint()
        over: QModelIndex = self.indexAt(at)
        gap = over.row() + (at.y() > self.visualRect(over).center().y()) if over.isValid() else self.count()
        event.ignore()
        self.moved.emit(gap - (gap > self.currentRow()))

    def event(self, event: QEvent) -> bool:
        # The window's keys would act on the machine or on an element instead.
        if isinstance(event, QKeyEvent) and (event.key() in (Qt.Key.Key_Delete, Qt.Key.Key_Backspace) or typed(event)):
            if event.type() is QEvent.Type.KeyPress and not typed(event):
                self.deleted.emit()
            event.accept()
            return True
        return super().event(event)


class SlidesPanel(QWidget):
    """`run` runs a command of the Talk menu by its id."""

    menu_requested = Signal(QPoint)
    entered = Signal()

    def __init__(self, context: Context, thumbnails: Thumbnails, run: Callable[[str], object]) -> None:
        super().__init__()
        self._context = context
        self.slides = slides = _Sortable(thumbnails, context.workspace.document, context.preferences.style, 12)
        slides.setDragDropMode(QListWidget.DragDropMode.InternalMove)
        slides.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.new = button("New slide", lambda: run("new_slide"), tip="Choose a layout (Ctrl+Enter)")
        add = button(
            "From canvas", lambda: run("add_slide"), tip=f"Add a slide of the machine as it is shown ({ADD_SLIDE_KEYS})"
        )
        self._empty = framed(
            column(
                label(_HOW, "dim", wraps=True),
                10,
                button("Present the built-in talk", lambda: run("present_builtin_talk")),
                button("Start from the built-in talk", lambda: run("add_builtin_talk")),
                10,
                button("Present the lecture", lambda: run("present_lecture"), tip="What each collective does, and how"),
                button("Start from the lecture", lambda: run("add_lecture")),
                None,
                margins=(8, 6, 9, 0),
            )
        )
        self.setLayout(column(row(self.new, add, margins=(8, 0, 9, 0)), slides, self._empty, margins=(8, 10, 3, 0)))
        slides.currentRowChanged.connect(self._choose)
        slides.itemActivated.connect(self.entered)
        slides.deleted.connect(lambda: run("delete_slide"))
        slides.customContextMenuRequested.connect(lambda at: self.menu_requested.emit(slides.mapToGlobal(at)))
        context.workspace.changed.connect(self._follow)
        context.slides.changed.connect(self._follow)
        context.preferences.changed.connect(self._follow)
        self._follow()

    def _choose(self, index: int) -> None:
        if commit_drafts(self) and index >= 0:
            self._context.slides.choose(index)
        self._follow()

    def _follow(self) -> None:
        document, slides = self._context.workspace.document, self.slides
        preferences = self._context.preferences
        with QSignalBlocker(slides):
            slides.show_talk(document, preferences.style, preferences.slide_style(document))
            slides.setCurrentRow(self._context.slides.index)
        slides.thumbnails.keep_only(document.slides)
        slides.setVisible(bool(document.slides))
        self._empty.setVisible(not document.slides)
