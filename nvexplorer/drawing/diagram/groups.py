"""Draws what holds devices: outlines of open groups, and closed trays and nodes."""

import math
from collections import Counter
from collections.abc import Collection
from itertools import chain

import numpy as np

from nvexplorer.drawing.diagram.devices import colour_of
from nvexplorer.drawing.diagram.labels import Labels, beside
from nvexplorer.drawing.diagram.overlay import Overlay
from nvexplorer.drawing.graphics.geometry import Box
from nvexplorer.drawing.graphics.shapes import (
    Anchor,
    GroupRef,
    Named,
    Rect,
    Shape,
)
from nvexplorer.drawing.graphics.style import MEDIUM, Style
from nvexplorer.drawing.graphics.theme import Theme, mix
from nvexplorer.drawing.layout.level import Level
from nvexplorer.drawing.layout.outlines import Outline
from nvexplorer.drawing.layout.scene import VisibleLevel
from nvexplorer.hardware.memo import per_wiring
from nvexplorer.hardware.parts import Kind
from nvexplorer.hardware.topology import Topology
from nvexplorer.support.arrays import Ints

_MOST_CELLS = 96
_MOST_ON_LEADERS = 4  # titles of one level; more would be a thicket, and are left out


def backdrop(visible: VisibleLevel, style: Style, viewport: Box, hidden: Collection[str] = ()) -> list[Shape]:
    """What lies under the links of one level."""
    level, camera, theme = visible.level, visible.camera, style.theme
    shapes: list[Shape] = []
    if level.aspect is not None:
        box = camera.box(level.bounds)
        fill = mix(theme.background, theme.panel, 0.55 if level.container.is_bay else 1)
        shapes.append(Rect(box, min(box.width * 0.03, 16), fill, theme.edge, 1.2))
    for name, outline in level.outlines.items():
        box = camera.box(outline.box)
        if box.overlaps(viewport) and name not in hidden:
            depth = sum(group.id in level.outlines for group in level.topology.ancestors(name)) + (
                level.aspect is not None
            )
            colour = level.document.colours.get(name)
            fill = theme.tint(colour, 0.08) if colour else mix(theme.panel, theme.raised, 0.55 * (depth % 2))
            shapes.append(
                Named(GroupRef(name), [Rect(box, min(min(box[2:]) * 0.12, 20), fill, colour or theme.edge, 1.2)])
            )
    return shapes


def bar_shapes(visible: VisibleLevel, style: Style) -> list[Shape]:
    """The bar across a bay or an opened node, where the cables outside meet those inside."""
    if not visible.level.bar:
        return []
    box, theme = visible.camera.box(visible.level.bar), style.theme
    return [Named("bar", [Rect(box.grown(0, 1), box.height / 3, theme.raised, theme.load[0], 1.2)])]


def titles(
    visible: VisibleLevel, style: Style, labels: Labels, on_leaders: bool, hidden: Collection[str] = ()
) -> list[Shape]:
    """The names of the open groups of a level, and its captions, where there is room for them."""
    level, camera, theme = visible.level, visible.camera, style.theme
    shapes: list[Shape] = []
    outside: dict[str, Box] = {}
    if level.container.label:
        box = camera.box(level.bounds)
        height = max(30.0, 60 * camera.scale)
        is_topped = level.bar and level.bar.top <= level.bounds.top
        inside = box.padded(top=-level.bar.height * camera.scale) if level.bar and is_topped else box
        shapes += _title(level.container.label, inside, Outline(box, -1, height), style, labels, theme.text)
        if not shapes and on_leaders:
            shapes += labels.callout(
                [style.elided_in_middle(level.container.label, 1, 14)], beside(box.grown(-4)), style
            )
    for name, outline in level.outlines.items():
        if name in hidden:
            continue
        if outline.title_side:
            box = camera.box(outline.box)
            on_screen = outline._replace(title_height=outline.title_height * camera.scale)
            title = _title(level.topology.group_by_id[name].label, box, on_screen, style, labels, theme.dim)
            shapes += title + _cpu_pips(level, name, box, on_screen, style, labels)
            if not title and on_leaders:
                outside.setdefault(level.topology.group_by_id[name].label, box)
        elif (
            level.excerpt and name in level.excerpt.members
        ):  # a switch tray has no room for one, but it is the subject
            outside[level.topology.group_by_id[name].label] = camera.box(outline.box)
    for label, box in outside.items() if len(outside) <= _MOST_ON_LEADERS and level.aspect is None else ():
        words = style.elided_in_middle(label, 1, 14)
        shapes += labels.callout([words], beside(box.grown(-4)), style, theme.dim) if words else []
    for words, room in level.captions:
        box = camera.box(room)
        size = max(style.least_text_px, min(22 * camera.scale, 30))
        text = style.text(words, box.right, box.y, size, theme.dim, MEDIUM, Anchor.END)
        if labels.claim([text.box]):
            shapes.append(text)
    return shapes


