"""Whose data is whose: each GPU has a colour, and in a large job each tray or node."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from nvexplorer.drawing.graphics.colours import Oklch
from nvexplorer.drawing.graphics.theme import Theme
from nvexplorer.hardware.topology import GroupKind, Topology
from nvexplorer.support.arrays import Ints

MOST_EXACT_RANKS = 16
_MOST_OWNERS = 18
_MERGED_OWNERS = 8  # where there are more trays or nodes than colours, or none
_FIRST_HUE, _HUE_RANGE = 135.0, 325.0  # in degrees, from green onwards
_CHROMA, _ON_DARK, _ON_LIGHT = 0.15, 0.76, 0.58


@dataclass(frozen=True, eq=False)
class Owners:
    """`of_rank` numbers each rank's owner. `followed` is the owner whose data is followed."""

    of_rank: Ints
    names: tuple[str, ...]
    hues: tuple[int, ...]  # each owner's place in the palette; a followed GPU shares that of its tray or node
    hue_count: int
    followed: int | None = None

    @property
    def sizes(self) -> Ints:
        return np.bincount(self.of_rank, minlength=len(self.names))

    @property
    def are_gpus(self) -> bool:
        return len(self.of_rank) <= MOST_EXACT_RANKS

    def colours(self, theme: Theme) -> tuple[str, ...]:
        palette = _palette(theme, self.hue_count)
        return tuple(palette[hue] for hue in self.hues)


def owners_of(topology: Topology, ranks: Sequence[str], followed: str | None = None) -> Owners:
    rank = ranks.index(followed) if followed in ranks else None
    if len(ranks) <= MOST_EXACT_RANKS:
        names = tuple(topology.device(name).name for name in ranks)
        # In a small machine a GPU keeps its colour whichever others take part.
        peers = topology.gpus if len(topology.gpus) <= MOST_EXACT_RANKS and {*ranks} <= {*topology.gpus} else ranks
        return Owners(np.arange(len(ranks)), names, tuple(map(peers.index, ranks)), len(peers), rank)
    homes = _homes(topology, ranks)
    numbers = {home: number for number, home in enumerate(dict.fromkeys(homes))}
    of_rank, names = np.array([numbers[home] for home in homes]), tuple(label for _, label in numbers)
    if len(names) > _MOST_OWNERS:
        runs = np.array_split(np.arange(len(names)), _MERGED_OWNERS)
        of_rank = np.repeat(np.arange(len(runs)), [len(run) for run in runs])[of_rank]
        names = tuple(f"{names[run[0]]} to {names[run[-1]]}" for run in runs)
    hues = tuple(range(len(names)))
    if rank is None:
        return Owners(of_rank, names, hues, len(hues))
    hue, of_rank[rank] = int(of_rank[rank]), len(names)
    return Owners(of_rank, (*names, topology.device(ranks[rank]).name), (*hues, hue), len(hues), len(names))


def _homes(topology: Topology, ranks: Sequence[str]) -> list[tuple[str, str]]:
    """The id and name of the widest sort of group that tells the ranks apart; failing that, of the GPUs themselves."""
    ancestors = [topology.ancestors(name) for name in ranks]
    for kind in (GroupKind.NODE, GroupKind.RACK, GroupKind.TRAY, GroupKind.BOARD):
        homes = [home for groups in ancestors if (home := next((g for g in groups if g.kind is kind), None))]
        if len(homes) == len(ranks) and len({home.id for home in homes}) > 1:
            return [(home.id, home.label) for home in homes]
    return [(name, topology.device(name).name) for name in ranks]


@cache
def _palette(theme: Theme, count: int) -> tuple[str, ...]:
    """The theme's own colours while they last. More are spread round the colour circle, all equally light."""
    if count <= len(theme.series):
        return theme.series
    lightness = _ON_DARK if theme.is_dark else _ON_LIGHT
    return tuple(Oklch(lightness, _CHROMA, _FIRST_HUE + _HUE_RANGE * index / count).colour for index in range(count))
