"""PowerPoint."""

import io
import zipfile
from dataclasses import replace

import av
import numpy as np
import pytest
from msgspec import structs
from PIL import Image
from pptx.enum.dml import MSO_THEME_COLOR
from pptx.enum.shapes import MSO_SHAPE_TYPE

from nvexplorer.document.look import Colouring
from nvexplorer.document.slides import Part
from nvexplorer.drawing.graphics.geometry import Box, line
from nvexplorer.drawing.graphics.shapes import Curves, Rect
from nvexplorer.drawing.graphics.theme import themes
from nvexplorer.drawing.page.picture import Picture
from nvexplorer.export.options import ExportOptions
from nvexplorer.export.pptx.cropping import cropped
from nvexplorer.export.pptx.merging import batches
from nvexplorer.export.subjects import DiagramSubject, SlideSubject, region_of
from tests.export.pptx.decks import EMU_PER_UNIT, deck_of, image, leaves, worded
from tests.export.subjects import NOTES, contention, diagram, slides

# The children that the specification allows each element, in its order, as far as decks use them.
ORDERS = {
    "sld": "cSld clrMapOvr transition timing",
    "sp": "nvSpPr spPr txBody",
    "spPr": "xfrm custGeom prstGeom noFill solidFill gradFill ln",
    "ln": "noFill solidFill prstDash custDash round headEnd tailEnd",
    "cNvCxnSpPr": "stCxn endCxn",
    "txBody": "bodyPr lstStyle p",
    "pPr": "lnSpc spcBef buClr buFont buNone buChar",
    "lvl2pPr": "lnSpc spcBef buClr buFont buNone buChar defRPr",
    "presentation": "sldMasterIdLst notesMasterIdLst sldIdLst sldSz notesSz defaultTextStyle",
}


def box_of(shape):
    return Box(*np.array([shape.left, shape.top, shape.width, shape.height]) / EMU_PER_UNIT)


def test_a_deck_has_titles_notes_and_no_pictures(tmp_path):
    deck = deck_of(slides(), tmp_path)
    assert (deck.slide_width, deck.slide_height) == (12_192_000, 6_858_000)
    assert [slide.shapes.title.text for slide in deck.slides] == ["First: a mesh", "Second: steps", "Third: a race"]
    assert deck.slides[0].notes_slide.notes_text_frame.text == NOTES and not deck.slides[2].has_notes_slide
    assert not any(slide.element.xpath("//p:pic") for slide in deck.slides)
    assert [shape.name for shape in deck.slides[0].shapes].count("gpu0") == 1  # and no pale copy under it


def test_text_fills_the_placeholders_of_layouts_and_takes_their_look(tmp_path):
    cover, points, both, look = deck_of(worded(), tmp_path).slides
    assert cover.element.xpath("//p:ph/@type") == ["ctrTitle", "subTitle"]
    assert len({slide.slide_layout.name for slide in (cover, points, both)}) == 3
    for slide, index in ((points, 1), (both, 2)):
        paragraphs = slide.placeholders[index].text_frame.paragraphs
        levels = [(paragraph.text, paragraph.level) for paragraph in paragraphs]
        assert levels == [("Why <it> & more", 0), ("Links are fast", 1), ("Very", 2), ("Switches add", 1)]
        plain, stressed = paragraphs[1].runs
        assert (plain.font.bold, plain.font.size, stressed.font.bold) == (None, None, True)
        assert stressed.font.color.theme_color is MSO_THEME_COLOR.ACCENT_1
    assert not points.element.xpath("//a:xfrm | //a:buChar")
    assert look.element.xpath("//p:pic//p:cNvPr/@descr") == ['A "red" card']
    assert "A100" in both.element.xpath("//p:cNvPr[@name='Diagram']/@descr")[0]


