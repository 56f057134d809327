"""Has a page's diagram stand back where its callouts find no good place."""

from dataclasses import replace

from nvexplorer.drawing.graphics.style import Style
from nvexplorer.drawing.page.page import Panel

_SIDE_PX, _NARROW_PX, _BAND_PX = 400.0, 310.0, 150.0
_CHOICES = (  # left, top, right and bottom; the cheapest first
    (0, 0, 0, _BAND_PX),
    (0, _BAND_PX, 0, 0),
    (_NARROW_PX, 0, _NARROW_PX, 0),
    (0, 0, _SIDE_PX, 0),
    (_SIDE_PX, 0, 0, 0),
    (_SIDE_PX, 0, _SIDE_PX, 0),
)
_SHRINKING = 17.0  # what it would cost to shrink to nothing, in the units of `Pinned.crowding`


def with_room_for_callouts(panels: list[Panel], style: Style, time_s: float) -> list[Panel]:
    """Hidden callouts count too, so that the diagram stays put while a slide reveals them."""
    first = replace(panels[0], without=None, only=None)

    def crowding(panel: Panel) -> int:
        return sum(pinned.crowding for pinned in panel.diagram(style, time_s).pinned.values())

    if first.subject or not any(note.pins for note in first.scene.document.annotations):
        return panels
    least, best = float(crowding(first)), first.cleared
    for cleared in _CHOICES:
        tried = replace(first, cleared=cleared)
        kept = tried.camera.scale / first.camera.scale
        if kept > 0.5 and (cost := _SHRINKING * (1 - kept)) < least and (cost := cost + crowding(tried)) < least:
            least, best = cost, cleared
    return [replace(panel, cleared=best) for panel in panels]
