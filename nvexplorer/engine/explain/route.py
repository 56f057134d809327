"""The route between two memories, for showing to a person."""

from dataclasses import dataclass

import numpy as np

from nvexplorer.engine.calibration import calibration
from nvexplorer.engine.routing.cache import route_cache_of
from nvexplorer.engine.routing.legs import Spread
from nvexplorer.engine.routing.resources import Resources
from nvexplorer.engine.routing.router import HOPS, PathKind, RouteOptions, Router
from nvexplorer.engine.run.costs import hop_latencies_s
from nvexplorer.engine.traffic import Protocol, Traffic
from nvexplorer.hardware.parts import Kind
from nvexplorer.hardware.topology import Topology
from nvexplorer.support.arrays import Floats, Ints
from nvexplorer.support.errors import InputError
from nvexplorer.support.units import counted, format_rate, listed

_WAYS = {
    PathKind.C2C: "Over {link}",
    PathKind.PIX: "Over PCIe, through one switch",
    PathKind.PXB: "Over PCIe, through several switches",
    PathKind.PHB: "Through the host's CPU",
    PathKind.SYS: "Through the host, across the link between its sockets",
    PathKind.PXN: "Over NVLink to the GPU on the target's rail, then the network",
    PathKind.NET: "Over the network",
}


@dataclass(frozen=True, eq=False)
class Route:
    kind: str  # NCCL's path type: LOC, NVL, NVB, C2C, PIX, PXB, PHB, SYS, PXN or NET
    description: str
    lanes: Ints
    weights: Floats  # the share of the bytes that each lane carries
    hops: int  # links crossed end to end
    bytes_per_s: float  # nominal, one way, of the links; for LOC, of the memory
    latency_s: float  # as modelled for the smallest message, without the cost of starting a call

    def __repr__(self) -> str:
        return f"<Route: {self.kind}, {counted(self.hops, 'hop')}, {format_rate(self.bytes_per_s)}>"


def route_between(topology: Topology, source_id: str, target_id: str, traffic: Traffic = Traffic()) -> Route:  # noqa: B008
    """The path of a copy between two GPUs or CPUs. Of `traffic`, only the settings for paths matter."""
    cache = route_cache_of(topology)
    resources = cache.resources
    ends = resources.device_indices([source_id, target_id])
    for device in ends.tolist():
        if resources.kinds[device] not in (Kind.GPU, Kind.CPU):
            raise InputError(f"Routes run between GPUs and CPUs, and {topology.devices[device].name} is not one.")
    if source_id == target_id:
        rate = topology.part(source_id).memory_bytes_per_s
        return Route("LOC", "Within its own memory.", np.zeros(0, np.intp), np.zeros(0), 0, rate, 0.0)
    with cache.turn(topology):
        router = Router(cache, RouteOptions.of(traffic))
        routes = router.routes(ends[:1], ends[1:])
        spread = cache.legs.joined(routes.legs[0].tolist())
        kind = PathKind(routes.kinds[0])
        path = {lane: share for lane, share in sorted(spread.items()) if lane < resources.lane_count}
        way = _way(resources, kind, path, ends)
        network = next(
            (resources.network_kind(resources.sources[lane]) for lane in path if resources.network[lane]), ""
        )
    staged = ", staged in host memory" if len(path) < len(spread) else ""
    hop_s = hop_latencies_s(resources.generation(int(ends[0])), network, Protocol.LL, calibration())
    return Route(
        kind=kind.name,
        description=f"{way}{staged}.",
        lanes=np.array(list(path), np.intp),
        weights=np.array(list(path.values())),
        hops=round(sum(path.values())),
        bytes_per_s=router.bytes_per_s(path),
        latency_s=float(HOPS[kind] @ hop_s),
    )


def _way(resources: Resources, kind: PathKind, path: Spread, ends: Ints) -> str:
    topology = resources.topology
    link = topology.link_types[topology.links[next(iter(path)) // 2].type].name
    passed = sorted(set(resources.targets[list(path)].tolist()) - set(ends.tolist()))
    if kind is PathKind.NVB:
        return "Relayed by " + listed(
            [resources.name(device) for device in passed if resources.kinds[device] is Kind.GPU]
        )
    if kind is PathKind.NVL and passed:
        return f"Over {link}, spread across {counted(len(passed), 'switch', 'switches')}"
    if kind is PathKind.NVL:
        return f"Directly, over {counted(sum(topology.links_up(lane // 2) for lane in path), f'{link} link')}"
    return _WAYS[kind].format(link=link)
