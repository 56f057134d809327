"""The figures of the user's own chart, in a table that takes a paste."""

import csv
import re
from collections.abc import Sequence
from itertools import product

from msgspec import structs
from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QGuiApplication, QKeyEvent, QKeySequence, QPalette
from PySide6.QtWidgets import (
    QAbstractItemDelegate,
    QHeaderView,
    QLineEdit,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTableWidget,
    QTableWidgetItem,
    QWidget,
)

from nvexplorer.document.edits.elements import set_content
from nvexplorer.document.edits.slides import change_slide
from nvexplorer.document.model import Document
from nvexplorer.document.slides import Plot
from nvexplorer.document.slides.contents import MAX_PLOT_ROWS, MAX_PLOT_SERIES, MAX_PLOT_VALUE, Cell
from nvexplorer.support.errors import InputError
from nvexplorer.ui.kit.drafts import FieldDraft, FieldEdit
from nvexplorer.ui.kit.widgets import ModelIndex, named, with_role
from nvexplorer.ui.slides.view import typed
from nvexplorer.ui.state.context import Context

Cells = dict[tuple[int, int], str]  # by row and column. Row 0 names the series, and column 0 the rows.

_ROW_PX, _LEAST_COLUMN_PX, _MOST_SHOWN_ROWS = 26, 64, 8
_MOST_PASTED_CHARACTERS = 50_000
_NUMBER = re.compile(r"[-+]?(\d{1,3}(,\d{3})+|\d*)(\.\d*)?(e[-+]?\d+)?", re.IGNORECASE)
_TOO_LARGE = f"A chart holds at most {MAX_PLOT_ROWS} rows and {MAX_PLOT_SERIES} series."


def cells_of(plot: Plot) -> Cells:
    rows: list[Sequence[Cell]] = [("", *plot.series), *plot.rows]
    return {
        (row, column): cell if isinstance(cell, str) else "" if cell is None else f"{cell:.12g}"
        for row, cells in enumerate(rows)
        for column, cell in enumerate(cells)
    }


def with_cells(plot: Plot, changed: Cells) -> Plot:
    """Rows and series that are left empty go."""
    cells = {at: text.strip() for at, text in (cells_of(plot) | changed).items() if text.strip()}
    rows = sorted({row for row, _ in cells} - {0}) or [1]
    columns = sorted({column for _, column in cells} - {0}) or [1]
    if len(rows) > MAX_PLOT_ROWS or len(columns) > MAX_PLOT_SERIES:
        raise InputError(_TOO_LARGE)
    series = tuple(cells.get((0, column), "") for column in columns)
    values = tuple((cells.get((row, 0), ""), *(_value(cells.get((row, c), "")) for c in columns)) for row in rows)
    return structs.replace(plot, rows=values, series=series if any(series) else ())


def pasted_cells(text: str, row: int, column: int) -> Cells:
    """A spreadsheet's cells, or CSV, from a cell on. Figures with no heading start under the series' names."""
    if len(text) > _MOST_PASTED_CHARACTERS:
        raise InputError(_TOO_LARGE)
    lines = [line for line in text.replace("\0", "").splitlines() if line.strip()]
    is_one_column = all(_is_value(line.strip()) for line in lines)
    delimiter = "\t" if is_one_column else next((mark for mark in "\t;," if mark in text), "\t")
    rows = list(csv.reader(lines, delimiter=delimiter))
    if row == 0 and rows and any(_is_value(cell.strip()) for cell in rows[0][1:]) and rows[0][0].strip():
        row = 1
    return {(row + down, column + across): cell for down, cells in enumerate(rows) for across, cell in enumerate(cells)}


def _is_value(text: str) -> bool:
    return "{" in text or bool(_NUMBER.fullmatch(text) and re.match(r"[-+]?\.?\d", text))


def _value(text: str) -> Cell:
    if text and not _is_value(text):
        raise InputError(f"“{text[:40]}” is not a number. Type one such as 1250.5, or a figure such as {{busbw}}.")
    if not text or "{" in text:
        return text or None
    if abs(number := float(text.replace(",", ""))) > MAX_PLOT_VALUE:
        raise InputError(f"{text[:40]} is too large to chart.")
    return number


