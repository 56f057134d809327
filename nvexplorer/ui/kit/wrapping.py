"""A label that wraps any text."""

import re

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QPaintEvent, QTextDocument, QTextOption
from PySide6.QtWidgets import QLabel


class WrappingLabel(QLabel):
    """Also breaks a word that is wider than the label, such as a hash, where `QLabel` would cut it off.

    A figure stays on one line with its unit.
    """

    def __init__(self) -> None:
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
        self._break_long_words()
        return super().heightForWidth(width)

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
