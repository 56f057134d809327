"""A topology as arrays. A device's number is its index in `Topology.devices`.

A resource is anything with a capacity that flows share. Resources are numbered in this order: the lanes (one for each
direction of each link), one memory for each device, then the relay caps, which are added as routes need them.

NCCL counts the links that are up, and takes their rates from the kind of link, so it does not know that one is slow.
Routes and rings therefore follow `planned_bytes_per_s`, and time follows `capacity_bytes_per_s`. Parallel links get
equal shares, so the slowest paces the rest.
"""

import weakref
from collections.abc import Collection, Iterable
from itertools import permutations
from typing import NamedTuple

import numpy as np

from nvexplorer.engine.solver.sparse import marks
from nvexplorer.hardware.faults import has_faults
from nvexplorer.hardware.parts import NETWORK, SCALE_UP, Family, Kind
from nvexplorer.hardware.topology import Topology
from nvexplorer.support.arrays import Flags, Ints
from nvexplorer.support.caching import cached_property
from nvexplorer.support.progress import report


class RelayCap(NamedTuple):
    """An artificial resource that limits a relayed pair of GPUs to the bandwidth of a single relay.

    NCCL sends such a pair through one relay GPU, but the wiring does not say which. The model spreads the bytes over
    all equally good relays, and this cap stops the pair from gaining bandwidth by that.
    """

    source: int
    target: int
    lanes: tuple[int, ...]


