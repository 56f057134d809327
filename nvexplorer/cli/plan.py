"""`nvexplorer plan`: whether a model fits a machine, what a step costs, and which layouts do best."""

import argparse
import re

from msgspec.structs import replace

from nvexplorer.analysis.facts.summary import facts
from nvexplorer.analysis.planner import wording
from nvexplorer.analysis.planner.configs import open_model
from nvexplorer.analysis.planner.plans import ModelPlan, make_plan
from nvexplorer.analysis.planner.quick import Interconnect, quick_machine
from nvexplorer.analysis.planner.ranking import Ranking, rank_layouts
from nvexplorer.analysis.planner.scaling import ScalingPoint, tp_curve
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
from nvexplorer.cli.plan_pictures import add_drawing_options, check_drawing_options, draw_plan
from nvexplorer.cli.traffic_options import named
from nvexplorer.document.model import Document
from nvexplorer.document.planning.models import presets
from nvexplorer.document.planning.workload import Layout, Mode, Precision, Recompute, Workload
from nvexplorer.engine.traffic import Algorithm
from nvexplorer.hardware.faults import has_faults, restore_all
from nvexplorer.importers.readers.gpu_models import chosen_model
from nvexplorer.support.errors import InputError
from nvexplorer.support.units import GB, format_percent

_BAR_CHARACTERS = 30
_MOST_RANKED = 100
_DEFAULT_GPUS = 8
_DEGREES = {"tp": "tensor", "pp": "pipeline", "dp": "data", "ep": "expert", "cp": "context"}


def add_parser(subparsers: Subparsers) -> None:
    parser = subparsers.add_parser("plan", description="Estimate a model's memory and step time, and rank its layouts.")
    add_machine_options(parser, optional_source=True)
    group = parser.add_argument_group("in place of SOURCE", "With --gpu-model, these make a machine.")
    group.add_argument("--count", type=int, metavar="N", help=f"how many GPUs (default: {_DEFAULT_GPUS})")
    group.add_argument("--link", metavar="KIND", help=f"{', '.join(Interconnect)} (default: nvswitch)")

    group = parser.add_argument_group("workload")
    group.add_argument(
        "--model", default="llama3-70b", help=f"{', '.join(presets())}, or a config.json (default: %(default)s)"
    )
    group.add_argument("--mode", default="prefill", help=f"{', '.join(Mode)} (default: %(default)s)")
    group.add_argument("--precision", default="bf16", help=f"{', '.join(Precision)} (default: %(default)s)")
    group.add_argument(
        "--tokens", type=tokens, default=4096, metavar="N", help="in each sequence: 4096, 128k (default: 4096)"
    )
    group.add_argument(
        "--batch", type=int, default=1, metavar="N", help="sequences in a step, over all replicas (default: 1)"
    )
    group.add_argument("--micro-batch", type=int, default=0, metavar="N", help="sequences that pass a layer together")
    group.add_argument("--whole-optimiser", action="store_true", help="training: every replica keeps all of its state")
    group.add_argument("--half-gradients", action="store_true", help="training: keep and send 16-bit gradients")

    group = parser.add_argument_group("layout", "With no degree, the best layout is planned.")
    for name, word in _DEGREES.items():
        group.add_argument(f"--{name}", type=int, metavar="N", help=f"the degree of {word} parallelism")
    group.add_argument("--vp", type=int, metavar="N", help="training: chunks of layers on each GPU of a pipeline")
    group.add_argument("--fsdp", action="store_true", help="training: shard weights and gradients over the replicas")
    group.add_argument("--recompute", action="store_true", help="training: keep only each layer's input")
    group.add_argument("--recompute-attention", action="store_true", help="training: keep no queries, keys or values")
    group.add_argument("--top", type=int, default=5, metavar="N", help="rank the N best layouts (default: 5)")

    group = parser.add_argument_group("timing")
    group.add_argument(
        "--efficiency", type=share, metavar="SHARE", help="of peak compute, as 0.6 or 60%% (default: by operation)"
    )
    group.add_argument(
        "--overlap",
        type=share,
        metavar="SHARE",
        help="of communication that may hide behind compute (default: as frameworks achieve)",
    )
    group.add_argument(
        "--tflops", type=float, default=0.0, metavar="N", help="a GPU's dense peak, in place of the catalog's"
    )
    group.add_argument(
        "--algorithm", default="auto", metavar="NAME", help=f"of the all-reduces: {', '.join(Algorithm)}"
    )
    group.add_argument("--ideal", action="store_true", help="nominal link rates and no latency")
    add_json_option(parser)
    add_drawing_options(parser)


