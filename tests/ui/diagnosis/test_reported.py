"""Pasting a bandwidth test or NCCL's log: the tab that opens, and the marks on the diagram."""

from nvexplorer.drawing.graphics.shapes import Text, flattened
from nvexplorer.engine.traffic import Algorithm
from tests.importers.nccl_printers import copies, info_log
from tests.ui.diagnosis.test_diagnosis import HEALTHY, paste, push, settle_all, words
from tests.ui.driving import press


def test_a_bandwidth_test_adds_to_the_open_machine_marks_its_slow_gpu_and_is_undone(open_window):
    window = open_window()
    paste(window, HEALTHY)
    paste(window, copies(8, lambda a, b: 300 if 5 in (a, b) else 375))
    tab = window.drawer.current
    assert "GPU 5 copies 20 % slower" in words(window.details.diagnosis)
    assert "GPU 5 copies 20 % slower" in words(tab)
    assert "GPU 0 and GPU 5,300000000000.0" in tab.chart.csv()
    assert window.context.display.overlay.marked == (("gpu5", "gpu5", "20 % slower"),)

    press(window, "Ctrl+Z")
    settle_all(window)
    assert "Copies" not in window.drawer.titles
    assert window.context.display.overlay.marked == ()


def test_a_log_lists_its_hops_marks_those_over_sockets_and_plays_its_trees(open_window):
    window = open_window()
    paste(window, info_log([(0, 1, 3, 2)], 2, across="NET/Socket/0"))
    tab = window.drawer.current
    assert [row[3] for row in tab.chart.rows()[1:]] == ["GPU to GPU", "TCP sockets"] * 2
    drawn = flattened(window.canvas.diagram.devices)
    assert "TCP sockets" in [shape.text for shape in drawn if isinstance(shape, Text)]

    push(tab, "Play its trees")
    job = window.context.simulation.result.job
    assert (job.algorithm, job.trees) == (Algorithm.TREE, ((("gpu1", "gpu0"), ("gpu2", "gpu3"), ("gpu3", "gpu1")),))
