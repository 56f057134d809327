"""Finds room for each buffer in a diagram, and draws the cards that take the place of the devices that have one."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from nvexplorer.drawing.diagram.devices import outline
from nvexplorer.drawing.diagram.diagram import Diagram
from nvexplorer.drawing.diagram.groups import faults_in
from nvexplorer.drawing.graphics.geometry import Box
from nvexplorer.drawing.graphics.shapes import Anchor, Polyline, Rect, Shape, Text
from nvexplorer.drawing.graphics.style import BOLD, MEDIUM
from nvexplorer.drawing.graphics.theme import Theme
from nvexplorer.drawing.logical.diagram import LogicalDiagram
from nvexplorer.hardware.parts import Kind
from nvexplorer.hardware.topology import Device
from nvexplorer.support.caching import cached_property

_TINT = 0.05  # of its colour, inside a card: any more would muddy the data
_WIDE_SWITCH_PX = 320.0  # one this wide has its name at its end, out of the way of parcels
_MERGED = (Kind.SWITCH, Kind.NETWORK_SWITCH)
_LEAST_NODE_PX = 26.0
_LEAST_CELL_PX = 7.0  # a closed group whose GPUs would be smaller shows one buffer for all
_LEAST_TITLED_PX = 30.0  # a buffer keeps at least this height under a title


class Place(NamedTuple):
    """A box in view, with the devices that it stands for. In the logical view it belongs to one job's figure."""

    name: str
    box: Box
    devices: list[str]
    job: int | None = None


@dataclass(frozen=True, eq=False)
class Card:
    """`rooms` has the place of each device's buffer, which several may share."""

    shapes: list[Shape]
    rooms: dict[str, Box] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Cards:
    by_place: list[tuple[Place, Card]]

    @cached_property
    def shapes(self) -> dict[tuple[str, Box], list[Shape]]:
        return {(place.name, place.box): card.shapes for place, card in self.by_place}

    @cached_property
    def words(self) -> list[Box]:
        return [shape.box for _, card in self.by_place for shape in card.shapes if isinstance(shape, Text)]

    def rooms(self, job: int) -> dict[str, Box]:
        cards = (card for place, card in self.by_place if place.job in (None, job))
        return {device: room for card in cards for device, room in card.rooms.items()}


def places_of(diagram: Diagram) -> list[Place]:
    if isinstance(diagram, LogicalDiagram):
        patterns = [figure.pattern for figure in diagram.scene.figures]
        hubs = {switches[0]: list(switches) for pattern in patterns for switches in pattern.switches}
        jobs = zip([*(pattern.job for pattern in patterns), -1], diagram.boxes, strict=True)
        return [Place(name, box, hubs.get(name, [name]), job) for job, boxes in jobs for name, box in boxes.items()]
    if not diagram.levels:
        devices_in = diagram.scene.topology.devices_in
        return [Place(name, box, devices_in(name)) for boxes in diagram.boxes for name, box in boxes.items()]
    places: list[Place] = []
    for (level, camera, _), boxes in zip(diagram.levels, diagram.boxes, strict=True):
        own = [Place(name, box, level.devices_in(name)) for name, box in boxes.items()]
        if level.container.is_bay and own and own[0].box.width < _LEAST_NODE_PX:  # one buffer covers them all
            own = [
                Place(
                    f"bay of {own[0].name}", camera.box(level.bounds), [one for place in own for one in place.devices]
                )
            ]
        places += own
    return places


def cards_of(diagram: Diagram, colours: Mapping[str, str], adders: frozenset[str], busy: frozenset[str]) -> Cards:
    """`colours` has that of each rank, and `adders` are the switches that add.

    Other GPUs turn grey, unless they are `busy`, and so relay.
    """
    cards, topology = [], diagram.scene.topology
    for place in places_of(diagram):
        name, box, devices, _ = place
        switches, has_gpus = [one for one in devices if one in adders], Kind.GPU in map(topology.kind, devices)
        if name in colours:
            cards.append((place, _rank(diagram, name, box, colours[name])))
        elif name not in topology.index and (has_gpus or not colours.keys().isdisjoint(devices)):
            cards.append((place, _group(diagram, place, colours, switches)))
        elif switches or (devices[1:] and topology.kind(devices[0]) in _MERGED and box.width > _WIDE_SWITCH_PX):
            cards.append((place, _switch(diagram, place, adds=bool(switches))))
        elif has_gpus and not topology.device(name).down:
            cards.append((place, _bystander(diagram, name, box, relays=name in busy)))
    return Cards(cards)


