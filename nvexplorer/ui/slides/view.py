"""Selects, moves and resizes the elements of the chosen slide."""

from dataclasses import dataclass, replace

from PySide6.QtCore import QEvent, QPoint, QRectF, Qt, Signal
from PySide6.QtGui import QContextMenuEvent, QKeyEvent, QMouseEvent, QPainter, QPixmap

from nvexplorer.document.edits import place_callout
from nvexplorer.document.edits.elements import place_element
from nvexplorer.document.slides import Part, Slide
from nvexplorer.drawing.diagram.callouts import Pinned
from nvexplorer.drawing.diagram.diagram import Diagram
from nvexplorer.drawing.graphics.geometry import Box, Camera, Point
from nvexplorer.drawing.graphics.shapes import Shape
from nvexplorer.drawing.page.elements import PageElement, Slot
from nvexplorer.drawing.page.page import SLIDE, Page
from nvexplorer.painting.painter import paint, saved
from nvexplorer.ui.kit.drafts import commit_drafts
from nvexplorer.ui.kit.widgets import named
from nvexplorer.ui.slides import marks
from nvexplorer.ui.slides.page import PAGE, SlidePage
from nvexplorer.ui.slides.snapping import GRIPS, WHOLE, Dragged, Grip, dragged, grip_point
from nvexplorer.ui.state.context import Context

_REACH_PX, _SLOT_REACH_PX, _LEAST_DRAG_PX = 7, 22, 4
_NUDGE, _LARGE_NUDGE = 4.0, 40.0
_ARROWS = {Qt.Key.Key_Left: (-1, 0), Qt.Key.Key_Right: (1, 0), Qt.Key.Key_Up: (0, -1), Qt.Key.Key_Down: (0, 1)}
_TURNS = {Qt.Key.Key_PageUp: -1, Qt.Key.Key_PageDown: 1}
_CURSORS = {1: Qt.CursorShape.SizeFDiagCursor, -1: Qt.CursorShape.SizeBDiagCursor}


def is_movable(element: str) -> bool:
    return element not in list(Part) or Part(element).is_movable


@dataclass
class _Drag:
    element: PageElement
    grip: Grip
    start: Point
    picture: QPixmap
    now: Dragged | None = None
    slot: Slot | None = None  # that it would drop into
    callout: tuple[Diagram, Pinned] | None = None  # that is dragged instead of its diagram

    @property
    def box(self) -> Box:
        return self.callout[1].box if self.callout else self.element.box


