"""A pyqtgraph view of a chart, laid out and lettered by the same code as its exported picture."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Generic, TypeVar

from PySide6.QtCore import QEvent, QPointF, QRectF, Qt  # isort: skip  (first, so that pyqtgraph binds to PySide6)

import pyqtgraph as pg
from PySide6.QtGui import QFocusEvent, QKeyEvent, QMouseEvent, QPainter, QResizeEvent, QWheelEvent
from PySide6.QtWidgets import QFrame, QGraphicsItem, QGraphicsView

from nvexplorer.drawing.charts.base import Chart
from nvexplorer.drawing.graphics.geometry import Box
from nvexplorer.drawing.graphics.shapes import Rect, Shape
from nvexplorer.drawing.graphics.style import MEDIUM, Style
from nvexplorer.painting.painter import paint
from nvexplorer.ui.state.context import Context

AnyChart = TypeVar("AnyChart", bound=Chart)
Reading = tuple[str, str, str]  # a colour for its key, or none; a name; a value

TEXT_PX = 12.0
_BY_TAB = (Qt.FocusReason.TabFocusReason, Qt.FocusReason.BacktabFocusReason)
_ARROWS = {Qt.Key.Key_Left: (-1, 0), Qt.Key.Key_Right: (1, 0), Qt.Key.Key_Up: (0, -1), Qt.Key.Key_Down: (0, 1)}


class ShapesItem(QGraphicsItem):
    """Shapes in the view's pixels. Qt keeps their picture, so a playhead that passes over them costs nothing."""

    def __init__(self, depth: int) -> None:
        super().__init__()
        self.shapes: Sequence[Shape] = ()
        self._bounds = QRectF()
        self.setZValue(depth)
        self.setCacheMode(QGraphicsItem.CacheMode.DeviceCoordinateCache)
        self.setAcceptedMouseButtons(Qt.MouseButton.NoButton)

    def show_shapes(self, shapes: Sequence[Shape], bounds: QRectF) -> None:
        self.prepareGeometryChange()
        self.shapes, self._bounds = shapes, bounds if shapes else QRectF()
        self.update()

    def boundingRect(self) -> QRectF:
        return self._bounds

    def paint(self, painter: QPainter, *_: object) -> None:
        paint(painter, self.shapes)


