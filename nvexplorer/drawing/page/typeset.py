"""Sets text in a box. It wraps, then shrinks, and is never cut: at the extreme it is too small to read, and says so."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby
from typing import NamedTuple

from nvexplorer.document.slides.markup import Paragraph, Paragraphs, escaped
from nvexplorer.drawing.graphics.geometry import Box
from nvexplorer.drawing.graphics.scripts import Boundary, in_direction_of, is_right_to_left, needs_no_spaces
from nvexplorer.drawing.graphics.shapes import Anchor, Rect, Shape, Text
from nvexplorer.drawing.graphics.style import BOLD, LABEL_PX, Style
from nvexplorer.drawing.page.elements import BULLET_INDENT_EMS, PageElement, Role, SetParagraph

TOP, MIDDLE, BOTTOM = 0.0, 0.5, 1.0
_SHRINK, _FAST_SHRINK = 0.96, 0.75
_SMALLEST_PX = 1.0
_MOST_BALANCED_LINES = 8
_SECOND_LEVEL_SHARE = 0.82
_UNIT = re.compile(r"%|([KMGTP]i?B|[mµn]?s)\b")
_SLACK = 1.004  # words are measured one by one, and a line may be kerned a little wider


@dataclass(frozen=True)
class Type:
    """`size` is the largest. To stay on one line, text shrinks as far as `wraps_below`.

    `line` is the pitch of lines and `gap` the space between paragraphs, both in sizes.
    """

    size: float
    colour: str
    weight: int = 400
    line: float = 1.3
    gap: float = 0.0
    anchor: Anchor = Anchor.START
    wraps_below: float | None = None
    balanced: bool = False  # its lines are made about equally long


class _Piece(NamedTuple):
    """What is never parted. Lengths are in sizes."""

    text: str
    emphasised: bool
    width: float
    space_before: float
    may_start_line: bool


_Line = list[_Piece]


def set_text(
    name: str,
    role: Role,
    paragraphs: Paragraphs,
    box: Box,
    type_: Type,
    style: Style,
    align: float = TOP,
    shown: int | None = None,
) -> PageElement:
    """Paragraphs after the first `shown` keep their room. `align` is the share of the spare height that lies above."""
    pieces = [list(_pieces(paragraph, type_.weight, style)) for paragraph in paragraphs]
    size = _largest_size(paragraphs, pieces, box.width, type_)
    while True:
        settings = [_setting(each, not index, size, type_, style) for index, each in enumerate(paragraphs)]
        lines = [
            _lines(each, _room(s, box.width), type_.weight, style) for each, s in zip(pieces, settings, strict=True)
        ]
        height = sum(s.space_before + len(each) * s.line_height for s, each in zip(settings, lines, strict=True))
        is_whole = size <= 0.6 * type_.size or all(map(_keeps_words_whole, pieces, lines))
        if (height <= box.height + 1e-6 and is_whole) or size <= _SMALLEST_PX:
            break
        smaller = size * (_SHRINK if height < 2.5 * box.height else _FAST_SHRINK)
        size = max(smaller, LABEL_PX if size > LABEL_PX else _SMALLEST_PX)
    if type_.balanced:
        lines = [_balanced(each, _room(setting, box.width)) for each, setting in zip(lines, settings, strict=True)]
    top = y = box.top + align * (box.height - height)
    shapes = list[Shape]()
    for setting, each in list(zip(settings, lines, strict=True))[:shown]:
        y += setting.space_before
        shapes += _paragraph_shapes(setting, each, box._replace(top=y), type_.anchor, style)
        y += len(each) * setting.line_height
    across = Box.around(shape.box for shape in shapes if hasattr(shape, "box")) if shapes else box
    source = "\n".join(escaped(paragraph.text) for paragraph in paragraphs)
    ink = Box(across.left, top, across.width, height)
    return PageElement(name, role, box, shapes, settings[:shown], source, ink, type_.anchor, is_cramped=size < LABEL_PX)


def text_height(paragraphs: Paragraphs, width: float, type_: Type, style: Style) -> float:
    """What the text takes if its height is free."""
    return set_text("", Role.BODY, paragraphs, Box(0, 0, width, 1e6), type_, style).ink.height


def _largest_size(paragraphs: Paragraphs, pieces: list[_Line], width: float, type_: Type) -> float:
    if type_.wraps_below is None or not paragraphs:
        return type_.size
    on_one_line = width / max(max(map(_width, pieces)) * _SLACK**2, 1e-6)
    return min(type_.size, max(on_one_line, type_.wraps_below))


def _setting(paragraph: Paragraph, is_first: bool, size: float, type_: Type, style: Style) -> SetParagraph:
    is_minor = paragraph.level == 2
    own = max(size * _SECOND_LEVEL_SHARE, min(size, LABEL_PX)) if is_minor else size
    before = 0.0 if is_first else type_.gap * size * (0.4 if is_minor else 1)
    colour, backwards = style.theme.dim if is_minor else type_.colour, is_right_to_left(paragraph.text)
    return SetParagraph(paragraph.runs, paragraph.level, own, type_.weight, colour, type_.line * own, before, backwards)


def _pieces(paragraph: Paragraph, weight: int, style: Style) -> Iterator[_Piece]:
    """A word stays whole, so that "GB/s" and "all-reduce" do, unless its script has no spaces. A unit stays too."""
    space, gap, before = style.measure("x x", weight) - style.measure("xx", weight), 0.0, ""
    for run in paragraph.runs:
        for index, word in enumerate(run.text.split(" ")):
            gap = space if index else gap
            for text in style.split(word, Boundary.LINE) if needs_no_spaces(word) else filter(None, [word]):
                is_unit = before.isdigit() and _UNIT.match(text)
                is_free = not is_unit if gap else needs_no_spaces(before + text) and text[0].isalnum()
                width = style.measure(text, max(weight, BOLD) if run.emphasised else weight)
                yield _Piece(text, run.emphasised, width, gap, is_free)
                gap, before = 0.0, text[-1]


def _room(setting: SetParagraph, width: float) -> float:
    """The length of a line, in sizes."""
    return max((width / setting.size - setting.level * BULLET_INDENT_EMS) / _SLACK, 1.0)


def _lines(pieces: _Line, room: float, weight: int, style: Style) -> list[_Line]:
    return _filled([part for piece in pieces for part in _no_wider_than(piece, room, weight, style)], room)


def _balanced(lines: list[_Line], room: float) -> list[_Line]:
    """As many lines, as even as they can be without the last much outrunning the first."""
    if not 1 < len(lines) <= _MOST_BALANCED_LINES:
        return lines
    pieces = [piece for line in lines for piece in line]
    narrower = (_filled(pieces, room * percent / 100) for percent in range(50, 100, 3))
    even = [each for each in narrower if len(each) == len(lines) and _keeps_words_whole(pieces, each)]
    return min([*even, lines], key=lambda each: _width(each[-1]) > 1.1 * _width(each[0]))


def _no_wider_than(piece: _Piece, room: float, weight: int, style: Style) -> list[_Piece]:
    """A word longer than a line, such as a URL, breaks where Unicode allows, and failing that anywhere."""
    if piece.width <= room:
        return [piece]
    weight = max(weight, BOLD) if piece.emphasised else weight
    texts = [
        text
        for run in style.split(piece.text, Boundary.LINE)
        for text in ([run] if style.measure(run, weight) <= room else style.split(run, Boundary.GRAPHEME))
    ]
    first, *others = (_Piece(text, piece.emphasised, style.measure(text, weight), 0.0, True) for text in texts)
    return [first._replace(space_before=piece.space_before), *others]


def _filled(pieces: _Line, room: float) -> list[_Line]:
    words: list[_Line] = []
    for piece in pieces:
        if piece.may_start_line or not words or _width([*words[-1], piece]) > room:
            words.append([])
        words[-1].append(piece)
    lines, used = list[_Line](), 0.0
    for word in words:
        used += word[0].space_before + _width(word)
        if not lines or used > room:
            lines.append([])
            used = _width(word)
        lines[-1] += word
    return lines


def _keeps_words_whole(pieces: _Line, lines: list[_Line]) -> bool:
    return sum(map(len, lines)) == len(pieces) and all(line[0].may_start_line for line in lines[1:])


def _width(line: _Line) -> float:
    return sum(piece.space_before + piece.width for piece in line) - (line[0].space_before if line else 0)


def _paragraph_shapes(setting: SetParagraph, lines: list[_Line], box: Box, anchor: Anchor, style: Style) -> list[Shape]:
    """Right-to-left text is the mirror image: its lines start, and its bullets stand, at the right."""
    size, theme, shapes = setting.size, style.theme, list[Shape]()
    anchor, indent = Anchor.START if setting.level else anchor, setting.level * BULLET_INDENT_EMS * size
    is_mirrored = setting.is_right_to_left

    def left_of(along: float, width: float) -> float:
        return box.right - along - width if is_mirrored else box.left + along

    if setting.level:
        width, height = (0.3 * size, 0.3 * size) if setting.level == 1 else (0.45 * size, 0.08 * size)
        left = left_of(indent - (BULLET_INDENT_EMS - (0.1 if setting.level == 1 else 0.28)) * size, width)
        mark = Box(left, box.top + (setting.line_height - height) / 2 + 0.06 * size, width, height)
        shapes.append(Rect(mark, height / 2, theme.accent if setting.level == 1 else theme.dim))
    for row, line in enumerate(lines):
        y, texts, along = box.top + (row + 0.5) * setting.line_height, list[tuple[float, Text]](), 0.0
        for emphasised, group in groupby(line, lambda piece: piece.emphasised):
            run = list(group)
            words = in_direction_of(setting.text, "".join(" " * bool(p.space_before) + p.text for p in run).strip())
            ink = (theme.accent, max(setting.weight, BOLD)) if emphasised else (setting.colour, setting.weight)
            along += run[0].space_before * size * bool(texts)
            texts.append((along, text := style.text(words, 0, y, size, *ink)))
            along += text.box.width
        share = 0.0 if is_mirrored and anchor is Anchor.END else anchor.share_before
        start = indent + share * (box.width - indent - along)
        # Whoever sets a whole line in another font should keep the same edge.
        edge = (Anchor.END if is_mirrored and not share else anchor) if len(texts) == 1 else Anchor.START
        shapes += [
            replace(text, box=text.box._replace(left=left_of(start + at, text.box.width)), anchor=edge)
            for at, text in texts
        ]
    return shapes
