"""Algorithms side by side in the comparison window."""

from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton

from nvexplorer.document.look import Show
from nvexplorer.document.model import View
from nvexplorer.engine.traffic import Algorithm
from nvexplorer.ui.compare.window import CompareWindow
from tests.ui.driving import LEFT, choose, control, press, settle


def test_the_ring_meets_the_algorithm_in_use_and_the_pair_becomes_a_slide(open_window):
    window = open_window("dgx-h100")
    press(window, "Ctrl+Shift+B")
    race = window.findChild(CompareWindow)
    assert [racer.name for racer in race.race.racers] == ["Ring", "NVLS"]
    for name, choice in (("Algorithm 2", "Halving"), ("Show", "The data"), ("View", "Logical"), ("Follow", "Chunk 3")):
        choose(control(race, name), choice)
        settle(window)
    assert [panel.scene.view for panel in race.view.page.panels] == [View.LOGICAL] * 2
    QTest.mouseClick(next(each for each in race.findChildren(QAbstractButton) if each.text() == "Add slide"), LEFT)
    (slide,) = window.context.workspace.document.slides
    assert slide.live.algorithms == (Algorithm.RING, Algorithm.HALVING_DOUBLING)
    assert (slide.live.look.show, slide.live.look.chunk) == (Show.DATA, 3)

    choose(control(race, "Collective"), "Broadcast")  # which has no halving
    settle(window)
    assert [racer.name for racer in race.race.racers] == ["Ring", "Direct"]
    race.reject()
