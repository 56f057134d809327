"""The menu entries for the user's own machine, and the tab that comes and goes with a log."""

from dataclasses import replace
from functools import partial

from PySide6.QtWidgets import QWidget

from nvexplorer.document.measurements import Measurements
from nvexplorer.document.model import Document
from nvexplorer.ui.diagnosis.panel import ASSUMPTIONS, BEST_GPUS, DiagnosisPanel
from nvexplorer.ui.diagnosis.paste_dialog import PasteDialog
from nvexplorer.ui.files import Files
from nvexplorer.ui.kit.commands import Commands
from nvexplorer.ui.kit.drawer import Drawer
from nvexplorer.ui.state.context import Context

MEASURED, COPIES, NCCL = "Measured", "Copies", "NCCL"
_MEASURED_PX = 340  # room for the verdict and its first cause


def add_diagnosis_commands(
    commands: Commands, context: Context, files: Files, panel: DiagnosisPanel, drawer: Drawer
) -> None:
    workspace, log = context.workspace, context.log
    menu = commands.menu("file")
    before_save = menu.actions()[menu.actions().index(commands.all["save"].action) - 1]
    for action in (
        commands.add(
            "file",
            "paste_text",
            "Paste a Machine or a Log…",
            lambda: PasteDialog(commands.window, files),
            "Ctrl+Shift+V",
        ),
        commands.add("file", "this_machine", "This Machine", lambda: files.replace_with(_this_machine, "this machine")),
    ):
        menu.insertAction(before_save, action)

    def export_report() -> None:
        from nvexplorer.ui.diagnosis.reporting import export_report

        export_report(commands.window, context, files)

    add = partial(commands.add, "machine")
    commands.separate("machine")
    add("assumptions", "Assumptions", partial(panel.unfold, ASSUMPTIONS), enabled=lambda: workspace.document.survey)
    add(
        "best_gpus",
        "Best GPUs for a Job",
        partial(panel.unfold, BEST_GPUS),
        enabled=lambda: workspace.document.topology.gpus[1:],
    )
    commands.add(
        "file/export",
        "export_report",
        "Export Report…",
        export_report,
        enabled=lambda: workspace.document.topology.gpus,
    )
    add = partial(commands.add, "machine/measurements")
    commands.advise("machine/measurements", "First paste a log or a bandwidth test")
    add("measured_runs", "Measured Runs", partial(drawer.open_tab, MEASURED), enabled=lambda: log.runs)
    add("close_log", "Close Log", log.close, enabled=lambda: log.runs)

    def measured() -> QWidget:
        from nvexplorer.ui.diagnosis.measured import MeasuredTab  # pyqtgraph is slow to import

        return MeasuredTab(context, files)

    def follow_log() -> None:
        if not log.runs:
            drawer.remove(MEASURED)
        else:
            drawer.add(MEASURED, measured, _MEASURED_PX)
            drawer.open_tab(MEASURED)
        commands.refresh()

    log.opened.connect(follow_log)
    _add_reported_tabs(commands, context, drawer)


def _add_reported_tabs(commands: Commands, context: Context, drawer: Drawer) -> None:
    """Each tab is there while the document holds what it shows, and opens when that is new."""
    workspace = context.workspace
    shown: dict[str, object] = {COPIES: (), NCCL: None}

    def make(title: str) -> QWidget:
        from nvexplorer.ui.diagnosis.reported import CopiesTab, NcclTab

        return CopiesTab(context) if title == COPIES else NcclTab(context)

    def follow() -> None:
        measurements = workspace.document.measurements
        for title, held in ((NCCL, measurements.nccl), (COPIES, measurements.copies)):
            if held != shown[title]:
                shown[title] = held
                if held:
                    drawer.add(title, partial(make, title))
                    drawer.open_tab(title)
                else:
                    drawer.remove(title)

    def forget(document: Document) -> Document:
        return replace(document, measurements=Measurements())

    add = partial(commands.add, "machine/measurements")
    add(
        "measured_copies",
        "Measured Copies",
        partial(drawer.open_tab, COPIES),
        enabled=lambda: workspace.document.measurements.copies,
    )
    add(
        "nccl_log",
        "What NCCL Reports",
        partial(drawer.open_tab, NCCL),
        enabled=lambda: workspace.document.measurements.nccl,
    )
    add(
        "forget_measurements",
        "Forget Measurements",
        lambda: workspace.edit("Forget measurements", forget),
        enabled=lambda: workspace.document.measurements != Measurements(),
    )
    workspace.changed.connect(follow)
    follow()


def _this_machine() -> Document:
    from nvexplorer.importers.this_machine import this_machine

    return this_machine()
