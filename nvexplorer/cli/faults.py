"""`nvexplorer faults`: ranks each kind of single failure by how much it slows the traffic."""

import argparse
from collections.abc import Sequence

from nvexplorer.analysis.facts.failures import Failure, ranked_failures, traffic_time_s
from nvexplorer.cli.machine_options import add_machine_options, open_document
from nvexplorer.cli.output import Subparsers, add_json_option, print_heading, print_json, print_table, progress_line
from nvexplorer.cli.traffic_options import add_traffic_options, traffic_from
from nvexplorer.document.model import Document
from nvexplorer.support.errors import InputError
from nvexplorer.support.units import format_change, format_time

_US = 1e6


def add_parser(subparsers: Subparsers) -> None:
    parser = subparsers.add_parser("faults", description="Say which single failure slows the traffic most.")
    add_machine_options(parser)
    add_traffic_options(parser)
    add_json_option(parser)


def run(args: argparse.Namespace) -> int:
    document = open_document(args)
    with progress_line():
        before_s, failures = _ranked(args, document)
    if args.json:
        print_json(_as_answer(before_s, failures))
    else:
        print_heading(f"Single failures, the worst first. With none, the traffic takes {format_time(before_s)}.")
        print_table(("--fail", "What fails", "Count", "Time", "Slowdown"), map(_as_row, failures), {2, 3, 4})
    return 0


def answer(args: argparse.Namespace, document: Document) -> dict[str, object]:
    """What `--json` prints."""
    return _as_answer(*_ranked(args, document))


def _ranked(args: argparse.Namespace, document: Document) -> tuple[float, Sequence[Failure]]:
    """The time with no failure, and the failures."""
    traffic, *others = traffic_from(args, document)
    if others:
        raise InputError("Failures are ranked at one size. Give --size only one.")
    failures = ranked_failures(document.topology, traffic)
    return traffic_time_s(document.topology, traffic), failures


def _as_answer(before_s: float, failures: Sequence[Failure]) -> dict[str, object]:
    return {"time_us": before_s * _US, "faults": [_as_json(failure) for failure in failures]}


def _as_json(failure: Failure) -> dict[str, object]:
    return {
        "fault": failure.fault,
        "count": failure.count,
        "time_us": failure.time_s and failure.time_s * _US,
        "slowdown": failure.slowdown,
        "name": failure.name,
        "reason": failure.reason or None,
    }


def _as_row(failure: Failure) -> tuple[str, ...]:
    example = failure.fault, failure.name, f"{failure.count:,}"
    if failure.time_s is None or failure.slowdown is None:
        return *example, "stops", ""
    return *example, format_time(failure.time_s), format_change(failure.slowdown) or "none"
