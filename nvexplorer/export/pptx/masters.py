"""The design of a deck that has no template: a theme, a master, and a layout for each of the talk's own."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from xml.sax.saxutils import quoteattr

import pptx
from pptx.opc.constants import CONTENT_TYPE, RELATIONSHIP_TYPE
from pptx.opc.packuri import PackURI
from pptx.oxml import parse_xml
from pptx.parts.slide import SlideLayoutPart
from pptx.slide import SlideLayout as DeckLayout
from pptx.util import Emu

from nvexplorer.document.model import Document
from nvexplorer.document.slides import Part, Slide, SlideLayout
from nvexplorer.drawing.graphics.geometry import Box, Camera
from nvexplorer.drawing.page.elements import PageElement, Role
from nvexplorer.drawing.page.page import Page
from nvexplorer.export.options import ExportOptions
from nvexplorer.export.pptx.drawingml import EMU_PER_POINT, Pen
from nvexplorer.export.pptx.scheme import ACCENTS, Scheme
from nvexplorer.export.pptx.shapes import ShapeWriter
from nvexplorer.export.pptx.staging import NAMESPACES, Staged, is_text, parsed, shown_elements, without
from nvexplorer.export.pptx.text import (
    Placeholder,
    frame_xml,
    framing_of,
    list_style,
    paragraph_xml,
    setting_of,
    text_shape,
    unlike,
)
from nvexplorer.export.subjects import SlideSubject
from nvexplorer.export.svg.writer import xml_safe

FONT = "Arial"  # a deck is opened on other people's computers, and Arial is on all of them and no wider than Inter
_FIRST_LAYOUT_ID = 2**31 + 1  # the master's id is 2**31
_SAMPLE = "First\nText\n- Bullet\n  - Detail"  # the first paragraph has no space before it, and so tells nothing
_PARTS = {Part.TITLE: ("title", 0), Part.CAPTION: ("body", 10), Part.EYEBROW: ("body", 11), Part.FOOTER: ("ftr", 12)}
_COVER_PARTS = _PARTS | {Part.TITLE: ("ctrTitle", 0), Part.CAPTION: ("subTitle", 10)}
_KINDS = {SlideLayout.TITLE: ' type="title"', SlideLayout.SECTION: ' type="secHead"'}
_NO_SHAPES = (
    '<p:spTree><p:nvGrpSpPr><p:cNvPr id="1" name=""/><p:cNvGrpSpPr/><p:nvPr/></p:nvGrpSpPr><p:grpSpPr/></p:spTree>'
)


@dataclass(frozen=True)
class _Layout:
    """`holders` are by part, or by the number of a slot. `logo` is where it has one."""

    layout: DeckLayout
    holders: dict[str | int, Placeholder]
    logo: Box | None


class OwnDesign:
    def __init__(self, options: ExportOptions) -> None:
        self.deck, self.options, self._scheme = pptx.Presentation(), options, Scheme.of(options.theme)
        self.deck.slide_width, self.deck.slide_height = (Emu(round(side * EMU_PER_POINT)) for side in options.size_pt)
        self.deck.element.sldSz.attrib.pop("type", None)
        self.deck.part.drop_rel(
            next(key for key, rel in self.deck.part.rels.items() if rel.reltype == RELATIONSHIP_TYPE.PRINTER_SETTINGS)
        )
        for layout in list(self.deck.slide_layouts):
            self.deck.slide_layouts.remove(layout)
        self.deck.slide_master.part.part_related_by(RELATIONSHIP_TYPE.THEME).blob = _theme(self._scheme).encode()
        self._master = self._write_master(self._sample(SlideLayout.WORDS))
        self._layouts = {kind: self._add_layout(kind) for kind in SlideLayout}

    def staged(self, page: Page) -> Staged:
        layout, pen = (
            self._layouts[page.layout or (SlideLayout.DIAGRAM if page.panels else SlideLayout.CHART)],
            self._pen(page),
        )
        elements, free = shown_elements(page), dict(layout.holders)
        texts = [element for element in elements if is_text(element)]
        written = [text_shape(pen, text, free.pop(_slot_of(text, free), None)) for text in texts]
        has_logo = any(element.id == Part.LOGO and element.box == layout.logo for element in elements)
        rest = without(page, [text.id for text in texts] + [Part.LOGO] * has_logo)
        return Staged(layout.layout, pen, written, rest, has_logo or not layout.logo)

    def _pen(self, page: Page) -> Pen:
        return Pen(Camera((self.deck.slide_width or 0) / page.width), self._scheme)

    def _sample(self, kind: SlideLayout) -> Page:
        slide = Slide.of(
            *[_SAMPLE] * (not kind.is_display), layout=kind, title="Title", caption="Caption", eyebrow="Eyebrow"
        )
        options = replace(self.options, title=True, legend=True)
        return SlideSubject(Document(slides=(slide,)), 0).page(options)

    def _write_master(self, sample: Page) -> dict[str, Placeholder]:
        """Returns its placeholders, by the kinds of those that inherit from them."""
        pen, master = self._pen(sample), self.deck.slide_master.element
        found = {key: (holder, text) for key, holder, text in _holders(pen, sample, _PARTS)}
        holders = {"title": found[Part.TITLE], "body": found[0]} | (
            {"ftr": found[Part.FOOTER]} if Part.FOOTER in found else {}
        )
        for shape in master.xpath(".//p:sp"):
            shape.getparent().remove(shape)
        master.cSld.spTree.extend(
            parsed(
                _prompt(
                    pen,
                    replace(holder, kind=kind),
                    text,
                    Placeholder("", 0, levels=() if kind == "ftr" else holder.levels),
                )
                for kind, (holder, text) in holders.items()
            )
        )
        for kind, font in (("title", "mj"), ("body", "mn")):
            fonts = f'<a:latin typeface="+{font}-lt"/><a:ea typeface="+{font}-ea"/><a:cs typeface="+{font}-cs"/>'
            style = f"<p:{kind}Style {NAMESPACES}>{list_style(holders[kind][0].levels, fonts)}</p:{kind}Style>"
            (old,) = master.xpath(f"p:txStyles/p:{kind}Style")
            old.getparent().replace(old, parse_xml(style))
        master.xpath("p:clrMap")[0].attrib.update(_slots(self._scheme))
        return {kind: holder for kind, (holder, _) in holders.items()}

    def _add_layout(self, kind: SlideLayout) -> _Layout:
        master, sample = self.deck.slide_master, self._sample(kind)
        pen, number = self._pen(sample), len(master.slide_layouts)
        element = parse_xml(
            f'<p:sldLayout {NAMESPACES}{_KINDS.get(kind, "")} preserve="1"><p:cSld name={quoteattr(kind.label)}>'
            f"{_NO_SHAPES}</p:cSld><p:clrMapOvr><a:masterClrMapping/></p:clrMapOvr></p:sldLayout>"
        )
        name = PackURI(f"/ppt/slideLayouts/slideLayout{number + 1}.xml")
        part = SlideLayoutPart(name, CONTENT_TYPE.PML_SLIDE_LAYOUT, master.part.package, element)
        part.relate_to(master.part, RELATIONSHIP_TYPE.SLIDE_MASTER)
        relation = master.part.relate_to(part, RELATIONSHIP_TYPE.SLIDE_LAYOUT)
        entry = f'<p:sldLayoutId {NAMESPACES} id="{_FIRST_LAYOUT_ID + number}" r:id="{relation}"/>'
        master.element.sldLayoutIdLst.append(parse_xml(entry))

        found = list(_holders(pen, sample, _COVER_PARTS if kind is SlideLayout.TITLE else _PARTS))
        logo = next((each for each in sample.elements if each.id == Part.LOGO), None)
        shapes = [drawn.xml for drawn in ShapeWriter(pen, part).elements(logo.shapes if logo else ())]
        for _, holder, text in found:
            parent = self._master["title" if holder.index == 0 else "ftr" if holder.kind == "ftr" else "body"]
            shapes.append(_prompt(pen, holder, text, parent))
        element.cSld.spTree.extend(parsed(shapes))
        return _Layout(part.slide_layout, {key: holder for key, holder, _ in found}, logo.box if logo else None)


def _holders(
    pen: Pen, sample: Page, parts: dict[Part, tuple[str, int]]
) -> Iterator[tuple[str | int, Placeholder, PageElement]]:
    """A layout's placeholders, each with its key and its sample text."""

    def holder(kind: str, index: int, box: Box, text: PageElement) -> Placeholder:
        levels = [setting_of(pen, paragraph, text.anchor) for paragraph in text.paragraphs]
        return Placeholder(kind, index, box, levels, framing_of(pen, text))

    texts = {element.id: element for element in sample.elements}
    for part, (kind, index) in parts.items():
        if text := texts.get(part):
            width = texts[Part.TITLE].box.width if part is Part.EYEBROW else text.box.width  # its box hugs its words
            yield part, holder(kind, index, text.box._replace(width=width), text), text
    if body := next((element for element in sample.elements if element.role is Role.BODY), None):
        body = replace(body, paragraphs=body.paragraphs[1:], ink=body.box)
        for slot in sample.slots:
            if slot.number is not None:
                yield slot.number, holder("obj", slot.number + 1, slot.box, body), body


