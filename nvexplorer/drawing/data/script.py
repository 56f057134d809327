"""One job's data over time, before any pixel: its beats, and the parcels of each.

Time is counted in steps of the schedule, so 2.5 is half-way through the third. `position_at` ties that to the engine's
clock. A beat is what the eye sees as one move: a step, or in a large job several.
"""

from bisect import bisect_right
from typing import NamedTuple

import numpy as np

from nvexplorer.drawing.data.owners import owners_of
from nvexplorer.drawing.data.sample import Sample, one_chunk, sample_of
from nvexplorer.engine.explain.chunks import Hops, has_two_buffers, hops_of, sends_of
from nvexplorer.engine.explain.steps import plan_of, switches_of
from nvexplorer.engine.outcome import Outcome
from nvexplorer.engine.routing.legs import Spread
from nvexplorer.hardware.topology import Topology
from nvexplorer.support.arrays import Flags, Floats
from nvexplorer.support.caching import cached_property

MOST_PARCELS = 650  # of one job in one beat are drawn, counting each path
_MOST_HOPS = 70_000  # further rings are left out once this many are followed
_MOST_BEATS = 8  # in one phase of a large job
_TRAIN = 6  # a job of one step sends each parcel in this many pieces, so that a stream is seen; twice among others
_JOB_TURNS = 3  # the trains of this many jobs interleave
# Shares of a beat. Parcels leave together, or else one after another in a stream.
_PAUSE, _STREAM, LANDED = 0.05, 0.48, 0.94
_DIRECT_FLIGHT = 0.45  # of a beat of several rounds; in a ring a parcel is under way for a whole one
_WAVE_EDGES = 13  # a ring's parcels leave in waves that run its way. No node or tray is a multiple of this long.
_SCATTER = 0.618  # the golden ratio, whose multiples keep far apart
_STILL_BEFORE_A_SWITCH, _STILL_EARLY, _STILL_MIDWAY, _STILL_ADDING = 0.31, 0.37, 0.5, 0.69


class Beat(NamedTuple):
    """The steps from `first` up to `end`, which all belong to one of the schedule's `Sends`."""

    sends: int
    first: int
    end: int


class Parcel(NamedTuple):
    """Chunks that cross one edge together. `counts` sums, over them, the ranks of each owner whose data is in it."""

    sends: int
    edge: int
    channel: int
    source: int
    target: int
    chunks: tuple[int, ...]
    lands_in: tuple[int, ...]
    counts: tuple[int, ...]
    size_bytes: float
    departs: float
    lands: float
    is_lit: bool  # not faded in favour of what is followed


