import io
import xml.etree.ElementTree as ET
from dataclasses import replace

import numpy as np
import pytest
import resvg_py
from PIL import Image, ImageFilter

from nvexplorer.document.files.systems import load_system
from nvexplorer.document.files.writing import dump_document
from nvexplorer.drawing.graphics.shapes import Curves, Marks, Text, flattened
from nvexplorer.drawing.layout.regions import region_of
from nvexplorer.drawing.page.picture import Picture
from nvexplorer.export.formats import Format
from nvexplorer.export.options import PRESETS, ExportOptions
from nvexplorer.export.stills import picture_of
from nvexplorer.export.subjects import DiagramSubject, part_of
from nvexplorer.importers.sources import open_data
from tests.export.subjects import INTER, NOTES, diagram, slides, subject_of, talk

SVG, PNG = ExportOptions(Format.SVG), ExportOptions(Format.PNG)


def tags(svg):
    return {element.tag.rpartition("}")[2] for element in ET.fromstring(svg).iter()}


def ids(svg):
    return [element.get("id") for element in ET.fromstring(svg).iter() if element.get("id")]


def texts(page):
    return [shape for shape in flattened(page.shapes()) if isinstance(shape, Text)]


def by_resvg(svg):
    return bytes(resvg_py.svg_to_bytes(svg_string=svg.decode(), skip_system_fonts=True, font_files=[INTER]))


def worst_difference(first, second):
    """Out of 255, between the means of any 16 × 16 patch: edges may be smoothed differently, but nothing may differ."""
    images = (Image.open(io.BytesIO(png)).convert("RGBA").convert("RGBa") for png in (first, second))
    one, two = (np.asarray(image.reduce(4).filter(ImageFilter.BoxBlur(1.5)), int) for image in images)
    return np.abs(one - two).max()


def zoomed():
    panel = diagram("dgx-h100").picture.panel
    return DiagramSubject(Picture(replace(panel, subject=region_of(panel.scene, ["gpu0", "nvswitch0"]))))


@pytest.mark.parametrize(
    ("subject", "changes"),
    [
        (diagram, {}),
        (lambda: diagram("gb200-nvl72"), {}),
        (zoomed, {"theme": "light", "transparent": True}),
        (lambda: slides()[1], {"theme": "print"}),
        (lambda: slides()[2], {"theme": "light"}),
    ],
)
def test_a_second_renderer_draws_the_svg_like_the_png(subject, changes):
    png = picture_of(subject(), replace(PNG, **changes))
    svg = picture_of(subject(), replace(SVG, outlines=True, **changes))
    assert worst_difference(by_resvg(svg), png) < 30


def test_that_comparison_notices_one_missing_link():
    svg = ET.fromstring(picture_of(diagram("dgx1-v100"), replace(SVG, outlines=True)))
    next(element for element in svg.iter() if element.get("id") == "gpu0-gpu1").clear()
    assert worst_difference(by_resvg(ET.tostring(svg)), picture_of(diagram("dgx1-v100"), PNG)) > 30


def test_real_text_lands_where_its_outlines_do():
    """To within its weight and optical size, which each renderer picks from the variable font in its own way."""

    def ink(svg):
        return Image.open(io.BytesIO(by_resvg(svg))).convert("L").point(lambda level: 255 * (level > 110))

    real, outlines = (ink(picture_of(diagram(), replace(SVG, outlines=choice))) for choice in (False, True))
    for text in texts(diagram().page(SVG)):
        room = text.box.grown(4)
        found = [image.crop((*room[:2], room.right, room.bottom)).getbbox() for image in (real, outlines)]
        assert found[0] == pytest.approx(found[1], abs=2 + 0.1 * text.box.width), text.text
        assert found[0][1] == pytest.approx(found[1][1], abs=2), text.text


