"""A slide's elements: their notation, their edits, and their form in a file."""

import json
from dataclasses import replace

import pytest

from nvexplorer.document.build import Action, Build
from nvexplorer.document.edits import elements as edits
from nvexplorer.document.edits.slides import add_slides
from nvexplorer.document.files.reading import parse_document
from nvexplorer.document.files.writing import dump_document
from nvexplorer.document.images import read_image
from nvexplorer.document.model import Document
from nvexplorer.document.slides import BigFigure, Element, Part, Photo, Plot, Slide, SlideLayout, paragraphs_of
from nvexplorer.support.errors import InputError

IMAGE = read_image(b'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 4 2"><rect width="4" height="2"/></svg>')
CONTENTS = ("- a\n  - b", BigFigure("{time}", "in all"), Plot((("x", 1.5, None, "{gpus}"),)), Photo(IMAGE, "A box"))
SLIDE = Slide.of(*CONTENTS, title="All of them")


def opened(slide):
    return parse_document(json.dumps({"format": "nvexplorer", "version": 2, "slides": [slide]}).encode()).slides[0]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("- a *b c* d", [(1, ["a ", "[b c]", " d"])]),
        ("top\n\n   - **under**\n-5 °C", [(0, ["top"]), (2, ["[under]"]), (0, ["-5 °C"])]),
        (r"2*3*4, a * b * c and \*d\*", [(0, ["2*3*4, a * b * c and *d*"])]),
        ("通信は*大幅に*速い", [(0, ["通信は", "[大幅に]", "速い"])]),
    ],
)
def test_the_notation(text, expected):
    read = [(p.level, [f"[{run.text}]" if run.emphasised else run.text for run in p.runs]) for p in paragraphs_of(text)]
    assert read == expected


def test_an_edited_slide_is_the_same_when_reopened_and_its_image_is_kept_once():
    slide = edits.duplicate_element(edits.place_element(SLIDE, "image", (0.1, 0.2, 0.3, 0.4)), "image")
    slide = edits.place_element(edits.remove_element(slide, Part.LEGEND), Part.TITLE, (0, 0.8, 1, 0.2))
    slide = edits.set_content(edits.place_element(slide, "text", slot=0), Part.RESULT, BigFigure("{busbw}", "bus"))
    talk = add_slides(Document(), [edits.set_layout(slide, SlideLayout.CLOSING), slide, Slide()])
    data = dump_document(talk)
    assert parse_document(data).slides == talk.slides
    assert len(json.loads(data)["images"]) == 1
    assert slide.element("image2").area == (0.12, 0.22, 0.3, 0.4)


def test_the_short_form_means_the_same_as_the_long():
    long = opened({"elements": [{"id": "title", "text": "T"}, {"figure": {"value": "3"}}, {"text": "- a"}]})
    assert opened({"title": "T", "figure": {"value": "3"}, "text": "- a"}) == long
    assert opened({"machine": "dgx2", "text": "a"}).layout is SlideLayout.DIAGRAM_TEXT
    assert opened({"title": "T", "elements": [{"id": "title", "area": [0, 0, 1, 1]}]}).title == "T"


def test_an_element_is_kept_on_the_page():
    assert edits.place_element(SLIDE, "text", (0.9, -1, 0.5, 0.0)).element("text").area == (0.5, 0.0, 0.5, 0.02)


def test_reordering_and_removing():
    slide = replace(SLIDE, builds=(Build(Action.BULLET, "text"), Build(Action.ELEMENT, "plot")))
    slide = edits.remove_element(edits.reorder_element(slide, "image", 0), "text")
    assert [element.id for element in slide.added] == ["image", "figure", "plot"]
    assert [build.element for build in slide.builds] == ["plot"]


def test_a_part_comes_back_when_it_is_reworded_and_is_automatic_with_no_words():
    slide = edits.set_content(edits.remove_element(SLIDE, "title"), "title", "Back")
    assert (slide.title, slide.removed) == ("Back", frozenset())
    assert edits.set_content(slide, "title", "") == Slide.of(*CONTENTS)


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda slide: edits.add_element(slide, "x" * 2001), "2,000 characters"),
        (lambda slide: edits.add_element(Slide.of(*"x" * 16), "x"), "16 elements"),
        (lambda slide: edits.set_content(slide, "title", CONTENTS[2]), "only words"),
        (lambda slide: edits.set_content(slide, "plot", Plot((("x", float("nan")),))), "chart's rows"),
        (lambda slide: edits.place_element(slide, "legend", (0, 0, 1, 1)), "cannot be put"),
        (lambda slide: edits.place_element(slide, "text", (float("nan"), 0, 1, 1)), "off the slide"),
        (lambda slide: edits.remove_element(slide, "nothing"), "no element"),
        (lambda slide: slide.with_element(Element("text", "x", area=(0, 0, 2, 1))), "shares"),
        (lambda slide: replace(slide, builds=(Build(Action.ELEMENT, "gone"),)), "no element"),
    ],
)
def test_a_bad_edit_is_refused(change, reason):
    with pytest.raises(InputError, match=reason):
        add_slides(Document(), [change(SLIDE)])


@pytest.mark.parametrize(
    ("slide", "reason"),
    [
        ({"chart": {}}, 'Add a "machine"'),
        ({"elements": [{"text": "a", "figure": {"value": "1"}}]}, r"elements\[0\]: An element has one"),
        ({"text": "a", "elements": [{"id": "text", "text": "b"}]}, "already"),
        ({"image": "lost"}, "no image called 'lost'"),
        ({"machine": "dgx2", "name": "two words"}, "one word"),
        ({"elements": [{"text": "a", "slot": 2}]}, "slots 0 and 1"),
        ({"builds": [{"action": "element", "element": "gone"}]}, r"builds\[0\]"),
    ],
)
def test_a_bad_slide_in_a_file_is_refused(slide, reason):
    with pytest.raises(InputError, match=reason):
        opened(slide)
