"""The chosen slide, large, and what lies where on it."""

from collections.abc import Sequence
from dataclasses import replace

from PySide6.QtCore import QPoint, QPointF
from PySide6.QtGui import QResizeEvent, QShowEvent

from nvexplorer.document.builds import slide_after
from nvexplorer.document.slides import Slide
from nvexplorer.drawing.diagram.diagram import Diagram
from nvexplorer.drawing.graphics.geometry import Box, Camera, Point
from nvexplorer.drawing.graphics.shapes import ElementRef, Named, PagePart, Shape
from nvexplorer.drawing.page.elements import PageElement, Slot
from nvexplorer.drawing.page.page import SLIDE
from nvexplorer.drawing.slides.wording import outline_of
from nvexplorer.painting.renderer import RasterPage
from nvexplorer.ui.kit.worker import Worker
from nvexplorer.ui.state.clock import Clock
from nvexplorer.ui.state.context import Context
from nvexplorer.ui.views.hits import Hit, hit_at
from nvexplorer.ui.views.page_view import PageView

PAGE = Box(0, 0, *SLIDE)
_MARGIN_PX = 14


class SlidePage(PageView):
    """It follows the document and the choice. Pages are laid out and painted in the background."""

    def __init__(self, context: Context) -> None:
        super().__init__(Clock())
        self.clock.setParent(self)
        self.clock.play(False)
        self.context, self._choice = context, context.slides
        self._composer = Worker(self)
        self._wanted: tuple[object, ...] = ()
        self._draft: tuple[Slide, str] | None = None
        self._shown_index: int | None = None
        for signal in (context.slides.changed, context.workspace.changed, context.preferences.changed):
            signal.connect(self._compose)

    @property
    def elements(self) -> Sequence[PageElement]:
        """Nothing while the page on show is still that of another slide."""
        return self.page.elements if self.page and self._shown_index == self._choice.index else ()

    @property
    def empty_slots(self) -> list[Slot]:
        is_editing = self._shown_index == self._choice.index and self._choice.click is None
        slots = self.page.slots if self.page and is_editing else ()
        return [slot for slot in slots if slot.is_empty]

    @property
    def selected(self) -> PageElement | None:
        return next((element for element in self.elements if element.id == self._choice.element), None)

    def camera(self, size: tuple[float, float] | None = None) -> Camera:
        room, ratio = Box(0, 0, self.width(), self.height()).grown(-_MARGIN_PX), self.devicePixelRatioF()
        fitted = Camera.fitting(PAGE, room)
        return Camera(max(fitted.scale, 0.02), round(fitted.x * ratio) / ratio, round(fitted.y * ratio) / ratio)

    def on_page(self, at: QPoint) -> Point:
        return self.camera().inverse().point(at.x(), at.y())

    def pixel_of(self, point: Point) -> QPoint:
        return QPointF(*self.camera().point(*point)).toPoint()

    def diagram_at(self, at: QPoint) -> Diagram | None:
        """That of the selected element."""
        raster, point = self.raster if self.selected else None, self.on_page(at)
        pairs = zip(raster.page.panels, raster.panels, strict=True) if raster else ()
        found = (each.diagram for panel, each in pairs if panel.element == self._choice.element)
        return next((diagram for diagram in found if diagram.viewport.holds(*point)), None)

    def hit_at(self, at: QPoint) -> Hit | None:
        live = self._choice.slide.lives.get(self._choice.element) if self._choice.slide else None
        diagram = self.diagram_at(at) if live and live.is_diagram else None
        return hit_at(diagram, *self.on_page(at)) if diagram else None

    def thing_at(self, at: QPoint) -> PageElement | Slot | None:
        """The smallest, so that nothing is out of reach under a larger neighbour."""
        things: list[PageElement | Slot] = [*self.elements, *self.empty_slots]
        under = [thing for thing in things if thing.box.grown(6).holds(*self.on_page(at))]
        return min(reversed(under), key=lambda thing: thing.box.width * thing.box.height, default=None)

    def show_draft(self, draft: tuple[Slide, str] | None, patience_s: float = 0.0) -> None:
        """Show a slide as it would be with what is being typed, but for the element in which it is typed."""
        self._draft = draft
        self._compose(patience_s)

    def settle(self) -> None:
        self._composer.finish()
        super().settle()

    def _compose(self, patience_s: float = 0.0) -> None:
        choice, talk, preferences = self._choice, self.context.workspace.document, self.context.preferences
        slide, typed_in = self._draft or (choice.slide, "")
        index, click, style, outline = choice.index, choice.click, preferences.slide_style(talk), outline_of(talk)
        self.surround, self.still = preferences.theme.background, preferences.reduced_motion
        self.update()
        wanted = (id(slide), typed_in, index, click, style.theme, outline, slide)
        if slide is None or not self.isVisible() or wanted[:-1] == self._wanted[:-1]:
            return
        is_next_click = click is not None and self._wanted[:1] == wanted[:1]
        self._wanted, density = wanted, self.density

        def draw() -> RasterPage:
            from nvexplorer.drawing.slides.compose import page_of  # slow to load

            page = page_of(slide if click is None else slide_after(slide, click), outline, style)
            return RasterPage.of(replace(page, fixed=_without(page.fixed, ElementRef(typed_in))), density, page.time_s)

        def show(raster: RasterPage) -> None:
            page, self._shown_index = raster.page, index
            share = page.time_s / (page.duration_s or 1.0)
            self.setAccessibleDescription(page.description)
            if is_next_click:
                return self.change_to(raster, share)
            self.clock.share = share
            return self.show_raster(raster)

        self._composer.start(draw, show, patience_s=patience_s)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self.arrived.emit()

    def showEvent(self, event: QShowEvent) -> None:
        self._compose()


def _without(shapes: Sequence[Shape], ref: ElementRef) -> Sequence[Shape]:
    """An element is named at the top, or inside one part of the page."""
    kept = (shape for shape in shapes if not (isinstance(shape, Named) and shape.name == ref))
    return [
        replace(shape, shapes=_without(shape.shapes, ref))
        if isinstance(shape, Named) and shape.name in list(PagePart)
        else shape
        for shape in kept
    ]
