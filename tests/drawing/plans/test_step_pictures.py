"""The step, the race and the planner's charts: as pages, as saved slides and from the command line."""

import json
from dataclasses import replace

import numpy as np
import pytest
from msgspec import structs

from nvexplorer.analysis.planner.watching import large_enough
from nvexplorer.cli import main
from nvexplorer.document import edits
from nvexplorer.document.edits.slides import add_slides
from nvexplorer.document.files.reading import parse_document
from nvexplorer.document.files.systems import load_system
from nvexplorer.document.files.writing import dump_document
from nvexplorer.document.planning.choice import PlanChart, PlanChoice
from nvexplorer.document.planning.models import presets
from nvexplorer.document.planning.workload import Layout, Mode, Parallelism, Workload
from nvexplorer.document.slides import Live, Slide
from nvexplorer.drawing.graphics.geometry import Box
from nvexplorer.drawing.graphics.shapes import Text, flattened
from nvexplorer.drawing.page.page import SLIDE
from nvexplorer.drawing.plans import step_picture
from nvexplorer.drawing.plans.playback import SERIES
from nvexplorer.drawing.slides.compose import TalkOutline, page_of, slide_page
from nvexplorer.hardware.parts import NETWORK, SCALE_UP
from nvexplorer.painting.fonts import style_for
from nvexplorer.support.errors import InputError
from tests.drawing.inspection import label_faults

pytestmark = pytest.mark.usefixtures("qapp")

TRAINING = PlanChoice(Workload(presets()["llama3-8b"], Mode.TRAINING, batch=16), Layout(8, pp=2))


@pytest.fixture(scope="module")
def pair():
    return large_enough(load_system("dgx-h100"), 16)


def words_of(page):
    return " | ".join(shape.text for shape in flattened(page.shapes()) if isinstance(shape, Text))


def test_the_diagram_shows_what_the_timeline_says(pair):
    picture = step_picture([pair], structs.replace(TRAINING, workload=structs.replace(TRAINING.workload, overlap=0.0)))
    playback, topology = picture.playbacks[0], pair.topology
    nvlink, cable = topology.links_of("gpu0", SCALE_UP)[0], topology.links_of("nic0", NETWORK)[0]

    def while_first(axis):
        span = next(span for span in playback.step.schedule.spans if (span.exchange and span.exchange.axis) == axis)
        overlay = playback.overlay((span.start_s + span.end_s) / 2)
        return overlay.computing, *(overlay.series.reshape(-1, 2)[link].max() for link in (nvlink, cable))

    assert while_first(None) == (set(topology.gpus[:8]), 0, 0)
    assert while_first(Parallelism.TP) == (set(), 1 << SERIES[Parallelism.TP], 0)
    assert while_first(Parallelism.PP) == (set(), 0, 1 << SERIES[Parallelism.PP])
    sent = playback.flow(playback.duration_s).bytes_so_far
    assert np.array_equal(sent, playback.traffic.total_bytes)
    # Each of 4 drawn micro-batches sends an eighth of 32 MiB on, and gets as much back.
    assert sent.reshape(-1, 2)[cable] == pytest.approx([4 * 2**22] * 2, rel=1e-3)


@pytest.mark.parametrize("theme", ["dark", "light", "print"])
def test_a_race_with_a_fault_is_legible(pair, theme):
    slow = edits.degrade(pair, pair.topology.links_of("nic3", NETWORK), 0.25)
    for rivals in ((), (load_system("gb200-nvl72"),)):
        page = page_of(Slide.of(Live(slow, rivals=rivals, plan=TRAINING)), TalkOutline(), style_for(theme))
        assert label_faults(page.shapes(), Box(0, 0, *SLIDE), page.style.theme.background, 18) == []
        assert "Schematic, in true order and proportions: 4 of 16 micro-batches" in words_of(page)


def test_racers_share_one_clock(pair):
    picture = step_picture([pair, load_system("gb200-nvl72")], TRAINING)
    page = picture.page(style_for("dark", 18), SLIDE)
    (slow, fast), (long, short) = (step.schedule.duration_s for step in picture.steps), page.tracks
    assert (short.left, short.width / long.width) == (long.left, pytest.approx(fast / slow))
    finished = [any(isinstance(shape, Text) for shape in page.moving(share * fast)) for share in (0.99, 1.01)]
    assert finished == [False, True]


@pytest.mark.parametrize("chart", PlanChart)
def test_a_saved_slide_opens_whole_and_follows_its_machine(chart):
    machine, style = load_system("hgx-h100-4"), style_for("dark")
    slide = Slide.of(Live(machine, plan=PlanChoice(Workload(presets()["llama3-8b"]), Layout(4), chart, Parallelism.TP)))
    reopened = parse_document(dump_document(add_slides(machine, [slide])))
    assert reopened.slides[0].live.plan == slide.live.plan
    page = slide_page(reopened, 0, style)
    assert label_faults(page.shapes(), Box(0, 0, *SLIDE), style.theme.background, 18) == []
    assert words_of(page) == words_of(page_of(slide, TalkOutline(), style))
    moved = words_of(
        page_of(slide.with_live(replace(slide.live, machine=load_system("hgx-a100-4"))), TalkOutline(), style)
    )
    assert "A100" in moved
    assert "H100" not in moved


def test_a_slide_that_cannot_run_says_why_and_a_bad_model_is_refused():
    talk = add_slides(machine := load_system("dgx-h100"), [Slide.of(Live(machine, plan=TRAINING))])
    assert "16 ranks, but this machine has 8 GPUs" in words_of(slide_page(talk, 0, style_for("dark")))
    file = json.loads(dump_document(talk))
    file["slides"][0]["plan"]["workload"]["model"]["heads"] = 0
    with pytest.raises(InputError, match="heads"):
        parse_document(json.dumps(file).encode())


def test_the_command_writes_stills_and_movies(tmp_path):
    plan = ["plan", "hgx-h100-4", "--model", "llama3-8b", "--tp", "2", "--pp", "2", "-o"]
    assert main([*plan, str(tmp_path / "race.svg"), "--versus", "hgx-a100-4", "--groups", "pp"]) == 0
    assert "coloured by PP group" in (tmp_path / "race.svg").read_text()
    assert main([*plan, str(tmp_path / "step.gif"), "--resolution", "480x270", "--seconds", "1", "--fps", "5"]) == 0
    assert (tmp_path / "step.gif").read_bytes().count(b"\x21\xf9\x04") > 2  # a control block for each frame


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--versus dgx-2", "Add -o"),
        ("-o a.png --chart time --moment 0.5", "belongs to the step"),
        ("-o a.png --groups ep", "no EP groups"),
        ("-o a.png --moment 2", "from 0 to 1"),
    ],
)
def test_the_command_names_what_is_wrong(options, cause, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert main(["plan", "dgx-h100", "--tp", "8", *options.split()]) == 2
    assert cause in capsys.readouterr().err
