"""Dashes and fading carry meaning, such as a failed or an idle link, so SVG and PowerPoint must keep them."""

from xml.etree import ElementTree

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QImage, QPainter
from PySide6.QtSvg import QSvgRenderer

from nvexplorer.drawing.graphics.geometry import Box, Camera
from nvexplorer.drawing.graphics.shapes import Curves, Mark, Marks, Named, Polyline, Rect, Text
from nvexplorer.drawing.graphics.theme import themes
from nvexplorer.export.pptx.drawingml import EMU_PER_POINT, Pen
from nvexplorer.export.pptx.scheme import Scheme
from nvexplorer.export.pptx.shapes import ShapeWriter
from nvexplorer.export.svg.writer import SvgWriter

RED = "#ff0000"
LEVEL = np.array([(10.0, 20.0), (40.0, 20.0), (70.0, 20.0), (100.0, 20.0)])

# Each stroke is 4 wide, and runs from (10, 20) to (100, 20).
STROKES = {
    "box": lambda **look: Rect(Box(10, 20, 90, 30), stroke=RED, width=4, **look),
    "curve": lambda **look: Curves(LEVEL[None], RED, 4, **look),
    "line": lambda **look: Polyline(LEVEL, RED, 4, **look),
}
# Each of these covers the pixel at (50, 20).
SHAPES = STROKES | {
    "filled box": lambda **look: Rect(Box(10, 10, 90, 30), fill=RED, **look),
    "polygon": lambda **look: Polyline(np.array([(10.0, 10.0), (100.0, 10.0), (50.0, 50.0)]), fill=RED, **look),
    "dot": lambda **look: Marks(np.array([(50.0, 20.0)]), np.zeros(1), Mark.DOT, 8, RED, **look),
    "arrow": lambda **look: Marks(np.array([(50.0, 20.0)]), np.zeros(1), Mark.ARROW, 8, RED, **look),
    "group": lambda **look: Named("gpu0", [Rect(Box(10, 10, 90, 30), fill=RED)], **look),
}


def svg_opacities(shape):
    """The opacity of each pixel along y = 20, when the shape's SVG file is drawn."""
    writer = SvgWriter()
    svg = writer.file(writer.elements([shape]), Box(0, 0, 110, 60), ("110", "60"), "", "", None)
    image = QImage(110, 60, QImage.Format.Format_ARGB32_Premultiplied)
    image.fill(Qt.GlobalColor.transparent)
    with QPainter(image) as painter:
        QSvgRenderer(svg).render(painter)
    return [image.pixelColor(x, 20).alphaF() for x in range(110)]


def slide_xml(shape):
    writer = ShapeWriter(Pen(Camera(EMU_PER_POINT), Scheme.of(themes()["dark"])), None)
    elements = "".join(drawn.xml for drawn in writer.elements([shape]))
    return ElementTree.fromstring(f'<slide xmlns:a="drawing" xmlns:p="presentation">{elements}</slide>')


def slide_opacities(shape):
    """The opacity of each colour in the shape's DrawingML, where 100,000 is opaque."""
    alphas = (colour.find("{*}alpha") for colour in slide_xml(shape).findall(".//{*}srgbClr"))
    return [1 if alpha is None else int(alpha.get("val")) / 100_000 for alpha in alphas]


@pytest.mark.parametrize("kind", STROKES)
def test_svg_dashes_only_dashed_strokes(kind):
    assert svg_opacities(STROKES[kind]())[10:100] == [1] * 90
    dash_and_gap = [1] * 12 + [0] * 10  # 3 and 2.5 stroke widths
    assert svg_opacities(STROKES[kind](dashed=True))[10:98] == pytest.approx(dash_and_gap * 4, abs=0.1)


@pytest.mark.parametrize("opacity", [0.25, 1])
@pytest.mark.parametrize("kind", SHAPES)
def test_svg_keeps_opacity(kind, opacity):
    assert svg_opacities(SHAPES[kind](opacity=opacity))[50] == pytest.approx(opacity, abs=0.01)


@pytest.mark.parametrize("kind", STROKES)
def test_powerpoint_dashes_only_dashed_strokes(kind):
    def dashes(shape):
        return [dash.get("val") for dash in slide_xml(shape).findall(".//{*}ln/{*}prstDash")]

    assert dashes(STROKES[kind]()) == []
    assert dashes(STROKES[kind](dashed=True)) == ["dash"]


@pytest.mark.parametrize("opacity", [0.25, 1])
@pytest.mark.parametrize("kind", SHAPES)
def test_powerpoint_keeps_opacity(kind, opacity):
    assert slide_opacities(SHAPES[kind](opacity=opacity)) == [opacity]


def test_powerpoint_fades_each_member_of_a_faded_group():
    members = [STROKES["curve"](opacity=0.5), Text("GPU 0", Box(10, 10, 40, 12), RED)]
    assert slide_opacities(Named("gpu0", members, opacity=0.4)) == [0.2, 0.4]
