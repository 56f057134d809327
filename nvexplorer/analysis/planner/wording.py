"""A plan in words, for both the command and the panel."""

from nvexplorer.analysis.facts.summary import Fact, fact_rows, facts
from nvexplorer.analysis.planner.compute import product_share
from nvexplorer.analysis.planner.groups import leaving_their_domain
from nvexplorer.analysis.planner.plans import ModelPlan
from nvexplorer.analysis.planner.scaling import ScalingPoint
from nvexplorer.analysis.planner.steps import overlap_of
from nvexplorer.document.planning.workload import Mode, Parallelism, Precision
from nvexplorer.hardware.lookups import abilities
from nvexplorer.hardware.parts import SCALE_UP, Family
from nvexplorer.hardware.topology import Topology
from nvexplorer.support.units import (
    GB,
    MB,
    counted,
    format_change,
    format_memory,
    format_number,
    format_percent,
    format_rate,
    format_size,
    format_time,
    inflected,
    listed,
)

SENT_HEADERS = ("Sent per layer", "Sent per step")
TRAFFIC_HEADERS = ("Collective", "Groups", "Size", "A call", "Algorithm", *SENT_HEADERS)
LAYOUT_HEADERS = ("Layout", "GPUs", "Step", "Tokens/s", "Memory", "")
COMPUTE, BUBBLE = "Compute", "Bubble"
MEMORY_PARTS = ("Weights", "KV cache", "Gradients", "Optimiser", "Activations")

_TIGHT_MEMORY_SHARE = 0.9  # frameworks need the rest for themselves
_MACHINE_FACTS = (
    Fact.GPUS,
    Fact.GPU_BANDWIDTH,
    Fact.DOMAIN,
    Fact.DOMAIN_MEMORY,
    Fact.GPU_MEMORY,
    Fact.PCIE,
    Fact.NETWORK,
)


def memory(size_bytes: float) -> str:
    return format_memory(size_bytes) if size_bytes >= GB else f"{format_number(size_bytes / MB)} MB"


def precision_of(plan: ModelPlan) -> Precision:
    """BF16 runs as FP16 on GPUs that lack it."""
    has_bf16 = all(abilities(plan.topology.part(gpu).architecture).bf16 for gpu in plan.placement.gpus)
    return Precision.FP16 if not has_bf16 and plan.workload.precision is Precision.BF16 else plan.workload.precision


def title(plan: ModelPlan) -> str:
    workload = plan.workload
    work = f"{workload.mode} of {workload.batch:,} × {counted(workload.tokens, 'token')}"
    return f"{workload.model.name}, {precision_of(plan).upper()}, {work}; {plan.layout.label}"


def time_parts(plan: ModelPlan) -> dict[str, float]:
    """The parts of the step time, by name. They add up to the whole."""
    step = plan.step
    parts = {COMPUTE: step.compute_s, **{axis.value: time_s for axis, time_s in step.exposed_s.items()}}
    return {name: time_s for name, time_s in {**parts, BUBBLE: step.bubble_s}.items() if time_s}


def memory_parts(plan: ModelPlan) -> dict[str, float]:
    return {name: size_bytes for name, size_bytes in zip(MEMORY_PARTS, plan.shard.memory, strict=True) if size_bytes}


def verdict(plan: ModelPlan) -> str:
    shard = plan.shard
    used = f"{memory(sum(shard.memory))} of {format_memory(shard.roofs.memory_bytes)} per GPU"
    return f"{'Fits' if shard.fits else 'Does not fit'}: {used}"


def machine_rows(topology: Topology) -> list[tuple[str, str]]:
    coherent_bytes = facts(topology).coherent_cpu_memory_bytes
    rows = fact_rows(topology, _MACHINE_FACTS)
    return [*rows, ("Coherent CPU memory", format_memory(coherent_bytes) if coherent_bytes else "none")]


def machine_line(topology: Topology) -> str:
    figures = facts(topology)
    if figures.domain_gpus > 1:
        rate = format_rate(min(figures.rate(gpu, SCALE_UP) for gpu in figures.gpus_in_domain))
        pooled = format_memory(figures.domain_memory_bytes)
        line = f"Domain of {figures.domain_gpus} GPUs, {pooled}; {rate} per GPU each way"
    else:
        line = f"No NVLink domain; {format_rate(gpu_bytes_per_s(topology))} per GPU to its host, each way"
    coherent_bytes = figures.coherent_cpu_memory_bytes
    return line + (f"\n{format_memory(coherent_bytes)} more of coherent CPU memory" if coherent_bytes else "")


