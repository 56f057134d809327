"""The editor: turns the pointer, the wheel and the keys into gestures on the view."""

import math

from PySide6.QtCore import QEvent, QPoint, Qt, Signal
from PySide6.QtGui import (
    QContextMenuEvent,
    QDragEnterEvent,
    QDragMoveEvent,
    QDropEvent,
    QFocusEvent,
    QKeyEvent,
    QMouseEvent,
    QNativeGestureEvent,
    QPainter,
    QSinglePointEvent,
    QWheelEvent,
)

from nvexplorer.document import edits
from nvexplorer.document.model import AnnotationKind
from nvexplorer.drawing.diagram.diagram import Diagram
from nvexplorer.drawing.graphics.geometry import Point
from nvexplorer.drawing.graphics.shapes import NoteRef, Shape
from nvexplorer.drawing.physical.scene import PhysicalScene
from nvexplorer.painting.painter import paint
from nvexplorer.ui.canvas import adding, placing, turning
from nvexplorer.ui.canvas.annotating import Annotate, Lead
from nvexplorer.ui.canvas.handles import HANDLE_PX, Handle, handle_shapes, handles
from nvexplorer.ui.canvas.hover import Hover
from nvexplorer.ui.canvas.linking import LinkTool
from nvexplorer.ui.canvas.minimap import Minimap
from nvexplorer.ui.canvas.renaming import Renamer, text_of
from nvexplorer.ui.canvas.tools import Marquee, Move, Pan, Tool
from nvexplorer.ui.state.context import Context
from nvexplorer.ui.state.workspace import Selection
from nvexplorer.ui.views.diagram_view import DiagramView
from nvexplorer.ui.views.hits import box_at, group_at, hit_at

Button, Modifier, Key = Qt.MouseButton, Qt.KeyboardModifier, Qt.Key

LINKING = "link"
_DRAG_PX = 4
_ARROWS: dict[int, Point] = {Key.Key_Left: (-1, 0), Key.Key_Right: (1, 0), Key.Key_Up: (0, -1), Key.Key_Down: (0, 1)}
_EXTENDING = Modifier.ShiftModifier | Modifier.ControlModifier


