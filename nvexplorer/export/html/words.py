"""A page as lines of text, for a screen reader and for a phone held upright."""

from collections.abc import Iterable, Iterator, Sequence

from nvexplorer.document.slides import Part
from nvexplorer.drawing.data.playback import DataPlayback
from nvexplorer.drawing.diagram.diagram import Diagram
from nvexplorer.drawing.graphics.shapes import Named, NoteRef, Shape, Text, flattened
from nvexplorer.drawing.page.elements import PageElement, Role
from nvexplorer.drawing.page.page import Page

Line = tuple[str, str]  # an HTML tag and its text

_UNSAID = (Part.TITLE, Part.STRIP, Part.LOGO, Part.RACK)


def words_of(page: Page, diagrams: Sequence[Diagram]) -> list[Line]:
    """What follows the title: first what the author has to say, then the small print."""
    elements = (each for each in page.elements if each.id not in _UNSAID)
    elements = (each for each in elements if each.role is not Role.DIAGRAM or each.description not in page.description)
    lines = [line for element in elements for line in _lines(element)]
    lines += [("p", note) for diagram in diagrams for note in _notes(diagram.devices) if note]
    for playback in (panel.playback for panel in page.panels):
        if isinstance(playback, DataPlayback):
            step = playback.steps[playback.step_at(page.time_s)]
            lines.append(("small", f"{step.name}: {step.sentence}"))
    return sorted(dict.fromkeys(lines), key=lambda line: line[0] == "small")


def _lines(element: PageElement) -> Iterator[Line]:
    if element.role in (Role.CAPTION, Role.BODY):
        yield from (("li" if paragraph.level else "p", paragraph.text) for paragraph in element.paragraphs)
    elif text := " ".join(element.text.split()) or element.description:
        yield "p" if element.role is Role.FIGURE and element.id != Part.RESULT else "small", text


def _notes(shapes: Iterable[Shape]) -> Iterator[str]:
    """The words of the annotations that show."""
    for group in (shape for shape in shapes if isinstance(shape, Named)):
        if isinstance(group.name, NoteRef):
            yield " ".join(shape.text for shape in flattened(group.shapes) if isinstance(shape, Text))
        else:
            yield from _notes(group.shapes)
