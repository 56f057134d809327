"""Keeps what has been worked out about a topology's paths, for as long as the topology lives."""

from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from threading import Lock, RLock
from typing import Any
from weakref import WeakKeyDictionary, finalize, ref

from msgspec import structs

from nvexplorer.engine.routing.host_paths import Hosts
from nvexplorer.engine.routing.legs import Legs
from nvexplorer.engine.routing.multipath import SwitchGraph
from nvexplorer.engine.routing.resources import Resources
from nvexplorer.hardware.parts import Kind
from nvexplorer.hardware.topology import Topology
from nvexplorer.support.progress import report

_KEPT_CACHES = 8
_KEPT_LINKS = 100_000
_WAIT_S = 0.02  # between two chances to cancel


class RouteCache:
    """The routes, rings and plans found so far for one machine. It fills as it is used, so use it within `turn`."""

    def __init__(self, topology: Topology) -> None:
        self._lock = RLock()
        self.resources = Resources(topology)
        self.legs = Legs()
        switches = self.resources.is_a(Kind.SWITCH) | self.resources.forwarding
        self.scale_up = SwitchGraph(self.resources, self.legs, self.resources.scale_up, switches)
        self.hosts = Hosts(self.resources, self.legs)
        self.memo: dict[Hashable, Any] = {}  # for the layers above, such as ring packings
        self.wording: dict[Hashable, Any] = {}  # the same, for text that names devices; a rename empties it
        # Plans refer back to the cache. They are dropped with it, so that freeing it takes no cycle collector.
        self.plans: dict[Hashable, Any] = {}
        finalize(topology, self.plans.clear)

    @contextmanager
    def turn(self, topology: Topology) -> Iterator[None]:
        """Keep other threads out, and name devices as `topology` does. Waiting can be cancelled."""
        while not self._lock.acquire(timeout=_WAIT_S):
            report("Waiting for another simulation")
        try:
            self.resources.named_by = ref(topology)
            if topology.devices is not self.resources.named_devices:
                self.resources.named_devices = topology.devices
                self.wording.clear()
            yield
        finally:
            self._lock.release()


_caches: WeakKeyDictionary[Topology, RouteCache] = WeakKeyDictionary()  # the one used last comes last
_caches_lock = Lock()


def route_cache_of(topology: Topology, beside: RouteCache | None = None) -> RouteCache:
    """The topology's cache, which its relabelled copies share. It goes when they all have.

    An undo history keeps many topologies alive, so a new cache drops all but those used last: several small ones, or
    no huge one. It never drops the one that it is needed `beside`.
    """
    wiring = topology.wiring
    known = _caches.get(wiring)
    cache = known or RouteCache(wiring)
    with _caches_lock:
        cache = _caches[wiring] = _caches.pop(wiring, cache)
        older, links = [] if known else list(_caches)[-2::-1], len(wiring.links)
        for count, other in enumerate(older, 2):
            links += len(other.links)
            if (count > _KEPT_CACHES or links > _KEPT_LINKS) and _caches[other] is not beside:
                _caches.pop(other).plans.clear()
    return cache


def mended(cache: RouteCache) -> RouteCache | None:
    """The cache of the same machine without its faults, or None if nothing is down.

    Slow links alone change no route, so there is nothing to compare. A healthy machine that is still cached is used
    again, which spares a search over many faults from planning it for each.
    """
    if "mended" not in cache.memo:
        broken, found = cache.resources.topology, None
        if any(device.down for device in broken.devices) or any(0 in link.degraded for link in broken.links):
            healthy = replace(
                broken,
                devices=tuple(structs.replace(one, down=False) if one.down else one for one in broken.devices),
                links=tuple(structs.replace(one, degraded=()) if one.degraded else one for one in broken.links),
            )
            with _caches_lock:
                known = list(_caches)
            healthy = next((other for other in known if other.content == healthy.content), healthy)
            found = healthy, route_cache_of(healthy, cache)  # the topology too, since its cache does not keep it alive
        cache.memo["mended"] = found
    return cache.memo["mended"][1] if cache.memo["mended"] else None
