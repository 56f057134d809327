"""Where a talk stands, and its slides drawn ahead of need. Both screens follow it."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto

from PySide6.QtCore import QObject, QTimer, Signal

from nvexplorer.document.model import Document
from nvexplorer.document.slides import Live, Slide
from nvexplorer.drawing.data.playback import DataPlayback
from nvexplorer.drawing.graphics.geometry import Point
from nvexplorer.drawing.graphics.style import Style
from nvexplorer.drawing.page.page import Page
from nvexplorer.drawing.slides.compose import outline_of, page_of
from nvexplorer.painting.renderer import RasterPage
from nvexplorer.support.errors import InputError
from nvexplorer.ui.kit.worker import Worker
from nvexplorer.ui.present.questions import Answer, answer
from nvexplorer.ui.state.clock import Clock
from nvexplorer.ui.views.hits import Hit

_MESSAGE_MS = 4000


class PointerTool(Enum):
    HOVER = auto()
    LASER = auto()
    SPOTLIGHT = auto()


@dataclass(frozen=True, eq=False)
class Shown:
    """The slide that is up. While a question is being answered, `slide` is a changed copy of the talk's."""

    index: int
    slide: Slide
    raster: RasterPage
    answer: Answer | None = None


class Deck(QObject):
    """`index` is the slide asked for, and `shown` the one that is up: they differ only while it is being drawn."""

    turned = Signal(bool)  # `shown` has changed; true if to another slide
    prepared = Signal()
    pointed = Signal()  # the pointer, the tool, the blackout or the message has changed

    def __init__(self, talk: Document, index: int, style: Style, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.talk, self.index, self.style = talk, index, style
        self.clock = Clock(self)
        self.shown: Shown | None = None
        self.tool, self.is_black, self.message = PointerTool.HOVER, False, ""
        self.pointer: Point | None = None  # in the page's units
        self.hit: Hit | None = None
        self._density = 0.0
        self._rasters: dict[int, RasterPage] = {}
        self._asked = talk.slides[index]
        self._worker, self._ahead = Worker(self), Worker(self)
        self._preparing = -1
        self._expiry = QTimer(self, singleShot=True, interval=_MESSAGE_MS)
        self._expiry.timeout.connect(lambda: self.set(message=""))

    @property
    def next_page(self) -> Page | None:
        raster = self._rasters.get(self.index + 1)
        return raster.page if raster else None

    @property
    def stepping(self) -> DataPlayback | None:
        panels = self.shown.raster.page.panels if self.shown else ()
        return next((panel.playback for panel in panels if isinstance(panel.playback, DataPlayback)), None)

    def draw_for(self, density: float, style: Style | None = None) -> None:
        """Set the sharpness that the audience's screen needs, or change the theme."""
        if (density, style or self.style) != (self._density, self.style):
            self._density, self.style, self._rasters = density, style or self.style, {}
            self._ahead.cancel()
            self._draw()

    def go_to(self, index: int) -> None:
        index = min(max(index, 0), len(self.talk.slides) - 1)
        self.set(is_black=False, message="")
        if index != self.index:
            self.index, self._asked = index, self.talk.slides[index]
            self._draw()

    def ask(self, change: Callable[[Live], Live]) -> None:
        try:
            if not self._asked.live:
                raise InputError("This slide has no diagram.")
            self._asked = self._asked.with_live(change(self._asked.live))
        except InputError as error:
            return self.set(message=str(error))
        self.set(message="")
        return self._draw()

    def restore(self) -> None:
        self._asked = self.talk.slides[self.index]
        self.set(message="")
        self._draw()
        self.start_run()

    def set(self, **state: object) -> None:
        for name, value in state.items():
            setattr(self, name, value)
        if state.get("message"):
            self._expiry.start()
        self.pointed.emit()

    def start_run(self) -> None:
        """Start the clock at the slide's moment and speed."""
        if self.shown:
            moment = self.shown.slide.moment
            self.clock.set_speed(1.0)
            self.clock.play(moment is None)
            self.clock.seek(moment or 0.0)

    def step(self, steps: int) -> None:
        """Pause, and move through the algorithm's steps, or else a little through the run."""
        self.clock.play(False)
        if stepping := self.stepping:
            index = (stepping.step_at(self.clock.time_s) + steps) % len(stepping.steps)
            self.clock.seek(stepping.steps[index].time_s / self.clock.duration_s)
        else:
            self.clock.seek(self.clock.share + steps / 20)

    def prepare(self) -> None:
        """Draw the next slide, then the one before. Called when a transition has ended, so as not to slow it."""
        near = [index for index in (self.index + 1, self.index - 1) if 0 <= index < len(self.talk.slides)]
        self._rasters = {index: raster for index, raster in self._rasters.items() if abs(index - self.index) <= 2}
        missing = next((index for index in near if index not in self._rasters), None)
        if missing is not None and not (self._worker.busy or self._ahead.busy):
            self._preparing = missing
            self._ahead.start(self._drawing(self.talk.slides[missing]), self._keep)

    def settle(self) -> None:
        """Wait for the slide asked for, and for its neighbours."""
        while self._worker.busy or self._ahead.busy:
            self._worker.finish()
            self._ahead.finish()

    @property
    def _is_changed(self) -> bool:
        return self._asked is not self.talk.slides[self.index]

    def _draw(self) -> None:
        self._worker.cancel()
        index, slide, original = self.index, self._asked, self.talk.slides[self.index]
        if not self._is_changed and index in self._rasters:
            self._show(Shown(index, slide, self._rasters[index]))
        elif self._density and (self._is_changed or not self._ahead.busy or self._preparing != index):
            self._ahead.cancel()
            draw = self._drawing(slide)
            before, after = original.live, slide.live
            is_a_question = (
                before and after and after.machine is not before.machine
            )  # and not just another way to show it
            self._worker.start(
                lambda: Shown(
                    index, slide, draw(), answer(before, after) if before and after and is_a_question else None
                ),
                self._show,
            )

    def _drawing(self, slide: Slide) -> Callable[[], RasterPage]:
        outline, style, density = outline_of(self.talk), self.style, self._density

        def draw() -> RasterPage:
            page = page_of(slide, outline, style)
            return RasterPage.of(page, density, (slide.moment or 0.0) * page.duration_s)

        return draw

    def _keep(self, raster: RasterPage) -> None:
        self._rasters[self._preparing] = raster
        self.prepared.emit()
        if self._preparing == self.index and not self._is_changed:
            self._draw()
        else:
            self.prepare()

    def _show(self, shown: Shown) -> None:
        is_another = not self.shown or self.shown.index != shown.index
        self.shown, self.hit = shown, None
        if not self._is_changed:
            self._rasters[shown.index] = shown.raster
        self.turned.emit(is_another)
        if is_another:
            self.start_run()
