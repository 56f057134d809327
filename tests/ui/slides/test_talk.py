import numpy as np
import pytest
from PySide6.QtTest import QTest

from nvexplorer.document.files.reading import parse_document
from nvexplorer.document.files.talks import load_talk
from nvexplorer.drawing.slides.compose import slide_page
from nvexplorer.hardware.faults import has_faults
from nvexplorer.painting.fonts import style_for
from tests.ui.driving import LEFT, NONE, click, control, press, settle
from tests.ui.slides.editing import Editing

TALK = load_talk()


def test_a_slide_captures_what_is_shown(open_window):
    window = open_window("dgx1-v100")
    click(window, "gpu2")
    window.canvas.zoom(2, 100, 100)
    window.context.clock.seek(0.75)
    window.context.display.set(ring=1)
    in_view = window.canvas.camera.inverse().box(window.canvas.viewport)
    press(window, "Ctrl+Shift+A")
    page = slide_page(window.context.workspace.document, 0, style_for("dark"))
    assert page.time_s == pytest.approx(0.75 * page.duration_s)
    assert page.panels[0].subject == pytest.approx(in_view)
    assert page.panels[0].playback.ring == 1
    assert page.panels[1].only.devices == {"gpu2", "gpu0", "gpu1", "gpu3", "gpu6", "pcie1"}
    look = window.context.workspace.document.slides[0].live.look
    window.files.open_system("dgx2")
    editing = Editing(window).show().double_click("diagram")
    assert window.context.workspace.document.title == "DGX-1 V100"
    window.context.display.set(ring=0)
    editing.push("Back to the slide")
    assert window.context.workspace.document.title == "DGX-2"
    again = window.context.workspace.document.slides[0].live.look
    assert np.allclose(again.camera, look.camera, atol=1)
    assert (again.ring, again.moment, again.highlighted_devices) == (0, 0.75, ("gpu2",))


def test_making_a_talk_over_several_systems_with_undo_and_saving(open_window, tmp_path):
    window = open_window("dgx1-p100")
    workspace, slides = window.context.workspace, window.talk.panel.slides

    def machines():
        return [slide.live.machine.title for slide in workspace.document.slides]

    press(window, "Ctrl+Shift+A")
    window.files.open_system("dgx2")
    press(window, "Ctrl+Shift+A")
    window.commands.run("duplicate_slide")
    press(window, "Alt+PgUp")
    press(window, "Alt+PgUp")
    assert machines() == ["DGX-2", "DGX-1 P100", "DGX-2"]
    slides.setFocus()
    press(window, "Delete")
    assert (machines(), len(workspace.document.topology.gpus)) == (["DGX-1 P100", "DGX-2"], 16)
    press(window, "Ctrl+Z")
    assert len(machines()) == slides.count() == 3

    editing = Editing(window).click("title").press("Ctrl+A").type("All {gpus} GPUs")
    editing.push("Speaker notes").type("Breathe.")
    window.commands.run("chart_ladder")
    settle(window)
    for _ in range(2):
        editing.push("Add slide")
    assert window.context.slides.index == 2  # each lands after the one before
    click(window, "gpu1")
    window.commands.run("fail_device")
    window.files.save_to(tmp_path / "talk.nvx")
    saved = parse_document((tmp_path / "talk.nvx").read_bytes())
    first, chart = (slide_page(saved, index, style_for("dark")) for index in range(2))
    assert (first.title, first.notes, chart.title) == ("All 16 GPUs", "Breathe.", "The bandwidth ladder")
    assert has_faults(saved.topology)
    assert not any(has_faults(slide.live.machine.topology) for slide in saved.slides)


def test_starting_from_the_built_in_talk_can_be_undone(open_window):
    window = open_window("dgx2")
    tabs = window.sidebar.tabs
    assert tabs.tabRect(3).right() <= 252
    QTest.mouseClick(tabs, LEFT, NONE, tabs.tabRect(3).center())
    QTest.mouseClick(control(window, "Start from the built-in talk"), LEFT)
    assert window.context.workspace.document.slides == TALK.slides
    settle(window)
    press(window, "Ctrl+Z")
    assert window.context.workspace.document.slides == ()
