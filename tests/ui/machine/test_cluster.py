"""Designing a cluster in the panel and on the canvas, with real events."""

import threading

import pytest
from PySide6.QtCore import QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from nvexplorer.document import edits
from nvexplorer.drawing.layout import level
from nvexplorer.hardware.parts import Kind
from nvexplorer.ui.kit import waiting
from nvexplorer.ui.machine.cluster import ClusterPanel
from nvexplorer.ui.state import workspace
from tests.ui.canvas.test_editing import drop, topology_of, type_into
from tests.ui.driving import LEFT, box_of, choose, control, press, settle


@pytest.fixture
def window(open_window):
    window = open_window("dgx-h100")
    window.commands.run("make_cluster")
    type_into(field(window, "Nodes"), "6")
    settle(window)
    return window


def field(window, name):
    return control(window.findChild(ClusterPanel), name)


def pick(window, name, text):
    choose(field(window, name), text)
    settle(window)


def test_the_picture_follows_the_fields_and_undo_brings_them_back(window):
    assert len(topology_of(window).gpus) == 48
    assert window.canvas.viewport.encloses(box_of(window, "spine0"))
    pick(window, "Network", "Rail-only")
    assert "spine0" not in topology_of(window).index
    pick(window, "NICs per host", "2")
    assert topology_of(window).of_kind(Kind.NETWORK_SWITCH) == ("leaf0", "leaf1")
    pick(window, "Node", "DGX A100")
    assert window.context.workspace.document.title == "6 × DGX A100"
    window.canvas.setFocus()
    for _ in range(3):
        press(window, "Ctrl+Z")
    assert field(window, "Network").currentText() == "Rail-optimised"


def test_the_usual_counts_are_a_click_away(window):
    menu = field(window, "Usual node counts").menu()
    menu.popup(window.pos())
    assert menu.actions()[-1].text() == "2,048 nodes\t16,384 GPUs"
    QTest.mouseClick(menu, LEFT, pos=menu.actionGeometry(menu.actions()[3]).center())
    settle(window)
    assert len(topology_of(window).gpus) == 64


def test_too_many_nodes_are_refused_and_the_count_returns(window):
    type_into(field(window, "Nodes"), "100000")
    settle(window)
    assert "limit" in window.stage.toast.text()
    assert (field(window, "Nodes").value(), len(topology_of(window).gpus)) == (6, 48)


@pytest.mark.parametrize(("scope", "added"), [("This node", 1), ("All nodes", 6)])
def test_a_nic_dropped_on_a_node_joins_it(window, scope, added):
    QTest.mouseClick(field(window, scope), LEFT)
    drop(window, "nic-ndr", box_of(window, "node2").centre)
    (nic,) = window.context.workspace.selection.names
    assert len(topology_of(window).of_kind(Kind.NIC)) == 48 + added
    assert (topology_of(window).parent[nic].id, topology_of(window).links_at[nic]) == ("node2", [])


def test_a_whole_system_comes_from_the_palette(open_window):
    window = open_window("dgx-h100")
    drop(window, "whole dgx-h100", (300, 300))
    assert list(map(len, topology_of(window).nodes)) == [8, 8]


@pytest.fixture
def large(window, monkeypatch):
    """The workspace, taking its six nodes for a large machine whose every edit needs a progress bar."""
    monkeypatch.setattr(workspace, "_LARGE_DEVICES", 10)
    monkeypatch.setattr(waiting, "_PATIENCE_S", 0)
    return window.context.workspace


def down(window):
    return [device.id for device in topology_of(window).devices if device.down]


def test_a_large_machines_edit_is_made_and_laid_out_off_the_windows_thread(window, large, monkeypatch):
    threads, route = [], level.route
    monkeypatch.setattr(level, "route", lambda *given: threads.append(threading.current_thread()) or route(*given))
    QTest.mouseClick(field(window, "All nodes"), LEFT)
    large.edit("Fail", lambda now: threads.append(threading.current_thread()) or edits.fail(now, ["nvswitch5"]))
    assert len(down(window)) == 6
    large.undo()
    assert not down(window)
    assert len(threads) >= 3 and threading.main_thread() not in threads


def test_an_edit_that_arrives_during_a_slow_one_follows_it(window, large):
    arrived = threading.Event()

    def second():
        large.edit("Second", lambda now: edits.fail(now, ["gpu1"]))
        arrived.set()

    QTimer.singleShot(0, second)
    assert large.edit("First", lambda now: arrived.wait(10) and edits.fail(now, ["gpu0"]))
    assert (down(window), large.history.undo_label) == (["gpu0", "gpu1"], "Second")
    large.undo()
    assert down(window) == ["gpu0"]


def test_a_slow_edit_can_be_cancelled_or_refused(window, large):
    before, cancelled = large.document, threading.Event()
    QTimer.singleShot(0, lambda: (QApplication.activeModalWidget().reject(), cancelled.set()))
    assert not large.edit("Fail", lambda now: cancelled.wait(10) and edits.fail(now, ["gpu0"]))
    assert not large.edit("Grow", lambda now: edits.make_cluster(now, 10_000))
    assert large.document is before
    assert "limit" in window.stage.toast.text()
