"""Adds, rewords, reorders and removes the slides of a talk."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from nvexplorer.document.edits.common import checked, checked_label
from nvexplorer.document.model import Document
from nvexplorer.document.slides import BigFigure, Content, Photo, Plot, Slide, check_talk
from nvexplorer.document.slides.limits import check_slide
from nvexplorer.support.errors import InputError


def add_slides(document: Document, slides: Sequence[Slide], index: int | None = None) -> Document:
    """Inserts them before `index`, or at the end."""
    index = len(document.slides) if index is None else index
    return _with_slides(document, [*document.slides[:index], *map(_checked, slides), *document.slides[index:]])


def set_slide(document: Document, index: int, slide: Slide) -> Document:
    slide_at(document, index)
    return _with_slides(document, [*document.slides[:index], _checked(slide), *document.slides[index + 1 :]])


def change_slide(document: Document, index: int, change: Callable[[Slide], Slide]) -> Document:
    return set_slide(document, index, change(slide_at(document, index)))


def duplicate_slide(document: Document, index: int) -> Document:
    return add_slides(document, [slide_at(document, index)], index + 1)


def remove_slide(document: Document, index: int) -> Document:
    slide_at(document, index)
    return replace(document, slides=document.slides[:index] + document.slides[index + 1 :])


def move_slide(document: Document, index: int, to: int) -> Document:
    """`to` is the slide's new index. One that is out of range means the first or the last."""
    slide, others = slide_at(document, index), list(remove_slide(document, index).slides)
    others.insert(max(to, 0), slide)
    return replace(document, slides=tuple(others))


def slide_at(document: Document, index: int) -> Slide:
    if not 0 <= index < len(document.slides):
        count = len(document.slides)
        has = f"This talk has slides 1 to {count}." if count else "This document has no slides."
        raise InputError(f"There is no slide {index + 1}. {has}")
    return document.slides[index]


def _with_slides(document: Document, slides: Sequence[Slide]) -> Document:
    check_talk(slides, document.variants)
    return replace(document, slides=tuple(slides))


def _checked(slide: Slide) -> Slide:
    """As reading a file would leave it."""
    check_slide(slide)
    for build in slide.builds:
        slide.element(checked(build, "build").element)
    checked_slide = replace(slide, elements=(), stop=checked_label(slide.stop), notes=_storable(slide.notes))
    for element in slide.elements:
        checked_slide = checked_slide.with_element(replace(element, content=_checked_content(element.content)))
    return checked_slide


def _checked_content(content: Content) -> Content:
    match content:
        case str():
            return _storable(content).rstrip()
        case Photo():
            return replace(content, description=checked_label(content.description))
        case BigFigure():
            return BigFigure(checked_label(content.value), checked_label(content.label))
        case Plot():
            return checked(content, "chart")
    chart, plan = content.chart and checked(content.chart, "chart"), content.plan and checked(content.plan, "plan")
    return replace(
        content, look=checked(content.look, "slide"), chart=chart, plan=plan, label=checked_label(content.label)
    )


def _storable(text: str) -> str:
    return text.encode(errors="replace").decode()
