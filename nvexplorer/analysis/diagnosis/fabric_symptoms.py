"""Looks for NVLink, xGMI and UALink links that are down, slow or absent."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from nvexplorer.analysis.diagnosis.nearest import nearest_board, nearest_mesh, references
from nvexplorer.analysis.diagnosis.symptoms import (
    FaultCost,
    Symptom,
    all_reduce_around,
    bus_bandwidth,
    copy_from_host,
    is_guessed,
    is_unknown_gpu,
    restored,
)
from nvexplorer.analysis.facts.wiring import direct_links, gpus_by_host, subject, switch_links, takes_bridge
from nvexplorer.document.model import Document
from nvexplorer.engine.traffic import Collective
from nvexplorer.hardware.parts import SCALE_UP, Family, Kind
from nvexplorer.hardware.ports import has_c2c_port, scale_up_ports
from nvexplorer.hardware.topology import Link, Topology
from nvexplorer.support.units import GB, counted, format_number, format_percent, format_rate, inflected, listed


@dataclass(frozen=True)
class _GpuPorts:
    """One GPU's scale-up ports. `missing` are the links that its peers or its design have, and it lacks."""

    link_type: str
    total: int
    link_indices: list[int]
    shares: list[float]  # of its links and its loose ports
    missing: list[Link]

    @property
    def up(self) -> int:
        return len(self.shares) - self.shares.count(0)


def fabric_symptoms(document: Document) -> Iterator[Symptom]:
    topology = document.topology
    ports = {gpu: _ports(topology, gpu) for gpu in topology.gpus if not topology.device(gpu).down}
    hosts = [[gpu for gpu in host if gpu in ports] for host in gpus_by_host(topology)]
    # An unknown GPU has no design to fall short of.
    designed = [] if is_unknown_gpu(document) else hosts
    designs = {
        gpu: name for host in designed if (name := _note_missing_from_mesh(topology, host, ports)) for gpu in host
    }
    any_up = {gpu: any(ports[other].up for other in host) for host in hosts for gpu in host}
    is_guess = is_guessed(document, "gpu")

    def should_be_linked(gpu: str) -> bool:
        is_wanted = bool(ports[gpu].missing) if is_guess else _is_built_with_links(topology, gpu)
        return any_up[gpu] and is_wanted and not takes_bridge(topology.part(gpu))

    cut_off = [
        gpu
        for gpu, gpu_ports in ports.items()
        if gpu_ports.total and not gpu_ports.up and (gpu_ports.link_indices or should_be_linked(gpu))
        if document.survey or topology.links_at[gpu]  # a GPU just dropped into a drawing is no fault
    ]
    yield from _cut_off(topology, cut_off, ports, hosts)
    yield from _no_fabric_at_all(document, ports)
    yield from _switches(topology)
    rest = {gpu: gpu_ports for gpu, gpu_ports in ports.items() if gpu not in cut_off}
    inactive = _inactive_ports(document)
    yield from _weak_gpus(topology, rest, inactive)
    yield from _weak_pairs(topology, rest, designs, inactive)
    for host in hosts:
        yield from _unbridged(topology, [gpu for gpu in host if gpu in rest], ports)


def _is_built_with_links(topology: Topology, gpu: str) -> bool:
    """Whether a GPU's links come with its board. Some of AMD's cards, like NVIDIA's, take an optional bridge."""
    link_type, _ = scale_up_ports(topology.part(gpu), topology.link_types)
    is_nvlink = topology.link_types[link_type].family is Family.NVLINK
    return is_nvlink or any(reference.ports[0] == link_type for reference in references())


def _ports(topology: Topology, gpu: str) -> _GpuPorts:
    link_type, total = scale_up_ports(topology.part(gpu), topology.link_types)
    indices = topology.links_of(gpu, SCALE_UP)
    shares = [share for index in indices for share in topology.links[index].shares]
    missing = []
    if len(shares) < total and (switches := switch_links(topology, gpu)):
        missing = _like_best_peer(topology, gpu, _gpus_on(topology, next(iter(switches))))
    return _GpuPorts(link_type, total, indices, [*shares, *topology.device(gpu).loose_ports], missing)


