"""A talk's slides in miniature: a column in the sidebar, and the overview's grid."""

from collections.abc import Sequence

from PySide6.QtCore import QObject, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QImage, QPainter, QResizeEvent
from PySide6.QtWidgets import QListWidget, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from nvexplorer.document.model import Document
from nvexplorer.document.slides import Slide
from nvexplorer.drawing.graphics.geometry import Box
from nvexplorer.drawing.graphics.shapes import Rect, Shape
from nvexplorer.drawing.graphics.style import MEDIUM, Style
from nvexplorer.drawing.page.page import SLIDE
from nvexplorer.drawing.slides.wording import TalkOutline, outline_of
from nvexplorer.painting.painter import paint, painted
from nvexplorer.ui.kit.widgets import ModelIndex
from nvexplorer.ui.kit.worker import Worker

_PICTURE_PX = 640
_GAP_PX = 8


class Thumbnails(QObject):
    """Draws a slide when it is first looked at, one at a time, and keeps it for as long as it is unchanged."""

    arrived = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._drawn: dict[int, tuple[Slide, tuple[object, ...], str, QImage]] = {}  # by identity: slides have no hash
        self._worker = Worker(self)

    def of(self, slide: Slide, outline: TalkOutline, style: Style) -> tuple[str, QImage | None]:
        """A slide's title and picture. A picture in another theme is used until the right one is drawn."""
        kept, look = self._drawn.get(id(slide)), (outline, style.theme)
        if not (kept and kept[1] == look) and not self._worker.busy:
            self._worker.start(lambda: (slide, look, *_drawn(slide, outline, style)), self._keep)
        return kept[2:] if kept else (_title(slide).partition("{")[0], None)

    def keep_only(self, slides: Sequence[Slide]) -> None:
        self._drawn = {id(slide): self._drawn[id(slide)] for slide in slides if id(slide) in self._drawn}

    def _keep(self, drawn: tuple[Slide, tuple[object, ...], str, QImage]) -> None:
        self._drawn[id(drawn[0])] = drawn
        self.arrived.emit()


def _title(slide: Slide) -> str:
    from nvexplorer.drawing.slides.compose import slide_title  # slow to load

    return slide_title(slide)


def _drawn(slide: Slide, outline: TalkOutline, style: Style) -> tuple[str, QImage]:
    from nvexplorer.drawing.slides.compose import page_of  # slow to load

    page = page_of(slide, outline, Style(style.theme, style.measure, style.split))
    return page.title, painted(page.shapes(), *SLIDE, _PICTURE_PX / SLIDE[0], style.theme.background)


class SlideList(QListWidget):
    def __init__(self, thumbnails: Thumbnails, talk: Document, style: Style, text_px: float) -> None:
        super().__init__()
        self.thumbnails, self.talk, self.look, self.text_px = thumbnails, talk, style, text_px
        self.columns, self.slide_look = 1, style
        self.last_pictures: dict[int, QImage] = {}  # by row, so that an edited slide does not blink
        self.setAccessibleName("Slides")
        self.setItemDelegate(_SlideDelegate(self))
        self.setMouseTracking(True)
        self.setResizeMode(QListWidget.ResizeMode.Adjust)
        self.setVerticalScrollMode(QListWidget.ScrollMode.ScrollPerPixel)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        thumbnails.arrived.connect(self.viewport().update)
        self.show_talk(talk, style)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self.scheduleDelayedItemsLayout()  # a row's height follows the width, which Qt does not expect

    def show_talk(self, talk: Document, style: Style, slide_style: Style | None = None) -> None:
        """The current row stays, if it still exists. The slides may have a style other than the list's."""
        self.talk, self.look, self.slide_look = talk, style, slide_style or style
        if self.count() != len(talk.slides):
            self.last_pictures.clear()
        while self.count() > len(talk.slides):
            self.takeItem(self.count() - 1)
        self.addItems([""] * (len(talk.slides) - self.count()))
        for index, slide in enumerate(talk.slides):
            self.item(index).setText(f"{index + 1}. {_title(slide)}")  # for screen readers
        self.viewport().update()


class _SlideDelegate(QStyledItemDelegate):
    def __init__(self, slides: SlideList) -> None:
        super().__init__(slides)
        self._list = slides

    def sizeHint(self, option: QStyleOptionViewItem, index: ModelIndex) -> QSize:
        width = (self._list.viewport().width() - 1) // self._list.columns
        return QSize(width, round((width - 2 * _GAP_PX) * SLIDE[1] / SLIDE[0] + 1.5 * _GAP_PX + 2 * self._list.text_px))

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: ModelIndex) -> None:
        slides, cell = self._list, Box(*option.rect.getRect())  # type: ignore[misc]
        style, theme, size = slides.look, slides.look.theme, slides.text_px
        title, image = slides.thumbnails.of(slides.talk.slides[index.row()], outline_of(slides.talk), slides.slide_look)
        width = cell.width - 2 * _GAP_PX
        picture = Box(cell.left + _GAP_PX, cell.top + _GAP_PX, width, round(width * SLIDE[1] / SLIDE[0]))
        if image or (image := slides.last_pictures.get(index.row())):
            slides.last_pictures[index.row()] = image
            ratio = slides.devicePixelRatioF()
            small = image.scaledToWidth(round(width * ratio), Qt.TransformationMode.SmoothTransformation)
            painter.drawImage(QRectF(*picture), small)
        is_current, is_hovered = index.row() == slides.currentRow(), option.state & QStyle.StateFlag.State_MouseOver
        edge, y = theme.accent if is_current else theme.dim if is_hovered else theme.edge, picture.bottom + 1.15 * size
        number = style.text(str(index.row() + 1), picture.left, y, size, theme.accent if is_current else theme.dim, 650)
        left = number.box.right + size / 2
        shapes: list[Shape] = [
            Rect(picture.grown(0.5), 3, "" if image else theme.background, edge, 2.2 if is_current else 1),
            number,
            style.text(style.elided(title, size, picture.right - left, MEDIUM), left, y, size, weight=MEDIUM),
        ]
        paint(painter, shapes)
