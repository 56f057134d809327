"""Cables the NICs of a cluster's nodes to a network of switches."""

import math
from collections import defaultdict
from collections.abc import Collection, Sequence
from enum import StrEnum
from itertools import combinations, islice
from typing import NamedTuple, TypeVar

import numpy as np
from msgspec import structs

from nvexplorer.hardware.catalog import assemble, catalog, definitions
from nvexplorer.hardware.parts import NETWORK, Citation, Confidence, Kind, Part
from nvexplorer.hardware.ports import network_ends
from nvexplorer.hardware.topology import MAX_PARALLEL_LINKS, Device, GroupKind, Link, Topology, check_size
from nvexplorer.support.errors import InputError

MAX_OVERSUBSCRIPTION = 64
_DEFAULT_RADIX = 64  # ports of a switch that the catalog lacks

Item = TypeVar("Item")
NodeNics = list[list[str]]  # a node's cabled NICs, host by host and in the order of their rails


class Network(StrEnum):
    RAIL = "rail"  # NIC r of every host on a leaf of rail r, and every leaf on every spine
    TOR = "tor"  # all of a node's NICs on one leaf
    RAIL_ONLY = "rail-only"  # nothing joins the rails, so traffic changes rail inside a node
    THREE_TIER = "three-tier"  # pods of rail leaves and spines, under core switches
    DRAGONFLY = "dragonfly"  # groups of fully linked leaves, with one bundle between every two groups

    @property
    def label(self) -> str:
        return {Network.RAIL: "rail-optimised", Network.TOR: "top-of-rack"}.get(self, self.value)

    @staticmethod
    def named(word: str) -> "Network":
        if word not in tuple(Network):
            raise InputError(f"There is no network called {word!r}. Choose from: {', '.join(Network)}.")
        return Network(word)


class Cabling(NamedTuple):
    nics: list[str]
    link_type: str
    cables: int  # of each NIC


def add_network(
    topology: Topology, oversubscription: float = 1, network: Network = Network.RAIL, switch: str | None = None
) -> Topology:
    """A leaf with uplinks gives at most half its ports to NICs; oversubscription removes uplinks.

    Two lone NICs get one cable.
    """
    if len(topology.nodes) < 2:
        return topology
    builder = _Builder(topology, oversubscription, switch)
    nodes = _nics_by_node(topology, set(builder.nics))
    if len(builder.nics) == 2:
        builder.link(builder.nics[0], builder.nics[1], builder.cables)
    elif network is Network.RAIL:
        builder.two_tiers([leaf for unit in _scalable_units(nodes, builder.nics_a_leaf) for leaf in unit])
    elif network is Network.TOR:
        builder.two_tiers(_racks(nodes, builder.nics_a_leaf))
    elif network is Network.RAIL_ONLY:
        for rail in _rails(nodes):
            fits_one = len(rail) * builder.cables <= builder.radix
            builder.two_tiers([rail] if fits_one else _at_most(rail, builder.nics_a_leaf))
    elif network is Network.THREE_TIER:
        builder.three_tiers(_scalable_units(nodes, builder.nics_a_leaf, least=2))
    else:
        builder.dragonfly(_racks(nodes, builder.nics_a_leaf))
    return builder.finish()


