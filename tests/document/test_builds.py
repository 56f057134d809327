"""A slide after some clicks, and the edits of its builds."""

from dataclasses import replace

import pytest

from nvexplorer.document import edits
from nvexplorer.document.build import MAX_BUILDS, Action, Build
from nvexplorer.document.builds import Pace, click_count, describe_click, pace_of, slide_after
from nvexplorer.document.edits.builds import add_build, build_bullets, build_outwards, remove_build
from nvexplorer.document.files.systems import load_system
from nvexplorer.document.look import Look, Show
from nvexplorer.document.model import Pin
from nvexplorer.document.slides import Element, Live, Slide, snapshot
from nvexplorer.support.errors import InputError

MACHINE, CALLOUT = edits.add_callout(snapshot(load_system("dgx-h100")), Pin(on=("gpu0",)), text="Look here")
PLAIN = Slide.of(Live(MACHINE), "- One\n\n- Two\n- Three")


def build(action, *names, element="diagram", **more):
    return Build(Action(action), element, names, **more)


def with_builds(*builds):
    slide = PLAIN
    for each in builds:
        slide = add_build(slide, each)
    return slide


def states(slide):
    return [slide_after(slide, click) for click in range(click_count(slide) + 1)]


def test_bullets_come_one_by_one_and_the_last_click_shows_them_all():
    slide = build_bullets(PLAIN, "text")
    assert [each.element("text").shown_paragraphs for each in states(slide)] == [0, 1, 2, None]
    assert describe_click(slide, 2) == "Reveal “Two”"
    longer = slide.with_element(Element("text", "Heading\n- One\n- Two\n- Three"))
    assert [each.element("text").shown_paragraphs for each in states(longer)] == [1, 2, 3, None]


def test_one_click_can_do_several_things():
    slide = with_builds(
        build("callout", CALLOUT),
        build("part", "nvswitch0"),
        build("element", element="text", joined=True),
        build("fail", "gpu0:nvswitch1:2"),
    )
    looks = [(each.live.look.hidden_annotations, each.live.look.hidden_parts) for each in states(slide)]
    assert looks == [((CALLOUT,), ("nvswitch0",)), ((), ("nvswitch0",)), ((), ()), ((), ())]
    assert [each.element("text").hidden for each in states(slide)] == [True, True, False, False]
    lost = [sum(link.degraded.count(0) for link in each.live.machine.topology.links) for each in states(slide)]
    assert lost == [0, 0, 0, 2]
    assert [pace_of(slide, click) for click in range(4)] == [Pace.RESTARTS, Pace.RUNS_ON, Pace.RUNS_ON, Pace.RESTARTS]
    assert describe_click(slide, 2) == "Reveal NVSwitch 0; Reveal “One”"


def test_steps_start_when_the_data_shows_and_another_view_keeps_what_is_hidden():
    slide = with_builds(
        build("look", look=Look(show=Show.DATA)), build("step"), build("step"), build("callout", CALLOUT)
    )
    assert [each.live.look.step for each in states(slide)] == [None, 0, 1, 2, 2]
    assert slide_after(slide, 3).live.look.hidden_annotations == (CALLOUT,)
    assert [pace_of(slide, click) for click in (0, 1, 4)] == [Pace.RESTARTS, Pace.STEPS, Pace.STEPS]


def test_a_gpu_its_tray_and_the_rack_are_three_clicks():
    slide = build_outwards(Slide.of(Live(snapshot(load_system("gb200-nvl72")))), "diagram", "gpu13")
    assert [each.element("diagram").hidden for each in states(slide)] == [True, False, False, False]
    assert [describe_click(slide, click) for click in (2, 3)] == ["Zoom to Tray 4", "Zoom to the whole machine"]
    assert slide_after(slide, 1).live.look.zoomed_to == ("gpu13",)


def test_a_build_whose_target_has_gone_does_nothing():
    slide = with_builds(build("fail", "nvswitch3"), build("zoom", "nvswitch3"), build("bullet", element="text"))
    mesh = snapshot(load_system("dgx1-p100"))
    slide = slide.with_live(Live(mesh)).with_element(Element("text"))
    assert slide_after(slide, 3).live.machine.topology is mesh.topology
    assert all(describe_click(slide, click) for click in (1, 2, 3))


def test_removing_a_build_leaves_the_rest_of_its_click():
    slide = with_builds(build("zoom", "gpu0"), build("part", "gpu1"), build("part", "gpu2", joined=True))
    assert [click_count(remove_build(slide, at)) for at in range(3)] == [1, 2, 2]


@pytest.mark.parametrize(
    ("refused", "words"),
    [
        (build("zoom", "tray9"), "no device or group called 'tray9'"),
        (build("fail", "gpu0:gpu1"), "No link joins"),
        (build("fail"), "needs to know which"),
        (build("callout", "nothing"), "no callout"),
        (build("look"), "which view"),
        (build("step", element="text"), "needs a diagram"),
        (build("bullet"), "No bullet is left"),
        (build("element", element="image"), "no element called 'image'"),
    ],
)
def test_a_build_that_could_do_nothing_is_refused(refused, words):
    with pytest.raises(InputError, match=words):
        add_build(PLAIN, refused)


def test_there_is_a_limit_to_builds():
    with pytest.raises(InputError, match=f"at most {MAX_BUILDS} builds"):
        add_build(replace(PLAIN, builds=(build("step"),) * MAX_BUILDS), build("step"))
