"""The tables of a cluster's architect: the worst failures, the bill of materials, and variants by workloads."""

from collections.abc import Callable, Sequence

from nvexplorer.analysis.facts.failures import Failure, ranked_failures, traffic_time_s
from nvexplorer.analysis.facts.materials import Total, bill_of, total_cost, total_watts
from nvexplorer.analysis.facts.summary import facts
from nvexplorer.document.edits.variants import variant_name
from nvexplorer.document.model import Document, Variant
from nvexplorer.drawing.charts.tables import Cell, Column, TableChart
from nvexplorer.engine.traffic import Traffic
from nvexplorer.support.errors import InputError
from nvexplorer.support.progress import report
from nvexplorer.support.units import counted, format_change, format_number, format_rate, format_size, format_time

_UNKNOWN = "—"


def workload_name(traffic: Traffic) -> str:
    first, *others = traffic.jobs
    plain = counted(len(traffic.jobs), "job") if others else f"{first.collective.label} {format_size(first.size_bytes)}"
    return traffic.name or plain


def failures_table(document: Document, title: str) -> TableChart:
    topology, traffic = document.topology, document.traffic
    failures = ranked_failures(topology, traffic)
    worst = max((failure.slowdown or 1 for failure in failures), default=1)

    def cells(failure: Failure) -> list[Cell]:
        slowdown, example = failure.slowdown, [Cell(failure.name), Cell(f"{failure.count:,}", failure.count)]
        if slowdown is None:
            return [*example, Cell("stops"), Cell(_UNKNOWN), Cell(failure.fault)]
        share = (slowdown - 1) / (worst - 1) if (change := format_change(slowdown)) and slowdown > 1 else None
        return [
            *example,
            _cell(failure.time_s, format_time),
            Cell(change or "none", slowdown, share),
            Cell(failure.fault),
        ]

    before = f"{workload_name(traffic)} takes {format_time(traffic_time_s(topology, traffic))} now"
    return TableChart(
        title=title,
        subtitle=f"{document.title} · {before}",
        columns=[
            Column("What fails"),
            Column("Count", "count"),
            Column("Time", "s"),
            Column("Slowdown", "ratio", bars=True),
            Column("As --fail"),
        ],
        cells=[cells(failure) for failure in failures],
        links=[failure.links for failure in failures],
        keys=[failure.fault for failure in failures],
        extent=f"{before}. Click a row to fail it.",
    )


def materials_table(document: Document, title: str) -> TableChart:
    items = bill_of(document.topology, document.quotes)
    if not items:
        raise InputError("There is nothing to list. Add a part.")
    cells = [
        [
            Cell(item.name),
            Cell(item.category),
            _cell(item.quantity, format_number),
            *(_cell(count if item.ports else None, format_number) for count in (item.ports_used, item.ports)),
            _cell(item.watts, _power),
            _cell(total_watts([item]).value, _power),
            _cell(item.price, _money),
            _cell(total_cost([item]).value, _money),
        ]
        for item in items
    ]
    totals = f"Power {_total(total_watts(items), _power).text} · cost {_total(total_cost(items), _money).text}"
    return TableChart(
        title=title,
        subtitle=f"{document.title} · {totals}",
        columns=[
            Column("Item"),
            Column("Kind"),
            *(Column(name, "count") for name in ("Quantity", "Ports used", "Ports")),
            *(Column(name, "W") for name in ("Power each", "Power")),
            *(Column(name, "as typed") for name in ("Price", "Cost")),
        ],
        cells=cells,
        links=[frozenset()] * len(items),
        keys=[item.key for item in items],
        extent=f"{totals}. Click a row to price it.",
    )


def variants_table(document: Document, workloads: Sequence[Traffic], title: str) -> TableChart:
    """The open machine has a row too, with an empty key, unless it is one of the variants."""
    if not document.topology.gpus and not document.variants:
        raise InputError("There is nothing to compare. Add a GPU.")
    designs, open_one = list(document.variants), document.topology.content
    if document.topology.gpus and not any(design.machine.topology.content == open_one for design in designs):
        designs.append(Variant("", document))
    designs.sort(key=_gpus)
    times_s: list[list[float | None]] = []
    for design in designs:
        report("Timing the variants", len(times_s) / len(designs))
        times_s.append([_time_s(design.machine, traffic) for traffic in workloads])

    def timed(row: int, column: int) -> Cell:
        """A bar sets a time against those of designs with as many GPUs, and no others. A tie has none."""
        if (time_s := times_s[row][column]) is None:
            return Cell("cannot run")
        same_size = (
            times[column] for d, times in zip(designs, times_s, strict=True) if _gpus(d) == _gpus(designs[row])
        )
        rivals = list(filter(None, same_size))
        return Cell(
            format_time(time_s), time_s, time_s / max(rivals) if format_change(max(rivals) / min(rivals)) else None
        )

    cells = []
    for row, design in enumerate(designs):
        topology, gpus = design.machine.topology, _gpus(design)
        items = bill_of(topology, document.quotes)
        cells.append(
            [
                Cell(design.name or f"{variant_name(document)} (open)"),
                Cell(f"{gpus:,}", gpus),
                *(timed(row, column) for column in range(len(workloads))),
                _cell(facts(topology).cluster_bisection_bytes_per_s, format_rate),
                _total(total_watts(items), _power),
                _total(total_cost(items), _money),
            ]
        )
    unlike = len(set(map(_gpus, designs))) > 1
    note = "Sizes differ: compare only rows with the same number of GPUs." if unlike else ""
    return TableChart(
        title=title,
        subtitle="Bisection is of the whole machine, each way. ≥ marks a sum that lacks some items' figures.",
        warnings=[note] if note else [],
        columns=[
            Column("Design"),
            Column("GPUs", "count"),
            *(Column(workload_name(traffic), "s", bars=True) for traffic in workloads),
            Column("Bisection", "bytes/s"),
            Column("Power", "W"),
            Column("Cost", "as typed"),
        ],
        cells=cells,
        links=[frozenset()] * len(designs),
        keys=[design.name for design in designs],
        extent="Sizes differ: compare like with like." if note else "",
    )


def _gpus(design: Variant) -> int:
    topology = design.machine.topology
    return sum(not topology.device(gpu).down for gpu in topology.gpus)


def _time_s(machine: Document, traffic: Traffic) -> float | None:
    try:
        return traffic_time_s(machine.topology, traffic)
    except InputError:
        return None


def _cell(value: float | None, written: Callable[[float], str]) -> Cell:
    return Cell(_UNKNOWN if value is None else written(value), value)


def _total(total: Total, written: Callable[[float], str]) -> Cell:
    return _cell(total.value, lambda value: written(value) if total.is_whole else f"≥ {written(value)}")


def _power(watts: float) -> str:
    unit, scale = ("MW", 1e6) if watts >= 1e6 else ("kW", 1e3) if watts >= 1e4 else ("W", 1)
    return f"{format_number(watts / scale)} {unit}"


def _money(amount: float) -> str:
    return f"{amount:,.2f}".removesuffix(".00")
