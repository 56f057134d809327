"""Changes what is on one slide. `slides.set_slide` then puts the slide into its talk."""

from dataclasses import replace

from nvexplorer.document.build import MAX_BUILDS, Action, Build
from nvexplorer.document.slides import Area, Content, Element, Live, Part, Slide, SlideLayout, paragraphs_of
from nvexplorer.document.slides.limits import check_slide
from nvexplorer.document.slides.slide import LEAST_AREA_SHARE
from nvexplorer.support.errors import InputError

_COPY_OFFSET = 0.02  # of the page


def add_element(slide: Slide, content: Content, slot: int | None = None, area: Area | None = None) -> Slide:
    """The new element is the last."""
    return _with(slide, Element(slide.new_id(content), content, slot, area and _on_the_page(area)))


def insert_element(slide: Slide, content: Content, slot: int | None = None) -> Slide:
    """As `add_element`, but a layout with one slot gives way to the one that suits all that the slide now holds."""
    added = add_element(slide, content, slot)
    in_slots = replace(added, elements=tuple(element for element in added.elements if not element.area))
    has_one_slot = slide.layout in (SlideLayout.WORDS, SlideLayout.DIAGRAM, SlideLayout.CHART)
    is_outgrown = has_one_slot and any(element.is_picture for element in in_slots.added)
    return set_layout(added, in_slots.fitting_layout) if is_outgrown else added


def set_content(slide: Slide, element_id: str, content: Content) -> Slide:
    """A part that was removed comes back. One that is given no words is automatic again."""
    old = slide.element(element_id)
    if isinstance(old.content, str) and isinstance(content, str):
        slide = _with_bullets_in_step(slide, element_id, len(paragraphs_of(old.content)), len(paragraphs_of(content)))
    return _with(restore_part(slide, element_id), replace(old, content=content))


def place_element(slide: Slide, element_id: str, area: Area | None = None, slot: int | None = None) -> Slide:
    """Moves or resizes it. With no area, the layout places it again."""
    return _with(slide, replace(slide.element(element_id), area=area and _on_the_page(area), slot=slot))


def remove_element(slide: Slide, element_id: str) -> Slide:
    """Its builds go with it."""
    part = slide.element(element_id).part
    return replace(
        slide,
        elements=tuple(element for element in slide.elements if element.id != element_id),
        removed=slide.removed | {part} if part else slide.removed,
        builds=tuple(build for build in slide.builds if build.element != element_id),
    )


def restore_part(slide: Slide, part: Part | str) -> Slide:
    return replace(slide, removed=slide.removed - {part})


def reorder_element(slide: Slide, element_id: str, to: int) -> Slide:
    """`to` is its new index in `slide.added`: later is in front, and further down a shared slot."""
    element = _added(slide, element_id)
    others = [other for other in slide.added if other is not element]
    others.insert(max(to, 0), element)
    return replace(slide, elements=(*(each for each in slide.elements if each.part), *others))


def duplicate_element(slide: Slide, element_id: str) -> Slide:
    element = _added(slide, element_id)
    area = element.area and (element.area[0] + _COPY_OFFSET, element.area[1] + _COPY_OFFSET, *element.area[2:])
    content = replace(element.content, name="") if isinstance(element.content, Live) else element.content
    return add_element(slide, content, element.slot, area)


def set_layout(slide: Slide, layout: SlideLayout) -> Slide:
    """Every element stays. Those in slots take the new layout's, and those placed by hand keep their places."""
    return replace(slide, layout=layout, elements=tuple(replace(element, slot=None) for element in slide.elements))


def _with_bullets_in_step(slide: Slide, element_id: str, before: int, after: int) -> Slide:
    """A text that is revealed bullet by bullet gains and loses clicks with its bullets."""
    bullet, builds = Build(Action.BULLET, element_id), list(slide.builds)
    places = [at for at, build in enumerate(builds) if (build.action, build.element) == (bullet.action, element_id)]
    if not places:
        return slide
    builds[places[-1] + 1 : places[-1] + 1] = [bullet] * min(after - before, MAX_BUILDS - len(builds))
    surplus = places[max(len(places) + after - before, 0) :]
    return replace(slide, builds=tuple(build for at, build in enumerate(builds) if at not in surplus))


def _added(slide: Slide, element_id: str) -> Element:
    element = slide.element(element_id)
    if element.part:
        raise InputError(f'A slide has one "{element.part.label}", in a layer of its own.')
    return element


def _with(slide: Slide, element: Element) -> Slide:
    check_slide(slide := slide.with_element(element))
    return slide


def _on_the_page(area: Area) -> Area:
    """Pushed back inside the page, and rounded so that files stay short."""
    if not all(abs(share) < 1e6 for share in area):
        raise InputError("That is far off the slide.")
    width, height = (round(min(max(float(extent), LEAST_AREA_SHARE), 1.0), 4) for extent in area[2:])
    left, top = (round(min(max(0.0, float(at)), 1 - size), 4) for at, size in ((area[0], width), (area[1], height)))
    return left, top, width, height