def gpu_bytes_per_s(topology: Topology) -> float:
    """The least rate of any GPU in the domain, each way: to its peers, or to its host if it has no peers."""
    figures = facts(topology)
    families = SCALE_UP if figures.domain_gpus > 1 else set(Family)
    return min(figures.rate(gpu, families) for gpu in figures.gpus_in_domain)


def likely_range(plan: ModelPlan) -> str:
    return " to ".join(map(format_time, plan.step_range_s or ()))


def change(plan: ModelPlan, was_s: float) -> str:
    """The step against that of another machine."""
    amount = format_change(plan.step.time_s / was_s)
    return f"{amount}, from {format_time(was_s)}" if amount else "no change"


def step_rows(plan: ModelPlan) -> list[tuple[str, str]]:
    step, shard = plan.step, plan.shard
    exposed_s = sum(step.exposed_s.values())
    exposed = (
        f", {format_time(exposed_s)} of it exposed" if any(overlap_of(shard, axis) for axis in step.exposed_s) else ""
    )
    rows = [
        ("Estimated step time", f"{format_time(step.time_s)}; {format_number(plan.tokens_per_s)} tokens/s"),
        ("Estimated compute", format_time(step.compute_s)),
        ("Communication", format_time(plan.communication_s) + exposed if plan.calls else "none"),
        (
            "Pipeline bubble",
            f"{format_time(step.bubble_s)}, {format_percent(step.bubble)}" if step.bubble_s else "none",
        ),
        ("TP efficiency", format_percent(plan.tp_efficiency)),
        ("Micro-batches", f"{shard.micro_batches:,} × {counted(shard.micro_batch, 'sequence')}"),
        ("Activation", format_size(shard.activation_bytes)),
    ]
    if likely := likely_range(plan):
        rows.insert(1, ("Likely range", f"{likely}, depending on software"))
    if plan.layout.tp > 1:
        rows.append(("TP sends", f"{format_size(plan.tp_sent_bytes_per_gpu)} per GPU in a forward pass"))
    return rows


def traffic_rows(plan: ModelPlan) -> list[tuple[str, ...]]:
    """Under `TRAFFIC_HEADERS`. What is sent is by one GPU, one way."""
    return [
        (
            exchange.name,
            f"{len(call.groups):,} × {exchange.ranks:,} GPUs",
            format_size(exchange.size_bytes),
            format_time(call.time_s),
            call.algorithm.label,
            format_size(plan.sent_a_layer_bytes(exchange)) if exchange.in_every_layer else "",
            format_size(plan.sent_a_step_bytes(exchange)),
        )
        for exchange, call in plan.calls.items()
    ]


def traffic_line(plan: ModelPlan) -> str:
    a_step = sum(map(plan.sent_a_step_bytes, plan.calls))
    a_layer = sum(map(plan.sent_a_layer_bytes, plan.calls))
    if not a_step:
        return "Nothing passes between GPUs"
    return f"A GPU sends {f'{format_size(a_layer)} per layer, ' if a_layer else ''}{format_size(a_step)} per step"


def layout_row(plan: ModelPlan) -> tuple[str, ...]:
    """Under `LAYOUT_HEADERS`."""
    leaving = axes_leaving_the_domain(plan)
    return (
        plan.layout.label,
        f"{plan.layout.gpus:,}",
        format_time(plan.step.time_s),
        format_number(plan.tokens_per_s),
        memory(sum(plan.shard.memory)),
        f"{' and '.join(leaving)} {inflected(len(leaving), 'leaves', 'leave')} the domain" if leaving else "",
    )


def whereabouts(point: ScalingPoint) -> str:
    outside = [] if point.in_domain else ["outside the domain"]
    return ", ".join(outside + ([f"on {point.copies} copies of the machine"] if point.copies > 1 else []))


def axes_leaving_the_domain(plan: ModelPlan) -> list[Parallelism]:
    blocking = ((exchange.axis, call) for exchange, call in plan.calls.items() if exchange.blocks_layers)
    return [axis for axis, call in blocking if leaving_their_domain(plan.topology, call.groups)]


