"""The Help menu."""

import tomllib

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QWidget

from nvexplorer.support.bundled import RESOURCES
from nvexplorer.ui.canvas.hint import Hint
from nvexplorer.ui.kit.commands import Commands
from nvexplorer.ui.kit.messages import tell
from nvexplorer.ui.kit.picker import Picker
from nvexplorer.ui.kit.widgets import LayoutItem, button, column, heading, label, row, scrolling, table

_GESTURES = (
    ("Select", "Click, Shift-click, or drag a box"),
    ("Move", "Drag; Shift keeps to one axis, Alt ignores the grid"),
    ("Nudge", "Arrow keys; finer with Shift"),
    ("Link two devices", "Drag from a handle on one's edge to the other"),
    ("Pan", "Space-drag, middle-drag, right-drag or two fingers"),
    ("Zoom", "Wheel or pinch"),
    ("Open a tray or a node", "Double-click"),
    ("Turn the physical view", "Drag"),
    ("Play or pause", "Space"),
)
_ABOUT = (
    "An explorer of GPU interconnects. Its times are a model's predictions, not measurements.\n\n"
    "It is not affiliated with NVIDIA, or endorsed by it. Product names are their owners' trademarks."
)


def add_help_commands(commands: Commands, hint: Hint) -> None:
    window = commands.window

    def search() -> None:
        commands.refresh()
        usable = [command for command in commands.all.values() if command.action.isEnabled()]
        entries = [(f"{commands.title(c.menu)} › {c.action.text()}    {c.keys}", c.action.trigger) for c in usable]
        Picker(window, "Search the commands", entries)

    def shortcuts() -> None:
        items: list[LayoutItem] = [heading("On the canvas"), table(_GESTURES)]
        for menu in commands.top_menus:
            rows = [
                (command.text, command.keys)
                for command in commands.all.values()
                if command.keys and command.menu.split("/")[0] == menu
            ]
            items += [8, heading(commands.title(menu)), table(rows)] if rows else []
        _show_page(window, "Shortcuts", items)

    def about() -> None:
        from importlib.metadata import version  # slow to import

        tell(window, f"nvexplorer {version('nvexplorer')}", _ABOUT)

    def glossary() -> None:
        terms = tomllib.loads((RESOURCES / "glossary.toml").read_text("utf-8")).items()
        _show_page(
            window,
            "Glossary",
            [column(label(term, weight=650), label(text, "dim", wraps=True), gap=3) for term, text in terms],
        )

    commands.add("help", "search_commands", "Search Commands…", search, "Ctrl+K", "Ctrl+Shift+P")
    commands.add("help", "shortcuts", "Shortcuts", shortcuts, "Ctrl+/")
    commands.add("help", "glossary", "Glossary", glossary, "F1")
    commands.add("help", "hints", "Things to Try", hint.bring_back)
    commands.add("help", "about", "About nvexplorer", about)


def _show_page(parent: QWidget, title: str, items: list[LayoutItem]) -> None:
    dialog = QDialog(parent)
    dialog.setWindowTitle(title)
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    page = scrolling(label(title, weight=700, size_px=20), *items, margins=(26, 22, 26, 14), gap=13)
    page.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
    dialog.setLayout(column(page, row(None, button("Close", dialog.accept), margins=(0, 0, 18, 14))))
    dialog.resize(600, min(720, parent.height() - 60))
    dialog.show()
