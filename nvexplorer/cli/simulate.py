"""`nvexplorer simulate`: times traffic on a machine, and says why it takes that long."""

import argparse
from collections.abc import Iterator, Sequence
from dataclasses import asdict

import numpy as np

from nvexplorer.cli.machine_options import add_machine_options, open_document
from nvexplorer.cli.output import (
    Subparsers,
    add_json_option,
    print_heading,
    print_json,
    print_list,
    print_table,
    progress_line,
)
from nvexplorer.cli.traffic_options import add_traffic_options, traffic_from
from nvexplorer.engine.explain.steps import Step, steps_of
from nvexplorer.engine.outcome import JobResult, Outcome
from nvexplorer.engine.simulate import simulate
from nvexplorer.engine.traffic import Collective, job_name
from nvexplorer.hardware.topology import Topology
from nvexplorer.support.units import GB, counted, format_rate, format_size, format_time

_US = 1e6
_RUNNERS_UP_SHOWN = 4


def add_parser(subparsers: Subparsers) -> None:
    parser = subparsers.add_parser("simulate", description="Time a collective on a machine, and say what limits it.")
    add_machine_options(parser)
    add_traffic_options(parser)
    parser.add_argument("--links", action="store_true", help="list the bytes on each direction of each physical link")
    parser.add_argument("--steps", action="store_true", help="list the algorithm's steps, for up to 16 GPUs")
    add_json_option(parser)


def run(args: argparse.Namespace) -> int:
    document = open_document(args)
    topology = document.topology
    with progress_line():
        outcomes = [simulate(topology, traffic) for traffic in traffic_from(args, document)]
    runs = [(outcome, index) for outcome in outcomes for index in range(len(outcome.results))]
    steps = [steps_of(topology, o.results[index], o.traffic) if args.steps else () for o, index in runs]
    if args.json:
        results = [_as_json(topology, *one, job_steps, args.links) for one, job_steps in zip(runs, steps, strict=True)]
        print_json({"results": results})
        return 0
    _print_results(outcomes)
    for (outcome, index), job_steps in zip(runs, steps, strict=True):
        label = f" ({_label(outcome, index, outcomes)})" if len(runs) > 1 else ""
        if args.steps:
            print()
            print_heading(f"Steps{label}")
            print_table((), [(str(number), step.phase, step.caption) for number, step in enumerate(job_steps)], {0})
        if args.links:
            print()
            print_heading(f"Bytes on each physical link, one way{label}")
            rows = [(source, target, format_size(size)) for source, target, size in _links(topology, outcome, index)]
            print_table(("From", "To", "Bytes"), rows, {2})
    return 0


def _links(topology: Topology, outcome: Outcome, job: int) -> Iterator[tuple[str, str, float]]:
    """A bundle's bytes are split evenly over the members that are up, however slow."""
    total_bytes = outcome.timeline.only(job=job).total_bytes
    for lane in np.flatnonzero(total_bytes).tolist():
        link = topology.links[lane // 2]
        source, target = (link.b, link.a) if lane % 2 else (link.a, link.b)
        count = topology.links_up(lane // 2)
        yield from [(source, target, float(total_bytes[lane]) / count)] * count


def _as_json(topology: Topology, outcome: Outcome, job: int, steps: Sequence[Step], links: bool) -> dict[str, object]:
    result = outcome.results[job]
    entry: dict[str, object] = {
        "bytes": result.job.size_bytes,
        "collective": result.job.collective,
        "ranks": len(result.job.ranks),
        "algorithm": result.algorithm,
        "protocol": result.protocol,
        "time_us": result.time_s * _US,
        "algbw_gb_per_s": result.algbw_bytes_per_s / GB,
        "busbw_gb_per_s": result.busbw_bytes_per_s / GB,
        "why": result.why,
        "why_detail": result.why_detail,
        "formula": result.formula,
        "job": job_name(outcome.traffic, job),
        "start_us": result.start_s * _US,
        "slowdown": result.slowdown,
        "bound_us": result.bound_s * _US,
        "rings": len(result.rings),
        "runners_up": [
            {"algorithm": other.algorithm, "protocol": other.protocol, "time_us": other.time_s * _US}
            for other in result.runners_up
        ],
        "caveats": result.caveats,
        "trust": asdict(result.trust) if result.trust else None,
    }
    if links:
        entry["links"] = [{"source": a, "target": b, "bytes": size} for a, b, size in _links(topology, outcome, job)]
    if steps:
        entry["steps"] = [
            {
                "phase": step.phase,
                "caption": step.caption,
                "transfers": [{"source": t.source, "target": t.target, "chunks": t.chunks} for t in step.transfers],
                "holdings": {rank: [sorted(chunk) for chunk in held] for rank, held in step.holdings.items()},
            }
            for step in steps
        ]
    return entry


def _label(outcome: Outcome, index: int, outcomes: Sequence[Outcome]) -> str:
    size = [format_size(outcome.results[index].job.size_bytes)] if len(outcomes) > 1 else []
    return ", ".join(size + ([job_name(outcome.traffic, index)] if len(outcome.results) > 1 else []))


def _summary(result: JobResult) -> str:
    ranks = result.job.ranks
    where = (
        f"from {ranks[0]} to {ranks[1]}"
        if result.job.collective is Collective.COPY
        else f"on {counted(len(ranks), 'GPU')}"
    )
    return f"{result.job.collective.label} {where}"


def _print_results(outcomes: Sequence[Outcome]) -> None:
    first = outcomes[0]
    several = len(first.results) > 1
    mode = "ideal" if first.traffic.ideal else "realistic"
    print_heading(f"{counted(len(first.results), 'job') if several else _summary(first.results[0])}, {mode}")
    headers = ["Size", "Algorithm", "Protocol", "Time", "Algorithm bandwidth", "Bus bandwidth"]
    rows = []
    for outcome in outcomes:
        for index, result in enumerate(outcome.results):
            rings = f" × {len(result.rings)}" if len(result.rings) > 1 else ""
            row = [format_size(result.job.size_bytes), result.algorithm.label + rings, result.protocol.label]
            row += [
                format_time(result.time_s),
                format_rate(result.algbw_bytes_per_s),
                format_rate(result.busbw_bytes_per_s),
            ]
            job = [job_name(outcome.traffic, index), _summary(result)]
            rows.append([*job, *row, format_time(result.start_s), f"{result.slowdown:.2f}×"] if several else row)
    if several:
        print_table(["Job", "Traffic", *headers, "Start", "Slowdown"], rows, {2, 5, 6, 7, 8, 9})
    else:
        print_table(headers, rows, {0, 3, 4, 5})

    labelled = [(_label(o, index, outcomes), result) for o in outcomes for index, result in enumerate(o.results)]
    print_list("Why", [f"{label}: {result.why}" if label else result.why for label, result in labelled])
    if len(labelled) == 1:
        result = labelled[0][1]
        print_list("In detail", result.why_detail)
        print_list("Formula", result.formula.splitlines())
        others = result.runners_up[:_RUNNERS_UP_SHOWN]
        print_list(
            "Other algorithms", [f"{o.algorithm.label}, {o.protocol.label}: {format_time(o.time_s)}" for o in others]
        )
    print_list("Accuracy", list(dict.fromkeys(result.trust.sentence for _, result in labelled if result.trust)))
    print_list("Caveats", list(dict.fromkeys(caveat for _, result in labelled for caveat in result.caveats)))