@pytest.mark.parametrize("animated", [False, True])
def test_an_nvl72_is_small_plain_named_and_the_same_every_time(animated):
    options = replace(SVG, animated=animated)
    svg = picture_of(diagram("gb200-nvl72"), options)
    names = ids(svg)
    assert len(svg) < 1_000_000
    assert "text" in tags(svg) and not tags(svg) & {"image", "foreignObject", "filter", "script"}
    assert len(set(names)) == len(names)
    assert {f"gpu{gpu}-nvswitch{switch}" for gpu in range(72) for switch in range(18)} | {"gpu71"} <= set(names)
    assert picture_of(subject_of(load_system("gb200-nvl72")), options) == svg


def test_a_title_stays_text_and_outlines_need_no_font():
    title = 'A <b> & "c" \x07 漢'
    subject = subject_of(replace(load_system("hgx-a100-4"), title=title))
    said = [element.text for element in ET.fromstring(picture_of(subject, SVG)).iter() if element.tag.endswith("text")]
    assert any(text.startswith('A <b> & "c"  漢') for text in said)
    assert "text" not in tags(picture_of(subject, replace(SVG, outlines=True)))


@pytest.mark.parametrize("options", [PNG, SVG, replace(SVG, animated=True)])
def test_pictures_reopen_without_slides_or_notes(options):
    assert talk().slides[0].notes == NOTES
    for subject, title in ((subject_of(talk()), talk().title), (slides()[1], talk().slides[1].live.machine.title)):
        picture = picture_of(subject, options)
        reopened = open_data(picture)
        assert (reopened.title, reopened.slides) == (title, ())
        assert dump_document(reopened) == dump_document(subject.document())
        assert b"Pause here" not in picture and b"Count them" not in picture
    assert b"nvexplorer" not in picture_of(diagram(), replace(options, embed=False))


def test_a_png_has_its_size_its_density_and_no_background():
    options = replace(PNG, width_px=1001, height_px=777, dpi=300, transparent=True)
    image = Image.open(io.BytesIO(picture_of(diagram(), options)))
    assert image.size == (1001, 777)
    assert image.info["dpi"] == pytest.approx((300, 300), abs=0.1)
    assert image.getpixel((0, 0))[3] == 0 and image.getchannel("A").getextrema() == (0, 255)


@pytest.mark.parametrize("system", ["dgx1-p100", "dgx-h100", "gb200-nvl72"])
@pytest.mark.parametrize(("name", "inches"), [("column", 3.5), ("page", 7)])
def test_a_figure_for_a_paper_prints_at_six_points_or_more(system, name, inches):
    preset = PRESETS[name]
    options = replace(SVG, width_px=preset.width_px, height_px=preset.height_px, dpi=preset.dpi)
    page = diagram(system).page(options)
    assert ET.fromstring(picture_of(diagram(system), options)).get("width") == f"{inches * 72:g}pt"
    assert min(text.size for text in texts(page)) * inches * 72 / page.width >= 5.999
    assert all(text.box.left >= 0 and text.box.right <= page.width for text in texts(page))


@pytest.mark.parametrize("subject", [diagram, lambda: slides()[0]])
def test_title_legend_and_traffic_can_each_be_left_out(subject):
    def shown(**changes):
        page = subject().page(replace(PNG, **changes))
        said = [text.text for text in texts(page)]
        arrows = any(isinstance(shape, Marks) for shape in flattened(page.shapes()))
        return any("GPUs in the domain" in text for text in said), "Link load 0" in said, arrows

    assert shown() == (True, True, True)
    assert shown(title=False) == (False, True, True)
    assert shown(legend=False) == (True, False, True)
    assert shown(traffic=False) == (True, False, False)


def test_a_selection_is_its_devices_and_the_links_among_them_whole():
    page = DiagramSubject(part_of(diagram().picture, ["gpu0", "gpu1", "gpu4"])).page(PNG)
    curves = [shape for shape in flattened(page.shapes()) if isinstance(shape, Curves)]
    assert {str(ref) for own in curves for ref in own.refs} == {"gpu0-gpu1", "gpu0-gpu4"}
    assert {text.text for text in texts(page) if text.text[:4] == "GPU "} == {"GPU 0", "GPU 1", "GPU 4"}
    (strokes,) = page.panels[0].diagram(page.style, 0).strokes
    assert page.panels[0].viewport.covered(strokes.samples).all()
