"""Turns a job into plans, one for each algorithm worth trying. A plan holds for every size, and is cached."""

from collections.abc import Callable, Hashable
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from nvexplorer.engine.algorithms.communicator import Communicator
from nvexplorer.engine.algorithms.flows import Load, usage_of
from nvexplorer.engine.algorithms.schedule import Schedule
from nvexplorer.engine.algorithms.table import ALGORITHMS
from nvexplorer.engine.calibration import calibration
from nvexplorer.engine.routing.cache import RouteCache
from nvexplorer.engine.routing.router import PathKind, RouteOptions, Router
from nvexplorer.engine.run.bottleneck import Limit, busiest, limit_of
from nvexplorer.engine.run.costs import Cost, CostModel, ideal_costs, realistic_costs
from nvexplorer.engine.run.profile import Profile, profile_of
from nvexplorer.engine.solver import events
from nvexplorer.engine.solver.sparse import ROUNDING
from nvexplorer.engine.traffic import Algorithm, Collective, Job, Protocol, Traffic
from nvexplorer.hardware.lookups import abilities
from nvexplorer.support.arrays import Floats
from nvexplorer.support.caching import cached_property
from nvexplorer.support.errors import InputError

_KEPT_EDGES = 2_000_000  # in one machine's cached plans, at about 100 bytes each
_OVERHEAD_EDGES = 1_000  # the memory of a job's plans apart from their edges
_DIRECT_EDGE_WEIGHT = 5  # an edge that is a flow of its own keeps a rate for each of many segments


class Solved(NamedTuple):
    """A stage run alone on the bare links, for one byte of the job's size."""

    times_s: Floats
    progress: events.Progress
    rates: Floats  # a row for each segment, a column for each of the load's resources


class Plan:
    """A job's schedule with one algorithm, and all that follows from it. It holds for every size."""

    def __init__(self, comm: Communicator, collective: Collective, algorithm: Algorithm, schedule: Schedule) -> None:
        self.comm, self.collective, self.algorithm, self.schedule = comm, collective, algorithm, schedule
        self.spec = ALGORITHMS[algorithm]
        self._cache = comm.router.cache
        memories = list(map(comm.resources.memory_of, comm.devices.tolist())) if collective is Collective.COPY else []
        self.loads = [Load(self._cache, stage, memories) for stage in schedule.stages]
        self.edge_count = sum(len(sends.sources) for stage in schedule.stages for sends in stage.sends)
        self._solved: dict[bool, list[Solved]] = {}
        self._cost_models: dict[tuple[Protocol, bool, bool], CostModel] = {}
        self._limits: dict[tuple[int, bool], Limit] = {}
        self._limits_named_for: object = None

    @property
    def channel_count(self) -> int:
        return len(self.loads[0].sizes) if self.loads[0].pipelined else 1

    @cached_property
    def rings(self) -> tuple[tuple[str, ...], ...]:
        ids = np.array(
            [self.comm.resources.topology.devices[device].id for device in self.comm.devices.tolist()], object
        )
        return tuple(tuple(ids[order].tolist()) for order in self.schedule.rings)

    @cached_property
    def path_kinds(self) -> set[PathKind]:
        kinds_by_sends = (
            np.flatnonzero(np.bincount(s.routes.kinds)) for stage in self.schedule.stages for s in stage.sends
        )
        return {PathKind(kind) for kinds in kinds_by_sends for kind in kinds.tolist()}

    @cached_property
    def profile(self) -> Profile:
        return self._profile_at(self.comm.resources.capacity_bytes_per_s)

    @cached_property
    def expected(self) -> Profile:
        """The profile as NCCL sees it, knowing of no slow link. It chooses by this one."""
        resources = self.comm.resources
        return self._profile_at(resources.planned_bytes_per_s) if resources.has_slow_links else self.profile

    def _profile_at(self, rates: Floats) -> Profile:
        return profile_of(self.comm, self.collective, self.spec, self.schedule, self.loads, rates)

    @property
    def through_host(self) -> bool:
        return any(PathKind.PIX <= kind <= PathKind.SYS for kind in self.path_kinds)

    def protocols(self, wanted: Protocol) -> list[Protocol]:
        """The protocols worth trying. LL128 relies on NVLink writing 128 bytes atomically."""
        if self.schedule.in_switch or self.schedule.in_network or self.collective is Collective.COPY:
            usable, reason = [Protocol.SIMPLE], "NVLS, SHARP and copies use only the Simple protocol"
        elif self.spec.point_to_point:
            usable, reason = [Protocol.SIMPLE, Protocol.LL], "direct sends use only LL and Simple"
        elif not abilities(self.profile.generation).ll128 or any(stage.hops[1] for stage in self.profile.stages):
            usable = [Protocol.SIMPLE, Protocol.LL]
            reason = "it needs Volta or later, and NVLink between the GPUs of a node"
        else:
            usable, reason = [Protocol.SIMPLE, Protocol.LL128, Protocol.LL], ""
        if wanted is not Protocol.AUTO and wanted not in usable:
            raise InputError(f"{wanted.label} cannot run here: {reason}. Choose another protocol, or auto.")
        return usable if wanted is Protocol.AUTO else [wanted]

    def cost(self, size_bytes: float, protocol: Protocol, ideal: bool, *, expected: bool = False) -> Cost:
        if (key := (protocol, ideal, expected)) not in self._cost_models:
            cost_model = ideal_costs if ideal else realistic_costs
            self._cost_models[key] = cost_model(self.expected if expected else self.profile, protocol, calibration())
        return self._cost_models[key].at(size_bytes)

    def limit(self, stage: int, ideal: bool) -> Limit:
        if (devices := self.comm.resources.named_devices) is not self._limits_named_for:  # a limit names devices
            self._limits, self._limits_named_for = {}, devices
        if (stage, ideal) not in self._limits:
            load = self.loads[stage]
            fullest = busiest(load.resources, load.totals / usable_capacity(self._cache, ideal)[load.resources])
            self._limits[stage, ideal] = limit_of(self.comm.resources, load, fullest)
        return self._limits[stage, ideal]

    def solved(self, ideal: bool) -> list[Solved]:
        if ideal not in self._solved:
            capacity = usable_capacity(self._cache, ideal)
            stages = []
            for load in self.loads:
                times_s, (progress,) = events.run(usage_of([load], capacity), capacity, [events.Batch(load.sizes)])
                stages.append(
                    Solved(times_s, progress, load.resource_rates(load.flows, progress.rates, progress.class_of))
                )
            self._solved[ideal] = stages
        return self._solved[ideal]