def _body(kind: Kind, box: Box, colour: str, theme: Theme) -> Shape:
    body = outline(kind, box, colour, theme)
    return replace(body, fill=theme.tint(colour, _TINT)) if isinstance(body, Rect | Polyline) else body


def _title(
    diagram: Diagram,
    forms: list[str],
    room: Box,
    y: float,
    size: float,
    colour: str = "",
    anchor: Anchor = Anchor.MIDDLE,
) -> list[Shape]:
    """The first of some wordings that fits."""
    style = diagram.style
    for form in forms:
        fitted = style.size_to_fit(form, room.width, style.least_text_px, min(size, 32), BOLD)
        if style.measure(form, BOLD) * fitted <= room.width + 0.01 and fitted <= room.height:
            return [style.text(form, room.x if anchor is Anchor.MIDDLE else room.left, y, fitted, colour, BOLD, anchor)]
    return []


def _rank(diagram: Diagram, name: str, box: Box, colour: str) -> Card:
    style, topology = diagram.style, diagram.scene.topology
    room = box.grown(-min(max(min(box[2:]) * 0.075, 2.0), 14))
    size = min(max(style.least_text_px, box.height * 0.16), 32)
    shapes = [_body(topology.kind(name), box, colour, style.theme)]
    label = topology.device(name).name
    title, room = _titled(diagram, [label, label.rpartition(" ")[2]], room, size)
    return Card([*shapes, *title], {name: room})


def _bystander(diagram: Diagram, name: str, box: Box, relays: bool) -> Card:
    """A relay's words leave the middle to the parcels."""
    theme, room, size = diagram.style.theme, box.grown(-4), box.height * 0.22
    label = diagram.scene.topology.device(name).name
    if not relays:
        return Card(
            [outline(Kind.GPU, box, theme.load[0], theme), *_title(diagram, [label], room, box.y, size, theme.dim)]
        )
    room, rise = room._replace(height=0.4 * box.height), 0.3 * box.height
    words = [
        *_title(diagram, [label], room, box.y - rise, 0.8 * size),
        *_title(diagram, ["relays it"], room, box.y + rise, 0.8 * size, theme.warning),
    ]
    return Card([outline(Kind.GPU, box, theme.warning, theme), *words])


def _titled(diagram: Diagram, forms: list[str], room: Box, size: float, colour: str = "") -> tuple[list[Shape], Box]:
    """A title, if one fits, and the room that it leaves. It keeps off the side where the wires are."""
    is_low = room.top > diagram.camera.box(diagram.scene.bounds).y
    rest = room.padded(bottom=-1.25 * size) if is_low else room.padded(top=-1.25 * size)
    y = room.bottom - 0.45 * size if is_low else room.top + 0.45 * size
    title = _title(diagram, forms, room, y, size, colour) if rest.height >= _LEAST_TITLED_PX else []
    return title, rest if title else room


