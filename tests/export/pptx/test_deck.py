"""PowerPoint."""

from dataclasses import replace

import numpy as np
import pptx
import pytest
from pptx.enum.shapes import MSO_SHAPE_TYPE

from nvexplorer.drawing.graphics.geometry import Box, line
from nvexplorer.drawing.graphics.shapes import Curves
from nvexplorer.drawing.layout.regions import region_of
from nvexplorer.drawing.page.picture import Picture
from nvexplorer.export.files import export
from nvexplorer.export.formats import Format
from nvexplorer.export.options import ExportOptions
from nvexplorer.export.pptx.cropping import cropped
from nvexplorer.export.subjects import DiagramSubject
from tests.export.subjects import NOTES, diagram, slides

EMU_PER_UNIT = 6350  # 1920 units on 13.33 inches of 914,400


def leaves(shapes):
    for shape in shapes:
        yield from leaves(shape.shapes) if shape.shape_type is MSO_SHAPE_TYPE.GROUP else [shape]


def deck_of(subjects, folder):
    (path,) = export(subjects, folder / "talk.pptx", ExportOptions(Format.PPTX))
    return pptx.Presentation(path)


def test_a_deck_has_titles_notes_and_no_pictures(tmp_path):
    deck = deck_of(slides(), tmp_path)
    assert (deck.slide_width, deck.slide_height) == (12_192_000, 6_858_000)
    assert [slide.shapes.title.text for slide in deck.slides] == ["First: a mesh", "Second: steps", "Third: a race"]
    assert deck.slides[0].notes_slide.notes_text_frame.text == NOTES and not deck.slides[2].has_notes_slide
    for slide in deck.slides:
        numbers = slide.element.xpath("//p:cNvPr/@id")
        assert len(set(numbers)) == len(numbers) and not slide.element.xpath("//p:pic")


def test_devices_and_links_are_native_shapes_in_their_places(tmp_path):
    (slide,) = deck_of([diagram()], tmp_path).slides
    page = diagram().page(ExportOptions())
    (boxes,) = page.panels[0].diagram(page.style, 0).boxes
    groups = {shape.name: shape for shape in slide.shapes}
    for gpu in range(8):
        outline, *rest = groups[f"gpu{gpu}"].shapes
        place = np.array([outline.left, outline.top, outline.width, outline.height]) / EMU_PER_UNIT
        assert outline.shape_type is MSO_SHAPE_TYPE.AUTO_SHAPE and place == pytest.approx(boxes[f"gpu{gpu}"], abs=0.01)
        assert f"GPU {gpu}" in [shape.text_frame.text for shape in rest]
    links = {shape.name for shape in groups["links"].shapes if shape.shape_type is MSO_SHAPE_TYPE.FREEFORM}
    assert links - {"Line"} == {
        f"{link.a}-{link.b}" for link in page.panels[0].scene.topology.links if link.type == "nvlink1"
    }


def test_a_zoomed_view_does_not_spill_over_the_heading(tmp_path):
    panel = diagram("dgx-h100").picture.panel
    subject = DiagramSubject(Picture(replace(panel, subject=region_of(panel.scene, ["nvswitch1"]))))
    (slide,) = deck_of([subject], tmp_path).slides
    links = [shape for shape in leaves(slide.shapes) if "-nvswitch" in shape.name]
    viewport = subject.page(ExportOptions()).panels[0].viewport.grown(0.5)
    boxes = [Box(*np.array([own.left, own.top, own.width, own.height]) / EMU_PER_UNIT) for own in links]
    assert boxes and all(map(viewport.encloses, boxes))


def test_a_curve_is_cut_where_it_leaves_the_box():
    lines = Curves(line([(-10, 5), (-10, 50)], [(30, 5), (30, 50)]), "#000000", 1, refs=["in", "out"])
    (cut,) = cropped([lines], Box(0, 0, 10, 10))
    assert cut.refs == ["in"] and cut.cubics == pytest.approx(line((0, 5), (10, 5))[None], abs=0.11)
