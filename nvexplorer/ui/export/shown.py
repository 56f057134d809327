"""Exports and copies what the canvas shows."""

import re
from contextlib import suppress
from dataclasses import replace

from nvexplorer.document.model import Document
from nvexplorer.drawing.slides.compose import slide_title
from nvexplorer.export.formats import Format
from nvexplorer.export.subjects import DiagramSubject, SlideSubject, Subject, part_of
from nvexplorer.support.errors import InputError
from nvexplorer.ui.export.dialog import ExportDialog, copy_picture
from nvexplorer.ui.export.form import remembered
from nvexplorer.ui.state.capture import look_now
from nvexplorer.ui.views.diagram_view import DiagramView

WHOLE, VIEW, SELECTION = "Whole diagram", "Current view", "Selection"

_BLANK = re.compile(r"\{[^{}]*\}")  # filling one in may run the engine


def slide_subjects(document: Document) -> dict[str, Subject]:
    """By their numbers and titles."""
    return {
        f"{index + 1}  {_BLANK.sub('…', slide_title(listed))[:80]}": SlideSubject(document, index)
        for index, listed in enumerate(document.slides)
    }


def open_dialog(canvas: DiagramView, chosen: str, slide: int) -> None:
    """`chosen` is the subject to start with, by default what the canvas shows; `slide` is an index."""
    slides = slide_subjects(canvas.context.workspace.document)
    dialog = ExportDialog(
        canvas.window(), canvas.context, _subjects(canvas), slides, chosen or _in_sight(canvas), slide
    )
    dialog.open()


def copy_shown(canvas: DiagramView, kind: Format, slide: int | None) -> None:
    """A slide, or else the selection, or else what is in sight, with the look of the last export."""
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
    on_canvas = subjects.get(SELECTION) or subjects[_in_sight(canvas)]
    subject = on_canvas if slide is None else SlideSubject(context.workspace.document, slide)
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
