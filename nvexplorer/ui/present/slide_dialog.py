"""Edits a slide's words beside a preview of it."""

from collections.abc import Callable
from dataclasses import replace

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QLineEdit, QPlainTextEdit, QWidget

from nvexplorer.document.edits.elements import set_content
from nvexplorer.document.edits.slides import set_slide
from nvexplorer.document.model import MAX_LABEL_CHARACTERS, Document
from nvexplorer.document.slides import Part, SlideLayout
from nvexplorer.drawing.slides.compose import slide_page
from nvexplorer.painting.fonts import style_for
from nvexplorer.ui.kit.drafts import DraftDialog
from nvexplorer.ui.kit.widgets import button, check_box, column, heading, label, named, row, table
from nvexplorer.ui.kit.worker import Worker, stop_workers
from nvexplorer.ui.state.clock import Clock
from nvexplorer.ui.state.context import Context
from nvexplorer.ui.views.page_view import PageView

_PAUSE_MS = 200
_FIELDS = {"title": "Title", "caption": "Caption", "eyebrow": "Above the title", "stop": "Label on the strip"}
_BLANKS = (
    "Figures in braces are filled in for you: {time}, {busbw}, {size}, {gpus}, {links}, {gpu_rate}, {why}. "
    "Compare with {healthy.time}, {ring.time} or {time/dgx-h100.time}."
)


class SlideDialog(DraftDialog):
    def __init__(self, parent: QWidget, context: Context, index: int) -> None:
        super().__init__(parent, lambda document: self._change()(document))
        self._context, self._index = context, index
        self._slide = slide = context.workspace.document.slides[index]
        self._worker, self._pause = Worker(self), QTimer(self, singleShot=True, interval=_PAUSE_MS)
        self.preview = named(PageView(Clock(self)), "Preview")
        self.preview.still = True
        self.preview.clock.play(False)
        self.preview.setFixedSize(640, 360)
        self._fields = {
            name: QLineEdit(
                slide.stop if name == "stop" else str(slide.element(name).content), maxLength=MAX_LABEL_CHARACTERS
            )
            for name in _FIELDS
        }
        for name, field in self._fields.items():
            field.setPlaceholderText("No strip" if name == "stop" else "From the machine")
            field.setCursorPosition(0)
            field.textChanged.connect(lambda: self._pause.start())
        self._notes = named(QPlainTextEdit(slide.notes, tabChangesFocus=True), "Speaker notes")
        self._notes.setMinimumWidth(360)
        self._cover = check_box(
            "Lay out as a title page", slide.layout is SlideLayout.TITLE, lambda _: self._pause.start()
        )
        self._complaint = label(role="fault", wraps=True)
        save = button("Save", self._save)
        save.setDefault(True)
        fields = table((_FIELDS[name], field) for name, field in self._fields.items())
        notes = column(heading("Speaker notes"), self._notes, label(_BLANKS, "dim", size_px=12, wraps=True))
        columns = row(column(self.preview, 6, fields, self._cover, None), notes, gap=20)
        buttons = row(self._complaint, None, button("Cancel", self.reject), save)
        self.setLayout(column(columns, buttons, gap=12, margins=(22, 18, 22, 18)))
        self.setWindowTitle(f"Slide {index + 1}")
        self._pause.timeout.connect(self._show)
        self.finished.connect(lambda: stop_workers(self))
        self._fields["title"].setFocus()
        self._show()

    def _change(self) -> Callable[[Document], Document]:
        words = {name: field.text() for name, field in self._fields.items()}
        layout = SlideLayout.TITLE if self._cover.isChecked() else self._slide.fitting_layout
        slide = replace(self._slide, layout=layout, notes=self._notes.toPlainText(), stop=words.pop("stop"))
        for name, text in words.items():
            slide = set_content(slide, Part(name), text)
        return lambda document: set_slide(document, self._index, slide)

    def _show(self) -> None:
        change, document = self._change(), self._context.workspace.document
        style = style_for(self._context.preferences.theme_name)
        self._worker.start(
            lambda: slide_page(change(document), self._index, style), self.preview.show_still, self._complaint.setText
        )

    def _save(self) -> None:
        if self._context.workspace.edit("Edit slide", self._change()):
            self.accept()
        else:
            self._show()  # which says why, and keeps what was typed
