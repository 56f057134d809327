"""The top of a page: the title, the lines above and below it, and the result. Long words push the rest down."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeVar

from nvexplorer.document.model import Document
from nvexplorer.document.slides import Part
from nvexplorer.document.slides.markup import Paragraphs, plain
from nvexplorer.drawing.graphics.geometry import Box
from nvexplorer.drawing.graphics.scripts import is_right_to_left
from nvexplorer.drawing.graphics.shapes import Anchor, Named, PagePart, Shape
from nvexplorer.drawing.graphics.style import BOLD, CAPTION_PX, LABEL_PX, Style
from nvexplorer.drawing.graphics.theme import Theme
from nvexplorer.drawing.page import words
from nvexplorer.drawing.page.elements import PageElement, Role
from nvexplorer.drawing.page.figure import FIGURE_HEADING_HEIGHT, FIGURE_MARGIN, figure_body, is_figure
from nvexplorer.drawing.page.page import Page
from nvexplorer.drawing.page.typeset import BOTTOM, MIDDLE, Type, set_text

MARGIN = 88.0
_BARE_MARGIN = 36.0
_HEADING_HEIGHT, _FOOTER_HEIGHT = 222.0, 80.0
_EYEBROW_Y, _TITLE_TOP, _TITLE_LINE, _CAPTION_LINE = 76.0, 96.0, 64.0, 36.0
_WIDEST_RESULT = 460.0
ROLES = {Part.TITLE: Role.TITLE, Part.CAPTION: Role.CAPTION, Part.EYEBROW: Role.EYEBROW, Part.RESULT: Role.FIGURE}
PAGE_PARTS: dict[str, PagePart] = {
    **dict.fromkeys((Part.TITLE, Part.CAPTION, Part.EYEBROW, Part.FACTS, Part.WARNINGS), PagePart.HEADING),
    **dict.fromkeys((Part.RESULT, Part.TRAFFIC), PagePart.FOOTER),
    Part.LEGEND: PagePart.LEGEND,
    Part.STRIP: PagePart.STRIP,
}

AnyPage = TypeVar("AnyPage", bound=Page)
Wording = Mapping[Part, Paragraphs]  # the result's two paragraphs are its value and its label


@dataclass(frozen=True)
class Heading:
    """`figures` are facts about the machine, each with its label. They stand large unless there is a `result`."""

    title: str
    subtitle: str = ""
    eyebrow: str = ""
    warnings: Sequence[str] = ()
    figures: Sequence[tuple[str, str]] = ()
    result: str = ""

    @classmethod
    def of(cls, document: Document) -> "Heading":
        topology = document.topology
        texts = (words.title(document), words.subtitle(document), words.eyebrow(document), words.warnings(document))
        return cls(*texts, words.figures(topology))

    @property
    def wording(self) -> dict[Part, Paragraphs]:
        facts = " · ".join(f"{value} {label}" for value, label in self.figures)
        texts = {Part.TITLE: self.title, Part.CAPTION: self.subtitle, Part.EYEBROW: self.eyebrow, Part.FACTS: facts}
        result = {Part.RESULT: plain(self.result) + plain("simulated time")} if self.result else {}
        return {part: plain(text) for part, text in texts.items() if text.strip()} | result

    @property
    def description(self) -> str:
        return " ".join(text if text[-1] in ".?!" else f"{text}." for text in (self.title, self.subtitle) if text)


@dataclass(frozen=True)
class SetHeading:
    """`overflow` is how much more height it takes than `body` keeps for it. `places` are those of its lines."""

    elements: Sequence[PageElement]
    overflow: float
    places: Mapping[Part, Box] = field(default_factory=dict)


def body(size: tuple[float, float], has_heading: bool = True, has_footer: bool = True) -> Box:
    """The part of a page that is left for its diagram or chart."""
    if is_figure(size[0]):
        return figure_body(size, has_heading, has_footer)
    side = MARGIN if has_heading or has_footer else _BARE_MARGIN
    top, bottom = _HEADING_HEIGHT if has_heading else _BARE_MARGIN, _FOOTER_HEIGHT if has_footer else _BARE_MARGIN
    return Box(side, top, size[0] - 2 * side, size[1] - top - bottom)


def body_under(heading: Heading | None, size: tuple[float, float], style: Style, has_footer: bool = True) -> Box:
    overflow = set_heading(heading, size[0], style).overflow if heading else 0.0
    return body(size, heading is not None, has_footer).padded(top=-overflow)


def with_heading(page: AnyPage, heading: Heading | None) -> AnyPage:
    if heading is None:
        return page
    elements = set_heading(heading, page.width, page.style).elements
    return replace(
        page,
        fixed=[*map(in_page_part, elements), *page.fixed],
        elements=[*elements, *page.elements],
        title=heading.title,
        description=heading.description,
    )


def in_page_part(element: PageElement) -> Shape:
    """Its shapes, within the part of a page by which an export leaves them out."""
    part = PAGE_PARTS.get(element.id)
    return Named(part, [element.named]) if part else element.named


def type_of(part: Part, theme: Theme) -> Type:
    return {
        Part.TITLE: Type(56, theme.text, BOLD, _TITLE_LINE / 56, wraps_below=46, balanced=True),
        Part.CAPTION: Type(27, theme.dim, line=_CAPTION_LINE / 27, wraps_below=CAPTION_PX),
        Part.EYEBROW: Type(CAPTION_PX, theme.accent, BOLD, 1.2, wraps_below=20),
    }.get(part, Type(CAPTION_PX, theme.dim, line=1.2, wraps_below=LABEL_PX))


def set_heading(heading: Heading, width: float, style: Style, own: Wording | None = None) -> SetHeading:
    """`own` are words in place of the heading's. A part that is given none is left out."""
    style, own = replace(style, least_text_px=max(style.least_text_px, LABEL_PX)), own or {}
    wording = {part: text for part, text in {**heading.wording, **own}.items() if text}
    if is_figure(width):
        return _figure_heading(wording, heading.warnings, width, style)
    large, right = list[PageElement](), width - MARGIN
    if Part.RESULT in wording:
        large = [result_element(wording[Part.RESULT], Box(right - _WIDEST_RESULT, 52, _WIDEST_RESULT, 112), style)]
    elif heading.figures and Part.FACTS not in own:
        large = [replace(_large_facts(heading.figures, right, style), source=wording.pop(Part.FACTS)[0].text)]
    right = large[0].box.left - 48 if large else right
    elements, y = _top_line(wording, heading.warnings, Part.FACTS in own, right, style), _TITLE_TOP
    places = {Part.EYEBROW: Box(MARGIN, _EYEBROW_Y - 15, 480, 30)} if not elements or Part.EYEBROW in wording else {}
    for part, edge, least, most in (
        (Part.TITLE, right, _TITLE_LINE, 1.7 * _TITLE_LINE),
        (
            Part.CAPTION,
            right if _is_mirrored(wording, Part.CAPTION) else width - MARGIN,
            _CAPTION_LINE,
            2.7 * _CAPTION_LINE,
        ),
    ):
        text = set_text(
            part,
            ROLES[part],
            wording.get(part, ()),
            Box(MARGIN, y, edge - MARGIN, most),
            type_of(part, style.theme),
            style,
        )
        box = text.box._replace(height=max(text.ink.height, least))
        text = set_text(part, text.role, wording.get(part, ()), box, type_of(part, style.theme), style, MIDDLE)
        elements += [text] if part in wording else []
        places[part], y = box, box.bottom + 6
    return SetHeading([*elements, *large], y + 14 - _HEADING_HEIGHT, places)


