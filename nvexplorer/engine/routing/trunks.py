"""Finds all shortest paths between two sets of switches, and splits traffic over them in proportion to capacity.

It goes tier by tier, and remembers each step. The leaves of two pods meet the same spines and cores, so their paths
differ only in the first step and the last.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, TypeVar

from nvexplorer.engine.routing.legs import Spread, key_of

Known = TypeVar("Known")
Tier = frozenset[int]

_KEPT_STEPS = 16_384


@dataclass(frozen=True)
class Crossing:
    """How traffic between two attachments is split over entry switches, trunk lanes and exit switches."""

    entries: Spread
    core: Spread
    exits: Spread


@dataclass(frozen=True, eq=False)
class _Step:
    """From one tier towards the exits: each switch's lanes with their targets and usable rates, and their sum."""

    onward: dict[int, list[tuple[int, int, float]]] = field(default_factory=dict)
    reach: Spread = field(default_factory=dict)

    def carry(self, shares: Spread) -> tuple[Spread, Spread]:
        """What each lane carries, and what arrives at each switch."""
        lanes: Spread = {}
        further: Spread = defaultdict(float)
        for switch, share in shares.items():
            total = self.reach[switch]
            for lane, after, rate in self.onward[switch]:
                lanes[lane] = carried = share * rate / total
                further[after] += carried
        return lanes, further


class Trunks(dict[int, dict[int, list[tuple[int, float]]]]):
    """For a switch, the lanes to each neighbouring switch with their rates. Filled on use from `lanes_from`."""

    def __init__(self, lanes_from: Callable[[int], Iterable[tuple[int, float, int, object]]]) -> None:
        self._lanes_from = lanes_from
        self._known: dict[Hashable, Any] = {}

    def __missing__(self, switch: int) -> dict[int, list[tuple[int, float]]]:
        neighbours = self.setdefault(switch, {})
        for target, bytes_per_s, lane, _ in self._lanes_from(switch):
            neighbours.setdefault(target, []).append((lane, bytes_per_s))
        return neighbours

    def tiers(self, switches: Iterable[int]) -> Iterator[Tier]:
        """The switches given, then all their neighbours, and so on for as long as any is new.

        A tier may hold switches that were met before, which no shortest path takes again.
        """
        tier, seen = frozenset(switches), set[int]()
        while not tier <= seen:
            yield tier
            seen |= tier
            tier = self._once(self._neighbours, tier, tier)

    def cross(self, entries: Spread, exits: Spread, device_count: int) -> Crossing | None:
        """Go forwards to find the shortest paths, backwards for their capacities, then forwards to split traffic.

        A trunk serves all `device_count` devices on its switch, so it is compared with the bandwidth of them all.
        Otherwise one device's narrow link would be the limit on every path, and hide that a trunk has lost members.
        """
        if both := sorted(entries.keys() & exits.keys()):
            split = _normalised({switch: min(entries[switch], exits[switch]) for switch in both})
            return Crossing(split, {}, split)
        tiers = []
        for tier in self.tiers(entries):
            tiers.append(tier)
            # Looking back from the exits spares the last tier, which in a fat tree holds every leaf.
            if last := sorted(switch for switch in exits if not tier.isdisjoint(self[switch])):
                break
        else:
            return None
        reach, steps = {switch: exits[switch] * device_count for switch in last}, list[_Step]()
        for tier in reversed(tiers):
            steps.append(self._once(self._step_back, (tier, key_of(reach)), tier, reach))
            reach = steps[-1].reach
        first = _normalised({switch: min(entries[switch] * device_count, reach[switch]) for switch in sorted(reach)})
        shares, core = first, Spread()
        for step in reversed(steps):
            lanes, shares = self._once(step.carry, (step, key_of(shares)), shares)
            core |= lanes
        return Crossing(first, core, dict(shares))

    def _once(self, compute: Callable[..., Known], key: Hashable, *arguments: object) -> Known:
        known: Known | None = self._known.get(key)
        if known is None:
            if len(self._known) >= _KEPT_STEPS:
                self._known.clear()
            known = self._known[key] = compute(*arguments)
        return known

    def _neighbours(self, tier: Tier) -> Tier:
        return Tier().union(*map(self.__getitem__, tier))

    def _step_back(self, tier: Tier, reach: Spread) -> _Step:
        step = _Step()
        for switch, limit in reach.items():
            for before in sorted(tier.intersection(self[switch])):
                lanes = self[before][switch]
                total = lanes[0][1] if len(lanes) == 1 else sum(rate for _, rate in lanes)
                usable = 1.0 if limit >= total else limit / total
                for lane, rate in lanes:
                    step.onward.setdefault(before, []).append((lane, switch, rate * usable))
                    step.reach[before] = step.reach.get(before, 0.0) + rate * usable
        return step


def _normalised(shares: Spread) -> Spread:
    total = sum(shares.values())
    return {key: share / total for key, share in shares.items()}
