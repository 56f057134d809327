from dataclasses import replace

import pytest
from playwright.sync_api import expect
from PySide6.QtGui import QPainter

from nvexplorer.document.build import Action, Build
from nvexplorer.document.files.systems import load_system
from nvexplorer.document.look import Look, Show
from nvexplorer.document.slides import Live, Slide, snapshot
from nvexplorer.export.options import ExportOptions
from nvexplorer.export.subjects import SlideSubject
from nvexplorer.painting.painter import painted
from nvexplorer.painting.renderer import RasterPage
from nvexplorer.painting.transition import Transition
from tests.export.html.pages import painting_of, picture_of, pixel_of, seek, stage_of, time_of, unlike_pixels, written

HOSTILE = "</script><img src=x onerror=alert(1)> &amp; $script"
# From then on, frames come only when the test asks.
BY_HAND = """() => new Promise((done) => {
    const [real, waiting] = [requestAnimationFrame, []];
    window.requestAnimationFrame = (draw) => waiting.push(draw);
    window.tick = (ms) => waiting.splice(0).forEach((draw) => draw(ms));
    real(done);
})"""
PHONE = {"size": (390, 760), "has_touch": True, "is_mobile": True}


def make_talk():
    mesh, quad = snapshot(load_system("dgx1-p100")), snapshot(load_system("hgx-a100-4"))
    bullets, steps = (Build(Action.BULLET, "text"),) * 2, (Build(Action.STEP, "diagram"),) * 2
    slides = (
        replace(Slide.of(Live(quad), "- First point\n- Second point", title=HOSTILE, notes=HOSTILE), builds=bullets),
        Slide.of(Live(mesh), title="A mesh"),
        replace(Slide.of(Live(quad, Look(show=Show.DATA)), title="Steps"), builds=steps),
        Slide.of(Live(mesh, rivals=(quad,)), title="A race"),
    )
    return replace(mesh, slides=slides)


def page_at(index, build=None):
    return SlideSubject(make_talk(), index, build).page(ExportOptions())


@pytest.fixture(scope="module")
def talk(qapp, tmp_path_factory):
    document = make_talk()
    return written([SlideSubject(document, index) for index in range(4)], tmp_path_factory.mktemp("talk"))


def press(tab, *keys):
    for key in keys:
        tab.keyboard.press(key)
    return tab.evaluate("location.hash")


def test_keys_go_through_builds_and_slides_and_each_has_an_address(visit, talk):
    tab = visit(talk)
    drawn, said = tab.locator("#sheets"), tab.locator("#words")
    assert "point" not in drawn.text_content() + said.text_content()
    assert press(tab, "ArrowRight") == "#1.1"
    assert "First point" in drawn.text_content() and "Second" not in drawn.text_content()
    assert said.locator("li").all_text_contents() == ["First point"]
    assert [press(tab, key) for key in ("Space", "PageDown", "Backspace")] == ["#1.2", "#2", "#1.2"]
    assert [press(tab, "End"), press(tab, "ArrowRight"), press(tab, "3", "Enter")] == ["#4", "#4", "#3"]
    assert press(tab, "9", "Enter") == "#3"
    press(tab, "b")
    assert stage_of(tab).getextrema() == ((0, 0),) * 3
    press(tab, "b", "g")
    tab.get_by_role("link", name="A race").click()
    expect(tab.locator("#count")).to_have_text("4 / 4")
    tab.evaluate("location.hash = '1.2'")
    expect(said).to_contain_text("Second point")
    assert tab.locator("#stage").get_attribute("aria-label") == page_at(0).description != ""


def test_what_the_author_typed_stays_text(visit, talk):
    tab = visit(talk)
    press(tab, "n")
    assert tab.locator("#notes").inner_text() == tab.title() == HOSTILE
    assert tab.locator("h1").text_content() == HOSTILE and "<img src=x" in tab.locator("#sheets").text_content()
    assert tab.locator("img").count() == 0