class SlideView(SlidePage):
    clicked = Signal(object, QPoint)  # an element or an empty slot, and where
    opened = Signal(object, str)  # an element, by a double click, Enter, or the text that was typed at it
    menu_requested = Signal(QPoint)

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._hovered: PageElement | Slot | None = None
        self._drag: _Drag | None = None
        self._moved: Box | None = None  # where the selection has gone, until the page shows it there
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        named(self, "Slide")
        self.arrived.connect(self._forget_boxes)
        context.slides.changed.connect(lambda: setattr(self, "_drag", None))

    def paint_frame(self, painter: QPainter, camera: Camera) -> None:
        with saved(painter):
            super().paint_frame(painter, camera)
        if self.page:
            if (drag := self._drag) and drag.now:
                with saved(painter, 0.7):
                    painter.drawPixmap(QRectF(*camera.box(drag.now.box)), drag.picture, QRectF(drag.picture.rect()))
            paint(painter, self._marks(self.page, camera))

    def _marks(self, page: Page, camera: Camera) -> list[Shape]:
        style, drag, selected = page.style, self._drag, self.selected
        shapes = [marks.page_edge(camera.box(PAGE), self.context.preferences.theme)]
        for slot in self.empty_slots:
            is_covered = any(element.box.overlaps(slot.box.grown(-8)) for element in self.elements)
            shapes += marks.prompt(camera.box(slot.box), "" if is_covered else slot.prompt, style)
        if drag and drag.now:
            return [*shapes, *marks.dragging(drag.now, camera, PAGE, style.theme)]
        if self._hovered and not self._draft:
            shapes.append(marks.hovered(camera.box(self._hovered.box), style.theme))
        if selected and not self._draft:
            shapes += marks.selection(camera.box(self._moved or selected.box), is_movable(selected.id), style.theme)
        return shapes

    def event(self, event: QEvent) -> bool:
        if event.type() is QEvent.Type.Leave:
            self._hovered = None
            self.update()
        elif event.type() is QEvent.Type.ShortcutOverride and isinstance(event, QKeyEvent) and typed(event):
            event.accept()  # a letter is for the slide, not one of the canvas's keys
            return True
        return super().event(event)

    def focusNextPrevChild(self, forwards: bool) -> bool:
        """Tab visits each element, and then leaves the slide."""
        ids = [element.id for element in self.elements][:: 1 if forwards else -1]
        later = ids[ids.index(self._choice.element) + 1 :] if self._choice.element in ids else ids
        if not self.hasFocus() or not later:
            return super().focusNextPrevChild(forwards)
        self._choice.select(later[0])
        return True

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, selected = Qt.Key(event.key()), self.selected
        if selected and key in _ARROWS:
            step = _LARGE_NUDGE if event.modifiers() & Qt.KeyboardModifier.ShiftModifier else _NUDGE
            by = (_ARROWS[key][0] * step, _ARROWS[key][1] * step)
            self._place("Nudge", selected.id, dragged(self._moved or selected.box, WHOLE, by, PAGE).box, merge=True)
        elif key in _ARROWS or key in _TURNS:
            self._choice.choose(self._choice.index + (_TURNS.get(key) or sum(_ARROWS[key])))
        elif key in (Qt.Key.Key_Return, Qt.Key.Key_Enter) or typed(event):
            things: list[PageElement | Slot] = [*self.empty_slots, *self.elements]
            if thing := selected or (None if typed(event) else min(things, key=lambda t: t.box.top, default=None)):
                self.opened.emit(thing, typed(event))
        else:
            super().keyPressEvent(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if not commit_drafts(self):
            return
        at = event.position().toPoint()
        grip, thing = self._grip_at(at), self.thing_at(at)
        element = self.selected if grip else thing if isinstance(thing, PageElement) else None
        self._choice.select(element.id if element else "")
        if element and is_movable(element.id) and event.button() is Qt.MouseButton.LeftButton:
            drag = _Drag(element, grip or WHOLE, self.on_page(at), QPixmap())
            if not grip and (diagram := self.diagram_at(at)):
                callouts = (each for each in diagram.pinned.values() if each.words and each.box.holds(*drag.start))
                drag.callout = next(((diagram, callout) for callout in callouts), None)
            if not grip:
                drag.picture = self._picture_of(drag.box)
            self._drag = drag

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        at = event.position().toPoint()
        if self._drag and event.buttons():
            self._drag_to(self._drag, self.on_page(at), not event.modifiers() & Qt.KeyboardModifier.AltModifier)
        else:
            self._hovered, grip = self.thing_at(at), self._grip_at(at)
            straight = Qt.CursorShape.SizeHorCursor if grip and grip[0] else Qt.CursorShape.SizeVerCursor
            self.setCursor(_CURSORS.get(grip[0] * grip[1], straight) if grip else Qt.CursorShape.ArrowCursor)
        self.update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        drag, self._drag, at = self._drag, None, event.position().toPoint()
        if drag and drag.now and drag.callout:
            self._place_callout(drag.element.id, *drag.callout, drag.now.box)
        elif drag and drag.now:
            self._place("Move" if drag.grip == WHOLE else "Resize", drag.element.id, drag.now.box, drag.slot)
        elif event.button() is Qt.MouseButton.LeftButton and self.isVisible() and (thing := self.thing_at(at)):
            self.clicked.emit(thing, at)
        self.update()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if isinstance(thing := self.thing_at(event.position().toPoint()), PageElement):
            self.opened.emit(thing, "")

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        self.menu_requested.emit(event.pos())

    def cancel(self) -> None:
        """End a drag, or else the selection."""
        if self._drag:
            self._drag = None
            self.update()
        else:
            self._choice.select("")

    def _forget_boxes(self) -> None:
        self._hovered = self._moved = None

    def _picture_of(self, box: Box) -> QPixmap:
        """Without the editor's marks."""
        camera = Camera(self.density, -box.left * self.density, -box.top * self.density)
        picture = QPixmap(QRectF(*camera.box(box)).toAlignedRect().size())
        picture.fill(Qt.GlobalColor.transparent)
        with QPainter(picture) as painter:
            super().paint_frame(painter, camera)
        return picture

    def _grip_at(self, at: QPoint) -> Grip | None:
        if not (selected := self.selected) or not is_movable(selected.id):
            return None
        box = self.camera().box(selected.box)
        reaches = ((grip, Box.centred(*grip_point(box, grip), 2 * _REACH_PX, 2 * _REACH_PX)) for grip in GRIPS)
        return next((grip for grip, reach in reaches if reach.holds(at.x(), at.y())), None)

    def _drag_to(self, drag: _Drag, to: Point, snaps: bool) -> None:
        scale, by = self.camera().scale, (to[0] - drag.start[0], to[1] - drag.start[1])
        if not self.page or (drag.now is None and max(map(abs, by)) * scale < _LEAST_DRAG_PX):
            return
        snaps = snaps and not drag.callout
        others = [element.box for element in self.elements if element is not drag.element]
        others += [slot.box for slot in self.page.slots]
        drag.now = dragged(drag.box, drag.grip, by, PAGE, others, snaps * _REACH_PX / scale)
        free = [slot for slot in self.empty_slots if not slot.part]
        reach = Box.centred(
            drag.box.x + by[0], drag.box.y + by[1], 2 * _SLOT_REACH_PX / scale, 2 * _SLOT_REACH_PX / scale
        )
        takes_slots = snaps and drag.grip == WHOLE and drag.element.id not in list(Part)
        drag.slot = next((slot for slot in free if takes_slots and reach.holds(*slot.box.centre)), None)
        if drag.slot:
            drag.now = Dragged(drag.slot.box)

    def _place_callout(self, element: str, diagram: Diagram, callout: Pinned, box: Box) -> None:
        def place(slide: Slide) -> Slide:
            live, offset = slide.lives[element], callout.target.offset_to(*box.centre, diagram.camera)
            machine = place_callout(live.machine, callout.note.id, diagram.scene.view, offset)
            return slide.with_live(replace(live, machine=machine), element)

        self._choice.edit("Move callout", place)

    def _place(self, label: str, element: str, box: Box, slot: Slot | None = None, merge: bool = False) -> None:
        def place(slide: Slide) -> Slide:
            return place_element(slide, element, slot=slot.number) if slot else place_element(slide, element, area(box))

        if is_movable(element) and self._choice.edit(label, place, merge) and self._composer.busy:
            self._moved = box


def area(box: Box) -> tuple[float, float, float, float]:
    """A box as shares of the page."""
    left, top, width, height = (round(side / whole, 5) for side, whole in zip(box, SLIDE * 2, strict=True))
    return left, top, width, height


def typed(event: QKeyEvent) -> str:
    """The character that a key types, if any."""
    commands = Qt.KeyboardModifier.ControlModifier | Qt.KeyboardModifier.MetaModifier | Qt.KeyboardModifier.AltModifier
    return event.text() if event.text().isprintable() and not event.modifiers() & commands else ""
