"""NVLS: the NVLink switches add and multicast, so each GPU sends and receives its buffer about once.

Each head rank owns a slice. It reads the slice's sum from the switches, then writes it once for them to multicast.
Across nodes the heads first exchange their slices over a double binary tree, as NCCL's NVLSTree does, or
through InfiniBand switches that add.
"""

from collections.abc import Callable
from enum import IntEnum
from functools import partial

import numpy as np

from nvexplorer.engine.algorithms.communicator import Communicator
from nvexplorer.engine.algorithms.schedule import Chunks, Schedule, Sends, Stage
from nvexplorer.engine.algorithms.sharp import in_network
from nvexplorer.engine.algorithms.tree import between_nodes
from nvexplorer.engine.routing.legs import blend, union
from nvexplorer.engine.routing.router import PathKind, Routes
from nvexplorer.engine.traffic import Collective, Job
from nvexplorer.support.arrays import Ints
from nvexplorer.support.errors import InputError
from nvexplorer.support.progress import report

MAX_HEADS = 32
_HALF_HOP = 0.5  # a hop runs from GPU to GPU, and these sends end or start at a switch


class _Way(IntEnum):
    """The four transfers between a GPU and its switches."""

    UP_TO_ADD = 0
    SUM_DOWN = 1
    UP_TO_MULTICAST = 2
    COPY_DOWN = 3


def obstacle(comm: Communicator, collective: Collective) -> str:
    """Why the switches cannot do this collective, or nothing if they can."""
    resources, graph = comm.resources, comm.router.cache.scale_up
    if not comm.router.options.peer_access:
        return "peer access is off"
    for node in comm.nodes:
        first = int(comm.devices[node[0]])
        for device in sorted({graph.class_of(gpu): gpu for gpu in comm.devices[node][::-1].tolist()}.values()):
            switches = [switch for switch in graph.attachment(device) if switch < len(resources.kinds)]
            if not switches:
                return (
                    f"{resources.name(device)} has no working link to an NVSwitch, which is where the reduction happens"
                )
            for switch in switches:
                if not (part := resources.parts[switch]).reduces_in_switch:
                    return f"{resources.name(switch)} ({part.name}) has no in-switch reduction (SHARP)"
            if not graph.crossing(first, device):
                return f"no switch joins {resources.name(first)} and {resources.name(device)}"
        if len(node) < 2:
            return f"{resources.name(first)} is the only rank in its NVLink domain"
    if collective is not Collective.ALL_REDUCE and (len(comm.nodes) > 1 or comm.size > MAX_HEADS):
        return f"it does {collective.label.lower()} only within one NVLink domain, on at most {MAX_HEADS} GPUs"
    return ""


