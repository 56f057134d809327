"""An owner's way through the window: paste a machine, read its faults, paste a log, and write the ticket."""

import csv
import io
import sys
from dataclasses import replace

import pytest
from PySide6.QtCore import QCoreApplication, QEvent, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QTabBar

from nvexplorer.cli import main
from nvexplorer.document.files.systems import load_system
from nvexplorer.document.look import Layer
from nvexplorer.hardware.catalog import catalog
from nvexplorer.hardware.faults import apply_failure, cut_off_nvlink
from nvexplorer.importers.sources import open_data
from nvexplorer.ui import app
from nvexplorer.ui.diagnosis.paste_dialog import PasteDialog
from nvexplorer.ui.traffic.result import HighlightCard
from tests.importers.printers import listing, log, matrix, table
from tests.ui.driving import LEFT, choose, click, control, findings, press, settle, shown_text
from tests.ui.test_files import drop_file, message, typing, when_asked

GIB = 2**30
H100 = load_system("dgx-h100").topology
HEALTHY, GPU2_OFF = matrix(H100), matrix(cut_off_nvlink(H100, "gpu2"))
ONE_LINK_DOWN = listing("NVIDIA H200", 8, 18, "26.562", {(5, 17): "<inactive>"})


def all_reduce(busbw_gb_per_s, **machine):
    return log({size: size * 1.75 / busbw_gb_per_s / 1e3 for size in (4 * GIB, 8 * GIB)}, **machine)


def settle_all(window):
    """Findings start once the traffic is done, so one round is not enough."""
    settle(window)
    settle(window)


def paste(window, text):
    QApplication.clipboard().setText(text)
    window.canvas.setFocus()
    press(window, "Ctrl+V")
    settle_all(window)


def words(widget):
    return " ".join(shown_text(widget))


def gpu_model(window):
    return window.context.workspace.document.topology.device("gpu0").part


def push(parent, name):
    QTest.mouseClick(control(parent, name), LEFT)
    settle_all(parent.window())


def test_a_pasted_fault_opens_the_findings_is_marked_and_is_highlighted_by_its_card(open_window):
    window = open_window()
    paste(window, GPU2_OFF)
    display = window.context.display
    assert "GPU 2 is off the fabric" in words(window.details.diagnosis)
    assert "An all-reduce on 8 GPUs reaches" in words(window.details.diagnosis)
    assert window.details.title == "Findings"
    assert display.overlay.flagged == {"gpu2"}
    assert not window.isWindowModified()

    card = next(card for card in window.details.diagnosis.findChildren(HighlightCard) if card.isVisible())
    QCoreApplication.sendEvent(card, QEvent(QEvent.Type.Enter))
    assert sum(display.scene.topology.links[index].count for index in display.focus.links) == 18
    card.setFocus()
    QTest.keyClick(card, Qt.Key.Key_Return)
    assert window.details.title == "Findings"
    window.commands.run("restore")
    settle_all(window)
    assert "No fault shows" in words(window.details.diagnosis)
    assert not display.overlay.flagged
    assert window.isWindowModified()


def test_an_absent_link_gets_a_ghost_and_a_click_on_a_far_nic_brings_the_host_into_sight(open_window):
    window = open_window()
    paste(window, table("X NV3", "NV3 X"))
    assert "just 3 links, so some may be down" in words(window.details.diagnosis)
    paste(window, table("X NV3 NV4 NV4", "NV3 X NV4 NV4", "NV4 NV4 X NV4", "NV4 NV4 NV4 X"))
    assert window.context.display.overlay.missing == (("gpu0", "gpu1"),)
    paste(
        window, "GPU0 GPU1 GPU2 NIC0\nGPU0 X NV4 NV4 PIX\nGPU1 NV4 X NV4 SYS\nGPU2 NV4 NV4 X PIX\nNIC0 PIX SYS PIX X\n"
    )
    assert "No fault shows" in words(window.details.diagnosis)  # the NIC is slower than the way to it
    window.context.workspace.edit(
        "Slow the sockets", lambda now: replace(now, topology=apply_failure(now.topology, "cpu0:cpu1:10%"))
    )
    settle_all(window)
    assert "GPU 1 is far from any NIC" in words(window.details.diagnosis)
    assert Layer.HOST not in window.context.display.scene.layers
    QTest.mouseClick(
        next(card for card in window.details.diagnosis.findChildren(HighlightCard) if card.isVisible()), LEFT
    )
    assert Layer.HOST in window.context.display.scene.layers


