"""A slide that answers the pointer: hover, laser, spotlight, and a click that fails a link."""

from dataclasses import replace

from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, QTimer
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QRadialGradient

from nvexplorer.drawing.diagram.overlay import Focus
from nvexplorer.drawing.graphics.geometry import Box, Point
from nvexplorer.drawing.graphics.shapes import DeviceRef, LinkRef, Rect, Shape
from nvexplorer.drawing.graphics.style import BOLD, MEDIUM, Style
from nvexplorer.drawing.page.heading import MARGIN
from nvexplorer.drawing.page.page import SLIDE
from nvexplorer.drawing.page.tips import parcel_tip, tip_text
from nvexplorer.painting.painter import colour, paint
from nvexplorer.ui.present.deck import Deck, PointerTool
from nvexplorer.ui.present.questions import Answer, answers_the_pointer, failed, mended
from nvexplorer.ui.views.hits import Hit, hit_at
from nvexplorer.ui.views.page_view import PageView
from nvexplorer.ui.views.surface import Surface

_REST_MS, _HIDE_CURSOR_MS = 150, 2500
_VEIL = 0.7
_LASER = "#ff2d3f"
_LASER_RADIUS, _SPOT_RADIUS = 26.0, 190.0
_CARD_PX, _ANSWER_PX, _REASON_PX = 21, 28, 19


class LiveView(PageView):
    """The audience and the speaker each have one. What is pointed at in either shows in both."""

    def __init__(self, deck: Deck, still: bool) -> None:
        super().__init__(deck.clock)
        self.deck, self.still = deck, still
        self.shows_black = True
        self._highlighted = Surface(self)
        self._highlighted_for: tuple[object, ...] = ()
        self._rest = QTimer(self, singleShot=True, interval=_REST_MS)
        self._idle = QTimer(self, singleShot=True, interval=_HIDE_CURSOR_MS)
        self.setMouseTracking(True)
        self.setAccessibleName("Slide")
        self.setCursor(Qt.CursorShape.BlankCursor)
        self._rest.timeout.connect(self.look_under_pointer)
        self._idle.timeout.connect(self._hide_cursor)
        self._highlighted.updated.connect(self.update)
        for signal in (deck.pointed, deck.turned, self.arrived):
            signal.connect(self._follow_pointer)

    def look_under_pointer(self) -> None:
        self._rest.stop()
        self.deck.set(hit=self._under_pointer() if self.deck.tool is PointerTool.HOVER else None)

    def settle(self) -> None:
        super().settle()
        self._highlighted.finish()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        hovering = self.deck.tool is PointerTool.HOVER
        self.setCursor(Qt.CursorShape.ArrowCursor if hovering else Qt.CursorShape.BlankCursor)
        self._point_at(event)
        self._rest.start()
        self._idle.start()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        """A click beside the machine turns the slide, as do all clicks while the pointer is a laser or a light."""
        deck, button = self.deck, event.button()
        self._point_at(event)
        hit = self._under_pointer() if deck.tool is PointerTool.HOVER and not deck.is_black else None
        forward = button in (Qt.MouseButton.LeftButton, Qt.MouseButton.ForwardButton)
        if hit and button in (Qt.MouseButton.LeftButton, Qt.MouseButton.RightButton):
            deck.ask(lambda slide: (failed if forward else mended)(slide, hit))
        elif not self._is_on_diagram():
            deck.go_to(deck.index + (1 if forward else -1))

    def leaveEvent(self, event: QEvent) -> None:
        self._rest.stop()
        self.deck.set(pointer=None, hit=None)

    def paint_handles(self, painter: QPainter) -> None:
        deck, style, page = self.deck, self.deck.style, QRectF(0, 0, *SLIDE)
        highlighted, panel = self._highlighted.raster, self.raster.page.panels[0] if self.raster and deck.hit else None
        if highlighted and panel and highlighted.diagram.scene is panel.scene:
            painter.fillRect(QRectF(*panel.viewport), colour(style.theme.background, _VEIL))
            highlighted.paint(painter, panel.moving(highlighted.diagram, self.time_s, self.still))
        if deck.pointer and (about_parcel := self._parcel_tip()):
            paint(painter, _card(about_parcel.splitlines(), deck.pointer, style))
        elif deck.hit and deck.pointer and panel:
            lines = tip_text(panel.scene.topology, deck.hit.thing, panel.playback, self.time_s).splitlines()
            paint(painter, _card(lines, deck.pointer, style))
        if answer := Answer(deck.message) if deck.message else deck.shown and deck.shown.answer:
            paint(painter, _banner(answer, style))
        if deck.pointer and deck.tool is not PointerTool.HOVER:
            _paint_pointer(painter, QPointF(*deck.pointer), deck.tool)
        if deck.is_black:
            painter.fillRect(page.adjusted(-1, -1, 1, 1), colour("#000000", 1.0 if self.shows_black else 0.75))

    def _parcel_tip(self) -> str:
        raster, pointer = self.raster, self.deck.pointer
        if not raster or not pointer or self.deck.tool is not PointerTool.HOVER or not self._idle.isActive():
            return ""
        pairs = zip(raster.panels, raster.page.panels, strict=True)
        return max((parcel_tip(one.diagram, panel.playback, self.time_s, pointer) for one, panel in pairs), default="")

    def _point_at(self, event: QMouseEvent) -> None:
        self.deck.set(pointer=self.camera().inverse().point(event.position().x(), event.position().y()))

    def _is_on_diagram(self) -> bool:
        """Whether the pointer is on the machine, where a click that just misses a link must not turn the slide."""
        deck, panels = self.deck, self.raster.page.panels if self.raster else ()
        boxes = (panel.camera.box(panel.subject or panel.scene.bounds) for panel in panels)
        pointer = deck.pointer if deck.tool is PointerTool.HOVER and not deck.is_black else None
        return pointer is not None and any(box.holds(*pointer) for box in boxes)

    def _under_pointer(self) -> Hit | None:
        deck, raster = self.deck, self.raster
        is_current = raster and deck.shown and raster.page is deck.shown.raster.page and deck.shown.index == deck.index
        if not (is_current and raster and deck.shown and answers_the_pointer(deck.shown.slide.live) and deck.pointer):
            return None
        diagram = raster.panels[0].diagram
        hit = hit_at(diagram, *deck.pointer) if diagram.viewport.holds(*deck.pointer) and not self.transition else None
        return hit if hit and isinstance(hit.ref, DeviceRef | LinkRef) else None

    def _follow_pointer(self) -> None:
        hit, raster = self.deck.hit, self.raster
        self.update()
        if (wanted := (hit, raster and raster.page)) == self._highlighted_for:
            return
        self._highlighted_for = wanted
        if hit and raster and self.deck.shown and raster.page is self.deck.shown.raster.page and self.isVisible():
            panel = raster.page.panels[-1]  # of a slide with a highlighted part, the one in full colour
            focus = Focus.on(panel.scene.topology, hit.selection.names, hit.selection.links or None)
            self._highlighted.show(replace(panel, only=focus).diagram(raster.page.style, self.time_s), raster.density)
        else:
            self._highlighted.clear()

    def _hide_cursor(self) -> None:
        self.setCursor(Qt.CursorShape.BlankCursor)


