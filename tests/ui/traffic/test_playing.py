"""Choosing and playing traffic, with real mouse and key events."""

import pytest
from PySide6.QtCore import QPoint, Qt, QTimer
from PySide6.QtTest import QTest

from tests.ui.driving import LEFT, choose, control, press, settle, shown_text


def test_the_result_stands_beside_the_canvas(open_window):
    window = open_window()
    press(window, "I")
    # 1.75 GiB per GPU over four links of 20 GB/s.
    assert {"23.5 ms", "80 GB/s", "45.7 GB/s"} <= set(shown_text(window.details.result))


def test_a_typed_size_runs_and_a_bad_one_is_refused(open_window):
    window = open_window()
    for typed, size_bytes in (("3 MB", 3_000_000), ("lots", 3_000_000)):
        field = window.job_bar.size_choice.lineEdit()
        field.selectAll()
        QTest.keyClicks(field, typed)
        QTest.keyClick(field, Qt.Key.Key_Return)
        settle(window)
        assert window.context.simulation.result.job.size_bytes == size_bytes
    assert "'lots' is not a size" in window.stage.toast.text()


def test_space_plays_and_pauses_and_a_paused_window_has_no_timer(open_window, qtbot):
    window = open_window()
    clock = window.context.clock
    QTest.keyClick(window.canvas, Qt.Key.Key_Space)
    qtbot.waitUntil(lambda: clock.share > 0)
    QTest.keyClick(window.canvas, Qt.Key.Key_Space)
    assert not clock.playing
    qtbot.waitUntil(lambda: not any(timer.isActive() for timer in window.findChildren(QTimer)))


def test_scrubbing_moves_the_dots_and_the_same_moment_gives_the_same_frame(open_window):
    window = open_window()
    scrubber, frames = window.transport.scrubber, []
    for share in (0.25, 0.6, 0.25):
        QTest.mouseClick(scrubber, LEFT, pos=QPoint(round(scrubber.width() * share), 10))
        settle(window)
        assert window.context.clock.share == pytest.approx(share, abs=0.01)
        frames.append(window.canvas.grab().toImage())
    assert frames[0] == frames[2] != frames[1]


def test_three_flows_collide_on_a_mesh_and_not_on_a_switch(open_window):
    for system, collides in (("dgx1-p100", True), ("dgx-h100", False)):
        window = open_window(system)
        window.sidebar.open_tab("Jobs")
        QTest.mouseClick(control(window.jobs, "Three colliding flows"), LEFT)
        settle(window)
        slowdowns = [result.slowdown for result in window.context.simulation.outcome.results]
        assert len(slowdowns) == 3
        assert (max(slowdowns) > 1.5) if collides else slowdowns == pytest.approx([1, 1, 1])


def test_an_impossible_request_is_explained_in_place_of_the_result(open_window):
    window = open_window("dgx-a100")
    choose(window.job_bar.algorithm, "NVLS")
    settle(window)
    assert any("NVLS" in text for text in shown_text(window.details.result))
    assert window.context.display.playback is None


def test_the_result_can_be_hidden_for_a_guess(open_window):
    window = open_window()
    window.commands.run("hide_result")
    assert not [text for text in shown_text(window.details.result) + shown_text(window.transport) if " ms" in text]
    QTest.mouseClick(control(window.details.result, "Reveal"), LEFT)
    assert [text for text in shown_text(window.details.result) if " ms" in text]
