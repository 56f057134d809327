"""Habits that people bring from other editors, and what a small screen must still show."""

import pytest
from PySide6.QtCore import QCoreApplication, Qt
from PySide6.QtGui import QDragLeaveEvent, QDropEvent, QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QTabBar

from nvexplorer.document.files.systems import load_system
from nvexplorer.document.model import Document
from nvexplorer.drawing.diagram.annotations import NOTE_TEXT_SIZE
from nvexplorer.hardware.catalog import catalog
from nvexplorer.hardware.parts import Kind
from nvexplorer.ui.kit.forms import KIND_NAMES
from nvexplorer.ui.state.workspace import Selection
from tests.importers.printers import matrix
from tests.ui.canvas.test_editing import click_link, drop, link, topology_of
from tests.ui.diagnosis.test_diagnosis import all_reduce, paste, settle_all
from tests.ui.driving import LEFT, box_of, click, control, drag, findings, point, press, settle, shown_text
from tests.ui.drops import drag_over, send_drag

SMALL = (1280, 720)


def test_ctrl_d_duplicates_though_the_platform_counts_it_as_delete(open_window, monkeypatch):
    bindings, delete = QKeySequence.keyBindings, QKeySequence.StandardKey.Delete
    monkeypatch.setattr(
        QKeySequence, "keyBindings", lambda key: bindings(key) + [QKeySequence("Ctrl+D")] * (key == delete)
    )
    window = open_window()
    keys = [own.toString() for command in window.commands.all.values() for own in command.action.shortcuts()]
    assert len(keys) == len(set(keys))
    click(window, "gpu0")
    press(window, "Ctrl+D")
    assert len(topology_of(window).gpus) == 9


def test_the_command_search_prefers_the_start_of_a_word(open_window):
    window = open_window()
    press(window, "Ctrl+K")
    picker = QApplication.activeModalWidget()
    QTest.keyClicks(picker.field, "light")
    assert "Light Theme" in picker.matches.currentItem().text()
    picker.reject()


def test_every_kind_of_part_is_in_sight_and_a_search_finds_each_once(open_window):
    palette = open_window(Document(), size=SMALL).palette_panel
    items = [item for item in map(palette.parts.item, range(palette.parts.count())) if item.flags()]
    seen = [item for item in items if palette.parts.rect().contains(palette.parts.visualItemRect(item).center())]
    assert {catalog().parts[item.data(Qt.ItemDataRole.UserRole)].kind for item in seen} == set(KIND_NAMES)
    QTest.keyClicks(palette.search, "pcie 5 switch")
    assert [item.text() for item in items if not item.isHidden()] == ["PCIe 5 switch"]


def test_dragged_parts_show_where_they_will_land(open_window):
    window = open_window(Document())
    palette, canvas = window.palette_panel, window.canvas
    palette.copies.setValue(2)
    data = palette.parts.mimeData([palette.parts.item(1)])
    drag_over(canvas, data, (333, 222))
    QCoreApplication.sendEvent(canvas, QDragLeaveEvent())
    assert not canvas.preview
    drag_over(canvas, data, (333, 222))
    promised = [shape.box for shape in canvas.preview]
    send_drag(canvas, QDropEvent, data, (333, 222))
    settle(window)
    assert [pytest.approx(box_of(window, gpu)) for gpu in topology_of(window).of_kind(Kind.GPU)] == promised
    assert len(promised) == 2
    assert not canvas.preview


def test_a_gpu_not_yet_linked_is_no_fault(open_window):
    window = open_window(Document())
    drop(window, "p100", (400, 200), copies=3)
    link(window, "gpu0", "gpu1")
    settle_all(window)
    assert "GPU 2 is not linked to anything yet." in findings(window)
    assert "off the fabric" not in findings(window)


def test_a_note_takes_several_lines_and_grows_to_hold_them(open_window):
    window = open_window()
    window.canvas.set_mode("note")
    drag(window, (40, 20), (260, 45))
    for line in ("one", "two", "three"):
        QTest.keyClicks(window.canvas.renamer, line)
        press(window, "Return" if line == "three" else "Shift+Return")
    (note,) = window.context.workspace.document.annotations
    assert note.text == "one\ntwo\nthree"
    assert note.end[1] - note.start[1] > 4 * NOTE_TEXT_SIZE


def test_a_selected_link_lists_the_jobs_that_use_it(open_window):
    window = open_window()
    window.context.workspace.select(Selection(("gpu0", "gpu1")))
    press(window, "Ctrl+R")
    click_link(window, "gpu0", "gpu1")
    assert "TRAFFIC, BOTH WAYS" in shown_text(window.details.inspector)
    assert "2 GiB" in shown_text(window.details.inspector)  # two ranks each send half of 1 GiB, twice
    click_link(window, "gpu4", "gpu5")
    assert "TRAFFIC, BOTH WAYS" not in shown_text(window.details.inspector)


def test_a_hidden_result_is_given_away_by_neither_a_tip_nor_the_next_system(open_window, qtbot):
    window = open_window()
    window.commands.run("hide_result")
    window.commands.run("open_system_dgx1-v100")
    settle(window)
    assert "?" in shown_text(window.details.result)
    QTest.mouseMove(window.canvas, point(window, "gpu0"))
    qtbot.waitUntil(window.canvas.hover.tip.isVisible)
    assert "GB/s" not in window.canvas.hover.tip.text()
    assert not window.transport.speed.toolTip()


def test_a_low_window_gives_its_room_to_the_canvas(open_window):
    window = open_window(size=SMALL)
    before = window.stage.height()
    press(window, "Ctrl+1")
    paste(window, all_reduce(400))
    tabs = window.drawer.findChild(QTabBar, options=Qt.FindChildOption.FindDirectChildrenOnly)
    assert tabs.rect().contains(tabs.tabRect(0) | tabs.tabRect(tabs.count() - 1))
    QTest.mouseClick(control(window.drawer, "Hide"), LEFT)
    settle(window)
    assert window.stage.height() == pytest.approx(before, abs=4)


def test_opening_the_drawer_does_not_cover_a_machine_built_by_hand(open_window):
    window = open_window(Document(), size=SMALL)
    drop(window, "p100", (300, 100))
    drop(window, "p100", (300, 420))
    press(window, "Ctrl+1")
    assert window.canvas.viewport.encloses(box_of(window, "gpu1"))


def test_a_log_of_a_larger_machine_does_not_name_the_next_ones_gpu(open_window):
    window = open_window()
    paste(window, all_reduce(400))
    paste(window, matrix(load_system("hgx-a100-4").topology))
    assert "H100" not in window.context.workspace.document.title
