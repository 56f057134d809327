"""Writes subjects to files. Until all of them are whole, no file appears and no old one changes."""

import pkgutil
from collections.abc import Callable, Sequence
from pathlib import Path

from nvexplorer.export.options import ExportOptions
from nvexplorer.export.paging import slide_progress
from nvexplorer.export.subjects import SlideSubject, Subject, with_builds
from nvexplorer.support.atomic_files import replacing
from nvexplorer.support.progress import report

# Unless one file holds them all, a writer is given one subject.
# The path is a temporary file's: its suffix and folder mean nothing.
Writer = Callable[[Sequence[Subject], Path, ExportOptions], None]

NOTES_TRAVEL = "The speaker's notes travel with it, for anyone to read."


def notes_travel(subjects: Sequence[Subject], options: ExportOptions) -> bool:
    slides = (each.talk.slides[each.index] for each in subjects if isinstance(each, SlideSubject))
    return options.notes and options.format.abilities.carries_notes and any(slide.notes for slide in slides)


def paths_for(path: Path, subjects: Sequence[Subject], options: ExportOptions) -> list[Path]:
    """`path` itself if it can hold all the pages, or `name-03.png` for slide 3, and `name-03-1.png` for a click."""
    subjects = with_builds(subjects, options)
    if len(subjects) == 1 or options.is_one_file:
        return [path]
    numbers = [
        (each.index + 1, each.build) if isinstance(each, SlideSubject) else (number, None)
        for number, each in enumerate(subjects, 1)
    ]
    digits = max(2, len(str(max(number for number, _ in numbers))))
    click_digits = len(str(max(click or 0 for _, click in numbers)))
    endings = (f"{n:0{digits}}" + ("" if click is None else f"-{click:0{click_digits}}") for n, click in numbers)
    return [path.with_name(f"{path.stem}-{ending}{path.suffix}") for ending in endings]


def export(subjects: Sequence[Subject], path: Path, options: ExportOptions) -> list[Path]:
    """Returns the files written."""
    write: Writer = pkgutil.resolve_name(f"{__package__}.{options.format.abilities.writer}")
    subjects, paths = with_builds(subjects, options), paths_for(path, subjects, options)
    with replacing(paths) as temporaries:
        if options.is_one_file:
            write(subjects, temporaries[0], options)
        else:
            for index, (subject, temporary) in enumerate(zip(subjects, temporaries, strict=True)):
                with slide_progress(index, len(subjects)):
                    write([subject], temporary, options)
        report("Saving", 1.0)  # the last chance to cancel
    return paths
