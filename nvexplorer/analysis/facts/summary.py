"""A machine's headline figures, all computed from its wiring. Rates are nominal bytes per second, one way."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from enum import Enum, StrEnum
from functools import lru_cache, reduce
from operator import or_

from nvexplorer.analysis.facts import bisection, network
from nvexplorer.hardware.parts import NETWORK, SCALE_UP, Family, Kind, LinkType
from nvexplorer.hardware.ports import network_ends, ports_of
from nvexplorer.hardware.topology import Topology
from nvexplorer.support.caching import cached_property
from nvexplorer.support.units import counted, format_memory, format_percent, format_rate, format_rate_range


class FabricKind(StrEnum):
    SWITCHED = "switched"
    MESH = "mesh"  # three or more GPUs joined directly
    BRIDGED = "bridged"  # GPUs joined directly, in pairs
    PCIE = "pcie"
    SINGLE = "single"
    UNKNOWN = "unknown"  # links are up, but where they lead was not told


@dataclass(frozen=True, eq=False)
class Facts:
    """Each figure is worked out when first asked for. Failed links and devices count for nothing.

    "The domain" is the largest set of GPUs joined by NVLink, xGMI or UALink; of equals, the one with least bandwidth.
    """

    topology: Topology

    @property
    def gpus(self) -> int:
        return len(self.topology.gpus)

    @property
    def nics(self) -> int:
        return len(self.topology.of_kind(Kind.NIC))

    @property
    def switches(self) -> int:
        """NVSwitch or UALink chips."""
        return len(self.topology.of_kind(Kind.SWITCH))

    @cached_property
    def fabric(self) -> FabricKind:
        if self.gpus < 2:
            return FabricKind.SINGLE
        if len(self.domain) > self.domain_gpus:
            return FabricKind.SWITCHED
        if self.domain_gpus == 1 and any(any(device.loose_ports) for device in self.topology.devices):
            return FabricKind.UNKNOWN
        return {0: FabricKind.PCIE, 1: FabricKind.PCIE, 2: FabricKind.BRIDGED}.get(self.domain_gpus, FabricKind.MESH)

    @cached_property
    def nvlinks_per_gpu(self) -> tuple[int, ...]:
        """How many NVLinks each GPU has up. Links to a CPU or an unknown end count; C2C does not."""
        nvlink = {Family.NVLINK}
        return tuple(
            sum(map(self.topology.links_up, self.topology.links_of(gpu, nvlink)))
            + len(_loose_rates(self.topology, gpu, nvlink))
            for gpu in self.topology.gpus
        )

    @cached_property
    def gpu_bytes_per_s(self) -> tuple[float, ...]:
        """The sum of each GPU's NVLink, xGMI or UALink links."""
        return tuple(
            self.rate(gpu, SCALE_UP) + sum(_loose_rates(self.topology, gpu, SCALE_UP)) for gpu in self.topology.gpus
        )

    @cached_property
    def also_quoted_bytes_per_s(self) -> float:
        """The fastest GPU's links at their second published rate; 0 if they have none."""
        topology = self.topology
        if not any(link_type.also_quoted_bytes_per_s for link_type in topology.link_types.values()):
            return 0.0

        def quoted(index: int) -> float:
            return topology.links_up(index) * topology.link_types[topology.links[index].type].also_quoted_bytes_per_s

        return max((sum(map(quoted, topology.links_of(gpu, SCALE_UP))) for gpu in topology.gpus), default=0.0)

    @cached_property
    def domain(self) -> tuple[str, ...]:
        """The GPUs and switches of the domain."""
        rates = dict(zip(self.topology.gpus, self.gpu_bytes_per_s, strict=True))

        def rank(domain: tuple[str, ...]) -> tuple[int, float]:
            gpu_rates = [rates[name] for name in domain if name in rates]
            return len(gpu_rates), -sum(gpu_rates)

        return max(self.topology.domains, key=rank, default=())

    @cached_property
    def gpus_in_domain(self) -> tuple[str, ...]:
        return tuple(name for name in self.domain if self.topology.kind(name) is Kind.GPU)

    @property
    def domain_gpus(self) -> int:
        return len(self.gpus_in_domain)

    @cached_property
    def domain_hops(self) -> int:
        """How many switches or relaying GPUs lie between the domain's farthest pair: 0 in a full mesh."""
        peers = bisection.peers_in(self.topology, self.domain)
        # One bit a GPU, spread one link further in each round.
        reached = dict.fromkeys(self.domain, 0) | {gpu: 1 << bit for bit, gpu in enumerate(self.gpus_in_domain)}
        links = 0
        while any(reached[gpu].bit_count() < self.domain_gpus for gpu in self.gpus_in_domain):
            reached = {name: reduce(or_, map(reached.__getitem__, peers[name]), reached[name]) for name in reached}
            links += 1
        return max(0, links - 1)

    @cached_property
    def aggregate_bytes_per_s(self) -> float:
        """What the domain's GPUs can send at once. Vendors quote twice this."""
        return sum(self.rate(gpu, SCALE_UP) for gpu in self.gpus_in_domain)

    @cached_property
    def bisection_bytes_per_s(self) -> float:
        return bisection.bisection_bytes_per_s(self.topology, self.domain)

    @property
    def bisection_is_exact(self) -> bool:
        return self.domain_gpus <= bisection.MAX_EXACT_GPUS

    @property
    def network_switches(self) -> int:
        return len(self.topology.of_kind(Kind.NETWORK_SWITCH))

    @cached_property
    def network_cables(self) -> int:
        return network.cable_count(self.topology)

    @cached_property
    def cluster_bisection_bytes_per_s(self) -> float:
        """Of the whole machine, where `bisection_bytes_per_s` is of the domain."""
        if len(self.topology.domains) == 1:
            return self.bisection_bytes_per_s
        return network.cluster_bisection_bytes_per_s(self.topology)

    @cached_property
    def domain_memory_bytes(self) -> float:
        """As the drivers report it."""
        return sum(self.topology.part(gpu).memory_bytes for gpu in self.gpus_in_domain)

    @cached_property
    def nominal_domain_memory_bytes(self) -> float:
        """As it is marketed."""
        return sum(self.topology.part(gpu).nominal_memory_bytes for gpu in self.gpus_in_domain)

    @cached_property
    def coherent_cpu_memory_bytes(self) -> float:
        """The memory of the CPUs that are cache coherent with a GPU of the domain."""
        gpus = set(self.gpus_in_domain)
        near = (name for region in coherent_regions(self.topology) if gpus.intersection(region) for name in region)
        return sum(part.memory_bytes for part in map(self.topology.part, near) if part.kind is Kind.CPU)

    @property
    def nvlink_to_hbm(self) -> float | None:
        """Link bandwidth over memory bandwidth. The memory's figure covers reads and writes, so both ways count."""
        memory_bytes_per_s = sum(self.topology.part(gpu).memory_bytes_per_s for gpu in self.gpus_in_domain)
        return 2 * self.aggregate_bytes_per_s / memory_bytes_per_s if memory_bytes_per_s else None

    @cached_property
    def pcie(self) -> LinkType | None:
        """The PCIe that `nvlink_to_pcie` compares with: the GPUs' fastest, or else the machine's fastest."""
        topology = self.topology
        of_gpus = [name for gpu in self.gpus_in_domain for name in topology.part(gpu).ports]
        for names in (of_gpus, [link.type for link in topology.links]):
            if types := [t for t in map(topology.link_types.__getitem__, names) if t.family is Family.PCIE]:
                return max(types, key=lambda link_type: link_type.bytes_per_s)
        return None

    @property
    def nvlink_to_pcie(self) -> float | None:
        """A GPU's link bandwidth over that of one PCIe link, both one way."""
        if not self.pcie or not self.domain:
            return None
        return self.aggregate_bytes_per_s / self.domain_gpus / self.pcie.bytes_per_s

    @cached_property
    def network_bytes_per_s(self) -> float:
        """A GPU's even share of the cables that a host can feed; 0 where no network is drawn."""
        topology = self.topology
        fed = (n for n in network_ends(topology) if topology.kind(n) is Kind.GPU or self.rate(n, {Family.PCIE}))
        return sum(self.rate(name, NETWORK) for name in fed) / max(1, self.gpus)

    def rate(self, device: str, families: Collection[Family]) -> float:
        return self.topology.bytes_per_s(device, families)


