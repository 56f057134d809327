"""Moving about the diagram, with real mouse and key events."""

import pytest
from PySide6.QtCore import QCoreApplication, QPoint, QPointF, Qt
from PySide6.QtGui import QNativeGestureEvent, QPointingDevice, QWheelEvent
from PySide6.QtTest import QTest

from nvexplorer.document.look import Layer
from nvexplorer.document.model import View
from nvexplorer.ui.kit.picker import Picker
from tests.ui.driving import LEFT, NONE, box_of, choose, click, drag, point, press, settle


def wheel(window, at, notches, modifier=NONE, phase=Qt.ScrollPhase.NoScrollPhase, pixels=(0, 0)):
    position = QPointF(point(window, at))
    event = QWheelEvent(
        position, position, QPoint(*pixels), QPoint(*notches), Qt.MouseButton.NoButton, modifier, phase, False
    )
    QCoreApplication.sendEvent(window.canvas, event)


def middle(window, a, b):
    return [
        (first + second) / 2 for first, second in zip(box_of(window, a).centre, box_of(window, b).centre, strict=True)
    ]


def test_hovering_a_link_gives_its_rate_and_load_and_highlights_it(open_window, qtbot):
    window = open_window()
    press(window, "I")
    QTest.mouseMove(window.canvas, point(window, middle(window, "gpu0", "gpu1")))
    qtbot.waitUntil(window.canvas.hover.tip.isVisible)
    assert window.canvas.hover.tip.text().splitlines() == [
        "1 × NVLink 1 · 20 GB/s each way",
        "GPU 0 → GPU 1: 20 GB/s, 100 % load",
        "GPU 1 → GPU 0: 20 GB/s, 100 % load",
        "Shift+Q pins this card",
    ]
    assert window.context.display.focus.devices == {"gpu0", "gpu1"}


def test_the_wheel_zooms_about_the_pointer_and_f_fits_again(open_window):
    window = open_window()
    before = box_of(window, "gpu1")
    wheel(window, "gpu1", (0, 480))
    assert box_of(window, "gpu1").width == pytest.approx(2 * before.width)
    assert box_of(window, "gpu1").centre == pytest.approx(before.centre, abs=1)
    assert window.canvas.minimap.isVisible()
    press(window, "F")
    assert box_of(window, "gpu1") == pytest.approx(before)
    assert not window.canvas.minimap.isVisible()


def test_trackpad_pinch_middle_drag_and_space_drag(open_window):
    window = open_window()
    start = box_of(window, "gpu1")
    wheel(window, (5, 5), (40, 20), phase=Qt.ScrollPhase.ScrollUpdate, pixels=(10, 5))
    drag(window, "gpu0", (box_of(window, "gpu0").x + 30, box_of(window, "gpu0").y), button=Qt.MouseButton.MiddleButton)
    QTest.keyPress(window.canvas, Qt.Key.Key_Space)
    drag(window, (20, 20), (20, 50))
    QTest.keyRelease(window.canvas, Qt.Key.Key_Space)
    assert box_of(window, "gpu1").centre == pytest.approx((start.x + 40, start.y + 35), abs=1)
    assert not window.context.clock.playing
    assert window.context.workspace.history.undo_label is None
    at = QPointF(300, 300)
    pinch = QNativeGestureEvent(
        Qt.NativeGestureType.ZoomNativeGesture, QPointingDevice.primaryPointingDevice(), 2, at, at, at, 0.25, QPointF()
    )
    QCoreApplication.sendEvent(window.canvas, pinch)
    assert box_of(window, "gpu1").width == pytest.approx(1.25 * start.width)


def test_following_a_gpu_shows_only_its_traffic(open_window):
    window = open_window("dgx-h100")
    choose(window.job_bar.collective, "Send/receive")
    click(window, "gpu3")
    press(window, "G")
    links = window.context.workspace.document.topology.links
    busy = {links[lane // 2].a for lane in window.canvas.diagram.overlay.loads.nonzero()[0]}
    assert busy == {"gpu2", "gpu3", "gpu4"}


def test_views_and_layers_switch_without_editing(open_window):
    window = open_window("gb200-nvl72")
    QTest.mouseClick(window.stage.layers[Layer.HOST], LEFT)
    settle(window)
    assert box_of(window, "cpu0").bottom < box_of(window, "gpu0").top
    QTest.mouseClick(window.stage.views[View.PHYSICAL], LEFT)
    settle(window)
    assert box_of(window, "gpu71").y < box_of(window, "nvswitch0").y < box_of(window, "gpu0").y
    assert window.context.workspace.history.undo_label is None


def test_a_change_of_view_is_animated(open_window, qtbot):
    window = open_window()
    canvas = window.canvas
    QTest.keyClick(canvas, Qt.Key.Key_4)
    qtbot.waitUntil(lambda: canvas.is_morphing)
    qtbot.waitUntil(lambda: not canvas.is_morphing)
    assert window.context.display.scene.view is View.CUBE


def test_double_click_opens_a_node_and_find_goes_to_a_gpu(open_window):
    window = open_window("h100-superpod")
    QTest.mouseDClick(window.canvas, LEFT, pos=point(window, "node5"))
    settle(window)
    assert box_of(window, "gpu40").width > 40
    press(window, "Ctrl+F")
    picker = window.findChild(Picker)
    QTest.keyClicks(picker.field, "gpu 200")
    QTest.keyClick(picker.field, Qt.Key.Key_Return)
    settle(window)
    assert window.context.workspace.selection.names == ("gpu200",)
    assert box_of(window, "gpu200").centre == pytest.approx(window.canvas.viewport.centre)
