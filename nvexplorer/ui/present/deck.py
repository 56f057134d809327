"""Where a talk stands, and its slides drawn ahead of need. Both screens follow it."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

from PySide6.QtCore import QObject, QTimer, Signal

from nvexplorer.document.builds import Pace, click_count, describe_click, pace_of, slide_after
from nvexplorer.document.model import Document
from nvexplorer.document.slides import Slide
from nvexplorer.drawing.data.playback import DataPlayback
from nvexplorer.drawing.graphics.geometry import Point
from nvexplorer.drawing.graphics.style import Style
from nvexplorer.drawing.page.page import Page
from nvexplorer.drawing.slides.compose import outline_of, page_of
from nvexplorer.drawing.slides.wording import Words
from nvexplorer.painting.renderer import RasterPage
from nvexplorer.support.errors import InputError
from nvexplorer.ui.kit.worker import Worker
from nvexplorer.ui.present.loupe import Loupe
from nvexplorer.ui.present.questions import Answer, Pointed, answer
from nvexplorer.ui.state.clock import Clock

_MESSAGE_MS = 4000
_BLANK = re.compile(r"\{[^{}]*\}")

Question = Callable[[Slide], Slide]


class PointerTool(Enum):
    HOVER = auto()
    LASER = auto()
    SPOTLIGHT = auto()


class Place(NamedTuple):
    """A slide of the talk, after some of its clicks."""

    slide: int
    click: int = 0


@dataclass(frozen=True, eq=False)
class Shown:
    """What is up. While a question is being answered, `slide` is a changed copy of the talk's."""

    place: Place
    slide: Slide
    raster: RasterPage
    answer: Answer | None = None

    @property
    def index(self) -> int:
        return self.place.slide


