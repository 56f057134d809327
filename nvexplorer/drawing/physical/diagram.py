"""Draws a physical scene through a camera."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import pairwise

import numpy as np

from nvexplorer.drawing.diagram import annotations
from nvexplorer.drawing.diagram.diagram import Diagram
from nvexplorer.drawing.diagram.dots import DotPaths, Flow, dot_paths_of
from nvexplorer.drawing.diagram.labels import Labels, clear_of
from nvexplorer.drawing.diagram.overlay import Overlay
from nvexplorer.drawing.diagram.strokes import DENSE_STROKES, LinkStrokes, stroke_shapes
from nvexplorer.drawing.diagram.targets import Target
from nvexplorer.drawing.graphics.geometry import Box, line, unit
from nvexplorer.drawing.graphics.shapes import Curves, DeviceRef, GroupRef, Marks, Named, Polyline, Ref, Shape
from nvexplorer.drawing.layout.scene import VisibleLevel
from nvexplorer.drawing.physical.faults import down_in, notices
from nvexplorer.drawing.physical.lettering import callout_shapes, note_shapes, tag_shapes
from nvexplorer.drawing.physical.margin import Margin, Silhouette
from nvexplorer.drawing.physical.model import Side, Tag
from nvexplorer.drawing.physical.scene import Exhibit, PhysicalScene
from nvexplorer.drawing.physical.shading import face_shapes, ink_on
from nvexplorer.drawing.physical.sight import Face
from nvexplorer.drawing.physical.wiring import arrowheads, strokes_in
from nvexplorer.hardware.parts import Kind
from nvexplorer.support.arrays import Floats
from nvexplorer.support.caching import cached_property

_MOST_WEIGHT = 4.0
_EDGE_PX = 6.0  # words keep this far from the edge of a canvas; a page has margins of its own
_FAULT_REACH = 0.6  # of the width: a fault is named even if that takes a long leader
_MOST_AVOIDED = 800  # devices, by leaders
_STRIPS = 12
_CORE = 0.13  # a device's box lies this share inside the box round it, which overlaps its neighbours'


@dataclass(frozen=True, eq=False)
class PhysicalDiagram(Diagram):
    """The solids lie under the links, which are cut where a solid hides them. So dots show only where wires do.

    A `draft` is quick enough to draw for every frame: it has no words and no fine parts.
    """

    scene: PhysicalScene
    draft: bool = False

    @cached_property
    def levels(self) -> list[VisibleLevel]:
        return []

    @cached_property
    def weight(self) -> float:
        """What the foremost model has room for, unless the page has set a lighter one."""
        _, sight, camera, _ = self.exhibits[-1]
        return min(sight.model.weight * camera.scale, self.given_weight or _MOST_WEIGHT)

    @cached_property
    def kinds(self) -> list[Kind]:
        """No key is needed if the margin names every kind, in what is drawn out if anything is."""
        named = {shape.name for shape in self._words if isinstance(shape, Named)}
        topology = self.scene.topology
        owned = self.owned[-1:] if self.scene.way else self.owned
        shown = {topology.kind(name) for boxes in owned for name in boxes.keys() & topology.index.keys()}
        return [] if named >= shown else [kind for kind in Kind if kind in shown]

    @cached_property
    def exhibits(self) -> list[Exhibit]:
        """With cameras that lead to pixels."""
        return [exhibit._replace(camera=exhibit.camera.then(self.camera)) for exhibit in self.scene.exhibits]

    @cached_property
    def strokes(self) -> list[LinkStrokes]:
        """One entry for each of `exhibits`. Parcels would jump between two, so data plays only in the foremost."""
        *behind, foremost = self._wires
        return [*(each.subset(each.widths < 0) for each in behind), foremost] if self.overlay.cards else self._wires

    @cached_property
    def dot_paths(self) -> list[DotPaths]:
        """A model in the background has fewer dots, and in a draft none."""
        *behind, foremost = self.strokes
        sparser = (
            [] if self.draft else [replace(each, crowds=np.maximum(each.crowds, DENSE_STROKES)) for each in behind]
        )
        return [dot_paths_of(strokes) for strokes in (*sparser, foremost) if len(strokes.cubics)]

    @cached_property
    def _wires(self) -> list[LinkStrokes]:
        """A draft of something drawn out has that thing's wires alone."""
        return [
            strokes_in(sight, camera, self.viewport, self.weight, self._wanted(sight.model.bundles), self.draft)
            for _, sight, camera, _ in self.exhibits[self._is_drafted_out :]
        ]

    @cached_property
    def boxes(self) -> list[dict[str, Box]]:
        """For each of `exhibits`, the devices in view. For data, also the groups that show none of theirs."""
        topology, boxes = self.scene.topology, list[dict[str, Box]]()
        for owned in self.owned:
            boxes.append({})
            for name, box in owned.items():
                if name in topology.index:
                    boxes[-1][name] = box.grown(-_CORE * box.width, -_CORE * box.height)
                elif self.overlay.cards and (inside := topology.devices_in(name)) and owned.keys().isdisjoint(inside):
                    boxes[-1][name] = box.grown(-2.5 * _CORE * box.width, -2.5 * _CORE * box.height)
        return [*({} for _ in boxes[:-1]), boxes[-1]] if self.overlay.cards else boxes

    @cached_property
    def owned(self) -> list[dict[str, Box]]:
        """For each of `exhibits`, the devices and groups in view."""
        return [
            {name: box for name, flat in sight.boxes.items() if (box := camera.box(flat)).overlaps(self.viewport)}
            for _, sight, camera, _ in self.exhibits
        ]

    def owner_at(self, x: float, y: float) -> str:
        """The device or group that shows at a pixel."""
        for _, sight, camera, _ in reversed(self.exhibits):
            corners = camera.points(sight.flat(sight.faces.corners)) - (x, y)
            following = np.roll(corners, -1, axis=1)
            turns = corners[..., 0] * following[..., 1] - corners[..., 1] * following[..., 0]
            if (rows := np.flatnonzero((turns > 0).all(axis=1) | (turns < 0).all(axis=1))).size:
                return sight.faces.owners[int(rows[-1])]
        return ""

    def outline_of(self, name: str) -> list[Floats]:
        """A closed line round a device or group, for each exhibit that has it."""
        return [Silhouette(points).outline for exhibit in self.exhibits if (points := _corners_of(exhibit, name)).size]

    def exhibit_shapes(self, index: int) -> list[Shape]:
        (_, sight, camera, _), theme = self.exhibits[index], self.style.theme
        solids = face_shapes(sight, camera, self.viewport, theme, cache(self._dress), self.draft)
        if index < self._is_drafted_out:
            return solids
        wires = stroke_shapes(self._wires[index - self._is_drafted_out], self.overlay, theme, self.only is not None)
        return [Named("devices", solids), Named("links", wires)]

    @cached_property
    def links(self) -> list[Shape]:
        guide = (
            [] if self._guide is None else [Curves(line(*self._guide)[None], self.style.theme.dim, 1.5, dashed=True)]
        )
        return [*guide, *(shape for index in range(len(self.exhibits)) for shape in self.exhibit_shapes(index))]

    @cached_property
    def devices(self) -> list[Shape]:
        if self.draft:
            return []
        return [
            Named(
                "cards", [Named(DeviceRef(name), card) for (name, _), card in self._cards.items() if self.shows(name)]
            ),
            Named("marks", list(self._marks())),
            Named("labels", self._words),
            self.annotation_shapes,
        ]

    def target_of(self, names: Sequence[str]) -> Target | None:
        """In the foremost model that has them, or else the nearest group round them that shows."""
        around = [(group.id,) for group in self.scene.topology.ancestors(names[0])]
        for owners in (tuple(names), *around):
            for exhibit in reversed(self.exhibits):
                if (points := _corners_of(exhibit, *owners)).size:
                    box, rim = Box.spanning(points.min(axis=0), points.max(axis=0)), Silhouette(points).outline
                    anchors = np.linspace(rim[:-1], rim[1:], 5)[1:-1].reshape(-1, 2)
                    return Target(
                        box, anchors + 0.15 * unit(box.centre - anchors) * min(*box[2:], 40), owners in around
                    )
        return None

    def room_for_callouts(self) -> Labels:
        """The margin's own words choose first. A solid's outline is filled with strips, which the grid can hold."""
        solids = [
            strip
            for _, sight, camera, _ in self.exhibits
            for cloud in sight.geometry.clouds
            for strip in _strips(Silhouette(camera.points(sight.flat(cloud))).outline)
        ]
        wires = [Curves(strokes.cubics, "", 2) for strokes in self._wires]
        notes = [shape for _, shape in self._notes]
        chips = list(self.boxes[-1].values())[:_MOST_AVOIDED]
        labels = clear_of([*wires, *self._words, *notes], self.viewport, [*chips, *(box for _, box in self._cards)])
        for strip in solids:
            labels.keep_clear(strip)
        return labels

    def dots(self, flow: Flow, still: bool = False) -> list[Marks]:
        return [arrowheads(paths, flow, self.style.theme) for paths in self.dot_paths] if still else super().dots(flow)

    def has_devices_of(self, overlay: Overlay) -> bool:
        return True

    @cached_property
    def _cards(self) -> Mapping[tuple[str, Box], Sequence[Shape]]:
        """The data view's buffers, which stand upright on their devices."""
        return self.overlay.cards(self) if self.overlay.cards else {}

    @property
    def _is_drafted_out(self) -> bool:
        return self.draft and bool(self.scene.way) and not self.scene.alone

    @cached_property
    def _down(self) -> frozenset[str]:
        return down_in(self.scene.topology)

    @cached_property
    def _carded(self) -> set[str]:
        return {name for name, _ in self._cards}

    def _dress(self, owner: str) -> tuple[Ref | None, str] | None:
        document, theme, series = self.scene.document, self.style.theme, self.overlay.device_series
        if not self.shows(owner):
            return None
        colour = theme.series_colour(series[owner]) if owner in series else document.colours.get(owner, "")
        ref = DeviceRef(owner) if owner in document.topology.index else GroupRef(owner) if owner else None
        return ref, theme.fault if owner in self._down else colour

    @cached_property
    def _guide(self) -> tuple[Floats, Floats] | None:
        """From where a thing belongs to where it has been drawn out to, unless a row of racks is in the way."""
        if not self.scene.way or self.scene.alone or self.only is not None or self.draft:
            return None
        context, (name, sight, camera, _) = self.exhibits
        if sum(tag.side is None for tag in context.sight.model.tags) > 1:
            return None
        starts, ends = _corners_of(context, name, solid=False), _corners_of(self.exhibits[1], name)
        if name in self.scene.topology.index:
            ends = camera.points(sight.flat(sight.geometry.points))
        return (starts[starts[:, 0].argmax()], ends[ends[:, 0].argmin()]) if starts.size and ends.size else None

    def _marks(self) -> Iterator[Shape]:
        """Outlines of what is down, flagged or drawn out, the regions asked for, and the links that are missing."""
        theme, overlay, topology = self.style.theme, self.overlay, self.scene.topology
        if self.only is not None:
            return
        down = {notice.name for notice in notices(topology) if not notice.links}
        for names, colour in ((overlay.flagged - down, theme.warning), (down, theme.fault)):
            yield from (
                Polyline(points, colour, 2.2, dashed=True) for name in sorted(names) for points in self.outline_of(name)
            )
        for name in self.scene.way[-1:] if self._guide is None or self.scene.way[-1] in topology.index else ():
            yield from (Polyline(points, theme.text, 2.0) for points in self.outline_of(name)[:-1])
        for kind, devices in overlay.regions:
            if (points := _corners_of(self.exhibits[-1], *devices)).size:
                yield Polyline(Silhouette(points).outline, annotations.region_colour(kind, theme), 1.8, dashed=True)
        for pair in overlay.missing:
            if self.boxes[-1].keys() >= set(pair):
                cubic = line(*(self.boxes[-1][end].centre for end in pair))
                cubic[1:3, 1] -= 0.3 * np.hypot(*(cubic[3] - cubic[0]))
                yield Curves(cubic[None], theme.warning, 2.2, dashed=True)

    @cached_property
    def _words(self) -> list[Shape]:
        style, viewport = self.style, self.viewport.grown(0 if self.viewport.left else -_EDGE_PX)
        outlines = [
            Silhouette(camera.points(sight.flat(cloud)))
            for _, sight, camera, _ in self.exhibits
            for cloud in sight.geometry.clouds
        ]
        chips = list(self.boxes[-1].values())[:_MOST_AVOIDED]
        margin = Margin(viewport, outlines, chips, self._wires, style)
        shapes = [shape for exhibit in self.exhibits for shape in tag_shapes(exhibit, margin, style, self._ink_of)]
        if self.only is not None:
            return shapes
        if self._guide:
            for start, end in pairwise(np.linspace(*self._guide, 8).tolist()):
                margin.reserve(Box.spanning(start, end))
        shapes += note_shapes(viewport, margin, style)
        captioned = self.exhibits if self.captioned else []
        shapes += [shape for exhibit in captioned for shape in callout_shapes(exhibit, margin, style, brackets=True)]
        for notice in notices(self.scene.topology):
            colour = style.theme.fault if notice.is_down else style.theme.warning
            spots = self._spots_of(notice.name, notice.links)
            shapes += margin.callout(notice.title, [notice.detail], colour, spots, reach=_FAULT_REACH)
        shapes += [shape for exhibit in captioned for shape in callout_shapes(exhibit, margin, style, brackets=False)]
        return shapes

    def _spots_of(self, name: str, links: frozenset[int]) -> Floats:
        """Points on some links, or else on a device, or else on the nearest group round it that shows."""
        topology = self.scene.topology
        for strokes in reversed(self._wires) if links else ():
            faulty = strokes.subset(strokes.of_links(links, len(topology.links)) & (strokes.health < 1))
            if len(faulty.cubics):
                return faulty.samples[np.argsort(-faulty.lengths[:, -1])[:4], 4:-4:4].reshape(-1, 2)
        for owner in (name, *(group.id for group in topology.ancestors(name))):
            if outlines := self.outline_of(owner):
                return np.concatenate(outlines)
        return np.zeros((0, 2))

    def _ink_of(self, tag: Tag) -> str:
        theme, dressed = self.style.theme, self._dress(tag.owner)
        if not dressed or tag.owner in self._carded:
            return ""
        if tag.side is None:
            return theme.text if tag.owner in self.scene.way else theme.dim
        return ink_on(Face(tag.paint, tag.side, tag.side is Side.FRONT), dressed[1], theme)


def _strips(outline: Floats) -> Iterator[Box]:
    """Boxes that together cover a convex outline."""
    points = np.linspace(outline[:-1], outline[1:], 2 * _STRIPS + 2).reshape(-1, 2)
    for top, bottom in pairwise(np.linspace(points[:, 1].min(), points[:, 1].max(), _STRIPS + 1).tolist()):
        if len(x := points[(points[:, 1] >= top) & (points[:, 1] <= bottom), 0]):
            yield Box.spanning((x.min(), top), (x.max(), bottom))


def _corners_of(exhibit: Exhibit, *names: str, solid: bool = True) -> Floats:
    """With `solid`, patches on other solids count only if there is nothing else."""
    faces = exhibit.sight.faces
    rows = [row for name in names for row in faces.rows_of.get(name, ())]
    rows = [row for row in rows if not (solid and faces.all[row].is_decal)] or rows
    return exhibit.camera.points(exhibit.sight.flat(faces.corners[rows])).reshape(-1, 2)
