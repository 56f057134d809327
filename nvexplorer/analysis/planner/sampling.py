"""Picks the groups to simulate. Hundreds of groups are mostly copies of a few, on copies of the same hardware.

A site is a part of the machine outside which groups cannot slow each other: a host, where the switches between hosts
never block, or else a domain, for groups that stay in theirs. Of groups that lie alike on sites that are wired alike,
one is simulated, together with all that share its site.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from typing import NamedTuple

from nvexplorer.analysis.planner.groups import Groups, domain_of, leaving_their_domain
from nvexplorer.hardware.memo import per_wiring
from nvexplorer.hardware.parts import NETWORK, SCALE_UP
from nvexplorer.hardware.topology import Topology

_FEW_GROUPS = 8  # so few are all simulated


class GroupSample(NamedTuple):
    """Indices of groups."""

    simulated: list[int]
    stand_ins: list[int]  # for each group, the simulated one whose time it takes


class _Seat(NamedTuple):
    """Where a GPU is."""

    site: int
    wiring: int  # shared by sites that have the same parts, links and faults
    place: int  # within the site
    leaves: frozenset[str]  # the site's network switches


def sample_of(topology: Topology, groups: Groups) -> GroupSample:
    everything = list(range(len(groups)))
    if len(groups) <= _FEW_GROUPS:
        return GroupSample(everything, everything)
    by_host = _never_blocks(topology)
    if not by_host and leaving_their_domain(topology, groups):
        return GroupSample(everything, everything)
    seats, domains = _seats(topology, by_host), domain_of(topology)
    firsts: dict[Hashable, int] = {}
    stand_ins, on_site = [], defaultdict(set)
    for index, group in enumerate(groups):
        sites, wirings, places, leaves = zip(*map(seats.__getitem__, group), strict=True)
        shape = wirings, places, _pattern(sites), _pattern(leaves), _pattern(map(domains.__getitem__, group))
        stand_ins.append(firsts.setdefault(shape, index))
        for site in sites:
            on_site[site].add(index)
    simulated: set[int] = set()
    for index in firsts.values():
        one_of_each_wiring = {seats[gpu].wiring: seats[gpu].site for gpu in reversed(groups[index])}
        simulated.update(*(on_site[site] for site in one_of_each_wiring.values()))
    return GroupSample(sorted(simulated), stand_ins)


def _pattern(values: Iterable[Hashable]) -> tuple[int, ...]:
    """Which of the values are equal, whatever they are."""
    numbers: dict[Hashable, int] = {}
    return tuple(numbers.setdefault(value, len(numbers)) for value in values)


@per_wiring
def _seats(topology: Topology, by_host: bool) -> dict[str, _Seat]:
    rates = topology.capacity_bytes_per_s.tolist()
    numbers: dict[Hashable, int] = {}
    seats = {}
    for site, members in enumerate(topology.hosts if by_host else topology.domains):
        places = {name: place for place, name in enumerate(members)}
        wiring = []
        leaves: set[str] = set()
        for name in members:
            links = [(topology.links[index], rates[index]) for index in topology.links_at[name]]
            ends = tuple((places.get(link.other_end(name)), link.type, link.shares, rate) for link, rate in links)
            wiring.append((topology.device(name).part, ends))
            leaves.update(link.other_end(name) for link, _ in links if topology.family(link) in NETWORK)
        number, switches = numbers.setdefault(tuple(wiring), len(numbers)), frozenset(leaves)
        seats.update({name: _Seat(site, number, place, switches) for name, place in places.items()})
    return seats


@per_wiring
def _never_blocks(topology: Topology) -> bool:
    """Whether hosts meet only at one level of GPU switches, and on a healthy fat tree with no taper."""
    host_of = {name: index for index, host in enumerate(topology.hosts) for name in host}
    down: dict[str, float] = defaultdict(float)
    between_switches = []
    for link, rate in zip(topology.links, topology.capacity_bytes_per_s.tolist(), strict=True):
        hosts = host_of.get(link.a), host_of.get(link.b)
        if hosts == (None, None):
            if topology.family(link) in SCALE_UP or link.degraded or not rate:
                return False
            between_switches.append((link, rate))
        elif None in hosts:
            down[link.a if hosts[0] is None else link.b] += rate
        elif hosts[0] != hosts[1]:
            return False
    up: dict[str, float] = defaultdict(float)
    for link, rate in between_switches:
        if link.a in down and link.b in down:  # leaves that are cabled to each other make a dragonfly or a torus
            return False
        up[link.a] += rate
        up[link.b] += rate
    return all(up[leaf] >= rate for leaf, rate in down.items() if leaf in up)
