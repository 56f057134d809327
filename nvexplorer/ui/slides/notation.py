"""A slide's text as a `QTextDocument`, and back. A bullet's level is its block's indent."""

import re
from collections.abc import Iterator
from itertools import groupby

from PySide6.QtGui import QTextBlock, QTextCharFormat, QTextCursor, QTextDocument, QTextFormat

from nvexplorer.document.slides.markup import Paragraphs, Run, escaped

EMPHASIS = QTextFormat.Property.UserProperty + 1
_BULLETS = ("", "- ", "  - ")
_WORD = re.compile(r"\{[^{}\s]*\}|[A-Za-z0-9]+|.", re.DOTALL)  # the notation cannot emphasise half of one


def emphasis(is_on: bool) -> QTextCharFormat:
    result = QTextCharFormat()
    result.setProperty(EMPHASIS, is_on)
    return result


def set_level(cursor: QTextCursor, level: int) -> None:
    block_format = cursor.blockFormat()
    block_format.setIndent(level)
    cursor.setBlockFormat(block_format)


def insert(cursor: QTextCursor, paragraphs: Paragraphs) -> None:
    for index, paragraph in enumerate(paragraphs):
        if index:
            cursor.insertBlock()
        if index or paragraph.level:
            set_level(cursor, paragraph.level)
        for run in paragraph.runs:
            cursor.insertText(run.text, emphasis(run.emphasised))


def blocks(document: QTextDocument) -> list[QTextBlock]:
    return [document.findBlockByNumber(number) for number in range(document.blockCount())]


def runs(block: QTextBlock) -> Iterator[Run]:
    for entry in block.begin():  # type: ignore[attr-defined]
        fragment = entry.fragment()
        yield Run(fragment.text(), fragment.charFormat().boolProperty(EMPHASIS))


def notation(document: QTextDocument) -> str:
    return "\n".join(_BULLETS[b.blockFormat().indent()] + _line(b) for b in blocks(document) if b.text().strip())


def _line(block: QTextBlock) -> str:
    flags = [run.emphasised for run in runs(block) for _ in run.text]
    if not any(flags):
        return escaped(block.text()).strip()
    line = ""
    for is_on, words in groupby(_WORD.finditer(block.text()), lambda word: any(flags[slice(*word.span())])):
        text = "".join(word[0] for word in words).replace("*", r"\*")
        line += re.sub(r"\S.*\S|\S", r"*\g<0>*", text, count=1) if is_on else text
    return line.strip()
