"""What can be exported: a diagram or a part of it, a slide, or any other page."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Protocol

from nvexplorer.document.builds import Pace, click_count, pace_of, slide_after
from nvexplorer.document.edits.slides import slide_at
from nvexplorer.document.look import Layer
from nvexplorer.document.model import Document, View
from nvexplorer.document.slides import Slide
from nvexplorer.document.slides.markup import plain
from nvexplorer.drawing.diagram.overlay import Focus
from nvexplorer.drawing.graphics.geometry import Box
from nvexplorer.drawing.graphics.shapes import Named, PagePart, Shape, Text
from nvexplorer.drawing.graphics.style import LABEL_PX, Style
from nvexplorer.drawing.layout.layers import with_far_ends
from nvexplorer.drawing.layout.regions import region_of
from nvexplorer.drawing.layout.scene import Scene
from nvexplorer.drawing.page.figure import is_figure
from nvexplorer.drawing.page.heading import PAGE_PARTS, Heading, body
from nvexplorer.drawing.page.page import SLIDE, Page
from nvexplorer.drawing.page.picture import Picture
from nvexplorer.drawing.page.poster import poster
from nvexplorer.drawing.slides.compose import outline_of, page_of, slide_document
from nvexplorer.drawing.slides.furniture import BRAND_HEIGHT, brand_elements
from nvexplorer.export.options import ExportOptions
from nvexplorer.hardware.topology import GroupKind
from nvexplorer.painting.fonts import style_for

MakePage = Callable[[Style, tuple[float, float]], Page]

_MOST_GPUS_IN_A_ROW = 16
_SNUG_PX = 20.0
_ANY_PAGE_GREY = "#757575"  # it has a contrast of 4.5 with both white and black


class Subject(Protocol):
    def page(self, options: ExportOptions) -> Page: ...

    def document(self) -> Document | None:
        """The document to embed in a picture of it. It never holds slides or notes."""


@dataclass(frozen=True, eq=False)
class DiagramSubject:
    """`source` is the document to embed, if the picture's own is only a stand-in."""

    picture: Picture
    source: Document | None = None

    def page(self, options: ExportOptions) -> Page:
        picture = self.picture
        if not options.traffic:
            picture = replace(picture, panel=replace(picture.panel, playback=None))
        heading = Heading.of(picture.panel.scene.document) if options.title else None
        width, height = options.layout_size
        make_page = partial(poster, picture, heading=heading, show_legend=options.legend)
        page = _signed(make_page, options, (width, height))
        if options.cropped and not (panel := page.panels[0]).subject:  # close up the room above and below the diagram
            spare = panel.viewport.height - panel.camera.box(panel.scene.bounds).height - _SNUG_PX
            page = _signed(make_page, options, (width, height - max(spare, 0)))
        return _finished(page, replace(options, title=True, legend=True, traffic=True))

    def document(self) -> Document:
        if self.source:
            return self.source.for_pictures
        scene = self.picture.panel.scene
        document = scene.document.for_pictures
        return document if Scene.of(document).view is scene.view else replace(document, view=scene.view)


@dataclass(frozen=True, eq=False)
class SlideSubject:
    """A slide keeps its composition at any printed size. `build` counts its clicks so far: by default, all."""

    talk: Document
    index: int
    build: int | None = None

    @property
    def slide(self) -> Slide:
        return slide_after(slide_at(self.talk, self.index), self._clicks)

    @property
    def pace(self) -> Pace:
        return pace_of(slide_at(self.talk, self.index), self._clicks)

    def page(self, options: ExportOptions) -> Page:
        size = options.slide_size
        return _finished(page_of(self.slide, outline_of(self.talk), _style(options), size), options)

    def document(self) -> Document | None:
        return slide_document(replace(self.talk, slides=(self.slide,)), 0)

    @property
    def _clicks(self) -> int:
        return click_count(slide_at(self.talk, self.index)) if self.build is None else self.build


@dataclass(frozen=True, eq=False)
class PageSubject:
    """A chart or a comparison."""

    make_page: MakePage

    def page(self, options: ExportOptions) -> Page:
        return _finished(_signed(self.make_page, options, options.layout_size), options)

    def document(self) -> None:
        return None


def with_builds(subjects: Sequence[Subject], options: ExportOptions) -> list[Subject]:
    """A slide with builds becomes a page for each click if the options ask, or by default in one file to present."""
    by_default = options.is_one_file and options.format.abilities.is_presented
    if not (by_default if options.builds is None else options.builds):
        return list(subjects)
    pages = list[Subject]()
    for subject in subjects:
        if isinstance(subject, SlideSubject) and subject.build is None and subject.talk.slides[subject.index].builds:
            clicks = range(click_count(subject.talk.slides[subject.index]) + 1)
            pages += [replace(subject, build=click) for click in clicks]
        else:
            pages.append(subject)
    return pages


