"""Looks for PCIe links that are narrower than their ends allow, and GPUs that are far from every NIC."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace

from msgspec import structs

from nvexplorer.analysis.diagnosis.symptoms import (
    FaultCost,
    MeasureCost,
    Symptom,
    bus_bandwidth,
    copy_from_host,
    is_guessed,
)
from nvexplorer.analysis.facts.wiring import gpus_by_host, subject
from nvexplorer.document.model import Document
from nvexplorer.engine.traffic import Collective
from nvexplorer.hardware.cluster import make_cluster
from nvexplorer.hardware.parts import NETWORK, Family, Kind
from nvexplorer.hardware.ports import ports_of
from nvexplorer.hardware.topology import Link, Topology
from nvexplorer.support.units import GB, format_rate

_NARROW_SHARE = 0.9  # of what both ends support
_EMULATED_BYTES_PER_S = 0.25 * GB  # 2.5 GT/s x1
_LEAST_NIC_BYTES_PER_S = 3 * GB  # below 25 Gb/s a NIC is for management
_SAME_SWITCH, _SAME_CPU, _OTHER_CPU = range(3)

Uplinks = Mapping[str, int]


def host_symptoms(document: Document) -> Iterator[Symptom]:
    topology, survey = document.topology, document.survey
    uplinks = _uplinks(topology)
    for symptom in _narrow_links(topology, uplinks):
        if not (is_guessed(document, "gpu") and set(symptom.devices) == set(topology.gpus)):  # they may be built so
            yield symptom
    if not survey or any(origin.tells_tree for origin in survey.origins):
        yield from _far_from_nics(topology, uplinks)


def _uplinks(topology: Topology) -> dict[str, int]:
    """For each device under a CPU, the index of the link that leads towards it."""
    uplinks: dict[str, int] = {}
    reached = list(topology.of_kind(Kind.CPU))
    for name in reached:
        for index in topology.links_at[name]:
            below = topology.links[index].other_end(name)
            is_tree = topology.kind(name) is Kind.CPU or topology.family(topology.links[index]) is Family.PCIE
            if is_tree and below not in uplinks and topology.kind(below) is not Kind.CPU:
                uplinks[below] = index
                if topology.kind(below) is Kind.PCIE_SWITCH:
                    reached.append(below)
    return uplinks


def _path(topology: Topology, uplinks: Uplinks, device: str) -> list[str]:
    """From a device up to its CPU."""
    path = [device]
    while path[-1] in uplinks:
        path.append(topology.links[uplinks[path[-1]]].other_end(path[-1]))
    return path


def _network_bytes_per_s(topology: Topology, nic: str) -> float:
    link_type, count = ports_of(topology.part(nic), topology.link_types, NETWORK)
    return topology.link_types[link_type].bytes_per_s * count if count else 0


def _narrow_links(topology: Topology, uplinks: Uplinks) -> Iterator[Symptom]:
    served = {name: gpu for gpu in reversed(topology.gpus) for name in _path(topology, uplinks, gpu)}
    alike: dict[tuple[Kind, str, float, str], dict[str, Link]] = defaultdict(dict)
    for name in (name for name in topology.index if name in uplinks):
        link, kind = topology.links[uplinks[name]], topology.kind(name)
        ends = [ports_of(topology.part(end), topology.link_types, {Family.PCIE})[0] for end in (link.a, link.b)]
        if topology.family(link) is not Family.PCIE or not all(ends) or not (name in served or kind is Kind.NIC):
            continue
        best = min(ends, key=lambda end: topology.link_types[end].bytes_per_s)
        wanted = topology.link_types[best].bytes_per_s
        if kind is Kind.NIC:
            wanted = min(wanted, _network_bytes_per_s(topology, name))
        rate = topology.link_types[link.type].bytes_per_s * sum(link.shares)
        if rate < _NARROW_SHARE * wanted and (kind is not Kind.NIC or wanted >= _LEAST_NIC_BYTES_PER_S):
            alike[kind, link.type, rate, best][name] = structs.replace(link, type=best, degraded=())

    for (kind, link_type, rate, best), links in alike.items():
        names, full = tuple(links), topology.link_types[best]
        if not rate:
            lost = subject(topology, names, "has lost its link", "have lost their links")
            yield Symptom(f"{lost} to the host. Look in `dmesg` for a device that fell off the bus.", names)
            continue
        text = (
            f"{subject(topology, names, 'has a narrow link', 'have narrow links')} to the host: "
            f"{topology.link_types[link_type].name} at {format_rate(rate)} each way, where both ends can do "
            f"{full.name} at {format_rate(full.bytes_per_s)}. "
        )
        if kind is Kind.PCIE_SWITCH and rate == _EMULATED_BYTES_PER_S:
            text += (
                "Switches emulated by a virtual machine report this, and NCCL plans with it. Give NCCL the true tree "
                "with NCCL_TOPO_FILE, and check ACS on the host with `sudo lspci -vvv | grep ACSCtl`."
            )
        else:
            text += "Compare LnkSta with LnkCap in `sudo lspci -vv`, under load."
        if kind is Kind.NIC:
            measure = _copy_through_nic(names[0], uplinks)
        else:
            measure = copy_from_host(_path(topology, uplinks, names[0])[-1], served[names[0]])
        yield Symptom(text, names, measure, {uplinks[name]: link for name, link in links.items()})


def _copy_through_nic(nic: str, uplinks: Uplinks) -> MeasureCost:
    def measure(faulty: Topology, healthy: Topology) -> FaultCost:
        above = _path(faulty, uplinks, nic)
        gpu = max(faulty.gpus, key=lambda candidate: len(set(above).intersection(_path(faulty, uplinks, candidate))))
        rates = (_rate_to_second_node(_with_only_nic(topology, nic), gpu) for topology in (faulty, healthy))
        return FaultCost(f"A copy through {faulty.device(nic).name} to a second such node", *rates)

    return measure


def _with_only_nic(topology: Topology, nic: str) -> Topology:
    gone = set(topology.of_kind(Kind.NIC)) - {nic}
    devices = tuple(device for device in topology.devices if device.id not in gone)
    links = tuple(link for link in topology.links if gone.isdisjoint((link.a, link.b)))
    return replace(topology, devices=devices, links=links, groups=())


def _rate_to_second_node(topology: Topology, gpu: str) -> float:
    """The rate from a GPU to the same GPU of a copy of the machine."""
    pair = make_cluster(topology, 2)
    return bus_bandwidth(pair, Collective.COPY, (gpu, pair.gpus[len(topology.gpus) + topology.gpus.index(gpu)]))


def _far_from_nics(topology: Topology, uplinks: Uplinks) -> Iterator[Symptom]:
    """GPUs whose nearest NIC is farther off than that of another GPU of their host."""
    nics = [nic for nic in topology.of_kind(Kind.NIC) if _network_bytes_per_s(topology, nic) >= _LEAST_NIC_BYTES_PER_S]
    with_nic: set[str] = set()
    for nic in (nic for nic in nics if not topology.device(nic).down):
        for index in topology.links_at[nic]:  # a NIC may have two host links
            with_nic.update(_path(topology, uplinks, topology.links[index].other_end(nic)))

    def distance(gpu: str) -> int:
        *switches, cpu = _path(topology, uplinks, gpu)
        return _SAME_SWITCH if with_nic.intersection(switches) else _SAME_CPU if cpu in with_nic else _OTHER_CPU

    far: dict[int, list[str]] = defaultdict(list)
    nearest = {}
    for host in gpus_by_host(topology):
        distances = {gpu: distance(gpu) for gpu in host if gpu in uplinks}
        for gpu in distances:
            nearest[gpu] = min(distances, key=distances.__getitem__)
            if distances[gpu] > distances[nearest[gpu]]:
                far[distances[gpu]].append(gpu)
    for level, gpus in sorted(far.items(), reverse=True):
        way = "across the link between sockets" if level == _OTHER_CPU else "through the CPU"
        text = f"{subject(topology, gpus, 'is', 'are')} far from any NIC: the nearest is {way}"
        text += ", where NCCL does not use GPUDirect RDMA. This matters only between nodes."
        is_one_node = len(topology.nodes) == 1
        yield Symptom(text, tuple(gpus), _against_nearer(gpus[0], nearest[gpus[0]]) if is_one_node else None)


def _against_nearer(far: str, near: str) -> MeasureCost:
    def measure(faulty: Topology, _: Topology) -> FaultCost:
        names = (faulty.device(gpu).name for gpu in (near, far))
        traffic = "Compared with {}, a copy from {} to a second such node".format(*names)
        return FaultCost(traffic, _rate_to_second_node(faulty, far), _rate_to_second_node(faulty, near))

    return measure
