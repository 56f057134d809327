"""Offers the figures that can stand in braces, with their values, while one is being typed."""

import re
from collections.abc import Sequence

from PySide6.QtCore import QEvent, QObject, QPoint, Qt
from PySide6.QtGui import QKeyEvent, QTextCursor
from PySide6.QtWidgets import QHeaderView, QTextEdit, QTreeWidget, QTreeWidgetItem

from nvexplorer.drawing.slides.offers import Offer, on_offer
from nvexplorer.drawing.slides.wording import outline_of
from nvexplorer.ui.kit.widgets import named, with_role
from nvexplorer.ui.kit.worker import Worker
from nvexplorer.ui.state.context import Context

_BEGUN = re.compile(r"\{([\w./-]*)$")
_WIDTH_PX, _MOST_ROWS = 520, 7
_TAKING = (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Tab)
_MOVING = (Qt.Key.Key_Up, Qt.Key.Key_Down, Qt.Key.Key_PageUp, Qt.Key.Key_PageDown)


class Offers(QTreeWidget):
    """A list under the caret of `field`, which keeps the keyboard."""

    def __init__(self, field: QTextEdit, context: Context) -> None:
        super().__init__(field, columnCount=3)
        self.setRootIsDecorated(False)
        self.setHeaderHidden(True)
        self._field, self._context, self._worker = field, context, Worker(field)
        named(with_role(self, "offers"), "Figures")
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.header().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.setColumnWidth(0, 160)
        self.setColumnWidth(1, 110)
        self.hide()
        self.itemClicked.connect(self._take)
        field.cursorPositionChanged.connect(self._follow)
        field.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if watched is not self._field:
            return super().eventFilter(watched, event)
        if event.type() in (QEvent.Type.FocusOut, QEvent.Type.Hide):
            self.hide()
        if self.isHidden() or not isinstance(event, QKeyEvent):
            return False
        if event.key() not in (*_TAKING, *_MOVING, Qt.Key.Key_Escape):
            return False
        if event.type() is QEvent.Type.KeyPress:
            if event.key() in _TAKING:
                self._take()
            elif event.key() in _MOVING:
                self.keyPressEvent(event)
            else:
                self.hide()
        event.accept()
        return True

    def _begun(self) -> str | None:
        """What has been typed since an open brace."""
        cursor = self._field.textCursor()
        if cursor.hasSelection():
            return None
        cursor.movePosition(QTextCursor.MoveOperation.StartOfBlock, QTextCursor.MoveMode.KeepAnchor)
        begun = _BEGUN.search(cursor.selectedText()[-80:])
        return begun[1] if begun else None

    def _follow(self) -> None:
        begun, slide, talk = self._begun(), self._context.slides.slide, self._context.workspace.document
        self._worker.cancel()
        self.hide()
        if begun is not None and slide and self._field.hasFocus():
            self._worker.start(lambda: on_offer(slide, outline_of(talk), begun), self._offer, patience_s=0.05)

    def _offer(self, offers: Sequence[Offer]) -> None:
        self.clear()
        self.addTopLevelItems([QTreeWidgetItem([offer.blank, offer.value, offer.meaning]) for offer in offers])
        if offers and self._field.hasFocus():
            self._show_at_caret()

    def _show_at_caret(self) -> None:
        window, caret = self._field.window(), self._field.cursorRect()
        if self.parent() is not window:
            self.setParent(window)
        self.setCurrentIndex(self.model().index(0, 0))
        self.ensurePolished()
        height = min(self.topLevelItemCount(), _MOST_ROWS) * self.sizeHintForRow(0) + 2 * self.frameWidth()
        at = self._field.viewport().mapTo(window, caret.bottomLeft() + QPoint(-12, 6))
        top = at.y() if at.y() + height < window.height() else at.y() - height - caret.height() - 12
        self.setGeometry(max(min(at.x(), window.width() - _WIDTH_PX - 8), 0), top, _WIDTH_PX, height)
        self.show()
        self.raise_()

    def _take(self) -> None:
        if (begun := self._begun()) is not None and (item := self.currentItem()):
            cursor, moves = self._field.textCursor(), QTextCursor.MoveOperation
            cursor.movePosition(moves.PreviousCharacter, QTextCursor.MoveMode.KeepAnchor, len(begun))
            blank, is_closed = item.text(0), self._field.document().characterAt(cursor.selectionEnd()) == "}"
            self.hide()
            cursor.insertText(blank if blank.endswith(".") or is_closed else f"{blank}}}")
            if is_closed and not blank.endswith("."):
                self._field.moveCursor(moves.NextCharacter)
