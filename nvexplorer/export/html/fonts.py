"""The fonts that a web page carries, cut down to the characters that it uses."""

import string
from collections.abc import Iterable
from contextlib import suppress

import msgspec
import uharfbuzz

from nvexplorer.drawing.graphics.theme import Theme
from nvexplorer.painting.fonts import font_files

_ALWAYS = string.ascii_letters + string.digits + string.punctuation + " µ"


class Font(msgspec.Struct):
    family: str
    weight: str  # as CSS has it
    data: bytes


def fonts_for(theme: Theme, texts: Iterable[str]) -> list[Font]:
    characters = set(_ALWAYS).union(*texts)
    fonts = []
    for family in dict.fromkeys(("", theme.font)):
        for weight, data in font_files(family).items():
            face = uharfbuzz.Face(data)
            weights = "100 900" if any(axis.tag == "wght" for axis in face.axis_infos) else str(weight)
            with suppress(RuntimeError):  # HarfBuzz cannot cut some old fonts, and then Inter stands in
                fonts.append(Font(family or "Inter", weights, _subset(face, characters)))
    return fonts


def _subset(face: uharfbuzz.Face, characters: set[str]) -> bytes:
    """A browser would vary the optical size, and the text was measured without that."""
    wanted = uharfbuzz.SubsetInput()
    wanted.unicode_set.update(set(map(ord, characters)))
    wanted.layout_feature_tag_set.add(int.from_bytes(b"tnum"))
    wanted.flags |= uharfbuzz.SubsetFlags.NO_HINTING
    if any(axis.tag == "opsz" for axis in face.axis_infos):
        wanted.pin_axis_to_default(face, "opsz")
    return bytes(uharfbuzz.subset(face, wanted).blob.data)
