"""Turns shapes into draw.io's cells. Labels are plain text, never HTML."""

import base64
import zlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from urllib.parse import quote

import numpy as np

from nvexplorer.drawing.graphics.geometry import Box
from nvexplorer.drawing.graphics.scripts import with_direction
from nvexplorer.drawing.graphics.shapes import (
    DASH,
    Anchor,
    Curves,
    Image,
    Marks,
    Named,
    Polyline,
    Rect,
    Shape,
    Text,
)
from nvexplorer.export.svg.writer import SvgWriter, numbers
from nvexplorer.support.arrays import Floats

Look = dict[str, object]

_ALIGN = {Anchor.START: "left", Anchor.MIDDLE: "center", Anchor.END: "right"}
_LEAST_BOLD = 600
_LINE_EMS = (1.1, 1.36)  # lines this far apart are one label, which draw.io sets 1.2 apart


@dataclass(eq=False)
class Cell:
    """A shape, or with `points` a connector through them. Both are in the page's units, whatever the `parent`."""

    look: Look
    box: Box = Box(0, 0, 0, 0)  # noqa: RUF009  (a tuple)
    value: str = ""
    name: str = ""
    parent: "Cell | None" = None
    label_offset: tuple[float, float] = (0.0, 0.0)
    points: Floats | None = None
    ends: "list[Cell | None]" = field(default_factory=lambda: [None, None])

    def label(self, text: Text) -> None:
        """Gives it `text`, at the place where that is drawn."""
        share = text.anchor.share_before
        x = text.box.left + share * text.box.width - self.box.left - share * self.box.width
        self.value, self.label_offset = text.text, (x, text.box.y - self.box.y)
        self.look |= {
            key: value for key, value in _text_cell([text]).look.items() if key not in ("text", "strokeColor")
        }


def cells_of(shapes: Iterable[Shape], opacity: float = 1.0) -> Iterator[Cell]:
    """The lines of a paragraph become one label."""
    lines: list[Text] = []
    for shape in shapes:
        if lines and not (isinstance(shape, Text) and _follows(lines[-1], shape)):
            yield _text_cell(lines, opacity)
            lines = []
        if isinstance(shape, Text):
            lines += [shape] if shape.text else []
        elif isinstance(shape, Named):
            yield from cells_of(shape.shapes, opacity * shape.opacity)
        elif cell := _drawn(shape, opacity):
            yield cell
    if lines:
        yield _text_cell(lines, opacity)


def picture(shapes: Sequence[Shape], box: Box) -> Cell:
    """One vector image, for what draw.io has no shapes for."""
    writer = SvgWriter()
    svg = writer.file(list(writer.elements(shapes)), box, numbers(box[2:]).split(), "", "", None)
    return _image_cell("image/svg+xml", svg, box)


def stroke_look(colour: str, width: float, opacity: float, dash: Sequence[float] = ()) -> Look:
    look: Look = {"strokeColor": colour or "none", "strokeWidth": width}
    look |= {"opacity": 100 * opacity} if opacity < 1 else {}
    return look | ({"dashed": 1, "dashPattern": numbers(dash)} if dash else {})


def _drawn(shape: Shape, opacity: float) -> Cell | None:
    match shape:
        case Rect():
            look = stroke_look(shape.stroke, shape.width, shape.opacity * opacity, DASH * shape.dashed)
            radius = min(shape.radius, min(shape.box[2:]) / 2)
            corners = {"rounded": 1, "absoluteArcSize": 1, "arcSize": 2 * radius} if radius else {}
            return Cell({**look, **corners, "fillColor": shape.fill or "none"}, shape.box)
        case Polyline() if len(shape.points):
            look = stroke_look(shape.stroke, shape.width, shape.opacity * opacity, DASH * shape.dashed)
            return _stencil(shape.points[None], shape.fill, look)
        case Curves() if len(shape.cubics):
            look = stroke_look(shape.colour, shape.width, shape.opacity * opacity, shape.dash * shape.dashed)
            return _stencil(shape.cubics, "", look, are_cubics=True)
        case Marks() if len(shape.points):
            return _stencil(shape.outlines(), shape.colour, stroke_look("", 1, shape.opacity * opacity))
        case Image():
            cell = _image_cell(shape.image.mime, shape.image.data, shape.box)
            return replace(cell, value=shape.description, look={**cell.look, "opacity": 100 * shape.opacity * opacity})
        case Polyline() | Curves() | Marks() | Named():
            return None
        case _:
            return picture([shape], shape.box)


def _stencil(paths: Floats, fill: str, look: Look, are_cubics: bool = False) -> Cell:
    """A shape of any outline, which draw.io reads from the style itself."""
    corners = paths.reshape(-1, 2)
    box = Box.spanning(corners.min(axis=0).tolist(), corners.max(axis=0).tolist())
    box = box._replace(width=max(box.width, 1), height=max(box.height, 1))
    steps = []
    for first, *rest in np.round(paths - box[:2], 1).tolist():
        steps.append(f'<move x="{first[0]}" y="{first[1]}"/>')
        if are_cubics:
            steps.append("<curve " + " ".join(f'x{n}="{x}" y{n}="{y}"' for n, (x, y) in enumerate(rest, 1)) + "/>")
        else:
            steps += [*(f'<line x="{x}" y="{y}"/>' for x, y in rest), *["<close/>"] * bool(fill)]
    xml = (
        f'<shape w="{box.width:.2f}" h="{box.height:.2f}" aspect="variable" strokewidth="inherit"><foreground>'
        f"<path>{''.join(steps)}</path><{'fillstroke' if fill else 'stroke'}/></foreground></shape>"
    )
    packed = base64.b64encode(zlib.compress(quote(xml).encode(), 9, wbits=-15)).decode()
    return Cell({"shape": f"stencil({packed})", **look, "fillColor": fill or "none", "pointerEvents": 0}, box)


def _image_cell(mime: str, data: bytes, box: Box) -> Cell:
    """A style's entries end in semicolons, so draw.io's data addresses leave out `;base64`."""
    address = f"data:{mime},{base64.b64encode(data).decode()}"
    return Cell({"shape": "image", "imageAspect": 0, "noLabel": 1, "image": address}, box)


def _text_cell(lines: Sequence[Text], opacity: float = 1.0) -> Cell:
    first = lines[0]
    family = "".join(letter for letter in first.font if letter.isalnum() or letter in " -") or "Inter"
    look: Look = {
        "strokeColor": "none",
        "fontFamily": f"{family},Helvetica,Arial,sans-serif",
        "fontSize": first.size,
        "fontColor": first.colour,
        "fontStyle": int(first.weight >= _LEAST_BOLD),
        "align": _ALIGN[first.anchor],
        "verticalAlign": "middle",
        "spacing": 0,
    }
    look |= {"textOpacity": 100 * opacity} if opacity < 1 else {}
    value = "\n".join(with_direction(line.text) for line in lines)
    return Cell({"text": None, **look}, Box.around(line.box for line in lines), value)


def _follows(above: Text, line: Text) -> bool:
    def manner(text: Text) -> tuple[object, ...]:
        x = text.box.left + text.anchor.share_before * text.box.width
        return round(x), text.size, text.colour, text.weight, text.anchor, text.font

    return manner(above) == manner(line) and _LINE_EMS[0] <= (line.box.y - above.box.y) / line.size <= _LINE_EMS[1]
