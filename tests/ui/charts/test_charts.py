import subprocess
import sys
import threading

import pytest
from PySide6.QtCore import QCoreApplication, QEvent, QPoint, QPointF, Qt
from PySide6.QtGui import QColor, QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QFileDialog

from nvexplorer.document import edits
from nvexplorer.document.chart_choice import ChartKind
from nvexplorer.document.files.systems import load_system
from nvexplorer.drawing.diagram.overlay import Focus
from nvexplorer.engine.traffic import Algorithm, Collective
from nvexplorer.hardware.faults import fabric_links
from nvexplorer.ui.charts import sharing, tab
from nvexplorer.ui.compare.window import CompareWindow
from nvexplorer.ui.menus.charts import offer_first_chart
from nvexplorer.ui.state.workspace import Selection
from tests.importers.printers import matrix
from tests.ui.driving import LEFT, choose, control, press, settle


def open_tab(window, number):
    press(window, f"Ctrl+{number}")
    settle(window)
    return window.drawer.current


def push(window, parent, name):
    QTest.mouseClick(control(parent, name), LEFT)
    settle(window)
    settle(window)  # a run, then its chart


def hover(window, view, x, y):
    for nudge in (1, 0):
        QTest.mouseMove(view.viewport(), QPoint(round(float(x)) + nudge, round(float(y))))
    settle(window)


def fail_a_link(window):
    workspace = window.context.workspace
    workspace.select(Selection(links=frozenset(fabric_links(workspace.document.topology, "gpu3")[:1])))
    workspace.edit("Fail", lambda document: edits.fail(document, (), workspace.selection.links))
    settle(window)
    settle(window)


def test_a_point_is_read_out_and_a_click_plays_it(open_window):
    window = open_window("dgx-h100")
    plot = open_tab(window, 1).plot
    tree = next(line for line in plot.chart.lines if line.name == "Tree")
    x, y = plot.frame.points(tree)[tree.xs.index(2**28)]
    hover(window, plot, x, y)
    assert plot.accessibleDescription().startswith("256 MiB; Wiring's bound 700 GB/s")
    QTest.mouseClick(plot.viewport(), LEFT, pos=QPoint(round(x), round(y)))
    assert window.context.clock.playing
    settle(window)
    result = window.context.simulation.result
    assert (result.job.size_bytes, result.algorithm) == (2**28, Algorithm.TREE)
    assert result.busbw_bytes_per_s == pytest.approx(tree.ys[tree.xs.index(2**28)])


def test_the_curves_are_painted_where_the_frame_says_in_each_theme(open_window):
    window = open_window("dgx1-p100")
    plot = open_tab(window, 1).plot
    for theme in ("light", "dark"):
        window.context.preferences.set("theme", theme)
        settle(window)
        x, y = plot.frame.points(plot.chart.lines[0])[-2]
        assert plot.grab().toImage().pixelColor(int(x), int(y)) == QColor(window.context.preferences.theme.series[0])


def test_the_keyboard_picks_a_point_and_the_wheel_zooms(open_window):
    window = open_window("dgx1-p100")
    plot = open_tab(window, 1).plot
    press(window, "Left")
    press(window, "Return")
    assert window.context.workspace.job.size_bytes == 2**29
    plot = open_tab(window, 2).plot
    whole, at = plot.frame.x_span, QPointF(*plot.frame.plot.centre)
    none, phase = Qt.KeyboardModifier.NoModifier, Qt.ScrollPhase.NoScrollPhase
    wheel = QWheelEvent(at, plot.mapToGlobal(at), QPoint(), QPoint(0, 360), Qt.MouseButton.NoButton, none, phase, False)
    QCoreApplication.sendEvent(plot.viewport(), wheel)
    assert whole[0] < plot.frame.x_span[0] < plot.frame.x_span[1] < whole[1]
    QTest.mouseDClick(plot.viewport(), LEFT, pos=QPoint(2, 2))
    assert plot.frame.x_span == pytest.approx(whole)


def test_a_pin_stays_through_an_edit_and_goes_on_the_slide(open_window):
    window = open_window("dgx-a100")
    shown = open_tab(window, 1)
    before = shown.chart.lines[0].ys[-1]
    push(window, shown, "Pin")
    push(window, shown, "Pin")
    fail_a_link(window)
    lines = {line.name: line for line in shown.chart.lines}
    assert lines["Auto, DGX A100"].ys[-1] == pytest.approx(before)
    assert shown.chart.lines[0].ys[-1] < 0.95 * before
    push(window, shown, "Time")
    push(window, shown, "Add slide")
    saved = window.context.workspace.document.slides[-1].live.chart
    assert (saved.kind, len(saved.pinned)) == (ChartKind.TIME, 1)
    push(window, shown, "Clear pins")
    assert "Auto, DGX A100" not in [line.name for line in shown.chart.lines]


