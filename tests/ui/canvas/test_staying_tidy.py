"""Edits keep the picture good: real mouse and key events, and then many random edits without a window."""

import random
from functools import partial

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QDialog, QPushButton

from nvexplorer.document import edits
from nvexplorer.document.files.reading import parse_document
from nvexplorer.document.files.systems import load_system
from nvexplorer.document.files.writing import dump_document
from nvexplorer.document.look import Layer
from nvexplorer.document.model import Document, View
from nvexplorer.drawing.graphics.geometry import Box, sample
from nvexplorer.drawing.layout.scene import Scene
from nvexplorer.drawing.page.page import Panel
from nvexplorer.drawing.physical.units import room_of
from nvexplorer.painting.fonts import style_for
from nvexplorer.support.errors import InputError
from nvexplorer.ui.canvas import placing
from nvexplorer.ui.canvas.dragging import Drag
from nvexplorer.ui.canvas.handles import handles
from nvexplorer.ui.canvas.rewiring import rewired
from nvexplorer.ui.state.workspace import Selection
from tests.drawing.inspection import link_faults
from tests.ui.canvas.test_editing import ALT, click_link, drop, select, topology_of, type_into, wiring
from tests.ui.driving import LEFT, box_of, click, control, drag, press, settle, shown_text


def dialog_of(window):
    return next(dialog for dialog in window.findChildren(QDialog) if dialog.isVisible())


def push(window, text):
    QTest.mouseClick(next(b for b in dialog_of(window).findChildren(QPushButton) if b.text() == text), LEFT)
    settle(window)


def level_of(window):
    return window.context.display.scene.level


def connect_all(window):
    press(window, "Ctrl+A")
    press(window, "Ctrl+Shift+K")


def test_the_guides_recipe_ends_in_the_composed_layout_and_hosts_join_it_in_sight(open_window):
    window = open_window(Document())
    drop(window, "h100 sxm", (400, 300), copies=8)
    drop(window, "nvswitch third", (400, 300), copies=4)
    assert link_faults(window.canvas.diagram) == []
    connect_all(window)
    preset = Scene.of(load_system("dgx-h100")).level.boxes
    assert level_of(window).boxes == preset
    assert window.canvas.viewport.encloses(window.canvas.camera.box(level_of(window).bounds))
    for words, copies in (("pcie5-switch", 4), ("xeon-sapphire", 2), ("nic-ndr", 8)):
        drop(window, words, (400, 300), copies)
    connect_all(window)
    assert len(topology_of(window).hosts) == 1
    assert window.canvas.diagram.boxes[0].keys() == topology_of(window).index.keys()
    assert link_faults(window.canvas.diagram) == []


def test_a_part_that_was_moved_stays_while_its_batch_gathers_round_it(open_window):
    window = open_window(Document())
    drop(window, "h100 sxm", (400, 200), copies=8)
    drop(window, "nvswitch third", (400, 500), copies=4)
    select(window, "nvswitch0")
    press(window, "Down")
    placed = level_of(window).boxes["nvswitch0"].centre
    connect_all(window)
    boxes = level_of(window).boxes
    assert boxes["nvswitch0"].centre == pytest.approx(placed)
    assert boxes["gpu0"].y < placed[1] < boxes["gpu7"].y


def test_a_gpu_is_dragged_out_of_its_board_and_into_another(open_window):
    window = open_window("dgx2")
    first, second = (topology_of(window).parent[gpu].id for gpu in ("gpu0", "gpu8"))
    board = level_of(window).outlines[first].box
    drag(window, "gpu3", (box_of(window, "gpu3").x, box_of(window, first).top - 1.5 * box_of(window, "gpu3").height))
    assert "gpu3" not in topology_of(window).parent
    assert level_of(window).outlines[first].box == pytest.approx(board)
    drag(window, "gpu3", (box_of(window, second).left + 20, box_of(window, second).y))
    assert topology_of(window).parent["gpu3"].id == second
    assert not level_of(window).outlines[first].box.overlaps(level_of(window).outlines[second].box)
    assert [fault for fault in link_faults(window.canvas.diagram) if "lies on" in fault] == []


