"""Fits pages to the user's template: words go into its placeholders, and figures into the room that it leaves."""

from collections.abc import Sequence
from dataclasses import replace

from nvexplorer.document.slides import Part, SlideLayout
from nvexplorer.document.slides.markup import Paragraph, Run
from nvexplorer.drawing.graphics.geometry import Box, Camera
from nvexplorer.drawing.graphics.shapes import Anchor, ElementRef, Image, Named
from nvexplorer.drawing.graphics.style import BOLD, CAPTION_PX
from nvexplorer.drawing.page.elements import PageElement, Role, SetParagraph
from nvexplorer.drawing.page.heading import body
from nvexplorer.drawing.page.page import SLIDE, Page, page_size
from nvexplorer.drawing.page.typeset import MIDDLE, Type, set_text
from nvexplorer.export.framing import extent
from nvexplorer.export.options import ExportOptions
from nvexplorer.export.pptx.drawingml import EMU_PER_POINT, Pen
from nvexplorer.export.pptx.scheme import WHOLE
from nvexplorer.export.pptx.staging import Staged, is_text, shown_elements, without
from nvexplorer.export.pptx.template import BODIES, TITLES, Holder, Layout, Template
from nvexplorer.export.pptx.text import Placeholder, Setting, frame_xml, paragraph_xml, text_shape
from nvexplorer.support.errors import InputError

_KINDS = {SlideLayout.TITLE: ("title",), SlideLayout.CLOSING: ("title",), SlideLayout.SECTION: ("secHead", "title")}
_LEAD = (Part.EYEBROW, Part.WARNINGS, Part.RESULT, Part.CAPTION)  # they become one line under the template's title
_LEFT_OUT = (Part.FACTS, Part.STRIP)
_LOGO = 247.0, 38.0  # its room, in a corner of the template's
_LEAD_HEIGHT, _BOTTOM_MARGIN = 64.0, 24.0
_LEAST_ROOM = (1500.0, 640.0)  # in the page's units. A smaller room gets a page of this size, scaled down.
_LEAST_ROOM_SHARE = 1 / 3  # of a slide's height
_LEAST_SHARE = 0.25  # of its size: PowerPoint shrinks text no further
_INSETS_EMU = (91_440, 45_720)  # what a placeholder usually has
_SLIDE_NUMBER = '<a:p><a:fld id="{B6F15528-21DE-4FAA-801E-634DDDAF4B2B}" type="slidenum"><a:t>#</a:t></a:fld></a:p>'


