"""What lies over a slide on stage: the card at the pointer, the answer to a question, the laser and the light."""

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QRadialGradient

from nvexplorer.drawing.graphics.geometry import Box, Point
from nvexplorer.drawing.graphics.shapes import Rect, Shape
from nvexplorer.drawing.graphics.style import BOLD, MEDIUM, Style
from nvexplorer.drawing.page.heading import MARGIN
from nvexplorer.drawing.page.page import SLIDE
from nvexplorer.painting.painter import colour
from nvexplorer.ui.present.deck import PointerTool
from nvexplorer.ui.present.questions import Answer

_LASER = "#ff2d3f"
_LASER_RADIUS, _SPOT_RADIUS = 26.0, 190.0
_CARD_PX, _ANSWER_PX, _REASON_PX = 21, 28, 19


def card(lines: list[str], pointer: Point, style: Style) -> list[Shape]:
    """A card of text beside the pointer, on the side with more room, in type that the back row can read."""
    if not lines:
        return []
    lines = [row for line in lines for row in style.wrapped(line, _CARD_PX, SLIDE[0] / 2 - 90, MEDIUM, most_lines=2)]
    width = max(style.measure(line, MEDIUM) for line in lines) * _CARD_PX + 40
    height = 1.45 * _CARD_PX * len(lines) + 24
    left = pointer[0] + 28 if pointer[0] < SLIDE[0] / 2 else pointer[0] - 28 - width
    box = Box(left, pointer[1] - 28 - height if pointer[1] < SLIDE[1] / 2 else pointer[1] + 28, width, height)
    box = box._replace(top=min(max(box.top, 8), SLIDE[1] - height - 8))
    theme = style.theme
    texts = (
        style.text(line, box.left + 20, box.top + 12 + 1.45 * _CARD_PX * (index + 0.5), _CARD_PX, "", MEDIUM)
        for index, line in enumerate(lines)
    )
    return [Rect(box, 12, theme.raised, theme.edge, 1.5), *texts]


def banner(answer: Answer, style: Style) -> list[Shape]:
    """In the margin above the heading: the headline large, for the back row, and then the reason."""
    band, room = Box(0, 0, SLIDE[0], 52), SLIDE[0] - 2 * MARGIN
    size = style.size_to_fit(answer.headline, room, _REASON_PX, _ANSWER_PX, BOLD)
    headline = style.text(style.elided(answer.headline, size, room, BOLD), MARGIN, band.y, size, weight=BOLD)
    reason = _fitted_reason(answer, room - headline.box.width - 20, style)
    fill = style.theme.tint(style.theme.warning, 0.16)
    return [Rect(band, 0, fill), headline, style.text(reason, headline.box.right + 20, band.y, _REASON_PX)]


def _fitted_reason(answer: Answer, width: float, style: Style) -> str:
    """The reason, and as many whole sentences of its detail as fit: a figure cut short reads as another figure."""
    text = answer.reason
    for sentence in answer.detail:
        if style.measure(f"{text} {sentence}", 400) * _REASON_PX > width:
            break
        text += f" {sentence}"
    return style.elided(text, _REASON_PX, width)


def paint_pointer(painter: QPainter, at: QPointF, tool: PointerTool) -> None:
    painter.setPen(Qt.PenStyle.NoPen)
    if tool is PointerTool.LASER:
        glow = QRadialGradient(at, _LASER_RADIUS)
        glow.setStops(
            [
                (0, QColor("white")),
                (0.16, QColor(_LASER)),
                (0.38, QColor(_LASER)),
                (0.45, colour(_LASER, 0.45)),
                (1, colour(_LASER, 0)),
            ]
        )
        painter.setBrush(glow)
        painter.drawEllipse(at, _LASER_RADIUS, _LASER_RADIUS)
        return
    shade, light = colour("#000000", 0.72), QRadialGradient(at, _SPOT_RADIUS)
    light.setStops([(0.94, colour("#000000", 0)), (1, shade)])
    # A gradient over the whole page would cost several frames, so it covers only the square round the light.
    spot, (width, height) = Box.centred(at.x(), at.y(), 2 * _SPOT_RADIUS, 2 * _SPOT_RADIUS), SLIDE
    painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
    painter.fillRect(QRectF(*spot), light)
    for box in (
        Box(0, spot.top - height, width, height),
        Box(0, spot.bottom, width, height),
        spot._replace(left=spot.left - width, width=width),
        spot._replace(left=spot.right, width=width),
    ):
        painter.fillRect(QRectF(*box), shade)
