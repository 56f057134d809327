"""Paints wires in motion. Qt strokes a wide line ten times slower than a hairline, so many are sheaves of those."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import shiboken6
from PySide6.QtCore import QLineF
from PySide6.QtGui import QPainter, QPen

from nvexplorer.drawing.graphics.geometry import right_of
from nvexplorer.drawing.graphics.shapes import Polyline
from nvexplorer.painting.painter import colour, paint

_MOST_WIDE, _MOST_HAIRLINES = 28, 360
_FAINTEST = 0.04


def paint_wires(painter: QPainter, wires: Sequence[Polyline]) -> None:
    """All have the same number of points."""
    wires = [wire for wire in wires if wire.opacity]
    wires = [wire for wire in wires if wire.opacity > _FAINTEST]
    if len(wires) <= _MOST_WIDE:
        return paint(painter, wires)
    density, most = painter.deviceTransform().m11(), max(_MOST_HAIRLINES // len(wires), 1)
    alike = defaultdict(list)
    for wire in wires:
        alike[wire.stroke, wire.opacity, round(wire.width * density)].append(wire.points)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    for (ink, opacity, pixels), lines in alike.items():
        points, count = np.array(lines), min(max(pixels, 1), most)
        offsets = (np.arange(count) - (count - 1) / 2) * min(pixels / count, 1) / density
        sheaves = points + right_of(np.gradient(points, axis=1)) * offsets[:, None, None, None]
        legs = np.concatenate([sheaves[:, :, :-1], sheaves[:, :, 1:]], axis=3).reshape(-1, 4)  # QLineF's layout
        painter.setPen(QPen(colour(ink, opacity), 0))
        painter.drawLines(shiboken6.wrapInstance(legs.ctypes.data, QLineF), len(legs))  # type: ignore[call-overload]
    return None
