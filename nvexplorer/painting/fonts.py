"""Inter, from its package, so that pictures come out the same everywhere; or a theme's own installed font."""

import sys
from functools import cache, lru_cache, partial
from importlib.resources import files
from itertools import pairwise

from msgspec import structs
from PySide6.QtCore import QLoggingCategory, QPointF, QTextBoundaryFinder
from PySide6.QtGui import QFont, QFontDatabase, QFontMetricsF, QGuiApplication, QPainterPath, QRawFont

from nvexplorer.drawing.graphics.scripts import Boundary
from nvexplorer.drawing.graphics.style import MeasureText, Style
from nvexplorer.drawing.graphics.theme import Theme, themes
from nvexplorer.painting.truetype import joined, with_family

# Asked for "Inter", Qt prefers a copy installed on the system, which may be another version and have no weight axis.
FAMILY = "nvexplorer Inter"
INTER_FILE = files("fontpkg_inter") / "files" / "Inter[opsz,wght].ttf"
REFERENCE_PX = 100  # text is set at this size and scaled, because Qt's font sizes are whole pixels

_TABLES = (
    "head,hhea,hmtx,maxp,name,post,cmap,OS/2,glyf,loca,cvt ,fpgm,prep,gasp,CFF ,CFF2,kern,GDEF,GPOS,GSUB,"
    "fvar,gvar,avar,cvar,HVAR,MVAR,STAT"
)
_MAY_NOT_BE_EMBEDDED = 0x0302  # bits of fsType: a restricted licence, no subsets, or bitmaps only
_BOUNDARY_TYPES = {
    Boundary.LINE: QTextBoundaryFinder.BoundaryType.Line,
    Boundary.GRAPHEME: QTextBoundaryFinder.BoundaryType.Grapheme,
}


@cache
def load_fonts() -> None:
    """Register Inter, first starting Qt without a display if nothing has started it."""
    if QGuiApplication.instance() is None:
        QGuiApplication(["nvexplorer", "-platform", headless_platform(sys.platform)])  # PySide keeps it alive
    # For a script that no font covers, Qt would print a line for each font that it tries, every time.
    QLoggingCategory.setFilterRules("qt.text.font.db=false")
    QFontDatabase.addApplicationFontFromData(with_family(INTER_FILE.read_bytes(), FAMILY))


def headless_platform(system: str) -> str:
    """Qt's offscreen platform knows the fonts of Linux and macOS, but none on Windows, whose own needs no display."""
    return "windows;offscreen" if system == "win32" else "offscreen"


def font_files(family: str = "") -> dict[int, bytes]:
    """A font's files by weight, to carry in an export. A variable font, as Inter is, has one for all weights.

    There are none if the font's licence forbids embedding.
    """
    if not family:
        return {400: INTER_FILE.read_bytes()}
    found: dict[bytes, int] = {}
    for weight in (400, 700):
        raw = QRawFont.fromFont(font(weight, family=family))
        tables = {tag: bytes(table.data()) for tag in _TABLES.split(",") if (table := raw.fontTable(tag)).size()}
        if "head" not in tables or int.from_bytes(tables.get("OS/2", b"")[8:10]) & _MAY_NOT_BE_EMBEDDED:
            return {}
        found.setdefault(joined(tables), weight)
    return {weight: data for data, weight in found.items()}


@cache
def installed_families() -> dict[str, str]:
    """The families that a theme can use besides Inter, by their names in lower case."""
    load_fonts()
    usable = (name for name in QFontDatabase.families() if not QFontDatabase.isPrivateFamily(name))
    return {name.casefold(): name for name in usable if name not in (FAMILY, "Inter")}


def family_of(theme: Theme) -> str:
    """The font that the theme's text is really set in."""
    return installed_families().get(theme.font.casefold(), "Inter") if theme.font else "Inter"


def font_notice(theme: Theme) -> str:
    """A sentence if the theme's font is missing."""
    is_missing = theme.font.casefold() not in ("", family_of(theme).casefold())
    return f"The font {theme.font} is not installed here, so Inter stands in for it." if is_missing else ""


def font(weight: int = 400, size_px: int = REFERENCE_PX, family: str = "") -> QFont:
    load_fonts()
    result = QFont([family, FAMILY] if family else FAMILY)
    result.setPixelSize(size_px)
    result.setHintingPreference(QFont.HintingPreference.PreferNoHinting)
    result.setStyleStrategy(QFont.StyleStrategy.NoSubpixelAntialias)
    if family:
        result.setWeight(QFont.Weight(cut_of(weight)))
    else:
        result.setVariableAxis(QFont.Tag("wght"), weight)
        if cut_of(weight) == 700:  # for the fonts that stand in for other scripts; Bold would thicken Inter again
            result.setWeight(QFont.Weight.DemiBold)
    return result


def cut_of(weight: int) -> int:
    """Other fonts are set in regular and bold alone, which every program and nearly every family has."""
    return 700 if weight >= 600 else 400


@lru_cache(maxsize=8192)
def measure(text: str, weight: int, family: str = "") -> float:
    return QFontMetricsF(font(weight, family=family)).horizontalAdvance(text) / REFERENCE_PX


def outline(text: str, weight: int, family: str = "") -> QPainterPath:
    """The glyphs of `text` at the reference size, starting at the origin on its baseline."""
    path = QPainterPath()
    path.addText(QPointF(), font(weight, family=family), text)
    return path


@lru_cache(maxsize=1024)
def split(text: str, boundary: Boundary) -> tuple[str, ...]:
    """The pieces of `text` between boundaries, by Unicode's rules."""
    finder, utf16 = QTextBoundaryFinder(_BOUNDARY_TYPES[boundary], text), text.encode("utf-16-le", "surrogatepass")
    cuts = [0, *(2 * position for position in iter(finder.toNextBoundary, -1))]  # Qt counts in UTF-16 units
    return tuple(utf16[start:end].decode("utf-16-le", "surrogatepass") for start, end in pairwise(cuts))


def style_for(theme: Theme | str, least_text_px: float = 14.0) -> Style:
    """For a theme, or a built-in one's name."""
    return Style(*_as_installed(themes()[theme] if isinstance(theme, str) else theme), split, least_text_px)


@lru_cache(maxsize=16)
def _as_installed(theme: Theme) -> tuple[Theme, MeasureText]:
    if not theme.font:
        return theme, measure
    family = installed_families().get(theme.font.casefold(), "")
    return theme if family == theme.font else structs.replace(theme, font=family), partial(measure, family=family)