def _prompt(pen: Pen, holder: Placeholder, text: PageElement, parent: Placeholder) -> str:
    paragraphs = "".join(paragraph_xml(pen, each, each.level, {}) for each in text.paragraphs)
    style = list_style([unlike(level, parent.level(number)) for number, level in enumerate(holder.levels)])
    framing = {**holder.framing, "fit": "<a:normAutofit/>"}
    return frame_xml(
        pen, text.id.capitalize(), holder, None if holder.box == parent.box else holder.box, framing, paragraphs, style
    )


def _slot_of(text: PageElement, free: dict[str | int, Placeholder]) -> str | int:
    slots = (
        key
        for key, holder in free.items()
        if isinstance(key, int) and holder.box and holder.box.holds(*text.box.centre)
    )
    return next(slots, "") if text.role is Role.BODY else text.id if text.id in _PARTS else ""


def _slots(scheme: Scheme) -> dict[str, str]:
    """Which of the theme's dark and light colours are the background and the text."""
    ground, ink = ("dk", "lt") if scheme.theme.is_dark else ("lt", "dk")
    return {"bg1": f"{ground}1", "tx1": f"{ink}1", "bg2": f"{ground}2", "tx2": f"{ink}2"}


def _theme(scheme: Scheme) -> str:
    slots, font = _slots(scheme), quoteattr(xml_safe(scheme.theme.font or FONT))
    colours = {slots.get(name, name): colour for name, colour in scheme.colours.items()}
    colours |= {"hlink": scheme.theme.accent, "folHlink": scheme.theme.dim}
    palette = "".join(
        f'<a:{name}><a:srgbClr val="{colours[name][1:].upper()}"/></a:{name}>'
        for name in ("dk1", "lt1", "dk2", "lt2", *ACCENTS, "hlink", "folHlink")
    )
    fonts, fill = (
        f'<a:latin typeface={font}/><a:ea typeface=""/><a:cs typeface=""/>',
        '<a:solidFill><a:schemeClr val="phClr"/></a:solidFill>',
    )
    lines = "".join(f'<a:ln w="{points * EMU_PER_POINT}">{fill}</a:ln>' for points in (1, 2, 3))
    return (
        f'<?xml version="1.0" encoding="UTF-8" standalone="yes"?><a:theme {NAMESPACES} name="nvexplorer">'
        f'<a:themeElements><a:clrScheme name="nvexplorer">{palette}</a:clrScheme><a:fontScheme name="nvexplorer">'
        f"<a:majorFont>{fonts}</a:majorFont><a:minorFont>{fonts}</a:minorFont></a:fontScheme>"
        f'<a:fmtScheme name="nvexplorer"><a:fillStyleLst>{fill * 3}</a:fillStyleLst>'
        f"<a:lnStyleLst>{lines}</a:lnStyleLst>"
        f"<a:effectStyleLst>{'<a:effectStyle><a:effectLst/></a:effectStyle>' * 3}</a:effectStyleLst>"
        f"<a:bgFillStyleLst>{fill * 3}</a:bgFillStyleLst></a:fmtScheme></a:themeElements></a:theme>"
    )
