"""Runs Qt with no display, and keeps each test's settings and recovery copies to itself."""

import gc
import os
from pathlib import Path

import pytest

os.environ["QT_QPA_PLATFORM"] = "offscreen"
os.environ["WAKEPY_FAKE_SUCCESS"] = "1"  # no test keeps a real display awake

TESTS = Path(__file__).parent
WITHOUT_QT = ("support", "hardware", "engine", "document", "analysis", "importers")


@pytest.fixture
def open_window(qtbot, tmp_path, monkeypatch):
    """Opens a window on a document or a system's id, paused and with its first picture up."""
    from PySide6.QtCore import QSettings

    from nvexplorer.document.files.systems import load_system
    from nvexplorer.ui import files
    from nvexplorer.ui.kit.drafts import DraftDialog, FieldDraft
    from nvexplorer.ui.kit.garbage import collect_if_due
    from nvexplorer.ui.window import Window
    from tests.ui.driving import settle

    for kind in (QSettings.Format.IniFormat, QSettings.Format.NativeFormat):  # Qt's file dialog keeps settings too
        QSettings.setPath(kind, QSettings.Scope.UserScope, str(tmp_path / "settings"))
    monkeypatch.setattr(files, "recovery_folder", lambda: tmp_path / "recovery")

    gc.disable()  # as the application does; `ui/kit/garbage.py` says why

    def open_window(source="dgx1-p100", size=(1500, 900)):
        window = Window(load_system(source) if isinstance(source, str) else source)
        window.context.clock.play(False)
        window.resize(*size)
        window.show()
        window.activateWindow()
        qtbot.waitUntil(window.isActiveWindow)
        settle(window)
        return window

    yield open_window
    for window in list(Window.opened):
        for draft in window.findChildren(FieldDraft):
            draft.end()
        for dialog in window.findChildren(DraftDialog):
            dialog.done(0)
        window.files.may_leave = lambda: True  # nobody is there to answer
        window.close()
    qtbot.wait(1)
    collect_if_due()
    gc.unfreeze()
    gc.enable()


@pytest.fixture(autouse=True)
def _widgets_before_fonts(request):
    """Whatever starts Qt first decides its kind, and the window's tests need the one with widgets."""
    if request.path.relative_to(TESTS).parts[0] not in WITHOUT_QT:
        request.getfixturevalue("qapp")
