"""Where each layout puts a slide's elements. Any layout has room for any of them: those that share a slot divide it."""

from collections.abc import Callable, Sequence

from nvexplorer.document.slides import Area, Element, Slide, SlideLayout
from nvexplorer.drawing.graphics.geometry import Box
from nvexplorer.drawing.page.typeset import TOP

GUTTER, _ROW_GAP = 64.0, 44.0
UNDER_CAPTION = 22.0  # over the heading of a diagram or a chart
_TEXT_SHARE = 0.33  # of the width, beside a diagram
_MOST_WORDS_SHARE = 0.42  # of a slot's height, under or over pictures
_WIDE = 1100.0  # in a slot this wide, like elements stand side by side

PROMPTS = {
    SlideLayout.WORDS: ("Click to add text",),
    SlideLayout.DIAGRAM: ("Add a diagram",),
    SlideLayout.CHART: ("Add a chart",),
    SlideLayout.DIAGRAM_TEXT: ("Add a diagram, chart or image", "Click to add text"),
    SlideLayout.TWO: ("Add a diagram, chart, image or text",) * 2,
}


def slot_boxes(layout: SlideLayout, room: Box) -> list[Box]:
    """The slots of a layout that has its heading at the top."""
    if len(PROMPTS[layout]) == 1:
        return [room]
    second = (room.width - GUTTER) * (0.5 if layout is SlideLayout.TWO else _TEXT_SHARE)
    return [room.padded(right=-second - GUTTER), room.padded(left=second - room.width)]


def in_slots(slide: Slide) -> list[list[Element]]:
    """The elements that have no area of their own. Pictures take the first slot and words the second, or take turns."""
    count = 1 if slide.layout is SlideLayout.CLOSING else len(PROMPTS.get(slide.layout, "01"))
    flowing = [element for element in slide.added if element.area is None]
    numbers = {element.id: min(element.slot, count - 1) for element in flowing if element.slot is not None}
    for element in sorted(flowing, key=lambda element: not element.is_picture):
        if slide.layout is SlideLayout.TWO:
            numbers.setdefault(element.id, min((0, 1), key=list(numbers.values()).count))
        else:
            numbers.setdefault(element.id, 0 if element.is_picture else count - 1)
    return [[element for element in flowing if numbers[element.id] == number] for number in range(count)]


def rows_in(elements: Sequence[Element], width: float) -> list[list[Element]]:
    rows: dict[object, list[Element]] = {}
    for element in elements:
        kind = "picture" if element.is_picture else type(element.content)
        rows.setdefault(kind if width >= _WIDE else element.id, []).append(element)
    return list(rows.values())


def column_width(row: Sequence[Element], width: float) -> float:
    return (width + GUTTER) / len(row) - GUTTER


def stacked_height(heights: Sequence[float]) -> float:
    return sum(heights) + _ROW_GAP * max(len(heights) - 1, 0)


def divided(
    elements: Sequence[Element], slot: Box, height_of: Callable[[Sequence[Element], float], float], align: float
) -> dict[str, Box]:
    """Words take the height that `height_of` gives their row, and pictures share the rest."""
    rows = rows_in(elements, slot.width)
    gap = min(_ROW_GAP, slot.height / (4 * len(rows) or 1))
    wanted = [0.0 if row[0].is_picture else height_of(row, column_width(row, slot.width)) for row in rows]
    pictures, free = sum(row[0].is_picture for row in rows), slot.height - gap * (len(rows) - 1)
    share = min(1.0, free * (_MOST_WORDS_SHARE if pictures else 1) / max(sum(wanted), 1))
    spare = free - share * sum(wanted)
    boxes, top = dict[str, Box](), slot.top + (0 if pictures else align * spare)
    for row, height in zip(rows, wanted, strict=True):
        height = spare / pictures if row[0].is_picture else height * share
        height += spare if row is rows[-1] and align == TOP and not pictures and isinstance(row[0].content, str) else 0
        width = max(column_width(row, slot.width), slot.width / len(row) / 2)
        pitch = (slot.width - width) / max(len(row) - 1, 1)
        boxes |= {each.id: Box(slot.left + index * pitch, top, width, height) for index, each in enumerate(row)}
        top += height + gap
    return boxes


def box_of(area: Area, size: tuple[float, float]) -> Box:
    return Box(area[0] * size[0], area[1] * size[1], area[2] * size[0], area[3] * size[1])
