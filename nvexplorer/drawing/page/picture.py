"""Turns a look, a document and an outcome into a picture. The fields of a `Look` take effect here."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from nvexplorer.analysis.facts.summary import coherent_regions
from nvexplorer.document.look import Colouring, Detail, Look
from nvexplorer.document.model import Document, View
from nvexplorer.drawing.data.playback import DataPlayback
from nvexplorer.drawing.diagram.callouts import shows_pinned
from nvexplorer.drawing.diagram.overlay import Focus, Overlay, Region, RegionKind
from nvexplorer.drawing.diagram.playback import Playback
from nvexplorer.drawing.graphics.geometry import Box, Camera
from nvexplorer.drawing.layout.layers import default_layers, without_idle
from nvexplorer.drawing.layout.regions import close_up
from nvexplorer.drawing.layout.scene import Scene
from nvexplorer.drawing.logical.scene import LogicalScene
from nvexplorer.drawing.page import words
from nvexplorer.drawing.page.page import SLIDE, Panel
from nvexplorer.drawing.page.sayings import sayings
from nvexplorer.drawing.physical.scene import PhysicalScene
from nvexplorer.engine.outcome import Outcome
from nvexplorer.hardware.topology import Topology
from nvexplorer.support.errors import InputError
from nvexplorer.support.units import format_time

_SMALL_FRAME_PX = 900.0
_LEAST_ZOOM = 1.4  # less would only cut the neighbours in half


@dataclass(frozen=True, eq=False)
class Picture:
    """A machine and its traffic, ready to be put on a canvas or a page. A still shows the moment `time_s`."""

    panel: Panel
    look: Look = field(default_factory=Look)

    @property
    def time_s(self) -> float:
        playback, look = self.panel.playback, self.look
        if playback is None:
            return 0.0
        if isinstance(playback, DataPlayback) and look.step is not None:
            return playback.steps[min(look.step, len(playback.steps) - 1)].time_s
        return playback.still_time_s if look.moment is None else look.moment * playback.duration_s

    @property
    def highlight(self) -> Focus:
        """Highlighted devices bring their links with them, unless links are named too."""
        topology, pairs = self.panel.scene.topology, set(map(frozenset, self.look.highlighted_links))
        links = [index for index, link in enumerate(topology.links) if {link.a, link.b} in pairs] if pairs else None
        return Focus.on(topology, topology.index.keys() & self.look.highlighted_devices, links)

    @property
    def caption(self) -> str:
        """The traffic and its result."""
        playback = self.panel.playback
        return words.traffic(playback) if playback and not self.look.concealed else self.untimed_caption

    @property
    def untimed_caption(self) -> str:
        """For a page that gives the `result` elsewhere."""
        playback = self.panel.playback
        with_rate = not (self.look.concealed or isinstance(playback, DataPlayback))
        return words.traffic(playback, with_time=False, with_rate=with_rate) if playback else ""

    @property
    def result(self) -> str:
        """The time that the traffic takes."""
        playback = self.panel.playback
        return "" if playback is None else "?" if self.look.concealed else format_time(playback.duration_s)

    def panels(self, viewport: Box) -> list[Panel]:
        """For a page: the panel, or else a faded one under its highlighted part."""
        panel = replace(self.panel, viewport=viewport, scene=self._scene_for(viewport))
        if self.look.zoomed_to and not isinstance(panel.scene, LogicalScene | PhysicalScene):
            panel = _zoomed(panel, self.look.zoomed_to)
        if panel.only or not (highlight := self.highlight):
            return [panel]
        hidden, notes = panel.without or Focus(), panel.scene.document.annotations
        pinned = {n.id for n in notes if n.pins and shows_pinned(n, panel.scene.topology, hidden)}  # they go on top
        under = replace(hidden, devices=hidden.devices | pinned) or None
        return [
            replace(panel, faded=True, without=under),
            replace(panel, only=replace(highlight, devices=highlight.devices | pinned)),
        ]

    def _scene_for(self, viewport: Box) -> Scene:
        """In a small frame the picture is simple, and its devices stand closer unless the user has placed anything."""
        scene, document = self.panel.scene, self.panel.scene.document
        has_notes = any(note.view is scene.view for note in document.annotations)
        if isinstance(scene, LogicalScene | PhysicalScene) and not self.panel.subject and not has_notes:
            return replace(scene, frame=(viewport.width - 8, viewport.height - 8))
        if (viewport.width >= _SMALL_FRAME_PX and not scene.for_data) or self.panel.subject:
            return scene
        shares_bands = self.look.colouring is not Colouring.LOAD  # rings and jobs need a stroke each
        is_placed = scene.view in document.positions or has_notes
        detail = self.look.detail or (scene.detail if shares_bands else Detail.SIMPLE)
        return replace(scene, detail=detail, frame=None if is_placed else (viewport.width, viewport.height))


def make_picture(
    look: Look, document: Document, outcome: Outcome | None, marks: Overlay | None = None, at_once: bool = False
) -> Picture:
    """With no outcome, the wiring alone. `marks` is what others add to the diagram, such as findings.

    A picture wanted `at_once` has an ellipsis for each figure in an annotation that needs another run of the engine.
    """
    topology = document.topology
    in_use = default_layers(topology, outcome.timeline.total_bytes if outcome else None)
    layers = in_use.union(look.shown_layers).difference(look.hidden_layers)
    scene = Scene.of(document, layers, look.view, look.detail or (Detail.SIMPLE if look.shows_data else Detail.FULL))
    scene = replace(scene, for_data=look.shows_data)
    if look.hide_idle and outcome and outcome.timeline.total_bytes.any():
        scene = replace(scene, excerpt=without_idle(topology, outcome.timeline.total_bytes))
    if scene.view is View.PHYSICAL:
        scene = PhysicalScene.like(scene, look)
    if outcome and (look.view or document.view) is View.LOGICAL:
        gpu, job, _ = _followed(look, topology, outcome)
        scene = LogicalScene.over(scene, outcome, job, look.ring or 0, gpu)
        outcome = scene.with_edges(outcome)
    playback = _playback(look, topology, outcome) if outcome else None
    said = sayings(scene, None, None, at_once) if look.concealed else sayings(scene, outcome, playback, at_once)
    panel = Panel(
        scene,
        Box(0, 0, *SLIDE),
        playback,
        replace(marks or Overlay(), regions=_regions(look, topology), said=said),
        Box.spanning(*look.camera) if look.camera else None,
        without=_hidden(look, scene),
    )
    return Picture(panel, look)


def _hidden(look: Look, scene: Scene) -> Focus | None:
    """An algorithm's figure stays whole: a ring that lacked some GPUs would read as a shorter one."""
    topology = scene.topology
    devices = set() if isinstance(scene, LogicalScene) else _devices_of(look.hidden_parts, topology)
    names = devices | _groups_within(devices, topology) | set(look.hidden_annotations)
    return Focus(frozenset(names), Focus.on(topology, devices).links) or None