def test_a_brand_is_the_decks_theme_and_its_logo_is_on_the_layouts(tmp_path):
    theme = structs.replace(themes()["light"], accent="#123456", font="Gill & Co", logo=image(), footer="Hot")
    talk = worded()[1].talk
    bare = replace(talk, slides=(replace(talk.slides[1], removed=frozenset({Part.LOGO})),))
    first, second = deck_of([worded()[1], SlideSubject(bare, 0)], tmp_path, theme=theme).slides
    assert first.slide_layout.element.xpath("//p:pic") and not first.element.xpath("//p:pic")
    assert [slide.element.get("showMasterSp") for slide in (first, second)] == [None, "0"]
    assert first.element.xpath("//p:sp[.//p:ph/@type='ftr']//a:t/text()") == ["Hot"]
    with zipfile.ZipFile(tmp_path / "talk.pptx") as deck:
        xml = deck.read("ppt/theme/theme1.xml").decode()
        thumbnail = Image.open(io.BytesIO(deck.read("docProps/thumbnail.jpeg")))
    assert '<a:accent1><a:srgbClr val="123456"/>' in xml and xml.count('"Gill &amp; Co"') == 2
    assert thumbnail.size == (256, 144) and thumbnail.convert("L").getextrema()[0] < 100 < min(
        thumbnail.getpixel((1, 1))
    )


def test_elements_stand_in_the_order_of_the_specification(tmp_path):
    deck = deck_of([*worded(), diagram()], tmp_path, width_px=320, height_px=180, animated=True, length_s=0.5, fps=2)
    still = deck_of([diagram()], tmp_path)
    for owner in (deck, deck.slide_master, *deck.slide_layouts, *deck.slides, *still.slides):
        numbers = owner.element.xpath("//p:cNvPr/@id")
        assert len(set(numbers)) == len(numbers)
        for name, order in ORDERS.items():
            for element in owner.element.iter(f"{{*}}{name}"):
                places = [order.split().index(child.tag.rpartition("}")[2]) for child in element]
                assert places == sorted(places)


@pytest.mark.parametrize(("system", "count"), [("dgx1-p100", 16), ("dgx-h100", 144)])
def test_every_link_is_glued_to_its_own_two_devices(system, count, tmp_path):
    (slide,) = deck_of([diagram(system)], tmp_path).slides
    groups = [shape for shape in slide.shapes if shape.shape_type is MSO_SHAPE_TYPE.GROUP]
    ports = {port.shape_id: (group.name, box_of(port).centre) for group in groups for port in leaves(group.shapes)}
    reached = []
    for link in (shape for shape in slide.shapes if shape.element.tag.endswith("cxnSp")):
        (first, start), (last, end) = (ports[int(number)] for number in link.element.xpath(".//p:cNvCxnSpPr/*/@id"))
        assert {first, last} - {"Bends"} <= set(link.name.split("-"))
        reached += {first, last} - {"Bends"}
        frame, box = link.element.spPr.xfrm, box_of(link)
        along = complex(box.width * (-1 if frame.flipH else 1), box.height * (-1 if frame.flipV else 1))
        half = along * np.exp(1j * np.radians(frame.rot)) / 2  # flipped first, and then turned clockwise
        middle = complex(*box.centre)
        assert [middle - half, middle + half] == pytest.approx([complex(*start), complex(*end)], abs=0.2)
    assert len(reached) == 2 * count and reached.count("gpu0") == (4 if count == 16 else 18)


def test_on_a_sparse_machine_traffic_is_the_connectors_own_arrowheads(tmp_path):
    (slide,) = deck_of([contention()], tmp_path).slides
    groups = [shape for shape in slide.shapes if shape.shape_type is MSO_SHAPE_TYPE.GROUP]
    owners = {str(port.shape_id): group.name for group in groups for port in leaves(group.shapes)}
    pointed = slide.element.xpath("//p:cxnSp[.//a:headEnd]//a:stCxn/@id | //p:cxnSp[.//a:tailEnd]//a:endCxn/@id")
    assert sorted(map(owners.get, pointed)) == ["gpu4", "gpu6"]
    assert not slide.element.xpath("//p:cNvPr[@name='Arrows']")
    (doubled,) = deck_of([diagram("dgx1-v100")], tmp_path).slides
    assert len(doubled.element.xpath("//a:headEnd | //a:tailEnd")) == 2 * 24  # every link, both ways


def test_rings_that_share_a_link_keep_the_arrows_that_tell_them_apart(tmp_path):
    panel = diagram().picture.panel
    rings = replace(panel, playback=replace(panel.playback, colouring=Colouring.RING))
    (slide,) = deck_of([DiagramSubject(Picture(rings))], tmp_path).slides
    assert slide.element.xpath("//p:cNvPr[@name='Arrows']") and not slide.element.xpath("//a:headEnd | //a:tailEnd")


