"""Places and draws what is pinned to a thing: callouts on their leaders, and arrows."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from nvexplorer.document.model import Annotation, AnnotationKind, Pin
from nvexplorer.drawing.diagram.annotations import arrow_shapes, line_shape
from nvexplorer.drawing.diagram.labels import Labels
from nvexplorer.drawing.diagram.overlay import Focus
from nvexplorer.drawing.diagram.targets import Target
from nvexplorer.drawing.graphics.geometry import Box, Camera, unit
from nvexplorer.drawing.graphics.shapes import Named, NoteRef, Polyline, Rect, Shape
from nvexplorer.drawing.graphics.style import CAPTION_PX, LABEL_PX, MEDIUM, SEMIBOLD, Style
from nvexplorer.hardware.topology import Topology
from nvexplorer.support.arrays import Floats

if TYPE_CHECKING:
    from nvexplorer.drawing.diagram.diagram import Diagram

_LINE_EMS, _SIDE_EMS, _TOP_EMS = 1.3, 0.65, 0.35
_WIDTHS_EMS = (24, 17, 13, 40)  # in the order in which they are tried
_NARROW_EMS = (9.5,)
# In turn: how bad a place would be, what its leader may cost (see `Labels.place`), and the widths to wrap at.
_TRIES = ((0, 260, _WIDTHS_EMS), (1, 260, _NARROW_EMS), (2, 900, _WIDTHS_EMS + _NARROW_EMS), (4, 2500, _WIDTHS_EMS))
_STAND_OFF_EMS = 0.5  # beyond a label's own margin, so that the leader can be seen
_ARROW_PX = (36.0, 900.0)
_UNBROKEN = re.compile(r"(?<=\d) (?=[%×]|\w{1,3}/s|[kKMGT]i?B\b|[µmn]?s\b)|(?<=[A-Za-z]) (?=\d+\b(?![.,]\d| ?[%×]))")
_MOST_PLACED = 24  # by then no place is worth the search, and the rest stand over their targets
_HIDING = 6  # the crowding of a card that lies on something
_MOST_PARAGRAPHS, _MOST_LINES = 16, 1_000


class CalloutText(NamedTuple):
    """Wrapped lines, each with its weight, and the size of the card that holds them."""

    lines: list[tuple[str, int]]
    size: float
    width: float
    height: float


@dataclass(frozen=True, eq=False)
class Pinned:
    """An annotation as it lies on screen. `leader` runs from the card to the target; for an arrow it is the arrow."""

    note: Annotation
    target: Target
    box: Box
    leader: Floats
    words: CalloutText | None = None
    crowding: int = 0  # 0 if it found a good place, and the more the worse

    @property
    def may_hide(self) -> bool:
        return bool(self.note.offsets) or self.crowding == _HIDING

    def shapes(self, style: Style) -> Shape:
        theme, note = style.theme, self.note
        if not self.words:
            width = max(2.0, style.least_text_px / 4.5)
            return Named(NoteRef(note.id), arrow_shapes(self.leader, width, note.colour or theme.warning))
        colour, size = note.colour or theme.text, self.words.size
        width, dot = max(1.4, size / 11), Box.spanning(self.leader[1], self.leader[1]).grown(size * 0.22)
        shapes: list[Shape] = [
            *self.target.traced(colour),
            Polyline(self.leader, theme.background, 3 * width),
            Rect(dot.grown(width), dot.width, theme.background),
            Polyline(self.leader, colour, width),
            Rect(dot, dot.width, colour),
            Rect(self.box, size * 0.4, theme.tint(colour, 0.08), colour, width * 0.8),
        ]
        room = self.box.grown(-_SIDE_EMS * size, -_TOP_EMS * size)
        for row, (text, weight) in enumerate(self.words.lines):
            shapes += [line_shape(text, room, row, size, weight, style)] if text else []
        return Named(NoteRef(note.id), shapes)


def pinned_in(diagram: "Diagram", room: Callable[[], Labels]) -> dict[str, Pinned]:
    """Those whose targets are in view. What the user has placed comes first, and the others keep clear of it."""
    notes, view = [note for note in diagram.scene.document.annotations if note.pins], diagram.scene.view
    placed: dict[str, Pinned] = {}
    waiting = []
    for note in notes:
        targets = {pin: target for pin in note.pins if (target := diagram.target(pin))}
        if len(targets) < len(set(note.pins)):
            continue
        if note.kind is AnnotationKind.ARROW:
            placed[note.id] = _arrow(note, targets, diagram.camera, diagram.viewport)
            continue
        ((pin, target),) = targets.items()
        if not len(anchors := target.anchors[diagram.viewport.covered(target.anchors)]):
            continue
        target, text = target._replace(anchors=anchors), diagram.overlay.said.get(note.id, note.text)
        if target.stands_in and not text.startswith(name := pin_name(diagram.scene.topology, pin)):
            text = f"{name}\n{text}"
        if view in note.offsets and (pinned := _as_dragged(note, target, text, diagram)):
            placed[note.id] = pinned
        else:
            waiting.append((note, target, text))
    if waiting:
        labels = room()
        for pinned in placed.values():
            labels.reserve(pinned.box if pinned.words else None, pinned.leader)
        for note, target, text in waiting[:_MOST_PLACED]:
            placed[note.id] = _in_the_clear(note, target, text, diagram, labels)
        for note, target, text in waiting[_MOST_PLACED:]:
            words, (x, y) = _whole(text, diagram.style, diagram.viewport), target.anchors[0].tolist()
            box = Box.centred(x, y - words.height / 2 - words.size, words.width, words.height)
            placed[note.id] = Pinned(note, target, box, _leader(box, target.anchors[0], words.size), words, _HIDING)
    return {note.id: placed[note.id] for note in notes if note.id in placed}


def shows_pinned(note: Annotation, topology: Topology, hidden: Focus) -> bool:
    """One that points at something hidden is hidden too."""
    ends = (end for pin in note.pins for end in (pin.on, pin.to) if end)
    devices = ([device for name in end for device in topology.devices_in(name)] or end for end in ends)
    return note.id not in hidden.devices and not any(map(hidden.devices.issuperset, devices))


def pin_name(topology: Topology, pin: Pin) -> str:
    def name_of(end: tuple[str, ...]) -> str:
        groups = [topology.group_by_id[name].label for name in end if name in topology.group_by_id]
        devices = [name for name in end if name in topology.index]
        return ", ".join(groups + ([topology.names(devices, 2)] if devices else []))

    return " – ".join(name_of(end) for end in (pin.on, pin.to) if end)


def _arrow(note: Annotation, targets: Mapping[Pin, Target], camera: Camera, viewport: Box) -> Pinned:
    tail, tip = (targets[pin] if pin else None for pin in (note.tail, note.pin))
    along = np.subtract(note.end, note.start) * camera.scale + (1e-6, 0)
    if tail and tip and tail.box != tip.box:
        ends = [tail.facing(tip.box.centre, 4), tip.facing(tail.box.centre, 4)]
    elif tip:
        ends = _away_from(tip, -along, viewport)[::-1]
    else:
        assert tail
        ends = _away_from(tail, along, viewport)
    return Pinned(note, targets[note.pins[0]], Box.spanning(*np.array(ends).tolist()), np.array(ends))


def _away_from(target: Target, along: Floats, viewport: Box) -> list[Floats]:
    """From the target's edge to a point `along` from its middle, but in view, and never very short or very long."""
    far = target.box.centre + along
    near = target.facing(tuple(far), 4)
    far = near + unit(along) * np.clip((far - near) @ unit(along), *_ARROW_PX)
    return [near, far.clip(viewport[:2], (viewport.right, viewport.bottom)) if viewport.holds(*near) else far]


