"""The cells of a page's diagrams: devices in their containers, links between them, and words over those."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from nvexplorer.drawing.diagram.callouts import Pinned
from nvexplorer.drawing.diagram.diagram import Diagram
from nvexplorer.drawing.diagram.strokes import LinkStrokes
from nvexplorer.drawing.graphics.geometry import Box
from nvexplorer.drawing.graphics.shapes import (
    Curves,
    DeviceRef,
    GroupRef,
    Named,
    NoteRef,
    Polyline,
    Rect,
    Shape,
    StackRef,
    Text,
    flattened,
)
from nvexplorer.drawing.logical.diagram import LogicalDiagram
from nvexplorer.drawing.page.page import Page, Panel
from nvexplorer.drawing.physical.diagram import PhysicalDiagram
from nvexplorer.export.drawio.cells import Cell, Look, cells_of, picture, stroke_look
from nvexplorer.export.drawio.connectors import connector, glue
from nvexplorer.support.arrays import Floats
from nvexplorer.support.progress import report

MOST_CONNECTORS = 5_000  # of a diagram; more links are drawn as a few plain shapes
_MOST_DATA_SHAPES = 1_500  # more buffers and parcels are one image
_REACH_PX = 6.0  # a link that ends this near a shape is glued to it


class Machines:
    """A highlighted part is drawn again over its faded whole, so a later cell replaces one in the same place."""

    def __init__(self, page: Page) -> None:
        self._containers: list[Cell] = []
        self._things: dict[tuple[str, Box], list[Cell]] = {}  # each one's body, and then its parts
        self._links: dict[bytes, tuple[Floats, Look, Box | None]] = {}
        self._under: list[Cell] = []
        self._over: list[Cell] = []
        self._labels: set[Cell] = set()  # those of `_over` that were placed clear of the wiring
        self._notes: list[Cell] = []
        self._pinned: list[tuple[Pinned, list[Cell], str]] = []
        for panel in page.panels:
            self._add(panel, panel.diagram(page.style, page.time_s), page.time_s)

    def cells(self) -> list[Cell]:
        """In the order of painting, but that a cell's children follow it."""
        bodies = [body for body, *_ in self._things.values()]
        for cell in (*self._containers, *bodies, *self._under):
            cell.parent = _smallest(other for other in self._containers if _holds(other, cell))
        for cell in self._over:  # a container's children lie under the links that enter it
            holders = (*self._containers, *bodies) if cell in self._labels else bodies
            cell.parent = _smallest(other for other in holders if _holds(other, cell))
        links = list(self._connectors([*bodies, *(cell for cell in self._over if "arcSize" in cell.look)]))
        things = [cell for cells in self._things.values() for cell in cells]
        pinned = [cell for each in self._pinned for cell in _pinned_cells(*each, [*bodies, *self._containers], links)]
        return [*self._containers, *self._under, *links, *things, *self._over, *self._notes, *pinned]

    def _add(self, panel: Panel, diagram: Diagram, time_s: float) -> None:
        data = panel.moving(diagram, time_s, still=True)
        room = panel.viewport.grown(0 if panel.clip else 12)
        if isinstance(diagram, PhysicalDiagram):
            self._under.append(picture([*diagram.links, *data.dots], room))
        else:
            self._add_wiring(diagram, panel.clip)
        self._add_things(diagram.devices, diagram, panel.clip)
        moving = [shape for shape in data.over_devices if not (isinstance(shape, Named) and _is_note(shape))]
        is_much = sum(1 for _ in flattened(moving)) > _MOST_DATA_SHAPES
        self._over += [_inert(picture(moving, room))] if is_much else cells_of(moving)

    def _add_wiring(self, diagram: Diagram, clip: Box | None) -> None:
        """One connector for each drawn link, so the two directions of a link get the colour of the busier."""
        overlay = diagram.overlay
        loads, series = (
            None if lanes is None else how.reduce(lanes.reshape(-1, 2), axis=1).repeat(2)
            for lanes, how in ((overlay.loads, np.maximum), (overlay.series, np.bitwise_or))
        )
        shapes = diagram.with_overlay(replace(overlay, loads=loads, series=series)).links
        looks = {
            cubic.tobytes(): each for each in flattened(shapes) if isinstance(each, Curves) for cubic in each.cubics
        }
        wires = diagram.edge_strokes if isinstance(diagram, LogicalDiagram) else diagram.strokes
        if sum(len(np.unique(strokes.link)) for strokes in wires) > MOST_CONNECTORS:
            wires = []
        for strokes in wires:
            self._add_links(strokes, looks, overlay.loads, clip)
        connected = {cubic.tobytes() for strokes in wires for cubic in strokes.cubics}
        for shape in shapes:
            name = str(shape.name) if isinstance(shape, Named) and isinstance(shape.name, GroupRef) else ""
            for part in flattened([shape]):
                if isinstance(part, Rect):
                    self._add_container(name, _within(part, clip), diagram)
                elif not (isinstance(part, Curves) and len(part.cubics) and part.cubics[0].tobytes() in connected):
                    self._under += cells_of([part])

    def _add_container(self, name: str, rect: Rect, diagram: Diagram) -> None:
        (cell,) = cells_of([rect])
        group = diagram.scene.topology.group_by_id.get(name)
        cell.look |= {"container": 1, "collapsible": 0, "recursiveResize": 0, "noLabel": 1}
        cell.name, cell.value = name, group.label if group else ""
        self._containers.append(cell)

    def _add_links(
        self, strokes: LinkStrokes, looks: dict[bytes, Curves], loads: Floats | None, clip: Box | None
    ) -> None:
        """A link whose traffic runs one way only has an arrowhead."""
        busy = None if loads is None else strokes.bundles.combined(loads, np.maximum) > 0
        for rows in np.split(np.arange(len(strokes.cubics)), np.flatnonzero(np.diff(strokes.link)) + 1):
            if len(rows) and (curves := looks.get(strokes.cubics[rows[0]].tobytes())):
                bundle = int(strokes.bundle[rows[0]])
                forth, back = (False, False) if busy is None or curves.width <= 1 else busy[bundle].tolist()
                look = stroke_look(curves.colour, curves.width, curves.opacity, curves.dash * curves.dashed)
                look |= {"endArrow": "none"}
                if forth != back:  # draw.io adds the stroke's width to a head's size
                    end = "end" if forth else "start"
                    look |= {f"{end}Arrow": "block", f"{end}Size": max(1.0, 7 - curves.width)}
                cubics = strokes.cubics[rows]
                self._links[cubics.tobytes()] = cubics, look, clip

    def _add_things(self, shapes: Sequence[Shape], diagram: Diagram, clip: Box | None) -> None:
        loose: list[Shape] = []
        for shape in shapes:
            if not isinstance(shape, Named):
                loose += [] if isinstance(shape, Text) and self._take_as_title(shape) else [shape]
            elif _is_note(shape) and (pinned := diagram.pinned.get(str(shape.name))):
                cards = [part for part in shape.shapes if isinstance(part, Rect) and part.box == pinned.box]
                words = [part for part in shape.shapes if isinstance(part, Text)]
                theme = diagram.style.theme
                colour = pinned.note.colour or (theme.text if pinned.words else theme.warning)
                self._pinned.append((pinned, _thing(str(shape.name), [*cards, *words], None), colour))
            elif isinstance(shape.name, DeviceRef | GroupRef | StackRef | NoteRef):
                self._add_thing(shape, diagram, clip)
            else:
                before = len(self._over)
                self._add_things(shape.shapes, diagram, clip)
                self._labels.update(self._over[before:] if shape.name == "labels" else ())
        self._over += cells_of(loose)

    def _add_thing(self, shape: Named, diagram: Diagram, clip: Box | None) -> None:
        name, topology = str(shape.name), diagram.scene.topology
        cells = _thing(name, list(flattened(shape.shapes)), clip)
        if not cells or _is_note(shape):
            self._notes += cells or cells_of(shape.shapes)
            return
        if not cells[0].value and name in topology.index:  # too small to be lettered, but it can be searched for
            cells[0].value, cells[0].look["noLabel"] = topology.name_of(name), 1
        self._things[name, cells[0].box] = cells

    def _take_as_title(self, text: Text) -> bool:
        for cell in self._containers:
            if "noLabel" in cell.look and cell.value == text.text and cell.box.encloses(text.box):
                del cell.look["noLabel"]
                cell.label(text)
                return True
        return False

    def _connectors(self, solids: list[Cell]) -> Iterator[Cell]:
        """An end that is on no solid is glued to the container whose edge it meets."""
        cells = [*solids, *self._containers]
        boxes = np.array([cell.box for cell in cells]).reshape(-1, 4)
        centres, halves = boxes[:, :2] + boxes[:, 2:] / 2, boxes[:, 2:] / 2

        def at(point: Floats) -> Cell | None:
            beyond = (np.abs(point - centres) - halves).max(axis=1)
            distances = np.concatenate([beyond[: len(solids)].clip(0), np.abs(beyond[len(solids) :]) + 1])
            return cells[int(distances.argmin())] if cells and distances.min() < _REACH_PX else None

        for cubics, look, clip in self._links.values():
            report("Drawing")
            if cell := connector(cubics, at, look, clip):
                around = [set(_ancestors(end)) for end in cell.ends]
                cell.parent = _smallest(set.intersection(*around))
                yield cell