def test_charts_are_made_off_the_windows_thread_and_only_when_in_sight(open_window, monkeypatch):
    threads, make = [], tab.chart_of
    monkeypatch.setattr(tab, "chart_of", lambda *given: threads.append(threading.current_thread()) or make(*given))
    window = open_window("dgx-a100")
    shown = open_tab(window, 1)
    push(window, window.drawer, "Hide")
    fail_a_link(window)
    assert len(threads) == 1
    assert shown.chart is None
    push(window, window.transport, "Charts")
    assert "Ring, healthy" in [line.name for line in shown.chart.lines]
    assert threading.main_thread() not in threads


def test_a_chart_says_why_it_is_empty(open_window):
    window = open_window("gh200")
    assert "at least two GPUs" in open_tab(window, 4).message.text()
    shown = open_tab(window, 1)
    window.context.display.set(concealed=True)
    assert shown.message.isVisible()
    assert not shown.sharing.isEnabled()


def test_link_load_shares_the_playhead_and_the_focus(open_window):
    window = open_window("dgx1-p100")
    shown, context = open_tab(window, 2), window.context
    plot, topology = shown.plot, context.workspace.document.topology
    window.canvas.setFocus()
    context.clock.seek(0.25)
    assert shown.playhead.x() == pytest.approx(plot.frame.plot.left + plot.frame.plot.width / 4, abs=2)
    context.display.highlight(Focus.on(topology, ["gpu0"]))
    assert plot.chart.lines[0].name == "Highlighted"
    context.display.highlight(Focus())
    x, y = plot.frame.plot.left + plot.frame.plot.width * 0.75, plot.frame.plot.y
    hover(window, plot, x, y)
    assert len(context.display.focus.links) == 16  # every NVLink of the cube-mesh
    assert "all-gather" in plot.accessibleDescription()
    QTest.mouseClick(plot.viewport(), LEFT, pos=QPoint(round(x), round(y)))
    assert context.clock.share == pytest.approx(0.75, abs=0.01)
    QCoreApplication.sendEvent(plot, QEvent(QEvent.Type.Leave))
    assert not context.display.focus


def test_the_busiest_links_sort_and_light_both_ways(open_window):
    window = open_window("dgx1-v100")
    table, context = open_tab(window, 3).table, window.context
    header, topology = table.horizontalHeader(), context.workspace.document.topology
    for _ in range(2):
        QTest.mouseClick(header.viewport(), LEFT, pos=QPoint(20, 10))
    assert table.rows.index(0, 0).data() == "GPU 7"
    first = table.visualRect(table.rows.index(0, 0)).center()
    hover(window, table, first.x(), first.y())
    assert "gpu7" in context.display.focus.devices
    assert len(context.display.focus.links) == 1
    QTest.mouseClick(table.viewport(), LEFT, pos=first)
    assert context.workspace.selection.links == context.display.focus.links
    window.canvas.setFocus()
    hover(window, table, -50, -300)
    context.display.highlight(Focus.on(topology, ["gpu0"]))
    assert len(table.rows.highlighted) == 2 * 4  # both directions, to four neighbours


def test_the_matrix_lifts_a_route_and_plays_a_copy(open_window):
    window = open_window("dgx1-p100")
    plot, context = open_tab(window, 4).plot, window.context
    hover(window, plot, *plot.box_of(0, 5).centre)
    assert context.display.focus.devices == {"gpu0", "gpu4", "gpu5"}
    assert "Relayed by GPU 4" in plot.accessibleDescription()
    press(window, "Return")
    assert (context.workspace.job.collective, context.workspace.job.ranks) == (Collective.COPY, ("gpu0", "gpu5"))
    settle(window)
    context.display.highlight(Focus.on(context.workspace.document.topology, ["gpu2"]))
    assert [(shape.box.y, shape.box.width) for shape in plot.pointer.shapes] == [(plot.box_of(2, 0).y, plot.grid.width)]


