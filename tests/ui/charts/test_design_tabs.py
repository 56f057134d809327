import pytest
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QDialog

from nvexplorer.document import edits
from nvexplorer.document.edits import variants
from nvexplorer.document.files.reading import parse_document
from nvexplorer.document.files.systems import load_system
from nvexplorer.document.files.writing import dump_document
from nvexplorer.drawing.charts import chart_of
from nvexplorer.hardware.faults import has_faults
from nvexplorer.ui.charts import designs
from tests.ui.driving import LEFT, control, settle, shown_text


def opened(window, command):
    window.commands.run(command)
    for _ in range(2):  # a run, then its chart
        settle(window)
    return window.drawer.current


def click_row(window, tab, row):
    QTest.mouseClick(tab.table.viewport(), LEFT, pos=tab.table.visualRect(tab.table.rows.index(row, 0)).center())
    settle(window)


def test_a_click_applies_a_failure(open_window):
    window = open_window("dgx-h100")
    click_row(window, opened(window, "chart_failures"), 1)
    assert [device.id for device in window.context.workspace.document.topology.devices if device.down] == ["nvswitch1"]


def test_a_price_is_typed_and_a_bad_one_is_kept_to_mend(open_window):
    window = open_window("dgx-h100")
    tab = opened(window, "chart_materials")
    click_row(window, tab, 0)
    form = tab.findChild(QDialog)
    QTest.keyClicks(control(form, "Unit price"), "25x")
    QTest.mouseClick(control(form, "Set"), LEFT)
    assert "is not a number" in " ".join(shown_text(form))
    QTest.keyClick(control(form, "Unit price"), "\b")
    QTest.mouseClick(control(form, "Set"), LEFT)
    settle(window)
    assert "cost ≥ 200" in tab.chart.extent


def test_a_variant_outlives_its_machine_and_goes_on_a_slide(open_window):
    window = open_window("dgx-h100")
    workspace, tab = window.context.workspace, opened(window, "chart_variants")
    QTest.mouseClick(control(tab, "Keep as a variant…"), LEFT)
    QTest.mouseClick(control(tab.findChild(QDialog), "Keep"), LEFT)
    workspace.swap_machine("Open", load_system("dgx-a100"))
    control(tab, "Add workload").menu().actions()[-1].trigger()
    settle(window)
    QTest.mouseClick(control(tab, "Add slide"), LEFT)
    (slide,) = parse_document(dump_document(workspace.document)).slides
    header, *rows = chart_of(slide.live.machine, slide.live.chart).rows()
    assert header[2:4] == ["All-reduce 1 GiB (s)", "All-to-all 1 GiB (s)"]
    assert [row[0] for row in rows] == ["DGX H100", "DGX A100 (open)"]


@pytest.mark.parametrize(("answer", "kept", "faults"), [(True, 3, False), (False, 2, False), (None, 2, True)])
def test_opening_a_variant_offers_to_keep_a_design_that_is_none(open_window, monkeypatch, answer, kept, faults):
    first = variants.keep_variant(load_system("dgx-h100"), "First")
    window = open_window(variants.keep_unnamed(edits.fail(first, ["gpu0"])))
    workspace, tab, asked = window.context.workspace, opened(window, "chart_variants"), []
    monkeypatch.setattr(designs, "ask", lambda *question: asked.append(question) or answer)

    def open_first():
        tab.pick("First", "First")
        menu = QApplication.activePopupWidget()
        QTest.mouseClick(menu, LEFT, pos=menu.actionGeometry(menu.actions()[0]).center())

    open_first()
    assert not asked
    workspace.edit("Fail", lambda document: edits.fail(document, ["gpu1"]))
    open_first()
    assert (len(asked), len(workspace.document.variants)) == (1, kept)
    assert has_faults(workspace.document.topology) == faults