def _gpus_on(topology: Topology, switch: str) -> list[str]:
    ends = (topology.links[index].other_end(switch) for index in topology.links_at[switch])
    return [end for end in ends if topology.kind(end) is Kind.GPU]


def _like_best_peer(topology: Topology, gpu: str, peers: Sequence[str]) -> list[Link]:
    """The links to switches that would wire `gpu` as fully as the best wired of its peers."""
    wired, (link_type, _) = switch_links(topology, gpu), scale_up_ports(topology.part(gpu), topology.link_types)
    best = max((switch_links(topology, peer) for peer in peers), key=lambda counts: sum(counts.values()), default={})
    if sum(best.values()) <= sum(wired.values()):
        return []
    return [
        Link(gpu, switch, link_type, n - wired.get(switch, 0)) for switch, n in best.items() if n > wired.get(switch, 0)
    ]


def _note_missing_from_mesh(topology: Topology, host: list[str], ports: Mapping[str, _GpuPorts]) -> str:
    """Add to `ports` what the nearest built-in mesh has and this host lacks. Returns that system's name."""
    if all(ports[gpu].up >= ports[gpu].total for gpu in host):
        return ""
    match = nearest_mesh(direct_links(topology, host), ports[host[0]].link_type, topology.device(host[0]).part)
    if match is None:
        return ""
    for a, b in zip(*np.nonzero(np.triu(match.missing)), strict=True):
        link = Link(host[a], host[b], ports[host[a]].link_type, int(match.missing[a, b]))
        ports[host[a]].missing.append(link)
        ports[host[b]].missing.append(link)
    return match.reference.system.name


def _inactive_ports(document: Document) -> dict[str, list[int]]:
    port_rates = document.survey.port_bytes_per_s if document.survey else {}
    return {gpu: [port for port, rate in enumerate(rates) if not rate] for gpu, rates in port_rates.items()}


def _port_words(ports: Sequence[int]) -> str:
    count, numbers = len(ports), [str(port) for port in ports]
    return f"{inflected(count, 'link')} {listed(numbers, most=count)} {inflected(count, 'is', 'are')} inactive"


def _share_words(topology: Topology, link_type: str, shares: float, total: int) -> str:
    each = topology.link_types[link_type].bytes_per_s
    return f"{format_number(shares * each / GB)} of {format_rate(total * each)} each way"


def _cut_off(
    topology: Topology, gpus: list[str], ports: Mapping[str, _GpuPorts], hosts: list[list[str]]
) -> Iterator[Symptom]:
    added: set[Link] = set()  # a link between two such GPUs is mended once
    for gpu in gpus:
        gpu_ports, peers = ports[gpu], next(host for host in hosts if gpu in host)
        missing = [link for link in gpu_ports.missing or _like_best_peer(topology, gpu, peers) if link not in added]
        added.update(missing)
        link_type = topology.link_types[gpu_ports.link_type]
        host_rates = (topology.capacity_bytes_per_s[index] for index in topology.links_at[gpu])
        text = (
            f"{topology.name_of(gpu)} is off the fabric: 0 of its {gpu_ports.total} {link_type.family.label} "
            f"links are up, so it loses {format_rate(gpu_ports.total * link_type.bytes_per_s)} each way and keeps only "
            f"its host link, at {format_rate(float(sum(host_rates)))}. Repair it, or leave it out of jobs."
        )
        if not (gpu_ports.missing or missing or gpu_ports.shares):
            text += " If this is part of a larger mesh, its links may lead to GPUs that are not shown."
        measure = all_reduce_around(gpu) if missing or gpu_ports.link_indices else None
        yield Symptom(text, (gpu,), measure, restored(topology, gpu_ports.link_indices), tuple(missing))


