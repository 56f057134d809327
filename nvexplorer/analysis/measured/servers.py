"""The usual servers for a GPU that no built-in system covers. Between them they span what it may measure."""

from functools import lru_cache
from itertools import combinations
from typing import NamedTuple

from nvexplorer.analysis.facts.wiring import takes_bridge
from nvexplorer.hardware.catalog import assemble, catalog
from nvexplorer.hardware.lookups import lookups
from nvexplorer.hardware.parts import Family, Kind
from nvexplorer.hardware.ports import ports_of, scale_up_ports
from nvexplorer.hardware.topology import Device, Link, Topology

MAX_SERVER_GPUS = 16


class Server(NamedTuple):
    """`is_best_case` means that real machines may well have fewer links, so falling short of it is no fault."""

    name: str
    topology: Topology
    is_best_case: bool = False


@lru_cache(maxsize=16)
def usual_servers(model: str, gpus: int) -> tuple[Server, ...]:
    """The likeliest comes first."""
    part, link_types = catalog().parts[model], catalog().link_types
    if gpus > MAX_SERVER_GPUS or not ports_of(part, link_types, {Family.PCIE})[1]:
        return ()
    name = f"{gpus}-GPU {part.name} server"
    sockets = 1 if gpus <= 4 else 2
    servers = [Server(f"{name} with a root port each", _server(model, gpus, sockets))]
    if gpus > 1:
        servers.append(Server(f"{name} with one PCIe switch", _server(model, gpus, 1, gpus)))
    if gpus > 1 and sockets == 1:
        servers.append(Server(f"{name} with two sockets", _server(model, gpus, 2)))
    if gpus > 2:
        servers.append(Server(f"{name} with a PCIe switch per pair", _server(model, gpus, 2, 2)))
    ports = scale_up_ports(part, link_types)[1]
    if gpus > 1 and takes_bridge(part):
        servers.append(Server(f"{name} with bridged pairs", _server(model, gpus, sockets, linked=2)))
    elif gpus > 1 and ports:
        linked = _server(model, gpus, sockets, linked=min(gpus, ports + 1))
        servers.insert(0, Server(f"{name} with a full mesh", linked, is_best_case=True))
    return tuple(servers)


def _server(model: str, gpus: int, sockets: int, gpus_a_switch: int = 0, linked: int = 1) -> Topology:
    """Each `linked` GPUs form a full mesh. Every socket has a NIC."""
    parts, link_types, guesses = catalog().parts, catalog().link_types, lookups().guesses
    slot = ports_of(parts[model], link_types, {Family.PCIE})[0]
    generation = int(slot.removeprefix("pcie")[0])
    cpu = guesses.cpus[generation]
    devices = [Device(f"gpu{number}", model) for number in range(gpus)]
    links = []
    for socket in range(sockets):
        devices += [Device(f"cpu{socket}", cpu), Device(f"nic{socket}", guesses.nics[generation])]
        links.append(Link(f"nic{socket}", f"cpu{socket}", slot))
    if sockets > 1:
        links.append(Link("cpu0", "cpu1", *ports_of(parts[cpu], link_types, {Family.SOCKET})))
    switch = next((name for name, part in catalog().of_kind(Kind.PCIE_SWITCH).items() if slot in part.ports), "")
    for number in range(gpus):
        above = f"cpu{number * sockets // gpus}"
        if gpus_a_switch and switch:
            between = f"pcie{number // gpus_a_switch}"
            if number % gpus_a_switch == 0:
                devices.append(Device(between, switch))
                links.append(Link(between, above, slot))
            above = between
        links.append(Link(f"gpu{number}", above, slot))
    fabric, ports = scale_up_ports(parts[model], link_types)
    mesh = ((a, b) for a, b in combinations(range(gpus), 2) if a // linked == b // linked)
    links += [Link(f"gpu{a}", f"gpu{b}", fabric, ports // (linked - 1)) for a, b in mesh]
    return assemble(devices, links)