def result_element(paragraphs: Paragraphs, box: Box, style: Style) -> PageElement:
    """A value under its label, at the right of `box`."""
    theme, upper = style.theme, box._replace(height=0.32 * box.height)
    scale, lower = box.height / 112, box.padded(top=-upper.height)
    small = Type(max(CAPTION_PX * scale, LABEL_PX), theme.dim, line=1.0, anchor=Anchor.END, wraps_below=LABEL_PX)
    large = Type(68 * scale, theme.accent, BOLD, 1.0, anchor=Anchor.END, wraps_below=36 * scale)
    value = set_text(Part.RESULT, Role.FIGURE, paragraphs[:1], lower, large, style, 0.25)
    label = set_text(Part.RESULT, Role.FIGURE, paragraphs[1:], upper, small, style, MIDDLE)
    ink = Box.around(each.ink for each in (value, label) if each.paragraphs)
    return replace(
        value,
        box=box.padded(left=box.left - ink.left + 2),
        shapes=[*label.shapes, *value.shapes],
        paragraphs=[*value.paragraphs, *label.paragraphs],
        source=f"{value.source}\n{label.source}",
        ink=ink,
    )


def warnings_element(warnings: Sequence[str], left: float, y: float, style: Style) -> PageElement:
    shapes, x = list[Shape](), left
    for warning in warnings:
        width = style.pill_size(warning)[0]
        shapes += style.pill(warning, x + width / 2, y, style.theme.warning)
        x += width + 12
    height = style.pill_size("")[1]
    box = Box(left, y - height / 2, max(x - 12 - left, 0), height)
    return PageElement(Part.WARNINGS, Role.FURNITURE, box, shapes, description=", ".join(warnings))