def _no_fabric_at_all(document: Document, ports: Mapping[str, _GpuPorts]) -> Iterator[Symptom]:
    """Report a machine with no link up.

    This applies only to imported text that would have shown the links, since a drawing may be unfinished.
    """
    topology, gpus = document.topology, tuple(ports)
    survey = document.survey
    if not survey or not (survey.origin.tells_links or survey.port_bytes_per_s) or not gpus[1:]:
        return
    first, part = ports[gpus[0]], topology.part(gpus[0])
    stands_alone = takes_bridge(part) or has_c2c_port(part, topology.link_types)
    if not first.total or stands_alone or any(each.up or each.link_indices for each in ports.values()):
        return
    if is_guessed(document, "gpu") or not _is_built_with_links(topology, gpus[0]):
        return
    board = nearest_board(first.total, first.link_type, topology.device(gpus[0]).part)

    def measure(faulty: Topology, _: Topology) -> FaultCost:
        assert board
        machines = ((faulty, gpus), (board.topology, board.topology.gpus[: len(gpus)]))
        rates = (bus_bandwidth(machine, Collective.ALL_REDUCE, ranks) for machine, ranks in machines)
        return FaultCost(f"Compared with the {board.system.name}, an all-reduce", *rates)

    is_amd = topology.link_types[first.link_type].family is Family.XGMI
    text = (
        f"No GPU has a link up, though the {part.name} has {first.total}. Check "
        f"`{'amd-smi xgmi' if is_amd else 'systemctl status nvidia-fabricmanager'}`, "
        "and whether a virtual machine hides the links."
    )
    yield Symptom(text, gpus, measure if board and len(gpus) <= board.system.gpus else None)


def _switches(topology: Topology) -> Iterator[Symptom]:
    switches = topology.of_kind(Kind.SWITCH)
    if down := tuple(name for name in switches if topology.device(name).down):
        yield Symptom(f"{subject(topology, down, 'is', 'are')} down.", down, all_reduce_around(down[0]), revived=down)
    chips = set(switches)
    between = (index for index, link in enumerate(topology.links) if link.a in chips and link.b in chips)
    if trunks := restored(topology, between):
        ends = tuple(dict.fromkeys(end for link in trunks.values() for end in (link.a, link.b)))
        count = sum(len(topology.links[index].degraded) for index in trunks)
        text = f"{counted(count, 'link')} between switches {inflected(count, 'is', 'are')} down or slow"
        yield Symptom(f"{text}, at {topology.names(ends)}.", ends, all_reduce_around(ends[0]), trunks)


def _weak_gpus(
    topology: Topology, ports: Mapping[str, _GpuPorts], inactive: Mapping[str, list[int]]
) -> Iterator[Symptom]:
    """GPUs with too few working links to switches, CPUs or unknown ends. Equal cases share one symptom."""
    alike: dict[tuple[str, int, int, float, tuple[int, ...]], list[str]] = defaultdict(list)
    indirect: dict[str, list[int]] = {}
    for gpu, gpu_ports in ports.items():
        if not gpu_ports.up or sum(gpu_ports.shares) >= gpu_ports.total:
            continue
        indirect[gpu] = [
            i for i in gpu_ports.link_indices if topology.kind(topology.links[i].other_end(gpu)) is not Kind.GPU
        ]
        if (
            switch_links(topology, gpu)
            or restored(topology, indirect[gpu])
            or (not gpu_ports.link_indices and min(gpu_ports.shares) < 1)
        ):
            alike[
                gpu_ports.link_type, gpu_ports.total, gpu_ports.up, sum(gpu_ports.shares), tuple(inactive.get(gpu, ()))
            ].append(gpu)

    for (link_type, total, up, shares, idle), gpus in alike.items():
        state = f"{up} of {total} links up" + (", some below full speed" if shares < up else "")
        detail = f" ({_port_words(idle)})" if idle else ""
        text = f"{subject(topology, gpus, 'has', 'each have')} {state}{detail}: "
        text += f"{_share_words(topology, link_type, shares, total)}."
        mended = restored(topology, (index for gpu in gpus for index in indirect[gpu]))
        missing = tuple(link for gpu in gpus for link in ports[gpu].missing)
        if mended or missing:
            far_end = next(iter((*mended.values(), *missing))).other_end(gpus[0])
            is_cpu = topology.kind(far_end) is Kind.CPU
            measure = copy_from_host(far_end, gpus[0]) if is_cpu else all_reduce_around(gpus[0])
            yield Symptom(text, tuple(gpus), measure, mended, missing)
        else:  # with no wiring to mend, the engine has nothing to compare
            loss = format_percent(1 - shares / total)
            bound = f"At most {up} of every {total} rings can pass, so a job there loses {loss}"
            yield Symptom(f"{text} {bound} or more.", tuple(gpus))


