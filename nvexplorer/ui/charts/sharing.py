"""Copies or saves a chart or a race, as a picture or as CSV."""

import re
from collections.abc import Callable
from pathlib import Path

from PySide6.QtWidgets import QApplication, QMenu, QWidget

from nvexplorer.document.files.storage import write_atomically
from nvexplorer.drawing.charts.base import Shareable
from nvexplorer.export.options import ExportOptions
from nvexplorer.export.subjects import PageSubject
from nvexplorer.ui.export.dialog import copy_picture, export_page
from nvexplorer.ui.kit.messages import ask_where, documents_folder
from nvexplorer.ui.kit.widgets import button, row, with_role
from nvexplorer.ui.state.context import Context


class Sharing(QWidget):
    """`current` gives what is on show, or None."""

    def __init__(
        self, context: Context, current: Callable[[], Shareable | None], add_slide: Callable[[], object] | None = None
    ) -> None:
        super().__init__()
        self._context, self._current = context, current
        chips = [
            self._chip("Copy", {"Copy Picture": self.copy_picture, "Copy CSV": self.copy_csv}),
            self._chip("Save", {"Save Picture…": self.save_picture, "Save CSV…": self.save_csv}),
        ]
        if add_slide:
            self._add = button("Add slide", add_slide, "chip", "Add this to the talk")
            chips.append(self._add)
            context.slides.changed.connect(self._name_adding)
            self._name_adding()
        self.setLayout(row(*chips, gap=0))

    def copy_picture(self) -> None:
        if shown := self._current():
            style = self._context.preferences.slide_style(self._context.workspace.document)
            options = ExportOptions(theme=style.theme)
            copy_picture(self.window(), self._context, PageSubject(shown.page), options)

    def copy_csv(self) -> None:
        if shown := self._current():
            QApplication.clipboard().setText(shown.csv())
            self._context.workspace.announced.emit("Copied the numbers as CSV.")

    def save_picture(self) -> None:
        if shown := self._current():
            export_page(self.window(), self._context, shown.page)

    def save_csv(self) -> None:
        if (shown := self._current()) and (path := self._ask_where(shown.title)):
            data = shown.csv().encode("utf-8-sig")  # without a byte order mark, Excel would garble µ and ×
            if self._context.workspace.attempt(lambda: write_atomically(path, data)):
                self._context.workspace.announced.emit(f"Saved {path.name}.")

    def _name_adding(self) -> None:
        choice = self._context.slides
        self._add.setText(f"Put on slide {choice.index + 1}" if choice.taker else "Add slide")
        with_role(self._add, "primary" if choice.taker else "chip").setAccessibleName(self._add.text())

    def _chip(self, text: str, actions: dict[str, Callable[[], None]]) -> QWidget:
        chip, menu = button(text, lambda: None, "chip", f"{text} as a picture or as CSV"), QMenu(self)
        for name, run in actions.items():
            menu.addAction(name, run)
        chip.setMenu(menu)
        return chip

    def _ask_where(self, title: str) -> Path | None:
        near, name = self._context.workspace.path, "-".join(re.findall(r"\w+", title.lower()))[:80] or "chart"
        return ask_where(self, "Save CSV", (near.parent if near else documents_folder()) / f"{name}.csv", "CSV (*.csv)")
