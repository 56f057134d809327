"""Opens the user's own deck or template, and reads its size and colours."""

import io
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import pptx
from msgspec import structs
from pptx.exc import PythonPptxError
from pptx.opc.constants import CONTENT_TYPE, RELATIONSHIP_TYPE
from pptx.opc.package import Part
from pptx.opc.packuri import PackURI
from pptx.oxml import parse_xml
from pptx.oxml.ns import nsdecls, qn
from pptx.oxml.xmlchemy import BaseOxmlElement
from pptx.presentation import Presentation
from pptx.slide import SlideLayout, SlideMaster

from nvexplorer.drawing.graphics.branding import Basics, derived
from nvexplorer.drawing.graphics.colours import MARK_CONTRAST, TEXT_CONTRAST, contrast, readable
from nvexplorer.drawing.graphics.geometry import Box
from nvexplorer.drawing.graphics.theme import theme_of
from nvexplorer.export.options import MOST_ASPECT, ExportOptions
from nvexplorer.export.pptx.scheme import ACCENTS, Scheme
from nvexplorer.support.errors import InputError

MOST_BYTES, MOST_XML_BYTES, MOST_PARTS = 200_000_000, 40_000_000, 10_000  # unpacked
TITLES, BODIES = ("title", "ctrTitle"), ("subTitle", "body", "obj")
_MARGINALIA = ("dt", "ftr", "sldNum")
_BULLETS = tuple(qn(f"a:bu{kind}") for kind in ("None", "Char", "Blip", "AutoNum"))
_TYPES_PART = "[Content_Types].xml"
_OLD_OR_LOCKED = b"\xd0\xcf\x11\xe0"
# These parts can name slides, and PowerPoint needs them, so they are made anew.
_SETTINGS = {
    RELATIONSHIP_TYPE.VIEW_PROPS: ("viewProps", CONTENT_TYPE.PML_VIEW_PROPS, f"<p:viewPr {nsdecls('p')}/>"),
    RELATIONSHIP_TYPE.PRES_PROPS: ("presProps", CONTENT_TYPE.PML_PRES_PROPS, f"<p:presentationPr {nsdecls('p')}/>"),
}
_WAY_OUT = "Open it in PowerPoint, and save it again as .pptx or .potx."
# Whatever a missing part, element or attribute raises in python-pptx, or a cut file in zipfile.
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    SyntaxError,
    PythonPptxError,
    LookupError,
    AttributeError,
    TypeError,
    ValueError,
    EOFError,
    RuntimeError,
)


@dataclass(frozen=True)
class Holder:
    """A placeholder of one of the template's layouts. `box` is in EMU, and `size_pt` is that of its first level."""

    kind: str
    index: int
    box: Box
    size_pt: float
    has_bullets: bool


@dataclass(frozen=True)
class Layout:
    layout: SlideLayout
    kind: str
    holders: tuple[Holder, ...]

    def holder(self, *kinds: str) -> Holder | None:
        """The largest of these kinds."""
        found = (holder for holder in self.holders if holder.kind in kinds)
        return max(found, key=lambda holder: holder.box.width * holder.box.height, default=None)


@dataclass(frozen=True)
class Template:
    """`deck` has no slides. Figures go on the `plain` layout, within `room`, which is in EMU."""

    deck: Presentation
    size: tuple[int, int]
    layouts: tuple[Layout, ...]
    plain: Layout
    room: Box
    scheme: Scheme

    def suited(self, options: ExportOptions) -> ExportOptions:
        """The options, with this template's shape and colours."""
        long_px = max(options.width_px, options.height_px)
        width_px, height_px = (2 * round(long_px * side / max(self.size) / 2) for side in self.size)
        theme = structs.replace(self.scheme.theme, footer=options.theme.footer, logo=options.theme.logo)
        return replace(options, width_px=width_px, height_px=height_px, dpi=None, theme=theme)