class TemplateDesign:
    """Pages are laid out at a size that fills the template's room, so that their text is not shrunk."""

    def __init__(self, template: Template, options: ExportOptions) -> None:
        self.deck, self._template, options = template.deck, template, template.suited(options)
        self._scale = template.size[0] / page_size(options.width_px, options.height_px)[0]
        self._room = template.room.grown(-_INSETS_EMU[0], 0)
        width, height = self._room.width / self._scale, max(self._room.height / self._scale - _LEAD_HEIGHT, 1)
        growth, usual = max(1.0, _LEAST_ROOM[0] / width, _LEAST_ROOM[1] / height), body(SLIDE)
        size = width * growth + 2 * usual.left, height * growth + usual.top + _BOTTOM_MARGIN
        self.options = replace(options, page_units=size)

    def staged(self, page: Page) -> Staged:
        elements = {element.id: element for element in shown_elements(page)}
        rest = without(page, [Part.TITLE, Part.FOOTER, Part.LOGO, *_LEAD, *_LEFT_OUT])
        others = shown_elements(rest)
        is_words = not page.panels and all(element.role is Role.BODY for element in others) and page.layout is not None
        layout = self._layout_for_words(page) if is_words else None
        if layout and (holder := layout.holder(*BODIES)):
            pen = Pen(Camera(self._scale), self._template.scheme)
            lead = [elements[part] for part in _LEAD if part in elements]
            paragraphs = [paragraph for element in (*lead, *others) for paragraph in element.paragraphs]
            texts = [self._filled(pen, "Text", holder, paragraphs, page)] if paragraphs else []
            rest = replace(page, fixed=())
        elif self._room.height < _LEAST_ROOM_SHARE * self._template.size[1]:
            raise InputError("No layout of this template has room for a figure. Add one with only a title, at the top.")
        else:
            pen = Pen(self._camera(rest), self._template.scheme)
            boxes = [*self._lead(elements, pen.camera, page), *filter(is_text, others)]
            beside = [element.id for element in boxes if element.role is Role.BODY]
            layout = self._layout_beside(len(beside)) or self._template.plain
            holders = {name: Placeholder(*each) for name, each in zip(beside, _bodies(layout), strict=False)}
            texts = [text_shape(pen, element, holders.get(element.id)) for element in boxes]
            rest = without(rest, [element.id for element in boxes])
        if Part.LOGO in elements and (logo := page.style.theme.logo):
            width, height = (side * self._scale for side in _LOGO)
            corner = Box(self._room.right - width, self._room.bottom - height, width, height)
            image = Image.fitted(logo, pen.camera.inverse().box(corner), "Logo", Anchor.END)
            rest = replace(rest, fixed=[*rest.fixed, Named(ElementRef(Part.LOGO), [image])])
        for part, kinds, at in ((Part.TITLE, TITLES, 0), (Part.FOOTER, ("ftr",), len(texts) + 1)):
            if part in elements and is_text(elements[part]) and (holder := layout.holder(*kinds)):
                texts.insert(at, self._filled(pen, part.label, holder, elements[part].paragraphs, page))
        if layout.kind != "title" and (holder := layout.holder("sldNum")):
            texts.append(frame_xml(pen, "Number", Placeholder(holder.kind, holder.index), None, {}, _SLIDE_NUMBER))
        return Staged(layout.layout, pen, texts, rest)

    def _layout_for_words(self, page: Page) -> Layout | None:
        kinds = (*_KINDS.get(page.layout or SlideLayout.WORDS, ()), "obj", "tx", "", "cust")

        def unfitness(layout: Layout) -> tuple[float, ...]:
            areas = [holder.box.width * holder.box.height for holder in layout.holders if holder.kind in BODIES]
            is_foreign = layout.layout.slide_master.part is not self._template.plain.layout.slide_master.part
            return kinds.index(layout.kind), is_foreign, len(areas), -max(areas)

        able = (layout for layout in self._template.layouts if layout.holder(*BODIES) and layout.kind in kinds)
        return min(able, key=unfitness, default=None)

    def _layout_beside(self, texts: int) -> Layout | None:
        """For texts beside a figure: a layout like the plain one, with bodies. The texts keep their own places."""
        plain = self._template.plain

        def is_alike(layout: Layout) -> bool:
            title, usual = layout.holder(*TITLES), plain.holder(*TITLES)
            is_native = layout.layout.slide_master.part is plain.layout.slide_master.part
            return is_native and title is not None and usual is not None and title.box == usual.box

        able = [layout for layout in self._template.layouts if texts and _bodies(layout) and is_alike(layout)]
        return min(able, key=lambda layout: abs(len(_bodies(layout)) - texts), default=None)

    def _camera(self, rest: Page) -> Camera:
        """Slides with a heading share one, so that what stays from one to the next stays in its place."""
        usual, drawn = body((rest.width, rest.height)), extent(rest.shapes())
        usual = usual.padded(bottom=rest.height - _BOTTOM_MARGIN - usual.bottom)
        if drawn and ((rest.layout and rest.layout.is_display) or not usual.grown(_BOTTOM_MARGIN).encloses(drawn)):
            usual = drawn
        return Camera.fitting(usual, self._room.padded(top=-_LEAD_HEIGHT * self._scale), 1.2 * self._scale)

    def _lead(self, elements: dict[str, PageElement], camera: Camera, page: Page) -> list[PageElement]:
        runs: list[Run] = []
        for element in (elements[part] for part in _LEAD if part in elements):
            own = [run for paragraph in element.paragraphs for run in (*paragraph.runs, Run(" "))][:-1]
            said = "".join(run.text for run in own) or element.description
            runs += [Run(" · "), *(own if element.id == Part.CAPTION else [Run(said, emphasised=True)])]
        box = camera.inverse().box(self._room._replace(height=0.9 * _LEAD_HEIGHT * self._scale))
        type_ = Type(CAPTION_PX * self._scale / camera.scale, page.style.theme.dim, line=1.15)
        line = (Paragraph(tuple(runs[1:])),)
        return [set_text(Part.CAPTION, Role.CAPTION, line, box, type_, page.style, MIDDLE)] if runs else []

    def _filled(self, pen: Pen, name: str, holder: Holder, paragraphs: Sequence[SetParagraph], page: Page) -> str:
        """In the template's own type, shrunk if it must be: PowerPoint works that out only once the text is edited."""
        size = holder.size_pt * EMU_PER_POINT / self._scale
        box = Camera(1 / self._scale).box(holder.box.grown(-_INSETS_EMU[0], -_INSETS_EMU[1]))
        type_ = Type(size, "#000000", BOLD if holder.kind in TITLES else 400, line=1.15, gap=0.35)
        words = tuple(Paragraph(tuple(each.runs), each.level) for each in paragraphs)
        fitted = set_text(name, Role.BODY, words, Box(0, 0, max(box.width, 1), max(box.height, 1)), type_, page.style)
        share = max(fitted.paragraphs[0].size / size, _LEAST_SHARE) if holder.kind != "ftr" else 1.0
        fit = {"fit": f'<a:normAutofit fontScale="{round(share * WHOLE)}"/>'} if share < 1 else {}
        xml = "".join(
            paragraph_xml(pen, each, max(each.level - 1, 0), _bullet(each.level, holder)) for each in paragraphs
        )
        return frame_xml(pen, name, Placeholder(holder.kind, holder.index), None, fit, xml)


def _bodies(layout: Layout) -> list[tuple[str, int]]:
    return [(holder.kind, holder.index) for holder in layout.holders if holder.kind in ("body", "obj")]


def _bullet(level: int, holder: Holder) -> Setting:
    """Nothing, if the template's own setting is right."""
    if bool(level) == holder.has_bullets or holder.kind not in BODIES:
        return {}
    indent = round(holder.size_pt * EMU_PER_POINT) * bool(level)
    bullet = '<a:buChar char="•"/>' if level else "<a:buNone/>"
    return {"indent": f' marL="{level * indent}" indent="{-indent}"', "bullet": bullet}
