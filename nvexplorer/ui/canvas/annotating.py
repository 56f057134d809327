"""The gestures that draw annotations, and that pin them by dropping an end on a thing. Alt keeps an end loose."""

import math
from dataclasses import replace

import numpy as np
from msgspec import structs
from PySide6.QtCore import Qt

from nvexplorer.document import edits
from nvexplorer.document.model import NOTE_SIZE, Annotation, AnnotationKind, Document, Pin
from nvexplorer.drawing.diagram.annotations import annotation_shapes, note_height
from nvexplorer.drawing.diagram.callouts import pin_name
from nvexplorer.drawing.graphics.geometry import Box, Point
from nvexplorer.drawing.graphics.shapes import Polyline, Rect, Shape
from nvexplorer.ui.canvas.tools import Tool
from nvexplorer.ui.state.workspace import Selection
from nvexplorer.ui.views.diagram_view import DiagramView
from nvexplorer.ui.views.hits import ends_of, hardware_at, note_boxes

_DEFAULT_SIZES = {AnnotationKind.NOTE: NOTE_SIZE, AnnotationKind.ARROW: (160, 0), AnnotationKind.HIGHLIGHT: (260, 170)}


def selected_pin(view: DiagramView) -> Pin | None:
    """The selected devices and groups, or else the selected links, from the end that they have in common."""
    selection, topology = view.context.workspace.selection, view.context.workspace.document.topology
    if names := tuple(name for name in selection.names if name in topology.index or name in topology.group_by_id):
        return Pin(names)
    links = [topology.links[index] for index in sorted(selection.links)]
    if not links:
        return None
    if shared := sorted(set.intersection(*({link.a, link.b} for link in links)), key=topology.index.__getitem__):
        return Pin((shared[0],), tuple(dict.fromkeys(link.other_end(shared[0]) for link in links)))
    return Pin(tuple(dict.fromkeys(link.a for link in links)), tuple(dict.fromkeys(link.b for link in links)))


def add_callout(view: DiagramView, pin: Pin, text: str = "{name}", at: Point | None = None) -> str:
    """Selects it, and returns its id, or "" if it was refused. It finds its own place unless it is put `at` one."""
    workspace, scene = view.context.workspace, view.context.display.scene
    target = view.diagram.target(pin)

    def add(document: Document) -> Document:
        document, name = edits.add_callout(document, pin, text)
        offset = at and target and target.offset_to(*at, view.camera)
        return edits.place_callout(document, name, scene.view, offset) if offset else document

    if not workspace.edit("Add callout", add):
        return ""
    workspace.select(Selection((name := workspace.document.annotations[-1].id,)))
    return name


class _Pinning(Tool):
    """`pin` is what the pointer is over. `added` is the id of a new annotation, once the gesture has made one."""

    cursor = Qt.CursorShape.CrossCursor
    pin: Pin | None = None
    added = ""

    def move(self, point: Point, modifiers: Qt.KeyboardModifier) -> None:
        self.point = point
        self.pin = None if modifiers & Qt.KeyboardModifier.AltModifier else self._pin_at(point)

    def _pin_at(self, point: Point) -> Pin | None:
        hit = hardware_at(self.view.diagram, *point)
        return hit.pin(self.view.diagram.scene.topology) if hit else None

    def _offer(self) -> list[Shape]:
        """Shows and names what a drop would pin to."""
        diagram, style = self.view.diagram, self.context.preferences.style
        if not self.pin or not (target := diagram.target(self.pin)):
            return []
        marks = target.traced(style.theme.text) or [Rect(target.box.grown(4), 8, "", style.theme.text, 2)]
        words = style.elided(f"Pin to {pin_name(diagram.scene.topology, self.pin)}", 1, 30)
        return [*marks, *style.pill(words, self.point[0], self.point[1] - 30, style.theme.text)]


