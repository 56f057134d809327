"""One movie of a talk."""

from dataclasses import replace
from itertools import groupby

import av
import numpy as np
import pytest
from PIL import Image, ImageSequence

from nvexplorer.document.build import Action, Build
from nvexplorer.document.edits.builds import add_build, build_bullets
from nvexplorer.document.look import Look, Show
from nvexplorer.document.slides import Slide
from nvexplorer.export.files import export
from nvexplorer.export.formats import Format
from nvexplorer.export.movie.talk import talk_frames
from nvexplorer.export.options import ExportOptions
from nvexplorer.export.subjects import SlideSubject, with_builds
from nvexplorer.painting.renderer import RasterPage
from nvexplorer.support.progress import Cancelled, watched_by
from tests.export.pptx.decks import deck_of
from tests.export.subjects import talk

MOVIE = ExportOptions(Format.MP4, 320, 180, fps=2, joined=True)
QUAD = replace(talk().slides[1].live, look=Look())
STEP = Build(Action.STEP, "diagram")


def subjects_of(*slides):
    return [SlideSubject(replace(talk(), slides=slides), index) for index in range(len(slides))]


def stepped():
    return add_build(add_build(Slide.of(replace(QUAD, look=Look(show=Show.DATA))), STEP), STEP)


def moments(slide, monkeypatch):
    """The clicks of a slide, and the share of the run that each frame between transitions shows."""
    shares, clicks = [], with_builds(subjects_of(slide), MOVIE)
    monkeypatch.setattr(RasterPage, "paint", lambda self, _, time_s: shares.append(time_s / self.page.duration_s))
    list(talk_frames(clicks, MOVIE))
    return clicks, shares


def test_each_click_stays_for_its_reading_and_fades_into_the_next():
    slide = build_bullets(Slide.of(f"- {'word ' * 13}end\n- Short", title="Points"), "text")
    options = replace(MOVIE, fps=10)
    frames = list(talk_frames(with_builds(subjects_of(slide), options), options))
    lengths = [len(list(run)) for _, run in groupby(frames, np.ndarray.tobytes)]
    # 68 letters at 17 a second and a glance of 1.5 s; the others have the least, 3 s. A fade may end a frame early.
    assert [length for length in lengths if length > 3] == pytest.approx([30, 55, 30], abs=1) and len(lengths) > 3


def test_a_gif_has_the_frames_of_the_movie_and_the_colours_of_its_later_slides(tmp_path):
    options = replace(MOVIE, format=Format.GIF, length_s=1.0)
    subjects = subjects_of(Slide.of("Only words"), Slide.of(replace(QUAD, look=Look(show=Show.DATA))))
    export(subjects, tmp_path / "talk.gif", options)
    with Image.open(tmp_path / "talk.gif") as gif:
        frames = np.array([frame.convert("RGB") for frame in ImageSequence.Iterator(gif)], int)
    wanted = np.array(list(talk_frames(subjects, options)), int)
    assert frames.shape == wanted.shape
    assert np.percentile(np.abs(frames - wanted)[-1].max(axis=-1), 99.9) < 30


def test_traffic_runs_on_under_a_bullet_and_is_seen_to_its_end(monkeypatch):
    _, shares = moments(
        build_bullets(Slide.of(QUAD, "- One", title="A", caption="B", eyebrow="C"), "text"), monkeypatch
    )
    assert shares == sorted(shares) and shares[0] == 0 and shares[-1] > 0.85


def test_a_slide_that_was_saved_paused_stands_still_at_its_moment(monkeypatch):
    _, shares = moments(Slide.of(replace(QUAD, look=Look(moment=0.4))), monkeypatch)
    assert shares == [pytest.approx(0.4)]


def test_a_run_is_not_started_again_only_to_be_cut_off(monkeypatch):
    _, shares = moments(Slide.of(QUAD, "word " * 34, title="A", caption="B", eyebrow="C"), monkeypatch)  # 12 s to read
    assert shares == sorted(shares) and shares[-1] == 1


def test_a_step_plays_to_its_moment_and_stops(monkeypatch):
    clicks, shares = moments(stepped(), monkeypatch)
    last = clicks[-1].page(MOVIE)
    assert shares == sorted(shares) and len(set(shares)) > 3
    assert shares[-1] == pytest.approx(last.time_s / last.duration_s) and shares[-1] < 0.5


def test_in_a_deck_each_step_is_a_slide_whose_film_plays_once(tmp_path):
    deck = deck_of(subjects_of(stepped()), tmp_path, width_px=320, height_px=180, animated=True, fps=2)
    assert [len(slide.element.xpath("//p:video")) for slide in deck.slides] == [0, 1, 1]
    assert not any(slide.element.xpath("//@repeatCount") for slide in deck.slides)


def test_a_talk_is_one_file_with_progress_and_none_if_cancelled(tmp_path):
    subjects, reports = subjects_of(Slide.of(title="One"), Slide.of(title="Two")), []
    with watched_by(lambda *said: reports.append(said)):
        (path,) = export(subjects, tmp_path / "a.mp4", replace(MOVIE, length_s=2))
    with av.open(str(path)) as movie:
        assert movie.streams[0].frames == 8  # the change is over between two frames
    assert ("Slide 2 of 2", 0.75) in reports and sorted(reports, key=lambda said: said[1]) == reports

    def cancel(stage, share):
        if share > 0.5:
            raise Cancelled

    with watched_by(cancel), pytest.raises(Cancelled):
        export(subjects, tmp_path / "b.mp4", MOVIE)
    assert list(tmp_path.iterdir()) == [path]
