"""Elements in their layouts, and text that is never cut."""

import random
from dataclasses import replace
from itertools import combinations

import pytest

from nvexplorer.document.chart_choice import ChartChoice, ChartKind
from nvexplorer.document.edits import elements as edits
from nvexplorer.document.files.systems import load_system
from nvexplorer.document.look import Look
from nvexplorer.document.model import Document
from nvexplorer.document.slides import BigFigure, Live, Part, Photo, Plot, PlotKind, Slide, SlideLayout, paragraphs_of
from nvexplorer.drawing.graphics.geometry import Box
from nvexplorer.drawing.graphics.shapes import Rect, Text, flattened
from nvexplorer.drawing.page.elements import Role
from nvexplorer.drawing.page.heading import Heading
from nvexplorer.drawing.page.picture import make_picture
from nvexplorer.drawing.page.poster import poster
from nvexplorer.drawing.page.quantities import outcome_of
from nvexplorer.drawing.page.typeset import Type, set_text
from nvexplorer.drawing.slides.compose import TalkOutline, page_of
from nvexplorer.painting.fonts import style_for
from tests.document.test_elements import IMAGE
from tests.drawing.inspection import group_named

BOARD = Live(load_system("hgx-a100-4"))
FULL = Slide.of(BOARD, "- One\n  - Two", BigFigure("7", "seven"), Plot((("a", 1),)), Photo(IMAGE), title="Full")


def page_for(slide):
    return page_of(slide, TalkOutline(), style_for("dark"))


def texts(shapes):
    return [shape for shape in flattened(shapes) if isinstance(shape, Text)]


def letters(text):
    return "".join(letter for letter in text if letter.isalnum())


def by_id(page):
    return {element.id: element for element in page.elements}


def test_text_keeps_every_letter_and_stays_in_its_box():
    chance, style = random.Random(1), style_for("dark")
    words = ["link", "*all-reduce*", "450 GB/s", "全対全通信は速い", "שלום", "x" * 70, "\n- ", "\n  - ", "\n"]
    for _ in range(25):
        text = " ".join(chance.choices(words, k=chance.randint(1, 40)))
        box = Box(10, 20, chance.uniform(40, 1500), chance.uniform(22, 600))
        element = set_text("", Role.BODY, paragraphs_of(text), box, Type(48, "#ffffff", balanced=True), style)
        assert letters("".join(line.text for line in texts(element.shapes))) == letters(text)
        assert all(box.grown(0.5).encloses(line.box) for line in texts(element.shapes))
        assert element.is_cramped == any(line.size < 18 for line in texts(element.shapes))


def test_right_to_left_bullets_are_mirrored():
    body = by_id(page_for(Slide.of("- אחת *שתיים*")))["text"]
    bullet, first, second = (shape.box for shape in body.shapes)
    assert second.right < first.left < first.right < bullet.left
    assert bullet.right == pytest.approx(body.box.right, abs=10)


@pytest.mark.parametrize("layout", SlideLayout)
def test_every_layout_shows_every_element_and_none_overlap(layout):
    page = page_for(edits.set_layout(FULL, layout))
    assert {"title", "diagram", "text", "figure", "plot", "image"} <= by_id(page).keys()
    assert [(a.id, b.id) for a, b in combinations(page.elements, 2) if a.box.grown(-1).overlaps(b.box)] == []
    assert {panel.element for panel in page.panels} == {"diagram"}


@pytest.mark.parametrize("layout", SlideLayout)
def test_an_empty_slide_shows_the_audience_nothing(layout):
    page = page_for(Slide(layout))
    assert list(flattened(page.shapes())) == []
    assert Part.TITLE in [slot.part for slot in page.slots if slot.is_empty and slot.prompt]


@pytest.mark.parametrize("contents", [(), (Live(Document()),)])
def test_a_slide_of_words_shows_no_error(contents):
    page = page_for(Slide.of(*contents, title="Why?", caption="Because"))
    assert [text.text for text in texts(page.shapes())] == ["Why?", "Because"]
    assert page.description == "Why? Because."


