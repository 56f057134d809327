"""Building and changing machines, with real mouse and key events."""

from itertools import combinations

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QDialog

from nvexplorer.document.files.systems import load_system
from nvexplorer.document.model import Document
from nvexplorer.engine.simulate import simulate
from nvexplorer.ui.views.hits import link_ends
from tests.ui.driving import (
    LEFT,
    NONE,
    box_of,
    choose,
    click,
    control,
    drag,
    findings,
    point,
    press,
    settle,
    shown_text,
)
from tests.ui.drops import drop_on

SHIFT, ALT = Qt.KeyboardModifier.ShiftModifier, Qt.KeyboardModifier.AltModifier


def drop(window, words, at, copies=1):
    """Search the palette, and drop its first match. Without a display Qt cannot run the drag in between."""
    palette = window.palette_panel
    window.sidebar.open_tab("Parts")
    palette.search.clear()
    QTest.keyClicks(palette.search, words)
    palette.copies.setValue(copies)
    items = map(palette.parts.item, range(palette.parts.count()))
    data = palette.parts.mimeData([next(item for item in items if item.flags() and not item.isHidden())])
    drop_on(window.canvas, data, at)
    settle(window)


def link(window, a, b, midway=None):
    QTest.mouseMove(window.canvas, point(window, a))
    drag(window, (box_of(window, a).x, box_of(window, a).bottom), b, midway=midway)


def select(window, *names):
    for index, name in enumerate(names):
        click(window, name, SHIFT if index else NONE)


def click_link(window, a, b, button=LEFT):
    first, second = box_of(window, a), box_of(window, b)
    click(window, (0.6 * first.x + 0.4 * second.x, 0.6 * first.y + 0.4 * second.y), button=button)


def type_into(field, text):
    field.setFocus()
    field.selectAll()
    QTest.keyClicks(field, text)
    QTest.keyClick(field, Qt.Key.Key_Return)


def topology_of(window):
    return window.context.workspace.document.topology


def wiring(window):
    return {frozenset((own.a, own.b)): own.count for own in topology_of(window).links}


def test_a_dgx1_built_by_hand_gives_the_presets_numbers(open_window):
    window = open_window(Document(), size=(1900, 1000))
    for x, y in [(200, 200), (500, 200), (200, 600), (500, 600), (1100, 200), (800, 200), (1100, 600), (800, 600)]:
        drop(window, "p100", (x, y))
    for a, b in [*combinations(range(4), 2), *((n, n + 4) for n in range(4))]:
        link(window, f"gpu{a}", f"gpu{b}")
    drag(window, (650, 60), (1250, 760))
    press(window, "Ctrl+Shift+M")
    preset = load_system("dgx1-p100")
    assert wiring(window) == {frozenset((own.a, own.b)): 1 for own in preset.topology.links if own.type == "nvlink1"}
    (expected,) = simulate(preset.topology, preset.traffic).results
    assert window.context.simulation.result.time_s == pytest.approx(expected.time_s)
    assert box_of(window, "gpu5").centre == pytest.approx((800, 200), abs=6)  # nothing jumped meanwhile


def test_eight_gpus_on_four_switches_in_a_few_gestures(open_window):
    window = open_window(Document(), size=(1900, 1000))
    drop(window, "h100 sxm", (650, 200), copies=8)
    drop(window, "nvswitch third", (650, 600), copies=4)
    link(window, "gpu0", "nvswitch0")  # a false start, which the pattern takes in
    press(window, "Ctrl+A")
    press(window, "Ctrl+Shift+K")
    assert [wiring(window)[frozenset(("gpu7", f"nvswitch{n}"))] for n in range(4)] == [4, 5, 5, 4]
    window.details.pick("Machine")
    settle(window)
    assert "450 GB/s each way" in shown_text(window.details.machine)


def test_a_whole_board_can_be_dropped(open_window):
    window = open_window(Document())
    drop(window, "dgx a100 baseboard", (400, 300))
    assert (len(topology_of(window).gpus), sum(wiring(window).values())) == (8, 96)
    assert window.canvas.viewport.encloses(box_of(window, "board0"))


def test_dragging_a_gpu_takes_its_links_along_in_one_step_without_running_the_engine(open_window):
    window = open_window()
    outcome, start = window.context.simulation.outcome, box_of(window, "gpu1")
    drag(window, "gpu1", (start.x + 60, start.y + 90), ALT)
    moved = box_of(window, "gpu1")
    assert moved.centre == pytest.approx((start.x + 60, start.y + 90), abs=1)
    ends = window.canvas.diagram.strokes[0].cubics[:, ::3]
    assert moved.grown(1).covered(ends).sum() == 4
    assert window.context.simulation.outcome is outcome
    assert window.commands.all["undo"].action.text() == "Undo Move"
    press(window, "Ctrl+Z")
    assert box_of(window, "gpu1") == pytest.approx(start)
    press(window, "Ctrl+Shift+Z")
    assert box_of(window, "gpu1") == pytest.approx(moved)


