"""Lays a slide out as a page. This runs the engine, so the window calls it off its own thread."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from nvexplorer.document.edits.slides import slide_at
from nvexplorer.document.model import Document
from nvexplorer.document.slides import Element, Part, Slide, paragraphs_of, snapshot
from nvexplorer.drawing.graphics.geometry import Box
from nvexplorer.drawing.graphics.shapes import Named, PagePart, Shape
from nvexplorer.drawing.graphics.style import CAPTION_PX, LABEL_PX, Style
from nvexplorer.drawing.page.elements import PageElement, Role
from nvexplorer.drawing.page.footer import FOOTER_RISE, above_footer
from nvexplorer.drawing.page.heading import MARGIN, Heading, in_page_part
from nvexplorer.drawing.page.page import SLIDE, Page, on_one_scale
from nvexplorer.drawing.slides.frame import Frame, frame_of
from nvexplorer.drawing.slides.layouts import box_of, divided, in_slots, rows_in
from nvexplorer.drawing.slides.lives import Prepared, labelled, live_title, prepared
from nvexplorer.drawing.slides.statics import Statics
from nvexplorer.drawing.slides.wording import TalkOutline, Words, outline_of, source_of
from nvexplorer.support.units import listed

__all__ = ["TalkOutline", "outline_of", "page_of", "slide_document", "slide_page", "slide_title"]

Size = tuple[float, float]
_KEYS_HEIGHT = 52.0


def slide_page(document: Document, index: int, style: Style, size: Size = SLIDE) -> Page:
    return page_of(slide_at(document, index), outline_of(document), style, size)


def slide_document(document: Document, index: int) -> Document | None:
    """What a picture of a slide may carry: its first machine and traffic, but no slides and no notes."""
    if not (live := slide_at(document, index).live):
        return None
    view = live.look.view or live.machine.view
    return replace(snapshot(live.machine).for_pictures, view=view, brand=document.brand)


def slide_title(slide: Slide) -> str:
    """What to call it in a list. Its blanks are not filled in."""
    automatic = live_title(slide.live) if slide.live else ""
    typed = paragraphs_of(slide.title, bullets=False)
    others = (paragraph.text for each in slide.elements for paragraph in paragraphs_of(source_of(each.content)))
    return " ".join(paragraph.text for paragraph in typed) or automatic or next(others, slide.layout.label)


def page_of(slide: Slide, outline: TalkOutline, style: Style, size: Size = SLIDE) -> Page:
    """Never refuses: a talk must go on, so a diagram whose traffic cannot run says why."""
    style, words = replace(style, least_text_px=LABEL_PX), Words(slide, outline)
    without = slide.removed | ({Part.TRAFFIC, Part.LEGEND, Part.RACK} if slide.layout.is_display else set())
    without |= {Part.TITLE} if slide.title else set()
    lives = {name: prepared(live, style, size, without) for name, live in slide.lives.items()}
    statics = Statics(words, style)
    frame = frame_of(statics, _heading(list(lives.values())), _traffic(list(lives.values())), size)
    content = _Content(statics, frame, lives, without, size)
    pages, elements, slots = content.drawn()
    shown = {name: page for name, page in pages.items() if not slide.element(name).hidden}
    elements = [element for element in (*frame.heading, *elements, *frame.furniture) if not _is_hidden(slide, element)]
    movers = [page.moving for page in shown.values() if page.moving]
    playing = [page.time_s for page in shown.values() if page.duration_s]
    title = next((" ".join(each.text.split()) for each in elements if each.role is Role.TITLE), "")
    return replace(
        next(iter(shown.values()), Page(*size, style, ())),  # a step's page also knows where its timelines are
        fixed=[*frame.ornaments, *map(in_page_part, elements)],
        panels=[replace(panel, element=name) for name, page in shown.items() for panel in page.panels],
        time_s=min(playing, default=0.0),
        title=title or words.filled(slide_title(slide)),
        notes=words.filled(slide.notes),
        moving=(lambda time_s: [shape for mover in movers for shape in mover(time_s)]) if movers else None,
        elements=elements,
        slots=frame.slots(slots),
        layout=slide.layout,
        description=_description(title, elements),
    )


@dataclass(frozen=True)
class _Content:
    """The elements in their slots, above the keys that all of a slide's diagrams share."""

    statics: Statics
    frame: Frame
    lives: Mapping[str, Prepared]
    without: frozenset[Part]
    size: Size

    @property
    def slide(self) -> Slide:
        return self.statics.words.slide

    def drawn(self) -> tuple[dict[str, Page], list[PageElement], list[Box]]:
        diagrams = {name: ready for name, ready in self.lives.items() if ready.picture}
        caption, keys = self._caption, Part.LEGEND not in self.without
        has_footer = bool(diagrams) and (keys or bool(caption))
        pages, labels, rise, footer = dict[str, Page](), dict[str, list[Shape]](), 0.0, list[PageElement]()

        def draw(names: Sequence[str], rise: float) -> list[Page]:
            boxes = self._boxes(self.frame.slot_boxes(rise))
            for name in names:
                labels[name], room = self._labelled(name, boxes[name])
                pages[name] = self.lives[name].draw(room)
            drawn = [pages[name] for name in names]
            pages.update(zip(names, _on_one_scale(drawn) if diagrams.keys() >= {*names} else drawn, strict=True))
            return [pages[name] for name in names]

        if has_footer:
            span = MARGIN, self.size[0] - MARGIN, self.frame.bottom - FOOTER_RISE
            said, rise = above_footer(
                lambda extra: draw(list(diagrams), _KEYS_HEIGHT + extra),
                caption,
                span,
                CAPTION_PX,
                has_keys=keys,
            )
            rise += _KEYS_HEIGHT
            is_refused = any(ready.refusal for ready in diagrams.values()) and self._own_traffic is None
            footer = said.elements(self.statics.style.theme.fault if is_refused else "")
            footer = [] if all(self.slide.element(name).hidden for name in diagrams) else footer
        draw([name for name in self.lives if name not in pages], rise)
        boxes = self._boxes(slots := self.frame.slot_boxes(rise))
        rows = [
            row for each, slot in zip(in_slots(self.slide), slots, strict=True) for row in rows_in(each, slot.width)
        ]
        row_of, elements = {element.id: row for row in rows for element in row}, list[PageElement]()
        for element in self.slide.added:
            if element.id in pages:
                elements += self._live_elements(element, pages[element.id], labels[element.id], boxes[element.id])
            else:
                elements.append(self.statics.drawn(element, boxes[element.id], row_of.get(element.id, [element])))
        return {name: pages[name] for name in self.lives}, [*elements, *map(self.frame.sourced, footer)], slots

    @property
    def _own_traffic(self) -> str | None:
        own = self.statics.words.of_part(Part.TRAFFIC)
        return None if own is None else " ".join(paragraph.text for paragraph in own)

    @property
    def _caption(self) -> str:
        if Part.TRAFFIC in self.without or self.slide.element(Part.TRAFFIC).area:
            return ""
        return self._own_traffic or _traffic(list(self.lives.values()))

    def _boxes(self, slots: Sequence[Box]) -> dict[str, Box]:
        boxes = {element.id: box_of(element.area, self.size) for element in self.slide.added if element.area}
        for elements, slot in zip(in_slots(self.slide), slots, strict=True):
            boxes |= divided(elements, slot, self.statics.height_of, self.frame.align(elements))
        return boxes

    def _labelled(self, name: str, box: Box) -> tuple[list[Shape], Box]:
        live = self.slide.lives[name]
        if len(self.lives) == 1 and not live.label:
            return [], box
        ready = self.lives[name]
        if len(self.lives) == 1:  # the heading and the footer have its result and its traffic
            ready = replace(ready, heading=Heading(""), picture=None)
        return labelled(live, ready, box, self.statics.words, self.statics.style)

    def _live_elements(self, element: Element, page: Page, label: list[Shape], box: Box) -> list[PageElement]:
        ready, is_keyed = self.lives[element.id], Part.LEGEND not in self.slide.removed
        own = [shape for shape in page.fixed if is_keyed or not _is_footer(shape)]
        said = ready.heading.description if self.slide.lives[element.id].machine.topology.devices else ""
        return [
            PageElement(element.id, ready.role, box, [*label, *own], ink=box, description=said),
            *([] if element.hidden else page.elements),
        ]


