from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from nvexplorer.api import Job, Traffic
from nvexplorer.document import edits
from tests.ui.driving import control, settle


def test_several_predecessors_are_shown_and_survive_other_edits(open_window):
    window = open_window("hgx-a100-4")
    workspace = window.context.workspace
    jobs = Job(name="Left"), Job(name="Right"), Job(after=(0, 1))
    workspace.edit("Set jobs", partial(edits.set_traffic, traffic=Traffic(jobs=jobs)))
    workspace.choose_job(2)
    window.sidebar.open_tab("Jobs")
    settle(window)
    assert control(window.jobs, "After").currentText() == "Left and Right"
    QTest.keyClick(control(window.jobs, "Protocol"), Qt.Key.Key_Down)
    settle(window)
    assert (workspace.job.protocol, workspace.job.after) == ("ll", (0, 1))