def run(args: argparse.Namespace) -> int:
    check_drawing_options(args)
    document = _machine(args)
    if args.json and not args.output:
        with progress_line():
            figures = answer(args, document)
        print_json(figures)
        return 0
    with progress_line():
        plan, ranking = _planned(args, document)
    if args.output:
        return draw_plan(document, plan, args)
    with progress_line():
        curve, healthy_s = tp_curve(plan), _healthy_s(plan)
    _print(document, plan, curve, ranking, healthy_s)
    print_list("Assumptions", _assumptions(args, document, plan))
    return 0


def answer(args: argparse.Namespace, document: Document) -> dict[str, object]:
    """What `--json` prints."""
    plan, ranking = _planned(args, document)
    healthy_s = _healthy_s(plan)
    return {
        **_figures(plan),
        "healthy_step_us": healthy_s and healthy_s * 1e6,
        "tp_curve": [point._asdict() for point in tp_curve(plan)],
        "layouts": [_outline(other) for other in ranking.plans],
        "layouts_note": ranking.note,
        "warnings": wording.warnings(plan),
        "assumptions": _assumptions(args, document, plan),
    }


def _planned(args: argparse.Namespace, document: Document) -> tuple[ModelPlan, Ranking]:
    """The layout that was asked for, or else the best; and the best few."""
    workload, layout = workload_of(args), layout_of(args)
    if not 0 <= args.top <= _MOST_RANKED:
        raise InputError(f"--top must be from 0 to {_MOST_RANKED}, not {args.top}.")
    has_degrees = any(getattr(args, name) is not None for name in _DEGREES)
    plan = make_plan(document.topology, workload, layout) if has_degrees else None
    ranking = Ranking([], "")
    if (args.top and not args.output) or not plan:
        ranking = rank_layouts(document.topology, workload, max(args.top, 1), layout)
    if not (plan := plan or next(iter(ranking.plans), None)):
        raise InputError(f"{ranking.note} To see one layout's figures anyway, give --tp and --pp.")
    return plan, ranking._replace(plans=ranking.plans[: args.top])


def _healthy_s(plan: ModelPlan) -> float | None:
    return plan.step_on_s(restore_all(plan.topology)) if has_faults(plan.topology) else None


def _assumptions(args: argparse.Namespace, document: Document, plan: ModelPlan) -> list[str]:
    return [*wording.assumptions(plan), *(() if args.source else document.about.assumptions)]


def tokens(text: str) -> int:
    """`128k` is 128 × 1,024, as context lengths are quoted."""
    match = re.fullmatch(r"(-?\d+|\d{1,3}(?:,\d{3})+)([km]?)", text.strip().lower())
    if not match:
        raise ValueError(text)
    return int(match[1].replace(",", "")) * {"": 1, "k": 2**10, "m": 2**20}[match[2]]


def share(text: str) -> float:
    """`0.6`, `60%` or `60`."""
    number = float(text.removesuffix("%"))
    return number / 100 if text.endswith("%") or number > 1 else number


def workload_of(args: argparse.Namespace) -> Workload:
    return Workload(
        model=open_model(args.model),
        mode=Mode.TRAINING if args.mode == "train" else named(Mode, args.mode),
        precision=named(Precision, args.precision),
        tokens=args.tokens,
        batch=args.batch,
        micro_batch=args.micro_batch,
        efficiency=args.efficiency,
        overlap=args.overlap,
        tflops=args.tflops,
        shard_optimiser=not args.whole_optimiser,
        fp32_gradients=not args.half_gradients,
        algorithm=named(Algorithm, args.algorithm),
        ideal=args.ideal,
    )


def layout_of(args: argparse.Namespace) -> Layout:
    if args.vp is not None and not any(getattr(args, name) is not None for name in _DEGREES):
        raise InputError("--vp splits the stages of a given pipeline. Add --pp, or leave it to the search.")
    given = {name: degree for name in (*_DEGREES, "vp") if (degree := getattr(args, name)) is not None}
    selective = Recompute.ATTENTION if args.recompute_attention else Recompute.NOTHING
    layout = Layout(**given, fsdp=args.fsdp, recompute=Recompute.LAYERS if args.recompute else selective)
    return layout if "dp" in given else replace(layout, dp=layout.least_dp)


