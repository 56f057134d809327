"""Searches the layouts that fit for those that finish a step soonest."""

import itertools
import math
from collections.abc import Iterator, Mapping
from heapq import heapify, heappop, heappush
from typing import NamedTuple

from msgspec.structs import replace

from nvexplorer.analysis.planner.calls import Call, stage_times_s, time_call
from nvexplorer.analysis.planner.compute import Compute, compute_of
from nvexplorer.analysis.planner.exchanges import Exchange, exchanges_of
from nvexplorer.analysis.planner.groups import RankPlacement, gpus_by_domain, working_gpus
from nvexplorer.analysis.planner.plans import ModelPlan, make_plan
from nvexplorer.analysis.planner.shard import Roofs, Shard
from nvexplorer.analysis.planner.steps import stages_of, step_of
from nvexplorer.document.planning.workload import Layout, Recompute, Workload
from nvexplorer.engine.traffic import Collective
from nvexplorer.hardware.parts import NETWORK, Family, Kind
from nvexplorer.hardware.topology import Topology
from nvexplorer.support.errors import InputError
from nvexplorer.support.progress import report
from nvexplorer.support.units import format_memory

MAX_TIMED = 500  # layouts that the engine sees
_MOST_CHUNKS = 16
_LEAST_CP_TOKENS = 4096  # of a sequence on each GPU; fewer leave attention too little to hide its ring behind
_EVERY_FAMILY = frozenset(Family)


class Ranking(NamedTuple):
    plans: list[ModelPlan]  # the fastest first
    note: str  # why there are none, or what was left untried


class _Lead(NamedTuple):
    """A layout, with a lower bound on its step. Ties go to fewer GPUs, and then to the plainer layout."""

    bound_s: float
    gpus: int
    order: int
    shard: Shard
    calls: Mapping[Exchange, Call] | None  # those simulated so far; None while only its degrees are chosen


def rank_layouts(topology: Topology, workload: Workload, count: int = 8, given: Layout | None = None) -> Ranking:
    """The fastest layouts that fit, by best-first search: only the layout with the least bound is ever refined.

    The first bound is compute alone. Next, traffic counts at nominal rates; then the engine times one exchange after
    another. Each set of degrees is listed once, with its best chunks, sharding and recomputation. If `given` has FSDP
    or recomputes, so does every layout.
    """
    workload.check()
    if not working_gpus(topology):
        raise InputError("This machine has no working GPU. Add or repair one.")
    search = _Search(topology, workload, (given or Layout()).suited_to(workload))
    orders = itertools.count()
    queue = [_Lead(search.compute_s(s), s.layout.gpus, next(orders), s, None) for s in search.all_degrees()]
    heapify(queue)
    best: dict[tuple[int, ...], ModelPlan] = {}
    note, timed = "", 0
    while queue and len(best) < count:
        lead = heappop(queue)
        shard, calls = lead.shard, lead.calls
        if (degrees := _listed_as(shard)) in best:
            continue
        report(f"Trying {shard.layout.label}", len(best) / count)
        try:
            if calls is None:
                for variant in search.fitting_variants(shard):
                    heappush(queue, _Lead(search.step_s(variant, {}), lead.gpus, next(orders), variant, {}))
            elif not calls and (timed := timed + 1) > MAX_TIMED:
                note = f"Only the {MAX_TIMED:,} most promising layouts were simulated."
            elif (more := search.with_one_more(shard, calls)) is not None:
                heappush(queue, lead._replace(bound_s=search.step_s(shard, more), calls=more))
            else:
                best[degrees] = make_plan(topology, workload, shard.layout)
        except InputError as error:
            note = note or f"Some layouts are left out, such as {shard.layout.label}. {error}"
    return Ranking(list(best.values()), note if timed else search.why_none_fits())


def _listed_as(shard: Shard) -> tuple[int, ...]:
    """For one sequence in inference more stages never help, so those layouts count as one."""
    layout = shard.layout
    stages = 0 if shard.sequences == 1 and not shard.workload.training else layout.pp
    return layout.tp, layout.cp, stages, layout.dp, layout.ep


