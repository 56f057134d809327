"""The speaker's notes, under the slide."""

from dataclasses import replace

from PySide6.QtGui import QFocusEvent
from PySide6.QtWidgets import QTextEdit

from nvexplorer.document.edits.slides import set_slide, slide_at
from nvexplorer.document.model import Document
from nvexplorer.ui.kit.drafts import FieldDraft, FieldEdit
from nvexplorer.ui.kit.widgets import named, with_role
from nvexplorer.ui.slides.offers import Offers
from nvexplorer.ui.state.context import Context


class Notes(QTextEdit):
    def __init__(self, context: Context) -> None:
        super().__init__(acceptRichText=False, tabChangesFocus=True)
        self._context, self._index, self._is_filling = context, 0, False
        named(with_role(self, "notes"), "Speaker notes")
        self.setPlaceholderText("Speaker notes. Type { for a figure, here or on the slide.")
        edit = FieldEdit(context.workspace.edit, "Edit notes", self._with_notes)
        self._draft = FieldDraft(
            self, self.toPlainText, lambda: edit(self.toPlainText()), lambda talk: edit.change(talk, self.toPlainText())
        )
        self.offers = Offers(self, context)
        self.textChanged.connect(lambda: None if self._is_filling else self._draft.begin())
        self._draft.ended.connect(self._follow)
        context.slides.changed.connect(self._follow)
        self._follow()

    def focusOutEvent(self, event: QFocusEvent) -> None:
        super().focusOutEvent(event)
        self._draft.commit()

    def _with_notes(self, talk: Document, notes: str) -> Document:
        return set_slide(talk, self._index, replace(slide_at(talk, self._index), notes=notes))

    def _follow(self) -> None:
        """Notes that are still being typed stay with their own slide."""
        if (slide := self._context.slides.slide) and not self._draft.is_pending:
            self._index = self._context.slides.index
            if slide.notes != self.toPlainText():
                self._is_filling = True
                self.setPlainText(slide.notes)
                self._is_filling = False
