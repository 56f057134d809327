"""Bounds the work of painting an SVG. Copies of copies, masks and fine dashes can make a small file draw for hours."""

import re
from functools import cache
from xml.etree.ElementTree import Element

import numpy as np

from nvexplorer.support.arrays import Floats
from nvexplorer.support.errors import InputError

MAX_ELEMENTS = 5_000  # counting each copy that a reference makes
MAX_DEPTH = 30
MAX_SELECTORS = 500
MAX_LAYERS = 300  # each mask or clip is painted through a bitmap of its own
MAX_DASHES = 500_000
MAX_CHARACTERS = 1_500_000  # of geometry; a letter of text counts as its outline would

LOCAL_URL = re.compile(r"""url\(\s*["']?#([^\s"'()]+)["']?\s*\)""")

_NUMBER = re.compile(r"(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?")
_GEOMETRY = ("d", "points", "x1", "y1", "x2", "y2", "width", "height", "r", "rx", "ry")
_CHARACTERS_A_LETTER = 100
_LENGTH = 4  # the index, in a cost, of the strokes' length; the entries before it are in `_LIMITS`
_LIMITS = {
    "elements": MAX_ELEMENTS,
    "masks or clips": MAX_LAYERS,
    "dashes": MAX_DASHES,
    "characters of outlines": MAX_CHARACTERS,
}


def check_size(depth: int, *counts: float) -> None:
    if depth > MAX_DEPTH:
        raise InputError(f"This SVG is nested more than {MAX_DEPTH} deep, or refers to itself. Save it as a PNG.")
    for (what, most), count in zip(_LIMITS.items(), counts, strict=False):
        if not count <= most:
            raise InputError(f"This SVG would draw more than {most:,} {what}. Save it as a PNG.")


def check_cost(root: Element) -> None:
    by_id: dict[str, list[Element]] = {}
    for element in root.iter():
        by_id.setdefault(element.get("id", ""), []).append(element)
    sheet = _by_class("".join(style.text or "" for style in root.iter("style")))

    @cache
    def cost(element: Element, depth: int) -> Floats:
        check_size(depth)
        geometry = " ".join(element.get(name, "") for name in _GEOMETRY)
        letters = len(element.text or "") * (element.tag != "style") + len(element.tail or "")
        is_layer = element.tag in ("mask", "clipPath")
        length = 4 * sum(map(float, _NUMBER.findall(geometry))) + _CHARACTERS_A_LETTER * letters
        total = np.array([1, is_layer, 0, len(geometry) + _CHARACTERS_A_LETTER * letters, length], float)
        looks = [f"{name}:{value}" for name, value in element.items() if name not in (*_GEOMETRY, "xlink:href")]
        look = ";".join([*looks, *(sheet.get(name, "") for name in {"", *element.get("class", "").split()})])
        copied = element.get("xlink:href", "#")[1:] if element.tag != "image" else ""
        for part in (*element, *(by_id.get(copied, ()) if copied else ())):
            total += cost(part, depth + 1)
            check_size(depth, *total)
        painted = total[0]  # a group's markers go on each of its members
        for name, target in set(re.findall(rf"([\w-]+)\s*:\s*{LOCAL_URL.pattern}", look)):
            for part in by_id.get(target, ()):
                if not part.tag.endswith("Gradient"):
                    total += cost(part, depth + 1) * (1 if name in ("mask", "clip-path") else painted)
                    check_size(depth, *total)
        periods = (sum(map(float, _NUMBER.findall(dashes))) for dashes in re.findall(r"dasharray\s*:([^;]*)", look))
        total[2] += total[_LENGTH] / period if (period := min(filter(None, periods), default=0)) else 0
        check_size(depth, *total)
        return total

    with np.errstate(all="ignore"):
        cost(root, 0)


def _by_class(css: str) -> dict[str, str]:
    """The costly declarations that may apply to each class. Those under "" may apply to any element."""
    rules = [rule.partition("{") for rule in css.split("}")[:-1]]
    if sum(len(re.findall(r"[^\s,>+~]+", selectors)) for selectors, _, _ in rules) > MAX_SELECTORS:
        raise InputError(f"This SVG has more than {MAX_SELECTORS} styles. Save it as a PNG.")
    sheet: dict[str, str] = {}
    for selectors, _, body in rules:
        costly = ";".join(part for part in body.split(";") if "url(" in part or "dasharray" in part)
        for selector in selectors.split(","):
            name = last[1] if (last := re.search(r"\.([\w-]+)\s*$", selector)) else ""
            sheet[name] = f"{sheet.get(name, '')};{costly}"
    return sheet
