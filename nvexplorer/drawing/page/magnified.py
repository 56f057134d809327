"""A part of a page, blown up to fill it. Its diagrams open up as they do on the canvas."""

from collections.abc import Iterable
from dataclasses import replace

from nvexplorer.drawing.graphics.geometry import Box, Camera
from nvexplorer.drawing.graphics.shapes import Curves, Marks, Named, Polyline, Rect, Shape
from nvexplorer.drawing.page.page import Page, Panel


def magnified(page: Page, zoom: Camera) -> Page:
    """It keeps all its panels, in order, so its clock is the same. One that is out of sight has no room."""
    frame, moving = Box(0, 0, page.width, page.height), page.moving
    return replace(
        page,
        fixed=_moved(page.fixed, zoom),
        panels=[_panel(panel, zoom, frame) for panel in page.panels],
        moving=(lambda time_s: _moved(moving(time_s), zoom)) if moving else None,
    )


def _panel(panel: Panel, zoom: Camera, frame: Box) -> Panel:
    whole = zoom.box(panel.viewport)
    first, last = (
        (max(whole.left, 0), max(whole.top, 0)),
        (min(whole.right, frame.right), min(whole.bottom, frame.bottom)),
    )
    seen = Box.spanning(first, last) if whole.grown(-1).overlaps(frame) else Box(-9, -9, 1, 1)
    subject = panel.camera.then(zoom).inverse().box(seen)
    return replace(panel, viewport=seen, subject=subject, weight=None, is_close_up=False)


def _moved(shapes: Iterable[Shape], zoom: Camera) -> list[Shape]:
    return [_shape(shape, zoom) for shape in shapes]


def _shape(shape: Shape, zoom: Camera) -> Shape:
    match shape:
        case Named():
            return replace(shape, shapes=_moved(shape.shapes, zoom), clip=shape.clip and zoom.box(shape.clip))
        case Rect():
            return replace(
                shape, box=zoom.box(shape.box), radius=shape.radius * zoom.scale, width=shape.width * zoom.scale
            )
        case Curves():
            return replace(shape, cubics=zoom.points(shape.cubics), width=shape.width * zoom.scale)
        case Polyline():
            return replace(shape, points=zoom.points(shape.points), width=shape.width * zoom.scale)
        case Marks():
            return replace(shape, points=zoom.points(shape.points), radius=shape.radius * zoom.scale)
    return replace(shape, box=zoom.box(shape.box))
