"""Decks that start from the user's own. That of python-pptx stands in: 4:3, Calibri, blue on white."""

import io
import zipfile

import pptx
import pytest
from msgspec import structs
from pptx.oxml import parse_xml
from pptx.oxml.ns import nsdecls

from nvexplorer.drawing.graphics.theme import themes
from nvexplorer.export.pptx import template
from nvexplorer.support.errors import InputError
from tests.export.pptx.decks import deck_of, image, worded

SECTIONS = (
    f'<p:extLst {nsdecls("p")}><p:ext uri="x"><s:sectionLst xmlns:s="urn:s"><s:sldId id="256"/></s:sectionLst></p:ext>'
    "</p:extLst>"
)


def parts():
    deck = pptx.Presentation()
    deck.slides.add_slide(deck.slide_layouts[0]).shapes.title.text = "Secret"
    deck.element.append(parse_xml(SECTIONS))
    deck.save(data := io.BytesIO())
    with zipfile.ZipFile(data) as archive:
        found = {name: archive.read(name) for name in archive.namelist()}
    found["[Content_Types].xml"] = found["[Content_Types].xml"].replace(b"presentation.main", b"template.main")
    return found


def packed(files):
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return data.getvalue()


def test_a_deck_takes_the_templates_layouts_size_and_colours_but_not_its_slides(tmp_path):
    (path := tmp_path / "own.potx").write_bytes(packed(parts()))
    deck = deck_of(worded(), tmp_path, template=str(path))
    assert (deck.slide_width, deck.slide_height) == (9_144_000, 6_858_000)
    layouts = [slide.slide_layout.name for slide in deck.slides]
    assert layouts == ["Title Slide", "Title and Content", "Title and Content", "Title Only"]
    cover, points, both, _ = deck.slides
    assert [shape.text for shape in cover.placeholders] == ["Wires", "A talk"] and not points.element.xpath("//a:xfrm")
    assert [paragraph.level for paragraph in points.placeholders[1].text_frame.paragraphs] == [0, 0, 1, 0]
    assert both.placeholders[1].text == points.placeholders[1].text and both.placeholders[1].left > 4_572_000
    title = both.shapes.title
    for shape in (shape for shape in both.shapes if not shape.is_placeholder and not shape.element.xpath(".//@rot")):
        assert title.top + title.height <= shape.top and shape.top + shape.height <= 6_356_350  # where footers start
    assert {"accent1", "tx1"} <= set(both.element.xpath("//a:schemeClr/@val"))
    with zipfile.ZipFile(tmp_path / "talk.pptx") as archive:
        everything = b"".join(map(archive.read, archive.namelist()))
    assert b"Calibri" in everything and b"Secret" not in everything and b"sectionLst" not in everything


def test_the_brands_logo_is_in_one_corner_of_every_slide(tmp_path):
    (path := tmp_path / "own.potx").write_bytes(packed(parts()))
    deck = deck_of(worded(), tmp_path, template=str(path), theme=structs.replace(themes()["light"], logo=image()))
    logos = [shape for slide in deck.slides for shape in slide.shapes if shape.element.xpath(".//*[@descr='Logo']")]
    assert [(logo.left, logo.top) for logo in logos] == [pytest.approx((logos[0].left, logos[0].top), abs=9)] * 4
    assert logos[0].left > 8_000_000 and 5_500_000 < logos[0].top < 6_356_350


def test_a_dark_master_gives_a_dark_theme(tmp_path):
    files, master = parts(), "ppt/slideMasters/slideMaster1.xml"
    files[master] = files[master].replace(b'bg1="lt1" tx1="dk1"', b'bg1="dk1" tx1="lt1"')
    (path := tmp_path / "own.potx").write_bytes(packed(files))
    theme = template.open_template(path).scheme.theme
    assert (theme.background, theme.text, theme.accent) == ("#000000", "#ffffff", "#4f81bd")


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda files: packed(files)[:9000], "damaged"),
        (lambda files: b"", "damaged"),
        (lambda files: b"\xd0\xcf\x11\xe0" + bytes(99), "password, or is in the old"),
        (lambda files: packed(files | {"ppt/presentation.xml": b"<p:cut"}), "damaged"),
        (lambda files: packed({name: data for name, data in files.items() if "theme" not in name}), "damaged"),
        (
            lambda files: packed({name: data.replace(b'itle"', b'bl"') for name, data in files.items()}),
            "no layout with a title",
        ),
        (
            lambda files: packed(
                {name: data.replace(b'cy="4525963"', b'cy="2000000"') for name, data in files.items()}
            ),
            "room for a figure",
        ),
        (lambda files: packed(files | {"big.xml": bytes(template.MOST_XML_BYTES)}), "too large"),
    ],
)
def test_a_bad_template_is_refused_and_nothing_is_written(spoil, cause, tmp_path):
    (path := tmp_path / "own.potx").write_bytes(spoil(parts()))
    with pytest.raises(InputError, match=cause):
        deck_of(worded(), tmp_path, template=str(path))
    assert list(tmp_path.iterdir()) == [path]
