"""Works out which machine a measured run was on, and which of its GPUs the ranks used."""

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache

from nvexplorer.analysis.diagnosis.nearest import Reference, references
from nvexplorer.analysis.facts.wiring import gpus_by_host, takes_bridge
from nvexplorer.analysis.measured.servers import Server, usual_servers
from nvexplorer.document import edits
from nvexplorer.document.files.systems import load_system, systems
from nvexplorer.document.model import Document
from nvexplorer.document.runs import Run
from nvexplorer.hardware.catalog import catalog
from nvexplorer.hardware.cluster import make_cluster
from nvexplorer.hardware.parts import NETWORK, SCALE_UP, Family, Kind
from nvexplorer.hardware.ports import scale_up_ports
from nvexplorer.hardware.topology import Topology
from nvexplorer.support.errors import InputError

_USUAL_HOST_GPUS = 8
_FAMILIES = {"IB": Family.INFINIBAND, "RoCE": Family.ETHERNET}


@dataclass(frozen=True)
class AssumedNetwork:
    """`join` makes a cluster of so many copies of a machine. `is_named` says that the user chose its NICs."""

    join: Callable[[Document, int], Document] = edits.make_cluster
    is_named: bool = False


OWN_NICS = AssumedNetwork()


@dataclass(frozen=True)
class RunPlacement:
    """`node` is the machine of which the run needed `copies`. For `is_best_case`, see `Server`."""

    name: str
    topology: Topology
    ranks: tuple[str, ...]
    node: Server
    copies: int

    @property
    def crosses_nodes(self) -> bool:
        used = set(self.ranks)
        return sum(not used.isdisjoint(node) for node in self.topology.nodes) > 1

    @property
    def hosts(self) -> int:
        used = set(self.ranks)
        return sum(not used.isdisjoint(host) for host in gpus_by_host(self.topology))

    @property
    def has_fabric(self) -> bool:
        return any(self.topology.links_of(gpu, SCALE_UP) for gpu in self.ranks)

    @property
    def nics(self) -> list[str]:
        """The cabled NICs of the first rank's host."""
        topology = self.topology
        host = next((host for host in topology.hosts if self.ranks[0] in host), ())
        return [name for name in host if topology.kind(name) is Kind.NIC and topology.links_of(name, NETWORK)]

    @property
    def port(self) -> tuple[Family, float]:
        """The kind and the rate of a NIC's port."""
        topology = self.topology
        link_type = topology.link_types[topology.links[topology.links_of(self.nics[0], NETWORK)[0]].type]
        return link_type.family, link_type.bytes_per_s

    @property
    def document(self) -> Document:
        """The machine, to open: a built-in system as it is in the gallery, or else its wiring alone."""
        namesakes = (load_system(system.id) for system in systems() if system.name == self.name)
        return next(
            (d for d in namesakes if d.topology.links == self.topology.links), Document(self.name, self.topology)
        )


def place_run(run: Run, node: Server, network: AssumedNetwork) -> RunPlacement:
    """Raises `InputError` if the run cannot have been on this machine or on copies of it."""
    assert run.ranks
    name, machine = node.name, node.topology
    if not machine.gpus:
        raise InputError(f"{name} has no GPUs.")
    hosts, used = gpus_by_host(machine), _used(run)
    if (most := max(map(len, used), default=0)) > len(hosts[0]):
        raise InputError(f"The run used {most} GPUs on one host, but {name} has {len(hosts[0])}.")
    copies = math.ceil(len(used) / len(hosts) if used else run.ranks / len(machine.gpus))
    cluster = _cluster(name, machine, copies, network)
    topology = cluster.topology
    ranks = list(topology.gpus[: run.ranks]) if not used else []
    for numbers, host in zip(used, gpus_by_host(topology), strict=False):
        is_numbered = len(set(numbers)) == len(numbers) and max(numbers) < len(host)
        ranks += [host[number] for number in numbers] if is_numbered else host[: len(numbers)]
    return RunPlacement(cluster.title, topology, tuple(ranks), node, copies)


def likely_placements(run: Run, network: AssumedNetwork = OWN_NICS) -> list[RunPlacement]:
    """The run on each kind of machine that has the GPU it names. The likeliest comes first."""
    placements = []
    for server in _likely_servers(run):
        with suppress(InputError):  # more ranks than the limits allow, or NICs that this machine lacks
            placements.append(place_run(run, server, network))
    return placements