def open_template(path: Path) -> Template:
    with _explained(path):
        deck = pptx.Presentation(_as_deck(path))
        size = width, height = int(deck.slide_width or 0), int(deck.slide_height or 0)
        if not 0 < max(size) <= MOST_ASPECT * min(size):
            raise InputError(f"The slides of {path.name} are too thin: the limit is {MOST_ASPECT} to 1.")
        every = (_layout(layout) for master in deck.slide_masters for layout in master.slide_layouts)
        if not (layouts := tuple(layout for layout in every if layout.holder(*TITLES))):
            raise InputError(f"{path.name} has no layout with a title. Add one in PowerPoint's Slide Master view.")
        slide = Box(0, 0, width, height)
        plain = min(layouts, key=lambda layout: _fussiness(layout, slide))
        _drop_slides(deck)
        return Template(deck, size, layouts, plain, _room(plain, slide), _scheme(plain.layout))


def _fussiness(layout: Layout, slide: Box) -> tuple[float, ...]:
    """Least for a layout that has only a title, at the top, and the most room under it."""
    room, holders = _room(layout, slide), [holder for holder in layout.holders if holder.kind not in _MARGINALIA]
    is_covered = any(holder.kind in TITLES and holder.box.overlaps(room.grown(-1)) for holder in holders)
    return is_covered, layout.kind != "titleOnly", len(holders), -room.width * room.height


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"Cannot read the template {path}: {error.strerror or 'it is damaged'}.") from error
    except _DAMAGE as error:
        raise InputError(f"{path.name} is damaged, or is no PowerPoint file. {_WAY_OUT}") from error


def _as_deck(path: Path) -> io.BytesIO:
    """A template differs from a deck only in the type of its main part."""
    if path.exists() and not path.is_file():
        raise InputError(f"{path} is a folder or a device. Name a .pptx or .potx file.")
    too_large = InputError(
        f"{path.name} is too large: the limit for a template is {MOST_BYTES // 10**6} MB unpacked, "
        f"{MOST_XML_BYTES // 10**6} MB of XML and {MOST_PARTS:,} parts. Delete its slides and films in a copy."
    )
    if path.stat().st_size > MOST_BYTES:
        raise too_large
    if (data := path.read_bytes()).startswith(_OLD_OR_LOCKED):
        raise InputError(f"{path.name} has a password, or is in the old .ppt format. {_WAY_OUT}")
    with zipfile.ZipFile(io.BytesIO(data)) as given, zipfile.ZipFile(copy := io.BytesIO(), "w") as deck:
        parts = given.infolist()
        xml_bytes = sum(part.file_size for part in parts if part.filename.endswith((".xml", ".rels")))
        if len(parts) > MOST_PARTS or xml_bytes > MOST_XML_BYTES or sum(part.file_size for part in parts) > MOST_BYTES:
            raise too_large
        if b"vbaProject" in (types := given.read(_TYPES_PART)) or b"macroEnabled.main" in types:
            raise InputError(f"{path.name} can hold macros, which are not copied. {_WAY_OUT}")
        for other in (CONTENT_TYPE.PML_TEMPLATE_MAIN, CONTENT_TYPE.PML_SLIDESHOW_MAIN):
            types = types.replace(other.encode(), CONTENT_TYPE.PML_PRESENTATION_MAIN.encode())
        for name in set(given.namelist()):
            deck.writestr(name, types if name == _TYPES_PART else given.read(name))
    return copy


def _drop_slides(deck: Presentation) -> None:
    """With all that refers to them: PowerPoint calls a deck damaged if a section lists a slide that it lacks."""
    for listing in deck.element.xpath("p:sldIdLst | p:custShowLst | p:extLst/*[*[local-name()='sectionLst']]"):
        listing.getparent().remove(listing)
    layouts = [layout for master in deck.slide_masters for layout in master.slide_layouts]
    for owner in (deck, *deck.slide_masters, *layouts):
        for key, relation in list(owner.part.rels.items()):
            if relation.reltype == RELATIONSHIP_TYPE.SLIDE or relation.reltype in _SETTINGS:
                owner.part.rels.pop(key)
                for link in owner.element.xpath(".//*[@r:id]"):
                    if link.get(qn("r:id")) == key:
                        link.getparent().remove(link)
    for kind, (name, content_type, xml) in _SETTINGS.items():
        deck.part.relate_to(Part(PackURI(f"/ppt/{name}.xml"), content_type, deck.part.package, xml.encode()), kind)