class Canvas(DiagramView):
    """`mode` is what the next drag draws: links, a kind of annotation, or, when empty, nothing."""

    menu_requested = Signal(QPoint)
    mode_changed = Signal()

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.mode = ""
        self.hover, self.minimap, self.renamer = Hover(self), Minimap(self), Renamer(self)
        self._tool: Tool | None = None
        self._delivery: adding.Delivery | None = None
        self.preview: list[Shape] = []  # of the parts being dragged in from the palette
        self._pointed_at: str | None = None
        self._space: str = ""  # "held", then "used" once it has panned
        self._handles_cache: tuple[tuple[Diagram, Selection, str | None], list[Handle], list[Shape]] | None = None
        self.setAccessibleName("Canvas")
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setMouseTracking(True)
        self.setAcceptDrops(True)
        self.setMinimumSize(320, 160)
        context.workspace.selection_changed.connect(self._describe_selection)
        context.workspace.changed.connect(self._end_gesture)  # a shortcut may edit in the middle of a drag

    def set_mode(self, mode: str) -> None:
        self.mode = mode
        self._show_cursor()
        self.mode_changed.emit()

    def escape(self) -> None:
        """Cancel the gesture, or else leave the mode, or else select nothing, or else put back what is drawn out."""
        if tool := self._end_gesture():
            tool.cancel()
        elif self.mode:
            self.set_mode("")
        elif self.context.workspace.selection != Selection():
            self.context.workspace.select(Selection())
        else:
            turning.put_back(self.context.display)

    def reveal(self, name: str) -> None:
        """Open a group, or go to a device, closely enough to read it."""
        workspace = self.context.workspace
        topology = workspace.document.topology
        if isinstance(self.context.display.scene, PhysicalScene):
            return turning.draw_out(self.context.display, name)
        if closed := workspace.document.collapsed & {name, *(group.id for group in topology.ancestors(name))}:
            workspace.edit("Expand", lambda document: edits.collapse(document, closed, False))
        if box := self.context.display.scene.locate(name):
            self.look_at(box.grown(box.width * 5, box.height * 2.5) if name in topology.index else box)
        return None

    def paint_handles(self, painter: QPainter) -> None:
        dragging = self._tool if self._tool and self._tool.dragged else None
        paint(painter, dragging.shapes() if dragging else self.preview or self._handles_and_shapes()[1])

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.hover.end()
        if self._tool is None:
            self._tool = self._begin(_at(event), event.button(), event.modifiers())

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        point = _at(event)
        if tool := self._tool:
            tool.dragged |= math.dist(point, tool.start) > _DRAG_PX
            if tool.dragged:
                tool.move(point, event.modifiers())
                self.setCursor(tool.cursor)
                self.update()
            return
        hit = box_at(self.diagram, *point, HANDLE_PX + 3)
        if (name := hit.name if hit else None) != self._pointed_at:
            self._pointed_at = name
            self.update()
        on_handle = any(handle.is_near(*point) for handle in self._handles_and_shapes()[0])
        self._show_cursor(on_handle)
        self.hover.end() if on_handle or self.mode else self.hover.move(point)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if event.buttons() or not (tool := self._end_gesture()):
            return
        tool.release()
        if event.button() is Button.RightButton and not tool.dragged:
            hit, workspace = hit_at(self.diagram, *tool.start), self.context.workspace
            if not (hit and workspace.selection.covers(hit.selection)):
                workspace.select(hit.selection if hit else Selection())
            self.menu_requested.emit(event.globalPosition().toPoint())
        if isinstance(tool, Annotate | Lead) and (mode := self.mode):
            self.set_mode("")
            if mode in (AnnotationKind.NOTE, AnnotationKind.CALLOUT) and tool.added:
                self.renamer.begin(tool.added)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        hit, groups = hit_at(self.diagram, *_at(event)), self.context.workspace.document.topology.group_by_id
        if event.button() is not Button.LeftButton or self.mode or event.modifiers():
            self.mousePressEvent(event)
        elif isinstance(self.context.display.scene, PhysicalScene) and not (hit and isinstance(hit.ref, NoteRef)):
            if hit and hit.name:
                self.context.workspace.select(Selection())
                turning.step_towards(self.context.display, hit.name)
            elif not (self.is_fitted and turning.put_back(self.context.display)):
                self.fit()
        elif hit and hit.name and hit.name not in groups:
            self.renamer.begin(hit.name)
        elif group := (hit and hit.name) or group_at(self.diagram, *_at(event)):
            self.reveal(group)
        else:
            self.fit()

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        if event.reason() is not QContextMenuEvent.Reason.Mouse:  # the mouse's comes on release, since a drag pans
            self.menu_requested.emit(self.mapToGlobal(self.rect().center()))

    def wheelEvent(self, event: QWheelEvent) -> None:
        notches, modifiers = event.angleDelta(), event.modifiers()
        is_trackpad = event.phase() is not Qt.ScrollPhase.NoScrollPhase or notches.x() != 0
        zooms = self.context.preferences.flag("wheel_zooms", True) and not is_trackpad and not modifiers
        if zooms or modifiers & Modifier.ControlModifier:
            self.zoom(2 ** (notches.y() / 480), *_at(event))
        else:
            step = event.pixelDelta() if is_trackpad and not event.pixelDelta().isNull() else notches / 2
            sideways = modifiers & Modifier.ShiftModifier and not step.x()
            self.pan(*((step.y(), 0) if sideways else (step.x(), step.y())))

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QNativeGestureEvent) and event.gestureType() is Qt.NativeGestureType.ZoomNativeGesture:
            self.zoom(1 + event.value(), *_at(event))
            return True
        if (
            event.type() is QEvent.Type.ShortcutOverride
            and isinstance(event, QKeyEvent)
            and event.key() == Key.Key_Space
        ):
            event.accept()  # here the space bar plays on release, unless it was held to pan
            return True
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Key.Key_Space:
            self._space = self._space or "held"
            self._show_cursor()
        elif event.key() in _ARROWS and not self._tool:
            self._nudge(*_ARROWS[event.key()], fine=bool(event.modifiers() & Modifier.ShiftModifier))
        else:
            super().keyPressEvent(event)

    def keyReleaseEvent(self, event: QKeyEvent) -> None:
        if event.key() == Key.Key_Space and not event.isAutoRepeat():
            if self._space == "held":
                self.context.clock.play(not self.context.clock.playing)
            self._space = ""
            self._show_cursor()

    def focusOutEvent(self, event: QFocusEvent) -> None:
        self._space = ""
        if tool := self._end_gesture():
            tool.cancel()

    def leaveEvent(self, event: QEvent) -> None:
        self._pointed_at = None
        self.hover.end()
        self.update()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        data = event.mimeData()
        self._delivery = adding.Delivery.of(self, data) if data.hasFormat(adding.PART_MIME) else None
        event.setAccepted(self._delivery is not None)

    def dragMoveEvent(self, event: QDragMoveEvent) -> None:
        self.preview = self._delivery.shapes(_at(event)) if self._delivery else []
        self.update()

    def dragLeaveEvent(self, event: QEvent) -> None:
        self._delivery, self.preview = None, []
        self.update()

    def dropEvent(self, event: QDropEvent) -> None:
        if self._delivery:
            self._delivery.add(_at(event))
        self.dragLeaveEvent(event)
        event.acceptProposedAction()
        self.setFocus()

    def _begin(self, point: Point, button: Qt.MouseButton, modifiers: Qt.KeyboardModifier) -> Tool | None:
        if button is not Button.LeftButton or self._space:
            self._space = self._space and "used"
            return Pan(self, point)
        if self.mode == AnnotationKind.CALLOUT:
            return Lead(self, point)
        if self.mode and self.mode != LINKING:
            return Annotate(self, point, AnnotationKind(self.mode))
        hit, workspace = hit_at(self.diagram, *point), self.context.workspace
        if handle := next((handle for handle in self._handles_and_shapes()[0] if handle.is_near(*point)), None):
            return handle.begin(point)
        if self.mode == LINKING and hit and hit.name in workspace.document.topology.index:
            return LinkTool(self, point, hit.name)
        extends = bool(modifiers & _EXTENDING)
        if isinstance(scene := self.context.display.scene, PhysicalScene) and not (
            hit and isinstance(hit.ref, NoteRef)
        ):
            clicked = hit.selection if hit else Selection()
            return Marquee(self, point, True, clicked) if extends else turning.Turn(self, point, scene, clicked)
        if hit is None or hit.box is None:
            return Marquee(self, point, extends, hit.selection if hit else Selection())
        before = workspace.selection
        if not before.covers(hit.selection):
            workspace.select(before | hit.selection if extends else hit.selection)
        return Move(self, point, hit.box, before.toggled(hit.selection) if extends else hit.selection)

    def _end_gesture(self) -> Tool | None:
        tool, self._tool = self._tool, None
        self._show_cursor()
        self.update()
        return tool

    def _handles_and_shapes(self) -> tuple[list[Handle], list[Shape]]:
        key = self.diagram, self.context.workspace.selection, self._pointed_at
        if self._handles_cache is None or self._handles_cache[0] != key:
            shown = handles(self, self._pointed_at)
            self._handles_cache = key, shown, handle_shapes(self, shown)
        return self._handles_cache[1:]

    def _show_cursor(self, on_handle: bool = False) -> None:
        shapes = Qt.CursorShape
        self.setCursor(
            shapes.OpenHandCursor
            if self._space
            else shapes.CrossCursor
            if self.mode or on_handle
            else shapes.ArrowCursor
        )

    def _nudge(self, right: float, down: float, fine: bool) -> None:
        workspace, scene, step = self.context.workspace, self.context.display.scene, 1 if fine else placing.GRID
        if things := placing.movable(scene, workspace.selection.names):
            self.is_fitted = False
            workspace.edit("Nudge", lambda _: placing.shifted(scene, things, right * step, down * step), merge=True)
        elif (pinned := self.diagram.pinned.get("".join(workspace.selection.names))) and pinned.words:
            offset = pinned.target.offset_to(pinned.box.x + right * step, pinned.box.y + down * step, self.camera)
            workspace.edit("Nudge", lambda d: edits.place_callout(d, pinned.note.id, scene.view, offset), merge=True)
        else:
            self.pan(-4 * step * right, -4 * step * down)

    def _describe_selection(self) -> None:
        workspace = self.context.workspace
        names = [text_of(workspace.document, name) for name in workspace.selection.names[:8]]
        self.setAccessibleDescription(f"Selected: {', '.join(names)}" if names else "")
        self.update()


def _at(event: QSinglePointEvent | QDropEvent) -> Point:
    return event.position().x(), event.position().y()
