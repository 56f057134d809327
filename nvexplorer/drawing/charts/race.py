"""Machines side by side, running the same traffic on one clock, with dots on one scale."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from msgspec import structs

from nvexplorer.document.look import Look
from nvexplorer.document.model import Document, View
from nvexplorer.drawing.charts.base import Row, Shareable
from nvexplorer.drawing.data.playback import DataPlayback
from nvexplorer.drawing.data.wording import caveat
from nvexplorer.drawing.diagram.dots import RUN_TRAVEL_PX
from nvexplorer.drawing.graphics.geometry import Box
from nvexplorer.drawing.graphics.shapes import (
    Anchor,
    Named,
    PagePart,
    Rect,
    Shape,
)
from nvexplorer.drawing.graphics.style import BOLD, CAPTION_PX, MEDIUM, Style
from nvexplorer.drawing.page import words
from nvexplorer.drawing.page.heading import Heading, body_under, with_heading
from nvexplorer.drawing.page.legend import legend
from nvexplorer.drawing.page.page import SLIDE, Page, Panel, on_one_scale
from nvexplorer.drawing.page.picture import make_picture
from nvexplorer.engine.explain.steps import plan_of
from nvexplorer.engine.outcome import Outcome
from nvexplorer.engine.simulate import simulate
from nvexplorer.engine.traffic import Collective, Traffic
from nvexplorer.support.errors import InputError
from nvexplorer.support.units import counted, format_number, format_rate, format_size, format_time

LEAST_RACERS, MOST_RACERS = 2, 4

_FASTEST_TRAVEL_PX = 2.5 * RUN_TRAVEL_PX  # of the fastest dots, were their link busy for the whole race
_STILL_SHARE = 0.8  # of the winner's time: everyone is still running, and the bars differ most
DEAD_HEAT = 1.005
_FINISHED = "Finished"
_CARD_HEAD_EMS = 4.0
_FULL_TYPE_HEIGHT = 900.0  # a lower page has smaller type
_LEAST_CAPTIONED_EMS = 54  # three captions side by side: on a narrower diagram they hide the traffic


@dataclass(frozen=True, eq=False)
class Racer:
    document: Document
    outcome: Outcome
    name: str

    @property
    def time_s(self) -> float:
        return self.outcome.timeline.duration_s

    @property
    def gpus(self) -> int:
        ranks = {rank for result in self.outcome.results for rank in result.job.ranks}
        return len(ranks.intersection(self.document.topology.gpus))


@dataclass(frozen=True, kw_only=True, eq=False)
class Race(Shareable):
    """Of `look`, only what does not name a place on one machine takes effect."""

    racers: Sequence[Racer]
    look: Look = field(default_factory=Look)

    @property
    def duration_s(self) -> float:
        return max(racer.time_s for racer in self.racers)

    @property
    def chunk_count(self) -> int:
        """The most that any racer cuts its first job into."""
        plans = (
            plan_of(racer.document.topology, racer.outcome.results[0], racer.outcome.traffic) for racer in self.racers
        )
        return max(plan.schedule.chunk_count for plan in plans)

    def speed_up(self, racer: Racer) -> float:
        """How many times as fast as the slowest machine it is."""
        return self.duration_s / racer.time_s

    @property
    def verdict(self) -> str:
        first, *_, last = sorted(self.racers, key=lambda racer: racer.time_s)
        verdict = f"{first.name} is {times(self.speed_up(first))} as fast as {last.name}."
        return (
            "Which is faster?"
            if self.look.concealed
            else verdict
            if self.speed_up(first) >= DEAD_HEAT
            else "A dead heat."
        )

    @property
    def heading(self) -> Heading:
        """Says what ran, and who won by how much."""
        differ = len({racer.gpus for racer in self.racers}) > 1
        return Heading(self.title, self.verdict + " They run it on different numbers of GPUs." * differ, "Side by side")

    def page(self, style: Style, size: tuple[float, float]) -> Page:
        return self.framed(style, size, self.heading)

    def framed(
        self, style: Style, size: tuple[float, float], heading: Heading | None, within: Box | None = None
    ) -> Page:
        return page_of_race(self, style, size, heading, within)

    def rows(self) -> list[Row]:
        rows: list[Row] = [("Machine", "GPUs", "Time (s)", "Speed-up", "Algorithm", "Bus bandwidth (bytes/s)")]
        for racer in self.racers:
            only, *others = racer.outcome.results
            how = ("", None) if others else (only.algorithm.label, only.busbw_bytes_per_s)
            rows.append((racer.document.title, racer.gpus, racer.time_s, self.speed_up(racer), *how))
        return rows


def run_race(documents: Sequence[Document], traffic: Traffic, look: Look | None = None) -> Race:
    if not LEAST_RACERS <= len(documents) <= MOST_RACERS:
        raise InputError(f"A race takes {LEAST_RACERS} to {MOST_RACERS} machines, not {len(documents)}.")
    racers = []
    for document in documents:
        try:
            racers.append(Racer(document, simulate(document.topology, traffic), document.title))
        except InputError as error:
            raise InputError(f"On {document.title}: {error}") from None
    first_jobs = [racer.outcome.results[0].job for racer in racers]
    job = first_jobs[0]
    for racer, other in zip(racers, first_jobs, strict=True):
        if other.collective is not job.collective:  # a lone GPU copies from its host instead
            lone = racer if other.collective is Collective.COPY else racers[0]
            raise InputError(f"{lone.document.title} has only one GPU. Race a copy, or choose another machine.")
    return Race(title=what_runs(racers[0].outcome), racers=racers, look=look or Look())


def what_runs(outcome: Outcome) -> str:
    job, traffic = outcome.results[0].job, outcome.traffic
    what = (
        f"{len(traffic.jobs)} jobs" if traffic.jobs[1:] else f"{job.collective.label} of {format_size(job.size_bytes)}"
    )
    return f"{what}, ideal" if traffic.ideal else what


def room_for(
    style: Style, size: tuple[float, float], heading: Heading | None, within: Box | None = None
) -> tuple[Box, float]:
    """The part of a page, or of a box `within` it, above its legend, and the size of ordinary text there."""
    if within:
        em = max(style.least_text_px, CAPTION_PX * min(within.width / 1500, within.height / 640, 1.0))
        return within.padded(bottom=-2.55 * em), em
    em = max(style.least_text_px, CAPTION_PX * min(size[0] / SLIDE[0], size[1] / _FULL_TYPE_HEIGHT))
    bare = Box(0, 0, *size).grown(-em).padded(bottom=-2 * em)
    return body_under(heading, size, style).padded(bottom=-10) if heading else bare, em


def page_of_race(
    race: Race, style: Style, size: tuple[float, float], heading: Heading | None, within: Box | None = None
) -> Page:
    """A card for each machine, above a bar for each on one axis of time. A short bar is a fast machine."""
    theme, count = style.theme, len(race.racers)
    room, em = room_for(style, size, heading, within)
    cards = cards_in(room.padded(bottom=-(1.7 * count + 1) * em), count, em)
    panels = panels_in(
        race, [card.padded(-0.7 * em, -_CARD_HEAD_EMS * em, -0.7 * em, -0.5 * em) for card in cards], style
    )
    lanes = Box.spanning((room.left, cards[-1].bottom + em), (room.right, room.bottom))
    lanes = lanes._replace(height=min(lanes.height, 4.2 * em * count)).at(*lanes.centre)
    bars, lane_shapes = _lanes(race, lanes, style, em)
    colours = [theme.series_colour(index) for index in range(count)]
    fixed = [
        *(_card_shapes(*card, style, em) for card in zip(race.racers, cards, colours, strict=True)),
        *lane_shapes,
        footer_shapes(panels, room, style, em),
    ]

    def moving(time_s: float) -> list[Shape]:
        """Each bar fills up to the clock, and a card is outlined once its machine has finished."""
        shapes: list[Shape] = []
        for racer, bar, card, colour in zip(race.racers, bars, cards, colours, strict=True):
            shapes.append(Rect(bar._replace(width=max(bar.width * min(time_s / racer.time_s, 1.0), 2)), 3, colour))
            if time_s >= racer.time_s:
                done = style.text(_FINISHED, card.right - em, card.top + 1.6 * em, em, colour, BOLD, Anchor.END)
                shapes += [Rect(card, 0.7 * em, "", colour, 2), done]
        return shapes

    title = " against ".join(racer.document.title for racer in race.racers)
    still_s = _STILL_SHARE * min(racer.time_s for racer in race.racers)
    return with_heading(Page(*size, style, fixed, panels, still_s, title, moving=moving), heading)


def panels_in(race: Race, viewports: list[Box], style: Style) -> list[Panel]:
    """With one scale for the widths of links, and one for the dots."""
    look = structs.replace(race.look, camera=None, highlighted_devices=(), highlighted_links=())
    panels, fastest_bytes_per_s = [], 1.0
    for racer, viewport in zip(race.racers, viewports, strict=True):
        (panel,) = make_picture(look, racer.document, racer.outcome).panels(viewport)
        has_room = viewport.width >= _LEAST_CAPTIONED_EMS * style.least_text_px
        panels.append(panel := replace(panel, captioned=has_room and panel.scene.view is not View.LOGICAL))
        timeline = panel.playback.timeline if panel.playback else racer.outcome.timeline
        peaks = np.max([timeline.rates_bytes_per_s(segment) for segment in range(len(timeline.times_s) - 1)], axis=0)
        for paths in panel.diagram(style, 0.0).dot_paths:
            fastest_bytes_per_s = max(fastest_bytes_per_s, float(paths.share_of(peaks).max(initial=0)))
    px_per_byte = _FASTEST_TRAVEL_PX / (fastest_bytes_per_s * race.duration_s)
    return on_one_scale([replace(panel, px_per_byte=px_per_byte) for panel in panels], style)


def cards_in(room: Box, count: int, em: float, tallest: float = 0.72) -> list[Box]:
    """In a row, a column or two by two, whichever leaves a 16:9 diagram largest. `tallest` is in widths."""

    def cell(columns: int) -> tuple[float, float]:
        width, height = (room.width + em) / columns - em, (room.height + em) / -(-count // columns) - em
        return width, min(height, tallest * width + _CARD_HEAD_EMS * em)

    def diagram_width(columns: int) -> float:
        return min(cell(columns)[0], (cell(columns)[1] - (_CARD_HEAD_EMS + 0.6) * em) * 16 / 9)

    columns = max((count, 2 if count == 4 else count, 1), key=diagram_width)
    width, height = cell(columns)
    corners = (divmod(index, columns) for index in range(count))
    return [Box(room.left + c * (width + em), room.top + r * (height + em), width, height) for r, c in corners]


def _card_shapes(racer: Racer, card: Box, colour: str, style: Style, em: float) -> Shape:
    document, (only, *others), inside = racer.document, racer.outcome.results, card.grown(-em)
    warnings = words.warnings(document)
    facts = [*warnings, counted(racer.gpus, "GPU"), *filter(None, [words.main_link(document)])]
    if not others:
        rate = format_rate(only.busbw_bytes_per_s)
        is_copy = only.job.collective is Collective.COPY
        facts += [f"{rate} one way"] if is_copy else [only.algorithm.label, f"bus bandwidth {rate}"]
    details = style.shortened(" · ".join(facts), em, inside.width)
    title_px = inside.width - (1.8 + style.measure(_FINISHED, BOLD)) * em
    ink = style.theme.warning if warnings else style.theme.dim
    shapes: list[Shape] = [
        Rect(card, 0.7 * em, "", style.theme.edge, 1.2),
        Rect(Box(inside.left, card.top + 1.2 * em, 0.8 * em, 0.8 * em), 0.2 * em, colour),
        *style.name(document.title, inside.left + 1.3 * em, card.top + 1.6 * em, 1.3 * em, title_px, weight=BOLD),
        style.text(details, inside.left, card.top + 3.05 * em, em, ink),
    ]
    return Named("card", shapes)


def _lanes(race: Race, room: Box, style: Style, em: float) -> tuple[list[Box], list[Shape]]:
    """Each machine's bar, and the lanes with their bars still empty."""
    theme, pitch = style.theme, room.height / len(race.racers)
    em = min(max(em, pitch / 2.6), 1.3 * em)
    names = min(max(style.measure(racer.document.title, MEDIUM) for racer in race.racers) * em + em, room.width / 3)
    is_tie = max(map(race.speed_up, race.racers)) < DEAD_HEAT
    ends = []
    for index, racer in enumerate(race.racers):
        ahead = race.speed_up(racer) >= DEAD_HEAT
        verdict = f"{times(race.speed_up(racer))} as fast" if ahead else "" if is_tie else "the slowest"
        ends.append((format_time(racer.time_s), verdict, theme.series_colour(index) if ahead else theme.dim))
    widths = [(1.1 * style.measure(time, BOLD) + style.measure(verdict, BOLD) + 1.7) * em for time, verdict, _ in ends]
    longest = min((room.width - names - end) * race.speed_up(r) for end, r in zip(widths, race.racers, strict=True))
    bars, shapes = [], list[Shape]()
    for index, (racer, (time, verdict, ink)) in enumerate(zip(race.racers, ends, strict=True)):
        bar = Box(room.left + names, room.top + pitch * (index + 0.23), longest / race.speed_up(racer), pitch * 0.54)
        texts = [
            *style.name(racer.document.title, room.left, bar.y, em, names - em, weight=MEDIUM),
            finish := style.text(time, bar.right + 0.8 * em, bar.y, 1.1 * em, weight=BOLD),
            style.text(verdict, finish.box.right + 0.8 * em, bar.y, em, ink, 400 if ink == theme.dim else BOLD),
        ]
        bars.append(bar)
        empty = Rect(bar, 3, theme.tint(theme.series_colour(index), 0.22))
        shapes.append(Named("lane", [empty, *(text for text in texts if text.text)]))
    return bars, shapes


def footer_shapes(panels: Sequence[Panel], room: Box, style: Style, em: float) -> Shape:
    """The legend, and how the picture differs from a real run."""
    playbacks = [panel.playback for panel in panels if panel.playback]
    data = [playback for playback in playbacks if isinstance(playback, DataPlayback)]
    y, keyed = room.bottom + 1.7 * em, max(playbacks, key=lambda playback: bool(playback.limiting))
    key, x = legend(keyed, room.left, y, em, style, [] if data else [panel.diagram(style, 0.0) for panel in panels])
    notes = [*dict.fromkeys(filter(None, (caveat(playback.script) for playback in data))), "Simulated, on one clock"]
    note = style.shortened(" · ".join(notes), em, room.right - x - em)
    return Named(PagePart.FOOTER, [key, style.text(note, room.right, y, em, style.theme.dim, anchor=Anchor.END)])


def times(ratio: float) -> str:
    return f"{format_number(round(ratio, 2 if ratio < 2 else 1 if ratio < 10 else 0))}×"
