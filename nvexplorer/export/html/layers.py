"""Records a page as layers that `layers.js` plays. Times are shares of the page's run, from 0 to 1."""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import combinations

import msgspec
import numpy as np

from nvexplorer.drawing.data.playback import DataPlayback
from nvexplorer.drawing.diagram.diagram import Diagram
from nvexplorer.drawing.diagram.dots import DotPaths
from nvexplorer.drawing.diagram.playback import Playback
from nvexplorer.drawing.graphics.geometry import Box
from nvexplorer.drawing.graphics.shapes import Mark, mark_outline
from nvexplorer.drawing.page.page import Page, Panel
from nvexplorer.export.html.store import Part, Store
from nvexplorer.export.looping import pace
from nvexplorer.export.spans import changes_of, device_looks, edges_of, link_looks, middles_of, moments, still_span
from nvexplorer.support.arrays import Floats, Ints
from nvexplorer.support.caching import cached_property

MOST_SPANS = 120
MOST_STROKES = 30_000  # of a panel, in all its colourings
MOST_FLIGHTS = 12_000
_FLIGHT_POINTS = 32
_OVERHANG_PX = 14.0  # of strokes and parcels, beyond a panel that is not clipped
_MOST_SHARP_CHANGES = 300
_PER_PX, _PER_STOP, _PER_RUN = 10, 1000, 10**6  # how finely each is kept
_INSTANT = 2 / _PER_RUN


class Layer(msgspec.Struct, tag=str.lower, omit_defaults=True, kw_only=True):
    clip: Box | None = None


class Turns(Layer):
    """One of `drawings` shows from each of `starts`."""

    starts: list[float]
    drawings: list[Part]


class Blend(Layer):
    """Between two of `drawings`, the shapes that both have move evenly."""

    starts: list[float]
    drawings: list[Part]


class Arrows(Layer):
    """They take the place of the dots until the page first plays."""

    drawing: Part


class Dots(Layer):
    """A row of `paths` is a length, a phase and a row of `travels`, which has how far dots have come at each edge."""

    edges: list[float]
    cubics: Part
    stops: Part
    paths: Part
    travels: Part
    busy: Part
    spacing: float
    radius: float
    colour: str
    opacity: float
    tail: list[list[float]]


class Flights(Layer):
    """A row of `flights` is a glyph's drawing, a table of times, a table of points, and an opacity in percent."""

    flights: Part


class PanelRun:
    """A panel at each span of its page's run. The span of the still picture is read at that very moment."""

    def __init__(self, page: Page, panel: Panel) -> None:
        self.page, self.panel = page, panel
        self.playback = panel.playback if page.duration_s else None
        self.edges = edges_of(self.playback, page.duration_s, MOST_SPANS) if self.playback else np.array([0.0, 1.0])
        self.times_s = middles_of(self.edges) * page.duration_s
        self.times_s[still_span(page, self.edges) if self.playback else 0] = page.time_s
        self.diagram = panel.diagram(page.style, page.time_s)
        self.area = panel.clip or panel.viewport.grown(_OVERHANG_PX)

    @cached_property
    def diagrams(self) -> list[Diagram]:
        overlays = (None if at_s == self.page.time_s else self.panel.overlay_at(at_s) for at_s in self.times_s)
        return [self.diagram.with_overlay(overlay) if overlay else self.diagram for overlay in overlays]


def layers_of(page: Page, runs: Sequence[PanelRun], store: Store) -> list[Layer]:
    """From the bottom up. Panels that lie apart are interleaved, so that they share the player's few surfaces."""
    stacks = [_panel_layers(run, store) for run in runs]
    overlap = any(one.viewport.overlaps(other.viewport) for one, other in combinations(page.panels, 2))
    layers = [layer for group in (stacks if overlap else zip(*stacks, strict=True)) for own in group for layer in own]
    return [*layers, Turns([0], [store.drawing(page.fixed)]), *_moving(page, store)]


def _panel_layers(run: PanelRun, store: Store) -> list[list[Layer]]:
    """What lies under the dots, the dots, what lies over them, and the data."""
    diagrams, playback, clip = run.diagrams, run.playback, run.panel.clip
    links = link_looks(diagrams, run.edges, MOST_STROKES) if playback else np.zeros(1, np.intp)
    links[run.times_s == run.page.time_s] = diagrams.index(run.diagram)
    arrows = run.panel.moving(run.diagram, run.page.time_s, still=True).dots
    under, over = (
        _turns(run, looks, {at: store.drawing(getattr(diagrams[at], name)) for at in np.unique(looks).tolist()})
        for name, looks in (("links", links), ("devices", device_looks(diagrams)))
    )
    is_data = isinstance(playback, DataPlayback)
    return [
        [under, Arrows(store.drawing(arrows), clip=clip)],
        [*_dots(run, playback, store)] if playback and not is_data else [],
        [over],
        [_flights(run, playback, store)] if isinstance(playback, DataPlayback) else [],
    ]


