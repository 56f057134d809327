"""Reduction in InfiniBand switches (SHARP, NCCL's CollNet): each node sends its sum once, and gets the total back."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from nvexplorer.engine.algorithms.communicator import Communicator
from nvexplorer.engine.algorithms.schedule import Chunks, Sends
from nvexplorer.engine.routing.legs import blend, union
from nvexplorer.engine.routing.router import PathKind, Routes
from nvexplorer.support.arrays import Floats, Ints
from nvexplorer.support.errors import InputError
from nvexplorer.support.progress import report


def in_network(
    comm: Communicator, heads: Ints, channels: Ints, shares: Floats, chunks: Callable[[int], Chunks], switch: int
) -> tuple[Sends, Sends]:
    """The sends from each row of `heads` up to the network's switches, and back.

    `chunks(row)` is what they carry, and `switch` the number that stands for the switches.
    """
    length = heads.shape[1]
    legs = np.concatenate([_legs(comm, row) for row in heads])
    ranks, switches = heads.ravel(), np.full(heads.size, switch)
    kinds = np.full(heads.size, PathKind.NET, np.intp)
    up = Sends(
        phase="reduce in the network",
        caption="Each node sends its partial sums to the InfiniBand switches, which add them",
        sources=ranks,
        targets=switches,
        routes=Routes(kinds, legs[:, :2]),
        shares=np.repeat(shares, length),
        chunks=lambda edge, _: chunks(edge // length),
        reduces=True,
        channels=np.repeat(channels, length),
        depth=0.5,  # a hop runs from GPU to GPU
    )
    down = replace(up, sources=switches, targets=ranks, routes=Routes(kinds, legs[:, 2:]), reduces=False)
    return up, replace(down, phase="multicast in the network", caption="The switches send the sums to every node")


def _legs(comm: Communicator, heads: Ints) -> Ints:
    """For each head: its way up, the trunks up, its way down and the trunks down.

    A trunk carries the sum once, however many nodes lie behind it. That load is counted with the first head.
    """
    report("Finding routes")
    cache, devices = comm.router.cache, comm.devices[heads].tolist()
    graph = cache.hosts.network(comm.router.options.gpudirect_rdma)
    legs = np.zeros((len(heads), 4), np.intp)
    crossings = []
    for index, device in enumerate(devices):
        if not (rates := dict(graph.attachment(device))) or not (crossing := graph.crossing(device, devices[0])):
            raise InputError(f"No switch joins {comm.name(heads[index])} and {comm.name(heads[0])}. Turn SHARP off.")
        crossings.append(crossing.core)
        split = blend([(rates, 1 / sum(rates.values()))])
        legs[index, [0, 2]] = [cache.legs.add(graph.edge(device, split, outward=way)) for way in (True, False)]
    trunks = union(crossings)
    legs[0, [1, 3]] = cache.legs.add(trunks), cache.legs.add({lane ^ 1: share for lane, share in trunks.items()})
    return legs