def test_a_fault_made_on_a_built_in_system_is_priced_among_its_checks(open_window):
    window = open_window("hgx-a100-4")
    click(window, "gpu1")
    window.commands.run("cut_off_nvlink")
    settle_all(window)
    assert "An all-reduce on 4 GPUs reaches" in findings(window)


def test_an_assumption_is_changed_in_place_and_an_impossible_one_goes_back(open_window):
    window = open_window(open_data(HEALTHY))
    choose(control(window, "Assumed gpu"), "B200")
    settle_all(window)
    assert gpu_model(window) == "b200"
    choose(control(window, "Assumed gpu"), catalog().parts["v100"].name)
    settle_all(window)
    assert "6 ports" in window.stage.toast.text()
    assert control(window, "Assumed gpu").value == "b200"
    window.commands.run("assumptions")
    choose(control(window, "Assumed pcie"), "PCIe 4")
    settle_all(window)
    assert "pcie4" in {link.type for link in window.context.workspace.document.topology.links}


def test_a_listing_joins_the_open_import_until_it_is_undone(open_window):
    window = open_window(open_data(HEALTHY))
    paste(window, ONE_LINK_DOWN)
    assert (gpu_model(window), window.context.display.overlay.flagged) == ("h200", {"gpu5"})
    press(window, "Ctrl+Z")
    settle_all(window)
    assert (gpu_model(window), window.context.display.overlay.flagged) == ("h100", set())
    paste(window, listing("NVIDIA H200", 2, 18, "26.562"))
    assert "The listing has no GPU 2" in message(window)
    assert gpu_model(window) == "h100"


def test_a_listing_may_also_come_first(open_window):
    window = open_window()
    paste(window, ONE_LINK_DOWN)
    assert not window.context.workspace.document.topology.domains[0][1:]
    paste(window, HEALTHY)
    assert (gpu_model(window), window.context.display.overlay.flagged) == ("h200", {"gpu5"})


def test_the_best_gpus_are_selected_copied_and_run(open_window):
    window = open_window(open_data(GPU2_OFF))
    window.commands.run("best_gpus")
    count = control(window, "How many GPUs")
    count.selectAll()
    QTest.keyClicks(count, "7")
    QTest.keyClick(count, Qt.Key.Key_Return)
    settle_all(window)
    others = tuple(f"gpu{number}" for number in range(8) if number != 2)
    line = "CUDA_DEVICE_ORDER=PCI_BUS_ID CUDA_VISIBLE_DEVICES=0,1,3,4,5,6,7"
    assert window.context.workspace.selection.names == others
    push(window, f"Copy {line}")
    assert QApplication.clipboard().text() == line
    push(window, "Run the job on them")
    assert window.context.workspace.job.ranks == others


def test_the_dialog_keeps_refused_text_and_opens_it_once_mended(open_window):
    window = open_window()
    press(window, "Ctrl+Shift+V")
    dialog = window.findChild(PasteDialog)
    cut = table("X NV4", "NV4 X").rpartition("GPU1\t")[0]
    dialog.field.setPlainText(cut)
    QTest.mouseClick(control(dialog, "Open"), LEFT)
    assert "nvidia-smi topo -m" in dialog.complaint.text()
    assert dialog.field.toPlainText() == cut
    dialog.field.appendPlainText("GPU1 NV4 X 0-15")
    QTest.mouseClick(control(dialog, "Open"), LEFT)
    assert not dialog.isVisible()
    assert len(window.context.workspace.document.topology.gpus) == 2


