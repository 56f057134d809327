"""What a deck's design makes of a page: the layout that it goes on, its text, and where the rest lies."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, replace

from pptx.oxml import parse_xml
from pptx.oxml.ns import nsdecls
from pptx.oxml.xmlchemy import BaseOxmlElement
from pptx.slide import SlideLayout

from nvexplorer.document.slides import Part
from nvexplorer.drawing.graphics.shapes import ElementRef, Named, Shape
from nvexplorer.drawing.page.elements import PageElement
from nvexplorer.drawing.page.page import Page
from nvexplorer.export.pptx.drawingml import Pen

NAMESPACES = nsdecls("p", "a", "r")


@dataclass(frozen=True)
class Staged:
    """`rest` is the page without what `texts` say, which are XML."""

    layout: SlideLayout
    pen: Pen
    texts: list[str]
    rest: Page
    shows_logo: bool = True  # that of the layout


def shown_elements(page: Page) -> list[PageElement]:
    """Those that the export's options have left on the page."""
    names = set(_names(page.fixed))
    return [element for element in page.elements if ElementRef(element.id) in names]


def is_text(element: PageElement) -> bool:
    """The result is not, as its label stands over its value."""
    return bool(element.paragraphs) and element.id != Part.RESULT


def without(page: Page, ids: Collection[str]) -> Page:
    refs = {ElementRef(name) for name in ids}
    return replace(page, fixed=pruned(page.fixed, lambda shape: isinstance(shape, Named) and shape.name in refs))


def pruned(shapes: Iterable[Shape], is_unwanted: Callable[[Shape], bool]) -> list[Shape]:
    kept = (shape for shape in shapes if not is_unwanted(shape))
    return [replace(one, shapes=pruned(one.shapes, is_unwanted)) if isinstance(one, Named) else one for one in kept]


def parsed(shapes: Iterable[str]) -> list[BaseOxmlElement]:
    return list(parse_xml(f"<p:spTree {NAMESPACES}>{''.join(shapes)}</p:spTree>"))


def _names(shapes: Iterable[Shape]) -> Iterable[object]:
    for shape in shapes:
        if isinstance(shape, Named):
            yield shape.name
            yield from _names(shape.shapes)
