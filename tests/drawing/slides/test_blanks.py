"""Figures of other machines, other traffic and plans, and those that follow a fault."""

from dataclasses import replace

import pytest

from nvexplorer.analysis.planner.plans import make_plan
from nvexplorer.document.files.systems import load_system
from nvexplorer.document.model import Document
from nvexplorer.document.planning.choice import PlanChoice
from nvexplorer.document.planning.models import presets
from nvexplorer.document.planning.workload import Layout, Workload
from nvexplorer.document.slides import Live, Slide
from nvexplorer.drawing.page import words
from nvexplorer.drawing.slides.offers import on_offer
from nvexplorer.drawing.slides.wording import TalkOutline, Words, outline_of
from nvexplorer.hardware.faults import apply_failure
from nvexplorer.support.units import format_time

BOARD = load_system("dgx-h100")
PLAN = PlanChoice(Workload(presets()["llama3-8b"]), Layout(4))
TALK = Document(slides=(Slide.of(Live(BOARD, plan=PLAN, name="plan")),))


def failed(failure):
    return replace(BOARD, topology=apply_failure(BOARD.topology, failure))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("{dgx-h100.9nodes.gpus} {dgx-h100.9nodes.domain_gpus}", "72 8"),
        ("{dgx-h100.ideal.ring.900MB.time}", "3.5 ms"),  # 2 * 7/8 * 900 MB at 450 GB/s
        ("{plan.links/dgx1-v100.links}", "3×"),
        ("{time} {plan.rival.time} {dgx-h100.step_time} {dgx-h100.99999nodes.gpus}", "– – – –"),
        ("{nobody.time} {plan.nothing} {}", "{nobody.time} {plan.nothing} {}"),
    ],
)
def test_a_slide_with_no_machine_quotes_others(text, expected):
    assert Words(Slide(), outline_of(TALK)).filled(text) == expected


def test_a_plan_is_quoted_on_its_own_machine_or_another():
    machines = (BOARD, load_system("hgx-b200"))
    times = [format_time(make_plan(each.topology, PLAN.workload, PLAN.layout).step.time_s) for each in machines]
    assert Words(Slide(), outline_of(TALK)).filled("{plan.step_time}|{plan.hgx-b200.step_time}").split("|") == times


def test_a_slide_quotes_its_second_diagram_and_its_rivals():
    slide = Slide.of(Live(BOARD, rivals=(load_system("dgx2"),)), Live(load_system("dgx1-p100")))
    assert Words(slide, TalkOutline()).filled("{links} {rival.links} {diagram2.links}") == "18 6 4"


@pytest.mark.parametrize(
    ("failure", "figures", "caption"),
    [
        ("gpu3:nvswitch1:1", "17–18, 425–450 GB/s", "GPU 3 has 17 of its 18 links. As built: every GPU has 18"),
        ("nvswitch1", "13, 325 GB/s", "Every GPU has 13 of its 18 links."),
        ("gpu3", "18, 450 GB/s", "GPU 3 is down."),
    ],
)
def test_figures_and_the_caption_follow_a_fault(failure, figures, caption):
    asked = TALK.slides[0].with_live(Live(failed(failure), name="plan"))
    assert Words(asked, outline_of(TALK)).filled("{links}, {plan.gpu_rate}") == figures
    assert words.subtitle(failed(failure)).startswith(caption)


def test_offers_have_their_present_values_and_lead_to_other_machines():
    def offered(slide, typed):
        return {offer.blank: offer.value for offer in on_offer(slide, outline_of(TALK), typed)}

    assert offered(Slide.of(Live(BOARD)), "link") == {"links": "18", "link_rate": "25 GB/s"}
    assert {"plan.", "dgx2."} <= offered(Slide(), "").keys()
    assert not any(offered(Slide(), "").values())
    assert offered(Slide(), "dgx2.gpus/plan.gpus") == {"dgx2.gpus/plan.gpus": "2×"}
    assert "plan.9nodes." in offered(Slide(), "plan.9")