def _machine(args: argparse.Namespace) -> Document:
    if args.source:
        if args.count is not None or args.link:
            raise InputError("--count and --link make a machine of their own. Leave them out, or leave out SOURCE.")
        return open_document(args)
    if not args.gpu_model:
        raise InputError("Name a machine, such as dgx-h100, or make one: --gpu-model h100 --count 16 --link nvswitch.")
    link = named(Interconnect, args.link or Interconnect.NVSWITCH)
    return open_document(
        args, quick_machine(chosen_model(args.gpu_model), _DEFAULT_GPUS if args.count is None else args.count, link)
    )


def _outline(plan: ModelPlan) -> dict[str, object]:
    return {
        **{name.lower(): degree for name, degree in plan.layout.degrees.items()},
        "fsdp": plan.layout.fsdp,
        "recompute": plan.layout.recompute,
        "ranks": plan.layout.gpus,
        "step_us": plan.step.time_s * 1e6,
        "tokens_per_s": plan.tokens_per_s,
        "memory_bytes_per_gpu": round(sum(plan.shard.memory)),
        "leaves_domain": wording.axes_leaving_the_domain(plan),
    }


def _figures(plan: ModelPlan) -> dict[str, object]:
    machine, shard, step, workload = facts(plan.topology), plan.shard, plan.step, plan.workload
    return {
        "model": workload.model.name,
        "parameters": workload.model.parameters,
        "mode": workload.mode,
        "precision": wording.precision_of(plan),
        "tokens": workload.tokens,
        "batch": workload.batch,
        **_outline(plan),
        "gpu_gb_per_s": wording.gpu_bytes_per_s(plan.topology) / GB,
        "domain_gpus": machine.domain_gpus,
        "domain_memory_bytes": round(machine.domain_memory_bytes),
        "coherent_cpu_memory_bytes": round(machine.coherent_cpu_memory_bytes),
        "fits": shard.fits,
        "gpu_memory_bytes": round(shard.roofs.memory_bytes),
        "memory_bytes": {name: round(size_bytes) for name, size_bytes in shard.memory._asdict().items()},
        "micro_batches": shard.micro_batches,
        "activation_bytes": shard.activation_bytes,
        "tp_sent_bytes_per_gpu": round(plan.tp_sent_bytes_per_gpu),
        "tp_efficiency": plan.tp_efficiency,
        "step_range_us": [time_s * 1e6 for time_s in plan.step_range_s] if plan.step_range_s else None,
        "compute_us": step.compute_s * 1e6,
        "communication_us": plan.communication_s * 1e6,
        "exposed_communication_us": sum(step.exposed_s.values()) * 1e6,
        "pipeline_bubble": step.bubble,
        "traffic": [
            {
                "name": exchange.name,
                "groups": len(call.groups),
                "bytes": exchange.size_bytes,
                "algorithm": call.algorithm,
                "time_us": call.time_s * 1e6,
                "calls_per_step": plan.calls_a_step(exchange),
                "sent_bytes_per_layer": round(plan.sent_a_layer_bytes(exchange)),
                "sent_bytes_per_step": round(plan.sent_a_step_bytes(exchange)),
                "why": call.why,
            }
            for exchange, call in plan.calls.items()
        ],
    }


def _print(
    document: Document, plan: ModelPlan, curve: list[ScalingPoint], ranking: Ranking, healthy_s: float | None
) -> None:
    def section(heading: str) -> None:
        print()
        print_heading(heading)

    print_heading(f"{document.title}: {wording.title(plan)}")
    print()
    against = [("Compared with healthy", wording.change(plan, healthy_s))] if healthy_s else []
    print_table((), [*wording.step_rows(plan), *against])
    print_list("Warnings", wording.warnings(plan))
    section(wording.verdict(plan))
    print_table((), [(name, wording.memory(size)) for name, size in wording.memory_parts(plan).items()], right={1})
    section("Machine")
    print_table((), wording.machine_rows(plan.topology))
    if plan.calls:
        section("Traffic sent per GPU, one way")
        print_table(wording.TRAFFIC_HEADERS, wording.traffic_rows(plan), right={1, 2, 3, 5, 6})
    section("TP efficiency")
    bars = [
        (
            f"TP {p.tp}",
            format_percent(p.efficiency),
            "#" * round(_BAR_CHARACTERS * p.efficiency),
            wording.whereabouts(p),
        )
        for p in curve
    ]
    print_table((), bars, right={1})
    if ranking.plans or ranking.note:
        section("Best layouts that fit")
    if ranking.plans:
        print_table(wording.LAYOUT_HEADERS, map(wording.layout_row, ranking.plans), right={1, 2, 3, 4})
    if ranking.note:
        print_table((), [(ranking.note,)])
