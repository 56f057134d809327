"""Gathers the links between two boxes of a diagram into bundles. Nothing here depends on where the boxes are."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from msgspec import Struct

from nvexplorer.document.look import Layer
from nvexplorer.drawing.graphics.weight import width_px
from nvexplorer.drawing.layout.layers import Excerpt, link_layers
from nvexplorer.hardware.topology import Topology
from nvexplorer.support.arrays import Flags, Floats, Ints
from nvexplorer.support.caching import cached_property
from nvexplorer.support.collector import collector_paused

OUTSIDE = ""  # the far end of a link that leaves the diagram


class Bundle(Struct, frozen=True, gc=False):
    """Links of one type between two boxes. `lanes` are their directions from `a` to `b`.

    `shares` has each physical link's share of its nominal rate: 1 if healthy, 0 if down.
    """

    a: str
    b: str
    type: str
    lanes: tuple[int, ...]
    shares: tuple[float, ...]
    joins_devices: bool
    joins_peers: bool  # two devices of one kind, like the GPUs of a mesh
    inferred: bool
    link_bytes_per_s: float = 0.0

    @classmethod
    def of(cls, topology: Topology, a: str, b: str, lanes: Sequence[int]) -> "Bundle":
        shares: list[float] = []
        inferred, is_working, index = False, topology.capacity_bytes_per_s.item, topology.index
        for lane in lanes:
            link = topology.links[lane // 2]
            shares += link.shares if is_working(lane // 2) else (0.0,) * link.count
            inferred |= link.inferred
        devices = a in index and (b in index or b == OUTSIDE)
        parts, ends = topology.parts, topology.devices
        peers = devices and b != OUTSIDE and parts[ends[index[a]].part].kind is parts[ends[index[b]].part].kind
        rate = topology.link_types[link.type].bytes_per_s
        return cls(a, b, link.type, tuple(lanes), tuple(shares), devices, peers, inferred, rate)

    @property
    def count(self) -> int:
        return len(self.shares)

    @property
    def links(self) -> tuple[int, ...]:
        return tuple([lane // 2 for lane in self.lanes])


@dataclass(frozen=True, eq=False)
class Bundles:
    """`names` are the boxes. `ends` has each bundle's two indices into them, with -1 for outside.

    If they are `banded`, each is drawn as one stroke however near it is seen. If `radial`, all run straight.
    Those `in_gutters` run close together beside stacked nodes.
    """

    names: tuple[str, ...]
    all: tuple[Bundle, ...]
    ends: Ints
    banded: bool = False
    radial: bool = False
    in_gutters: bool = False

    @cached_property
    def counts(self) -> Ints:
        return np.array([bundle.count for bundle in self.all], np.intp)

    @cached_property
    def types(self) -> Ints:
        """A number for each bundle's link type."""
        return np.unique([bundle.type for bundle in self.all], return_inverse=True)[1]

    @cached_property
    def strands(self) -> Ints:
        """How many strokes each bundle has from near."""
        return np.where([bundle.joins_devices and not self.banded for bundle in self.all], self.counts, 1)

    @cached_property
    def link_bytes_per_s(self) -> Floats:
        """The nominal rate of one link of each bundle."""
        return np.array([bundle.link_bytes_per_s for bundle in self.all])

    @cached_property
    def strand_widths(self) -> Floats:
        """How wide those strokes are on the standard scale."""
        return width_px(self.link_bytes_per_s * self.counts / self.strands)

    @cached_property
    def join_peers(self) -> Flags:
        """Which bundles join two devices of one kind and so run straight.

        A type of link that also joins unlike devices never counts, so a switch's links all curve alike.
        """
        mixed = {bundle.type for bundle in self.all if bundle.b and not bundle.joins_peers}
        return np.array([self.radial or (each.joins_peers and each.type not in mixed) for each in self.all], bool)

    @cached_property
    def shares(self) -> Floats:
        """Each physical link's share of its nominal rate, in the order of the bundles."""
        return np.array([share for bundle in self.all for share in bundle.shares])

    @cached_property
    def _lanes(self) -> tuple[Ints, Ints]:
        sizes = np.array([len(bundle.lanes) for bundle in self.all], np.intp)
        forward = np.array([lane for bundle in self.all for lane in bundle.lanes], np.intp)
        return np.stack([forward, forward ^ 1], axis=1), np.cumsum(sizes) - sizes

    def holding(self, links: frozenset[int], link_count: int) -> Flags:
        """Which bundles hold any of some links."""
        marked = np.zeros((link_count, 2))
        marked[list(links)] = 1
        return np.asarray(self.combined(marked.ravel(), np.maximum)[:, 0], bool)

    def combined(self, by_lane: Floats | Ints, how: np.ufunc) -> Floats:
        """Reduces a value for each lane to two for each bundle: from `a` to `b`, and back."""
        lanes, starts = self._lanes
        return how.reduceat(by_lane[lanes], starts) if self.all else np.zeros((0, 2))


@collector_paused()
def gather(
    topology: Topology,
    box_of: Mapping[str, str],
    layers: frozenset[Layer],
    exits: bool,
    banded: bool = False,
    excerpt: Excerpt | None = None,
) -> Bundles:
    """`box_of` names the box that stands for each device. With `exits`, links to other devices lead outside."""
    layer_of_link, links = link_layers(topology), topology.links
    lanes: dict[tuple[str, str, str], list[int]] = defaultdict(list)
    boxes = {name: number for number, name in enumerate(dict.fromkeys(box_of.values()))}
    box_numbers, names = np.full(len(topology.devices), -1), [*boxes, OUTSIDE]
    box_numbers[list(map(topology.index.__getitem__, box_of))] = list(map(boxes.__getitem__, box_of.values()))
    firsts, seconds = box_numbers[topology.ends.T]
    drawn = np.flatnonzero((firsts != seconds) & (exits | ((firsts >= 0) & (seconds >= 0))))
    for link_index, first, second in zip(drawn.tolist(), firsts[drawn].tolist(), seconds[drawn].tolist(), strict=True):
        if layer_of_link[link_index] in layers and (not excerpt or link_index in excerpt.links):
            a, b, link_type = names[first], names[second], links[link_index].type
            if a == OUTSIDE or (b, a, link_type) in lanes:
                lanes[b, a, link_type].append(2 * link_index + 1)
            else:
                lanes[a, b, link_type].append(2 * link_index)

    bundles = [Bundle.of(topology, a, b, its_lanes) for (a, b, _), its_lanes in lanes.items()]
    index = boxes | {OUTSIDE: -1}
    return Bundles(
        tuple(boxes),
        tuple(bundles),
        np.array([index[end] for bundle in bundles for end in (bundle.a, bundle.b)], np.intp).reshape(-1, 2),
        banded,
    )