def cabling(topology: Topology) -> Cabling:
    """The NICs to cable, their link type, and the number of cables for each.

    Only NICs of the commonest link type are cabled; the rest are taken to serve storage or management. A NIC gets no
    more cables than its host links can feed, and none while it is in no host.
    """
    ends, linked = network_ends(topology), np.bincount(topology.ends.ravel(), minlength=len(topology.devices)).tolist()
    ends = tuple(nic for nic in ends if linked[topology.index[nic]]) or ends
    part_of = {nic: topology.devices[topology.index[nic]].part for nic in ends}
    cable_types = {
        key: [name for name, ports in part.ports.items() if ports and topology.link_types[name].family in NETWORK]
        for key, part in topology.parts.items()
    }
    by_type: dict[str, list[str]] = defaultdict(list)
    for nic, part in part_of.items():
        for name in cable_types[part]:
            by_type[name].append(nic)
    if not by_type:
        raise InputError("A network needs NICs with an InfiniBand or Ethernet port. Add some, or choose another NIC.")
    link_type = max(by_type, key=lambda name: (len(by_type[name]), topology.link_types[name].bytes_per_s))
    nics = by_type[link_type]
    host_links = (topology.links[end // 2] for end in np.flatnonzero(topology.ends == topology.index[nics[0]]))
    fed_bytes_per_s = sum(topology.link_types[link.type].bytes_per_s * link.count for link in host_links)
    ports = min(
        MAX_PARALLEL_LINKS, *(topology.parts[part].ports[link_type] for part in set(map(part_of.__getitem__, nics)))
    )
    fed = int(fed_bytes_per_s / topology.link_types[link_type].bytes_per_s)
    return Cabling(nics, link_type, min(ports, max(1, fed)))


def switch_choices(topology: Topology, link_type: str) -> dict[str, Part]:
    """The switches with ports for these cables, the catalog's first."""
    switches = definitions(topology).of_kind(Kind.NETWORK_SWITCH)
    choices = {name: part for name, part in switches.items() if part.ports.get(link_type, 0) > 1}
    if choices.keys().isdisjoint(catalog().parts):
        label = f"{topology.link_types[link_type].name} switch"
        return {f"{link_type}-switch": Part(label, Kind.NETWORK_SWITCH, ports={link_type: _DEFAULT_RADIX})} | choices
    return choices


class _Builder:
    """Collects switches and cables. A leaf is given as the list of its NICs."""

    def __init__(self, topology: Topology, oversubscription: float, switch: str | None) -> None:
        self._topology, self._oversubscription = topology, oversubscription
        self.nics, self._link_type, self.cables = cabling(topology)
        choices = switch_choices(topology, self._link_type)
        self._part = switch or next(iter(choices))
        if self._part not in choices:
            cable = topology.link_types[self._link_type].name
            raise InputError(f"No switch called {switch!r} has {cable} ports. Choose from: {', '.join(choices)}.")
        self._parts = {self._part: choices[self._part]}
        self.radix = choices[self._part].ports[self._link_type]
        self.nics_a_leaf = max(1, self.radix // 2 // self.cables)
        self._ids = {tier: topology.free_ids(tier) for tier in ("leaf", "spine", "core")}
        self._switches: dict[str, list[Device]] = {tier: [] for tier in self._ids}
        self._links: list[Link] = []

    def link(self, a: str, b: str, count: int) -> None:
        if count > MAX_PARALLEL_LINKS:
            raise InputError(f"Two switches can share {MAX_PARALLEL_LINKS} cables at most. Choose a smaller switch.")
        self._links.append(Link(a, b, self._link_type, count))

    def two_tiers(self, leaves: list[list[str]]) -> None:
        names = self._leaves(leaves)
        if len(names) > 1:
            self._tier_above(names, self._uplinks(leaves), "spine", self.radix)

    def three_tiers(self, units: list[list[list[str]]]) -> None:
        """Spine n of every pod meets the same cores. Only the leaves are oversubscribed."""
        down = self.radix // 2
        pods = [[leaf for unit in pod for leaf in unit] for pod in _at_most(units, down // len(units[0]), least=2)]
        pods = [part for pod in pods for part in _at_most(pod, down)]
        uplinks = self._uplinks([leaf for pod in pods for leaf in pod])
        spines = _switches_above(max(map(len, pods)), uplinks, down)
        planes: list[list[str]] = [[] for _ in range(spines)]
        for leaves in [self._leaves(pod) for pod in pods]:
            for plane, spine in zip(planes, self._above(leaves, uplinks, "spine", spines), strict=True):
                plane.append(spine)
        for plane in planes:
            self._tier_above(plane, max(map(len, pods)) * uplinks // spines, "core", self.radix)

    def dragonfly(self, leaves: list[list[str]]) -> None:
        """Half of a leaf's uplinks stay in its group. Its group's bundles to other groups take the leaves in turn."""
        names, uplinks = self._leaves(leaves), self._uplinks(leaves)
        least = math.ceil(math.sqrt(len(names)))
        groups = _dealt(
            names, next((n for n in range(least, 2 * least) if len(names) % n == 0 and n < len(names)), least)
        )
        peers, bundles = max(map(len, groups)) - 1, math.ceil((len(groups) - 1) / min(map(len, groups)))
        local = max(1, uplinks // 2 // max(peers, 1))
        far = max(1, (uplinks - peers * local) // max(bundles, 1))
        if (ports := max(map(len, leaves)) * self.cables + peers * local + bundles * far) > self.radix:
            raise InputError(
                f"A dragonfly of {len(names):,} leaves needs {ports} ports on each, and this switch has {self.radix}. "
                "Choose fewer nodes, a larger switch or three tiers."
            )
        for group in groups:
            for a, b in combinations(group, 2):
                self.link(a, b, local)

        def gateway(group: int, other: int) -> str:
            """Counted backwards round the ring of groups, so that bundles to neighbours leave from the near end."""
            return groups[group][(group - other - 1) % len(groups) * len(groups[group]) // (len(groups) - 1)]

        for one, other in combinations(range(len(groups)), 2):
            self.link(gateway(one, other), gateway(other, one), far)

    def finish(self) -> Topology:
        topology = self._topology
        devices = [*topology.devices, *(switch for tier in self._switches.values() for switch in tier)]
        links = [*topology.links, *self._links]
        check_size(len(topology.gpus), len(devices), len(links))
        parts = self._parts if self._switches["leaf"] else {}
        return assemble(devices, links, topology.groups, {**parts, **topology.parts}, topology.link_types)

    def _uplinks(self, leaves: list[list[str]]) -> int:
        return math.ceil(max(map(len, leaves)) * self.cables / self._oversubscription)

    def _add(self, tier: str, count: int, part: str = "") -> list[str]:
        names = list(islice(self._ids[tier], count))
        self._switches[tier] += [Device(name, part or self._part) for name in names]
        return names

    def _leaves(self, leaves: list[list[str]]) -> list[str]:
        names = self._add("leaf", len(leaves))
        for name, nics in zip(names, leaves, strict=True):
            for nic in nics:
                self.link(nic, name, self.cables)
        return names

    def _tier_above(self, lower: list[str], uplinks: int, tier: str, ports: int) -> None:
        count, part = _switches_above(len(lower), uplinks, ports), ""
        if (needed := len(lower) * uplinks // count) > ports:  # a modular switch is a further tier in one chassis
            part, switch = f"{self._link_type}-director-{needed}", self._parts[self._part]
            self._parts[part] = structs.replace(
                switch,
                name=f"{switch.name}, modular, {needed} ports",
                ports={self._link_type: needed},
                citations={"ports": Citation(Confidence.ASSUMED)},
            )
        self._above(lower, uplinks, tier, count, part)

    def _above(self, lower: list[str], uplinks: int, tier: str, count: int, part: str = "") -> list[str]:
        check_size(0, 0, len(self._links) + len(lower) * count)
        upper = self._add(tier, count, part)
        for below in lower:
            for above in upper:
                self.link(below, above, uplinks // count)
        return upper


def _switches_above(lower: int, uplinks: int, ports: int) -> int:
    """The fewest switches that take an equal share of every lower switch's uplinks."""
    return next((n for n in range(1, uplinks) if uplinks % n == 0 and lower * uplinks <= n * ports), uplinks)


def _nics_by_node(topology: Topology, cabled: Collection[str]) -> list[NodeNics]:
    nodes: dict[str, NodeNics] = defaultdict(list)
    for host in topology.hosts:
        if nics := [name for name in host if name in cabled]:
            around = (g.id for g in topology.ancestors(nics[0]) if g.kind in (GroupKind.NODE, GroupKind.POD))
            nodes[next(around, "")].append(nics)
    return list(nodes.values())


def _rails(nodes: Sequence[NodeNics]) -> list[list[str]]:
    hosts = [host for node in nodes for host in node]
    return [[host[rail] for host in hosts if rail < len(host)] for rail in range(max(map(len, hosts)))]


def _scalable_units(nodes: list[NodeNics], nics_a_leaf: int, least: int = 1) -> list[list[list[str]]]:
    """The leaves of each set of nodes that share them. A node is never split between units."""
    unit_count = max(least, math.ceil(len(nodes) / max(1, nics_a_leaf // max(map(len, nodes)))))
    units = _cut(nodes, math.ceil(len(nodes) / unit_count))
    return [[leaf for rail in _rails(unit) for leaf in _cut(rail, nics_a_leaf)] for unit in units]


def _racks(nodes: list[NodeNics], nics_a_leaf: int) -> list[list[str]]:
    """Leaves of whole nodes; of whole hosts, where a node has more NICs than a leaf takes."""
    sets = [[nic for host in node for nic in host] for node in nodes]
    if (widest := max(map(len, sets))) <= nics_a_leaf:
        return [[nic for nics in rack for nic in nics] for rack in _at_most(sets, nics_a_leaf // widest)]
    shelves = (shelf for node in nodes for shelf in _at_most(node, nics_a_leaf // max(map(len, node))))
    return [leaf for shelf in shelves for leaf in _at_most([nic for host in shelf for nic in host], nics_a_leaf)]


def _cut(items: list[Item], size: int) -> list[list[Item]]:
    return [items[first : first + size] for first in range(0, len(items), size)]


def _dealt(items: list[Item], parts: int) -> list[list[Item]]:
    """Runs that differ in length by one at most."""
    return [items[n * len(items) // parts : (n + 1) * len(items) // parts] for n in range(parts)]


def _at_most(items: list[Item], size: int, least: int = 1) -> list[list[Item]]:
    return _dealt(items, min(len(items), max(least, math.ceil(len(items) / max(size, 1)))))
