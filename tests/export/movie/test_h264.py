"""Movies without PyAV, as in the desktop bundle."""

import shutil
import sys

import av
import numpy as np
import pytest

from nvexplorer.export.movie.h264 import encode
from nvexplorer.support.errors import InputError

FRAMES = [np.full((180, 320, 3), colour, np.uint8) for colour in ((13, 17, 23), (143, 209, 79), (255, 255, 255))]


@pytest.fixture(autouse=True)
def _without_pyav(monkeypatch):
    monkeypatch.setitem(sys.modules, "av", None)


@pytest.mark.skipif(not shutil.which("ffmpeg"), reason="needs ffmpeg on the path")
def test_ffmpeg_writes_the_same_plain_movie(tmp_path, monkeypatch):
    encode(FRAMES, tmp_path / "no suffix", 12)
    monkeypatch.undo()  # PyAV imports more of itself as it reads
    with av.open(str(tmp_path / "no suffix")) as movie:
        (stream,) = movie.streams
        assert (stream.codec_context.name, stream.format.name, stream.average_rate) == ("h264", "yuv420p", 12)
        shown = [frame.to_ndarray(format="rgb24").astype(int) for frame in movie.decode(stream)]
    assert np.abs(np.array(shown) - FRAMES).max() <= 3


@pytest.mark.skipif(sys.platform != "linux", reason="stands in for ffmpeg with a shell script")
@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ("", "need ffmpeg on the path. Install it with"),
        ("echo mpeg4", "no H.264 encoder"),
        ('[ "$1" = -encoders ] && echo libopenh264 || { echo No room >&2; exit 1; }', "write the movie: No room"),
    ],
)
def test_a_missing_or_failing_ffmpeg_is_explained(script, cause, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    if script:
        (tmp_path / "ffmpeg").write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / "ffmpeg").chmod(0o755)
    with pytest.raises(InputError, match=cause):
        encode(FRAMES, tmp_path / "a.mp4", 12)
