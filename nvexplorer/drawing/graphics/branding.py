"""Makes all of a theme's colours from a few, and finds those that would not read."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from msgspec import structs

from nvexplorer.document.brand import Brand, DeviceColours
from nvexplorer.drawing.graphics.colours import (
    MARK_CONTRAST,
    TEXT_CONTRAST,
    Oklch,
    contrast,
    ink_on,
    readable,
    with_contrast,
)
from nvexplorer.drawing.graphics.theme import Theme, mix, theme_of, themes
from nvexplorer.hardware.parts import Kind

_LEAST_CHROMA = 0.04  # a colour with less is a grey, whose hue means nothing
_ALIKE_DEGREES = 28.0
_ALARM_HUES = (0.0, 75.0)  # red to amber, which in a diagram say that something has failed or is the limit
_ON_WASH = 1.22  # words also stand on washes and cards, so they need this much more contrast with the background
_LEAST_ROOM = 7.0  # the contrast with black or white that a background must leave, for shades in between
_NOT_COLOURS = ("font", "footer", "logo")


@dataclass(frozen=True)
class Basics:
    """The few colours that a user gives. An empty one is chosen to suit the others."""

    background: str
    accent: str
    second: str = ""
    text: str = ""

    @classmethod
    def of(cls, brand: Brand) -> "Basics":
        theme = theme_of(brand)
        plain = theme_of(derived(cls(theme.background, theme.accent)))
        second = theme.series[1] if brand.series and theme.series[1:] and theme.series[1] != plain.series[1] else ""
        return cls(
            theme.background, theme.accent, second, brand.text if brand.text and brand.text != plain.text else ""
        )


@lru_cache(maxsize=32)
def derived(basics: Basics) -> Brand:
    """The given colours stay exactly as they are. The rest stand out as much as they do in the built-in theme."""
    ground, is_dark = basics.background, ink_on(basics.background) == "#ffffff"
    base, ink = themes()["dark" if is_dark else "light"], ink_on(ground)
    room = math.log(contrast(ink, ground)) / math.log(contrast(ink, base.background))

    def like(model: str, hue: Oklch | None = None, least: float = 1.0) -> str:
        wanted = contrast(model, base.background) ** min(room, 1)
        return with_contrast(hue or Oklch.of(model), ground, max(wanted, least))

    legible = TEXT_CONTRAST * _ON_WASH
    own = [colour for colour in (basics.accent, basics.second) if colour]
    tone = Oklch.of(ground if is_dark else basics.text or base.text)
    text = basics.text or like(base.text, tone._replace(chroma=min(tone.chroma, 0.02)), legible)
    grey = Oklch.of(mix(ground, text, 0.65))
    grey = grey._replace(chroma=min(grey.chroma, 0.045))

    calm = [colour for colour in own if not _is_alarming(Oklch.of(colour))]
    vivid = [hue for hue in map(Oklch.of, calm) if hue.chroma >= _LEAST_CHROMA]
    load = [like(base.load[0], grey._replace(chroma=max(Oklch.of(ground).chroma, 0.015))), *map(like, base.load[1:])]
    if vivid and vivid[-1].degrees_from(Oklch.of(base.load[3])) > 2 * _ALIKE_DEGREES:
        busy = vivid[-1]._replace(chroma=max(vivid[-1].chroma, 0.12))
        low = busy._replace(chroma=0.75 * busy.chroma)
        load[1:3] = like(base.load[1], low), with_contrast(busy, ground, contrast(load[2], ground) * 1.1)

    others = [like(colour, least=legible) for colour in _unlike(base.series, own)]
    if not basics.second:  # the first two series meet most often
        others.sort(key=lambda colour: Oklch.of(colour).degrees_from(Oklch.of(basics.accent)) < 3 * _ALIKE_DEGREES)

    gpu = readable(calm[0], ground, MARK_CONTRAST * _ON_WASH) if calm else mix(ground, text, 0.85)
    devices = {Kind.GPU: gpu}
    spare = [*calm[1:], base.devices[Kind.SWITCH], base.devices[Kind.NIC], base.series[5], base.series[0]]
    for kind in (Kind.SWITCH, Kind.NIC):
        choices = [base.devices[kind], *spare] if kind is Kind.NIC else spare
        colour = _unlike(choices, list(devices.values()))[0]
        is_own = colour in calm
        devices[kind] = readable(colour, ground, MARK_CONTRAST * _ON_WASH) if is_own else like(colour, least=4.0)
    devices[Kind.NETWORK_SWITCH] = devices[Kind.NIC]
    devices[Kind.CPU] = like(base.devices[Kind.CPU], least=legible)
    devices[Kind.PCIE_SWITCH] = like(base.devices[Kind.PCIE_SWITCH], grey, legible)

    return Brand(
        based_on="dark" if is_dark else "light",
        background=ground,
        panel=mix(ground, text, 0.04),
        raised=mix(ground, text, 0.09),
        edge=mix(ground, text, 0.17),
        text=text,
        dim=like(base.dim, grey, legible),
        accent=basics.accent,
        warning=like(base.warning, least=legible),
        fault=like(base.fault, least=legible),
        dot=like(base.dot, grey),
        load=(load[0], load[1], load[2], load[3]),
        series=(*own, *others)[: len(base.series)],
        devices=DeviceColours(**{str(kind): colour for kind, colour in devices.items()}),
    )


def recoloured(brand: Brand, basics: Basics) -> Brand:
    """The brand with other basic colours. Any colour that the user has set by hand stays."""

    def merged(kept: Any, before: Any, after: Any, keys: tuple[str, ...]) -> Any:
        own = {key: getattr(kept, key) for key in keys if getattr(kept, key) not in (None, getattr(before, key))}
        return structs.replace(after, **own)

    before, after = derived(Basics.of(brand)), derived(basics)
    keys = (*_NOT_COLOURS, "panel", "raised", "edge", "dim", "warning", "fault", "dot", "load", "patterned")
    result = merged(brand, before, after, keys)
    devices = merged(brand.devices, before.devices, after.devices, DeviceColours.__struct_fields__)
    more = brand.series[2:] if brand.series and brand.series[2:] != theme_of(before).series[2:] else ()
    return structs.replace(result, devices=devices, series=(*result.series[:2], *more) if more else result.series)  # type: ignore[no-any-return]


@dataclass(frozen=True)
class Faint:
    """A colour with too little contrast. `key` is a field of `Basics`, of `Brand` or of `DeviceColours`."""

    key: str
    name: str
    contrast: float
    least: float
    better: str

    @property
    def sentence(self) -> str:
        shown = math.floor(10 * self.contrast) / 10  # rounding up could make it look enough
        if self.key == "background":
            return "The background is a middle tone, on which few colours can be told apart."
        return f"{self.name} has a contrast of {shown:g} to 1 with the background, and needs {self.least:g}."


def faint_colours(theme: Theme) -> list[Faint]:
    """The worst cause first."""
    ground, found = theme.background, []
    if (room := contrast(ink := ink_on(ground), ground)) < _LEAST_ROOM:
        found.append(Faint("background", "", room, _LEAST_ROOM, readable(ground, ink, 1.5 * _LEAST_ROOM)))
    for key, name, colour, least in (
        ("text", "The text", theme.text, TEXT_CONTRAST),
        ("accent", "The accent", theme.accent, TEXT_CONTRAST),
        ("second", "The second colour", theme.series_colour(1), TEXT_CONTRAST),
        ("dim", "Quiet text", theme.dim, TEXT_CONTRAST),
        ("warning", "The warning colour", theme.warning, TEXT_CONTRAST),
        ("fault", "The fault colour", theme.fault, TEXT_CONTRAST),
        *((str(kind), f"The colour of {_PLURALS[kind]}", theme.devices[kind], MARK_CONTRAST) for kind in Kind),
    ):
        if (ratio := contrast(colour, ground)) < least:
            better = readable(colour, ground, least * (2 if key == "text" else _ON_WASH))
            found.append(Faint(key, name, ratio, least, better))
    return found


def with_colour(brand: Brand, key: str, colour: str) -> Brand:
    """Sets one colour, by a key as in `Faint`. An empty one is derived again."""
    basics = Basics.of(brand)
    if key in vars(basics):
        needed = getattr(basics, key) if key in ("background", "accent") else ""
        return recoloured(brand, Basics(**vars(basics) | {key: colour or needed}))
    if key in DeviceColours.__struct_fields__:
        devices = structs.replace(brand.devices, **{key: colour or getattr(derived(basics).devices, key)})
        return structs.replace(brand, devices=devices)
    return structs.replace(brand, **{key: colour or getattr(derived(basics), key)})


_PLURALS = {
    Kind.GPU: "GPUs",
    Kind.SWITCH: "GPU switches",
    Kind.CPU: "CPUs",
    Kind.PCIE_SWITCH: "PCIe switches",
    Kind.NIC: "NICs",
    Kind.NETWORK_SWITCH: "network switches",
}


def _is_alarming(colour: Oklch) -> bool:
    return colour.chroma > 2 * _LEAST_CHROMA and _ALARM_HUES[0] <= colour.hue_degrees <= _ALARM_HUES[1]


def _unlike(colours: Sequence[str], taken: list[str]) -> list[str]:
    """Those that would not be mistaken for one that is taken."""

    def are_alike(first: Oklch, second: Oklch) -> bool:
        are_grey = first.chroma < _LEAST_CHROMA, second.chroma < _LEAST_CHROMA
        return all(are_grey) or (not any(are_grey) and first.degrees_from(second) < _ALIKE_DEGREES)

    return [c for c in colours if not any(are_alike(Oklch.of(c), Oklch.of(other)) for other in taken)]