def _large_facts(figures: Sequence[tuple[str, str]], right: float, style: Style) -> PageElement:
    """A fact's label reads on from its value, so it stands under it."""
    texts = []
    for value, label in reversed(figures):
        texts.append(style.text(label, right, 138, CAPTION_PX, style.theme.dim, anchor=Anchor.END))
        texts.append(style.text(value, right, 92, 48, weight=BOLD, anchor=Anchor.END))
        right = min(text.box.left for text in texts) - 48
    box, said = Box.around(text.box for text in texts), ", ".join(map(" ".join, figures))
    return PageElement(Part.FACTS, Role.FURNITURE, box, texts, ink=box, description=said)


def _top_line(
    wording: Wording, warnings: Sequence[str], has_own_facts: bool, right: float, style: Style
) -> list[PageElement]:
    """The eyebrow, the warnings and the facts. Automatic facts give way, from the last, where there is no room."""
    elements, x = list[PageElement](), MARGIN

    def add(part: Part, text: Paragraphs, edge: float) -> float:
        box = Box.spanning((x, _EYEBROW_Y - 30), (max(edge, x + 100), _EYEBROW_Y + 0.6 * CAPTION_PX))
        element = set_text(part, ROLES.get(part, Role.FURNITURE), text, box, type_of(part, style.theme), style, BOTTOM)
        elements.append(replace(element, box=element.ink.padded(right=2)))
        return element.ink.right + 22

    if Part.EYEBROW in wording:
        room = right - MARGIN - warnings_element(warnings, 0, 0, style).box.width - 22 * bool(warnings)
        room /= 2 if has_own_facts else 1
        if _is_mirrored(wording, Part.EYEBROW) and (warnings or Part.FACTS in wording):  # right-to-left, yet first
            room = min(room, style.measure(wording[Part.EYEBROW][0].text, BOLD) * CAPTION_PX * 1.02)
        x = add(Part.EYEBROW, wording[Part.EYEBROW], MARGIN + room)
    if warnings:
        elements.append(warnings_element(warnings, x, _EYEBROW_Y, style))
        x = elements[-1].box.right + 14
    facts = wording.get(Part.FACTS, ())
    if facts and not has_own_facts:
        fitting = style.shortened(facts[0].text, CAPTION_PX, max(right - x, 0))
        facts = () if fitting.endswith("…") else plain(fitting)
    if facts:
        add(Part.FACTS, facts, right)
    return elements


def _is_mirrored(wording: Wording, part: Part) -> bool:
    return part in wording and is_right_to_left(wording[part][0].text)


def _figure_heading(wording: Wording, warnings: Sequence[str], width: float, style: Style) -> SetHeading:
    theme, room = style.theme, Box(FIGURE_MARGIN, FIGURE_MARGIN - 2, width - 2 * FIGURE_MARGIN, 70)
    pills = warnings_element(warnings, 0, 0, style).box.width
    type_ = Type(26, theme.text, BOLD, 1.2, wraps_below=LABEL_PX + 1)
    title = set_text(Part.TITLE, Role.TITLE, wording.get(Part.TITLE, ()), room.padded(right=-pills - 8), type_, style)
    room = room._replace(top=max(title.ink.bottom, room.top + 31) + 1, height=5 * 23)
    type_ = Type(LABEL_PX, theme.dim, line=23 / LABEL_PX)
    caption = set_text(Part.CAPTION, Role.CAPTION, wording.get(Part.CAPTION, ()), room, type_, style)
    elements = [text.snug for text in (title, caption) if text.paragraphs]
    elements += [warnings_element(warnings, room.right - pills, FIGURE_MARGIN + 13, style)] if warnings else []
    return SetHeading(elements, caption.ink.bottom + 12 - FIGURE_MARGIN - FIGURE_HEADING_HEIGHT)