def _title(label: str, box: Box, outline: Outline, style: Style, labels: Labels, colour: str) -> list[Shape]:
    size = max(style.least_text_px, min(outline.title_height * 0.42, 24))
    if outline.title_height < size * 1.15 or not label:
        return []
    inset = min(max(7.0, outline.title_height * 0.42), box.width * 0.06)
    label = style.elided_in_middle(label, size, box.width - 2 * inset, MEDIUM)
    edges = (box.top + outline.title_height * 0.53, box.bottom - outline.title_height * 0.53)
    anchors = ((box.left + inset, Anchor.START), (box.right - inset, Anchor.END), (box.x, Anchor.MIDDLE))
    choices = [
        style.text(label, x, y, size, colour, MEDIUM, anchor)
        for y in edges[:: -outline.title_side]
        for x, anchor in anchors
    ]
    chosen = labels.claim([choice.box for choice in choices])
    return [choice for choice in choices if choice.box is chosen]


def hidden_cpus(level: Level, name: str) -> list[str]:
    members = (member for member in level.topology.group_by_id[name].members if member in level.all_boxes)
    hidden = (member for member in members if member not in level.boxes and not level.excerpt)
    return [member for member in hidden if level.topology.kind(member) is Kind.CPU]


def _cpu_pips(level: Level, name: str, box: Box, outline: Outline, style: Style, labels: Labels) -> list[Shape]:
    """With the host layer off, a tray still shows how many CPUs it has."""
    cpus = hidden_cpus(level, name)
    height = outline.title_height * 0.4
    y = box.top + outline.title_height * 0.53 if outline.title_side < 0 else box.bottom - outline.title_height * 0.53
    pips = [
        Box.centred(box.right - height * (1.7 + 2.1 * index), y, height * 1.7, height) for index in range(len(cpus))
    ]
    if not pips or not labels.claim([Box.around(pips)]):
        return []
    return [Rect(pip, height / 4, style.theme.tint(style.theme.devices[Kind.CPU], 0.7)) for pip in pips]


@per_wiring
def _inside(topology: Topology, name: str) -> tuple[Counter[Kind], Ints, int]:
    """How many devices of each kind a group has, the lanes between them, and how many devices and links are faulty."""
    devices = topology.devices_in(name)
    ends = Counter(chain.from_iterable(map(topology.links_at.__getitem__, devices)))
    links = [index for index, count in ends.items() if count == 2]
    members = [topology.devices[topology.index[device]] for device in devices]
    faults = sum([each.down for each in members]) + sum([len(topology.links[index].degraded) for index in links])
    lanes = 2 * np.array(links, np.intp)
    return Counter([topology.parts[each.part].kind for each in members]), np.concatenate([lanes, lanes + 1]), faults


def faults_in(topology: Topology, name: str) -> int:
    return _inside(topology, name)[2]


def bar_load(topology: Topology, name: str, overlay: Overlay) -> float | None:
    """The load of the busiest link inside a closed group, as finely as its bar shows it."""
    _, lanes, _ = _inside(topology, name)
    return round(float(overlay.loads[lanes].max()), 2) if lanes.size and overlay.loads is not None else None


