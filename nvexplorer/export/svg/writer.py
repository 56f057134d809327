"""Writes shapes as plain SVG: vectors and text, with no filters, embedded HTML or bitmaps but the user's own."""

import base64
import re
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from html import escape

from PySide6.QtGui import QPainterPath

from nvexplorer.drawing.graphics.geometry import Box
from nvexplorer.drawing.graphics.scripts import with_direction
from nvexplorer.drawing.graphics.shapes import (
    DASH,
    Anchor,
    Curves,
    Image,
    Mark,
    Marks,
    Named,
    Polyline,
    Ramp,
    Rect,
    Shape,
    Text,
)
from nvexplorer.painting.fonts import REFERENCE_PX, cut_of, outline
from nvexplorer.support.arrays import Floats
from nvexplorer.support.progress import report

FONTS = "Inter, 'Inter Variable', 'Helvetica Neue', Helvetica, Arial, 'Liberation Sans', 'Nimbus Sans', sans-serif"
_NOT_IN_FAMILY = re.compile(r"""['"\\<>\n\r]""")
_NOT_XML = re.compile("[^\t\n\r\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")


class SvgWriter:
    """Writes one file's elements, keeping their ids apart. With `outlines`, text becomes paths."""

    def __init__(self, outlines: bool = False) -> None:
        self._outlines = outlines
        self._ids: Counter[str] = Counter()

    def file(
        self,
        body: Iterable[str],
        view: Box,
        size: Sequence[str],
        title: str,
        background: str,
        source: bytes | None,
    ) -> bytes:
        """A whole file round some elements. `size` is two SVG lengths; `source` is the document to carry inside."""
        lines = [
            '<?xml version="1.0" encoding="UTF-8"?>',
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{size[0]}" height="{size[1]}" '
            f'viewBox="{numbers(view)}" font-family="{FONTS}" fill="none" stroke-linejoin="round">',
            f"<title>{_text(title)}</title>",
        ]
        if source:
            lines.append(
                f'<metadata id="nvexplorer-document">{base64.b64encode(zlib.compress(source, 9)).decode()}</metadata>'
            )
        if background:
            lines.append(f'<rect id="background" {_box_attributes(view)} fill="{background}"/>')
        return "\n".join([*lines, *body, "</svg>", ""]).encode("ascii", "xmlcharrefreplace")  # safe to paste anywhere

    def elements(self, shapes: Iterable[Shape]) -> Iterator[str]:
        for shape in shapes:
            match shape:
                case Rect():
                    radius = f' rx="{numbers([min(shape.radius, min(shape.box[2:]) / 2)])}"' if shape.radius else ""
                    look = _look(shape.fill, shape.stroke, shape.width, shape.opacity, shape.dashed)
                    yield f"<rect {_box_attributes(shape.box)}{radius}{look}/>"
                case Text():
                    yield self._text(shape)
                case Curves():
                    yield from self._curves(shape)
                case Polyline():
                    tag, look = (
                        "polygon" if shape.fill else "polyline",
                        _look(shape.fill, shape.stroke, shape.width, shape.opacity, shape.dashed),
                    )
                    yield f'<{tag} points="{numbers(shape.points.ravel().tolist())}"{look}/>'
                case Marks():
                    yield from _marks(shape)
                case Ramp():
                    name = self.unique("ramp")
                    stops = "".join(f'<stop offset="{share}" stop-color="{colour}"/>' for share, colour in shape.stops)
                    yield f'<defs><linearGradient id="{name}">{stops}</linearGradient></defs>'
                    radius = numbers([shape.box.height / 2])
                    yield f'<rect {_box_attributes(shape.box)} rx="{radius}" fill="url(#{name})"/>'
                case Image():
                    yield _image(shape)
                case Named() if shape.shapes:
                    yield from self.opening(str(shape.name), shape.opacity, shape.clip)
                    yield from self.elements(shape.shapes)
                    yield "</g>"

    def unique(self, name: str) -> str:
        """An XML id like `name` that this file has not used yet."""
        safe = re.sub(r"^(?![A-Za-z])|[^\w.-]", "_", name, flags=re.ASCII)
        self._ids[safe] += 1
        return safe if self._ids[safe] == 1 else self.unique(f"{safe}.{self._ids[safe]}")

    def opening(self, name: str, opacity: float = 1.0, clip: Box | None = None) -> Iterator[str]:
        """The start of a group, which the caller closes."""
        report("Drawing")
        attributes = f' opacity="{opacity:.3g}"' if opacity < 1 else ""
        if clip:
            path = self.unique("clip")
            yield f'<defs><clipPath id="{path}"><rect {_box_attributes(clip)}/></clipPath></defs>'
            attributes += f' clip-path="url(#{path})"'
        yield f'<g id="{self.unique(name)}"{attributes}>'

    def _curves(self, curves: Curves) -> Iterator[str]:
        yield f"<g{_look('', curves.colour, curves.width, curves.opacity, curves.dashed, curves.dash)}>"
        for ref, rows in curves.runs():
            paths = "".join(f'<path d="{cubic_path(cubic)}"/>' for cubic in curves.cubics[rows])
            yield f'<g id="{self.unique(str(ref))}">{paths}</g>' if ref else paths
        yield "</g>"

    def _text(self, text: Text) -> str:
        if self._outlines:
            return f'<path d="{_glyphs(text)}" fill="{text.colour}" aria-label="{escape(xml_safe(text.text))}"/>'
        # Anchored as it was laid out, so that a fallback font of another width stays in place.
        x = {Anchor.START: text.box.left, Anchor.MIDDLE: text.box.x, Anchor.END: text.box.right}[text.anchor]
        anchor = f' text-anchor="{text.anchor}"' if text.anchor is not Anchor.START else ""
        cut = cut_of(text.weight) if text.font else round(text.weight, -2)
        face = f' font-weight="{cut}"' if cut != 400 else ""
        face += f' font-family="{escape(font_list(text.font), quote=False)}"' if text.font else ""
        position = f'x="{numbers([x])}" y="{numbers([text.baseline])}" font-size="{numbers([text.size])}"'
        # Not the `direction` attribute, which some programs ignore and others let swap the anchor.
        return f'<text {position}{face}{anchor} fill="{text.colour}">{_text(with_direction(text.text))}</text>'


