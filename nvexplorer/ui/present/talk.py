"""The Talk menu: makes the open document's slides, and presents them."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtWidgets import QFileDialog

from nvexplorer.document.edits import slides as edits
from nvexplorer.document.files.talks import load_talk
from nvexplorer.document.model import Document
from nvexplorer.document.slides import Live, Slide, snapshot
from nvexplorer.drawing.graphics.geometry import Box
from nvexplorer.importers.sources import open_source
from nvexplorer.ui.export.commands import export_picture
from nvexplorer.ui.export.dialog import ALL_SLIDES, ONE_SLIDE
from nvexplorer.ui.kit.commands import Commands
from nvexplorer.ui.kit.waiting import run_with_progress
from nvexplorer.ui.present.panel import SlidesPanel
from nvexplorer.ui.present.presentation import Presentation
from nvexplorer.ui.present.slide_dialog import SlideDialog
from nvexplorer.ui.present.slide_list import Thumbnails
from nvexplorer.ui.state.capture import add_slide, captured, show_again
from nvexplorer.ui.views.diagram_view import DiagramView

_MENU = "talk"
_CONTEXT_MENU = (
    ("present_from_slide",),
    ("edit_slide", "show_slide", "update_slide"),
    ("move_slide_earlier", "move_slide_later", "duplicate_slide", "delete_slide"),
)


class Talk(QObject):
    worked_on = Signal()  # the slides should come into sight

    def __init__(self, commands: Commands, canvas: DiagramView) -> None:
        super().__init__(commands.window)
        self._commands, self._canvas = commands, canvas
        self._context, self._workspace = canvas.context, canvas.context.workspace
        self._thumbnails = Thumbnails(self)
        self.presentation: Presentation | None = None
        self.panel = SlidesPanel(self._context, self._thumbnails, commands.run)
        self.panel.slides.moved.connect(self._move_to)
        self.panel.slides.currentRowChanged.connect(commands.refresh)
        self.panel.menu_requested.connect(lambda at: commands.context_menu(*_CONTEXT_MENU).popup(at))
        self._add_commands()
        self._workspace.opened.connect(self._show_a_new_talk)
        QTimer.singleShot(0, self, self._show_a_new_talk)  # once the window has its sidebar

    @property
    def slide_index(self) -> int:
        """The index of the slide chosen in the sidebar."""
        return max(self.panel.slides.currentRow(), 0)

    def present(self, index: int = 0, talk: Document | None = None, with_notes: bool = False) -> None:
        """A document with no slides is presented as one slide of what the window shows."""
        if self.presentation:
            self.presentation.end()
        document = self._workspace.document
        is_open_talk, is_improvised = talk is None and bool(document.slides), talk is None and not document.slides
        talk = talk or replace(document, slides=document.slides or (self._captured(),))
        window, preferences = self._commands.window, self._context.preferences
        self.presentation = shown = Presentation(window, talk, index, preferences, self._thumbnails)
        shown.ended.connect(partial(self._after, is_open_talk))
        if is_improvised:
            shown.offer("Play the built-in talk ›", lambda: self._commands.run("present_builtin_talk"))
        self._context.clock.hold(self, True)
        shown.place_windows()
        if with_notes and not shown.speaker.isVisible():
            shown.toggle_speaker_view()

    def _add_commands(self) -> None:
        commands, add = self._commands, partial(self._commands.add, _MENU)
        on_slide = partial(add, enabled=lambda: self._workspace.document.slides)
        add("present", "Present", self.present, "F5")
        on_slide("present_from_slide", "Present from This Slide", lambda: self.present(self.slide_index), "Shift+F5")
        on_slide(
            "rehearse_with_notes",
            "Rehearse with Notes",
            lambda: self.present(self.slide_index, with_notes=True),
            "Alt+F5",
        )
        add("present_builtin_talk", "Present the Built-in Talk", lambda: self.present(talk=load_talk()))
        commands.separate(_MENU)
        add("add_slide", "Add Slide", self._add, "Ctrl+M")
        add("add_builtin_talk", "Start from the Built-in Talk", lambda: self._append(load_talk))
        add("add_slides_from_file", "Add Slides from a File…", self._append_file)
        commands.separate(_MENU)
        on_slide(
            "edit_slide", "Edit Slide…", lambda: SlideDialog(commands.window, self._context, self.slide_index).open()
        )
        on_slide("show_slide", "Show Slide in the Editor", self._show_in_editor)
        add(
            "update_slide",
            "Update Slide from the Editor",
            self._update,
            enabled=lambda: self._slide and (live := self._slide.live) and not (live.rivals or live.algorithms),
        )
        add(
            "move_slide_earlier",
            "Move Slide Earlier",
            lambda: self._move_to(self.slide_index - 1),
            "Alt+PgUp",
            enabled=lambda: self.slide_index > 0,
        )
        add(
            "move_slide_later",
            "Move Slide Later",
            lambda: self._move_to(self.slide_index + 1),
            "Alt+PgDown",
            enabled=lambda: self.slide_index + 1 < len(self._workspace.document.slides),
        )
        on_slide(
            "duplicate_slide",
            "Duplicate Slide",
            lambda: self._edit("Duplicate slide", edits.duplicate_slide, self.slide_index + 1),
        )
        on_slide(
            "delete_slide", "Delete Slide", lambda: self._edit("Delete slide", edits.remove_slide, self.slide_index)
        )
        commands.separate(_MENU)
        on_slide("export_slide", "Export Slide…", lambda: export_picture(self._canvas, ONE_SLIDE, self.slide_index))
        on_slide(
            "export_all_slides",
            "Export All Slides…",
            lambda: export_picture(self._canvas, ALL_SLIDES, self.slide_index),
        )

    @property
    def _slide(self) -> Slide | None:
        return next(iter(self._workspace.document.slides[self.slide_index :]), None)

    def _captured(self) -> Slide:
        canvas = self._canvas
        in_view = canvas.camera.inverse().box(canvas.viewport)
        is_whole = canvas.is_fitted or in_view.encloses(self._context.display.scene.bounds)
        return captured(self._context, None if is_whole else in_view)

    def _add(self) -> None:
        index = self.slide_index + 1 if self._slide else 0
        if add_slide(self._context, self._captured(), index):
            self._choose(index)

    def _append(self, load: Callable[[], Document]) -> None:
        """The slides of another document, or one of its machine if it has none."""

        def append(document: Document) -> Document:
            other = run_with_progress(self._commands.window, "Opening", load)
            return edits.add_slides(document, other.slides or [Slide.of(Live(snapshot(other)))]) if other else document

        first = len(self._workspace.document.slides)
        if self._workspace.edit("Add slides", append):
            self._choose(first)

    def _append_file(self) -> None:
        name, _ = QFileDialog.getOpenFileName(self._commands.window, "Add Slides from a File")
        if name:
            self._append(lambda: open_source(name))

    def _show_in_editor(self) -> None:
        if self._slide and (live := self._slide.live):
            show_again(self._context, live)
            if live.look.camera:
                self._canvas.look_at(Box.spanning(*live.look.camera))

    def _update(self) -> None:
        if (old := self._slide) and old.live and (new := self._captured().live):
            slide = old.with_live(replace(old.live, machine=new.machine, look=new.look))
            self._edit("Update slide", partial(edits.set_slide, slide=slide), self.slide_index)

    def _move_to(self, index: int) -> None:
        self._edit("Move slide", partial(edits.move_slide, to=index), index)

    def _edit(self, label: str, change: Callable[[Document, int], Document], then: int) -> None:
        index = self.slide_index
        if self._workspace.edit(label, lambda document: change(document, index)):
            self._choose(then)

    def _choose(self, index: int) -> None:
        self.panel.slides.setCurrentRow(min(index, self.panel.slides.count() - 1))
        self.worked_on.emit()

    def _show_a_new_talk(self) -> None:
        if self._workspace.document.slides and self._workspace.history.undo_label is None:
            self._choose(0)

    def _after(self, is_open_talk: bool, index: int) -> None:
        self.presentation = None
        self._context.clock.hold(self, False)
        self._commands.window.activateWindow()
        if is_open_talk:
            self.panel.slides.setCurrentRow(index)