def _layout(layout: SlideLayout) -> Layout:
    return Layout(layout, layout.element.get("type", ""), tuple(_holders(layout, layout.slide_master)))


def _holders(owner: SlideLayout | SlideMaster, master: SlideMaster) -> Iterator[Holder]:
    for shape in owner.shapes:
        for mark in shape.element.xpath("p:nvSpPr/p:nvPr/p:ph"):
            kind, sides = mark.get("type", "obj"), (shape.left, shape.top, shape.width, shape.height)
            style = master.element.xpath(".//p:titleStyle" if kind in TITLES else ".//p:bodyStyle")
            levels = [
                *shape.element.xpath(".//a:lvl1pPr"),
                *(level for each in style for level in each.iter(qn("a:lvl1pPr"))),
            ]
            settings = [setting for level in levels for setting in level]
            size = next(filter(None, (setting.get("sz") for setting in settings)), 4400 if kind in TITLES else 3200)
            bullet = next((setting.tag for setting in settings if setting.tag in _BULLETS), _BULLETS[0])
            if None not in sides and min(sides[2:]) > 0:
                yield Holder(kind, mark.idx, Box(*map(int, sides)), max(int(size), 100) / 100, bullet != _BULLETS[0])


def _room(plain: Layout, slide: Box) -> Box:
    """The master's body, as far as it lies under the title. Decorations keep clear of that."""
    title, master = plain.holder(*TITLES), plain.layout.slide_master
    assert title
    bodies = (holder.box for holder in _holders(master, master) if holder.kind == "body")
    usual = slide.grown(-0.05 * slide.width, -0.08 * slide.height)
    body = next((box for box in bodies if slide.encloses(box) and box.width > slide.width / 3), usual)
    top = title.box.bottom if body.top - 0.05 * slide.height < title.box.bottom < slide.y else body.top
    return body.padded(top=body.top - top) if body.bottom - top > slide.height / 4 else usual


def _scheme(layout: SlideLayout) -> Scheme:
    """Colours that would not be seen on the background are left to those derived from the rest."""
    master = layout.slide_master
    palette = parse_xml(master.part.part_related_by(RELATIONSHIP_TYPE.THEME).blob).find(f".//{qn('a:clrScheme')}")
    names = [*master.element.xpath("p:clrMap"), *layout.element.xpath(".//a:overrideClrMapping")][-1].attrib
    colours = {name: _rgb(palette.find(qn(f"a:{names[name]}"))[0]) for name in ("bg1", "tx1", "bg2", "tx2", *ACCENTS)}
    grounds = [
        each for owner in (layout, master) for each in owner.element.xpath(".//p:bg//a:schemeClr | .//p:bg//a:srgbClr")
    ]
    ground = colours.get(grounds[0].get("val")) or _rgb(grounds[0], colours["bg1"]) if grounds else colours["bg1"]
    text = next((colours[name] for name in ("tx1", "bg1") if contrast(colours[name], ground) >= TEXT_CONTRAST), "")
    seen = [colours[name] for name in ACCENTS if contrast(colours[name], ground) >= MARK_CONTRAST]
    accent, second, *_ = [*dict.fromkeys(seen or [readable(colours["accent1"], ground)]), ""]
    return Scheme(theme_of(derived(Basics(ground, accent, second, text))), colours)


def _rgb(colour: BaseOxmlElement, otherwise: str = "#808080") -> str:
    digits = colour.get("lastClr") or (colour.get("val", "") if colour.tag == qn("a:srgbClr") else "")
    return f"#{int(digits, 16) & 0xFFFFFF:06x}" if digits else otherwise
