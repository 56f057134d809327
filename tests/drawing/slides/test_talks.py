"""The built-in talks: what they claim holds in the engine, and every click can be read."""

import re
from dataclasses import replace
from math import inf

import pytest

from nvexplorer.analysis.planner.ranking import rank_layouts
from nvexplorer.document.builds import click_count, slide_after
from nvexplorer.document.files.talks import COLLECTIVES, GENERATIONS, TALKS, load_talk
from nvexplorer.document.planning.models import presets
from nvexplorer.document.slides import Plot
from nvexplorer.drawing.graphics.geometry import Box
from nvexplorer.drawing.graphics.shapes import Text, flattened
from nvexplorer.drawing.page.blanks import outcome_of
from nvexplorer.drawing.page.page import SLIDE
from nvexplorer.drawing.slides.compose import TalkOutline, outline_of, page_of
from nvexplorer.drawing.slides.wording import Words, source_of
from nvexplorer.engine.traffic import Traffic
from nvexplorer.importers.sources import open_source
from nvexplorer.painting.fonts import style_for
from tests.drawing.inspection import label_faults

SLIDES = [(talk, index) for talk in TALKS for index in range(len(load_talk(talk).slides))]
NAMES = r"\b(?:[A-Z]{1,3}\d{2,3}s?|DGX-[12]|GPU \d+|TPU v4|DeepSeek-V3|Llama-3 70B|16-bit)\b"

# By some words of a title: blanks, and the bounds within which the slide's words and notes are true.
CLAIMS = {
    (GENERATIONS, "outrun"): {
        "hgx-b200.flops/dgx1-p100.flops": (50, inf),
        "hgx-b200.gpu_rate/dgx1-p100.gpu_rate": (1, 20),
    },
    (GENERATIONS, "need a relay"): {"busbw/link_rate": (0.5, 1)},
    (GENERATIONS, "only neighbours"): {"sent/size": (1.75, 1.75), "phase_steps": (7, 7), "steps": (14, 14)},
    (GENERATIONS, "never meet"): {
        "slowdown": (0.99, 1.01),
        "collided.time/time": (10, inf),
        "time/dgx2.time": (0.99, 1.01),
        "gpu_rate/collided.gpu_rate": (1, 1),
    },
    (GENERATIONS, "learned to add"): {"ring.time/time": (1.1, 1.6), "ring.sent/sent": (1.4, 1.9)},
    (GENERATIONS, "Inside the box"): {"time/hgx-b200.time": (8, inf), "dgx-a100.time/dgx-h100.time": (1.6, inf)},
    (GENERATIONS, "is a cliff"): {"gpu_rate/network_rate": (9, 9), "time/dgx-h100.time": (3, inf)},
    (GENERATIONS, "falls off"): {
        "dgx-h100.9nodes.busbw/dgx-h100.busbw": (0.6, 1),
        "dgx-h100.9nodes.alltoall.busbw/dgx-h100.alltoall.busbw": (0, 0.2),
    },
    (GENERATIONS, "chatter"): {"waiting": (0, 0.1), "best.waiting": (0, 0.1)},
    (GENERATIONS, "over the cliff"): {"busbw/network_rate": (0.9, 1.15), "gpus/gb200-nvl72.gpus": (1, 1)},
    (GENERATIONS, "in one hop"): {"links/switches": (1, 1), "busbw/gpu_rate": (0.75, 1)},
    (GENERATIONS, "wins all-to-all"): {
        "time/rival2.time": (10, inf),
        "time/rival.time": (0.98, 1.02),
        "rival.gpus/rival2.gpus": (1, 1),
        "rival.gpu_rate/gpu_rate": (2, 2),
        "rival.network_rate/network_rate": (1, 1),
        "hgx-b300.9nodes.time/rival2.time": (3, 9),
        "all_reduce.time/rival2.all_reduce.time": (1.5, 5),
    },
    (GENERATIONS, "serves experts"): {"tokens_per_s/best.tokens_per_s": (1, 1)},
    (GENERATIONS, "Experts gain"): {
        "serving.tokens_per_s/serving.best.hgx-b200.9nodes.tokens_per_s": (1.3, 2),
        "serving.best.hgx-b200.9nodes.tokens_per_s/serving.best.dgx-h100.9nodes.tokens_per_s": (1.3, inf),
        "training.best.gb200-nvl72.tokens_per_s/training.best.hgx-b200.9nodes.tokens_per_s": (1.06, 1.22),
    },
    (GENERATIONS, "hot expert"): {"time/even.time": (3, 4)},
    (GENERATIONS, "has moved"): {"gpu_rate/network_rate": (18, 18)},
    (GENERATIONS, "now agree"): {"gpus/diagram2.gpus": (1, 1), "gpu_rate/diagram2.gpu_rate": (1, 1)},
    (GENERATIONS, "torus"): {"all_reduce.busbw/gpu_rate": (0.7, 1), "busbw/gpu_rate": (0, 1 / 3)},
    (COLLECTIVES, "longer ring"): {"gh200.32nodes.ring.sent/gh200.32nodes.size": (1.9, 2)},
    (COLLECTIVES, "A tree needs"): {"steps": (6, 6), "ring.steps": (14, 14)},
    (COLLECTIVES, "Trees win"): {
        "gh200.16nodes.1KiB.ring.time/gh200.16nodes.1KiB.tree.time": (2, inf),
        "gh200.16nodes.1GiB.tree.time/gh200.16nodes.1GiB.ring.time": (1.1, inf),
    },
    (COLLECTIVES, "finishes first"): {"ring.time/nvls.time": (1.1, inf), "tree.time/nvls.time": (1.1, inf)},
}


