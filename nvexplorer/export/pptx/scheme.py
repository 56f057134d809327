"""A theme's colours as the twelve of a deck, so that changing those in PowerPoint recolours the slides."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

from nvexplorer.drawing.graphics.theme import Theme
from nvexplorer.hardware.parts import Kind

WHOLE = 100_000  # shares are written in thousandths of a per cent
ACCENTS = tuple(f"accent{number}" for number in range(1, 7))
_WASHES = (0.12, 0.13)  # the tints inside outlined things


@dataclass(frozen=True)
class Scheme:
    """`colours` are by their names on a slide: bg1, tx1, bg2, tx2 and the accents."""

    theme: Theme
    colours: Mapping[str, str]

    @classmethod
    def of(cls, theme: Theme) -> Self:
        devices = (theme.devices[kind] for kind in (Kind.GPU, Kind.SWITCH, Kind.NIC))
        accents = dict.fromkeys([theme.accent, *devices, *theme.load[2:], theme.fault, *theme.series])
        plain = {"bg1": theme.background, "tx1": theme.text, "bg2": theme.panel, "tx2": theme.dim}
        return cls(theme, plain | dict(zip(ACCENTS, [*accents] * len(ACCENTS), strict=False)))

    def fill(self, colour: str, opacity: float = 1.0) -> str:
        return f"<a:solidFill>{self.colour(colour, opacity)}</a:solidFill>" if colour else "<a:noFill/>"

    def colour(self, colour: str, opacity: float = 1.0) -> str:
        """One that the deck's theme lacks is written as it is."""
        name = next((name for name, own in self.colours.items() if own == colour), None)
        tag, value = ("schemeClr", name) if name else ("srgbClr", colour[1:].upper())
        alpha = f'<a:alpha val="{round(opacity * WHOLE)}"/>' if opacity < 1 else ""
        return f'<a:{tag} val="{value}">{alpha}</a:{tag}>'

    def wash(self, fill: str, stroke: str) -> float:
        """The share of `stroke` over the background that gives `fill`, or 0 if it is no such tint."""
        return next((share for share in _WASHES if stroke and self.theme.tint(stroke, share) == fill), 0.0)
