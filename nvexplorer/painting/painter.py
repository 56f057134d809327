"""Paints shapes. Safe on any thread, as long as the painter's device is."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cache, lru_cache
from itertools import groupby

import numpy as np
import shiboken6
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QBrush, QColor, QFont, QImage, QLinearGradient, QPainter, QPainterPath, QPen, QPolygonF

from nvexplorer.drawing.graphics.geometry import Box, Point
from nvexplorer.drawing.graphics.shapes import (
    DASH,
    Curves,
    Image,
    Mark,
    Marks,
    Named,
    Polyline,
    Ramp,
    Rect,
    Shape,
    Text,
)
from nvexplorer.painting.fonts import REFERENCE_PX, font
from nvexplorer.painting.images import paint_image
from nvexplorer.support.arrays import Floats
from nvexplorer.support.progress import report

Fonts = Callable[[int, str], QFont]  # by weight and family

_CURVES_BETWEEN_REPORTS = 256


def _usual_font(weight: int, family: str) -> QFont:
    return font(weight, family=family)


def paint(painter: QPainter, shapes: Iterable[Shape], draft: bool = False, fonts: Fonts = _usual_font) -> None:
    """A draft draws curves and outlines as hairlines and leaves bare polygons jagged, which is several times faster."""
    painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.TextAntialiasing)
    _paint(painter, shapes, draft, cache(fonts))  # Qt ties a font to one thread, so each painting has its own


def painted(
    shapes: Iterable[Shape],
    width: float,
    height: float,
    scale: float = 1.0,
    background: str = "",
    draft: bool = False,
    corner: Point = (0.0, 0.0),
) -> QImage:
    """An image of shapes, at `scale` pixels to a unit, whose top left is `corner`."""
    kind = QImage.Format.Format_RGB32 if background else QImage.Format.Format_ARGB32_Premultiplied
    image = QImage(max(1, round(width * scale)), max(1, round(height * scale)), kind)
    image.fill(QColor(background) if background else QColor(0, 0, 0, 0))
    with QPainter(image) as painter:
        painter.scale(scale, scale)
        painter.translate(-corner[0], -corner[1])
        paint(painter, shapes, draft)
    return image


@contextmanager
def saved(painter: QPainter, opacity: float = 1.0, clip: Box | None = None) -> Iterator[None]:
    """Fade and clip what is painted inside. The painter's state comes back even if the painting is cancelled."""
    painter.save()
    try:
        painter.setOpacity(painter.opacity() * opacity)
        if clip:
            painter.setClipRect(QRectF(*clip), Qt.ClipOperation.IntersectClip)
        yield
    finally:
        painter.restore()


def colour(name: str, opacity: float = 1.0) -> QColor:
    result = QColor(name)
    result.setAlphaF(min(max(opacity, 0.0), 1.0))
    return result


def _paint(painter: QPainter, shapes: Iterable[Shape], draft: bool, fonts: Fonts) -> None:
    for is_bare, run in groupby(shapes, _is_bare) if draft else [(False, shapes)]:
        _jagged(painter, run) if is_bare else _smooth(painter, run, draft, fonts)


def _is_bare(shape: Shape) -> bool:
    return isinstance(shape, Polyline) and not shape.stroke


def _jagged(painter: QPainter, polygons: Iterable[Shape]) -> None:
    with saved(painter):
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        painter.setPen(Qt.PenStyle.NoPen)
        for polygon in polygons:
            assert isinstance(polygon, Polyline)
            painter.setBrush(_brush(polygon.fill, polygon.opacity))
            painter.drawPolygon(_polygon(polygon.points))


