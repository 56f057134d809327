"""Decks to look into."""

import io
from dataclasses import replace
from functools import cache

import pptx
from PIL import Image
from pptx.enum.shapes import MSO_SHAPE_TYPE

from nvexplorer.document.images import read_image
from nvexplorer.document.slides import Photo, Slide, SlideLayout
from nvexplorer.export.files import export
from nvexplorer.export.formats import Format
from nvexplorer.export.options import ExportOptions
from nvexplorer.export.subjects import SlideSubject
from tests.export.subjects import talk

EMU_PER_UNIT = 6350  # 1920 units on 13.33 inches of 914,400
BULLETS = "Why <it> & more\n- Links are *fast*\n  - Very\n- Switches add"


def leaves(shapes):
    for shape in shapes:
        yield from leaves(shape.shapes) if shape.shape_type is MSO_SHAPE_TYPE.GROUP else [shape]


def deck_of(subjects, folder, **options):
    (path,) = export(subjects, folder / "talk.pptx", ExportOptions(Format.PPTX, **options))
    return pptx.Presentation(path)


@cache
def image():
    Image.new("RGB", (40, 30), "red").save(data := io.BytesIO(), "PNG")
    return read_image(data.getvalue())


def worded():
    """A cover, bullets, a diagram beside bullets, and a photograph."""
    slides = (
        Slide.of(layout=SlideLayout.TITLE, title="Wires", caption="A talk"),
        Slide.of(BULLETS, title="Points", notes="Say so."),
        Slide.of(talk().slides[1].live, BULLETS, title="Both"),
        Slide.of(Photo(image(), 'A "red" card'), title="Look"),
    )
    return [SlideSubject(replace(talk(), slides=slides), index) for index in range(len(slides))]
