"""What the links carry in one run: over time, and in all."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np

from nvexplorer.drawing.charts.lines import Axis, Band, Line, LineChart
from nvexplorer.drawing.charts.tables import Cell, Column, TableChart
from nvexplorer.drawing.diagram.playback import job_label
from nvexplorer.engine.outcome import Outcome
from nvexplorer.engine.timeline import Timeline
from nvexplorer.hardware.parts import Family
from nvexplorer.hardware.topology import Topology
from nvexplorer.support.arrays import Floats, Ints
from nvexplorer.support.units import capitalised, counted, format_percent, format_rate, format_size, format_time

MOST_BUSIEST_LANES = 500

FAMILY_SERIES = {
    Family.NVLINK: 0,
    Family.XGMI: 0,
    Family.UALINK: 0,
    Family.ICI: 0,
    Family.ROCE: 0,
    Family.C2C: 5,
    Family.PCIE: 2,
    Family.SOCKET: 4,
    Family.INFINIBAND: 3,
    Family.ETHERNET: 3,
}


@dataclass(frozen=True, kw_only=True, eq=False)
class LoadLine(Line):
    lanes: Ints  # the link directions that it summarises


def percent(share: float) -> str:
    return "<1 %" if 0 < share < 0.005 else format_percent(share)


def _busy_lanes(topology: Topology, timeline: Timeline) -> dict[Family, Ints]:
    """The lanes that carry anything, by family, the one that carries most first."""
    lanes: dict[Family, list[int]] = {}
    for lane in np.flatnonzero(timeline.total_bytes).tolist():
        lanes.setdefault(topology.family(topology.links[lane // 2]), []).append(lane)
    return {f: np.array(lanes[f]) for f in sorted(lanes, key=lambda f: -timeline.total_bytes[lanes[f]].sum())}


def load_line(name: str, timeline: Timeline, links: Collection[int]) -> LoadLine:
    """The busiest direction of some links."""
    lanes = np.array([2 * link + back for link in links for back in (0, 1)])
    return _line(name, timeline, lanes, _loads(timeline, lanes).max(axis=1), None)


def load_chart(topology: Topology, outcome: Outcome, title: str, subtitle: str) -> LineChart:
    """For each family of links, its busiest at each moment and, if they are uneven, their mean."""
    timeline, peaks, means = outcome.timeline, [], []
    for family, lanes in _busy_lanes(topology, timeline).items():
        loads, name = _loads(timeline, lanes), capitalised(family.label)
        peak, mean = loads.max(axis=1), loads.mean(axis=1)
        is_even = bool((peak - mean).max() < 0.01)
        peaks.append(_line(name if is_even else f"{name}, busiest", timeline, lanes, peak, FAMILY_SERIES[family]))
        means += [] if is_even else [_line(f"{name}, mean", timeline, lanes, mean, FAMILY_SERIES[family], dashed=True)]
    jobs = [job_label(result.job, index) for index, result in enumerate(outcome.results)]
    groups = [name if jobs.count(name) == 1 else f"{name} ({index + 1})" for index, name in enumerate(jobs)]
    bands = [
        Band(groups[phase.job], phase.start_s, phase.end_s, phase.name, phase.job)
        if jobs[1:]
        else Band("", phase.start_s, phase.end_s, phase.name, (1, 5)[index % 2])
        for index, phase in enumerate(sorted(timeline.phases, key=lambda phase: phase.job))
    ]
    return LineChart(
        title=title,
        subtitle=subtitle,
        x=Axis("Time", lambda time_s: format_time(time_s) if time_s else "0", unit="s"),
        y=Axis(
            "Load of the links in use, one way", percent, ticks=(0, 0.25, 0.5, 0.75, 1), limits=(0, 1.02), unit="0 to 1"
        ),
        lines=[replace(peaks[0], filled=True), *peaks[1:], *means],
        bands=bands,
    )


def busiest_table(topology: Topology, outcome: Outcome, title: str, subtitle: str) -> TableChart:
    """A row for each direction of a bundle, by its mean load. Among equals, bottlenecks come first."""
    timeline, limiting = outcome.timeline, [link for result in outcome.results for link in result.limiting_links]
    capacity, total = timeline.capacity_bytes_per_s, timeline.total_bytes
    used = np.flatnonzero(total)
    means = total[used] / (capacity[used] * timeline.duration_s)
    order = np.lexsort((~np.isin(used // 2, limiting), -means.round(6)))[:MOST_BUSIEST_LANES]
    lanes, cells = used[order], []
    for lane, mean, peak in zip(
        lanes.tolist(), means[order].tolist(), _loads(timeline, lanes).max(axis=0).tolist(), strict=True
    ):
        link, up = topology.links[lane // 2], topology.links_up(lane // 2)
        source, target = (link.b, link.a) if lane % 2 else (link.a, link.b)
        count = f"{up} of {link.count} × " if up < link.count else f"{up} × " if up > 1 else ""
        rate, moved = peak * float(capacity[lane]), float(total[lane])
        cells.append(
            [
                Cell(topology.name_of(source)),
                Cell(topology.name_of(target)),
                Cell(count + topology.link_types[link.type].name),
                Cell(percent(mean), mean, mean),
                Cell(percent(peak), peak),
                Cell(format_rate(rate), rate),
                Cell(format_size(moved), moved),
            ]
        )
    shown = counted(len(used), "link direction")
    if len(used) > len(lanes):
        shown = f"The busiest {len(lanes):,} of {shown}"
    return TableChart(
        title=title,
        subtitle=f"{subtitle} · {shown} in use",
        extent=f"{shown} in use",
        columns=[
            Column("From"),
            Column("To"),
            Column("Links"),
            Column("Mean load", "0 to 1", bars=True),
            Column("Peak", "0 to 1"),
            Column("Peak, one way", "bytes/s"),
            Column("Carried", "bytes"),
        ],
        cells=cells,
        links=[frozenset({lane // 2}) for lane in lanes.tolist()],
    )


def _loads(timeline: Timeline, lanes: Ints) -> Floats:
    """Each lane's load from 0 to 1, with a row for each segment of the timeline."""
    rates = np.array([timeline.rates_bytes_per_s(segment)[lanes] for segment in range(len(timeline.times_s) - 1)])
    loads: Floats = np.minimum(rates / np.maximum(timeline.capacity_bytes_per_s[lanes], 1e-300), 1.0)
    return loads


def _line(
    name: str, timeline: Timeline, lanes: Ints, loads: Floats, series: int | None, dashed: bool = False
) -> LoadLine:
    xs, ys = timeline.times_s.tolist(), [*loads.tolist(), float(loads[-1])]
    return LoadLine(name, xs, ys, series, lanes=lanes, dashed=dashed, stepped=True, bold=not dashed)
