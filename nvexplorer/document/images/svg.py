"""Rebuilds an SVG from the elements that only draw, so that it runs nothing, loads nothing and is quick to paint."""

import base64
import binascii
import math
import re
from xml.etree.ElementTree import Element, ParseError, tostring

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import fromstring

from nvexplorer.document.images.bitmaps import read_bitmap
from nvexplorer.document.images.stored import ImageKind, StoredImage
from nvexplorer.document.images.svg_cost import LOCAL_URL, check_cost, check_size
from nvexplorer.support.errors import InputError

MAX_SVG_BYTES = 3_000_000
MAX_STYLE_CHARACTERS = 50_000
MAX_INNER_PIXELS = 16_000_000

_SVG, _XLINK = "http://www.w3.org/2000/svg", "http://www.w3.org/1999/xlink"
_SHAPES = {"path", "rect", "circle", "ellipse", "line", "polyline", "polygon", "text", "tspan", "image", "use"}
_CONTAINERS = {"svg", "g", "defs", "symbol", "switch", "style", "marker", "mask", "clipPath"}
_KEPT = {*_SHAPES, *_CONTAINERS, "linearGradient", "radialGradient", "stop"}
_PX_PER_UNIT = {"": 1.0, "px": 1.0, "pt": 4 / 3, "pc": 16.0, "in": 96.0, "mm": 96 / 25.4, "cm": 96 / 2.54}
_LARGEST_SIDE, _MOST_ASPECT = 1e7, 1000
_DROPPED = re.compile(r"(?i)on|data-|(-\w+-)?(filter|animation|transition|marker(-mid)?\s*(:|$))")
_LOADS = re.compile(r"url\s*\(|image(-set)?\s*\(|src\s*\(|\\|@", re.IGNORECASE)
_INNER_BITMAP = re.compile(r"data:image/(png|jpe?g);base64,(.*)", re.DOTALL)


def read_svg(data: bytes) -> StoredImage:
    _check_bytes(data)
    try:
        source = fromstring(_without_namespace_entities(data))
    except DefusedXmlException:
        raise InputError("This SVG defines entities, which can hide anything. Save it as a plain SVG.") from None
    except (ParseError, ValueError, LookupError) as error:
        raise InputError(f"This SVG is damaged: {error}. Save it again.") from None
    if _name(source) != "svg":
        raise InputError("This is XML or HTML, but not an SVG image.")
    root = (cleaner := _Cleaner()).cleaned(source, 0)
    if not any(element.tag in _SHAPES for element in root.iter()):
        raise InputError("This SVG has nothing to draw, apart from scripts, web content or outside files.")
    check_cost(root)
    width, height = _frame(root)
    root.attrib = {"xmlns": _SVG, "xmlns:xlink": _XLINK, **root.attrib}
    _check_bytes(written := tostring(root, "unicode").encode())
    return StoredImage(ImageKind.SVG, written, width, height, cleaner.pixels)


def _check_bytes(data: bytes) -> None:
    if len(data) > MAX_SVG_BYTES:
        raise InputError(f"This SVG is too big: the limit is {MAX_SVG_BYTES // 10**6} MB. Save it as a PNG.")


def _without_namespace_entities(data: bytes) -> bytes:
    """Illustrator names its namespaces by entities. Those few are written out; any other is still refused."""
    entity = re.compile(rb'<!ENTITY\s+(ns_\w{1,30})\s+"(http://[\w./-]{1,60})"\s*>')
    for name, address in entity.findall(data[:4096]):
        data = data.replace(b"&" + name + b";", address, 20)
    return entity.sub(b"", data[:4096]) + data[4096:]


def _name(element: Element) -> str:
    return element.tag.removeprefix(f"{{{_SVG}}}")


