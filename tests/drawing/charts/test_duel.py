"""Algorithms side by side."""

from dataclasses import replace

import pytest

from nvexplorer.api import Algorithm, Job, Traffic
from nvexplorer.cli import main
from nvexplorer.document.files.storage import save_document
from nvexplorer.document.files.systems import load_system
from nvexplorer.document.look import Look, Show
from nvexplorer.document.slides import Live, Slide, snapshot
from nvexplorer.drawing.graphics.geometry import Box
from nvexplorer.drawing.graphics.shapes import Text, flattened
from nvexplorer.drawing.page.page import SLIDE
from nvexplorer.drawing.slides.compose import TalkOutline, page_of
from nvexplorer.importers.sources import open_source
from nvexplorer.painting.fonts import style_for
from tests.drawing.inspection import label_faults

BOTH = (Algorithm.RING, Algorithm.NVLS)


def slide(algorithms=BOTH, **look):
    traffic = Traffic(jobs=(Job(size_bytes=900_000_000),), ideal=True)
    return Slide.of(Live(snapshot(load_system("dgx-h100"), traffic), Look(**look), algorithms=algorithms))


def texts(shapes):
    return [shape for shape in flattened(shapes) if isinstance(shape, Text)]


def test_both_run_on_one_clock_and_the_faster_is_done_first():
    # Over 450 GB/s, a ring moves 2 × 7/8 of 0.9 GB in 3.5 ms, and the switches 1 + 1/8 of it in 2.25 ms.
    page = page_of(slide(show=Show.DATA), TalkOutline(), style_for("dark"))
    assert [panel.playback.duration_s for panel in page.panels] == pytest.approx([3.5e-3, 2.25e-3])
    assert any("NVLS is 1.56× as fast as Ring" in text.text for text in texts(page.fixed))
    states = [text.text for text in texts(page.moving(2.6e-3)) if text.text.startswith(("step", "done"))]
    assert states == ["step 11 of 14", "done"]


@pytest.mark.parametrize("algorithms", [BOTH, (*BOTH, Algorithm.TREE, Algorithm.HALVING_DOUBLING)])
def test_its_words_are_large_and_apart(algorithms):
    page = page_of(slide(algorithms), TalkOutline(), style_for("dark"))
    assert label_faults(page.shapes(), Box(0, 0, *SLIDE), page.style.theme.background, 18) == []
    words = texts([*page.fixed, *page.moving(page.time_s)])
    assert min(text.size for text in words) >= 24
    assert ("Halving-doubling (not in NCCL)" in {text.text for text in words}) == (len(algorithms) == 4)


def test_the_slide_is_saved_with_its_document(tmp_path):
    save_document(replace(load_system("dgx-h100"), slides=(slide(show=Show.DATA, chunk=3),)), tmp_path / "talk.nvx")
    (opened,) = open_source(str(tmp_path / "talk.nvx")).slides
    assert (opened.live.algorithms, opened.live.look.chunk) == (BOTH, 3)


def test_the_command_line_draws_it_or_says_why_not(tmp_path, capsys):
    picture = tmp_path / "both.svg"
    arguments = ["--algorithm", "ring", "-o", str(picture), "--versus"]
    assert main(["render", "dgx-h100", *arguments, "nvls"]) == 0
    assert "Ring against NVLS" in picture.read_text("utf-8")
    for system, rival, why in (("dgx-a100", "nvls", "NVLS cannot run here"), ("dgx-a100", "ring", "different")):
        assert main(["render", system, *arguments, rival]) == 2
        assert why in capsys.readouterr().err
