"""The layouts whose title is the main thing: the title, a section's start, and the closing."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from nvexplorer.document.slides import Part, SlideLayout
from nvexplorer.drawing.graphics.geometry import Box
from nvexplorer.drawing.graphics.shapes import Anchor, Rect, Shape
from nvexplorer.drawing.graphics.style import BOLD, Style
from nvexplorer.drawing.graphics.theme import Theme
from nvexplorer.drawing.page.elements import PageElement
from nvexplorer.drawing.page.heading import ROLES, Wording, warnings_element
from nvexplorer.drawing.page.typeset import Type, set_text
from nvexplorer.drawing.slides.layouts import GUTTER

_BESIDE_SHARE, _ALONE_SHARE = 0.42, 0.86  # of the width, for the words
_HEIGHT_SHARES = {Part.EYEBROW: 0.1, Part.TITLE: 0.48, Part.CAPTION: 0.26}  # the most that each takes
_GAPS_AFTER = {Part.EYEBROW: 20.0, Part.TITLE: 24.0, Part.CAPTION: 0.0}
_RULE_WIDTH, _BAR_INDENT, _CONTENT_GAP, _PILLS_HEIGHT = 120.0, 52.0, 96.0, 56.0


@dataclass(frozen=True)
class TitlePage:
    """`places` are where each line of words stands, or would stand."""

    elements: Sequence[PageElement]
    places: Mapping[Part, Box]
    slots: list[Box]
    ornaments: Sequence[Shape]


def display_type(layout: SlideLayout, part: Part, theme: Theme, is_alone: bool = True) -> Type:
    anchor = Anchor.MIDDLE if layout is SlideLayout.CLOSING else Anchor.START
    title_px = (124 if layout is SlideLayout.TITLE else 100) if is_alone else 92 if layout is SlideLayout.TITLE else 80
    return {
        Part.EYEBROW: Type(30 if is_alone else 26, theme.accent, BOLD, anchor=anchor),
        Part.TITLE: Type(
            title_px,
            theme.text,
            BOLD,
            1.12,
            anchor=anchor,
            wraps_below=0.85 * title_px if is_alone else None,
            balanced=True,
        ),
        Part.CAPTION: Type(38 if is_alone else 30, theme.dim, line=1.42, anchor=anchor, balanced=is_alone),
    }[part]


def words_column(layout: SlideLayout, room: Box, has_picture: bool) -> Box:
    if layout is SlideLayout.CLOSING:
        return room
    column = room._replace(width=room.width * (_BESIDE_SHARE if has_picture else _ALONE_SHARE))
    return column.padded(left=-_BAR_INDENT) if layout is SlideLayout.SECTION else column


def display(
    layout: SlideLayout,
    wording: Wording,
    warnings: Sequence[str],
    room: Box,
    has_picture: bool,
    below: float,
    style: Style,
) -> TitlePage:
    """The words are centred in the height, together with `below` pixels of other elements under them."""
    column, is_closing = words_column(layout, room, has_picture), layout is SlideLayout.CLOSING
    across = column.grown(-0.1 * column.width, 0) if is_closing else column
    below = min(below, (0.62 if is_closing else 0.4) * room.height)
    free = room.height - (below + _CONTENT_GAP if below else 0)

    def set_at(part: Part, top: float) -> PageElement:
        type_ = display_type(layout, part, style.theme, not has_picture)
        box = across._replace(top=top, height=_HEIGHT_SHARES[part] * free)
        text = set_text(part, ROLES[part], wording.get(part, ()), box, type_, style).snug
        return text if text.paragraphs else replace(text, box=text.box._replace(height=type_.line * type_.size))

    steps = {part: set_at(part, 0).box.height + gap for part, gap in _GAPS_AFTER.items()}
    taken = [part for part in steps if wording.get(part) or part is Part.TITLE]
    height = sum(steps[part] for part in taken) - _GAPS_AFTER[taken[-1]] + _PILLS_HEIGHT * bool(warnings)
    top = room.top + (free - height) / 2
    y, texts = top - (0 if Part.EYEBROW in taken else steps[Part.EYEBROW]), []
    for part, step in steps.items():
        texts.append(set_at(part, y))
        y += step
    elements = [text for text in texts if text.paragraphs]
    if warnings:
        spare = across.width - warnings_element(warnings, 0, 0, style).box.width
        elements.append(warnings_element(warnings, across.left + is_closing * spare / 2, top + height - 16, style))
    under = column._replace(top=top + height + _CONTENT_GAP, height=below)
    beside = room.padded(left=room.left - column.right - GUTTER)
    rule = across._replace(top=top + height + _CONTENT_GAP / 2 - 4, height=8).padded(right=_RULE_WIDTH - across.width)
    rule = rule.at(across.x, rule.y) if is_closing else rule
    bar = Box(room.left, top + 6, 10, height - 6) if layout is SlideLayout.SECTION else rule
    has_bar = elements and not (below if is_closing else layout is SlideLayout.TITLE and has_picture and not below)
    ornaments = [Rect(bar, min(bar.width, bar.height) / 2, style.theme.accent)] if has_bar else []
    places = {Part(text.id): text.box for text in texts if text.paragraphs or not (below and text.id == Part.CAPTION)}
    return TitlePage(elements, places, [under] if is_closing else [beside, under], ornaments)