def _turns(run: PanelRun, looks: Ints, drawings: dict[int, Part]) -> Turns:
    shown = np.array([drawings[look] for look in looks.tolist()])
    changes = np.flatnonzero(np.diff(shown, prepend=-1))
    return Turns(run.edges[changes].tolist(), shown[changes].tolist(), clip=run.panel.clip)


def _dots(run: PanelRun, playback: Playback, store: Store) -> Iterator[Dots]:
    at_edges = [playback.flow(at_s, run.panel.px_per_byte) for at_s in run.edges * run.page.duration_s]
    within = [playback.flow(at_s) for at_s in run.times_s]
    for paths in run.diagram.dot_paths:
        px_per_byte = pace(at_edges[0], paths)
        travels = np.array([paths.share_of(flow.bytes_so_far) * px_per_byte for flow in at_edges]).T.round(1)
        busy = np.array([paths.share_of(flow.rates) > 0 for flow in within]).T
        if (used := busy.any(axis=1)).any():
            yield _dots_on(paths, np.flatnonzero(used), np.hstack([travels, busy])[used], run, store)


def _dots_on(paths: DotPaths, rows: Ints, motions: Floats, run: PanelRun, store: Store) -> Dots:
    motions, motion = np.unique(motions, axis=0, return_inverse=True)
    return Dots(
        edges=run.edges.tolist(),
        cubics=store.table(paths.cubics[rows].reshape(-1, 8), _PER_PX),
        stops=store.table(paths.stops[rows], _PER_STOP),
        paths=store.table(np.c_[paths.lengths[rows], paths.phases[rows] % paths.spacing, motion.ravel()]),
        travels=store.table(motions[:, : len(run.edges)], _PER_PX),
        busy=store.table(motions[:, len(run.edges) :]),
        spacing=paths.spacing,
        radius=paths.radius,
        colour=run.diagram.style.theme.dot,
        opacity=paths.opacity,
        tail=(mark_outline(paths.mark) * paths.radius).round(2).tolist() if paths.mark is Mark.COMET else [],
        clip=run.area,
    )


def _flights(run: PanelRun, playback: DataPlayback, store: Store) -> Flights:
    """A buffer that is there at the end of its panel's run stays, while any other panel runs on."""

    @cache
    def table(numbers: bytes, columns: int, scale: int) -> Part:
        return store.table(np.frombuffer(numbers).reshape(-1, columns), scale)

    drawing, rows = cache(store.glyph), []
    for flight in playback.flights(run.diagram, MOST_FLIGHTS, _FLIGHT_POINTS):
        shares, stands = flight.times_s / run.page.duration_s, not np.ptp(flight.points, axis=0).any()
        if stands and flight.times_s[-1] >= playback.duration_s:
            shares[-1] = 2
        times, points = table(shares.tobytes(), 1, _PER_RUN), table(flight.points.astype(float).tobytes(), 2, 4)
        rows.append((drawing(flight.glyph), times, points, round(100 * flight.opacity)))
    return Flights(store.table(np.reshape(rows, (-1, 4))), clip=run.area)


def _moving(page: Page, store: Store) -> list[Layer]:
    """Words and bars are read on both sides of each change, so that they change at once and otherwise glide."""
    if page.moving is None:
        return []
    if not page.duration_s:
        return [Turns([0], [store.drawing(page.moving(page.time_s))])]
    changes = changes_of(page)
    ends = [panel.playback.duration_s / page.duration_s for panel in page.panels if panel.playback]
    sharp = np.array(changes if len(changes) <= _MOST_SHARP_CHANGES else ends)
    shares = np.concatenate([moments([]), sharp - _INSTANT, sharp + _INSTANT, [page.time_s / page.duration_s]])
    shares = np.unique(shares.clip(0, 1).round(6))
    drawings = np.array([store.drawing(page.moving(at_s)) for at_s in (shares * page.duration_s).tolist()])
    kept = (np.diff(drawings, prepend=-1) != 0) | (np.diff(drawings, append=-1) != 0)
    return [Blend(shares[kept].tolist(), drawings[kept].tolist())]