def in_switch(comm: Communicator, job: Job) -> Schedule:
    collective = job.collective
    if reason := obstacle(comm, collective):
        raise InputError(f"NVLS cannot run here: {reason}. Choose the ring or auto instead.")
    across = len(comm.nodes) > 1
    heads = (comm.gateways[0] if across else comm.nodes[0][None, :])[:, :MAX_HEADS]
    head_count, halves = heads.shape[1], 2 if across else 1
    chunk_count = head_count * halves
    legs, switch_of = _legs(comm), np.zeros(comm.size, np.intp)
    for number, node in enumerate(comm.nodes):
        switch_of[node] = comm.size + number

    def sends(phase: str, caption: str, way: _Way, ranks: Ints, share: float, chunks: Callable[[int], Chunks]) -> Sends:
        ends = (ranks, switch_of[ranks]) if way in (_Way.UP_TO_ADD, _Way.UP_TO_MULTICAST) else (switch_of[ranks], ranks)
        routes = Routes(np.full(len(ranks), PathKind.NVL, np.intp), legs[way, ranks])
        shares, channels = np.full(len(ranks), share), np.zeros(len(ranks), np.intp)
        reduces = way is _Way.UP_TO_ADD
        return Sends(
            phase,
            caption,
            *ends,
            routes,
            shares,
            lambda edge, _: chunks(edge),
            reduces,
            channels=channels,
            depth=_HALF_HOP,
        )

    to_all = partial(sends, ranks=np.arange(comm.size), share=1.0, chunks=lambda _: tuple(range(chunk_count)))
    to_heads = partial(
        sends,
        ranks=heads.ravel(),
        share=1 / head_count,
        chunks=lambda edge: tuple(range(edge % head_count * halves, (edge % head_count + 1) * halves)),
    )
    scatter = [
        to_all("reduce in the switch", "Every GPU's buffer goes up to the switches, which add them", _Way.UP_TO_ADD),
        to_heads("reduce in the switch", "Each GPU gets back the sum of the slice that it owns", _Way.SUM_DOWN),
    ]
    gather = [
        to_heads("multicast", "Each GPU writes its slice to the switches, once", _Way.UP_TO_MULTICAST),
        to_all("multicast", "The switches copy every slice to every GPU", _Way.COPY_DOWN),
    ]
    if collective is Collective.ALL_GATHER:
        return Schedule([Stage("multicast", gather)], chunk_count, lambda rank: (rank,), in_switch=True)
    if collective is Collective.REDUCE_SCATTER:
        return Schedule([Stage("reduce in the switch", scatter)], chunk_count, in_switch=True)
    name = "reduce in the switch and multicast, pipelined"
    if across:
        name = "reduce in the switch, exchange on rails and multicast, pipelined"
        channels, shares = np.zeros(head_count, np.intp), np.full(head_count, 1 / head_count)
        if comm.adds_in_network:
            network = comm.size + len(comm.nodes)
            scatter += in_network(comm, heads.T, channels, shares, lambda head: (2 * head, 2 * head + 1), network)
        else:
            scatter += between_nodes(comm, heads.T, channels, shares, lambda head, half: (2 * head + half,))
    return Schedule([Stage(name, scatter + gather)], chunk_count, in_switch=True, in_network=comm.adds_in_network)


def _legs(comm: Communicator) -> Ints:
    """The legs of each rank for each `_Way`."""
    graph, shared = comm.router.cache.scale_up, np.zeros((comm.size, 3), np.intp)
    for number, node in enumerate(comm.nodes):
        report("Finding routes", number / len(comm.nodes))
        shared[node] = _splits_and_trunks(comm, comm.devices[node].tolist())
    split, into, out_of = shared.T
    up, down = (graph.edge_legs(comm.devices, split, outward=way) for way in (True, False))
    none = np.zeros_like(up)
    return np.array([(up, none), (down, into), (up, out_of), (down, none)]).transpose(0, 2, 1)


def _splits_and_trunks(comm: Communicator, gpus: list[int]) -> list[tuple[int, int, int]]:
    """For each GPU of a node: its split over its switches, and the legs over the trunks to it and from it.

    All contributions to a byte must meet in one switch, so GPUs that share switches spread over them alike. With two
    levels of switches, a trunk carries each slice once, however many GPUs lie behind it. That load is counted with the
    slice's owner.
    """
    graph, add = comm.router.cache.scale_up, comm.router.cache.legs.add
    examples = {graph.class_of(gpu): gpu for gpu in gpus}
    rates = {
        kind: {switch: rate for switch, rate in graph.attachment(gpu).items() if switch < len(comm.resources.kinds)}
        for kind, gpu in examples.items()
    }
    splits, inward, outward = {}, {}, {}
    for kind, gpu in examples.items():
        report("Finding routes")
        board = [other for other in rates.values() if other.keys() & rates[kind].keys()]
        common = {switch: min(other.get(switch, 0.0) for other in board) for switch in rates[kind]}
        usable = {switch: rate for switch, rate in common.items() if rate} or rates[kind]
        splits[kind] = graph.split(blend([(usable, 1 / sum(usable.values()))]))
        inward[kind] = add(
            union(crossing.core for other in examples.values() if (crossing := graph.crossing(other, gpu)))
        )
        outward[kind] = add(
            union(crossing.core for other in examples.values() if (crossing := graph.crossing(gpu, other)))
        )
    return [(splits[kind], inward[kind], outward[kind]) for kind in map(graph.class_of, gpus)]
