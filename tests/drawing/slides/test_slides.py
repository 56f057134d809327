"""The built-in talk, and how any slide is laid out."""

from dataclasses import replace

import pytest

from nvexplorer.document import edits
from nvexplorer.document.chart_choice import ChartChoice
from nvexplorer.document.files.systems import load_system
from nvexplorer.document.look import Look
from nvexplorer.document.model import Document
from nvexplorer.document.slides import Live, Slide, SlideLayout, snapshot
from nvexplorer.drawing.graphics.geometry import Box
from nvexplorer.drawing.graphics.shapes import Text, flattened
from nvexplorer.drawing.page.blanks import filled
from nvexplorer.drawing.page.page import SLIDE
from nvexplorer.drawing.page.picture import make_picture
from nvexplorer.drawing.page.poster import poster
from nvexplorer.drawing.slides.compose import TalkOutline, page_of, slide_page
from nvexplorer.engine.simulate import simulate
from nvexplorer.engine.traffic import Algorithm, Collective, Job, Traffic
from nvexplorer.painting.fonts import style_for
from tests.drawing.inspection import group_named, label_faults
from tests.talks import SAMPLE

FRAME = Box(0, 0, *SLIDE)
IDEAL_RING = Traffic(jobs=(Job(size_bytes=10**9, algorithm=Algorithm.RING),), ideal=True)


def said(shapes):
    return [shape.text for shape in flattened(shapes) if isinstance(shape, Text)]


def page_for(slide, stops=()):
    return page_of(slide, TalkOutline(stops), style_for("dark"))


def machine(system):
    return snapshot(load_system(system), IDEAL_RING)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("{links} × {link_rate} = {gpu_rate}, {gpu_rate_both_ways}", "18 × 25 GB/s = 450 GB/s, 900 GB/s"),
        ("{time} {busbw} {steps}", "3.89 ms 450 GB/s 14"),  # 1.75 GB at 450 GB/s
        ("{dgx1-p100.time} {dgx1-p100.time/time}", "21.9 ms 5.6×"),  # 1.75 GB at 80 GB/s
        ("{nvls.time} {nvls.sent/sent%}", "2.5 ms 64 %"),  # 1.125 GB in place of 1.75
        ("{x} {time.x} {0} {{}} {nowhere.time}", "{x} {time.x} {0} {{}} {nowhere.time}"),
        ("{pcie4-8.link_rate} {time/network_rate}", "– –"),
    ],
)
def test_blanks_are_filled_from_the_wiring_and_the_engine(text, expected):
    assert filled(text, machine("dgx-h100")) == expected


def test_blanks_follow_a_fault():
    board = machine("dgx-h100")
    weak = edits.fail(board, links=board.topology.links_at["gpu3"][:1], count=2)
    assert filled("{fewest_links} of {most_links}: {busbw}, {time/healthy.time}", weak) == "16 of 18: 400 GB/s, 1.1×"


def test_the_weak_gpu_keeps_its_ports_when_a_switch_fails_on_stage():
    board = machine("dgx-h100")
    weak = edits.fail(board, links=board.topology.links_at["gpu3"][:1], count=2)
    assert filled("{fewest_links} of {healthy.links}", edits.fail(weak, ["nvswitch1"])) == "11 of 18"


def test_a_crowded_footer_drops_a_figure_rather_than_cut_it():
    board = machine("dgx-h100")
    picture = make_picture(Look(), board, simulate(board.topology, board.traffic))
    footer = group_named(poster(picture, style_for("dark"), (600, 500), None).fixed, "footer")
    assert said(footer.shapes)[-1] == "Simulated: all-reduce of 954 MiB · Ring, ideal · 3.89 ms"


def test_jobs_that_are_alike_are_named_in_the_footer():
    jobs = tuple(Job(Collective.COPY, 2**30, ranks=pair) for pair in (("gpu0", "gpu1"), ("gpu2", "gpu3")))
    page = page_for(Slide.of(Live(snapshot(load_system("dgx-h100"), Traffic(jobs=jobs, ideal=True)))))
    assert "2 × Copy of 1 GiB, ideal" in said(page.fixed)  # at 450 GB/s


def test_the_small_diagrams_of_a_race_are_uncluttered_and_lettered_alike():
    board = machine("dgx-h100")  # whose middle switches are wider than the outer two
    page = page_for(Slide.of(Live(board, rivals=(board,) * 3)))
    assert not [text for text in said([page.panels[0].shapes(page.style, 0)]) if "each way" in text]
    for width in range(500, 1000, 20):
        texts = said([replace(page.panels[0], viewport=Box(0, 0, width, 600)).shapes(page.style, 0)])
        assert sum(text.startswith("NVSwitch") for text in texts) in (0, 4)


def test_idle_links_stay_in_sight_behind_what_is_highlighted():
    page = page_for(Slide.of(Live(machine("dgx-h100"), Look(highlighted_devices=("gpu0",)))))
    faded, highlighted = (panel.diagram(page.style, 0).style.theme.load for panel in page.panels)
    assert faded[0] == highlighted[0]
    assert faded[-1] != highlighted[-1]


def test_a_cover_breaks_its_title_evenly():
    assert said(slide_page(SAMPLE, 3, style_for("dark")).fixed)[1:3] == ["From a mesh", "to a rack"]


def test_a_ring_is_shown_step_by_step():
    page = page_for(Slide.of(Live(machine("dgx1-p100"), Look(step=3))))
    assert "Reduce-scatter, step 3 of 14" in said(page.shapes())
    assert "All-gather, step 14 of 14" in said(page.shapes(0.97 * page.duration_s))
    assert "Every GPU has the whole sum of every chunk." in said(page.shapes(page.duration_s))


def test_a_look_that_does_not_fit_its_machine_is_ignored():
    look = Look(followed_gpu="x", job=5, ring=99, step=1, highlighted_devices=("x",), highlighted_links=(("x", "y"),))
    (panel,) = page_for(Slide.of(Live(machine("gh200-nvl32"), look))).panels
    assert panel.flow(1e-6).rates.any()


def test_long_words_and_many_stops_stay_on_the_page():
    long, stops = "Wide words " * 12, tuple(f"A long chapter name {n}" for n in range(30))
    for layout in SlideLayout:
        page = page_for(
            Slide.of(Live(machine("dgx2")), layout=layout, title=long, caption=long, eyebrow=long, stop=stops[20]),
            stops,
        )
        assert label_faults(page.shapes(), FRAME, page.style.theme.background) == []


def test_the_strip_marks_the_current_stop():
    page = slide_page(SAMPLE, 1, style_for("dark"))
    labels = [shape for shape in flattened(group_named(page.fixed, "strip").shapes) if isinstance(shape, Text)]
    assert said(labels) == ["P100", "H100", "B200"]
    assert [label.text for label in labels if label.colour == page.style.theme.text] == ["P100"]


@pytest.mark.parametrize("more", [{"chart": ChartChoice()}, {"rivals": (machine("dgx2"),)}])
def test_a_slide_that_cannot_run_says_why(more):
    page = page_for(Slide.of(Live(Document(), **more), title="Nothing yet", caption="{time}"))
    texts = [shape for shape in flattened(page.shapes()) if isinstance(shape, Text)]
    assert page.title == "Nothing yet"
    assert any("GPU" in text.text and text.colour == page.style.theme.fault for text in texts)
