"""Reads a stage of a schedule as flows: which resources each flow loads, per byte of the job's size."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nvexplorer.engine.algorithms.schedule import Sends, Stage
from nvexplorer.engine.routing.cache import RouteCache
from nvexplorer.engine.routing.legs import blend
from nvexplorer.engine.solver.sparse import Sparse, distinct, sums
from nvexplorer.engine.solver.symmetry import bundled, fold
from nvexplorer.support.arrays import Flags, Floats, Ints
from nvexplorer.support.progress import report


class Load:
    """What one stage puts on the machine, as two sparse matrices.

    `flows` maps flows to legs, and `spreads` maps legs to `resources`, which lists the resources that the stage uses.

    An independent send is a flow of its own size, so such sends share a link at equal rates. The sends of a pipelined
    channel form one flow of size 1, with their bytes as weights, so its slowest hop paces the others.
    """

    def __init__(self, cache: RouteCache, stage: Stage, memories: Sequence[int]) -> None:
        """`memories` are read or written once by every flow."""
        self.stage = stage
        self._extra_leg = cache.legs.add(blend(({memory: 1.0}, 1.0) for memory in memories))
        first = stage.sends[0]
        self.pipelined = first.channels is not None
        flow_count = max(int(self._flows(sends).max()) for sends in stage.sends) + 1
        self.sizes: Floats = np.ones(flow_count) if self.pipelined else first.shares * first.repeats
        flows, legs, weights = self._entries([np.ones(len(sends.sources), bool) for sends in stage.sends])
        report("Laying out flows")
        self._legs, columns = distinct(legs)
        self.flows = Sparse(flows, columns, weights, (flow_count, len(self._legs)))
        if self.pipelined:
            self.flows = self.flows.merged()
        report("Laying out flows")
        spreads = cache.legs.matrix(self._legs, len(cache.resources.capacity_bytes_per_s))
        self.resources, columns = distinct(spreads.columns)
        self.spreads = Sparse(spreads.rows, columns, spreads.values, (len(self._legs), len(self.resources)))
        self.totals = self.spreads.column_sums(self.flows.column_sums(self.sizes))

    @staticmethod
    def _flows(sends: Sends) -> Ints:
        return np.arange(len(sends.sources)) if sends.channels is None else sends.channels

    def _entries(self, chosen: list[Flags]) -> tuple[Ints, Ints, Floats]:
        entries = []
        for sends, kept in zip(self.stage.sends, chosen, strict=True):
            report("Laying out flows")
            legs = sends.routes.legs
            if self._extra_leg:
                legs = np.column_stack([legs, np.full(len(legs), self._extra_leg)])
            edges, columns = np.nonzero((legs > 0) & kept[:, None])
            weights = sends.shares[edges] * sends.repeats if self.pipelined else np.ones(len(edges))
            entries.append((self._flows(sends)[edges], legs[edges, columns], weights))
        flows, legs, weights = (np.concatenate(column) for column in zip(*entries, strict=True))
        return flows, legs, weights

    def part(self, *, rank: int | None = None, channel: int | None = None) -> Sparse:
        """Like `flows`, for only the edges that touch a rank, or that lie on a channel."""
        chosen = []
        for sends in self.stage.sends:
            kept = np.ones(len(sends.sources), bool)
            if rank is not None:
                kept &= (sends.sources == rank) | (sends.targets == rank)
            if channel is not None:
                kept &= sends.channels == channel
            chosen.append(kept)
        flows, legs, weights = self._entries(chosen)
        return Sparse(flows, np.searchsorted(self._legs, legs), weights, self.flows.shape).merged()

    def most_moved(self, rank_count: int) -> float:
        """The most that one rank sends, or receives."""
        moved = np.zeros((2, rank_count))
        for sends in self.stage.sends:
            for way, ranks in enumerate((sends.sources, sends.targets)):
                moved[way] += sums(ranks, sends.shares * sends.repeats, rank_count)[:rank_count]
        return float(moved.max())

    def resource_rates(self, flows: Sparse, rates: Floats, class_of: Ints) -> Floats:
        """Turn the rates of classes of flow into the rates of resources. Both have a row for each segment."""
        by_class = Sparse(class_of[flows.rows], flows.columns, flows.values, (rates.shape[1], flows.shape[1]))
        by_resource = np.empty((len(rates), len(self.resources)))
        for segment, row in enumerate(rates):
            report("Drawing up the timeline", segment / len(rates))
            by_resource[segment] = self.spreads.column_sums(by_class.column_sums(row))
        return by_resource


def usage_of(loads: list[Load], capacity: Floats) -> Sparse:
    """All the flows of `loads` over as few resources as give the same sharing."""
    spreads = [
        Sparse(
            load.spreads.rows,
            load.resources[load.spreads.columns],
            load.spreads.values,
            (load.spreads.shape[0], len(capacity)),
        )
        for load in loads
    ]
    legs = bundled(Sparse.stack(spreads), capacity)
    ends = np.cumsum([load.spreads.shape[0] for load in loads]).tolist()
    usages = []
    for load, end in zip(loads, ends, strict=True):
        report("Laying out flows")
        usages.append(load.flows @ legs.row_range(end - load.spreads.shape[0], end))
    return Sparse.stack(usages)


class FoldedLoad(NamedTuple):
    """A load with its like flows merged. `usage`, `sizes` and `counts` have an entry for each class of flow."""

    usage: Sparse
    sizes: Floats
    counts: Floats
    class_of: Ints


def fold_loads(loads: list[Load], capacity: Floats) -> tuple[dict[Load, FoldedLoad], Floats]:
    """Each load over one common set of merged resources, and the capacity of those.

    Jobs that differ only in size have the same load, so a thousand of them cost no more here than one.
    """
    loads = list(dict.fromkeys(loads))
    flow_counts = [len(load.sizes) for load in loads]
    sizes = np.concatenate([load.sizes for load in loads])
    folded = fold(usage_of(loads, capacity), capacity, sizes, np.repeat(np.arange(len(loads)), flow_counts))
    by_load = {}
    for load, classes in zip(loads, np.split(folded.class_of, np.cumsum(flow_counts)[:-1]), strict=True):
        first, end = int(classes.min()), int(classes.max()) + 1
        counts = np.bincount(classes - first).astype(np.float64)
        usage = folded.usage.row_range(first, end)
        by_load[load] = FoldedLoad(usage, sizes[folded.examples[first:end]], counts, classes - first)
    return by_load, folded.capacity
