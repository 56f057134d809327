"""The built-in talks: one document each in `resources/talks/`."""

from dataclasses import replace
from functools import cache

from nvexplorer.document.files.reading import parse_document
from nvexplorer.document.model import Document
from nvexplorer.support.bundled import RESOURCES

GENERATIONS, COLLECTIVES = TALKS = ("generations", "collectives")


@cache
def load_talk(talk_id: str = GENERATIONS) -> Document:
    """A talk, with its first machine open."""
    slides = parse_document((RESOURCES / "talks" / f"{talk_id}.nvx").read_bytes()).slides
    machine = next(slide.live.machine for slide in slides if slide.live)
    return replace(machine, view=None, slides=slides)
