"""The change from one page to the next, for the stage, for movies and for web pages."""

from collections.abc import Sequence

from nvexplorer.drawing.diagram.diagram import Diagram
from nvexplorer.drawing.graphics.geometry import Box
from nvexplorer.drawing.graphics.shapes import Rect, Shape
from nvexplorer.drawing.page.page import Page
from nvexplorer.drawing.transitions.dissolve import Dissolve
from nvexplorer.drawing.transitions.layers import IN_S, OUT_S, End, Layer, going
from nvexplorer.drawing.transitions.moves import Fade, Move, Travel, move_between, stand_alike


class PageChange:
    """Words that both pages have stay. The others go and then come, while each diagram makes its own move.

    `diagrams` are those of the old page's panels and of the new one's, if they have been drawn already.
    """

    def __init__(
        self,
        old: Page,
        old_time_s: float,
        new: Page,
        new_time_s: float,
        diagrams: tuple[Sequence[Diagram], Sequence[Diagram]] | None = None,
        redraws: bool = True,
    ) -> None:
        self._old, self._new = old, new
        before = _ends(old, old_time_s, diagrams[0] if diagrams else None)
        self._after = after = _ends(new, new_time_s, diagrams[1] if diagrams else None)
        pairs = _pairs(before, after)
        moves = {later: move_between(before[earlier], after[later], redraws) for later, earlier in pairs.items()}
        travels = {later: move for later, move in moves.items() if isinstance(move, Travel)}
        busy = [Box.around([before[pairs[n]].ink, after[n].ink]) for n in travels]
        late_s = max((move.duration_s - IN_S for move in travels.values()), default=OUT_S)
        self._departures = [Fade(end, None) for index, end in enumerate(before) if index not in pairs.values()]
        self.moves: list[Move] = [  # one for each of the new page's panels
            moves.get(index) or Fade(None, end, late_s if any(map(end.ink.overlaps, busy)) else OUT_S)
            for index, end in enumerate(after)
        ]
        self._words = Dissolve(
            [*old.fixed, *_moving(old, old_time_s)], [*new.fixed, *_moving(new, new_time_s)], busy, late_s
        )
        self._fixed_words: Dissolve | None = None
        self.duration_s = max([self._words.duration_s, *(move.duration_s for move in (*self._departures, *self.moves))])

    def layers(self, share: float, time_s: float | None = None) -> list[Layer]:
        """Bottom first, over the new page's background. With `time_s`, its traffic runs on while the page changes."""
        at_s, page, layers = share * self.duration_s, self._new, list[Layer]()
        if (background := self._old.style.theme.background) != page.style.theme.background:
            layers.append(Layer([Rect(Box(0, 0, page.width, page.height), 0, background)], None, going(at_s)))
        layers += [layer for move in self._departures for layer in move.layers(at_s)]
        for move, panel, end in zip(self.moves, page.panels, self._after, strict=True):
            layers += move.layers(at_s, None if time_s is None else panel.moving(end.diagram, time_s))
        if time_s is None or not (page.moving and self._old.moving):
            layers += self._words.layers(at_s)
        else:
            self._fixed_words = self._fixed_words or Dissolve(self._old.fixed, page.fixed)
            layers += [*self._fixed_words.layers(at_s), Layer(page.moving(time_s))]
        return [layer for layer in layers if layer.opacity > 0.004 and (layer.shapes or layer.background)]


def _moving(page: Page, time_s: float) -> Sequence[Shape]:
    return page.moving(time_s) if page.moving else ()


def _ends(page: Page, time_s: float, diagrams: Sequence[Diagram] | None) -> list[End]:
    drawn = diagrams or [panel.diagram(page.style, time_s) for panel in page.panels]
    return [End(diagram, panel.moving(diagram, time_s)) for panel, diagram in zip(page.panels, drawn, strict=True)]


def _pairs(before: Sequence[End], after: Sequence[End]) -> dict[int, int]:
    """For new diagrams, the old one that each comes from: one that stands alike, or else the only one left.

    Several that changed places would cross each other, so they fade. So does a highlighted part that moves.
    """
    pairs: dict[int, int] = {}
    for later, new in enumerate(after):
        for earlier, old in enumerate(before):
            is_same_sort = (old.diagram.only is None) == (new.diagram.only is None)
            if is_same_sort and earlier not in pairs.values() and stand_alike(old.diagram, new.diagram):
                pairs.setdefault(later, earlier)
    olds, news = (
        [index for index, end in enumerate(ends) if end.diagram.only is None and index not in taken]
        for ends, taken in ((before, pairs.values()), (after, pairs.keys()))
    )
    if len(olds) == len(news) == 1:
        return pairs | {news[0]: olds[0]}
    frames = {before[earlier].diagram.viewport: earlier for earlier in olds}
    return pairs | {n: frames.pop(after[n].diagram.viewport) for n in news if after[n].diagram.viewport in frames}
