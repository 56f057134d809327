"""In a picture of a region, links that leave it end on a tag at its edge, which names what lies beyond."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np

from nvexplorer.drawing.diagram.devices import noun_of, outline
from nvexplorer.drawing.diagram.strokes import LinkStrokes
from nvexplorer.drawing.graphics.geometry import Box, Point, sample
from nvexplorer.drawing.graphics.shapes import Anchor, Named, Shape, Text
from nvexplorer.drawing.graphics.style import MEDIUM, Style
from nvexplorer.drawing.layout.bundles import OUTSIDE
from nvexplorer.drawing.layout.scene import VisibleLevel
from nvexplorer.hardware.topology import Topology
from nvexplorer.support.arrays import Flags, Floats, Ints
from nvexplorer.support.units import counted

_SAMPLES = 200
_UNDER_TAG_PX = 7.0  # so that no dot peeps out beyond it
_FAN_SHARE, _WIDEST_PITCH = 0.8, 0.2  # of a close-up's width: for all the boxes beyond one edge, and for each

_Devices = tuple[str, ...]


class Fan(NamedTuple):
    """A close-up's `frame`, in the scene's units. Links that leave it are led, by a `share`, to even places."""

    frame: Box
    share: float = 1.0

    def spread(self, visible: VisibleLevel, strokes: LinkStrokes, shown: Flags, frame: Box) -> LinkStrokes:
        """`frame` is in pixels. The `shown` bundles get a place, even those that `strokes` leaves out."""
        level, cubics, ending = visible.level, strokes.cubics.copy(), frame.grown(-_UNDER_TAG_PX)
        boxes = {name: visible.camera.box(box) for name, box in level.boxes.items()}
        leaving: dict[float, list[tuple[int, str, int]]] = defaultdict(list)
        for index in np.flatnonzero(shown & (np.bincount(level.curves.bundle, minlength=len(shown)) == 1)).tolist():
            bundle = level.bundles.all[index]
            for way, near, far in ((1, bundle.a, bundle.b), (-1, bundle.b, bundle.a)):
                starts_within = near in boxes and far in boxes and frame.top < boxes[near].y < frame.bottom
                if starts_within and (boxes[far].top > frame.bottom or boxes[far].bottom < frame.top):
                    leaving[ending.top if boxes[far].y < frame.y else ending.bottom].append((index, far, way))
        for y, ends in leaving.items():
            fars = sorted({far for _, far, _ in ends}, key=lambda name: (boxes[name].x, boxes[name].y))
            pitch = frame.width * min(_FAN_SHARE / len(fars), _WIDEST_PITCH)
            xs, ways = np.zeros((2, len(shown)))
            for index, far, way in ends:
                xs[index], ways[index] = frame.x + pitch * (fars.index(far) - (len(fars) - 1) / 2), way
            for way in (1, -1):
                rows = np.flatnonzero(ways[strokes.bundle] == way)
                led = _led_to(cubics[rows, ::way], strokes.bundle[rows], xs, y, pitch)[:, ::way]
                cubics[rows] += self.share * (led - cubics[rows])
        return replace(strokes, cubics=cubics)


def tags(visible: VisibleLevel, strokes: LinkStrokes, viewport: Box, style: Style, all_links: bool) -> dict[Box, Shape]:
    """Along the top and the bottom, a tag for each box beyond, or one for them all if those would touch.

    Without `all_links`, only the uplinks of opened nodes get tags.
    """
    if not (all_links or visible.opened):
        return {}
    level, topology, theme = visible.level, visible.level.topology, style.theme
    tagged: dict[Box, Shape] = {}
    closed = (visible.camera.box(box) for name, box in level.boxes.items() if name not in visible.opened)
    inside = [box for box in closed if viewport.encloses(box)]
    for y, exits in _exits(visible, strokes, viewport, 2 * style.least_text_px, all_links).items():
        rooms = {far: _room(_words(topology, far), xs, y, viewport, style) for far, xs in exits.items()}
        if any(left.grown(4).overlaps(right) for left, right in pairwise(sorted(rooms.values()))):
            far, xs = tuple(dict.fromkeys(chain(*exits))), [*chain(*exits.values())]
            rooms = {far: _room(_words(topology, far), xs, y, viewport, style)}
        for far, box in rooms.items():
            if not any(map(box.overlaps, inside)):
                kind = topology.kind(far[0])
                text = style.text(_words(topology, far), box.x, box.y, style.least_text_px, "", MEDIUM, Anchor.MIDDLE)
                tagged[box] = Named("beyond", [outline(kind, box, theme.devices[kind], theme), text])
    return tagged


def unsliced(shapes: list[Shape], boxes: Mapping[str, Box], viewport: Box) -> list[Shape]:
    """A box that the edge cuts through keeps its body, but not its words."""
    sliced = {name for name, box in boxes.items() if not viewport.grown(1).encloses(box)}
    return [
        replace(shape, shapes=[part for part in shape.shapes if not isinstance(part, Text)])
        if isinstance(shape, Named) and str(shape.name) in sliced
        else shape
        for shape in shapes
    ]


def _led_to(cubics: Floats, bundle: Ints, xs: Floats, y: float, room: float) -> Floats:
    """`xs` has a place for each bundle. Its links set out as before, and arrive upright and side by side."""
    starts, headings, far_x = cubics[:, 0], cubics[:, 1] - cubics[:, 0], cubics[:, 3, 0]
    aside = far_x - np.bincount(bundle, far_x)[bundle] / np.bincount(bundle)[bundle]
    aside *= min(1.0, 0.35 * room / np.abs(aside).max(initial=1.0))
    ends, rise = np.column_stack([xs[bundle] + aside, np.full(len(aside), y)]), y - starts[:, 1:]
    onward = headings / np.linalg.norm(headings, axis=1, keepdims=True).clip(1e-9) * np.abs(rise)
    return np.stack([starts, starts + 0.45 * onward, ends - rise * (0.0, 0.6), ends], axis=1)


def _exits(
    visible: VisibleLevel, strokes: LinkStrokes, viewport: Box, height: float, all_links: bool
) -> dict[float, dict[_Devices, list[float]]]:
    """By the middle of a row of tags: the devices beyond it, and where their links pass through it."""
    boxes = {name: visible.camera.box(box) for name, box in visible.level.boxes.items()}
    boxes[OUTSIDE] = visible.camera.box(visible.level.bounds)._replace(height=0)
    near_ends = {name for name in (boxes if all_links else visible.opened) if name and viewport.encloses(boxes[name])}
    exits: dict[float, dict[_Devices, list[float]]] = defaultdict(lambda: defaultdict(list))
    if not near_ends:
        return exits
    links = visible.level.topology.links
    for cubic, index in zip(strokes.cubics, strokes.bundle.tolist(), strict=True):
        bundle = strokes.bundles.all[index]
        for turned, (near, far) in enumerate(((bundle.a, bundle.b), (bundle.b, bundle.a))):
            if near in near_ends and not viewport.overlaps(boxes[far]):
                y = viewport.top + height / 2 if boxes[far].y < viewport.y else viewport.bottom - height / 2
                if (point := _crossing(sample(cubic[None], _SAMPLES)[0], y)) and viewport.holds(*point):
                    ends = (links[lane // 2].a if lane % 2 != turned else links[lane // 2].b for lane in bundle.lanes)
                    exits[y][tuple(sorted(set(ends)))].append(point[0])
    return exits


def _crossing(points: Floats, y: float) -> Point | None:
    steps = np.flatnonzero(np.diff(points[:, 1] < y))
    return (float(points[steps[0], 0]), y) if steps.size else None


def _words(topology: Topology, devices: _Devices) -> str:
    if len(devices) == 1:
        return f"to {topology.device(devices[0]).name[-40:]}"
    nouns = set(map(noun_of, devices))
    return f"to {len(devices)} × {nouns.pop()}" if len(nouns) == 1 else f"to {counted(len(devices), 'device')}"


def _room(words: str, xs: list[float], y: float, viewport: Box, style: Style) -> Box:
    height = 2 * style.least_text_px
    least = style.measure(words, MEDIUM) * style.least_text_px + height
    width = min(max(least, max(xs) - min(xs) + 2 * height), viewport.width - 4)
    x = np.clip((min(xs) + max(xs)) / 2, viewport.left + width / 2 + 2, viewport.right - width / 2 - 2)
    return Box.centred(float(x), y, width, height)
