"""Drags data onto a widget."""

from PySide6.QtCore import QCoreApplication, QPointF, Qt
from PySide6.QtGui import QDragEnterEvent, QDragMoveEvent, QDropEvent


def send_drag(widget, kind, data, at):
    rest = Qt.DropAction.CopyAction, data, Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
    try:
        event = kind(QPointF(*at), *rest)
    except TypeError:  # older releases of Qt take whole pixels only, and newer ones warn of them
        event = kind(QPointF(*at).toPoint(), *rest)
    QCoreApplication.sendEvent(widget, event)


def drag_over(widget, data, at):
    for kind in (QDragEnterEvent, QDragMoveEvent):
        send_drag(widget, kind, data, at)


def drop_on(widget, data, at):
    for kind in (QDragEnterEvent, QDropEvent):
        send_drag(widget, kind, data, at)
