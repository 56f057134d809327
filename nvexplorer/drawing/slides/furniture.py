"""What a talk adds round its slides: the strip that shows how far it has come, and the brand's footer and logo."""

from collections.abc import Sequence

from nvexplorer.document.slides import Part
from nvexplorer.document.slides.markup import Paragraphs, plain
from nvexplorer.drawing.graphics.geometry import Box
from nvexplorer.drawing.graphics.shapes import Anchor, Image, Rect, Shape
from nvexplorer.drawing.graphics.style import CAPTION_PX, LABEL_PX, MEDIUM, Style
from nvexplorer.drawing.page.elements import PageElement, Role
from nvexplorer.drawing.page.heading import MARGIN
from nvexplorer.drawing.page.typeset import MIDDLE, Type, set_text

BRAND_HEIGHT = 48.0  # what the band takes from a slide's room
_STOP_GAP, _NARROWEST_STOP, _USUAL_STOP = 8.0, 140.0, 200.0


def strip_element(stops: Sequence[str], current: str, size: tuple[float, float], style: Style) -> PageElement:
    """Along the top edge, a bar for each stop. A long strip shows the stops nearest the current one."""
    stops, room = stops if current in stops else [current], size[0] - 2 * MARGIN + _STOP_GAP
    widest = max(_NARROWEST_STOP, *(style.measure(stop, MEDIUM) * LABEL_PX + 3 * _STOP_GAP for stop in stops))
    most = max(int(room / widest), 1)
    first = max(0, min(stops.index(current) - most // 2, len(stops) - most))
    theme, shown, shapes = style.theme, stops[first : first + most], list[Shape]()
    pitch = min(room / len(shown), max(widest, _USUAL_STOP))
    for index, stop in enumerate(shown):
        bar, here = Box(MARGIN + pitch * index, 0, pitch - _STOP_GAP, 6), stop == current
        passed = theme.tint(theme.accent, 0.4) if index < shown.index(current) else theme.edge
        type_ = Type(LABEL_PX, theme.text if here else theme.dim, MEDIUM, 1.0, anchor=Anchor.MIDDLE)
        label = set_text("", Role.FURNITURE, plain(stop), bar._replace(top=8, height=30), type_, style, MIDDLE)
        shapes += [Rect(bar, 0, theme.accent if here else passed), *label.shapes]
    box = Box(MARGIN, 0, pitch * len(shown) - _STOP_GAP, 38)
    return PageElement(Part.STRIP, Role.FURNITURE, box, shapes, description=current)


def brand_elements(
    footer: Paragraphs, has_logo: bool, logo_box: Box | None, is_large: bool, size: tuple[float, float], style: Style
) -> list[PageElement]:
    """In a band along the bottom edge: the footer on the left, and the logo on the right unless it has a box."""
    height, y = (64.0, size[1] - 72) if is_large else (38.0, size[1] - 42)
    band, elements = Box(MARGIN, y - height / 2, size[0] - 2 * MARGIN, height), []
    if has_logo and (logo := style.theme.logo):
        room = logo_box or band.padded(left=6.5 * height - band.width)
        image = Image.fitted(logo, room, "Logo", Anchor.MIDDLE if logo_box else Anchor.END)
        elements.append(PageElement(Part.LOGO, Role.FURNITURE, logo_box or image.box, [image], description="Logo"))
        band = band if logo_box else band.padded(right=-image.box.width - 40)
    if footer:
        type_ = Type(CAPTION_PX if is_large else 20, style.theme.dim, line=1.05, wraps_below=LABEL_PX)
        elements.insert(0, set_text(Part.FOOTER, Role.FURNITURE, footer, band, type_, style, MIDDLE))
    return elements
