"""A slide's words as the audience reads them, with their blanks filled in."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from nvexplorer.document.model import Document
from nvexplorer.document.slides import BigFigure, Content, Live, Part, Slide, paragraphs_of
from nvexplorer.document.slides.markup import Paragraph, Paragraphs, Run
from nvexplorer.drawing.page.blanks import Blanks


@dataclass(frozen=True)
class TalkOutline:
    """What a slide needs of the rest of its talk: the labels along the strip, and the diagrams that have names."""

    stops: tuple[str, ...] = ()
    named: Mapping[str, Live] = field(default_factory=dict)


def outline_of(talk: Document) -> TalkOutline:
    lives = [live for slide in talk.slides for live in slide.lives.values() if live.name]
    stops = dict.fromkeys(slide.stop for slide in talk.slides if slide.stop)
    return TalkOutline(tuple(stops), {live.name: live for live in reversed(lives)})


@dataclass(frozen=True)
class Words:
    slide: Slide
    outline: TalkOutline

    @property
    def blanks(self) -> Blanks:
        """A diagram of this slide answers to its id too. It goes before the talk's, since a question may change it."""
        lives = self.slide.lives
        named = {**self.outline.named, **lives, **{live.name: live for live in lives.values() if live.name}}
        return Blanks(self.slide.live or Live(Document()), named)

    def filled(self, text: str) -> str:
        return self.blanks.filled(text) if "{" in text else text

    def paragraphs(self, text: str, bullets: bool = False) -> Paragraphs:
        """The notation is read first, so that a star in a figure's words stays a star."""
        return tuple(
            Paragraph(tuple(Run(self.filled(run.text), run.emphasised) for run in paragraph.runs), paragraph.level)
            for paragraph in paragraphs_of(text, bullets)
        )

    def unmarked(self, text: str) -> str:
        return " ".join(paragraph.text for paragraph in self.paragraphs(text))

    def of_part(self, part: Part) -> Paragraphs | None:
        """The slide's own words for a part: none if it is removed, and None if it is automatic."""
        if part in self.slide.removed:
            return ()
        return self.paragraphs(source_of(self.slide.element(part).content)) or None


def source_of(content: Content) -> str:
    """Its words as they are typed. A big figure has its value on the first line."""
    if isinstance(content, BigFigure):
        return f"{' '.join(content.value.split())}\n{content.label}"
    return content if isinstance(content, str) else ""