def facts(topology: Topology) -> Facts:
    return _facts_of_wiring(topology.wiring)


@lru_cache(maxsize=4)
def _facts_of_wiring(wiring: Topology) -> Facts:
    return Facts(wiring)


def _loose_rates(topology: Topology, gpu: str, families: Collection[Family]) -> list[float]:
    """The rate of each port that is up with its far end unknown."""
    device = topology.device(gpu)
    link_type, _ = ports_of(topology.part(gpu), topology.link_types, families)
    shares = device.loose_ports if link_type and not device.down else ()
    return [share * topology.link_types[link_type].bytes_per_s for share in shares if share]


def coherent_regions(topology: Topology) -> tuple[tuple[str, ...], ...]:
    """Each set of a CPU and the GPUs that share its caches over working links."""
    links = [
        link
        for link in topology.working_links(Family)
        if topology.link_types[link.type].coherent
        and {topology.kind(link.a), topology.kind(link.b)} == {Kind.CPU, Kind.GPU}
    ]
    regions = topology.components((*topology.of_kind(Kind.CPU), *topology.gpus), links)
    return tuple(region for region in regions if len(region) > 1)


class Fact(Enum):
    """A row of the fact card, and its label."""

    GPUS = "GPUs"
    SWITCHES = "Switch chips"
    NICS = "NICs"
    GPU_LINKS = "Links per GPU"
    GPU_BANDWIDTH = "Bandwidth per GPU"
    BOTH_WAYS = ""  # continues the row before
    ALSO_QUOTED = "Also quoted"
    AGAINST_MEMORY = "Link/memory ratio"
    AGAINST_PCIE = "Link/PCIe ratio"
    DOMAIN = "Domain"
    FARTHEST_PAIR = "Farthest pair"
    AGGREGATE = "Domain aggregate"
    BISECTION = "Domain bisection"
    DOMAIN_MEMORY = "Domain memory"
    GPU_MEMORY = "GPU memory"
    DRIVER_MEMORY = "Driver-reported"
    COHERENT_MEMORY = "Coherent memory"
    C2C = "C2C per GPU"
    PCIE = "PCIe per GPU"
    NETWORK = "Network per GPU"
    NETWORK_SWITCHES = "Network switches"
    NETWORK_CABLES = "Network cables"
    CLUSTER_BISECTION = "Cluster bisection"


