"""A message that shows for a moment, next to what it is about and never over it."""

from PySide6.QtCore import QPoint, QRect, Qt, QTimer
from PySide6.QtWidgets import QWidget

from nvexplorer.ui.kit.widgets import with_role
from nvexplorer.ui.kit.wrapping import WrappingLabel

_SHOWN_MS = 5000


class Toast(WrappingLabel):
    """It lies under `subject`, or above it if there is no room or the keyboard is there."""

    def __init__(self, subject: QWidget) -> None:
        super().__init__()
        self._subject, self._timer = subject, QTimer(self, singleShot=True)
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setParent(subject)
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        with_role(self, "toast").hide()
        self._timer.timeout.connect(self.hide)

    def say(self, text: str) -> None:
        window = self._subject.window()
        self.setParent(window)
        self.setText(text)
        subject, focused = _area(self._subject), window.focusWidget()
        width = min(self.fontMetrics().horizontalAdvance(text) + 44, subject.width() - 16)
        box = QRect(subject.center().x() - width // 2, subject.bottom() + 1, width, self.heightForWidth(width))
        if box.bottom() > window.height() or (focused and box.intersects(_area(focused))):
            box.moveTop(max(subject.top() - box.height(), 0))
        self.setGeometry(box)
        self.setVisible(self._subject.isVisibleTo(window))
        self.raise_()
        self._timer.start(_SHOWN_MS + 30 * len(text))


def _area(widget: QWidget) -> QRect:
    return QRect(widget.mapTo(widget.window(), QPoint()), widget.size())
