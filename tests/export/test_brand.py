"""A brand's colours, font, logo and footer in exported files, and images in them."""

import os
import subprocess
import sys
from dataclasses import replace
from io import BytesIO

import pypdf
import pytest
import resvg_py
from PIL import Image as Bitmap
from PIL import ImageFont

from nvexplorer.cli import main
from nvexplorer.document.brand import Brand
from nvexplorer.document.files.systems import load_system
from nvexplorer.document.files.writing import dump_document
from nvexplorer.document.images import read_image
from nvexplorer.drawing.graphics.geometry import Box
from nvexplorer.drawing.graphics.shapes import Image
from nvexplorer.drawing.graphics.theme import theme_of
from nvexplorer.painting.fonts import font_files, headless_platform, installed_families, style_for
from nvexplorer.painting.painter import painted

# Magenta, but the clip leaves only the right half.
LOGO = read_image(
    b'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 4 1"><clipPath id="c"><rect x="2" width="2" height="1"/>'
    b'</clipPath><rect width="4" height="1" fill="#f0f" clip-path="url(#c)"/></svg>'
)


@pytest.fixture
def serif():
    names = ("dejavu serif", "liberation serif", "times new roman")
    return next(filter(None, map(installed_families().get, names)), None) or pytest.skip("No serif font is installed.")


def render(folder, brand, name, *flags):
    (source := folder / "a.nvx").write_bytes(dump_document(replace(load_system("hgx-h100-4"), brand=brand)))
    assert main(["render", str(source), "-o", str(folder / name), *flags]) == 0
    return (folder / name).read_bytes()


def test_a_document_s_brand_is_in_its_pictures_unless_a_theme_is_given(tmp_path):
    brand = Brand(based_on="light", background="#fbf6ec", footer="<b>Lab</b> & {co}", logo=LOGO)
    svg = render(tmp_path, brand, "a.svg").decode()
    assert "&lt;b&gt;Lab&lt;/b&gt; &amp; {co}" in svg
    for data in (render(tmp_path, brand, "a.png"), bytes(resvg_py.svg_to_bytes(svg_string=svg))):
        picture = Bitmap.open(BytesIO(data)).convert("RGB")  # the logo is 152 wide, and ends at the margin of 88
        assert [picture.getpixel((x, 1038)) for x in (1700, 1800)] == [(251, 246, 236), (255, 0, 255)]
    assert b"<image" not in render(tmp_path, brand, "b.svg", "--theme", "print")
    assert b"<image" not in render(tmp_path, brand, "b.svg", "--no-title", "--no-legend")


def test_a_font_is_measured_and_written(tmp_path, serif):
    brand = Brand(font=serif.upper(), logo=LOGO)
    file = ImageFont.truetype(BytesIO(font_files(serif)[400]), 1000)
    assert style_for(theme_of(brand)).measure("minimum", 400) == pytest.approx(file.getlength("minimum") / 1e3, 0.005)
    assert f"font-family=\"'{serif}', Inter" in render(tmp_path, brand, "a.svg").decode()
    page = pypdf.PdfReader(BytesIO(render(tmp_path, brand, "a.pdf"))).pages[0]
    fonts = [font.get_object()["/BaseFont"] for font in page["/Resources"]["/Font"].values()]
    assert all(serif.split()[0] in name for name in fonts) and "H100" in page.extract_text()
    assert page.images[0].image.width >= 152 / 1920 * 13.33 * 600


def test_a_missing_font_is_named_and_inter_stands_in(tmp_path, capsys):
    picture = render(tmp_path, Brand(font="No Such Grotesk"), "a.png", "--no-embed")
    assert "The font No Such Grotesk is not installed here" in capsys.readouterr().err
    assert picture == render(tmp_path, None, "b.png", "--no-embed")


def test_a_shrunken_bitmap_is_averaged_and_an_enlarged_svg_keeps_its_edge():
    stripes = Bitmap.frombytes("L", (800, 8), bytes([255, 0, 0, 0]) * 1600)
    stripes.save(data := BytesIO(), "PNG")
    small = painted([Image(Box(0.3, 0, 50, 4), read_image(data.getvalue()))], 50, 4, background="#000000")
    assert {small.pixelColor(x, 2).red() // 4 for x in range(2, 48)} <= {15, 16}  # a quarter of 255
    large = painted([Image(Box(0, 0, 40, 10), LOGO)], 40, 10, 20, "#000000")
    assert [large.pixelColor(x, 100).red() for x in (398, 401)] == [0, 255]


def test_the_platform_asked_for_on_windows_falls_back_to_offscreen():
    code = (
        "from PySide6.QtGui import QGuiApplication as A; "
        f"print(A(['', '-platform', {headless_platform('win32')!r}]).platformName())"
    )
    bare = {name: value for name, value in os.environ.items() if not name.endswith(("DISPLAY", "QPA_PLATFORM"))}
    said = subprocess.run([sys.executable, "-c", code], env=bare, capture_output=True, text=True).stdout
    assert said.strip() == ("windows" if sys.platform == "win32" else "offscreen")
