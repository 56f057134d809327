"""Has a page's diagram stand back where its callouts find no good place."""

from dataclasses import replace

from nvexplorer.drawing.diagram.overlay import Focus
from nvexplorer.drawing.graphics.style import Style
from nvexplorer.drawing.page.page import Panel

_CHOICES = (  # pixels at the left, top, right and bottom
    *((0, top, 0, bottom) for top, bottom in ((0, 150), (150, 0), (0, 230), (230, 0), (200, 130))),
    *((left, 0, right, 0) for left, right in ((0, 400), (400, 0), (310, 310), (400, 400))),
)
_MOST_HELPED = 12  # no margin holds more
_SHRINKING = 17.0  # what it would cost to shrink to nothing, in the units of `Pinned.crowding`


def with_room_for_callouts(panels: list[Panel], style: Style, time_s: float) -> list[Panel]:
    """Hidden callouts count too, so that the diagram stays put while a slide reveals them."""
    first, notes = panels[0], panels[0].scene.document.annotations
    if not 0 < sum(bool(note.pins) for note in notes) <= _MOST_HELPED:
        return panels
    hidden = first.without if first.subject and first.without else Focus()
    first = replace(first, without=replace(hidden, devices=hidden.devices - {note.id for note in notes}) or None)

    def crowding(panel: Panel) -> int:
        return sum(pinned.crowding for pinned in panel.diagram(style, time_s).pinned.values())

    least, best = float(crowding(first)), first.cleared
    for tried in sorted((replace(first, cleared=each) for each in _CHOICES), key=lambda panel: -panel.camera.scale):
        if (shrinking := _SHRINKING * (1 - tried.camera.scale / first.camera.scale)) >= min(least, _SHRINKING / 2):
            break
        if (cost := shrinking + crowding(tried)) < least:
            least, best = cost, tried.cleared
    return [replace(panel, cleared=best) for panel in panels]
