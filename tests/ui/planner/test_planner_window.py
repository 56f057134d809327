"""The planner's window, driven by the mouse and the keyboard."""

import json
import threading
from dataclasses import replace

import pytest
from PySide6.QtCore import QMimeData, QPoint, QPointF, Qt, QUrl
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QFileDialog, QLabel, QMessageBox, QWidget

from nvexplorer.document import edits
from nvexplorer.document.files.systems import load_system
from nvexplorer.document.look import Look
from nvexplorer.document.model import Document
from nvexplorer.document.planning.choice import PlanChart, PlanChoice
from nvexplorer.document.planning.models import presets
from nvexplorer.document.planning.workload import Layout, Recompute, Workload
from nvexplorer.document.slides import Live, Slide
from nvexplorer.support.progress import report
from nvexplorer.ui.planner import window as planner_module
from nvexplorer.ui.planner.window import PlannerWindow
from tests.ui.driving import LEFT, choose, control, press, settle
from tests.ui.drops import drop_on
from tests.ui.present.test_presenting import Stage
from tests.ui.slides.editing import Editing


def rest(window):
    """A picture is asked for only once the plan has come, and is then laid out and painted."""
    for _ in range(5):
        settle(window)


@pytest.fixture
def planner(open_window):
    def planner(source="dgx-h100", size=(1366, 740)):
        window = open_window(source, size)
        press(window, "Ctrl+Shift+L")
        panel = window.findChild(PlannerWindow)
        panel.watch.clock.play(False)
        rest(window)
        return window, panel

    return planner


def said(widget):
    return " | ".join(label.text() for label in widget.findChildren(QLabel) if label.isVisible())


def push(window, name):
    QTest.mouseClick(control(window.findChild(PlannerWindow), name), LEFT)
    rest(window)


def pick(window, name, text):
    choose(control(window.findChild(PlannerWindow), name), text)
    rest(window)


def type_in(window, name, text):
    field = control(window.findChild(PlannerWindow), name)
    field.setFocus()
    field.selectAll()
    QTest.keyClicks(field, text)
    QTest.keyClick(field, Qt.Key.Key_Return)
    rest(window)


def test_it_opens_on_the_worked_example_and_follows_its_inputs(planner):
    window, panel = planner()
    assert "Fits: 17.9 GB of 85.5 GB per GPU" in said(panel)
    assert "Likely" in said(panel)
    push(window, "Efficiency and more")
    type_in(window, "Compute efficiency", "60")
    assert "Likely" not in said(panel)
    before_s = panel.plan.value.step.compute_s
    type_in(window, "Compute efficiency", "30")
    assert panel.plan.value.step.compute_s == pytest.approx(2 * before_s)
    pick(window, "Model", "Llama-3 405B")
    assert "Does not fit" in said(panel)
    pick(window, "Precision", "FP8")
    assert "Fits" in said(panel)


def test_it_follows_the_machine(planner):
    window, panel = planner()
    healthy = panel.plan.value.tp_efficiency
    window.context.workspace.edit("Fail", lambda document: edits.fail(document, ["nvswitch0"]))
    rest(window)
    assert panel.plan.value.tp_efficiency < healthy
    assert "Compared with the machine before the last edit: +" in said(panel)
    window.context.workspace.undo()
    window.files.open_system("hgx-h100-4")
    rest(window)
    assert panel.plan.value.layout == Layout(4)


def test_an_impossible_layout_is_named_and_the_list_leads_out(planner):
    window, panel = planner()
    type_in(window, "PP", "2")
    assert "16 ranks, but this machine has 8 GPUs" in said(panel)
    assert not control(panel, "Add slide").isEnabled()
    push(window, "Layouts")
    second = panel.layouts.visualItemRect(panel.layouts.topLevelItem(1))
    QTest.mouseClick(panel.layouts.viewport(), LEFT, pos=second.center())
    rest(window)
    assert panel.plan.value.layout == Layout(4)


def test_a_click_on_the_curve_picks_its_degree(planner):
    window, panel = planner()
    push(window, "Scaling")
    assert list(panel.plot.chart.lines[0].xs) == [1, 2, 4, 8, 16, 32, 64]
    frame = panel.plot.frame
    QTest.mouseClick(panel.plot.viewport(), LEFT, pos=QPoint(round(float(frame.x_px(2))), round(frame.plot.y)))
    rest(window)
    assert panel.plan.value.layout == Layout(2)


