"""A page is what gets exported or presented: fixed shapes, and diagrams whose traffic runs on one clock."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache

from msgspec import structs

from nvexplorer.document.slides import SlideLayout
from nvexplorer.drawing.diagram.beyond import Fan
from nvexplorer.drawing.diagram.diagram import Diagram, Moving
from nvexplorer.drawing.diagram.dots import Flow
from nvexplorer.drawing.diagram.overlay import Focus, Overlay
from nvexplorer.drawing.diagram.playback import LOOP_S, Playback
from nvexplorer.drawing.graphics.geometry import Box, Camera
from nvexplorer.drawing.graphics.shapes import Named, Shape
from nvexplorer.drawing.graphics.style import Style
from nvexplorer.drawing.graphics.theme import Theme, mix
from nvexplorer.drawing.layout.scene import Scene
from nvexplorer.drawing.logical.diagram import LogicalDiagram
from nvexplorer.drawing.logical.scene import LogicalScene
from nvexplorer.drawing.page.elements import PageElement, Slot
from nvexplorer.drawing.physical.diagram import PhysicalDiagram
from nvexplorer.drawing.physical.scene import PhysicalScene
from nvexplorer.support.collector import collector_paused

SLIDE = (1920.0, 1080.0)
_LARGEST_SCALE = 1.3  # a small machine is not blown up beyond this
_FADED_SHARE, _FADED_DEVICE_SHARE, _FADED_LOAD_SHARE = 0.45, 0.6, 0.2  # of the full colour


@dataclass(frozen=True, eq=False)
class Panel:
    """A diagram in a `viewport` of a page. It shows `subject`, in the scene's units, or else the whole scene."""

    scene: Scene
    viewport: Box
    playback: Playback | None = None
    overlay: Overlay = field(default_factory=Overlay)
    subject: Box | None = None
    only: Focus | None = None
    px_per_byte: float | None = None
    captioned: bool = True
    faded: bool = False  # in paler colours, under a highlighted part
    weight: float | None = None  # of its strokes, as a multiple of the standard scale; by default, what fits
    margins: tuple[float, float] = (0.0, 0.0)  # kept free above and below, and on the right, for labels on leaders
    cleared: tuple[float, float, float, float] = (0, 0, 0, 0)  # for callouts: left, top, right and bottom
    without: Focus | None = None  # a part that is left out, and keeps its room
    element: str = ""  # on a slide, the id of the element that it belongs to
    is_close_up: bool = False  # of some devices alone, whose links fan out to its edges

    @property
    def clip(self) -> Box | None:
        """A panel that shows only a region is cut off at its edge. Otherwise strokes and badges may overhang it."""
        return self.viewport if self.subject else None

    @property
    def camera(self) -> Camera:
        room = self.viewport.padded(*(-side for side in self.cleared))
        if self.subject:
            return Camera.fitting(self.subject, room)
        room = room.grown(-4).grown(0, -self.margins[0]).padded(right=-self.margins[1])
        return Camera.fitting(self.scene.bounds, room, _LARGEST_SCALE)

    def overlay_at(self, time_s: float) -> Overlay:
        return self.playback.overlay(time_s, self.overlay) if self.playback else self.overlay

    def diagram(self, style: Style, time_s: float) -> Diagram:
        style, overlay = replace(style, theme=_faded(style.theme)) if self.faded else style, self.overlay_at(time_s)
        return diagram_class(self.scene)(
            self.scene,
            self.camera,
            self.viewport,
            style,
            overlay,
            self.only,
            self.without,
            captioned=self.captioned,
            given_weight=self.weight,
            clipped=self.subject is not None,
            fan=Fan(self.camera.inverse().box(self.viewport)) if self.is_close_up else None,
        )

    def flow(self, time_s: float) -> Flow | None:
        return self.playback.flow(time_s, self.px_per_byte) if self.playback else None

    def moving(self, diagram: Diagram, time_s: float, still: bool = False) -> Moving:
        """`diagram` is this panel's at any moment, since its geometry does not change."""
        return self.playback.moving(diagram, time_s, still, self.px_per_byte) if self.playback else Moving()

    @collector_paused()
    def shapes(self, style: Style, time_s: float, still: bool = True) -> Shape:
        diagram = self.diagram(style, time_s)
        return Named("diagram", diagram.shapes(self.moving(diagram, time_s, still)), clip=self.clip)


@dataclass(frozen=True, eq=False)
class Page:
    """`time_s` is the simulated moment that a still picture shows.

    `moving` gives the few shapes that change with simulated time, which lie over the fixed ones.
    """

    width: float
    height: float
    style: Style
    fixed: Sequence[Shape]
    panels: Sequence[Panel] = ()
    time_s: float = 0.0
    title: str = ""
    notes: str = ""
    moving: Callable[[float], Sequence[Shape]] | None = None
    elements: Sequence[PageElement] = ()  # in reading order
    slots: Sequence[Slot] = ()
    layout: SlideLayout | None = None
    description: str = ""  # a sentence or two, for those who cannot see it

    @property
    def duration_s(self) -> float:
        """The simulated time that the slowest panel's traffic takes."""
        return max((panel.playback.duration_s for panel in self.panels if panel.playback), default=0.0)

    @property
    def loop_s(self) -> float:
        """How long a run takes to watch at normal speed."""
        return max((panel.playback.loop_s for panel in self.panels if panel.playback), default=LOOP_S)

    @property
    def rest_s(self) -> float:
        """How long the end of a run stays up."""
        return max((panel.playback.rest_s for panel in self.panels if panel.playback), default=0.0)

    @property
    def running_share(self) -> float:
        """The share of a loop that comes before the rest."""
        return self.loop_s / (self.loop_s + self.rest_s)

    def shapes(self, time_s: float | None = None, still: bool = True) -> list[Shape]:
        at_s = self.time_s if time_s is None else time_s
        panels = (panel.shapes(self.style, at_s, still) for panel in self.panels)
        return [*panels, *self.fixed, *(self.moving(at_s) if self.moving else ())]


def diagram_class(scene: Scene) -> type[Diagram]:
    if isinstance(scene, PhysicalScene):
        return PhysicalDiagram
    return LogicalDiagram if isinstance(scene, LogicalScene) else Diagram


def on_one_scale(panels: Sequence[Panel], style: Style) -> list[Panel]:
    """Panels in which equal rates are equally wide."""
    weight = min(panel.diagram(style, 0.0).weight for panel in panels)
    return [replace(panel, weight=weight) for panel in panels]


def page_size(width_px: int, height_px: int) -> tuple[float, float]:
    """The size at which to lay out a picture: its own shape, just large enough to hold a 1080p slide."""
    scale = min(width_px / SLIDE[0], height_px / SLIDE[1])
    return width_px / scale, height_px / scale


@cache
def _faded(theme: Theme) -> Theme:
    """Paler colours rather than a veil, so that a picture with no background stays without one."""
    return structs.replace(
        theme,
        dot=theme.tint(theme.dot, _FADED_SHARE),
        load=tuple(
            mix(theme.load[0], colour, _FADED_LOAD_SHARE) for colour in theme.load
        ),  # idle links must stay in sight
        series=tuple(theme.tint(colour, _FADED_SHARE) for colour in theme.series),
        devices={kind: theme.tint(colour, _FADED_DEVICE_SHARE) for kind, colour in theme.devices.items()},
    )
