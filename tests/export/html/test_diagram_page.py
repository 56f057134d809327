from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from nvexplorer.document.files.systems import load_system
from nvexplorer.document.look import Look, Show
from nvexplorer.document.model import Document, View
from nvexplorer.document.planning.choice import PlanChoice
from nvexplorer.document.planning.models import presets
from nvexplorer.document.planning.workload import Layout, Workload
from nvexplorer.document.slides import Live, Slide
from nvexplorer.drawing.page.picture import make_picture
from nvexplorer.engine.simulate import simulate
from nvexplorer.engine.traffic import Algorithm, Collective, Job, Traffic
from nvexplorer.export.files import export
from nvexplorer.export.looping import pace
from nvexplorer.export.options import ExportOptions
from nvexplorer.export.subjects import DiagramSubject, SlideSubject
from tests.export.html.pages import painting_of, pixel_of, seek, stage_of, time_of, unlike_pixels, written

# Two copies on links of their own, at P100's 20 GB/s: one takes 50 ms, and the other ends at a quarter of that.
COPIES = tuple(
    Job(Collective.COPY, size, ranks=pair) for size, pair in ((10**9, ("gpu0", "gpu4")), (25 * 10**7, ("gpu2", "gpu6")))
)
SCENARIOS = (
    Traffic("Two copies", COPIES, ideal=True),
    Traffic("<b>Ring</b>", (Job(algorithm=Algorithm.RING),)),
    Traffic("No switch", (Job(algorithm=Algorithm.NVLS),)),
)


def subject_for(scenario=0, **look):
    document = replace(load_system("dgx1-p100"), scenarios=SCENARIOS, active_scenario=scenario)
    return DiagramSubject(make_picture(Look(**look), document, simulate(document.topology, document.traffic)))


@pytest.fixture(scope="module")
def mesh(qapp, tmp_path_factory):
    return written([subject_for()], tmp_path_factory.mktemp("mesh"))


def centre_of(tab, name):
    page = subject_for().page(ExportOptions())
    return pixel_of(tab, *page.panels[0].diagram(page.style, 0).boxes[0][name].centre)


def test_the_still_frame_matches_the_png(visit, mesh, tmp_path):
    (png,) = export([subject_for()], tmp_path / "still.png", ExportOptions(width_px=960, height_px=540))
    tab, picture = visit(mesh), Image.open(png).convert("RGB")
    assert unlike_pixels(stage_of(tab), picture) < 20
    seek(tab, 0.9)  # one link has gone idle, which the measure must notice
    assert unlike_pixels(stage_of(tab), picture) > 200


def test_the_physical_view_matches_too_and_can_be_pointed_at(visit, tmp_path):
    document = load_system("dgx-h100")
    picture = make_picture(Look(view=View.PHYSICAL), document, None)
    tab, page = visit(written([DiagramSubject(picture)], tmp_path)), DiagramSubject(picture).page(ExportOptions())
    assert unlike_pixels(stage_of(tab), painting_of(page.shapes(), page)) < 50
    tab.mouse.move(*pixel_of(tab, *page.panels[0].diagram(page.style, 0).owned[-1]["gpu3"].centre))
    expect(tab.locator("#tip")).to_contain_text("GPU 3 · H100")


def test_dots_are_where_python_puts_them(visit, mesh):
    tab, page = visit(mesh, "#2-load"), subject_for(1).page(ExportOptions())
    panel, at_s = page.panels[0], 0.37 * page.duration_s
    diagram = panel.diagram(page.style, at_s)
    (marks,) = diagram.dots(panel.playback.flow(at_s, pace(panel.flow(0), diagram.dot_paths[0])))
    seek(tab, 0.37)
    tab.evaluate("document.querySelectorAll('#sheets svg').forEach((drawn) => drawn.remove())")
    lit = np.asarray(stage_of(tab)).min(axis=2) > 150
    xs, ys = (marks.points / 2).astype(int).T
    assert len(xs) > 50
    assert lit[ys, xs].all()
    assert lit.sum() < len(xs) * np.pi * (marks.radius / 2 + 0.5) ** 2


def test_buffers_and_parcels_match_python_in_the_middle_of_a_step(visit, mesh):
    tab, page = visit(mesh, "#2-load"), subject_for(1, show=Show.DATA).page(ExportOptions())
    tab.get_by_role("button", name="Data").click()
    for share in (0.33, 0.81):
        seek(tab, share)
        assert unlike_pixels(stage_of(tab), painting_of(page.shapes(share * page.duration_s, False), page)) < 60
    assert unlike_pixels(stage_of(tab), painting_of(page.shapes(0.8 * page.duration_s, False), page)) > 300
    tab.keyboard.press("]")
    later = [step.time_s / page.duration_s for step in page.panels[0].playback.steps]
    assert time_of(tab) == pytest.approx(min(share for share in later if share > 0.81), abs=1e-5)