class Resources:
    def __init__(self, topology: Topology) -> None:
        self._topology = weakref.ref(topology)  # a strong reference would keep the route cache's key alive
        self.named_devices = topology.devices  # with the labels of whoever has the route cache's turn
        self.named_by = self._topology
        self.parts = [topology.parts[device.part] for device in topology.devices]
        self.kinds = [part.kind for part in self.parts]
        self._kind_numbers = np.array(list(map({kind: n for n, kind in enumerate(Kind)}.get, self.kinds)), np.intp)
        self.is_gpu = self.is_a(Kind.GPU)
        family_of = {name: link_type.family for name, link_type in topology.link_types.items()}
        self.families = [family_of[link.type] for link in topology.links]
        self._family_numbers = np.array(
            list(map({each: n for n, each in enumerate(Family)}.get, self.families)), np.intp
        )
        report("Reading the wiring")
        self.lane_count = 2 * len(topology.links)
        self.sources: Ints = topology.ends.ravel()
        self.targets: Ints = topology.ends[:, ::-1].ravel()
        memory = [part.memory_bytes_per_s or np.inf for part in self.parts]
        planned, paced = topology.capacity_bytes_per_s.copy(), topology.capacity_bytes_per_s.copy()
        for index, link in enumerate(topology.links):
            if any(link.degraded):
                planned[index] = topology.link_types[link.type].bytes_per_s * topology.links_up(index)
                paced[index] = planned[index] * min(filter(None, link.degraded))
        self.has_slow_links = bool((planned != paced).any())
        self.planned_bytes_per_s = np.concatenate([np.repeat(planned, 2), memory])
        self.capacity_bytes_per_s = np.concatenate([np.repeat(paced, 2), memory])
        self.relay_caps: dict[int, RelayCap] = {}
        self._capped: dict[RelayCap, int] = {}

        # Each working lane is scale-up, host or network. A route changes between these only at a GPU or a NIC.
        working = self.capacity_bytes_per_s[: self.lane_count] > 0
        self.between_gpus = self._lanes_of(SCALE_UP) & self._between(self.is_a(Kind.GPU, Kind.SWITCH))
        cables = self._lanes_of(NETWORK)
        self.in_host = self._between(~self.is_a(Kind.SWITCH, Kind.NETWORK_SWITCH)) & ~self.between_gpus & ~cables
        self.scale_up, self.host, self.network = working & self.between_gpus, working & self.in_host, working & cables

    @property
    def topology(self) -> Topology:
        topology = self._topology()
        if topology is None:
            raise ReferenceError("Keep the topology for as long as its route cache is in use.")
        return topology

    def is_a(self, *kinds: Kind) -> Flags:
        return np.array([kind in kinds for kind in Kind], bool).take(self._kind_numbers)

    def _lanes_of(self, families: Collection[Family]) -> Flags:
        return np.repeat(np.array([family in families for family in Family], bool).take(self._family_numbers), 2)

    def _between(self, devices: Flags) -> Flags:
        return devices[self.sources] & devices[self.targets]

    def memory_of(self, device: int) -> int:
        return self.lane_count + self._memory_owners.get(device, device)

    @cached_property
    def _memory_owners(self) -> dict[int, int]:
        """Maps each CPU that shares its GPU's memory, as in a DGX Spark, to that GPU.

        Such a CPU has no memory size in the catalog, and a C2C link to a GPU with the same type of memory.
        """
        owners = {}
        for link in np.flatnonzero(self._lanes_of({Family.C2C})[::2]).tolist():
            for cpu, gpu in permutations(self.topology.ends[link].tolist()):
                cpu_part, gpu_part = self.parts[cpu], self.parts[gpu]
                is_pair = (cpu_part.kind, gpu_part.kind) == (Kind.CPU, Kind.GPU)
                if (
                    is_pair
                    and not cpu_part.memory_bytes
                    and cpu_part.memory_type
                    and cpu_part.memory_type == gpu_part.memory_type
                ):
                    owners[cpu] = gpu
        return owners

    def resource_of(self, cap: RelayCap, bytes_per_s: float) -> int:
        """The resource number of a relay cap, which is added on first use."""
        if cap not in self._capped:
            self._capped[cap] = resource = len(self.capacity_bytes_per_s)
            self.relay_caps[resource] = cap
            self.capacity_bytes_per_s = np.append(self.capacity_bytes_per_s, bytes_per_s)
            self.planned_bytes_per_s = np.append(self.planned_bytes_per_s, bytes_per_s)
        return self._capped[cap]

    def name(self, device: int) -> str:
        topology, named = self.named_by(), self.named_devices[device]
        return topology.name_of(named.id) if topology else named.name

    def device_indices(self, ids: Iterable[str]) -> Ints:
        topology = self.topology
        return np.array([topology.index[topology.device(name).id] for name in ids], np.intp)

    def components(self, lanes: Flags) -> Ints:
        """For each device, the lowest-numbered device that `lanes` join it to."""
        sources, targets = self.sources[lanes], self.targets[lanes]
        labels = np.arange(len(self.kinds))
        while (labels[sources] != labels[targets]).any():
            np.minimum.at(labels, labels[sources], labels[targets])
            while (labels[labels] != labels).any():
                labels = labels[labels]
        return labels

    @cached_property
    def forwarding(self) -> Flags:
        """The GPUs that pass on traffic between their neighbours, as switches do."""
        direct = self.between_gpus & self._between(self.is_gpu)
        forwards: Flags = np.array([part.forwards for part in self.parts], bool)
        forwards &= marks(self.sources[direct], len(self.kinds))
        return forwards

    @cached_property
    def domain_of(self) -> Ints:
        """A label for each device, equal for devices in one NVLink domain."""
        return self.components(self.scale_up)

    @cached_property
    def host_of(self) -> Ints:
        """A label for each device, equal for devices that PCIe, C2C or socket links join."""
        return self.components(self.host)

    @cached_property
    def wired_host_of(self) -> Ints:
        """The same with the links that are down, since a fault does not move a device to another host."""
        labels = self.components(self.in_host)
        if not np.isin(labels[self.is_a(Kind.NIC)], labels[self.is_a(Kind.CPU)]).all():  # see `Topology.hosts`
            for host in self.topology.hosts:
                members = self.device_indices(host)
                labels[members] = labels[members].min()
        return labels

    @cached_property
    def node_of(self) -> Ints:
        """Devices of one node reach each other without the network. An NVL72 rack is one node."""
        return self.components(self.scale_up | self.host)

    def lanes_from(self, lanes: Flags) -> list[list[tuple[int, int, float]]]:
        """For each device, those of `lanes` that leave it: the lane, its target and its planned rate."""
        report("Reading the wiring")
        by_source: list[list[tuple[int, int, float]]] = [[] for _ in self.kinds]
        chosen = np.flatnonzero(lanes)
        entries = chosen.tolist(), self.targets[chosen].tolist(), self.planned_bytes_per_s[chosen].tolist()
        for source, entry in zip(self.sources[chosen].tolist(), zip(*entries, strict=True), strict=True):
            by_source[source].append(entry)
        return by_source

    @cached_property
    def lanes_in_node(self) -> list[list[tuple[int, int, float]]]:
        return self.lanes_from(self.scale_up | self.host)

    @cached_property
    def working_gpus(self) -> Ints:
        return np.flatnonzero(self.is_gpu & ~np.array([device.down for device in self.topology.devices], bool))

    @cached_property
    def has_faults(self) -> bool:
        return has_faults(self.topology)

    @cached_property
    def gpus_with_faulty_links(self) -> Flags:
        faulty = np.array([bool(link.degraded) for link in self.topology.links], bool)
        return marks(self.topology.ends[faulty].ravel(), len(self.kinds)) & self.is_gpu

    @cached_property
    def short_of_links(self) -> Flags:
        """The devices with a scale-up link that is faulty, or that leads to a device that is down."""
        faulty = np.repeat(np.array([bool(link.degraded) for link in self.topology.links], bool), 2)
        return marks(self.sources[self.between_gpus & (faulty | ~self.scale_up)], len(self.kinds))

    def scale_up_bytes_per_s(self, gpu: int) -> float:
        return float(self.planned_bytes_per_s[: self.lane_count][self.scale_up & (self.sources == gpu)].sum())

    def generation(self, gpu: int) -> str:
        return self.parts[gpu].architecture or "unknown"

    def network_kind(self, nic: int) -> str:
        """A NIC with a transport of its own names it as its architecture. On other Ethernet, NCCL uses RoCE."""
        part = self.parts[nic]
        if part.kind is Kind.NIC and part.architecture:
            return part.architecture
        links = self.topology.links_of(self.topology.devices[nic].id, {Family.INFINIBAND})
        return "infiniband" if links else "roce"

    @property
    def resource_kinds(self) -> tuple[list[str], Ints]:
        """The names of the kinds of resource that have their own efficiency, and each resource's index among them.

        A scale-up link takes the name of its GPU generation, and a cable that of its network. A PCIe link that ends
        on a CPU is an `uplink` if a switch shares it out, and otherwise a `root` link.
        """
        names, kinds = self._wired_kinds
        return names, np.append(kinds, kinds[[cap.lanes[0] for cap in self.relay_caps.values()]])

    @cached_property
    def _wired_kinds(self) -> tuple[list[str], Ints]:
        report("Reading the wiring")
        gpus = np.flatnonzero(self.is_gpu).tolist()
        domain_of = self.domain_of.tolist()
        generations = {domain_of[gpu]: self.generation(gpu) for gpu in reversed(gpus)}
        cables = self._lanes_of(NETWORK)
        network_of = self.components(cables).tolist()
        nics_last = sorted(set(self.sources[cables].tolist()), key=lambda device: self.kinds[device] is Kind.NIC)
        examples = {network_of[device]: device for device in nics_last}
        networks = {network: self.network_kind(device) for network, device in examples.items()}
        # Links of one family between devices of the same sorts have one name, so only the first of each is looked at.
        words = {word: n for n, word in enumerate({None, *generations.values(), *networks.values()})}
        in_domain = np.array([words[generations.get(domain)] for domain in domain_of], np.intp)
        on_network = np.array([words[networks.get(network)] for network in network_of], np.intp)
        sorts = (in_domain * len(words) + on_network) * len(Kind) + self._kind_numbers
        ends, sort_count = self.topology.ends, len(words) ** 2 * len(Kind)
        keys = (self._family_numbers * sort_count + sorts[ends[:, 0]]) * sort_count + sorts[ends[:, 1]]
        _, firsts, alike = np.unique(keys, return_index=True, return_inverse=True)
        names, kinds = {"memory": 0}, np.zeros(len(ends), np.intp)
        for link in sorted(firsts.tolist()):
            family, (a, b) = self.families[link], ends[link].tolist()
            if family in SCALE_UP:
                name = generations.get(domain_of[a]) or generations.get(domain_of[b], "unknown")
            elif family in NETWORK:
                name = networks[network_of[a]]
            elif family is Family.PCIE and Kind.CPU in (joined := (self.kinds[a], self.kinds[b])):
                name = "uplink" if Kind.PCIE_SWITCH in joined else "root"
            else:
                name = family.value
            kinds[link] = names.setdefault(name, len(names))
        return list(names), np.concatenate([np.repeat(kinds[firsts][alike], 2), np.zeros(len(self.kinds), np.intp)])
