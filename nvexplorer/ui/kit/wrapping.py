"""A label and a drop-down that wrap their text, where Qt's own would cut it off."""

import re

from PySide6.QtCore import QEvent, QRect, QSize, Qt
from PySide6.QtGui import QPaintEvent, QTextDocument, QTextOption
from PySide6.QtWidgets import QComboBox, QLabel, QStyle, QStyleOptionComboBox, QStylePainter

_CHOICE_LEFT_PX, _CHOICE_RIGHT_PX = 10, 22  # around the text of a drop-down
_LEAST_CHOICE_PX, _MOST_CHOICE_PX, _MOST_CHOICE_LINES = 72, 280, 3
_WRAPPED = Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextWordWrap
_KEPT_HEIGHTS = 16


class WrappingLabel(QLabel):
    """Also breaks a word that is wider than the label, such as a hash, where `QLabel` would cut it off.

    A figure stays on one line with its unit.
    """

    def __init__(self) -> None:
        self._heights: dict[tuple[str, int], int] = {}  # nested layouts ask for the same ones dozens of times
        super().__init__(wordWrap=True)
        self._text = ""
        self.setMinimumWidth(1)  # or one long word would widen its panel
        self.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)

    def text(self) -> str:
        return self._text

    def setText(self, text: str) -> None:
        self._text = text
        joined = re.sub(r"(?<=\d) (?=(%|[KMGT]i?B|[mµ]s)(?!\w))", "\N{NO-BREAK SPACE}", text)
        super().setText(re.sub(r"(?<=B/)(?=s\b)", "\N{WORD JOINER}", joined))

    def heightForWidth(self, width: int) -> int:
        if (key := (self.text(), width)) not in self._heights:
            if len(self._heights) > _KEPT_HEIGHTS:
                self._heights.clear()
            self._break_long_words()
            self._heights[key] = super().heightForWidth(width)
        return self._heights[key]

    def changeEvent(self, event: QEvent) -> None:
        self._heights.clear()
        super().changeEvent(event)

    def sizeHint(self) -> QSize:
        self._break_long_words()
        return super().sizeHint()

    def paintEvent(self, event: QPaintEvent) -> None:
        self._break_long_words()
        super().paintEvent(event)

    def _break_long_words(self) -> None:
        """A selectable label keeps its text in a document, and resets the wrap mode when it next measures a change."""
        super().sizeHint()
        document, mode = self.findChild(QTextDocument), QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere
        if document and (option := document.defaultTextOption()).wrapMode() != mode:
            option.setWrapMode(mode)
            document.setDefaultTextOption(option)


class WrappingComboBox(QComboBox):
    """As wide as the value that it shows. A `compact` one can be narrower, and then wraps the value."""

    def __init__(self, compact: bool) -> None:
        super().__init__()
        self._compact = compact
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.currentTextChanged.connect(self.updateGeometry)

    @property
    def _text(self) -> str:
        return self.currentText() or self.placeholderText()

    def sizeHint(self) -> QSize:
        metrics = self.fontMetrics()
        width = metrics.horizontalAdvance(self._text) + _CHOICE_LEFT_PX + _CHOICE_RIGHT_PX + 4
        lines = round(self._text_size().height() / metrics.lineSpacing()) if self._compact and self.isVisible() else 1
        more_px = (min(max(lines, 1), _MOST_CHOICE_LINES) - 1) * metrics.lineSpacing()
        return QSize(min(width, _MOST_CHOICE_PX), super().sizeHint().height() + more_px)

    def minimumSizeHint(self) -> QSize:
        hint = self.sizeHint()
        return QSize(min(hint.width(), _LEAST_CHOICE_PX), hint.height()) if self._compact else hint

    @property
    def is_cut(self) -> bool:
        room, size = self._room(), self._text_size()
        return size.width() > room.width() or size.height() > room.height()

    def _room(self) -> QRect:
        return self.rect().adjusted(_CHOICE_LEFT_PX, 2, -_CHOICE_RIGHT_PX, -2)

    def _text_size(self) -> QSize:
        return self.fontMetrics().boundingRect(self._room(), _WRAPPED, self._text).size()

    def event(self, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.Resize, QEvent.Type.Show):
            self.updateGeometry()
        return super().event(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.isEditable():
            return super().paintEvent(event)
        self.initStyleOption(option := QStyleOptionComboBox())
        room, text = self._room(), self._text
        if self.is_cut:
            text = self.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, room.width())
        with (painter := QStylePainter(self)):
            painter.drawComplexControl(QStyle.ComplexControl.CC_ComboBox, option)
            painter.drawText(room, _WRAPPED, text)
        return None

    def showPopup(self) -> None:
        view = self.view()
        widest = max((self.fontMetrics().horizontalAdvance(self.itemText(n)) for n in range(self.count())), default=0)
        view.setMinimumWidth(min(widest + 44, self.screen().availableSize().width() // 2))
        super().showPopup()
