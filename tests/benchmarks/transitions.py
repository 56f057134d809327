"""Times every transition of the built-in talk, and some builds, against the one-item-a-link NVL72 frame.

Run: python -m tests.benchmarks.transitions. It exits with 1 if a transition is less than 15 times cheaper a frame.
All times are the processor's, so that other work on the computer matters little.
"""

import statistics
import sys
import time
from itertools import pairwise

from PySide6.QtGui import QImage, QPainter

from nvexplorer.document.build import Action, Build
from nvexplorer.document.builds import click_count, describe_click, slide_after
from nvexplorer.document.edits.builds import add_build, build_outwards
from nvexplorer.document.files.systems import load_system
from nvexplorer.document.files.talks import load_talk
from nvexplorer.document.look import Look
from nvexplorer.document.model import View
from nvexplorer.document.slides import Live, Slide, snapshot
from nvexplorer.drawing.slides.compose import outline_of, page_of
from nvexplorer.painting.fonts import style_for
from nvexplorer.painting.renderer import RasterPage
from nvexplorer.painting.transition import Transition
from tests.benchmarks.baseline import FRAME, baseline_ms

LEAST_RATIO = 15
FRAMES_A_SECOND = 60

screen = QImage(int(FRAME.width), int(FRAME.height), QImage.Format.Format_RGB32)


def transition_ms(old, new):
    """The mean frame and the longest. Setting the transition up counts as part of its first frame."""
    times_s = [time.process_time()]
    transition = Transition(old, 0.0, new, 0.0)
    frames = round(transition.duration_s * FRAMES_A_SECOND)
    for frame in range(frames):
        with QPainter(screen) as painter:
            transition.paint(painter, frame / (frames - 1))
        times_s.append(time.process_time())
    frames_ms = [(end_s - start_s) * 1e3 for start_s, end_s in pairwise(times_s)]
    return statistics.fmean(frames_ms), max(frames_ms)


def rack_slide(view, last):
    slide = Slide.of(Live(snapshot(load_system("gb200-nvl72")), Look(view)), title=f"NVL72, {view} view")
    return add_build(build_outwards(slide, "diagram", "gpu13"), last)


def main():
    talk, style, baseline = load_talk(), style_for("dark"), baseline_ms(clock=time.process_time)
    racks = [
        rack_slide(View.FABRIC, Build(Action.FAIL, "diagram", ("nvswitch3",))),
        rack_slide(View.PHYSICAL, Build(Action.LOOK, "diagram", look=Look(View.PHYSICAL, turn=(30.0, 0.0)))),
    ]
    print(f"Baseline: {baseline:.0f} ms a frame, at 1920x1080. All times are in ms.")
    print(f"{'Slide':<50}{'into':>7}{'back':>7}{'longest':>8}{'cheaper':>9}")
    before, ratios = None, {"the talk": [], "the rack's builds": []}
    for index, slide in enumerate([*talk.slides, *racks]):
        for click in range(click_count(slide) + 1):
            raster = RasterPage.of(page_of(slide_after(slide, click), outline_of(talk), style), 1.0, 0.0)
            line = f"{index + 1:>2} {(f'  {describe_click(slide, click)}' if click else raster.page.title)[:46]:<47}"
            if before:
                (into, longest), (back, longest_back) = transition_ms(before, raster), transition_ms(raster, before)
                ratio = baseline / max(into, back)
                ratios["the talk" if index < len(talk.slides) else "the rack's builds"].append(ratio)
                line += f"{into:>7.1f}{back:>7.1f}{max(longest, longest_back):>8.1f}{ratio:>8.0f}×"
            print(line)
            before = raster
    for name, each in ratios.items():
        print(
            f"The dearest transition of {name} is {min(each):.0f} times cheaper a frame; the target is {LEAST_RATIO}."
        )
    return int(min(map(min, ratios.values())) < LEAST_RATIO)


if __name__ == "__main__":
    sys.exit(main())