def test_the_ladder_follows_the_selection_and_lifts_a_rung(open_window):
    window = open_window("dgx-h100")
    shown, context = open_tab(window, 6), window.context
    context.workspace.select(Selection(("gpu5",)))
    settle(window)
    hover(window, shown.plot, *shown.plot.rows[1].centre)
    assert context.display.focus.links == set(fabric_links(context.workspace.document.topology, "gpu5"))
    push(window, shown, "Both ways")
    assert shown.chart.bars[1].value == 900e9


def test_a_chart_is_copied_and_saved(open_window, tmp_path, monkeypatch):
    window = open_window("dgx-h100")
    open_tab(window, 5)
    window.commands.run("copy_chart_as_csv")
    assert "NVLink,4.0,450000000000.0,18 links" in QApplication.clipboard().text()
    window.commands.run("copy_chart")
    assert QApplication.clipboard().image().width() == 1920
    QApplication.clipboard().clear()  # the offscreen platform would free it after Python has gone
    said = []
    window.context.workspace.announced.connect(said.append)
    for path in (tmp_path / "chart.csv", tmp_path / "chart.csv" / "not a folder.csv"):
        monkeypatch.setattr(sharing, "ask_where", lambda *_, path=path: path)
        window.commands.run("save_chart_as_csv")
    assert (tmp_path / "chart.csv").read_text("utf-8-sig").startswith("Line,NVLink generation,")
    assert said[0] == "Saved chart.csv."
    assert not said[1].startswith("Saved")
    window.commands.run("save_chart")
    settle(window)
    assert type(QApplication.activeModalWidget()).__name__ == "ExportDialog"
    QApplication.activeModalWidget().reject()


def test_the_first_chart_opens_on_a_tall_window_unless_it_was_folded(open_window):
    def opens(height):
        window = open_window(size=(1500, height))
        offer_first_chart(window.context, window.drawer)
        settle(window)
        return window if window.drawer.current else None

    assert not opens(720)
    window = opens(1000)
    push(window, window.drawer, "Hide")
    assert not opens(1000)


def test_start_up_loads_no_charts_and_no_exporters():
    late = {"pyqtgraph", "nvexplorer.drawing.charts", "nvexplorer.export.options"}
    check = f"import sys, nvexplorer.ui.app; sys.exit(len({late} & sys.modules.keys()))"
    assert subprocess.run([sys.executable, "-c", check], check=False).returncode == 0


def compare(window):
    push(window, window, "Compare")
    return window.findChild(CompareWindow)


def test_compare_races_two_to_four_systems(open_window):
    window = open_window("dgx-h100")
    race = compare(window)
    assert [document.title for document in race.documents] == ["DGX A100", "DGX H100"]
    assert race.clock.duration_s == race.race.racers[0].time_s
    push(window, race, "+ Machine")
    choose(control(race, "Machine 3"), "DGX-2")
    push(window, race, "+ Machine")
    assert [racer.gpus for racer in race.race.racers][:3] == [8, 8, 16]
    assert len(race.view.page.panels) == 4
    push(window, race, "Remove machine 4")
    QTest.keyClick(control(race, "Same number of GPUs"), Qt.Key.Key_Space)
    settle(window)
    assert [racer.gpus for racer in race.race.racers] == [8, 8, 8]
    push(window, race, "Add slide")
    assert len(window.context.workspace.document.slides[-1].live.rivals) == 2
    choose(control(race, "Algorithm"), "NVLS")
    settle(window)
    assert race.message.text().startswith("On DGX A100")
    push(window, race, "Close")


def test_compare_starts_with_before_and_after_an_edit(open_window):
    window = open_window("dgx-a100")
    press(window, "I")
    fail_a_link(window)
    race = compare(window)
    assert [document.title for document in race.documents] == ["DGX A100, before", "DGX A100, edited"]
    assert race.race.speed_up(race.race.racers[0]) == pytest.approx(12 / 11)
    QTest.keyClick(control(race, "Playhead"), Qt.Key.Key_End)
    assert race.clock.share > 0.99
    race.reject()


def test_compare_opens_a_file_and_refuses_a_bad_one(open_window, tmp_path, monkeypatch):
    window = open_window("dgx-h100")
    race = compare(window)
    (tmp_path / "mine.txt").write_text(matrix(load_system("dgx1-v100").topology))
    (tmp_path / "junk.txt").write_text("not a machine")
    for name, racers in (("mine.txt", 2), ("junk.txt", 0)):
        monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_, name=name: (str(tmp_path / name), ""))
        choose(control(race, "Machine 1"), "Open a file")
        settle(window)
        assert control(race, "Machine 1").currentText() == name
        assert (len(race.documents), race.message.isVisible()) == (racers, not racers)
    race.reject()
