"""Spreads traffic over all shortest paths through a graph of switches, in proportion to capacity.

Devices that are wired to the same switches cross the graph in the same way. So a route is stored as three legs (out of
the source, between the switches, into the target) that many routes share: the 331,200 routes of 576 GPUs need only a
few thousand legs.
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from functools import lru_cache
from itertools import repeat
from typing import TypeVar

import numpy as np

from nvexplorer.engine.routing.legs import Legs, Spread, blend
from nvexplorer.engine.routing.resources import Resources
from nvexplorer.engine.routing.trunks import Crossing, Trunks
from nvexplorer.engine.solver.sparse import distinct, distinct_pairs
from nvexplorer.support.arrays import Flags, Ints
from nvexplorer.support.progress import report

Item = TypeVar("Item")
Attachment = tuple[tuple[int, float], ...]  # the switches that a device is wired to, each with a capacity

_UNLIMITED_BYTES_PER_S = 1e30  # finite, so that ratios of it are defined
_ITEMS_PER_REPORT = 64


# A device's connection to one switch: the switch, the rate, the lane outwards (-1 for a switch itself), and the way
# from the device to that lane. A direct link between two devices is treated as a two-port switch.
Port = tuple[int, float, int, Spread]

_NO_APPROACH: Spread = {}


class _LanesFrom:
    """For a device, those of some lanes that leave it, as ports. `switch_of` has the switch that each lane enters."""

    def __init__(self, resources: Resources, lanes: Flags, switch_of: Ints) -> None:
        chosen = np.flatnonzero(lanes)
        chosen = chosen[np.argsort(resources.sources[chosen], kind="stable")]
        counts = np.bincount(resources.sources[chosen], minlength=len(resources.kinds))
        self._starts = np.append(0, np.cumsum(counts))
        self._lanes, self._switches, self._rates = chosen, switch_of[chosen], resources.planned_bytes_per_s[chosen]

    def of(self, device: int) -> Iterable[Port]:
        if device + 1 >= len(self._starts):  # a direct link that stands for a switch
            return ()
        span = slice(self._starts.item(device), self._starts.item(device + 1))
        switches, rates, lanes = self._switches[span].tolist(), self._rates[span].tolist(), self._lanes[span].tolist()
        return zip(switches, rates, lanes, repeat(_NO_APPROACH))


class SwitchGraph:
    """One kind of interconnect: scale-up, host or network.

    `lanes` marks its wires and `switches` the devices that forward traffic. `ports`, if given, replaces `wired_ports`.
    """

    def __init__(
        self,
        resources: Resources,
        legs: Legs,
        lanes: Flags,
        switches: Flags,
        ports: Callable[["SwitchGraph", int], list[Port]] | None = None,
    ) -> None:
        self._legs = legs
        self._device_count = len(switches)
        self._is_switch: list[bool] = switches.tolist()
        self._lane_count = resources.lane_count
        direct_links = len(switches) + np.arange(resources.lane_count) // 2
        switch_of = np.where(switches[resources.targets], resources.targets, direct_links)
        edges = lanes & ~switches[resources.sources]
        self._edge_lanes = _LanesFrom(resources, edges, switch_of)
        self._edge_count = np.bincount(resources.targets[edges], minlength=len(switches) + resources.lane_count // 2)
        self._trunks = Trunks(_LanesFrom(resources, lanes & ~edges & switches[resources.targets], switch_of).of)
        self._find_ports = ports or SwitchGraph.wired_ports
        self._ports: dict[int, list[Port]] = {}
        self._class_of: dict[int, int] = {}
        self._classes: dict[Attachment, int] = {}
        self._attachments: list[Spread] = []
        self._sharers: list[int] = []  # for each class, the most devices on any of its switches
        self._crossings: dict[tuple[int, int], Crossing | None] = {}
        self._splits = Legs()  # the ways in which devices divide their traffic between their switches
        self._numbered: dict[tuple[int, int], tuple[int, int, int]] = {}
        self._edge_legs: tuple[dict[int, int], dict[int, int]] = {}, {}  # inward and outward, by split and device
        self._known_classes: Ints = np.full(len(switches), -1)
        # Inward and outward, each device's last split and its leg. Most devices only ever have one.
        self._last_edges: Ints = np.full((2, 2, len(switches)), -1)

    def wired_ports(self, device: int) -> list[Port]:
        if self._is_switch[device]:
            return [(device, _UNLIMITED_BYTES_PER_S, -1, _NO_APPROACH)]
        return list(self._edge_lanes.of(device))

    def ports(self, device: int) -> list[Port]:
        if device not in self._ports:
            self._ports[device] = self._find_ports(self, device)
        return self._ports[device]

    def class_of(self, device: int) -> int:
        """A number that is equal for devices with the same bandwidth to the same switches."""
        if device not in self._class_of:
            rates: Spread = {}
            for switch, bytes_per_s, _, _ in self.ports(device):
                rates[switch] = rates.get(switch, 0.0) + bytes_per_s
            attachment = tuple(sorted(rates.items()))
            self._class_of[device] = self._classes.setdefault(attachment, len(self._attachments))
            if self._class_of[device] == len(self._attachments):
                self._attachments.append(dict(attachment))
                self._sharers.append(max([1, *map(self._edge_count.item, rates)]))
        return self._class_of[device]

    def attachment(self, device: int) -> Mapping[int, float]:
        """The device's bandwidth to each of its switches."""
        return self._attachments[self.class_of(device)]

    def nearest(self, device: int, wanted: Collection[int]) -> tuple[list[int], int]:
        """Those of the `wanted` switches that are the fewest hops from a device, and how far they are."""
        for distance, tier in enumerate(self._trunks.tiers(switch for switch, _, _, _ in self.ports(device))):
            if reached := sorted(switch for switch in tier if switch in wanted):
                return reached, distance
        return [], 0

    def crossing(self, source: int, target: int) -> Crossing | None:
        if (classes := (self.class_of(source), self.class_of(target))) not in self._crossings:
            self._crossings[classes] = self._cross(*classes)
        return self._crossings[classes]

    def _cross(self, first: int, second: int) -> Crossing | None:
        entries, exits = self._attachments[first], self._attachments[second]
        return self._trunks.cross(entries, exits, max(self._sharers[first], self._sharers[second]))

    def edge(self, device: int, split: Spread, *, outward: bool) -> Spread:
        """The lanes between a device and its switches, when each switch takes its share of `split`."""
        rates = self.attachment(device)
        spread: Spread = {}
        for switch, bytes_per_s, lane, approach in self.ports(device):
            if switch in split and lane >= 0:
                weight = split[switch] * (bytes_per_s / rates[switch])
                if not outward and switch < self._device_count:  # a direct link is counted where it is entered
                    spread[lane ^ 1] = weight
                for resource, share in approach.items():
                    way = resource if outward or resource >= self._lane_count else resource ^ 1
                    spread[way] = spread.get(way, 0.0) + share * weight
                if outward:
                    spread[lane] = weight
        return spread

    def path(self, source: int, target: int) -> Spread | None:
        """All the lanes between two devices."""
        if not (crossing := self.crossing(source, target)):
            return None
        out, into = self.edge(source, crossing.entries, outward=True), self.edge(target, crossing.exits, outward=False)
        return blend([(out, 1.0), (crossing.core, 1.0), (into, 1.0)])

    def legs(self, sources: Ints, targets: Ints) -> tuple[Flags, Ints]:
        """Which pairs this graph joins, and three legs for each pair (empty ones where it does not)."""
        report("Finding routes")
        firsts, seconds, pairs = distinct_pairs(self._classes_of(sources), self._classes_of(targets))
        table = [
            self._number(*pair) for pair in _with_progress(list(zip(firsts.tolist(), seconds.tolist(), strict=True)))
        ]
        legs = np.array(table, np.intp).reshape(-1, 3)[pairs]
        joined = legs[:, 0] > 0
        legs[:, 0] = self.edge_legs(sources, legs[:, 0], outward=True)
        legs[:, 2] = self.edge_legs(targets, legs[:, 2], outward=False)
        return joined, legs

    def _classes_of(self, devices: Ints) -> Ints:
        new = distinct(devices[self._known_classes[devices] < 0])[0]
        self._known_classes[new] = [self.class_of(device) for device in _with_progress(new.tolist())]
        return self._known_classes[devices]

    def _number(self, first: int, second: int) -> tuple[int, int, int]:
        """A crossing as its split on entry, the leg of its core, and its split on exit."""
        if (first, second) not in self._numbered:
            crossing = self._cross(first, second) or Crossing({}, {}, {})
            self._numbered[first, second] = (
                self.split(crossing.entries),
                self._legs.append(crossing.core),
                self.split(crossing.exits),
            )
        return self._numbered[first, second]

    def split(self, shares: Spread) -> int:
        """The number of a way to divide traffic between switches. Rounding lets equal ways share their legs."""
        return self._splits.add({switch: _rounded(shares[switch]) for switch in sorted(shares)})

    def edge_legs(self, devices: Ints, splits: Ints, *, outward: bool) -> Ints:
        last_split, last_leg = self._last_edges[int(outward)]
        found: Ints = last_leg[devices]
        is_new = last_split[devices] != splits
        devices, splits, indices = distinct_pairs(devices[is_new], splits[is_new])
        known, legs = self._edge_legs[outward], []
        shares = {split: self._splits[split] for split in set(splits.tolist())}
        for key in _with_progress((splits * self._device_count + devices).tolist()):
            if (leg := known.get(key)) is None:
                split, device = divmod(key, self._device_count)
                leg = known[key] = self._legs.append(self.edge(device, shares[split], outward=outward))
            legs.append(leg)
        last_split[devices], last_leg[devices] = splits, legs
        found[is_new] = np.array(legs, np.intp)[indices]
        return found


def _with_progress(items: list[Item]) -> Iterator[Item]:
    for index, item in enumerate(items):
        if index % _ITEMS_PER_REPORT == 0:
            report("Finding routes", index / len(items))
        yield item


@lru_cache(maxsize=256)
def _rounded(share: float) -> float:
    return float(f"{share:.14e}")