def font_list(family: str) -> str:
    """A CSS list of fonts that starts with `family`. It holds no double quote."""
    return f"'{_NOT_IN_FAMILY.sub('', xml_safe(family))}', {FONTS}" if family else FONTS


def numbers(values: Iterable[float]) -> str:
    return " ".join(f"{round(value, 2) + 0:.8g}" for value in values)


def cubic_path(cubic: Floats) -> str:
    values = cubic.round(1).ravel().tolist()
    return f"M{numbers(values[:2])}C{numbers(values[2:])}"


def xml_safe(text: str) -> str:
    """`text` without the characters that no XML file may hold."""
    return _NOT_XML.sub("", text)


def _text(text: str) -> str:
    return escape(xml_safe(text), quote=False)


def _box_attributes(box: Box) -> str:
    return 'x="{}" y="{}" width="{}" height="{}"'.format(*numbers(box).split())


def _look(fill: str, stroke: str, width: float, opacity: float, dashed: bool, dash: tuple[float, ...] = DASH) -> str:
    paints = {name: colour for name, colour in (("fill", fill), ("stroke", stroke)) if colour}
    attributes = dict(paints)
    if stroke:
        attributes["stroke-width"] = numbers([width])
    if opacity < 1:  # not `opacity`, which would flatten a group's strokes before fading them
        attributes |= {f"{name}-opacity": f"{opacity:.3g}" for name in paints}
    if dashed:
        attributes["stroke-dasharray"] = numbers(step * width for step in dash)
    return "".join(f' {name}="{value}"' for name, value in attributes.items())


def _image(image: Image) -> str:
    """An SVG goes in as an image too, which keeps its ids and styles apart from the page's."""
    opacity = f' opacity="{image.opacity:.3g}"' if image.opacity < 1 else ""
    title = f"<title>{_text(image.description)}</title>" if image.description else ""
    source = f'xmlns:xlink="http://www.w3.org/1999/xlink" xlink:href="{image.image.uri}"'  # older programs need xlink
    return f'<image {_box_attributes(image.box)} preserveAspectRatio="none"{opacity} {source}>{title}</image>'


def _marks(marks: Marks) -> Iterator[str]:
    if marks.mark is not Mark.DOT and len(marks.points):
        outlines = "".join(
            f"M{numbers(corners)}z" for corners in marks.outlines().round(1).reshape(len(marks.points), -1).tolist()
        )
        opacity = marks.opacity * (0.3 if marks.mark is Mark.COMET else 1)
        yield f'<path d="{outlines}"{_look(marks.colour, "", 0, opacity, False)}/>'
    if marks.mark is not Mark.ARROW and len(marks.points):
        points = "".join(f"M{numbers(point)}h.01" for point in marks.points.round(1).tolist())
        look = _look("", marks.colour, 2 * marks.radius, marks.opacity, False)
        yield f'<path d="{points}" stroke-linecap="round"{look}/>'


def _glyphs(text: Text) -> str:
    path, scale = outline(text.text, text.weight, text.font), text.size / REFERENCE_PX
    kinds = QPainterPath.ElementType
    letters = {
        kinds.MoveToElement: "M",
        kinds.LineToElement: "L",
        kinds.CurveToElement: "C",
        kinds.CurveToDataElement: " ",
    }
    elements = map(path.elementAt, range(path.elementCount()))
    return "".join(
        letters[e.type] + numbers((text.box.left + e.x * scale, text.baseline + e.y * scale)) for e in elements
    )
