"""Finds what lies at a pixel, and where things are on screen."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from nvexplorer.document.model import Annotation, AnnotationKind, Pin
from nvexplorer.drawing.diagram.diagram import Diagram
from nvexplorer.drawing.graphics.geometry import Box, Point
from nvexplorer.drawing.graphics.shapes import DeviceRef, GroupRef, LinkRef, NoteRef, Ref, StackRef
from nvexplorer.drawing.layout.bundles import Bundle
from nvexplorer.drawing.logical.diagram import LogicalDiagram
from nvexplorer.drawing.logical.scene import EdgeRef
from nvexplorer.drawing.page.tips import Thing
from nvexplorer.drawing.physical.diagram import PhysicalDiagram
from nvexplorer.hardware.topology import Topology
from nvexplorer.ui.state.workspace import Selection

REACH_PX = 5.0


@dataclass(frozen=True)
class Hit:
    """A device, group or annotation with its box on screen, or else links with the bundle that they are drawn as."""

    ref: Ref
    box: Box | None = None
    bundle: Bundle | None = None
    edge: EdgeRef | None = None  # in the logical view, where `ref` has the links of its route

    @property
    def name(self) -> str:
        """The id of what was hit. Links and stacks of switches have none."""
        return "" if isinstance(self.ref, LinkRef | StackRef) else self.ref.id

    @property
    def thing(self) -> Thing:
        return self.edge or self.bundle or self.ref

    def pin(self, topology: Topology) -> Pin | None:
        """What an annotation that is dropped here points at. An end that only the layout knows is its devices."""
        if self.edge:
            a, b = self.edge.figure.ends_of(self.edge.edge)
            return Pin((a,), (b,))
        if bundle := self.bundle:
            ends = topology.ends[list(bundle.links)].tolist()
            pairs = [pair[::-1] if lane % 2 else pair for pair, lane in zip(ends, bundle.lanes, strict=True)]
            on, to = (
                (name,) if _is_known(topology, name) else tuple(topology.devices[n].id for n in sorted(set(numbers)))
                for name, numbers in zip((bundle.a, bundle.b), zip(*pairs, strict=True), strict=True)
            )
            return Pin(on, to)
        names = tuple(name for name in self.selection.names if _is_known(topology, name))
        return Pin(names) if names else None

    @property
    def selection(self) -> Selection:
        if isinstance(self.ref, StackRef):
            return Selection(self.ref.members)
        return Selection(links=frozenset(self.ref.links)) if isinstance(self.ref, LinkRef) else Selection((self.name,))


def hit_at(diagram: Diagram, x: float, y: float) -> Hit | None:
    """A group is hit on its rim or title only, so that a drag inside it can select."""
    for name, box in reversed(note_boxes(diagram).items()):
        note = next(note for note in diagram.scene.document.annotations if note.id == name)
        inside = box.grown(REACH_PX).holds(x, y)
        if note.kind is AnnotationKind.ARROW:
            inside &= bool(np.hypot(*(np.linspace(*ends_of(diagram, note), 200) - (x, y)).T).min() < 2 * REACH_PX)
        elif note.kind is AnnotationKind.HIGHLIGHT:
            inside &= not box.grown(-REACH_PX).holds(x, y)
        if inside:
            return Hit(NoteRef(name), box)
    return hardware_at(diagram, x, y)


def hardware_at(diagram: Diagram, x: float, y: float) -> Hit | None:
    """As `hit_at`, under any annotations."""
    if isinstance(diagram, PhysicalDiagram):
        return _physical_hit(diagram, x, y)
    if hit := box_at(diagram, x, y):
        return hit
    if isinstance(diagram, LogicalDiagram) and (edge := diagram.edge_at(x, y, REACH_PX)):
        return Hit(LinkRef(*edge.figure.ends_of(edge.edge), edge.figure.edges.links_of(edge.edge)), edge=edge)
    for visible in diagram.levels:
        for name, stack in visible.level.stacks.items():
            if name in visible.level.boxes and (box := visible.camera.box(stack.box)).holds(x, y):
                return Hit(StackRef(name, stack.members), box)
    for visible, strokes in zip(diagram.levels[::-1], diagram.strokes[::-1], strict=True):
        if len(strokes.cubics):
            row, distance = strokes.nearest(x, y)
            bundle = strokes.bundles.all[strokes.bundle[row]]
            gap = visible.level.curves.pitches[strokes.bundle[row]] * visible.camera.scale if bundle.count > 1 else 0
            if distance < max(REACH_PX * 0.7, gap / 2):  # the room between a bundle's links is part of it
                return Hit(strokes.refs[int(strokes.bundle[row])], bundle=bundle)
    for name, box, inner in reversed(list(_open_groups(diagram))):
        if box.grown(REACH_PX).holds(x, y) and not inner.holds(x, y):
            return Hit(GroupRef(name), box)
    return None


def _physical_hit(diagram: PhysicalDiagram, x: float, y: float) -> Hit | None:
    """A wire wins over the board or rack that it runs on, but over a device only where it covers it."""
    name = diagram.owner_at(x, y)
    is_device = name in diagram.scene.topology.index
    for strokes in diagram.strokes:
        if len(strokes.cubics):
            row, distance = strokes.nearest(x, y)
            if distance < (0 if is_device else REACH_PX * 0.7):
                return Hit(strokes.refs[int(strokes.bundle[row])], bundle=strokes.bundles.all[strokes.bundle[row]])
    box = screen_boxes(diagram).get(name)
    return Hit(DeviceRef(name) if is_device else GroupRef(name), box) if box else None


def box_at(diagram: Diagram, x: float, y: float, margin: float = 0.0) -> Hit | None:
    """The topmost device or closed group."""
    topology = diagram.scene.topology
    for boxes in reversed(diagram.boxes):
        for name, box in reversed(boxes.items()):
            if box.grown(margin).holds(x, y) and _is_known(topology, name):
                return Hit(DeviceRef(name) if name in topology.index else GroupRef(name), box)
    return None


def group_at(diagram: Diagram, x: float, y: float) -> str | None:
    """The innermost open group around a pixel."""
    return next((name for name, box, _ in reversed(list(_open_groups(diagram))) if box.holds(x, y)), None)


def screen_boxes(diagram: Diagram) -> dict[str, Box]:
    """Every device, group and annotation in view."""
    in_view = {name: box for name, box, _ in _open_groups(diagram)}
    for boxes in diagram.owned if isinstance(diagram, PhysicalDiagram) else diagram.boxes:
        in_view |= boxes
    return in_view | note_boxes(diagram)


def note_boxes(diagram: Diagram) -> dict[str, Box]:
    """The annotations of this view, and the pinned ones that show, from the lowest up."""
    notes = (note for note in diagram.scene.document.annotations if note.view is diagram.scene.view)
    boxes = {note.id: Box.spanning(*ends_of(diagram, note)) for note in notes}
    return boxes | {name: pinned.box for name, pinned in diagram.pinned.items()}


def ends_of(diagram: Diagram, note: Annotation) -> tuple[Point, Point]:
    """The corners of a note or highlight, or the start and tip of an arrow or a callout's leader."""
    if note.pins:
        start, end = diagram.pinned[note.id].leader.tolist()
        return tuple(start), tuple(end)
    return diagram.camera.point(*note.start), diagram.camera.point(*note.end)


