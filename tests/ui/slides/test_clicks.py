from PySide6.QtTest import QTest

from nvexplorer.document.build import Action, Build
from nvexplorer.document.builds import slide_after
from nvexplorer.document.edits.builds import add_build, build_bullets
from nvexplorer.document.edits.elements import set_content
from nvexplorer.document.slides import Live, Slide
from nvexplorer.hardware.faults import has_faults
from nvexplorer.ui.views.hits import screen_boxes
from tests.ui.driving import LEFT, NONE, click
from tests.ui.slides.test_typing import MACHINE, editing_of


def actions(editing):
    return [(build.action, build.joined) for build in editing.slide.builds]


def test_clicks_are_added_previewed_reordered_joined_and_removed(open_window):
    editing = editing_of(open_window, Slide.of(Live(MACHINE), "- One\n- Two"))
    editing.pick("Bullet by Bullet", "Add click").click("diagram").pick("Play the Next Step", "Add click")
    rows = editing.editor.clicks.rows
    editing.push("Earlier")
    assert actions(editing) == [(Action.BULLET, False), (Action.STEP, False), (Action.BULLET, False)]
    assert editing.shown("text").text == "One"
    QTest.mouseClick(rows.viewport(), LEFT, NONE, rows.visualItemRect(rows.item(3)).center())
    assert editing.settle().shown("text").text == "One\nTwo"
    assert actions(editing.push("Join"))[-1] == (Action.BULLET, True)
    assert actions(editing.push("Remove")) == [(Action.BULLET, False)]


def test_a_callout_is_pinned_worded_dragged_and_revealed_on_the_slide(open_window):
    editing = editing_of(open_window, Slide.of(Live(MACHINE)))
    gpu = screen_boxes(editing.view.raster.panels[0].diagram)["gpu1"].centre
    editing.right_click(gpu).pick("Pin a Callout").type("Hot\n")
    (note,) = editing.slide.live.machine.annotations
    assert (note.text, note.pin.on) == ("Hot", ("gpu1",))
    editing.drag(editing.view.raster.panels[0].diagram.pinned[note.id].box.centre, (300, 500))
    box = editing.view.raster.panels[0].diagram.pinned[note.id].box
    assert box.holds(300, 500)
    editing.right_click(box.centre).pick("Reveal on a Click")
    assert slide_after(editing.slide, 0).live.look.hidden_annotations == (note.id,)


def test_what_is_done_on_the_canvas_becomes_a_click_and_leaves_the_opening_alone(open_window):
    editing = editing_of(open_window, Slide.of(Live(MACHINE))).pick("Another View", "Add click")
    click(editing.window, "gpu2")
    editing.window.commands.run("fail_device")
    editing.settle().push("Add click").push("Back to the slide")
    assert editing.slide.builds[-1].names == ("gpu2",)
    assert [has_faults(slide_after(editing.slide, n).live.machine.topology) for n in (0, 1)] == [False, True]
    assert editing.press("Ctrl+Z").slide == Slide.of(Live(MACHINE))


def test_bullets_that_are_added_or_removed_gain_and_lose_their_clicks():
    slide = add_build(build_bullets(Slide.of("- One\n- Two", title="Title"), "text"), Build(Action.ELEMENT, "title"))
    for text, bullets in (("- One\n- Two\n- Three", 3), ("- One", 1)):
        assert [build.element for build in set_content(slide, "text", text).builds] == [*["text"] * bullets, "title"]


def test_a_file_saved_while_a_machine_is_on_the_canvas_has_it_on_its_slide(open_window):
    editing = editing_of(open_window, Slide.of(Live(MACHINE))).double_click("diagram")
    editing.window.files.open_system("dgx1-p100")
    saved = editing.settle().window.files.as_seen
    assert (saved.title, saved.slides[0].live.machine.title) == (MACHINE.title, "DGX-1 P100")
