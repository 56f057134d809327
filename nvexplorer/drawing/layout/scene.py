"""A document laid out: one level for the whole machine, and a level inside each node, built when first looked at."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from nvexplorer.document.look import Detail, Layer
from nvexplorer.document.model import Document, View
from nvexplorer.drawing.graphics.geometry import Box, Camera
from nvexplorer.drawing.layout.arrangement import Container
from nvexplorer.drawing.layout.compose import default_view, views_of, whole
from nvexplorer.drawing.layout.layers import Excerpt, default_layers
from nvexplorer.drawing.layout.level import Level
from nvexplorer.hardware.topology import Topology
from nvexplorer.support.caching import cached_property

OPEN_NODE_PX = 400.0  # a node narrower than this on screen is drawn closed


def laid_out(document: Document) -> Document:
    """Work out a large machine's layout now, on a worker's thread, so that showing it takes no time."""
    Scene.of(document).level.bundles  # noqa: B018  (cached with the topology)
    topology = document.topology
    topology.rails, topology.nodes, topology.links_at  # noqa: B018  (the panels ask for them)
    return document


class VisibleLevel(NamedTuple):
    """A level on screen. `opened` names those of its containers whose own levels are drawn."""

    level: Level
    camera: Camera
    opened: frozenset[str]


@dataclass(frozen=True, eq=False)
class Scene:
    document: Document
    view: View
    layers: frozenset[Layer]
    detail: Detail = Detail.FULL
    excerpt: Excerpt | None = None  # by default, the whole machine
    frame: tuple[float, float] | None = None  # a small size in pixels, to draw the devices closer together for
    for_data: bool = False  # with room for buffers

    @classmethod
    def of(
        cls,
        document: Document,
        layers: frozenset[Layer] | None = None,
        view: View | None = None,
        detail: Detail = Detail.FULL,
    ) -> "Scene":
        """The view is the one asked for, or else the document's, or else the one that suits the layers."""
        topology = document.topology
        layers = default_layers(topology) if layers is None else layers
        view = view or document.view
        # A view in which the user has placed things stays, even if the wiring would no longer suggest it.
        kept = view is not None and (
            view in views_of(topology) or (view in (View.FABRIC, View.BLOCK) and view in document.positions)
        )
        return cls(document, view if view and kept else default_view(topology, layers), layers, detail)

    @property
    def topology(self) -> Topology:
        return self.document.topology

    @cached_property
    def level(self) -> Level:
        return Level(
            self.document,
            self.view,
            self.layers,
            Container("", self.excerpt.members) if self.excerpt and self.excerpt.members else whole(self.topology),
            self.document.collapsed,
            self.detail,
            self.excerpt,
            self.frame,
            self.for_data,
        )

    @cached_property
    def bounds(self) -> Box:
        notes = [
            Box.spanning(note.start, note.end).grown(16) for note in self.document.annotations if note.view is self.view
        ]
        return Box.around([self.level.bounds, *notes])

    def visible(self, camera: Camera, viewport: Box) -> list[VisibleLevel]:
        """The levels that show in a viewport, outermost first."""
        return list(_visible(self.level, camera, viewport))

    def locate(self, name: str) -> Box | None:
        """Where a device or group lies in the units of the outermost level, however deep it is nested."""
        level, camera = self.level, Camera()
        first = next(iter(self.topology.devices_in(name)), None)
        while True:
            outline = level.outlines.get(name)
            if (
                box := level.boxes.get(name)
                or next((stack.box for stack in level.stacks.values() if name in stack.members), None)
                or (outline and outline.box)
                or level.all_boxes.get(name)
            ):
                return camera.box(box)
            enclosing = next(
                (box for box in level.arrangement.containers if box in level.boxes and first in level.devices_in(box)),
                None,
            )
            if enclosing is None:
                return None if level is self.level else camera.box(level.bounds)
            camera = Camera.fitting(level.inner(enclosing).bounds, camera.box(level.boxes[enclosing]))
            level = level.inner(enclosing)


def _visible(level: Level, camera: Camera, viewport: Box) -> Iterator[VisibleLevel]:
    level = level.seen_at(camera.scale)
    opened = {}
    for name, container in level.arrangement.containers.items():
        box = camera.box(level.boxes[name]) if name in level.boxes else None
        if (
            box
            and box.overlaps(viewport)
            and name not in level.closed
            and box.width >= (40 if container.is_bay else OPEN_NODE_PX)
        ):
            opened[name] = box
    yield VisibleLevel(level, camera, frozenset(opened))
    for name, box in opened.items():
        inner = level.inner(name)
        yield from _visible(inner, Camera.fitting(inner.bounds, box), viewport)
