"""The window as a whole: its commands, its names for screen readers and its least size."""

import pytest
from PySide6.QtCore import QPoint, QRect, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractSpinBox,
    QApplication,
    QComboBox,
    QLabel,
    QLineEdit,
    QListWidget,
    QWidget,
)

from nvexplorer.document import edits
from nvexplorer.document.model import Document
from nvexplorer.ui.kit.picker import Picker
from nvexplorer.ui.kit.widgets import Choice
from nvexplorer.ui.state.workspace import Selection
from tests.ui.canvas.test_editing import drop, topology_of
from tests.ui.driving import LEFT, NONE, choose, click, control, press, settle

LAPTOP = (1366, 736)  # what a title bar leaves of 768


def area_of(widget):
    return QRect(widget.mapTo(widget.window(), QPoint()), widget.size())


def click_tab(tabs, index):
    QTest.mouseClick(tabs, LEFT, NONE, tabs.tabRect(index).center())
    settle(tabs.window())


def test_the_command_search_runs_a_command(open_window):
    window = open_window()
    press(window, "Ctrl+K")
    picker = window.findChild(Picker)
    QTest.keyClicks(picker.field, "light theme")
    QTest.keyClick(picker.field, Qt.Key.Key_Return)
    settle(window)
    assert window.canvas.grab().toImage().pixelColor(2, 2).name() == "#ffffff"


def test_every_control_has_a_name_and_no_two_commands_share_keys(open_window):
    window = open_window("dgx-h100")
    click(window, "gpu0")
    for tab in range(window.sidebar.tabs.count()):
        window.sidebar.tabs.setCurrentIndex(tab)
        kinds = (QAbstractButton, QAbstractSpinBox, QComboBox, QListWidget, QLineEdit)
        controls = [w for w in window.findChildren(QWidget) if isinstance(w, kinds) and w.isVisible()]
        inner = (QAbstractSpinBox, QComboBox, QLineEdit)
        assert [w for w in controls if not w.accessibleName() and not isinstance(w.parent(), inner)] == []
    keys = [own.toString() for command in window.commands.all.values() for own in command.action.shortcuts()]
    assert sorted(keys) == sorted(set(keys))
    assert {label.textFormat() for label in window.findChildren(QLabel)} == {Qt.TextFormat.PlainText}


@pytest.mark.parametrize("size", [LAPTOP, (1280, 688)])
def test_the_diagram_has_most_of_a_small_window_until_the_sidebar_is_opened(open_window, size):
    window = open_window(size=size)
    canvas, tabs = window.canvas, window.sidebar.tabs
    whole = canvas.width()
    assert whole * canvas.height() > 0.53 * size[0] * size[1]
    choose(window.job_bar.algorithm, "Halving")
    for index in (0, 1, 2, 3):
        click_tab(tabs, index)
        assert 650 < canvas.width() < whole
        assert window.size().toTuple() == size
    click_tab(tabs, 3)
    assert canvas.width() == whole


def test_the_toolbar_wires_and_undoes(open_window):
    window = open_window(Document())
    undo = control(window.toolbar, "Undo")
    assert not undo.isEnabled()
    drop(window, "p100", (300, 300), copies=4)
    QTest.mouseClick(control(window.toolbar, "Wire"), LEFT)
    menu = QApplication.activePopupWidget()
    QTest.mouseClick(menu, LEFT, NONE, menu.actionGeometry(window.commands.all["full_mesh"].action).center())
    settle(window)
    assert len(topology_of(window).links) == 6
    assert "Undo Full mesh" in undo.toolTip()
    QTest.mouseClick(undo, LEFT)
    assert not topology_of(window).links
    press(window, "L")
    assert [control(window.toolbar, name).isChecked() for name in ("Select", "Link")] == [False, True]
    QTest.mouseClick(control(window.toolbar, "Select"), LEFT)
    assert window.canvas.mode == ""


def test_the_selection_stays_put_as_why_grows_and_gives_way_to_the_findings(open_window):
    window = open_window("hgx-a100-4", LAPTOP)
    details = window.details
    assert details.title == "Machine"
    click(window, "gpu1")
    place, height = area_of(control(details.inspector, "Name")).top(), details.result.height()
    window.commands.run("cut_off_nvlink")
    settle(window)
    QTest.mouseClick(control(details.result, "Detail"), LEFT)
    settle(window)
    settle(window)
    name = control(details.inspector, "Name")
    assert details.result.height() > height + 80
    assert (area_of(name).top(), name.visibleRegion().boundingRect()) == (place, name.rect())
    press(window, "Esc")
    assert details.title == "Findings"


def test_a_message_covers_none_of_the_canvas(open_window):
    window = open_window(size=(1280, 688))
    for words in (3, 100):
        window.context.workspace.announced.emit("word " * words)
        toast = window.stage.toast
        assert toast.isVisible()
        assert window.rect().contains(area_of(toast))
        assert not area_of(toast).intersects(area_of(window.canvas))


def test_drop_downs_show_their_whole_value_and_are_no_wider_than_it_needs(open_window):
    window = open_window("dgx-h100", LAPTOP)
    window.context.workspace.edit("Cluster", lambda document: edits.make_cluster(document, 2))
    window.sidebar.open_tab("Parts")
    window.context.workspace.select(Selection(("gpu0", "nvswitch0", "nic0")))
    for _ in range(3):
        settle(window)
    shown = [choice for choice in window.findChildren(Choice) if choice.isVisible() and not choice.isEditable()]
    assert "NVSwitch, third generation" in [choice.currentText() for choice in shown]
    assert [choice.currentText() for choice in shown if choice.is_cut] == []
    algorithm = window.job_bar.algorithm
    assert algorithm.width() < algorithm.fontMetrics().horizontalAdvance(algorithm.currentText()) + 50
    algorithm.showPopup()
    assert algorithm.view().viewport().width() >= algorithm.view().sizeHintForColumn(0)
    algorithm.hidePopup()


def test_no_menu_is_long(open_window):
    commands = open_window().commands
    paths = {command.menu for command in commands.all.values()} - {"file/systems"}
    lengths = {path: sum(not action.isSeparator() for action in commands.menu(path).actions()) for path in paths}
    assert {path: length for path, length in lengths.items() if length > 14} == {}
