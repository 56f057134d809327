from PySide6.QtTest import QTest

from tests.ui.driving import LEFT, click, control, drag, settle


def test_the_simple_chip_merges_switches_that_are_then_selected_and_dragged_as_one(open_window):
    window = open_window("dgx-h100")
    QTest.mouseClick(control(window, "Simple"), LEFT)
    settle(window)
    canvas, switches = window.canvas, [f"nvswitch{n}" for n in range(4)]
    box = canvas.diagram.boxes[0]["nvswitch0…nvswitch3"]
    click(window, box.centre)
    assert list(window.context.workspace.selection.names) == switches
    drag(window, box.centre, (box.x, box.y + 40))
    assert canvas.diagram.boxes[0]["nvswitch0…nvswitch3"].y > box.y + 25
    QTest.mouseClick(control(window, "Simple"), LEFT)
    settle(window)
    assert all(canvas.diagram.boxes[0][name].y > box.y + 25 for name in switches)


def test_select_all_takes_the_switches_of_a_stack(open_window):
    window = open_window("dgx-h100")
    window.context.display.toggle_detail()
    window.commands.run("select_all")
    workspace = window.context.workspace
    topology = workspace.document.topology
    assert {f"nvswitch{index}" for index in range(4)} <= set(workspace.selection.names)
    assert set(workspace.selection.names) <= {*topology.index, *topology.group_by_id}
