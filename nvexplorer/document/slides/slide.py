"""A slide, its elements, and the parts that it has without being asked."""

from dataclasses import dataclass, replace
from enum import StrEnum
from itertools import count
from typing import Annotated

from msgspec import Meta

from nvexplorer.document.build import Build
from nvexplorer.document.slides.contents import BigFigure, Content, Live, Photo, Plot
from nvexplorer.support.errors import InputError

LEAST_AREA_SHARE = 0.02

_Place = Annotated[float, Meta(ge=0, le=1)]
_Extent = Annotated[float, Meta(ge=LEAST_AREA_SHARE, le=1)]
Area = tuple[_Place, _Place, _Extent, _Extent]  # left, top, width and height, as shares of the page


class SlideLayout(StrEnum):
    TITLE = "title"
    SECTION = "section"
    WORDS = "words"
    DIAGRAM = "diagram"
    DIAGRAM_TEXT = "diagram_text"
    TWO = "two"
    CHART = "chart"
    CLOSING = "closing"

    @property
    def label(self) -> str:
        labels = {SlideLayout.DIAGRAM_TEXT: "Diagram with Text", SlideLayout.TWO: "Two Side by Side"}
        return labels.get(self, self.capitalize())

    @property
    def is_display(self) -> bool:
        """Whether its title is the main thing on it."""
        return self in (SlideLayout.TITLE, SlideLayout.SECTION, SlideLayout.CLOSING)


class Part(StrEnum):
    """What a slide shows by itself. Each is also the id of the element that rewords or moves it."""

    TITLE = "title"
    CAPTION = "caption"
    EYEBROW = "eyebrow"
    FACTS = "facts"
    RESULT = "result"
    WARNINGS = "warnings"
    TRAFFIC = "traffic"
    LEGEND = "legend"
    RACK = "rack"
    STRIP = "strip"
    FOOTER = "footer"
    LOGO = "logo"

    @property
    def label(self) -> str:
        labels = {Part.EYEBROW: "Line above the title", Part.TRAFFIC: "What is running", Part.RACK: "Rack in miniature"}
        return labels.get(self, self.capitalize())

    @property
    def is_worded(self) -> bool:
        return self not in (Part.WARNINGS, Part.LEGEND, Part.RACK, Part.STRIP, Part.LOGO)

    @property
    def is_movable(self) -> bool:
        return self.is_worded or self is Part.LOGO


_PARTS = {part.value: part for part in Part}
_STEMS = {str: "text", BigFigure: "figure", Live: "diagram", Plot: "plot", Photo: "image"}


@dataclass(frozen=True)
class Element:
    """It lies in its own `area`, or else in a `slot` of the layout: by default, the one that suits its content.

    Only a build sets `hidden` and `shown_paragraphs`. What they leave out keeps its room.
    """

    id: str
    content: Content = ""
    slot: int | None = None
    area: Area | None = None
    hidden: bool = False
    shown_paragraphs: int | None = None

    @property
    def part(self) -> Part | None:
        return _PARTS.get(self.id)

    @property
    def is_picture(self) -> bool:
        return isinstance(self.content, Live | Plot | Photo)


@dataclass(frozen=True)
class Slide:
    """A part is among the `elements` only if it is reworded or moved. `stop` is the slide's label on the strip."""

    layout: SlideLayout = SlideLayout.WORDS
    elements: tuple[Element, ...] = ()
    removed: frozenset[Part] = frozenset()
    builds: tuple[Build, ...] = ()
    notes: str = ""
    stop: str = ""

    @classmethod
    def of(
        cls, *contents: Content, layout: SlideLayout | None = None, notes: str = "", stop: str = "", **words: str
    ) -> "Slide":
        """`words` are those of its parts, such as `title`. By default the layout is the one that suits the contents."""
        slide = cls(notes=notes, stop=stop)
        for part, text in words.items():
            slide = slide.with_element(Element(Part(part).value, text))
        for content in contents:
            slide = slide.with_element(Element(slide.new_id(content), content))
        return replace(slide, layout=layout or slide.fitting_layout)

    @property
    def title(self) -> str:
        """As typed, and so empty if it is automatic."""
        return str(self.element(Part.TITLE).content)

    @property
    def added(self) -> tuple[Element, ...]:
        """The elements that are no automatic parts, from back to front."""
        return tuple(element for element in self.elements if not element.part)

    @property
    def lives(self) -> dict[str, Live]:
        return {element.id: element.content for element in self.elements if isinstance(element.content, Live)}

    @property
    def live(self) -> Live | None:
        """The first, which the automatic parts and the blanks are about."""
        return next(iter(self.lives.values()), None)

    @property
    def moment(self) -> float | None:
        """The share of the run at which it opens paused, if it does."""
        return self.live.look.moment if self.live else None

    @property
    def fitting_layout(self) -> SlideLayout:
        pictures = [element.content for element in self.added if element.is_picture]
        if len(pictures) != 1:
            return SlideLayout.TWO if pictures else SlideLayout.WORDS
        if len(self.added) > 1:
            return SlideLayout.DIAGRAM_TEXT
        is_chart = isinstance(pictures[0], Plot) or (isinstance(pictures[0], Live) and pictures[0].is_chart)
        return SlideLayout.CHART if is_chart else SlideLayout.DIAGRAM

    def has(self, element_id: str) -> bool:
        """A part counts unless it is removed."""
        is_part = element_id in _PARTS and element_id not in self.removed
        return is_part or any(element.id == element_id for element in self.elements)

    def element(self, element_id: str) -> Element:
        """A part that has not been touched is an element with no words."""
        if found := next((element for element in self.elements if element.id == element_id), None):
            return found
        if element_id not in _PARTS:
            raise InputError(f"This slide has no element called {element_id!r}.")
        return Element(str(element_id))

    def with_element(self, element: Element) -> "Slide":
        """In place of the one with its id, or else in front. Parts come first, so that equal slides are equal."""
        by_id = {each.id: each for each in (*self.elements, element)}
        parts = (by_id[part] for part in Part if by_id.get(part, Element(part)) != Element(part))
        return replace(self, elements=(*parts, *(each for each in by_id.values() if not each.part)))

    def with_live(self, live: Live, element_id: str | None = None) -> "Slide":
        """By default in place of the first, or as a new element if there is none."""
        element_id = element_id or next(iter(self.lives), None)
        return self.with_element(
            replace(self.element(element_id), content=live) if element_id else Element(self.new_id(live), live)
        )

    def new_id(self, content: Content) -> str:
        stem, taken = _STEMS[type(content)], {element.id for element in self.elements}
        return next(name for number in count(1) if (name := f"{stem}{number if number > 1 else ''}") not in taken)
