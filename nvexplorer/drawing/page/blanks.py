"""Fills the blanks in a slide's words from the wiring and the engine: `{time}`, `{ring.busbw}`, `{time/healthy.time}`.

A word before a dot asks for the figure of a variant: another algorithm, collective or system, or the machine mended.
Braces round anything unknown are left as they are.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache

from msgspec import structs

from nvexplorer.analysis.facts.summary import Facts, facts
from nvexplorer.analysis.planner.example import example_curve
from nvexplorer.document.files.references import with_topology
from nvexplorer.document.files.systems import load_system, systems
from nvexplorer.document.model import Document
from nvexplorer.engine.outcome import JobResult, Outcome
from nvexplorer.engine.simulate import simulate
from nvexplorer.engine.traffic import Algorithm, Collective, Traffic
from nvexplorer.hardware.faults import restore_all
from nvexplorer.hardware.parts import SCALE_UP, Family
from nvexplorer.hardware.topology import Topology
from nvexplorer.support.errors import InputError
from nvexplorer.support.units import format_memory, format_number, format_percent, format_rate, format_size, format_time

_BLANK = re.compile(r"\{([\w.-]{1,80})(?:/([\w.-]{1,80}))?(%?)\}")
_NO_VALUE = "–"


@lru_cache(maxsize=32)
def outcome_of(topology: Topology, traffic: Traffic) -> Outcome:
    """Cached, because a talk asks for the same run on its slide, in its notes and in its thumbnail."""
    outcome = simulate(topology, traffic)
    outcome.timeline.bytes_until(0.0)  # builds the timeline's tables here, not in the first frame
    return outcome


@dataclass(frozen=True)
class _Figures:
    machine: Document
    run: Callable[[Topology, Traffic], Outcome] = outcome_of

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

    def rate(self, family: Family) -> float:
        return max(self.known.rate(gpu, {family}) for gpu in self.machine.topology.gpus)

    def tp_efficiency(self, past_the_edge: bool) -> float:
        plan, points = example_curve(self.machine.topology)
        return [point.efficiency for point in points if point.tp >= plan.layout.tp][past_the_edge]

    @property
    def sent_bytes(self) -> float:
        """The bytes that the job's first rank sends."""
        topology, gpu = self.machine.topology, self.result.job.ranks[0]
        lanes = [2 * index + (topology.links[index].b == gpu) for index in topology.links_at[gpu]]
        return round(float(self.outcome.timeline.total_bytes[lanes].sum()))


def _whole(value: float) -> str:
    return f"{value:,.0f}"


def _times(value: float) -> str:
    return f"{value:.2g}×" if value < 9.95 else f"{value:,.0f}×"


