"""Draws the elements that do not move: text, big figures, the user's own charts and images."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from nvexplorer.document.slides import BigFigure, Element, Photo, Plot, SlideLayout
from nvexplorer.document.slides.markup import Paragraphs
from nvexplorer.drawing.graphics.geometry import Box
from nvexplorer.drawing.graphics.shapes import Anchor, Image
from nvexplorer.drawing.graphics.style import BOLD, Style
from nvexplorer.drawing.page.elements import PageElement, Role
from nvexplorer.drawing.page.typeset import TOP, Type, set_text, text_height
from nvexplorer.drawing.slides.plots import plot_element
from nvexplorer.drawing.slides.wording import Words, source_of

_VALUE_LINE = 1.26  # room for descenders
_ALONE = 0.34  # the share of the spare height that lies above a slide's only text
_FEW_PARAGRAPHS = 4  # they stand further apart, to fill a slide


@dataclass(frozen=True)
class Statics:
    words: Words
    style: Style

    def height_of(self, row: Sequence[Element], width: float) -> float:
        """What a row of texts or of big figures takes, in columns of this width."""
        heights = []
        for element in row:
            if isinstance(element.content, BigFigure):
                size, label = self._value_size(row, width), self.words.paragraphs(element.content.label)
                heights.append(size * _VALUE_LINE + text_height(label, width, self._label_type(size), self.style))
            else:
                text = self.words.paragraphs(source_of(element.content), bullets=True)
                heights.append(text_height(text, width, self._body_type(text, width), self.style))
        return max(*heights, 48.0)

    def drawn(self, element: Element, box: Box, row: Sequence[Element]) -> PageElement:
        """Big figures in one `row` are of one size."""
        match content := element.content:
            case Photo():
                is_flush = self.words.slide.layout is SlideLayout.DIAGRAM_TEXT and not element.area and not row[1:]
                description = self.words.filled(content.description)
                image = Image.fitted(content.image, box, description, Anchor.START if is_flush else Anchor.MIDDLE)
                return PageElement(element.id, Role.IMAGE, box, [image], ink=image.box, description=description)
            case Plot():
                return plot_element(element.id, content, box, self.words, self.style)
            case BigFigure():
                return self._big_figure(element, content, box, row)
        text = self.words.paragraphs(source := source_of(content), bullets=True)
        type_ = self._body_type(text, box.width)
        slide = self.words.slide
        align = _ALONE if slide.layout is SlideLayout.WORDS and len(slide.added) == 1 else TOP
        drawn = set_text(element.id, Role.BODY, text, box, type_, self.style, align, element.shown_paragraphs)
        return replace(drawn, source=source)

    def _body_type(self, text: Paragraphs, width: float) -> Type:
        layout = self.words.slide.layout
        is_beside = any(element.is_picture for element in self.words.slide.added)
        size = 34 if layout.is_display else min(max(width / 19, 34), 36 if is_beside else 48)
        is_centred = layout is SlideLayout.CLOSING and not any(paragraph.level for paragraph in text)
        gap = 0.3 if layout.is_display else 0.5 if len(text) > 7 else 0.7 if is_beside else 1.0
        gap *= 1.5 if layout is SlideLayout.WORDS and not is_beside and len(text) <= _FEW_PARAGRAPHS else 1
        return Type(
            size, self.style.theme.text, line=1.28, gap=gap, anchor=Anchor.MIDDLE if is_centred else Anchor.START
        )

    def _label_type(self, value_px: float, anchor: Anchor = Anchor.START) -> Type:
        return Type(min(max(value_px / 4.6, 28), 44), self.style.theme.dim, anchor=anchor, balanced=True)

    def _value_size(self, row: Sequence[Element], width: float) -> float:
        values = (self.words.filled(each.content.value) for each in row if isinstance(each.content, BigFigure))
        is_alone = len(self.words.slide.added) == 1 and not self.words.slide.layout.is_display
        largest = 300 if is_alone or row[0].area else 124 if row[1:] else 112
        return min(self.style.size_to_fit(value, 0.97 * width, 40, largest, BOLD) for value in values)

    def _big_figure(self, element: Element, figure: BigFigure, box: Box, row: Sequence[Element]) -> PageElement:
        slide, label = self.words.slide, self.words.paragraphs(figure.label)
        is_alone = len(slide.added) == 1 and slide.layout is SlideLayout.WORDS and not element.area
        anchor = Anchor.MIDDLE if is_alone or slide.layout is SlideLayout.CLOSING else Anchor.START
        share = min(1.0, box.height / self.height_of(row, box.width))
        size = min(self._value_size(row, box.width) * share, box.height / _VALUE_LINE)
        upper, type_ = box._replace(height=size * _VALUE_LINE), Type(size, self.style.theme.accent, BOLD, _VALUE_LINE)
        value = self.words.paragraphs(" ".join(figure.value.split()))
        top = set_text(element.id, Role.FIGURE, value, upper, replace(type_, anchor=anchor), self.style)
        lower = box.padded(top=-upper.height)
        below = set_text(element.id, Role.FIGURE, label, lower, self._label_type(size, anchor), self.style)
        return replace(
            top,
            box=box,
            shapes=[*top.shapes, *below.shapes],
            paragraphs=[*top.paragraphs, *below.paragraphs],
            source=source_of(figure),
            ink=Box.around([top.ink, below.ink] if label else [top.ink]),
            is_cramped=top.is_cramped or (bool(label) and below.is_cramped),
        )
