"""`nvexplorer describe`: a machine's wiring, bandwidths and findings."""

import argparse
from collections import Counter

from nvexplorer.analysis.diagnosis.best_gpus import best_gpus
from nvexplorer.analysis.diagnosis.findings import diagnose, other_checks
from nvexplorer.analysis.diagnosis.logged_job import report_rows
from nvexplorer.analysis.facts.summary import FabricKind, fact_rows, facts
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
from nvexplorer.document.measurements import NcclReport
from nvexplorer.document.model import Document, Status
from nvexplorer.hardware.parts import Kind
from nvexplorer.hardware.topology import Topology
from nvexplorer.support.units import GB, counted, format_rate


def add_parser(subparsers: Subparsers) -> None:
    parser = subparsers.add_parser("describe", description="Show a machine's wiring, bandwidths and findings.")
    add_machine_options(parser)
    parser.add_argument("--best", type=int, metavar="K", help="recommend the K GPUs of a host that all-reduce fastest")
    add_json_option(parser)


def run(args: argparse.Namespace) -> int:
    document = open_document(args)
    topology, about = document.topology, document.about
    if args.json:
        with progress_line():
            figures = answer(args, document)
        print_json(figures)
        return 0
    with progress_line():
        findings, card, fabric = _findings(document), fact_rows(topology), _fabric(document)
        best = None if args.best is None else best_gpus(topology, args.best)
    status = "" if about.status is Status.SHIPPED else f" ({about.status})"
    print_heading(": ".join(filter(None, (document.title, about.headline))) + status)
    print()
    print_table((), [("Fabric", fabric), *card])
    if topology.links:
        print()
        print_table(
            ("Links", "Type", "Between", "Per link, each way", "Faulty", ""), _wiring(topology), right={0, 3, 4}
        )
    if nccl := document.measurements.nccl:
        print()
        print_heading("What NCCL reports")
        print_table((), report_rows(nccl))
    print_list("Findings", findings)
    if best:
        print_list(f"Best {counted(len(best.gpus), 'GPU')}", (best.environment, best.sentence))
    print_list("Assumptions", _assumptions(document))
    print_list("Sources", about.sources)
    return 0


def answer(args: argparse.Namespace, document: Document) -> dict[str, object]:
    """What `--json` prints."""
    figures = {"title": document.title, "status": document.about.status, **_figures(document)}
    if nccl := document.measurements.nccl:
        figures["nccl"] = _nccl(nccl)
    if args.best is not None:
        best = best_gpus(document.topology, args.best)
        figures["best"] = {"gpus": best.gpus, "environment": best.environment, "gb_per_s": best.bytes_per_s / GB}
    sentences = {"findings": _findings(document), "assumptions": _assumptions(document)}
    return {**figures, **sentences, "sources": document.about.sources}


def _fabric(document: Document) -> FabricKind:
    is_unknown = any(each.key == "wiring" and each.value == FabricKind.UNKNOWN for each in document.assumptions)
    return FabricKind.UNKNOWN if is_unknown else facts(document.topology).fabric


def _assumptions(document: Document) -> list[str]:
    return [*(each.sentence for each in document.assumptions), *document.about.assumptions]


def _findings(document: Document) -> list[str]:
    findings = diagnose(document)
    return [
        *(finding.sentence for finding in findings),
        *(warning.text for warning in other_checks(document.topology, findings)),
    ]


def _nccl(report: NcclReport) -> dict[str, object]:
    return {
        "nodes": report.hosts,
        "rings": report.rings,
        "transports": report.transports,
        "ranks": len(report.places),
        "trees": report.trees,
        "hops": [{"source": h.source, "target": h.target, "via": h.via, "channels": h.channels} for h in report.hops],
        "version": report.version,
        "settings": report.settings,
    }


def _figures(document: Document) -> dict[str, object]:
    machine = facts(document.topology)
    return {
        "gpus": machine.gpus,
        "nics": machine.nics,
        "nvswitches": machine.switches,
        "fabric": _fabric(document),
        "nvlinks_per_gpu": machine.nvlinks_per_gpu,
        "gpu_gb_per_s": [rate / GB for rate in machine.gpu_bytes_per_s],
        "domain_gpus": machine.domain_gpus,
        "domain_hops": machine.domain_hops,
        "aggregate_gb_per_s": machine.aggregate_bytes_per_s / GB,
        "bisection_gb_per_s": machine.bisection_bytes_per_s / GB,
        "bisection_is_exact": machine.bisection_is_exact,
        "network_switches": machine.network_switches,
        "network_cables": machine.network_cables,
        "cluster_bisection_gb_per_s": machine.cluster_bisection_bytes_per_s / GB,
        "domain_memory_bytes": round(machine.domain_memory_bytes),
        "marketed_domain_memory_bytes": round(machine.nominal_domain_memory_bytes),
        "also_quoted_gpu_gb_per_s": machine.also_quoted_bytes_per_s / GB or None,
        "coherent_cpu_memory_bytes": round(machine.coherent_cpu_memory_bytes),
    }


def _wiring(topology: Topology) -> list[tuple[str, ...]]:
    """One row for all the links of a type between two kinds of device."""
    counts: Counter[tuple[str, str, bool]] = Counter()
    faulty: Counter[tuple[str, str, bool]] = Counter()
    for index, link in enumerate(topology.links):
        kinds = sorted((topology.kind(link.a), topology.kind(link.b)), key=list(Kind).index)
        row = (link.type, " and ".join(kind.label for kind in kinds), link.inferred)
        counts[row] += link.count
        faulty[row] += len(link.degraded) if topology.links_up(index) else link.count
    rows: list[tuple[str, ...]] = []
    for row, count in counts.items():
        link_type, between, inferred = topology.link_types[row[0]], row[1], row[2]
        rate, note = format_rate(link_type.bytes_per_s), "inferred" if inferred else ""
        rows.append((f"{count:,}", link_type.name, between, rate, f"{faulty[row]:,}", note))
    return rows
