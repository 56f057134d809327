"""A slide that answers the pointer: hover, laser, spotlight, zoom and pan, and a click that fails a link."""

import math
from dataclasses import replace

from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, QTimer
from PySide6.QtGui import (
    QMouseEvent,
    QNativeGestureEvent,
    QPainter,
    QSinglePointEvent,
    QWheelEvent,
)

from nvexplorer.drawing.diagram.diagram import Diagram, Moving
from nvexplorer.drawing.diagram.overlay import Focus
from nvexplorer.drawing.graphics.geometry import Box, Camera, Point
from nvexplorer.drawing.graphics.shapes import DeviceRef, LinkRef, StackRef
from nvexplorer.drawing.page.page import SLIDE, Panel
from nvexplorer.drawing.page.tips import parcel_tip, tip_text
from nvexplorer.painting.painter import colour, paint, saved
from nvexplorer.painting.renderer import RasterPage
from nvexplorer.ui.present.deck import Deck, PointerTool
from nvexplorer.ui.present.overlays import banner, card, paint_pointer
from nvexplorer.ui.present.questions import Answer, Pointed, failed, is_concealed, mended
from nvexplorer.ui.views.hits import Hit, hit_at
from nvexplorer.ui.views.page_view import PageView
from nvexplorer.ui.views.surface import Surface

_REST_MS, _HIDE_CURSOR_MS = 150, 2500
_VEIL = 0.7
_DRAG_PX, _ZOOM_PER_NOTCH = 6.0, 1.25


