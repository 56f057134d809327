"""Plays an outcome as the data itself. Like the load view, a frame is a pure function of this and a time."""

from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import pairwise

import numpy as np

from nvexplorer.document.look import Colouring
from nvexplorer.drawing.data import wording
from nvexplorer.drawing.data.buffers import Buffers
from nvexplorer.drawing.data.cards import Cards, cards_of
from nvexplorer.drawing.data.glyphs import Inks
from nvexplorer.drawing.data.routes import Routes
from nvexplorer.drawing.data.script import Script
from nvexplorer.drawing.data.stage import Stage
from nvexplorer.drawing.diagram.diagram import Diagram, Moving
from nvexplorer.drawing.diagram.overlay import Overlay
from nvexplorer.drawing.diagram.playback import LOOP_S, Playback, job_label
from nvexplorer.drawing.graphics.geometry import Box
from nvexplorer.drawing.graphics.glyphs import Flight
from nvexplorer.drawing.graphics.shapes import Shape
from nvexplorer.drawing.graphics.style import Style
from nvexplorer.drawing.graphics.theme import Theme
from nvexplorer.hardware.topology import Topology
from nvexplorer.support.arrays import Floats
from nvexplorer.support.caching import cached_property

_MOST_JOBS = 16  # drawn at once
_BEAT_S, _LONGEST_LOOP_S = 1.3, 45.0
_REST_S = 1.5
_BUSY, _FOLLOWED = 0.22, 0.5  # links with parcels are coloured as for these low loads, so that parcels stand out
_STILL_SHARES = (0.52, 0.31, 0.73, 0.16)
_LONGEST_NAME = 24
_KEPT_DIAGRAMS = 6


@dataclass(frozen=True, eq=False)
class _Set:
    """All that depends on where things are in one diagram."""

    cards: Cards
    whole: Diagram
    stages: dict[int, Stage] = field(default_factory=dict)

    @cached_property
    def routes(self) -> Routes:
        return Routes(self.whole)


