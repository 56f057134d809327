"""Frames a diagram as a page: a heading with the result above, and what ran and the keys below."""

from dataclasses import replace

from nvexplorer.document.look import Detail
from nvexplorer.document.model import Document, View
from nvexplorer.document.slides import Part
from nvexplorer.drawing.data.playback import DataPlayback
from nvexplorer.drawing.graphics.geometry import Box
from nvexplorer.drawing.graphics.style import CAPTION_PX, LABEL_PX, Style
from nvexplorer.drawing.page.elements import PageElement, Role
from nvexplorer.drawing.page.figure import FIGURE_MARGIN, is_figure
from nvexplorer.drawing.page.footer import FOOTER_RISE, above_footer, fewer_clauses
from nvexplorer.drawing.page.heading import MARGIN, Heading, body_under, in_page_part, with_heading
from nvexplorer.drawing.page.narration import narration, narration_height
from nvexplorer.drawing.page.page import Page, Panel
from nvexplorer.drawing.page.picture import Picture
from nvexplorer.drawing.page.room import with_room_for_callouts
from nvexplorer.drawing.physical.miniature import miniature
from nvexplorer.drawing.physical.scene import PhysicalScene
from nvexplorer.drawing.physical.units import room_of
from nvexplorer.hardware.topology import Topology

_INSET_WIDTH = 150.0
_NEARLY_STANDARD = 0.95
_BADGE_MARGIN, _LABEL_MARGIN = 54.0, 230.0


def poster(
    picture: Picture, style: Style, size: tuple[float, float], heading: Heading | None, show_legend: bool = True
) -> Page:
    style, is_small = replace(style, least_text_px=max(style.least_text_px, LABEL_PX)), is_figure(size[0])
    caption, text_px = picture.caption, LABEL_PX if is_small else CAPTION_PX
    if heading and picture.result and show_legend and not is_small:
        heading, caption = replace(heading, result=picture.result), picture.untimed_caption
    elif caption:
        caption = picture.untimed_caption if picture.look.shows_data and not is_small else caption
        caption = simulated(caption)
    viewport, drawn = body_under(heading, size, style, show_legend), list[Page]()

    def draw(rise: float) -> list[Page]:
        room = viewport.padded(bottom=-rise)
        drawn[:] = [diagram_page(picture, room, style, size, text_px, show_legend, bool(heading) and not is_small)]
        return drawn

    margin = FIGURE_MARGIN if is_small else MARGIN
    span = margin, size[0] - margin, size[1] - min(FOOTER_RISE, margin + text_px / 2)
    caption = fewer_clauses(caption, text_px, size[0] - 2 * margin, style)
    footer = above_footer(draw, caption, span, text_px, is_small)[0].elements() if show_legend else []
    (page,) = drawn or draw(0.0)
    elements, title = [*page.elements, *footer], picture.panel.scene.document.title
    page = replace(page, fixed=[*map(in_page_part, elements)], elements=elements, title=title)
    return with_heading(replace(page, description=Heading.of(picture.panel.scene.document).description), heading)


def simulated(caption: str) -> str:
    return caption and f"Simulated: {caption[:1].lower()}{caption[1:]}"


def diagram_page(
    picture: Picture, room: Box, style: Style, size: tuple[float, float], text_px: float, narrated: bool, has_rack: bool
) -> Page:
    """A page with only a picture in `room`, its narration, and its rack in miniature where that helps."""
    playback, scene, elements, moving = picture.panel.playback, picture.panel.scene, [], None
    is_whole = not picture.panel.subject and scene.detail is Detail.FULL and scene.view is View.FABRIC
    has_rack = has_rack and is_whole and _is_one_rack(scene.topology)
    room = room.padded(left=-_INSET_WIDTH - 30) if has_rack else room
    if narrated and isinstance(playback, DataPlayback) and room.height > 2 * narration_height(room.width, text_px):
        room = room.padded(bottom=-(height := narration_height(room.width, text_px)))
        moving = narration(playback, room._replace(top=room.bottom, height=height), text_px, style)
    if has_rack:
        elements.append(
            _rack(scene.topology, room._replace(left=room.left - _INSET_WIDTH - 30, width=_INSET_WIDTH), style)
        )
    panels = _with_room_for_labels(picture.panels(room), style, picture.time_s)
    return Page(*size, style, (), panels, picture.time_s, moving=moving, elements=elements)


def _with_room_for_labels(panels: list[Panel], style: Style, time_s: float) -> list[Panel]:
    """If some label finds no place, the diagram gives up a margin for it. Only a wide one can spare a side."""
    panels = with_room_for_callouts(panels, style, time_s)
    first = panels[0]
    if first.subject or not (fewest := first.diagram(style, time_s).labels_left_out):
        return panels
    aside, best = (0.0, _LABEL_MARGIN), first.margins
    before, after = (replace(first, weight=None, margins=each).diagram(style, time_s).weight for each in (best, aside))
    is_wide = (
        first.viewport.width > 5 * _LABEL_MARGIN and not after < _NEARLY_STANDARD <= before
    )  # standard widths must fit
    for margins in [(_BADGE_MARGIN, 0.0), *[aside, (_BADGE_MARGIN, _LABEL_MARGIN)] * is_wide]:
        if fewest and (left_out := replace(first, margins=margins).diagram(style, time_s).labels_left_out) < fewest:
            fewest, best = left_out, margins
    return [replace(panel, margins=best) for panel in panels]


def _is_one_rack(topology: Topology) -> bool:
    room = room_of(topology)
    return len(room.cabinets) == 1 and not room.is_pod


def _rack(topology: Topology, room: Box, style: Style) -> PageElement:
    """The rack in miniature, to show where the trays of the fabric sit."""
    front = PhysicalScene(Document(topology=topology), View.PHYSICAL, frozenset(), turn=(-14, -5)).exhibits[0]
    shapes = miniature([front], front.camera.box(front.sight.bounds), room, style.theme)
    return PageElement(Part.RACK, Role.FURNITURE, room, shapes, description="The rack, seen from the front")
