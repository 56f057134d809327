"""Spreads, which say how a flow's bytes are shared out, and the table that gives them numbers."""

from array import array
from collections.abc import Iterable
from threading import Lock

import numpy as np

from nvexplorer.engine.solver.sparse import Sparse
from nvexplorer.support.arrays import Ints

Spread = dict[int, float]  # the share of a flow's bytes that each resource, or each switch, carries


def blend(parts: Iterable[tuple[Spread, float]]) -> Spread:
    """The weighted sum of spreads."""
    total: Spread = {}
    for spread, weight in parts:
        for resource, share in spread.items():
            total[resource] = total.get(resource, 0.0) + share * weight
    return total


def union(spreads: Iterable[Spread]) -> Spread:
    """The most that any of the spreads puts on each resource."""
    most: Spread = {}
    for spread in spreads:
        for resource, share in spread.items():
            most[resource] = max(most.get(resource, 0.0), share)
    return most


def key_of(spread: Spread) -> tuple[float, ...]:
    return *spread, *spread.values()


class Legs:
    """Numbers spreads, so that a route can be a few integers. Leg 0 is empty.

    They lie end to end in arrays, since a large cluster's have millions of entries.
    """

    def __init__(self) -> None:
        self._starts, self._resources, self._shares = array("q", [0, 0]), array("q"), array("d")
        self._numbers: dict[tuple[float, ...], int] = {}
        self._lock = Lock()  # an array cannot grow while numpy reads it

    def add(self, spread: Spread) -> int:
        """The same number for the same spread."""
        if (key := key_of(spread)) not in self._numbers:
            self._numbers[key] = self.append(spread)
        return self._numbers[key]

    def append(self, spread: Spread) -> int:
        """For a caller that remembers the number itself."""
        if not spread:
            return 0
        with self._lock:
            self._resources.fromlist(list(spread))
            self._shares.fromlist(list(spread.values()))
            self._starts.append(len(self._shares))
            return len(self._starts) - 2

    def __getitem__(self, leg: int) -> Spread:
        span = slice(self._starts[leg], self._starts[leg + 1])
        return dict(zip(self._resources[span], self._shares[span], strict=True))

    def joined(self, legs: Iterable[int]) -> Spread:
        return blend((self[leg], 1.0) for leg in legs)

    def matrix(self, legs: Ints, resource_count: int) -> Sparse:
        """A row for each of `legs`."""
        with self._lock:
            starts, ends = np.asarray(self._starts)[np.stack([legs, legs + 1])]
            lengths = ends - starts
            rows = np.repeat(np.arange(len(legs)), lengths)
            entries = np.repeat(ends - np.cumsum(lengths), lengths) + np.arange(len(rows))
            resources, shares = np.asarray(self._resources)[entries], np.asarray(self._shares)[entries]
        return Sparse(rows, resources.astype(np.intp, copy=False), shares, (len(legs), resource_count))
