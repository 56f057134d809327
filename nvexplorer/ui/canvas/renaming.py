"""Edits a name or a note in place."""

from functools import partial

from msgspec import structs
from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QFocusEvent, QKeyEvent
from PySide6.QtWidgets import QTextEdit

from nvexplorer.document import edits
from nvexplorer.document.model import Annotation, AnnotationKind, Document
from nvexplorer.drawing.diagram.annotations import note_height
from nvexplorer.drawing.graphics.geometry import Box
from nvexplorer.drawing.graphics.style import Style
from nvexplorer.ui.kit.drafts import FieldDraft, FieldEdit
from nvexplorer.ui.state.context import Context
from nvexplorer.ui.views.diagram_view import DiagramView
from nvexplorer.ui.views.hits import screen_boxes


def text_of(document: Document, name: str) -> str:
    topology = document.topology
    if name in topology.index:
        return topology.name_of(name)
    if name in topology.group_by_id:
        return topology.group_by_id[name].label
    return next(note.text for note in document.annotations if note.id == name)


def text_edit(context: Context, name: str) -> FieldEdit:
    """Renames a device or a group, or rewrites an annotation."""
    label = "Edit text" if _annotation(context.workspace.document, name) else "Rename"
    return FieldEdit(context.workspace.edit, label, partial(_with_text, name, context.preferences.style))


def _with_text(name: str, style: Style, document: Document, text: str) -> Document:
    """A note grows until its text fits."""
    if not (note := _annotation(document, name)):
        renamed = edits.rename(document, name, " ".join(text.splitlines()))
        return document if text == text_of(document, name) else renamed
    if text == note.text:
        return document
    box = Box.spanning(note.start, note.end)
    if note.kind is AnnotationKind.NOTE and (bottom := box.top + note_height(text, box.width, style)) > box.bottom:
        note = structs.replace(note, start=(box.left, box.top), end=(box.right, bottom))
    text = " ".join(text.splitlines()) if note.kind is AnnotationKind.ARROW else text
    return edits.update_annotation(document, structs.replace(note, text=text))


def _annotation(document: Document, name: str) -> Annotation | None:
    return next((note for note in document.annotations if note.id == name), None)


class Renamer(QTextEdit):
    """Enter or a click elsewhere keeps the text. Escape drops a name but keeps a note. Shift+Enter adds a line."""

    def __init__(self, view: DiagramView) -> None:
        super().__init__(view, acceptRichText=False, tabChangesFocus=True)
        self._view, self._name, self._has_lines = view, "", False
        self.setAccessibleName("New name")
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.hide()
        self._draft = FieldDraft(
            self,
            self.toPlainText,
            lambda: self._edit(self.toPlainText()),
            lambda document: self._edit.change(document, self.toPlainText()),
        )
        self._draft.ended.connect(self._close)
        self.textChanged.connect(self._grow)
        self.textChanged.connect(lambda: self._draft.begin() if self._name else None)
        view.camera_changed.connect(self._finish)
        view.context.workspace.changed.connect(self._close)

    def begin(self, name: str) -> None:
        if not self._draft.commit_or_ask():
            return
        document, viewport = self._view.context.workspace.document, self._view.viewport
        box, note = screen_boxes(self._view.diagram).get(name) or viewport, _annotation(document, name)
        self._name, self._has_lines = "", note is not None and note.kind is not AnnotationKind.ARROW
        area = Box.centred(box.x, box.y if box.height < 160 else box.top + 18, min(max(box.width + 20, 150), 420), 32)
        if self._has_lines and viewport.encloses(box):
            width = min(max(box.width, 280 if note and note.pin else 150), viewport.width)
            pinned = self._view.diagram.pinned.get(name)  # it grows away from what a callout points at
            left = box.right - width if pinned and pinned.leader[1, 0] > box.right else box.left
            area = box._replace(left=max(0, min(left, viewport.right - width)), width=width)
        self.setGeometry(*map(round, area))
        self.show()
        self.setPlainText(text_of(document, name))
        self.setAlignment(Qt.AlignmentFlag.AlignLeft if self._has_lines else Qt.AlignmentFlag.AlignHCenter)
        self._name = name  # only now, so that setting the text does not count as typing
        self.selectAll()
        self.setFocus()

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QKeyEvent) and event.key() in (Qt.Key.Key_Escape, Qt.Key.Key_Return, Qt.Key.Key_Enter):
            if event.type() is QEvent.Type.KeyPress:
                self._end_or_break_line(event)
            event.accept()  # also keeps the window's shortcuts from taking the key
            return True
        return super().event(event)

    def focusOutEvent(self, event: QFocusEvent) -> None:
        super().focusOutEvent(event)
        if event.reason() is not Qt.FocusReason.PopupFocusReason:
            self._finish()

    @property
    def _edit(self) -> FieldEdit:
        return text_edit(self._view.context, self._name)

    def _end_or_break_line(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            if self._has_lines:
                self._draft.commit_or_ask()
            else:
                self._draft.end()
            self._close()
        elif self._has_lines and event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            self.insertPlainText("\n")
        else:
            self._finish()

    def _grow(self) -> None:
        wanted = self.document().size().height() + self.height() - self.viewport().height()
        self.resize(self.width(), max(self.height(), min(round(wanted), self._view.height() - self.y())))

    def _finish(self) -> None:
        self._draft.commit()
        self._close()

    def _close(self) -> None:
        if self._name and not self._draft.is_pending:
            self._name = ""
            if self.window().focusWidget() is self:
                self._view.setFocus()
            self.hide()
