"""How much a talk may hold. Reading a file and every edit check the same things, so whatever is saved can be opened."""

import re
from collections.abc import Sequence

from nvexplorer.document.build import MAX_BUILDS
from nvexplorer.document.images import check_images
from nvexplorer.document.model import MAX_LABEL_CHARACTERS, MAX_NOTE_CHARACTERS, Document, Variant
from nvexplorer.document.slides.contents import BigFigure, Live, Photo
from nvexplorer.document.slides.slide import LEAST_AREA_SHARE, Element, Part, Slide
from nvexplorer.hardware.topology import MAX_LINKS
from nvexplorer.support.errors import InputError

MAX_SLIDES = 200
MAX_ELEMENTS, MAX_LIVES = 16, 4  # of one slide, besides its automatic parts
MAX_RIVALS = 3
MAX_TEXT_CHARACTERS = 2_000
SLOTS = 2

_NAME = re.compile(r"[^\W\d][\w-]{0,39}")


def check_slide(slide: Slide) -> None:
    if len(slide.notes) > MAX_NOTE_CHARACTERS:
        raise InputError(f"A slide's notes can have at most {MAX_NOTE_CHARACTERS:,} characters.")
    if len(slide.added) > MAX_ELEMENTS:
        raise InputError(f"A slide holds at most {MAX_ELEMENTS} elements.")
    if len(slide.lives) > MAX_LIVES:
        raise InputError(f"A slide holds at most {MAX_LIVES} diagrams, races and built-in charts.")
    if len(slide.builds) > MAX_BUILDS:
        raise InputError(f"A slide has at most {MAX_BUILDS} builds.")
    if len({element.id for element in slide.elements}) < len(slide.elements):
        raise InputError("Two elements of this slide have the same id. Rename one.")
    for element in slide.elements:
        _check_element(element)


def check_talk(slides: Sequence[Slide], variants: Sequence[Variant] = ()) -> None:
    """Refuse a talk that would make a file too big to open."""
    if len(slides) > MAX_SLIDES:
        raise InputError(f"A talk holds at most {MAX_SLIDES} slides.")
    for slide in slides:
        check_slide(slide)
    lives = [live for slide in slides for live in slide.lives.values()]
    kept = [*variants, *(variant for live in lives for variant in live.machine.variants)]
    check_machines([*(machine for live in lives for machine in live.machines), *(each.machine for each in kept)])
    contents = (element.content for slide in slides for element in slide.elements)
    check_images(content.image for content in contents if isinstance(content, Photo))


def check_machines(machines: Sequence[Document]) -> None:
    different: dict[object, Document] = {}
    for machine in machines:
        different[machine.topology, machine.title, machine.view, str(machine.positions)] = machine
    if sum(len(each.topology.links) + len(each.topology.devices) for each in different.values()) > MAX_LINKS:
        raise InputError(
            f"The machines of slides and variants can have {MAX_LINKS:,} devices and links in all. Remove a large one."
        )


def _check_element(element: Element) -> None:
    content = element.content
    if not all(_NAME.fullmatch(name) for name in (element.id, isinstance(content, Live) and content.name) if name):
        raise InputError("A name is one word of up to 40 letters, digits and hyphens, and begins with a letter.")
    if element.slot not in (None, *range(SLOTS)):
        raise InputError("A layout has slots 0 and 1.")
    if element.area and not (
        all(0 <= share <= 1 for share in element.area) and min(element.area[2:]) >= LEAST_AREA_SHARE
    ):
        raise InputError(f"An area is four shares of the slide, from 0 to 1, and at least {LEAST_AREA_SHARE} across.")
    if part := element.part:
        _check_part(part, element)
    most = MAX_LABEL_CHARACTERS if part or isinstance(content, Photo) else MAX_TEXT_CHARACTERS
    text = content.description if isinstance(content, Photo) else content
    if isinstance(text, str) and len(text.replace(r"\*", "*")) > most:
        raise InputError(f"This text can have at most {most:,} characters.")
    if isinstance(content, Live) and len(content.rivals) > MAX_RIVALS:
        raise InputError(f"A race holds at most {MAX_RIVALS + 1} machines.")
    if isinstance(content, Live) and len(content.algorithms) > MAX_RIVALS + 1:
        raise InputError(f"At most {MAX_RIVALS + 1} algorithms can stand side by side.")


def _check_part(part: Part, element: Element) -> None:
    kinds = (str, BigFigure) if part is Part.RESULT else str if part.is_worded else ()
    if element.content != "" and not isinstance(element.content, kinds):
        raise InputError(f'"{part.label}" {"holds only words" if part.is_worded else "has no words to change"}.')
    if element.slot is not None or (element.area and not part.is_movable):
        raise InputError(f'"{part.label}" cannot be put there.')
