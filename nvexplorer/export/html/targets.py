"""What can be pointed at in a web page, and what is then said. `pointing.js` shows it."""

from collections.abc import Iterator
from typing import NamedTuple

import msgspec
import numpy as np

from nvexplorer.drawing.diagram.devices import outline
from nvexplorer.drawing.diagram.diagram import Diagram
from nvexplorer.drawing.diagram.strokes import LinkStrokes
from nvexplorer.drawing.graphics.geometry import Box
from nvexplorer.drawing.graphics.shapes import DeviceRef, GroupRef, StackRef
from nvexplorer.drawing.logical.diagram import LogicalDiagram
from nvexplorer.drawing.logical.scene import EdgeRef
from nvexplorer.drawing.page.tips import Thing, tip_text
from nvexplorer.drawing.physical.diagram import PhysicalDiagram
from nvexplorer.export.html.layers import PanelRun
from nvexplorer.export.html.store import Part, Store
from nvexplorer.export.svg.writer import SvgWriter, cubic_path, numbers
from nvexplorer.hardware.parts import Kind
from nvexplorer.support.units import format_time

MOST_TIPS = 8_000  # of a panel, over all the moments of its run
_RIM_PX = 1.5


class Targets(msgspec.Struct):
    """`outlines` has an element for each target. A row of `ends` has the targets that a link joins, or -1.

    From each of `starts`, one of `tips` holds the words of them all, parted by form feeds.
    If those were read at another moment, its entry in `provisos` says when.
    """

    outlines: Part
    ends: Part
    starts: list[float]
    tips: list[Part]
    provisos: list[str]
    area: Box


class _Target(NamedTuple):
    thing: Thing
    outline: str
    name: str = ""
    ends: tuple[str, str] = ("", "")


def targets_of(run: PanelRun, store: Store) -> Targets:
    diagram, playback = run.diagram, run.playback
    boxes = list(_boxes(diagram))
    under = [box for box in boxes if isinstance(diagram, PhysicalDiagram) and isinstance(box.thing, GroupRef)]
    targets = [*under, *_links(diagram), *boxes[len(under) :]]  # a wire wins over the board that it runs on
    index = {target.name: at for at, target in enumerate(targets) if target.name and at >= len(under)}

    rates = np.array([playback.flow(at_s).rates if playback else [] for at_s in run.times_s])
    firsts: dict[bytes, int] = {}
    alike = np.array([firsts.setdefault(row.astype(np.float32).tobytes(), at) for at, row in enumerate(rates)])
    lasting = np.bincount(alike, np.diff(run.edges) + (run.times_s == run.page.time_s))
    read = np.argsort(-lasting, kind="stable")[: min(len(firsts), max(1, MOST_TIPS // max(len(targets), 1)))]
    tips = {
        at: store.words(
            "\f".join(
                tip_text(diagram.scene.topology, target.thing, playback, run.times_s[at]).replace("\f", " ")
                for target in targets
            )
        )
        for at in read.tolist()
    }
    shown = [at if at in tips else int(read[np.abs(rates[read] - rates[at]).sum(axis=1).argmin()]) for at in alike]
    provisos = [f"As at {format_time(at_s)}" for at_s in run.times_s.tolist()]
    return Targets(
        outlines=store.markup("".join(target.outline for target in targets)),
        ends=store.table(np.reshape([[index.get(end, -1) for end in target.ends] for target in targets], (-1, 2))),
        starts=run.edges[:-1].tolist(),
        tips=[tips[at] for at in shown],
        provisos=["" if own in tips else provisos[at] for at, own in zip(shown, alike, strict=True)],
        area=run.area,
    )


def _boxes(diagram: Diagram) -> Iterator[_Target]:
    """Groups come first, the largest at the bottom."""
    topology = diagram.scene.topology
    stacks = {name: stack.members for visible in diagram.levels for name, stack in visible.level.stacks.items()}
    levels = diagram.owned if isinstance(diagram, PhysicalDiagram) else diagram.boxes
    boxes = {name: box for boxes in levels for name, box in boxes.items()}
    for name, box in sorted(boxes.items(), key=lambda each: (each[0] in topology.index, -each[1].width)):
        if name in stacks:
            thing: Thing = StackRef(name, stacks[name])
        elif name in topology.index or name in topology.group_by_id:
            thing = DeviceRef(name) if name in topology.index else GroupRef(name)
        else:
            continue
        if diagram.shows(name, *stacks.get(name) or topology.devices_in(name)):
            yield _Target(thing, _outline(diagram, name, stacks.get(name, (name,))[0], box), name)


def _outline(diagram: Diagram, name: str, device: str, box: Box) -> str:
    """It has the shape of `device`, which is the thing itself or the first of a stack."""
    if isinstance(diagram, PhysicalDiagram):
        rings = (numbers(points.round().ravel().tolist()) for points in diagram.outline_of(name))
        return f'<path d="{"".join(f"M{ring}z" for ring in rings)}"/>'
    topology, theme = diagram.scene.topology, diagram.style.theme
    kind = topology.kind(device) if device in topology.index else Kind.GPU
    return "".join(SvgWriter().elements([outline(kind, box.grown(_RIM_PX), theme.text, theme)]))


def _links(diagram: Diagram) -> Iterator[_Target]:
    if isinstance(diagram, LogicalDiagram):
        scene = diagram.scene
        for figure, strokes, first_lane in zip(scene.figures, diagram.edge_strokes, scene.first_lanes, strict=True):
            for edge, paths in _bundles(strokes):
                yield _Target(EdgeRef(figure, edge, first_lane + 2 * edge), paths, ends=figure.ends_of(edge))
    for strokes in diagram.strokes:
        for index, paths in _bundles(strokes):
            bundle = strokes.bundles.all[index]
            yield _Target(bundle, paths, ends=(bundle.a, bundle.b))


def _bundles(strokes: LinkStrokes) -> Iterator[tuple[int, str]]:
    """The paths are written as the drawing has them, so the store holds them only once."""
    order = np.argsort(strokes.bundle, kind="stable")
    bundles, firsts = np.unique(strokes.bundle[order], return_index=True)
    for bundle, rows in zip(bundles.tolist(), np.split(order, firsts[1:]), strict=False):
        paths = "".join(f'<path d="{cubic_path(cubic)}"/>' for cubic in strokes.cubics[rows])
        yield bundle, f'<g data-width="{strokes.widths[rows].max():.1f}">{paths}</g>'
