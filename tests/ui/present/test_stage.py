"""Builds, zoom and questions on stage, with real key and mouse events."""

from contextlib import contextmanager
from dataclasses import replace

import pytest
import wakepy
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from nvexplorer.document.build import Action, Build
from nvexplorer.document.files.systems import load_system
from nvexplorer.document.slides import Live, Slide, snapshot
from nvexplorer.drawing.graphics.shapes import Text, flattened
from nvexplorer.engine.traffic import Algorithm, Job, Traffic
from nvexplorer.hardware.faults import has_faults
from nvexplorer.support.units import format_time
from tests.ui.driving import LEFT, NONE
from tests.ui.present.test_presenting import Stage

RING = Traffic(jobs=(Job(algorithm=Algorithm.RING),))
H100, A100 = (snapshot(load_system(name), RING) for name in ("dgx-h100", "dgx-a100"))
BULLET, STEP = Build(Action.BULLET, "text"), Build(Action.STEP, "diagram")


@pytest.fixture
def present(open_window):
    return lambda *slides: Stage(open_window(replace(load_system("gh200"), slides=slides)))


def words(stage):
    return " ".join(shape.text for shape in flattened(stage.view.page.fixed) if isinstance(shape, Text))


def at(stage, panel, name):
    box = next(boxes[name] for boxes in stage.view.raster.panels[panel].diagram.boxes if name in boxes)
    return QPoint(*map(round, stage.view.camera().point(*box.centre)))


def test_the_speaker_reads_the_next_bullet_with_its_figures(present):
    stage = present(replace(Slide.of(Live(H100), "- {links} links"), builds=(BULLET,)))
    stage.press("N")
    assert stage.shown.speaker_view.next_click.text() == "Reveal “18 links”"


def test_a_hidden_result_is_not_given_away_by_a_fault_or_by_the_words(present):
    stage = present(Slide.of(Live(H100), "- It takes {time} on {gpus} GPUs"))
    stage.press("H", "F")
    assert " ms" not in words(stage) and "? on 8 GPUs" in words(stage) and not stage.deck.shown.answer
    stage.press("H")
    assert " ms" in words(stage) and "was" in stage.deck.shown.answer.headline


def test_a_result_that_waits_for_a_click_is_a_question_about_named_traffic(present):
    stage = present(replace(Slide.of(Live(H100)), builds=(Build(Action.ELEMENT, "result"),)))
    assert "?" in words(stage) and "All-reduce of 1 GiB" in words(stage) and "bus bandwidth" not in words(stage)
    stage.press("Right")
    assert "?" not in words(stage) and "bus bandwidth" in words(stage)


def test_back_undoes_each_click_also_from_the_next_slide(present):
    builds = BULLET, BULLET, Build(Action.FAIL, "diagram", ("nvswitch0",))
    stage = present(replace(Slide.of(Live(H100), "- Apples\n- Pears"), builds=builds), Slide.of(title="The end"))
    stage.press("P", "N")
    stage.deck.clock.seek(0.4)
    speaker, seen = stage.shown.speaker_view, []
    assert speaker.next_click.text() == "Reveal “Apples”"
    for key in ("Right", "Right", "Right", "Right", "Left", "Left", "Left", "Left"):
        stage.press(key)
        live = stage.deck.shown.slide.live
        seen.append(
            (("Apples" in words(stage)) + ("Pears" in words(stage)), live and has_faults(live.machine.topology))
        )
        if len(seen) == 2:  # bullets leave the traffic alone
            assert (stage.deck.clock.share, speaker.position.text()) == (0.4, "Slide 1 of 2 · click 2 of 3")
            assert speaker.next.page.duration_s > stage.view.page.duration_s
    there = [(1, False), (2, False), (2, True), (0, None)]
    assert seen == [*there, *there[-2::-1], (0, False)]


