"""The table of export formats. A new one is a row here and a module with its writer, imported when first used."""

from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import Self

from nvexplorer.support.errors import InputError


@dataclass(frozen=True)
class Abilities:
    """`writer` names a `files.Writer` in this package, as "module:function"."""

    label: str
    purpose: str
    writer: str
    pages: tuple[str, str] | None = None  # if one file holds several: what a page is called, and what it is made of
    is_presented: bool = True  # if not, a slide's clicks are of no use in it
    carries_document: bool = False
    carries_notes: bool = False
    can_be_transparent: bool = False
    can_be_cropped: bool = False
    can_outline_text: bool = False
    can_be_animated: bool = False  # if asked; a movie always is
    is_movie: bool = False
    can_be_joined: bool = False
    takes_template: bool = False
    usual_fps: int = 30
    most_fps: int = 60
    needs_even_sides: bool = False
    sides_inches: tuple[int, int] | None = None  # the least and the most, if it has limits


class Format(StrEnum):
    """A format's value is its suffix."""

    abilities: Abilities

    def __new__(cls, suffix: str, abilities: Abilities) -> Self:
        member = str.__new__(cls, suffix)
        member._value_, member.abilities = suffix, abilities
        return member

    # fmt: off
    PNG = "png", Abilities(
        "PNG", "A picture for anywhere", "stills:write_still",
        carries_document=True, can_be_transparent=True, can_be_cropped=True,
    )
    SVG = "svg", Abilities(
        "SVG", "Vectors for the web and for drawing programs", "stills:write_still",
        carries_document=True, can_be_transparent=True, can_be_cropped=True,
        can_outline_text=True, can_be_animated=True,
    )
    PDF = "pdf", Abilities(
        "PDF", "Vectors for papers and print, one page per slide", "pdf:write_pdf",
        pages=("page", "vectors and text"), can_be_transparent=True, can_be_cropped=True,
    )
    GIF = "gif", Abilities(
        "GIF", "A loop for chats and READMEs", "movie.gif:write_gif",
        is_movie=True, can_be_joined=True, usual_fps=20, most_fps=50,  # browsers slow down a GIF that is any faster
    )
    MP4 = "mp4", Abilities(
        "MP4", "A sharper, smaller loop for slides, or one movie of a talk", "movie.mp4:write_mp4",
        is_movie=True, can_be_joined=True, needs_even_sides=True,
    )
    PPTX = "pptx", Abilities(
        "PPTX", "PowerPoint, with shapes and text that can be edited", "pptx.deck:write_deck",
        pages=("slide", "editable shapes"), carries_notes=True, sides_inches=(1, 56),
        can_be_animated=True, takes_template=True,
    )
    HTML = "html", Abilities(
        "HTML", "One web page that plays offline, to mail, publish or present from", "html.page:write_page",
        pages=("slide", "a web page that plays offline"), carries_document=True, carries_notes=True,
    )
    DRAWIO = "drawio", Abilities(
        "draw.io", "Shapes to rearrange, with links that follow their devices", "drawio.file:write_drawio",
        pages=("page", "shapes and connectors"), is_presented=False, can_be_transparent=True,
    )
    # fmt: on

    @classmethod
    def of(cls, path: Path) -> "Format":
        for known in cls:
            if path.suffix.lower() == f".{known}":
                return known
        endings = ", ".join(f".{known}" for known in cls)
        raise InputError(f"Cannot tell a format from the name {path.name!r}. End it in {endings}.")

    @property
    def label(self) -> str:
        return self.abilities.label

    @property
    def has_pages(self) -> bool:
        return self.abilities.pages is not None
