"""Small widgets that every panel uses. Whatever they show stays plain text."""

from collections.abc import Callable, Iterable, Mapping
from html import escape
from typing import Any, TypeVar

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, Qt, QTimer
from PySide6.QtWidgets import (
    QApplication,
    QBoxLayout,
    QCheckBox,
    QDoubleSpinBox,
    QFrame,
    QGridLayout,
    QHBoxLayout,
    QLabel,
    QLayout,
    QLineEdit,
    QListView,
    QPushButton,
    QScrollArea,
    QSizePolicy,
    QVBoxLayout,
    QWidget,
)

from nvexplorer.painting.fonts import font
from nvexplorer.ui.kit.drafts import FieldDraft, FieldEdit, commit_drafts, pending_drafts
from nvexplorer.ui.kit.styling import TEXT_PX
from nvexplorer.ui.kit.wrapping import WrappingComboBox, WrappingLabel

_CLICK_POLL_MS = 20

AnyWidget = TypeVar("AnyWidget", bound=QWidget)
ModelIndex = QModelIndex | QPersistentModelIndex
LayoutItem = QWidget | QLayout | int | None  # a number is a gap; None stretches


def with_role(widget: AnyWidget, role: str) -> AnyWidget:
    """Give a widget one of the looks of the style sheet."""
    if widget.property("role") != role:
        widget.setProperty("role", role)
        widget.setAttribute(Qt.WidgetAttribute.WA_StyledBackground)
        if widget.testAttribute(Qt.WidgetAttribute.WA_WState_Polished):
            widget.style().unpolish(widget)
            widget.style().polish(widget)
    return widget


def named(widget: AnyWidget, name: str, tip: str = "") -> AnyWidget:
    """Give a widget its name for screen readers, and a tooltip."""
    widget.setAccessibleName(name)
    widget.setToolTip(f"<p>{escape(tip)}</p>" if tip else "")
    return widget


def label(text: str = "", role: str = "", weight: int = 400, size_px: int = TEXT_PX, wraps: bool = False) -> QLabel:
    result = WrappingLabel() if wraps else QLabel()
    result.setTextFormat(Qt.TextFormat.PlainText)
    result.setText(text)
    result.setFont(font(weight, size_px))
    return with_role(result, role)


def heading(text: str) -> QLabel:
    return label(text.upper(), "heading", 650, 11, wraps=True)


def button(
    text: str, on_click: Callable[[], object], role: str = "", tip: str = "", checkable: bool = False
) -> QPushButton:
    def click() -> None:
        if commit_drafts(result):
            on_click()
        elif checkable:
            result.toggle()  # back, since nothing was done

    result = QPushButton(text.replace("&", "&&"))
    result.setCheckable(checkable)
    result.setAutoDefault(False)
    result.setFocusPolicy(Qt.FocusPolicy.TabFocus)  # a click leaves the keyboard with the canvas
    result.clicked.connect(click)
    return named(with_role(result, role), text, tip)


def check_box(text: str, checked: bool, on_change: Callable[[bool], object], tip: str = "") -> QCheckBox:
    result = QCheckBox(text)
    result.setChecked(checked)
    result.clicked.connect(lambda: on_change(result.isChecked()))
    return named(result, text, tip)


def text_field(name: str, text: str, edit: FieldEdit, placeholder: str = "") -> QLineEdit:
    """It makes its edit when the user has finished changing the text."""
    field = QLineEdit(text, placeholderText=placeholder)
    field.setCursorPosition(0)
    FieldDraft.of_line(field, edit)
    return named(field, name)


class _Number(QDoubleSpinBox):
    def report_to(self, on_change: Callable[[float], object]) -> None:
        """A number that is refused is not kept: the refusal is announced, and the field shows the old one again."""

        def accept() -> str:
            self.interpretText()
            return ""

        def change(document: object) -> object:
            value, is_number = self.locale().toDouble(self.cleanText())
            is_usable = is_number and self.minimum() <= value <= self.maximum()
            return on_change.change(document, value) if is_usable and isinstance(on_change, FieldEdit) else document

        draft = FieldDraft(self, self.text, accept, change)
        self.lineEdit().textEdited.connect(draft.begin)
        self.valueChanged.connect(on_change)
        self.valueChanged.connect(draft.end)
        self.editingFinished.connect(draft.end)

    def textFromValue(self, value: float) -> str:
        text = super().textFromValue(value)
        return text.rstrip("0").rstrip(self.locale().decimalPoint()) if self.decimals() else text

    def wheelEvent(self, event: Any) -> None:
        event.ignore()  # scrolling a panel must not edit what passes under the pointer


def number_field(
    name: str,
    value: float,
    on_change: Callable[[float], object] | None,
    least: float,
    most: float,
    decimals: int = 0,
    suffix: str = "",
    step: float = 1.0,
) -> QDoubleSpinBox:
    field = _Number(decimals=decimals, suffix=suffix, singleStep=step)
    field.setKeyboardTracking(on_change is None)
    field.setCorrectionMode(QDoubleSpinBox.CorrectionMode.CorrectToNearestValue)
    field.setRange(least, most)
    field.setValue(value)
    field.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
    field.setMinimumWidth(70)
    if on_change:
        field.report_to(on_change)
    return named(field, name)


