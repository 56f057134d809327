"""What the layouts of the logical view draw on. One unit is about a pixel when the view fills a 1080p slide."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from nvexplorer.drawing.graphics.geometry import Box, Point, line, sample
from nvexplorer.drawing.graphics.shapes import Anchor
from nvexplorer.engine.explain.pattern import Edges, Pattern
from nvexplorer.engine.solver.sparse import distinct_pairs
from nvexplorer.support.arrays import Flags, Floats, Ints
from nvexplorer.support.caching import cached_property

Route = Callable[[Ints, Ints], Floats]  # the two vertices of some edges, to cubics shaped (edges, pieces, 4, 2)

_TRIMS = 33  # places along a piece at which it may be cut
LARGEST_GPU = (164.0, 110.0)


class Words(NamedTuple):
    text: str
    at: Point
    anchor: Anchor = Anchor.MIDDLE
    size: float = 25.0
    strong: bool = False


class Disc(NamedTuple):
    """A numbered stand-in for a GPU or a node that has its box elsewhere in the figure."""

    label: str
    box: Box


class EdgeBatch(NamedTuple):
    """Edges that were joined in one go. `room` is the widest that they may be drawn."""

    rows: Ints
    lanes: Ints
    cubics: Floats
    room: float
    aside: bool


@dataclass(eq=False)
class Figure:
    """One job's picture. A layout fills it in, and nothing changes it afterwards.

    `channel` is the ring or chain to show where there are several, and `gpu` the one that is followed.
    """

    pattern: Pattern
    channel: int = 0
    gpu: str | None = None
    wired: Mapping[str, Box] = field(default_factory=dict)  # where the wiring's own view has the GPUs, if they are few
    title: str = ""
    detail: str = ""
    proviso: str = ""  # what it leaves out, which is said even where there is no room for the rest
    boxes: dict[str, Box] = field(default_factory=dict)
    hubs: dict[str, int] = field(default_factory=dict)  # boxes that stand for a node's switches, and for how many
    frames: list[Box] = field(default_factory=list)  # round the GPUs of a node
    bands: list[tuple[Floats, float]] = field(default_factory=list)  # the same on a circle: cubics and a width
    stems: list[Floats] = field(default_factory=list)  # cubics from discs to what they stand for
    discs: list[Disc] = field(default_factory=list)
    words: list[Words] = field(default_factory=list)
    batches: list[EdgeBatch] = field(default_factory=list)

    def place(self, holders: Ints, centres: Floats, size: tuple[float, float]) -> None:
        for holder, (x, y) in zip(holders.tolist(), centres.tolist(), strict=True):
            name = self.pattern.holders[holder]
            self.boxes[name] = Box.centred(x, y, *map(float, size))
            if (node := holder - len(self.pattern.ranks)) >= 0:
                self.hubs[name] = len(self.pattern.switches[node])

    def join(
        self, sends: Flags, vertex_of: Ints, route: Route, room: float, *, one_way: bool = False, aside: bool = False
    ) -> None:
        """Draw `sends` as edges between the vertices of their holders, from the lower vertex unless `one_way`.

        Edges `aside` are in a small figure beside the main one.
        """
        if len(rows := np.flatnonzero(sends)):
            sources, targets = vertex_of[self.pattern.sources[rows]], vertex_of[self.pattern.targets[rows]]
            back = (sources > targets) & (not one_way)
            firsts, seconds, edges = distinct_pairs(np.where(back, targets, sources), np.where(back, sources, targets))
            before = sum(len(batch.cubics) for batch in self.batches)
            self.batches.append(EdgeBatch(rows, 2 * (before + edges) + back, route(firsts, seconds), room, aside))

    @cached_property
    def edges(self) -> Edges:
        rows, lanes = zip(*((batch.rows, batch.lanes) for batch in self.batches), strict=True)
        return Edges(self.pattern, np.concatenate(rows), np.concatenate(lanes))

    @cached_property
    def cubics(self) -> Floats:
        """The pieces of all edges, in order."""
        return np.concatenate([batch.cubics.reshape(-1, 4, 2) for batch in self.batches])

    @cached_property
    def edge_of_piece(self) -> Ints:
        return np.repeat(np.arange(self.edges.count), self.each_edge(lambda batch: batch.cubics.shape[1]).astype(int))

    @cached_property
    def open_cubics(self) -> Floats:
        """The same pieces, less the ends that lie under the boxes of their holders."""
        boxes = np.array([self.boxes[name] for name in self.pattern.holders])[self.edges.ends[self.edge_of_piece]]
        offsets = sample(self.cubics, _TRIMS)[:, None] - boxes[:, :, None, :2]
        under = ((offsets > 0) & (offsets < boxes[:, :, None, 2:])).all(axis=3)
        start = (under[:, 0].argmin(axis=1) - 1).clip(0) / (_TRIMS - 1)
        end = 1 - (under[:, 1, ::-1].argmin(axis=1) - 1).clip(0) / (_TRIMS - 1)
        corners = []
        for shares in ((start, start, start), (start, start, end), (start, end, end), (end, end, end)):
            points = self.cubics  # de Casteljau's construction, with a share for each round
            for share in shares:
                points = points[:, :-1] + np.diff(points, axis=1) * share[:, None, None]
            corners.append(points)
        return np.concatenate(corners, axis=1)

    def each_edge(self, value: Callable[[EdgeBatch], float]) -> Floats:
        return np.repeat([float(value(batch)) for batch in self.batches], [len(b.cubics) for b in self.batches])

    def ends_of(self, edge: int) -> tuple[str, str]:
        first, second = self.edges.ends[edge].tolist()
        return self.pattern.holders[first], self.pattern.holders[second]

    def path(self, channel: int, source: str, target: str, chunk: int) -> Floats | None:
        """Two nodes may be joined in both trees, and then the chunk decides."""
        lanes = self._lanes.get((channel, source, target), [])
        if len(lanes) > 1:
            lanes = [(row, lane) for row, lane in lanes if self.pattern.trees[row] == chunk % 2]
        if not lanes:
            return None
        lane = lanes[0][1]
        first, end = self.edge_of_piece.searchsorted([lane // 2, lane // 2 + 1])
        return self.cubics[first:end][::-1, ::-1] if lane % 2 else self.cubics[first:end]

    @cached_property
    def _lanes(self) -> dict[tuple[int, str, str], list[tuple[int, int]]]:
        """By channel, source and target: a send and a lane for each edge of the main figure that joins them."""
        pattern, edges, found = self.pattern, self.edges, dict[tuple[int, str, str], list[tuple[int, int]]]()
        main = self.each_edge(lambda batch: not batch.aside)[edges.lanes // 2] > 0
        rows = edges.rows[main]
        columns = (rows, edges.lanes[main], pattern.channels[rows], pattern.sources[rows], pattern.targets[rows])
        for row, lane, channel, source, target in np.column_stack(columns).tolist():
            lanes = found.setdefault((channel, pattern.holders[source], pattern.holders[target]), [])
            lanes += [] if any(lane == known for _, known in lanes) else [(row, lane)]
        return found

    def names_of(self, edge: int) -> tuple[str, str]:
        """What an edge joins, in words: two nodes if it gathers the sends of several rails."""
        pattern, edges = self.pattern, self.edges
        gathers = len(np.unique(pattern.sources[edges.rows[edges.lanes == 2 * edge]])) > 1
        first, second = (
            self.node_name(int(pattern.node_of[holder])) if gathers else pattern.topology.device(name).name
            for holder, name in zip(edges.ends[edge], self.ends_of(edge), strict=True)
        )
        return first, second

    def node_name(self, node: int) -> str:
        """The largest group round a node that is not round its neighbour too."""
        pattern = self.pattern
        own, other = (pattern.topology.ancestors(pattern.ranks[pattern.nodes[at][0]]) for at in (node, node - 1))
        shared = {group.id for group in other}
        return next((group.label for group in own[::-1] if group.id not in shared and group.label), f"Domain {node}")


def straight(points: Floats) -> Route:
    return lambda firsts, seconds: line(points[firsts], points[seconds])[:, None]


def gpu_size(width: float, height: float = np.inf) -> tuple[float, float]:
    """The largest GPU that fits. Small ones are squarer, to leave room for a number."""
    width = min(width, LARGEST_GPU[0], 1.5 * height)
    return width, min(height, width * float(np.interp(width, (44, 80), (0.9, LARGEST_GPU[1] / LARGEST_GPU[0]))))


def places_in(order: Ints, count: int) -> Ints:
    """For each of `count` holders, its place in `order`."""
    places = np.zeros(count, np.intp)
    places[order] = np.arange(len(order))
    return places


def spaced(count: int, most: float) -> range:
    """Every one of `count` things, or every second, fourth and so on, for at most `most` of them to be named."""
    return range(0, count, 1 << max(math.ceil(math.log2(count / max(most, 1))), 0))


def of_several(name: str, index: int, count: int) -> str:
    return f"{name} {index + 1} of {count}" if count > 1 else ""
