"""The slides of a talk. A slide is a layout with elements: diagrams, charts, text, figures and images."""

from nvexplorer.document.slides.contents import BigFigure, Content, Live, Photo, Plot, PlotKind, snapshot
from nvexplorer.document.slides.limits import MAX_SLIDES, check_machines, check_talk
from nvexplorer.document.slides.markup import paragraphs_of
from nvexplorer.document.slides.slide import Area, Element, Part, Slide, SlideLayout

__all__ = [
    "MAX_SLIDES",
    "Area",
    "BigFigure",
    "Content",
    "Element",
    "Live",
    "Part",
    "Photo",
    "Plot",
    "PlotKind",
    "Slide",
    "SlideLayout",
    "check_machines",
    "check_talk",
    "paragraphs_of",
    "snapshot",
]
