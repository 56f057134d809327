"""Giving and making a talk, with real key and mouse events."""

from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import QCoreApplication, QPoint, Qt, QTimer
from PySide6.QtGui import QGuiApplication, QImage, QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from nvexplorer.document.files.systems import load_system
from nvexplorer.document.files.talks import load_talk
from nvexplorer.document.slides import Live, Slide, snapshot
from nvexplorer.drawing.slides.compose import slide_page
from nvexplorer.painting.fonts import style_for
from tests.talks import SAMPLE
from tests.ui.driving import LEFT, NONE, control, settle

TALK = replace(SAMPLE, slides=SAMPLE.slides * 2)
SHORT = replace(SAMPLE, slides=SAMPLE.slides[:3])  # a mesh, a ring's steps, a board


class Stage:
    """A talk under way."""

    def __init__(self, window, keys="F5"):
        QTest.keySequence(window, QKeySequence(keys))
        self.shown = window.talk.presentation
        self.deck, self.view = self.shown.deck, self.shown.audience.view
        self.settle()

    def settle(self):
        QCoreApplication.processEvents()
        for _ in range(2):  # the end of a transition starts the drawing of the next slide
            self.deck.settle()
            self.view.settle()
        QCoreApplication.processEvents()

    def key(self, key):
        active = QApplication.activeWindow()
        QTest.keySequence(active.focusWidget() or active, QKeySequence(key))

    def press(self, *keys):
        for key in keys:
            self.key(key)
            self.settle()
        return self.deck.shown.index + 1

    def at(self, name):
        x, y = self.view.camera().point(*self.view.raster.panels[0].diagram.boxes[0][name].centre)
        return QPoint(round(x), round(y))

    def pixels(self):
        image = self.view.grab().toImage()
        return np.array(image.constBits()).reshape(image.height(), image.width(), 4)[..., :3].astype(int)


def test_the_whole_talk_by_keyboard(open_window):
    window = open_window(TALK)
    stage, pictures = Stage(window), set()
    assert stage.shown.audience.isFullScreen()
    for index in range(len(TALK.slides)):
        assert stage.view.page.title == slide_page(TALK, index, style_for("dark")).title
        pictures.add(stage.pixels().tobytes())
        stage.key(("Right", "PgDown", "Space", "Down", "Return")[index % 5])
        if index + 1 < len(TALK.slides):  # it was drawn ahead, so the key alone starts the change
            assert stage.deck.shown.index == index + 1
            assert stage.view.transition
        stage.settle()
    assert len(pictures) >= len(SAMPLE.slides)
    assert stage.deck.shown.index == len(TALK.slides) - 1
    assert [stage.press(key) for key in ("Left", "PgUp", "Home", "Left", "End")] == [11, 10, 1, 1, 12]
    assert stage.press("1", "1", "Return") == 11
    assert stage.press("9", "9", "Return") == 11
    assert stage.deck.message == "There is no slide 99."
    stage.key("Esc")
    assert window.talk.presentation is None
    assert window.context.slides.index == 10
    assert not window.context.workspace.has_unsaved_work


def test_keys_pressed_faster_than_slides_are_drawn_all_count(open_window):
    stage = Stage(open_window(replace(TALK, slides=TALK.slides[:6])))
    for key in ("Right", "Right", "+", "Right", "Right", "Left"):
        stage.key(key)
    stage.settle()
    assert stage.deck.shown.slide is TALK.slides[3]


def test_black_screen_laser_and_spotlight(open_window):
    stage = Stage(open_window(SHORT))
    stage.press("P")
    plain, gpu = stage.pixels(), stage.at("gpu0")
    stage.press(".")  # a clicker's blank button
    assert not stage.pixels().any()
    assert stage.press("Right") == 1  # only brings the slide back
    assert (stage.pixels() == plain).all()
    stage.press("L")
    QTest.mouseMove(stage.shown.audience.windowHandle(), gpu)
    assert np.abs(stage.pixels()[gpu.y(), gpu.x() + 2] - (0x3F, 0x2D, 0xFF)).max() < 8
    stage.press("S")
    lit, near = stage.pixels(), np.s_[gpu.y() - 20 : gpu.y() + 20, gpu.x() - 20 : gpu.x() + 20]
    assert (lit[near] == plain[near]).all()
    assert lit[:, gpu.x() + 120 :].sum() < 0.35 * plain[:, gpu.x() + 120 :].sum()
    stage.press("Esc")  # puts the light down, and the talk goes on
    assert (stage.pixels() == plain).all()


def test_the_overview_and_the_list_of_keys(open_window):
    stage = Stage(open_window(SHORT))
    assert stage.press("G", "Right", "Right") == 1
    assert stage.shown.overview.isVisible()
    assert stage.press("Return") == 3
    assert stage.press("G", "Left", "Esc", "F1") == 3
    assert not stage.view.isVisible()
    assert stage.press("Left", "Left") == 2  # the first press only puts the list away
    assert stage.view.isVisible()