def _as_dragged(note: Annotation, target: Target, text: str, diagram: "Diagram") -> Pinned | None:
    """It stays in view. None if, from this far off, it would lie on what it points at."""
    words, room = _whole(text, diagram.style, diagram.viewport), diagram.viewport
    half = np.array([words.width, words.height]) / 2 + 2
    wanted = np.add(target.box.centre, np.multiply(note.offsets[diagram.scene.view], diagram.camera.scale))
    x, y = wanted.clip(room[:2] + half, (room.right, room.bottom) - half).tolist()
    box = Box.centred(x, y, words.width, words.height)
    clear = target.anchors[~box.grown(6).covered(target.anchors)]
    if not len(clear) or (box.holds(*target.box.centre) and target.box.width < 2 * box.width and target.box.width):
        return None
    anchor = clear[np.hypot(*(clear - box.centre).T).argmin()]
    return Pinned(note, target, box, _leader(box, anchor, words.size), words)


def _in_the_clear(note: Annotation, target: Target, text: str, diagram: "Diagram", labels: Labels) -> Pinned:
    """With no free place at all, it hides as little as it can. Its words never shrink to find one."""
    style, size = diagram.style, _size(diagram.style)
    wrap, gap = cache(lambda ems: _wrapped(text, size, ems, style)), _STAND_OFF_EMS * size
    for crowding, reach, widths in _TRIES:
        for words in {(each := wrap(ems))[2:]: each for ems in widths}.values():
            if found := labels.place(words.width + 2 * gap, words.height + 2 * gap, target.anchors, reach):
                box = found[0].grown(-gap)
                return Pinned(note, target, box, _leader(box, found[1][1], size), words, crowding)
    words = _whole(text, style, diagram.viewport)
    box = labels.least_hiding(words.width, words.height, target.anchors)
    anchor = target.anchors[np.hypot(*(target.anchors - box.centre).T).argmin()]
    labels.reserve(box, leader := _leader(box, anchor, words.size))
    return Pinned(note, target, box, leader, words, _HIDING)


