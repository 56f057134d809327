"""Small questions about a machine's wiring, shared by importing and diagnosis."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from nvexplorer.hardware.parts import SCALE_UP, Kind, Part
from nvexplorer.hardware.topology import Topology
from nvexplorer.support.units import inflected


def takes_bridge(part: Part) -> bool:
    """Whether a GPU is a card with an optional bridge. Unlike a GPU on a baseboard, it is healthy without NVLink."""
    return any(name.startswith("bridge") for name in part.ports)


def direct_links(topology: Topology, gpus: Sequence[str]) -> NDArray[np.int16]:
    """How many scale-up links join each pair of `gpus`, working or not."""
    index_of = {gpu: index for index, gpu in enumerate(gpus)}
    counts = np.zeros((len(gpus), len(gpus)), np.int16)
    for gpu in gpus:
        for link in map(topology.links.__getitem__, topology.links_of(gpu, SCALE_UP)):
            if (peer := link.other_end(gpu)) in index_of:
                counts[index_of[gpu], index_of[peer]] += link.count
    return counts


def switch_links(topology: Topology, gpu: str) -> dict[str, int]:
    """How many links a GPU has to each switch, working or not."""
    counts: dict[str, int] = {}
    for link in map(topology.links.__getitem__, topology.links_of(gpu, SCALE_UP)):
        if topology.kind(peer := link.other_end(gpu)) is Kind.SWITCH:
            counts[peer] = counts.get(peer, 0) + link.count
    return dict(sorted(counts.items(), key=lambda entry: topology.index[entry[0]]))


def gpus_by_host(topology: Topology) -> list[list[str]]:
    """The GPUs under each operating system. Those drawn with no host at all count as one machine."""
    gpus = set(topology.gpus)
    hosts = [[name for name in host if name in gpus] for host in topology.hosts if host[1:]]
    hosted = {gpu for host in hosts for gpu in host}
    return [host for host in (*hosts, [gpu for gpu in topology.gpus if gpu not in hosted]) if host]


def subject(topology: Topology, devices: Sequence[str], singular: str, plural: str) -> str:
    """`GPU 2 has`, or `GPU 2 and GPU 3 have`."""
    return f"{topology.names(devices)} {inflected(len(devices), singular, plural)}"
