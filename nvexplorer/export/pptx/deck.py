"""Writes pages as a PowerPoint deck of native shapes, with the speaker's notes."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path

import pptx
from pptx.opc.constants import RELATIONSHIP_TYPE
from pptx.oxml import parse_xml
from pptx.oxml.ns import nsdecls
from pptx.presentation import Presentation
from pptx.text.text import TextFrame
from pptx.util import Emu

from nvexplorer.drawing.graphics.scripts import is_right_to_left
from nvexplorer.drawing.graphics.theme import Theme
from nvexplorer.drawing.page.page import Page
from nvexplorer.export.options import ExportOptions
from nvexplorer.export.paging import add_pages
from nvexplorer.export.pptx.drawingml import EMU_PER_POINT, SlideWriter
from nvexplorer.export.subjects import Subject
from nvexplorer.export.svg.writer import xml_safe

FONT = "Arial"  # a deck is opened on other people's computers, and Arial is on all of them and no wider than Inter
_TITLE_ONLY = 5  # among the layouts of python-pptx's template


def write_deck(subjects: Sequence[Subject], path: Path, options: ExportOptions) -> None:
    deck = pptx.Presentation()
    width, height = (round(side * EMU_PER_POINT) for side in options.size_pt)
    _resize(deck, width, height)
    _apply_theme(deck, options.theme)
    about = deck.core_properties
    about.author = about.last_modified_by = about.comments = about.title = ""
    about.created = about.modified = datetime.now(UTC)

    def add(page: Page) -> None:
        about.title = about.title or xml_safe(page.title)[:255]
        slide = deck.slides.add_slide(deck.slide_layouts[_TITLE_ONLY])
        tree = slide.shapes.element
        tree.remove(slide.shapes.title.element)  # the page brings its own
        body = "".join(xml for _, xml in SlideWriter(width / page.width, page.title).elements(page.shapes()))
        tree.extend(parse_xml(f"<p:spTree {nsdecls('p', 'a')}>{body}</p:spTree>"))
        if page.notes:
            _write_notes(slide.notes_slide.notes_text_frame, page.notes)

    add_pages(subjects, options, add)
    if any(slide.has_notes_slide for slide in deck.slides):
        _list_notes_master(deck)
    deck.save(str(path))


def _write_notes(frame: TextFrame, notes: str) -> None:
    frame.text = xml_safe(notes)
    for paragraph in frame.paragraphs:
        if is_right_to_left(paragraph.text):
            paragraph._p.get_or_add_pPr().attrib.update({"rtl": "1", "algn": "r"})  # python-pptx has no direction


def _list_notes_master(deck: Presentation) -> None:
    """The format asks for this entry, which python-pptx leaves out."""
    relation = deck.part.relate_to(deck.notes_master.part, RELATIONSHIP_TYPE.NOTES_MASTER)
    entry = f'<p:notesMasterIdLst {nsdecls("p", "r")}><p:notesMasterId r:id="{relation}"/></p:notesMasterIdLst>'
    deck.element.sldMasterIdLst.addnext(parse_xml(entry))


def _resize(deck: Presentation, width: int, height: int) -> None:
    """The template is 4:3. Its layouts are stretched too, for the slides that the user adds."""
    across, down = width / (deck.slide_width or width), height / (deck.slide_height or height)
    deck.slide_width, deck.slide_height = Emu(width), Emu(height)
    deck.element.sldSz.attrib.pop("type", None)
    for layout in (deck.slide_master, *deck.slide_layouts):
        for geometry in layout.element.xpath(".//p:sp//a:xfrm/*"):
            for name, value in geometry.attrib.items():
                geometry.set(name, str(round(int(value) * (across if name.endswith("x") else down))))


def _apply_theme(deck: Presentation, theme: Theme) -> None:
    """Puts the font and the colours in the deck's own theme, so that new slides match and one setting changes all."""
    part = deck.slide_master.part.part_related_by(RELATIONSHIP_TYPE.THEME)
    xml = part.blob.decode().replace('typeface="Calibri"', f'typeface="{FONT}"')
    colours = {"lt1": theme.background, "dk1": theme.text, "lt2": theme.panel, "dk2": theme.dim}
    colours |= {f"accent{index + 1}": theme.series_colour(index) for index in range(6)}
    for name, colour in colours.items():
        xml = re.sub(f"(?s)(?<=<a:{name}>).*?(?=</a:{name}>)", f'<a:srgbClr val="{colour[1:].upper()}"/>', xml)
    part.blob = xml.encode()
