"""Takes a slide's machine to the canvas, and brings it back changed."""

from dataclasses import dataclass, replace
from functools import partial

from msgspec import structs
from PySide6.QtCore import QEvent, Signal
from PySide6.QtWidgets import QApplication, QFrame, QMenu

from nvexplorer.document.build import Action, Build
from nvexplorer.document.builds import click_count, slide_after
from nvexplorer.document.edits.slides import set_slide, slide_at
from nvexplorer.document.history import History
from nvexplorer.document.look import Look
from nvexplorer.document.model import Document
from nvexplorer.document.slides import Live
from nvexplorer.drawing.graphics.geometry import Box, Camera
from nvexplorer.hardware.faults import failures_between, restore_all
from nvexplorer.support.errors import InputError
from nvexplorer.ui.kit.widgets import button, label, row, with_role
from nvexplorer.ui.slides.clicks import add_click, offer_clicks_on
from nvexplorer.ui.state.capture import captured, show_again
from nvexplorer.ui.state.workspace import Selection
from nvexplorer.ui.views.diagram_view import DiagramView


def shown_on(canvas: DiagramView) -> Live:
    in_view = canvas.camera.inverse().box(canvas.viewport)
    is_whole = canvas.is_fitted or in_view.encloses(canvas.context.display.scene.bounds)
    return captured(canvas.context, None if is_whole else in_view)


def playing_on(canvas: DiagramView) -> Live:
    """The canvas may be out of sight, so neither its pause nor its selection is meant."""
    live = shown_on(canvas)
    return replace(live, look=structs.replace(live.look, moment=None, highlighted_devices=(), highlighted_links=()))


@dataclass
class _Stay:
    index: int
    element: str
    for_clicks: bool
    shown: Live  # as the canvas showed it on arrival, or at the last click
    before: Document
    look_before: Look
    was_playing: bool
    history: History
    depths: tuple[int, int]  # of the history, before and after the slide's machine was opened


