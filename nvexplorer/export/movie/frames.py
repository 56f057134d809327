"""The frames of a page's loop, on the animation clock."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import NDArray
from PySide6.QtGui import QImage, QPainter

from nvexplorer.drawing.diagram.diagram import Diagram, Moving
from nvexplorer.drawing.diagram.dots import dots
from nvexplorer.drawing.graphics.shapes import Named, Shape
from nvexplorer.drawing.page.page import Page, Panel
from nvexplorer.export.looping import SEAM_SHARE, comes_round, pace
from nvexplorer.export.options import ExportOptions
from nvexplorer.painting.painter import painted
from nvexplorer.painting.renderer import RasterPage
from nvexplorer.support.progress import part

Pixels = NDArray[np.uint8]  # rows, columns, red green blue


class Frames:
    """With a `span`, only those between two shares of the loop, both ends included."""

    def __init__(self, page: Page, options: ExportOptions, span: tuple[float, float] | None = None) -> None:
        (first, last), self._page = span or (0.0, 1.0), page
        count = max(1, round((last - first) * options.loop_s(page) * options.frames_per_s))
        self._shares = np.linspace(first, last, count + bool(span), endpoint=bool(span)).tolist()
        self._raster = RasterPage.of(page, options.width_px / page.width, 0.0)

    def __len__(self) -> int:
        return len(self._shares)

    def __iter__(self) -> Iterator[Pixels]:
        for index, share in enumerate(self._shares):
            with part("Rendering frames", index, len(self)):
                frame = self.frame(share)
            yield frame

    def frame(self, share: float) -> Pixels:
        """The picture when a share of the loop has played."""
        page, share = self._page, min(share / self._page.running_share, 1.0)
        time_s = share * page.duration_s
        raster = self._raster = self._raster.at(time_s)
        return pixels_of(
            raster, partial(raster.paint, time_s=time_s, moving_of=partial(_looping, share, page.duration_s))
        )


def pixels_of(raster: RasterPage, paint: Callable[[QPainter], None]) -> Pixels:
    """A frame of that page's size. `paint` works in the page's units."""
    page = raster.page
    image = painted([], page.width, page.height, raster.density, page.style.theme.background)
    with QPainter(image) as painter:
        painter.scale(raster.density, raster.density)
        paint(painter)
    image.convertTo(QImage.Format.Format_RGB888)
    rows = np.frombuffer(image.constBits(), np.uint8).reshape(image.height(), -1)
    return rows[:, : 3 * image.width()].reshape(image.height(), -1, 3).copy()


def _looping(share: float, duration_s: float, panel: Panel, diagram: Diagram) -> Moving:
    """What moves in a panel, with its dots paced so that the end of the loop runs into its start."""
    moving = panel.moving(diagram, share * duration_s)
    if not moving.dots or (flow := panel.flow(share * duration_s)) is None or (start := panel.flow(0.0)) is None:
        return moving
    # Near the end, dots that would jump fade out, while those of the next run fade in on their way to its start.
    blend = max(0.0, 1 - (1 - share) / SEAM_SHARE)
    next_run = replace(start, bytes_so_far=start.rates * (share - 1) * duration_s)
    shapes: list[Shape] = []
    for paths in diagram.dot_paths:
        parts = [(paths, flow, 1.0)]
        if blend:
            steady = comes_round(paths, flow) & (paths.share_of(flow.rates) * paths.share_of(start.rates) > 0)
            joining, jumping = paths.with_dots_on(steady), paths.with_dots_on(~steady)
            parts = [(joining, flow, 1.0), (jumping, flow, 1 - blend), (jumping, next_run, blend)]
        for some_paths, moment, opacity in parts:
            marks = dots(some_paths, replace(moment, px_per_byte=pace(flow, paths)), diagram.style.theme)
            shapes.append(Named("dots", [marks], opacity))
    return replace(moving, dots=shapes)
