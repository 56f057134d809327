"""The Talk menu: makes the open document's slides, shows them in place of the canvas, and presents them."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtWidgets import QFileDialog

from nvexplorer.document.edits import slides as edits
from nvexplorer.document.files.talks import COLLECTIVES, load_talk
from nvexplorer.document.history import History
from nvexplorer.document.model import Document
from nvexplorer.document.slides import Live, Slide, SlideLayout, snapshot
from nvexplorer.export.formats import Format
from nvexplorer.importers.sources import open_source
from nvexplorer.ui.export.commands import ALL_SLIDES, ONE_SLIDE, copy_as, export_picture
from nvexplorer.ui.kit.commands import Commands, StandIn
from nvexplorer.ui.kit.waiting import run_with_progress
from nvexplorer.ui.present.slide_list import Thumbnails
from nvexplorer.ui.slides.editor import SlideEditor
from nvexplorer.ui.slides.layouts import LayoutPicker, new_slide, samples
from nvexplorer.ui.slides.sidebar import SlidesPanel
from nvexplorer.ui.slides.visit import Visit, playing_on, shown_on
from nvexplorer.ui.state.capture import ADD_SLIDE_KEYS, add_slide
from nvexplorer.ui.views.diagram_view import DiagramView

if TYPE_CHECKING:
    from nvexplorer.ui.present.presentation import Presentation

_MENU = "talk"
_CONTEXT_MENU = (
    ("present_from_slide",),
    ("new_slide", "change_layout"),
    ("move_slide_earlier", "move_slide_later", "duplicate_slide", "delete_slide"),
)
# Other commands are about the machine, and so bring it into sight.
_ANYWHERE_MENUS = ("file", "file/recent", "file/export", "view/theme", "view/preferences", "help")
_ANYWHERE = ("undo", "redo", "change_title", "sidebar", "plan_model", "compare", "add_slide", "show_slide")


class Talk(QObject):
    switched = Signal()  # between the slide and the machine

    def __init__(self, commands: Commands, canvas: DiagramView) -> None:
        super().__init__(commands.window)
        self._commands, self._canvas = commands, canvas
        self._context, self._workspace, self._choice = canvas.context, canvas.context.workspace, canvas.context.slides
        self._thumbnails, self._talk = Thumbnails(self), self._workspace.document
        self.presentation: Presentation | None = None
        self.shows_slide = False
        self._history: History | None = None
        self._add_making_commands()
        self.editor, self.visit = SlideEditor(commands, canvas), Visit(canvas)
        self._add_slide_commands()
        self.panel = SlidesPanel(self._context, self._thumbnails, commands.run)
        self.panel.setParent(commands.window)  # until its tab is opened, so that it goes with the window
        self.panel.hide()
        self.panel.slides.moved.connect(self._move_to)
        self.panel.menu_requested.connect(lambda at: commands.context_menu(*_CONTEXT_MENU).popup(at))
        self.editor.visit_wanted.connect(self._visit)
        self.editor.fetched.connect(lambda: self.show_slide(self.visit.end(keeps=False)))
        self.panel.entered.connect(self.editor.view.setFocus)
        self.visit.ended.connect(self.show_slide)
        commands.starting.connect(self._make_way)
        self._workspace.opened.connect(self._show_what_is_opened)
        self._workspace.changed.connect(self._show_what_has_changed)
        QTimer.singleShot(0, self, self._show_what_is_opened)  # once the window has its sidebar

    def show_slide(self, shown: bool = True) -> None:
        """Put the chosen slide in place of the canvas, or the canvas back."""
        shown = shown and self.visit.end() and self._choice.slide is not None
        if shown != self.shows_slide:
            self.shows_slide = shown
            exporting = {f"copy_as_{kind}": StandIn(partial(self._copy, kind)) for kind in (Format.PNG, Format.SVG)}
            exporting["export"] = StandIn(partial(self._export, ALL_SLIDES))
            self._commands.stand_ins = self.editor.stand_ins | exporting if shown else {}
            self._context.clock.hold(self.editor, shown)
            self.switched.emit()

    def present(self, index: int = 0, talk: Document | None = None, with_notes: bool = False) -> None:
        """A document with no slides is presented as one slide of what the window shows."""
        from nvexplorer.ui.present.presentation import Presentation  # the first frame needs none of it

        if self.presentation:
            self.presentation.end()
        document = self._workspace.document
        is_open_talk, is_improvised = talk is None and bool(document.slides), talk is None and not document.slides
        talk = talk or replace(document, slides=document.slides or (Slide.of(shown_on(self._canvas)),))
        window, preferences = self._commands.window, self._context.preferences
        self.presentation = shown = Presentation(window, talk, index, preferences, self._thumbnails)
        shown.ended.connect(partial(self._after, is_open_talk))
        if is_improvised:
            offers = {"Present the built-in talk ›": "present_builtin_talk", "Present the lecture ›": "present_lecture"}
            shown.offer({text: partial(self._commands.run, command) for text, command in offers.items()})
        self._context.clock.hold(self, True)
        shown.place_windows()
        if with_notes and not shown.speaker.isVisible():
            shown.toggle_speaker_view()

    def _add_making_commands(self) -> None:
        commands, choice, add = self._commands, self._choice, partial(self._commands.add, _MENU)
        on_slide = partial(add, enabled=lambda: choice.slide)
        add("present", "Present", self.present, "F5")
        on_slide("present_from_slide", "Present from This Slide", lambda: self.present(choice.index), "Shift+F5")
        on_slide("rehearse_with_notes", "Rehearse with Notes", lambda: self.present(choice.index, None, True), "Alt+F5")
        built_in = partial(commands.add, "talk/built_in")
        built_in("present_builtin_talk", "Present the Built-in Talk", lambda: self.present(talk=load_talk()))
        built_in("present_lecture", "Present the Built-in Lecture", lambda: self.present(talk=load_talk(COLLECTIVES)))
        built_in("add_builtin_talk", "Start from the Built-in Talk", lambda: self._append(load_talk))
        built_in(
            "add_lecture", "Start from the Built-in Lecture", lambda: self._append(partial(load_talk, COLLECTIVES))
        )
        commands.separate(_MENU)
        add("new_slide", "New Slide…", self._offer_layouts, "Ctrl+Return")
        add("add_slide", "Add Slide from the Canvas", self._add_from_canvas, ADD_SLIDE_KEYS)
        add("add_slides_from_file", "Add Slides from a File…", self._append_file)
        commands.separate(_MENU)
        on_slide(
            "show_slide",
            "Show the Slide",
            lambda: self.show_slide(not self.shows_slide),
            "F6",
            checked=lambda: self.shows_slide,
        )

    def _add_slide_commands(self) -> None:
        commands, choice, add = self._commands, self._choice, partial(self._commands.add, "talk/slide")
        on_slide = partial(add, enabled=lambda: choice.slide)
        add(
            "move_slide_earlier",
            "Move Slide Earlier",
            lambda: self._move_to(choice.index - 1),
            "Alt+PgUp",
            enabled=lambda: choice.index > 0,
        )
        add(
            "move_slide_later",
            "Move Slide Later",
            lambda: self._move_to(choice.index + 1),
            "Alt+PgDown",
            enabled=lambda: choice.index + 1 < len(self._workspace.document.slides),
        )
        on_slide(
            "duplicate_slide",
            "Duplicate Slide",
            lambda: self._edit("Duplicate slide", edits.duplicate_slide, choice.index + 1),
        )
        on_slide("delete_slide", "Delete Slide", lambda: self._edit("Delete slide", edits.remove_slide, choice.index))
        on_slide("export_slide", "Export Slide…", partial(self._export, ONE_SLIDE))
        commands.separate(_MENU)
        commands.add(
            _MENU,
            "export_all_slides",
            "Export All Slides…",
            partial(self._export, ALL_SLIDES),
            enabled=lambda: choice.slide,
        )

    def _export(self, which: str) -> None:
        export_picture(self._canvas, which, self._choice.index)

    def _copy(self, kind: Format) -> None:
        copy_as(self._canvas, kind, self._choice.index)

    def _make_way(self, command_id: str) -> None:
        """A command brings into sight what it acts on."""
        menu = self._commands.all[command_id].menu
        if menu not in _ANYWHERE_MENUS and command_id not in _ANYWHERE:
            is_of_talk = menu.startswith(_MENU)
            if self.visit.is_on or not (is_of_talk and command_id.startswith(("present", "rehearse", "export"))):
                self.show_slide(is_of_talk)

    def _visit(self, element: str, for_clicks: bool) -> None:
        self.show_slide(False)
        self.visit.begin(element, for_clicks)

    def _offer_layouts(self) -> None:
        diagram = playing_on(self._canvas) if self._workspace.document.topology.gpus else None

        def add(layout: SlideLayout) -> None:
            self._add(new_slide(layout, diagram))

        near = self.panel.new if self.panel.isVisible() else self._commands.window.menuBar()
        LayoutPicker(near, self._context, samples(diagram), add)

    def _add_from_canvas(self) -> None:
        self._add(Slide.of(shown_on(self._canvas)))

    def _add(self, slide: Slide) -> None:
        if self.visit.end() and add_slide(self._context, slide):
            self.show_slide()
            self.editor.view.setFocus()

    def _append(self, load: Callable[[], Document]) -> None:
        """The slides of another document, or one of its machine if it has none."""

        def append(document: Document) -> Document:
            other = run_with_progress(self._commands.window, "Opening", load)
            return edits.add_slides(document, other.slides or [Slide.of(Live(snapshot(other)))]) if other else document

        if self._workspace.edit("Add slides", append):
            self.show_slide()

    def _append_file(self) -> None:
        name, _ = QFileDialog.getOpenFileName(self._commands.window, "Add Slides from a File")
        if name:
            self._append(lambda: open_source(name))

    def _move_to(self, index: int) -> None:
        self._edit("Move slide", partial(edits.move_slide, to=index), index)

    def _edit(self, label: str, change: Callable[[Document, int], Document], then: int) -> None:
        index = self._choice.index
        if self._workspace.edit(label, lambda document: change(document, index)):
            self._choice.choose(then)

    def _show_what_is_opened(self) -> None:
        """A talk opens on its first slide. Another machine under the same slides is only a step of the same history."""
        if self._history is not self._workspace.history:
            self._history, self._talk = self._workspace.history, self._workspace.document
            self._choice.choose(0)
            self.show_slide()

    def _show_what_has_changed(self) -> None:
        """So that an undo is never out of sight."""
        old, self._talk = self._talk, self._workspace.document
        if not self._talk.slides or (
            self.shows_slide and replace(old, slides=self._talk.slides, brand=self._talk.brand) != self._talk
        ):
            self.show_slide(False)

    def _after(self, is_open_talk: bool, index: int) -> None:
        self.presentation = None
        self._context.clock.hold(self, False)
        self._commands.window.activateWindow()
        if is_open_talk:
            self._choice.choose(index)
