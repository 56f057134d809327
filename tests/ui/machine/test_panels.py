"""The gallery and the inspector, with real mouse and key events."""

from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from nvexplorer.engine.traffic import Collective
from tests.ui.driving import LEFT, choose, click, settle, shown_text

SHIFT = Qt.KeyboardModifier.ShiftModifier


def test_a_click_in_the_gallery_opens_a_system_with_the_same_traffic(open_window):
    window = open_window()
    choose(window.job_bar.collective, "All-to-all")
    (item,) = window.gallery.findItems("DGX H100", Qt.MatchFlag.MatchExactly)
    QTest.mouseClick(window.gallery.viewport(), LEFT, pos=window.gallery.visualItemRect(item).center())
    settle(window)
    assert window.context.workspace.document.title == "DGX H100"
    assert window.context.simulation.result.job.collective is Collective.ALLTOALL


def test_two_gpus_show_their_route(open_window):
    window = open_window("dgx2")
    click(window, "gpu0")
    click(window, "gpu9", SHIFT)
    assert {"NVL", "3 links", "150 GB/s each way"} <= set(shown_text(window.details.inspector))
    assert len(window.context.display.focus.links) == 18


def test_the_inspector_gives_each_figure_its_source(open_window):
    window = open_window("dgx-h100")
    click(window, "gpu0")
    assert {"80 GB HBM3", "989 TFLOPS", "Vendor or operator: NVIDIA product pages"} <= set(
        shown_text(window.details.inspector)
    )
