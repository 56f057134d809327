"""`nvexplorer check`: nccl-tests output against the prediction."""

import argparse
from dataclasses import asdict, dataclass

from msgspec import structs

from nvexplorer.analysis.diagnosis.copy_symptoms import check_copies
from nvexplorer.analysis.measured.comparison import Comparison, earlier_run
from nvexplorer.analysis.measured.placement import AssumedNetwork
from nvexplorer.analysis.measured.shape import VerdictPoint
from nvexplorer.analysis.measured.verdicts import Judgement, Verdict, judge
from nvexplorer.cli.copy_tables import copies_as_json, print_copies
from nvexplorer.cli.machine_options import add_machine_group, open_document
from nvexplorer.cli.output import (
    Subparsers,
    add_json_option,
    print_heading,
    print_json,
    print_list,
    print_table,
    progress_line,
)
from nvexplorer.document.model import Document
from nvexplorer.document.runs import Run
from nvexplorer.importers.formats import Input
from nvexplorer.importers.inference.assumptions import with_logged_gpu
from nvexplorer.importers.machines import add_to, read_machine
from nvexplorer.importers.pastes import logged_gpu
from nvexplorer.importers.readers.copy_matrices import has_matrices, read_matrices
from nvexplorer.importers.readers.gpu_models import chosen_model
from nvexplorer.importers.sources import open_source, read_source
from nvexplorer.support.errors import InputError
from nvexplorer.support.units import GB, counted, format_number, format_size

FAILED = 1  # the exit status


def add_parser(subparsers: Subparsers) -> None:
    parser = subparsers.add_parser(
        "check", description="Compare nccl-tests output with the prediction. Exits with 1 if a run is slow or wrong."
    )
    parser.add_argument(
        "log",
        metavar="LOG",
        help="output of nccl-tests, rccl-tests, p2pBandwidthLatencyTest or nvbandwidth, or a saved document; "
        "- for standard input",
    )
    parser.add_argument(
        "after", metavar="AFTER", nargs="?", help="a later log, to set beside the first; it gives the exit status"
    )
    parser.add_argument(
        "--on",
        metavar="SOURCE",
        help="one node of the machine (default: a matrix in the log, or else a system with the GPU that it names)",
    )
    add_machine_group(parser)
    parser.add_argument("--sizes", action="store_true", help="also list every size, measured and predicted")
    add_json_option(parser)


@dataclass(eq=False)
class _Options:
    """Applies the machine options to each machine that is tried, with as many nodes as the run needs."""

    args: argparse.Namespace
    error: InputError | None = None

    def join(self, node: Document, copies: int) -> Document:
        args = argparse.Namespace(**vars(self.args) | {"nodes": self.args.nodes if self.args.nodes != 1 else copies})
        if 1 < args.nodes < copies:
            self.error = InputError(f"The run needs {copies} × {node.title}, but --nodes is {args.nodes}.")
            raise self.error
        try:
            return open_document(args, node)
        except InputError as error:
            self.error = error
            raise

    def verdicts(self, runs: tuple[Run, ...], machine: Document | None) -> list[Verdict]:
        """Options that suit no machine are bad input, and not a verdict."""
        network = AssumedNetwork(self.join, is_named=bool(self.args.nic or self.args.nics))
        verdicts = [judge(measured, machine, network) for measured in runs]
        if self.error and not any(verdict.placement for verdict in verdicts):
            raise self.error
        return verdicts


def run(args: argparse.Namespace) -> int:
    if [args.log, args.after, args.on].count("-") > 1:
        raise InputError("Standard input can be read only once. Give the log or the machine as a file.")
    with progress_line():
        first = Input(read_source(args.log))
        log = Input(read_source(args.after)) if args.after else first
        has_copies = not log.document_reader and has_matrices(log.text)
        runs = _runs(args, log) if log.runs_reader or not has_copies else ()
        machine, notes = _machine(args, log, logged_gpu(runs)) if runs else (None, [])
        copied_on = _with_copies(args, log, machine) if has_copies else None
        copies = check_copies(copied_on) if copied_on else []
        notes = notes or [each.sentence for each in (copied_on.assumptions if copied_on else ())]
        earlier = _runs(args, first) if args.after else tuple(each for each in runs if each.log < runs[-1].log)
        runs = runs if args.after else runs[len(earlier) :]
        judged = _Options(args).verdicts((*earlier, *runs), machine)
    before, verdicts = judged[: len(earlier)], judged[len(earlier) :]
    pairs = [(_before(verdict.run, before), verdict) for verdict in verdicts]
    if before and not any(old for old, _ in pairs):
        notes.append("The two logs share no collective, so only the later one is shown.")
    if args.json:
        found = [_as_json(verdict) | _change_as_json(old, verdict) for old, verdict in pairs]
        print_json({"runs": found, "matrices": [copies_as_json(check) for check in copies], "notes": notes})
    else:
        for index, (old, verdict) in enumerate(pairs):
            print("\n" if index else "", end="")
            _print(verdict, old, args.sizes)
        for index, check in enumerate(copies, len(verdicts)):
            print("\n" if index else "", end="")
            print_copies(check)
        print_list("About the machine", notes)
    has_failed = any(verdict.judgement in (Judgement.SLOW, Judgement.WRONG) for verdict in verdicts)
    return FAILED if has_failed or any(check.symptoms for check in copies) else 0