def test_a_blocked_wire_goes_between_the_boxes_and_not_round_them_all():
    moved = edits.move(load_system("dgx-h100"), View.FABRIC, {"gpu1": (-200, 520)})
    diagram = Panel(Scene.of(moved), Box(0, 0, 1920, 1080)).diagram(style_for("dark"), 0)
    level = diagram.scene.level
    assert link_faults(diagram) == []
    assert Box.around(level.boxes.values()).covered(sample(level.curves.cubics, 9).reshape(-1, 2)).all()


def test_a_link_is_bent_saved_and_straightened(open_window):
    window = open_window()
    click_link(window, "gpu0", "gpu1")
    start = handles(window.canvas, None)[-1].point
    drag(window, start, (start[0] + 10, start[1] - 70), ALT)
    assert handles(window.canvas, None)[-1].point == pytest.approx((start[0] + 10, start[1] - 70), abs=1.5)
    assert link_faults(window.canvas.diagram) == []
    document = window.context.workspace.document
    assert parse_document(dump_document(document)).bends == document.bends != {}
    assert edits.remove(document, ["gpu1"]).bends == {}
    window.commands.run("straighten")
    assert window.context.workspace.document.bends == {}


def test_a_duplicated_node_is_cabled_and_in_sight(open_window):
    window = open_window(edits.make_cluster(load_system("dgx-h100"), 8))
    click(window, "node3")
    press(window, "Ctrl+D")
    assert len(topology_of(window).nodes) == 9
    assert all(window.canvas.viewport.encloses(box_of(window, f"node{number}")) for number in range(9))
    assert window.context.simulation.result


def test_a_switch_dropped_among_spines_is_a_spine_and_is_counted(open_window):
    window = open_window(edits.make_cluster(load_system("dgx-h100"), 8))
    spines = [name for name in topology_of(window).index if name.startswith("spine")]
    drop(window, "ndr-switch", box_of(window, "spine0").centre)
    assert window.context.workspace.selection.names == (f"spine{len(spines)}",)
    assert f"{len(spines) + 1} spines" in dict(level_of(window).captions)
    click(window, "spine0")
    window.commands.run("select_alike")
    drag(window, "spine0", (box_of(window, "spine0").x, box_of(window, "spine0").y - 40), ALT)
    assert dict(level_of(window).captions)[f"{len(spines) + 1} spines"].y == level_of(window).boxes["spine1"].y


def test_a_part_dropped_on_a_node_of_a_pod_joins_it(open_window):
    window = open_window(edits.make_cluster(load_system("dgx-h100"), 8))
    drop(window, "nic-ndr", box_of(window, "node2").centre)
    assert topology_of(window).parent["nic64"].id == "node2"


def test_a_rack_stays_a_rack_when_it_is_duplicated_or_loses_a_tray(open_window):
    window = open_window("gb200-nvl72")
    press(window, "Ctrl+A")
    press(window, "Ctrl+D")
    assert [bool(cabinet.id) for cabinet in room_of(topology_of(window)).cabinets] == [True, True]
    assert link_faults(window.canvas.diagram) == []
    press(window, "Ctrl+Z")
    window.context.display.set(view=View.PHYSICAL)
    window.context.workspace.select(Selection(("tray3", "tray4")))
    press(window, "Del")
    assert window.context.display.scene.view is View.PHYSICAL
    assert any(text.startswith("8 GPUs fewer") for text in shown_text(window.details.result))


def test_used_up_ports_bring_an_offer_to_rewire(open_window):
    window = open_window()
    window.commands.run("select_gpus")
    press(window, "Ctrl+Shift+R")
    assert window.context.workspace.history.undo_label is None
    push(window, "Rewire")
    assert [count for pair, count in wiring(window).items() if all("gpu" in end for end in pair)] == [2] * 8


