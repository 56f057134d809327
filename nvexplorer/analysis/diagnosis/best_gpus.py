"""Recommends which GPUs of a host to give a job."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import combinations
from math import comb

import numpy as np
from numpy.typing import NDArray

from nvexplorer.analysis.diagnosis.symptoms import bus_bandwidth
from nvexplorer.analysis.facts.wiring import gpus_by_host
from nvexplorer.engine.explain.route import route_between
from nvexplorer.engine.traffic import Collective
from nvexplorer.hardware.parts import Family, Kind
from nvexplorer.hardware.ports import scale_up_ports
from nvexplorer.hardware.topology import Topology, split_id
from nvexplorer.support.errors import InputError
from nvexplorer.support.progress import report
from nvexplorer.support.units import counted, format_rate

MAX_HOST_GPUS = 72
_MAX_SUBSETS = 20_000  # up to this many are all scored; past it, they are grown greedily
_MAX_SIMULATED = 16
_NEAR_TIE = 1.001
# A route through a third GPU uses links that other pairs need; one through a CPU is staged, and worse across sockets.
_WEIGHTS = {"NVB": 0.25, "PHB": 0.75, "SYS": 0.5}
_HOP_WEIGHT = 0.99  # breaks ties in favour of shorter routes


@dataclass(frozen=True)
class Recommendation:
    """`environment` is the line to put before the job's command. Rates are a 1 GiB all-reduce's bus bandwidth."""

    gpus: tuple[str, ...]
    environment: str
    bytes_per_s: float
    first_bytes_per_s: float  # of the lowest-numbered working GPUs, which a job takes unless told otherwise
    crossing_bytes_per_s: float = 0.0  # of the best set that was passed over because it crosses sockets

    @property
    def sentence(self) -> str:
        if len(self.gpus) == 1:
            return f"A copy from host memory reaches {format_rate(self.bytes_per_s)}."
        reached = f"An all-reduce reaches {format_rate(self.bytes_per_s)}"
        if self.bytes_per_s * _NEAR_TIE < self.crossing_bytes_per_s:
            return (
                f"{reached}. GPUs on two sockets may reach {format_rate(self.crossing_bytes_per_s)}, "
                "but hosts differ widely there: measure before choosing them."
            )
        if self.bytes_per_s <= self.first_bytes_per_s * _NEAR_TIE:
            return f"{reached}; no other choice that was tried is clearly better."
        return f"{reached}, against {format_rate(self.first_bytes_per_s)} on the first {len(self.gpus)}."


def best_gpus(topology: Topology, count: int) -> Recommendation:
    """The `count` GPUs of the first host that all-reduce fastest. The engine decides among the best-connected sets.

    Hosts differ most between sockets, so a set crosses them only if every set must.
    """
    host = next(iter(gpus_by_host(topology)), [])
    gpus = [gpu for gpu in host if not topology.device(gpu).down]
    if not 1 <= count <= len(gpus):
        raise InputError(f"Cannot choose {count} of the {counted(len(gpus), 'working GPU')} that one host has.")
    if len(gpus) > MAX_HOST_GPUS:
        raise InputError(f"This host has {len(gpus)} GPUs; the limit for choosing among them is {MAX_HOST_GPUS}.")

    candidates: list[tuple[int, ...]]
    closeness, crosses = _pairs(topology, gpus)
    if count == 1:
        candidates = [(index,) for index in range(len(gpus))]
    else:
        candidates = [tuple(range(count)), *_promising(closeness, crosses, count)]
    rates: dict[tuple[int, ...], float] = {}
    for done, indices in enumerate(dict.fromkeys(candidates)):
        report("Trying sets of GPUs", done / len(candidates))
        rates[indices] = _rate(topology, [gpus[index] for index in indices])
    scores = {one: rate for one, rate in rates.items() if rate and not crosses[np.ix_(one, one)].any()} or rates
    fastest = max(scores.values())
    if not fastest:
        raise InputError(f"No {counted(count, 'GPU')} of this host can reach each other. Link them first.")
    chosen = next(indices for indices, score in scores.items() if score * _NEAR_TIE >= fastest)
    names = tuple(gpus[index] for index in chosen)
    crossing = max((rate for one, rate in rates.items() if one not in scores), default=0.0)
    return Recommendation(names, _environment(topology, host, names), rates[chosen], rates[candidates[0]], crossing)


def _rate(topology: Topology, gpus: list[str]) -> float:
    try:
        return bus_bandwidth(topology, Collective.ALL_REDUCE, gpus) if gpus[1:] else _host_rate(topology, gpus[0])
    except InputError:
        return 0.0


def _host_rate(topology: Topology, gpu: str) -> float:
    cpus = [name for host in topology.hosts if gpu in host for name in host if topology.kind(name) is Kind.CPU]
    return max((bus_bandwidth(topology, Collective.COPY, (cpu, gpu)) for cpu in cpus), default=0.0)


def _pairs(topology: Topology, gpus: list[str]) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
    """For each pair of GPUs: the rate of its route, weighted down for detours and hops; and if it crosses sockets."""
    closeness, crosses = np.zeros((len(gpus), len(gpus))), np.zeros((len(gpus), len(gpus)), bool)
    for a, b in combinations(range(len(gpus)), 2):
        report("Reading routes", a / len(gpus))
        try:
            route = route_between(topology, gpus[a], gpus[b])
        except InputError:
            continue
        closeness[a, b] = closeness[b, a] = route.bytes_per_s * _WEIGHTS.get(route.kind, 1) * _HOP_WEIGHT**route.hops
        crosses[a, b] = route.kind == "SYS"
    return closeness, crosses


def _promising(closeness: NDArray[np.float64], crosses: NDArray[np.bool_], count: int) -> list[tuple[int, ...]]:
    """The sets worth simulating: the best-connected of those that keep to one socket, and of those that do not."""
    is_few = comb(len(closeness), count) <= _MAX_SUBSETS
    subsets = np.array(list(combinations(range(len(closeness)), count) if is_few else _greedy_sets(closeness, count)))
    crossing = crosses[subsets[:, :, None], subsets[:, None, :]].any(axis=(1, 2))
    return [*_best_connected(closeness, subsets[~crossing]), *_best_connected(closeness, subsets[crossing])]


def _best_connected(closeness: NDArray[np.float64], subsets: NDArray[np.int64]) -> list[tuple[int, ...]]:
    """The sets whose worst-connected GPU scores highest. Of equal sets, one is kept."""
    degrees = np.sort(closeness[subsets[:, :, None], subsets[:, None, :]].sum(axis=2), axis=1).round(-3)
    _, firsts = np.unique(degrees, axis=0, return_index=True)  # sorted by the least degree, then the next
    return [tuple(subsets[index].tolist()) for index in firsts[::-1][:_MAX_SIMULATED]]


def _greedy_sets(closeness: NDArray[np.float64], count: int) -> Iterable[tuple[int, ...]]:
    for seed in range(len(closeness)):
        members = [seed]
        while len(members) < count:
            gains = closeness[members].sum(axis=0)
            gains[members] = -1
            members.append(int(gains.argmax()))
        yield tuple(sorted(members))


def _environment(topology: Topology, host: list[str], chosen: tuple[str, ...]) -> str:
    """The variables that select these GPUs. Imported GPUs keep nvidia-smi's numbers, which may have gaps."""
    numbers = [split_id(gpu)[1] for gpu in host]
    if None in numbers or len(set(numbers)) < len(numbers):
        numbers = list(range(len(host)))
    listed = ",".join(str(numbers[host.index(gpu)]) for gpu in chosen)
    link_type, _ = scale_up_ports(topology.part(chosen[0]), topology.link_types)
    if link_type and topology.link_types[link_type].family is Family.XGMI:
        return f"HIP_VISIBLE_DEVICES={listed}"
    # CUDA numbers GPUs fastest first unless told to follow the bus, as nvidia-smi does.
    return f"CUDA_DEVICE_ORDER=PCI_BUS_ID CUDA_VISIBLE_DEVICES={listed}"
