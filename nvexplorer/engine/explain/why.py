"""Says why a job took as long as it did: one plain line, and the detail behind it."""

from typing import NamedTuple

from nvexplorer.engine.explain.contention import Contention
from nvexplorer.engine.explain.culprits import THROUGH_THE_HOST, Blame, Culprits
from nvexplorer.engine.explain.formula import NEGLIGIBLE
from nvexplorer.engine.routing.cache import RouteCache
from nvexplorer.engine.routing.router import PathKind
from nvexplorer.engine.run.scheduler import PlannedJob
from nvexplorer.engine.timeline import Timeline
from nvexplorer.engine.traffic import Collective, Protocol, Traffic, bus_factor
from nvexplorer.hardware.parts import NETWORK, SCALE_UP, Family, Kind
from nvexplorer.support.caching import cached_property
from nvexplorer.support.units import (
    capitalised,
    counted,
    format_percent,
    format_rate,
    format_rate_range,
    format_size,
    format_time,
    listed,
)

NOTICEABLE_SLOWDOWN = 1.005
_LINKS_ARE_THE_LIMIT = 1 / 1.1  # when they alone need this share of the streaming time


class Why(NamedTuple):
    line: str
    detail: tuple[str, ...]
    links: tuple[int, ...]  # those that the line blames


class Explainer:
    def __init__(self, cache: RouteCache, traffic: Traffic, planned_jobs: list[PlannedJob], timeline: Timeline) -> None:
        self._cache, self._traffic, self._planned_jobs, self._timeline = cache, traffic, planned_jobs, timeline
        self._culprits = Culprits(cache.resources)

    def explain(self, index: int, time_s: float) -> Why:
        planned = self._planned_jobs[index]
        alone_s = sum(planned.alone_s)
        if time_s > alone_s * NOTICEABLE_SLOWDOWN and (contested := self._contention.of(index)):
            limit, others = contested
            names = listed([self._names[other] for other in others.tolist()])
            words = f"takes {time_s / alone_s:.2f} times as long as alone, because it shares {limit.name} with {names}"
            cause, detail = Blame(words, limit.links), [f"Alone it takes {format_time(alone_s)}."]
        elif planned.cost.latency_s > alone_s / 2:
            cause = _latency_bound(planned)
            detail = [f"The links need only {format_time(sum(planned.bare_s))} for the bytes."]
        else:
            cause = self._culprits.of(planned) or _too_small(planned) or Blame(_pace(planned), planned.limit.links)
            detail = [_busiest(planned), _bound(planned)]
        sentences = tuple(filter(None, [*detail, _relays(planned)]))
        return Why(f"{_opening(cause.words)}.", sentences, cause.links)

    @cached_property
    def _contention(self) -> Contention:
        return Contention(self._cache, self._planned_jobs, self._timeline)

    @cached_property
    def _names(self) -> list[str]:
        return [f'"{job.name}"' if job.name else f"job {index + 1}" for index, job in enumerate(self._traffic.jobs)]


def _opening(words: str) -> str:
    """With a capital, unless the first word has its own, as xGMI does."""
    return capitalised(words) if words.partition(" ")[0].islower() else words


def _latency_bound(planned: PlannedJob) -> Blame:
    hops = round(sum(sum(stage.hops) for stage in planned.plan.profile.stages))
    steps = f"{counted(hops, 'hop')}{' in a row' if hops > 1 else ''}"
    return Blame(f"latency-bound: starting up and {steps} take {format_time(planned.cost.latency_s)}", ())


def _too_small(planned: PlannedJob) -> Blame | None:
    share = float(planned.cost.latency_s + planned.cost.ramp_s) / sum(planned.alone_s)
    words = f"too small for full speed: latency and pipeline fill take {format_percent(share)} of the time"
    return Blame(words, planned.limit.links) if share > 1 / 2 else None