class LiveView(PageView):
    """The audience and the speaker each have one. What is pointed at in either shows in both."""

    def __init__(self, deck: Deck, still: bool) -> None:
        super().__init__(deck.clock)
        self.deck, self.still = deck, still
        self.shows_black = True
        self._highlighted = Surface(self)
        self._highlighted_for: tuple[object, ...] = ()
        self._pressed_at: Point | None = None
        self._is_dragged = False
        self._rest = QTimer(self, singleShot=True, interval=_REST_MS)
        self._idle = QTimer(self, singleShot=True, interval=_HIDE_CURSOR_MS)
        self.setMouseTracking(True)
        self.setAccessibleName("Slide")
        self.setCursor(Qt.CursorShape.BlankCursor)
        self._rest.timeout.connect(self.look_under_pointer)
        self._idle.timeout.connect(self._hide_cursor)
        self._highlighted.updated.connect(self.update)
        deck.loupe.moved.connect(lambda: deck.set(hit=None))
        for signal in (deck.pointed, deck.turned, self.arrived):
            signal.connect(self._follow_pointer)

    def look_under_pointer(self) -> None:
        self._rest.stop()
        self.deck.set(hit=self._under_pointer() if self.deck.tool is PointerTool.HOVER else None)

    def settle(self) -> None:
        super().settle()
        self._highlighted.finish()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        deck, before = self.deck, self.deck.pointer
        self.setCursor(Qt.CursorShape.ArrowCursor if deck.tool is PointerTool.HOVER else Qt.CursorShape.BlankCursor)
        self._point_at(event)
        if self._pressed_at and before and deck.pointer:
            self._is_dragged |= math.dist(self._pressed_at, deck.pointer) > _DRAG_PX
            if self._is_dragged:
                deck.loupe.pan(deck.pointer[0] - before[0], deck.pointer[1] - before[1])
        self._rest.start()
        self._idle.start()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        """A slide that is zoomed in may be about to be dragged."""
        self._point_at(event)
        if self.deck.loupe.is_in_use and event.button() is Qt.MouseButton.LeftButton:
            self._pressed_at, self._is_dragged = self.deck.pointer, False
        else:
            self._click(event.button())

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self._pressed_at and not self._is_dragged:
            self._click(event.button())
        self._pressed_at = None

    def wheelEvent(self, event: QWheelEvent) -> None:
        self._point_at(event)
        self.deck.loupe.zoom(_ZOOM_PER_NOTCH ** (event.angleDelta().y() / 120), self.deck.pointer)

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QNativeGestureEvent) and event.gestureType() is Qt.NativeGestureType.ZoomNativeGesture:
            self._point_at(event)
            self.deck.loupe.zoom(1 + event.value(), self.deck.pointer)
            return True
        return super().event(event)

    def leaveEvent(self, event: QEvent) -> None:
        self._rest.stop()
        self.deck.set(pointer=None, hit=None)

    def paint_page(self, painter: QPainter, raster: RasterPage) -> None:
        """While the zoom moves, the whole slide fills in round what was last drawn sharp."""
        loupe = self.deck.loupe
        if not (loupe.whole and loupe.raster) or (
            loupe.is_sharp and (not loupe.is_in_use or raster.page is loupe.raster.page)
        ):
            return super().paint_page(painter, raster)
        sharper = [(loupe.raster, loupe.drawn_through)] if loupe.drawn_through != Camera() else []
        for each, through in [(loupe.whole, Camera()), *sharper]:
            with saved(painter):
                shift = through.inverse().then(loupe.camera)
                painter.translate(shift.x, shift.y)
                painter.scale(shift.scale, shift.scale)
                with saved(painter, clip=Box(0, 0, *SLIDE)):
                    each.paint(painter, self.time_s, self.still, lambda *_: Moving())
        return None

    def paint_handles(self, painter: QPainter) -> None:
        deck, style, page = self.deck, self.deck.style, QRectF(0, 0, *SLIDE)
        highlighted, panel = self._highlighted.raster, self._pointed_panel()
        if highlighted and panel and highlighted.diagram.scene is panel.scene:
            painter.fillRect(QRectF(*panel.viewport), colour(style.theme.background, _VEIL))
            highlighted.paint(painter, panel.moving(highlighted.diagram, self.time_s, self.still))
        if deck.pointer and (about_parcel := self._parcel_tip()):
            paint(painter, card(about_parcel.splitlines(), deck.pointer, style))
        elif deck.hit and deck.pointer and panel:
            playback = None if deck.shown and is_concealed(deck.shown.slide) else panel.playback
            lines = tip_text(panel.scene.topology, deck.hit.hit.thing, playback, self.time_s).splitlines()
            paint(painter, card(lines, deck.pointer, style))
        if answer := Answer(deck.message) if deck.message else deck.shown and deck.shown.answer:
            paint(painter, banner(answer, style))
        if deck.pointer and deck.tool is not PointerTool.HOVER:
            paint_pointer(painter, QPointF(*deck.pointer), deck.tool)
        if deck.is_black:
            painter.fillRect(page.adjusted(-1, -1, 1, 1), colour("#000000", 1.0 if self.shows_black else 0.75))

    def _parcel_tip(self) -> str:
        raster, pointer = self.raster, self.deck.pointer
        if not raster or not pointer or self.deck.tool is not PointerTool.HOVER or not self._idle.isActive():
            return ""
        pairs = zip(raster.panels, raster.page.panels, strict=True)
        return max((parcel_tip(one.diagram, panel.playback, self.time_s, pointer) for one, panel in pairs), default="")

    def _point_at(self, event: QSinglePointEvent) -> None:
        self.deck.set(pointer=self.camera().inverse().point(event.position().x(), event.position().y()))

    def _click(self, button: Qt.MouseButton) -> None:
        """A click beside the machine moves on, as do all clicks while the pointer is a laser or a light."""
        deck, forward = self.deck, button in (Qt.MouseButton.LeftButton, Qt.MouseButton.ForwardButton)
        hit = self._under_pointer() if deck.tool is PointerTool.HOVER and not deck.is_black else None
        if hit and button in (Qt.MouseButton.LeftButton, Qt.MouseButton.RightButton):
            deck.ask(lambda slide: (failed if forward else mended)(slide, hit))
        elif not self._is_on_diagram():
            deck.turn(1 if forward else -1)

    def _is_on_diagram(self) -> bool:
        """Whether the pointer is on the machine, where a click that just misses a link must not turn the slide."""
        deck, panels = self.deck, self.raster.page.panels if self.raster else ()
        boxes = (panel.camera.box(panel.subject or panel.scene.bounds) for panel in panels)
        pointer = deck.pointer if deck.tool is PointerTool.HOVER and not deck.is_black else None
        return pointer is not None and any(box.holds(*pointer) for box in boxes)

    @property
    def _is_current(self) -> bool:
        """Whether what is on screen is what was last asked for, and at rest."""
        deck, drawn = self.deck, self.deck.loupe.raster
        is_up = (
            self.raster and drawn and self.raster.page is drawn.page and deck.shown and deck.shown.place == deck.place
        )
        return bool(is_up and deck.loupe.is_sharp and not self.transition)

    def _under_pointer(self) -> Pointed | None:
        pointer, raster = self.deck.pointer, self.raster
        if not (raster and pointer and self._is_current):
            return None
        for index, diagram in reversed(list(enumerate(panel.diagram for panel in raster.panels))):
            hit = hit_at(diagram, *pointer) if not diagram.only and diagram.viewport.holds(*pointer) else None
            if hit and (isinstance(hit.ref, LinkRef) or _is_a_shown_device(hit, diagram)):
                return Pointed.on(raster.page, index, hit)
        return None

    def _pointed_panel(self) -> Panel | None:
        return (
            self.raster.page.panels[self.deck.hit.panel] if self.raster and self.deck.hit and self._is_current else None
        )

    def _follow_pointer(self) -> None:
        pointed, raster, panel = self.deck.hit, self.raster, self._pointed_panel()
        self.update()
        if (wanted := (pointed, panel)) == self._highlighted_for:
            return
        self._highlighted_for = wanted
        if pointed and raster and panel and self.isVisible():
            selection = pointed.hit.selection
            focus, hidden = (
                Focus.on(panel.scene.topology, selection.names, selection.links or None),
                panel.without or Focus(),
            )
            part = replace(panel, only=Focus(focus.devices - hidden.devices, focus.links - hidden.links), faded=False)
            self._highlighted.show(part.diagram(raster.page.style, self.time_s), raster.density)
        else:
            self._highlighted.clear()

    def _hide_cursor(self) -> None:
        self.setCursor(Qt.CursorShape.BlankCursor)


def _is_a_shown_device(hit: Hit, diagram: Diagram) -> bool:
    return isinstance(hit.ref, DeviceRef | StackRef) and diagram.shows(*hit.selection.names)
