"""Writes the report on the open machine and the chosen run."""

from dataclasses import dataclass
from pathlib import Path

from PySide6.QtWidgets import QWidget

from nvexplorer.document.files.storage import write_atomically
from nvexplorer.document.model import Document
from nvexplorer.drawing.charts.report import Report
from nvexplorer.drawing.graphics.style import LABEL_PX
from nvexplorer.drawing.graphics.theme import theme_for
from nvexplorer.drawing.page.page import Page
from nvexplorer.export.files import export
from nvexplorer.export.formats import Format
from nvexplorer.export.options import ExportOptions
from nvexplorer.painting.fonts import style_for
from nvexplorer.support.errors import InputError
from nvexplorer.ui.files import Files
from nvexplorer.ui.kit.waiting import run_with_progress
from nvexplorer.ui.state.context import Context

_ENDINGS = (".png", ".svg", ".pdf", ".txt")


@dataclass(frozen=True)
class _Subject:
    report: Report

    def page(self, options: ExportOptions) -> Page:
        return self.report.page(style_for(options.theme, LABEL_PX))

    def document(self) -> Document:
        return self.report.document.for_pictures


def export_report(parent: QWidget, context: Context, files: Files) -> None:
    """A picture, which reopens as the machine, or plain text if the name ends in `.txt`."""
    document, log, workspace = context.workspace.document, context.log, context.workspace
    run, ran_here, before = log.run, log.ran_here, log.before
    theme = theme_for(document.brand, context.preferences.theme)

    def write(path: Path) -> bool:
        if (ending := path.suffix.lower()) not in _ENDINGS:
            raise InputError(f"A report's name must end in {', '.join(_ENDINGS)}.")
        report = Report.of(document, run, ran_here, before)
        if ending == ".txt":
            write_atomically(path, report.text().encode())
        else:
            export([_Subject(report)], path, ExportOptions(Format.of(path), theme=theme))
        return True

    def save(path: Path) -> None:
        if run_with_progress(parent, "Making the report", lambda: write(path)):
            workspace.announced.emit(f"Saved {path.name}.")

    if path := files.ask_where("Export Report", f"Reports (*{' *'.join(_ENDINGS)})", "png"):
        workspace.attempt(lambda: save(path))
