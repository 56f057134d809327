"""Which single failure hurts most: one of each kind is simulated, and stands for all that sit like it."""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace

from nvexplorer.analysis.facts.likeness import alike, numbered
from nvexplorer.engine.run.validate import resolved
from nvexplorer.engine.simulate import solve
from nvexplorer.engine.traffic import Collective, Job, Traffic
from nvexplorer.hardware.faults import apply_failure, link_between
from nvexplorer.hardware.memo import per_topology
from nvexplorer.hardware.parts import Kind
from nvexplorer.hardware.topology import Topology
from nvexplorer.support.errors import InputError
from nvexplorer.support.progress import report

MAX_KINDS = 200

_EVEN = {Collective.ALL_REDUCE, Collective.ALL_GATHER, Collective.REDUCE_SCATTER, Collective.ALLTOALL}
_DIGITS = 9  # times that agree this far are a tie


@dataclass(frozen=True)
class Failure:
    """`fault` is one example, as `apply_failure` takes it, of the `count` devices or single links that sit alike.

    `links` are the indices of the example's links. If the traffic cannot run, it has no time, and `reason` says why.
    """

    fault: str
    name: str
    count: int
    links: frozenset[int]
    time_s: float | None = None
    slowdown: float | None = None
    reason: str = ""


@per_topology
def traffic_time_s(topology: Topology, traffic: Traffic) -> float:
    return float(solve(topology, traffic).timeline.duration_s)


@per_topology
def ranked_failures(topology: Topology, traffic: Traffic) -> tuple[Failure, ...]:
    """The worst first. Each comes on top of the faults that the machine has."""
    before_s, jobs = traffic_time_s(topology, traffic), resolved(topology, traffic)
    ranks = {rank for job in jobs for rank in job.ranks}
    kinds, failures = list(_kinds(topology, jobs)), list[Failure]()
    if len(kinds) > MAX_KINDS:
        raise InputError(
            f"This machine and its traffic have {len(kinds):,} kinds of failure; the limit is {MAX_KINDS}. "
            "Repair its faults, or choose an even collective on all GPUs."
        )
    for failure in kinds:
        report("Trying failures", len(failures) / len(kinds))
        if failure.fault in ranks:  # on fewer ranks it would be another job, and might seem faster
            failures.append(replace(failure, reason="The job loses a rank."))
            continue
        try:
            time_s = traffic_time_s(apply_failure(topology, failure.fault), traffic)
            failures.append(replace(failure, time_s=time_s, slowdown=round(time_s / before_s, _DIGITS)))
        except InputError as error:
            failures.append(replace(failure, reason=str(error)))
    return tuple(sorted(failures, key=lambda failure: -(failure.slowdown or math.inf)))


def _kinds(topology: Topology, jobs: Sequence[Job]) -> Iterator[Failure]:
    link_colours = numbered(_link_colour(topology, index) for index in range(len(topology.links)))
    classes = alike(numbered(_device_colours(topology, jobs)), topology.ends, link_colours).tolist()
    devices: dict[int, list[str]] = defaultdict(list)
    for device, kind in zip(topology.devices, classes, strict=True):
        if not device.down:
            devices[kind].append(device.id)
    for first, *others in devices.values():
        yield Failure(first, topology.name_of(first), 1 + len(others), frozenset(topology.links_at[first]))
    links: dict[Hashable, list[int]] = defaultdict(list)
    for index, (a, b) in enumerate(topology.ends.tolist()):
        if topology.links_up(index):
            links[link_colours[index], frozenset((classes[a], classes[b]))].append(index)
    for indices in links.values():
        link = topology.links[indices[0]]
        if link_between(topology, link.a, link.b) == indices[0]:  # a fault names only the fastest link of a pair
            name = f"{topology.link_types[link.type].name}, {topology.name_of(link.a)} to {topology.name_of(link.b)}"
            yield Failure(f"{link.a}:{link.b}", name, sum(map(topology.links_up, indices)), frozenset(indices[:1]))


def _device_colours(topology: Topology, jobs: Sequence[Job]) -> Iterator[Hashable]:
    """A device's part, and its role in each job. The ranks of an even collective all have the same."""
    roles: dict[str, list[tuple[int, int]]] = defaultdict(list)
    for number, job in enumerate(jobs):
        is_ordered = job.matrix_bytes or job.skew or job.single_ring or job.rings or job.trees
        for place, rank in enumerate(job.ranks):
            stands_out = rank == job.hot_gpu or (place == 0 and job.collective not in _EVEN)
            roles[rank].append((number, place if is_ordered or job.collective is Collective.SENDRECV else stands_out))
    return ((device.part, device.down, *roles[device.id]) for device in topology.devices)


def _link_colour(topology: Topology, index: int) -> Hashable:
    """Between GPUs, the neighbours in common tell a link inside a quad from one between quads."""
    link, in_common = topology.links[index], 0
    if topology.kind(link.a) is topology.kind(link.b) is Kind.GPU:
        a, b = ({topology.links[n].other_end(end) for n in topology.links_at[end]} for end in (link.a, link.b))
        in_common = len(a & b)
    return link.type, link.count, link.degraded, in_common
