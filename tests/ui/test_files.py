"""No work is lost: saving, prompts, damaged files, a kill and an unexpected exception."""

import errno
import os
import subprocess
import sys
from pathlib import Path

import pytest
from PySide6.QtCore import QMimeData, QStandardPaths, Qt, QTimer, QUrl
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QFileDialog, QLineEdit, QListView, QMessageBox, QPushButton

from nvexplorer.document.files.reading import parse_document
from nvexplorer.document.files.recovery import orphans
from nvexplorer.document.files.storage import save_document
from nvexplorer.document.files.systems import load_system
from nvexplorer.document.model import View
from nvexplorer.ui.app import report_exception
from nvexplorer.ui.kit.messages import documents_folder
from tests.ui.driving import LEFT, box_of, choose, click, press, settle
from tests.ui.drops import drop_on

KILLED_WINDOW = """
import sys
from pathlib import Path
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication
from nvexplorer.document import edits
from nvexplorer.document.model import Document
from nvexplorer.ui import files
from nvexplorer.ui.window import Window

application = QApplication([])
files.recovery_folder = lambda: Path(sys.argv[1])
window = Window(Document())
window.context.workspace.edit("Add part", lambda document: edits.add_device(document, "b200")[0])
application.exec()
"""


def when_asked(answer):
    """Have `answer` deal with the next modal dialog."""

    def look():
        dialog = QApplication.activeModalWidget()
        answer(dialog) if isinstance(dialog, QMessageBox | QFileDialog) else QTimer.singleShot(5, look)

    QTimer.singleShot(0, look)


def pressing(text):
    return lambda box: QTest.mouseClick(next(button for button in box.buttons() if button.text() == text), LEFT)


def typing(path):
    def answer(dialog):
        field = dialog.findChild(QLineEdit, "fileNameEdit")
        for view in dialog.findChildren(QListView):
            view.clearSelection()  # as typing does, where the field has the keyboard
        field.setText(str(path))
        QTest.keyClick(field, Qt.Key.Key_Return)

    return answer


def message(window):
    return next(box.text() for box in window.findChildren(QMessageBox) if box.isVisible())


def drop_file(window, path):
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(path)])
    drop_on(window.canvas, data, (200, 200))
    settle(window)


@pytest.fixture
def edited(open_window):
    window = open_window()
    click(window, "gpu1")
    press(window, "Down")
    return window


def test_a_saved_document_opens_as_it_was_left(edited, open_window, tmp_path):
    when_asked(typing(tmp_path / "mine"))
    press(edited, "Ctrl+S")
    assert not edited.isWindowModified()
    moved_by = box_of(edited, "gpu1").y - box_of(edited, "gpu0").y
    other = open_window("dgx2")
    drop_file(other, tmp_path / "mine.nvx")
    assert other.context.workspace.path == tmp_path / "mine.nvx"
    assert box_of(other, "gpu1").y - box_of(other, "gpu0").y == pytest.approx(moved_by, rel=0.05)
    assert other.context.preferences.recent_files == [(tmp_path / "mine.nvx").resolve()]


def test_the_view_is_saved_with_the_document(open_window, tmp_path):
    window = open_window("gb200-nvl72")
    press(window, "3")
    window.files.save_to(tmp_path / "rack.nvx")
    assert parse_document((tmp_path / "rack.nvx").read_bytes()).view is View.PHYSICAL


def test_closing_asks_about_edits(edited, tmp_path):
    when_asked(pressing("Cancel"))
    assert not edited.close()
    when_asked(pressing("Discard"))
    assert edited.close()
    assert orphans(tmp_path / "recovery") == []


def test_trying_other_traffic_is_not_work_to_ask_about(open_window):
    window = open_window()
    choose(window.job_bar.collective, "Broadcast")
    assert window.context.workspace.history.undo_label == "Change collective"
    assert not window.isWindowModified()


def test_a_damaged_file_leaves_the_open_document_alone(edited, tmp_path):
    save_document(load_system("dgx2"), path := tmp_path / "cut.nvx")
    path.write_bytes(path.read_bytes()[:3000])
    before = edited.context.workspace.document
    drop_file(edited, path)
    assert "cut.nvx" in message(edited)
    assert "cut off" in message(edited)
    assert edited.context.workspace.document is before


def test_a_full_disk_leaves_the_old_file_whole_and_the_work_unsaved(edited, tmp_path, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    (path := tmp_path / "mine.nvx").write_text("old")
    monkeypatch.setattr(os, "fsync", full)
    assert not edited.files.save_to(path)
    assert "disk is full" in message(edited)
    assert (path.read_text(), edited.isWindowModified()) == ("old", True)


def test_untitled_work_is_offered_after_a_kill(open_window, tmp_path, qtbot):
    folder = tmp_path / "recovery"
    environment = os.environ | {"XDG_CONFIG_HOME": str(tmp_path)}
    with subprocess.Popen(
        [sys.executable, "-c", KILLED_WINDOW, folder], env=environment, cwd=Path(__file__).parents[2]
    ) as child:
        try:
            qtbot.waitUntil(lambda: any(folder.glob("*/document.nvx")), timeout=60_000)
        finally:
            child.kill()
    window = open_window()
    when_asked(pressing("Recover"))
    window.files.offer_recovery()
    assert window.context.workspace.document.topology.part("gpu0").name == "B200"
    assert window.isWindowModified()


def test_an_unexpected_exception_shows_a_dialog_and_keeps_the_work(edited, tmp_path):
    report_exception(KeyError, KeyError("<b>gone</b>"), None)
    assert "<b>gone</b>" in message(edited)
    (kept,) = (tmp_path / "recovery").glob("*/document.nvx")
    assert parse_document(kept.read_bytes()).positions == edited.context.workspace.document.positions


def test_the_next_window_remembers_the_theme_and_the_dismissed_hint(open_window):
    first = open_window()
    first.commands.run("theme_print")
    assert first.details.hint.isVisible()
    QTest.mouseClick(next(iter(first.details.hint.findChildren(QPushButton))), LEFT)
    first.close()
    second = open_window()
    assert (second.context.preferences.theme_name, second.details.hint.isVisible()) == ("print", False)


def test_the_first_file_goes_to_documents_or_else_home(tmp_path, monkeypatch):
    for folder, expected in ((tmp_path, tmp_path), (tmp_path / "absent", Path.home())):
        monkeypatch.setattr(QStandardPaths, "writableLocation", lambda _, folder=folder: str(folder))
        assert documents_folder() == expected
