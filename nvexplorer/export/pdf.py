"""Writes pages as a vector PDF whose text can be searched and copied."""

from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import QBuffer, QMarginsF, QRectF, QSizeF
from PySide6.QtGui import QColor, QFont, QPageSize, QPainter, QPdfWriter

from nvexplorer.drawing.page.page import Page
from nvexplorer.export.framing import frame_of
from nvexplorer.export.options import ExportOptions
from nvexplorer.export.paging import add_pages
from nvexplorer.export.stills import background_of
from nvexplorer.export.subjects import Subject
from nvexplorer.painting.fonts import font
from nvexplorer.painting.painter import paint


def write_pdf(subjects: Sequence[Subject], path: Path, options: ExportOptions) -> None:
    buffer = QBuffer()  # Qt would not say if the disk filled up
    buffer.open(QBuffer.OpenModeFlag.WriteOnly)
    writer, painter = QPdfWriter(buffer), QPainter()
    writer.setCreator("nvexplorer")

    def add(page: Page) -> None:
        frame = frame_of(page, options)
        size_pt = QSizeF(*frame[2:]) * (options.size_pt[0] / page.width)
        writer.setPageSize(QPageSize(size_pt, QPageSize.Unit.Point, "", QPageSize.SizeMatchPolicy.ExactMatch))
        writer.setPageMargins(QMarginsF())
        if painter.isActive():
            writer.newPage()
        else:
            writer.setTitle(page.title)
            painter.begin(writer)
        painter.resetTransform()
        if background := background_of(page, options):
            painter.fillRect(QRectF(-9, -9, writer.width() + 18, writer.height() + 18), QColor(background))
        painter.scale(writer.width() / frame.width, writer.width() / frame.width)
        painter.translate(-frame.left, -frame.top)
        paint(painter, page.shapes(), fonts=_searchable_font)

    try:
        add_pages(subjects, options, add)
    finally:
        if painter.isActive():
            painter.end()
    path.write_bytes(buffer.data().data())


def _searchable_font(weight: int, family: str) -> QFont:
    """Inter raises a hyphen between capitals by swapping in a glyph that Qt cannot map back to its character."""
    result = font(weight, family=family)
    result.setFeature(QFont.Tag("calt"), 0)
    return result
