"""Turns a drawn link into a connector that is glued to the shapes at its ends."""

from collections.abc import Callable

import numpy as np

from nvexplorer.drawing.graphics.geometry import Box, right_of
from nvexplorer.export.drawio.cells import Cell, Look
from nvexplorer.support.arrays import Flags, Floats

_STEPS = np.linspace(0, 1, 33)
_PULL = 0.75  # draw.io's curves are parabolas: two, pulled this far towards a cubic's controls, share its middle
_STRAIGHT_PX, _STRAIGHT_SHARE = 8.0, 0.06  # a link bows by less than both if it is as good as straight


def connector(cubics: Floats, shape_at: Callable[[Floats], Cell | None], look: Look, clip: Box | None) -> Cell | None:
    """It may lie over the shapes, so it stops at their edges, and at `clip`. None if nothing of it shows."""
    ends = shape_at(cubics[0, 0]), shape_at(cubics[-1, 3])

    def shows(at: Floats) -> Flags:
        points = _points_at(cubics, at)
        shown = clip.covered(points) if clip else np.ones(len(at), bool)
        for cell in ends:
            if cell and "container" not in cell.look:
                shown &= ~_inside(cell, points)
        return shown

    along = np.linspace(0, len(cubics), 32 * len(cubics) + 1)
    if not (seen := np.flatnonzero(shows(along))).size:
        return None
    span = []
    for index, outer in ((seen[0], max(seen[0] - 1, 0)), (seen[-1], min(seen[-1] + 1, len(along) - 1))):
        finer = along[outer] + _STEPS * (along[index] - along[outer])
        span.append(float(finer[max(int(shows(finer).argmax()) - 1, 0)]))
    points = _waypoints(_between(cubics, *span))
    cell = Cell({**look, "curved": 1} if len(points) > 2 else dict(look), points=points)
    for index, end in enumerate(ends):
        is_reached = end and end.box.grown(3).holds(*points[-index])
        if met := end if is_reached else shape_at(points[-index]):  # one that is cut off ends on a tag
            glue(cell, index, met)
    return cell


def glue(cell: Cell, index: int, end: Cell) -> None:
    """Fixes a connector's start (0) or end (1) to its present place on a shape, which keeps parallel links apart."""
    assert cell.points is not None
    side, point = ("exit", "entry")[index], cell.points[-index]
    shares = ((point - end.box[:2]) / np.maximum(end.box[2:], 1e-6)).clip(0, 1).round(4)
    cell.ends[index] = end
    cell.look |= {f"{side}X": f"{shares[0]:g}", f"{side}Y": f"{shares[1]:g}", f"{side}Perimeter": 0}


def _inside(cell: Cell, points: Floats) -> Flags:
    """An outline that is no rectangle counts as one with round corners."""
    box, diameter = cell.box, cell.look.get("arcSize", 0.6 * min(cell.box[2:]) * ("shape" in cell.look))
    assert isinstance(diameter, int | float)
    beyond = (np.abs(points - box.centre) - np.array(box[2:]) / 2 + diameter / 2).clip(0)
    return np.asarray(np.hypot(*beyond.T) <= diameter / 2)


def _points_at(cubics: Floats, at: Floats) -> Floats:
    """`at` counts along the cubics: 1.5 is the middle of the second."""
    piece = np.minimum(at.astype(np.intp), len(cubics) - 1)
    t = (at - piece)[:, None]
    weights = np.hstack([(1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t**2 * (1 - t), t**3])
    return np.asarray(np.einsum("nk,nkd->nd", weights, cubics[piece]))


def _between(cubics: Floats, start: float, end: float) -> Floats:
    """The part of a path between two places on it. Each control point is a blossom of its cubic."""

    def blossom(points: Floats, *shares: float) -> Floats:
        for share in shares:
            points = points[:-1] + share * np.diff(points, axis=0)
        return np.asarray(points[0])

    parts = []
    for piece in range(min(int(start), len(cubics) - 1), max(int(np.ceil(end)), 1)):
        a, b = max(start - piece, 0.0), min(end - piece, 1.0)
        parts.append([blossom(cubics[piece], *[a] * (3 - n), *[b] * n) for n in range(4)])
    return np.array(parts)


def _waypoints(cubics: Floats) -> Floats:
    """With both ends. A straight link has no others, and so stays straight when a shape is moved."""
    first, last = cubics[0, 0], cubics[-1, 3]
    bow = np.abs((cubics - first) @ right_of(last - first)).max()
    if bow <= min(_STRAIGHT_PX, _STRAIGHT_SHARE * np.hypot(*(last - first))):
        return np.array([first, last])
    pulls = cubics[:, ::3] + _PULL * (cubics[:, 1:3] - cubics[:, ::3])
    points = [first, *pulls[0]]
    for joint, (after, further) in zip(cubics[1:, 0], pulls[1:], strict=True):
        # The curve passes halfway between two waypoints, so a joint needs one equally far on each side.
        back, forth = points[-1] - joint, after - joint
        if np.hypot(*back) > 2 * np.hypot(*forth):
            points.append(joint - forth)
        elif np.hypot(*forth) > 2 * np.hypot(*back):
            points.append(joint - back)
        points += [after, further]
    return np.array([*points, last])