class Script:
    """The buffers shown are those of the channel `ring`, or of the first. `chunk` and `gpu` are followed."""

    def __init__(
        self,
        topology: Topology,
        outcome: Outcome,
        job: int = 0,
        ring: int | None = None,
        chunk: int | None = None,
        gpu: str | None = None,
    ) -> None:
        self.topology, self.job, self.result, self.ring = topology, job, outcome.results[job], ring
        self.plan = plan_of(topology, self.result, outcome.traffic)
        self.sends, self.chunk_count = sends_of(self.plan.schedule), self.plan.schedule.chunk_count
        self.chunk = chunk if chunk is not None and chunk < self.chunk_count else None
        self.ranks = self.result.job.ranks
        self.owners = owners_of(topology, self.ranks, gpu)
        self.adds = any(sends.reduces for sends in self.sends)
        self.has_two_buffers = has_two_buffers(self.plan.collective)
        self.switches = switches_of(topology, self.plan)
        self.first_steps = np.cumsum([0, *(sends.step_count for sends in self.sends)]).tolist()
        self.pieces = 1 if self.first_steps[-1] > 1 else _TRAIN * min(len(outcome.results), 2)
        self._timeline = outcome.timeline
        self._parcels: dict[int, list[Parcel]] = {}

    @property
    def is_crowd(self) -> bool:
        """Whether it is a large job, in which no chunk is followed."""
        return not self.owners.are_gpus and self.chunk is None

    @property
    def channel(self) -> int:
        return self.ring or 0

    @cached_property
    def beats(self) -> list[Beat]:
        beats = []
        for index, sends in enumerate(self.sends):
            count = min(sends.step_count, _MOST_BEATS) if self.is_crowd else sends.step_count
            edges = (
                np.linspace(self.first_steps[index], self.first_steps[index + 1], count + 1)
                .round()
                .astype(int)
                .tolist()
            )
            beats += [Beat(index, *edges[at : at + 2]) for at in range(count)]
        return beats

    @property
    def last_landing(self) -> float:
        last = self.beats[-1]
        return last.first + (last.end - last.first) * LANDED

    def beat_at(self, position: float) -> int:
        """-1 before anything has left, and `len(beats)` once everything has landed."""
        if position < self.beats[0].end * _PAUSE:
            return -1
        if position >= self.last_landing:
            return len(self.beats)
        return bisect_right(self.beats, position, key=lambda beat: beat.first) - 1

    def position_at(self, time_s: float) -> float:
        return float(np.interp(time_s, *self._clock))

    def time_at(self, positions: Floats) -> Floats:
        times_s, steps = self._clock
        return np.asarray(np.interp(positions, steps, times_s))

    @cached_property
    def _clock(self) -> tuple[Floats, Floats]:
        """Times, and the position at each. Steps go by as bytes do, so they slow when another job joins."""
        times_s, positions, done = [], [], 0
        for track in (track for track in self._timeline.tracks if track.job == self.job):
            steps = sum(sends.step_count for sends in track.load.stage.sends)
            times_s.append(self._timeline.times_s[track.first_segment : track.end_segment + 1])
            moved = np.cumsum([0, *(track.progress.rates.sum(axis=1) * np.diff(times_s[-1]))])
            positions.append(done + steps * moved / max(moved[-1], np.finfo(float).tiny))
            done += steps
        return np.concatenate(times_s), np.concatenate(positions)

    @property
    def shows_one_chunk(self) -> bool:
        """In a large job the rest fades out altogether, and the followed chunk has the buffers to itself."""
        return self.chunk is not None and not self.owners.are_gpus

    @cached_property
    def sample(self) -> Sample:
        if self.shows_one_chunk:
            return one_chunk(len(self.ranks), self.chunk_count, self.chunk or 0)
        return sample_of(self.owners.of_rank, self.chunk_count)

    @cached_property
    def chunks(self) -> list[int]:
        """Those that are drawn."""
        return list(np.flatnonzero(self.sample.weights).tolist())

    @cached_property
    def hops(self) -> Hops:
        first = hops_of(self.plan, self.chunks, self.owners.of_rank, self.channel)
        others = [channel for channel in range(self.plan.channel_count) if channel != self.channel]
        others = others[: 0 if self.shows_one_chunk else _MOST_HOPS // max(len(first), 1)]
        return Hops.joined([first, *(hops_of(self.plan, self.chunks, self.owners.of_rank, one) for one in others)])

    @cached_property
    def is_whole(self) -> bool:
        """Whether every byte is in some parcel."""
        return len(self.chunks) == self.chunk_count and len(np.unique(self.hops.channel)) == self.plan.channel_count

    @cached_property
    def most_parcels(self) -> int:
        """In any one beat."""
        beats = np.searchsorted([beat.end for beat in self.beats], self.hops.step, "right")
        sent = np.unique(self.hops.edge * len(self.beats) + beats)
        return int(np.bincount(sent % len(self.beats)).max(initial=0)) * self.pieces

    def parcels(self, beat: int) -> list[Parcel]:
        if beat not in self._parcels:
            self._parcels[beat] = self._pack(self.beats[beat]) if 0 <= beat < len(self.beats) else []
        return self._parcels[beat]

    def _pack(self, beat: Beat) -> list[Parcel]:
        hops = self.hops.only((self.hops.step >= beat.first) & (self.hops.step < beat.end))
        if not len(hops):
            return []
        keys = 2 * hops.edge + (hops.chunk == self.chunk)
        order = np.argsort(keys, kind="stable")
        starts = np.flatnonzero(np.diff(keys[order], prepend=-1))
        firsts = order[starts]
        counts = np.add.reduceat(hops.carried[order].astype(np.intp), starts)
        sizes_bytes = np.add.reduceat(hops.share[order], starts) * self.result.job.size_bytes / self.pieces
        departs, lands = (spans[firsts] for spans in self._spans(hops, beat))
        is_lit = self._are_lit(hops)[firsts]
        if self.owners.followed is not None:
            is_lit &= counts[:, self.owners.followed] > 0
        ends = np.stack([hops.edge, hops.channel, hops.source, hops.target], axis=1)[firsts].tolist()
        chunks, lands_in, bounds = hops.chunk[order].tolist(), hops.lands_in[order].tolist(), [*starts, len(order)]
        return [
            Parcel(
                beat.sends,
                edge,
                channel,
                source,
                target,
                chunks=tuple(chunks[bounds[row] : bounds[row + 1]]),
                lands_in=tuple(lands_in[bounds[row] : bounds[row + 1]]),
                counts=tuple(counts[row].tolist()),
                size_bytes=float(sizes_bytes[row]),
                departs=float(departs[row, piece]),
                lands=float(lands[row, piece]),
                is_lit=bool(is_lit[row]),
            )
            for row, (edge, channel, source, target) in enumerate(ends)
            for piece in range(self.pieces)
        ]

    def _are_lit(self, hops: Hops) -> Flags:
        if self.chunk is not None:
            return np.asarray((hops.chunk == self.chunk) & (hops.channel == self.channel))
        return np.asarray((hops.channel == self.channel) | (self.ring is None))

    def is_ring(self, sends: int) -> bool:
        """Whether all edges of a phase send in each of its steps."""
        return self.sends[sends].repeats > 1 and self.sends[sends].first_steps is None

    def overlapping(self, beat: int) -> list[int]:
        """The beats whose parcels may be under way during one."""
        if not 0 <= beat < len(self.beats) or not self.flows(sends := self.beats[beat].sends):
            return [beat]
        return [at for at in range(max(beat - 1, 0), min(beat + 2, len(self.beats))) if self.beats[at].sends == sends]

    def flows(self, sends: int) -> bool:
        """Where a beat is many steps of a ring, a chain or direct sends, no parcel waits for the beat before to end."""
        is_hurried = self.is_crowd and self.sends[sends].step_count > _MOST_BEATS
        return is_hurried and (self.has_two_buffers or self.sends[sends].repeats > 1)

    def _spans(self, hops: Hops, beat: Beat) -> tuple[Floats, Floats]:
        """The positions at which the pieces of a parcel that begins with each hop leave and land."""
        length = beat.end - beat.first
        if not self.flows(beat.sends):
            departs, lands = self.timing(hops, beat)
            return beat.first + length * departs, beat.first + length * lands
        sends, (first, *_, last) = self.sends[beat.sends], (one for one in self.beats if one.sends == beat.sends)
        earliest = np.full(len(hops), first.first + (first.end - first.first) * _PAUSE)
        latest = np.full(len(hops), last.first + (last.end - last.first) * LANDED)
        if self.has_two_buffers:
            middles, half = hops.step + hops.edge * _SCATTER % 1, _DIRECT_FLIGHT * length / 2
        else:
            middles, half = beat.first + length * (hops.edge % _WAVE_EDGES + 0.5) / _WAVE_EDGES, length / 2
            if sends.first_steps is not None:  # an edge of a chain sends only once the data has come so far
                starts = first.first + sends.first_steps[hops.edge]
                earliest, latest = np.maximum(earliest, starts), np.minimum(latest, starts + sends.repeats)
        departs = np.minimum(np.maximum(middles - half, earliest), latest - half)
        return departs[:, None], np.clip(middles + half, departs + half, latest)[:, None]

    def timing(self, hops: Hops, beat: Beat | None = None) -> tuple[Floats, Floats]:
        """When the pieces of each hop leave and land, as shares of a beat, or without one of the hop's own step."""
        ranks, channels = len(self.ranks), self.plan.channel_count
        is_added = (hops.target >= ranks) & np.array([sends.reduces for sends in self.sends])[hops.sends]
        if self.is_crowd:  # if it left together, it would pile up where wires cross
            turn, in_stream = hops.edge * _SCATTER % 1, np.maximum(hops.source, hops.target) < ranks
        else:  # the ring that is shown takes the whole beat, and the others go by one after another
            in_stream = hops.channel != self.channel
            turn = ((hops.channel - self.channel) % channels - 0.5) / max(channels - 1, 1)
        turns, in_stream = np.where(is_added, self._turns[hops.source], turn)[:, None], in_stream | is_added
        if beat and beat.end - beat.first > 1:
            turns, in_stream = (hops.step[:, None] - beat.first) / (beat.end - beat.first), np.ones(len(hops), bool)
        if self.pieces > 1:
            turns = np.tile((np.arange(self.pieces) + self.job % _JOB_TURNS / _JOB_TURNS) / self.pieces, (len(hops), 1))
            in_stream = np.ones(len(hops), bool)
        spread = _STREAM * in_stream[:, None]
        departs = _PAUSE + spread * turns
        return departs, np.where(in_stream[:, None], departs + (LANDED - _PAUSE - spread), LANDED)

    @cached_property
    def _turns(self) -> Floats:
        """For each holder, when its part sets out for the switches, from 0 to 1. A node's ranks go in two waves."""
        turns = np.zeros(len(self.ranks) + len(self.switches))
        for node in self.plan.comm.nodes:
            wave, place = np.divmod(2 * np.arange(len(node)) / len(node), 1)
            turns[node] = 0.8 * wave + 0.2 * place
        return turns

    def still_positions(self, over_one_wire: bool) -> Floats:
        """For each beat, the moment that tells most: parcels are clear of both ends, and a sum is half gathered.

        With `over_one_wire`, every edge is drawn as a single curve.
        """
        shares = []
        for sends in self.sends:
            wires = sum(sum(self.lanes(leg).values()) for leg in sends.routes.legs[0].tolist())
            if sends.targets[0] >= len(self.ranks) and sends.reduces:
                shares.append(_STILL_ADDING)
            elif (
                self.pieces > 1
                or self.is_crowd
                or over_one_wire
                or max(sends.sources[0], sends.targets[0]) >= len(self.ranks)
            ):
                shares.append(_STILL_MIDWAY)
            else:  # short of the middle, where parcels pass each other or a switch
                shares.append(_STILL_BEFORE_A_SWITCH if round(wires) == 2 else _STILL_EARLY)
        phase, first, end = np.array(self.beats).T
        return np.asarray(first + (end - first) * np.array(shares)[phase])

    @property
    def telling_beat(self) -> int:
        """The middle of the first phase that takes the longest sort of path."""
        phase = int(np.argmax([sends.routes.kinds.max() for sends in self.sends]))
        beats = [index for index, beat in enumerate(self.beats) if beat.sends == phase]
        return beats[len(beats) // 2]

    def legs(self, parcel: Parcel) -> list[int]:
        return list(filter(None, self.sends[parcel.sends].routes.legs[parcel.edge].tolist()))

    def lanes(self, leg: int) -> Spread:
        """The share of a parcel's bytes that each lane of a leg carries."""
        cache = self.plan.comm.router.cache
        return {lane: share for lane, share in cache.legs[leg].items() if lane < cache.resources.lane_count}

    def devices(self, holder: int) -> tuple[str, ...]:
        """A rank's GPU, or the switches that add for a node."""
        return (self.ranks[holder],) if holder < len(self.ranks) else self.switches[holder - len(self.ranks)]