class Annotate(_Pinning):
    """Draws a new note, arrow or highlight, or drags an end of one that exists."""

    def __init__(
        self, view: DiagramView, start: Point, kind: AnnotationKind, existing: Annotation | None = None
    ) -> None:
        super().__init__(view, start)
        to_units, shown = view.camera.inverse(), view.context.display.scene.view
        at, (width, height) = to_units.point(*start), _DEFAULT_SIZES[kind]
        self._note, self._moves_start = Annotation("", kind, shown, at, (at[0] + width, at[1] + height)), False
        if existing:
            first, last = (to_units.point(*end) for end in ends_of(view.diagram, existing))
            self._note = structs.replace(existing, view=shown, start=first, end=last)
            self._moves_start = math.dist(first, at) < math.dist(last, at)

    def move(self, point: Point, modifiers: Qt.KeyboardModifier) -> None:
        note, moved = self._note, self.view.camera.inverse().point(*point)
        if note.kind is AnnotationKind.ARROW:
            super().move(point, modifiers)
            note = structs.replace(note, **{"tail" if self._moves_start else "pin": self.pin})
            if not note.id:  # wires are everywhere, so a new arrow starts on a device or on nothing
                tail = None if modifiers & Qt.KeyboardModifier.AltModifier else self._pin_at(self.start)
                note = structs.replace(note, tail=tail if tail and not tail.to and tail != self.pin else None)
        self._note = structs.replace(note, **{"start" if self._moves_start else "end": moved})

    def release(self) -> None:
        note, workspace, view = self._note, self.context.workspace, self._note.view
        assert view
        for pin, end in ((note.tail, "start"), (note.pin, "end")):  # a free end is measured from the target's middle
            if pin and (target := self.view.diagram.target(pin)):
                note = structs.replace(note, **{end: self.view.camera.inverse().point(*target.box.centre)})
        note = structs.replace(note, view=None) if note.pins else note
        self.view.is_fitted &= bool(note.pins)
        if note.id:
            if self.dragged:
                workspace.edit(f"Resize {note.kind}", lambda document: edits.update_annotation(document, note))
            return
        text = "Note" if note.kind is AnnotationKind.NOTE else ""

        def add(document: Document) -> Document:
            document, name = edits.add_annotation(document, note.kind, view, note.start, note.end)
            return replace(edits.update_annotation(document, structs.replace(note, id=name, text=text)), view=view)

        if workspace.edit(f"Add {note.kind}", add):
            self.added = workspace.document.annotations[-1].id
            workspace.select(Selection((self.added,)))

    def shapes(self) -> list[Shape]:
        return [annotation_shapes(self._note, self.view.camera, self.context.preferences.style), *self._offer()]


class Lead(_Pinning):
    """Drags the leader of a note or callout. On a thing it is a callout, and on nothing a note.

    Without a `note`, a click makes a callout on what is there, and a drag from there says where it lies.
    """

    def __init__(self, view: DiagramView, start: Point, note: Annotation | None = None) -> None:
        super().__init__(view, start)
        self._note, self.pin = note, None if note else self._pin_at(start)

    def move(self, point: Point, modifiers: Qt.KeyboardModifier) -> None:
        self.point = point
        if self._note:
            super().move(point, modifiers)

    def release(self) -> None:
        workspace = self.context.workspace
        if self._note:
            if self.dragged and (self.pin or self._note.pin):
                note = self._pinned(self._note, self.pin) if self.pin else self._loose(self._note)
                label = "Pin callout" if self.pin else "Unpin callout"
                workspace.edit(label, lambda document: edits.update_annotation(document, note))
        elif self.pin:
            self.added = add_callout(self.view, self.pin, at=self.point if self.dragged else None)
        else:
            workspace.announced.emit("A callout needs a device, link or group to point at.")

    def shapes(self) -> list[Shape]:
        box = note_boxes(self.view.diagram)[self._note.id] if self._note else Box(*self.start, 0, 0)
        start = np.clip(self.point, box[:2], (box.right, box.bottom))
        leader = Polyline(np.array([start, self.point]), self.context.preferences.theme.text, 1.6, dashed=True)
        return [leader, *(self._offer() if self._note else ())]

    def _pinned(self, note: Annotation, pin: Pin) -> Annotation:
        """One that the user has placed in this view stays where it is."""
        diagram, view = self.view.diagram, self.view.diagram.scene.view
        target, centre = diagram.target(pin), note_boxes(diagram)[note.id].centre
        is_placed = not note.pin or view in note.offsets
        offsets = {view: target.offset_to(*centre, diagram.camera)} if target and is_placed else {}
        return Annotation(note.id, AnnotationKind.CALLOUT, text=note.text, colour=note.colour, pin=pin, offsets=offsets)

    def _loose(self, note: Annotation) -> Annotation:
        """Its figures were about what it pointed at, so it keeps them as they read now."""
        diagram = self.view.diagram
        text = diagram.overlay.said.get(note.id, note.text)
        left, top, width, _ = diagram.camera.inverse().box(diagram.pinned[note.id].box)
        width = max(width, NOTE_SIZE[0])
        end = left + width, top + note_height(text, width, diagram.style)
        return Annotation(note.id, AnnotationKind.NOTE, diagram.scene.view, (left, top), end, text, note.colour)
