"""The ways of boxes that change places. They swerve and shrink so as to pass each other."""

import numpy as np

from nvexplorer.drawing.graphics.geometry import right_of
from nvexplorer.support.arrays import Floats

_MOST_STEERED = 32
_SHARES = np.linspace(0, 1, 33)
_SHRINK = 0.3  # swerves are chosen for boxes that are this much smaller halfway
_SWERVES = np.array([0.0, 0.12, -0.12, 0.24, -0.24, 0.36, -0.36])  # to the right, as shares of the way's length
_PX_PER_STRAY = 150.0  # a pixel outside the picture is as bad as this many square pixels of overlap
_SNUG = 0.9  # a box that has to shrink takes this share of its room
_SHRINK_PER_SAMPLE = 0.09


class Flights:
    """`ends` is shaped (2, boxes, 4): left, top, width and height, at the start and at the end."""

    def __init__(self, ends: Floats) -> None:
        self._ends, count = ends, ends.shape[1]
        self._swerves = _steered(ends) if count <= _MOST_STEERED else np.zeros(count)
        self._scales = _clear_scales(_flown(ends, self._swerves, _SHARES))

    @property
    def ease(self) -> float:
        """The share of its size that the typical box keeps at the tightest moment."""
        return float(np.median(self._scales.min(axis=0))) if self._scales.size else 0.0

    def at(self, share: float) -> Floats:
        sample = min(int(share * (len(_SHARES) - 1)), len(_SHARES) - 2)
        before, after = self._scales[sample : sample + 2]
        scales = before + (after - before) * (share * (len(_SHARES) - 1) - sample)
        boxes = _flown(self._ends, self._swerves, np.array([share]))[0]
        sizes = boxes[:, 2:] * scales[:, None]
        return np.hstack([boxes[:, :2] - sizes / 2, sizes])

    def touches(self, boxes: Floats) -> Floats:
        """For each of some boxes that stand still, the first and the last share at which a flight crosses it."""
        flown = _flown(self._ends, self._swerves, _SHARES)[:, None]
        reach = (flown[..., 2:] * self._scales[:, None, :, None] + boxes[:, None, 2:]) / 2
        apart = np.abs(flown[..., :2] - (boxes[:, :2] + boxes[:, 2:] / 2)[:, None])
        crossed, shares = np.any(np.all(apart < reach, axis=3), axis=2), _SHARES[:, None]
        return np.stack([np.where(crossed, shares, 1).min(axis=0), np.where(crossed, shares, 0).max(axis=0)])


def _flown(ends: Floats, swerves: Floats, shares: Floats) -> Floats:
    """Centres and sizes, shaped (shares, boxes, 4)."""
    share, first, last = shares[:, None, None], *(boxes[:, :2] + boxes[:, 2:] / 2 for boxes in ends)
    way = last - first
    aside = (swerves * np.hypot(*way.T))[:, None] * right_of(way)
    centres = first + share * way + 4 * share * (1 - share) * aside
    return np.concatenate([centres, ends[0, :, 2:] + share * (ends[1, :, 2:] - ends[0, :, 2:])], axis=2)


def _clear_scales(flown: Floats) -> Floats:
    """How small each box must be at each moment to touch no other. Those that overlap at rest may do so on the way."""
    x, y, width, height = flown.astype(np.float32).transpose(2, 0, 1)
    room = np.maximum(
        *(
            2 * np.abs(at[:, None] - at[..., None]) / (size[:, None] + size[..., None] + 1e-6)
            for at, size in ((x, width), (y, height))
        )
    )
    at_rest = np.minimum(room[0], room[-1])
    room /= np.clip(at_rest, 1e-6, 1 / _SNUG)
    scales = np.where(at_rest < 1, 1, room).min(axis=2, initial=1).astype(float)
    steps = np.arange(len(flown))
    gradual = (scales[None] + _SHRINK_PER_SAMPLE * np.abs(steps[:, None] - steps)[..., None]).min(axis=1)
    return np.asarray(np.maximum(gradual, 1 - 0.3 * np.minimum(steps, steps[::-1])[:, None]))


def _steered(ends: Floats) -> Floats:
    """A swerve for each box, chosen one box at a time so that they overlap least and stay within the picture."""
    count, shares = ends.shape[1], np.linspace(0.1, 0.9, 13)
    flights = np.array([_flown(ends, np.full(count, swerve), shares) for swerve in _SWERVES])
    halves = flights[..., 2:] / 2 * (1 - _SHRINK * 4 * shares * (1 - shares))[:, None, None] + 6
    lows, highs = flights[..., :2] - halves, flights[..., :2] + halves
    least = ends[..., :2].min(axis=(0, 1), initial=np.inf) - 6
    most = (ends[..., :2] + ends[..., 2:]).max(axis=(0, 1), initial=-np.inf) + 6
    outside = ((least - lows).clip(0) + (highs - most).clip(0)).sum(axis=(1, 3))
    costs = _PX_PER_STRAY * (outside + 10 * np.abs(_SWERVES)[:, None])
    chosen, boxes = np.zeros(count, np.intp), np.arange(count)
    for box in [*boxes, *boxes, *boxes]:
        others = boxes[boxes != box]
        low, high = (corners[chosen[others], :, others] for corners in (lows, highs))
        overlaps = np.minimum(highs[:, None, :, box], high) - np.maximum(lows[:, None, :, box], low)
        chosen[box] = (overlaps.clip(0).prod(axis=3).sum(axis=(1, 2)) + costs[:, box]).argmin()
    return np.asarray(_SWERVES[chosen])
