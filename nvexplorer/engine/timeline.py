"""What every link carries at every moment. Every dot and colour on the screen is read from here."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from nvexplorer.engine.algorithms.flows import Load
from nvexplorer.engine.tracks import Track, TrackSum
from nvexplorer.support.arrays import Floats
from nvexplorer.support.caching import cached_property
from nvexplorer.support.units import counted, format_time


@dataclass(frozen=True)
class Phase:
    """One stage of a job. Latency is spread over its steps, so traffic shows from its start to its end."""

    job: int
    name: str
    start_s: float
    end_s: float
    steps: int


@dataclass(frozen=True, eq=False)
class Timeline:
    """Rates that hold from each of `times_s` to the next. Arrays have an entry for each lane, and are read-only.

    Lane `2 * i` is link `i` from `a` to `b`, and `2 * i + 1` the way back. A lane is a whole bundle of parallel links,
    which share its traffic in proportion to their capacity. Only payload is counted.
    """

    times_s: Floats
    phases: tuple[Phase, ...]
    capacity_bytes_per_s: Floats  # nominal
    tracks: Sequence[Track]

    def __repr__(self) -> str:
        segments, lanes = counted(len(self.times_s) - 1, "segment"), counted(len(self.capacity_bytes_per_s), "lane")
        return f"<Timeline: {format_time(self.duration_s)}, {segments}, {lanes}>"

    @property
    def duration_s(self) -> float:
        return float(self.times_s[-1])

    def segment_at(self, time_s: float) -> int:
        """Times before the start or after the end give the first or the last."""
        return min(max(int(self.times_s.searchsorted(time_s, "right")) - 1, 0), len(self.times_s) - 2)

    def rates_bytes_per_s(self, segment: int) -> Floats:
        return self._sum.rates_bytes_per_s(range(len(self.times_s) - 1)[segment])

    def loads(self, segment: int) -> Floats:
        """Rates over the nominal working capacity, from 0 to 1."""
        return np.minimum(
            self.rates_bytes_per_s(segment) / np.maximum(self.capacity_bytes_per_s, np.finfo(float).tiny), 1.0
        )

    def bytes_until(self, time_s: float) -> Floats:
        segment = self.segment_at(time_s)
        within_s = min(max(time_s, 0.0), self.duration_s) - self.times_s[segment]
        moved: Floats = self._sum.bytes_before(segment) + self._sum.rates_bytes_per_s(segment) * within_s
        return moved

    @property
    def total_bytes(self) -> Floats:
        return self._sum.bytes_before(len(self.times_s) - 1)

    def only(self, *, job: int | None = None, gpu: str | None = None, ring: int | None = None) -> "Timeline":
        """The same times with only the traffic of a job, of a GPU as sender or receiver, or of one of a job's rings.

        `ring` is an index into that job's `JobResult.rings`; without `job` it means the first job.
        """
        job = 0 if job is None and ring is not None else job
        tracks = [track for track in self.tracks if job in (None, track.job) and (gpu is None or gpu in track.ranks)]
        if gpu is not None or ring is not None:
            part_of = cache(Load.part)  # tracks with one load must share its part, to be summed as one
            for index, track in enumerate(tracks):
                flows = part_of(track.load, rank=None if gpu is None else track.ranks.index(gpu), channel=ring)
                tracks[index] = replace(track, flows=flows, solved_rates=None)
        return replace(self, tracks=tracks, phases=tuple(phase for phase in self.phases if job in (None, phase.job)))

    @cached_property
    def _sum(self) -> TrackSum:
        """Built when first read, so that a sweep over sizes does not pay for it."""
        return TrackSum(self.tracks, self.times_s, len(self.capacity_bytes_per_s))