def on_a_pipeline(planner):
    """Two nodes, a stage on each."""
    window, panel = planner()
    type_in(window, "PP", "2")
    push(window, "Add nodes until it fits")
    return window, panel


def lit(panel):
    return sorted(int(gpu[3:]) for gpu in panel.watch.view.raster.panels[0].diagram.overlay.computing)


def point_on(view, x, y):
    return QPoint(*map(round, view.camera().point(x, y)))


def test_scrubbing_the_timeline_drives_the_diagram(planner):
    window, panel = on_a_pipeline(planner)
    view = panel.watch.view
    (track,) = view.page.tracks
    early, late = (point_on(view, track.left + share * track.width, track.top + 5) for share in (0.02, 0.54))
    panel.watch.clock.play()
    QTest.mousePress(view, LEFT, pos=early)
    rest(window)
    assert (lit(panel), panel.watch.clock.playing) == (list(range(8)), False)
    QTest.mouseMove(view, late)
    QTest.mouseRelease(view, LEFT, pos=late)
    rest(window)
    assert lit(panel) == list(range(8, 16))
    assert view.tip_at(QPointF(early)).startswith("Stage 1, forward pass of micro-batch 1\nCompute")
    assert view.tip_at(QPointF(late)).startswith("Idle")
    QTest.keyClick(view, Qt.Key.Key_Home)
    QTest.keyClick(view, Qt.Key.Key_Right)
    assert panel.watch.clock.share == pytest.approx(0.01)
    QTest.keyClick(view, Qt.Key.Key_Space)
    assert panel.watch.clock.playing


def test_the_user_chooses_the_groups_that_colour_the_gpus(planner):
    window, panel = on_a_pipeline(planner)
    assert "TP stays inside a domain; PP leaves it." in said(panel)

    def colours():
        series = panel.watch.view.page.panels[0].overlay.device_series
        return [series[f"gpu{index}"] for index in range(16)]

    assert colours() == [0] * 8 + [1] * 8
    QTest.mouseClick(control(panel.watch, "PP"), LEFT)
    rest(window)
    assert colours() == [*range(8)] * 2


def test_a_slowed_nic_is_one_undoable_step_and_a_click_repairs_it(planner):
    window, panel = on_a_pipeline(planner)
    workspace, view = window.context.workspace, panel.watch.view
    before = workspace.document
    pick(window, "Slow a NIC", "NIC 3")
    assert panel.picture.value.steps[0].slowed_gpus == {"gpu3", "gpu11"}
    workspace.undo()
    assert workspace.document == before
    workspace.redo()
    rest(window)
    box = next(boxes["nic3"] for boxes in view.raster.panels[0].diagram.boxes if "nic3" in boxes)
    QTest.mouseClick(view, LEFT, pos=point_on(view, *box.centre))
    rest(window)
    assert not panel.picture.value.steps[0].slowed_gpus


def test_a_race_becomes_a_slide_that_leads_back_to_it(planner):
    window, panel = on_a_pipeline(planner)
    pick(window, "Race against", "GB200 NVL72")
    assert "GB200 NVL72 is" in said(panel)
    push(window, "Add slide")
    (slide,) = window.context.workspace.document.slides
    assert (slide.live.plan.layout, slide.live.rivals[0].title) == (Layout(8, pp=2), "GB200 NVL72")
    pick(window, "Race against", "No race")
    type_in(window, "Batch", "4")
    push(window, "Memory")
    push(window, "Close")
    Editing(window).show().double_click("diagram")
    rest(window)
    assert panel.isVisible()
    assert (panel.choice, control(panel, "Batch").value()) == (slide.live.plan, 1)
    assert len(panel.watch.view.page.tracks) == 2


def test_a_speaker_slows_a_nic_on_the_slide_of_a_step(open_window):
    machine = edits.make_cluster(load_system("dgx-h100"), 2)
    slide = Slide.of(Live(machine, Look(moment=0.1), plan=PlanChoice(Workload(presets()["llama3-8b"]), Layout(16))))
    stage = Stage(open_window(replace(machine, slides=(slide,))))
    QTest.mouseMove(stage.view, at := stage.at("nic3"))
    stage.view.look_under_pointer()
    stage.settle()
    stage.view.grab()  # paints the tip
    for button, is_slow in ((LEFT, True), (Qt.MouseButton.RightButton, False)):
        QTest.mouseClick(stage.view, button, pos=at)
        stage.settle()
        assert bool(stage.view.page.steps[0].slowed_gpus) is is_slow
        at = stage.at("nic3")
    stage.shown.end()