class Choice(WrappingComboBox):
    """A drop-down of labelled values. `on_pick` is called when the user picks one, never by `offer`."""

    def __init__(
        self, name: str, on_pick: Callable[[Any], object] | None = None, tip: str = "", compact: bool = False
    ) -> None:
        super().__init__(compact)
        self._values: list[Any] = []
        self.setView(QListView())
        self.setMaxVisibleItems(20)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        named(self, name, tip)
        if on_pick:
            self.activated.connect(lambda index: on_pick(self._values[index]) if index < len(self._values) else None)

    def offer(self, labels: Mapping[Any, str], current: object = None) -> "Choice":
        if list(labels) != self._values or list(labels.values()) != list(map(self.itemText, range(self.count()))):
            self._values = list(labels)
            self.clear()
            self.addItems(list(labels.values()))
        self.setCurrentIndex(self._values.index(current) if current in self._values else -1)
        return self

    @property
    def value(self) -> Any:
        return self._values[self.currentIndex()] if self.currentIndex() >= 0 else None

    def wheelEvent(self, event: Any) -> None:
        event.ignore()  # scrolling a panel must not edit what passes under the pointer


def row(*items: LayoutItem, gap: int = 8, margins: tuple[int, int, int, int] = (0, 0, 0, 0)) -> QBoxLayout:
    return _filled(QHBoxLayout(), items, gap, margins)


def column(*items: LayoutItem, gap: int = 8, margins: tuple[int, int, int, int] = (0, 0, 0, 0)) -> QBoxLayout:
    return _filled(QVBoxLayout(), items, gap, margins)


def _filled(
    layout: QBoxLayout, items: Iterable[LayoutItem], gap: int, margins: tuple[int, int, int, int]
) -> QBoxLayout:
    layout.setSpacing(gap)
    layout.setContentsMargins(*margins)
    for item in items:
        if item is None:
            layout.addStretch()
        elif isinstance(item, int):
            layout.addSpacing(item)
        elif isinstance(item, QWidget):
            layout.addWidget(item)
        else:
            layout.addLayout(item)
    return layout


def framed(layout: QLayout, role: str = "") -> QFrame:
    frame = QFrame()
    frame.setLayout(layout)
    return with_role(frame, role)


def table(rows: Iterable[tuple[str, str | QWidget]]) -> QGridLayout:
    """Dim names on the left; values, or the widgets that edit them, on the right."""
    grid = QGridLayout()
    grid.setContentsMargins(0, 0, 0, 0)
    grid.setHorizontalSpacing(10)
    grid.setVerticalSpacing(6)
    grid.setColumnStretch(1, 1)
    for index, (name, value) in enumerate(rows):
        cell = label(value, wraps=True) if isinstance(value, str) else value
        if isinstance(cell, QLabel):
            cell.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        cell.setAccessibleName(cell.accessibleName() or (f"{name}: {value}" if isinstance(value, str) else name))
        if name:
            grid.addWidget(label(name, "dim"), index, 0)
        grid.addWidget(cell, index, 1 if name else 0, 1, 1 if name else 2)
    return grid


class Refilled(QWidget):
    """A column whose contents are made anew whenever what it shows changes."""

    def __init__(self) -> None:
        super().__init__()
        self._outer = column()
        self._content = QWidget()
        self._outer.addWidget(self._content)
        self._waiting: QWidget | None = None
        self._click_timer = QTimer(self, singleShot=True, interval=_CLICK_POLL_MS)
        self._click_timer.timeout.connect(self._show_after_click)
        self.setLayout(self._outer)

    def fill(self, *items: LayoutItem, gap: int = 10) -> None:
        """While something is being typed in the old contents, the new ones wait for that to end."""
        if self._waiting:
            self._waiting.deleteLater()
        self._waiting = framed(column(*items, gap=gap))
        self._waiting.setParent(self)
        self._waiting.hide()
        for draft in self._waiting.findChildren(FieldDraft):
            draft.ended.connect(self._show_after_click)
        self._show_waiting()

    def _show_after_click(self) -> None:
        """The click that ended the typing may be on one of the old controls, which must stay until it has acted."""
        if QApplication.mouseButtons() or QApplication.activePopupWidget():
            self._click_timer.start()
        else:
            self._show_waiting()

    def _show_waiting(self) -> None:
        """The keyboard stays on the control of the same name."""
        if self._waiting is None or self._click_timer.isActive() or pending_drafts(self._content):
            return
        focused = self._content.focusWidget()
        name = focused.accessibleName() if focused and focused.hasFocus() else None
        old, self._content, self._waiting = self._content, self._waiting, None
        self._outer.replaceWidget(old, self._content)
        self._content.show()
        if namesake := next(
            (w for w in self._content.findChildren(QWidget) if name and w.accessibleName() == name), None
        ):
            namesake.setFocus()
        for child in old.findChildren(QWidget):
            child.blockSignals(True)  # a field that loses the keyboard now must not edit the document again
        old.hide()
        old.deleteLater()
        self.filled()

    def filled(self) -> None:
        """For subclasses: the new contents are in place."""


def scrolling(*items: LayoutItem, margins: tuple[int, int, int, int], gap: int = 18) -> QScrollArea:
    area = QScrollArea(widgetResizable=True)
    area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    area.setWidget(content := framed(column(*items, None, gap=gap, margins=margins)))
    content.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
    return area


def fold(title: str, opened: set[str], *items: LayoutItem) -> QWidget:
    """Rare details under a title that opens them. `opened` remembers which are open."""
    content = framed(column(*items, gap=7))

    def show(is_open: bool) -> None:
        (opened.add if is_open else opened.discard)(title)
        content.setVisible(is_open)
        toggle.setText(f"{'−' if is_open else '+'}  {title}")

    toggle = button(title, lambda: show(title not in opened), "fold")
    whole = framed(column(toggle, content, gap=5))
    show(title in opened)
    return whole
