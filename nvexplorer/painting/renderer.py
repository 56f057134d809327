"""The cached renderer behind the canvas, talks, comparisons and movies. Safe on any thread.

A diagram is kept as two images, its links and its devices, which are painted anew only when their colours change.
A frame is these images, and between and above them the few shapes that move.
"""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QColor, QImage, QPainter

from nvexplorer.drawing.diagram.diagram import Diagram, Moving
from nvexplorer.drawing.diagram.overlay import Overlay
from nvexplorer.drawing.graphics.geometry import Box, Camera
from nvexplorer.drawing.graphics.glyphs import Copies
from nvexplorer.drawing.graphics.shapes import Marks, Named, Shape
from nvexplorer.drawing.page.page import Page, Panel
from nvexplorer.painting.painter import paint, painted, saved
from nvexplorer.painting.sprites import paint_copies, paint_marks

_OVERHANG = 12  # how far strokes and badges may reach beyond a panel that is not clipped
_SMOOTHING = QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform


@dataclass(frozen=True, eq=False)
class Raster:
    """An image of some shapes. It covers `box`, whose edges lie on whole device pixels."""

    box: Box
    image: QImage

    @classmethod
    def of(cls, shapes: Sequence[Shape], box: Box, density: float, background: str = "") -> "Raster":
        """`density` is how many device pixels go to one of the shapes' units."""
        pixels = QRectF(*Camera(density).box(box).grown(-1e-6)).toAlignedRect()
        box = Camera(1 / density).box(Box(pixels.x(), pixels.y(), pixels.width(), pixels.height()))
        image = painted([], pixels.width(), pixels.height(), background=background)
        image.setDevicePixelRatio(density)
        with QPainter(image) as painter:
            painter.translate(-box.left, -box.top)
            paint(painter, shapes)
        return cls(box, image)

    def paint(self, painter: QPainter, shift: Camera | None = None, smooth: bool = False) -> None:
        target = shift.box(self.box) if shift else self.box
        painter.setRenderHints(_SMOOTHING, False)
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, smooth and shift is not None)
        if shift is None or abs(shift.scale - 1) < 1e-6:
            painter.drawImage(QPointF(target.left, target.top), self.image)
        else:
            painter.drawImage(QRectF(*target), self.image)


@dataclass(frozen=True, eq=False)
class RasterDiagram:
    """The images of a diagram. Through another `camera` than the diagram's own, they are stretched to suit."""

    diagram: Diagram
    links: Raster
    devices: Raster

    @classmethod
    def of(cls, diagram: Diagram, density: float, overhang: float = 0.0) -> "RasterDiagram":
        """A diagram of only a part is transparent; a whole one is opaque, which is faster to paint."""
        box = diagram.viewport.grown(overhang)
        links = Raster.of(diagram.links, box, density, _background(diagram))
        diagram.dot_paths  # noqa: B018  (worked out here, off the window's thread)
        return cls(diagram, links, Raster.of(diagram.devices, box, density))

    def with_overlay(self, overlay: Overlay) -> "RasterDiagram":
        """The diagram at another moment of its run. Only an image that would differ is painted anew."""
        old, links, devices = self.diagram, self.links, self.devices
        new, density = old.with_overlay(overlay), links.image.devicePixelRatio()
        if not old.has_links_of(overlay):
            links = Raster.of(new.links, links.box, density, _background(new))
        if not old.has_devices_of(overlay):
            devices = Raster.of(new.devices, devices.box, density)
        return replace(self, diagram=new, links=links, devices=devices)

    def paint(self, painter: QPainter, moving: Moving | None = None, camera: Camera | None = None) -> None:
        self.paint_links(painter, camera)
        self.paint_above_links(painter, moving or Moving(), camera)

    def paint_links(self, painter: QPainter, camera: Camera | None = None) -> None:
        self.links.paint(painter, self._shift(camera))

    def paint_above_links(self, painter: QPainter, moving: Moving, camera: Camera | None = None) -> None:
        shift = self._shift(camera)
        paint_moving(painter, moving.dots, shift)
        self.devices.paint(painter, shift)
        paint_moving(painter, moving.over_devices, shift)

    def covers(self, viewport: Box, camera: Camera) -> bool:
        """Whether the images leave no part of a viewport bare."""
        shift = self._shift(camera)
        return (shift.box(self.links.box).grown(-1) if shift else self.links.box.grown(1e-6)).encloses(viewport)

    def _shift(self, camera: Camera | None) -> Camera | None:
        drawn_through = self.diagram.camera
        return None if camera is None or camera == drawn_through else drawn_through.inverse().then(camera)


