"""Work that the user waits for: it runs off the window's thread, shows progress if it lasts, and can be cancelled."""

import threading
from collections.abc import Callable
from typing import TypeVar

from PySide6.QtWidgets import QDialog, QProgressBar, QWidget

from nvexplorer.support.errors import InputError
from nvexplorer.support.progress import Cancelled
from nvexplorer.ui.kit.widgets import button, column, label, row
from nvexplorer.ui.kit.worker import Worker

Result = TypeVar("Result")

_PATIENCE_S = 0.3


def run_with_progress(parent: QWidget | None, title: str, work: Callable[[], Result]) -> Result | None:
    """What `work` returns, or None if it was cancelled. What it raises is raised here."""
    if threading.current_thread() is not threading.main_thread():  # part of work that is already waited for
        return work()
    dialog = QDialog(parent)
    dialog.setWindowTitle(title)
    worker = Worker(dialog)
    results: list[Result] = []
    errors: list[Exception] = []

    def guarded() -> None:
        try:
            results.append(work())
        except Exception as error:
            errors.append(error)

    worker.start(guarded, lambda _: dialog.accept(), patience_s=_PATIENCE_S)
    cancelled = False
    if worker.busy:
        stage, bar = label(f"{title}…"), QProgressBar(maximum=0, textVisible=False)

        def show(text: str, fraction: float) -> None:
            stage.setText(f"{text}…")
            bar.setMaximum(100)
            bar.setValue(round(100 * fraction))

        worker.progressed.connect(show)
        dialog.setLayout(
            column(stage, bar, row(None, button("Cancel", dialog.reject)), gap=14, margins=(22, 18, 22, 18))
        )
        dialog.setMinimumWidth(380)
        cancelled = not dialog.exec()
    worker.stop()
    dialog.deleteLater()
    if errors and not (cancelled and isinstance(errors[0], Cancelled | InputError)):
        raise errors[0]
    return results[0] if results and not cancelled else None