class PlotTable(QTableWidget):
    """It always has a spare row and a spare column, which is how one is added."""

    def __init__(self, context: Context) -> None:
        super().__init__()
        self._context, self._plot = context, Plot(rows=(("", None),))
        self._index, self._element = 0, ""
        named(with_role(self, "cells"), "The chart's figures", "Type, or paste cells from a spreadsheet")
        self.setItemDelegate(_Typed(self))
        self.verticalHeader().hide()
        self.horizontalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(_ROW_PX)
        self.horizontalHeader().setMinimumSectionSize(_LEAST_COLUMN_PX)
        self.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.setWordWrap(False)

    def show_plot(self, element: str, plot: Plot) -> None:
        is_another = (self._index, self._element) != (self._context.slides.index, element)
        self._index, self._element, self._plot, cells = self._context.slides.index, element, plot, cells_of(plot)
        self.setRowCount(min(len(plot.rows) + 1, MAX_PLOT_ROWS) + 1)
        self.setColumnCount(min(max(map(len, plot.rows)), MAX_PLOT_SERIES) + 1)
        for at in product(range(self.rowCount()), range(self.columnCount())):
            if not (item := self.item(*at)):
                self.setItem(*at, item := QTableWidgetItem())
            item.setText(cells.get(at, ""))
            item.setTextAlignment(Qt.AlignmentFlag.AlignVCenter | Qt.AlignmentFlag(2 if at[1] else 1))
        self.setFixedHeight(_ROW_PX * min(self.rowCount(), _MOST_SHOWN_ROWS) + 12)
        if is_another:
            self.setCurrentCell(0, 0)

    def changed(self, talk: Document, cells: Cells) -> Document:
        plot = with_cells(self._plot, cells)
        return change_slide(talk, self._index, lambda slide: set_content(slide, self._element, plot))

    def edit_of(self, at: tuple[int, int]) -> FieldEdit:
        return FieldEdit(self._context.workspace.edit, "Edit chart", lambda talk, text: self.changed(talk, {at: text}))

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QKeyEvent) and self.state() is not QTableWidget.State.EditingState:
            is_paste = event.matches(QKeySequence.StandardKey.Paste)
            if is_paste or event.key() in (Qt.Key.Key_Delete, Qt.Key.Key_Backspace):
                if event.type() is QEvent.Type.KeyPress:
                    self._context.workspace.attempt(self._paste if is_paste else self._clear)
                event.accept()
                return True
            if event.type() is QEvent.Type.ShortcutOverride and typed(event):
                event.accept()
                return True
        return super().event(event)

    def closeEditor(self, editor: QWidget, hint: QAbstractItemDelegate.EndEditHint) -> None:
        """Refused text stays in its cell. Enter goes down, as in a spreadsheet."""
        hints, draft = QAbstractItemDelegate.EndEditHint, editor.findChild(FieldDraft)
        if draft and hint is hints.RevertModelCache:
            draft.end()
        if not draft or draft.commit():
            super().closeEditor(editor, hint)
            if hint is hints.SubmitModelCache:
                self.setCurrentCell(min(self.currentRow() + 1, self.rowCount() - 1), self.currentColumn())

    def _clear(self) -> None:
        self._change({(index.row(), index.column()): "" for index in self.selectedIndexes()})

    def _paste(self) -> None:
        """A table that is pasted into the corner replaces all."""
        at = max(self.currentRow(), 0), max(self.currentColumn(), 0)
        cells = pasted_cells(QGuiApplication.clipboard().text(), *at)
        self._change((dict.fromkeys(cells_of(self._plot), "") if at == (0, 0) and cells else {}) | cells)

    def _change(self, cells: Cells) -> None:
        self._context.workspace.edit("Edit chart", lambda talk: self.changed(talk, cells))


class _Typed(QStyledItemDelegate):
    """A cell's text goes to the document, and only from there to the table."""

    def __init__(self, table: PlotTable) -> None:
        super().__init__(table)
        self._table = table

    def createEditor(self, parent: QWidget, option: QStyleOptionViewItem, index: ModelIndex) -> QWidget:
        field = named(QLineEdit(parent), "Cell")
        FieldDraft.of_line(field, self._table.edit_of((index.row(), index.column())))
        return field

    def initStyleOption(self, option: QStyleOptionViewItem, index: ModelIndex) -> None:
        """An empty heading says what belongs there."""
        super().initStyleOption(option, index)
        if not index.data() and (index.row() == 0) != (index.column() == 0):
            option.text = "Series" if index.column() else "Label"
            option.palette.setColor(
                QPalette.ColorRole.Text, self._table.palette().placeholderText().color().darker(140)
            )

    def setModelData(self, editor: QWidget, model: object, index: ModelIndex) -> None:
        if draft := editor.findChild(FieldDraft):
            draft.commit()
