"""The File menu."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QApplication

from nvexplorer.document.files.graphml import dump_graphml
from nvexplorer.document.files.storage import write_atomically
from nvexplorer.document.files.systems import systems
from nvexplorer.ui.canvas.canvas import Canvas
from nvexplorer.ui.export.commands import add_export_commands
from nvexplorer.ui.files import Files
from nvexplorer.ui.kit.commands import Commands, Standard


def add_file_commands(commands: Commands, canvas: Canvas, files: Files, new_window: Callable[[], object]) -> None:
    add, context = partial(commands.add, "file"), canvas.context
    add("new", "New", files.new, Standard.New)
    add("new_window", "New Window", new_window, "Ctrl+Shift+N")
    add("open", "Open…", files.choose, Standard.Open)
    recent = commands.menu("file/recent")
    for system in systems():
        commands.add("file/systems", f"open_system_{system.id}", system.name, partial(files.open_system, system.id))
    commands.separate("file")
    add("save", "Save", files.save, Standard.Save)
    add("save_as", "Save As…", files.save_as, Standard.SaveAs, "Ctrl+Shift+S")
    commands.separate("file")
    add_export_commands(commands, canvas)

    def export_graph() -> None:
        if path := files.ask_where("Export GraphML", "GraphML (*.graphml)", "graphml"):
            context.workspace.attempt(lambda: write_atomically(path, dump_graphml(context.workspace.document)))

    commands.add("file/export", "export_graphml", "Export GraphML…", export_graph)
    commands.separate("file")
    add("close_window", "Close Window", commands.window.close, Standard.Close)
    add("quit", "Quit", QApplication.closeAllWindows, Standard.Quit, "Ctrl+Q")

    def list_recent() -> None:
        recent.clear()
        for path in context.preferences.recent_files:
            recent.addAction(str(path).replace("&", "&&"), partial(files.open, path))
        recent.setEnabled(not recent.isEmpty())

    commands.menu("file").aboutToShow.connect(list_recent)
