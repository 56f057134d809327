"""Finds where the thing that an annotation is pinned to is drawn."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from nvexplorer.drawing.diagram.labels import beside
from nvexplorer.drawing.diagram.strokes import LinkStrokes
from nvexplorer.drawing.graphics.geometry import Box, Camera, Point, unit
from nvexplorer.drawing.graphics.shapes import Curves, Rect
from nvexplorer.drawing.layout.scene import VisibleLevel
from nvexplorer.support.arrays import Floats, Ints

_CLEAR_SHARES = (0.15, 0.85)  # of a link's length: nearer its ends, a leader would seem to mean the device
_MOST_TRACED = 40
_SMALL_PX = 60.0


class Target(NamedTuple):
    """In pixels. A leader may end on any of `anchors`. With `stands_in`, this is only what holds the thing."""

    box: Box
    anchors: Floats
    stands_in: bool = False
    traces: Sequence[Curves | Rect] = ()  # thin lines, not yet coloured, that say which things are meant

    @classmethod
    def around(cls, boxes: Iterable[Box], stands_in: bool = False) -> "Target | None":
        boxes = list(boxes)
        if not boxes:
            return None
        box = Box.around(boxes)
        is_lost = max(box[2:]) < _SMALL_PX or len(boxes) > 1  # among its neighbours, unless it is ringed
        anchors = beside(box)
        if box.width > 2 * box.height:  # it may have round ends, and then its corners are empty
            over_and_under = [np.add(anchors[-2:], (side * (box.width - box.height) / 2, 0)) for side in (-1, 0, 1)]
            anchors = np.concatenate([anchors[np.isclose(anchors[:, 1], box.y)], *over_and_under])
        return cls(box, anchors, stands_in, [Rect(box.grown(3), 7, width=1.6)] if is_lost else [])

    @classmethod
    def along(cls, strokes: LinkStrokes, viewport: Box) -> "Target | None":
        """Its box is a point in the middle of the links."""
        if not len(strokes.cubics):
            return None
        points, steps = strokes.samples, np.diff(strokes.lengths, axis=1, prepend=0.0)
        runs = [(points[strokes.link == link], steps[strokes.link == link]) for link in _some(strokes.link)]
        shares = np.linspace(*_CLEAR_SHARES, 15)
        anchors = np.array([_at_shares(run.reshape(-1, 2), np.cumsum(step), shares) for run, step in runs])
        middle = anchors[len(anchors) // 2, len(shares) // 2]
        if not viewport.covered(anchors).any():
            anchors = points
        healthy, width = strokes.cubics[strokes.health == 1], float(strokes.widths.min())
        traces = (
            [Curves(healthy, "", 1.6 if width == 1 else min(width / 3, 2.0))]
            if 0 < len(healthy) <= _MOST_TRACED
            else []
        )
        return cls(Box(float(middle[0]), float(middle[1]), 0, 0), anchors.reshape(-1, 2), traces=traces)

    def traced(self, colour: str) -> list[Curves | Rect]:
        return [replace(t, colour=colour) if isinstance(t, Curves) else replace(t, stroke=colour) for t in self.traces]

    def offset_to(self, x: float, y: float, camera: Camera) -> Point:
        """The entry of `Annotation.offsets` that puts a callout's centre at a pixel."""
        return float(x - self.box.x) / camera.scale, float(y - self.box.y) / camera.scale

    def facing(self, point: Point, gap: float) -> Floats:
        """Where a line from a point to the middle comes within `gap` of the box."""
        heading = unit(np.subtract(point, self.box.centre) + 1e-9)
        reach = (np.array(self.box[2:]) / 2 + gap) / np.maximum(np.abs(heading), 1e-9)
        return np.asarray(self.box.centre + heading * reach.min())


def target_in(levels: Sequence[VisibleLevel], names: Sequence[str]) -> Target | None:
    """Devices and groups, or else the closed groups and stacks that hold them. None if their layer is hidden."""
    own, holders = dict[str, Box](), dict[str, Box]()
    devices = {device for name in names for device in levels[0].level.topology.devices_in(name)}
    held: dict[str, list[str]] = {}
    for level, camera, _ in levels:  # inner levels come later, and are more exact
        for name in names:
            if box := level.boxes.get(name) or (level.outlines[name].box if name in level.outlines else None):
                own[name] = camera.box(box)
        for device in devices & level.box_of.keys():
            holder = level.box_of[device]
            holders[device] = camera.box(level.boxes[holder])
            held[device] = held.get(holder) or held.setdefault(holder, level.devices_in(holder))
    if len(own) == len(names):
        return Target.around(own.values())
    return Target.around(set(holders.values()), any(not devices.issuperset(held[device]) for device in holders))


def _some(links: Ints) -> list[int]:
    different = np.unique(links)
    return list(different[:: 1 + len(different) // 6].tolist())


def _at_shares(points: Floats, lengths: Floats, shares: Floats) -> Floats:
    """The physical view cuts a link where it is hidden. Lengths leave the gaps out, so no point falls in one."""
    return np.stack([np.interp(shares * lengths[-1], lengths, points[:, axis]) for axis in (0, 1)], axis=1)
