"""The window as a whole: its commands, its names for screen readers and its least size."""

from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QAbstractSpinBox, QComboBox, QLabel, QLineEdit, QListWidget, QWidget

from nvexplorer.ui.kit.picker import Picker
from tests.ui.driving import click, press, settle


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


def test_the_window_fits_1280_by_720(open_window):
    window = open_window("gb200-nvl72", size=(1280, 720))
    assert (window.width(), window.height()) == (1280, 720)
    assert window.canvas.width() > 650
