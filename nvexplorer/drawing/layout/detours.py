"""Finds links that run through a box they do not join, and a way round for each."""

import math
from collections.abc import Iterator
from itertools import islice, product

import numpy as np

from nvexplorer.drawing.graphics.geometry import Box, Point, right_of, rounded_path, sample, unit
from nvexplorer.support.arrays import Flags, Floats, Ints

_SAMPLES = 48
_MOST_TESTS = 4_000_000  # of a point against a box; a denser diagram is left as it is
_BEND = 26.0
_NEAR = 360.0  # a link goes round the end of the rows only if both its boxes are this near to it
_CORNER_ROOM, _STUB = 6.0, 22.0
_MOST_OBSTACLES, _MOST_OTHER_PORTS = 12, 2


def blocked(cubics: Floats, reach: Floats, ends: Ints, rects: Floats, checked: Flags) -> Ints:
    """The indices of the checked curves that pass within `reach` of a box that they do not join."""
    indices = np.flatnonzero(checked)
    low, high = cubics[indices].min(axis=1) - reach[indices, None], cubics[indices].max(axis=1) + reach[indices, None]
    near = ((low[:, None] < rects[:, :2] + rects[:, 2:]) & (high[:, None] > rects[:, :2])).all(axis=2)
    near &= (ends[indices, :, None] != np.arange(len(rects))).all(axis=1)
    curve, box = np.nonzero(near)
    if len(curve) * _SAMPLES > _MOST_TESTS:
        return indices[:0]
    distance = np.abs(sample(cubics[indices], _SAMPLES)[curve] - (rects[box, :2] + rects[box, 2:] / 2)[:, None])
    margin = np.minimum(reach[indices[curve]], 0.08 * rects[box, 2:].min(axis=1) + reach[indices[curve]] - 5).clip(0)
    hits = (distance < (rects[box, 2:] / 2 + margin[:, None])[:, None]).all(axis=2).any(axis=1)
    return np.unique(indices[curve[hits]])


def around(cubic: Floats, reach: float, ends: Ints, rects: Floats, bounds: Box) -> Floats | None:
    """The first clear detour between the ends of a blocked curve. Failing that, one whose middle is clear, if any."""
    tried = []
    for detour in (
        _exits(cubic, Box(*rects[ends[0]]), rects, bounds) if ends[1] < 0 else _detours(cubic, reach, ends, rects)
    ):
        if _is_clear(detour, reach, ends, rects):
            return detour
        tried.append(detour)
    if ends[1] < 0 or _is_clear(cubic[None], 0, ends, rects):
        return None
    return next((detour for detour in tried if _is_clear(detour, reach / 2, ends, rects)), None)


def _is_clear(path: Floats, reach: float, ends: Ints, rects: Floats) -> bool:
    count = len(path)
    return not blocked(path, np.full(count, reach), np.tile(ends, (count, 1)), rects, np.ones(count, bool)).size


def _detours(cubic: Floats, reach: float, ends: Ints, rects: Floats) -> Iterator[Floats]:
    """Detours, best first: slight bows, round the end of the rows if that is near, between the boxes, wide bows.

    Last come those from another side of a box whose port is walled in.
    """
    chord = cubic[3] - cubic[0]
    bow = np.outer((0, 1, 1, 0), right_of(chord) * np.hypot(*chord))
    bow *= 1 if bow[1] @ (cubic.mean(axis=0) - Box.around(map(Box._make, rects)).centre) >= 0 else -1  # outwards first
    for share in (0.1, 0.2, -0.1, -0.2):
        yield (cubic + bow * share)[None]
    a, b = Box(*rects[ends[0]]), Box(*rects[ends[1]])
    span = Box.around([a, b])
    between = Box.around(box for box in map(Box._make, rects) if box.top < span.bottom and box.bottom > span.top)
    inset = max(3.0, reach - 10)  # so that a wide bundle starts under a switch's round end
    left = [(a.left + inset, a.y), (between.left - 56, a.y), (between.left - 56, b.y), (b.left + inset, b.y)]
    right = [(a.right - inset, a.y), (between.right + 56, a.y), (between.right + 56, b.y), (b.right - inset, b.y)]
    for corners in (left, right) if span.x < between.x else (right, left):
        is_near = max(abs(corners[1][0] - box.x) for box in (a, b)) < _NEAR
        if is_near and 2 * reach - 10 < min(a.height, b.height):
            yield rounded_path(corners, 2 * _BEND)
    for margin in (reach + _CORNER_ROOM, reach / 2 + _CORNER_ROOM):
        if way := _shortest_way(cubic, margin, rects):
            yield rounded_path(way, _BEND)
    for share in (0.35, -0.35, 0.6, -0.6):
        yield (cubic + bow * share)[None]
    margin = reach / 2 + _CORNER_ROOM
    starts, finishes = (_open_ports(*port, reach, rects) for port in ((cubic[:2], a, b), (cubic[:1:-1], b, a)))
    for start, finish in islice(product(starts, finishes), _MOST_OTHER_PORTS):
        moved = np.concatenate([start, finish[::-1]])
        if (moved != cubic).any() and (way := _shortest_way(moved, margin, rects)):
            yield rounded_path(way, _BEND)


