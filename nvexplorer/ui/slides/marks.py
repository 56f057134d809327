"""What the editor draws over a slide, in the widget's pixels. The audience sees none of it."""

from nvexplorer.drawing.graphics.geometry import Box, Camera
from nvexplorer.drawing.graphics.shapes import Anchor, Rect, Shape
from nvexplorer.drawing.graphics.style import Style
from nvexplorer.drawing.graphics.theme import Theme, mix
from nvexplorer.ui.slides.snapping import GRIPS, Dragged, grip_point

_GRIP_PX, _PROMPT_PX = 7.0, 13.0


def page_edge(box: Box, theme: Theme) -> Shape:
    return Rect(box.grown(0.5), stroke=theme.edge)


def prompt(box: Box, text: str, style: Style) -> list[Shape]:
    size, theme = min(_PROMPT_PX, 0.8 * box.height), style.theme
    words = style.text(style.elided(text, size, box.width - 8), *box.centre, size, theme.dim, anchor=Anchor.MIDDLE)
    return [Rect(box, 4, stroke=mix(theme.edge, theme.dim, 0.3), dashed=True), words]


def hovered(box: Box, theme: Theme) -> Shape:
    return Rect(box, 2, stroke=theme.accent, opacity=0.5)


def selection(box: Box, has_grips: bool, theme: Theme) -> list[Shape]:
    squares = (Box.centred(*grip_point(box, grip), _GRIP_PX, _GRIP_PX) for grip in GRIPS if has_grips)
    grips = (Rect(square, 1, theme.background, theme.accent, 1.4) for square in squares)
    return [Rect(box, stroke=theme.accent, width=1.4), *grips]


def dragging(drag: Dragged, camera: Camera, page: Box, theme: Theme) -> list[Shape]:
    lines = [] if drag.x is None else [Box(drag.x, 0, 0, page.height)]
    lines += [] if drag.y is None else [Box(0, drag.y, page.width, 0)]
    guides = (Rect(camera.box(line).grown(0.5), fill=theme.warning) for line in lines)
    return [*guides, *selection(camera.box(drag.box), True, theme)]
