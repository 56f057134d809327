"""Colour schemes, read from `resources/themes.toml` or made from a document's brand."""

import tomllib
from functools import cache, lru_cache
from pathlib import Path

import msgspec

from nvexplorer.document.brand import Brand
from nvexplorer.document.files.brands import load_brand
from nvexplorer.document.images import StoredImage
from nvexplorer.hardware.parts import Kind
from nvexplorer.support.bundled import RESOURCES
from nvexplorer.support.errors import InputError

# A healthy link tops out near 80 % of its nominal rate, so the last colour is kept for what lies above that.
LOAD_STOPS = (0.0, 0.35, 0.8, 1.0)


class Theme(msgspec.Struct, frozen=True, eq=False):
    background: str
    panel: str
    raised: str
    edge: str
    text: str
    dim: str
    accent: str
    warning: str
    fault: str
    dot: str
    load: tuple[str, str, str, str]
    series: tuple[str, ...]
    devices: dict[Kind, str]
    patterned: bool = False  # links differ by dashes and casings too, for pages that are printed in grey
    font: str = ""  # a family; empty for Inter
    logo: StoredImage | None = None
    footer: str = ""

    @property
    def is_dark(self) -> bool:
        return sum(channels(self.background)) < sum(channels(self.text))

    def load_colour(self, load: float) -> str:
        upper = next((index for index in (1, 2) if load <= LOAD_STOPS[index]), 3)
        share = (load - LOAD_STOPS[upper - 1]) / (LOAD_STOPS[upper] - LOAD_STOPS[upper - 1])
        return mix(self.load[upper - 1], self.load[upper], min(share, 1.0))

    def series_colour(self, index: int) -> str:
        return self.series[index % len(self.series)]

    def tint(self, colour: str, share: float = 0.12) -> str:
        """An opaque wash of `colour`, for the inside of something outlined in it."""
        return mix(self.background, colour, share)


@cache
def themes() -> dict[str, Theme]:
    return msgspec.convert(tomllib.loads((RESOURCES / "themes.toml").read_text("utf-8")), dict[str, Theme])


def load_theme(name: str | Path) -> Theme:
    """A built-in theme, or the one in a file."""
    if isinstance(name, str) and name in themes():
        return themes()[name]
    if not (Path(name).suffix or Path(name).exists()):
        raise InputError(f"There is no theme called {str(name)!r}. Choose {', '.join(themes())} or a .toml file.")
    return theme_of(load_brand(Path(name)))


def theme_for(brand: Brand | None, otherwise: Theme) -> Theme:
    return otherwise if brand is None else theme_of(brand)


@lru_cache(maxsize=16)
def theme_of(brand: Brand) -> Theme:
    """The same object for an equal brand, since caches tell themes apart by identity."""
    given = {key: value for key, value in msgspec.structs.asdict(brand).items() if value is not None}
    base = themes()[given.pop("based_on")]
    given["devices"] = {kind: getattr(brand.devices, kind) or colour for kind, colour in base.devices.items()}
    return msgspec.structs.replace(base, **given)


def channels(colour: str) -> tuple[int, int, int]:
    return int(colour[1:3], 16), int(colour[3:5], 16), int(colour[5:7], 16)


@cache
def mix(first: str, second: str, share: float) -> str:
    """The colour `share` of the way from `first` to `second`."""
    return "#" + "".join(
        f"{round(a + (b - a) * share):02x}" for a, b in zip(channels(first), channels(second), strict=True)
    )
