"""One page for a ticket: a machine, its faults and, if a run was measured on it, the verdict."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from nvexplorer.analysis.diagnosis.findings import Finding, diagnose
from nvexplorer.analysis.measured.comparison import Comparison
from nvexplorer.analysis.measured.verdicts import Verdict, judge
from nvexplorer.document.model import Document
from nvexplorer.document.runs import Run
from nvexplorer.drawing.charts.measured import measured_chart
from nvexplorer.drawing.diagram.faults import layers_of, marks_of
from nvexplorer.drawing.diagram.overlay import Overlay
from nvexplorer.drawing.graphics.geometry import Box
from nvexplorer.drawing.graphics.shapes import Named, Rect, Shape
from nvexplorer.drawing.graphics.style import BOLD, LABEL_PX, Style
from nvexplorer.drawing.layout.layers import default_layers
from nvexplorer.drawing.layout.scene import Scene
from nvexplorer.drawing.page.heading import Heading, body_under, with_heading
from nvexplorer.drawing.page.page import SLIDE, Page, Panel

_PICTURES_SHARE = 0.58
_TEXT_PX = (24.0, 22.0, 20.0, LABEL_PX)  # the largest at which everything fits is used

Section = tuple[str, Sequence[str]]


@dataclass(frozen=True)
class Report:
    document: Document
    findings: tuple[Finding, ...]
    verdict: Verdict | None
    before: Run | None = None

    @classmethod
    def of(
        cls, document: Document, run: Run | None = None, ran_here: bool = True, before: Run | None = None
    ) -> "Report":
        """If the run did not happen on `document`, the page shows the built-in system that has the run's GPU."""
        verdict = judge(run, document if ran_here else None) if run else None
        if verdict and not ran_here:
            document = verdict.placement.document if verdict.placement else Document("Machine unknown")
        return cls(document, diagnose(document), verdict, before)

    @property
    def sections(self) -> list[Section]:
        document, verdict = self.document, self.verdict
        sections: list[Section] = []
        if verdict:
            title, causes = verdict.causes
            change = [Comparison(self.before, verdict.run).sentence] if self.before else []
            sections += [
                ("Verdict", [verdict.summary, *change, *verdict.notes]),
                ("What limits the prediction", [verdict.predicted.why] if verdict.predicted else []),
                (title, [cause.sentence for cause in causes]),
            ]
        faults = [finding.sentence for finding in self.findings] or ["No fault shows in the wiring."]
        assumed = [*(assumption.sentence for assumption in document.assumptions), *document.about.assumptions]
        # Faults come straight after the verdict, which takes them as given.
        sections.insert(bool(verdict), ("Findings", faults if document.topology.gpus else []))
        sections.append(("Assumed", assumed if document.survey else []))
        return [(title, sentences) for title, sentences in sections if sentences]

    @property
    def heading(self) -> Heading:
        heading = Heading.of(self.document)
        if self.verdict:
            title = f"{self.verdict.run.label}: {self.verdict.judgement}"
            return replace(heading, title=title, subtitle=f"{self.document.title}. {heading.subtitle}")
        return heading

    def text(self) -> str:
        lists = ("\n".join([f"{title}:", *(f"- {line}" for line in lines)]) for title, lines in self.sections)
        return "\n\n".join([f"{self.heading.title}\n{self.heading.subtitle}", *lists]) + "\n"

    def page(self, style: Style) -> Page:
        document, room = self.document, body_under(self.heading, SLIDE, style, has_footer=False)
        pictures = room._replace(width=room.width * _PICTURES_SHARE)
        fixed = [_column(self.sections, room.padded(left=-pictures.width - 56), style)]
        if self.verdict:
            height = pictures.height * (0.48 if document.topology.gpus else 1)
            chart = pictures._replace(top=pictures.bottom - height, height=height)
            fixed += measured_chart(self.verdict, self.before).shapes(chart, style)
            pictures = pictures._replace(height=pictures.height - height - 20)
        layers = default_layers(document.topology).union(
            *(layers_of(document.topology, finding) for finding in self.findings)
        )
        panel = Panel(Scene.of(document, layers), pictures, overlay=Overlay(**marks_of(self.findings)))
        return with_heading(Page(*SLIDE, style, fixed, [panel] if document.topology.gpus else []), self.heading)


def _column(sections: Sequence[Section], room: Box, style: Style) -> Shape:
    """What does not fit even at the least size is counted in a last line."""
    theme, total = style.theme, sum(len(sentences) for _, sentences in sections)
    for size in _TEXT_PX:
        shapes: list[Shape] = []
        y, shown = room.top - size, 0
        for title, sentence, is_first in ((t, s, not n) for t, texts in sections for n, s in enumerate(texts)):
            lines = style.wrapped(sentence, size, room.width - size, most_lines=8)
            y += size * (2.7 if is_first else 0.35)
            if y + 1.4 * size * (len(lines) + 1) > room.bottom:
                break
            if is_first:
                shapes.append(style.text(title, room.left, y - size, size, theme.accent, BOLD))
            shapes.append(Rect(Box.centred(room.left + 3, y + 0.7 * size, 5, 5), 2.5, theme.dim))
            for line in lines:
                shapes.append(style.text(line, room.left + size, y + 0.7 * size, size))
                y += 1.4 * size
            shown += 1
        if shown == total:
            return Named("report", shapes)
    more = style.text(f"and {total - shown} more", room.left, room.bottom - size / 2, size, theme.dim)
    return Named("report", [*shapes, more])
