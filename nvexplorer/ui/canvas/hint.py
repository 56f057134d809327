"""Three things to try, shown until they are dismissed."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFrame

from nvexplorer.ui.kit.widgets import button, column, label, row, with_role
from nvexplorer.ui.state.context import Context

_THINGS = (
    "Drag a GPU: its links follow.",
    "Right-click a link, and fail it.",
    "Open GB200 NVL72 under Systems.",
)


class Hint(QFrame):
    wanted = Signal()

    def __init__(self, context: Context) -> None:
        super().__init__()
        self._preferences, self._workspace = context.preferences, context.workspace
        title = row(label("Things to try", "accent", 650), None, button("Got it", self._dismiss, "chip"))
        self.setLayout(column(title, *(label(text, size_px=12) for text in _THINGS), gap=3, margins=(12, 5, 4, 10)))
        with_role(self, "card")
        if self._preferences.flag("hint_dismissed"):
            self.hide()
        self._workspace.changed.connect(self._make_way)
        context.log.opened.connect(self.hide)
        self._make_way()

    def bring_back(self) -> None:
        self.show()
        self.wanted.emit()

    def _make_way(self) -> None:
        """Someone who imports or builds a machine needs no hints."""
        document = self._workspace.document
        if document.survey or not document.topology.devices:
            self.hide()

    def _dismiss(self) -> None:
        self.hide()
        self._preferences.set("hint_dismissed", True)
