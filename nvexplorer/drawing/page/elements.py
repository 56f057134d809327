"""What is on a page, for whatever needs more than its shapes: the editor, a deck's placeholders, a screen reader."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import NamedTuple

from nvexplorer.document.slides import Part
from nvexplorer.document.slides.markup import Run
from nvexplorer.drawing.graphics.geometry import Box
from nvexplorer.drawing.graphics.shapes import Anchor, ElementRef, Named, Shape

BULLET_INDENT_EMS = 1.1  # from a bullet to its words, and from one level to the next


class Role(StrEnum):
    TITLE = "title"
    CAPTION = "caption"
    EYEBROW = "eyebrow"
    BODY = "body"
    FIGURE = "figure"  # a big one: its paragraphs are its value and its label
    DIAGRAM = "diagram"
    CHART = "chart"
    IMAGE = "image"
    FURNITURE = "furniture"  # the other automatic parts


@dataclass(frozen=True)
class SetParagraph:
    """Its blanks are filled in, and its lengths are pixels. Emphasis is bold, in the theme's accent."""

    runs: Sequence[Run]
    level: int
    size: float
    weight: int
    colour: str
    line_height: float
    space_before: float
    is_right_to_left: bool

    @property
    def text(self) -> str:
        return "".join(run.text for run in self.runs)


@dataclass(frozen=True, eq=False)
class PageElement:
    """`box` is its room, and `ink` the part of that which its lines take. `source` is its text as one would type it.

    `shapes` are among the page's fixed ones. Text `is_cramped` if it had to be set too small for the back row.
    """

    id: str
    role: Role
    box: Box
    shapes: Sequence[Shape] = ()
    paragraphs: Sequence[SetParagraph] = ()
    source: str = ""
    ink: Box = Box(0, 0, 0, 0)  # noqa: RUF009
    anchor: Anchor = Anchor.START
    description: str = ""
    is_cramped: bool = False

    @property
    def text(self) -> str:
        return "\n".join(paragraph.text for paragraph in self.paragraphs)

    @property
    def named(self) -> Named:
        return Named(ElementRef(str(self.id)), self.shapes)

    @property
    def snug(self) -> "PageElement":
        """With a box no higher than its lines."""
        return replace(self, box=self.box._replace(top=self.ink.top, height=self.ink.height))


class Slot(NamedTuple):
    """A place in a slide's layout: one of its numbered slots, or that of a `part`. Only the editor shows `prompt`."""

    number: int | None
    part: Part | None
    box: Box
    prompt: str
    is_empty: bool
