"""An SVG that plays by itself, through CSS alone. Its dots are the dashes of strokes whose dash offset moves.

In the data view each parcel, and each look of a buffer, is an element that shows for a while.
"""

import zlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import pairwise

import numpy as np

from nvexplorer.drawing.data.playback import DataPlayback
from nvexplorer.drawing.diagram.dots import DotPaths, Flow
from nvexplorer.drawing.graphics.glyphs import Flight, Glyph
from nvexplorer.drawing.graphics.shapes import Mark, Shape
from nvexplorer.drawing.page.page import Page, Panel
from nvexplorer.export.looping import SEAM_SHARE, comes_round, pace
from nvexplorer.export.spans import changes_of, device_looks, edges_of, link_looks, middles_of, moments, still_span
from nvexplorer.export.svg.writer import SvgWriter, cubic_path, numbers
from nvexplorer.support.arrays import Flags, Floats, Ints

_MOST_SPANS = 40  # a run with more changes is read at this many even moments
_MOST_STROKES = 4000  # in all: each colouring needs its own copy of a panel's links
_MOST_FLIGHTS = 1300  # of parcels, and of looks of buffers: a browser animates no more elements smoothly
_FLIGHT_POINTS = 16
_PHASES = 48  # dots start at one of this many offsets, and paths with the same offset share an element
_TAIL_RADII = 5.0
_DISSOLVE = ((0, "opacity:0"), (SEAM_SHARE / 2, "opacity:1"), (1 - SEAM_SHARE / 2, "opacity:1"), (1, "opacity:0"))


class _Animations:
    """The style sheet, in which equal keyframes are written once."""

    def __init__(self, length_s: float, running_share: float) -> None:
        self._length_s, self._running_share = length_s, running_share
        self._names: dict[str, str] = {}

    def play(self, values: Sequence[tuple[float, str]], timing: str = "linear") -> str:
        """An `animation` value that passes through declarations at shares of the run. The last holds while it rests."""
        values = [(share * self._running_share, declaration) for share, declaration in values]
        values += [(1.0, values[-1][1])] * bool(values[-1][0] < 1)
        keyframes = "".join(f"{round(100 * share, 3):g}%{{{declaration}}}" for share, declaration in values)
        # Named by their content, so that two pictures inlined in one web page cannot clash.
        name = self._names.setdefault(keyframes, f"nv{zlib.crc32(keyframes.encode()):x}")
        return f"{name} {self._length_s:g}s {timing} infinite"

    def blink(self, edges: Floats, shown: Flags) -> str:
        """Shows an element during some of the spans between `edges`."""
        states = ["visibility:visible" if on else "visibility:hidden" for on in shown]
        changes = [(edges[at], state) for at, state in enumerate(states) if not at or state != states[at - 1]]
        return self.play([*changes, (1.0, states[-1])], "step-end")

    def element(self) -> str:
        keyframes = "\n".join(f"@keyframes {name}{{{body}}}" for body, name in self._names.items())
        calm = "@media (prefers-reduced-motion:reduce){.moving{animation:none!important}}"
        return f"<style>\n{keyframes}\n{calm}\n</style>"


def moving_elements(writer: SvgWriter, page: Page, length_s: float) -> Iterator[str]:
    """A program that does not animate, such as a drawing program, shows the page at its `time_s`."""
    animations = _Animations(length_s, page.running_share)
    for panel in page.panels:
        yield from _panel(writer, animations, page, panel)
    yield from writer.elements(page.fixed)
    if page.moving:
        edges = moments(changes_of(page))
        frames = [page.moving(at_s) for at_s in middles_of(edges) * page.duration_s]
        looks = ["".join(SvgWriter().elements(shapes)) for shapes in frames]
        shown = np.array([looks.index(look) for look in looks])
        yield from _by_turns(writer, animations, frames.__getitem__, shown, edges, still_span(page, edges))
    yield animations.element()


def _panel(writer: SvgWriter, animations: _Animations, page: Page, panel: Panel) -> Iterator[str]:
    if panel.playback is None:
        yield from writer.elements([panel.shapes(page.style, page.time_s)])
        return
    edges = edges_of(panel.playback, page.duration_s, _MOST_SPANS)
    still, middles_s = still_span(page, edges), middles_of(edges) * page.duration_s
    diagrams = [panel.diagram(page.style, at_s) for at_s in middles_s]
    yield from writer.opening("diagram", clip=panel.viewport if panel.subject else None)
    shown = link_looks(diagrams, edges, _MOST_STROKES)
    yield from _by_turns(writer, animations, lambda at: diagrams[at].links, shown, edges, still)
    if not isinstance(panel.playback, DataPlayback):
        flows = [
            [panel.playback.flow(at, panel.px_per_byte) for at in times]
            for times in (edges * page.duration_s, middles_s)
        ]
        yield from writer.opening("traffic")
        for paths in diagrams[still].dot_paths:
            yield from _dots(animations, paths, flows[0], flows[1], edges, still, diagrams[still].style.theme.dot)
        yield "</g>"
    yield from _by_turns(writer, animations, lambda at: diagrams[at].devices, device_looks(diagrams), edges, still)
    if isinstance(panel.playback, DataPlayback):
        flights = panel.playback.flights(diagrams[still], _MOST_FLIGHTS, _FLIGHT_POINTS)
        yield from _flights(writer, animations, page, flights, panel.playback.duration_s)
    yield "</g>"


