"""What a frame of a transition is made of, and the two diagrams that it lies between."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Protocol

from nvexplorer.drawing.diagram.diagram import Diagram, Moving
from nvexplorer.drawing.graphics.geometry import Box, Camera, eased
from nvexplorer.drawing.graphics.shapes import Shape

OUT_S, IN_S = 0.1, 0.22  # old words go, and only then do new ones come
UNMOVED = Camera()
_OVERHANG = 12


@dataclass(frozen=True, eq=False)
class Layer:
    """Shapes that are moved by `shift`, faded, and then cut to `clip`.

    With a `box`, which holds them, they are the same object in every frame, so an image of them is worth keeping.
    `background` fills that box under them.
    """

    shapes: Sequence[Shape]
    box: Box | None = None
    opacity: float = 1.0
    shift: Camera = UNMOVED
    clip: Box | None = None
    background: str = ""
    is_wiring: bool = False  # many plain lines in motion, which a slow painter may draw roughly
    is_draft: bool = False  # as while the physical view is turned by hand


@dataclass(frozen=True, eq=False)
class End:
    """A diagram as it is seen before or after a move: `shift` is how far it has been panned since it was drawn."""

    diagram: Diagram
    moving: Moving = field(default_factory=Moving)
    shift: Camera = UNMOVED

    @property
    def camera(self) -> Camera:
        return self.diagram.camera.then(self.shift)

    @property
    def clip(self) -> Box | None:
        return self.diagram.viewport if self.diagram.clipped else None

    @property
    def box(self) -> Box:
        return self.diagram.viewport.grown(0 if self.diagram.clipped else _OVERHANG)

    @property
    def ink(self) -> Box:
        """Where it has anything drawn."""
        return self.diagram.viewport if self.diagram.clipped else self.camera.box(self.diagram.scene.bounds)

    def links(self, opacity: float = 1.0) -> Layer:
        """They hide what lies under them, unless they are only a highlighted part."""
        background = self.diagram.style.theme.background if self.diagram.only is None else ""
        return Layer(self.diagram.links, self.box, opacity, self.shift, self.clip, background)

    def dots(self, opacity: float = 1.0) -> Layer:
        return Layer(self.moving.dots, None, opacity, self.shift, self.clip)

    def above(self, opacity: float = 1.0) -> list[Layer]:
        """Devices, labels, and whatever moves over them."""
        return [
            Layer(self.diagram.devices, self.box, opacity, self.shift, self.clip),
            Layer(self.moving.over_devices, None, opacity, self.shift, self.clip),
        ]

    def whole(self, opacity: float = 1.0) -> list[Layer]:
        return [self.links(opacity), self.dots(opacity), *self.above(opacity)]


class Motion(Protocol):
    """A way from one diagram to another, without their labels and dots."""

    duration_s: float

    def at(self, share: float) -> tuple[list[Layer], list[Layer]]:
        """What lies under the dots, and what over them."""


def going(at_s: float) -> float:
    """The opacity of what is leaving."""
    return 1 - eased(at_s / OUT_S)


def coming(since_s: float) -> float:
    """The opacity of what is arriving. It starts briskly, so that its place is empty for no more than a blink."""
    return 1 - (1 - min(max(since_s / IN_S, 0.0), 1.0)) ** 2