def test_a_drag_snaps_into_line_with_a_neighbour(open_window):
    window = open_window()
    drag(window, "gpu1", (box_of(window, "gpu1").x + 50, box_of(window, "gpu0").y + 4))
    assert box_of(window, "gpu1").y == pytest.approx(box_of(window, "gpu0").y)


def test_escape_cancels_a_drag_and_a_link(open_window):
    window = open_window("dgx-a100")
    start = box_of(window, "nvswitch0")
    drag(window, "nvswitch0", (start.x + 80, start.y + 40), midway=lambda: press(window, "Esc"))
    link(window, "nvswitch0", "nvswitch1", midway=lambda: press(window, "Esc"))
    assert box_of(window, "nvswitch0") == start
    assert window.context.workspace.history.undo_label is None


def test_a_refused_link_says_why(open_window):
    window = open_window()
    link(window, "gpu2", "gpu5")
    assert window.stage.toast.text() == "GPU 2 has used all 4 NVLink ports."
    assert window.context.workspace.history.undo_label is None


def test_a_links_count_rate_and_end_can_be_changed(open_window):
    window = open_window("dgx1-v100")
    click_link(window, "gpu2", "gpu3")
    type_into(control(window.details.inspector, "Link count"), "1")
    type_into(control(window.details.inspector, "Link rate"), "10")
    settle(window)
    (index,) = window.context.workspace.selection.links
    assert topology_of(window).capacity_bytes_per_s[index] == 10e9
    select(window, "gpu7")
    press(window, "Del")
    click_link(window, "gpu2", "gpu3")
    (index,) = window.context.workspace.selection.links
    drag(window, link_ends(window.canvas.diagram, index)["gpu3"], "gpu5")
    assert frozenset(("gpu2", "gpu5")) in wiring(window)
    assert frozenset(("gpu2", "gpu3")) not in wiring(window)
    select(window, "gpu2", "gpu5")
    press(window, "Ctrl+L")
    choose(control(window.details.inspector, "Link to"), "GPU 4")
    assert frozenset(("gpu2", "gpu4")) in wiring(window)


def test_a_link_fails_from_the_context_menu_and_the_change_is_shown(open_window):
    window = open_window()
    press(window, "I")
    click_link(window, "gpu0", "gpu1", Qt.MouseButton.RightButton)
    menu = QApplication.activePopupWidget()
    (action,) = [own for own in menu.actions() if own.text() == "Fail One Link"]
    QTest.mouseClick(menu, LEFT, pos=menu.actionGeometry(action).center())
    settle(window)
    assert {"60 GB/s", "+33 %\nwas 23.5 ms"} <= set(shown_text(window.details.result))  # three rings are left of four
    press(window, "R")
    assert "80 GB/s" in shown_text(window.details.result)


def test_a_job_runs_on_the_selected_gpus_and_a_second_contends(open_window):
    window = open_window()
    press(window, "I")
    select(window, "gpu0", "gpu1")
    press(window, "Ctrl+R")
    assert window.context.simulation.result.busbw_bytes_per_s == pytest.approx(20e9)
    press(window, "Ctrl+J")
    assert [result.slowdown for result in window.context.simulation.outcome.results] == pytest.approx([2, 2])


def test_scenarios_keep_their_own_traffic(open_window):
    window = open_window()
    window.sidebar.open_tab("Jobs")
    QTest.mouseClick(control(window.jobs, "Add scenario"), LEFT)
    type_into(control(window.jobs, "Scenario name"), "Reversed")
    type_into(control(window.jobs, "Ranks"), "3-0")
    settle(window)
    assert window.context.simulation.result.job.ranks == ("gpu3", "gpu2", "gpu1", "gpu0")
    choose(control(window.jobs, "Scenario"), "Scenario 1")
    settle(window)
    assert len(window.context.simulation.result.job.ranks) == 8
    assert window.context.workspace.document.scenarios[1].name == "Reversed"


def test_the_inspector_swaps_many_gpus_at_once(open_window):
    window = open_window()
    press(window, "Ctrl+A")
    choose(control(window.details.inspector, "GPU model"), "V100 16")
    assert {topology_of(window).part(gpu).short_name for gpu in topology_of(window).gpus} == {"V100"}


def test_nudges_align_and_distribute_then_tidy(open_window):
    window = open_window()
    start, scale = box_of(window, "gpu1"), window.canvas.camera.scale
    click(window, "gpu1")
    for key in ("Up", "Up", "Shift+Right"):
        press(window, key)
    assert box_of(window, "gpu1").centre == pytest.approx((start.x + scale, start.y - 20 * scale))
    select(window, "gpu0", "gpu1", "gpu4")
    window.commands.run("align_top")
    window.commands.run("distribute_horizontal")
    left, between, right = (box_of(window, name) for name in ("gpu0", "gpu1", "gpu4"))
    assert (left.top, right.top, between.x) == pytest.approx(
        (between.top, between.top, (left.x + right.x) / 2), abs=0.2
    )
    press(window, "Ctrl+T")
    assert box_of(window, "gpu1") == pytest.approx(start)