class PlotWidget(pg.GraphicsView, Generic[AnyChart]):  # type: ignore[misc]
    """Subclasses put pyqtgraph items in `view`, and shapes `under` and `over` it.

    The pointer and the arrow keys move a read-out, which screen readers get as the description.
    """

    def __init__(self, context: Context, name: str) -> None:
        super().__init__(background=None)
        self.context = context
        self.chart: AnyChart | None = None
        self.view = pg.ViewBox(enableMenu=False, enableMouse=False, defaultPadding=0)
        self.under, self.over, self.pointer = ShapesItem(-1000), ShapesItem(10), ShapesItem(20)
        self._pressed_at = QPointF()
        for item in (self.view, self.under, self.over, self.pointer):
            self.addItem(item)
        self.setAccessibleName(name)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setMinimumSize(260, 120)
        context.preferences.changed.connect(self.redraw)

    @property
    def chart_style(self) -> Style:
        return replace(self.context.preferences.style, least_text_px=TEXT_PX)

    @property
    def box(self) -> Box:
        return Box(16, 2, self.width() - 30, self.height() - 8)

    def show_chart(self, chart: AnyChart) -> None:
        self.chart = chart
        self.redraw()

    def redraw(self) -> None:
        self.setBackground(self.context.preferences.theme.panel)
        self.view.clear()
        if self.chart:
            self.fill(self.chart)
            self.lay_out(self.chart)
            self.point_away()

    def fill(self, chart: AnyChart) -> None:
        """Add the pyqtgraph items."""
        raise NotImplementedError

    def lay_out(self, chart: AnyChart) -> None:
        """Place the view and the shapes for the present size."""
        raise NotImplementedError

    def point_at(self, x: float, y: float) -> None:
        raise NotImplementedError

    def step(self, right: int, down: int) -> None:
        """Move the read-out by keyboard."""
        raise NotImplementedError

    def pick(self) -> None:
        """A click or Enter on what the read-out is about."""

    def point_away(self) -> None:
        self.show_pointer([])

    def show_pointer(
        self, shapes: Sequence[Shape], readings: Sequence[Reading] = (), x: float = 0, y: float = 0, clear: float = 0
    ) -> None:
        """The readings go beside a point, `clear` of it on either side."""
        card = _card(readings, x, y, clear + 14, self.box, self.chart_style) if readings else []
        self.pointer.show_shapes([*shapes, *card], QRectF(self.rect()))
        self.setAccessibleDescription("; ".join(f"{name} {value}".strip() for _, name, value in readings))

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        super().resizeEvent(event)
        if event and self.chart:
            self.lay_out(self.chart)
            self.point_away()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        super().mouseMoveEvent(event)
        if self.chart:
            self.point_at(event.position().x(), event.position().y())

    def mousePressEvent(self, event: QMouseEvent) -> None:
        super().mousePressEvent(event)
        self._pressed_at = event.position()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        is_click = (event.position() - self._pressed_at).manhattanLength() < 5
        if self.chart and is_click and event.button() is Qt.MouseButton.LeftButton:
            self.point_at(event.position().x(), event.position().y())
            self.pick()

    def wheelEvent(self, event: QWheelEvent) -> None:
        if any(self.view.mouseEnabled()):
            super().wheelEvent(event)
        else:
            event.ignore()  # so that a panel round the plot scrolls

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if self.chart and event.key() in _ARROWS:
            self.step(*_ARROWS[Qt.Key(event.key())])
        elif self.chart and event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.pick()
        else:
            event.ignore()

    def event(self, event: QEvent) -> bool:
        if getattr(self, "chart", None):  # Qt sends events while the base class is still being built
            if event.type() in (QEvent.Type.Leave, QEvent.Type.FocusOut, QEvent.Type.Hide):
                self.point_away()
            elif isinstance(event, QFocusEvent) and event.reason() in _BY_TAB:
                self.step(0, 0)
        return bool(QGraphicsView.event(self, event))


def _card(readings: Sequence[Reading], x: float, y: float, gap: float, room: Box, style: Style) -> list[Shape]:
    """A card of readings beside a point, on whichever side has room."""
    em, theme = style.least_text_px, style.theme
    pitch = 1.4 * em
    readings = readings[: int((room.height - 10) / pitch)]
    names = min(max((style.measure(name, MEDIUM) + 1.1 for _, name, value in readings if value), default=0) * em, 190)
    ends = (names + em + style.measure(v, 400) * em if v else style.measure(n, MEDIUM) * em for _, n, v in readings)
    width, height = min(max(ends) + 20, room.width), pitch * len(readings) + 10
    left = x + gap if x + gap + width < room.right else max(x - gap - width, room.left)
    card = Box(left, max(min(y - height / 2, room.bottom - height), room.top), width, height)
    shapes: list[Shape] = [Rect(card, 7, theme.raised, theme.edge)]
    for index, (colour, name, value) in enumerate(readings):
        at, indent = card.top + 5 + pitch * (index + 0.5), 1.1 * em if colour else 0.0
        shapes += [Rect(Box(left + 10, at - 4, 8, 8), 2, colour)] if colour else []
        words = style.elided(name, em, (names if value else width - 20) - indent, MEDIUM)
        shapes.append(style.text(words, left + 10 + indent, at, em, weight=MEDIUM))
        shapes.append(
            style.text(style.elided(value, em, max(width - 20 - names - em, 0)), left + 10 + names + em, at, em)
        )
    return shapes
