"""The figures that a blank can ask for, each from the wiring, the engine or the planner."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

from nvexplorer.analysis.facts.summary import Facts, facts
from nvexplorer.document.model import Document
from nvexplorer.document.planning.choice import PlanChoice
from nvexplorer.document.planning.workload import Layout, Workload
from nvexplorer.engine.outcome import JobResult, Outcome
from nvexplorer.engine.simulate import simulate
from nvexplorer.engine.traffic import Traffic
from nvexplorer.hardware.parts import SCALE_UP, Family
from nvexplorer.hardware.topology import Topology
from nvexplorer.support.errors import InputError
from nvexplorer.support.units import format_memory, format_number, format_percent, format_rate, format_size, format_time

if TYPE_CHECKING:  # the planner is slow to load, and few blanks need it
    from nvexplorer.analysis.planner.plans import ModelPlan

Run = Callable[[Topology, Traffic], Outcome]


@lru_cache(maxsize=32)
def outcome_of(topology: Topology, traffic: Traffic) -> Outcome:
    """Cached, because a talk asks for the same run on its slide, in its notes and in its thumbnail."""
    outcome = simulate(topology, traffic)
    outcome.timeline.bytes_until(0.0)  # builds the timeline's tables here, not in the first frame
    return outcome


@dataclass(frozen=True)
class Subject:
    """What a figure is about. `run` is the engine, or something that has its result already."""

    machine: Document
    plan_choice: PlanChoice | None = None
    run: Run = outcome_of

    @property
    def known(self) -> Facts:
        return facts(self.machine.topology)

    @property
    def outcome(self) -> Outcome:
        return self.run(self.machine.topology, self.machine.traffic)

    @property
    def result(self) -> JobResult:
        return self.outcome.results[0]

    @property
    def link_counts(self) -> list[int]:
        topology = self.machine.topology
        return [sum(map(topology.links_up, topology.links_of(gpu, SCALE_UP))) for gpu in topology.gpus]

    @property
    def plan(self) -> "ModelPlan":
        if self.plan_choice is None:
            raise InputError("There is no plan here.")
        return _plan_of(self.machine.topology, self.plan_choice.workload, self.plan_choice.layout)

    def rate(self, family: Family) -> float:
        return max(self.known.rate(gpu, {family}) for gpu in self.machine.topology.gpus)

    def tp_efficiency(self, past_the_edge: bool) -> float:
        from nvexplorer.analysis.planner.example import example_curve

        plan, points = example_curve(self.machine.topology)
        return [point.efficiency for point in points if point.tp >= plan.layout.tp][past_the_edge]

    @property
    def sent_bytes(self) -> float:
        """The bytes that the job's first rank sends."""
        topology, gpu = self.machine.topology, self.result.job.ranks[0]
        lanes = [2 * index + (topology.links[index].b == gpu) for index in topology.links_at[gpu]]
        return round(float(self.outcome.timeline.total_bytes[lanes].sum()))


@lru_cache(maxsize=16)
def _plan_of(topology: Topology, workload: Workload, layout: Layout) -> "ModelPlan":
    from nvexplorer.analysis.planner.plans import make_plan

    return make_plan(topology, workload, layout)


class Quantity(NamedTuple):
    """One that is a GPU's own also has `of_each`, since a fault can make GPUs differ."""

    meaning: str
    of: Callable[[Subject], float]
    written: Callable[[float], str]
    of_each: Callable[[Subject], Sequence[float]] | None = None


def _whole(value: float) -> str:
    return f"{value:,.0f}"


def _roughly(estimate: float) -> str:
    return _whole(float(f"{estimate:.3g}"))


def times(value: float) -> str:
    return f"{value:.2g}×" if value < 9.95 else f"{value:,.0f}×"