def _runs(args: argparse.Namespace, log: Input) -> tuple[Run, ...]:
    runs = read_machine(log).measurements.runs if log.document_reader else log.runs()
    if not runs:
        raise InputError("This document holds no measured runs. Give a log, and name the document with --on.")
    if args.gpu_model and not args.on:
        return tuple(structs.replace(each, gpu_model=chosen_model(args.gpu_model)) for each in runs)
    return runs


def _before(run: Run, before: list[Verdict]) -> Verdict | None:
    earlier = earlier_run(run, [verdict.run for verdict in before])
    return next((verdict for verdict in before if verdict.run is earlier), None)


def _with_copies(args: argparse.Namespace, log: Input, machine: Document | None) -> Document:
    """The machine that the log's bandwidth tables were measured on, with those tables."""
    if not args.on:
        return read_machine(log, args.gpu_model)
    return add_to(machine or open_source(args.on, args.gpu_model), *read_matrices(log.text))


def _machine(args: argparse.Namespace, log: Input, logged_model: str) -> tuple[Document | None, list[str]]:
    if args.on:
        machine = open_source(args.on, args.gpu_model)
    elif log.document_reader:
        machine = read_machine(log)
        if machine.measurements.ran_elsewhere:
            return None, []
    elif log.wiring_readers:
        try:
            machine = read_machine(log, args.gpu_model)
        except InputError as error:
            return None, [f"The wiring in the log was not used. {error}"]
    else:
        return None, []
    machine = with_logged_gpu(machine, logged_model)
    return machine, [assumption.sentence for assumption in machine.assumptions]


def _as_json(verdict: Verdict) -> dict[str, object]:
    measured = verdict.run
    return {
        "collective": measured.collective,
        "ranks": measured.ranks,
        "rows": len(measured.rows),
        "peak_busbw_gb_per_s": measured.peak_busbw_bytes_per_s / GB,
        "verdict": verdict.judgement,
        "summary": verdict.summary,
        "machine": verdict.placement.name if verdict.placement else None,
        "slowdown": verdict.slowdown,
        "range_gb_per_s": verdict.range_bytes_per_s and [rate / GB for rate in verdict.range_bytes_per_s],
        "suspects": [asdict(cause) for cause in verdict.ranked_causes],
        "notes": verdict.notes,
        "points": [{"bytes": point.size_bytes, **_gb_per_s(point)} for point in verdict.points],
    }


def _change_as_json(before: Verdict | None, after: Verdict) -> dict[str, object]:
    if before is None:
        return {}
    comparison = Comparison(before.run, after.run)
    return {"before": _as_json(before), "speedup": comparison.speedup, "changes": comparison.changes}


def _gb_per_s(point: VerdictPoint) -> dict[str, float | None]:
    rates = {
        "measured_gb_per_s": point.measured_bytes_per_s,
        "predicted_gb_per_s": point.predicted_bytes_per_s,
        "low_gb_per_s": point.low_bytes_per_s,
        "high_gb_per_s": point.high_bytes_per_s,
    }
    return {name: None if rate is None else rate / GB for name, rate in rates.items()}


def _print(verdict: Verdict, before: Verdict | None, with_sizes: bool) -> None:
    measured = verdict.run
    ranks = f" on {counted(measured.ranks, 'rank')}" if measured.ranks else ""
    was = f" (before: {before.judgement})" if before else ""
    print_heading(f"{measured.collective or 'A collective'}{ranks}: {verdict.judgement}{was}")
    change = [Comparison(before.run, measured).sentence] if before else []
    print_table((), [(sentence,) for sentence in (*change, verdict.summary, *verdict.notes)])
    if with_sizes:
        print()
        _print_sizes(verdict, before)
    title, causes = verdict.causes
    print_list(title, [cause.sentence for cause in causes])


def _print_sizes(verdict: Verdict, before: Verdict | None) -> None:
    earlier = {point.size_bytes: point.measured_bytes_per_s / GB for point in (before.points if before else ())}
    rows = []
    for point in verdict.points:
        rates = [earlier.get(point.size_bytes)] * bool(before) + list(_gb_per_s(point).values())
        rows.append((format_size(point.size_bytes), *("" if rate is None else format_number(rate) for rate in rates)))
    header = ("Size", *["Before"] * bool(before), "Bus GB/s", "Predicted", "Normal from", "to")
    print_table(header, rows, right=range(len(header)))
