"""The chosen slide, large. Elements are selected, moved and resized on it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from PySide6.QtCore import QEvent, QPoint, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QContextMenuEvent, QKeyEvent, QMouseEvent, QPainter, QPixmap, QResizeEvent

from nvexplorer.document.builds import slide_after
from nvexplorer.document.edits import place_callout
from nvexplorer.document.edits.elements import place_element
from nvexplorer.document.slides import Part, Slide
from nvexplorer.drawing.diagram.callouts import Pinned
from nvexplorer.drawing.diagram.diagram import Diagram
from nvexplorer.drawing.graphics.geometry import Box, Camera, Point
from nvexplorer.drawing.graphics.shapes import ElementRef, Named, PagePart, Shape
from nvexplorer.drawing.page.elements import PageElement, Slot
from nvexplorer.drawing.page.page import SLIDE, Page
from nvexplorer.drawing.slides.compose import outline_of, page_of
from nvexplorer.painting.painter import paint, saved
from nvexplorer.painting.renderer import RasterPage
from nvexplorer.ui.kit.drafts import commit_drafts
from nvexplorer.ui.kit.widgets import named
from nvexplorer.ui.kit.worker import Worker
from nvexplorer.ui.slides import marks
from nvexplorer.ui.slides.snapping import GRIPS, WHOLE, Dragged, Grip, dragged, grip_point
from nvexplorer.ui.state.clock import Clock
from nvexplorer.ui.state.context import Context
from nvexplorer.ui.views.hits import Hit, hit_at
from nvexplorer.ui.views.page_view import PageView

PAGE = Box(0, 0, *SLIDE)
_MARGIN_PX, _REACH_PX, _SLOT_REACH_PX, _LEAST_DRAG_PX = 14, 7, 22, 4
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


class SlideView(PageView):
    clicked = Signal(object, QPoint)  # an element or an empty slot, and where
    opened = Signal(object, str)  # an element, by a double click, Enter, or the text that was typed at it
    menu_requested = Signal(QPoint)

    def __init__(self, context: Context) -> None:
        super().__init__(Clock())
        self.clock.setParent(self)
        self.context, self._choice = context, context.slides
        self._composer = Worker(self)
        self._wanted: tuple[object, ...] = ()
        self._draft: tuple[Slide, str] | None = None
        self._shown_index: int | None = None
        self._hovered: PageElement | Slot | None = None
        self._drag: _Drag | None = None
        self._moved: Box | None = None  # where the selection has gone, until the page shows it there
        self.clock.play(False)
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        named(self, "Slide")
        for signal in (context.slides.changed, context.workspace.changed, context.preferences.changed):
            signal.connect(self._compose)

    @property
    def elements(self) -> Sequence[PageElement]:
        """Nothing while the page on show is still that of another slide."""
        return self.page.elements if self.page and self._shown_index == self._choice.index else ()

    @property
    def empty_slots(self) -> list[Slot]:
        is_editing = self._shown_index == self._choice.index and self._choice.click is None
        return [slot for slot in self.page.slots if slot.is_empty] if self.page and is_editing else []

    @property
    def selected(self) -> PageElement | None:
        return next((element for element in self.elements if element.id == self._choice.element), None)

    def camera(self, size: tuple[float, float] | None = None) -> Camera:
        room, ratio = Box(0, 0, self.width(), self.height()).grown(-_MARGIN_PX), self.devicePixelRatioF()
        fitted = Camera.fitting(PAGE, room)
        return Camera(max(fitted.scale, 0.02), round(fitted.x * ratio) / ratio, round(fitted.y * ratio) / ratio)

    def on_page(self, at: QPoint) -> Point:
        return self.camera().inverse().point(at.x(), at.y())

    def pixel_of(self, point: Point) -> QPoint:
        return QPointF(*self.camera().point(*point)).toPoint()

    def diagram_at(self, at: QPoint) -> Diagram | None:
        """That of the selected element."""
        raster, point = self.raster if self.selected else None, self.on_page(at)
        pairs = zip(raster.page.panels, raster.panels, strict=True) if raster else ()
        found = (each.diagram for panel, each in pairs if panel.element == self._choice.element)
        return next((diagram for diagram in found if diagram.viewport.holds(*point)), None)

    def hit_at(self, at: QPoint) -> Hit | None:
        live = self._choice.slide.lives.get(self._choice.element) if self._choice.slide else None
        diagram = self.diagram_at(at) if live and live.is_diagram else None
        return diagram and hit_at(diagram, *self.on_page(at))

    def thing_at(self, at: QPoint) -> PageElement | Slot | None:
        """The smallest, so that nothing is out of reach under a larger neighbour."""
        things: list[PageElement | Slot] = [*self.elements, *self.empty_slots]
        under = [thing for thing in things if thing.box.grown(6).holds(*self.on_page(at))]
        return min(reversed(under), key=lambda thing: thing.box.width * thing.box.height, default=None)

    def show_draft(self, draft: tuple[Slide, str] | None, patience_s: float = 0.0) -> None:
        """Show a slide as it would be with what is being typed, but for the element in which it is typed."""
        self._draft = draft
        self._compose(patience_s)

    def settle(self) -> None:
        self._composer.finish()
        super().settle()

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
            shapes += marks.prompt(camera.box(slot.box), slot.prompt, style)
        if drag and drag.now:
            return [*shapes, *marks.dragging(drag.now, camera, PAGE, style.theme)]
        if self._hovered and not self._draft:
            shapes.append(marks.hovered(camera.box(self._hovered.box), style.theme))
        if selected and not self._draft:
            shapes += marks.selection(camera.box(self._moved or selected.box), is_movable(selected.id), style.theme)
        return shapes

    def _compose(self, patience_s: float = 0.0) -> None:
        choice, talk, preferences = self._choice, self.context.workspace.document, self.context.preferences
        slide, typed_in = self._draft or (choice.slide, "")
        index, click, style, outline = choice.index, choice.click, preferences.slide_style(talk), outline_of(talk)
        self.surround, self.still = preferences.theme.background, preferences.reduced_motion
        self.update()
        wanted = (id(slide), typed_in, index, click, style.theme, outline, slide)
        if slide is None or not self.isVisible() or wanted[:-1] == self._wanted[:-1]:
            return
        is_next_click = click is not None and self._wanted[:1] == wanted[:1]
        self._wanted, self._drag, density = wanted, None, self.density

        def draw() -> RasterPage:
            page = page_of(slide if click is None else slide_after(slide, click), outline, style)
            return RasterPage.of(replace(page, fixed=_without(page.fixed, ElementRef(typed_in))), density, page.time_s)

        def show(raster: RasterPage) -> None:
            page, self._shown_index, self._hovered, self._moved = raster.page, index, None, None
            share = page.time_s / (page.duration_s or 1.0)
            self.setAccessibleDescription(page.description)
            if is_next_click:
                return self.change_to(raster, share)
            self.clock.share = share
            return self.show_raster(raster)

        self._composer.start(draw, show, patience_s=patience_s)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self.arrived.emit()

    def event(self, event: QEvent) -> bool:
        if event.type() is QEvent.Type.Show:
            self._compose()
        elif event.type() is QEvent.Type.Leave:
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
        others = [each.box for each in (*self.page.slots, *self.elements) if each is not drag.element]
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


def _without(shapes: Sequence[Shape], ref: ElementRef) -> Sequence[Shape]:
    """An element is named at the top, or inside one part of the page."""
    kept = (shape for shape in shapes if not (isinstance(shape, Named) and shape.name == ref))
    return [
        replace(shape, shapes=_without(shape.shapes, ref))
        if isinstance(shape, Named) and shape.name in list(PagePart)
        else shape
        for shape in kept
    ]


def area(box: Box) -> tuple[float, float, float, float]:
    """A box as shares of the page."""
    left, top, width, height = (round(side / whole, 5) for side, whole in zip(box, SLIDE * 2, strict=True))
    return left, top, width, height


def typed(event: QKeyEvent) -> str:
    """The character that a key types, if any."""
    commands = Qt.KeyboardModifier.ControlModifier | Qt.KeyboardModifier.MetaModifier | Qt.KeyboardModifier.AltModifier
    return event.text() if event.text().isprintable() and not event.modifiers() & commands else ""
