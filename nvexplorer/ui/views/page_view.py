"""Plays a page live from a clock, as large as fits and sharp."""

from PySide6.QtCore import QEvent, QRectF, Qt, QVariantAnimation, Signal
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QWidget

from nvexplorer.drawing.graphics.geometry import Box, Camera
from nvexplorer.drawing.page.page import SLIDE, Page
from nvexplorer.painting.renderer import RasterPage
from nvexplorer.painting.transition import Transition
from nvexplorer.ui.kit.worker import Worker
from nvexplorer.ui.state.clock import Clock


class PageView(QWidget):
    """`still` swaps dots for arrows and transitions for cuts. `surround` colours the bars beside the page."""

    arrived = Signal()  # a page is up, and any transition to it has ended

    def __init__(self, clock: Clock, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.clock = clock
        self.page: Page | None = None
        self.raster: RasterPage | None = None  # may lag a moment behind `page`
        self.still = False
        self.surround = ""  # the page's own background, if empty
        self.transition: Transition | None = None
        self._runs_on = False
        self._worker = Worker(self)
        self._changing = QVariantAnimation(self, startValue=0.0, endValue=1.0)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self._changing.valueChanged.connect(self.update)
        self._changing.finished.connect(self._end_transition)
        clock.ticked.connect(self.refresh)

    @property
    def time_s(self) -> float:
        return self.clock.share * self.raster.page.duration_s if self.raster else 0.0

    def camera(self, size: tuple[float, float] | None = None) -> Camera:
        """From the page's units to this widget's. The page starts on a whole pixel, or it would blur."""
        size = size or ((self.page.width, self.page.height) if self.page else SLIDE)
        fitted, ratio = (
            Camera.fitting(Box(0, 0, *size), Box(0, 0, self.width(), self.height())),
            self.devicePixelRatioF(),
        )
        return Camera(fitted.scale, round(fitted.x * ratio) / ratio, round(fitted.y * ratio) / ratio)

    @property
    def density(self) -> float:
        return self.camera().scale * self.devicePixelRatioF()

    def show_page(self, page: Page) -> None:
        """The page before stays up until this one has been drawn in the background. Sets the clock's duration."""
        self.page = page
        self._worker.cancel()
        self._time(page)
        self.refresh()

    def show_still(self, page: Page) -> None:
        """The moment that a picture of the page would show. For a view whose clock is paused."""
        self.show_page(page)
        self.clock.seek(page.time_s / (page.duration_s or 1.0))

    def show_raster(self, raster: RasterPage) -> None:
        """Cut to a page that was drawn ahead."""
        self._put_up(raster)
        self._end_transition()

    def change_to(self, raster: RasterPage, share: float | None) -> None:
        """Change over to a page that was drawn ahead. Its run starts at `share`, or without one carries on."""
        old, old_time_s = self.raster, self.time_s
        self._put_up(raster)
        if share is not None:
            self.clock.seek(share)
        if not old or old.page is raster.page or self.still or old.density != raster.density or not self.isVisible():
            return self._end_transition()
        self.raster, self._runs_on = raster.at(self.time_s), share is None
        self.transition = Transition(old, old_time_s, self.raster, self.time_s)
        self.clock.hold(self, not self._runs_on)
        self._changing.setDuration(round(self.transition.duration_s * 1000))
        return self._changing.start()

    def settle(self) -> None:
        """Finish the transition and the drawing under way."""
        if self.transition:
            self._changing.setCurrentTime(self._changing.duration())
        self.refresh()
        while self._worker.busy:
            self._worker.finish()

    def paint_handles(self, painter: QPainter) -> None:
        """For subclasses: what goes over the page, in its units."""

    def paint_frame(self, painter: QPainter, camera: Camera) -> None:
        """What is shown now, through any camera."""
        if raster := self.raster:
            painter.translate(camera.x, camera.y)
            painter.scale(camera.scale, camera.scale)
            painter.setClipRect(QRectF(0, 0, raster.page.width, raster.page.height))
            self.paint_page(painter, raster)
            self.paint_handles(painter)

    def paint_page(self, painter: QPainter, raster: RasterPage) -> None:
        if self.transition:
            self.transition.paint(painter, self._changing.currentValue(), self.time_s if self._runs_on else None)
        else:
            raster.paint(painter, self.time_s, self.still)

    def paintEvent(self, event: QPaintEvent) -> None:
        page = self.raster.page if self.raster else self.page
        camera = self.camera((page.width, page.height) if page else None)
        right, bottom = camera.point(page.width, page.height) if page else (0, 0)
        with QPainter(self) as painter:
            if not self.raster or camera.x or camera.y or max(self.width() - right, self.height() - bottom) > 0.01:
                background = QColor(page.style.theme.background) if page else self.palette().base().color()
                painter.fillRect(self.rect(), QColor(self.surround) if self.surround else background)
            self.paint_frame(painter, camera)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.refresh()

    def event(self, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.DevicePixelRatioChange, QEvent.Type.Show):
            self.refresh()
        return super().event(event)

    def refresh(self) -> None:
        """Draw the page anew if it, the size or the links' colours have changed."""
        self.update()
        page, raster = self.page, self.raster
        if not page or self._worker.busy or not self.isVisible():
            return
        density, time_s = self.density, self.clock.share * page.duration_s
        if not raster or raster.page is not page or raster.density != density:
            self._worker.start(lambda: RasterPage.of(page, density, time_s), self._take)
        elif not raster.suits(time_s):
            self._worker.start(lambda: raster.at(time_s), self._take)

    def _put_up(self, raster: RasterPage) -> None:
        self._worker.cancel()
        self._changing.stop()
        self.page, self.raster, self.transition = raster.page, raster, None
        self._time(raster.page)

    def _time(self, page: Page) -> None:
        self.clock.set_duration(page.duration_s)
        self.clock.set_pace(page.loop_s, page.rest_s)

    def _take(self, raster: RasterPage) -> None:
        is_new, self.raster = not self.raster or self.raster.page is not raster.page, raster
        self.refresh()
        if is_new:
            self.arrived.emit()

    def _end_transition(self) -> None:
        self.transition = None
        self.clock.hold(self, False)
        self.refresh()
        self.arrived.emit()
