"""Reads a schedule as steps that move chunks: to teach, and to prove that every rank ends with the right data."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from nvexplorer.engine.algorithms.schedule import Chunks, Sends
from nvexplorer.engine.outcome import JobResult
from nvexplorer.engine.routing.cache import route_cache_of
from nvexplorer.engine.run.plan import Plan, plans_for
from nvexplorer.engine.traffic import Traffic
from nvexplorer.hardware.topology import Topology
from nvexplorer.support.arrays import Floats, Ints
from nvexplorer.support.errors import InputError
from nvexplorer.support.units import counted

MAX_STEP_RANKS = 16

Holding = tuple[frozenset[int], ...]  # for each chunk, the ranks whose data is in it; none if it is not held


@dataclass(frozen=True, eq=False)
class Transfer:
    """With NVLS one end is a switch, which stands for all the switches of its node."""

    source: str
    target: str
    chunks: Chunks  # indices into the source's holding
    lands_in: Chunks  # indices into the target's, which differ from `chunks` only in an all-to-all
    reduces: bool
    size_bytes: float
    lanes: Ints
    weights: Floats  # the share of the bytes that each lane carries


@dataclass(frozen=True, eq=False)
class Step:
    phase: str
    caption: str
    transfers: tuple[Transfer, ...]
    holdings: Mapping[str, Holding]  # after the step, by rank id
    time_s: float  # a moment of the timeline inside this step

    def __repr__(self) -> str:
        return f"<Step: {self.phase}, {counted(len(self.transfers), 'transfer')}>"


def steps_of(topology: Topology, result: JobResult, traffic: Traffic, ring: int = 0) -> tuple[Step, ...]:
    """The state before anything moves, then every step, for the share of the data that one ring carries.

    `ring` is an index into `result.rings`. Trees and hierarchies also run in channels, which it counts in the same way.
    """
    if len(result.job.ranks) > MAX_STEP_RANKS:
        count = len(result.job.ranks)
        raise InputError(
            f"Steps are shown for at most {MAX_STEP_RANKS} GPUs, and this job has {count:,}. Choose fewer."
        )
    plan = plan_of(topology, result, traffic)
    if not 0 <= ring < plan.channel_count:
        raise InputError(f"There is no ring {ring}: this job has {counted(plan.channel_count, 'ring')}, from 0.")
    with plan.comm.router.cache.turn(topology):
        return tuple(_steps(plan, result, ring, switches_of(topology, plan)))


def plan_of(topology: Topology, result: JobResult, traffic: Traffic) -> Plan:
    """The plan that a result came from."""
    cache = route_cache_of(topology)
    with cache.turn(topology):
        return next(plan for plan in plans_for(cache, result.job, traffic) if plan.algorithm is result.algorithm)


def switches_of(topology: Topology, plan: Plan) -> list[tuple[str, ...]]:
    """The ids of the switches that add as one: those of each node with NVLS, and then the network's with SHARP."""
    comm, cache = plan.comm, plan.comm.router.cache
    groups = [(cache.scale_up, node) for node in comm.nodes if plan.schedule.in_switch]
    devices = topology.devices
    with cache.turn(topology):
        if plan.schedule.in_network:
            groups.append((cache.hosts.network(comm.router.options.gpudirect_rdma), comm.gateways[0].ravel()))
        wired = [
            {one for gpu in comm.devices[ranks].tolist() for one in graph.attachment(gpu)} for graph, ranks in groups
        ]
    return [tuple(devices[switch].id for switch in sorted(group) if switch < len(devices)) for group in wired]


def _steps(plan: Plan, result: JobResult, channel: int, switches: list[tuple[str, ...]]) -> Iterator[Step]:
    schedule, ranks = plan.schedule, result.job.ranks
    chunks = range(schedule.chunk_count)
    start = [
        [frozenset([rank] if schedule.held is None or chunk in schedule.held(rank) else []) for chunk in chunks]
        for rank in range(len(ranks))
    ]
    state = [*map(list, start), *([frozenset[int]() for _ in chunks] for _ in switches)]
    names = (*ranks, *(group[0] for group in switches))

    def holdings() -> dict[str, Holding]:
        return {name: tuple(state[rank]) for rank, name in enumerate(ranks)}

    yield Step("start", opening_of(plan), (), holdings(), result.start_s)
    for stage, phase in zip(schedule.stages, result.phases, strict=True):
        done = 0
        for sends in stage.sends:
            for step in range(sends.step_count):
                moves = list(_moves(sends, step, channel))
                # An all-to-all reads a send buffer that it never writes, so what arrives cannot be sent on.
                _apply(sends, moves, start if sends.lands_in else [*map(list, state)], state)
                count = f" ({step + 1} of {sends.step_count})" if sends.step_count > 1 else ""
                time_s = phase.start_s + (phase.end_s - phase.start_s) * (done + 0.5) / phase.steps
                transfers = tuple(_transfer(plan, names, result.job.size_bytes, sends, *move) for move in moves)
                yield Step(sends.phase, f"{sends.caption}{count}.", transfers, holdings(), time_s)
                done += 1


def opening_of(plan: Plan) -> str:
    count = plan.schedule.chunk_count
    if plan.schedule.held is None:
        return "Every GPU starts with its own data" + (f", cut into {count} chunks." if count > 1 else ".")
    if plan.schedule.held(1):
        return "Every GPU starts with only its own chunk."
    return f"Only {plan.comm.name(0)} has the data at first."


def _moves(sends: Sends, step: int, channel: int) -> Iterator[tuple[int, Chunks, Chunks]]:
    """The edges that send in this step, with their chunks and where these land."""
    for edge in range(len(sends.sources)):
        edge_step = step - (0 if sends.first_steps is None else int(sends.first_steps[edge]))
        if 0 <= edge_step < sends.repeats and (sends.channels is None or sends.channels[edge] == channel):
            chunks = sends.chunks(edge, edge_step)
            yield edge, chunks, sends.lands_in(edge) if sends.lands_in else chunks


def _apply(
    sends: Sends,
    moves: list[tuple[int, Chunks, Chunks]],
    before: list[list[frozenset[int]]],
    state: list[list[frozenset[int]]],
) -> None:
    for edge, chunks, lands_in in moves:
        source, target = int(sends.sources[edge]), int(sends.targets[edge])
        for chunk, index in zip(chunks, lands_in, strict=True):
            state[target][index] = before[source][chunk] | (state[target][index] if sends.reduces else frozenset())


def _transfer(
    plan: Plan, names: tuple[str, ...], size_bytes: int, sends: Sends, edge: int, chunks: Chunks, lands_in: Chunks
) -> Transfer:
    cache = plan.comm.router.cache
    path = cache.legs.joined(sends.routes.legs[edge].tolist())
    lanes = sorted(lane for lane in path if lane < cache.resources.lane_count)
    return Transfer(
        source=names[sends.sources[edge]],
        target=names[sends.targets[edge]],
        chunks=chunks,
        lands_in=lands_in,
        reduces=sends.reduces,
        size_bytes=float(sends.shares[edge]) * size_bytes,
        lanes=np.array(lanes, np.intp),
        weights=np.array([path[lane] for lane in lanes]),
    )