def _pace(planned: PlannedJob) -> str:
    """What limits a job on which nothing is amiss."""
    limit, plan = planned.limit, planned.plan
    resources, rate = plan.comm.resources, format_rate(limit.nominal_bytes_per_s)
    sets = f"{'set' if limit.is_plural else 'sets'} the pace"
    if not limit.links:
        return f"{limit.name} {sets}, at {rate}; the links could carry more"
    family = resources.families[limit.links[0]]
    if family not in SCALE_UP | NETWORK and _leaves_the_fabric(planned):
        fabric = resources.families[int(resources.between_gpus.argmax()) // 2].label
        return f"{fabric} does not join all of these GPUs, so {_host_links(planned, family)} the pace"
    if sum(planned.bare_s) / float(sum(planned.cost.stream_s)) <= _LINKS_ARE_THE_LIMIT:
        if plan.profile.in_switch and family in SCALE_UP:
            return "the switches do the adding and set the pace, so the links have room to spare"
        return f"the pace is set by {_gpu_limit(planned)}, not by the links"
    shared = f", shared by {limit.flows:,} transfers" if plan.spec.point_to_point and limit.flows > 1 else ""
    if limit.is_local:
        if limit.is_plural:
            rate = f"{format_rate(limit.total_bytes_per_s)} in all" if limit.total_bytes_per_s else f"{rate} each"
        return f"{limit.name} {sets}, at {rate}{shared}"
    kinds = {resources.kinds[end] for end in resources.topology.ends[limit.links[0]].tolist()}
    if family in NETWORK and Kind.NIC in kinds:
        return f"the network sets the pace, at {rate} per NIC{_against_the_fabric(planned)}"
    if family in SCALE_UP and Kind.GPU in kinds and (Kind.SWITCH in kinds or not shared):
        topology, gpus = resources.topology, {limit.gpus[0], *plan.comm.devices[resources.is_gpu[plan.comm.devices]]}
        rates = {topology.bytes_per_s(topology.devices[gpu].id, SCALE_UP) for gpu in gpus} - {0.0}
        have = "each GPU has" if len(rates) == 1 else "the GPUs have"
        return f"{family.label} sets the pace: {have} {format_rate_range(rates)} each way"
    if family in NETWORK or kinds == {Kind.SWITCH}:
        return f"the uplinks between switches set the pace, at {rate} each{shared}"
    return f"{_host_links(planned, family)} the pace, at {rate} per link{shared}"


def _leaves_the_fabric(planned: PlannedJob) -> bool:
    kinds = planned.plan.path_kinds
    return planned.job.collective is not Collective.COPY and PathKind.NVL in kinds and bool(kinds & THROUGH_THE_HOST)


def _host_links(planned: PlannedJob, family: Family) -> str:
    """A subject and its verb: a link by name, or many by their family."""
    if len(planned.limit.links) == 1:
        return f"{planned.limit.name} {'set' if planned.limit.is_plural else 'sets'}"
    return "the links between the CPUs set" if family is Family.SOCKET else f"{family.label} sets"


def _against_the_fabric(planned: PlannedJob) -> str:
    rate = planned.plan.profile.gpu_bytes_per_s
    return f", against {format_rate(rate)} per GPU inside a node" if rate else ""


def _gpu_limit(planned: PlannedJob) -> str:
    profile = planned.plan.profile
    if profile.in_switch:
        return "the rate of the channels that NCCL runs" if profile.network else "in-switch reduction"
    if planned.protocol is Protocol.LL:
        return f"how fast a GPU can send with {planned.protocol.label}"
    if profile.staged and profile.stages[planned.slowest_stage].on_pcie:
        return "staging in host memory"
    return planned.plan.spec.gpu_limit


def _busiest(planned: PlannedJob) -> str:
    limit, plan = planned.limit, planned.plan
    heads = plan.schedule.chunk_count
    only_heads = plan.schedule.in_switch and len(plan.comm.nodes) == 1 and len(limit.gpus) == heads < plan.comm.size
    owners = ", which own the slices of the sum" if only_heads else ""
    during = f" in the {plan.loads[planned.slowest_stage].stage.name}" if len(plan.loads) > 1 else ""
    rings = f", for {limit.flows} of the {len(plan.rings)} rings" if len(plan.rings) > limit.flows else ""
    carried = format_size(limit.carried * planned.job.size_bytes)
    return f"The most work falls on {limit.name}{owners}: {limit.carries} {carried}{during}{rings}."


def _relays(planned: PlannedJob) -> str:
    is_relayed = PathKind.NVB in planned.plan.path_kinds
    return "Where there is no direct link, a GPU in between relays the bytes." if is_relayed else ""


def _bound(planned: PlannedJob) -> str:
    """No machine reaches the bound, so the gap is put down to its causes, and never given as a score."""
    job = planned.job
    bound = format_rate(job.size_bytes / planned.bound_s * bus_factor(job.collective, len(job.ranks)))
    bound += "" if job.collective is Collective.COPY else " of bus bandwidth"
    if planned.plan.schedule.rings and planned.plan.comm.rings_are_sampled:
        return f"The rings found would allow {bound} with no overhead. Not all were tried, so better ones may exist."
    if planned.bound_s / sum(planned.alone_s) > 1 - NEGLIGIBLE:
        return f"It runs at the wiring's bound of {bound}."
    if planned.ideal:
        return f"The busiest links alone would allow {bound}, but they are not kept full throughout."
    return f"With no overhead at all the wiring would allow {bound}, which no real machine reaches."
