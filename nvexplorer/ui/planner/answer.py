"""One of the planner's results, worked out off the window's thread."""

from collections.abc import Callable
from typing import Generic, TypeVar

from PySide6.QtCore import QObject, Signal

from nvexplorer.ui.kit.worker import Worker

Value = TypeVar("Value")

_PATIENCE_S = 0.04  # waiting this long spares small machines a flash of old figures


class LatestAnswer(QObject, Generic[Value]):
    """`value` always answers the latest question. It is None while working, and after a `refusal`."""

    changed = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.worker = Worker(self)
        self.value: Value | None = None
        self.refusal = ""
        self._question: object = None

    def ask(self, question: object, work: Callable[[], Value]) -> None:
        """Nothing happens if `question` is the one asked last."""
        if question != self._question:
            self._question, self.value, self.refusal = question, None, ""
            self.worker.start(work, self._settle, lambda refusal: self._settle(None, refusal), _PATIENCE_S)

    def drop(self) -> None:
        """Give up unfinished work that nobody is looking at."""
        if self.worker.busy:
            self._question = None
            self.worker.cancel()

    def forget(self) -> None:
        """There is no question for now."""
        self._question, self.value, self.refusal = None, None, ""
        self.worker.cancel()

    def stop(self) -> None:
        if self.worker.busy:
            self.worker.cancel()
            self._settle(None, "Stopped. Change a setting to run again.")

    def _settle(self, value: Value | None, refusal: str = "") -> None:
        self.value, self.refusal = value, refusal
        self.changed.emit()
