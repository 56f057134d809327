"""Moves, aligns and colours things. None of this touches the topology, so none of it runs the engine."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from enum import Enum
from typing import TypeVar

from msgspec import structs

from nvexplorer.document.edits.common import devices_of, groups_of, on_canvas
from nvexplorer.document.model import Annotation, Document, Position, View, bend_key
from nvexplorer.support.errors import InputError

Value = TypeVar("Value")


@dataclass(frozen=True)
class Extent:
    """Where something is drawn, as the caller's layout has it."""

    centre: Position
    size: Position


class Direction(Enum):
    HORIZONTAL = 0
    VERTICAL = 1


class Edge(Enum):
    """The axis along which things move, and the edge's offset from a thing's centre as a fraction of its size."""

    LEFT = (Direction.HORIZONTAL, -0.5)
    CENTRE = (Direction.HORIZONTAL, 0.0)
    RIGHT = (Direction.HORIZONTAL, 0.5)
    TOP = (Direction.VERTICAL, -0.5)
    MIDDLE = (Direction.VERTICAL, 0.0)
    BOTTOM = (Direction.VERTICAL, 0.5)


def move(document: Document, view: View, centres: Mapping[str, Position]) -> Document:
    """Moves devices, groups and annotations to these centres. Ids of anything else are ignored."""
    return replace(hold(document, view, centres), parked=document.parked.difference(centres))


def park(document: Document, ids: Collection[str]) -> Document:
    """Marks devices as standing where they are only until they are wired or moved."""
    return replace(document, parked=document.parked.union(devices_of(document.topology, ids)))


def bend(document: Document, view: View, links: Collection[int], offset: Position | None) -> Document:
    """Leads the middle of these links `offset` from the point halfway between their ends. None straightens them."""
    keys = {bend_key(document.topology.links[index].a, document.topology.links[index].b) for index in links}
    bends = {key: old for key, old in document.bends.get(view, {}).items() if key not in keys}
    bends |= dict.fromkeys(keys, on_canvas(offset)) if offset else {}
    return replace(document, bends={k: v for k, v in {**document.bends, view: bends}.items() if v})


def hold(document: Document, view: View, centres: Mapping[str, Position]) -> Document:
    """As `move`, for places that the user did not choose: what is parked stays so."""
    topology = document.topology
    moved = {k: on_canvas(v) for k, v in centres.items() if k in topology.index or k in topology.group_by_id}
    annotations = tuple(_centred(x, centres[x.id]) if x.id in centres and x.view else x for x in document.annotations)
    return _with_positions(
        replace(document, annotations=annotations), view, {**document.positions.get(view, {}), **moved}
    )


def align(document: Document, view: View, boxes: Mapping[str, Extent], edge: Edge) -> Document:
    """Lines things up on that edge of the rectangle around them all."""
    if len(boxes) < 2:
        raise InputError("Select at least two things to align.")
    axis, share = edge.value[0].value, edge.value[1]
    low, high = _extent(boxes.values(), axis)
    line = (low + high) / 2 + share * (high - low)
    return move(document, view, {k: _slid(box, axis, line - share * box.size[axis]) for k, box in boxes.items()})


def distribute(document: Document, view: View, boxes: Mapping[str, Extent], direction: Direction) -> Document:
    """Makes the gaps between things equal, within the room that they take now."""
    if len(boxes) < 3:
        raise InputError("Select at least three things to distribute.")
    axis = direction.value
    position, high = _extent(boxes.values(), axis)
    gap = (high - position - sum(box.size[axis] for box in boxes.values())) / (len(boxes) - 1)
    centres = {}
    for name, box in sorted(boxes.items(), key=lambda item: item[1].centre[axis]):
        centres[name] = _slid(box, axis, position + box.size[axis] / 2)
        position += box.size[axis] + gap
    return move(document, view, centres)


def tidy(document: Document, view: View, ids: Collection[str] | None = None) -> Document:
    """Returns these things, or all things, to their automatic positions. With all, so do links and callouts."""
    if ids is None:
        document = replace(
            document,
            bends=_but_for(view, document.bends),
            annotations=tuple(structs.replace(x, offsets=_but_for(view, x.offsets)) for x in document.annotations),
        )
    centres = document.positions.get(view, {})
    gone = set(centres) if ids is None else {*devices_of(document.topology, ids), *groups_of(document.topology, ids)}
    return _with_positions(document, view, {name: centre for name, centre in centres.items() if name not in gone})


def set_colour(document: Document, ids: Collection[str], colour: str) -> Document:
    """Gives devices, groups and annotations a `#rrggbb`; an empty one restores the theme's colour."""
    if not re.fullmatch(r"(#[0-9a-fA-F]{6})?", colour):
        raise InputError(f"{colour!r} is not a colour. Write it like #6cb6ff.")
    topology, colour = document.topology, colour.lower()
    chosen = {name: colour for name in ids if name in topology.index or name in topology.group_by_id}
    return replace(
        document,
        colours={name: value for name, value in {**document.colours, **chosen}.items() if value},
        annotations=tuple(structs.replace(x, colour=colour) if x.id in ids else x for x in document.annotations),
    )


def shifted(annotation: Annotation, offset: Position) -> Annotation:
    start, end = (on_canvas((x + offset[0], y + offset[1])) for x, y in (annotation.start, annotation.end))
    return structs.replace(annotation, start=start, end=end)


def _but_for(view: View, by_view: Mapping[View, Value]) -> dict[View, Value]:
    return {other: value for other, value in by_view.items() if other is not view}


def _centred(annotation: Annotation, centre: Position) -> Annotation:
    x, y = (centre[axis] - (annotation.start[axis] + annotation.end[axis]) / 2 for axis in (0, 1))
    return shifted(annotation, (x, y))


def _with_positions(document: Document, view: View, centres: Mapping[str, Position]) -> Document:
    return replace(document, positions={k: v for k, v in {**document.positions, view: centres}.items() if v})


def _extent(boxes: Collection[Extent], axis: int) -> tuple[float, float]:
    edges = [box.centre[axis] + side * box.size[axis] for box in boxes for side in (-0.5, 0.5)]
    return min(edges), max(edges)


def _slid(box: Extent, axis: int, coordinate: float) -> Position:
    return (box.centre[0], coordinate) if axis else (coordinate, box.centre[1])
