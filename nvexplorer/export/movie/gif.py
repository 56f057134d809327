"""Writes a loop or a talk as a GIF, a frame at a time. Each frame holds only the pixels that changed."""

from collections.abc import Iterable, Sequence
from math import ceil
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import GifImagePlugin, Image

from nvexplorer.export.movie.frames import Frames, Pixels
from nvexplorer.export.movie.talk import talk_frames
from nvexplorer.export.options import ExportOptions
from nvexplorer.export.subjects import Subject

_UNCHANGED = 255  # the palette's transparent entry
_SAMPLED_SHARES = (0.0, 0.2, 0.4, 0.6, 0.8)
_SAMPLED_PAGES = 12
_EXACT_COLOURS, _RARE_COLOURS = 32, 96
_SHIFTS = np.array([16, 8, 0], np.uint32)


def write_gif(subjects: Sequence[Subject], path: Path, options: ExportOptions) -> None:
    samples, frames = _talk(subjects, options) if options.joined else _loop(subjects[0], options)
    palette = _Palette(samples)
    canvas = Image.new("P", (options.width_px, options.height_px))
    canvas.putpalette(palette.colours.tobytes().ljust(3 * 256, b"\0"))
    shown = np.full((options.height_px, options.width_px), _UNCHANGED, np.uint8)
    with path.open("wb") as file:
        file.writelines(GifImagePlugin.getheader(canvas, info={"loop": 0})[0])
        for index, frame in enumerate(frames):
            indices = palette.indices(frame)
            changed, shown = Image.fromarray(np.where(indices == shown, np.uint8(_UNCHANGED), indices)), indices
            # Delays are whole hundredths of a second; rounding the running total keeps the length true.
            start, end = (round(100 * at / options.frames_per_s) for at in (index, index + 1))
            delay_ms = 10 * (end - start)
            file.writelines(GifImagePlugin.getdata(changed, duration=delay_ms, transparency=_UNCHANGED, disposal=1))
        file.write(b";")


def _loop(subject: Subject, options: ExportOptions) -> tuple[list[Pixels], Iterable[Pixels]]:
    """Some frames to take the palette from, and all of them."""
    page = subject.page(options)
    frames = Frames(page, options)
    samples = [frames.frame(share) for share in _SAMPLED_SHARES]
    return samples, frames if page.duration_s else samples[:1]


def _talk(subjects: Sequence[Subject], options: ExportOptions) -> tuple[list[Pixels], Iterable[Pixels]]:
    sampled = subjects[:: ceil(len(subjects) / _SAMPLED_PAGES)]
    return [Frames(each.page(options), options).frame(0.5) for each in sampled], talk_frames(subjects, options)


class _Palette:
    """Keeps the commonest colours exact, so that backgrounds match their page. Shades and rare colours get the rest."""

    def __init__(self, samples: list[Pixels]) -> None:
        packed, counts = np.unique([_packed(frame[::2, ::2]) for frame in samples], return_counts=True)
        seen = _unpacked(packed)
        shades = np.repeat(seen, np.sqrt(counts).astype(int), axis=0)
        chosen = [
            seen[np.argsort(-counts, kind="stable")[:_EXACT_COLOURS]],
            _reduced(shades, _UNCHANGED - _EXACT_COLOURS - _RARE_COLOURS, Image.Quantize.MEDIANCUT),
            _reduced(seen, _RARE_COLOURS, Image.Quantize.MAXCOVERAGE),
        ]
        self.colours = np.unique(np.concatenate(chosen), axis=0)
        self._nearest = np.full(1 << 24, _UNCHANGED, np.uint8)

    def indices(self, frame: Pixels) -> NDArray[np.uint8]:
        """Pillow's own look-up sees only six bits of a channel, which bands faint links on a dark background."""
        packed, colours = _packed(frame), self.colours.astype(np.float32)
        indices = self._nearest[packed]
        unknown = indices == _UNCHANGED
        new = np.unique(packed[unknown])
        self._nearest[new] = ((colours**2).sum(axis=1) - 2 * (_unpacked(new) @ colours.T)).argmin(axis=1)
        indices[unknown] = self._nearest[packed[unknown]]
        return indices


def _reduced(colours: Pixels, count: int, method: Image.Quantize) -> Pixels:
    palette = Image.fromarray(colours[None]).quantize(count, method).getpalette()
    return np.array(palette, np.uint8).reshape(-1, 3)[:count]


def _packed(frame: Pixels) -> NDArray[np.uint32]:
    red, green, blue = (frame[..., channel].astype(np.uint32) for channel in range(3))
    return np.asarray(red << 16 | green << 8 | blue, np.uint32)


def _unpacked(packed: NDArray[np.uint32]) -> Pixels:
    return (packed[:, None] >> _SHIFTS & 255).astype(np.uint8)
