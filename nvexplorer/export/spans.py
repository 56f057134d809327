"""Cuts a run into spans in which only dots and parcels move, for the exports that play by themselves.

Edges are shares of the page's run, from 0 to 1.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from nvexplorer.drawing.diagram.diagram import Diagram
from nvexplorer.drawing.diagram.playback import Playback
from nvexplorer.drawing.page.page import Page
from nvexplorer.support.arrays import Floats, Ints

_MOMENTS = 96  # how often a loop is sampled for changes


def moments(changes: Sequence[float]) -> Floats:
    """Even shares of the run, and those at which something changes if they are few."""
    return np.union1d(
        np.linspace(0, 1, _MOMENTS + 1).round(4), np.round(changes, 4) if len(changes) <= 2 * _MOMENTS else []
    )


def changes_of(page: Page) -> list[float]:
    return [at_s / page.duration_s for panel in page.panels if panel.playback for at_s in panel.playback.changes_s]


def edges_of(playback: Playback, duration_s: float, most_spans: int) -> Floats:
    """A run with more changes than `most_spans` is cut evenly."""
    edges = moments([at_s / duration_s for at_s in playback.changes_s])
    states = [(playback.overlay(at_s), playback.flow(at_s).rates) for at_s in middles_of(edges) * duration_s]
    same = [
        one.looks_like(two) and one.computing == two.computing and np.allclose(before, after, rtol=0.01)
        for (one, before), (two, after) in pairwise(states)
    ]
    edges = edges[~np.array([False, *same, False])]
    return edges if len(edges) <= most_spans + 1 else np.linspace(0, 1, most_spans + 1)


def middles_of(edges: Floats) -> Floats:
    return (edges[:-1] + edges[1:]) / 2


def still_span(page: Page, edges: Floats) -> int:
    return min(int(edges.searchsorted(page.time_s / page.duration_s, "right")), len(edges) - 1) - 1


def link_looks(diagrams: list[Diagram], edges: Floats, most_strokes: int) -> Ints:
    """For each span, the span whose link colours it shows. If there are too many, brief ones use the most alike."""
    overlays = [diagram.overlay for diagram in diagrams]
    first_alike = np.array([next(n for n, one in enumerate(overlays) if one.looks_like(own)) for own in overlays])
    lasting = np.bincount(first_alike, np.diff(edges))
    room = max(1, most_strokes // max(1, sum(len(strokes.cubics) for strokes in diagrams[0].strokes)))
    kept = np.argsort(-lasting, kind="stable")[: min(room, np.count_nonzero(lasting))]
    loads = np.array([overlay.loads for overlay in overlays])
    nearest = kept[[np.abs(own - loads[kept]).sum(axis=1).argmin() for own in loads]]
    return np.where(np.isin(first_alike, kept), first_alike, nearest)


def device_looks(diagrams: list[Diagram]) -> Ints:
    """For each span, the first whose devices look the same."""
    return np.array([next(n for n, one in enumerate(diagrams) if one.has_devices_of(own.overlay)) for own in diagrams])