def test_a_made_machine_leaves_the_document_alone_until_it_is_changed(planner):
    window, panel = planner(Document())
    assert "0 GPUs" in said(panel)
    pick(window, "Machine", "H200 NVL")
    assert "no NVSwitch" in said(panel)
    pick(window, "Link", "Bridge")
    assert "TP 8 leaves the NVLink domain of 2 GPUs" in said(panel)
    assert not window.context.workspace.document.topology.gpus
    panel.watch.view.links_clicked.emit([0])
    rest(window)
    assert window.context.workspace.document.topology.links[0].degraded
    assert control(panel, "Machine").currentText() == "Open machine"


def test_ep_appears_for_experts_and_brings_its_replicas(planner):
    window, panel = planner()
    pick(window, "Model", "Mixtral")
    pick(window, "TP", "TP 2")
    pick(window, "EP", "EP 8")
    assert panel.plan.value.layout == Layout(2, dp=4, ep=8)
    pick(window, "Model", "Llama-3 8B")
    assert panel.plan.value.layout == Layout(2, dp=4)


def test_the_choices_of_training_appear_with_it(planner):
    window, panel = planner()
    assert "Sharding" not in [child.accessibleName() for child in panel.findChildren(QWidget) if child.isVisible()]
    pick(window, "Mode", "Training")
    pick(window, "TP", "TP 2")
    for name in ("PP", "CP", "VP"):
        type_in(window, name, "2")
    pick(window, "Sharding", "FSDP")
    pick(window, "Recompute", "Recompute attention")
    assert panel.plan.value.layout == Layout(2, 2, cp=2, vp=2, fsdp=True, recompute=Recompute.ATTENTION)
    pick(window, "Mode", "Prefill")
    assert panel.plan.value.layout == Layout(2, 2, cp=2)


def test_a_config_is_opened_and_a_bad_one_changes_nothing(planner, tmp_path, monkeypatch):
    window, panel = planner()
    path = tmp_path / "tiny & co.json"
    monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_: (str(path), ""))
    config = {"n_layer": 12, "n_head": 12, "vocab_size": 50257, "n_inner": 3072}
    path.write_text(json.dumps({**config, "n_embd": 768}))
    pick(window, "Model", "Open config")
    assert (panel.plan.value.workload.model.hidden, panel.plan.value.layout) == (768, Layout(6))
    assert "has not been checked" in said(panel)
    path.write_text(json.dumps(config))
    pick(window, "Model", "Open config")
    assert "no hidden size" in window.findChild(QMessageBox).text()
    assert control(panel, "Model").currentText() == "tiny & co"


def test_a_config_dropped_on_the_panel_is_a_model(planner, tmp_path):
    window, panel = planner()
    path = tmp_path / "dropped.json"
    path.write_text(json.dumps({"model_type": "gpt2", "n_embd": 64, "n_layer": 2, "n_head": 8, "vocab_size": 9}))
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(path)])
    drop_on(panel, data, (5, 5))
    rest(window)
    assert panel.plan.value.workload.model.name == "dropped"


def test_a_search_runs_off_the_window_s_thread_and_can_be_cancelled(planner, qtbot, monkeypatch):
    def endless(*_):
        assert threading.current_thread() is not threading.main_thread()
        while not threading.Event().wait(0.01):
            report("Searching")

    monkeypatch.setattr(planner_module, "rank_layouts", endless)
    window, panel = planner()
    QTest.mouseClick(control(panel, "Layouts"), LEFT)
    qtbot.waitUntil(lambda: "Searching" in said(panel).split(" | "))
    push(window, "Cancel")
    assert "Stopped" in said(panel)


def test_every_page_is_within_reach_in_a_small_window(planner):
    window, panel = planner(size=(1280, 720))
    assert (window.size().toTuple(), panel.size().toTuple()) == ((1280, 720), (1280, 720))
    assert "TP efficiency" in said(panel)
    assert panel.watch.view.width() * panel.watch.view.height() > 0.55 * 1280 * 720
    for chart in PlanChart:
        push(window, chart.capitalize())
        push(window, "Add slide")
    assert [slide.live.plan.chart for slide in window.context.workspace.document.slides] == list(PlanChart)
    push(window, "Details")
    assert "Compute is an estimate" in said(panel)
