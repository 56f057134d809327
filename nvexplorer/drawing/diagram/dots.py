"""The moving dots. Each stands for a fixed number of bytes, so dots a second follow bytes a second."""

from dataclasses import dataclass, replace

import numpy as np

from nvexplorer.drawing.diagram.strokes import DENSE_STROKES, SAMPLES, LinkStrokes
from nvexplorer.drawing.graphics.geometry import normals
from nvexplorer.drawing.graphics.shapes import Mark, Marks
from nvexplorer.drawing.graphics.theme import Theme
from nvexplorer.drawing.layout.bundles import Bundles
from nvexplorer.engine.solver.sparse import maxima
from nvexplorer.support.arrays import Flags, Floats, Ints

RUN_TRAVEL_PX = 1100.0  # how far the dots of the busiest link go in one run
_SPARSE_STROKES = 48  # up to this many, dots are comets
# A still has few arrowheads, large enough to read: their radius, by how many there are.
_ARROW_COUNTS, _ARROW_RADII_PX = (16, 48, 128), (6.5, 5.6, 4.6)
_ARROW_AT, _ARROW_EVERY_PX, _ARROW_NEAR_PX = 0.3, 380.0, 26.0
_MOST_ARROWED_LANES = 72
_SHORTEST_ARROWED_PX = 34.0
_DENSE_RADIUS_PX, _DENSE_OPACITY = 1.15, 0.8
_RADIUS_PER_WIDTH, _BASE_RADIUS_PX, _LARGEST_RADIUS_PX = 0.33, 1.35, 4.4
_LANE_RADIUS_PX = 2.9  # dots shrink no further than this to fit a half of their stroke
_TWO_LANES_PX = 9.0  # on a stroke this wide each direction keeps to its half; on others dots ride the middle
# Crowded links get fewer dots each: the spacing of dots, by how many strokes are in view.
_CROWDS, _SPACINGS_PX = (16, 48, 100, 150, 330, 1300, 4000), (105, 170, 300, 380, 480, 1000, 2600)
_MOST_DOTS_ON_A_PATH = 200
_HASH_FREQUENCY, _HASH_GAIN = 12.9898, 43758.5453  # the usual sine hash, which scatters integers over 0 to 1
_RETURN_STAGGER = 7.7  # in a crowd, this keeps the two directions of a link out of step
_TINY = 1e-9  # keeps divisors above zero


@dataclass(frozen=True, eq=False)
class DotPaths:
    """One path for each direction of each stroke. `dot_path` and `dot_start` have a row for each dot that fits."""

    bundles: Bundles
    lane: Ints  # 2 * bundle, plus 1 against its direction
    stops: Floats  # the parameter of its cubic, at even steps of its length
    lengths: Floats
    phases: Floats  # in pixels; they carry the dots on smoothly from one piece of a link to the next
    shares: Floats  # of its lane's bytes that each path carries
    spacing: float
    dot_path: Ints
    dot_start: Floats  # in pixels along its path
    radius: float
    mark: Mark
    opacity: float
    cubics: Floats

    def share_of(self, by_lane: Floats) -> Floats:
        """Each path's share of an amount that is given for each lane."""
        return self.bundles.combined(by_lane, np.add).ravel()[self.lane] * self.shares

    def with_dots_on(self, kept: Flags) -> "DotPaths":
        """The same paths, with dots on only some."""
        rows = kept[self.dot_path]
        return replace(self, dot_path=self.dot_path[rows], dot_start=self.dot_start[rows])


def dot_paths_of(strokes: LinkStrokes) -> DotPaths:
    strokes = strokes.subset(strokes.health > 0)
    bundles, length = strokes.bundles, strokes.lengths[:, -1]
    crowd = int(strokes.crowds.max(initial=1))
    sparse, dense = crowd <= _SPARSE_STROKES, crowd > DENSE_STROKES
    stands_out = dense and len(length) <= _SPARSE_STROKES  # a few links, highlighted in a crowd
    radius = _LANE_RADIUS_PX if stands_out else _DENSE_RADIUS_PX
    if len(length) and not dense:
        width = float(np.median(strokes.widths))
        radius = min(_RADIUS_PER_WIDTH * width + _BASE_RADIUS_PX, _LARGEST_RADIUS_PX, max(width / 4, _LANE_RADIUS_PX))
    has_lanes = strokes.widths >= _TWO_LANES_PX
    aside = normals(strokes.cubics) * (strokes.widths / 4 * has_lanes)[:, None, None]
    cubics = np.concatenate([strokes.cubics + aside, (strokes.cubics - aside)[:, ::-1]])

    # Space the stops evenly by length. Laying all curves end to end lets one interpolation do them all.
    shares = strokes.lengths / np.maximum(length, _TINY)[:, None]
    shares = np.concatenate([shares, 1 - shares[:, ::-1]]) + 2 * np.arange(len(cubics))[:, None]
    wanted = np.linspace(0, 1, SAMPLES) + 2 * np.arange(len(cubics))[:, None]
    stops = np.tile(np.linspace(0, 1, SAMPLES), len(cubics))
    stops = np.interp(wanted, shares.ravel(), stops) if len(cubics) else wanted

    # A link may be drawn in several pieces. Find how much of its length lies before and after each.
    links, first_piece, link_of_piece = np.unique(strokes.link, return_index=True, return_inverse=True)
    before = np.cumsum(length) - length
    before -= before[first_piece][link_of_piece]
    after = np.bincount(link_of_piece, length, len(links))[link_of_piece] - before - length
    # The spacing depends on the crowd alone, so the dots of a part drawn by itself match those of the whole.
    spacing = float(np.interp(crowd, _CROWDS, _SPACINGS_PX))
    stagger = np.sin(links[link_of_piece] * _HASH_FREQUENCY) * _HASH_GAIN % 1 * spacing
    lengths = np.tile(length, 2)
    counts = np.ceil(lengths / spacing).astype(np.intp).clip(0, _MOST_DOTS_ON_A_PATH)
    dot_path = np.repeat(np.arange(len(counts)), counts)
    totals = np.bincount(np.repeat(np.arange(len(bundles.all)), bundles.counts), bundles.shares, len(bundles.all))
    return DotPaths(
        bundles=bundles,
        lane=np.concatenate([2 * strokes.bundle, 2 * strokes.bundle + 1]),
        stops=stops,
        lengths=lengths,
        phases=np.concatenate([stagger - before, stagger * (1.0 if sparse else _RETURN_STAGGER) - after]),
        shares=np.tile(np.where(strokes.member < 0, 1, strokes.health / np.maximum(totals[strokes.bundle], _TINY)), 2),
        spacing=spacing,
        dot_path=dot_path,
        dot_start=(np.arange(len(dot_path)) - (np.cumsum(counts) - counts)[dot_path]) * spacing,
        radius=radius,
        mark=Mark.COMET if sparse else Mark.DOT,
        opacity=_DENSE_OPACITY if dense and not stands_out else 1.0,
        cubics=cubics,
    )


