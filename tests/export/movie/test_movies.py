"""GIF and MP4, and what they share with the SVG that plays."""

from dataclasses import replace

import av
import numpy as np
import pytest
from PIL import Image, ImageSequence

from nvexplorer.drawing.graphics.theme import themes
from nvexplorer.export.files import export
from nvexplorer.export.formats import Format
from nvexplorer.export.movie.frames import Frames
from nvexplorer.export.options import ExportOptions
from nvexplorer.export.stills import picture_of
from nvexplorer.painting.renderer import Raster
from tests.export.subjects import contention, diagram, slides

GIF = ExportOptions(Format.GIF, 640, 360, length_s=1, fps=12)
MOVING = ExportOptions(Format.SVG, animated=True)


def changed_pixels(first, second, by=40):
    return int((np.abs(first.astype(int) - second).max(axis=2) > by).sum())


def test_a_gif_loops_for_its_length_and_shows_each_frame(tmp_path):
    (path,) = export([contention()], tmp_path / "a.gif", GIF)
    with Image.open(path) as gif:
        assert gif.info["loop"] == 0
        shown = [(np.asarray(one.convert("RGB")), one.info["duration"]) for one in ImageSequence.Iterator(gif)]
    assert len(shown) == 12 and sum(delay_ms for _, delay_ms in shown) == 1000
    assert tuple(shown[-1][0][0, 0]) == (0x0D, 0x11, 0x17)
    assert changed_pixels(shown[0][0], shown[-1][0]) > 200
    for (pixels, _), wanted in zip(shown, Frames(contention().page(GIF), GIF), strict=True):
        assert changed_pixels(pixels, wanted) < 20


def test_an_mp4_is_plain_h264_with_true_colours(tmp_path):
    options = replace(GIF, format=Format.MP4, theme=themes()["light"])
    (path,) = export([diagram()], tmp_path / "a.mp4", options)
    with av.open(str(path)) as movie:
        (stream,) = movie.streams
        assert (stream.codec_context.name, stream.format.name, stream.average_rate) == ("h264", "yuv420p", 12)
        shown = [frame.to_ndarray(format="rgb24") for frame in movie.decode(stream)]
    wanted = list(Frames(diagram().page(options), options))
    assert len(shown) == 12 and changed_pixels(shown[0], shown[5]) > 200
    assert np.abs(shown[5].astype(int) - wanted[5]).mean() < 3


@pytest.mark.parametrize("system", ["dgx1-p100", "dgx2", "gb200-nvl72"])
def test_the_end_of_a_loop_runs_into_its_start(system):
    options = replace(GIF, width_px=1280, height_px=720)
    frames = Frames(diagram(system).page(options), options)
    start, middle, dissolving, end = (frames.frame(share) for share in (0.0, 0.53, 0.975, 1 - 1e-7))
    assert changed_pixels(start, end) < 0.05 * changed_pixels(start, middle)
    # These dots come round to where they began, so they neither fade nor double at the seam.
    bright = [int((frame.min(axis=2) > 150).sum()) for frame in (start, dissolving)]
    assert bright[1] == pytest.approx(bright[0], rel=0.08)


def test_links_are_painted_only_when_their_colours_change(monkeypatch):
    painted = []
    monkeypatch.setattr(Raster, "of", lambda *args, real=Raster.of: painted.append(args) or real(*args))
    options = replace(GIF, fps=30)
    for subject, colourings in ((diagram(), 1), (contention(), 2)):
        painted.clear()
        assert len(list(Frames(subject.page(options), options))) == 30
        assert len(painted) == 2 + colourings  # and the heading and the devices once each


@pytest.mark.parametrize("index", [1, 2])
def test_steps_and_races_move_beyond_their_dots(index):
    page = slides()[index].page(GIF)
    early, late = (Frames(page, GIF).frame(share) for share in (0.2, 0.9))
    frames = Frames(page, GIF)
    frames.frame(0.2)
    assert np.array_equal(frames.frame(0.9), late)  # whatever was cached before
    assert changed_pixels(early[290:], late[290:]) > 30  # the step's name, or the bars
    assert b"visibility:hidden" in picture_of(slides()[index], MOVING)


def test_with_no_traffic_nothing_moves(tmp_path):
    assert b"@keyframes" not in picture_of(diagram(), replace(MOVING, traffic=False))
    (path,) = export([diagram()], tmp_path / "a.gif", replace(GIF, traffic=False))
    with Image.open(path) as gif:
        assert gif.n_frames == 1
