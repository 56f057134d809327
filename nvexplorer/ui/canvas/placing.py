"""Edits that need to know where things are drawn. The document itself knows no layout."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import count

from nvexplorer.document import edits
from nvexplorer.document.model import Document, View
from nvexplorer.drawing.graphics.geometry import Box, Point
from nvexplorer.drawing.layout.level import Level
from nvexplorer.drawing.layout.scene import Scene

GRID = 10.0


def pinned(scene: Scene) -> Document:
    """The document with everything fixed where it is, so that rewiring does not make the layout jump."""
    centres = {name: box.centre for name, box in scene.level.all_boxes.items()}
    return replace(edits.hold(scene.document, scene.view, centres), view=scene.view)


def movable(scene: Scene, names: Collection[str]) -> dict[str, tuple[Box, float]]:
    """What moves when `names` do: each one's box in its own level, and that level's scale in the outermost."""
    if scene.view in (View.PHYSICAL, View.LOGICAL):
        names = [name for name in names if any(note.id == name for note in scene.document.annotations)]
    wanted = set(names)
    things = {
        note.id: (Box.spanning(note.start, note.end), 1.0)
        for note in scene.document.annotations
        if note.id in wanted and note.view
    }
    wanted |= {device for name in names for device in scene.topology.devices_in(name)}
    for level, scale in levels_of(scene, names):
        things |= {name: (box, scale) for name, box in level.all_boxes.items() if name in wanted}
    return things


def levels_of(scene: Scene, names: Collection[str]) -> Iterator[tuple[Level, float]]:
    """The outermost level and those that lead down to `names`, each with its scale in the outermost."""
    devices = {device for name in names for device in scene.topology.devices_in(name)}

    def visit(level: Level, scale: float) -> Iterator[tuple[Level, float]]:
        yield level, scale
        for name in level.arrangement.containers:
            if name not in names and name in level.boxes and not devices.isdisjoint(level.devices_in(name)):
                yield from visit(level.inner(name), scale * level.boxes[name].width / level.inner(name).bounds.width)

    return visit(scene.level, 1.0)


def shifted(scene: Scene, things: dict[str, tuple[Box, float]], right: float, down: float) -> Document:
    centres = {name: (box.x + right / scale, box.y + down / scale) for name, (box, scale) in things.items()}
    return replace(edits.move(scene.document, scene.view, centres), view=scene.view)


def centres_of(scene: Scene, names: Collection[str]) -> dict[str, Point]:
    """For copying: where the devices among `names` lie in the outermost level."""
    devices = [device for name in names for device in scene.topology.devices_in(name)]
    placed = scene.level.all_boxes
    return {name: placed[name].centre for name in (*devices, *names) if name in placed}


def snapped(value: float) -> float:
    return round(value / GRID) * GRID


def clear_shift(scene: Scene, centres: Box) -> float:
    """How far to the right some devices must go, given the span of their centres, to cover nothing."""
    room = centres.grown(110, 70)
    notes = (note for note in scene.document.annotations if note.view)
    taken = [*scene.level.boxes.values(), *(Box.spanning(note.start, note.end) for note in notes)]
    return next(
        shift
        for shift in count(0.0, 4 * GRID)
        if not any(room.at(room.x + shift, room.y).overlaps(box) for box in taken)
    )
