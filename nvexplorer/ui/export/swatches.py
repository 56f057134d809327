"""Shows the colours that follow from a brand's few."""

from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from nvexplorer.drawing.graphics.geometry import Box
from nvexplorer.drawing.graphics.shapes import Ramp, Rect, Shape
from nvexplorer.drawing.graphics.theme import LOAD_STOPS, Theme
from nvexplorer.painting.fonts import style_for
from nvexplorer.painting.painter import paint
from nvexplorer.ui.kit.widgets import named

_HEIGHT_PX, _TEXT_PX, _MARGIN_PX, _CHIP_PX = 62, 12, 16, 16


class Swatches(QWidget):
    def __init__(self, theme: Theme) -> None:
        super().__init__()
        self._theme = theme
        self.setFixedHeight(_HEIGHT_PX)
        named(self, "The brand's colours")

    def show_theme(self, theme: Theme) -> None:
        self._theme = theme
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        style, theme = style_for(self._theme), self._theme
        rows = {
            "Devices": tuple(dict.fromkeys(theme.devices.values())),
            "Link load": (),
            "Jobs and charts": theme.series,
            "Limit and fault": (theme.warning, theme.fault),
        }
        shapes: list[Shape] = [Rect(Box(0.5, 0.5, self.width() - 1, _HEIGHT_PX - 1), 8, theme.background, theme.edge)]
        pitch = (self.width() - _MARGIN_PX) / len(rows)
        for index, (name, colours) in enumerate(rows.items()):
            bar = Box(_MARGIN_PX + index * pitch, 33, pitch - _MARGIN_PX - 8, _CHIP_PX)
            shapes.append(style.text(name, bar.left, 18, _TEXT_PX, theme.dim))
            if not colours:
                shapes.append(Ramp(bar.grown(0, -2), tuple(zip(LOAD_STOPS, theme.load, strict=True))))
            for place, colour in enumerate(colours):
                step = min(_CHIP_PX + 4, bar.width / len(colours))
                shapes.append(Rect(Box(bar.left + place * step, bar.top, 0.8 * step, _CHIP_PX), 4, colour))
        with QPainter(self) as painter:
            paint(painter, shapes)