class _Search:
    """Lists a workload's layouts on a machine, and bounds their steps."""

    def __init__(self, topology: Topology, workload: Workload, given: Layout) -> None:
        self._topology, self._workload, self._given = topology, workload, given
        self._computes: dict[tuple[object, ...], Compute] = {}
        self._leanest: Shard | None = None
        domains = gpus_by_domain(topology)
        self._gpus, self._domain_gpus = [gpu for domain in domains for gpu in domain], len(domains[0])
        self._gpu_bytes_per_s = max(topology.bytes_per_s(gpu, _EVERY_FAMILY) for gpu in domains[0])
        self._network_bytes_per_s = _network_bytes_per_s(topology, domains[0])

    def all_degrees(self) -> list[Shard]:
        """Every TP and EP, each PP that divides the layers or the GPUs, and as much DP as shortens the step."""
        topology, workload, model = self._topology, self._workload, self._workload.model
        first_of_each: dict[str, int] = {}
        for index, gpu in enumerate(self._gpus):
            first_of_each.setdefault(topology.device(gpu).part, index)
        parts = [topology.parts[part] for part in first_of_each]
        cp_degrees = [2**power for power in range(max(workload.new_tokens // _LEAST_CP_TOKENS, 1).bit_length())]
        shards, ep_degrees = [], model.ep_degrees
        for tp, cp in itertools.product(model.tp_degrees, cp_degrees):
            report("Listing layouts")
            groups = len(self._gpus) // (tp * cp)
            stages = (pp for pp in range(1, min(groups, model.layers) + 1) if not model.layers % pp or not groups % pp)
            for pp, ep in itertools.product(stages, ep_degrees):
                layout = replace(self._given, tp=tp, cp=cp, pp=pp, ep=ep, vp=1)
                if dp := _replicas(workload, groups // pp, layout.least_dp):
                    layout = replace(layout, dp=dp)
                    in_use = sum(first < layout.gpus for first in first_of_each.values())
                    shards.append(Shard(workload, layout, Roofs.of(parts[:in_use], workload)))
        return shards

    def fitting_variants(self, shard: Shard) -> Iterator[Shard]:
        """For each number of chunks, the least recomputation that fits, and with FSDP too if that needs less."""
        layout, training = shard.layout, self._workload.training
        recomputes = list(Recompute) if training and layout.recompute is Recompute.NOTHING else [layout.recompute]
        interleaves = training and 1 < layout.pp <= shard.micro_batches
        for vp in (vp for vp in range(1, _MOST_CHUNKS + 1 if interleaves else 2) if not shard.layers % vp):
            may_shard = training and layout.cp * layout.dp > 1 and (layout.pp == 1 or vp > 1)
            untried = recomputes
            for fsdp in sorted({layout.fsdp, layout.fsdp or may_shard}):
                for index, recompute in enumerate(untried):
                    variant = Shard(self._workload, replace(layout, vp=vp, fsdp=fsdp, recompute=recompute), shard.roofs)
                    if not self._leanest or sum(variant.memory) < sum(self._leanest.memory):
                        self._leanest = variant
                    if variant.fits:
                        yield variant
                        untried = untried[:index]
                        break

    def why_none_fits(self) -> str:
        assert self._leanest  # one GPU is always a layout
        layout, needed, roofs = self._leanest.layout, sum(self._leanest.memory), self._leanest.roofs
        return (
            f"No layout fits: the leanest ({layout.label}) needs {format_memory(needed)} per GPU, and there is "
            f"{format_memory(roofs.memory_bytes)}. Add GPUs, or lower the precision, batch or tokens."
        )

    def compute_s(self, shard: Shard) -> float:
        return shard.micro_batches * shard.layers * sum(self._compute(shard).layer)

    def step_s(self, shard: Shard, calls: Mapping[Exchange, Call]) -> float:
        layout = shard.layout
        times_s = {
            exchange: stage_times_s(exchange, calls[exchange], layout.pp)
            if exchange in calls
            else [self._nominal_call_s(exchange, layout)] * layout.pp
            for exchange in exchanges_of(shard)
        }
        return step_of(shard, stages_of(shard, self._compute(shard), times_s)).time_s

    def with_one_more(self, shard: Shard, calls: Mapping[Exchange, Call]) -> Mapping[Exchange, Call] | None:
        """Simulates the exchange that seems to take most of the step, and so moves the bound most, if any is left."""
        if not (left := [exchange for exchange in exchanges_of(shard) if exchange not in calls]):
            return None
        exchange = max(left, key=lambda e: e.calls_a_step(shard) * self._nominal_call_s(e, shard.layout))
        groups = RankPlacement.on(self._topology, shard.layout).strided(exchange.ranks, exchange.stride)
        return {**calls, exchange: time_call(self._topology, exchange, groups, self._workload)}

    def _compute(self, shard: Shard) -> Compute:
        layout = shard.layout
        key = layout.tp, layout.cp, layout.ep, layout.recompute, shard.micro_batch, shard.roofs
        if key not in self._computes:
            self._computes[key] = compute_of(shard)
        return self._computes[key]

    def _nominal_call_s(self, exchange: Exchange, layout: Layout) -> float:
        """What a GPU must send or receive, over its links; or what must leave the first domain, over its NICs."""
        ranks, size_bytes = exchange.ranks, exchange.size_bytes
        moved = 1 if exchange.collective is Collective.SENDRECV else (ranks - 1) / ranks
        time_s = size_bytes * moved / (self._gpu_bytes_per_s or math.inf)
        block = math.lcm(layout.tp, layout.ep)
        in_use = min(layout.gpus, self._domain_gpus // block * block or self._domain_gpus // layout.tp * layout.tp)
        together = math.ceil(self._domain_gpus / exchange.stride)  # the most of a group that one domain holds
        if together < ranks:
            leaving = 1 if exchange.collective is Collective.SENDRECV else (ranks - together) / ranks
            senders = in_use if exchange.collective is Collective.ALLTOALL else in_use / together
            time_s = max(time_s, senders * size_bytes * leaving / self._network_bytes_per_s)
        return time_s


def _network_bytes_per_s(topology: Topology, domain: tuple[str, ...]) -> float:
    """The most that can leave a domain. There is no such bound where it shares a host with other GPUs."""
    gpus = set(domain)
    devices = [name for host in topology.hosts if not gpus.isdisjoint(host) for name in host]
    if any(topology.kind(name) is Kind.GPU and name not in gpus for name in devices):
        return math.inf
    return sum(topology.bytes_per_s(name, NETWORK) for name in devices) or math.inf


def _replicas(workload: Workload, most: int, multiple: int) -> int:
    """The DP degree: the smallest `multiple` that gives each replica as few sequences as `most` would, or 0."""
    if not (most := most // multiple * multiple):
        return 0
    return math.ceil(workload.batch / math.ceil(workload.batch / most) / multiple) * multiple
