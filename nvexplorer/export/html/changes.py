"""Records the change between two pages as tracks, which `change.js` plays. Times are shares of the change."""

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import replace

import msgspec
import numpy as np

from nvexplorer.drawing.graphics.geometry import Box
from nvexplorer.drawing.graphics.shapes import Marks, Named, Polyline, Rect, Shape, flattened
from nvexplorer.drawing.transitions.layers import Layer
from nvexplorer.drawing.transitions.pages import PageChange
from nvexplorer.export.html.store import Part, Store

_POSES_PER_S, _POSES_PER_DRAWING = 30, 3
_MOST_FINE_WIRES = 60  # more of them get half as many points
_INSIDE = 0.002  # at its very ends, a change is only the pages themselves


class LayerTrack(msgspec.Struct):
    """A layer. `poses` is its opacity and scale, `places` its shift and any clip, each with a row for each moment.

    Like a `Blend`, it has a drawing for each of `starts`.
    """

    poses: Part
    places: Part
    starts: list[float]
    drawings: list[Part]


class Change(msgspec.Struct):
    duration_s: float
    tracks: list[LayerTrack]


def recorded(change: PageChange, store: Store) -> Change:
    """Dots are left out: they would not be where the reader has last seen them."""
    count = _POSES_PER_DRAWING * max(1, round(change.duration_s * _POSES_PER_S / _POSES_PER_DRAWING))
    shares = np.linspace(0, 1, count + 1).clip(_INSIDE, 1 - _INSIDE).tolist()
    frames = [[layer for layer in change.layers(share) if not _is_dots(layer)] for share in shares]
    uses = Counter(id(layer.shapes) for frame in frames for layer in frame)
    order: list[Hashable] = []
    tracks: dict[Hashable, dict[int, Layer]] = {}
    for moment, frame in enumerate(frames):
        below = -1
        for key, layer in zip(_keys(frame, uses), frame, strict=True):
            if key not in tracks:
                order.insert(below + 1, key)
            tracks.setdefault(key, {})[moment] = layer
            below = max(below, order.index(key))
    return Change(round(change.duration_s, 3), [_track(tracks[key], count, store) for key in order])


def _is_dots(layer: Layer) -> bool:
    return layer.box is None and all(isinstance(shape, Marks) for shape in layer.shapes)


def _keys(frame: Sequence[Layer], uses: Counter[int]) -> list[Hashable]:
    """Shapes that recur are known by their identity. Those made anew for each frame are counted from the top."""
    keys, seen = list[Hashable](), Counter[Hashable]()
    for layer in reversed(frame):
        recurs = layer.box is not None or uses[id(layer.shapes)] > 1
        kind = (id(layer.shapes) if recurs else None, layer.is_wiring, layer.clip is None)
        seen[kind] += 1
        keys.append((kind, seen[kind]))
    return keys[::-1]


def _track(layers: dict[int, Layer], count: int, store: Store) -> LayerTrack:
    """Where a layer is absent, it waits unseen in its nearest pose."""
    nearest = [layers[min(layers, key=lambda at: abs(at - moment))] for moment in range(count + 1)]
    first, last = min(layers), max(layers)
    drawn = [at for at in layers if at in (first, last) or at % _POSES_PER_DRAWING == 0]
    if layers[first].shapes is layers[last].shapes:
        drawn = [first]
    frames = [layers[at] for at in drawn]
    return LayerTrack(
        store.table([(each.opacity * (at in layers), each.shift.scale) for at, each in enumerate(nearest)], 2000),
        store.table([(each.shift.x, each.shift.y, *(each.clip or ())) for each in nearest], 4),
        [round(at / count, 4) for at in drawn],
        [store.drawing(shapes) for shapes in (_wires(frames) if frames[0].is_wiring else map(_shapes, frames))],
    )


def _shapes(layer: Layer) -> list[Shape]:
    ground = [Rect(layer.box or Box(0, 0, 0, 0), fill=layer.background)] if layer.background else []
    return [*ground, *layer.shapes]


def _wires(frames: Sequence[Layer]) -> list[list[Shape]]:
    """Each is named by its place, so it can be left out while it is unseen."""
    wires = [[shape for shape in flattened(frame.shapes) if isinstance(shape, Polyline)] for frame in frames]
    stride = 1 + (max(sum(wire.opacity > 0 for wire in each) for each in wires) > _MOST_FINE_WIRES)
    seen = [{index for index, wire in enumerate(each) if wire.opacity} for each in wires]
    return [
        [
            Named(str(index), [replace(wire, points=wire.points[::stride].round())])
            for index, wire in enumerate(each)
            if any(index in near for near in seen[max(at - 1, 0) : at + 2])
        ]
        for at, each in enumerate(wires)
    ]
