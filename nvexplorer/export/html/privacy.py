"""What of a document may travel in a web page."""

from collections.abc import Sequence
from dataclasses import replace

from nvexplorer.document.model import Document
from nvexplorer.document.slides import Slide
from nvexplorer.export.options import ExportOptions
from nvexplorer.export.subjects import SlideSubject, Subject


def carried_document(subjects: Sequence[Subject], options: ExportOptions) -> Document | None:
    """A talk keeps only the slides that the page shows. With just some of them, it has the machine of the first."""
    if not isinstance(first := subjects[0], SlideSubject):
        return first.document()
    talk, indices = first.talk, dict.fromkeys(each.index for each in subjects if isinstance(each, SlideSubject))
    slides = [talk.slides[index] if options.notes else replace(talk.slides[index], notes="") for index in indices]
    machine = talk.for_pictures if len(slides) == len(talk.slides) else first.document() or Document()
    return replace(machine, slides=tuple(slides), brand=talk.brand)


def without_prices(subjects: Sequence[Subject]) -> list[Subject]:
    """They are taken out before anything is drawn, so that no slide's table has them either."""
    if not isinstance(first := subjects[0], SlideSubject):
        return list(subjects)
    talk = replace(first.talk, quotes={}, slides=tuple(map(_unpriced, first.talk.slides)))
    return [replace(each, talk=talk) if isinstance(each, SlideSubject) else each for each in subjects]


def _unpriced(slide: Slide) -> Slide:
    for name, live in slide.lives.items():
        machine, *rivals = (replace(each, quotes={}) if each.quotes else each for each in live.machines)
        slide = slide.with_live(replace(live, machine=machine, rivals=tuple(rivals)), name)
    return slide
