"""The frame of a page too narrow for a slide's heading, such as a figure in a paper: small type and thin margins."""

from nvexplorer.drawing.graphics.geometry import Box

_WIDEST = 1500.0
FIGURE_MARGIN = 10.0
FIGURE_HEADING_HEIGHT, _FOOTER_HEIGHT = 65.0, 27.0


def is_figure(width: float) -> bool:
    return width < _WIDEST


def figure_body(size: tuple[float, float], has_heading: bool, has_footer: bool) -> Box:
    top, bottom = FIGURE_HEADING_HEIGHT * has_heading, _FOOTER_HEIGHT * has_footer
    return Box(0, 0, *size).grown(-FIGURE_MARGIN).padded(top=-top, bottom=-bottom)