def fact_rows(topology: Topology, wanted: Collection[Fact] = tuple(Fact)) -> list[tuple[str, str]]:
    """The fact card's labels and values. Facts that do not apply to the machine are left out."""
    return [(fact.value, text) for fact, text in _rows(topology) if fact in wanted]


def _rows(topology: Topology) -> list[tuple[Fact, str]]:
    figures = facts(topology)
    rows = [(Fact.GPUS, gpu_tally(topology))]
    if figures.switches:
        rows.append((Fact.SWITCHES, f"{figures.switches:,}"))
    if figures.nics:
        rows.append((Fact.NICS, f"{figures.nics:,}"))
    if figures.network_cables:
        rows += [
            (Fact.NETWORK_SWITCHES, f"{figures.network_switches:,}"),
            (Fact.NETWORK_CABLES, f"{figures.network_cables:,}"),
            (Fact.CLUSTER_BISECTION, f"{format_rate(figures.cluster_bisection_bytes_per_s)} each way"),
        ]
    if figures.aggregate_bytes_per_s:
        rows += _link_rows(figures)
    elif any(figures.gpu_bytes_per_s):
        rows.append((Fact.GPU_BANDWIDTH, f"{format_rate_range(figures.gpu_bytes_per_s)} each way, to peers unknown"))
    if figures.domain_gpus > 1:
        rows += _domain_rows(figures)
    if figures.domain_memory_bytes:
        label = Fact.DOMAIN_MEMORY if figures.domain_gpus > 1 else Fact.GPU_MEMORY
        rows.append((label, format_memory(figures.nominal_domain_memory_bytes)))
    if figures.domain_memory_bytes != figures.nominal_domain_memory_bytes:
        rows.append((Fact.DRIVER_MEMORY, format_memory(figures.domain_memory_bytes)))
    if figures.coherent_cpu_memory_bytes:
        rows.append((Fact.COHERENT_MEMORY, f"{format_memory(figures.coherent_cpu_memory_bytes)} more on CPUs"))
    for label, family in ((Fact.C2C, Family.C2C), (Fact.PCIE, Family.PCIE)):
        if any(rates := [figures.rate(gpu, {family}) for gpu in figures.gpus_in_domain]):
            rows.append((label, f"{format_rate_range(rates)} each way"))
    if figures.network_bytes_per_s:
        rows.append((Fact.NETWORK, f"{format_rate(figures.network_bytes_per_s)} each way"))
    return rows


