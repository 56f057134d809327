"""Drives a window with real mouse and key events."""

from PySide6.QtCore import QCoreApplication, QEvent, QPoint, QPointF, Qt
from PySide6.QtGui import QKeySequence, QMouseEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLabel, QWidget

from nvexplorer.ui.kit.worker import Worker
from nvexplorer.ui.machine.gallery import Gallery
from nvexplorer.ui.views.hits import screen_boxes

LEFT, NONE = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier


def settle(window):
    """Wait for the engine, the panels and the canvas."""
    QCoreApplication.processEvents()
    if not any(other.isVisible() for other in QApplication.topLevelWidgets() if other is not window):
        window.activateWindow()  # as a window manager would, once a menu or a dialog has closed
    for worker in window.findChildren(Worker):
        if not isinstance(worker.parent(), Gallery):
            worker.finish()
    window.canvas.settle()
    QCoreApplication.processEvents()


def box_of(window, name):
    return screen_boxes(window.canvas.diagram)[name]


def point(window, target):
    """A pixel of the canvas: the centre of a named thing, or the pair given."""
    x, y = box_of(window, target).centre if isinstance(target, str) else target
    return QPoint(round(x), round(y))


def click(window, target, modifier=NONE, button=LEFT):
    QTest.mouseClick(window.canvas, button, modifier, point(window, target))
    settle(window)


def drag(window, start, end, modifier=NONE, button=LEFT, midway=None):
    """`midway` is called with the button still down."""
    canvas, first, last = window.canvas, point(window, start), point(window, end)
    QTest.mouseMove(canvas, first)
    QTest.mousePress(canvas, button, modifier, first)
    for step in (1, 2, 3):
        at = QPointF(first + (last - first) * step / 3)
        QCoreApplication.sendEvent(
            canvas, QMouseEvent(QEvent.Type.MouseMove, at, at, Qt.MouseButton.NoButton, button, modifier)
        )
    if midway:
        midway()
    QTest.mouseRelease(canvas, button, modifier, last)
    settle(window)


def press(window, keys):
    """Type a shortcut such as `Ctrl+Z` at whatever has the keyboard."""
    QTest.keySequence(window.focusWidget() or window, QKeySequence(keys))
    settle(window)


def control(parent, name):
    """The visible widget with an accessible name."""
    return next(w for w in parent.findChildren(QWidget) if w.accessibleName() == name and w.isVisible())


def choose(choice, text):
    """Pick from a drop-down with the keyboard."""
    choice.showPopup()
    choice.view().setCurrentIndex(choice.model().index(choice.findText(text, Qt.MatchFlag.MatchStartsWith), 0))
    QTest.keyClick(choice.view(), Qt.Key.Key_Return)


def findings(window):
    """Open the Findings tab, and read it."""
    window.details.pick("Findings")
    settle(window)
    return " ".join(shown_text(window.details.diagnosis))


def shown_text(parent):
    return [label.text() for label in parent.findChildren(QLabel) if label.isVisibleTo(parent)]
