"""The strip beside the canvas: its tools, the wiring and fault commands, and undo."""

import tomllib
from collections.abc import Callable
from functools import cache, partial

from PySide6.QtCore import QByteArray, QPoint, QPointF, Qt
from PySide6.QtGui import QImage, QPainter, QPaintEvent
from PySide6.QtWidgets import QFrame, QPushButton

from nvexplorer.document.model import AnnotationKind
from nvexplorer.support.bundled import RESOURCES
from nvexplorer.ui.canvas.canvas import LINKING, Canvas
from nvexplorer.ui.kit.commands import Commands
from nvexplorer.ui.kit.drafts import commit_drafts
from nvexplorer.ui.kit.widgets import column, named, with_role
from nvexplorer.ui.state.preferences import Preferences

_BUTTON_PX, _ICON_PX, _GAP_PX = 32, 20, 12
_MENU_MARK = '<path d="M24 19.5V24h-4.5z" stroke="none" fill="currentColor"/>'
# Each mode's icon, name and tip, and the command whose key the tip gives.
_MODES = {
    "": ("select", "Select", "Select and move", "escape"),
    LINKING: ("link", "Link", "Draw links: drag from one device to another", "draw_links"),
    AnnotationKind.CALLOUT: ("callout", "Callout", "Callout: click a device, link or group", "add_callout"),
    AnnotationKind.NOTE: ("note", "Note", "Note: click where the text goes", "add_note"),
    AnnotationKind.ARROW: ("arrow", "Arrow", "Arrow: drag from its tail to its head", "add_arrow"),
    AnnotationKind.HIGHLIGHT: ("highlight", "Highlight", "Highlight: drag a box", "add_highlight"),
}


class Toolbar(QFrame):
    def __init__(self, canvas: Canvas, commands: Commands) -> None:
        super().__init__()
        self._canvas, self._commands = canvas, commands
        self._modes = {
            mode: self._tool(icon, name, f"{tip} ({commands.all[command].keys})", partial(self._toggle, mode))
            for mode, (icon, name, tip, command) in _MODES.items()
        }
        select, link, *annotations = self._modes.values()
        wire = self._menu("wire", "Wire", "Wire the selected devices: mesh, ring, torus, switches", "machine/wire")
        faults = self._menu("fault", "Faults", "Fail, degrade or repair the selection", "machine/faults")
        wiring = link, wire, self._command("cluster", "make_cluster"), faults
        history = self._command("undo", "undo"), self._command("redo", "redo")
        self.setLayout(
            column(select, *wiring, _GAP_PX, *annotations, _GAP_PX, *history, None, gap=2, margins=(5, 6, 5, 0))
        )
        with_role(self, "panel").setFixedWidth(_BUTTON_PX + 10)
        canvas.mode_changed.connect(self._show_mode)
        self._show_mode()

    def _tool(self, icon: str, name: str, tip: str, run: Callable[[], object], has_menu: bool = False) -> "_Tool":
        tool = named(_Tool(icon, has_menu, self._canvas.context.preferences), name, tip)
        tool.clicked.connect(lambda: run() if commit_drafts(self) else self._show_mode())
        return tool

    def _command(self, icon: str, command_id: str) -> "_Tool":
        command = self._commands.all[command_id]
        name = command.text.rstrip("…")
        tool = self._tool(icon, name, "", command.action.trigger)

        def follow() -> None:
            tool.setEnabled(command.action.isEnabled())
            named(tool, name, command.action.text().rstrip("…") + (f" ({command.keys})" if command.keys else ""))

        command.action.changed.connect(follow)
        follow()
        return tool

    def _menu(self, icon: str, name: str, tip: str, path: str) -> "_Tool":
        def show() -> None:
            self._commands.refresh()
            self._commands.menu(path).popup(tool.mapToGlobal(QPoint(tool.width() + 2, 0)))

        tool = self._tool(icon, name, tip, show, has_menu=True)
        return tool

    def _toggle(self, mode: str) -> None:
        self._canvas.set_mode("" if self._canvas.mode == mode else mode)

    def _show_mode(self) -> None:
        for mode, tool in self._modes.items():
            tool.setCheckable(True)
            tool.setChecked(mode == self._canvas.mode)


class _Tool(QPushButton):
    def __init__(self, icon: str, has_menu: bool, preferences: Preferences) -> None:
        super().__init__()
        self._icon, self._has_menu, self._preferences = icon, has_menu, preferences
        self.setFixedSize(_BUTTON_PX, _BUTTON_PX)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)  # a click leaves the keyboard with the canvas
        with_role(self, "tool")

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        theme = self._preferences.theme
        colour = theme.accent if self.isChecked() else theme.text if self.underMouse() else theme.dim
        with QPainter(self) as painter:
            painter.setOpacity(1 if self.isEnabled() else 0.35)
            painter.drawImage(QPointF(), _image(self._icon, self._has_menu, colour, self.devicePixelRatioF()))


@cache
def _paths() -> dict[str, str]:
    return tomllib.loads((RESOURCES / "icons" / "tools.toml").read_text("utf-8"))


@cache
def _image(icon: str, has_menu: bool, colour: str, density: float) -> QImage:
    side, corner = round(_BUTTON_PX * density), (_ICON_PX - _BUTTON_PX) / 2
    svg = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{side}" height="{side}" '
        f'viewBox="{corner} {corner} {_BUTTON_PX} {_BUTTON_PX}"><g color="{colour}" fill="none" stroke="{colour}" '
        f'stroke-width="1.4" stroke-linecap="round" stroke-linejoin="round"><path d="{_paths()[icon]}"/>'
        f"{_MENU_MARK * has_menu}</g></svg>"
    )
    image = QImage.fromData(QByteArray(svg.encode()))
    image.setDevicePixelRatio(density)
    return image
