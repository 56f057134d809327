"""Chooses the path between two memories as NCCL does, for many pairs at once."""

from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from nvexplorer.engine.routing.cache import RouteCache
from nvexplorer.engine.routing.legs import Spread, blend
from nvexplorer.engine.routing.resources import RelayCap
from nvexplorer.engine.solver.sparse import ROUNDING
from nvexplorer.engine.traffic import Traffic
from nvexplorer.hardware.parts import SCALE_UP, Family, Kind
from nvexplorer.support.arrays import Flags, Floats, Ints
from nvexplorer.support.caching import cached_property
from nvexplorer.support.errors import InputError
from nvexplorer.support.progress import report

_LEGS_PER_ROUTE = 6  # three to reach the GPU that owns the NIC, three across the network


class PathKind(IntEnum):
    """NCCL's path types, best first."""

    NVL = 0  # NVLink, xGMI or UALink, direct or switched
    NVB = 1  # the same, relayed by one other GPU
    C2C = 2
    PIX = 3  # one PCIe switch
    PXB = 4  # several
    PHB = 5  # through a CPU
    SYS = 6  # across sockets
    PXN = 7  # NVLink to a GPU on the target's rail, then the network
    NET = 8
    DIS = 9  # no path


# A row for each kind of path: how many scale-up, host and network hops of latency it has.
HOPS = np.array([(1, 0, 0), (2, 0, 0), (1, 0, 0), *[(0, 1, 0)] * 4, (1, 0, 1), (0, 0, 1), (0, 0, 0)], np.float64)


class RouteOptions(NamedTuple):
    peer_access: bool = True
    gpudirect_rdma: bool = True
    pxn: bool = True
    network_reduction: bool = False

    @staticmethod
    def of(traffic: Traffic) -> "RouteOptions":
        return RouteOptions(traffic.peer_access, traffic.gpudirect_rdma, traffic.pxn, traffic.network_reduction)


@dataclass(frozen=True, eq=False)
class Routes:
    """For each pair, its kind of path and a row of legs."""

    kinds: Ints
    legs: Ints


