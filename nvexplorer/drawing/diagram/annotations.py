"""Draws what users add to a diagram, and the outlines of domains and coherent regions."""

import numpy as np

from nvexplorer.document.model import Annotation, AnnotationKind
from nvexplorer.drawing.diagram.labels import Labels, beside
from nvexplorer.drawing.diagram.overlay import Overlay, RegionKind
from nvexplorer.drawing.graphics.geometry import Box, Camera, line, right_of, sample, unit
from nvexplorer.drawing.graphics.scripts import is_right_to_left
from nvexplorer.drawing.graphics.shapes import (
    Anchor,
    Curves,
    Mark,
    Marks,
    Named,
    NoteRef,
    Rect,
    Shape,
    Text,
    flattened,
)
from nvexplorer.drawing.graphics.style import MEDIUM, Style
from nvexplorer.drawing.graphics.theme import Theme
from nvexplorer.drawing.layout.scene import VisibleLevel
from nvexplorer.support.arrays import Floats

NOTE_TEXT_SIZE = 20.0
_WIDEST_EMS, _MOST_LINES = 17, 10  # of a note on a leader
_REGION_SERIES = {RegionKind.DOMAIN: 5, RegionKind.COHERENT: 2}  # which of the theme's series colours


def annotation_shapes(note: Annotation, camera: Camera, style: Style) -> Shape:
    """Of one that is not pinned."""
    theme, colour = style.theme, note.colour or style.theme.warning
    box, size = camera.box(Box.spanning(note.start, note.end)), max(NOTE_TEXT_SIZE * camera.scale, style.least_text_px)
    shapes: list[Shape] = []
    if note.kind is AnnotationKind.ARROW:
        shapes += arrow_shapes(camera.points(np.array([note.start, note.end])), max(1.5, 3.5 * camera.scale), colour)
    elif note.kind is AnnotationKind.HIGHLIGHT:
        shapes += [Rect(box, size * 0.7, colour, opacity=0.1), Rect(box, size * 0.7, "", colour, max(1.2, size / 9))]
    else:
        shapes.append(Rect(box, size * 0.45, theme.tint(colour, 0.1), theme.tint(colour, 0.7), 1.3))
    if note.kind is not AnnotationKind.ARROW and box.height >= 1.6 * size:
        room = box.grown(-size * 0.7, -min(size * 0.5, (box.height - 1.3 * size) / 2))
        lines = style.wrapped(
            note.text, size, max(room.width, size), MEDIUM, max(1, int(room.height / (size * 1.3) + 0.2))
        )
        shapes += [line_shape(text, room, row, size, MEDIUM, style) for row, text in enumerate(lines) if text]
    return Named(NoteRef(note.id), shapes)


def arrow_shapes(ends: Floats, width: float, colour: str) -> list[Shape]:
    heading = unit(ends[1] - ends[0])
    tip = ends[1] - heading * width * 5
    head = Marks(tip[None], np.arctan2(heading[1:], heading[:1]), Mark.ARROW, width * 3, colour)
    return [Curves(line(ends[0], tip)[None], colour, width), head]


def line_shape(text: str, room: Box, row: int, size: float, weight: int, style: Style) -> Text:
    x, anchor = (room.right, Anchor.END) if is_right_to_left(text) else (room.left, Anchor.START)
    return style.text(text, x, room.top + size * (0.65 + 1.3 * row), size, "", weight, anchor)


def whole_text(note: Annotation, drawn: Shape, camera: Camera, style: Style, labels: Labels) -> list[Shape]:
    """The text of a note that its box cuts short, on a leader."""
    said = "".join(shape.text for shape in flattened([drawn]) if isinstance(shape, Text))
    if note.kind is AnnotationKind.ARROW or not said.endswith("…") or note.text.rstrip().endswith("…"):
        return []
    lines = [text for text in style.wrapped(note.text, 1, _WIDEST_EMS, most_lines=_MOST_LINES) if text]
    return labels.callout(lines, beside(camera.box(Box.spanning(note.start, note.end))), style, is_prose=True)


def note_height(text: str, width: float, style: Style) -> float:
    """The least height at which a note shows all of its text."""
    size = NOTE_TEXT_SIZE
    return size * (1 + 1.3 * len(style.wrapped(text, size, width - 1.4 * size, MEDIUM)))


def region_colour(kind: RegionKind, theme: Theme) -> str:
    return theme.series_colour(_REGION_SERIES[kind])


def region_shapes(levels: list[VisibleLevel], overlay: Overlay, style: Style, labels: Labels) -> list[Shape]:
    """A dashed outline round each region. Its label is given once for each kind of region."""
    shapes: list[Shape] = []
    if not overlay.regions:
        return shapes
    where: dict[str, Box] = {}
    for visible in levels:  # inner levels come later, and are more exact
        for name, box in visible.level.boxes.items():
            where |= dict.fromkeys(visible.level.devices_in(name), visible.camera.box(box))
    kinds = list(dict.fromkeys(region.kind for region in overlay.regions))
    labelled: set[RegionKind] = set()
    outlined: set[tuple[RegionKind, Box]] = set()
    for kind, devices in overlay.regions:
        label = kind.value
        boxes = {where[device] for device in devices if device in where}
        smallest = min((min(box[2:]) for box in boxes), default=0)
        box = Box.around(boxes).grown(min(smallest * 0.12, 10) + 2 * kinds.index(kind))
        if boxes and (kind, box) not in outlined:
            outlined.add((kind, box))
            colour = region_colour(kind, style.theme)
            shapes.append(Rect(box, min(14.0, smallest / 3), "", colour, 1.8, dashed=True))
            labels.keep_off(box)
            if kind not in labelled:
                labelled.add(kind)
                shapes += labels.badge(label, beside(box.grown(-4)), style, colour)
    return shapes


def missing_links(visible: VisibleLevel, missing: list[tuple[str, str]], style: Style) -> list[Curves]:
    """Dashed curves for the links that a finding says are missing. They are bowed, so real links do not hide them."""
    boxes = visible.level.boxes
    pairs = [
        [visible.camera.point(*boxes[end].centre) for end in pair] for pair in missing if boxes.keys() >= set(pair)
    ]
    ends = np.array(pairs).reshape(-1, 2, 2)
    cubics = line(ends[:, 0], ends[:, 1])
    cubics[:, 1:3] += right_of(ends[:, 1] - ends[:, 0])[:, None] * 105 * visible.camera.scale
    return [Curves(cubics, style.theme.warning, 2, 0.8, dashed=True)] if pairs else []


def missing_badges(visible: VisibleLevel, missing: list[tuple[str, str]], style: Style, labels: Labels) -> list[Shape]:
    points = [
        along for curves in missing_links(visible, missing, style) for along in sample(curves.cubics, 15)[:, 4:-4]
    ]
    badges = (labels.badge("missing", along, style, style.theme.warning) for along in points if len(points) <= 4)
    return [shape for badge in badges for shape in badge]