def _thing(name: str, shapes: list[Shape], clip: Box | None) -> list[Cell]:
    """Its largest filled shape, labelled with its largest line, and the rest as parts of that. [] if it has none."""
    filled = [shape for shape in shapes if isinstance(shape, Rect | Polyline) and shape.fill and shape.opacity == 1]
    if not filled:
        return []
    outline = max(filled, key=lambda shape: np.prod(next(cells_of([shape])).box[2:]))
    (body,) = cells_of([_within(outline, clip) if isinstance(outline, Rect) else outline])
    body.name, body.look["pointerEvents"] = name, 1
    parts = list(cells_of(shape for shape in shapes if shape is not outline))
    title = max((shape for shape in shapes if isinstance(shape, Text)), key=lambda text: text.size, default=None)
    if title and (
        cell := next((part for part in parts if part.box.encloses(title.box.grown(-1)) and part.value), None)
    ):
        body.label(replace(title, text=cell.value, box=cell.box))
        body.look["fontSize"] = title.size
        parts.remove(cell)
    parts = [part for part in parts if not clip or clip.encloses(part.box)]
    for part in parts:
        part.parent = body
        part.look |= {"part": 1, "connectable": 0}
    return [body, *parts]


def _pinned_cells(pinned: Pinned, card: list[Cell], colour: str, solids: list[Cell], links: list[Cell]) -> list[Cell]:
    """A callout's leader and a pinned arrow are connectors too."""
    head = {"endArrow": "oval", "endSize": 8} if card else {"endArrow": "classic", "endSize": 10}
    leader = Cell({**stroke_look(colour, 2 if card else 4, 1), **head}, points=pinned.leader)
    if card:
        on_edge = np.clip(pinned.leader[1], pinned.box[:2], (pinned.box.right, pinned.box.bottom))
        leader.points = np.array([on_edge, pinned.leader[1]])
        glue(leader, 0, card[0])
    for index, pin in enumerate((pinned.note.tail, pinned.note.pin)):
        point = pinned.leader[index]
        if pin and pin.to and not pinned.target.stands_in:
            between = [link for link in links if {end.name for end in link.ends if end} == set(pin.names)]
            leader.ends[index] = between[len(between) // 2] if between else None
        elif pin and (near := _smallest(cell for cell in solids if cell.box.grown(_REACH_PX).holds(*point))):
            glue(leader, index, near)
    return [leader, *card]


def _is_note(shape: Named) -> bool:
    return isinstance(shape.name, NoteRef)


def _inert(cell: Cell) -> Cell:
    return replace(cell, look={**cell.look, "pointerEvents": 0, "locked": 1})


def _within(rect: Rect, clip: Box | None) -> Rect:
    """draw.io cannot cut a shape off, so it is made smaller."""
    if clip is None or clip.encloses(rect.box):
        return rect
    corners = np.clip([rect.box[:2], (rect.box.right, rect.box.bottom)], clip[:2], (clip.right, clip.bottom))
    return replace(rect, box=Box.spanning(*corners.tolist()))


def _holds(outer: Cell, inner: Cell) -> bool:
    return _area(outer) > _area(inner) and outer.box.grown(1).encloses(inner.box)


def _smallest(cells: Iterable[Cell]) -> Cell | None:
    return min(cells, key=_area, default=None)


def _area(cell: Cell) -> float:
    return cell.box.width * cell.box.height


def _ancestors(cell: Cell | None) -> Iterator[Cell]:
    while cell and (cell := cell.parent):
        yield cell