def link_ends(diagram: Diagram, index: int) -> dict[str, Point]:
    """For each device of a link, a point on the link just clear of it."""
    link = diagram.scene.topology.links[index]
    for strokes, boxes in zip(diagram.strokes, diagram.boxes, strict=True):
        rows = np.flatnonzero(strokes.of_links(frozenset([index]), len(diagram.scene.topology.links)))
        if rows.size and link.a in boxes and link.b in boxes:
            bundle = strokes.bundles.all[strokes.bundle[rows[0]]]
            points = strokes.samples[rows[strokes.link[rows] == strokes.link[rows[len(rows) // 2]]]].reshape(-1, 2)
            clear = points[~boxes[link.a].grown(12).covered(points) & ~boxes[link.b].grown(12).covered(points)].tolist()
            return {bundle.a: tuple(clear[0]), bundle.b: tuple(clear[-1])} if clear else {}
    return {}


def _is_known(topology: Topology, name: str) -> bool:
    return name in topology.index or name in topology.group_by_id


def _open_groups(diagram: Diagram) -> Iterator[tuple[str, Box, Box]]:
    """Each open group's id, its box, and the part of that box within its rim and title; outermost first."""
    for visible in diagram.levels:
        level, camera = visible.level, visible.camera
        for name in visible.opened & level.topology.group_by_id.keys():
            box = camera.box(level.boxes[name])
            yield name, box, box.grown(-REACH_PX)
        for name, outline in level.outlines.items():
            top, bottom = (-outline.title_height * 0.8 if outline.title_side == side else 0 for side in (-1, 1))
            yield name, camera.box(outline.box), camera.box(outline.box.padded(top=top, bottom=bottom)).grown(-REACH_PX)
