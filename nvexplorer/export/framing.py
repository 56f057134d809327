"""The part of a page that a file holds: all of it, or only what is drawn on."""

from collections.abc import Iterable

from nvexplorer.drawing.graphics.geometry import Box, sample
from nvexplorer.drawing.graphics.shapes import Curves, Image, Marks, Named, Polyline, Ramp, Rect, Shape, Text
from nvexplorer.drawing.page.page import Page
from nvexplorer.export.options import ExportOptions
from nvexplorer.support.arrays import Floats

_RIM = 6.0  # kept round what is drawn, for descenders and for dots that ride beside a link


def frame_of(page: Page, options: ExportOptions) -> Box:
    """Cropping does not scale: text and strokes stay the size that they have on the whole page."""
    whole = Box(0, 0, page.width, page.height)
    drawn = extent(page.shapes()) if options.cropped else None
    return _shared(drawn.grown(_RIM), whole) if drawn else whole


def extent(shapes: Iterable[Shape]) -> Box | None:
    boxes = [box for shape in shapes if (box := _extent(shape))]
    return Box.around(boxes) if boxes else None


def _extent(shape: Shape) -> Box | None:
    match shape:
        case Named():
            box = extent(shape.shapes)
            return _shared(box, shape.clip) if box and shape.clip else box
        case Text():
            return shape.box if shape.text else None
        case Rect() | Ramp() | Image():
            return shape.box
        case Curves():
            return _around(sample(shape.cubics, 17).reshape(-1, 2), shape.width / 2)
        case Polyline():
            return _around(shape.points, shape.width / 2)
        case Marks():
            return _around(shape.points, shape.radius)


def _around(points: Floats, margin: float) -> Box | None:
    return Box.spanning(points.min(axis=0).tolist(), points.max(axis=0).tolist()).grown(margin) if len(points) else None


def _shared(first: Box, second: Box) -> Box:
    corner = max(first.left, second.left), max(first.top, second.top)
    return Box.spanning(corner, (min(first.right, second.right), min(first.bottom, second.bottom)))
