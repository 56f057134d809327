"""The built-in systems, each with a thumbnail that is drawn when it first scrolls into view."""

from PySide6.QtCore import QPointF, QSize, Qt, Signal
from PySide6.QtGui import QImage, QPainter
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from nvexplorer.document.files.systems import System, load_system, systems
from nvexplorer.document.model import Status
from nvexplorer.drawing.diagram.thumbnail import thumbnail
from nvexplorer.drawing.graphics.geometry import Box
from nvexplorer.drawing.graphics.shapes import Rect, Shape
from nvexplorer.drawing.graphics.theme import Theme
from nvexplorer.drawing.layout.scene import Scene
from nvexplorer.painting.painter import paint, painted
from nvexplorer.ui.kit.widgets import ModelIndex
from nvexplorer.ui.kit.worker import Worker
from nvexplorer.ui.state.context import Context

_THUMBNAIL = Box(0, 0, 72, 42)
_ROW_PX, _HEADING_PX = 54, 32


class Gallery(QListWidget):
    chosen = Signal(str)

    def __init__(self, context: Context) -> None:
        super().__init__()
        self.context = context
        self.systems: dict[int, System] = {}  # by row; the other rows are headings
        self._thumbnails: dict[tuple[str, Theme], QImage] = {}
        self._worker = Worker(self)
        for system in systems():
            if not self.systems or system.about.family != self.systems[self.count() - 1].about.family:
                self.addItem(heading := QListWidgetItem(system.about.family))
                heading.setFlags(Qt.ItemFlag.NoItemFlags)
            self.systems[self.count()] = system
            self.addItem(system.name)
        self.setAccessibleName("Systems")
        self.setItemDelegate(_SystemDelegate(self))
        self.setMouseTracking(True)
        self.setVerticalScrollMode(QListWidget.ScrollMode.ScrollPerPixel)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.itemClicked.connect(self._choose)
        self.itemActivated.connect(self._choose)
        context.workspace.changed.connect(self.viewport().update)

    def thumbnail(self, system: System) -> QImage | None:
        key = system.id, self.context.preferences.theme
        if key not in self._thumbnails and not self._worker.busy:
            density = self.devicePixelRatioF()
            self._worker.start(lambda: _thumbnail(*key, density), lambda image: self._arrived(key, image))
        return self._thumbnails.get(key)

    def _arrived(self, key: tuple[str, Theme], image: QImage) -> None:
        self._thumbnails[key] = image
        self.viewport().update()

    def _choose(self, item: QListWidgetItem) -> None:
        if system := self.systems.get(self.row(item)):
            self.chosen.emit(system.id)


def _thumbnail(system_id: str, theme: Theme, density: float) -> QImage:
    shapes = thumbnail(Scene.of(load_system(system_id)), _THUMBNAIL.grown(-4), theme)
    image = painted(shapes, _THUMBNAIL.width, _THUMBNAIL.height, density)
    image.setDevicePixelRatio(density)
    return image


class _SystemDelegate(QStyledItemDelegate):
    def __init__(self, gallery: Gallery) -> None:
        super().__init__(gallery)
        self._gallery = gallery

    def sizeHint(self, option: QStyleOptionViewItem, index: ModelIndex) -> QSize:
        return QSize(1, _ROW_PX if index.row() in self._gallery.systems else _HEADING_PX)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: ModelIndex) -> None:
        context, system = self._gallery.context, self._gallery.systems.get(index.row())
        style, box = context.preferences.style, Box(*option.rect.getRect())  # type: ignore[misc]
        theme = style.theme
        if system is None:
            return paint(painter, [style.text(str(index.data()).upper(), box.left + 8, box.y + 5, 11, theme.dim, 650)])
        is_open = context.workspace.document.about == system.about
        has_keyboard = bool(option.state & QStyle.StateFlag.State_HasFocus) and not is_open
        shapes: list[Shape] = []
        if is_open or has_keyboard or option.state & QStyle.StateFlag.State_MouseOver:
            shapes.append(
                Rect(box.grown(-1), 8, theme.raised, theme.dim if has_keyboard else "", opacity=1 if is_open else 0.55)
            )
        frame = _THUMBNAIL.at(box.left + 7 + _THUMBNAIL.width / 2, box.y)
        left, about = frame.right + 10, system.about
        detail = f"{about.year}" if about.status is Status.SHIPPED else f"{about.year} · {about.status}"
        shapes += [
            Rect(frame, 6, theme.background, theme.edge),
            style.text(style.elided(system.name, 13, box.right - left - 2, 520), left, box.y - 9, 13, weight=520),
            style.text(detail, left, box.y + 10, 11.5, theme.dim),
        ]
        paint(painter, shapes)
        if image := self._gallery.thumbnail(system):
            painter.drawImage(QPointF(frame.left, frame.top), image)
        return None
