"""Finds the hosts that are wired alike, so that a cluster's paths are searched in one of them and copied."""

from collections.abc import Iterable

import numpy as np

from nvexplorer.engine.routing.legs import Spread
from nvexplorer.engine.routing.resources import Resources
from nvexplorer.hardware.parts import Kind
from nvexplorer.support.arrays import Ints


class Twins:
    """A device's `original` has its place in the first host with the same parts, links, faults and cabled NICs."""

    def __init__(self, resources: Resources) -> None:
        host_of, sources = resources.wired_host_of, resources.sources
        self._lane_count, self._host_of = resources.lane_count, host_of.tolist()
        in_hosts = np.flatnonzero(~resources.is_a(Kind.SWITCH, Kind.NETWORK_SWITCH))
        self._devices, device_places = _by_host(in_hosts, host_of)
        self._lanes, lane_places = _by_host(np.flatnonzero(resources.in_host), host_of[sources])
        self._device_places, self._lane_places = device_places.tolist(), lane_places.tolist()

        cabled = np.bincount(sources[resources.network], minlength=len(host_of)) > 0
        of_devices = np.stack([_numbered(map(id, resources.parts)), cabled], axis=1)
        rates = resources.planned_bytes_per_s[: self._lane_count]
        families = np.repeat(_numbered(resources.families), 2)
        of_lanes = np.stack([device_places[sources], device_places[resources.targets], rates, families], axis=1)
        self.original = list(range(len(host_of)))
        firsts: dict[tuple[bytes, bytes], list[int]] = {}
        for host, devices in self._devices.items():
            signature = of_devices[devices].tobytes(), of_lanes[self._lanes.get(host, [])].tobytes()
            for device, original in zip(devices, firsts.setdefault(signature, devices), strict=True):
                self.original[device] = original

    def devices_beside(self, device: int, originals: Iterable[int]) -> list[int]:
        """The twins of some devices, in the host of `device`."""
        devices = self._devices[self._host_of[device]]
        return [devices[self._device_places[original]] for original in originals]

    def spread_beside(self, device: int, original: Spread) -> Spread:
        """The twin of a path inside a host, in the host of `device`."""
        host, count = self._host_of[device], self._lane_count
        devices, lanes = self._devices[host], self._lanes.get(host, [])
        return {
            lanes[self._lane_places[key]] if key < count else count + devices[self._device_places[key - count]]: share
            for key, share in original.items()
        }


def _by_host(items: Ints, host_of: Ints) -> tuple[dict[int, list[int]], Ints]:
    """Each host's items in order, and each item's place among them."""
    items = items[np.argsort(host_of[items], kind="stable")]
    hosts, starts, counts = np.unique(host_of[items], return_index=True, return_counts=True)
    places, listed = np.zeros(len(host_of), np.intp), items.tolist()
    places[items] = np.arange(len(items)) - np.repeat(starts, counts)
    spans = zip(hosts.tolist(), starts.tolist(), counts.tolist(), strict=True)
    return {host: listed[start : start + count] for host, start, count in spans}, places


def _numbered(values: Iterable[object]) -> Ints:
    numbers: dict[object, int] = {}
    return np.array([numbers.setdefault(value, len(numbers)) for value in values], np.intp)
