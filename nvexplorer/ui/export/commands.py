"""Exports and copies what the canvas shows."""

from contextlib import suppress
from dataclasses import replace
from functools import partial

from nvexplorer.document.model import Document
from nvexplorer.drawing.slides.compose import slide_title
from nvexplorer.export.formats import Format
from nvexplorer.export.subjects import DiagramSubject, SlideSubject, Subject, part_of
from nvexplorer.support.errors import InputError
from nvexplorer.ui.export.dialog import ExportDialog, copy_picture
from nvexplorer.ui.export.form import remembered
from nvexplorer.ui.kit.commands import Commands
from nvexplorer.ui.state.capture import look_now
from nvexplorer.ui.views.diagram_view import DiagramView

WHOLE, VIEW, SELECTION = "Whole diagram", "Current view", "Selection"


def add_export_commands(commands: Commands, canvas: DiagramView) -> None:
    commands.add("file", "export", "Export…", partial(export_picture, canvas), "Ctrl+E")
    commands.add("file/export", "copy_as_png", "Copy as PNG", partial(copy_as, canvas, Format.PNG), "Ctrl+Shift+C")
    commands.add("file/export", "copy_as_svg", "Copy as SVG", partial(copy_as, canvas, Format.SVG), "Ctrl+Alt+C")


def slide_subjects(document: Document) -> dict[str, Subject]:
    """By their numbers and titles."""
    return {
        f"{index + 1}  {slide_title(listed)[:80]}": SlideSubject(document, index)
        for index, listed in enumerate(document.slides)
    }


def export_picture(canvas: DiagramView, chosen: str = "", slide: int = 0) -> ExportDialog:
    """`chosen` is the subject to start with, by default what the canvas shows; `slide` is an index."""
    slides = slide_subjects(canvas.context.workspace.document)
    dialog = ExportDialog(
        canvas.window(), canvas.context, _subjects(canvas), slides, chosen or _in_sight(canvas), slide
    )
    dialog.open()
    return dialog


def copy_as(canvas: DiagramView, kind: Format, subject: Subject | None = None) -> None:
    """By default the selection, or else what is in sight, with the look of the last export."""
    context, subjects = canvas.context, _subjects(canvas)
    last = remembered(context)
    options = replace(
        last,
        format=kind,
        outlines=last.outlines and kind is Format.SVG,
        animated=False,
        fps=None,
        joined=False,
        template="",
    )
    subject = subject or subjects.get(SELECTION) or subjects[_in_sight(canvas)]
    context.workspace.attempt(lambda: copy_picture(canvas.window(), context, subject, options))


def _in_sight(canvas: DiagramView) -> str:
    return WHOLE if canvas.is_fitted else VIEW


def _subjects(canvas: DiagramView) -> dict[str, Subject]:
    context = canvas.context
    display, selection = context.display, context.workspace.selection
    whole = display.picture_with(look_now(context))
    in_view = display.picture_with(look_now(context, canvas.camera.inverse().box(canvas.viewport)))
    pictures = {WHOLE: whole, VIEW: in_view}
    with suppress(InputError):  # nothing that is drawn is selected
        pictures |= {SELECTION: part_of(whole, selection.names, selection.links)} if selection else {}
    return {name: DiagramSubject(picture) for name, picture in pictures.items()}
