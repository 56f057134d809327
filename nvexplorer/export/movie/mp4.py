"""Writes one loop, or a whole talk, as an MP4 file."""

from collections.abc import Sequence
from pathlib import Path

from nvexplorer.export.movie.frames import Frames
from nvexplorer.export.movie.h264 import encode
from nvexplorer.export.movie.talk import talk_frames
from nvexplorer.export.options import ExportOptions
from nvexplorer.export.subjects import Subject


def write_mp4(subjects: Sequence[Subject], path: Path, options: ExportOptions) -> None:
    frames = talk_frames(subjects, options) if options.joined else Frames(subjects[0].page(options), options)
    encode(frames, path, options.frames_per_s)
