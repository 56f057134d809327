"""Printed sizes, cropping, transparent pictures, and pictures of one group."""

import io
import re
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from nvexplorer.cli import main
from nvexplorer.document.files.systems import load_system
from nvexplorer.document.look import Look
from nvexplorer.drawing.graphics.shapes import Text, flattened
from nvexplorer.drawing.graphics.theme import themes
from nvexplorer.drawing.layout.regions import region_of
from nvexplorer.drawing.page.picture import make_picture
from nvexplorer.export.formats import Format
from nvexplorer.export.options import ExportOptions, size_named
from nvexplorer.export.stills import picture_of
from nvexplorer.export.subjects import DiagramSubject, zoomed_to
from nvexplorer.painting.fonts import style_for
from nvexplorer.support.errors import InputError
from tests.drawing.inspection import contrast, within


def said(subject):
    return [
        shape.text for shape in within(subject.page(ExportOptions()).shapes(), "diagram") if isinstance(shape, Text)
    ]


def picture(system):
    return make_picture(Look(), load_system(system), None)


@pytest.mark.parametrize(
    ("text", "dpi", "size"),
    [
        ("3.3in", None, (1980, 1485, 600)),
        ("3.3 x 2 in", 300, (990, 600, 300)),
        ("127x50.8mm", None, (3000, 1200, 600)),
        ("2.54cm×2in", 100, (100, 200, 100)),
        ("20x10in", None, (6000, 3000, 300)),
        ("column", 300, (1050, 788, 300)),
        ("800x600", None, (800, 600, None)),
    ],
)
def test_sizes(text, dpi, size):
    found = size_named(text, dpi)
    assert (found.width_px, found.height_px, found.dpi) == size


@pytest.mark.parametrize("text", ["3.3", "in", "3x4ft", "-3in", "1e9in", "3.5x2.5"])
def test_a_size_that_means_nothing_is_refused(text):
    with pytest.raises(InputError, match=r"3\.3in"):
        size_named(text)


def test_cropping_leaves_a_thin_rim_and_scales_nothing():
    options = ExportOptions(theme=themes()["light"], title=False, legend=False, embed=False)
    whole, cropped = (
        np.asarray(Image.open(io.BytesIO(picture_of(DiagramSubject(picture("dgx-spark")), each))).convert("L")) < 250
        for each in (options, replace(options, cropped=True))
    )
    (top, left), (bottom, right) = np.argwhere(cropped).min(axis=0), np.argwhere(cropped).max(axis=0)
    assert all(2 <= rim <= 8 for rim in (top, left, cropped.shape[0] - bottom, cropped.shape[1] - right))
    assert right - left == pytest.approx(np.ptp(np.argwhere(whole)[:, 1]), abs=2)


def test_a_cropped_pdf_is_at_most_the_size_given(tmp_path):
    assert main(["render", "gb200-nvl72", "--resolution", "3.3x3.3in", "--crop", "-o", str(tmp_path / "a.pdf")]) == 0
    width, height = map(
        float, re.search(rb"MediaBox \[0 0 ([\d.]+) ([\d.]+)", (tmp_path / "a.pdf").read_bytes()).groups()
    )
    assert 225 < width <= 3.3 * 72 + 0.5 and height < 0.8 * width
    with pytest.raises(InputError, match="cannot be cropped"):
        ExportOptions(Format.MP4, cropped=True)


@pytest.mark.parametrize(
    ("flags", "pages"),
    [
        (["--lies-on", "light"], ["#ffffff"]),
        (["--lies-on", "dark"], ["#000000"]),
        (["--transparent"], ["#ffffff", "#000000"]),
    ],
)
def test_a_transparent_title_reads_on_what_it_lies_on(tmp_path, flags, pages):
    assert main(["render", "dgx1-p100", *flags, "-o", str(tmp_path / "a.svg")]) == 0
    svg = (tmp_path / "a.svg").read_text()
    ink = re.search(r'<text[^>]*fill="(#\w+)"[^>]*>DGX-1', svg)[1]
    assert 'id="background"' not in svg and all(contrast(ink, page) >= 4.5 for page in pages)


def test_a_theme_that_would_not_read_there_is_refused(tmp_path, capsys):
    assert main(["render", "dgx1-p100", "--theme", "dark", "--lies-on", "light", "-o", str(tmp_path / "a.svg")]) == 2
    assert "would not read on a light page" in capsys.readouterr().err


def test_a_tray_shows_whole_and_alone():
    subject = zoomed_to(picture("gb200-nvl72"), ["tray3"])
    names = [text for text in said(subject) if re.fullmatch(r"(GPU|CPU|Tray) \d+", text)]
    assert sorted(names) == ["CPU 6", "CPU 7", "GPU 12", "GPU 13", "GPU 14", "GPU 15", "Tray 4"]
    assert subject.document().view == load_system("gb200-nvl72").view


def test_a_racks_uplinks_say_where_they_lead():
    words = said(zoomed_to(picture("gb200-superpod"), ["node2"]))
    assert [text for text in words if text.startswith(("to ", "Rack"))] == [
        *(f"to Leaf {n}" for n in range(8, 12)),
        "Rack 3",
    ]


def test_no_word_is_sliced_by_the_edge_of_a_region():
    whole = picture("gb200-nvl72")
    panel = replace(whole.panel, subject=region_of(whole.panel.scene, ["gpu12", "gpu15"]))
    page = DiagramSubject(replace(whole, panel=panel)).page(ExportOptions())
    texts = [shape for shape in flattened([page.panels[0].shapes(page.style, 0)]) if isinstance(shape, Text)]
    assert len(texts) > 8 and all(page.panels[0].viewport.encloses(text.box) for text in texts)


def test_a_long_name_keeps_its_end():
    style = style_for("dark")
    short = style.elided_in_middle("prod-train-eu-west-0042-gpu1", 18, 130)
    assert re.fullmatch(r"pro\S*…\S*-gpu1", short) and style.measure(short, 400) * 18 <= 130
    assert style.elided_in_middle("x" * 5000 + "7", 18, 130).endswith("x7")