def _size(style: Style) -> float:
    return style.least_text_px * (CAPTION_PX / LABEL_PX if style.least_text_px >= LABEL_PX else 1.15)


def _whole(text: str, style: Style, viewport: Box) -> CalloutText:
    """At the usual width, unless that would be higher than the picture: then wider, and at last smaller."""
    size = _size(style)
    while True:
        widest = max(viewport.width / size - 2 * _SIDE_EMS - 0.5, 4)
        for ems in (_WIDTHS_EMS[0], max(_WIDTHS_EMS), widest):
            words = _wrapped(text, size, min(ems, widest), style)
            if words.height + 4 <= viewport.height or size < 2:
                return words
        size *= 0.85


def _wrapped(text: str, size: float, ems: float, style: Style) -> CalloutText:
    """Of several paragraphs, the first is the heading."""
    paragraphs = _UNBROKEN.sub("\xa0", text).strip().splitlines() or [""]
    paragraphs[_MOST_PARAGRAPHS:] = filter(None, [" ".join(paragraphs[_MOST_PARAGRAPHS:])])  # joins the rest
    weights = [SEMIBOLD, *[400] * len(paragraphs)] if paragraphs[1:] else [MEDIUM]
    lines = [
        (line, weight)
        for paragraph, weight in zip(paragraphs, weights, strict=False)
        for line in _balanced(paragraph, ems, weight, style) or [""]
    ]
    width = max(1.0, *(style.measure(line, weight) for line, weight in lines))
    return CalloutText(lines, size, size * (width + 2 * _SIDE_EMS), size * (len(lines) * _LINE_EMS + 2 * _TOP_EMS))


def _balanced(paragraph: str, ems: float, weight: int, style: Style) -> list[str]:
    """Two lines are made about equally long, so that no word is left alone."""
    lines = style.wrapped(paragraph, 1, ems, weight, _MOST_LINES)
    if len(lines) != 2:
        return lines
    even = style.wrapped(paragraph, 1, min(ems, 0.62 * style.measure(paragraph, weight)), weight, _MOST_LINES)
    return even if len(even) == 2 and " ".join(even) == " ".join(lines) else lines


def _leader(box: Box, anchor: Floats, size: float) -> Floats:
    """It starts under the card, clear of the round corners."""
    inner = box.grown(-0.5 * size)
    return np.array([anchor.clip(inner[:2], (inner.right, inner.bottom)), anchor])
