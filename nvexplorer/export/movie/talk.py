"""The frames of a whole talk: each click stays up for as long as it needs, and then changes as it does on stage."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from math import floor, inf

from nvexplorer.document.builds import Pace
from nvexplorer.drawing.page.elements import Role
from nvexplorer.drawing.page.page import Page
from nvexplorer.export.movie.frames import Pixels, pixels_of
from nvexplorer.export.options import ExportOptions
from nvexplorer.export.subjects import SlideSubject, Subject
from nvexplorer.painting.renderer import RasterPage
from nvexplorer.painting.transition import Transition
from nvexplorer.support.progress import report

_LETTERS_PER_S = 17.0  # as subtitles are timed
_GLANCE_S, _LEAST_S, _MOST_READING_S = 1.5, 3.0, 20.0
_CHART_S = 5.0


@dataclass(frozen=True)
class _Clock:
    """`played_s` is watching time since the run began. It `stops` at the page's own moment, or else loops."""

    page: Page
    loop_s: float
    stops: bool
    played_s: float = 0.0
    last_s: float = inf  # at which the last run has ended, and its end stays up

    @property
    def end_s(self) -> float:
        """The watching time at which there is nothing more to see."""
        if not self.page.duration_s:
            return 0.0
        return self.page.time_s / self.page.duration_s * self._running_s if self.stops else self.loop_s

    @property
    def left_s(self) -> float:
        """Of the run under way."""
        return self.end_s - (self.played_s if self.stops else self.played_s % self.loop_s) if self.end_s else 0.0

    @property
    def time_s(self) -> float:
        if self.stops:
            return min(self.played_s / self._running_s * self.page.duration_s, self.page.time_s)
        share = 1.0 if self.played_s >= self.last_s else self.played_s % self.loop_s / self._running_s
        return min(share, 1.0) * self.page.duration_s

    @property
    def _running_s(self) -> float:
        return self.loop_s * self.page.running_share

    def later(self, by_s: float) -> "_Clock":
        return replace(self, played_s=self.played_s + by_s)

    def ending_within(self, stay_s: float) -> "_Clock":
        """It starts no run that would be cut off."""
        runs = max(floor((self.played_s + stay_s) / self.loop_s + 1e-6), floor(self.played_s / self.loop_s) + 1)
        return replace(self, last_s=runs * self.loop_s)

    def on(self, page: Page, loop_s: float, pace: Pace, is_paused: bool, is_same_slide: bool) -> "_Clock":
        """The clock of the next click."""
        clock = _Clock(page, loop_s, pace is Pace.STEPS or is_paused)
        if clock.stops:
            plays = self.stops and is_same_slide and pace is Pace.STEPS
            return clock.later(min(self.end_s, clock.end_s) if plays else clock.end_s)
        return clock.later(self.played_s / self.loop_s * loop_s if pace is Pace.RUNS_ON and self.end_s else 0.0)


def talk_frames(subjects: Sequence[Subject], options: ExportOptions) -> Iterator[Pixels]:
    slides = [each.index if isinstance(each, SlideSubject) else -1 for each in subjects]
    paces = [each.pace if isinstance(each, SlideSubject) else Pace.RESTARTS for each in subjects]
    numbers, frame_s = list(dict.fromkeys(slides)), 1 / options.frames_per_s
    last: tuple[RasterPage, _Clock] | None = None
    for index, (subject, pace) in enumerate(zip(subjects, paces, strict=True)):
        stage = f"Slide {numbers.index(slides[index]) + 1} of {len(numbers)}"
        report(stage, index / len(subjects))
        page = subject.page(options)
        before = last[1] if last else _Clock(Page(page.width, page.height, page.style, ()), 1.0, False)
        is_paused = isinstance(subject, SlideSubject) and subject.slide.moment is not None
        clock = before.on(page, options.loop_s(page), pace, is_paused, slides[index - 1] == slides[index])
        raster = RasterPage.of(page, options.width_px / page.width, clock.time_s)
        if last:
            change = Transition(last[0], before.time_s, raster, clock.time_s)
            for frame in range(1, count := round(change.duration_s / frame_s)):
                report(stage, index / len(subjects))
                clock = clock.later(frame_s * (pace is Pace.RUNS_ON))
                time_s = clock.time_s if pace is Pace.RUNS_ON else None
                yield pixels_of(raster, partial(change.paint, share=frame / count, time_s=time_s))
        runs_on = paces[index + 1 : index + 2] == [Pace.RUNS_ON]
        stay_s = options.length_s or _stay_s(page, before.page, 0.0 if runs_on else clock.left_s, clock.stops)
        clock = clock if runs_on else clock.ending_within(stay_s)
        shown: tuple[float, Pixels] | None = None
        for frame in range(count := max(1, round(stay_s / frame_s))):
            report(stage, (index + frame / count) / len(subjects))
            clock = clock.later(frame_s * bool(frame))
            if not shown or shown[0] != clock.time_s:
                raster = raster.at(clock.time_s)
                shown = clock.time_s, pixels_of(raster, partial(raster.paint, time_s=clock.time_s))
            yield shown[1]
        last = raster, clock


def _stay_s(page: Page, before: Page, left_s: float, steps: bool) -> float:
    """Long enough to read what is new, and to see the rest of the run. A step is read once it has been made."""
    old = {paragraph.text for element in before.elements for paragraph in element.paragraphs}
    said = (
        paragraph.text for each in page.elements if each.role is not Role.FURNITURE for paragraph in each.paragraphs
    )
    letters = sum(len(text.encode()) for text in said if text not in old)  # in bytes, so that an ideogram counts thrice
    charts = [
        {each.description for each in one.elements if each.role in (Role.CHART, Role.IMAGE)} for one in (page, before)
    ]
    reading_s = min(_GLANCE_S + letters / _LETTERS_PER_S + _CHART_S * len(charts[0] - charts[1]), _MOST_READING_S)
    return max(_LEAST_S, left_s + reading_s if steps else max(left_s, reading_s))
