"""Each gesture is an object. It is made on a press, follows the pointer, and is then released or cancelled."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from PySide6.QtCore import Qt

from nvexplorer.document import edits
from nvexplorer.document.model import Annotation, Document
from nvexplorer.drawing.diagram.callouts import Pinned
from nvexplorer.drawing.diagram.overlay import Focus
from nvexplorer.drawing.graphics.geometry import Box, Point, line
from nvexplorer.drawing.graphics.shapes import Curves, Rect, Shape
from nvexplorer.drawing.layout.scene import VisibleLevel
from nvexplorer.ui.canvas import placing
from nvexplorer.ui.canvas.dragging import Drag
from nvexplorer.ui.state.workspace import Selection
from nvexplorer.ui.views.diagram_view import DiagramView
from nvexplorer.ui.views.hits import screen_boxes

_GUIDE_REACH_PX = 6.0


class Tool:
    """`dragged` turns true once the pointer has gone far enough for this not to be a click."""

    cursor = Qt.CursorShape.ArrowCursor

    def __init__(self, view: DiagramView, start: Point) -> None:
        self.view, self.context = view, view.context
        self.start = self.point = start
        self.dragged = False

    def move(self, point: Point, modifiers: Qt.KeyboardModifier) -> None:
        self.point = point

    def release(self) -> None:
        """End the gesture and make its edit, if it has one."""

    def cancel(self) -> None:
        """End the gesture, leaving things as they were."""

    def shapes(self) -> list[Shape]:
        return []


class Pan(Tool):
    cursor = Qt.CursorShape.ClosedHandCursor

    def move(self, point: Point, modifiers: Qt.KeyboardModifier) -> None:
        self.view.pan(point[0] - self.point[0], point[1] - self.point[1])
        self.point = point


class Marquee(Tool):
    """A rubber band. It may start on a link, which a mere click selects."""

    def __init__(self, view: DiagramView, start: Point, adds: bool, clicked: Selection) -> None:
        super().__init__(view, start)
        self._kept = view.context.workspace.selection if adds else Selection()
        self._clicked = clicked

    def release(self) -> None:
        caught = Selection(tuple(self._caught())) if self.dragged else None
        self.context.workspace.select(self._kept.toggled(self._clicked) if caught is None else self._kept | caught)

    def shapes(self) -> list[Shape]:
        colour, band = self.context.preferences.theme.load[1], Box.spanning(self.start, self.point)
        caught = [Rect(box.grown(4), 8, "", colour, 1.5) for box in self._caught().values()]
        return [Rect(band, 2, colour, opacity=0.12), Rect(band, 2, "", colour), *caught]

    def _caught(self) -> dict[str, Box]:
        """Devices that the band touches, and groups and annotations that it surrounds."""
        diagram, band = self.view.diagram, Box.spanning(self.start, self.point)
        document = diagram.scene.document
        solid = {name for boxes in diagram.boxes for name in boxes}
        known = {*document.topology.index, *document.topology.group_by_id, *(note.id for note in document.annotations)}
        boxes = screen_boxes(diagram).items()
        return {n: box for n, box in boxes if n in known and (band.overlaps(box) if n in solid else band.encloses(box))}


class Move(Tool):
    """Drags the selection by `handle`, which snaps to the other things and to the grid unless Alt is held."""

    cursor = Qt.CursorShape.SizeAllCursor

    def __init__(self, view: DiagramView, start: Point, handle: Box, on_click: Selection) -> None:
        super().__init__(view, start)
        self._scene, self._on_click = self.context.display.scene, on_click
        names = self.context.workspace.selection.names
        self._drag, self._pinned = Drag(self._scene, names), view.diagram.pinned
        devices = frozenset(self.context.workspace.selected_devices)
        self._chosen = {
            name: pinned
            for name, pinned in self._pinned.items()
            if name in names and pinned.words and devices.isdisjoint(self._devices_under(pinned.note))
        }
        following = {name for name, each in self._pinned.items() if devices & self._devices_under(each.note)}
        self._part = Focus(devices.union(names, following), Focus.on(self._scene.topology, devices).links)
        self._to_units = view.camera.inverse()
        self._handle, self._origin = self._to_units.box(handle), self._to_units.point(*start)
        still = [box for boxes in view.diagram.boxes for name, box in boxes.items() if name not in self._part.devices]
        self._others = [self._to_units.box(box) for box in still]
        self._guides: list[tuple[Point, Point]] = []
        self._offset: Point | None = None

    def move(self, point: Point, modifiers: Qt.KeyboardModifier) -> None:
        if not self._drag.things and not self._chosen:
            return
        offset = np.subtract(self.view.camera.inverse().point(*point), self._origin)
        self._guides = []
        if not modifiers & Qt.KeyboardModifier.AltModifier:
            offset += [self._pull(self._handle.at(*(offset + self._handle.centre)), axis) for axis in (0, 1)]
        if modifiers & Qt.KeyboardModifier.ShiftModifier:
            offset[np.abs(offset).argmin()] = 0
        self._offset = right, down = float(offset[0]), float(offset[1])
        document = self._with_callouts(self._drag.over(right, down), self._pinned)  # none looks for a new place yet
        self.view.show_drag(replace(self._scene, document=document), self._part)

    def release(self) -> None:
        if offset := self._offset:
            self.context.workspace.edit(
                "Move", lambda _: self._with_callouts(self._drag.dropped(*offset), self._chosen)
            )
        elif self.dragged:
            is_pinned = self._pinned.keys() >= set(self.context.workspace.selection.names)
            self.context.workspace.announced.emit(
                "This arrow is pinned. Drag one of its ends."
                if is_pinned
                else "This view places things itself. Switch to the fabric view to move them."
            )
        else:
            self.context.workspace.select(self._on_click)

    def cancel(self) -> None:
        if self._offset:
            self.view.show_drag(None)

    def shapes(self) -> list[Shape]:
        ends = self.view.camera.points(np.array(self._guides).reshape(-1, 2, 2))
        style = self.context.preferences.style
        shapes: list[Shape] = [Curves(line(ends[:, 0], ends[:, 1]), style.theme.series_colour(4), 1, dashed=True)]
        if self._offset and (homes := self._drag.new_homes(*self._offset)):
            topology, (name, home) = self._scene.topology, next(iter(homes.items()))
            is_leaving = not home or any(group.id == home for group in topology.ancestors(name))
            words = (
                f"Out of {topology.parent[name].label}" if is_leaving else f"Into {topology.group_by_id[home].label}"
            )
            box = self.view.camera.box(self._handle.at(*np.add(self._handle.centre, self._offset)))
            shapes += style.pill(words, box.x, box.top - 22, style.theme.accent)
        return shapes

    def _devices_under(self, note: Annotation) -> set[str]:
        return {device for pin in note.pins for name in pin.names for device in self._scene.topology.devices_in(name)}

    def _with_callouts(self, document: Document, fixed: Mapping[str, Pinned]) -> Document:
        """With some callouts fixed where they lie, or where they have been dragged to."""
        for name, pinned in fixed.items():
            if pinned.words:
                x, y = pinned.target.offset_to(*pinned.box.centre, self._to_units.inverse())
                right, down = self._offset if self._offset and name in self._chosen else (0, 0)
                document = edits.place_callout(document, name, self._scene.view, (x + right, y + down))
        return document

    def _pull(self, box: Box, axis: int) -> float:
        """How far a box must go along an axis to line up with a near neighbour's centre, or else with the grid."""
        here, reach = box.centre[axis], _GUIDE_REACH_PX / self.view.camera.scale
        near = [other for other in self._others if abs(other.centre[axis] - here) < reach]
        if not near:
            return placing.snapped(here) - here if self.context.preferences.flag("snap_to_grid", True) else 0.0
        target = min(near, key=lambda other: abs(other.centre[axis] - here)).centre[axis]
        span = Box.around([box, *near]).grown(20)
        self._guides.append(
            ((target, span.top), (target, span.bottom)) if axis == 0 else ((span.left, target), (span.right, target))
        )
        return target - here


class Bend(Tool):
    """Drags the middle of a link. `level` is the visible level that holds both its ends."""

    cursor = Qt.CursorShape.SizeAllCursor

    def __init__(self, view: DiagramView, start: Point, index: int, level: VisibleLevel) -> None:
        super().__init__(view, start)
        self._scene, self._index, self._to_units = self.context.display.scene, index, level.camera.inverse()
        link, boxes = self._scene.topology.links[index], level.level.boxes
        self._halfway = boxes[link.a].towards(boxes[link.b], 0.5)

    def move(self, point: Point, modifiers: Qt.KeyboardModifier) -> None:
        self.point = point
        bent = replace(self._scene, document=self._bent(self._scene.document))
        self.view.show_drag(bent, Focus.on(self._scene.topology, links=[self._index]))

    def release(self) -> None:
        if self.dragged:
            self.context.workspace.edit("Bend link", self._bent)

    def cancel(self) -> None:
        if self.dragged:
            self.view.show_drag(None)

    def _bent(self, document: Document) -> Document:
        (x, y), view = self._to_units.point(*self.point), self._scene.view
        return replace(edits.bend(document, view, [self._index], (x - self._halfway.x, y - self._halfway.y)), view=view)
