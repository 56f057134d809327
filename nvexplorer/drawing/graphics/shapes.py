"""The few shapes that every picture is made of, in pixels. Colours are `#rrggbb`; an empty one draws nothing."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from itertools import groupby

import numpy as np

from nvexplorer.document.images import StoredImage
from nvexplorer.drawing.graphics.geometry import Box
from nvexplorer.support.arrays import Floats

DASH = (3.0, 2.5)  # in stroke widths
CAP_HEIGHT = 0.727  # of Inter, in font sizes


class Anchor(StrEnum):
    START = "start"
    MIDDLE = "middle"
    END = "end"

    @property
    def share_before(self) -> float:
        """How much of a thing's width lies to the left of its anchor."""
        return 0.0 if self is Anchor.START else 0.5 if self is Anchor.MIDDLE else 1.0


class Mark(StrEnum):
    DOT = "dot"
    COMET = "comet"
    ARROW = "arrow"


class PagePart(StrEnum):
    """The parts of a page that an export can leave out."""

    HEADING = "heading"
    FOOTER = "footer"
    LEGEND = "legend"
    STRIP = "strip"


@dataclass(frozen=True, slots=True)
class _IdRef:
    id: str

    def __str__(self) -> str:
        return self.id


class DeviceRef(_IdRef):
    """A device of the topology."""


class GroupRef(_IdRef):
    """A group of the topology, or a bay of nodes that only the layout knows."""


@dataclass(frozen=True, slots=True)
class StackRef(_IdRef):
    """Like switches that are drawn as one box."""

    members: tuple[str, ...]


class ElementRef(_IdRef):
    """An element of a page, such as its title."""


class NoteRef(_IdRef):
    """An annotation of the document."""


@dataclass(frozen=True, slots=True)
class LinkRef:
    """Links of the topology, by index, between the boxes `a` and `b`. `b` is empty if they leave the diagram."""

    a: str
    b: str
    links: tuple[int, ...]

    def __str__(self) -> str:
        """Hyphens within an id are doubled, so that the single one parts the two ends."""
        return "-".join(end.replace("-", "--") for end in (self.a, self.b or "out"))


Ref = DeviceRef | GroupRef | StackRef | NoteRef | LinkRef  # what a shape stands for; `str` gives its name in an export


@dataclass(frozen=True, slots=True)
class Rect:
    box: Box
    radius: float = 0.0
    fill: str = ""
    stroke: str = ""
    width: float = 1.0
    opacity: float = 1.0
    dashed: bool = False


@dataclass(frozen=True, slots=True)
class Text:
    """One line, measured: `box` is as wide as the text and as high as its font size, centred on the capitals."""

    text: str
    box: Box
    colour: str
    weight: int = 400
    anchor: Anchor = Anchor.START
    font: str = ""  # a family; empty for Inter

    @property
    def size(self) -> float:
        return self.box.height

    @property
    def baseline(self) -> float:
        return self.box.y + self.size * CAP_HEIGHT / 2


@dataclass(frozen=True, slots=True, eq=False)
class Curves:
    """Separate cubic strokes of one look, shaped (curves, 4, 2). `refs` says which links each stands for."""

    cubics: Floats
    colour: str
    width: float
    opacity: float = 1.0
    dashed: bool = False
    refs: Sequence[LinkRef] = ()
    dash: tuple[float, ...] = DASH  # if dashed: the lengths of dashes and gaps in turn

    def runs(self) -> Iterator[tuple[LinkRef | None, list[int]]]:
        """The rows of `cubics`, with neighbours that stand for the same links put together."""
        for ref, rows in groupby(range(len(self.cubics)), lambda row: self.refs[row] if self.refs else None):
            yield ref, list(rows)


@dataclass(frozen=True, slots=True, eq=False)
class Polyline:
    """Closed if it is filled."""

    points: Floats
    stroke: str = ""
    width: float = 1.0
    fill: str = ""
    opacity: float = 1.0
    dashed: bool = False


@dataclass(frozen=True, slots=True, eq=False)
class Marks:
    """Many small marks of one look, each heading along its angle in radians."""

    points: Floats
    angles: Floats
    mark: Mark
    radius: float
    colour: str
    opacity: float = 1.0

    def outlines(self) -> Floats:
        """Each mark as a polygon, shaped (marks, corners, 2)."""
        corners = mark_outline(self.mark) * self.radius
        turned = (corners[:, 0] + 1j * corners[:, 1]) * np.exp(1j * self.angles)[:, None]
        return np.asarray(self.points[:, None] + np.stack([turned.real, turned.imag], axis=2))


@dataclass(frozen=True, slots=True)
class Ramp:
    """A bar shaded from left to right through (share, colour) stops."""

    box: Box
    stops: tuple[tuple[float, str], ...]


@dataclass(frozen=True, slots=True)
class Image:
    """An image stretched over `box`. `description` is its alt text."""

    box: Box
    image: StoredImage
    description: str = ""
    opacity: float = 1.0

    @classmethod
    def fitted(cls, image: StoredImage, room: Box, description: str = "", anchor: Anchor = Anchor.MIDDLE) -> "Image":
        """As large as `room` allows in its own proportions."""
        width = min(room.width, room.height * image.aspect)
        left, height = room.left + (room.width - width) * anchor.share_before, width / image.aspect
        return cls(Box(left, room.y - height / 2, width, height), image, description)


@dataclass(frozen=True, slots=True)
class Named:
    """Shapes that belong together, and stay together in exports. Those of one thing are named by its reference."""

    name: Ref | ElementRef | PagePart | str
    shapes: Sequence["Shape"]
    opacity: float = 1.0
    clip: Box | None = None


Shape = Rect | Text | Curves | Polyline | Marks | Ramp | Image | Named


def mark_outline(mark: Mark) -> Floats:
    """A mark of radius 1 that heads to the right."""
    if mark is Mark.ARROW:
        return np.array([(1.7, 0), (-1.3, 1.15), (-0.6, 0), (-1.3, -1.15)])
    turn = np.linspace(-1.75, 1.75, 9) if mark is Mark.COMET else np.linspace(0, 2 * np.pi, 10, endpoint=False)
    head = np.stack([np.cos(turn), np.sin(turn)], axis=1)
    return np.vstack([head, [(-6.0, 0.0)]]) if mark is Mark.COMET else head


def flattened(shapes: Iterable[Shape]) -> Iterator[Shape]:
    """Every shape but the groups, in the order of painting."""
    for shape in shapes:
        if isinstance(shape, Named):
            yield from flattened(shape.shapes)
        else:
            yield shape