def closed_shapes(level: Level, name: str, box: Box, overlay: Overlay, style: Style) -> Shape:
    """A tray or node as one box: a cell for each chip, and a bar in the colour of its busiest link."""
    topology, theme = level.topology, style.theme
    if name not in topology.group_by_id:  # a bay too small to show its nodes
        return Named(GroupRef(name), [Rect(box, 2, theme.tint(theme.devices[Kind.GPU], 0.3), theme.edge)])
    kinds, _, faults = _inside(topology, name)
    kind = next((kind for kind in Kind if kinds[kind]), Kind.GPU)
    colour = colour_of(name, kind, level.document.colours.get(name), overlay, theme)
    least = min(box[2:])
    edge = theme.fault if faults else theme.tint(colour, 0.6)
    shapes: list[Shape] = [
        Rect(box, min(least * 0.1, 14), theme.tint(colour, 0.08 if least > 22 else 0.3), edge, 1.3, dashed=bool(faults))
    ]
    if overlay.computing is not None and not overlay.flagged.isdisjoint(topology.devices_in(name)):
        shapes.insert(0, Rect(box.grown(3), min(least * 0.1, 14) + 3, "", theme.warning, 2, dashed=True))
    room = box.grown(-max(1.5, least * 0.11))
    size = max(style.least_text_px, min(box.height * 0.17, 24))
    label = topology.group_by_id[name].label
    words = [f"{label} · {faults} faulty"] if faults else []
    words += [label, label.rpartition(" ")[2]]
    if room.height >= size * (1.9 if overlay.computing is None else 2.6) and (
        title := next((text for text in words if style.measure(text, MEDIUM) * size <= room.width), "")
        or _shortened(label, size, room.width, style)
    ):
        shapes.append(style.text(title, room.left, room.top + size * 0.5, size, theme.fault if faults else "", MEDIUM))
        room = room.padded(top=-size * 1.4)
    if (load := bar_load(topology, name, overlay)) is not None:
        bar = max(2.0, min(box.height * 0.06, 8))
        ink = theme.load_colour(load) if overlay.computing is None else _series_inside(topology, name, overlay, theme)
        shapes.append(Rect(Box(room.left, room.bottom - bar, room.width, bar), bar / 2, ink))
        room = room.padded(bottom=-bar * 2.1)
    if least > 22:
        chips = [chip for chip in topology.devices_in(name) if topology.kind(chip) is kind][:_MOST_CELLS]
        shapes += _cells([_cell_colour(chip, colour, overlay, theme) for chip in chips], room)
    return Named(GroupRef(name), shapes)


def _shortened(label: str, size: float, width: float, style: Style) -> str:
    text = style.elided_in_middle(label, size, width, MEDIUM)
    return text if style.measure(text, MEDIUM) * size <= width else ""


def _cell_colour(chip: str, colour: str, overlay: Overlay, theme: Theme) -> str:
    colour = colour_of(chip, Kind.GPU, None, overlay, theme) if chip in overlay.device_series else colour
    return theme.tint(colour, 0.72 if overlay.computing is None else 1.0 if chip in overlay.computing else 0.34)


def _series_inside(topology: Topology, name: str, overlay: Overlay, theme: Theme) -> str:
    """The colour of the traffic that most of a closed group's links carry."""
    bits = [] if overlay.series is None else overlay.series[_inside(topology, name)[1]].tolist()
    commonest = Counter(filter(None, bits)).most_common(1)
    return theme.series_colour(commonest[0][0].bit_length() - 1) if commonest else theme.load[0]


def _cells(colours: list[str], room: Box) -> list[Shape]:
    count = len(colours)
    if not count or min(room[2:]) < 3:
        return []
    rows = max(
        (n for n in range(1, count + 1) if count % n == 0 or count > 12),
        key=lambda n: (count % n == 0, min(room.width / math.ceil(count / n), room.height / n)),
    )
    columns = math.ceil(count / rows)
    gap = min(room.width / columns, room.height / rows) * 0.22
    width, height = (room.width + gap) / columns, (room.height + gap) / rows
    return [
        Rect(
            Box(room.left + index % columns * width, room.top + index // columns * height, width - gap, height - gap),
            gap * 0.7,
            colour,
        )
        for index, colour in enumerate(colours)
    ]
