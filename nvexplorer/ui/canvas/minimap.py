"""The whole scene in a corner, while only a part of it is in view."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QImage, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from nvexplorer.drawing.diagram.thumbnail import thumbnail
from nvexplorer.drawing.graphics.geometry import Box, Camera
from nvexplorer.drawing.graphics.shapes import Rect, Shape
from nvexplorer.drawing.graphics.theme import Theme
from nvexplorer.drawing.layout.scene import Scene
from nvexplorer.drawing.physical.miniature import miniature
from nvexplorer.drawing.physical.scene import PhysicalScene
from nvexplorer.painting.painter import paint, painted
from nvexplorer.ui.views.diagram_view import DiagramView

_SIZE_PX, _MARGIN_PX = (184, 104), 12


class Minimap(QWidget):
    def __init__(self, view: DiagramView) -> None:
        super().__init__(view)
        self._view = view
        self._picture: tuple[Scene, Theme, QImage] | None = None
        self.setAccessibleName("Minimap")
        self.setCursor(Qt.CursorShape.OpenHandCursor)
        self.resize(*_SIZE_PX)
        self.hide()
        view.camera_changed.connect(self._follow)
        view.context.display.changed.connect(self._follow)

    @property
    def _camera(self) -> Camera:
        return Camera.fitting(self._view.context.display.scene.bounds, Box(0, 0, *_SIZE_PX).grown(-8))

    def _follow(self) -> None:
        view = self._view
        scene = view.context.display.scene
        self.setVisible(
            bool(scene.topology.devices) and not view.viewport.grown(40).encloses(view.camera.box(scene.bounds))
        )
        self.move(view.width() - self.width() - _MARGIN_PX, view.height() - self.height() - _MARGIN_PX)
        view.update()  # which paints this too; its own `update` would paint the diagram under it a second time

    def paintEvent(self, event: QPaintEvent) -> None:
        view, whole = self._view, Box(0, 0, *_SIZE_PX)
        scene, theme = view.context.display.scene, view.context.preferences.theme
        if not self._picture or self._picture[:2] != (scene, theme):
            room = whole.grown(-8)
            shapes: list[Shape] = [Rect(whole.grown(-0.5), 8, theme.panel, theme.edge)]
            if isinstance(scene, PhysicalScene):
                shapes += miniature(scene.exhibits, scene.bounds, room, theme)
            else:
                shapes += thumbnail(scene, room, theme)
            self._picture = scene, theme, painted(shapes, *_SIZE_PX, self.devicePixelRatioF())
        seen = view.camera.inverse().then(self._camera).box(view.viewport)
        seen = Box.centred(seen.x, seen.y, max(seen.width, 5), max(seen.height, 4))
        with QPainter(self) as painter:
            painter.drawImage(self.rect(), self._picture[2])
            paint(painter, [Rect(seen, 0, theme.text, opacity=0.12), Rect(seen, 0, "", theme.text)])

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        view = self._view
        x, y = self._camera.inverse().then(view.camera).point(event.position().x(), event.position().y())
        view.pan(view.viewport.x - x, view.viewport.y - y)
