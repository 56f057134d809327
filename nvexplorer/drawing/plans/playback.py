"""Plays a step on a diagram: GPUs glow while they compute, and links take the colour of the traffic on them."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from nvexplorer.analysis.planner.watching import WatchedStep
from nvexplorer.document.planning.workload import Parallelism
from nvexplorer.drawing.diagram.overlay import Overlay
from nvexplorer.drawing.diagram.playback import LOOP_S, Playback
from nvexplorer.engine.outcome import Outcome
from nvexplorer.engine.timeline import Timeline
from nvexplorer.engine.traffic import Traffic
from nvexplorer.support.arrays import Flags, Floats
from nvexplorer.support.caching import cached_property

# A kind of traffic has one of the theme's series wherever it shows. Compute has the first.
SERIES = {Parallelism.TP: 2, Parallelism.CP: 5, Parallelism.EP: 4, Parallelism.PP: 1, Parallelism.DP: 3}
_SPAN_S, _LONGEST_LOOP_S, _REST_S = 0.7, 24.0, 1.0  # to watch: the mean span, the whole step, and its end


@dataclass(frozen=True, eq=False)
class _StepTimeline(Timeline):
    """A sum of a few patterns of traffic, each a row of lanes, that are on or off in each segment."""

    patterns: Floats
    is_on: Flags

    def rates_bytes_per_s(self, segment: int) -> Floats:
        return np.asarray(self.patterns[self.is_on[segment]].sum(axis=0))

    def bytes_until(self, time_s: float) -> Floats:
        passed_s = np.diff(np.minimum(self.times_s, max(time_s, 0.0)))
        return np.asarray(passed_s @ self.is_on @ self.patterns)

    @cached_property
    def total_bytes(self) -> Floats:
        return self.bytes_until(self.duration_s)


@dataclass(frozen=True, eq=False, kw_only=True)
class StepPlayback(Playback):
    step: WatchedStep
    traffic: _StepTimeline
    axes: tuple[Parallelism, ...]  # of each pattern
    computing: Flags  # a row for each segment, and a column for each stage

    @classmethod
    def of(cls, step: WatchedStep) -> "StepPlayback":
        schedule, topology = step.schedule, step.plan.topology
        shares = np.array([(span.start_s, span.end_s) for span in schedule.spans]) / schedule.duration_s
        edges, ends = np.unique(np.append(shares.round(9), (0, 1)), return_inverse=True)
        computing = np.zeros((len(edges) - 1, schedule.stages), bool)
        columns: dict[Hashable, tuple[Parallelism, Floats, Flags]] = {}
        for span, (first, end) in zip(schedule.spans, ends[:-2].reshape(-1, 2), strict=True):
            if span.exchange is None:
                computing[first:end, span.stage] = True
            if span.exchange is None or not span.sends:
                continue
            axis = span.exchange.axis
            if (key := (span.exchange, span.stage, axis is Parallelism.PP and span.of.phase)) not in columns:
                columns[key] = axis, step.rates_of(span), np.zeros(len(computing), bool)
            columns[key][2][first:end] = True
        capacity = np.repeat(topology.capacity_bytes_per_s, 2)
        patterns = np.array([rates for _, rates, _ in columns.values()]).reshape(len(columns), len(capacity))
        is_on = np.array([on for _, _, on in columns.values()], bool).reshape(len(columns), len(computing)).T
        traffic = _StepTimeline(edges * schedule.duration_s, (), capacity, (), patterns, is_on)
        axes = tuple(axis for axis, _, _ in columns.values())
        return cls(Outcome(Traffic(), (), traffic), step=step, traffic=traffic, axes=axes, computing=computing)

    @property
    def loop_s(self) -> float:
        spans = sum(span.stage == 0 and not span.hidden for span in self.step.schedule.spans)
        return min(max(spans * _SPAN_S, LOOP_S), _LONGEST_LOOP_S)

    @property
    def rest_s(self) -> float:
        return _REST_S

    def liveliness(self, times_s: Floats) -> Floats:
        """How many kinds of traffic flow at each moment. Compute counts for more than one, but alone for less."""
        segments = self.traffic.times_s.searchsorted(times_s, "right") - 1
        is_on = self.traffic.is_on[segments]
        kinds = sum(is_on[:, np.array(self.axes) == axis].any(axis=1) for axis in set(self.axes))
        return np.asarray(kinds + np.where(kinds, 1.5, 0.5) * self.computing[segments].any(axis=1))

    def overlay(self, time_s: float, base: Overlay | None = None) -> Overlay:
        """A link that carries two kinds of traffic has the colour of the greater."""
        segment, is_running = self.traffic.segment_at(time_s), time_s <= self.duration_s
        loads = self.traffic.loads(segment) * is_running
        series = np.zeros(len(loads), np.intp)
        if len(on := np.flatnonzero(self.traffic.is_on[segment])):
            bits = np.array([1 << SERIES[self.axes[index]] for index in on])
            by_link = self.traffic.patterns[on].reshape(len(on), -1, 2).max(axis=2)
            series = np.repeat(bits[by_link.argmax(axis=0)], 2) * (loads > 0)
        stages = self.step.plan.placement.stages
        lit = frozenset(gpu for stage in np.flatnonzero(self.computing[segment] & is_running) for gpu in stages[stage])
        return replace(base or Overlay(), loads=loads, series=series, computing=lit)


def busiest_moment_s(playbacks: Sequence[StepPlayback]) -> float:
    """For a still: while all are running, when most goes on in the quietest, as near the middle as can be."""
    end_s = min(playback.duration_s for playback in playbacks)
    edges_s = np.unique(np.concatenate([playback.traffic.times_s for playback in playbacks]).clip(max=end_s))
    middles_s = (edges_s[:-1] + edges_s[1:]) / 2
    each = np.array([playback.liveliness(middles_s) for playback in playbacks])
    return float(middles_s[np.argmax(each.min(axis=0) + each.mean(axis=0) / 2 - abs(middles_s / end_s - 0.45))])
