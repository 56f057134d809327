"""Makes all of a theme's colours from a few, and finds those that would not read."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any, NamedTuple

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
_ALARM = Oklch(0.6, 0.2, 32.0)
_ALARM_DEGREES = 43.0  # either way from that: crimson to amber, which in a diagram mark a fault or the limit
_ON_WASH = 1.22  # words also stand on washes and cards, so they need this much more contrast with the background
_LEAST_ROOM = 7.0  # the contrast with black or white that a background must leave, for shades in between
_CHECKED = {
    "background": "The background",
    "text": "The text",
    "accent": "The accent",
    "second": "The second colour",
    "dim": "Quiet text",
    "warning": "The colour of a limit",
    "fault": "The colour of a fault",
    "gpu": "The colour of GPUs",
    "switch": "The colour of GPU switches",
    "cpu": "The colour of CPUs",
    "pcie_switch": "The colour of PCIe switches",
    "nic": "The colour of NICs",
    "network_switch": "The colour of network switches",
}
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

    least = TEXT_CONTRAST * _ON_WASH
    own = [colour for colour in (basics.accent, basics.second) if colour]
    tone = Oklch.of(ground if is_dark else basics.text or base.text)
    text = basics.text or like(base.text, tone._replace(chroma=min(tone.chroma, 0.02)), least)
    grey = Oklch.of(mix(ground, text, 0.65))
    grey = grey._replace(chroma=min(grey.chroma, 0.045))

    calm = [colour for colour in own if not _is_alarming(Oklch.of(colour))]
    vivid = [hue for hue in map(Oklch.of, calm) if hue.chroma >= _LEAST_CHROMA]
    load = [like(base.load[0], grey._replace(chroma=max(Oklch.of(ground).chroma, 0.015))), *map(like, base.load[1:])]
    if vivid and vivid[-1].degrees_from(Oklch.of(base.load[3])) > 2 * _ALIKE_DEGREES:
        busy = vivid[-1]._replace(chroma=max(vivid[-1].chroma, 0.12))
        low = busy._replace(chroma=0.75 * busy.chroma)
        load[1:3] = like(base.load[1], low), with_contrast(busy, ground, contrast(load[2], ground) * 1.1)

    # Each own colour takes the place of the built-in one nearest to it. Blue comes first, as it is told from most.
    others = [base.series[1], base.series[0], *base.series[2:]]
    for colour in own:
        others.remove(min(others, key=partial(_difference, colour)))

    gpu = readable(calm[0], ground, MARK_CONTRAST * _ON_WASH) if calm else mix(ground, text, 0.85)
    devices = {Kind.GPU: gpu}
    spare = [*calm[1:], base.devices[Kind.SWITCH], base.devices[Kind.NIC], base.series[5], base.series[0]]
    for kind in (Kind.SWITCH, Kind.NIC):
        choices = [base.devices[kind], *spare] if kind is Kind.NIC else spare
        colour = _unlike(choices, list(devices.values()))[0]
        is_own = colour in calm
        devices[kind] = readable(colour, ground, MARK_CONTRAST * _ON_WASH) if is_own else like(colour, least=4.0)
    devices[Kind.NETWORK_SWITCH] = devices[Kind.NIC]
    devices[Kind.CPU] = like(base.devices[Kind.CPU], least=least)
    devices[Kind.PCIE_SWITCH] = like(base.devices[Kind.PCIE_SWITCH], grey, least)

    return Brand(
        based_on="dark" if is_dark else "light",
        background=ground,
        panel=mix(ground, text, 0.04),
        raised=mix(ground, text, 0.09),
        edge=mix(ground, text, 0.17),
        text=text,
        dim=like(base.dim, grey, least),
        accent=basics.accent,
        warning=like(base.warning if _unlike([base.warning], [gpu]) else base.series[2], least=least),
        fault=like(base.fault, least=least),
        dot=like(base.dot, grey),
        load=(load[0], load[1], load[2], load[3]),
        series=(*own, *(like(colour, least=least) for colour in others)),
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


class Faint(NamedTuple):
    """A colour with too little contrast. `key` is a field of `Basics`, of `Brand` or of `DeviceColours`."""

    key: str
    sentence: str
    better: str


def faint_colours(theme: Theme) -> list[Faint]:
    """The worst cause first."""
    colours, found = _drawn(theme), []
    ink = ink_on(ground := colours.pop("background"))
    if contrast(ink, ground) < _LEAST_ROOM:
        sentence = "The background is a middle tone, on which few colours can be told apart."
        found.append(Faint("background", sentence, readable(ground, ink, 1.6 * _LEAST_ROOM)))
    for key, colour in colours.items():
        least = MARK_CONTRAST if key in DeviceColours.__struct_fields__ else TEXT_CONTRAST
        if (ratio := contrast(colour, ground)) < least:
            shown = math.floor(10 * ratio) / 10  # rounded up, it could look enough
            sentence = f"{_CHECKED[key]} has a contrast of {shown:g} to 1, and needs {least:g}."
            found.append(Faint(key, sentence, readable(colour, ground, least * (2.2 if key == "text" else _ON_WASH))))
    return found


def with_colour(brand: Brand, key: str, colour: str) -> Brand:
    """Sets one colour, by a key as in `Faint`. An empty one is derived again."""
    basics = Basics.of(brand)
    if key in vars(basics):
        needed = getattr(themes()[brand.based_on], key) if key in ("background", "accent") else ""
        return recoloured(brand, Basics(**vars(basics) | {key: colour or needed}))
    if key in DeviceColours.__struct_fields__:
        devices = structs.replace(brand.devices, **{key: colour or getattr(derived(basics).devices, key)})
        return structs.replace(brand, devices=devices)
    return structs.replace(brand, **{key: colour or getattr(derived(basics), key)})


def colour_of(brand: Brand, key: str) -> tuple[str, str]:
    """The colour as the user gave it, which is empty if it is derived, and as it is drawn."""
    basics = Basics.of(brand)
    drawn = _drawn(theme_of(brand))[key]
    if key in vars(basics):
        return getattr(basics, key), drawn
    return "" if drawn == _drawn(theme_of(derived(basics)))[key] else drawn, drawn


def legible(brand: Brand) -> Brand:
    """Each faint colour in the nearest shade that reads."""
    for key in _CHECKED:
        if faint := next((faint for faint in faint_colours(theme_of(brand)) if faint.key == key), None):
            brand = with_colour(brand, key, faint.better)
    return brand


def _drawn(theme: Theme) -> dict[str, str]:
    named = {"second": theme.series_colour(1)} | {str(kind): colour for kind, colour in theme.devices.items()}
    return {key: named.get(key) or getattr(theme, key) for key in _CHECKED}


def _is_alarming(colour: Oklch) -> bool:
    return colour.chroma > 2 * _LEAST_CHROMA and colour.degrees_from(_ALARM) <= _ALARM_DEGREES


def _difference(first: str, second: str) -> float:
    """In degrees of hue. Two greys do not differ, and a grey differs from any other colour by the most."""
    one, other = Oklch.of(first), Oklch.of(second)
    greys = (one.chroma < _LEAST_CHROMA) + (other.chroma < _LEAST_CHROMA)
    return (one.degrees_from(other), 180.0, 0.0)[greys]


def _unlike(colours: Sequence[str], taken: list[str]) -> list[str]:
    """Those that would not be mistaken for one that is taken."""
    return [colour for colour in colours if all(_difference(colour, other) >= _ALIKE_DEGREES for other in taken)]