def test_a_custom_part_is_changed_and_then_deleted(open_window):
    window = open_window(Document())
    window.commands.run("new_part")
    push(window, "Define")
    drop(window, "my part", (300, 300))

    def edit():
        window.commands.run("edit_definition")
        QTest.keyClick(dialog_of(window).field, Qt.Key.Key_Return)
        settle(window)
        return dialog_of(window)

    type_into(control(edit(), "Name"), "Mine")
    assert topology_of(window).part("gpu0").name == "Mine"
    with pytest.raises(InputError, match="Mine is in use"):
        edits.remove_part(window.context.workspace.document, "my-part")
    window.commands.run("delete")
    QTest.keyClick(control(edit(), "Delete this part"), Qt.Key.Key_Space)
    push(window, "Apply")
    assert "my-part" not in topology_of(window).parts


def test_the_search_finds_a_command_before_its_undo(open_window):
    window = open_window()
    window.context.workspace.edit("Make a cluster", partial(edits.make_cluster, nodes=2))
    press(window, "Ctrl+K")
    QTest.keyClicks(dialog_of(window).field, "make a cluster")
    assert dialog_of(window).matches.item(0).text().startswith("Machine")


def test_a_link_whose_port_is_walled_in_leaves_by_another_side():
    scene = Scene.of(load_system("dgx-h100"), frozenset([Layer.FABRIC]))
    gpu = scene.level.boxes["gpu1"]
    document, wall = edits.add_device(placing.pinned(scene), "h100")
    document = edits.move(document, scene.view, {wall: (gpu.x, gpu.y + gpu.height + 8)})  # towards the switches
    page = Panel(Scene.of(document, scene.layers, scene.view), Box(0, 0, 1920, 1080))
    assert [fault for fault in link_faults(page.diagram(style_for("dark"), 0)) if "gpu1 to" in fault] == []


def random_edit(scene, chance):
    topology, boxes = scene.topology, scene.level.boxes
    names = [name for name in (*boxes, *scene.level.outlines) if name in topology.index or name in topology.group_by_id]
    name, (x, y) = chance.choice(names), chance.choice(list(boxes.values())).centre
    x, y = x + chance.uniform(-150, 150), y + chance.uniform(-150, 150)

    def add(document):
        document, new = edits.add_device(document, chance.choice(["h100", "nvswitch-gen3", "nic-ndr", "ndr-switch"]))
        return edits.move(document, scene.view, {new: (x, y)})

    def duplicate(document):
        copied = edits.copy(document, [name], scene.view, placing.centres_of(scene, [name]))
        return edits.paste(document, copied, scene.view, (40, 40))[0]

    if chance.random() < 0.5:
        return Drag(scene, [name]).dropped(x - scene.locate(name).x, y - scene.locate(name).y)
    changes = [add, add, duplicate, partial(edits.remove, ids=[name]), partial(edits.connect_to_switches, ids=names)]
    return rewired(scene, chance.choice(changes if len(boxes) > 6 else [add]))[0]


def stray_captions(level):
    """A caption has a row of boxes to its right, and lies on none."""
    boxes = level.boxes.values()
    return [
        f"{words!r} is astray"
        for words, room in level.captions
        if any(map(room.overlaps, boxes)) or not any(b.top < room.y < b.bottom and b.left > room.right for b in boxes)
    ]


@pytest.mark.parametrize(("system", "nodes"), [("dgx-h100", 1), ("dgx1-v100", 1), ("dgx2", 1), ("dgx-h100", 6)])
@pytest.mark.parametrize("seed", range(2))
def test_random_edits_leave_no_overlap_loose_wire_or_stray_caption(system, nodes, seed):
    chance, style = random.Random(seed), style_for("dark")
    scene = Scene.of(edits.make_cluster(load_system(system), nodes), frozenset(Layer if seed else [Layer.FABRIC]))
    for step in range(8):
        try:
            scene = Scene.of(random_edit(scene, chance), scene.layers, scene.view)
        except InputError:
            continue
        faults = link_faults(Panel(scene, Box(0, 0, 1920, 1080)).diagram(style, 0)) + stray_captions(scene.level)
        # A wire may find no way out of a crowd, and then passes under a box.
        assert [fault for fault in faults if "runs through" not in fault] == [], step
