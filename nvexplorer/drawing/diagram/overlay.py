"""What the traffic and the user's attention add to a still diagram."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from nvexplorer.drawing.graphics.geometry import Box
from nvexplorer.drawing.graphics.shapes import Shape
from nvexplorer.hardware.topology import Topology
from nvexplorer.support.arrays import Floats, Ints

if TYPE_CHECKING:
    from nvexplorer.drawing.diagram.diagram import Diagram

LOAD_LEVELS = 40  # loads are drawn in this many colours


class RegionKind(Enum):
    DOMAIN = "NVLink domain"
    COHERENT = "Coherent memory"


class Region(NamedTuple):
    """Devices to draw an outline round."""

    kind: RegionKind
    devices: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Overlay:
    """`loads` and `series` hold one value for each lane.

    If given, `series` colours busy lanes in place of the load. It has a bit set for each series that uses the lane.
    """

    loads: Floats | None = None
    series: Ints | None = None
    limiting: frozenset[int] = frozenset()  # links that set the pace
    device_series: Mapping[str, int] = field(default_factory=dict)
    computing: frozenset[str] | None = None  # while a step plays, the GPUs that glow; those of no series are unused
    regions: tuple[Region, ...] = ()
    missing: tuple[tuple[str, str], ...] = ()  # pairs of devices that should be linked and are not
    flagged: frozenset[str] = frozenset()  # devices named by a finding
    marked: tuple[tuple[str, str, str], ...] = ()  # two devices and a word on the way between them, or one twice
    said: Mapping[str, str] = field(default_factory=dict)  # by id, annotations' texts with their blanks filled
    # What to draw in place of some boxes, each given with its name. The data view puts its buffers on these.
    cards: Callable[["Diagram"], Mapping[tuple[str, Box], Sequence[Shape]]] | None = None

    def looks_like(self, other: "Overlay") -> bool:
        """Whether the links of two moments of one run have the same colours."""
        if self.loads is None or other.loads is None:
            return self.loads is other.loads
        same_series = self.series is None or other.series is None or np.array_equal(self.series, other.series)
        return same_series and np.array_equal(load_levels(self.loads), load_levels(other.loads))


def load_levels(loads: Floats) -> Ints:
    """Each load as the nearest of the colour levels. Any traffic at all gets at least level 1."""
    return np.maximum(np.rint(loads * LOAD_LEVELS), loads > 0).astype(np.intp)


@dataclass(frozen=True)
class Focus:
    """A part of a diagram: some devices and some links."""

    devices: frozenset[str] = frozenset()
    links: frozenset[int] = frozenset()

    @classmethod
    def on(cls, topology: Topology, devices: Iterable[str] = (), links: Iterable[int] | None = None) -> "Focus":
        """Some links, or by default all those of some devices, together with the devices at their ends."""
        devices = frozenset(devices)
        indices = frozenset(
            (index for name in devices for index in topology.links_at[name]) if links is None else links
        )
        return cls(devices.union(*((topology.links[index].a, topology.links[index].b) for index in indices)), indices)

    def __bool__(self) -> bool:
        return bool(self.devices or self.links)