def _weak_pairs(
    topology: Topology, ports: Mapping[str, _GpuPorts], designs: Mapping[str, str], inactive: Mapping[str, list[int]]
) -> Iterator[Symptom]:
    """Directly linked GPUs whose links are faulty, fewer than the design has, or fewer than their bridge has."""
    for gpu, gpu_ports in ports.items():
        if sum(gpu_ports.shares) >= gpu_ports.total:
            continue
        indices: dict[str, list[int]] = defaultdict(list)
        for index in gpu_ports.link_indices:
            indices[topology.links[index].other_end(gpu)].append(index)
        missing = {link.other_end(gpu): link for link in gpu_ports.missing}
        is_bridged = takes_bridge(topology.part(gpu)) and len(indices) == 1 and gpu not in designs
        if is_bridged and (
            spare := gpu_ports.total
            - gpu_ports.up
            - sum(topology.links[i].degraded.count(0) for i in gpu_ports.link_indices)
        ):
            missing = {peer: Link(gpu, peer, gpu_ports.link_type, spare) for peer in indices if spare > 0}
        for peer in dict.fromkeys((*indices, *missing)):
            mended = restored(topology, indices[peer])
            if peer not in ports or topology.index[peer] < topology.index[gpu] or not (mended or peer in missing):
                continue
            shares = [share for index in indices[peer] for share in topology.links[index].shares]
            lacking = (missing[peer],) if peer in missing else ()
            total, up = len(shares) + sum(link.count for link in lacking), len(shares) - shares.count(0)
            of_design = f", going by the {designs[gpu]}" if lacking and gpu in designs else ""
            text = f"{topology.names((gpu, peer))} have {up} of {counted(total, 'link')} up between them{of_design}"
            text += f"{', some below full speed' if sum(shares) < up else ''}: "
            text += f"{_share_words(topology, gpu_ports.link_type, sum(shares), total)}."
            for end in (end for end in (gpu, peer) if inactive.get(end)):
                text += f" On {topology.name_of(end)}, {_port_words(inactive[end])}."
            if is_bridged:
                text += " Suspect poor contact or a missing piece: reseat the bridge."
            yield Symptom(text, (gpu, peer), all_reduce_around(gpu), mended, lacking)


def _unbridged(topology: Topology, host: list[str], ports: Mapping[str, _GpuPorts]) -> Iterator[Symptom]:
    """Cards with no bridge, beside cards with one. A machine with no bridge at all is not faulty."""
    cards = [gpu for gpu in host if takes_bridge(topology.part(gpu))]
    bare = [gpu for gpu in cards if not ports[gpu].up]
    if len(bare) == len(cards):
        return
    for a, b in zip(bare[::2], bare[1::2], strict=False):
        text = f"{topology.names((a, b))} have no bridge, though other cards do, so they talk over PCIe."
        yield Symptom(text, (a, b), all_reduce_around(a), missing=(Link(a, b, ports[a].link_type, ports[a].total),))
    if len(bare) % 2:
        pair = [gpu for gpu in cards if ports[gpu].up][:2]

        def measure(faulty: Topology, _: Topology) -> FaultCost:
            rates = (bus_bandwidth(faulty, Collective.ALL_REDUCE, ranks) for ranks in ([*pair, bare[-1]], pair))
            return FaultCost("An all-reduce that adds it to a bridged pair", *rates)

        text = f"{topology.name_of(bare[-1])} has no bridge, so it reaches the other GPUs over PCIe."
        yield Symptom(text, (bare[-1],), measure)