@dataclass(frozen=True, eq=False, kw_only=True)
class DataPlayback(Playback):
    """All jobs play. The steps, `channel`, `chunk` and `followed` are those of the job `lead`."""

    topology: Topology
    lead: int = 0
    channel: int | None = None
    chunk: int | None = None
    followed: str | None = None
    _scripts: dict[int, tuple[Script, Buffers]] = field(default_factory=dict, init=False)
    _sets: dict[Hashable, _Set] = field(default_factory=dict, init=False)

    @cached_property
    def script(self) -> Script:
        return Script(self.topology, self.outcome, self.lead, self.channel, self.chunk, self.followed)

    @cached_property
    def steps(self) -> list[wording.Step]:
        times_s = self.script.time_at(self.script.still_positions(self._is_logical))
        steps = wording.steps_in(self.script, times_s.tolist())
        job = f"{job_label(self.script.result.job, self.lead)[:_LONGEST_NAME]}: " * self.has_several_jobs
        if steps[-1].time_s < self.duration_s:
            steps[-1] = replace(steps[-1], sentence=f"{steps[-1].sentence} Other jobs take longer.")
        return [replace(step, phase=job + step.phase) for step in steps]

    @property
    def _is_logical(self) -> bool:
        """The logical view adds lanes for its edges to those of the machine."""
        return len(self.outcome.timeline.capacity_bytes_per_s) > 2 * len(self.topology.links)

    def step_at(self, time_s: float) -> int:
        return self.script.beat_at(self.script.position_at(time_s)) + 1

    @property
    def has_several_jobs(self) -> bool:
        return len(self.outcome.results) > 1

    @cached_property
    def limiting(self) -> frozenset[int]:
        return frozenset()

    @cached_property
    def still_time_s(self) -> float:
        if self.has_several_jobs:  # when most lanes are shared, and then when most jobs run

            def crowd(time_s: float) -> tuple[int, int]:
                users = sum(job.rates_bytes_per_s(job.segment_at(time_s)) > 0 for _, job in self.jobs)
                starts_s, ends_s = self._spans_s
                return int(np.count_nonzero(np.asarray(users) > 1)), int(
                    np.sum((starts_s < time_s) & (time_s < ends_s))
                )

            if crowd(time_s := max((share * self.duration_s for share in _STILL_SHARES), key=crowd))[0]:
                return time_s
        return self.steps[self.script.telling_beat + 1].time_s

    @property
    def loop_s(self) -> float:
        return min(max(_BEAT_S * len(self.script.beats), LOOP_S), _LONGEST_LOOP_S)

    @property
    def rest_s(self) -> float:
        return _REST_S

    @property
    def changes_s(self) -> list[float]:
        firsts = self.script.time_at(np.array([*(beat.first for beat in self.script.beats), self.script.last_landing]))
        return [*super().changes_s, *firsts.tolist()]

    def span_at(self, time_s: float) -> Hashable:
        return super().span_at(time_s), self.step_at(time_s)

    def overlay(self, time_s: float, base: Overlay | None = None) -> Overlay:
        base = replace(base or Overlay(), cards=partial(self._card_shapes, time_s))
        if self.colouring is not Colouring.LOAD:
            return super().overlay(time_s, base)
        script, loads = self.script, np.zeros(len(self.timeline.capacity_bytes_per_s))
        legs = {leg for one in script.parcels(self.step_at(time_s) - 1) if one.is_lit for leg in script.legs(one)}
        loads[[lane for leg in legs for lane in script.lanes(leg)]] = _BUSY if script.chunk is None else _FOLLOWED
        if self._is_logical:  # an edge takes the colour of its links
            loads[2 * len(self.topology.links) :] = loads.max()
            return replace(base, loads=loads)
        return replace(base, loads=loads.reshape(-1, 2).max(axis=1).repeat(2))

    def moving(self, diagram: Diagram, time_s: float, still: bool, px_per_byte: float | None = None) -> Moving:
        """Parcels lie over the devices, and so the callouts that may be in their way are drawn again over them."""
        data = self._data(diagram, time_s, still)
        over = [pinned.shapes(diagram.style) for pinned in diagram.pinned.values() if pinned.may_hide]
        return Moving(data.dots, [*data.over_devices, *over])

    def _data(self, diagram: Diagram, time_s: float, still: bool) -> Moving:
        arrows, buffers, parcels, taken = list[Shape](), list[Shape](), list[Shape](), set[Box]()
        for job in self._jobs_at(time_s):
            stage = self.stage(diagram, job)
            position = stage.script.position_at(time_s)
            buffers.append(stage.buffer_shapes(position, taken))
            parcels += stage.parcel_shapes(position, still)
            arrows += stage.arrows(position) if still else []
        return Moving(arrows, [*buffers, *parcels])

    def flights(self, diagram: Diagram, most: int, point_count: int) -> Iterator[Flight]:
        """All that `moving` draws in a whole run, for an export that animates by itself.

        A job is thinned to about `most` parcels, and as many looks of buffers. A parcel's way has `point_count` points.
        """
        times_s = {at_s for result in self.outcome.results for at_s in (result.start_s, result.phases[-1].end_s)}
        jobs: set[int] = set()
        for start_s, end_s in pairwise(sorted({0.0, *times_s})):
            taken = set[Box]()
            for job in self._jobs_at((start_s + end_s) / 2):
                jobs.add(job)
                yield from self.stage(diagram, job).buffer_flights(start_s, end_s, taken, most)
        for job in sorted(jobs):
            yield from self.stage(diagram, job).parcel_flights(most, point_count)

    def about_parcel(self, diagram: Diagram, time_s: float, x: float, y: float) -> str:
        """What the parcel at a pixel holds, or nothing if there is none."""
        for job in reversed(self._jobs_at(time_s)):
            stage = self.stage(diagram, job)
            if ride := stage.ride_at(stage.script.position_at(time_s), x, y):
                name = [job_label(stage.script.result.job, job)] * self.has_several_jobs
                return "\n".join([*name, *wording.about_parcel(stage.script, ride.parcel, ride.way.share)])
        return ""

    def inks(self, style: Style, job: int | None = None) -> Inks:
        script = self.script if job is None else self._script_of(job)[0]
        owners = script.owners
        colours = owners.colours(style.theme)
        if self.has_several_jobs:
            colours = (style.theme.series_colour(script.job),) * len(colours)
        sizes = tuple(owners.sizes.tolist())
        return Inks(style, colours, sizes, script.adds, script.has_two_buffers, owners.followed)

    def stage(self, diagram: Diagram, job: int) -> Stage:
        found = self._set(diagram)
        if job not in found.stages:
            inks = self.inks(diagram.style, job)
            found.stages[job] = Stage(*self._script_of(job), inks, diagram, found.cards, found.routes)
        return found.stages[job]

    def _script_of(self, job: int) -> tuple[Script, Buffers]:
        if job not in self._scripts:
            script = self.script if job == self.lead else Script(self.topology, self.outcome, job, gpu=self.followed)
            self._scripts[job] = script, Buffers(script)
        return self._scripts[job]

    def _jobs_at(self, time_s: float) -> list[int]:
        """Those that are drawn. A GPU shows the buffer of the first that it is in: one that runs, or else ran last."""
        starts_s, ends_s = self._spans_s
        idle_s = np.where(time_s < starts_s, self.duration_s + starts_s, (time_s - ends_s).clip(0))
        jobs = np.lexsort((np.arange(len(idle_s)) != self.lead, idle_s))[:_MOST_JOBS]
        return list(jobs.tolist())

    @cached_property
    def _spans_s(self) -> Floats:
        return np.array([(result.start_s, result.phases[-1].end_s) for result in self.outcome.results]).T

    def _card_shapes(self, time_s: float, diagram: Diagram) -> Mapping[tuple[str, Box], list[Shape]]:
        self._data(diagram, time_s, False)  # the first frame is worked out here, off the window's thread
        return self._set(diagram).cards.shapes

    def _set(self, diagram: Diagram) -> _Set:
        key = (diagram.scene, diagram.camera, diagram.viewport, diagram.style, diagram.only, diagram.without)
        if (found := self._sets.get(key)) is None:
            is_part = diagram.only is not None or diagram.without is not None
            whole = replace(diagram, only=None, without=None) if is_part else diagram
            found = _Set(cards_of(whole, self._colours(diagram.style.theme), self._adders, self._busy), whole)
            for old in list(self._sets)[: 1 - _KEPT_DIAGRAMS]:
                self._sets.pop(old, None)
            self._sets[key] = found
        return found

    def _colours(self, theme: Theme) -> dict[str, str]:
        """That of each rank: its owner's, or among several jobs its job's, or a neutral one if it is in several."""
        if not self.has_several_jobs:
            owners = self.script.owners
            return dict(zip(self.script.ranks, np.array(owners.colours(theme))[owners.of_rank].tolist(), strict=True))
        colours: dict[str, str] = {}
        for job, result in enumerate(self.outcome.results):
            colours |= {rank: theme.dim if rank in colours else theme.series_colour(job) for rank in result.job.ranks}
        return colours

    @cached_property
    def _busy(self) -> frozenset[str]:
        """The devices that bytes pass through."""
        links = self.topology.links
        lanes = np.flatnonzero(self.outcome.timeline.total_bytes[: 2 * len(links)]).tolist()
        return frozenset(end for lane in lanes for end in (links[lane // 2].a, links[lane // 2].b))

    @cached_property
    def _adders(self) -> frozenset[str]:
        jobs = {self.lead, *range(min(len(self.outcome.results), _MOST_JOBS))}
        return frozenset(name for job in jobs for node in self._script_of(job)[0].switches for name in node)