def test_a_device_is_a_group_in_its_place_and_in_the_themes_colours(tmp_path):
    (slide,) = deck_of([diagram()], tmp_path).slides
    page = diagram().page(ExportOptions())
    (boxes,) = page.panels[0].diagram(page.style, 0).boxes
    (gpu,) = (shape for shape in slide.shapes if shape.name == "gpu3")
    assert box_of(gpu.shapes[1]) == pytest.approx(boxes["gpu3"], abs=0.01)
    assert gpu.shapes[1].line.color.theme_color is MSO_THEME_COLOR.ACCENT_1
    assert gpu.element.xpath("p:nvGrpSpPr/p:cNvPr/@descr") == ["GPU 3, P100"]


def test_a_dense_fabric_is_one_group_that_keeps_every_link(tmp_path):
    (slide,) = deck_of([diagram("gb200-nvl72")], tmp_path).slides
    (fabric,) = (shape for shape in slide.shapes if shape.name == "Diagram")
    (links,) = (shape for shape in fabric.shapes if shape.name == "Links")
    assert len(links.element.xpath(".//a:cubicBezTo")) == 72 * 18 and len(links.shapes) < 4
    assert len(slide.shapes) < 16 and sum(not shape.text_frame.text for shape in leaves(fabric.shapes)) < 20


def test_shapes_merge_unless_that_would_change_what_covers_what():
    def sizes(blue_left):
        rects = [
            Rect(Box(left, 0, 10, 10), fill=fill)
            for left, fill in ((0, "#ff0000"), (blue_left, "#0000ff"), (20, "#ff0000"))
        ]
        return [len(batch.shapes) for batch in batches([(rect, 1.0) for rect in rects], merge=True)]

    assert (sizes(5), sizes(15)) == ([2, 1], [1, 1, 1])


def test_a_loop_starts_by_itself_and_repeats_under_a_title_that_is_text(tmp_path):
    options = {"width_px": 640, "height_px": 360, "animated": True, "length_s": 1, "fps": 4}
    words, slide = deck_of([worded()[1], diagram()], tmp_path, **options).slides
    assert not words.element.xpath("p:timing | //p:pic")
    (film,) = (shape for shape in slide.shapes if shape.shape_type is MSO_SHAPE_TYPE.MEDIA)
    assert "DGX-1" in slide.shapes.title.text and not box_of(film).overlaps(box_of(slide.shapes.title))
    assert set(slide.element.xpath("//p:spTgt/@spid")) == {str(film.shape_id)}
    assert slide.element.xpath("//p:video//p:cTn/@repeatCount") == ["indefinite"]
    assert slide.element.xpath("//p:cTn[@presetClass='mediacall']/@nodeType") == ["afterEffect"]
    with av.open(io.BytesIO(slide.part.related_part(slide.element.xpath("//a:videoFile/@r:link")[0]).blob)) as movie:
        frames = [frame.to_ndarray(format="gray").astype(int) for frame in movie.decode()]
    assert len(frames) == 4 and np.abs(frames[0] - frames[1]).max() > 60
    assert frames[0].shape[::-1] == pytest.approx(np.array(box_of(film)[2:]) / 3, abs=0.01)


def test_a_zoomed_view_does_not_spill_over_the_heading(tmp_path):
    panel = diagram("dgx-h100").picture.panel
    subject = DiagramSubject(Picture(replace(panel, subject=region_of(panel.scene, ["nvswitch1"]))))
    (slide,) = deck_of([subject], tmp_path).slides
    links = [
        box_of(shape)
        for shape in leaves(slide.shapes)
        if "-nvswitch" in shape.name and not shape.element.xpath(".//@rot")
    ]
    assert links and all(map(subject.page(ExportOptions()).panels[0].viewport.grown(0.5).encloses, links))


def test_a_curve_is_cut_where_it_leaves_the_box():
    lines = Curves(line([(-10, 5), (-10, 50)], [(30, 5), (30, 50)]), "#000000", 1, refs=["in", "out"])
    (cut,) = cropped([lines], Box(0, 0, 10, 10))
    assert cut.refs == ["in"] and cut.cubics == pytest.approx(line((0, 5), (10, 5))[None], abs=0.11)