def _on_one_scale(pages: list[Page]) -> list[Page]:
    if len(firsts := [page.panels[0] for page in pages if page.panels]) < 2:
        return pages
    weight = on_one_scale(firsts, pages[0].style)[0].weight
    return [replace(page, panels=[replace(panel, weight=weight) for panel in page.panels]) for page in pages]


def _is_footer(shape: Shape) -> bool:
    return isinstance(shape, Named) and shape.name is PagePart.FOOTER


def _is_hidden(slide: Slide, element: PageElement) -> bool:
    """A result is hidden with its diagram."""
    is_orphan = element.id == Part.RESULT and any(slide.element(name).hidden for name in slide.lives)
    return is_orphan or slide.element(element.id).hidden


def _heading(lives: Sequence[Prepared]) -> Heading:
    """What a slide says by itself."""
    if len(lives) == 1:
        return lives[0].heading
    return Heading(listed(list(dict.fromkeys(ready.name for ready in lives)), 4) if lives else "")


def _traffic(lives: Sequence[Prepared]) -> str:
    """What is running, if the slide has one diagram. The result gives its time."""
    return lives[0].refusal or lives[0].picture.untimed_caption if len(lives) == 1 and lives[0].picture else ""


def _description(title: str, elements: Sequence[PageElement]) -> str:
    pictures = [each.description for each in elements if each.role in (Role.DIAGRAM, Role.CHART, Role.IMAGE)]
    caption = next((each.text for each in elements if each.role is Role.CAPTION), "")
    first = next(filter(None, pictures), "")
    return first if title and first.startswith(title) else Heading(title, first or caption).description
