"""Where a box ends up when it is dragged by its middle or by a grip."""

from collections.abc import Sequence
from typing import NamedTuple

from nvexplorer.drawing.graphics.geometry import Box, Point

Grip = tuple[int, int]  # which sides move, across and down: -1 the first, 1 the last, 0 neither
WHOLE: Grip = (0, 0)
GRIPS: tuple[Grip, ...] = ((-1, -1), (1, -1), (-1, 1), (1, 1), (0, -1), (0, 1), (-1, 0), (1, 0))
LEAST_SIDE = 32.0  # in the page's units

_Span = tuple[float, float]


class Dragged(NamedTuple):
    """`x` and `y` are the guides that the box has snapped to."""

    box: Box
    x: float | None = None
    y: float | None = None


def grip_point(box: Box, grip: Grip) -> Point:
    return box.x + grip[0] * box.width / 2, box.y + grip[1] * box.height / 2


def dragged(box: Box, grip: Grip, by: Point, page: Box, others: Sequence[Box] = (), reach: float = 0.0) -> Dragged:
    """The box stays on the page. Within `reach`, it snaps to the sides and middles of the page and of `others`."""
    xs = [x for other in (*others, page) for x in (other.left, other.x, other.right)]
    ys = [y for other in (*others, page) for y in (other.top, other.y, other.bottom)]
    (left, right), x = _along((box.left, box.right), grip[0], grip == WHOLE, by[0], page.width, xs, reach)
    (top, bottom), y = _along((box.top, box.bottom), grip[1], grip == WHOLE, by[1], page.height, ys, reach)
    return Dragged(Box.spanning((left, top), (right, bottom)), x, y)


def _along(
    span: _Span, side: int, is_whole: bool, by: float, length: float, guides: Sequence[float], reach: float
) -> tuple[_Span, float | None]:
    start, end = span
    if is_whole:
        moving, least, most = [start, end, (start + end) / 2], -start, length - end
    elif side < 0:
        moving, least, most = [start], -start, max(end - start - LEAST_SIDE, 0)
    elif side > 0:
        moving, least, most = [end], min(start + LEAST_SIDE - end, 0), length - end
    else:
        return span, None
    by = min(max(by, least), most)
    stops = [(guide - edge, guide) for edge in moving for guide in guides if least <= guide - edge <= most]
    near = [stop for stop in stops if abs(stop[0] - by) < reach]
    by, guide = min(near, key=lambda stop: abs(stop[0] - by)) if near else (by, None)
    return (start + by * (side <= 0), end + by * (side >= 0)), guide
