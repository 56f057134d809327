"""A chart of the user's own figures."""

from nvexplorer.document.slides import Plot
from nvexplorer.drawing.graphics.geometry import Box
from nvexplorer.drawing.graphics.style import Style
from nvexplorer.drawing.page.elements import PageElement, Role
from nvexplorer.drawing.slides.wording import Words


def plot_element(name: str, plot: Plot, box: Box, words: Words, style: Style) -> PageElement:
    return PageElement(name, Role.CHART, box)
