import os
import subprocess
import sys

import pypdf
import pytest
from PIL import Image

from nvexplorer.cli import main
from nvexplorer.document.files.storage import save_document
from nvexplorer.importers.sources import open_source
from tests.export.subjects import talk


@pytest.fixture(autouse=True)
def _beside_a_talk(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save_document(talk(), "talk.nvx")


def render(words):
    return main(["render", *words.split()])


def svg_of(words, folder):
    assert render(f"{words} -o a.svg") == 0
    return (folder / "a.svg").read_text()


def test_a_picture_reopens_with_its_faults_its_traffic_and_its_view():
    assert render("dgx1-v100 --fail gpu0:gpu1 --size 1MiB --view cube --resolution 640x480 -o a.PNG") == 0
    document = open_source("a.PNG")
    assert (document.view, document.traffic.jobs[0].size_bytes) == ("cube", 2**20)
    assert document.topology != open_source("dgx1-v100").topology
    with Image.open("a.PNG") as image:
        assert image.size == (640, 480)


def test_the_physical_view_draws_things_out_and_answers_to_its_old_name(tmp_path, capsys):
    assert svg_of("gh200-nvl32 --view rack", tmp_path) == svg_of("gh200-nvl32 --view physical", tmp_path)
    opened = svg_of("gh200-nvl32 --open tray3", tmp_path)
    assert ">Tray 4<" in opened
    assert 'id="gpu6-nvswitch17"' in opened
    for words, reason in (("--open tray99", "has tray0"), ("--open gpu0 --view fabric", "not the fabric view")):
        assert render(f"gh200-nvl32 {words} -o a.svg") != 0
        assert reason in capsys.readouterr().err


def test_a_talk_gives_all_its_slides_to_a_pdf_and_its_diagram_to_a_picture(tmp_path):
    for choice, count in (("", 3), ("--slide 1,3", 2), ("--slide none", 1)):
        assert render(f"talk.nvx {choice} -o a.pdf") == 0
        assert len(pypdf.PdfReader("a.pdf").pages) == count
    assert "<title>DGX-1 P100" in svg_of("talk.nvx", tmp_path)
    assert "<title>Second: steps" in svg_of("talk.nvx --slide 2", tmp_path)


def test_all_slides_as_pictures_are_numbered(tmp_path, capsys):
    assert render("talk.nvx --slide all -o s.svg") == 0
    assert capsys.readouterr().out.split() == ["s-01.svg", "s-02.svg", "s-03.svg"]
    assert "Third: a race" in (tmp_path / "s-03.svg").read_text() and not (tmp_path / "s.svg").exists()


@pytest.mark.parametrize(
    ("flags", "gone"),
    [
        ("--no-title", 'id="heading"'),
        ("--no-legend", 'id="legend"'),
        ("--no-traffic", 'id="traffic"'),
        ("--no-embed", "<metadata"),
        ("--transparent", 'id="background"'),
        ("--outlines", "<text"),
        ("--theme light", "#0d1117"),
        ("--only gpu0-3", 'id="gpu4"'),
        ("--zoom-to gpu0", 'id="gpu6"'),
        ("--resolution column --dpi 300", 'width="1920"'),
    ],
)
def test_each_flag_changes_the_picture(flags, gone, tmp_path):
    assert gone in svg_of("dgx1-p100", tmp_path)
    assert gone not in (changed := svg_of(f"dgx1-p100 {flags}", tmp_path)) and 'id="gpu0"' in changed


def test_the_moment_and_the_followed_gpu_choose_the_traffic(tmp_path):
    choices = ("--moment 0", "--moment 1", "--moment 0 --follow gpu5", "--animate")
    early_and_late = "--job size=1MiB --job collective=copy"  # so that the two moments have different traffic
    assert len({svg_of(f"dgx1-p100 {early_and_late} {flags}", tmp_path) for flags in choices}) == 4


def test_a_gifs_size_length_and_rate():
    assert render("hgx-a100-4 --resolution 320x180 --seconds 0.6 --fps 10 -o a.gif") == 0
    with Image.open("a.gif") as gif:
        assert (gif.size, gif.n_frames, gif.info["duration"]) == ((320, 180), 6, 100)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("dgx2 -o a.bmp", ".png, .svg, .pdf"),
        ("dgx2 -o a.png --resolution 99999999999x99999999999", "out of range"),
        ("dgx2 -o a.png --resolution big", "1920x1080"),
        ("dgx2 -o a.png --slide 1", "no slides"),
        ("dgx2 -o a.png --moment 2", "0 to 1"),
        ("dgx2 -o a.png --only gpu99", "gpu99"),
        ("dgx2 -o a.png --only nic0", "Show its layer"),
        ("dgx2 -o a.png --follow cpu0", "one GPU"),
        ("dgx2 -o nowhere/a.png", "folder does not exist"),
        ("talk.nvx -o a.png --slide 4", "3 slides"),
        ("talk.nvx -o a.pdf --fail gpu0", "--fail needs --slide none"),
        ("talk.nvx -o a.pdf --size 1MiB", "--size needs --slide none"),
    ],
)
def test_bad_input_is_explained_and_writes_nothing(words, cause, tmp_path, capsys):
    assert render(words) == 2
    assert cause in capsys.readouterr().err
    assert [path.name for path in tmp_path.iterdir()] == ["talk.nvx"]


def test_another_process_with_no_display_writes_the_same_bytes_and_loads_no_encoder(tmp_path):
    script = (
        "import sys; from nvexplorer.cli import main; main('render talk.nvx --slide 1 --animate -o b.svg'.split());"
        "sys.exit(len({'av', 'PIL', 'pptx'} & sys.modules.keys()))"
    )
    bare = {key: value for key, value in os.environ.items() if key not in ("DISPLAY", "QT_QPA_PLATFORM")}
    subprocess.run([sys.executable, "-c", script], env=bare | {"PYTHONHASHSEED": "7"}, check=True)
    assert (tmp_path / "b.svg").read_text() == svg_of("talk.nvx --slide 1 --animate", tmp_path)


def test_slides_are_a_loop_each_unless_one_movie_is_asked_for(tmp_path):
    small = "talk.nvx --slide 1-2 --resolution 320x180 --seconds 0.5 --fps 2"
    assert render(f"{small} -o each.mp4") == render(f"{small} --one-movie -o one.mp4") == 0
    assert sorted(path.name for path in tmp_path.glob("*.mp4")) == ["each-01.mp4", "each-02.mp4", "one.mp4"]
    for words in ("dgx2 --one-movie -o a.mp4", "talk.nvx --one-movie -o a.png", "dgx2 --template b.potx -o a.pptx"):
        assert render(words) == 2
