"""Paints a document's images, as sharp as the painter's device allows."""

import math
from functools import lru_cache

from PySide6.QtCore import QBuffer, QByteArray, QRectF, Qt
from PySide6.QtGui import QImage, QPaintEngine, QPainter

from nvexplorer.document.images import ImageKind, StoredImage
from nvexplorer.drawing.graphics.geometry import Box

_LARGEST_CACHED_PX = 4096


def paint_image(painter: QPainter, image: StoredImage, box: Box) -> None:
    """The caller saves and restores the painter."""
    area, transform = QRectF(*box), painter.deviceTransform()
    width_px = math.hypot(transform.m11(), transform.m12()) * box.width
    height_px = math.hypot(transform.m21(), transform.m22()) * box.height
    is_paper = painter.paintEngine().type() == QPaintEngine.Type.Pdf
    painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
    if image.kind is ImageKind.SVG and (is_paper or max(width_px, height_px) > _LARGEST_CACHED_PX):
        painter.setClipRect(area, Qt.ClipOperation.IntersectClip)
        _render_svg(painter, image, area)
    elif image.kind is not ImageKind.SVG and (is_paper or width_px >= image.width):
        painter.setRenderHint(QPainter.RenderHint.LosslessImageRendering, image.kind is ImageKind.PNG)
        painter.drawImage(area, _decoded(image))
    elif transform.isRotating():
        painter.drawImage(area, _scaled(image, math.ceil(width_px), math.ceil(height_px)))
    else:  # on whole pixels, since a second resampling would blur it
        pixels = transform.mapRect(area).toRect()
        painter.drawImage(transform.inverted()[0].mapRect(QRectF(pixels)), _scaled(image, *pixels.size().toTuple()))


def bitmap_bytes(image: StoredImage, width_px: int) -> bytes:
    """A PNG or a JPEG, for formats that take no SVG. Only an SVG is drawn at `width_px`."""
    if image.kind is not ImageKind.SVG:
        return image.data
    width_px = round(min(width_px, _LARGEST_CACHED_PX, _LARGEST_CACHED_PX * image.aspect))
    return png_bytes(_scaled(image, width_px, round(width_px / image.aspect)))


def png_bytes(image: QImage) -> bytes:
    buffer = QBuffer()
    buffer.open(QBuffer.OpenModeFlag.WriteOnly)
    image.save(buffer, "PNG")  # type: ignore[call-overload]
    return bytes(buffer.data().data())


@lru_cache(maxsize=4)
def _decoded(image: StoredImage) -> QImage:
    return QImage.fromData(image.data)


@lru_cache(maxsize=16)
def _scaled(image: StoredImage, width_px: int, height_px: int) -> QImage:
    """A painter would skip pixels when it shrinks a bitmap by more than half."""
    width_px, height_px = max(width_px, 1), max(height_px, 1)
    if image.kind is not ImageKind.SVG:
        return _decoded(image).scaled(width_px, height_px, mode=Qt.TransformationMode.SmoothTransformation)
    result = QImage(width_px, height_px, QImage.Format.Format_ARGB32_Premultiplied)
    result.fill(0)
    with QPainter(result) as painter:
        _render_svg(painter, image, QRectF(result.rect()))
    return result


def _render_svg(painter: QPainter, image: StoredImage, area: QRectF) -> None:
    from PySide6.QtSvg import QSvgRenderer

    QSvgRenderer(QByteArray(image.data)).render(painter, area)
