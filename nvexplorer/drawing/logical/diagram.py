"""Draws the logical view. It stands in for a `Diagram`, so the window, slides and exports need not know."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np

from nvexplorer.document.model import Pin
from nvexplorer.drawing.diagram.devices import device_shapes, stack_shapes
from nvexplorer.drawing.diagram.diagram import Diagram
from nvexplorer.drawing.diagram.dots import DotPaths, Flow, dot_paths_of, dots
from nvexplorer.drawing.diagram.labels import Labels, clear_of
from nvexplorer.drawing.diagram.overlay import LOAD_LEVELS, Focus, load_levels
from nvexplorer.drawing.diagram.strokes import DENSE_STROKES, LinkStrokes, limiting_curves, series_curves
from nvexplorer.drawing.diagram.targets import Target
from nvexplorer.drawing.graphics.geometry import Box, sample
from nvexplorer.drawing.graphics.shapes import Anchor, Curves, Mark, Marks, Named, Rect, Shape
from nvexplorer.drawing.graphics.style import BOLD, MEDIUM
from nvexplorer.drawing.graphics.weight import width_px
from nvexplorer.drawing.layout.bundles import Bundles
from nvexplorer.drawing.logical import marks
from nvexplorer.drawing.logical.figure import Figure
from nvexplorer.drawing.logical.scene import CARD_MARGIN, EdgeRef, LogicalScene
from nvexplorer.engine.solver.sparse import marks as flags_at
from nvexplorer.support.arrays import Flags, Floats
from nvexplorer.support.caching import cached_property

_TITLE_PX, _DETAIL_PX = 28.0, 24.5
_LEAST_WIDTH_PX, _BOLDEST_PX, _MOST_ZOOM = 3.0, 10.0, 2.5
_LEAST_GPU_PX = 5.0  # smaller ones are stamped as dots


@dataclass(frozen=True, eq=False)
class LogicalDiagram(Diagram):
    """It has no levels and no strokes of links. `boxes` and `edge_strokes` have an entry for each figure."""

    scene: LogicalScene

    @cached_property
    def weight(self) -> float:
        """Edges are few beside links, so those of a slow machine can be drawn bolder than the standard."""
        fastest = max(float(figure.edges.bytes_per_s.max()) for figure in self.scene.figures)
        boldness = max(_BOLDEST_PX / float(width_px(fastest)), 1.0)
        return self.given_weight or boldness * min(max(self.camera.scale, 0.6), _MOST_ZOOM)

    @cached_property
    def boxes(self) -> list[dict[str, Box]]:
        """The last entry is the bench."""
        return [
            {name: seen for name, box in boxes.items() if (seen := self.camera.box(box)).overlaps(self.viewport)}
            for boxes in (*(figure.boxes for figure in self.scene.figures), self.scene.bench)
        ]

    @cached_property
    def edge_strokes(self) -> list[LinkStrokes]:
        return [self._strokes_of(*each) for each in zip(self.scene.figures, self.scene.bundles, strict=True)]

    @cached_property
    def dot_paths(self) -> list[DotPaths]:
        return [dot_paths_of(strokes) for strokes in self._open_strokes if len(strokes.cubics)]

    def dots(self, flow: Flow, still: bool = False) -> list[Marks]:
        """A figure's dots share one scale. Arrowheads go by batch, so that crowded chains leave the trees theirs."""
        if not still:
            return super().dots(flow)
        return [dots(paths, flow, self.style.theme, still) for paths in self._batch_paths]

    @cached_property
    def _open_strokes(self) -> list[LinkStrokes]:
        """What can be seen of the edges."""
        return [
            replace(
                strokes, cubics=self.camera.points(figure.open_cubics[np.isin(figure.edge_of_piece, strokes.bundle)])
            )
            for figure, strokes in zip(self.scene.figures, self.edge_strokes, strict=True)
        ]

    @cached_property
    def _batch_paths(self) -> list[DotPaths]:
        paths = []
        for figure, strokes in zip(self.scene.figures, self._open_strokes, strict=True):
            batches = figure.each_edge(lambda batch: batch.lanes.min())[strokes.bundle]
            paths += [dot_paths_of(strokes.subset(batches == batch)) for batch in np.unique(batches)]
        return paths

    def path(self, job: int, channel: int, source: str, target: str, chunk: int = 0) -> Floats | None:
        """The cubics along which a chunk goes from one holder to another, in pixels. None if that edge is not drawn."""
        figure = next((figure for figure in self.scene.figures if figure.pattern.job == job), None)
        cubics = figure.path(channel, source, target, chunk) if figure else None
        return None if cubics is None else self.camera.points(cubics)

    def edge_at(self, x: float, y: float, reach: float) -> EdgeRef | None:
        for figure, strokes, first in zip(self.scene.figures, self.edge_strokes, self.scene.first_lanes, strict=True):
            if len(strokes.cubics) and (nearest := strokes.nearest(x, y))[1] < reach:
                edge = int(strokes.bundle[nearest[0]])
                return EdgeRef(figure, edge, first + 2 * edge)
        return None

    def edge_colours(self, index: int) -> list[str]:
        """For each edge of a figure: its series, or else the load of the busiest link that it crosses."""
        theme, overlay, edges = self.style.theme, self.overlay, self.scene.figures[index].edges
        lanes = slice(first := self.scene.first_lanes[index], first + 2 * edges.count)
        ramp = [theme.load_colour(level / LOAD_LEVELS) for level in range(LOAD_LEVELS + 1)]
        if overlay.loads is None or len(overlay.loads) < lanes.stop:
            return [ramp[0]] * edges.count
        busy = overlay.loads[lanes].reshape(-1, 2).any(axis=1)
        if overlay.series is not None:
            series = np.bitwise_or.reduce(overlay.series[lanes].reshape(-1, 2), axis=1) * busy
            return [
                theme.series_colour(bits.bit_length() - 1) if bits.bit_count() == 1 else theme.text if bits else ramp[0]
                for bits in series.tolist()
            ]
        loads = overlay.loads.copy()
        pacing = np.array([(2 * link, 2 * link + 1) for link in overlay.limiting], np.intp).reshape(-1, 2)
        levels = load_levels(loads[pacing])
        fullest = (levels > 0) & (levels == levels.max(axis=1, keepdims=True))
        loads[pacing[fullest]] = 1.0  # as in the wiring, a link that sets the pace has the colour of a full one
        return [ramp[level] for level in load_levels(edges.greatest(loads) * busy).tolist()]

    @cached_property
    def links(self) -> list[Shape]:
        scene, shapes = self.scene, list[Shape]()
        for figure, cell in zip(scene.figures, scene.cells, strict=True) if self.only is None else ():
            card = Rect(self.camera.box(cell.grown(CARD_MARGIN)), 16, "", self.style.theme.edge, 1.2)
            shapes += [card] * (len(scene.figures) > 1) + self._backdrop(figure)
        for index, strokes in enumerate(self.edge_strokes):
            colours, theme = np.array(self.edge_colours(index))[strokes.bundle], self.style.theme
            opacity, edges = 1.0 if self.only else self._opacity(scene.figures[index]), list[Shape]()
            looks = set(zip(colours.tolist(), strokes.widths.tolist(), strict=True))
            for colour, width in sorted(looks, key=lambda look: (look[0] != theme.load[0], look)):  # the idle lowest
                curves = Curves(strokes.cubics[(colours == colour) & (strokes.widths == width)], colour, width, opacity)
                if self.overlay.series is not None and colour in theme.series:
                    curves = replace(
                        series_curves(curves.cubics, theme.series.index(colour), width, theme), opacity=opacity
                    )
                edges += (
                    limiting_curves(curves, theme) if self.overlay.limiting and colour == theme.load[-1] else [curves]
                )
            shapes.append(Named("edges", edges))
        return shapes

    @cached_property
    def devices(self) -> list[Shape]:
        return [*self._figures, self.annotation_shapes]

    def target_of(self, names: Sequence[str]) -> Target | None:
        """Only GPUs, and switches that add, have a place here. For others, an edge that runs through them stands in."""
        topology = self.scene.topology
        devices = {device for name in names for device in topology.devices_in(name)}
        found = (Target.around(boxes[name] for name in devices & boxes.keys()) for boxes in self.boxes)
        if target := next(filter(None, found), None):
            return target
        through = self._first_over([index for device in devices for index in topology.links_at[device]])
        target = next(filter(None, (Target.along(strokes, self.viewport) for strokes in through)), None)
        return target and target._replace(stands_in=True)

    def strokes_between(self, pin: Pin) -> list[LinkStrokes]:
        """The edge between two holders, or else the first that runs over the pin's links."""
        if not (direct := self.scene.edge_between(pin.on[0], pin.to[0])):
            return self._first_over(pin.links(self.scene.topology))
        strokes = self._open_strokes[self.scene.figures.index(direct.figure)]
        return [strokes.subset(strokes.bundle == direct.edge)]

    def _first_over(self, links: list[int]) -> list[LinkStrokes]:
        lanes = flags_at(np.array(links, np.intp), len(self.scene.topology.links)).repeat(2).astype(float)
        return [
            strokes.subset(
                np.isin(strokes.bundle, strokes.bundle[figure.edges.greatest(lanes)[strokes.bundle] > 0][:1])
            )
            for figure, strokes in zip(self.scene.figures, self._open_strokes, strict=True)
        ]

    def room_for_callouts(self) -> Labels:
        taken = [box for boxes in self.boxes for box in boxes.values()]
        edges = [shape for shape in self.links if not isinstance(shape, Rect) or shape.fill]
        return clear_of([*edges, *self._figures, *(shape for _, shape in self._notes)], self.viewport, taken)

    @cached_property
    def _figures(self) -> list[Shape]:
        scene, theme = self.scene, self.style.theme
        shapes: list[Shape] = []
        sorts = []
        for figure, boxes, strokes in zip(scene.figures, self.boxes, self.edge_strokes, strict=False):
            middles, rooms = self._middles(figure), figure.each_edge(lambda batch: batch.room) * self.camera.scale
            sorts.append((figure, marks.marked(figure, np.unique(strokes.bundle)), middles))
            shapes += marks.bead_shapes(sorts[-1][1], middles, rooms, theme)
            shapes += [*self._discs(figure, strokes), *self.with_cards(self._holders(figure, boxes), boxes)]
        bench = set(filter(self.shows, self.boxes[-1]))
        benched = device_shapes(scene.document, self.boxes[-1], self.overlay, self.style, bench)
        shapes.append(Named("left out", self.with_cards(benched, self.boxes[-1])))
        words: list[Shape] = []
        if self.only is None:
            taken = [box for boxes in self.boxes for box in boxes.values() if box.width >= _LEAST_GPU_PX]
            taken += [self.camera.box(disc.box) for figure in scene.figures for disc in figure.discs]
            groups = (group.shapes for group in self.links if isinstance(group, Named))
            labels = Labels(self.viewport.grown(8), taken, [one for one in chain(*groups) if isinstance(one, Curves)])
            words = self._words(labels)
            for figure, its_sorts, middles in sorts:
                words += marks.rate_labels(figure, its_sorts, middles, self.style, labels)
        return [Named("devices", shapes), Named("labels", words)]

    def in_focus(self, figure: Figure, focus: Focus) -> Flags:
        """The edges on some of its links that join two of its devices, or meet one whose links it has all."""
        topology, edges, holders = self.scene.topology, figure.edges, figure.pattern.holders
        on_links = (
            edges.greatest(flags_at(np.fromiter(focus.links, np.intp), len(topology.links)).repeat(2).astype(float)) > 0
        )
        named = np.array([name in focus.devices for name in holders])
        whole = np.array(
            [name in focus.devices and focus.links.issuperset(topology.links_at[name]) for name in holders]
        )
        pattern, rows = figure.pattern, edges.rows
        sources, targets = pattern.sources[rows], pattern.targets[rows]
        meets = whole[sources] | whole[targets] if whole.any() else named[sources] & named[targets]
        return on_links & flags_at(edges.lanes[meets] // 2, edges.count)

    def _strokes_of(self, figure: Figure, bundles: Bundles) -> LinkStrokes:
        edges, cubics = figure.edges, self.camera.points(figure.cubics)
        rooms = figure.each_edge(lambda batch: batch.room) * self.camera.scale
        low, high, view = cubics.min(axis=1), cubics.max(axis=1), self.viewport.grown(20)
        seen = ((high > view[:2]) & (low < (view.right, view.bottom))).all(axis=1)
        shown = flags_at(figure.edge_of_piece[seen], edges.count) & (rooms > 0)
        crowd = int((shown & (figure.each_edge(lambda batch: batch.aside) == 0)).sum())
        # The edges that lack the room are all thinned alike, so that a faster one stays the wider.
        widths = np.maximum(width_px(edges.bytes_per_s) * self.weight, _LEAST_WIDTH_PX)
        for room in np.unique(rooms).tolist():
            widths[rooms == room] *= min(1.0, room / widths[rooms == room].max())
        widths = widths.clip(1.0, 2.0 if crowd > 4 * DENSE_STROKES else None).round(1)
        if self.only is not None:
            shown &= self.in_focus(figure, self.only)
        edge = figure.edge_of_piece[kept := shown[figure.edge_of_piece]]
        ones = np.ones(len(edge), np.intp)
        return LinkStrokes(bundles, cubics[kept], edge, -ones, widths[edge], np.ones(len(edge)), ones * crowd)

    def _opacity(self, figure: Figure) -> float:
        """Chords cross each other, so many of them must be faint. Other edges have a place of their own."""
        crossing = figure.edges.count / len(figure.pattern.holders)
        return float(np.interp(crossing, (4, 8, 36), (1.0, 0.6, 0.25)))

    def _middles(self, figure: Figure) -> Floats:
        middles = [
            sample(batch.cubics.reshape(-1, 4, 2), 3).reshape(len(batch.cubics), -1, 2) for batch in figure.batches
        ]
        return self.camera.points(np.concatenate([points[:, points.shape[1] // 2] for points in middles]))

    def _backdrop(self, figure: Figure) -> list[Shape]:
        camera, theme, shapes = self.camera, self.style.theme, list[Shape]()
        for frame in map(camera.box, figure.frames):
            if frame.overlaps(self.viewport) and frame.width > 3:
                shapes.append(Rect(frame, min(min(frame[2:]) * 0.14, 18), theme.panel, theme.edge, 1.2))
        for cubics, width in figure.bands:
            ends = camera.points(cubics[:, ::3].reshape(-1, 2))
            shapes.append(Curves(camera.points(cubics), theme.raised, width * camera.scale))
            shapes.append(Marks(ends, np.zeros(len(ends)), Mark.DOT, width * camera.scale / 2, theme.raised))
        for stems in figure.stems:
            if figure.frames[0].width * camera.scale > 8:
                shapes.append(Curves(camera.points(stems), theme.edge, 1.6))
        return shapes

    def _holders(self, figure: Figure, boxes: dict[str, Box]) -> list[Shape]:
        document, pattern, theme = self.scene.document, figure.pattern, self.style.theme
        drawn = set(filter(self.shows, boxes))
        if self.only is not None:  # the far ends of the edges that are drawn
            edges = np.flatnonzero(self.in_focus(figure, self.only)).tolist()
            drawn |= boxes.keys() & {end for edge in edges for end in figure.ends_of(edge)}
        tiny = [name for name in boxes if name in drawn and boxes[name].width < _LEAST_GPU_PX]
        devices = {n: box for n, box in boxes.items() if box.width >= _LEAST_GPU_PX and figure.hubs.get(n, 1) == 1}
        shapes = device_shapes(document, devices, self.overlay, self.style, drawn)
        hubs = {
            switches[0]: (tuple(switches), boxes[switches[0]])
            for switches in pattern.switches
            if figure.hubs and switches[0] in drawn.difference(tiny, devices)
        }
        shapes += stack_shapes(document.topology, hubs, self.overlay, self.style)
        if tiny:
            points, radius = np.array([boxes[name].centre for name in tiny]), max(boxes[tiny[0]].width / 1.6, 1.0)
            shapes.append(
                Marks(points, np.zeros(len(tiny)), Mark.DOT, radius, theme.devices[document.topology.kind(tiny[0])])
            )
        return shapes

    def _discs(self, figure: Figure, strokes: LinkStrokes) -> list[Shape]:
        style, theme, shapes = self.style, self.style.theme, list[Shape]()
        widest = max((style.measure(disc.label, BOLD) for disc in figure.discs), default=1.0)
        for label, disc in figure.discs:
            if (box := self.camera.box(disc)).overlaps(self.viewport) and box.width > 2:
                if self.only is not None and not box.covered(strokes.cubics[:, ::3]).any():
                    continue
                shapes.append(Rect(box, box.width / 2, theme.raised, theme.dim, min(1.8, box.width / 8)))
                size = max(style.least_text_px, min(0.5 * box.width, 0.68 * box.width / widest, 40))
                if size * max(widest, 1) <= 0.85 * box.width:
                    shapes.append(style.text(label, box.x, box.y, size, "", BOLD, Anchor.MIDDLE))
        return shapes

    def _words(self, labels: Labels) -> list[Shape]:
        """Titles, then whatever of the figures' words has room."""
        scene, style, camera, theme = self.scene, self.style, self.camera, self.style.theme

        def px(size: float) -> float:
            return max(size * min(camera.scale, 1.3), style.least_text_px)

        texts = []
        for figure, cell in zip(scene.figures, map(camera.box, scene.cells), strict=True):
            y, x = cell.top + px(_TITLE_PX) / 2, cell.left
            is_titled = self.captioned or scene.job_count > 1
            if is_titled:
                title = style.elided(figure.title, px(_TITLE_PX), cell.width, BOLD)
                texts.append(style.text(title, x, y, px(_TITLE_PX), weight=BOLD))
                x = texts[-1].box.right + max(0.7 * px(_DETAIL_PX), 11)
            detail = " · ".join(filter(None, [figure.detail * is_titled, figure.proviso]))
            if figure.proviso and style.measure(detail, 400) * px(_DETAIL_PX) > cell.right - x:
                detail = figure.proviso
            texts.append(
                style.text(style.shortened(detail, px(_DETAIL_PX), cell.right - x), x, y, px(_DETAIL_PX), theme.dim)
            )
            texts += [
                style.text(
                    text, *camera.point(*at), px(size), "" if strong else theme.dim, BOLD if strong else MEDIUM, anchor
                )
                for text, at, anchor, size, strong in figure.words
            ]
        texts.append(style.text(scene.footnote, *camera.point(*scene.footnote_at), px(_DETAIL_PX), theme.dim))
        return [text for text in texts if text.text and labels.claim([text.box.grown(4, 0)])]
