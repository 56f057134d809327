"""Limits, progress, and what is left after a failure."""

import errno
import os
from dataclasses import replace

import pytest

from nvexplorer.export.files import export
from nvexplorer.export.formats import Format
from nvexplorer.export.options import ExportOptions
from nvexplorer.support.errors import InputError
from nvexplorer.support.progress import Cancelled, watched_by
from tests.export.subjects import diagram, slides

SMALL = ExportOptions(width_px=320, height_px=180, length_s=0.5, fps=6)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize("kind", Format)
def test_cancelling_at_the_last_slide_leaves_the_folder_as_it_was(kind, tmp_path):
    for name in ("talk", "talk-01"):
        (tmp_path / f"{name}.{kind}").write_bytes(b"old")
    before, seen = contents(tmp_path), []

    def watch(stage, fraction):
        seen.append(fraction)
        if stage == "Slide 3 of 3":
            raise Cancelled

    with watched_by(watch), pytest.raises(Cancelled):
        export(slides(), tmp_path / f"talk.{kind}", replace(SMALL, format=kind))
    assert contents(tmp_path) == before
    assert seen[0] == 0 and max(seen) == seen[-1] == pytest.approx(2 / 3)


@pytest.mark.parametrize("kind", Format)
def test_a_full_disk_is_explained_and_harms_nothing(kind, tmp_path, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    (path := tmp_path / f"a.{kind}").write_bytes(b"old")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(InputError, match="disk is full"):
        export([diagram()], path, replace(SMALL, format=kind))
    assert contents(tmp_path) == {path.name: b"old"}


def test_a_movie_reports_each_frame(tmp_path):
    seen = []
    with watched_by(lambda stage, fraction: seen.append(fraction) if stage == "Rendering frames" else None):
        export([diagram()], tmp_path / "a.mp4", replace(SMALL, format=Format.MP4))
    assert {0, 1 / 3, 2 / 3} <= set(seen)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"width_px": 100_000, "height_px": 100_000}, "limit is 100 million"),
        ({"width_px": 0}, "64 to 16,384"),
        ({"width_px": 9000}, "too thin"),
        ({"format": Format.GIF, "width_px": 7680, "height_px": 4320}, "64 to 4,096"),
        ({"format": Format.MP4, "width_px": 1001}, "even"),
        ({"format": Format.MP4, "transparent": True}, "transparent background. Use PNG, SVG, PDF or draw.io"),
        ({"format": Format.GIF, "fps": 60}, "1 to 50"),
        ({"format": Format.PPTX, "dpi": 2400}, "1 to 56 inches"),
        ({"length_s": float("nan")}, "0.5 to 120"),
        ({"dpi": 0}, "36 to 2400"),
        ({"animated": True}, "cannot be animated"),
        ({"outlines": True}, "as outlines. Use SVG"),
    ],
)
def test_what_cannot_be_made_is_refused_before_any_work(changes, cause):
    with pytest.raises(InputError, match=cause):
        ExportOptions(**changes)
