"""The logical view in the editor."""

from PySide6.QtTest import QTest

from nvexplorer.document.model import View
from nvexplorer.drawing.graphics.geometry import sample
from nvexplorer.drawing.page.tips import tip_text
from nvexplorer.ui.views.hits import hit_at
from tests.ui.driving import box_of, click, drag, point, press

KEY = str(list(View).index(View.LOGICAL) + 1)


def test_an_edge_can_be_pointed_at_and_selected(open_window, qtbot):
    window = open_window("dgx1-v100")
    press(window, KEY)
    canvas, context = window.canvas, window.context
    (figure,) = context.display.scene.figures
    edge = figure.edges.count - 1  # the large circle is drawn last
    middle = canvas.camera.points(sample(figure.cubics, 3)[edge, 1]).tolist()
    ends, topology = set(figure.ends_of(edge)), figure.pattern.topology
    tip = tip_text(topology, hit_at(canvas.diagram, *middle).thing, context.display.playback, 0.0)
    assert all(topology.device(end).name in tip for end in ends)
    assert "GB/s" in tip

    QTest.mouseMove(canvas, point(window, middle))
    qtbot.waitUntil(lambda: context.display.focus.devices == ends)
    click(window, middle)
    (link,) = context.workspace.selection.links
    assert {topology.links[link].a, topology.links[link].b} == ends


def test_a_drag_moves_nothing_and_the_wiring_comes_back(open_window):
    window = open_window("dgx-h100")
    wired, document = box_of(window, "gpu2"), window.context.workspace.document
    press(window, KEY)
    assert box_of(window, "gpu2") != wired
    drag(window, "gpu2", (40, 40))
    assert window.context.workspace.document is document
    press(window, "1")
    assert box_of(window, "gpu2") == wired
