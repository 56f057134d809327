"""PNG and SVG, for files and the clipboard. `source` is the document to carry inside, so that a picture reopens."""

import struct
import zlib
from collections.abc import Sequence
from pathlib import Path

from PySide6.QtGui import QImage

from nvexplorer.document.files.writing import dump_document
from nvexplorer.drawing.page.page import Page
from nvexplorer.export.formats import Format
from nvexplorer.export.framing import frame_of
from nvexplorer.export.options import POINTS_PER_INCH, ExportOptions
from nvexplorer.export.subjects import Subject
from nvexplorer.export.svg.motion import moving_elements
from nvexplorer.export.svg.writer import SvgWriter
from nvexplorer.importers.readers.pictures import PNG_KEYWORD
from nvexplorer.painting.images import png_bytes
from nvexplorer.painting.painter import painted
from nvexplorer.support.progress import report

_POINTS_PER_METRE = POINTS_PER_INCH / 0.0254
_PNG_HEADER_BYTES = 33  # the signature and the IHDR chunk, which must come first


def background_of(page: Page, options: ExportOptions) -> str:
    return "" if options.transparent else page.style.theme.background


def image_of(page: Page, options: ExportOptions) -> QImage:
    scale, frame = options.width_px / page.width, frame_of(page, options)
    image = painted(page.shapes(), *frame[2:], scale, background_of(page, options), corner=frame[:2])
    per_metre = round(options.width_px / options.size_pt[0] * _POINTS_PER_METRE)
    image.setDotsPerMeterX(per_metre)
    image.setDotsPerMeterY(per_metre)
    return image


def png_of(page: Page, options: ExportOptions, source: bytes | None = None) -> bytes:
    image = image_of(page, options)
    report("Compressing", 1.0)
    data = png_bytes(image)
    if not source:
        return data
    chunk = b"zTXt" + PNG_KEYWORD + b"\0\0" + zlib.compress(source, 9)
    framed = struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
    return data[:_PNG_HEADER_BYTES] + framed + data[_PNG_HEADER_BYTES:]


def svg_of(page: Page, options: ExportOptions, source: bytes | None = None) -> bytes:
    writer = SvgWriter(options.outlines)
    moves = options.animated and page.duration_s > 0
    body = moving_elements(writer, page, options.loop_s(page)) if moves else writer.elements(page.shapes())
    frame = frame_of(page, options)
    width, unit = (options.size_pt[0], "pt") if options.dpi else (options.width_px, "")
    size = [f"{side * width / page.width:g}{unit}" for side in frame[2:]]
    return writer.file(body, frame, size, page.title, background_of(page, options), source)


STILLS = {Format.PNG: png_of, Format.SVG: svg_of}


def picture_of(subject: Subject, options: ExportOptions) -> bytes:
    document = subject.document() if options.embed else None
    return STILLS[options.format](subject.page(options), options, dump_document(document) if document else None)


def write_still(subjects: Sequence[Subject], path: Path, options: ExportOptions) -> None:
    path.write_bytes(picture_of(subjects[0], options))
