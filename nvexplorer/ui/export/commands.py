"""The commands that export. Their code is loaded when one is first used."""

from functools import partial

from nvexplorer.export.formats import Format
from nvexplorer.ui.kit.commands import Commands
from nvexplorer.ui.views.diagram_view import DiagramView

ONE_SLIDE, ALL_SLIDES = "One slide", "All slides"


def add_export_commands(commands: Commands, canvas: DiagramView) -> None:
    commands.add("file", "export", "Export…", partial(export_picture, canvas), "Ctrl+E")
    commands.add("file/export", "copy_as_png", "Copy as PNG", partial(copy_as, canvas, Format.PNG), "Ctrl+Shift+C")
    commands.add("file/export", "copy_as_svg", "Copy as SVG", partial(copy_as, canvas, Format.SVG), "Ctrl+Alt+C")


def export_picture(canvas: DiagramView, chosen: str = "", slide: int = 0) -> None:
    from nvexplorer.ui.export.shown import open_dialog

    open_dialog(canvas, chosen, slide)


def copy_as(canvas: DiagramView, kind: Format, slide: int | None = None) -> None:
    from nvexplorer.ui.export.shown import copy_shown

    copy_shown(canvas, kind, slide)