def test_this_machine_says_plainly_that_there_is_no_nvidia_smi(open_window, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    window = open_window()
    window.commands.run("this_machine")
    assert "no nvidia-smi on this computer" in message(window)
    assert window.context.workspace.document.title == "DGX-1 P100"


def test_a_slow_log_gets_suspects_and_its_verdict_follows_edits(open_window):
    window = open_window(open_data(HEALTHY))
    paste(window, all_reduce(48) + all_reduce(470))
    tab = window.drawer.current
    assert "Slow by" in words(tab)
    assert "If a GPU is off the fabric" in words(tab)
    push(tab, "Copy nvidia-smi topo -m")
    assert QApplication.clipboard().text() == "nvidia-smi topo -m"
    measured, predicted = tab.plot.chart.lines
    assert measured.ys == pytest.approx([48e9, 48e9], rel=1e-3)
    assert all(low < y < high for y, low, high in zip(predicted.ys, *predicted.spread, strict=True))

    click(window, "gpu3")
    window.commands.run("cut_off_nvlink")
    settle_all(window)
    assert "Normal for this wiring" in words(tab)
    assert "includes the machine's faults" in words(tab)
    control(tab, "Show on the diagram").parentWidget().setFocus()
    topology = window.context.workspace.document.topology
    assert {topology.links[index].type for index in window.context.display.focus.links} == {"pcie5"}
    push(tab, "Show on the diagram")
    assert window.context.workspace.job.size_bytes == 8 * GIB

    choose(tab.runs, "All-reduce on 8 ranks · 470")
    settle_all(window)
    assert "ran on another machine" in words(tab)


def test_a_log_alone_opens_a_system_with_its_gpu_and_its_tab_goes_with_it(open_window, tmp_path):
    window = open_window()
    tabs = window.drawer.findChild(QTabBar)
    others = tabs.count()
    (tmp_path / "run.log").write_text(all_reduce(230, gpu="NVIDIA A100-SXM4-80GB"))
    drop_file(window, tmp_path / "run.log")
    settle_all(window)
    assert (gpu_model(window), window.context.workspace.path, tabs.count()) == ("a100", None, others + 1)
    assert "from the GPU's name" in words(window.drawer.current)
    push(window.drawer, "Close log")
    assert (window.drawer.current, tabs.count()) == (None, others)
    paste(window, all_reduce(230, gpu="Some New GPU"))
    assert "No verdict" in words(window.drawer.current)
    choose(control(window, "Measured on"), "on the open machine")
    settle_all(window)
    assert "Normal for this wiring" in words(window.drawer.current)


def test_a_log_names_a_guessed_gpu_and_a_run_on_two_hosts_can_be_shown(open_window):
    window = open_window(open_data(HEALTHY))
    paste(window, all_reduce(400, gpu="NVIDIA B200", hosts=2))
    assert gpu_model(window) == "b200"
    push(window.drawer, "Show on the diagram")
    assert len(window.context.simulation.result.job.ranks) == 16


def test_the_ticket_is_written_as_text_as_csv_and_as_a_picture_that_reopens(open_window, tmp_path):
    window = open_window()
    paste(window, GPU2_OFF + all_reduce(10))
    for name in ("ticket.txt", "ticket.svg"):
        when_asked(typing(tmp_path / name))
        push(window.drawer, "Report…")
        text = (tmp_path / name).read_text("utf-8")
        assert "All-reduce on 8 ranks: slow" in text
        assert "GPU 2 is off the fabric" in text
    assert open_data(text).topology.links == window.context.workspace.document.topology.links
    window.drawer.current.sharing.copy_csv()
    _, first, _ = csv.reader(io.StringIO(QApplication.clipboard().text()))
    size, measured, predicted, low, high = map(float, first)
    assert (size, measured) == pytest.approx((4 * GIB, 10), rel=1e-3)
    assert low < predicted < high


def test_the_command_line_opens_a_machine_and_a_log_from_standard_input(monkeypatch):
    opened = []
    monkeypatch.setattr("gc.disable", lambda: None)
    monkeypatch.setattr(app, "run", lambda *arguments: opened.extend(arguments) or 0)
    monkeypatch.setattr("nvexplorer.cli.window.require_qt", lambda window: None)
    monkeypatch.setattr(
        sys, "stdin", io.TextIOWrapper(io.BytesIO((HEALTHY + all_reduce(9, gpu="NVIDIA H200")).encode()))
    )
    assert main(["-"]) == 0
    document, path, runs, ran_here = opened[:4]
    assert (document.topology.device("gpu0").part, path, len(runs), ran_here) == ("h200", None, 1, True)


def test_a_second_log_shows_beside_the_first_and_both_are_saved(open_window, tmp_path):
    window = open_window(open_data(HEALTHY))
    paste(window, all_reduce(240))
    paste(window, all_reduce(480))
    tab = window.drawer.current
    assert "From 240 GB/s to 480 GB/s at 8 GiB: 2 times as fast" in words(tab)
    assert [line.name for line in tab.plot.chart.lines] == ["before", "after", "predicted"]
    assert window.files.save_to(tmp_path / "lab.nvx")
    choose(tab.others, "alone")
    settle_all(window)
    assert [line.name for line in tab.plot.chart.lines] == ["measured", "predicted"]
    window.commands.run("undo")
    settle_all(window)
    assert "Slow by" in words(window.drawer.current)

    again = open_window(open_data((tmp_path / "lab.nvx").read_bytes()))
    settle_all(again)
    assert "2 times as fast" in words(again.drawer.current)


def test_wrong_results_are_the_headline(open_window):
    window = open_window()
    paste(window, all_reduce(480).replace("0 OK", "1 FAILED"))
    assert "Wrong results" in words(window.drawer.current)
    assert not window.context.workspace.has_unsaved_work
