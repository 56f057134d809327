"""The logical view of a document: a figure for each job, and a bench for the GPUs that take no part."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from nvexplorer.document.model import View
from nvexplorer.drawing.diagram.playback import job_label
from nvexplorer.drawing.graphics.geometry import Box, Camera
from nvexplorer.drawing.layout.bundles import Bundle, Bundles
from nvexplorer.drawing.layout.scene import Scene, VisibleLevel
from nvexplorer.drawing.logical import circles, grids, trees
from nvexplorer.drawing.logical.figure import Figure
from nvexplorer.engine.explain.pattern import EdgeTimeline, Pattern
from nvexplorer.engine.outcome import Outcome
from nvexplorer.engine.traffic import Algorithm
from nvexplorer.hardware.topology import Topology
from nvexplorer.support.caching import cached_property
from nvexplorer.support.units import counted

MOST_FIGURES = 6
CARD_MARGIN = 22.0  # several figures have a card each
_TITLE_HEIGHT = 54.0
_FRAME = (1736.0, 740.0)
_BENCH_HEIGHT, _BENCH_GPU, _BENCH_WORDS = 72.0, (84.0, 50.0), 270.0
_MOST_TURNED = 72  # GPUs; a circle of so few is turned to match the wiring
_GAP = 64.0  # between two figures


class EdgeRef(NamedTuple):
    figure: Figure
    edge: int
    lane: int  # of the timeline, forwards


@dataclass(frozen=True, eq=False, kw_only=True)
class LogicalScene(Scene):
    """It has no levels. `patterns` are the jobs on show, out of `job_count`."""

    patterns: tuple[Pattern, ...]
    job_count: int
    channel: int
    gpu: str | None

    @classmethod
    def over(cls, wiring: Scene, outcome: Outcome, job: int, channel: int, gpu: str | None) -> "LogicalScene":
        """With too many jobs to show, it has the page of them that holds `job`."""
        count = len(outcome.results)
        jobs = range(count)[job - job % MOST_FIGURES :][:MOST_FIGURES]
        patterns = tuple(Pattern(wiring.topology, outcome, index) for index in jobs)
        return cls(
            wiring.document, View.LOGICAL, wiring.layers, patterns=patterns, job_count=count, channel=channel, gpu=gpu
        )

    @property
    def content(self) -> object:
        """Equal for two scenes with the same figures."""
        return [(pattern.job, pattern.plan) for pattern in self.patterns], self.job_count, self.channel, self.gpu

    def fits(self, topology: Topology) -> bool:
        """Whether another machine has the same devices and links, whatever their state."""
        return topology.index == self.topology.index and np.array_equal(topology.ends, self.topology.ends)

    def with_edges(self, outcome: Outcome) -> Outcome:
        """The outcome with lanes for the edges of the figures, so that they play as links do."""
        return replace(outcome, timeline=EdgeTimeline.of(outcome.timeline, [figure.edges for figure in self.figures]))

    @cached_property
    def bounds(self) -> Box:
        notes = (Box.spanning(n.start, n.end).grown(16) for n in self.document.annotations if n.view is self.view)
        return Box.around([self._room, *notes])

    def visible(self, camera: Camera, viewport: Box) -> list[VisibleLevel]:
        return []

    def locate(self, name: str) -> Box | None:
        drawn = self.bench | {gpu: box for figure in self.figures[::-1] for gpu, box in figure.boxes.items()}
        boxes = [drawn[device] for device in self.topology.devices_in(name) if device in drawn]
        return Box.around(boxes) if boxes else None

    def edge_between(self, a: str, b: str) -> EdgeRef | None:
        for figure, first in zip(self.figures, self.first_lanes, strict=True):
            for edge in range(figure.edges.count) if a in figure.boxes and b in figure.boxes else ():
                if {a, b} == set(figure.ends_of(edge)):
                    return EdgeRef(figure, edge, first + 2 * edge)
        return None

    @cached_property
    def cells(self) -> list[Box]:
        """The room of each figure, with its title."""
        room, count = self._room.padded(bottom=-_BENCH_HEIGHT * bool(self.footnote)), len(self.patterns)
        room = room.grown(-CARD_MARGIN * (count > 1))

        def size(columns: int) -> tuple[float, float]:
            return (room.width + _GAP) / columns - _GAP, (room.height + _GAP) / math.ceil(count / columns) - _GAP

        columns = max(range(1, count + 1), key=lambda columns: min(size(columns)[0], 1.15 * size(columns)[1]))
        width, height = size(columns)
        corners = (divmod(index, columns) for index in range(count))
        return [Box(room.left + c * (width + _GAP), room.top + r * (height + _GAP), width, height) for r, c in corners]

    @cached_property
    def figures(self) -> list[Figure]:
        figures = []
        is_small = len(self.topology.gpus) <= _MOST_TURNED
        wired = Scene.of(self.document, self.layers).level.all_boxes if is_small else {}
        for pattern, cell in zip(self.patterns, self.cells, strict=True):
            figure = Figure(pattern, self.channel if self.channel < pattern.plan.channel_count else 0, self.gpu, wired)
            _layout_of(pattern)(figure, cell.padded(top=-min(_TITLE_HEIGHT, 0.05 * cell.height + 22)))
            if self.job_count > 1:
                figure.detail = f"{pattern.result.job.collective.label} · {figure.title}"
                figure.title = job_label(pattern.result.job, pattern.job)
            figures.append(figure)
        return figures

    @cached_property
    def first_lanes(self) -> list[int]:
        """Where each figure's lanes begin in the timeline."""
        counts = [len(self.topology.links), *(figure.edges.count for figure in self.figures)]
        return [2 * int(count) for count in np.cumsum(counts)[:-1]]

    @cached_property
    def bundles(self) -> list[Bundles]:
        """For each figure: each edge as a bundle, whose one lane is that of the edge in the timeline."""
        return [
            Bundles(
                figure.pattern.holders,
                tuple(
                    Bundle(*figure.ends_of(edge), "", (first + 2 * edge,), (1.0,), True, True, False)
                    for edge in range(figure.edges.count)
                ),
                figure.edges.ends,
            )
            for figure, first in zip(self.figures, self.first_lanes, strict=True)
        ]

    @cached_property
    def footnote(self) -> str:
        """What the figures leave out."""
        if (shown := len(self.patterns)) < self.job_count:
            first = self.patterns[0].job
            return f"Jobs {first + 1} to {first + shown} of {self.job_count:,}"
        return f"{counted(len(self._left_out), 'GPU')} left out" if self._left_out else ""

    @cached_property
    def bench(self) -> dict[str, Box]:
        """The GPUs that are in no job, beside the footnote, if there is room for them all."""
        room, pitch = self._room, _BENCH_GPU[0] + 14
        if len(self.patterns) < self.job_count or len(self._left_out) * pitch > room.width - _BENCH_WORDS:
            return {}
        left, top = room.left + _BENCH_WORDS, room.bottom - _BENCH_GPU[1]
        return {gpu: Box(left + pitch * index, top, *_BENCH_GPU) for index, gpu in enumerate(self._left_out)}

    @property
    def footnote_at(self) -> tuple[float, float]:
        return self._room.left, self._room.bottom - _BENCH_GPU[1] / 2

    @cached_property
    def _left_out(self) -> list[str]:
        playing = {rank for pattern in self.patterns for rank in pattern.ranks}
        return [gpu for gpu in self.topology.gpus if gpu not in playing]

    @property
    def _room(self) -> Box:
        return Box.centred(0, 0, *(self.frame or _FRAME))


def _layout_of(pattern: Pattern) -> Callable[[Figure, Box], None]:
    """An algorithm that has no figure of its own gets a chord for each pair that it joins."""
    schedule, algorithm = pattern.plan.schedule, pattern.result.algorithm
    if len(schedule.rings):
        return circles.rings
    if schedule.in_network:
        return grids.network
    if schedule.in_switch:
        return circles.star if len(pattern.nodes) == 1 else grids.rails
    own = {Algorithm.TREE: trees.trees, Algorithm.HIERARCHICAL: grids.rails, Algorithm.HALVING_DOUBLING: grids.partners}
    return own.get(algorithm, circles.chords)