def _flights(
    writer: SvgWriter, animations: _Animations, page: Page, flights: Iterable[Flight], end_s: float
) -> Iterator[str]:
    """Each glyph is written once. A buffer that is there at `end_s` stays, while any other panel runs on."""
    names: dict[Glyph, str] = {}
    yield from writer.opening("data")
    for flight in flights:
        if flight.glyph not in names:
            names[flight.glyph] = writer.unique(flight.glyph.name)
            shapes = "".join(writer.elements(flight.glyph.shapes))
            yield f'<defs><g id="{names[flight.glyph]}">{shapes}</g></defs>'
        shares = flight.times_s / page.duration_s
        start, end = shares[0], np.inf if flight.times_s[-1] >= end_s else shares[-1]
        turns = [(0.0, "hidden")] * bool(start > 0) + [(start, "visible")] + [(end, "hidden")] * bool(end <= 1)
        plays = [animations.play([(share, f"visibility:{state}") for share, state in turns], "step-end")]
        if np.ptp(flight.points, axis=0).any():
            places = [f"transform:translate({x:.0f}px,{y:.0f}px)" for x, y in flight.points.tolist()]
            plays.append(animations.play(list(zip(shares, places, strict=True))))
        at_rest = numbers(np.interp(page.time_s, flight.times_s, axis) for axis in flight.points.T)
        hidden = "" if start <= page.time_s / page.duration_s < end else ' visibility="hidden"'
        faded = f' opacity="{flight.opacity:g}"' if flight.opacity < 1 else ""
        yield (
            f'<use href="#{names[flight.glyph]}" transform="translate({at_rest})"{hidden}{faded} '
            f'class="moving" style="animation:{",".join(plays)}"/>'
        )
    yield "</g>"


def _by_turns(
    writer: SvgWriter,
    animations: _Animations,
    shapes_of: Callable[[int], Sequence[Shape]],
    shown: Ints,
    edges: Floats,
    still: int,
) -> Iterator[str]:
    """`shown` says which span's shapes to show in each span. Each set is written once, and is hidden when not due."""
    for index in np.unique(shown).tolist():
        on = shown == index
        yield _group([] if on.all() else [animations.blink(edges, on)], on[still])
        yield from writer.elements(shapes_of(index))
        yield "</g>"


def _dots(
    animations: _Animations,
    dot_paths: DotPaths,
    at_edges: list[Flow],
    at_middles: list[Flow],
    edges: Floats,
    still: int,
    colour: str,
) -> Iterator[str]:
    spacing, px_per_byte = dot_paths.spacing, pace(at_edges[0], dot_paths)
    travels = np.array([dot_paths.share_of(flow.bytes_so_far) * px_per_byte for flow in at_edges]).T.round().astype(int)
    busy = np.array([dot_paths.share_of(flow.rates) > 0 for flow in at_middles]).T
    joins = comes_round(dot_paths, at_edges[0])
    phases = np.rint(dot_paths.phases / spacing * _PHASES) % _PHASES * spacing / _PHASES
    paths: dict[tuple[tuple[int, ...], tuple[bool, ...], bool], dict[float, str]] = defaultdict(
        lambda: defaultdict(str)
    )
    for index in np.flatnonzero(busy.any(axis=1)):
        motion = tuple(travels[index].tolist()), tuple(busy[index].tolist()), not joins[index]
        paths[motion][float(phases[index])] += cubic_path(dot_paths.cubics[index])

    slides = {travel: animations.play(_sliding(edges, travel)) for travel, _, _ in paths}
    for look in _dot_looks(dot_paths):
        yield f'<g stroke="{colour}" {look}>'
        for (travel, on, jumps), by_phase in paths.items():
            plays = [] if all(on) else [animations.blink(edges, np.array(on))]
            plays += [animations.play(_DISSOLVE)] if jumps else []
            yield _group(plays, on[still])
            for phase, path in by_phase.items():
                start = numbers([-phase])
                style = f"--at:{start}px;animation:{slides[travel]}"
                yield f'<path class="moving" stroke-dashoffset="{start}" style="{style}" d="{path}"/>'
            yield "</g>"
        yield "</g>"


def _dot_looks(dot_paths: DotPaths) -> Iterator[str]:
    """A comet's tail is a dash that ends where its dot is; a dot is the round caps of a dash with no length."""

    def look(width: float, dashes: list[float], opacity: float) -> str:
        return f'stroke-width="{numbers([width])}" stroke-dasharray="{numbers(dashes)}" stroke-opacity="{opacity:g}"'

    tail = _TAIL_RADII * dot_paths.radius
    if dot_paths.mark is Mark.COMET:
        yield look(1.1 * dot_paths.radius, [0, dot_paths.spacing - tail, tail, 0], 0.3)
    yield look(2 * dot_paths.radius, [0.01, dot_paths.spacing - 0.01], dot_paths.opacity) + ' stroke-linecap="round"'


def _group(plays: Sequence[str], visible_at_rest: bool) -> str:
    hidden = "" if visible_at_rest else ' visibility="hidden"'
    return f'<g{hidden} class="moving" style="animation:{",".join(plays)}">' if plays else "<g>"


def _sliding(edges: Floats, travel_px: Sequence[int]) -> list[tuple[float, str]]:
    """Keyframes only where the speed changes."""
    speeds = np.diff(travel_px) / np.diff(edges)
    bends = [at + 1 for at, (before, after) in enumerate(pairwise(speeds)) if before != after]
    return [(edges[at], f"stroke-dashoffset:calc(var(--at) - {travel_px[at]}px)") for at in (0, *bends, -1)]
