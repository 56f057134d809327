"""The result panel while the engine runs, and just after an edit."""

from PySide6.QtCore import QEvent, QPoint
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton

from nvexplorer.document import edits
from nvexplorer.engine.traffic import Collective, Job
from nvexplorer.ui.state.workspace import Selection
from nvexplorer.ui.traffic.result import HighlightCard
from tests.ui.driving import LEFT, control, settle, shown_text


def test_a_long_run_shows_progress_can_be_cancelled_and_does_not_hold_up_closing(open_window, qtbot):
    window = open_window("gb200-superpod")
    workspace, simulation = window.context.workspace, window.context.simulation
    workspace.edit("Skew", lambda d: edits.set_job(d, 0, Job(Collective.ALLTOALL, skew=1.0)))
    # Not `waitSignal`: a signal that is still queued from the worker would reach its deleted loop.
    qtbot.waitUntil(lambda: "Working…" not in shown_text(window.details.result), timeout=30_000)
    QTest.mouseClick(control(window.details.result, "Cancel"), LEFT)
    assert (simulation.worker.busy, simulation.outcome) == (False, None)
    workspace.edit("Skew", lambda d: edits.set_job(d, 0, Job(Collective.ALLTOALL, skew=2.0)))
    assert simulation.worker.busy
    assert window.close()
    assert simulation.outcome is None


def test_a_card_from_before_an_edit_highlights_nothing(open_window):
    window = open_window("hgx-a100-4")
    card, display = window.details.result.findChildren(HighlightCard)[-1], window.context.display
    card.event(QEvent(QEvent.Type.Enter))
    assert display.focus.links
    window.context.workspace.select(Selection(("gpu0",)))
    window.commands.run("delete")
    card.event(QEvent(QEvent.Type.Enter))
    assert not display.focus


def test_why_is_one_line_until_its_detail_is_opened_and_warns_only_of_a_fault(open_window):
    window = open_window("dgx1-p100")
    card = window.details.result.findChildren(HighlightCard)[-1]
    assert shown_text(card) == ["Why", "NVLink sets the pace: each GPU has 80 GB/s each way."]
    assert card.property("role") == "card"
    QTest.mouseClick(card.findChild(QAbstractButton), LEFT)
    assert shown_text(card)[2].startswith("The most work falls on the 16 NVLink 1 links")
    window.context.workspace.edit("Fail", lambda document: edits.fail(document, links=[0]))
    settle(window)
    card = window.details.result.findChildren(HighlightCard)[-1]
    assert (card.property("role"), len(shown_text(card))) == ("why", 4)  # the detail stays open


def test_the_error_to_expect_is_shown_and_withdrawn_when_sharp_is_turned_on(open_window):
    window = open_window("h100-superpod")
    before = window.context.simulation.result
    assert f"Such predictions are {before.trust.label}" in shown_text(window.details.result)
    window.sidebar.open_tab("Jobs")
    settle(window)
    box = control(window.jobs, "InfiniBand SHARP")
    QTest.mouseClick(box, LEFT, pos=QPoint(8, box.height() // 2))
    settle(window)
    assert window.context.simulation.result.time_s < 0.8 * before.time_s
    assert "Such predictions are not checked against measurements" in shown_text(window.details.result)
