r"""The notation of a slide's text: a line is a paragraph, "- " makes it a bullet, and *stars* give emphasis.

An indented bullet is of the second level. `\*` is a plain star.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

_BULLET = re.compile(r"(\s*)[-–*•](?:\s+|$)")
# A star inside a word or a sum, as in 2*3*4, is no mark.
_EMPHASIS = re.compile(r"(?<![A-Za-z0-9\\*])(\*\*?)(?![\s*])((?:\\\*|[^*])+?)(?<![\s\\])\1(?![A-Za-z0-9*])")


class Run(NamedTuple):
    text: str
    emphasised: bool = False


class Paragraph(NamedTuple):
    """`level` is 1 or 2 for a bullet, and otherwise 0."""

    runs: tuple[Run, ...]
    level: int = 0

    @property
    def text(self) -> str:
        return "".join(run.text for run in self.runs)


Paragraphs = tuple[Paragraph, ...]


def paragraphs_of(text: str, bullets: bool = True) -> Paragraphs:
    """Blank lines do not count."""
    paragraphs = []
    for line in text.splitlines():
        bullet = _BULLET.match(line) if bullets else None
        if words := " ".join(line[bullet.end() if bullet else 0 :].split()):
            paragraphs.append(Paragraph(tuple(_runs(words)), (2 if bullet[1] else 1) if bullet else 0))
    return tuple(paragraphs)


def plain(text: str) -> Paragraphs:
    """Words that are not in the notation, such as a machine's name."""
    return (Paragraph((Run(words),)),) if (words := " ".join(text.split())) else ()


def escaped(text: str) -> str:
    """The notation for words whose stars are only stars."""
    return text.replace("*", r"\*") if _EMPHASIS.search(text) or r"\*" in text else text


def _runs(line: str) -> Iterator[Run]:
    for index, text in enumerate(_EMPHASIS.split(line)):  # plain words, the mark, emphasised words, and so on
        if text and index % 3 != 1:
            yield Run(text.replace(r"\*", "*"), index % 3 == 2)
