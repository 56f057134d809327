"""What the canvas draws over the diagram: the selection, and the handles that start gestures."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

from nvexplorer.document.model import AnnotationKind
from nvexplorer.drawing.diagram.overlay import Focus
from nvexplorer.drawing.graphics.geometry import Box, Point, line, sample
from nvexplorer.drawing.graphics.shapes import Anchor, Curves, Polyline, Rect, Shape
from nvexplorer.drawing.graphics.style import MEDIUM
from nvexplorer.drawing.logical.diagram import LogicalDiagram
from nvexplorer.drawing.physical.diagram import PhysicalDiagram
from nvexplorer.ui.canvas.annotating import Annotate, Lead
from nvexplorer.ui.canvas.linking import LinkTool, link_handles
from nvexplorer.ui.canvas.tools import Bend, Tool
from nvexplorer.ui.views.diagram_view import DiagramView
from nvexplorer.ui.views.hits import ends_of, link_ends, note_boxes, screen_boxes

HANDLE_PX = 5.0
_STUB_PX = 26.0
_MOST_TRACED, _MOST_OUTLINED = 60, 300


@dataclass(frozen=True)
class Handle:
    point: Point
    begin: Callable[[Point], Tool]

    def is_near(self, x: float, y: float) -> bool:
        return abs(x - self.point[0]) <= HANDLE_PX + 3 and abs(y - self.point[1]) <= HANDLE_PX + 3


def handles(view: DiagramView, hovered: str | None) -> list[Handle]:
    """The handles of the one selected link or annotation, and of the device under the pointer."""
    diagram, selection = view.diagram, view.context.workspace.selection
    document, shown = diagram.scene.document, []
    can_rewire = not isinstance(diagram, LogicalDiagram | PhysicalDiagram)
    if can_rewire and len(selection.links) == 1 and not selection.names:
        (index,) = selection.links
        for end, point in link_ends(diagram, index).items():
            kept = document.topology.links[index].other_end(end)
            shown.append(Handle(point, partial(LinkTool, view, source=kept, moving=(index, end))))
        shown += _bend_handles(view, index)
    for note in document.annotations:
        if selection.names == (note.id,) and (box := note_boxes(diagram).get(note.id)):
            first, last = ends_of(diagram, note)
            if note.kind is not AnnotationKind.CALLOUT:
                resize = partial(Annotate, view, kind=note.kind, existing=note)
                shown += [Handle(first, resize), Handle(last, resize)]
            if note.kind in (AnnotationKind.CALLOUT, AnnotationKind.NOTE):  # a note's leader waits under it
                shown.append(
                    Handle(last if note.pin else (box.x, box.bottom + _STUB_PX), partial(Lead, view, note=note))
                )
    if can_rewire and hovered in document.topology.index and (box := screen_boxes(diagram).get(hovered)):
        shown += [Handle(point, partial(LinkTool, view, source=hovered)) for point in link_handles(box)]
    return shown


def _bend_handles(view: DiagramView, index: int) -> Iterator[Handle]:
    """One in the middle of a link, if both its devices are drawn."""
    for visible in view.diagram.levels:
        curves = visible.level.curves
        for number, bundle in enumerate(visible.level.bundles.all):
            if index in bundle.links and bundle.b and bundle.joins_devices:
                points = sample(curves.cubics[curves.bundle == number], 3).reshape(-1, 2)
                middle = visible.camera.point(*points[len(points) // 2].tolist())
                yield Handle(middle, partial(Bend, view, index=index, level=visible))


def handle_shapes(view: DiagramView, shown: list[Handle]) -> list[Shape]:
    diagram, selection = view.diagram, view.context.workspace.selection
    document, style = diagram.scene.document, diagram.style
    theme, shapes = style.theme, list[Shape]()
    if not document.topology.devices and not document.annotations:
        x, y = view.viewport.centre
        shapes.append(style.text("Drag parts here from the Parts tab", x, y - 14, 19, theme.dim, MEDIUM, Anchor.MIDDLE))
        shapes.append(
            style.text("or paste the output of nvidia-smi topo -m", x, y + 16, 14, theme.dim, anchor=Anchor.MIDDLE)
        )
    for strokes in diagram.strokes if selection.links else ():
        chosen = strokes.subset(strokes.of_links(selection.links, len(document.topology.links)))
        width = float(chosen.widths.max(initial=1)) + 1.5 if len(chosen.cubics) <= _MOST_TRACED else 1.0
        shapes.append(Curves(chosen.cubics, theme.text, width, 0.55))
    if isinstance(diagram, LogicalDiagram) and selection.links:
        edges = replace(diagram, only=Focus.on(document.topology, links=selection.links)).edge_strokes
        shapes += [Curves(each.cubics, theme.text, float(each.widths.max(initial=1)) + 1.5, 0.55) for each in edges]
    boxes = screen_boxes(diagram) if selection.names else {}
    if isinstance(diagram, PhysicalDiagram):
        solid = [name for name in selection.names if name in boxes and name not in {n.id for n in document.annotations}]
        shapes += [
            Polyline(line, theme.text, 2.0) for name in solid[:_MOST_OUTLINED] for line in diagram.outline_of(name)
        ]
        boxes = {name: box for name, box in boxes.items() if name not in solid}
    arrows = {
        note.id for note in document.annotations if note.kind is AnnotationKind.ARROW and len(selection.names) == 1
    }
    for box in (boxes[name] for name in selection.names if name in boxes and name not in arrows):
        gap = min(max(box.height * 0.07, 2), 6)
        shapes.append(
            Rect(
                box.grown(gap),
                min(box.height * 0.14, 16) + gap,
                "",
                theme.text,
                1.0 if len(selection.names) > 40 else 1.6,
            )
        )
    for note in document.annotations:
        if selection.names == (note.id,) and note.kind is AnnotationKind.NOTE and note.id in boxes:
            x, y = boxes[note.id].x, boxes[note.id].bottom
            shapes.append(Curves(line((x, y), (x, y + _STUB_PX))[None], theme.text, 1.6))
    size = 2 * HANDLE_PX
    return shapes + [
        Rect(Box.centred(*h.point, size, size), HANDLE_PX, theme.background, theme.text, 1.6) for h in shown
    ]