class Router:
    """Finds routes for one job.

    Only the job's `ranks` may relay traffic, because only they run NCCL. A copy passes no ranks, and may use any GPU.
    """

    def __init__(self, cache: RouteCache, options: RouteOptions, ranks: Ints | None = None) -> None:
        self.cache, self.options = cache, options
        self.resources = cache.resources
        self._for_copies = ranks is None
        relays = self.resources.working_gpus if ranks is None else ranks
        self._relays = [relay for relay in relays.tolist() if self.resources.kinds[relay] is Kind.GPU]
        self._indirect_routes: dict[tuple[int, int], tuple[PathKind, int]] = {}

    def routes(self, sources: Ints, targets: Ints) -> Routes:
        """The best path for each pair. Every pair must have one."""
        routes = self.search(sources, targets)
        for pair in np.flatnonzero(routes.kinds == PathKind.DIS)[:1]:
            raise InputError(self._no_path(int(sources[pair]), int(targets[pair])))
        return routes

    def search(self, sources: Ints, targets: Ints, worst: PathKind = PathKind.NET) -> Routes:
        """The best path for each pair, or DIS. Paths worse than `worst` need not be looked for."""
        resources = self.resources
        kinds = np.full(len(sources), PathKind.DIS, np.intp)
        legs = np.zeros((len(sources), _LEGS_PER_ROUTE), np.intp)
        if self.options.peer_access:
            near = np.flatnonzero(resources.domain_of[sources] == resources.domain_of[targets])
            joined, legs[near, :3] = self.cache.scale_up.legs(sources[near], targets[near])
            kinds[near[joined]] = PathKind.NVL
        if worst > PathKind.NVL:
            rest = np.flatnonzero((kinds == PathKind.DIS) & (resources.node_of[sources] == resources.node_of[targets]))
            for done, pair in enumerate(rest.tolist()):
                report("Finding routes", done / len(rest))
                kinds[pair], legs[pair, 0] = self._indirect_route(int(sources[pair]), int(targets[pair]))
        if worst > PathKind.SYS and resources.network.any() and len(far := np.flatnonzero(kinds == PathKind.DIS)):
            kinds[far], legs[far] = self._over_network(sources[far], targets[far])
        return Routes(kinds, legs[:, legs.any(axis=0)])

    def _indirect_route(self, source: int, target: int) -> tuple[PathKind, int]:
        """The kind and leg of the route between two devices of one node that no NVLink joins."""
        if (source, target) not in self._indirect_routes:
            kind, path = PathKind.NVB, self._through_gpus(source, target)
            if path is None:
                kind, path = self._through_host(source, target)
            if path is None:
                kind, path = self._through_a_neighbours_host(source, target)
            if path is None:
                kind, path = PathKind.NVB, self._into_another_host(source, target)
            self._indirect_routes[source, target] = (kind, self.cache.legs.add(path)) if path else (PathKind.DIS, 0)
        return self._indirect_routes[source, target]

    def _through_gpus(self, source: int, target: int) -> Spread | None:
        """The path through one relay GPU: the one with the most bandwidth.

        Between equally good relays NCCL chooses by port number, which the wiring does not hold. So a copy picks one
        from the indices of the links, and a collective gets the average over all choices: an even spread with a
        `RelayCap`. Neither depends on how the GPUs are numbered.
        """
        graph, domain_of = self.cache.scale_up, self.resources.domain_of
        if not self.options.peer_access or domain_of[source] != domain_of[target]:
            return None
        paths = []
        for relay in self._relays:
            usable = relay not in (source, target) and domain_of[relay] == domain_of[source]
            if usable and (there := graph.path(source, relay)) and (on := graph.path(relay, target)):
                paths.append(blend([(there, 1.0), (on, 1.0)]))
        if not paths:
            return None
        rates = [self.bytes_per_s(path, planned=True) for path in paths]
        least = max(rates) * (1 - ROUNDING)
        widest = sorted((path for path, rate in zip(paths, rates, strict=True) if rate >= least), key=min)
        spread = blend((path, 1 / len(widest)) for path in widest)
        if self._for_copies or len(widest) == 1:
            # Always taking the first would route a regular mesh more tidily than a real machine does.
            return widest[sum(lane // 2 - min(spread) // 2 for lane in spread) % len(widest)]
        return spread | {self.resources.resource_of(RelayCap(source, target, tuple(sorted(spread))), max(rates)): 1.0}

    def _through_host(self, source: int, target: int) -> tuple[PathKind, Spread | None]:
        hosts, kinds = self.cache.hosts, self.resources.kinds
        if self.resources.host_of[source] != self.resources.host_of[target] or not (
            path := hosts.graph.path(source, target)
        ):
            return PathKind.DIS, None
        between_gpus = kinds[source] is kinds[target] is Kind.GPU
        through_cpu = any(kinds[device] is Kind.CPU for device in hosts.devices_on(path))
        peers = self.options.peer_access and all(self.resources.parts[end].pcie_peer_access for end in (source, target))
        if between_gpus and (through_cpu or not peers):
            path = hosts.staged(source, target, hosts.cpu_of(source))
            if not path:
                return PathKind.DIS, None
        passed = [kinds[device] for device in hosts.devices_on(path)]
        families = {self.resources.families[lane // 2] for lane in path if lane < self.resources.lane_count}
        if passed.count(Kind.CPU) > 1:
            return PathKind.SYS, path
        if not between_gpus and families <= SCALE_UP | {Family.C2C}:
            return PathKind.C2C if Family.C2C in families else PathKind.NVL, path
        if Kind.CPU in passed:
            return PathKind.PHB, path
        switch_count = len(passed) - 2  # all but the two ends
        return PathKind.PIX if switch_count <= 1 else PathKind.PXB, path

    def _through_a_neighbours_host(self, source: int, target: int) -> tuple[PathKind, Spread | None]:
        """A GPU that has lost its way to the host still has its NVLinks, so a neighbour passes its traffic on."""
        resources, graph = self.resources, self.cache.scale_up
        if self.options.peer_access and resources.wired_host_of[source] == resources.wired_host_of[target]:
            for relay in self._relays:
                for near, far in ((source, relay), (relay, target)), ((relay, target), (source, relay)):
                    if relay not in (source, target) and (hop := graph.path(*near)):
                        kind, rest = self._through_host(*far)
                        if rest:
                            return kind, blend([(hop, 1.0), (rest, 1.0)])
        return PathKind.DIS, None

    def _into_another_host(self, source: int, target: int) -> Spread | None:
        """Between trays of one rack, a CPU's memory is reached through a GPU that is attached to that CPU."""
        first, last = self._attached_gpu(source), self._attached_gpu(target)
        if not self.options.peer_access or first is None or last is None or (first, last) == (source, target):
            return None
        host = self.cache.hosts.graph
        parts = [
            host.path(source, first) if source != first else {},
            self.cache.scale_up.path(first, last),
            host.path(last, target) if last != target else {},
        ]
        return None if None in parts else blend((part or {}, 1.0) for part in parts)

    def _attached_gpu(self, device: int) -> int | None:
        """The device itself if it is a GPU, or else a GPU whose nearest CPU it is."""
        if self.resources.kinds[device] is Kind.GPU:
            return device
        host_of, hosts = self.resources.host_of, self.cache.hosts
        return next(
            (gpu for gpu in self._relays if host_of[gpu] == host_of[device] and hosts.cpu_of(gpu) == device), None
        )

    @cached_property
    def _rails(self) -> Ints:
        rails = np.full(len(self.resources.kinds), -1)
        for device, uplink in self.cache.hosts.uplinks.items():
            rails[device] = uplink.rail
        return rails

    @cached_property
    def _beside_a_nic(self) -> Flags:
        """The devices that need no staging to reach the network."""
        beside = ~self.resources.is_gpu
        beside[self._relays] = [self.cache.hosts.has_gpudirect(relay) for relay in self._relays]
        return beside

    @cached_property
    def gateways(self) -> Ints:
        """A row for each host and a column for each rail: the relay nearest that rail's NIC, or -1.

        The extra last column is all -1, for devices whose rail is -1 because they reach no NIC.
        """
        uplinks = self.cache.hosts.uplinks
        table = np.full((len(self.resources.kinds), int(self._rails.max()) + 2), -1)
        with_nics = [relay for relay in self._relays if relay in uplinks]
        for relay in sorted(with_nics, key=lambda relay: uplinks[relay].distance)[::-1]:  # ties go to the first rank
            table[self.resources.wired_host_of[relay], uplinks[relay].rail] = relay
        return table

    def _over_network(self, sources: Ints, targets: Ints) -> tuple[Ints, Ints]:
        legs = np.zeros((len(sources), _LEGS_PER_ROUTE), np.intp)
        senders = sources.copy()
        if self.options.pxn and self.options.peer_access:
            relays = self.gateways[self.resources.wired_host_of[sources], self._rails[targets]]
            nearer = self._beside_a_nic[relays] & ~self._beside_a_nic[sources]
            useful: Flags = (relays >= 0) & ((self._rails[sources] != self._rails[targets]) | nearer)
            tried = np.flatnonzero(useful & (self.resources.domain_of[sources] == self.resources.domain_of[relays]))
            joined, legs[tried, :3] = self.cache.scale_up.legs(sources[tried], relays[tried])
            senders[tried[joined]] = relays[tried[joined]]
        network = self.cache.hosts.network(self.options.gpudirect_rdma)
        joined, legs[:, 3:] = network.legs(senders, targets)
        if len(again := np.flatnonzero(~joined & (senders != sources))):  # the target's rail is broken on the way
            senders[again], legs[again, :3] = sources[again], 0
            joined[again], legs[again, 3:] = network.legs(sources[again], targets[again])
        return np.where(joined, np.where(senders == sources, PathKind.NET, PathKind.PXN), PathKind.DIS), legs

    def bytes_per_s(self, path: Spread, *, planned: bool = False) -> float:
        """The nominal rate of one flow alone; or the rate that NCCL expects, which knows of no slow link."""
        capacity: Floats = self.resources.planned_bytes_per_s if planned else self.resources.capacity_bytes_per_s
        return float(min(capacity[resource] / share for resource, share in path.items()))

    def _no_path(self, source: int, target: int) -> str:
        resources = self.resources
        if resources.domain_of[source] != resources.domain_of[target]:
            cause = "no working NVLink, PCIe or network link joins them. Add or repair a link, or leave one out."
        elif not self.options.peer_access:
            cause = "with peer access off they need a shared CPU or a network, and have neither. Turn peer access on."
        else:
            cause = (
                "GPUs are not routers, and software relays through at most one, which must be in the job. "
                "Add a link, a switch or a GPU that is linked to both."
            )
        return f"There is no path from {resources.name(source)} to {resources.name(target)}: {cause}"