MovingOf = Callable[[Panel, Diagram], Moving]


@dataclass(frozen=True, eq=False)
class RasterPage:
    """The images of a page. `spans` has, for each panel, the span of its run that they show."""

    page: Page
    density: float
    panels: tuple[RasterDiagram, ...]
    fixed: Raster
    spans: tuple[Hashable, ...]

    @classmethod
    def of(cls, page: Page, density: float, time_s: float) -> "RasterPage":
        panels = tuple(
            RasterDiagram.of(panel.diagram(page.style, time_s), density, 0 if panel.clip else _OVERHANG)
            for panel in page.panels
        )
        fixed = Raster.of(page.fixed, Box(0, 0, page.width, page.height), density)
        return cls(page, density, panels, fixed, _spans(page, time_s))

    def suits(self, time_s: float) -> bool:
        """Whether the images show this moment."""
        return _spans(self.page, time_s) == self.spans

    def at(self, time_s: float) -> "RasterPage":
        if self.suits(time_s):
            return self
        pairs = zip(self.panels, self.page.panels, strict=True)
        panels = tuple(raster.with_overlay(panel.overlay_at(time_s)) for raster, panel in pairs)
        return replace(self, panels=panels, spans=_spans(self.page, time_s))

    def paint(self, painter: QPainter, time_s: float, still: bool = False, moving_of: MovingOf | None = None) -> None:
        """A whole frame, in the page's units. `moving_of` stands in for what the panels themselves have moving."""
        self.paint_background(painter)
        for index, panel in enumerate(self.page.panels):
            diagram = self.panels[index].diagram
            self.paint_panel(
                painter, index, moving_of(panel, diagram) if moving_of else panel.moving(diagram, time_s, still)
            )
        self.paint_words(painter, time_s)

    def paint_background(self, painter: QPainter) -> None:
        painter.fillRect(QRectF(0, 0, self.page.width, self.page.height), QColor(self.page.style.theme.background))

    def paint_panel(self, painter: QPainter, index: int, moving: Moving) -> None:
        with saved(painter, clip=self.page.panels[index].clip):
            self.panels[index].paint(painter, moving)

    def paint_words(self, painter: QPainter, time_s: float) -> None:
        self.fixed.paint(painter)
        if self.page.moving:
            paint(painter, self.page.moving(time_s))


def paint_moving(painter: QPainter, shapes: Iterable[Shape], shift: Camera | None = None) -> None:
    """Paint shapes for one frame. Marks are stamped thousands in a call, and keep their size under a shift."""
    for is_plain, run in groupby(shapes, lambda shape: not isinstance(shape, Marks | Named)):
        if is_plain:
            with saved(painter):
                if shift:
                    painter.translate(shift.x, shift.y)
                    painter.scale(shift.scale, shift.scale)
                paint(painter, run)
            continue
        for shape in run:
            if isinstance(shape, Marks):
                paint_marks(painter, replace(shape, points=shift.points(shape.points)) if shift else shape)
            elif isinstance(shape, Named):
                with saved(painter, shape.opacity, shift.box(shape.clip) if shift and shape.clip else shape.clip):
                    if isinstance(shape.shapes, Copies):
                        paint_copies(painter, shape.shapes, shift or Camera())
                    else:
                        paint_moving(painter, shape.shapes, shift)


def _background(diagram: Diagram) -> str:
    return diagram.style.theme.background if diagram.only is None else ""


def _spans(page: Page, time_s: float) -> tuple[Hashable, ...]:
    return tuple(panel.playback.span_at(time_s) if panel.playback else None for panel in page.panels)
