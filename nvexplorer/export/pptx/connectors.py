"""Turns the links of a small machine into connectors that follow its devices.

A shape has four points to glue to, and a GPU has many more links. So each end of a link gets a port: an unseen
speck in its device's group.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np

from nvexplorer.drawing.graphics.geometry import Box, sample
from nvexplorer.drawing.graphics.shapes import Curves, Marks, Named, Polyline, Rect
from nvexplorer.export.framing import extent
from nvexplorer.export.pptx.drawingml import EMU_PER_POINT, UNSEEN, Drawn, Pen
from nvexplorer.export.pptx.merging import ink_of
from nvexplorer.export.pptx.scheme import WHOLE
from nvexplorer.support.arrays import Floats

_SAMPLES, _FINE_SAMPLES = 65, 801
_STRAIGHT_PX = 1.0  # a link that strays no further from its chord is straight
_MOST_STRAY_PX = 22.0  # from a link to its connector
_REACH_PX = 3.0  # how far outside its device a link may end
_PORT_PX = 0.5
_RIDING_PX = 16.0  # a mark this near a link rides on it
_WIDEST_POINTED_PX, _SHORTEST_POINTED_PT = 6.0, 32.0  # a head is five widths long, and ten points at least
_ON_LINK_PX, _ALONG = 3.0, 0.995  # an arrow belongs to a link within this distance and this cosine
_SURE_FROM = 0.65  # programs round a corner differently, and agree only this near its end: marks are put there
_QUARTER_TURN = 5_400_000


@dataclass(frozen=True, eq=False)
class _Route:
    """A connector's way. A curved one leaves along `axis`: an S that crosses over at `bend`, or else a corner."""

    start: Floats
    end: Floats
    axis: int | None = None
    bend: float | None = None

    def samples(self, corner_from: float = 0.0) -> Floats:
        """As the specification's preset shapes run. A corner's can leave out a share at its start."""
        if self.axis is None:
            return np.linspace(self.start, self.end, _SAMPLES)
        axes, bend = [self.axis, 1 - self.axis], self.bend
        if bend is None:
            t = np.linspace(corner_from, 1, _SAMPLES)
            shares = np.stack([(3 * t - t**3) / 2, 1 - (3 * (1 - t) - (1 - t) ** 3) / 2], axis=1)
        else:
            halves = [
                [(0, 0), (bend / 2, 0), (bend, 0.25), (bend, 0.5)],
                [(bend, 0.5), (bend, 0.75), ((bend + 1) / 2, 1), (1, 1)],
            ]
            shares = np.delete(sample(np.array(halves), _SAMPLES // 2 + 1).reshape(-1, 2), _SAMPLES // 2, axis=0)
        return np.asarray(self.start + shares[:, axes] * (self.end - self.start))


class Glue:
    """Links are to be written before `devices`, whose ports they make, and before the marks that ride on them.

    `arrows` that lie on thin links become their connectors' own arrowheads, which follow a drag.
    """

    def __init__(self, pen: Pen, devices: Sequence[Named], arrows: Sequence[Marks]) -> None:
        self._pen, self._taken = pen, set[complex]()
        self._arrows = np.concatenate([np.zeros(0, complex), *(marks.points @ (1, 1j) for marks in arrows)])
        self._headings = np.exp(1j * np.concatenate([np.zeros(0), *(marks.angles for marks in arrows)]))
        bodies = ((device, _body(device)) for device in devices)
        # A highlighted device lies on a pale copy of itself, which would stay behind in a drag.
        self._devices = {(str(device.name), tuple(np.round(box))): (device, box) for device, box in bodies if box}
        self._covered = {id(device) for device in devices} - {id(device) for device, _ in self._devices.values()}
        self._ports: dict[int, list[Drawn]] = defaultdict(list)
        self._numbers: dict[tuple[float, float], int] = {}
        self._drawn: list[Floats] = []
        self._routed: list[Floats] = []

    def is_covered(self, device: Named) -> bool:
        return id(device) in self._covered

    def ports(self, device: Named | None) -> list[Drawn]:
        """Those of a device, or those in the open."""
        return self._ports[id(device)]

    def connectors(self, curves: Curves, opacity: float) -> Iterator[Drawn | Curves]:
        """A piece that no connector can follow, or that ends at no device, comes back as a curve."""
        ink = ink_of(curves, opacity)
        for ref, rows in curves.runs():
            # Parallel links share out their arrows, but each of them carries traffic both ways.
            ways = np.array([self._ways(cubic, ink.width) for cubic in curves.cubics[rows]])
            ways |= ways.any(axis=0) & bool(ref)
            for piece, pointed in chain(*map(self._pieces, curves.cubics[rows], ways.tolist())):
                if (route := _route(piece)) and (self._holder(piece[0]) or self._holder(piece[3])):
                    ends = self._glued("stCxn", piece[0], piece[1]) + self._glued("endCxn", piece[3], piece[2])
                    self._drawn.append(sample(piece[None], _SAMPLES)[0])
                    self._routed.append(route.samples(_SURE_FROM))
                    look = self._pen.line(ink.stroke, ink.width, ink.opacity, ink.dash, pointed)
                    yield self._connector(str(ref or "Line"), route, ends, look)
                else:
                    yield replace(curves, cubics=piece[None], refs=[ref] if ref else ())

    def riding(self, marks: Marks) -> Marks:
        """The marks, moved from the links as they were drawn onto their connectors."""
        if not self._drawn:
            return marks
        drawn, routed = (np.array(ways) @ (1, 1j) for ways in (self._drawn, self._routed))
        kept = ~np.isin(marks.points @ (1, 1j), list(self._taken))
        points, angles = marks.points[kept] @ (1, 1j), marks.angles[kept]
        was, now = np.gradient(drawn, axis=1), np.gradient(routed, axis=1)
        for index, point in enumerate(points.tolist()):
            crossing = np.abs(np.sin(np.angle(was) - angles[index]))  # tells apart links that cross under the mark
            costs = np.abs(drawn - point) + _RIDING_PX * crossing
            if costs[at := np.unravel_index(costs.argmin(), costs.shape)] < 2 * _RIDING_PX:
                turn = np.angle(now[at]) - np.angle(was[at])
                points[index] = routed[at] + (point - drawn[at]) * np.exp(1j * turn)
                angles[index] += turn
        return replace(marks, points=np.stack([points.real, points.imag], axis=1), angles=angles)

    def _ways(self, cubic: Floats, width: float) -> tuple[bool, bool]:
        """Whether arrows on a link point to its start, and to its end. It takes them, if it can have heads instead."""
        span_pt = np.hypot(*(cubic[3] - cubic[0])) * self._pen.camera.scale / EMU_PER_POINT
        if not len(self._arrows) or width > _WIDEST_POINTED_PX or span_pt < _SHORTEST_POINTED_PT:
            return False, False
        if not (all(map(self._holder, cubic[::3])) and (_route(cubic) or all(map(_route, _halves(cubic))))):
            return False, False
        way = sample(cubic[None], _FINE_SAMPLES)[0] @ (1, 1j)
        gaps = np.abs(self._arrows[:, None] - way)
        along = np.cos(np.angle(np.gradient(way)[gaps.argmin(axis=1)] / self._headings))
        riding = (gaps.min(axis=1) < _ON_LINK_PX) & (np.abs(along) > _ALONG)
        self._taken.update(self._arrows[riding].tolist())
        return bool((along[riding] < 0).any()), bool((along[riding] > 0).any())

    def _pieces(self, whole: Floats, pointed: list[bool]) -> list[tuple[Floats, list[bool]]]:
        """An end with a head is drawn out from under its device. An arch is two corners, as LibreOffice needs."""
        cubic, way = whole.copy(), sample(whole[None], _FINE_SAMPLES)[0]
        for has_head, end, outwards in zip(pointed, (cubic[:2], cubic[2:]), (way, way[::-1]), strict=True):
            if has_head and (holder := self._holder(outwards[0])) and (box := _body(holder)):
                end += outwards[box.covered(outwards).argmin()] - outwards[0]
        if _route(whole):
            return [(cubic, pointed)]
        return [(half, [has_head, False]) for half, has_head in zip(_halves(cubic), pointed, strict=True)]

    def _holder(self, end: Floats) -> Named | None:
        return next((device for device, box in self._devices.values() if box.grown(_REACH_PX).holds(*end)), None)

    def _glued(self, tag: str, end: Floats, handle: Floats) -> str:
        """Pieces of a link that meet in the open share a port there."""
        (x, y), (across, down) = end.round(1).tolist(), handle - end
        if (number := self._numbers.get((x, y))) is None:
            number = self._numbers[x, y] = next(self._pen.ids)
            port = self._pen.shape(
                self._pen.identity("Port", number=number), Box.centred(x, y, _PORT_PX, _PORT_PX), UNSEEN
            )
            self._ports[id(self._holder(end))].append(port)
        side = (2 if down > 0 else 0) if abs(down) >= abs(across) else (3 if across > 0 else 1)  # anticlockwise
        return f'<a:{tag} id="{number}" idx="{side}"/>'

    def _connector(self, name: str, route: _Route, ends: str, look: str) -> Drawn:
        """The presets run from left to right, so one that leaves up or down is turned."""
        (across, down), (x, y) = (route.end - route.start).tolist(), ((route.start + route.end) / 2).tolist()
        ahead, aside = (down, -across) if route.axis == 1 else (across, down)
        preset = "straightConnector1" if route.axis is None else f"curvedConnector{2 if route.bend is None else 3}"
        bend = "" if route.bend is None else f'<a:gd name="adj1" fmla="val {round(WHOLE * route.bend)}"/>'
        form = f'<a:prstGeom prst="{preset}"><a:avLst>{bend}</a:avLst></a:prstGeom>'
        settings = {"rot": _QUARTER_TURN * (route.axis == 1), "flipH": int(ahead < 0), "flipV": int(aside < 0)}
        turned = "".join(f' {key}="{value}"' for key, value in settings.items() if value)
        return Drawn(
            Box.spanning(route.start.tolist(), route.end.tolist()),
            f"<p:cxnSp><p:nvCxnSpPr>{self._pen.identity(name)}<p:cNvCxnSpPr>{ends}</p:cNvCxnSpPr><p:nvPr/></p:nvCxnSpPr>"
            f"<p:spPr><a:xfrm{turned}>{self._pen.position(Box.centred(x, y, abs(ahead), abs(aside)))}</a:xfrm>"
            f"{form}{look}</p:spPr></p:cxnSp>",
        )


def _body(device: Named) -> Box | None:
    return extent(shape for shape in device.shapes if isinstance(shape, Rect | Polyline))


def _route(cubic: Floats) -> _Route | None:
    """The connector that keeps closest to a curve, if any keeps close."""
    drawn, start, end = sample(cubic[None], _SAMPLES)[0], cubic[0], cubic[3]
    span, chord = float(np.hypot(*(end - start))), end - start
    if np.abs((drawn - start) @ (-chord[1], chord[0])).max() <= _STRAIGHT_PX * span:
        return _Route(start, end)
    bends = (drawn[_SAMPLES // 2] - start) / np.where(chord, chord, np.inf)
    routes = [
        _Route(start, end, axis, bend)
        for axis in (0, 1)
        for bend in (None, bends[axis])
        if bend is None or 0 < bend < 1
    ]
    strays = [np.linalg.norm(drawn[:, None] - route.samples(), axis=2).min(axis=1).max() for route in routes]
    return routes[int(np.argmin(strays))] if min(strays) <= _MOST_STRAY_PX else None


def _halves(cubic: Floats) -> list[Floats]:
    """Each from its own end of the curve to the middle."""
    return [
        np.array([ends[0], ends[:2].mean(axis=0), (1, 2, 1) @ ends[:3] / 4, (1, 3, 3, 1) @ ends / 8])
        for ends in (cubic, cubic[::-1])
    ]
