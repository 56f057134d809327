"""Words on links: what is down or slow, what a bundle holds, and what is only inferred."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nvexplorer.drawing.diagram.labels import Labels
from nvexplorer.drawing.diagram.strokes import DENSE_STROKES, LinkStrokes
from nvexplorer.drawing.graphics.shapes import Shape
from nvexplorer.drawing.graphics.style import Style
from nvexplorer.drawing.layout.bundles import Bundle
from nvexplorer.hardware.parts import Kind
from nvexplorer.hardware.topology import Topology
from nvexplorer.support.arrays import Floats
from nvexplorer.support.units import format_percent, format_rate

_MOST_BADGES, _MOST_CAPTIONS = 16, 8
_OUTERMOST = 4  # strokes on each side, of those that a caption could point at
_MIDDLE_SAMPLES = slice(4, -4, 2)


class Sort(NamedTuple):
    """Strokes that stand for the same thing: some links of one type."""

    type: str
    links: int
    inferred: bool
    is_hairline: bool

    def name(self, topology: Topology) -> str:
        name = topology.link_types[self.type].name
        return f"{self.links:,} × {name}" if self.links > 1 else name

    def bytes_per_s(self, topology: Topology) -> float:
        return topology.link_types[self.type].bytes_per_s * self.links


def sorts_of(levels: Sequence[LinkStrokes]) -> dict[Sort, list[Floats]]:
    """The sorts of stroke in view, each with points along its strokes, shaped (strokes, points, 2)."""
    sorts: dict[Sort, list[Floats]] = defaultdict(list)
    for strokes in levels:
        rows: dict[Sort, list[int]] = defaultdict(list)
        columns = strokes.bundle.tolist(), strokes.member.tolist(), (strokes.crowds > DENSE_STROKES).tolist()
        for row, (index, member, is_dense) in enumerate(zip(*columns, strict=True)):
            bundle = strokes.bundles.all[index]
            rows[Sort(bundle.type, bundle.count if member < 0 else 1, bundle.inferred, is_dense)].append(row)
        for sort, alike in rows.items():
            sorts[sort].append(strokes.samples[alike, _MIDDLE_SAMPLES])
    return sorts


def fault_badges(topology: Topology, levels: Sequence[LinkStrokes], style: Style, labels: Labels) -> list[Shape]:
    """One badge for each faulty bundle, or for each device if many of its bundles are faulty."""
    by_end: dict[str, list[tuple[Bundle, Floats]]] = defaultdict(list)
    for strokes in levels:
        for index in np.unique(strokes.bundle[strokes.health < 1]).tolist():
            bundle = strokes.bundles.all[index]
            if _needs_badge(topology, bundle, strokes.bundles.banded):
                faulty = (strokes.bundle == index) & (strokes.health < 1)
                by_end[bundle.a].append((bundle, strokes.samples[faulty, 2:-2].reshape(-1, 2)))
    batches = [
        batch for at_end in by_end.values() for batch in ([at_end] if len(at_end) > 2 else [[one] for one in at_end])
    ]

    shapes: list[Shape] = []
    for batch in batches[:_MOST_BADGES]:
        shares = [share for bundle, _ in batch for share in bundle.shares]
        colour = style.theme.fault if 0 in shares else style.theme.warning
        shapes += labels.badge(_fault_in_words(shares), np.concatenate([points for _, points in batch]), style, colour)
    return shapes


def _needs_badge(topology: Topology, bundle: Bundle, has_stacks: bool) -> bool:
    """A device that is down says so itself, and so does its stack, unless it is hidden in a closed group."""
    links = [topology.links[index] for index in bundle.links]
    down = {end for link in links for end in (link.a, link.b) if topology.device(end).down} - {bundle.a, bundle.b}
    stacked = (Kind.SWITCH, Kind.NETWORK_SWITCH) if has_stacks else ()
    return any(link.degraded for link in links) or any(topology.kind(name) not in stacked for name in down)


def _fault_in_words(shares: list[float]) -> str:
    down, slow = shares.count(0), [share for share in shares if 0 < share < 1]
    words = []
    if down:
        words.append(f"{down} of {len(shares)} down" if down < len(shares) else f"{down} down" if down > 1 else "down")
    if slow:
        words.append(f"{len(slow)} at {format_percent(min(slow))}" if shares[1:] else f"at {format_percent(slow[0])}")
    return ", ".join(words)


def captions(topology: Topology, levels: Sequence[LinkStrokes], style: Style, labels: Labels) -> list[Shape]:
    """One caption for each sort of stroke. Single links that are all alike need none, since the key names them."""
    sorts, shapes, said = sorts_of(levels), list[Shape](), set[tuple[str, ...]]()
    commonest = sorted(sorts, key=lambda sort: -sum(map(len, sorts[sort])))[:_MOST_CAPTIONS]
    parallel = {bundle.type for strokes in levels for bundle in strokes.bundles.all if bundle.count > 1}
    left_out = labels.left_out
    for sort in commonest:
        is_guess = topology.link_types[sort.type].rate_is_assumed
        rate = format_rate(sort.bytes_per_s(topology)) + " per link," * (sort.links == 1 and sort.type in parallel)
        rate += " each way" + ", assumed" * is_guess
        lines = (sort.name(topology), rate, *["inferred"] * (sort.inferred and not is_guess))
        if (sort.links > 1 or is_guess or sort.inferred or len(sorts) > 1) and lines not in said:
            said.add(lines)
            anchors = np.concatenate([_outermost(points) for points in sorts[sort]])
            shapes += labels.callout(lines, anchors, style)
    if len(sorts) == 1 and (commonest[0].links == 1 or commonest[0].is_hairline):
        labels.left_out = left_out  # not worth a margin
    return shapes


def _outermost(points: Floats) -> Floats:
    by_x = np.argsort(points[..., 0].mean(axis=1), kind="stable")
    return np.asarray(points[np.unique([*by_x[:_OUTERMOST], *by_x[-_OUTERMOST:]])].reshape(-1, 2))
