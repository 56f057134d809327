"""The settings of an export, and their limits. Importing this loads no writer."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field

from nvexplorer.drawing.graphics.style import LABEL_PX
from nvexplorer.drawing.graphics.theme import Theme, themes
from nvexplorer.drawing.page.page import Page, page_size
from nvexplorer.export.formats import Abilities, Format
from nvexplorer.support.errors import InputError

LEAST_SIDE_PX, MOST_SIDE_PX, MOST_PIXELS = 64, 16_384, 100_000_000
MOST_MOVIE_SIDE_PX, MOST_MOVIE_PIXELS = 4096, 4096 * 2304  # what H.264 players can be relied on to show
MOST_ASPECT = 4
DPI_RANGE = (36, 2400)
LENGTH_RANGE_S = (0.5, 120.0)
POINTS_PER_INCH = 72
UNITS_PER_INCH = {"in": 1.0, "mm": 25.4, "cm": 2.54}
PRINT_DPI = 600
LEAST_TEXT_PT = 6.0

_SLIDE_PT_PER_UNIT = 0.5  # a 1920-unit page is PowerPoint's 13.33 inches
_USUAL_HEIGHT_SHARE = 0.75  # of a printed width that is given alone
_FINE_UP_TO_INCHES = 10.0  # a larger print gets half the density
_NARROWEST_PAGE, _LOWEST_PAGE = 600.0, 340.0


@dataclass(frozen=True)
class Preset:
    label: str
    width_px: int
    height_px: int
    dpi: int | None = None


PRESETS = {
    "720p": Preset("720p", 1280, 720),
    "1080p": Preset("1080p", 1920, 1080),
    "4k": Preset("4K", 3840, 2160),
    "column": Preset("Paper column, 3.5 in", 2100, 1575, 600),
    "page": Preset("Two columns, 7 in", 4200, 2400, 600),
}


def size_named(text: str, dpi: int | None = None) -> Preset:
    """A preset, pixels as `1920x1080`, or a printed size as `3.3in` or `84x60mm`. A printed size holds at any `dpi`."""
    words, number = "".join(text.lower().split()).replace("×", "x"), r"(\d{1,9}(?:\.\d{0,9})?)"
    if pixels := re.fullmatch(r"(\d{1,18})x(\d{1,18})", words):
        return Preset("", int(pixels[1]), int(pixels[2]), dpi)
    if preset := PRESETS.get(words):
        share = dpi / preset.dpi if dpi and preset.dpi else 1
        return Preset(
            "", round(preset.width_px * share), round(preset.height_px * share), preset.dpi if dpi is None else dpi
        )
    if printed := re.fullmatch(rf"{number}(?:(in|mm|cm)?x{number})?(in|mm|cm)", words):
        width = float(printed[1]) / UNITS_PER_INCH[printed[2] or printed[4]]
        height = float(printed[3]) / UNITS_PER_INCH[printed[4]] if printed[3] else _USUAL_HEIGHT_SHARE * width
        density = PRINT_DPI // (1 + (max(width, height) > _FINE_UP_TO_INCHES)) if dpi is None else dpi
        _check_range("A density", density, *DPI_RANGE, "DPI")
        return Preset("", round(width * density), round(height * density), density)
    raise InputError(
        f"{text!r} is not a resolution. Write it like 1920x1080, 3.3in or 84x60mm, or choose {', '.join(PRESETS)}."
    )


@dataclass(frozen=True)
class ExportOptions:
    """Without a `dpi` the picture has a slide's printed size. `length_s` is how long one run of the traffic plays;
    without it, each page takes the time that it needs. With `joined`, the pages make one movie.

    A transparent picture that is `for_any_page` has its heading and keys in a grey that reads on light and on dark.
    """

    format: Format = Format.PNG
    width_px: int = 1920
    height_px: int = 1080
    dpi: int | None = None
    theme: Theme = field(default_factory=lambda: themes()["dark"])
    transparent: bool = False
    title: bool = True
    legend: bool = True
    traffic: bool = True
    embed: bool = True
    outlines: bool = False
    animated: bool = False
    length_s: float | None = None
    fps: int | None = None
    cropped: bool = False
    for_any_page: bool = False
    notes: bool = True
    joined: bool = False
    builds: bool | None = None  # a page for each click of a slide; by default, if one file holds them all
    template: str = ""  # the path of a deck to start from
    page_units: tuple[float, float] | None = None  # the size at which to lay pages out, if a template decides it

    def __post_init__(self) -> None:
        self._check_size()
        self._require(self.transparent, "have a transparent background", lambda it: it.can_be_transparent)
        self._require(self.cropped, "be cropped to its content", lambda it: it.can_be_cropped)
        self._require(self.outlines, "have its text as outlines", lambda it: it.can_outline_text)
        animated = self.animated and self.format is not Format.HTML  # a web page always plays
        self._require(animated, "be animated", lambda it: it.can_be_animated or it.is_movie)
        self._require(self.joined, "be one movie of a talk", lambda it: it.can_be_joined)
        self._require(bool(self.template), "start from a template", lambda it: it.takes_template)
        if self.length_s is not None:
            _check_range("A length", self.length_s, *LENGTH_RANGE_S, "seconds")
        _check_range("A rate", self.frames_per_s, 1, self.format.abilities.most_fps, "frames per second")

    def _require(self, is_asked: bool, what: str, can: Callable[[Abilities], bool]) -> None:
        if is_asked and not can(self.format.abilities):
            raise InputError(f"{self.format.label} cannot {what}. Use {_formats_that(can)}.")

    def _check_size(self) -> None:
        name, abilities = self.format.label, self.format.abilities
        least, most = sorted((self.width_px, self.height_px))
        size = f"A size of {self.width_px} × {self.height_px}"
        side, pixels = (MOST_MOVIE_SIDE_PX, MOST_MOVIE_PIXELS) if abilities.is_movie else (MOST_SIDE_PX, MOST_PIXELS)
        if least < LEAST_SIDE_PX or most > side or least * most > pixels:
            raise InputError(
                f"{size} is out of range for {name}: each side takes {LEAST_SIDE_PX} to {side:,} pixels, "
                f"and the limit is {pixels / 1e6:.3g} million in all."
            )
        if most > MOST_ASPECT * least:
            raise InputError(f"{size} is too thin: the limit for the long side is {MOST_ASPECT} times the short one.")
        if abilities.needs_even_sides and (least % 2 or most % 2):
            raise InputError(f"{size} does not suit {name}, which needs an even width and height.")
        if self.dpi is not None:
            _check_range("A density", self.dpi, *DPI_RANGE, "DPI")
        if inches := abilities.sides_inches:
            shortest, longest = sorted(pt / POINTS_PER_INCH for pt in self.size_pt)
            if shortest < inches[0] or longest > inches[1]:
                raise InputError(f"{name} takes {inches[0]} to {inches[1]} inches a side. Change the size or the DPI.")

    @property
    def frames_per_s(self) -> int:
        return self.format.abilities.usual_fps if self.fps is None else self.fps

    @property
    def is_one_file(self) -> bool:
        """Whether one file holds all the pages."""
        return self.format.has_pages or self.joined

    def loop_s(self, page: Page) -> float:
        return self.length_s or page.loop_s + page.rest_s

    @property
    def size_pt(self) -> tuple[float, float]:
        """The printed size."""
        slide_width = page_size(self.width_px, self.height_px)[0] * _SLIDE_PT_PER_UNIT
        pt_per_px = POINTS_PER_INCH / self.dpi if self.dpi else slide_width / self.width_px
        return self.width_px * pt_per_px, self.height_px * pt_per_px

    @property
    def slide_size(self) -> tuple[float, float]:
        return self.page_units or page_size(self.width_px, self.height_px)

    @property
    def layout_size(self) -> tuple[float, float]:
        """The size at which to lay a page out: a slide's, or less if its smallest text would not print legibly."""
        if self.page_units:
            return self.page_units
        width, height = self.slide_size
        legible = self.size_pt[0] / LEAST_TEXT_PT * LABEL_PX / width
        share = min(1.0, max(legible, _NARROWEST_PAGE / width, _LOWEST_PAGE / height))
        return width * share, height * share


def _formats_that(can: Callable[[Abilities], bool]) -> str:
    *others, last = (kind.label for kind in Format if can(kind.abilities))
    return f"{', '.join(others)} or {last}" if others else last


def _check_range(what: str, value: float, least: float, most: float, unit: str) -> None:
    if not least <= value <= most:
        raise InputError(f"{what} of {value} {unit} is out of range. Give {least:g} to {most:g}.")
