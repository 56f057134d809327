"""Encodes frames as H.264 in an MP4 file, in the plain form that browsers, Keynote and PowerPoint all play.

PyAV does it where it is installed. Its encoder is under the GPL, so the desktop bundle has none and runs `ffmpeg`.
"""

import importlib.util
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from contextlib import suppress
from itertools import chain
from pathlib import Path

from nvexplorer.export.movie.frames import Pixels
from nvexplorer.support.errors import InputError

_BT709 = 1  # untagged colours are guessed at, differently by each player
_X264 = {"crf": "17", "preset": "veryfast"}
_ENCODERS = ("libx264", "libopenh264", "h264_videotoolbox", "h264_mf")  # not every ffmpeg is built with the first
_BITS_PER_PIXEL = 0.2  # for encoders that take a bit rate rather than a quality
_INSTALLS = {"win32": "`winget install ffmpeg`", "darwin": "`brew install ffmpeg`"}
_NO_CONSOLE = getattr(subprocess, "CREATE_NO_WINDOW", 0)


def encode(frames: Iterable[Pixels], path: Path, frames_per_s: int) -> None:
    """The frames are all of one size, with even sides."""
    (_with_pyav if importlib.util.find_spec("av") else _with_ffmpeg)(frames, path, frames_per_s)


def _with_pyav(frames: Iterable[Pixels], path: Path, frames_per_s: int) -> None:
    import av
    from av.video.reformatter import ColorRange, Colorspace, VideoReformatter

    with av.open(str(path.absolute()), "w", "mp4", options={"movflags": "+faststart"}) as movie:
        stream = movie.add_stream("libx264", frames_per_s, _X264)
        codec, converter = stream.codec_context, VideoReformatter()
        codec.pix_fmt, codec.color_range = "yuv420p", ColorRange.MPEG
        codec.colorspace = codec.color_primaries = codec.color_trc = _BT709
        for index, pixels in enumerate(frames):
            if not index:
                codec.height, codec.width = pixels.shape[:2]
            frame = converter.reformat(
                av.VideoFrame.from_ndarray(pixels, "rgb24"),
                format="yuv420p",
                dst_colorspace=Colorspace.ITU709,
                dst_color_range=ColorRange.MPEG,
            )
            frame.pts = index
            movie.mux(stream.encode(frame))
        movie.mux(stream.encode())


def _with_ffmpeg(frames: Iterable[Pixels], path: Path, frames_per_s: int) -> None:
    program, encoder = _find_ffmpeg()
    first = next(frames := iter(frames))
    height, width = first.shape[:2]
    rate = f"-b:v {round(_BITS_PER_PIXEL * width * height * frames_per_s)}"
    quality = " ".join(f"-{key} {value}" for key, value in _X264.items()) if encoder == "libx264" else rate
    flags = (
        f"-v error -f rawvideo -pix_fmt rgb24 -s {width}x{height} -r {frames_per_s} -i pipe:0 "
        "-vf scale=out_color_matrix=bt709:out_range=tv,format=yuv420p -colorspace bt709 -color_primaries bt709 "
        f"-color_trc bt709 -color_range tv -c:v {encoder} {quality} -movflags +faststart movie.mp4"
    )
    # `path` may have no name that another process could open.
    with tempfile.TemporaryDirectory() as folder, Path(folder, "log").open("w+", errors="replace") as log:
        child = subprocess.Popen(
            [program, *flags.split()],
            cwd=folder,
            stdin=subprocess.PIPE,
            stdout=log,
            stderr=log,
            creationflags=_NO_CONSOLE,
        )
        with suppress(OSError), child:  # if the pipe breaks, ffmpeg has failed, and its log says why
            assert child.stdin
            child.stdin.writelines(pixels.tobytes() for pixels in chain([first], frames))
        if child.wait():
            log.seek(0)
            raise InputError(f"{program} could not write the movie: {log.read()[-300:].strip() or 'it gave no reason'}")
        shutil.copyfile(Path(folder, "movie.mp4"), path)


def _find_ffmpeg() -> tuple[Path, str]:
    """The program, and the best H.264 encoder that it has."""
    remedy = _INSTALLS.get(sys.platform, "your package manager (`sudo apt install ffmpeg`, for example)")
    # A program that is started from the Finder does not get the shell's path.
    homebrew = "/opt/homebrew/bin:/usr/local/bin" if sys.platform == "darwin" else ""
    found = shutil.which("ffmpeg") or shutil.which("ffmpeg", path=homebrew)
    if not found:
        raise InputError(f"Movies need ffmpeg on the path. Install it with {remedy}, or export a GIF.")
    try:
        listing = subprocess.run([found, "-encoders"], capture_output=True, timeout=30, creationflags=_NO_CONSOLE)
    except (OSError, subprocess.TimeoutExpired):
        raise InputError(f"{found} does not run. Install ffmpeg again with {remedy}.") from None
    for encoder in _ENCODERS:
        if encoder.encode() in listing.stdout.split():
            return Path(found).absolute(), encoder
    raise InputError(f"{found} has no H.264 encoder. Install an ffmpeg that has libx264 or OpenH264, or export a GIF.")
