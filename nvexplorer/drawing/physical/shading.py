"""Colours the faces of a model. The light comes from above and from the front, wherever the viewer stands."""

from collections.abc import Callable
from functools import cache
from itertools import groupby

import numpy as np

from nvexplorer.drawing.graphics.colours import contrast, luminance
from nvexplorer.drawing.graphics.geometry import Box, Camera
from nvexplorer.drawing.graphics.shapes import Named, Polyline, Ref, Shape
from nvexplorer.drawing.graphics.theme import Theme, mix
from nvexplorer.drawing.physical.model import Material, Side
from nvexplorer.drawing.physical.sight import Face, Sight
from nvexplorer.hardware.parts import Kind

_SHADES = {Side.TOP: 0.0, Side.FRONT: 0.16, Side.BACK: 0.16, Side.LEFT: 0.4, Side.RIGHT: 0.4}
_PALER, _LESS_SHADE = 0.6, 0.42  # on a light background
_COPPER = {True: "#ff9f5a", False: "#b4470a"}  # on a dark background, and on a light one
_LEAST_PX, _OUTLINED_PX = 2.5, 9.0


def hue_of(hue: Kind | Material, theme: Theme) -> str:
    if isinstance(hue, Kind):
        return theme.devices[hue]
    return (
        mix(theme.dim, theme.devices[Kind.SWITCH], 0.22)
        if hue is Material.METAL
        else mix(_COPPER[theme.is_dark], theme.devices[Kind.CPU], 0.35)
    )


def face_shapes(
    sight: Sight,
    camera: Camera,
    viewport: Box,
    theme: Theme,
    dress: Callable[[str], tuple[Ref | None, str] | None],
    draft: bool = False,
) -> list[Shape]:
    """`dress` gives an owner's reference and any colour of its own, or None to leave it out."""
    faces = sight.faces
    corners = camera.points(sight.flat(faces.corners))
    by_corner = corners.transpose(1, 0, 2).copy()
    lows, highs = by_corner.min(axis=0), by_corner.max(axis=0)
    sizes = (highs - lows).max(axis=1)
    kept = (highs > viewport[:2]).all(axis=1) & (lows < (viewport.right, viewport.bottom)).all(axis=1)
    kept &= ~faces.are_fine | ((sizes > _LEAST_PX) & (not draft))
    is_outlined = ((sizes > _OUTLINED_PX) & (not draft)).tolist()
    shapes: list[Shape] = []
    for owner, rows in groupby(np.flatnonzero(kept).tolist(), faces.owners.__getitem__):
        if dressed := dress(owner):
            ref, colour = dressed
            parts: list[Shape] = []
            for row in rows:
                fill, edge = _colours(faces.all[row], colour, theme)
                parts.append(Polyline(corners[row], edge if is_outlined[row] else "", 1.0, fill))
            shapes += [Named(ref, parts)] if ref and not draft else parts
    return shapes


def ink_on(face: Face, own_colour: str, theme: Theme) -> str:
    """The theme's text or background colour, whichever reads better on a face."""
    ground = _colours(face, own_colour, theme)[0]
    return max(theme.text, theme.background, key=lambda ink: contrast(ink, ground))


@cache
def _colours(face: Face, own_colour: str, theme: Theme) -> tuple[str, str]:
    """The fill and the edge. On a light background all is paler, but for the lamps."""
    (hue, strength), is_light = face.paint, luminance(theme.background) > luminance(theme.text)
    is_lamp = face.is_decal and face.side is not Side.TOP and strength > 0.7
    colour = own_colour if own_colour and (hue is not Material.METAL or not face.is_decal) else hue_of(hue, theme)
    shade = 0.0 if is_lamp else _SHADES[face.side] * (_LESS_SHADE if is_light else 1)
    shadow = theme.text if is_light else mix(theme.background, "#000000", 0.3)
    fill = mix(theme.tint(colour, strength * (1 if not is_light else 0.92 if is_lamp else _PALER)), shadow, shade)
    return fill, "" if face.is_decal else theme.tint(colour, min(strength + (0.42 if is_light else 0.2), 1))
