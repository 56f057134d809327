"""Edits slides with real mouse and key events."""

from PySide6.QtCore import QCoreApplication, QEvent, QPointF, Qt
from PySide6.QtGui import QContextMenuEvent, QMouseEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractScrollArea, QApplication

from tests.ui.driving import LEFT, NONE, control, press, settle


class Editing:
    def __init__(self, window):
        self.window, self.editor, self.view = window, window.talk.editor, window.talk.editor.view
        self.workspace = window.context.workspace
        self.settle()

    @property
    def slide(self):
        return self.window.context.slides.slide

    def settle(self):
        settle(self.window)
        self.view.settle()
        QCoreApplication.processEvents()
        return self

    def show(self):
        self.window.talk.show_slide()
        return self.settle()

    def shown(self, name):
        return next((element for element in self.view.elements if element.id == name), None)

    def pixel(self, target):
        """Of an element's middle, or of a point of the page."""
        return self.view.pixel_of(self.shown(target).box.centre if isinstance(target, str) else target)

    def click(self, target):
        QTest.mouseClick(self.view, LEFT, NONE, self.pixel(target))
        return self.settle()

    def double_click(self, target):
        QTest.mouseDClick(self.click(target).view, LEFT, NONE, self.pixel(target))
        return self.settle()

    def right_click(self, target):
        at = self.pixel(target)
        QTest.mouseClick(self.view, Qt.MouseButton.RightButton, NONE, at)
        if not QApplication.activePopupWidget():
            QApplication.sendEvent(self.view, QContextMenuEvent(QContextMenuEvent.Reason.Mouse, at, at))
        return self

    def drag(self, start, end, modifier=NONE):
        first, last = self.pixel(start), QPointF(self.pixel(end))
        QTest.mousePress(self.view, LEFT, modifier, first)
        move = QMouseEvent(QEvent.Type.MouseMove, last, last, Qt.MouseButton.NoButton, LEFT, modifier)
        QApplication.sendEvent(self.view, move)
        self.view.repaint()
        QTest.mouseRelease(self.view, LEFT, modifier, last.toPoint())
        return self.settle()

    def push(self, name):
        widget = control(self.window, name)
        QTest.mouseClick(widget.viewport() if isinstance(widget, QAbstractScrollArea) else widget, LEFT)
        return self.settle()

    def pick(self, text, of_button=None):
        """From the open menu, or from that of a button."""
        if of_button:
            control(self.window, of_button).menu().popup(self.window.pos())
        menu = QApplication.activePopupWidget()
        action = next(action for action in menu.actions() if action.text().startswith(text))
        QTest.mouseClick(menu, LEFT, NONE, menu.actionGeometry(action).center())
        return self.settle()

    def press(self, *keys):
        for key in keys:
            press(self.window, key)
            self.settle()
        return self

    def type(self, text):
        for character in text:
            keys = {"\n": Qt.Key.Key_Return, "\t": Qt.Key.Key_Tab}
            QTest.keyClick(self.window.focusWidget(), keys.get(character, character))
        return self.settle()
