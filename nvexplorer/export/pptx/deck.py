"""Writes pages as a PowerPoint deck of native shapes, with the speaker's notes."""

import io
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from itertools import groupby
from pathlib import Path

from PIL import Image
from pptx.opc.constants import CONTENT_TYPE, RELATIONSHIP_TYPE
from pptx.opc.package import Part
from pptx.opc.packuri import PackURI
from pptx.oxml import parse_xml
from pptx.presentation import Presentation
from pptx.slide import Slide

from nvexplorer.document.builds import Pace
from nvexplorer.drawing.graphics.scripts import is_right_to_left
from nvexplorer.drawing.graphics.shapes import ElementRef, Named, Shape
from nvexplorer.drawing.page.page import Page
from nvexplorer.drawing.physical.scene import PhysicalScene
from nvexplorer.export.framing import extent
from nvexplorer.export.options import ExportOptions
from nvexplorer.export.paging import slide_progress
from nvexplorer.export.pptx.drawingml import Drawn
from nvexplorer.export.pptx.fitting import TemplateDesign
from nvexplorer.export.pptx.loops import add_loop, moving_box
from nvexplorer.export.pptx.masters import OwnDesign
from nvexplorer.export.pptx.shapes import ShapeWriter
from nvexplorer.export.pptx.staging import NAMESPACES, Staged, parsed, pruned
from nvexplorer.export.pptx.template import open_template
from nvexplorer.export.subjects import SlideSubject, Subject
from nvexplorer.export.svg.writer import xml_safe
from nvexplorer.painting.images import png_bytes
from nvexplorer.painting.painter import painted

_THUMBNAIL_PX = 256
_FADE = f'<p:transition {NAMESPACES} spd="fast"><p:fade/></p:transition>'
_NOTES_BOX = (
    '<p:sp><p:nvSpPr><p:cNvPr id="99" name="Notes"/><p:cNvSpPr/><p:nvPr><p:ph type="body" idx="1"/></p:nvPr></p:nvSpPr>'
    "<p:spPr/></p:sp>"
)


def write_deck(subjects: Sequence[Subject], path: Path, options: ExportOptions) -> None:
    design = TemplateDesign(open_template(Path(options.template)), options) if options.template else OwnDesign(options)
    deck, options, before_s = design.deck, design.options, 0.0
    for index, subject in enumerate(subjects):
        with slide_progress(index, len(subjects)):
            page = subject.page(options)
            if not index:
                _describe(deck, page)
            from_s = None
            if isinstance(subject, SlideSubject) and subject.build is not None and subject.pace is Pace.STEPS:
                from_s = before_s if subject.build else page.time_s
            slide, before_s = _add_slide(deck, design.staged(page), options, from_s), page.time_s
            if subjects[1:]:
                slide.element.xpath("p:clrMapOvr")[0].addnext(parse_xml(_FADE))
            if page.notes:
                _write_notes(slide, page.notes)
    if any(slide.has_notes_slide for slide in deck.slides) and not deck.element.xpath("p:notesMasterIdLst"):
        _list_notes_master(deck)
    deck.save(str(path))


def _add_slide(deck: Presentation, staged: Staged, options: ExportOptions, from_s: float | None) -> Slide:
    """`from_s` is where the click before left off, on a slide that goes step by step."""
    slide: Slide = deck.slides.add_slide(staged.layout)
    page = staged.rest
    tree, descriptions = slide.shapes.element, {ElementRef(each.id): each.description for each in page.elements}
    for placeholder in list(slide.placeholders):  # an empty one would ask to be filled
        tree.remove(placeholder.element)
    if not staged.shows_logo:
        slide.element.set("showMasterSp", "0")
    writer = ShapeWriter(staged.pen, slide.part, descriptions)
    film = moving_box(page, options) if options.animated and (from_s is None or from_s < page.time_s) else None

    def is_in_film(shape: Shape) -> bool:
        return bool(film and (box := extent([shape])) and film.encloses(box))

    drawn = writer.elements(pruned(page.fixed, is_in_film)) if film else _still(page, writer, descriptions)
    tree.extend(parsed(each.xml for each in drawn))
    tree.extend(texts := parsed(staged.texts))
    if film:
        add_loop(slide, page, film, staged.pen.camera.box(film), options, from_s)
        tree.extend(texts)  # back on top
    return slide


def _still(page: Page, writer: ShapeWriter, descriptions: dict[ElementRef, str]) -> Iterator[Drawn]:
    for _, run in groupby(page.panels, lambda panel: (panel.element, panel.viewport)):
        panels = list(run)
        diagrams = [shape for panel in panels if isinstance(shape := panel.shapes(page.style, page.time_s), Named)]
        description = (
            descriptions.get(ElementRef(panels[0].element)) or page.description or panels[0].scene.document.title
        )
        yield from writer.figure(diagrams, description, is_flat=not isinstance(panels[0].scene, PhysicalScene))
    yield from writer.elements([*page.fixed, *(page.moving(page.time_s) if page.moving else ())])


def _describe(deck: Presentation, first: Page) -> None:
    """Replaces what the file that it started from said about itself."""
    package = deck.part.package
    for key, relation in list(package._rels.items()):
        if relation.reltype.endswith(("thumbnail", "core-properties", "extended-properties")):
            package.drop_rel(key)
    about = deck.core_properties
    about.title, about.last_modified_by, about.created = xml_safe(first.title)[:255], "", datetime.now(UTC)
    scale, jpeg = 4 * _THUMBNAIL_PX / max(first.width, first.height), io.BytesIO()
    fine = painted(first.shapes(), first.width, first.height, scale, first.style.theme.background)
    Image.open(io.BytesIO(png_bytes(fine))).convert("RGB").reduce(4).save(jpeg, "JPEG", quality=90)
    thumbnail = Part(PackURI("/docProps/thumbnail.jpeg"), CONTENT_TYPE.JPEG, package, jpeg.getvalue())
    package.relate_to(thumbnail, RELATIONSHIP_TYPE.THUMBNAIL)


def _write_notes(slide: Slide, notes: str) -> None:
    if slide.notes_slide.notes_placeholder is None:  # a template's notes master may lack one
        slide.notes_slide.shapes.element.extend(parsed([_NOTES_BOX]))
    frame = slide.notes_slide.notes_text_frame
    assert frame
    frame.text = xml_safe(notes)
    for paragraph in frame.paragraphs:
        if is_right_to_left(paragraph.text):
            paragraph._p.get_or_add_pPr().attrib.update({"rtl": "1", "algn": "r"})  # python-pptx has no direction


def _list_notes_master(deck: Presentation) -> None:
    """The format asks for this entry, which python-pptx leaves out."""
    relation = deck.part.relate_to(deck.notes_master.part, RELATIONSHIP_TYPE.NOTES_MASTER)
    entry = f'<p:notesMasterIdLst {NAMESPACES}><p:notesMasterId r:id="{relation}"/></p:notesMasterIdLst>'
    deck.element.sldMasterIdLst.addnext(parse_xml(entry))