def test_a_race_matches_python_after_the_winner_has_finished(visit, talk):
    tab, page = visit(talk, "#4"), page_at(3)
    assert unlike_pixels(stage_of(tab), painting_of(page.shapes(), page)) < 50
    seek(tab, 0.777)
    expect(tab.locator("#sheets")).to_contain_text("Finished")
    bars = tab.locator("#sheets svg:last-child > g:last-child rect[fill]").evaluate_all(
        "(all) => all.map((bar) => bar.width.baseVal.value)"
    )
    widths = [shape.box.width for shape in page.moving(0.777 * page.duration_s) if getattr(shape, "fill", "")]
    assert bars == pytest.approx(widths, abs=0.1)


def test_traffic_runs_on_through_a_bullet_and_a_step_plays_to_its_end(visit, talk):
    tab = visit(talk, moves=True)
    seek(tab, 0.6)
    press(tab, "ArrowRight")
    assert time_of(tab) == 0.6
    press(tab, "3", "Enter", "ArrowRight")
    expect(tab.get_by_role("button", name="Pause")).to_be_visible(timeout=60_000)  # a busy computer plays slowly
    expect(tab.get_by_role("button", name="Play")).to_be_visible(timeout=60_000)
    page = page_at(2, 1)
    assert time_of(tab) == pytest.approx(page.time_s / page.duration_s, abs=1e-5)


def test_the_middle_of_a_transition_matches_the_stage(visit, talk):
    tab = visit(talk, "#2", moves=True)
    tab.evaluate(BY_HAND)
    old, new = page_at(1), page_at(2, 0)
    change = Transition(RasterPage.of(old, 0.5, old.time_s), old.time_s, RasterPage.of(new, 0.5, 0), new.time_s)

    def staged(at_s):
        image = painted([], 960, 540, background="#000000")
        with QPainter(image) as painter:
            painter.scale(0.5, 0.5)
            change.paint(painter, at_s / change.duration_s)
        return picture_of(image)

    press(tab, "ArrowRight")
    tab.evaluate("[0, 150, 300, 450].forEach(tick)")
    shown = stage_of(tab)
    assert unlike_pixels(shown, staged(0.45)) < 0.15 * unlike_pixels(shown, staged(0.55))


def test_a_phone_swipes_taps_and_pinches_and_shows_the_words_large(visit, talk):
    tab = visit(talk, "#1.2", **PHONE)
    assert tab.locator("#words").bounding_box()["height"] > 300
    assert tab.evaluate("document.documentElement.scrollWidth") == 390
    screen = tab.context.new_cdp_session(tab)

    def touch(*moments):
        for kind, places in zip(("touchStart", *["touchMove"] * 9), moments, strict=False):
            points = [{"x": x, "y": 120, "id": finger} for finger, x in enumerate(places)]
            screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
        screen.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})

    touch([300], [220], [120])
    expect(tab.locator("#count")).to_have_text("2 / 4")
    page = page_at(1)
    tab.touchscreen.tap(*pixel_of(tab, *page.panels[0].diagram(page.style, 0).boxes[0]["gpu5"].centre))
    expect(tab.locator("#tip")).to_contain_text("GPU 5")
    touch([170, 220], [140, 250], [100, 290])
    expect(tab.locator("#fit")).to_be_visible()
    expect(tab.locator("#count")).to_have_text("2 / 4")


def test_it_plays_in_a_sandboxed_frame_and_leaves_the_wheel_to_the_page_round_it(visit, talk, tmp_path):
    host = tmp_path / "blog.html"
    host.write_text(
        '<!doctype html><iframe sandbox="allow-scripts" width=700 height=460></iframe><p style="height:9in">'
    )
    tab = visit(host, ready="iframe")
    tab.locator("iframe").evaluate("(frame, page) => (frame.srcdoc = page)", talk.read_text("utf-8"))
    frame = tab.frame_locator("iframe")
    frame.get_by_role("button", name="Next").click()
    expect(frame.locator("#sheets")).to_contain_text("First point")
    tab.mouse.move(300, 30)
    tab.mouse.wheel(0, 100)
    tab.wait_for_function("() => scrollY > 0")
    expect(frame.locator("#fit")).to_be_hidden()