def _open_ports(port: Floats, box: Box, far: Box, reach: float, rects: Floats) -> list[Floats]:
    """A port is a point and one further out. If a box stands before it, the open sides instead, the nearest first."""
    others, margin = rects[(rects != box).any(axis=1)], reach / 2 + _CORNER_ROOM
    low, high = others[:, :2] - margin, others[:, :2] + others[:, 2:] + margin

    def is_open(port: Floats) -> bool:
        return not _crosses(port[0], port[0] + unit(port[1] - port[0]) * (_STUB + margin), low, high).any()

    if is_open(port):
        return [port]
    halves, inset = np.array(box[2:]) / 2, max(3.0, reach - 10)
    ways = [(0, 1), (0, -1), *([(1, 0), (-1, 0)] if 2 * reach - 10 < box.height else [])]
    sides = [box.centre + np.stack([halves - inset, halves]) * way for way in ways]
    return sorted(filter(is_open, sides), key=lambda side: math.dist(side[0], far.centre))


def _shortest_way(cubic: Floats, margin: float, rects: Floats) -> list[Point]:
    """The corners of the shortest way from port to port that keeps `margin` from the boxes, or none."""
    stubs = cubic[[0, 3]] + unit(cubic[[1, 2]] - cubic[[0, 3]]) * _STUB
    low, high = rects[:, :2] - margin, rects[:, :2] + rects[:, 2:] + margin
    for stub in stubs:  # a box whose margin holds a stub gives up that much of it, on the nearest side
        depths = np.concatenate([stub - low, high - stub], axis=1)
        cuts = np.eye(4)[depths.argmin(axis=1)] * depths.min(axis=1, keepdims=True).clip(0)
        low, high = low + cuts[:, :2], high - cuts[:, 2:]
    way, met = stubs, np.zeros(len(low), bool)
    # Only the boxes that some try has run into are planned round, which keeps the graph small.
    while (hit := _crosses(way[:-1], way[1:], low, high).any(axis=0)).any():
        if (hit & met).any() or (met := met | hit).sum() > _MOST_OBSTACLES:
            return []
        (left, top), (right, bottom) = low[met].T, high[met].T
        corners = (np.stack(corner, axis=1) for corner in product((left, right), (top, bottom)))
        points = np.concatenate([stubs, *corners])
        lengths = np.linalg.norm(points[:, None] - points, axis=2)
        lengths[_crosses(points[:, None], points, low[met], high[met]).any(axis=-1)] = np.inf
        np.fill_diagonal(lengths, np.inf)
        to_go = np.where(np.arange(len(points)) == 1, 0.0, np.inf)
        for _ in range(_MOST_OBSTACLES):
            to_go = np.minimum(to_go, (lengths + 1 + to_go).min(axis=1))  # each corner costs a little
        if np.isinf(to_go[0]):
            return []
        steps = [0]
        while steps[-1] != 1:
            steps.append(int((lengths[steps[-1]] + to_go).argmin()))
        way = points[steps]
    return [(x, y) for x, y in np.concatenate([cubic[:1], way, cubic[3:]]).tolist()]


def _crosses(starts: Floats, ends: Floats, low: Floats, high: Floats) -> Flags:
    """For each segment and each box, whether the segment passes through the inside of the box."""
    origin, step = starts[..., None, :], (ends - starts)[..., None, :]
    step = np.where(step == 0, 1e-9, step)
    first, second = (low + 0.01 - origin) / step, (high - 0.01 - origin) / step
    enters, leaves = np.minimum(first, second).max(axis=-1), np.maximum(first, second).min(axis=-1)
    return np.asarray(np.maximum(enters, 0) < np.minimum(leaves, 1))


def _exits(cubic: Floats, box: Box, rects: Floats, bounds: Box) -> Iterator[Floats]:
    """Detours to the top edge: straight up, or down and round the side."""
    start, (port_x, top) = (float(cubic[0, 0]), float(cubic[0, 1])), cubic[3]
    whole = Box.around(map(Box._make, rects))
    ceiling = whole.top - 0.3 * (whole.top - top)

    def to_port(corners: list[tuple[float, float]]) -> Floats:
        x, middle = corners[-1][0], (ceiling + top) / 2
        swerve = np.array([[(x, ceiling), (x, middle), (port_x, middle), (port_x, top)]])
        return np.concatenate([rounded_path([*corners, (x, ceiling)], _BEND), swerve])

    yield to_port([start])
    off_centre = abs(port_x - bounds.x) / bounds.width
    floor = whole.bottom + (bounds.bottom - whole.bottom) * (0.85 - 1.5 * off_centre)
    wall = whole.left - (whole.left - bounds.left) * (0.85 - 1.5 * off_centre)
    wall = wall if box.x < whole.x else whole.right + whole.left - wall
    yield to_port([(box.x, box.bottom - 2), (box.x, floor), (wall, floor)])