def test_group_collapse_move_and_open_again(open_window):
    window = open_window("dgx-h100")
    select(window, "gpu0", "gpu1")
    press(window, "Ctrl+G")
    (group,) = window.context.workspace.selection.names
    before = box_of(window, "gpu1")
    press(window, "Ctrl+[")
    assert "gpu0" not in window.canvas.diagram.boxes[0]
    drag(window, group, (box_of(window, group).x, box_of(window, group).y - 30), ALT)
    press(window, "Ctrl+]")
    assert box_of(window, "gpu1").y == pytest.approx(before.y - 30, abs=1)
    press(window, "Ctrl+Shift+G")
    assert group not in topology_of(window).group_by_id


def test_copy_between_windows_and_duplicate_keep_the_links(open_window):
    source = open_window("dgx1-v100")
    select(source, "gpu2", "gpu3")
    press(source, "Ctrl+C")
    target = open_window(Document())
    press(target, "Ctrl+V")
    press(target, "Ctrl+D")
    assert wiring(target) == {frozenset(("gpu0", "gpu1")): 2, frozenset(("gpu2", "gpu3")): 2}
    boxes = [box_of(target, gpu) for gpu in topology_of(target).gpus]
    assert not any(a.overlaps(b) for a, b in combinations(boxes, 2))


def test_a_name_is_changed_in_place_and_stays_text(open_window, qtbot):
    window = open_window()
    QTest.mouseDClick(window.canvas, LEFT, pos=point(window, "gpu0"))
    type_into(window.canvas.renamer, "<b>x</b>")
    press(window, "F2")
    QTest.keyClicks(window.canvas.renamer, "dropped")
    press(window, "Esc")
    QTest.mouseMove(window.canvas, point(window, (box_of(window, "gpu0").x + 9, box_of(window, "gpu0").y)))
    qtbot.waitUntil(window.canvas.hover.tip.isVisible)
    assert window.canvas.hover.tip.text().startswith("<b>x</b> · P100")
    assert window.canvas.hover.tip.textFormat() == Qt.TextFormat.PlainText


def test_a_long_name_without_spaces_wraps_in_its_tip(open_window, qtbot):
    window = open_window()
    QTest.mouseDClick(window.canvas, LEFT, pos=point(window, "gpu0"))
    type_into(window.canvas.renamer, "x" * 250)
    QTest.mouseMove(window.canvas, point(window, (box_of(window, "gpu0").x + 9, box_of(window, "gpu0").y)))
    qtbot.waitUntil((tip := window.canvas.hover.tip).isVisible)
    assert "x" * 250 in tip.text().replace("\n", "") and tip.width() < window.canvas.width()


def test_notes_and_arrows_are_drawn_coloured_and_deleted(open_window):
    window = open_window()
    QTest.mouseClick(control(window.toolbar, "Note"), LEFT)
    drag(window, (40, 20), (260, 80))
    type_into(window.canvas.renamer, "Look here")
    QTest.mouseClick(control(window.toolbar, "Arrow"), LEFT)
    drag(window, (300, 40), (420, 90))
    type_into(control(window.details.inspector, "Colour"), "FF7EB6")
    note, arrow = window.context.workspace.document.annotations
    assert (note.text, arrow.colour) == ("Look here", "#ff7eb6")
    assert box_of(window, note.id) == pytest.approx((40, 20, 220, 60), abs=1)
    click(window, (360, 65))
    press(window, "Del")
    assert window.context.workspace.document.annotations == (note,)


def test_a_machine_can_be_wired_by_keyboard_alone(open_window):
    window = open_window(Document())
    window.palette_panel.copies.setValue(2)
    type_into(window.palette_panel.search, "p100")
    window.canvas.setFocus()
    for keys in ("Esc", "]", "}", "K", "K", "Ctrl+L", "X"):
        press(window, keys)
    (only,) = topology_of(window).links
    assert (only.count, only.degraded) == (2, (0,))


def test_a_custom_part_joins_the_palette(open_window):
    window = open_window(Document())
    window.commands.run("new_part")
    form = next(dialog for dialog in window.findChildren(QDialog) if dialog.isVisible())
    type_into(control(form, "Name"), "Prototype")
    drop(window, "prototype", (300, 300))
    assert topology_of(window).part("gpu0").name == "Prototype"


def test_a_half_built_machine_gets_checks_and_no_error(open_window):
    window = open_window(Document())
    drop(window, "p100", (300, 300), copies=2)
    assert "not linked to anything yet" in findings(window)
    assert not window.stage.toast.isVisible()
