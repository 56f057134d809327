"""Turns a slide into its rule in a file, and back. The caller knows the file's machines and images."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

from msgspec import structs

from nvexplorer.document.files.images import ImageTable
from nvexplorer.document.files.json_text import at
from nvexplorer.document.files.schema import ContentRule, ElementRule, SlideRule
from nvexplorer.document.model import Document
from nvexplorer.document.slides import BigFigure, Content, Element, Live, Part, Photo, Plot, Slide
from nvexplorer.document.slides.limits import check_slide
from nvexplorer.support.errors import InputError

_HEADING = (Part.EYEBROW, Part.TITLE, Part.CAPTION)
_NOT_LIVE = ("text", "figure", "plot", "image", "description")


def read_slide(rule: SlideRule, live_of: Callable[[ContentRule], Live], images: ImageTable) -> Slide:
    words = {part.value: getattr(rule, part) for part in _HEADING}
    slide = Slide.of(*_contents(rule, live_of, images), layout=None, notes=rule.notes, stop=rule.stop, **words)
    for index, element in enumerate(rule.elements):
        with at("elements", index):
            slide = _with_element(slide, element, list(_contents(element, live_of, images)))
            check_slide(slide)
    layout = rule.layout or slide.fitting_layout
    check_slide(slide := replace(slide, layout=layout, removed=frozenset(rule.removed), builds=rule.builds))
    for index, build in enumerate(rule.builds):
        with at("builds", index):
            slide.element(build.element)
    return slide


def slide_rule(slide: Slide, name_of: Callable[[Document], str], images: ImageTable) -> SlideRule:
    """In the short form, as far as that can say it."""
    written = {part.value for part in _HEADING if not slide.element(part).area}
    keys: dict[str, Any] = {name: slide.element(name).content for name in written}
    for first in slide.added[:1]:
        if first == Element(Slide().new_id(first.content), first.content):
            keys, written = keys | _keys(first.content, name_of, images), {*written, first.id}
    elements = (
        ElementRule(**_keys(element.content, name_of, images), id=element.id, slot=element.slot, area=element.area)
        for element in slide.elements
        if element.id not in written
    )
    return SlideRule(
        **keys,
        layout=None if slide.layout is slide.fitting_layout else slide.layout,
        stop=slide.stop,
        elements=tuple(elements),
        removed=tuple(sorted(slide.removed)),
        builds=slide.builds,
        notes=slide.notes,
    )


def _contents(rule: ContentRule, live_of: Callable[[ContentRule], Live], images: ImageTable) -> Iterator[Content]:
    if rule.machine is not None:
        yield live_of(rule)
    elif stray := [key for key, unset in structs.asdict(ContentRule()).items() if _is_stray(rule, key, unset)]:
        raise InputError(f'"{stray[0]}" is about a machine. Add a "machine", or remove it.')
    yield from (content for content in (rule.plot, rule.figure, rule.text) if content is not None)
    if rule.image is not None:
        with at("image"):
            photo = Photo(images.named(rule.image), rule.description)
        yield photo


def _is_stray(rule: ContentRule, key: str, unset: object) -> bool:
    return key not in _NOT_LIVE and getattr(rule, key) != unset


def _with_element(slide: Slide, rule: ElementRule, contents: list[Content]) -> Slide:
    is_part = Element(rule.id).part is not None
    if len(contents) != 1 and (contents or not is_part):
        raise InputError('An element has one of "machine", "text", "figure", "plot" and "image".')
    if any(element.id == rule.id for element in slide.elements) and (contents or not is_part):
        raise InputError(f"This slide has a {rule.id!r} already. Remove or rename one.")
    content = contents[0] if contents else slide.element(rule.id).content
    return slide.with_element(Element(rule.id or slide.new_id(content), content, rule.slot, rule.area))


def _keys(content: Content, name_of: Callable[[Document], str], images: ImageTable) -> dict[str, Any]:
    match content:
        case str():
            return {"text": content}
        case BigFigure():
            return {"figure": content}
        case Plot():
            return {"plot": content}
        case Photo():
            return {"image": images.name(content.image), "description": content.description}
    return {
        "machine": name_of(content.machine),
        "traffic": content.machine.traffic,
        "rivals": tuple(map(name_of, content.rivals)),
        "variants": {variant.name: name_of(variant.machine) for variant in content.machine.variants},
        **{key: getattr(content, key) for key in ("name", "label", "look", "chart", "plan", "algorithms")},
    }
