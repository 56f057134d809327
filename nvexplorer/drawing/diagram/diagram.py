"""Draws a scene through a camera. The window and every export get their shapes from here."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from msgspec import structs

from nvexplorer.document.model import Annotation, AnnotationKind, Pin
from nvexplorer.drawing.diagram import annotations, badges, beyond, groups
from nvexplorer.drawing.diagram.callouts import Pinned, pinned_in, shows_pinned
from nvexplorer.drawing.diagram.devices import device_shapes, long_names, stack_shapes
from nvexplorer.drawing.diagram.dots import DotPaths, Flow, dot_paths_of, dots
from nvexplorer.drawing.diagram.labels import Labels
from nvexplorer.drawing.diagram.marked import MarkedWays
from nvexplorer.drawing.diagram.overlay import Focus, Overlay
from nvexplorer.drawing.diagram.ports import port_shapes
from nvexplorer.drawing.diagram.strokes import LinkStrokes, heaviest, stroke_shapes, strokes_of
from nvexplorer.drawing.diagram.targets import Target, target_in
from nvexplorer.drawing.graphics.geometry import Box, Camera
from nvexplorer.drawing.graphics.shapes import Curves, Marks, Named, Shape, flattened
from nvexplorer.drawing.graphics.style import Style
from nvexplorer.drawing.layout.bundles import Bundles
from nvexplorer.drawing.layout.scene import Scene, VisibleLevel
from nvexplorer.hardware.parts import Kind
from nvexplorer.support.arrays import Flags
from nvexplorer.support.caching import cached_property

_LEAST_DOTTED_SCALE = 0.23
_STANDARD_UP_TO_SCALE, _LEAST_WEIGHT, _MOST_WEIGHT = 1.3, 0.1, 2.5


@dataclass(frozen=True, eq=False)
class Moving:
    """The shapes of one frame. They are never cached, so they should be few; a `Marks` of any size counts as one."""

    dots: Sequence[Shape] = ()  # over the links and under the devices
    over_devices: Sequence[Shape] = ()


@dataclass(frozen=True, eq=False)
class Diagram:
    """With `only`, just that part is drawn, highlighted. With `without`, that part is left for another to draw."""

    scene: Scene
    camera: Camera
    viewport: Box
    style: Style
    overlay: Overlay
    only: Focus | None = None
    without: Focus | None = None
    captioned: bool = True  # whether links say their type and rate
    given_weight: float | None = None  # puts several diagrams on one scale of widths
    clipped: bool = False  # whether this is a picture of a region, which must make sense without what lies beyond
    fan: beyond.Fan | None = None

    @cached_property
    def levels(self) -> list[VisibleLevel]:
        return self.scene.visible(self.camera, self.viewport)

    @cached_property
    def weight(self) -> float:
        """Widths, as a multiple of the standard scale: more when zoomed in, and less if links lack the room."""
        if self.given_weight is not None:
            return self.given_weight
        zoom = min(max(self.levels[-1].camera.scale / _STANDARD_UP_TO_SCALE, 1.0), _MOST_WEIGHT)
        return max(_LEAST_WEIGHT, min(zoom, *(heaviest(visible, self.viewport) for visible in self.levels)))

    @cached_property
    def strokes(self) -> list[LinkStrokes]:
        """One entry for each of `levels`."""
        return [self._strokes_in(visible) for visible in self.levels]

    @cached_property
    def boxes(self) -> list[dict[str, Box]]:
        """For each of `levels`, the devices and closed groups in view, in pixels."""
        return [
            {
                name: box
                for name, level_box in visible.level.boxes.items()
                if name not in visible.opened and (box := visible.camera.box(level_box)).overlaps(self.viewport)
            }
            for visible in self.levels
        ]

    @cached_property
    def dot_paths(self) -> list[DotPaths]:
        """The gutters of a small bay have no room for any."""
        small = {
            n
            for n, (level, camera, _) in enumerate(self.levels)
            if level.container.is_bay and camera.scale < _LEAST_DOTTED_SCALE
        }
        return [
            dot_paths_of(strokes) for n, strokes in enumerate(self.strokes) if len(strokes.cubics) and n not in small
        ]

    def dots(self, flow: Flow, still: bool = False) -> list[Marks]:
        marks = [dots(paths, flow, self.style.theme, still) for paths in self.dot_paths]
        hides_dashes = still and self.style.theme.patterned and self.overlay.series is not None
        return [replace(each, radius=each.radius / 2) for each in marks] if hides_dashes else marks

    @cached_property
    def links(self) -> list[Shape]:
        """What lies under the dots: backdrops and links."""
        shapes: list[Shape] = []
        for visible, strokes in zip(self.levels, self.strokes, strict=True):
            if self.only is None:
                shapes += groups.backdrop(visible, self.style, self.viewport, self._left_out)
            missing = [pair for pair in self.overlay.missing if all(map(self.shows, pair))]
            shapes += annotations.missing_links(visible, missing, self.style)
            shapes.append(Named("links", stroke_shapes(strokes, self.overlay, self.style.theme, self.only is not None)))
        return shapes + self._marked.arrows

    @cached_property
    def _marked(self) -> MarkedWays:
        marked = [mark for mark in self.overlay.marked if self.shows(mark[0]) and self.shows(mark[1])]
        return MarkedWays(self.levels, marked, self.style)

    @cached_property
    def devices(self) -> list[Shape]:
        """What lies over the dots: devices, labels and annotations."""
        return [
            Named("devices", [*self.bodies, *self.tags.values()]),
            Named("labels", self._placed_labels[0]),
            self.annotation_shapes,
        ]

    @property
    def labels_left_out(self) -> int:
        """0 if every label found a good place, and the more the worse."""
        return self._placed_labels[1] if self.levels else 0

    @cached_property
    def bodies(self) -> list[Shape]:
        """The devices alone, without labels."""
        shapes: list[Shape] = []
        topology, overlay, style = self.scene.topology, self.overlay, self.style
        for visible, boxes, strokes in zip(self.levels, self.boxes, self.strokes, strict=True):
            level, drawn = visible.level, self._drawn(visible, boxes)
            devices = {name: box for name, box in boxes.items() if name in topology.index}
            others = [name for name in boxes if name in drawn and name not in devices]
            stacks = {name: (level.stacks[name].members, boxes[name]) for name in others if name in level.stacks}
            own = groups.bar_shapes(visible, style) if self.only is None else []
            own += port_shapes(visible, strokes, self.viewport, style.theme)
            own += device_shapes(self.scene.document, devices, overlay, style, drawn)
            own += stack_shapes(topology, stacks, overlay, style)
            own += [
                groups.closed_shapes(level, name, boxes[name], overlay, style) for name in others if name not in stacks
            ]
            own = self.with_cards(own, boxes)
            shapes += beyond.unsliced(own, boxes, self.viewport) if self.clipped else own
        return shapes

    @cached_property
    def tags(self) -> dict[Box, Shape]:
        """Where those of two levels would meet, the inner one's stay."""
        tags: dict[Box, Shape] = {}
        for level in zip(self.levels, self.strokes, strict=True):
            own = beyond.tags(*level, self.viewport, self.style, self.clipped)
            tags = {box: tag for box, tag in tags.items() if not any(map(box.overlaps, own))} | own
        return tags

    @cached_property
    def _notes(self) -> list[tuple[Annotation, Shape]]:
        """Those that are not pinned, with their blanks filled."""
        notes = (n for n in self.scene.document.annotations if n.view is self.scene.view and self.shows(n.id))
        said = (structs.replace(note, text=self.overlay.said.get(note.id, note.text)) for note in notes)
        return [(note, annotations.annotation_shapes(note, self.camera, self.style)) for note in said]

    @cached_property
    def pinned(self) -> dict[str, Pinned]:
        """The callouts and pinned arrows that show. They lie as in the whole diagram, so that none jumps in a part."""
        if self.only is None and self.without is None:
            return pinned_in(self, self.room_for_callouts)
        notes = [note for note in self.scene.document.annotations if note.pins and self.shows(note.id)]
        hidden = self.without if self.only is None and self.without else Focus()
        shown = {note.id for note in notes if shows_pinned(note, self.scene.topology, hidden)}
        whole = replace(self, only=None, without=self.without if self.clipped else None)  # a close-up frees its margins
        placed = pinned_in(whole, whole.room_for_callouts) if shown else {}
        return {name: pinned for name, pinned in placed.items() if name in shown}

    @property
    def annotation_shapes(self) -> Shape:
        pinned = [each.shapes(self.style) for each in self.pinned.values()]
        return Named("annotations", [*(shape for _, shape in self._notes), *pinned])

    def target(self, pin: Pin) -> Target | None:
        """Links that are not drawn, like those in a closed node, are pointed at through their first end."""
        if not pin.to:
            return self.target_of(pin.on)
        for strokes in reversed(self.strokes_between(pin)):
            if target := Target.along(strokes, self.viewport):
                return target
        target = self.target_of(pin.on)
        return target and target._replace(stands_in=True)

    def target_of(self, names: Sequence[str]) -> Target | None:
        return target_in(self.levels, names)

    def strokes_between(self, pin: Pin) -> list[LinkStrokes]:
        links, count = frozenset(pin.links(self.scene.topology)), len(self.scene.topology.links)
        return [strokes.subset(strokes.of_links(links, count)) for strokes in self.strokes]

    def room_for_callouts(self) -> Labels:
        """They choose after the titles, which have only one place each, and before the other labels."""
        labels = self._placer()
        for visible in self.levels:
            groups.titles(visible, self.style, labels, self.captioned)
        return labels

    @cached_property
    def kinds(self) -> list[Kind]:
        """The kinds of device that show. A closed group shows the first kind that it holds."""
        topology, shown = self.scene.topology, set[Kind]()
        stacked = {name: stack.members[0] for visible in self.levels for name, stack in visible.level.stacks.items()}
        for name in (stacked.get(name, name) for boxes in self.boxes for name in boxes):
            inside = {topology.kind(device) for device in topology.devices_in(name) if device in topology.index}
            shown.update([kind for kind in Kind if kind in inside][:1])
        if any(groups.hidden_cpus(visible.level, name) for visible in self.levels for name in visible.level.outlines):
            shown.add(Kind.CPU)
        return [kind for kind in Kind if kind in shown]

    def with_cards(self, shapes: list[Shape], boxes: dict[str, Box]) -> list[Shape]:
        """`shapes`, with the overlay's cards in place of those of `boxes` that have one."""
        if self.overlay.cards is None:
            return shapes
        cards = self.overlay.cards(self)
        return [
            replace(shape, shapes=cards.get((name, boxes[name]), shape.shapes))
            if isinstance(shape, Named) and (name := str(shape.name)) in boxes
            else shape
            for shape in shapes
        ]

    def shapes(self, moving: Moving | None = None) -> list[Shape]:
        moving = moving or Moving()
        return [*self.links, Named("traffic", moving.dots), *self.devices, *moving.over_devices]

    def with_overlay(self, overlay: Overlay) -> "Diagram":
        """The same diagram at another moment. The geometry does not depend on the overlay, so it is shared."""
        diagram = replace(self, overlay=overlay)
        vars(diagram).update(
            {name: getattr(self, name) for name in ("levels", "weight", "strokes", "boxes", "dot_paths")}
        )
        if "pinned" in vars(self):
            vars(diagram)["pinned"] = self.pinned
        return diagram

    def has_links_of(self, overlay: Overlay) -> bool:
        """Whether `links` would be the same with the overlay of another moment of the run."""
        return self.overlay.looks_like(overlay)

    def has_devices_of(self, overlay: Overlay) -> bool:
        """Whether `devices` would be: the load bars of closed groups change during a run, unless cards hide them."""
        if overlay.computing != self.overlay.computing:
            return False
        return overlay.cards is not None or all(
            groups.bar_load(self.scene.topology, name, self.overlay)
            == groups.bar_load(self.scene.topology, name, overlay)
            for name in self._closed_groups
        )

    @cached_property
    def _closed_groups(self) -> list[str]:
        return [name for boxes in self.boxes for name in boxes if name in self.scene.topology.group_by_id]

    @property
    def _left_out(self) -> frozenset[str]:
        return self.without.devices if self.without else frozenset()

    def _strokes_in(self, visible: VisibleLevel) -> LinkStrokes:
        strokes = strokes_of(visible, self.viewport, self.weight, self._wanted(visible.level.bundles))
        if self.fan is None or self.without is None:
            return strokes
        shown = ~visible.level.bundles.holding(self.without.links, len(self.scene.topology.links))
        return self.fan.spread(visible, strokes, shown, self.camera.box(self.fan.frame))

    def _wanted(self, bundles: Bundles) -> Flags | None:
        count = len(self.scene.topology.links)
        if self.only is not None:
            return bundles.holding(self.only.links, count)
        return None if self.without is None else ~bundles.holding(self.without.links, count)

    def _drawn(self, visible: VisibleLevel, boxes: dict[str, Box]) -> set[str]:
        if self.only is None and self.without is None:
            return set(boxes)
        return {name for name in boxes if self.shows(name, *visible.level.devices_in(name))}

    def shows(self, *names: str) -> bool:
        if self.only is not None:
            return not self.only.devices.isdisjoint(names)
        return self.without is None or self.without.devices.isdisjoint(names)

    def _placer(self) -> Labels:
        taken = [*self.tags]
        for visible, boxes in zip(self.levels, self.boxes, strict=True):
            taken += map(boxes.__getitem__, self._drawn(visible, boxes) if self.clipped else boxes)
        taken += [
            self.camera.box(Box.spanning(n.start, n.end)) for n, _ in self._notes if n.kind is AnnotationKind.NOTE
        ]
        edges = []
        for level, camera, _ in self.levels:
            taken += [camera.box(level.bar)] if level.bar else []
            taken += [camera.box(level.bounds)] if level.container.is_bay and camera.scale < 1 else []
            edges += [camera.box(outline.box) for outline in level.outlines.values()]
            edges += [camera.box(level.bounds)] if level.aspect else []
        return Labels(
            self.viewport, taken, [shape for shape in flattened(self.links) if isinstance(shape, Curves)], edges
        )

    @cached_property
    def _placed_labels(self) -> tuple[list[Shape], int]:
        """The labels, and `labels_left_out`. Titles have only one place each, so they choose first."""
        if self.only is not None:
            return [], 0
        topology, style, labels = self.scene.topology, self.style, self._placer()
        shapes = [
            shape
            for visible in self.levels
            for shape in groups.titles(visible, style, labels, self.captioned, self._left_out)
        ]
        for pinned in self.pinned.values():
            labels.reserve(pinned.box if pinned.words else None, pinned.leader)
        shapes += badges.fault_badges(topology, self.strokes, style, labels)
        for visible in self.levels:
            shapes += annotations.missing_badges(visible, list(self.overlay.missing), style, labels)
        shapes += self._marked.badges(labels)
        shapes += annotations.region_shapes(self.levels, self.overlay, style, labels)
        if self.captioned and self.overlay.cards is None:  # parcels would run over them
            shapes += badges.captions(topology, self.strokes, style, labels)
        boxes = {name: box for boxes in self.boxes for name, box in boxes.items() if self.viewport.encloses(box)}
        shapes += long_names(topology, self.bodies, boxes, style, labels)
        for note, drawn in self._notes:
            shapes += annotations.whole_text(note, drawn, self.camera, style, labels)
        return shapes, labels.left_out
