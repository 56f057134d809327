"""Turns the wires of a model into the strokes that every view colours and runs its dots along."""

from dataclasses import replace

import numpy as np

from nvexplorer.drawing.diagram.dots import DotPaths, Flow, dots
from nvexplorer.drawing.diagram.strokes import DENSE_STROKES, LinkStrokes
from nvexplorer.drawing.graphics.geometry import Box, Camera
from nvexplorer.drawing.graphics.shapes import Mark, Marks
from nvexplorer.drawing.graphics.theme import Theme
from nvexplorer.drawing.graphics.weight import width_px
from nvexplorer.drawing.physical.sight import Sight
from nvexplorer.hardware.topology import MAX_PARALLEL_LINKS
from nvexplorer.support.arrays import Flags

_LEAST_PITCH_PX = 2.0  # parallel links any closer are drawn as one band
_MOST_WEIGHTED, _MOST_TORN = 260, 12
_FEW_BUNDLES, _MOST_ARROWS, _ARROW_PX, _ARROW_GAP_PX = 60, 90, 4.2, 22.0
_CROWDED_SPACING_PX = 450.0  # dots this far apart are on crowded wires, whose arrowheads are smaller
_GOLDEN = 0.618034  # its multiples spread evenly over 0 to 1
_LEAST_ROOM = 0.3  # of the picture's weight: a model with less room than this has hairlines


def strokes_in(
    sight: Sight, camera: Camera, viewport: Box, weight: float, wanted: Flags | None, draft: bool = False
) -> LinkStrokes:
    """What shows of each wire, `weight` times as wide as on the standard scale.

    A band with a link down gets one more stroke, for that link. Where many bands lose a little, they only get thinner:
    one lost switch must not read as a lost rack, and the margin names it.
    """
    geometry, bundles = sight.geometry, sight.model.bundles
    pieces, counts, rates = geometry.pieces, bundles.counts, bundles.link_bytes_per_s
    least_pitch = np.maximum(_LEAST_PITCH_PX, 1.1 * weight * width_px(rates))
    apart = (counts == 1) | ((geometry.pitches * camera.scale >= least_pitch) & (not draft))
    first, owner = np.cumsum(counts) - counts, np.repeat(np.arange(len(counts)), counts)
    mean = np.bincount(owner, bundles.shares, len(counts)) / np.maximum(counts, 1)
    is_torn = ~apart & (mean > 0) & (np.bincount(owner, bundles.shares == 0, len(counts)) > 0)
    is_spared = is_torn & (mean > 0.5) & (is_torn.sum() > _MOST_TORN)
    is_torn &= ~is_spared
    copies = np.where(apart, counts, 1 + is_torn)

    each = copies[pieces.bundle]
    piece = np.repeat(np.arange(len(each)), each)
    bundle, copy = pieces.bundle[piece], np.arange(len(piece)) - (np.cumsum(each) - each)[piece]
    order = np.lexsort((piece, copy, bundle))  # the pieces of one link follow each other
    piece, bundle, copy = piece[order], bundle[order], copy[order]
    from_middle = np.where(apart[bundle], copy - (counts[bundle] - 1) / 2, 0)
    flat, source = sight.unhidden(pieces.cubics[piece] + pieces.spreads[piece] * from_middle[:, None, None])
    cubics, bundle, copy = camera.points(flat), bundle[source], copy[source]
    controls, view = cubics.transpose(1, 0, 2).copy(), viewport.grown(20)
    lows, highs = controls.min(axis=0), controls.max(axis=0)
    seen = ((highs > view[:2]) & (lows < (view.right, view.bottom))).all(axis=1) & ((highs - lows).max(axis=1) > 0.05)
    # Strokes of one sort that are many, or that lack the room, are hairlines.
    shown, sort = np.isin(np.arange(len(counts)), bundle[seen]), bundles.types
    sort = np.unique(sort * (MAX_PARALLEL_LINKS + 1) + np.where(apart, 1, counts), return_inverse=True)[1]
    crowds = np.bincount(sort, copies * shown).astype(np.intp)[sort]
    lacks_room = sight.model.weight * camera.scale < _LEAST_ROOM * weight
    is_dense = (crowds > _MOST_WEIGHTED) | lacks_room
    crowds = np.where(is_dense, np.maximum(2 * crowds, DENSE_STROKES + 1), crowds)
    seen &= True if wanted is None else wanted[bundle]
    bundle, copy = bundle[seen], copy[seen]

    is_band = ~apart[bundle] & (copy == 0)
    health = np.where(apart[bundle], bundles.shares[first[bundle] + copy], mean[bundle] * is_band)
    widths = weight * width_px(rates[bundle] * np.where(is_band, counts[bundle], 1) * np.where(health > 0, health, 1))
    widths = np.maximum(widths * ~is_dense[bundle], np.where(health > 0, 1.0, 2.0))
    member, health = np.where(is_band, -1, copy), np.where(is_spared[bundle], 1.0, health)
    return LinkStrokes(bundles, cubics[seen], bundle, member, widths, health, crowds[bundle])


def arrowheads(paths: DotPaths, flow: Flow, theme: Theme) -> Marks:
    """For a still. Wires lie closer here than in a flat view, so where there are many the heads are scattered."""
    marks = dots(paths, flow, theme, still=True)
    if len(paths.bundles.all) > _FEW_BUNDLES:
        at_rest = replace(flow, bytes_so_far=0 * flow.bytes_so_far)
        rates = paths.share_of(flow.rates)  # a path's chance of having any rises with its rate
        paths = paths.with_dots_on(rates > rates.max(initial=0) * (np.arange(len(rates)) * _GOLDEN % 1) ** 2)
        radius = _ARROW_PX if paths.spacing < _CROWDED_SPACING_PX else 0.75 * _ARROW_PX
        marks = replace(dots(paths, at_rest, theme), mark=Mark.ARROW, radius=radius, opacity=1.0)
    kept = np.arange(len(marks.points))
    for offset in ((0, 0), (0.5, 0.5), (0, 0.5), (0.5, 0)):  # at most one to a cell, in each of four staggered grids
        kept = kept[np.unique(np.floor(marks.points[kept] / _ARROW_GAP_PX + offset), axis=0, return_index=True)[1]]
    kept = np.sort(kept)[:: 1 + len(kept) // _MOST_ARROWS]
    return replace(marks, points=marks.points[kept], angles=marks.angles[kept])