class Deck(QObject):
    """`place` is what was asked for, and `shown` what is up: they differ only while it is being drawn."""

    turned = Signal(object)  # `shown` has changed; with a share of its run, the traffic starts anew there
    prepared = Signal()
    pointed = Signal()  # the pointer, the tool, the blackout or the message has changed

    def __init__(self, talk: Document, index: int, style: Style, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.talk, self.place, self.style = talk, Place(index), style
        self.clock = Clock(self)
        self.loupe = Loupe(self.clock, self)
        self.shown: Shown | None = None
        self.tool, self.is_black, self.message = PointerTool.HOVER, False, ""
        self.pointer: Point | None = None  # in the page's units
        self.hit: Pointed | None = None
        self._density, self._outline = 0.0, outline_of(talk)
        self._rasters: dict[Place, RasterPage] = {}
        self._questions: list[Question] = []
        self._asked = self._slide_at(self.place)
        self._worker, self._ahead = Worker(self), Worker(self)
        self._preparing: Place | None = None
        self._expiry = QTimer(self, singleShot=True, interval=_MESSAGE_MS)
        self._expiry.timeout.connect(lambda: self.set(message=""))

    @property
    def index(self) -> int:
        return self.place.slide

    @property
    def next_page(self) -> Page | None:
        raster = self._rasters.get(following) if (following := self.beside(1)) != self.place else None
        return raster.page if raster else None

    @property
    def next_click(self) -> str:
        """What it does, if the slide has another. Figures wait for its page, which has worked them out."""
        if (place := self.beside(1)).click <= self.place.click or place.slide != self.index:
            return ""
        page, words = self.next_page, Words(self._slide_at(place), self._outline)
        said = {
            note.text: panel.overlay.said[note.id]
            for panel in (page.panels if page else ())
            for note in panel.scene.document.annotations
            if note.id in panel.overlay.said
        }

        def filled(text: str) -> str:
            return (said.get(text) or words.filled(text)) if page else _BLANK.sub("…", text)

        return describe_click(self.talk.slides[self.index], place.click, filled)

    @property
    def stepping(self) -> DataPlayback | None:
        panels = self.shown.raster.page.panels if self.shown else ()
        return next((panel.playback for panel in panels if isinstance(panel.playback, DataPlayback)), None)

    def beside(self, way: int) -> Place:
        """One click on, or one back: before a slide comes the last click of the one before it."""
        (index, click), slides = self.place, self.talk.slides
        if 0 <= click + way <= click_count(slides[index]):
            return Place(index, click + way)
        if not 0 <= index + way < len(slides):
            return self.place
        return Place(index + way, click_count(slides[index - 1]) if way < 0 else 0)

    def draw_for(self, density: float, style: Style | None = None) -> None:
        """Set the sharpness that the audience's screen needs, or change the theme."""
        if (density, style or self.style) != (self._density, self.style):
            self._density, self.style, self._rasters = density, style or self.style, {}
            self._ahead.cancel()
            self._draw()

    def turn(self, way: int) -> None:
        """From a black screen, the first click only brings the slide back."""
        self.go_to(*(self.place if self.is_black else self.beside(way)))

    def go_to(self, index: int, click: int = 0) -> None:
        """The answers to questions outlast a click that only reveals something."""
        place = Place(min(max(index, 0), len(self.talk.slides) - 1), click)
        self.set(is_black=False, message="")
        if place != self.place:
            questions = self._questions if self._pace(self.place, place) is not Pace.RESTARTS else []
            self.place, self._asked, self._questions = place, self._slide_at(place), []
            for question in questions:
                with suppress(InputError):
                    self._put(question)
            self._draw()

    def ask(self, question: Question) -> None:
        try:
            self._put(question)
        except InputError as error:
            return self.set(message=str(error))
        self.set(message="")
        return self._draw()

    def restore(self) -> None:
        self._asked, self._questions = self._slide_at(self.place), []
        self.set(message="")
        self.loupe.put_away()
        self._draw()
        if self.shown:
            self._run(self.shown, None)

    def set(self, **state: object) -> None:
        for name, value in state.items():
            setattr(self, name, value)
        if state.get("message"):
            self._expiry.start()
        self.pointed.emit()

    def step(self, steps: int) -> None:
        """Pause, and move through the algorithm's steps, or else a little through the run."""
        self.clock.play(False)
        if stepping := self.stepping:
            index = (stepping.step_at(self.clock.time_s) + steps) % len(stepping.steps)
            self.clock.seek(stepping.steps[index].time_s / self.clock.duration_s)
        else:
            self.clock.seek(self.clock.share + steps / 20)

    def prepare(self) -> None:
        """Draw what comes next, then what came before. Called when a transition has ended, so as not to slow it."""
        near = [self.beside(1), self.beside(-1)]
        self._rasters = {place: each for place, each in self._rasters.items() if place in (self.place, *near)}
        missing = next((place for place in near if place not in self._rasters), None)
        if missing is not None and not (self._worker.busy or self._ahead.busy):
            self._preparing = missing
            self._ahead.start(self._drawing(missing, self._slide_at(missing)), self._keep)

    def settle(self) -> None:
        """Wait for the slide asked for, and for its neighbours."""
        while self._worker.busy or self._ahead.busy:
            self._worker.finish()
            self._ahead.finish()
        self.loupe.settle()

    def _slide_at(self, place: Place) -> Slide:
        return slide_after(self.talk.slides[place.slide], place.click)

    def _put(self, question: Question) -> None:
        self._asked = question(self._asked)
        self._questions.append(question)

    def _pace(self, old: Place, new: Place) -> Pace:
        """Going back over a click is paced like the click."""
        if old == new:
            return Pace.RUNS_ON
        if old.slide != new.slide or abs(old.click - new.click) > 1:
            return Pace.RESTARTS
        return pace_of(self.talk.slides[new.slide], max(old.click, new.click))

    def _resting_share(self, place: Place, slide: Slide, page: Page) -> float | None:
        """Where the traffic stands still, if it does."""
        return page.time_s / page.duration_s if self._is_stepped(place) and page.duration_s else slide.moment

    def _is_stepped(self, place: Place) -> bool:
        return pace_of(self.talk.slides[place.slide], place.click) is Pace.STEPS

    def _draw(self) -> None:
        self._worker.cancel()
        place, slide = self.place, self._asked
        if not self._questions and place in self._rasters:
            self._show(Shown(place, slide, self._rasters[place]))
        elif self._density and (self._questions or not self._ahead.busy or self._preparing != place):
            self._ahead.cancel()
            draw, original = self._drawing(place, slide), self._slide_at(place) if self._questions else slide
            self._worker.start(lambda: Shown(place, slide, draw(), answer(original, slide)), self._show)

    def _drawing(self, place: Place, slide: Slide) -> Callable[[], RasterPage]:
        outline, style, density = self._outline, self.style, self._density

        def draw() -> RasterPage:
            page = page_of(slide, outline, style)
            return RasterPage.of(page, density, (self._resting_share(place, slide, page) or 0.0) * page.duration_s)

        return draw

    def _keep(self, raster: RasterPage) -> None:
        assert self._preparing
        self._rasters[self._preparing] = raster
        self.prepared.emit()
        if self._preparing == self.place and not self._questions:
            self._draw()
        else:
            self.prepare()

    def _show(self, shown: Shown) -> None:
        before, self.shown, self.hit = self.shown, shown, None
        if not self._questions:
            self._rasters[shown.place] = shown.raster
        self.loupe.hold_over(shown.raster, keeps_zoom=bool(before and before.place == shown.place))
        if before and self._pace(before.place, shown.place) is Pace.RUNS_ON:
            self.turned.emit(None)
        else:
            self._run(shown, before)

    def _run(self, shown: Shown, before: Shown | None) -> None:
        """Start the clock at the slide's moment, or play on to its next step."""
        rest = self._resting_share(shown.place, shown.slide, shown.raster.page)
        self.clock.set_speed(1.0)
        is_beside = before is not None and self._pace(before.place, shown.place) is Pace.STEPS
        if is_beside and before and self._is_stepped(before.place) and rest is not None and rest >= self.clock.share:
            self.turned.emit(None)
            self.clock.play(rest > self.clock.share, until=rest)
        else:
            self.clock.play(rest is None)
            self.turned.emit(rest or 0.0)
            self.clock.seek(rest or 0.0)