def _smooth(painter: QPainter, shapes: Iterable[Shape], draft: bool, fonts: Fonts) -> None:
    for shape in shapes:
        match shape:
            case Rect():
                painter.setPen(_pen(shape.stroke, 0 if draft else shape.width, shape.opacity, shape.dashed))
                painter.setBrush(_brush(shape.fill, shape.opacity))
                painter.drawRoundedRect(QRectF(*shape.box), shape.radius, shape.radius)
            case Text():
                before = painter.transform()
                painter.translate(shape.box.left, shape.baseline)
                painter.scale(shape.size / REFERENCE_PX, shape.size / REFERENCE_PX)
                painter.setFont(fonts(shape.weight, shape.font))
                painter.setPen(QColor(shape.colour))
                painter.drawText(QPointF(), shape.text)
                painter.setTransform(before)
            case Curves():
                _curves(painter, shape, draft)
            case Polyline():
                painter.setPen(_pen(shape.stroke, 0 if draft else shape.width, shape.opacity, shape.dashed))
                painter.setBrush(_brush(shape.fill, shape.opacity))
                (painter.drawPolygon if shape.fill else painter.drawPolyline)(_polygon(shape.points))
            case Marks():
                _marks(painter, shape)
            case Ramp():
                gradient = QLinearGradient(shape.box.left, 0, shape.box.right, 0)
                gradient.setStops([(share, QColor(name)) for share, name in shape.stops])
                painter.setPen(Qt.PenStyle.NoPen)
                painter.setBrush(gradient)
                painter.drawRoundedRect(QRectF(*shape.box), shape.box.height / 2, shape.box.height / 2)
            case Image():
                with saved(painter, shape.opacity):
                    paint_image(painter, shape.image, shape.box)
            case Named() if shape.clip is None and shape.opacity == 1:
                _paint(painter, shape.shapes, draft, fonts)
            case Named():
                with saved(painter, shape.opacity, shape.clip):
                    _paint(painter, shape.shapes, draft, fonts)


def _curves(painter: QPainter, curves: Curves, draft: bool) -> None:
    painter.setPen(_pen(curves.colour, 0 if draft else curves.width, curves.opacity, curves.dashed, curves.dash))
    painter.setBrush(Qt.BrushStyle.NoBrush)
    path = QPainterPath()
    for index, (x, y, *controls) in enumerate(zip(*curves.cubics.reshape(-1, 8).T.tolist(), strict=True)):
        if index % _CURVES_BETWEEN_REPORTS == 0:
            report("Drawing", index / len(curves.cubics))
        path.moveTo(x, y)
        path.cubicTo(*controls)
        if not draft:  # one long path is far slower to stroke, unless with a hairline
            painter.drawPath(path)
            path.clear()
    if draft:  # an empty path would be a syntax error in a PDF
        painter.drawPath(path)


def _marks(painter: QPainter, marks: Marks) -> None:
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(colour(marks.colour, marks.opacity * (0.3 if marks.mark is Mark.COMET else 1)))
    if marks.mark is not Mark.DOT:
        for outline in marks.outlines():
            painter.drawPolygon(_polygon(outline))
    if marks.mark is not Mark.ARROW:
        painter.setBrush(colour(marks.colour, marks.opacity))
        for x, y in marks.points.tolist():
            painter.drawEllipse(QPointF(x, y), marks.radius, marks.radius)


def _polygon(points: Floats) -> QPolygonF:
    """Filled through its memory, which is ten times faster than point by point."""
    polygon = QPolygonF()
    if len(points):
        polygon.resize(len(points))
        memory = shiboken6.VoidPtr(polygon.data(), 16 * len(points), True)  # type: ignore[call-arg, arg-type]
        np.frombuffer(memory, np.float64).reshape(-1, 2)[:] = points  # type: ignore[call-overload]
    return polygon


@lru_cache(maxsize=1024)
def _pen(name: str, width: float, opacity: float, dashed: bool, dash: tuple[float, ...] = DASH) -> QPen:
    if not name:
        return QPen(Qt.PenStyle.NoPen)
    pen = QPen(
        QBrush(colour(name, opacity)), width, Qt.PenStyle.SolidLine, Qt.PenCapStyle.FlatCap, Qt.PenJoinStyle.RoundJoin
    )
    if dashed:
        pen.setDashPattern(list(dash))
    return pen


@lru_cache(maxsize=1024)
def _brush(name: str, opacity: float) -> QBrush:
    return QBrush(colour(name, opacity)) if name else QBrush(Qt.BrushStyle.NoBrush)
