import pytest
from PySide6.QtCore import QMimeData, Qt, QUrl
from PySide6.QtGui import QImage
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from nvexplorer.document.edits.elements import add_element
from nvexplorer.document.slides import Live, Photo, Plot, Slide, SlideLayout
from nvexplorer.drawing.graphics.geometry import Box
from nvexplorer.support.errors import InputError
from nvexplorer.ui.compare.window import CompareWindow
from nvexplorer.ui.slides.plot_table import pasted_cells, with_cells
from nvexplorer.ui.slides.snapping import WHOLE, Dragged, dragged
from tests.ui.driving import LEFT, NONE, control
from tests.ui.drops import drop_on
from tests.ui.slides.editing import Editing
from tests.ui.slides.test_typing import MACHINE, editing_of

pytestmark = pytest.mark.filterwarnings("ignore:.*QDragEnterEvent:DeprecationWarning")

PLOT = Plot(rows=(("A", 1.0),))


@pytest.mark.parametrize(
    ("grip", "by", "expected"),
    [
        (WHOLE, (97, 33), Dragged(Box(200, 133, 100, 50), 300)),  # its right side meets the neighbour's left
        (WHOLE, (-500, 9_000), Dragged(Box(0, 950, 100, 50), 0, 1000)),
        ((1, 0), (103, 70), Dragged(Box(100, 100, 200, 50), 300)),
        ((-1, -1), (900, 900), Dragged(Box(168, 118, 32, 32))),
    ],
)
def test_a_box_snaps_and_stays_on_the_page(grip, by, expected):
    assert dragged(Box(100, 100, 100, 50), grip, by, Box(0, 0, 1000, 1000), [Box(300, 600, 60, 60)], 5) == expected


def test_an_element_is_moved_resized_nudged_copied_and_deleted(open_window):
    first = add_element(Slide(SlideLayout.TWO), PLOT, area=(0.3, 0.4, 0.2, 0.2))
    editing = editing_of(open_window, first)
    box = editing.drag("plot", (868, 540), Qt.KeyboardModifier.AltModifier).shown("plot").box
    assert box == pytest.approx((676, 432, 384, 216), abs=3)
    slot = editing.view.empty_slots[-1].box
    assert editing.drag((box.right, box.y), (slot.right - 9, box.y)).shown("plot").box.right == pytest.approx(
        slot.right, abs=0.3
    )
    assert editing.press("Down", "Shift+Down").shown("plot").box.top == pytest.approx(box.top + 44, abs=0.3)
    editing.press("Ctrl+C", "Ctrl+V")
    assert [element.content for element in editing.slide.added] == [PLOT, PLOT]
    editing.press("Delete").drag("plot", slot.centre)
    assert [(element.slot, element.area) for element in editing.slide.added] == [(1, None)]
    assert editing.press(*["Ctrl+Z"] * 6).slide == first


def test_a_new_slide_is_picked_by_its_picture_and_filled_from_its_empty_place(open_window):
    editing = Editing(open_window("hgx-a100-4")).press("Ctrl+Return")
    grid = QApplication.activePopupWidget().grid
    QTest.mouseClick(grid.viewport(), LEFT, NONE, grid.visualItemRect(grid.item(5)).center())
    editing.settle().click(editing.view.empty_slots[-1].box.centre).pick("Diagram")
    assert (editing.slide.layout, editing.slide.added[0].slot) == (SlideLayout.TWO, 1)
    assert not editing.window.canvas.isVisible()


def test_a_dropped_image_is_kept_and_a_damaged_one_refused(open_window, tmp_path):
    editing, said = editing_of(open_window, Slide()), []
    editing.workspace.announced.connect(said.append)
    (picture := QImage(8, 4, QImage.Format.Format_RGB32)).fill(0)
    picture.save(str(tmp_path / "good.png"))
    (tmp_path / "cut.png").write_bytes((tmp_path / "good.png").read_bytes()[:30])
    for name in ("cut.png", "good.png"):
        (data := QMimeData()).setUrls([QUrl.fromLocalFile(tmp_path / name)])
        drop_on(editing.editor, data, (300, 300))
    (added,) = editing.slide.added
    assert (type(added.content), added.content.image.width, len(said)) == (Photo, 8, 1)


def test_own_figures_are_pasted_and_typed(open_window):
    editing = editing_of(open_window, Slide()).pick("Your Own", "Chart")
    QApplication.clipboard().setText("\tOld\tNew\nA\t1,200\t{gpus}\n")
    editing.press("Ctrl+V", "Down", "Down").type("B\t3\n")
    assert editing.slide.element("plot").content == Plot((("A", 1200.0, "{gpus}"), ("B", 3.0, None)), ("Old", "New"))
    editing.type("lots\n")
    assert control(editing.window, "Cell").text() == "lots"


@pytest.mark.parametrize("text", ["A\tnan\nB\tinf", "A,1e999", "A\t1\n" * 25, "A" + "\t1" * 7, "x" * 60_000])
def test_figures_that_cannot_be_charted_are_refused(text):
    with pytest.raises(InputError):
        with_cells(PLOT, pasted_cells(text, 0, 0))


def test_a_race_comes_from_the_comparison_to_this_slide(open_window):
    editing = editing_of(open_window, Slide.of(title="Race")).push("Race").push("Put on slide 1")
    assert (len(editing.workspace.document.slides), len(editing.slide.live.machines)) == (1, 2)
    titles = [machine.title for machine in editing.slide.live.machines]
    editing.double_click("diagram")
    compare = next(each for each in editing.window.findChildren(CompareWindow) if each.isVisible())
    assert [machine.title for machine in compare.documents] == titles
    compare.close()


def test_a_diagram_is_edited_on_the_canvas_in_one_step(open_window):
    editing = editing_of(open_window, Slide.of(Live(MACHINE)))
    before, window = editing.workspace.document, editing.window
    editing.double_click("diagram").push("Back to the slide")
    assert editing.workspace.history.undo_label is None
    editing.double_click("diagram")
    window.files.open_system("dgx1-p100")
    editing.settle().push("Cancel")
    assert editing.workspace.document == before
    editing.double_click("diagram")
    window.files.open_system("dgx1-p100")
    editing.settle().press("I", "F6")
    machine = editing.slide.live.machine
    assert (machine.title, machine.traffic.ideal, editing.workspace.document.title) == (
        "DGX-1 P100",
        True,
        MACHINE.title,
    )
    assert editing.press("Ctrl+Z").workspace.document == before
    assert editing.view.isVisible()