def slide_about(words, talk=GENERATIONS):
    (slide,) = (slide for slide in load_talk(talk).slides if words in slide.title)
    return slide


def links_of(live, job):
    """The pairs of devices between which one job's bytes go."""
    topology, alone = live.machine.topology, Traffic(jobs=(live.machine.traffic.jobs[job],))
    lanes = outcome_of(topology, alone).timeline.total_bytes.nonzero()[0]
    return {frozenset((topology.links[lane // 2].a, topology.links[lane // 2].b)) for lane in lanes}


@pytest.mark.parametrize(("talk", "words"), CLAIMS)
def test_a_slides_claim_holds(talk, words):
    blanks = Words(slide_about(words, talk), outline_of(load_talk(talk))).blanks
    for blank, (least, most) in CLAIMS[talk, words].items():
        assert least - 1e-6 <= blanks.number(f"{{{blank}}}")[0] <= most + 1e-6, blank


def test_the_relay_and_the_shared_link_are_marked():
    relayed, collided = slide_about("need a relay").live, slide_about("collide").live
    (relay,) = frozenset.intersection(*links_of(relayed, 0))
    page = page_of(slide_about("need a relay"), TalkOutline(), style_for("dark"))
    (mark,) = (shape for shape in flattened(page.shapes()) if isinstance(shape, Text) and shape.text == "relays it")
    assert page.panels[0].diagram(page.style, 0).boxes[0][relay].encloses(mark.box)
    assert links_of(collided, 1) & links_of(collided, 2) == {frozenset(collided.machine.annotations[0].pin.names)}
    results = outcome_of(collided.machine.topology, collided.machine.traffic).results
    assert [result.slowdown for result in results] == pytest.approx([1, 2, 2], rel=0.01)
    assert collided.machine.traffic == slide_about("never meet").live.machine.traffic


def test_the_talk_opens_on_the_rack_alone():
    page = page_of(load_talk().slides[0], TalkOutline(), style_for("dark"))
    (rack,) = page.panels[0].diagram(page.style, 0).exhibits
    assert rack.camera.box(rack.sight.bounds).height > 0.75 * page.height


def test_the_ring_uses_only_links_between_neighbours():
    live = slide_about("only neighbours").live
    (ring,) = live.machine.traffic.jobs[0].rings
    assert links_of(live, 0) == set(map(frozenset, zip(ring, ring[1:] + ring[:1], strict=True)))


@pytest.mark.parametrize("words", ["chatter", "serves experts"])
def test_a_step_is_of_a_preset_and_split_as_the_planner_advises(words):
    live = slide_about(words).live
    best = rank_layouts(live.machine.topology, live.plan.workload, 1).plans[0].layout
    assert live.plan.workload.model in presets().values()
    assert {**best.degrees, "VP": 1} == live.plan.layout.degrees


@pytest.mark.parametrize(("talk", "index"), SLIDES)
def test_no_blank_is_left_and_no_label_collides_or_is_small(talk, index):
    """As it opens in one theme, and after its last click in the other."""
    slide, outline = load_talk(talk).slides[index], outline_of(load_talk(talk))
    for click, theme in {0: "light", click_count(slide): "dark"}.items():
        page = page_of(slide_after(slide, click), outline, style_for(theme))
        # What is highlighted is drawn once more, exactly over its faded self.
        for panels in [[one] for one in page.panels] if any(one.faded for one in page.panels) else [page.panels]:
            shapes = replace(page, panels=panels).shapes()
            assert label_faults(shapes, Box(0, 0, *SLIDE), page.style.theme.background, least_px=18) == []
        said = [shape.text for shape in flattened(page.shapes()) if isinstance(shape, Text)]
        assert not re.search(r"[{}…]|(?<!\w)–", " ".join([*said, page.notes]))
    assert len(page.notes.split()) >= 40
    assert page.notes.count("Click.") in (0, click_count(slide))


@pytest.mark.parametrize("talk", TALKS)
def test_no_figure_is_typed(talk):
    for slide in open_source(talk).slides:
        plots = [element.content for element in slide.elements if isinstance(element.content, Plot)]
        words = [slide.notes, *(source_of(element.content) for element in slide.elements)]
        words += [str(cell) for plot in plots for row in (plot.series, *plot.rows) for cell in row]
        words += [
            text for live in slide.lives.values() for text in (live.label, *(n.text for n in live.machine.annotations))
        ]
        assert re.findall(r"\S*\d\S*", re.sub(NAMES, "", re.sub(r"\{.*?\}", "", " ".join(words)))) == []