def with_logged_nics(run: Run, placement: RunPlacement, network: AssumedNetwork) -> RunPlacement:
    """The machine with the NICs that the log lists, as far as it lists them."""
    stated, (family, bytes_per_s) = run.conditions, placement.port
    family, bytes_per_s = _FAMILIES.get(stated.fabric, family), stated.nic_bytes_per_s or bytes_per_s
    return _with_nics(run, placement, network, stated.nics or len(placement.nics), family, bytes_per_s)


def with_weakest_network(run: Run, placement: RunPlacement, network: AssumedNetwork) -> RunPlacement:
    """What the log leaves open, at the low end of what is built: one NIC, of the generation before."""
    stated, (family, bytes_per_s) = run.conditions, placement.port
    return _with_nics(run, placement, network, stated.nics or 1, family, stated.nic_bytes_per_s or bytes_per_s / 2)


def mismatch(run: Run, placement: RunPlacement) -> str:
    """A remark if the log names a GPU with other links than the machine's; otherwise nothing."""
    logged, actual = catalog().parts.get(run.gpu_model), placement.topology.part(placement.ranks[0])
    if logged is None or scale_up_ports(logged, catalog().link_types) == scale_up_ports(
        actual, placement.topology.link_types
    ):
        return ""
    return f"The log names the {logged.name}, but {placement.name} has the {actual.name}."


def _used(run: Run) -> tuple[tuple[int, ...], ...]:
    """A log without host names puts all ranks under one host. Repeated GPU numbers show that, and it is then ignored.

    One number for all is fine: each rank was shown only its GPU.
    """
    return run.hosts if all(len(set(gpus)) in (1, len(gpus)) for gpus in run.hosts) else ()


def _likely_servers(run: Run) -> list[Server]:
    gpu = catalog().of_kind(Kind.GPU).get(run.gpu_model)
    if gpu is None or not run.ranks:
        return []
    is_card = takes_bridge(gpu) or not scale_up_ports(gpu, catalog().link_types)[1]
    per_host = max(map(len, _used(run)), default=0)

    def is_alike(reference: Reference) -> bool:
        same_gpu = reference.model == run.gpu_model if is_card else reference.part.ports == gpu.ports
        return same_gpu and reference.host_gpus >= per_host

    def distance(reference: Reference) -> tuple[int, ...]:
        spare = reference.host_gpus - (per_host or min(run.ranks or 0, _USUAL_HOST_GPUS))
        return spare < 0, abs(spare), reference.model != run.gpu_model, reference.system.gpus

    by_shape: dict[tuple[int, bool, bool], Server] = {}
    for reference in sorted(filter(is_alike, references()), key=distance):
        is_linked = bool(reference.switch_links) or bool(reference.direct_links.any())
        shape = (reference.host_gpus, bool(reference.switch_links), is_linked)
        by_shape.setdefault(shape, Server(reference.system.name, reference.topology))
    servers = list(by_shape.values())
    if is_card or not servers:
        servers += usual_servers(run.gpu_model, per_host or min(run.ranks, _USUAL_HOST_GPUS))
    return servers


def _with_nics(
    run: Run, placement: RunPlacement, network: AssumedNetwork, count: int, family: Family, bytes_per_s: float
) -> RunPlacement:
    """The catalog's nearest NIC stands in. The machine cannot be given more NICs than it has places for."""
    link_types, count = catalog().link_types, min(count, len(placement.nics))

    def distance(nic: str) -> tuple[float, bool, int]:
        part = catalog().parts[nic]
        port = next(link_types[name] for name in part.ports if link_types[name].family in NETWORK)
        oddness = bool(part.architecture) + sum(part.ports.values())  # a plain NIC has two ports
        return abs(math.log(port.bytes_per_s / bytes_per_s)), port.family is not family, oddness

    nic = None if (family, bytes_per_s) == placement.port else min(catalog().of_kind(Kind.NIC), key=distance)
    if nic is None and count == len(placement.nics):
        return placement
    try:
        node = placement.node._replace(topology=_refitted(placement.node.topology, nic, count))
        refitted = place_run(run, node, network)
    except InputError:
        return placement
    return replace(refitted, name=f"{refitted.name} with {count} × {refitted.port[1] * 8 / 1e9:.0f}G per host")


@lru_cache(maxsize=8)
def _refitted(node: Topology, nic: str | None, count: int) -> Topology:
    return make_cluster(node, 1, nic, nics=count)


@lru_cache(maxsize=8)
def _cluster(name: str, machine: Topology, copies: int, network: AssumedNetwork) -> Document:
    return network.join(Document(name, machine), copies)