class _Cleaner:
    def __init__(self) -> None:
        self.pixels, self._elements, self._style_left = 0, 0, MAX_STYLE_CHARACTERS

    def cleaned(self, source: Element, depth: int) -> Element:
        self._elements += 1
        check_size(depth, self._elements)
        element = Element("g" if _name(source) == "a" else _name(source))
        for name, value in source.attrib.items():
            if name in ("href", f"{{{_XLINK}}}href"):
                element.attrib |= self._target(element.tag, value.strip())
            elif name == "style":
                element.set(name, _declarations(value))
            elif re.fullmatch(r"[a-zA-Z][\w-]*", name) and not _DROPPED.match(name) and _is_inert(value):
                element.set(name, value)
        if element.tag == "style":
            element.text = _rules(source.text or "")
            self._style_left -= len(element.text)
            if self._style_left < 0:
                raise InputError(f"This SVG's styles are over {MAX_STYLE_CHARACTERS:,} characters. Save it as a PNG.")
            return element
        is_text = element.tag in ("text", "tspan")
        element.text = source.text if is_text else None
        for child in source:
            if _name(child) == "pattern":  # its tile is painted whole, however large, and could fill the memory
                raise InputError("This SVG is filled with a pattern. Save it as a PNG.")
            if _name(child) in _KEPT or _name(child) == "a":
                element.append(kept := self.cleaned(child, depth + 1))
                kept.tail = child.tail if is_text else None
        return element

    def _target(self, tag: str, address: str) -> dict[str, str]:
        """Another element of this file, or a bitmap that is written out in it."""
        if tag != "image":
            return {"xlink:href": address} if address.startswith("#") and tag != "g" else {}
        if not (inner := _INNER_BITMAP.fullmatch(address)):
            raise InputError("This SVG shows an image from outside itself. Embed that image, or save all as a PNG.")
        try:
            data = base64.b64decode(inner[2])
        except (binascii.Error, ValueError):
            raise InputError("An image inside this SVG is damaged. Save it again.") from None
        kind = ImageKind.PNG if data.startswith(b"\x89") else ImageKind.JPEG
        image = read_bitmap(data, kind, MAX_INNER_PIXELS - self.pixels)
        self.pixels += image.decoded_pixels
        return {"xlink:href": image.uri}


def _is_inert(value: str) -> bool:
    return not _LOADS.search(LOCAL_URL.sub("", value))


def _declarations(css: str) -> str:
    kept = (part.strip() for part in css.split(";") if ":" in part and _is_inert(part))
    return ";".join(part for part in kept if not _DROPPED.match(part))


def _rules(css: str) -> str:
    """The plain rules of a style sheet, without imports, fonts and animations."""
    css = re.sub(r"(?s)/\*.*?(\*/|\Z)", "", css)
    rules = []
    for rule in css.split("}"):
        head, brace, body = rule.partition("{")
        if brace and "{" not in body and _is_inert(selector := head.rpartition(";")[2].strip()):
            rules.append(f"{selector}{{{_declarations(body)}}}")
    return "".join(rules)


def _frame(root: Element) -> tuple[float, float]:
    """Gives the root a view box and the same size, so that every program stretches it alike."""
    try:
        if view := root.get("viewBox"):
            left, top, width, height = map(float, view.replace(",", " ").split())
        else:
            sides = (
                re.fullmatch(r"([\d.eE+]+)\s*([a-z]*)", root.get(side, "").strip()) for side in ("width", "height")
            )
            left, top, (width, height) = 0, 0, (float(s[1]) * _PX_PER_UNIT[s[2]] if s else 0.0 for s in sides)
    except (ValueError, KeyError):
        left = top = width = height = 0.0
    least, most = sorted((width, height))
    if not (0 < least <= most <= min(_LARGEST_SIDE, _MOST_ASPECT * least) and math.isfinite(left + top)):
        raise InputError("This SVG does not give a usable size. Save it with a viewBox, or as a PNG.")
    left, top, width, height = (float(f"{number:.7g}") for number in (left, top, width, height))
    root.attrib |= {"viewBox": f"{left} {top} {width} {height}", "width": str(width), "height": str(height)}
    return width, height
