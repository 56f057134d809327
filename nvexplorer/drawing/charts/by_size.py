"""Bandwidth or time against message size."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from msgspec.structs import replace

from nvexplorer.analysis.facts.sweeps import SIZES_BYTES, Sweep, SweptRun, alone, runs_of, sweep
from nvexplorer.document.chart_choice import ChartChoice, ChartKind, PinnedCurve
from nvexplorer.document.model import Document
from nvexplorer.drawing.charts.lines import Axis, Line, LineChart, Marker
from nvexplorer.engine.algorithms.table import offered_as
from nvexplorer.engine.traffic import Algorithm, Collective, Job, Traffic
from nvexplorer.hardware.faults import has_faults, restore_all
from nvexplorer.hardware.memo import per_wiring
from nvexplorer.hardware.topology import Topology
from nvexplorer.support.errors import InputError
from nvexplorer.support.units import counted, format_rate, format_size, format_time

Points = tuple[tuple[float, float], ...]  # sizes in bytes, each with its time in seconds

_SERIES = {algorithm: index - 1 for index, algorithm in enumerate(Algorithm) if index}
_FIRST_PINNED_SERIES = len(_SERIES)


@dataclass(frozen=True, kw_only=True, eq=False)
class AlgorithmLine(Line):
    algorithm: Algorithm


def size_chart(document: Document, choice: ChartChoice, title: str) -> LineChart:
    topology, traffic, jobs = document.topology, alone(document.traffic, choice.job), document.traffic.jobs
    swept, is_time = sweep(topology, traffic), choice.kind is ChartKind.TIME
    (now,) = runs_of(topology, swept.job, traffic, [jobs[min(choice.job, len(jobs) - 1)].size_bytes])

    def values(points: Points, factor: float = swept.bus_factor) -> tuple[list[float], list[float]]:
        return [size for size, _ in points], [time_s if is_time else size / time_s * factor for size, time_s in points]

    alike: dict[Points, list[Algorithm]] = {}  # one line for algorithms that would hide each other
    for algorithm in sorted(swept.curves, key=lambda algorithm: algorithm is not now.algorithm):
        alike.setdefault(tuple((s, float(f"{t:.9g}")) for s, t in _points(swept.curves[algorithm])), []).append(
            algorithm
        )
    lines: list[Line] = [
        AlgorithmLine(
            " = ".join(map(offered_as, (first, *others))),
            *values(_points(swept.curves[first])),
            series=_SERIES[first],
            bold=first is now.algorithm,
            notes=() if traffic.ideal else [run.protocol.label for run in swept.curves[first]],
            algorithm=first,
        )
        for first, *others in alike.values()
    ]
    if healthy := _healthy(topology, traffic, replace(swept.job, algorithm=now.algorithm)):
        name = f"{now.algorithm.label}, healthy"
        lines.append(Line(name, *values(_points(healthy)), series=_SERIES[now.algorithm], dashed=True))
    for index, pin in enumerate(choice.pinned, _FIRST_PINNED_SERIES):
        lines.append(Line(pin.name, *values(tuple(sorted(pin.points)), pin.bus_factor), series=index, dashed=True))
    best, per_byte_s = swept.bound
    # On the chart of time, the bound is cut off where it would stretch the axis far below every real time.
    least_s = min(runs[0].time_s for runs in swept.curves.values()) / 4 if is_time else 0
    if bound := tuple((size, size * per_byte_s) for size in SIZES_BYTES if size * per_byte_s >= least_s):
        notes = [f"{best.label} at nominal rates"] * len(bound)
        name = "Best found" if any(runs[-1].sampled for runs in swept.curves.values()) else "Wiring's bound"
        lines.append(Line(name, *values(bound), series=None, dashed=True, notes=notes))

    rate_name = "Bandwidth, one way" if swept.job.collective is Collective.COPY else "Bus bandwidth, each way"
    (x,), (y,) = values(_points([now]))
    return LineChart(
        title=title,
        subtitle=_subtitle(document, swept, traffic),
        x=Axis("Message size", format_size, log=True, ticks=SIZES_BYTES, unit="bytes"),
        y=Axis("Time", format_time, log=True, unit="s") if is_time else Axis(rate_name, _rate, unit="bytes/s"),
        lines=lines,
        markers=[
            Marker(size, f"Auto: {above.label} from {format_size(size, digits=2)}")
            for size, _, above in swept.crossovers
        ],
        spot=(x, y),
    )


def pinned_curve(document: Document, index: int) -> PinnedCurve:
    """The curve of a job with its chosen algorithm, on the machine as it is now."""
    swept = sweep(document.topology, alone(document.traffic, index))
    name = f"{swept.job.algorithm.label}, {document.title[:100]}"
    return PinnedCurve(name, _points(swept.as_requested), swept.bus_factor)


def _points(runs: Sequence[SweptRun]) -> Points:
    return tuple((run.size_bytes, run.time_s) for run in runs)


@per_wiring
def _healthy(topology: Topology, traffic: Traffic, job: Job) -> tuple[SweptRun, ...]:
    """The same ranks with every fault repaired, if there are any faults."""
    with suppress(InputError):
        return runs_of(restore_all(topology), job, traffic, SIZES_BYTES) if has_faults(topology) else ()
    return ()


def _rate(bytes_per_s: float) -> str:
    return format_rate(bytes_per_s) if bytes_per_s else "0"


def _subtitle(document: Document, swept: Sweep, traffic: Traffic) -> str:
    job, topology = swept.job, document.topology
    ranks = counted(len(job.ranks), "GPU")
    if job.collective is Collective.COPY:
        ranks = " to ".join(topology.device(rank).name for rank in job.ranks)
    model = "Ideal model: nominal rates, no latency." if traffic.ideal else "Modelled, not measured."
    return f"{document.title}, {ranks}. {model}"
