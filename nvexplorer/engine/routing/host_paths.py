"""Paths inside a host: PCIe trees, C2C, socket links, staging in host memory, and each device's way to the network."""

import weakref
from collections import defaultdict
from typing import NamedTuple

import numpy as np

from nvexplorer.engine.routing.legs import Legs, Spread, blend
from nvexplorer.engine.routing.multipath import Port, SwitchGraph
from nvexplorer.engine.routing.resources import Resources
from nvexplorer.engine.routing.twins import Twins
from nvexplorer.hardware.parts import Family, Kind
from nvexplorer.hardware.ports import network_ends
from nvexplorer.support.caching import cached_property
from nvexplorer.support.progress import report


class Uplink(NamedTuple):
    """The NICs through which a device reaches the network. `rail` is the first NIC's number within its host."""

    nics: list[int]
    rail: int
    distance: int


class _WayOut(NamedTuple):
    """From a device to a NIC. `feed` is the NIC, and the neighbours from which the path enters it."""

    direct: Spread
    staged: Spread
    in_reach: bool
    feed: list[int]


class Hosts:
    """The paths inside every host of a machine."""

    def __init__(self, resources: Resources, legs: Legs) -> None:
        self._resources, self._legs = resources, legs
        self.graph = SwitchGraph(resources, legs, resources.host, resources.is_a(Kind.CPU, Kind.PCIE_SWITCH, Kind.NIC))
        self._cpus = set(np.flatnonzero(resources.is_a(Kind.CPU)).tolist())
        self._networks: dict[bool, SwitchGraph] = {}
        self._ways: dict[tuple[int, int], _WayOut] = {}

    @cached_property
    def _twins(self) -> Twins:
        return Twins(self._resources)

    def cpu_of(self, device: int) -> int | None:
        """The CPU whose memory is nearest."""
        return next(iter(self.graph.nearest(device, self._cpus)[0]), None)

    def devices_on(self, path: Spread) -> set[int]:
        lanes = [lane for lane in path if lane < self._resources.lane_count]
        return {*self._resources.sources[lanes].tolist(), *self._resources.targets[lanes].tolist()}

    def staged(self, source: int, target: int, cpu: int | None) -> Spread | None:
        """The path through a buffer in a CPU's memory. The buffer is written and then read, so it counts twice."""
        if cpu is None:
            return None
        up, down = self.graph.path(source, cpu), self.graph.path(cpu, target)
        if up is None or down is None:
            return None
        return blend([(up, 1.0), ({self._resources.memory_of(cpu): 2.0}, 1.0), (down, 1.0)])

    @cached_property
    def uplinks(self) -> dict[int, Uplink]:
        """For each GPU and CPU that reaches a cabled NIC. GPUs that are equally near the same NICs divide them."""
        resources = self._resources
        cabled = set(resources.sources[resources.network].tolist())
        if not cabled:
            return {}
        rails: dict[int, int] = {}
        counts: dict[int, int] = defaultdict(int)
        whole_host = resources.wired_host_of.tolist()  # a fault must not renumber the rails
        for nic in resources.device_indices(network_ends(resources.topology)).tolist():
            rails[nic] = counts[whole_host[nic]]
            counts[whole_host[nic]] += 1
        sharers: dict[tuple[tuple[int, ...], int, int], list[int]] = defaultdict(list)
        found: dict[int, tuple[list[int], int]] = {}
        for device in np.flatnonzero(resources.is_a(Kind.GPU, Kind.CPU)).tolist():
            if (original := self._twins.original[device]) not in found:  # it may have a higher number than its twin
                report("Finding routes", device / len(resources.kinds))
                found[original] = ([original], 0) if original in cabled else self.graph.nearest(original, cabled)
            nearest, distance = self._twins.devices_beside(device, found[original][0]), found[original][1]
            if nearest:
                sharers[tuple(nearest), distance, device if device in self._cpus else -1].append(device)
        uplinks = {}
        for (nics, distance, _), devices in sharers.items():
            for index, device in enumerate(devices):
                first, last = index * len(nics) // len(devices), (index + 1) * len(nics) // len(devices)
                uplinks[device] = Uplink(list(nics[first : max(last, first + 1)]), rails.get(nics[first], 0), distance)
        return uplinks

    def feed(self, device: int) -> frozenset[int]:
        """A device's first NIC, and the neighbours from which its traffic enters that NIC.

        Two GPUs with different feeds reach the NIC from different sides, so each can carry a channel.
        """
        return frozenset(self._twins.devices_beside(device, self._way(device, self.uplinks[device].nics[0]).feed))

    def network(self, gpudirect_rdma: bool) -> SwitchGraph:
        """The network's switches. Each device's ports include the path through its host to the NIC."""
        if gpudirect_rdma not in self._networks:
            hosts = weakref.proxy(self)  # a cycle would keep a discarded cluster's routes in memory

            def ports(graph: SwitchGraph, device: int) -> list[Port]:
                extended = []
                for nic in hosts.uplinks[device].nics if device in hosts.uplinks else ():
                    out = hosts._to_nic(device, nic, gpudirect_rdma)
                    extended += [(switch, rate, lane, out) for switch, rate, lane, _ in graph.wired_ports(nic)]
                return extended

            graph = SwitchGraph(
                self._resources, self._legs, self._resources.network, self._resources.is_a(Kind.NETWORK_SWITCH), ports
            )
            self._networks[gpudirect_rdma] = graph
        return self._networks[gpudirect_rdma]

    def has_gpudirect(self, device: int) -> bool:
        """Whether a device's own NIC may read its memory."""
        return device in self.uplinks and self._way(device, self.uplinks[device].nics[0]).in_reach

    def _way(self, device: int, nic: int) -> _WayOut:
        """The way between their originals, which stands for that in every host like theirs."""
        resources, original = self._resources, self._twins.original
        device, nic = original[device], original[nic]
        if (device, nic) not in self._ways:
            direct = {} if device == nic else self.graph.path(device, nic) or {}
            needs_none = device == nic or device in self._cpus
            staged = direct if needs_none else self.staged(device, nic, self.cpu_of(device)) or direct
            feed = [nic, *(int(resources.sources[lane]) for lane in direct if resources.targets[lane] == nic)]
            self._ways[device, nic] = _WayOut(direct, staged, needs_none or self._in_reach(device, direct), feed)
        return self._ways[device, nic]

    def _in_reach(self, device: int, path: Spread) -> bool:
        """NCCL uses GPUDirect RDMA through PCIe switches, or through the CPU of a GPU on C2C (src/graph/paths.cc)."""
        resources = self._resources
        cpus = self.devices_on(path) & self._cpus
        by_pcie = any(
            resources.families[lane // 2] is Family.PCIE for lane in path if resources.sources[lane] == device
        )
        return resources.parts[device].pcie_peer_access and len(cpus) <= (0 if by_pcie else 1)

    def _to_nic(self, device: int, nic: int, gpudirect_rdma: bool) -> Spread:
        way = self._way(device, nic)
        return self._twins.spread_beside(device, way.direct if gpudirect_rdma and way.in_reach else way.staged)