def part_of(picture: Picture, names: Iterable[str], links: Iterable[int] = ()) -> Picture:
    """Only some devices, groups and annotations, the links among them, and some more links with their ends."""
    panel = picture.panel
    topology = panel.scene.topology
    chosen = {*names}
    chosen |= {device for name in chosen for device in topology.devices_in(name)}
    among = (index for index, link in enumerate(topology.links) if link.a in chosen and link.b in chosen)
    only = Focus.on(topology, chosen, {*links, *among})
    alone = replace(panel, viewport=body(SLIDE), subject=None, only=only)
    diagram = alone.diagram(style_for("dark"), 0.0)
    points = [strokes.samples.reshape(-1, 2) for strokes in diagram.strokes if len(strokes.cubics)]
    wires = [alone.camera.inverse().box(Box.spanning(xy.min(axis=0), xy.max(axis=0))) for xy in points]
    return replace(picture, panel=replace(alone, subject=region_of(panel.scene, only.devices, wires)))


def zoomed_to(picture: Picture, names: Sequence[str]) -> DiagramSubject:
    """The region round some devices. Groups show whole and without their neighbours.

    A node has a diagram of its own already. A tray or a board gets one, with its hosts and whatever it is linked to.
    """
    scene = picture.panel.scene
    topology, document = scene.topology, scene.document
    if type(scene) is Scene and all(name in topology.group_by_id and topology.devices_in(name) for name in names):
        groups = [name for name in dict.fromkeys(names) if not any(up.id in names for up in topology.ancestors(name))]
        is_alone = all(topology.group_by_id[name].kind not in (GroupKind.NODE, GroupKind.POD) for name in groups)
        scene = replace(scene, excerpt=with_far_ends(topology, groups, is_alone))
        if is_alone and scene.excerpt:
            gpus = len(scene.excerpt.devices.intersection(topology.gpus))
            pinned = tuple(note for note in document.annotations if note.pins)
            plain = replace(document, positions={}, annotations=pinned, collapsed=frozenset())
            view = View.BLOCK if 0 < gpus <= _MOST_GPUS_IN_A_ROW else View.FABRIC
            scene = replace(scene, document=plain, view=view, layers=frozenset(Layer))
            return DiagramSubject(replace(picture, panel=replace(picture.panel, scene=scene)), document)
    return DiagramSubject(replace(picture, panel=replace(picture.panel, scene=scene, subject=region_of(scene, names))))


def _style(options: ExportOptions) -> Style:
    return style_for(options.theme, LABEL_PX)


def _signed(make_page: MakePage, options: ExportOptions, size: tuple[float, float]) -> Page:
    """With the brand's logo and footer below, as on a slide. A paper's figure, or a bare one, has neither."""
    style = _style(options)
    elements = brand_elements(plain(style.theme.footer), True, None, False, size, style)
    if not elements or is_figure(size[0]) or not (options.title or options.legend):
        return make_page(style, size)
    page = make_page(style, (size[0], size[1] - BRAND_HEIGHT))
    fixed = [*page.fixed, *(element.named for element in elements)]
    return replace(page, height=page.height + BRAND_HEIGHT, fixed=fixed, elements=[*page.elements, *elements])


def _finished(page: Page, options: ExportOptions) -> Page:
    """The page, less whatever the options switch off, and with its words inked for where it will lie."""
    unwanted = set() if options.title else {PagePart.HEADING}
    if not options.legend or (page.panels and not options.traffic):
        unwanted |= {PagePart.FOOTER, PagePart.LEGEND, PagePart.STRIP}

    theme = page.style.theme
    greyed = {theme.text, theme.dim, theme.accent} if options.transparent and options.for_any_page else set()

    def finished(shape: Shape) -> Shape:
        if isinstance(shape, Text) and shape.colour in greyed:
            return replace(shape, colour=_ANY_PAGE_GREY)
        return replace(shape, shapes=kept(shape.shapes)) if isinstance(shape, Named) else shape

    def kept(shapes: Iterable[Shape]) -> list[Shape]:
        return [finished(shape) for shape in shapes if not (isinstance(shape, Named) and shape.name in unwanted)]

    panels = page.panels if options.traffic else [replace(panel, playback=None) for panel in page.panels]
    moving = page.moving
    return replace(
        page,
        fixed=kept(page.fixed),
        elements=[element for element in page.elements if PAGE_PARTS.get(element.id) not in unwanted],
        panels=panels,
        moving=(lambda at_s: kept(moving(at_s))) if moving else None,
        notes=page.notes if options.notes else "",
    )
