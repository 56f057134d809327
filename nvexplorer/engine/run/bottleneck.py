"""Finds the resources that limit a job, and names them as a person would."""

from typing import NamedTuple

import numpy as np

from nvexplorer.engine.algorithms.flows import Load
from nvexplorer.engine.routing.resources import Resources
from nvexplorer.engine.solver.sparse import marks
from nvexplorer.hardware.parts import Kind
from nvexplorer.support.arrays import Floats, Ints
from nvexplorer.support.units import counted, listed

_AS_BUSY = 1e-6  # a resource within this share of the busiest counts as one of them
_MAX_NAMED = 3
_NOUNS = {
    Kind.GPU: "GPUs",
    Kind.SWITCH: "switches",
    Kind.CPU: "CPUs",
    Kind.PCIE_SWITCH: "PCIe switches",
    Kind.NIC: "NICs",
    Kind.NETWORK_SWITCH: "network switches",
}


class Limit(NamedTuple):
    """The busiest resources of a stage. Figures are for the one that carries most, per byte of the job's size."""

    links: tuple[int, ...]
    gpus: tuple[int, ...]  # the GPUs that `links` end on
    name: str
    is_plural: bool
    is_local: bool  # the name points at a few devices, and not at a whole tier
    carries: str  # the words that lead to `carried`
    flows: int  # how many of the job's flows cross it
    carried: float  # by one physical link
    nominal_bytes_per_s: float  # of one physical link
    total_bytes_per_s: float  # of all of them, one way, if they lead side by side into or out of one device; else 0


def busiest(resources: Ints, busy: Floats) -> Ints:
    return resources[np.flatnonzero(busy >= busy.max() * (1 - _AS_BUSY))]


def limit_of(resources: Resources, load: Load, fullest: Ints) -> Limit:
    """Describe the `fullest` resources of a stage. Memories are blamed only when no link is as full."""
    topology = resources.topology
    lanes = _nearest_a_fault(resources, fullest[fullest < resources.lane_count])
    blamed = lanes if len(lanes) else fullest
    members = np.array([topology.links_up(lane // 2) for lane in lanes.tolist()] or [1] * len(blamed))
    columns = load.resources.searchsorted(blamed)
    carried = load.totals[columns] / members
    worst = int(carried.argmax())
    legs = marks(load.spreads.rows[load.spreads.columns == columns[worst]], load.spreads.shape[0])
    is_local = True
    if len(lanes):
        name, plural, is_local = _name_links(resources, lanes)
    elif caps := [resources.relay_caps[resource] for resource in fullest.tolist() if resource in resources.relay_caps]:
        lanes, plural = np.concatenate([cap.lanes for cap in caps]), len(caps) > 1
        pairs = listed([f"from {resources.name(cap.source)} to {resources.name(cap.target)}" for cap in caps])
        name = f"the {'relays' if plural else 'relay'} {pairs}"
    else:
        name, plural = _name_memories(resources, fullest), len(fullest) > 1
    links = np.unique(lanes // 2)
    ends = np.unique(topology.ends[links])
    side_by_side = 1 in (len(links), len(set(resources.sources[lanes])), len(set(resources.targets[lanes])))
    evenly = np.allclose(carried, carried[0], atol=0)
    return Limit(
        links=tuple(links.tolist()),
        gpus=tuple(ends[resources.is_gpu[ends]].tolist()),
        name=name,
        is_plural=plural and bool(len(links)),
        is_local=is_local,
        carries=("each carries" if evenly else "each carries up to") if plural else "it carries",
        flows=int(marks(load.flows.rows[legs[load.flows.columns]], len(load.sizes)).sum()),
        carried=float(carried[worst]),
        nominal_bytes_per_s=float(resources.capacity_bytes_per_s[blamed[worst]] / members[worst]),
        total_bytes_per_s=float(topology.capacity_bytes_per_s[links].sum()) if side_by_side else 0.0,
    )


def _nearest_a_fault(resources: Resources, lanes: Ints) -> Ints:
    """Prefer the lanes of GPUs that have lost links. Their neighbours' lanes may be as full, but are not the cause."""
    faulty = resources.gpus_with_faulty_links
    at_faults = np.flatnonzero(faulty[resources.sources[lanes]] | faulty[resources.targets[lanes]])
    return lanes[at_faults] if len(at_faults) else lanes


def name_gpus(resources: Resources, gpus: list[int]) -> str:
    """A few by name, and more by their number."""
    if len(gpus) <= _MAX_NAMED:
        return listed([resources.name(gpu) for gpu in gpus])
    return f"{'all ' if len(gpus) == len(resources.working_gpus) else ''}{len(gpus):,} GPUs"


def _name_memories(resources: Resources, memories: Ints) -> str:
    devices = (memories - resources.lane_count).tolist()
    memory = resources.parts[devices[0]].memory_type
    return f"the {memory + ' ' if memory else ''}memory of {listed([resources.name(device) for device in devices])}"


def _name_links(resources: Resources, lanes: Ints) -> tuple[str, bool, bool]:
    """A `Limit`'s name, `is_plural` and `is_local`."""
    topology, links = resources.topology, np.unique(lanes // 2).tolist()
    count = sum(map(topology.links_up, links))
    names = (topology.link_types[topology.links[link].type].short_name for link in links)
    types = listed(list(dict.fromkeys(names)))
    sources, targets = (list(dict.fromkeys(ends[lanes].tolist())) for ends in (resources.sources, resources.targets))
    ends = topology.ends[links]
    at_gpus = resources.is_gpu[ends]
    shared = [device for device in ends[0].tolist() if (ends == device).any(axis=1).all()]
    is_local = 1 in (len(sources), len(targets), len(shared)) or len(links) <= _MAX_NAMED
    if len(sources) == len(targets) == 1:
        where = f"from {resources.name(sources[0])} to {resources.name(targets[0])}"
    elif len(sources) == 1:
        where = f"out of {resources.name(sources[0])}"
    elif len(targets) == 1:
        where = f"into {resources.name(targets[0])}"
    elif len(shared) == 1:
        where = f"of {resources.name(shared[0])}"
    elif len(links) <= _MAX_NAMED:
        where = listed([f"between {resources.name(a)} and {resources.name(b)}" for a, b in ends.tolist()])
    elif (at_gpus.sum(axis=1) == 1).all():
        where = f"of {name_gpus(resources, np.unique(ends[at_gpus]).tolist())}"
    else:
        present = {resources.kinds[device] for device in (*sources, *targets)}
        where = f"between the {listed([noun for kind, noun in _NOUNS.items() if kind in present], len(_NOUNS))}"
    return f"the {counted(count, f'{types} link').removeprefix('1 ')} {where}", count > 1, is_local
