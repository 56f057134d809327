"""What annotations say once their blanks are filled. A callout has some of its own, about what it points at."""

import re
from collections import defaultdict

import numpy as np

from nvexplorer.document.model import Pin
from nvexplorer.drawing.diagram.callouts import pin_name
from nvexplorer.drawing.diagram.playback import Playback
from nvexplorer.drawing.graphics.shapes import DeviceRef, GroupRef, StackRef
from nvexplorer.drawing.layout.bundles import Bundle
from nvexplorer.drawing.layout.scene import Scene
from nvexplorer.drawing.logical.scene import LogicalScene
from nvexplorer.drawing.page.blanks import NO_VALUE, filled, put_off
from nvexplorer.drawing.page.quantities import outcome_of
from nvexplorer.drawing.page.tips import Thing, tip_text
from nvexplorer.engine.outcome import Outcome
from nvexplorer.engine.traffic import Traffic
from nvexplorer.hardware.topology import Topology
from nvexplorer.support.units import format_percent, format_rate

CARD = "{card}"
_OWN_BLANK = re.compile(r"\{(card|name|capacity|load)\}")
_MOST_SEGMENTS = 64


def sayings(scene: Scene, outcome: Outcome | None, playback: Playback | None, at_once: bool) -> dict[str, str]:
    """By id, for those that have blanks. Without an outcome, the traffic's figures are left open."""
    document, said = scene.document, {}

    def run(topology: Topology, traffic: Traffic) -> Outcome:
        if outcome is None:
            raise LookupError
        return (
            outcome if topology is document.topology and traffic == document.traffic else outcome_of(topology, traffic)
        )

    for note in document.annotations:
        if "{" in note.text and note.view in (None, scene.view):
            text = filled(put_off(note.text) if at_once else note.text, document, run)
            said[note.id] = _about(text, note.pin, scene, playback) if note.pin else text
    return said


def _about(text: str, pin: Pin, scene: Scene, playback: Playback | None) -> str:
    topology, lanes = scene.topology, _lanes(scene.topology, pin)
    capacities = topology.capacity_bytes_per_s[[lane // 2 for lane in lanes]]
    both_ways = [*lanes, *(lane ^ 1 for lane in lanes)]
    time_s = _busiest_s(playback, both_ways) if playback else 0.0

    def fill(blank: re.Match[str]) -> str:
        if blank[1] == "name":
            return pin_name(topology, pin)
        if blank[1] == "capacity":
            return format_rate(capacities.sum())
        if blank[1] == "card":
            tips = [tip_text(topology, thing, playback, time_s) for thing in _things(scene, pin, lanes)]
            return "\n".join(tips) or f"{pin_name(topology, pin)}\nNo direct link"
        if not playback or not lanes:
            return NO_VALUE
        return format_percent(playback.timeline.loads(playback.timeline.segment_at(time_s))[both_ways].max())

    return _OWN_BLANK.sub(fill, text)


def _lanes(topology: Topology, pin: Pin) -> list[int]:
    """Away from the pin's first end: on its links, or else on all that leave it."""
    near = {device for name in pin.on for device in topology.devices_in(name)}
    links = pin.links(topology) if pin.to else sorted({index for name in near for index in topology.links_at[name]})
    ends = ((index, topology.links[index].a in near, topology.links[index].b in near) for index in links)
    return [2 * index + has_b for index, has_a, has_b in ends if has_a != has_b]


def _busiest_s(playback: Playback, lanes: list[int]) -> float:
    """When some lanes carry the most, among the run's longest stretches. A card that flickered could not be read."""
    timeline = playback.timeline
    segments = np.argsort(-np.diff(timeline.times_s), kind="stable")[:_MOST_SEGMENTS].tolist()
    best = max(segments, key=lambda segment: timeline.rates_bytes_per_s(segment)[lanes].sum(), default=0)
    return float(timeline.times_s[best : best + 2].mean())


def _things(scene: Scene, pin: Pin, lanes: list[int]) -> list[Thing]:
    topology = scene.topology
    if not pin.to:
        if pin.on[1:] and topology.index.keys() >= set(pin.on) and len({topology.device(n).part for n in pin.on}) == 1:
            return [StackRef("", pin.on)]
        return [DeviceRef(name) if name in topology.index else GroupRef(name) for name in pin.on[:3]]
    if not lanes and isinstance(scene, LogicalScene):
        return [edge] if (edge := scene.edge_between(pin.on[0], pin.to[0])) else []
    by_type = defaultdict(list)
    for lane in lanes:
        by_type[topology.links[lane // 2].type].append(lane)
    a, b = (end[0] if len(end) == 1 else "several" for end in (pin.on, pin.to))
    return [Bundle.of(topology, a, b, its_lanes) for its_lanes in by_type.values()]