def warnings(plan: ModelPlan) -> list[str]:
    shard, layout, workload, figures = plan.shard, plan.layout, plan.workload, facts(plan.topology)
    sentences = list(workload.model.warnings)
    for axis in axes_leaving_the_domain(plan):
        name = f"{axis} {layout.degrees[axis]}"
        sentences.append(
            f"{name} leaves the {_fabric_name(plan.topology)} domain of {figures.domain_gpus} GPUs, "
            "so every layer waits for slower links."
            if figures.domain_gpus > 1
            else f"{name} has no NVLink domain to run in, so every layer waits for PCIe or the network."
        )
    used = sum(shard.memory) / shard.roofs.memory_bytes
    if _TIGHT_MEMORY_SHARE < used <= 1:
        sentences.append(f"Memory is {format_percent(used)} full, which leaves little for the framework's own buffers.")
    if workload.batch % layout.dp:
        sentences.append(
            f"A batch of {workload.batch:,} does not divide among {layout.dp:,} replicas. The step is timed with "
            f"{counted(shard.sequences, 'sequence')} in each, so {shard.sequences * layout.dp:,} cost no more."
        )
    if layout.vp > 1 and shard.micro_batches < layout.pp:
        sentences.append(
            f"Interleaving needs a micro-batch for each of the {layout.pp} stages, and a replica has "
            f"{shard.micro_batches:,}. Raise the batch, or lower DP."
        )
    if not shard.roofs.flops:
        sentences.append(
            "The FLOPS of this GPU are not known, so compute counts memory reads alone. Give its peak TFLOPS."
        )
    return sentences


def assumptions(plan: ModelPlan) -> list[str]:
    workload, layout, roofs, model = plan.workload, plan.layout, plan.shard.roofs, plan.workload.model
    sentences = [
        *_compute_assumptions(plan),
        "Communication is simulated on the wiring with all groups at once"
        + (", at nominal rates and with no latency." if workload.ideal else "."),
        f"{model.name} has {format_number(model.parameters / 1e9)} billion parameters"
        + (f". Its shape is from: {model.source}." if model.source else "."),
        *model.notes,
    ]
    if precision_of(plan) is not workload.precision:
        sentences.append("These GPUs have no BF16, so FP16 stands in for it.")
    parts = [plan.topology.part(gpu) for gpu in plan.placement.gpus]
    if workload.precision in (Precision.FP8, Precision.FP4) and roofs.bits > 8 * workload.precision.weight_bytes:
        name = workload.precision.upper()
        sentences.append(f"These GPUs have no {name} arithmetic, so products run in {roofs.bits} bits.")
    if layout.fsdp and not plan.shard.gathers_each_layer:
        sentences.append(
            "In a pipeline, FSDP gathers a stage's weights once a step, and holds them whole until its end."
        )
    if len({part.name for part in parts}) > 1:
        sentences.append("The GPUs differ, so the slowest and the smallest count for all.")
    if layout.tp > 1 and not workload.training and (model.latent or layout.tp > model.kv_heads):
        copies = layout.tp if model.latent else layout.tp // model.kv_heads
        sentences.append(f"TP {layout.tp} cannot split the KV cache that finely, so it is held {copies} times.")
    if model.experts:
        sentences.append("Tokens are routed evenly over the experts.")
    if workload.mode is Mode.DECODE:
        sentences.append("A step adds one token to each sequence.")
    return sentences


def _compute_assumptions(plan: ModelPlan) -> list[str]:
    shard, workload, roofs = plan.shard, plan.workload, plan.shard.roofs
    peak, bandwidth = f"{format_number(roofs.flops / 1e12)} dense TFLOPS", format_rate(roofs.memory_bytes_per_s)
    if workload.efficiency is not None:
        peaks = f"{peak} and {bandwidth}" if roofs.flops else bandwidth
        share = format_percent(workload.efficiency)
        sentences = [f"Compute is an estimate: a roofline at {share} of {peaks} of memory bandwidth."]
    else:
        products = f"large products at {format_percent(product_share(shard))} of {peak}, " if roofs.flops else ""
        sentences = [
            f"Compute is an estimate by operation, fitted to published steps: {products}memory at "
            f"{format_percent(shard.constants['memory'])} of {bandwidth}, and a launch for each kernel.",
            "Eight in ten published steps of this kind lie in the likely range. Untuned software can be far slower.",
        ]
        if not shard.constants.measured("product", roofs.generation) or roofs.bits == 4:
            sentences.append("No published step was of this GPU generation and precision, so the nearest stands in.")
    shares = {axis: overlap_of(shard, axis) for axis in plan.step.exposed_s}
    if hidden := [f"{format_percent(share)} of {axis}" for axis, share in shares.items() if share]:
        sentences.append(f"Compute hides up to {listed(hidden, most=len(hidden))} traffic.")
    return sentences


def _fabric_name(topology: Topology) -> str:
    figures = facts(topology)
    return topology.family(topology.links[topology.links_of(figures.gpus_in_domain[0], SCALE_UP)[0]]).label
