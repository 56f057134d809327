"""Times every transition of the built-in talk against the one-item-a-link NVL72 frame.

Run: python -m tests.benchmarks.transitions. It exits with 1 if a transition is less than 15 times cheaper a frame.
"""

import statistics
import sys
import time

from PySide6.QtGui import QImage, QPainter

from nvexplorer.document.files.talks import load_talk
from nvexplorer.drawing.slides.compose import slide_page
from nvexplorer.painting.fonts import style_for
from nvexplorer.painting.renderer import RasterPage
from nvexplorer.painting.transition import Transition
from tests.benchmarks.baseline import FRAME, baseline_ms, frame_times_ms

LEAST_RATIO = 15
FRAMES_A_SECOND = 60

screen = QImage(int(FRAME.width), int(FRAME.height), QImage.Format.Format_RGB32)


def times_ms(paint, frames):
    def step(frame):
        with QPainter(screen) as painter:
            paint(painter, frame / (frames - 1))

    return frame_times_ms(step, frames)


def transition_ms(old, new):
    """The mean frame and the longest. Setting the transition up counts as part of its first frame."""
    start_s = time.perf_counter()
    transition = Transition(old, 0.0, new, 0.0)
    set_up_ms = (time.perf_counter() - start_s) * 1e3
    first, *rest = times_ms(transition.paint, round(transition.duration_s * FRAMES_A_SECOND))
    return statistics.fmean([first + set_up_ms, *rest]), max(first + set_up_ms, *rest)


def playing_ms(raster):
    return statistics.fmean(times_ms(lambda painter, share: raster.paint(painter, share * raster.page.duration_s), 30))


def main():
    talk, style, baseline = load_talk(), style_for("dark"), baseline_ms()
    print(f"Baseline: {baseline:.0f} ms a frame, at 1920x1080. All times are in ms.")
    print(f"{'Slide':<50}{'prepare':>8}{'playing':>8}{'into':>7}{'back':>7}{'longest':>8}{'cheaper':>9}")
    before, ratios = None, []
    for index in range(len(talk.slides)):
        start_s = time.perf_counter()
        raster = RasterPage.of(slide_page(talk, index, style), 1.0, 0.0)
        prepare_ms = (time.perf_counter() - start_s) * 1e3
        line = f"{index + 1:>2} {raster.page.title[:46]:<47}{prepare_ms:>8.0f}{playing_ms(raster):>8.1f}"
        if before:
            (into, longest), (back, longest_back) = transition_ms(before, raster), transition_ms(raster, before)
            ratios.append(baseline / max(into, back))
            line += f"{into:>7.1f}{back:>7.1f}{max(longest, longest_back):>8.1f}{ratios[-1]:>8.0f}×"
        print(line)
        before = raster
    print(f"The dearest transition is {min(ratios):.0f} times cheaper a frame; the target is {LEAST_RATIO}.")
    return int(min(ratios) < LEAST_RATIO)


if __name__ == "__main__":
    sys.exit(main())