FIGURES: dict[str, tuple[Callable[[_Figures], float], Callable[[float], str]]] = {
    "year": (lambda run: run.machine.about.year or 0, lambda year: f"{year:.0f}"),
    "gpus": (lambda run: run.known.gpus, _whole),
    "nodes": (lambda run: len(run.machine.topology.nodes), _whole),
    "domain_gpus": (lambda run: run.known.domain_gpus, _whole),
    "switches": (lambda run: run.known.switches, _whole),
    "links": (lambda run: max(run.link_counts), _whole),
    "fewest_links": (lambda run: min(run.link_counts), _whole),
    "all_links": (lambda run: sum(run.link_counts), _whole),
    "link_rate": (lambda run: max(run.known.gpu_bytes_per_s) / max(run.link_counts), format_rate),
    "gpu_rate": (lambda run: max(run.known.gpu_bytes_per_s), format_rate),
    "gpu_rate_both_ways": (lambda run: 2 * max(run.known.gpu_bytes_per_s), format_rate),
    "aggregate": (lambda run: run.known.aggregate_bytes_per_s, format_rate),
    "aggregate_both_ways": (lambda run: 2 * run.known.aggregate_bytes_per_s, format_rate),
    "bisection": (lambda run: run.known.bisection_bytes_per_s, format_rate),
    "pcie_rate": (lambda run: run.rate(Family.PCIE), format_rate),
    "c2c_rate": (lambda run: run.rate(Family.C2C), format_rate),
    "network_rate": (lambda run: run.known.network_bytes_per_s, format_rate),
    "memory": (lambda run: run.known.nominal_domain_memory_bytes, format_memory),
    "cpu_memory": (lambda run: run.known.coherent_cpu_memory_bytes, format_memory),
    "flops": (
        lambda run: max(run.machine.topology.part(gpu).dense_16_bit_flops for gpu in run.machine.topology.gpus),
        lambda flops: f"{format_number(flops / 1e12)} TFLOPS",
    ),
    "size": (lambda run: run.result.job.size_bytes, format_size),
    "time": (lambda run: run.outcome.timeline.duration_s, format_time),
    "busbw": (lambda run: run.result.busbw_bytes_per_s, format_rate),
    "algbw": (lambda run: run.result.algbw_bytes_per_s, format_rate),
    "sent": (lambda run: run.sent_bytes, format_size),
    "ranks": (lambda run: len(run.result.job.ranks), _whole),
    "rings": (lambda run: len(run.result.rings), _whole),
    "steps": (lambda run: sum(phase.steps for phase in run.result.phases), _whole),
    "phase_steps": (lambda run: run.result.phases[0].steps, _whole),
    "slowdown": (lambda run: max(result.slowdown for result in run.outcome.results), _times),
    "hot_factor": (lambda run: run.result.job.hot_factor, _times),
    "tp_at_edge": (lambda run: run.tp_efficiency(past_the_edge=False), format_percent),
    "tp_past_edge": (lambda run: run.tp_efficiency(past_the_edge=True), format_percent),
}


def filled(text: str, machine: Document, run: Callable[[Topology, Traffic], Outcome] = outcome_of) -> str:
    def fill(blank: re.Match[str]) -> str:
        paths = [path.split(".") for path in blank.groups()[:2] if path]
        if not all(_is_known(path) for path in paths):
            return blank[0]
        try:
            subjects = [_Figures(_varied(machine, path[:-1]), run) for path in paths]
            if paths[0][-1] == "why":
                return subjects[0].result.why
            values = [FIGURES[path[-1]][0](subject) for path, subject in zip(paths, subjects, strict=True)]
            if len(values) == 1:
                return FIGURES[paths[0][-1]][1](values[0])
            return (format_percent if blank[3] else _times)(values[0] / values[1])
        except (InputError, ArithmeticError, ValueError, LookupError):  # this machine has no such figure
            return _NO_VALUE

    return _BLANK.sub(fill, text)


def _is_known(path: list[str]) -> bool:
    variants = {"healthy", "even", *Algorithm, *Collective, *(system.id for system in systems())}
    return (path[-1] in FIGURES or path[-1] == "why") and variants.issuperset(path[:-1])


def _varied(machine: Document, variants: list[str]) -> Document:
    for variant in variants:
        if variant == "healthy":
            machine = replace(machine, topology=_mended(machine.topology))
        elif variant == "even":
            machine = _with_jobs(machine, hot_gpu="", skew=0.0)
        elif variant in list(Algorithm):
            machine = _with_jobs(machine, algorithm=Algorithm(variant))
        elif variant in list(Collective):
            machine = _with_jobs(machine, collective=Collective(variant), algorithm=Algorithm.AUTO)
        else:
            system = load_system(variant)
            machine = replace(with_topology(machine, system.topology), about=system.about)
    return machine


def _with_jobs(machine: Document, **changes: object) -> Document:
    jobs = tuple(structs.replace(job, **changes) for job in machine.traffic.jobs)
    return replace(machine, scenarios=(structs.replace(machine.traffic, jobs=jobs),), active_scenario=0)


_mended = lru_cache(maxsize=4)(restore_all)