def _card(lines: list[str], pointer: Point, style: Style) -> list[Shape]:
    """A card of text beside the pointer, on the side with more room, in type that the back row can read."""
    if not lines:
        return []
    lines = [row for line in lines for row in style.wrapped(line, _CARD_PX, SLIDE[0] / 2 - 90, MEDIUM, most_lines=2)]
    width = max(style.measure(line, MEDIUM) for line in lines) * _CARD_PX + 40
    height = 1.45 * _CARD_PX * len(lines) + 24
    left = pointer[0] + 28 if pointer[0] < SLIDE[0] / 2 else pointer[0] - 28 - width
    box = Box(left, pointer[1] - 28 - height if pointer[1] < SLIDE[1] / 2 else pointer[1] + 28, width, height)
    box = box._replace(top=min(max(box.top, 8), SLIDE[1] - height - 8))
    theme = style.theme
    texts = (
        style.text(line, box.left + 20, box.top + 12 + 1.45 * _CARD_PX * (index + 0.5), _CARD_PX, "", MEDIUM)
        for index, line in enumerate(lines)
    )
    return [Rect(box, 12, theme.raised, theme.edge, 1.5), *texts]


def _banner(answer: Answer, style: Style) -> list[Shape]:
    """In the margin above the heading: the headline large, for the back row, and then the reason."""
    band, room = Box(0, 0, SLIDE[0], 52), SLIDE[0] - 2 * MARGIN
    size = style.size_to_fit(answer.headline, room, _REASON_PX, _ANSWER_PX, BOLD)
    headline = style.text(style.elided(answer.headline, size, room, BOLD), MARGIN, band.y, size, weight=BOLD)
    reason = _fitted_reason(answer, room - headline.box.width - 20, style)
    fill = style.theme.tint(style.theme.warning, 0.16)
    return [Rect(band, 0, fill), headline, style.text(reason, headline.box.right + 20, band.y, _REASON_PX)]


def _fitted_reason(answer: Answer, width: float, style: Style) -> str:
    """The reason, and as many whole sentences of its detail as fit: a figure cut short reads as another figure."""
    text = answer.reason
    for sentence in answer.detail:
        if style.measure(f"{text} {sentence}", 400) * _REASON_PX > width:
            break
        text += f" {sentence}"
    return style.elided(text, _REASON_PX, width)


def _paint_pointer(painter: QPainter, at: QPointF, tool: PointerTool) -> None:
    painter.setPen(Qt.PenStyle.NoPen)
    if tool is PointerTool.LASER:
        glow = QRadialGradient(at, _LASER_RADIUS)
        glow.setStops(
            [
                (0, QColor("white")),
                (0.16, QColor(_LASER)),
                (0.38, QColor(_LASER)),
                (0.45, colour(_LASER, 0.45)),
                (1, colour(_LASER, 0)),
            ]
        )
        painter.setBrush(glow)
        painter.drawEllipse(at, _LASER_RADIUS, _LASER_RADIUS)
        return
    shade, light = colour("#000000", 0.72), QRadialGradient(at, _SPOT_RADIUS)
    light.setStops([(0.94, colour("#000000", 0)), (1, shade)])
    # A gradient over the whole page would cost several frames, so it covers only the square round the light.
    spot, (width, height) = Box.centred(at.x(), at.y(), 2 * _SPOT_RADIUS, 2 * _SPOT_RADIUS), SLIDE
    painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
    painter.fillRect(QRectF(*spot), light)
    for box in (
        Box(0, spot.top - height, width, height),
        Box(0, spot.bottom, width, height),
        spot._replace(left=spot.left - width, width=width),
        spot._replace(left=spot.right, width=width),
    ):
        painter.fillRect(QRectF(*box), shade)
