"""What a simulation returns."""

from dataclasses import dataclass

from nvexplorer.engine.calibration import Trust
from nvexplorer.engine.timeline import Phase, Timeline
from nvexplorer.engine.traffic import Algorithm, Job, Protocol, Traffic
from nvexplorer.support.units import counted, format_rate, format_size, format_time


@dataclass(frozen=True)
class RunnerUp:
    """An option that auto passed over, with the time that it would take alone."""

    algorithm: Algorithm
    protocol: Protocol
    time_s: float


@dataclass(frozen=True)
class JobResult:
    job: Job  # with its ranks written out
    algorithm: Algorithm
    protocol: Protocol
    start_s: float
    time_s: float  # from its own start
    algbw_bytes_per_s: float
    busbw_bytes_per_s: float
    slowdown: float  # against running alone
    bound_s: float  # the least that this algorithm could take on this wiring: the busiest link at its nominal rate
    why: str  # one sentence
    formula: str
    limiting_links: tuple[int, ...]  # indices into `Topology.links`; none when latency or a memory is the limit
    runners_up: tuple[RunnerUp, ...]  # fastest first
    caveats: tuple[str, ...]
    rings: tuple[tuple[str, ...], ...]  # the ranks of each ring in order; none for other algorithms
    phases: tuple[Phase, ...]
    why_detail: tuple[str, ...] = ()
    trust: Trust | None = None  # the error to expect; none in ideal mode

    def __repr__(self) -> str:
        job = self.job
        return (
            f"<JobResult: {job.collective} of {format_size(job.size_bytes)} on {counted(len(job.ranks), 'rank')}, "
            f"{self.algorithm.label}, {format_time(self.time_s)}, bus {format_rate(self.busbw_bytes_per_s)}>"
        )


@dataclass(frozen=True, eq=False)
class Outcome:
    traffic: Traffic
    results: tuple[JobResult, ...]  # one for each job
    timeline: Timeline

    def __repr__(self) -> str:
        jobs = counted(len(self.results), "job") if self.results[1:] else repr(self.results[0])
        return f"<Outcome: {jobs}, ends at {format_time(self.timeline.duration_s)}>"