def test_questions_change_the_slide_and_one_key_restores_it(open_window):
    window = open_window(SHORT)
    stage = Stage(window)
    stage.press("End", "P")
    healthy_s = stage.view.page.duration_s
    QTest.mouseMove(stage.shown.audience.windowHandle(), stage.at("nvswitch1"))
    stage.view.look_under_pointer()
    assert stage.deck.hit.hit.name == "nvswitch1"
    QTest.mouseClick(stage.view, LEFT, NONE, stage.at("nvswitch1"))
    stage.settle()
    assert stage.view.page.duration_s == pytest.approx(healthy_s * 18 / 13, rel=0.02)  # it held 5 links of 18
    assert "was" in stage.deck.shown.answer.headline
    QTest.mouseClick(stage.view, Qt.MouseButton.RightButton, NONE, stage.at("nvswitch1"))
    stage.press("+")
    assert stage.view.page.duration_s == pytest.approx(4 * healthy_s, rel=0.05)
    stage.press("F")
    assert sum(link.degraded.count(0) for link in stage.deck.shown.slide.live.machine.topology.links) == 1
    stage.press("R")
    assert (stage.view.page.duration_s, stage.deck.shown.answer) == (healthy_s, None)
    assert window.context.workspace.document is SHORT


def test_steps_go_by_hand(open_window):
    stage = Stage(open_window(SHORT))
    stage.press("Right", "P")
    stage.deck.clock.seek(0)
    stage.press("]", "]", "]", "[")
    assert "Reduce-scatter, step 2 of 14" in stage.view.page.moving(stage.view.time_s)[0].shapes[0].text
    assert not stage.deck.clock.playing


def test_gpus_glide_between_generations_unless_motion_is_reduced(open_window):
    boards = tuple(Slide.of(Live(snapshot(load_system(name)))) for name in ("dgx-h100", "mi300x"))
    window = open_window(replace(SAMPLE, slides=boards))
    stage = Stage(window)
    stage.press("P")
    before = stage.at("gpu3")
    stage.key("Right")
    after, animation = stage.at("gpu3"), stage.view._changing
    animation.pause()
    animation.setCurrentTime(round(0.5 * animation.duration()))  # half way through the glide
    glide, pixels = stage.view.transition.change.moves[0].motion, stage.pixels()
    middle = QPoint(*map(round, stage.view.camera().point(*glide.boxes(0.5)["gpu3"].centre)))
    assert (middle - (before + after) / 2).manhattanLength() < (after - before).manhattanLength() / 2  # it may swerve
    around = [pixels[p.y() - 8 : p.y() + 8, p.x() - 20 : p.x() + 20].max() for p in (middle, before)]
    assert around[0] > 150 > around[1]  # its name is on the way
    stage.key("Esc")
    window.context.preferences.set("reduced_motion", True)
    settle(window)
    stage = Stage(window)
    stage.key("Right")
    assert (stage.deck.shown.index, stage.view.transition) == (1, None)


@pytest.mark.parametrize("screens", [1, 2])
def test_the_presenter_view(open_window, monkeypatch, screens):
    monkeypatch.setattr(QGuiApplication, "screens", lambda: [QGuiApplication.primaryScreen()] * screens)
    stage = Stage(open_window(SHORT))
    speaker = stage.shown.speaker_view
    assert speaker.isVisible() == (screens == 2)
    stage.press(*["N"] * (screens == 1), "Right")
    assert speaker.position.text() == "Slide 2 of 3"
    assert "After 7 steps" in speaker.notes.toPlainText()
    assert speaker.next.page.title == SHORT.slides[2].title
    speaker._started_s -= 600
    speaker._show_time()
    assert speaker.elapsed.text().startswith("10:")
    stage.press("G")
    assert stage.shown.overview.window() is stage.shown.speaker
    assert stage.view.isVisible()  # the audience keeps its slide
    stage.press("Esc")
    QTest.mouseClick(control(speaker, "Next"), LEFT)
    stage.settle()
    assert stage.deck.shown.index == 2


def test_with_no_slides_the_machine_is_presented_and_the_talk_is_a_click_away(open_window):
    window = open_window("dgx2")
    QTest.mouseClick(control(window, "Present"), LEFT)
    shown = window.talk.presentation
    QCoreApplication.processEvents()
    shown.deck.settle()
    assert shown.deck.shown.raster.page.title.startswith("DGX-2")
    QTest.mouseClick(control(shown.audience, "Present the lecture ›"), LEFT)
    assert window.talk.presentation.deck.talk is load_talk("collectives")
    assert window.context.workspace.document.slides == ()


def test_a_paused_talk_runs_no_timer(open_window):
    window = open_window(SHORT)
    window.context.clock.play(True)
    stage = Stage(window)
    stage.press("P")
    owners = (window.context.clock, stage.deck, stage.shown.audience, stage.shown.speaker)
    assert not any(t.isActive() and not t.isSingleShot() for own in owners for t in own.findChildren(QTimer))


def test_a_key_shows_the_data_of_any_slide_and_asks_no_question(open_window):
    stage = Stage(open_window(SHORT))
    stage.press("Right", "D")
    assert (stage.deck.stepping, stage.deck.shown.answer) == (None, None)  # this slide had steps
    stage.press("C", "C")
    assert stage.deck.stepping.script.chunk == 1


def test_the_last_column_is_painted_on_a_screen_a_little_wider_than_the_slide(open_window):
    stage = Stage(open_window("dgx1-p100"))
    stage.view.setFixedSize(1366, 768)  # the slide is 1365.3 wide
    stage.settle()
    (image := QImage(1366, 768, QImage.Format.Format_RGB32)).fill(Qt.GlobalColor.magenta)
    stage.view.render(image)
    assert image.pixelColor(1365, 400).name() == "#000000"
