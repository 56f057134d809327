"""Colours as the eye sees them: contrast as WCAG defines it, and lightness, chroma and hue in Oklab."""

from functools import lru_cache
from typing import NamedTuple, Self

import numpy as np

from nvexplorer.drawing.graphics.theme import channels
from nvexplorer.support.arrays import Floats

TEXT_CONTRAST, MARK_CONTRAST = 4.5, 3.0  # the least for words, and for lines and outlines

# Oklab to linear sRGB, from Björn Ottosson's definition.
_LAB_TO_CONES = np.array([[1, 0.396338, 0.215804], [1, -0.105561, -0.063854], [1, -0.089484, -1.291486]])
_CONES_TO_RGB = np.array(
    [[4.076742, -3.307712, 0.230970], [-1.268438, 2.609757, -0.341319], [-0.004196, -0.703419, 1.707615]]
)
_CHROMA_SHARES = np.linspace(1, 0, 33)
_HALVINGS = 10


class Oklch(NamedTuple):
    lightness: float
    chroma: float
    hue_degrees: float

    @classmethod
    def of(cls, colour: str) -> Self:
        cones = np.cbrt(np.linalg.solve(_CONES_TO_RGB, _linear(colour)))
        lightness, a, b = np.linalg.solve(_LAB_TO_CONES, cones).tolist()
        return cls(lightness, float(np.hypot(a, b)), float(np.degrees(np.arctan2(b, a)) % 360))

    @property
    def colour(self) -> str:
        """With less chroma, if a screen cannot show so much."""
        chromas, hue = self.chroma * _CHROMA_SHARES, np.radians(self.hue_degrees)
        lab = np.array([np.full_like(chromas, self.lightness), chromas * np.cos(hue), chromas * np.sin(hue)])
        tries = (_CONES_TO_RGB @ (_LAB_TO_CONES @ lab) ** 3).T
        linear = tries[np.argmax((np.abs(tries - 0.5) < 0.501).all(axis=1))].clip(0, 1)
        shares = np.where(linear < 0.0031308, 12.92 * linear, 1.055 * linear ** (1 / 2.4) - 0.055)
        return "#" + bytes(np.rint(255 * shares).astype(int).tolist()).hex()

    def degrees_from(self, other: "Oklch") -> float:
        return abs((self.hue_degrees - other.hue_degrees + 180) % 360 - 180)


@lru_cache(maxsize=1024)
def luminance(colour: str) -> float:
    return float(_linear(colour) @ (0.2126, 0.7152, 0.0722))


def contrast(first: str, second: str) -> float:
    darker, lighter = sorted(map(luminance, (first, second)))
    return (lighter + 0.05) / (darker + 0.05)


@lru_cache(maxsize=256)
def ink_on(colour: str) -> str:
    """Black or white, whichever has more contrast: at least 4.5 to 1 on any colour."""
    return max("#000000", "#ffffff", key=lambda ink: contrast(ink, colour))


def with_contrast(colour: Oklch, ground: str, wanted: float) -> str:
    """That hue, as light or dark as gives the `wanted` contrast with `ground`, or the most that there is."""
    near, far = Oklch.of(ground).lightness, float(ink_on(ground) == "#ffffff")
    for _ in range(_HALVINGS):
        middle = (near + far) / 2
        if contrast(colour._replace(lightness=middle).colour, ground) >= wanted:
            far = middle
        else:
            near = middle
    return ink_on(ground) if far in (0, 1) else colour._replace(lightness=far).colour


def readable(colour: str, ground: str, least: float = TEXT_CONTRAST) -> str:
    """`colour` itself, or the nearest shade of it that stands out enough from `ground`."""
    return colour if contrast(colour, ground) >= least else with_contrast(Oklch.of(colour), ground, least)


def _linear(colour: str) -> Floats:
    shares = np.array(channels(colour)) / 255
    return np.asarray(np.where(shares <= 0.04045, shares / 12.92, ((shares + 0.055) / 1.055) ** 2.4))