@pytest.mark.parametrize("part", ["title", "caption", "eyebrow", "facts", "result", "traffic"])
def test_a_part_can_be_reworded_moved_and_removed(part):
    slide = Slide.of(BOARD)
    automatic = by_id(page_for(slide))[part].text
    reworded = by_id(page_for(edits.set_content(slide, part, "*{gpus}* here")))[part]
    assert (reworded.text, reworded.source) == ("4 here", "*{gpus}* here")
    moved = by_id(page_for(edits.place_element(slide, part, (0.5, 0.5, 0.5, 0.25))))[part]
    assert (moved.text, moved.box) == (automatic, Box(960, 540, 960, 270))
    assert part not in by_id(page_for(edits.remove_element(slide, part)))


def test_what_is_not_yet_revealed_keeps_its_room():
    slide = Slide.of(BOARD, "- One\n- Two\n- Three", BigFigure("7"))
    early = slide.with_element(replace(slide.element("text"), shown_paragraphs=1))
    early = page_for(early.with_element(replace(slide.element("diagram"), hidden=True)))
    whole = by_id(page_for(slide))
    assert texts(by_id(early)["text"].shapes) == texts(whole["text"].shapes)[:1]
    assert by_id(early)["figure"].box == whole["figure"].box
    assert not early.panels and not {"result", "legend"} & by_id(early).keys()


def test_a_chart_in_a_tiny_area_is_still_drawn():
    slide = Slide.of(replace(BOARD, chart=ChartChoice(ChartKind.MATRIX)))
    assert by_id(page_for(edits.place_element(slide, "diagram", (0.5, 0.5, 0.02, 0.02))))["diagram"].shapes


def test_two_diagrams_share_a_scale_and_a_clock():
    slow, fast = Live(load_system("dgx1-p100")), Live(load_system("hgx-b200"), label="New")
    page = page_for(Slide.of(fast, slow))
    assert len({panel.weight for panel in page.panels}) == 1
    assert page.duration_s == outcome_of(slow.machine.topology, slow.machine.traffic).timeline.duration_s
    assert "New" in [text.text for text in texts(by_id(page)["diagram"].shapes)]


def test_typed_numbers_and_blanks_are_bars_on_one_scale():
    plot = Plot((("Typed", 225), ("H100", "{dgx-h100.gpu_rate}"), ("Loss", -450), ("None", None)), unit="GB/s")
    chart = by_id(page_for(Slide.of(plot)))["plot"]
    half, whole, below = (shape.box for shape in group_named(chart.shapes, "bars").shapes if isinstance(shape, Rect))
    assert (whole.width, below.width, below.right) == pytest.approx((2 * half.width, 2 * half.width, half.left))
    assert chart.description == "A chart. Typed: 225 GB/s; H100: 450 GB/s; Loss: −450 GB/s; None: –."


@pytest.mark.parametrize("kind", PlotKind)
@pytest.mark.parametrize(
    "rows", [(("", None),), (("a", 0),), ((1, 1e24, "x"), (None, -1e-300)), (("w" * 200, 1),) * 24]
)
def test_odd_charts_stay_on_the_page(kind, rows):
    page = page_for(Slide.of(Plot(rows, ("s" * 200,) * 6, kind)))
    assert all(Box(0, 0, 1920, 1080).encloses(text.box) for text in texts(page.fixed))


@pytest.mark.parametrize("size", [(1920, 1080), (713, 535)])
def test_a_poster_has_all_of_a_long_heading_and_gives_its_time_once(size):
    machine, long = BOARD.machine, "Words that run on and on " * 9
    picture = make_picture(Look(), machine, outcome_of(machine.topology, machine.traffic))
    page = poster(picture, style_for("dark"), size, Heading(long, long))
    title, caption = by_id(page)["title"], by_id(page)["caption"]
    assert letters("".join(text.text for text in texts([*title.shapes, *caption.shapes]))) == letters(2 * long)
    assert caption.ink.bottom < page.panels[0].viewport.top
    assert sum(picture.result in text.text for text in texts(page.fixed)) == 1


def test_a_few_bullets_lie_across_the_middle_of_their_slide():
    page = page_of(Slide.of("- One\n- Two\n- Three", title="Points"), TalkOutline(), style_for("dark"))
    ink = next(element.ink for element in page.elements if element.id == "text")
    assert ink.top < 450 and ink.bottom > 630
