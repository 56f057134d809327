"""How the document is looked at: view, layers, colours and what is highlighted. None of it is an edit."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from msgspec import structs
from PySide6.QtCore import QObject, Signal

from nvexplorer.document.look import Detail, Layer, Look
from nvexplorer.document.model import Document
from nvexplorer.drawing.diagram.overlay import Focus, Overlay
from nvexplorer.drawing.diagram.playback import Playback
from nvexplorer.drawing.layout.layers import default_layers, link_layers, shown_devices
from nvexplorer.drawing.layout.scene import Scene, laid_out
from nvexplorer.drawing.logical.scene import LogicalScene
from nvexplorer.drawing.page.blanks import put_off
from nvexplorer.drawing.page.picture import Picture, make_picture
from nvexplorer.drawing.physical.scene import PhysicalScene
from nvexplorer.drawing.physical.units import room_of
from nvexplorer.ui.kit.worker import Worker
from nvexplorer.ui.state.simulation import Simulation
from nvexplorer.ui.state.workspace import Workspace

_PATIENCE_S = 0.03  # spares figures that are known already a flash of their ellipsis


class Display(QObject):
    """`look` is the user's choice, and `picture` what follows from it.

    The canvas keeps the camera, the clock the moment and the workspace the selection; `capture.py` adds those to
    the look. `focus` is what is highlighted for a moment, by a pointer over the canvas, a chart or a finding.
    """

    changed = Signal()
    focus_changed = Signal()

    def __init__(self, workspace: Workspace, simulation: Simulation) -> None:
        super().__init__(workspace)
        self.look = Look()
        self.picture = make_picture(self.look, workspace.document, None, at_once=True)
        self.worker = Worker(self)  # fills the blanks that need a run of their own
        self._pointed = self._traced = Focus()
        self._workspace, self._simulation = workspace, simulation
        self._marks: dict[str, dict[str, Any]] = {}
        self._layers_in_use: frozenset[Layer] = frozenset()
        self._next_scene: Scene | None = None  # laid out ahead of a change
        workspace.lay_out = self._lay_out
        workspace.opened.connect(self._start_over)
        simulation.changed.connect(self._derive)
        self._derive()

    @property
    def scene(self) -> Scene:
        return self.picture.panel.scene

    @property
    def playback(self) -> Playback | None:
        return self.picture.panel.playback

    @property
    def overlay(self) -> Overlay:
        """What is the same all through the run."""
        return self.picture.panel.overlay

    @property
    def focus(self) -> Focus:
        return self._pointed or self._traced

    def set(self, **fields: Any) -> None:
        """Change some fields of the look."""
        self.show(structs.replace(self.look, **fields))

    def show(self, look: Look) -> None:
        if look != self.look:
            self.look = look
            self._derive()

    def show_layer(self, layer: Layer, shown: bool) -> None:
        on, off = {*self.look.shown_layers} - {layer}, {*self.look.hidden_layers} - {layer}
        (on if shown else off).add(layer)
        self.set(shown_layers=tuple(sorted(on)), hidden_layers=tuple(sorted(off)))

    def toggle_detail(self) -> None:
        self.set(detail=Detail.FULL if self.scene.detail is Detail.SIMPLE else Detail.SIMPLE)

    def picture_with(self, look: Look, at_once: bool = False) -> Picture:
        """The open document and its outcome in any look, with the marks that panels have made."""
        outcome = self._simulation.outcome
        marks = Overlay(**{name: value for fields in self._marks.values() for name, value in fields.items()})
        document = self._workspace.document
        picture = make_picture(look if outcome else self._while_running(look), document, outcome, marks, at_once)
        new, ahead = picture.panel.scene, self._next_scene
        if ahead and not isinstance(new, LogicalScene) and _has_same_layout(ahead, new):
            return replace(picture, panel=replace(picture.panel, scene=ahead))
        old = self.scene
        is_same = _has_same_layout(old, new)
        if isinstance(old, LogicalScene):
            is_same = is_same and isinstance(new, LogicalScene) and new.content == old.content
            is_waiting = not outcome and not self._simulation.refusal and (look.view or new.document.view) is old.view
            is_same |= is_waiting and old.fits(new.topology)  # or each edit would flash the wiring
        return replace(picture, panel=replace(picture.panel, scene=old)) if is_same else picture  # keeps its layout

    def _while_running(self, look: Look) -> Look:
        """Until the engine has ended, the layers stay as they were."""
        return structs.replace(look, shown_layers=(*look.shown_layers, *self._layers_in_use))

    def _lay_out(self, document: Document) -> Document:
        scene = make_picture(self._while_running(self.look), laid_out(document), None, at_once=True).panel.scene
        if not (self._next_scene and _has_same_layout(self._next_scene, scene)):
            scene.bounds  # noqa: B018  (it takes every box and curve)
            room_of(document.topology)  # the menus ask for it
            self._next_scene = scene
        return document

    def bring_into_sight(self, device: str) -> None:
        """Show the layers that a hidden device is linked by."""
        topology = self.scene.topology
        if device not in shown_devices(topology, self.scene.layers):
            self.show_layer(link_layers(topology)[topology.links_at[device][0]], True)

    def mark(self, owner: str, **overlay: Any) -> None:
        """Set fields of the `Overlay` on behalf of a panel. With no fields, its marks are taken away."""
        if self._marks.get(owner, {}) != overlay:
            self._marks[owner] = overlay
            self._derive()

    def highlight(self, focus: Focus) -> None:
        self._refocus(focus, self._traced)

    def trace(self, links: frozenset[int] | None) -> None:
        """Keep a route highlighted for as long as nothing else is."""
        self._refocus(self._pointed, Focus.on(self.scene.topology, links=links or ()))

    def _refocus(self, pointed: Focus, traced: Focus) -> None:
        before, self._pointed, self._traced = self.focus, pointed, traced
        if self.focus != before:
            self.focus_changed.emit()

    def _start_over(self) -> None:
        kept = self.look
        self.look = Look(
            show=kept.show,
            outline_domains=kept.outline_domains,
            outline_coherence=kept.outline_coherence,
            concealed=kept.concealed,
        )
        self._marks, self._layers_in_use = {}, frozenset()

    def _derive(self) -> None:
        topology, outcome = self._workspace.document.topology, self._simulation.outcome
        if topology is not self.scene.topology:
            self._pointed = self._traced = Focus()
        if outcome:
            self._layers_in_use = default_layers(topology, outcome.timeline.total_bytes)
        followed = self.look.followed_gpu if self.look.followed_gpu in topology.index else None
        self.look = structs.replace(self.look, job=self._workspace.job_index, followed_gpu=followed)
        self.picture = self.picture_with(self.look, at_once=True)
        if self.scene is self._next_scene:
            self._next_scene = None
        self._fill_blanks()
        self.changed.emit()

    def _fill_blanks(self) -> None:
        look, document, outcome = self.look, self._workspace.document, self._simulation.outcome

        def show(said: Mapping[str, str]) -> None:
            self.picture = replace(
                self.picture, panel=replace(self.picture.panel, overlay=replace(self.overlay, said=said))
            )
            self.changed.emit()

        self.worker.cancel()
        if any(put_off(note.text) != note.text for note in document.annotations):
            self.worker.start(lambda: make_picture(look, document, outcome).panel.overlay.said, show, None, _PATIENCE_S)


def _has_same_layout(old: Scene, new: Scene) -> bool:
    is_same = (new.document, new.view, new.layers) == (old.document, old.view, old.layers)
    is_same &= (new.detail, new.excerpt, new.for_data) == (old.detail, old.excerpt, old.for_data)
    if isinstance(old, PhysicalScene) and isinstance(new, PhysicalScene):
        is_same &= (new.way, new.turn) == (old.way, old.turn)
    return is_same
