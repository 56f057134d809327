"""Writes one loop as an MP4 file."""

from collections.abc import Sequence
from pathlib import Path

from nvexplorer.export.movie.frames import Frames
from nvexplorer.export.movie.h264 import encode
from nvexplorer.export.options import ExportOptions
from nvexplorer.export.subjects import Subject


def write_mp4(subjects: Sequence[Subject], path: Path, options: ExportOptions) -> None:
    encode(Frames(subjects[0].page(options), options), path, options.frames_per_s)