def usable_capacity(cache: RouteCache, ideal: bool) -> Floats:
    """What each resource carries, after packet headers and flow control in realistic mode."""
    resources = cache.resources
    if ideal:
        return resources.capacity_bytes_per_s
    names, kinds = resources.resource_kinds
    capacity: Floats = (
        np.array([calibration().of("efficiency", name) for name in names])[kinds] * resources.capacity_bytes_per_s
    )
    return capacity


def plans_for(cache: RouteCache, job: Job, traffic: Traffic) -> list[Plan]:
    """`job` has its ranks resolved. The plans used longest ago are dropped when the cache is full."""
    options = RouteOptions.of(traffic)
    key = replace(job, size_bytes=1, protocol=Protocol.AUTO, name="", start_s=0.0, after=None), options
    kept: _KeptPlans = cache.plans.setdefault("kept", _KeptPlans())
    return kept.get(key, lambda: _build(cache, job, options))


class _KeptPlans:
    def __init__(self) -> None:
        self._plans: dict[Hashable, list[Plan]] = {}  # those used last come last
        self._edges = 0

    def get(self, key: Hashable, build: Callable[[], list[Plan]]) -> list[Plan]:
        if (plans := self._plans.pop(key, None)) is None:
            plans = build()
            self._edges += _size_in_edges(plans)
            while self._edges > _KEPT_EDGES and self._plans:
                self._edges -= _size_in_edges(self._plans.pop(next(iter(self._plans))))
        self._plans[key] = plans
        return plans


def _size_in_edges(plans: list[Plan]) -> int:
    weights = (1 if plan.loads[0].pipelined else _DIRECT_EDGE_WEIGHT for plan in plans)
    return _OVERHEAD_EDGES + sum(plan.edge_count * weight for plan, weight in zip(plans, weights, strict=True))


def _build(cache: RouteCache, job: Job, options: RouteOptions) -> list[Plan]:
    resources = cache.resources
    devices = resources.device_indices(job.ranks)
    router = Router(cache, options, None if job.collective is Collective.COPY else devices)
    comm = Communicator(router, devices, single_ring=job.single_ring)

    def plan(algorithm: Algorithm) -> Plan:
        return Plan(comm, job.collective, algorithm, ALGORITHMS[algorithm].build(comm, job))

    if job.algorithm is not Algorithm.AUTO:
        return [plan(job.algorithm)]
    plans, refusals = [], []
    for algorithm in _automatic(comm, job):
        try:
            plans.append(plan(algorithm))
        except InputError as refusal:
            refusals.append(str(refusal))  # the error itself would keep the callers' frames alive
    if not plans:
        raise InputError(refusals[0])
    if len(comm.nodes) > 1:
        return plans
    if plans[0].path_kinds != {PathKind.NVL}:
        return plans[:1]
    # In one node NCCL rates its chain at half of its ring, even where the chain skips the ring's narrowest edge.
    ring_s = plans[0].expected.bound_s * (1 - ROUNDING)
    return [one for one in plans if not one.spec.tree_shaped or one.expected.bound_s >= ring_s]


def _automatic(comm: Communicator, job: Job) -> list[Algorithm]:
    """The algorithms that auto tries."""
    offered = [algorithm for algorithm, spec in ALGORITHMS.items() if job.collective in spec.collectives]
    if job.single_ring and Algorithm.RING in offered:
        return [Algorithm.RING]
    return [algorithm for algorithm in offered if ALGORITHMS[algorithm].auto_tries(comm, job.collective)]
