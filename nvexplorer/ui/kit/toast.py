"""A message that lies over a widget for a moment."""

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QWidget

from nvexplorer.ui.kit.widgets import with_role
from nvexplorer.ui.kit.wrapping import WrappingLabel

_SHOWN_MS = 5000


class Toast(WrappingLabel):
    def __init__(self, over: QWidget) -> None:
        super().__init__()
        self._over, self._timer = over, QTimer(self, singleShot=True)
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setParent(over)
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        with_role(self, "refusal").hide()
        self._timer.timeout.connect(self.hide)

    def say(self, text: str) -> None:
        self.setText(text)
        width = min(self.fontMetrics().horizontalAdvance(text) + 44, self._over.width() - 40, 620)
        self.setGeometry((self._over.width() - width) // 2, 10, width, self.heightForWidth(width))
        self.show()
        self.raise_()
        self._timer.start(_SHOWN_MS + 30 * len(text))