def test_it_plays_by_itself_and_a_key_pauses_it(visit, mesh):
    tab = visit(mesh, moves=True)
    tab.wait_for_function("() => document.querySelector('#time').value > 0.01")
    tab.keyboard.press("Space")
    expect(tab.get_by_role("button", name="Play")).to_be_visible()
    assert time_of(tab) == time_of(tab)
    box = tab.get_by_role("slider").bounding_box()
    tab.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    expect(tab.locator("#clock")).to_have_text("25 / 50 ms")


def test_pointing_gives_the_figures_of_the_moment_and_veils_the_rest(visit, mesh):
    tab = visit(mesh)
    seek(tab, 0.1)
    before, (pointed, neighbour, stranger) = stage_of(tab), (centre_of(tab, f"gpu{n}") for n in (2, 6, 5))
    tab.mouse.move(*pointed)
    expect(tab.locator("#tip")).to_contain_text("GPU 2 · P100")
    expect(tab.locator("#tip")).to_contain_text("Sending 20 GB/s, receiving 0")
    seek(tab, 0.5)
    expect(tab.locator("#tip")).to_contain_text("Sending 0")

    def kept(x, y):
        near = (x - 20, y - 12, x + 20, y + 12)
        return np.ptp(np.asarray(stage_of(tab).crop(near))) / np.ptp(np.asarray(before.crop(near)))

    assert kept(*neighbour) == 1 and kept(*stranger) < 0.4
    page = subject_for().page(ExportOptions())
    (strokes,) = page.panels[0].diagram(page.style, 0).strokes
    row = next(row for row, n in enumerate(strokes.bundle) if str(strokes.refs[n]) == "gpu0-gpu4")
    tab.mouse.move(*pixel_of(tab, *strokes.samples[row, 10]))
    expect(tab.locator("#tip")).to_contain_text("GPU 0 → GPU 4: 20 GB/s, 100 % load")
    tab.mouse.move(2, 2)
    expect(tab.locator("#tip")).to_be_hidden()


def test_the_wheel_zooms_about_the_pointer_and_a_drag_pans(visit, mesh):
    tab = visit(mesh)
    x, y = centre_of(tab, "gpu1")
    gpu = tab.locator("#sheets [data-name=gpu1] rect").first
    fitted = gpu.bounding_box()
    tab.mouse.move(x, y)
    tab.mouse.wheel(0, -150)
    expect(tab.locator("#fit")).to_be_visible()
    tab.mouse.down()
    tab.mouse.move(x + 20, y + 10, steps=2)
    tab.mouse.up()
    box = gpu.bounding_box()
    assert box["width"] > 1.3 * fitted["width"]
    assert (box["x"] + box["width"] / 2, box["y"] + box["height"] / 2) == pytest.approx((x + 20, y + 10), abs=1)
    tab.keyboard.press("r")
    assert gpu.bounding_box() == fitted


def test_scenarios_can_be_switched_unless_they_cannot_run(visit, mesh):
    tab = visit(mesh)
    options = tab.get_by_role("combobox", name="Scenario").locator("option")
    assert options.all_inner_texts() == ["Two copies", "<b>Ring</b>", "No switch"]
    assert options.evaluate_all("(all) => all.map((one) => one.disabled)") == [False, False, True]
    tab.get_by_role("combobox").select_option("1")
    expect(tab.locator("#sheets")).to_contain_text("All-reduce of 1 GiB")
    assert tab.url.endswith("#2-load")
    tab.keyboard.press("f")
    tab.wait_for_function("() => document.fullscreenElement")


def test_a_planned_step_matches_python_while_it_plays(visit, tmp_path):
    plan = PlanChoice(Workload(presets()["llama3-8b"]), Layout(2, pp=2))
    subject = SlideSubject(replace(Document(), slides=(Slide.of(Live(load_system("hgx-h100-4"), plan=plan)),)), 0)
    tab, page = visit(written([subject], tmp_path)), subject.page(ExportOptions())
    tab.evaluate("document.querySelector('canvas').remove()")  # dots have a test of their own
    for share in (0.123, 0.456):
        seek(tab, share)
        at_s = share * page.duration_s
        diagram = page.panels[0].diagram(page.style, at_s)
        frame = painting_of([*diagram.shapes(), *page.fixed, *page.moving(at_s)], page)
        assert unlike_pixels(stage_of(tab), frame) < 50
    seek(tab, 0.9)
    assert unlike_pixels(stage_of(tab), frame) > 200
