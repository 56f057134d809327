import base64
import json
import re
import zlib
from dataclasses import replace

import pytest
import uharfbuzz

from nvexplorer.document import edits
from nvexplorer.document.build import Action, Build
from nvexplorer.document.chart_choice import ChartChoice, ChartKind
from nvexplorer.document.files.systems import load_system
from nvexplorer.document.look import Look, Show
from nvexplorer.document.model import Pin, Quote, Variant
from nvexplorer.document.slides import Live, Slide, snapshot
from nvexplorer.drawing.graphics.shapes import flattened
from nvexplorer.export.options import ExportOptions
from nvexplorer.export.subjects import SlideSubject
from nvexplorer.importers.sources import open_data
from nvexplorer.support.errors import InputError
from tests.export.html.pages import written
from tests.export.subjects import diagram

NOTES, PRICE = "Never say Zürich", 987_654.0


def priced_talk():
    quad = load_system("hgx-a100-4")
    quad = replace(quad, quotes={quad.topology.device("gpu0").part: Quote(PRICE)})
    slides = (
        Slide.of("Ωmega", title="Public", notes=NOTES),
        Slide.of(Live(snapshot(quad), chart=ChartChoice(ChartKind.MATERIALS)), title="Private"),
    )
    return replace(quad, slides=slides, variants=(Variant("Secret design", snapshot(quad)),))


def page_of(tmp_path, indices=(0, 1), **options):
    talk = priced_talk()
    return written([SlideSubject(talk, index) for index in indices], tmp_path, **options).read_bytes()


def blocks_of(page):
    return [zlib.decompress(base64.b64decode(block)) for block in re.findall(rb'octet-stream">([^<]*)', page)]


def everything_in(page):
    return b"".join([page, *blocks_of(page)]).decode()


def test_a_page_reopens_as_the_whole_talk_without_prices_or_other_designs(tmp_path):
    page, talk = page_of(tmp_path), priced_talk()
    opened = open_data(page)
    assert opened.topology.links == talk.topology.links and opened.slides[0] == talk.slides[0]
    assert opened.slides[1].live.chart == talk.slides[1].live.chart
    assert not re.search(r"987,654|987654\.|Secret", everything_in(page))
    table = SlideSubject(talk, 1).page(ExportOptions()).shapes()
    assert any("987,654" in getattr(shape, "text", "") for shape in flattened(table))  # as other formats show it


def test_notes_and_slides_that_are_left_out_are_nowhere_in_the_file(tmp_path):
    assert NOTES in everything_in(page_of(tmp_path, [0]))
    page = page_of(tmp_path, [0], notes=False)
    assert "Zürich" not in everything_in(page) and "Private" not in everything_in(page)
    assert [slide.title for slide in open_data(page).slides] == ["Public"]


def test_a_page_without_its_document_or_a_damaged_one_says_so(tmp_path):
    with pytest.raises(InputError, match="web page holds no document"):
        open_data(page_of(tmp_path, [0], embed=False))
    page = page_of(tmp_path, [0])
    with pytest.raises(InputError, match="damaged"):
        open_data(page[: page.index(b'octet-stream">') + 200])
    assert open_data(b"\xef\xbb\xbf" + page.replace(b"\n", b"\r\n")).slides[0].title == "Public"


def test_the_font_has_the_characters_in_use_and_no_more(tmp_path):
    (font,) = json.loads(blocks_of(page_of(tmp_path, [0]))[-1])["fonts"]
    characters = set(map(chr, uharfbuzz.Face(base64.b64decode(font["data"])).unicodes))
    assert characters >= {"Ω", "ü", "←"} and "Ж" not in characters


def test_a_board_is_small_and_its_policy_allows_no_source_but_itself(tmp_path):
    page = written([diagram("dgx-h100")], tmp_path).read_text("utf-8")
    assert len(page) < 250_000
    policy = re.search(r'Content-Security-Policy" content="([^"]*)', page)[1]
    assert set(re.sub(r"'sha256-\S+'", "", policy).replace(";", "").split()) == {
        *("default-src", "script-src", "style-src", "img-src", "base-uri", "form-action"),
        *("'none'", "data:"),
    }


def test_a_reader_gets_callouts_once_they_show_and_only_like_pictures_are_faded_into_each_other(tmp_path):
    machine, callout = edits.add_callout(load_system("hgx-a100-4"), Pin(on=("gpu2",)), text="Look here")
    builds = (
        Build(Action.CALLOUT, "diagram", (callout,)),
        Build(Action.LOOK, "diagram", look=Look(show=Show.DATA)),
        Build(Action.STEP, "diagram"),
    )
    talk = replace(machine, slides=(replace(Slide.of(Live(machine)), builds=builds),))
    views = json.loads(blocks_of(written([SlideSubject(talk, 0)], tmp_path).read_bytes())[-1])["views"]
    assert [["p", "Look here"] in view["words"] for view in views] == [False, True, True, True]
    assert views[2]["words"][-1][1].startswith("Start: ")
    assert ["change" in view for view in views] == [False, False, True, False]
