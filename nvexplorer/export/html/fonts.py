"""The fonts that a web page carries, cut down to the characters that it uses."""

import string
from collections.abc import Iterable
from importlib.resources import files

import msgspec
import uharfbuzz

from nvexplorer.drawing.graphics.theme import Theme

_ALWAYS = string.ascii_letters + string.digits + string.punctuation + " µ"


class Font(msgspec.Struct):
    family: str
    weight: str  # as CSS has it
    data: bytes


def fonts_for(theme: Theme, texts: Iterable[str]) -> list[Font]:
    characters = set(_ALWAYS).union(*texts)
    inter = (files("fontpkg_inter") / "files" / "Inter[opsz,wght].ttf").read_bytes()
    return [Font("Inter", "100 900", _subset(inter, characters))]


def _subset(font: bytes, characters: set[str]) -> bytes:
    """A browser would vary the optical size, and the text was measured without that."""
    face, wanted = uharfbuzz.Face(font), uharfbuzz.SubsetInput()
    wanted.unicode_set.update(set(map(ord, characters)))
    wanted.layout_feature_tag_set.add(int.from_bytes(b"tnum"))
    wanted.flags |= uharfbuzz.SubsetFlags.NO_HINTING
    if any(axis.tag == "opsz" for axis in face.axis_infos):
        wanted.pin_axis_to_default(face, "opsz")
    return bytes(uharfbuzz.subset(face, wanted).blob.data)