class Visit(QFrame):
    """The bar above the canvas. All that is done meanwhile becomes one step, and the open machine comes back."""

    ended = Signal(bool)  # whether the user asked to go back to the slide

    def __init__(self, canvas: DiagramView) -> None:
        super().__init__()
        self._canvas, self._context, self._workspace = canvas, canvas.context, canvas.context.workspace
        self._stay: _Stay | None = None
        self._words = label(wraps=True)
        self._add = button("Add click", self._add_click, tip="On its next click, the slide shows what the canvas does")
        self._selection = button("On the selection ›", lambda: None, tip="Zoom to it, reveal it or fail it on a click")
        self._selection.setMenu(menu := QMenu(self))
        menu.aboutToShow.connect(partial(self._offer, menu))
        self._cancel = button("Cancel", partial(self._leave, False), tip="Leave the slide as it was")
        done = button("Back to the slide", partial(self._leave, True), "primary")
        layout = row(self._words, self._selection, self._add, self._cancel, done, margins=(16, 7, 10, 7))
        layout.setStretch(0, 1)
        self.setLayout(layout)
        with_role(self, "visit").hide()
        self._workspace.changed.connect(self._check)
        self._workspace.selection_changed.connect(self._show)

    @property
    def is_on(self) -> bool:
        return self._stay is not None

    def begin(self, element: str, for_clicks: bool = False) -> None:
        """For clicks, the canvas starts where the last click leaves off."""
        context, workspace = self._context, self._workspace
        if self._stay or not (slide := context.slides.slide):
            return
        live = (slide_after(slide, click_count(slide)) if for_clicks else slide).lives[element]
        before, history, look = workspace.document, workspace.history, context.display.look
        depth, plays = history.depth, context.clock.playing
        self._show_bar(context.slides.index, for_clicks)
        QApplication.sendPostedEvents(None, QEvent.Type.LayoutRequest)  # the camera needs the canvas's size
        show_again(context, live)
        self._canvas.set_camera(self._canvas.fitted_camera)
        self._canvas.is_fitted = not live.look.camera
        if live.look.camera:
            self._canvas.set_camera(Camera.fitting(Box.spanning(*live.look.camera), self._canvas.viewport))
        shown, depths = shown_on(self._canvas), (depth, history.depth)
        self._stay = _Stay(context.slides.index, element, for_clicks, shown, before, look, plays, history, depths)
        context.as_saved = partial(self._as_saved, self._stay)
        self._show()

    def end(self, keeps: bool = True) -> bool:
        """False if the slide cannot take the machine, which then stays on the canvas."""
        if not (stay := self._stay):
            return True
        workspace = self._workspace
        talks = [self._home(stay, workspace.document)]
        if keeps and not workspace.attempt(lambda: talks.append(self._updated(stay, talks[0]))):
            return False
        self._close()
        workspace.come_back(stay.depths[0], "Add clicks" if stay.for_clicks else "Edit diagram", talks[-1])
        self._context.display.show(stay.look_before)
        self._context.clock.play(stay.was_playing)
        return True

    def _close(self) -> None:
        self._stay = self._context.as_saved = None
        self.hide()

    def _home(self, stay: _Stay, talk: Document) -> Document:
        """The talk as it stands, round the machine that was open before."""
        return replace(stay.before, slides=talk.slides, brand=talk.brand)

    def _as_saved(self, stay: _Stay, talk: Document) -> Document:
        try:
            return self._updated(stay, self._home(stay, talk))
        except InputError:  # too large for the slide, so it is kept as the open machine
            return talk

    def _updated(self, stay: _Stay, talk: Document) -> Document:
        now, slide = shown_on(self._canvas), slide_at(talk, stay.index)
        if not (old := slide.lives.get(stay.element)):
            return talk
        machine = replace(now.machine, variants=old.machine.variants, quotes=old.machine.quotes)
        if stay.for_clicks and _mended(machine) == _mended(old.machine):
            machine = replace(machine, topology=old.machine.topology)  # its new faults belong to clicks
        keeps_look = stay.for_clicks or not old.is_diagram or _is_same(now.look, stay.shown.look)
        camera = old.look.camera if now.look.camera == stay.shown.look.camera else now.look.camera
        live = replace(old, machine=machine, look=old.look if keeps_look else structs.replace(now.look, camera=camera))
        return talk if live == old else set_slide(talk, stay.index, slide.with_live(live, stay.element))

    def _leave(self, keeps: bool) -> None:
        if self.end(keeps):
            self.ended.emit(True)

    def _check(self) -> None:
        """Undoing past the arrival ends the visit, and so does opening another document."""
        history = self._workspace.history
        if (stay := self._stay) and (history is not stay.history or history.depth < stay.depths[1]):
            self._close()
            self.ended.emit(history is stay.history)
        self._show()

    def _show(self) -> None:
        if stay := self._stay:
            self._show_bar(stay.index, stay.for_clicks)

    def _show_bar(self, index: int, for_clicks: bool) -> None:
        click = click_count(self._workspace.document.slides[index]) + 1
        what = f"Set up what click {click} of slide {index + 1} shows."
        self._words.setText(what if for_clicks else f"Slide {index + 1} takes this machine, its view and its traffic.")
        for widget in (self._add, self._selection):
            widget.setVisible(for_clicks)
        self._cancel.setVisible(not for_clicks)
        self._selection.setEnabled(bool(self._workspace.selection))
        self.show()

    def _offer(self, menu: QMenu) -> None:
        menu.clear()
        if stay := self._stay:
            self._keep_machine(stay)
            offer_clicks_on(menu, self._context, stay.element, self._workspace.selection)

    def _keep_machine(self, stay: _Stay) -> None:
        """A click may name a callout that so far is only on the canvas."""
        self._workspace.edit("Add click", partial(self._updated, stay))

    def _add_click(self) -> None:
        if not (stay := self._stay):
            return
        old, new = stay.shown, shown_on(self._canvas)
        known = {note.id for note in old.machine.annotations}
        callouts = tuple(note.id for note in new.machine.annotations if note.id not in known)
        failures = failures_between(old.machine.topology, new.machine.topology)
        if failures or callouts:  # the selection was for making those, and is no highlight
            marked = {
                "highlighted_devices": old.look.highlighted_devices,
                "highlighted_links": old.look.highlighted_links,
            }
            new = replace(new, look=structs.replace(new.look, **marked))
        builds = [Build(Action.LOOK, stay.element, look=new.look)] if not _is_same(new.look, old.look) else []
        builds += [
            Build(action, stay.element, names)
            for action, names in ((Action.FAIL, failures), (Action.CALLOUT, callouts))
            if names
        ]
        if not builds:
            self._workspace.announced.emit("First zoom, change the view, select, fail a link or add a callout.")
            return
        self._keep_machine(stay)
        if add_click(self._context, *builds):
            self._workspace.select(Selection() if failures or callouts else self._workspace.selection)
            self._workspace.announced.emit(f"Added click {click_count(self._workspace.document.slides[stay.index])}.")
            stay.shown = new


def _mended(machine: Document) -> object:
    topology = restore_all(machine.topology)
    return topology.devices, topology.links, topology.groups


def _is_same(look: Look, other: Look) -> bool:
    """A run that plays step by step has moved on by itself."""
    return structs.replace(look, step=look.step is None) == structs.replace(other, step=other.step is None)
