"""Types on the slide itself, in the slide's own type."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace

from PySide6.QtCore import QEvent, QMimeData, QPoint, QPointF, Qt, QTimer
from PySide6.QtGui import (
    QColor,
    QFocusEvent,
    QFont,
    QFontMetricsF,
    QKeyEvent,
    QKeySequence,
    QPainter,
    QPaintEvent,
    QSyntaxHighlighter,
    QTextBlock,
    QTextBlockFormat,
    QTextCharFormat,
    QTextCursor,
)
from PySide6.QtWidgets import QTextEdit

from nvexplorer.document.edits.elements import insert_element, remove_element, set_content
from nvexplorer.document.edits.slides import change_slide
from nvexplorer.document.model import Document
from nvexplorer.document.slides import BigFigure, Element, Slide, paragraphs_of
from nvexplorer.drawing.graphics.geometry import Box
from nvexplorer.drawing.graphics.shapes import Anchor
from nvexplorer.drawing.graphics.style import BOLD
from nvexplorer.drawing.page.elements import BULLET_INDENT_EMS, Role, SetParagraph
from nvexplorer.painting.fonts import font
from nvexplorer.support.errors import InputError
from nvexplorer.ui.kit.drafts import FieldDraft, FieldEdit
from nvexplorer.ui.kit.widgets import named
from nvexplorer.ui.slides import notation
from nvexplorer.ui.slides.offers import Offers
from nvexplorer.ui.slides.view import SlideView

_PAUSE_MS, _PATIENCE_S = 180, 1.0
_BORDER_PX = 1
_BLANK, _LARGEST_BLANK = re.compile(r"(\{[^{}\s]*\}?)"), 36.0  # set small, as it is far longer than its value
_SAMPLE = "Text"  # keeps the room of an element that has no words yet
_ALIGNMENTS = {
    Anchor.START: Qt.AlignmentFlag.AlignLeft,
    Anchor.MIDDLE: Qt.AlignmentFlag.AlignHCenter,
    Anchor.END: Qt.AlignmentFlag.AlignRight,
}
_ENTER = (Qt.Key.Key_Return, Qt.Key.Key_Enter)


class Typist(QTextEdit):
    """Escape or a click elsewhere keeps the text. So does Enter, where there are no bullets."""

    def __init__(self, view: SlideView) -> None:
        super().__init__(view, acceptRichText=False)
        self._view, self._context = view, view.context
        self._element: Element | None = None  # as it was, or would be if it is new
        self._index, self._role = 0, Role.BODY
        self._set: Sequence[SetParagraph] = ()
        self._looks = _Looks(self)
        self._pause = QTimer(self, singleShot=True, interval=_PAUSE_MS)
        self._edit = FieldEdit(self._context.workspace.edit, "Edit text", self._with_text)
        self._draft = FieldDraft(
            self, self.toPlainText, lambda: self._edit(self.text), lambda talk: self._with_text(talk, self.text)
        )
        self.offers = Offers(self, self._context)
        named(self, "Text on the slide")
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.document().setDocumentMargin(0)
        self.hide()
        self.document().contentsChange.connect(self._note_typing)
        self._pause.timeout.connect(self._show_draft)
        self._draft.ended.connect(self._close)
        view.arrived.connect(self._dress)
        self._context.workspace.changed.connect(self._close)
        self._context.slides.changed.connect(
            lambda: None if self._index == self._context.slides.index else self._finish()
        )

    @property
    def text(self) -> str:
        return notation.notation(self.document())

    def begin(self, element: Element, source: str, at: QPoint | None = None, level: int = 0) -> None:
        """The caret goes to `at`, in the view's pixels. Without it, all is selected. `level` is the first line's."""
        if not self._draft.commit_or_ask():
            return
        self._element, self._set, self._index = None, (), self._context.slides.index
        theme = self._context.preferences.slide_style(self._context.workspace.document).theme
        self.setStyleSheet(
            f"Typist {{ color: {theme.text}; selection-color: {theme.text}; border-color: {theme.accent}; }}"
        )
        self.clear()
        notation.set_level(self.textCursor(), level)
        notation.insert(self.textCursor(), paragraphs_of(source, not element.part and isinstance(element.content, str)))
        self._element = element
        self._context.slides.select(element.id)
        self.setGeometry(self._view.rect().adjusted(40, 40, -40, -40))
        self._show_draft(_PATIENCE_S)
        self.document().clearUndoRedoStacks()
        self.show()
        self.setFocus()
        if at is None:
            self.selectAll()
        else:
            self.setTextCursor(self.cursorForPosition(self.viewport().mapFrom(self._view, at)))

    def look_of(self, block: QTextBlock) -> SetParagraph | None:
        """How the page has set a paragraph like this one."""
        if self._role is Role.FIGURE and self._set:
            return self._set[min(block.blockNumber(), len(self._set) - 1)]
        level = block.blockFormat().indent()
        return min(self._set, key=lambda paragraph: abs(paragraph.level - level), default=None)

    def format_for(self, look: SetParagraph, emphasised: bool = False) -> QTextCharFormat:
        theme = self._context.preferences.slide_style(self._context.workspace.document).theme
        result, face = QTextCharFormat(), font(BOLD if emphasised else look.weight, family=theme.font)
        face.setPointSizeF(look.size * self._view.camera().scale * 72 / self.logicalDpiY())
        result.setFont(face)
        result.setForeground(QColor(theme.accent if emphasised else look.colour))
        if emphasised and not hasattr(result, "setFontVariableAxes"):  # older Qt keeps no axes in a format
            result.setFontWeight(QFont.Weight.Bold)
        return result

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QKeyEvent) and (action := self._action_of(event)):
            if event.type() is QEvent.Type.KeyPress:
                action()
            event.accept()  # also keeps the window's shortcuts from taking the key
            return True
        return super().event(event)

    def focusOutEvent(self, event: QFocusEvent) -> None:
        super().focusOutEvent(event)
        if event.reason() not in (Qt.FocusReason.PopupFocusReason, Qt.FocusReason.ActiveWindowFocusReason):
            self._finish()

    def insertFromMimeData(self, source: QMimeData) -> None:
        if len((text := source.text()).splitlines()) > 1:
            notation.insert(self.textCursor(), paragraphs_of(text, self._has_bullets))
        else:
            self.insertPlainText(text.strip("\r\n"))

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        with QPainter(self.viewport()) as painter:
            for block in notation.blocks(self.document()):
                if (level := block.blockFormat().indent()) and (look := self.look_of(block)):
                    layout, text_format = block.layout(), self.format_for(look)
                    line, indent = layout.lineAt(0), self.document().indentWidth()
                    is_leftward = block.textDirection() is Qt.LayoutDirection.RightToLeft
                    x = self.viewport().width() - (level - 0.5) * indent if is_leftward else (level - 1) * indent
                    y = layout.position().y() + line.y() + line.ascent() - self.verticalScrollBar().value()
                    painter.setFont(text_format.font())
                    painter.setPen(self.format_for(look, True).foreground().color())
                    painter.drawText(QPointF(x, y), "•–"[level - 1])

    @property
    def _has_bullets(self) -> bool:
        return bool(self._element and not self._element.part and isinstance(self._element.content, str))

    def _action_of(self, event: QKeyEvent) -> Callable[[], object] | None:
        key, cursor = event.key(), self.textCursor()
        level, is_at_start = cursor.blockFormat().indent(), cursor.atBlockStart() and not cursor.hasSelection()
        if event.matches(QKeySequence.StandardKey.Bold):
            is_on = self.currentCharFormat().boolProperty(notation.EMPHASIS)
            return lambda: self.mergeCurrentCharFormat(notation.emphasis(not is_on))
        if event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            return None
        if key == Qt.Key.Key_Escape:
            return self._finish_or_ask
        if not self._has_bullets:
            wants_label = self._role is Role.FIGURE and cursor.blockNumber() == 0
            if key in _ENTER and wants_label and self.document().blockCount() > 1:
                return self._select_label
            if key in _ENTER and (wants_label or event.modifiers() & Qt.KeyboardModifier.ShiftModifier):
                return cursor.insertBlock
            return self._finish_or_ask if key in (*_ENTER, Qt.Key.Key_Tab, Qt.Key.Key_Backtab) else None
        is_spent = level and (
            (key == Qt.Key.Key_Backspace and is_at_start) or (key in _ENTER and not cursor.block().text())
        )
        if key == Qt.Key.Key_Tab or key == Qt.Key.Key_Backtab or is_spent:
            return lambda: self._indent(1 if key == Qt.Key.Key_Tab else -1)
        if key == Qt.Key.Key_Space and cursor.positionInBlock() == 1 and cursor.block().text()[0] in "-*•":
            return self._begin_bullet
        return (lambda: cursor.insertBlock(cursor.blockFormat(), notation.emphasis(False))) if key in _ENTER else None

    def _begin_bullet(self) -> None:
        """From a dash and a space."""
        (cursor := self.textCursor()).deletePreviousChar()
        notation.set_level(cursor, cursor.blockFormat().indent() or 1)

    def _select_label(self) -> None:
        self.moveCursor(QTextCursor.MoveOperation.NextBlock)
        self.moveCursor(QTextCursor.MoveOperation.End, QTextCursor.MoveMode.KeepAnchor)

    def _indent(self, step: int) -> None:
        cursor = self.textCursor()
        cursor.beginEditBlock()
        for block in notation.blocks(self.document()):
            if (
                block.position() <= cursor.selectionEnd()
                and cursor.selectionStart() < block.position() + block.length()
            ):
                notation.set_level(QTextCursor(block), min(max(block.blockFormat().indent() + step, 0), 2))
        cursor.endEditBlock()

    def _with_text(self, talk: Document, text: str) -> Document:
        return change_slide(talk, self._index, lambda slide: self._reworded(slide, text))

    def _reworded(self, slide: Slide, text: str) -> Slide:
        """An element that is left without words is removed."""
        if not (element := self._element):
            return slide
        exists = element.part or any(each.id == element.id for each in slide.added)
        if not text:
            return remove_element(slide, element.id) if exists else slide
        value, _, label = text.partition("\n")
        content = BigFigure(value, label.replace("\n", " ")) if isinstance(element.content, BigFigure) else text
        return set_content(slide, element.id, content) if exists else insert_element(slide, content, element.slot)

    def _note_typing(self) -> None:
        if self._element and not self._looks.is_busy:
            self._draft.begin()
            self._pause.start()

    def _show_draft(self, patience_s: float = 0.0) -> None:
        if self._element and (slide := self._context.slides.slide):
            with suppress(InputError):  # it is refused aloud when the typing ends
                self._view.show_draft((self._reworded(slide, self.text or _SAMPLE), self._element.id), patience_s)

    def _dress(self) -> None:
        """Take the place and the type that the page has given to the text."""
        shown = self._view.selected
        if not (self._element and shown and shown.id == self._element.id and shown.paragraphs):
            return
        self._set, self._role = shown.paragraphs, shown.role
        camera, document, first = self._view.camera(), self.document(), shown.paragraphs[0]
        option = document.defaultTextOption()
        option.setAlignment(_ALIGNMENTS[shown.anchor])
        self._looks.is_busy = True
        document.setDefaultTextOption(option)
        document.setDefaultFont(self.format_for(first).font())
        document.setIndentWidth(BULLET_INDENT_EMS * first.size * camera.scale)
        self._space_lines()
        self._looks.rehighlight()
        self._looks.is_busy = False
        box = camera.box(shown.box._replace(top=shown.ink.top, height=shown.box.bottom - shown.ink.top))
        self._place(box)

    def _space_lines(self) -> None:
        cursor, scale = QTextCursor(self.document()), self._view.camera().scale
        cursor.joinPreviousEditBlock()
        for block in notation.blocks(self.document()):
            if look := self.look_of(block):
                spaced, metrics = block.blockFormat(), QFontMetricsF(self.format_for(look).font())
                gap = max((each.space_before for each in self._set if each.level == look.level), default=0.0)
                leading = look.line_height * scale - metrics.height()
                spaced.setLineHeight(
                    round(leading, 1) if self._role is not Role.FIGURE else 0.0,
                    QTextBlockFormat.LineHeightTypes.LineDistanceHeight.value,
                )
                spaced.setTopMargin(round(gap * scale) if block.blockNumber() else 0)
                if spaced != block.blockFormat():
                    QTextCursor(block).setBlockFormat(spaced)
        cursor.endEditBlock()

    def _place(self, box: Box) -> None:
        first = self.document().firstBlock().blockFormat()
        box = box._replace(top=box.top + first.lineHeight() / 2).grown(_BORDER_PX).padded(right=4)
        self.setGeometry(*map(round, box))
        wanted = self.document().size().height() + 2 * _BORDER_PX + 6
        self.resize(self.width(), round(min(max(box.height, wanted), self._view.height() - box.top)))

    def _finish_or_ask(self) -> None:
        self._draft.commit_or_ask()
        self._close()

    def _finish(self) -> None:
        self._draft.commit()
        self._close()

    def _close(self) -> None:
        if self._element and not self._draft.is_pending:
            self._element = None
            self._pause.stop()
            self._view.show_draft(None, _PATIENCE_S)
            if self.window().focusWidget() is self:
                self._view.setFocus()
            self.hide()


class _Looks(QSyntaxHighlighter):
    """Sets the text as the page does. A highlighter's formats stay out of the text, and of its undo."""

    def __init__(self, typist: Typist) -> None:
        super().__init__(typist.document())
        self._typist = typist
        self.is_busy = False

    def highlightBlock(self, text: str) -> None:
        if look := self._typist.look_of(self.currentBlock()):
            start = 0
            for run in notation.runs(self.currentBlock()):
                for piece in _BLANK.split(run.text):
                    length = len(piece.encode("utf-16-le", "surrogatepass")) // 2
                    own = replace(look, size=min(look.size, _LARGEST_BLANK)) if piece.startswith("{") else look
                    self.setFormat(start, length, self._typist.format_for(own, run.emphasised))
                    start += length