def _group(diagram: Diagram, place: Place, colours: Mapping[str, str], switches: list[str]) -> Card:
    """A closed tray or node: a buffer for each GPU, and under them one for its switches if they add."""
    style, topology, theme = diagram.style, diagram.scene.topology, diagram.style.theme
    (name, box, devices, _), rooms = place, dict[str, Box]()
    holders = [one for one in devices if one in colours or topology.kind(one) is Kind.GPU]
    own = {colours[one] for one in holders if one in colours}
    colour, group = own.pop() if len(own) == 1 else theme.dim, topology.group_by_id.get(name)
    faults = faults_in(topology, name) if group else 0
    edge, least = theme.fault if faults else colour, min(box[2:])
    shapes: list[Shape] = [
        Rect(box, min(least * 0.1, 14), theme.tint(colour, _TINT), edge, 1.6 if least > 22 else 1, dashed=bool(faults))
    ]
    room, size = box.grown(-min(max(least * 0.065, 1.5), 12)), min(max(style.least_text_px, box.height * 0.16), 24)
    if group:
        forms = [f"{group.label} · {faults} faulty"] * bool(faults) + [group.label, group.label.rpartition(" ")[2]]
        title, room = _titled(diagram, forms, room, size, theme.fault if faults else "")
        shapes += title
    if switches and room.height >= _LEAST_TITLED_PX:
        height = min(room.height * 0.27, 44)
        pill = Box(room.left, room.bottom - height, room.width, height)
        shapes.append(_body(Kind.SWITCH, pill, theme.devices[Kind.SWITCH], theme))
        rooms.update(dict.fromkeys(switches, _after_sigma(diagram, pill.grown(-height * 0.45, -3), shapes)))
        room = room.padded(bottom=-height - 4)
    cells = _cells(len(holders), room)
    for device, cell in zip(holders, cells, strict=True):
        if device in colours:
            rooms[device] = cell
        elif cell is not room:
            shapes.append(Rect(cell, 2, "", theme.fault if topology.device(device).down else theme.edge, dashed=True))
    return Card(shapes, rooms)


def _cells(count: int, room: Box) -> list[Box]:
    rows = max(
        range(1, min(count, 32) + 1),
        key=lambda n: min(room.width / math.ceil(count / n), room.height / n) * (1 if count % n else 1.25),
    )
    columns = math.ceil(count / rows)
    side = min(room.width / columns, room.height / rows)
    if side < _LEAST_CELL_PX:
        return [room] * count
    gap = min(side * 0.16, 6)
    width, height = (room.width + gap) / columns, (room.height + gap) / rows
    return [
        Box(room.left + index % columns * width, room.top + index // columns * height, width - gap, height - gap)
        for index in range(count)
    ]


def _switch(diagram: Diagram, place: Place, adds: bool) -> Card:
    """Its name if there is room, and if it adds a summation sign, and the sum."""
    style, topology, theme = diagram.style, diagram.scene.topology, diagram.style.theme
    kind = Kind.NETWORK_SWITCH if topology.kind(place.devices[0]) is Kind.NETWORK_SWITCH else Kind.SWITCH
    box, switches = place.box, [one for one in place.devices if topology.kind(one) is kind]
    down = sum(topology.device(one).down for one in switches)
    shapes = [_body(kind, box, theme.fault if down else theme.devices[kind], theme)]
    room = box.grown(-min(box[2:]) * 0.32, -min(box[2:]) * 0.13)
    label = topology.device(switches[0]).name
    label = f"{len(switches)} × {Device(switches[0], '').name.rstrip('0123456789 ')}" if switches[1:] else label
    words = room._replace(width=min(room.width - 2.2 * room.height * adds, 300))
    size, small = (
        max(style.least_text_px, min(box.height * 0.27, 28)),
        max(style.least_text_px, min(box.height * 0.2, 24)),
    )
    has_detail = room.height >= size + small + 4
    if title := _title(diagram, [label], words, box.y - 0.6 * small * has_detail, size, "", Anchor.START):
        detail, ink = (f"{down} down", theme.fault) if down else ("adds" if adds else "passes it on", theme.dim)
        shapes += [*title, *[style.text(detail, room.left, box.y + 0.62 * size, small, ink, MEDIUM)] * has_detail]
        used = min(style.measure(label, BOLD) * size, words.width) + 0.3 * room.height
        room = room.padded(left=-used)
    return Card(shapes, dict.fromkeys(switches, _after_sigma(diagram, room, shapes)) if adds else {})


def _after_sigma(diagram: Diagram, room: Box, shapes: list[Shape]) -> Box:
    """Writes a summation sign at the left of `room`, if it fits, and returns the rest."""
    style = diagram.style
    size = min(max(style.least_text_px, room.height * 0.7), 52)
    if room.width < 2.2 * size or room.height < 0.75 * size:
        return room
    shapes.append(sigma := style.text("Σ", room.left, room.y, size, "", BOLD))
    return room.padded(left=-sigma.box.width - 0.3 * size)
