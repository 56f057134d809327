"""Settings that outlive a window."""

from pathlib import Path

from PySide6.QtCore import QObject, QSettings, Signal

from nvexplorer.document.model import Document
from nvexplorer.drawing.graphics.style import Style
from nvexplorer.drawing.graphics.theme import Theme, theme_for, themes
from nvexplorer.painting.fonts import style_for

_LEAST_TEXT_PX = 10.0
_MOST_RECENT = 10


class Preferences(QObject):
    changed = Signal()

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.store = QSettings(QSettings.Format.IniFormat, QSettings.Scope.UserScope, "nvexplorer", "nvexplorer")
        self._read()

    def set(self, key: str, value: object) -> None:
        self.store.setValue(key, value)
        self._read()
        self.changed.emit()

    def flag(self, key: str, default: bool = False) -> bool:
        return bool(self.store.value(key, default, bool))

    @property
    def theme(self) -> Theme:
        return self.style.theme

    def slide_style(self, document: Document) -> Style:
        """Slides and exports take the document's brand, if it has one. The window keeps its own theme."""
        return style_for(theme_for(document.brand, self.theme))

    @property
    def recent_files(self) -> list[Path]:
        stored = self.store.value("recent_files", [], list)
        return [Path(str(name)) for name in stored] if isinstance(stored, list) else []

    def remember_file(self, path: Path) -> None:
        self.store.setValue(
            "recent_files", list(map(str, dict.fromkeys([path.resolve(), *self.recent_files])))[:_MOST_RECENT]
        )

    def _read(self) -> None:
        name = str(self.store.value("theme", "dark"))
        self.theme_name = name if name in themes() else "dark"
        self.style: Style = style_for(self.theme_name, _LEAST_TEXT_PX)
        self.reduced_motion = self.flag("reduced_motion")
