"""A message that shows for a moment, next to what it is about and never over it."""

from PySide6.QtCore import QEvent, QObject, QPoint, QRect, Qt, QTimer
from PySide6.QtWidgets import QWidget

from nvexplorer.ui.kit.widgets import with_role
from nvexplorer.ui.kit.wrapping import WrappingLabel

_SHOWN_MS, _MARGIN_PX = 5000, 8
_MOVES = (QEvent.Type.Resize, QEvent.Type.Show, QEvent.Type.Hide)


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
        subject.installEventFilter(self)

    def say(self, text: str) -> None:
        self.setParent(self._subject.window())
        self.setText(text)
        self._timer.start(_SHOWN_MS + 30 * len(text))
        self._place()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """It comes, goes and moves with its subject."""
        if event.type() in _MOVES and self._timer.isActive():
            QTimer.singleShot(0, self, self._place)  # once the layout has settled
        return False

    def _place(self) -> None:
        window = self._subject.window()
        subject, focused = _area(self._subject), window.focusWidget()
        width = subject.width() - 2 * _MARGIN_PX
        box = QRect(subject.left() + _MARGIN_PX, subject.bottom() + 1, width, self.heightForWidth(width))
        if box.bottom() > window.height() or (focused and box.intersects(_area(focused))):
            box.moveTop(max(subject.top() - box.height(), 0))
        self.setGeometry(box)
        self.setVisible(self._timer.isActive() and self._subject.isVisibleTo(window))
        self.raise_()


def _area(widget: QWidget) -> QRect:
    return QRect(widget.mapTo(widget.window(), QPoint()), widget.size())
