"""Zoom and pan on stage. The slide's images are stretched while it moves, and it is drawn anew when it rests."""

from PySide6.QtCore import QObject, QTimer, Signal

from nvexplorer.drawing.graphics.geometry import Camera, Point
from nvexplorer.drawing.page.magnified import magnified
from nvexplorer.drawing.page.page import SLIDE
from nvexplorer.painting.renderer import RasterPage
from nvexplorer.ui.kit.worker import Worker
from nvexplorer.ui.state.clock import Clock

MOST_ZOOM = 16.0
_REST_MS = 120


class Loupe(QObject):
    """`camera` is the zoom asked for. `raster` is the slide as drawn through `drawn_through`, which follows it."""

    moved = Signal()
    redrawn = Signal()

    def __init__(self, clock: Clock, parent: QObject) -> None:
        super().__init__(parent)
        self.camera = self.drawn_through = Camera()
        self.whole: RasterPage | None = None
        self.raster: RasterPage | None = None
        self._clock, self._worker = clock, Worker(self)
        self._rest = QTimer(self, singleShot=True, interval=_REST_MS)
        self._rest.timeout.connect(self._redraw)

    @property
    def is_in_use(self) -> bool:
        return self.camera != Camera()

    @property
    def is_sharp(self) -> bool:
        return self.camera == self.drawn_through

    def hold_over(self, whole: RasterPage, keeps_zoom: bool) -> None:
        self.whole = self.raster = whole
        self.camera, self.drawn_through = self.camera if keeps_zoom else Camera(), Camera()
        self._redraw()

    def zoom(self, factor: float, at: Point | None = None) -> None:
        """About a point of the screen, by default its middle."""
        factor = min(max(self.camera.scale * factor, 1.0), MOST_ZOOM) / self.camera.scale
        self._move(self.camera.zoomed(factor, *(at or (SLIDE[0] / 2, SLIDE[1] / 2))))

    def pan(self, right: float, down: float) -> None:
        self._move(self.camera.then(Camera(1, right, down)))

    def put_away(self) -> None:
        self._move(Camera())

    def settle(self) -> None:
        if self._rest.isActive():
            self._redraw()
        self._worker.finish()

    def _move(self, camera: Camera) -> None:
        """The slide always fills the screen."""
        x, y = (min(max(at, side * (1 - camera.scale)), 0.0) for at, side in zip(camera[1:], SLIDE, strict=True))
        if (camera := Camera(camera.scale, x, y) if camera.scale > 1.001 else Camera()) != self.camera:
            self.camera = camera
            self._rest.start()
            self.moved.emit()

    def _redraw(self) -> None:
        self._rest.stop()
        self._worker.cancel()
        whole, camera, time_s = self.whole, self.camera, self._clock.time_s
        if whole and not self.is_sharp:
            self._worker.start(
                lambda: (
                    whole if camera == Camera() else RasterPage.of(magnified(whole.page, camera), whole.density, time_s)
                ),
                lambda raster: self._take(raster, camera),
            )

    def _take(self, raster: RasterPage, camera: Camera) -> None:
        self.raster, self.drawn_through = raster, camera
        self.redrawn.emit()
