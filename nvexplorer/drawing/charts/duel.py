"""Algorithms side by side, on one machine and one clock."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from msgspec import structs

from nvexplorer.document.look import Look
from nvexplorer.document.model import Document
from nvexplorer.drawing.charts.race import Race, Racer, cards_in, footer_shapes, panels_in, room_for, what_runs
from nvexplorer.drawing.data.playback import DataPlayback
from nvexplorer.drawing.graphics.geometry import Box
from nvexplorer.drawing.graphics.shapes import Anchor, Marks, Named, Rect, Shape
from nvexplorer.drawing.graphics.style import BOLD, Style
from nvexplorer.drawing.page import words
from nvexplorer.drawing.page.heading import Heading, with_heading
from nvexplorer.drawing.page.page import Page, Panel
from nvexplorer.drawing.page.picture import Picture
from nvexplorer.engine.algorithms.table import offered_as
from nvexplorer.engine.explain.steps import plan_of
from nvexplorer.engine.simulate import simulate
from nvexplorer.engine.traffic import Algorithm, Protocol, Traffic
from nvexplorer.support.arrays import Floats
from nvexplorer.support.errors import InputError
from nvexplorer.support.units import format_size, format_time, listed

_HEAD_EMS, _LINE_EMS = 3.3, 1.3
_STILLS_TRIED = 40
_STILL_SHARE = 0.8  # of the winner's time


@dataclass(frozen=True, kw_only=True, eq=False)
class Duel(Race):
    @property
    def heading(self) -> Heading:
        """Says who won, and how much a GPU has to send in each where that differs."""
        document, sent = self.racers[0].document, [_sent(racer) for racer in self.racers]
        amounts = ", ".join(f"{amount} with {racer.name}" for amount, racer in zip(sent, self.racers, strict=True))
        amounts = f" A GPU sends up to {amounts}." if len(set(sent)) > 1 and len(sent) == 2 else ""
        names = [racer.name for racer in self.racers]
        title = " against ".join(names) if len(names) == 2 else listed(names, 4)
        eyebrow = f"{document.title} · {self.title}"
        return Heading(title, f"The same wires. {self.verdict}{amounts}", eyebrow, words.warnings(document))

    def framed(
        self, style: Style, size: tuple[float, float], heading: Heading | None, within: Box | None = None
    ) -> Page:
        """A card for each algorithm. The bar under its name is as long as its time, and fills as the clock runs."""
        room, em = room_for(style, size, heading, within)
        cards = cards_in(room, len(self.racers), em, tallest=1.1)
        lines = (2 if cards[0].height > 20 * em else 0) * self.look.shows_data
        below = (0.6 + _LINE_EMS * lines) * em
        panels = panels_in(self, [card.padded(-0.7 * em, -_HEAD_EMS * em, -0.7 * em, -below) for card in cards], style)
        fixed = [footer_shapes(panels, room, style, em)]
        bars = []
        for racer, card in zip(self.racers, cards, strict=True):
            inside = card.grown(-em)
            length = inside.width / (1 if self.look.concealed else self.speed_up(racer))
            bars.append(bar := Box(inside.left, card.top + 2.5 * em, length, 0.25 * em))
            outline = Rect(card, 0.7 * em, "", style.theme.edge, 1.4)
            fixed.append(Named("card", [outline, Rect(bar, bar.height / 2, style.theme.edge)]))

        def moving(time_s: float) -> list[Shape]:
            return [
                Named("progress", _progress(self, racer, panel, card, bar, time_s, lines, style, em))
                for racer, panel, card, bar in zip(self.racers, panels, cards, bars, strict=True)
            ]

        still_s = self._still_s(panels, style)
        return with_heading(Page(*size, style, fixed, panels, still_s, self.heading.title, moving=moving), heading)

    def _still_s(self, panels: list[Panel], style: Style) -> float:
        """In the data view, the last moment of the first half at which every card has parcels on its wires."""
        if self.look.step is not None:
            return Picture(panels[0], self.look).time_s
        if self.look.moment is not None:
            return self.look.moment * self.duration_s
        if not self.look.shows_data:
            return _STILL_SHARE * min(racer.time_s for racer in self.racers)
        times_s = np.linspace(0, 0.5, _STILLS_TRIED + 1)[1:] * min(racer.time_s for racer in self.racers)
        riding = np.array([_riding(panel, times_s, style) for panel in panels])
        return float(times_s[::-1][(riding > 0).sum(axis=0)[::-1].argmax()])


def _riding(panel: Panel, times_s: Floats, style: Style) -> list[int]:
    """How many parcels are out on the wires at each time. In a still, those have an arrowhead in front."""
    diagram = panel.diagram(style, 0.0)
    boxes, counts = [box.grown(8) for boxes in diagram.boxes for box in boxes.values()], []
    for time_s in times_s.tolist():
        arrows = (shape.points for shape in panel.moving(diagram, time_s, True).dots if isinstance(shape, Marks))
        points = np.vstack([np.zeros((0, 2)), *arrows])
        counts.append(len(points) - sum(int(box.covered(points).sum()) for box in boxes if len(points)))
    return counts


def run_duel(document: Document, traffic: Traffic, algorithms: Sequence[Algorithm], look: Look | None = None) -> Duel:
    """Every job runs with each algorithm in turn, on the protocol that suits it."""
    racers = []
    for algorithm in algorithms:
        jobs = (structs.replace(job, algorithm=algorithm, protocol=Protocol.AUTO) for job in traffic.jobs)
        outcome = simulate(document.topology, structs.replace(traffic, jobs=tuple(jobs)))
        chosen = {result.algorithm for result in outcome.results}
        name = f"Auto ({chosen.pop().label})" if algorithm is Algorithm.AUTO and len(chosen) == 1 else algorithm.label
        racers.append(Racer(document, outcome, name))
    if len(set(algorithms)) < max(len(algorithms), 2):
        raise InputError("Choose different algorithms to put side by side.")
    return Duel(title=what_runs(racers[0].outcome), racers=racers, look=look or Look())


def _sent(racer: Racer) -> str:
    """The most that one GPU sends, or nothing with several jobs."""
    result, *others = racer.outcome.results
    plan = plan_of(racer.document.topology, result, racer.outcome.traffic)
    return "" if others else format_size(sum(stage.most_moved for stage in plan.profile.stages) * result.job.size_bytes)


def _progress(
    duel: Duel, racer: Racer, panel: Panel, card: Box, bar: Box, time_s: float, lines: int, style: Style, em: float
) -> list[Shape]:
    """A card's name, how far it has come, and in the data view the sentence of its step."""
    theme, inside, y = style.theme, card.grown(-em), card.top + 1.4 * em
    is_done, playback = time_s >= racer.time_s, panel.playback
    step = playback.steps[playback.step_at(time_s)] if isinstance(playback, DataPlayback) else None
    result = "?" if duel.look.concealed else format_time(racer.time_s)
    time = style.text(result, inside.right, y, 1.25 * em, theme.accent if is_done else "", BOLD, Anchor.END)
    asked = racer.outcome.traffic.jobs[0].algorithm
    name, room = racer.name if asked is Algorithm.AUTO else offered_as(asked), time.box.left - inside.left - em
    size = style.size_to_fit(name, room, em, 1.3 * em, BOLD)
    title = style.text(style.elided(name, size, room, BOLD), inside.left, y, size, weight=BOLD)
    state = style.text(
        "done" if is_done else step.count if step else "", time.box.left - 0.7 * em, y, em, theme.dim, anchor=Anchor.END
    )
    filled = bar._replace(width=max(bar.width * min(time_s / racer.time_s, 1.0), bar.height))
    shapes: list[Shape] = [title, time, Rect(filled, bar.height / 2, theme.accent if is_done else theme.dim)]
    shapes += [state] if state.text and state.box.left > title.box.right + em else []
    rows = style.wrapped(step.sentence, em, inside.width, most_lines=lines) if step and lines else []
    middle = card.bottom - (0.35 + _LINE_EMS * lines / 2) * em
    for index, row in enumerate(rows):
        shapes.append(style.text(row, inside.left, middle + (index - (len(rows) - 1) / 2) * _LINE_EMS * em, em))
    return shapes