def test_a_click_plays_one_step_and_stops(present, qtbot):
    stage = present(replace(Slide.of(Live(H100)), builds=(STEP, STEP)))
    clock, steps = stage.deck.clock, stage.deck.stepping.steps
    assert (clock.playing, clock.time_s) == (False, steps[0].time_s)
    stage.key("Right")
    assert clock.playing
    clock.set_speed(50)
    qtbot.waitUntil(lambda: not clock.playing)
    assert clock.time_s == pytest.approx(steps[1].time_s)
    stage.press("Left")
    assert (clock.playing, clock.time_s) == (False, steps[0].time_s)


def test_zoom_and_pan(present):
    stage = present(Slide.of(Live(H100)), Slide.of(title="The end"))
    stage.press("P")
    plain, gpu, width = stage.pixels(), stage.at("gpu1"), stage.view.raster.panels[0].diagram.boxes[0]["gpu1"].width
    wheel = QWheelEvent(
        QPointF(gpu),
        QPointF(),
        QPoint(),
        QPoint(0, 480),
        Qt.MouseButton.NoButton,
        NONE,
        Qt.ScrollPhase.NoScrollPhase,
        False,
    )
    QApplication.sendEvent(stage.view, wheel)
    stage.settle()
    assert (stage.at("gpu1") - gpu).manhattanLength() <= 2
    assert stage.view.raster.panels[0].diagram.boxes[0]["gpu1"].width == pytest.approx(width * 1.25**4)  # drawn anew
    QTest.mousePress(stage.view, LEFT, NONE, gpu)
    QTest.mouseMove(stage.view, gpu + QPoint(-40, 30))
    QTest.mouseRelease(stage.view, LEFT, NONE, gpu + QPoint(-40, 30))
    stage.settle()
    assert (stage.at("gpu1") - gpu - QPoint(-40, 30)).manhattanLength() <= 2
    assert stage.deck.shown.answer is None  # a drag fails nothing
    stage.press("Esc")
    stage.deck.set(pointer=None, hit=None)
    assert (stage.pixels() == plain).all()
    assert stage.press("Z", "Shift+Left", "Right") == 2
    assert not stage.deck.loupe.is_in_use


def test_questions_reach_the_machine_pointed_at_and_the_words_follow(present):
    two = Slide.of(Live(H100), Live(A100), caption="The first takes {time}.")
    race, duel = Live(H100, rivals=(A100,)), Live(H100, algorithms=(Algorithm.RING, Algorithm.NVLS))
    stage = present(two, Slide.of(race), Slide.of(duel))

    def faults():
        lives = stage.deck.shown.slide.lives.values()
        return [has_faults(machine.topology) for live in lives for machine in live.machines]

    stage.press("+")
    assert f"takes {format_time(stage.view.page.panels[0].playback.duration_s)}" in words(stage)
    assert [live.machine.traffic.jobs[0].size_bytes for live in stage.deck.shown.slide.lives.values()] == [4 << 30] * 2
    for expected, name in (([False, True], "DGX A100"), ([False, True], "DGX A100"), ([True], "Ring")):
        stage.press("R")
        QTest.mouseClick(stage.view, LEFT, NONE, at(stage, 1, "gpu2"))
        stage.settle()
        assert faults() == expected
        assert stage.deck.shown.answer.headline.startswith(name)
        stage.press("Right")


def test_the_display_stays_awake_and_a_refusal_is_silent(present, monkeypatch, qtbot):
    calls = []

    @contextmanager
    def presenting(**_):
        calls.append("awake")
        yield
        calls.append("released")
        raise OSError("The system objects.")

    monkeypatch.setattr(wakepy.keep, "presenting", presenting)
    stage = present(Slide.of(title="Only words"))
    qtbot.waitUntil(lambda: calls == ["awake"])
    stage.press("F")
    assert stage.deck.message == "This slide shows no machine."
    stage.key("Esc")
    qtbot.waitUntil(lambda: calls == ["awake", "released"])
