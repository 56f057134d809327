"""Writes subjects to files. Until all of them are whole, no file appears and no old one changes."""

import pkgutil
from collections.abc import Callable, Sequence
from pathlib import Path

from nvexplorer.export.options import ExportOptions
from nvexplorer.export.paging import slide_progress
from nvexplorer.export.subjects import SlideSubject, Subject
from nvexplorer.support.atomic_files import replacing
from nvexplorer.support.progress import report

# Unless one file holds them all, a writer is given one subject.
# The path is a temporary file's: its suffix and folder mean nothing.
Writer = Callable[[Sequence[Subject], Path, ExportOptions], None]

NOTES_TRAVEL = "The speaker's notes travel with it, for anyone to read."


def notes_travel(subjects: Sequence[Subject], options: ExportOptions) -> bool:
    slides = (each.talk.slides[each.index] for each in subjects if isinstance(each, SlideSubject))
    return options.notes and options.format.abilities.carries_notes and any(slide.notes for slide in slides)


def paths_for(path: Path, count: int, options: ExportOptions) -> list[Path]:
    """`path` itself if it can hold all the pages, or else `name-01.png` and so on."""
    if count == 1 or options.is_one_file:
        return [path]
    digits = max(2, len(str(count)))
    return [path.with_name(f"{path.stem}-{number:0{digits}}{path.suffix}") for number in range(1, count + 1)]


def export(subjects: Sequence[Subject], path: Path, options: ExportOptions) -> list[Path]:
    """Returns the files written."""
    write: Writer = pkgutil.resolve_name(f"{__package__}.{options.format.abilities.writer}")
    paths = paths_for(path, len(subjects), options)
    with replacing(paths) as temporaries:
        if options.is_one_file:
            write(subjects, temporaries[0], options)
        else:
            for index, (subject, temporary) in enumerate(zip(subjects, temporaries, strict=True)):
                with slide_progress(index, len(subjects)):
                    write([subject], temporary, options)
        report("Saving", 1.0)  # the last chance to cancel
    return paths