@dataclass(frozen=True, eq=False)
class Flow:
    """One moment of a timeline, as dots need it. `px_per_byte` puts several diagrams on one scale."""

    bytes_so_far: Floats
    rates: Floats
    total_bytes: Floats
    px_per_byte: float | None = None


def dots(paths: DotPaths, flow: Flow, theme: Theme, still: bool = False) -> Marks:
    """Where the dots are at one moment. A still has arrowheads in their place."""
    path, rates = paths.dot_path, paths.share_of(flow.rates)
    if still:
        return _arrowheads(paths, rates, theme)
    most_bytes = max(float(paths.share_of(flow.total_bytes).max(initial=0)), _TINY)
    travelled = paths.share_of(flow.bytes_so_far) * (flow.px_per_byte or RUN_TRAVEL_PX / most_bytes)
    along = ((travelled + paths.phases) % paths.spacing)[path] + paths.dot_start
    shown = (along < paths.lengths[path]) & (rates[path] > 0)
    path = path[shown]
    return Marks(
        *_placed(paths, path, along[shown] / paths.lengths[path]), paths.mark, paths.radius, theme.dot, paths.opacity
    )


def _arrowheads(paths: DotPaths, rates: Floats, theme: Theme) -> Marks:
    """One for each busy direction of a bundle, and more along a long, fast one.

    In a crowd those would be dust. There each device gets one, close by on its shortest busy link, so they line up.
    Gutters have no room for any, and the cables that they continue show the direction.
    """
    rates = rates * (not paths.bundles.in_gutters)
    longest = maxima(paths.lane, paths.lengths, 2 * len(paths.bundles.all))[paths.lane]
    busy = np.flatnonzero((rates > 0) & (paths.lengths > np.maximum(0.8 * longest, _SHORTEST_ARROWED_PX)))
    busy = busy[np.argsort(paths.lane[busy], kind="stable")]
    lanes, firsts, counts = np.unique(paths.lane[busy], return_index=True, return_counts=True)
    path = busy[firsts + (counts - 1 + lanes % 2) // 2]  # on the middle link, or on one of the middle two each
    if len(path) > _MOST_ARROWED_LANES * (1 + paths.bundles.banded):  # bands seldom cross
        path = path[np.argsort(paths.lengths[path], kind="stable")]
        path = path[np.unique(paths.bundles.ends.ravel()[paths.lane[path]], return_index=True)[1]]
        path = path[:: 1 + len(path) // _ARROW_COUNTS[-1]]
        shares = np.minimum(_ARROW_NEAR_PX / paths.lengths[path], _ARROW_AT)
    else:
        speeds = np.sqrt(rates[path] / max(rates.max(initial=0), _TINY))
        each = 1 + (paths.lengths[path] * speeds // _ARROW_EVERY_PX).astype(np.intp) * (len(path) <= _ARROW_COUNTS[1])
        nth = np.arange(each.sum()) - np.repeat(np.cumsum(each) - each, each)
        path, shares = np.repeat(path, each), (nth + _ARROW_AT) / np.repeat(each, each)
    radius = float(np.interp(len(path), _ARROW_COUNTS, _ARROW_RADII_PX))
    return Marks(*_placed(paths, path, shares), Mark.ARROW, radius, theme.dot)


def _placed(paths: DotPaths, path: Ints, shares: Floats) -> tuple[Floats, Floats]:
    """The point and the heading at a share of each of some paths."""
    steps = shares * (SAMPLES - 1)
    step = steps.astype(np.intp)
    before = paths.stops[path, step]
    t, corners = (before + (paths.stops[path, step + 1] - before) * (steps - step))[:, None, None], paths.cubics[path]
    while corners.shape[1] > 2:  # de Casteljau's construction, whose last leg is the tangent
        corners = corners[:, :-1] + np.diff(corners, axis=1) * t
    leg = corners[:, 1] - corners[:, 0]
    return corners[:, 0] + leg * t[:, 0], np.arctan2(leg[:, 1], leg[:, 0])
