"""Paints a document's images, as sharp as the painter's device allows."""

import math
import time
from functools import lru_cache

from PySide6.QtCore import QBuffer, QRectF, Qt
from PySide6.QtGui import QImage, QPaintEngine, QPainter

from nvexplorer.document.images import ImageKind, StoredImage
from nvexplorer.drawing.graphics.geometry import Box
from nvexplorer.painting.fonts import INTER_FILE

_FIRST_TRY_PX, _LARGEST_SVG_PX = 16, 4096
_PATIENCE_S = 0.5  # if doubling the width added this much work, doubling it again would add four times as much
_PAPER_DPI = 600


def paint_image(painter: QPainter, image: StoredImage, box: Box) -> None:
    """The caller saves and restores the painter."""
    area, transform = QRectF(*box), painter.deviceTransform()
    pixels = transform.mapRect(area).toRect()
    painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
    painter.setRenderHint(QPainter.RenderHint.LosslessImageRendering, image.kind is not ImageKind.JPEG)
    if painter.paintEngine().type() == QPaintEngine.Type.Pdf:
        fine = pixels.size() * (_PAPER_DPI / painter.device().logicalDpiX())
        is_too_fine = image.kind is not ImageKind.SVG and not fine.isEmpty() and image.width > fine.width()
        painter.drawImage(
            area, _scaled(image, fine.width(), fine.height()) if is_too_fine else _bitmap(image, fine.width())
        )
    elif pixels.width() > (_LARGEST_SVG_PX if image.kind is ImageKind.SVG else image.width):
        painter.drawImage(area, _bitmap(image, pixels.width()))
    elif not pixels.isEmpty():  # on whole pixels, since a second resampling would blur it
        snapped = transform.inverted()[0].mapRect(QRectF(pixels))
        painter.drawImage(snapped, _scaled(image, pixels.width(), pixels.height()))


def bitmap_bytes(image: StoredImage, width_px: int) -> bytes:
    """A PNG or a JPEG, for formats that take no SVG. Only an SVG is drawn at `width_px`."""
    if image.kind is not ImageKind.SVG:
        return image.data
    width_px = max(1, round(min(width_px, _LARGEST_SVG_PX, _LARGEST_SVG_PX * image.aspect)))
    halvings = max(0, math.floor(math.log2(width_px / _FIRST_TRY_PX)))
    drawn, last_s = b"", math.inf
    for step in range(halvings, -1, -1):  # small first, so that one which would take minutes stays coarse instead
        start_s = time.thread_time()
        drawn = _drawn(image, width_px >> step)
        if (took_s := time.thread_time() - start_s) > last_s + _PATIENCE_S:
            break
        last_s = took_s
    return drawn


def _drawn(image: StoredImage, width_px: int) -> bytes:
    import resvg_py  # Qt's own SVG leaves out clips, symbols and some colours, which logos are full of

    has_text = b"<text" in image.data
    try:
        drawn = resvg_py.svg_to_bytes(
            svg_string=image.data.decode(),
            width=width_px,
            skip_system_fonts=not has_text,
            font_files=[str(INTER_FILE)] if has_text else None,
            font_family="Inter",
            sans_serif_family="Inter",
            serif_family="Inter",  # which is what stands in for a missing font
        )
    except (KeyboardInterrupt, SystemExit):
        raise
    except BaseException:  # resvg's panics are no `Exception`, and a bad image must not end a talk
        (grey := QImage(1, 1, QImage.Format.Format_RGB32)).fill(Qt.GlobalColor.gray)
        return png_bytes(grey)
    return bytes(drawn)


def png_bytes(image: QImage) -> bytes:
    buffer = QBuffer()
    buffer.open(QBuffer.OpenModeFlag.WriteOnly)
    image.save(buffer, "PNG")  # type: ignore[call-overload]
    return bytes(buffer.data().data())


def _bitmap(image: StoredImage, least_width_px: int) -> QImage:
    """An SVG is drawn at a power of two, so that dragging its corner does not draw it for every frame."""
    width_px = min(2 ** math.ceil(math.log2(max(least_width_px, 64))), _LARGEST_SVG_PX)
    return _decoded(image, width_px if image.kind is ImageKind.SVG else 0)


@lru_cache(maxsize=6)
def _decoded(image: StoredImage, width_px: int) -> QImage:
    return QImage.fromData(bitmap_bytes(image, width_px))


@lru_cache(maxsize=16)
def _scaled(image: StoredImage, width_px: int, height_px: int) -> QImage:
    """A painter would skip pixels when it shrinks a bitmap by more than half."""
    source = _bitmap(image, round(1.4 * width_px))
    return source.scaled(width_px, height_px, mode=Qt.TransformationMode.SmoothTransformation)
