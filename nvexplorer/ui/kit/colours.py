"""The one field for a colour: type it as hex, or pick it from the swatch's menu."""

import re
from collections.abc import Mapping
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QIcon, QKeyEvent, QPixmap
from PySide6.QtWidgets import QColorDialog, QLineEdit, QMenu

from nvexplorer.drawing.graphics.geometry import Box
from nvexplorer.drawing.graphics.shapes import Rect
from nvexplorer.drawing.graphics.theme import themes
from nvexplorer.painting.painter import painted
from nvexplorer.support.errors import InputError
from nvexplorer.ui.kit.drafts import FieldDraft, FieldEdit
from nvexplorer.ui.kit.widgets import named

_NAMES = ("Green", "Blue", "Orange", "Violet", "Pink", "Teal", "Yellow", "Grey")  # of the dark theme's series
_SWATCH_PX, _SWATCH_EDGE = 16, "#808890"


def parse_colour(text: str) -> str:
    """`#rrggbb` from that, or from `RRGGBB` or `#rgb`. Nothing, from nothing."""
    if not (digits := re.fullmatch(r"(?:#?([0-9a-f]{6}|[0-9a-f]{3}))?", text.strip().lower())):
        raise InputError(f"{text[:40]!r} is not a colour. Write it like #6cb6ff.")
    return "#" + "".join(digit * (6 // len(digits[1])) for digit in digits[1]) if digits[1] else ""


class ColourField(QLineEdit):
    """`edit` is given `#rrggbb`, or nothing for the automatic colour. A `colour` of None stands for several.

    With `live`, it is made as soon as six digits are typed.
    """

    def __init__(
        self,
        name: str,
        colour: str | None,
        edit: FieldEdit,
        choices: Mapping[str, str] | None = None,
        live: bool = False,
    ) -> None:
        super().__init__()
        self._choices = dict(zip(_NAMES, themes()["dark"].series, strict=True)) if choices is None else choices
        self._swatch = self.addAction(QIcon(), QLineEdit.ActionPosition.LeadingPosition)
        self._swatch.triggered.connect(self._offer)
        parsed = FieldEdit(edit.edit, edit.label, lambda document, text: edit.change(document, parse_colour(text)))
        self._draft = FieldDraft.of_line(self, parsed)
        if live:
            self.textEdited.connect(lambda text: re.fullmatch(r"#?[0-9a-fA-F]{6}", text) and self._draft.commit())
        named(self, name, "Type a colour like #6cb6ff, or click the swatch")
        self.show_colour(colour)

    def show_colour(self, colour: str | None, automatic: str = "") -> None:
        """`automatic` is the colour that an empty field stands for."""
        self._shown = colour or automatic
        self._swatch.setIcon(_swatch(self._shown))
        self.setPlaceholderText("Several" if colour is None else "Automatic")
        if not self._draft.is_pending and self.text() != (colour or ""):
            self.setText(colour or "")

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Down:
            self._offer()
        else:
            super().keyPressEvent(event)

    def _offer(self) -> None:
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        for name, colour in {"Automatic": "", **self._choices}.items():
            menu.addAction(_swatch(colour), name, partial(self._take, colour))
        menu.addSeparator()
        menu.addAction("Other…", self._ask)
        menu.popup(self.mapToGlobal(self.rect().bottomLeft()))

    def _ask(self) -> None:
        dialog = QColorDialog(QColor(self._shown or "#ffffff"), self)
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.colorSelected.connect(lambda colour: self._take(colour.name()))
        dialog.open()

    def _take(self, colour: str) -> None:
        self.setText(colour)
        self._draft.begin()
        self._draft.commit()


def _swatch(colour: str) -> QIcon:
    square = Rect(Box(1, 1, _SWATCH_PX - 2, _SWATCH_PX - 2), 4, colour, _SWATCH_EDGE, dashed=not colour)
    return QIcon(QPixmap.fromImage(painted([square], _SWATCH_PX, _SWATCH_PX, 3)))