QUANTITIES = {
    "year": Quantity("The system's year", lambda it: it.machine.about.year or 0, lambda year: f"{year:.0f}"),
    "gpus": Quantity("GPUs", lambda it: it.known.gpus, _whole),
    "nodes": Quantity("Nodes", lambda it: len(it.machine.topology.nodes), _whole),
    "domain_gpus": Quantity("GPUs in the domain", lambda it: it.known.domain_gpus, _whole),
    "switches": Quantity("Switch chips", lambda it: it.known.switches, _whole),
    "links": Quantity("Working links of a GPU", lambda it: max(it.link_counts), _whole, lambda it: it.link_counts),
    "most_links": Quantity("Links of the GPU with the most", lambda it: max(it.link_counts), _whole),
    "fewest_links": Quantity("Links of the GPU with the fewest", lambda it: min(it.link_counts), _whole),
    "all_links": Quantity("Links of all GPUs", lambda it: sum(it.link_counts), _whole),
    "link_rate": Quantity(
        "One link, each way", lambda it: max(it.known.gpu_bytes_per_s) / max(it.link_counts), format_rate
    ),
    "gpu_rate": Quantity(
        "A GPU's links, each way",
        lambda it: max(it.known.gpu_bytes_per_s),
        format_rate,
        lambda it: it.known.gpu_bytes_per_s,
    ),
    "gpu_rate_both_ways": Quantity(
        "A GPU's links, both ways",
        lambda it: 2 * max(it.known.gpu_bytes_per_s),
        format_rate,
        lambda it: [2 * rate for rate in it.known.gpu_bytes_per_s],
    ),
    "aggregate": Quantity("The domain's links, each way", lambda it: it.known.aggregate_bytes_per_s, format_rate),
    "aggregate_both_ways": Quantity(
        "The domain's links, both ways", lambda it: 2 * it.known.aggregate_bytes_per_s, format_rate
    ),
    "bisection": Quantity("Bisection bandwidth", lambda it: it.known.bisection_bytes_per_s, format_rate),
    "pcie_rate": Quantity("A GPU's PCIe link", lambda it: it.rate(Family.PCIE), format_rate),
    "c2c_rate": Quantity("A GPU's C2C link", lambda it: it.rate(Family.C2C), format_rate),
    "network_rate": Quantity("A GPU's share of the network", lambda it: it.known.network_bytes_per_s, format_rate),
    "memory": Quantity("The domain's GPU memory", lambda it: it.known.nominal_domain_memory_bytes, format_memory),
    "cpu_memory": Quantity("Coherent CPU memory", lambda it: it.known.coherent_cpu_memory_bytes, format_memory),
    "flops": Quantity(
        "A GPU's dense 16-bit peak",
        lambda it: max(it.machine.topology.part(gpu).dense_16_bit_flops for gpu in it.machine.topology.gpus),
        lambda flops: f"{format_number(flops / 1e12)} TFLOPS",
    ),
    "size": Quantity("Message size", lambda it: it.result.job.size_bytes, format_size),
    "time": Quantity("Time until all jobs end", lambda it: it.outcome.timeline.duration_s, format_time),
    "busbw": Quantity("Bus bandwidth", lambda it: it.result.busbw_bytes_per_s, format_rate),
    "algbw": Quantity("Algorithm bandwidth", lambda it: it.result.algbw_bytes_per_s, format_rate),
    "sent": Quantity("What the first GPU sends", lambda it: it.sent_bytes, format_size),
    "ranks": Quantity("GPUs in the job", lambda it: len(it.result.job.ranks), _whole),
    "rings": Quantity("Rings", lambda it: len(it.result.rings), _whole),
    "steps": Quantity("Steps of the algorithm", lambda it: sum(phase.steps for phase in it.result.phases), _whole),
    "phase_steps": Quantity("Steps of its first phase", lambda it: it.result.phases[0].steps, _whole),
    "slowdown": Quantity(
        "The worst job's slowdown", lambda it: max(result.slowdown for result in it.outcome.results), times
    ),
    "hot_factor": Quantity("The hot GPU's share", lambda it: it.result.job.hot_factor, times),
    "tp_at_edge": Quantity(
        "TP efficiency at the domain's edge", lambda it: it.tp_efficiency(past_the_edge=False), format_percent
    ),
    "tp_past_edge": Quantity(
        "TP efficiency past the edge", lambda it: it.tp_efficiency(past_the_edge=True), format_percent
    ),
    "step_time": Quantity("The plan's step", lambda it: it.plan.step.time_s, format_time),
    "tokens_per_s": Quantity("The plan's tokens per second", lambda it: it.plan.tokens_per_s, _roughly),
    "waiting": Quantity(
        "The share of a step that waits on links",
        lambda it: sum(it.plan.step.exposed_s.values()) / it.plan.step.time_s,
        format_percent,
    ),
}