def _link_rows(figures: Facts) -> list[tuple[Fact, str]]:
    topology = figures.topology
    links_by_gpu = [topology.links_of(gpu, SCALE_UP) for gpu in figures.gpus_in_domain]
    counts = sorted(sum(map(topology.links_up, indices)) for indices in links_by_gpu)
    types = Counter(topology.links[index].type for indices in links_by_gpu for index in indices)
    commonest = topology.link_types[types.most_common(1)[0][0]]
    is_uniform = len({topology.link_types[name].bytes_per_s for name in types}) == 1
    count = str(counts[0]) if counts[0] == counts[-1] else f"{counts[0]}–{counts[-1]}"
    rates = [figures.rate(gpu, SCALE_UP) for gpu in figures.gpus_in_domain]
    rows = [
        (Fact.GPU_LINKS, f"{count} × {commonest.name}" if is_uniform else f"{count}, mixed"),
        (Fact.GPU_BANDWIDTH, f"{format_rate_range(rates)} each way"),
        (Fact.BOTH_WAYS, f"{format_rate_range([2 * rate for rate in rates])} both ways"),
    ]
    if figures.also_quoted_bytes_per_s:
        rows.append((Fact.ALSO_QUOTED, f"{format_rate(2 * figures.also_quoted_bytes_per_s)} both ways"))
    if figures.nvlink_to_hbm:
        rows.append((Fact.AGAINST_MEMORY, f"{format_percent(figures.nvlink_to_hbm)}, both ways"))
    if figures.pcie and figures.nvlink_to_pcie:
        rows.append((Fact.AGAINST_PCIE, f"{figures.nvlink_to_pcie:.1f} × {figures.pcie.name}"))
    return rows


def _domain_rows(figures: Facts) -> list[tuple[Fact, str]]:
    noun = "switch" if figures.fabric is FabricKind.SWITCHED else "relaying GPU"
    of_all = f" of {figures.gpus:,}" if figures.domain_gpus < figures.gpus else ""
    return [
        (Fact.DOMAIN, counted(figures.domain_gpus, "GPU") + of_all),
        (
            Fact.FARTHEST_PAIR,
            f"via {counted(figures.domain_hops, noun)}" if figures.domain_hops else "one direct link",
        ),
        (Fact.AGGREGATE, f"{format_rate(figures.aggregate_bytes_per_s)} each way"),
        (Fact.BISECTION, f"{format_rate(figures.bisection_bytes_per_s)} each way"),
    ]


def gpu_tally(topology: Topology) -> str:
    """`8 × H100`, or `8 of 2 models`."""
    counts = Counter(part.short_name or part.name for part in map(topology.part, topology.gpus))
    if len(counts) == 1:
        return f"{counts.total():,} × {next(iter(counts))}"
    return f"{counts.total():,} of {len(counts)} models" if counts else "none"
