"""A slide's automatic parts, and the room that they leave for its slots."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from nvexplorer.document.slides import Element, Part, Slide, SlideLayout
from nvexplorer.document.slides.markup import Paragraphs, plain
from nvexplorer.drawing.graphics.geometry import Box
from nvexplorer.drawing.graphics.shapes import Shape
from nvexplorer.drawing.graphics.style import Style
from nvexplorer.drawing.page.elements import PageElement, Role, Slot
from nvexplorer.drawing.page.heading import MARGIN, ROLES, Heading, body, result_element, set_heading, type_of
from nvexplorer.drawing.page.typeset import MIDDLE, TOP, set_text
from nvexplorer.drawing.slides import layouts
from nvexplorer.drawing.slides.display import display, display_type, words_column
from nvexplorer.drawing.slides.furniture import BRAND_HEIGHT, brand_elements, strip_element
from nvexplorer.drawing.slides.statics import Statics
from nvexplorer.drawing.slides.wording import source_of

_BOTTOM_MARGIN, _WORDS_MARGIN = 28.0, 48.0
_PROMPTS = {Part.EYEBROW: "Add a line above", Part.TITLE: "Click to add a title", Part.CAPTION: "Add a caption"}


@dataclass(frozen=True)
class Frame:
    """`rooms` are the slots, and `bottom` is where the brand's band or else the page begins to end."""

    slide: Slide
    heading: Sequence[PageElement]
    furniture: Sequence[PageElement]
    ornaments: Sequence[Shape]
    places: Mapping[Part, Box]
    rooms: Sequence[Box]
    bottom: float

    def slot_boxes(self, footer_height: float) -> list[Box]:
        """With no footer under it, a slot keeps clear of the page's edge, unless it has a footer of its own."""
        if self.slide.layout.is_display:
            return list(self.rooms)
        has_own = any(not (live.is_diagram or live.is_chart) for live in self.slide.lives.values())
        is_mixed = len(self.rooms) == 1 and len(self.slide.added) > 1
        rise = footer_height + 24 * is_mixed if footer_height else 0 if has_own else 24 if self.slide.lives else 48
        return [room._replace(height=max(room.height - rise, 60)) for room in self.rooms]

    def align(self, elements: Sequence[Element]) -> float:
        """Text hangs from the heading, except beside a picture."""
        has_text = any(isinstance(element.content, str) for element in elements)
        is_beside = any(element.is_picture and not element.area for element in self.slide.added)
        return TOP if self.slide.layout.is_display or (has_text and not is_beside) else 0.42

    def slots(self, boxes: Sequence[Box]) -> list[Slot]:
        layout, shown, filled = self.slide.layout, {each.id for each in self.heading}, layouts.in_slots(self.slide)
        places = (each for each in self.places.items() if each[0] not in self.slide.removed)
        prompts = layouts.PROMPTS.get(layout, ("", ""))
        return [
            *(Slot(None, part, box, _PROMPTS[part], part not in shown) for part, box in places),
            *(
                Slot(number, None, box, prompts[number], not filled[number])
                for number, box in enumerate(boxes)
                if filled[number] or not layout.is_display
            ),
        ]

    def sourced(self, element: PageElement) -> PageElement:
        """With the words as they were typed, if they were."""
        return replace(element, source=source_of(self.slide.element(element.id).content) or element.source)


def frame_of(statics: Statics, automatic: Heading, traffic: str, size: tuple[float, float]) -> Frame:
    """`automatic` and `traffic` are what the slide says by itself."""
    words, style = statics.words, statics.style
    slide, layout = words.slide, words.slide.layout
    own = {part: text for part in Part if part.is_worded and (text := words.of_part(part)) is not None}
    wording = {**automatic.wording, Part.FOOTER: plain(style.theme.footer), Part.TRAFFIC: plain(traffic), **own}
    areas = {part: layouts.box_of(area, size) for part in Part if (area := slide.element(part).area)}
    in_place = {**own, **dict.fromkeys(areas, ())}
    warnings = () if Part.WARNINGS in slide.removed else automatic.warnings
    footer, has_logo = () if Part.FOOTER in areas else wording[Part.FOOTER], Part.LOGO not in slide.removed
    brand = brand_elements(footer, has_logo, areas.get(Part.LOGO), layout.is_display, size, style)
    has_band = bool(footer) or (has_logo and style.theme.logo is not None and Part.LOGO not in areas)
    bottom = size[1] - BRAND_HEIGHT * has_band
    if layout.is_display:
        room = Box(0, 0, *size).grown(-MARGIN).padded(bottom=-24 * has_band)
        first, *_, last = [*(slots := layouts.in_slots(slide)), slots[-1]]
        has_picture = bool(first) and layout is not SlideLayout.CLOSING
        width = words_column(layout, room, has_picture).width
        heights = [
            room.height if row[0].is_picture else statics.height_of(row, layouts.column_width(row, width))
            for row in layouts.rows_in(last, width)
        ]
        shown = display(
            layout, {**wording, **in_place}, warnings, room, has_picture, layouts.stacked_height(heights), style
        )
        elements, places, rooms, ornaments = shown.elements, shown.places, shown.slots, shown.ornaments
    else:
        figures = () if Part.RESULT in in_place and automatic.result else automatic.figures
        facts = {Part.FACTS: wording.get(Part.FACTS, ())} if automatic.figures and not figures else {}
        top = set_heading(replace(automatic, warnings=warnings, figures=figures), size[0], style, facts | in_place)
        room = body(size).padded(top=-top.overflow - _WORDS_MARGIN * (not slide.lives))
        room = room._replace(height=bottom - _BOTTOM_MARGIN - room.top)
        elements, places, rooms, ornaments = top.elements, top.places, layouts.slot_boxes(layout, room), ()
    moved = [_moved(part, wording[part], box, layout, style) for part, box in areas.items() if wording.get(part)]
    has_strip = slide.stop and Part.STRIP not in slide.removed and layout is not SlideLayout.TITLE
    strip = [strip_element(words.outline.stops, slide.stop, size, style)] if has_strip else []
    frame = Frame(slide, (), (), ornaments, places, rooms, bottom)
    return replace(
        frame, heading=[*map(frame.sourced, (*elements, *moved))], furniture=[*map(frame.sourced, brand), *strip]
    )


def _moved(part: Part, text: Paragraphs, box: Box, layout: SlideLayout, style: Style) -> PageElement:
    if part is Part.RESULT:
        return replace(result_element(text, box, style), box=box)
    is_large = layout.is_display and part in _PROMPTS
    type_ = display_type(layout, part, style.theme) if is_large else type_of(part, style.theme)
    return set_text(part, ROLES.get(part, Role.FURNITURE), text, box, replace(type_, wraps_below=None), style, MIDDLE)