def _zoomed(panel: Panel, names: Sequence[str]) -> Panel:
    """The camera on some devices and groups. All else is left out, but for their links and where those lead."""
    topology, hidden = panel.scene.topology, panel.without or Focus()
    inside = _devices_of(names, topology)
    kept = Focus.on(topology, inside)
    try:
        subject = close_up(
            panel.scene, [name for name in names if _devices_of([name], topology)], kept.devices - inside
        )
    except InputError:
        return panel
    others = {*topology.index, *topology.group_by_id} - kept.devices - _groups_within(set(kept.devices), topology)
    without = Focus(hidden.devices | others, hidden.links | frozenset(range(len(topology.links))) - kept.links)
    if Camera.fitting(subject, panel.viewport).scale < _LEAST_ZOOM * replace(panel, subject=None).camera.scale:
        return replace(panel, without=without)
    return replace(panel, subject=subject, without=without, weight=None, is_close_up=True)


def _devices_of(names: Sequence[str], topology: Topology) -> set[str]:
    return {device for name in names for device in topology.devices_in(name) if device in topology.index}


def _groups_within(devices: set[str], topology: Topology) -> set[str]:
    around = {group.id for device in devices for group in topology.ancestors(device)}
    return {name for name in around if devices.issuperset(topology.devices_in(name))}


def _playback(look: Look, topology: Topology, outcome: Outcome) -> Playback:
    gpu, job, ring = _followed(look, topology, outcome)
    if look.shows_data:
        colouring = Colouring.JOB if outcome.results[1:] else look.colouring
        return DataPlayback(
            outcome, colouring, topology=topology, lead=job, channel=ring, chunk=look.chunk, followed=gpu
        )
    is_about_rings = ring is not None or look.colouring is Colouring.RING
    return Playback(outcome, look.colouring, gpu, job if is_about_rings else None, ring)


def _followed(look: Look, topology: Topology, outcome: Outcome) -> tuple[str | None, int, int | None]:
    """The look's GPU, job and ring, as far as they exist."""
    job = min(look.job, len(outcome.results) - 1)
    ring = look.ring if (look.ring or 0) < len(outcome.results[job].rings) else None
    return look.followed_gpu if look.followed_gpu in topology.index else None, job, ring


def _regions(look: Look, topology: Topology) -> tuple[Region, ...]:
    regions = []
    if look.outline_domains:
        regions += [Region(RegionKind.DOMAIN, domain) for domain in topology.domains if len(domain) > 1]
    if look.outline_coherence:
        regions += [Region(RegionKind.COHERENT, devices) for devices in coherent_regions(topology)]
    return tuple(regions)
