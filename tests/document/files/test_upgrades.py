import json
from copy import deepcopy
from pathlib import Path

import pytest

from nvexplorer.document import edits
from nvexplorer.document.files import upgrades
from nvexplorer.document.files.reading import parse_document
from nvexplorer.document.files.recovery import orphans
from nvexplorer.document.files.schema import VERSION
from nvexplorer.document.files.upgrades import change_at, upgrade
from nvexplorer.document.files.writing import dump_document
from nvexplorer.document.look import Colouring, Detail, Layer, Look
from nvexplorer.document.model import Document, View
from nvexplorer.drawing.slides.compose import slide_page
from nvexplorer.importers.sources import open_data
from nvexplorer.painting.fonts import style_for
from nvexplorer.support.bundled import RESOURCES, TOPOLOGIES
from nvexplorer.support.errors import InputError

FIXTURES = Path(__file__).parents[2] / "fixtures"
MACHINE = (FIXTURES / "version-1.nvx").read_bytes()
TALK = (FIXTURES / "version-1-talk.nvx").read_bytes()


def test_every_old_version_leads_to_the_next():
    assert list(upgrades.STEPS) == list(range(1, VERSION))


def test_built_in_files_are_current():
    files = [*TOPOLOGIES.glob("*.nvx"), *RESOURCES.glob("talks/*.nvx")]
    assert {json.loads(file.read_bytes())["version"] for file in files} == {VERSION}


def test_saving_an_old_talk_loses_nothing():
    assert json.loads(TALK)["version"] == 1
    talk = parse_document(TALK)
    assert [slide.title for slide in talk.slides] == ["Every setting", "A chart", "A race"]
    assert json.loads(dump_document(talk)) == upgrade(json.loads(TALK))
    assert json.loads(dump_document(talk))["machines"]["machine0"]["version"] == VERSION


@pytest.mark.parametrize("name", ["version-1.png", "version-1.svg"])
def test_an_old_picture_opens_whole(name):
    assert dump_document(open_data((FIXTURES / name).read_bytes())) == dump_document(parse_document(MACHINE))


def test_old_clipboard_data_is_pasted():
    pasted, _ = edits.paste(Document(), MACHINE, View.FABRIC)
    assert (len(pasted.topology.gpus), pasted.annotations[0].text) == (2, "Two\nlines")


def test_an_old_recovery_copy_opens(tmp_path):
    (tmp_path / "window-0").mkdir()
    (tmp_path / "window-0" / "document.nvx").write_bytes(TALK)
    assert [len(orphan.open().slides) for orphan in orphans(tmp_path)] == [3]


def test_what_was_saved_in_the_rack_view_opens_in_the_physical_view():
    tree = json.loads(TALK)
    note = {"id": "n", "kind": "note", "view": "rack", "start": [0, 0], "end": [90, 40], "text": "Mine"}
    tree |= {"view": "rack", "annotations": [note]}
    tree["slides"][0]["look"]["view"] = "rack"
    talk = parse_document(json.dumps(tree).encode())
    assert (talk.view, talk.annotations[0].view, talk.slides[0].live.look.view) == (View.PHYSICAL,) * 3


def test_upgrading_leaves_its_input_alone():
    tree = json.loads(TALK)
    before = deepcopy(tree)
    assert upgrade(tree) != before == tree


def test_a_slides_machine_may_be_older_than_its_file_but_not_too_new():
    tree = upgrade(json.loads(TALK))
    tree["machines"]["machine0"] = json.loads(MACHINE)
    assert parse_document(json.dumps(tree).encode()).slides[0].live.machine.colours == {"gpu1": "#ff8800"}
    tree["machines"]["machine0"]["version"] = VERSION + 1
    with pytest.raises(InputError, match=rf"machines\.machine0: .*version {VERSION + 1}.*Update"):
        parse_document(json.dumps(tree).encode())


def test_a_step_runs_on_old_files_only_and_errors_keep_their_lines(monkeypatch):
    def rename_key(device):
        return {"label" if key == "called" else key: value for key, value in device.items()}

    monkeypatch.setitem(upgrades.STEPS, 1, [lambda tree: change_at(tree, "devices.*", rename_key)])
    text = '{"format": "nvexplorer", "version": %d, "devices": [\n\n{"id": "gpu0", "part": "h100", "called": %s}]}'
    assert parse_document((text % (1, '"Mine"')).encode()).topology.devices[0].label == "Mine"
    with pytest.raises(InputError, match=r"Line 3, at devices\[0\]: Expected `str`"):
        parse_document((text % (1, "7")).encode())
    with pytest.raises(InputError, match=r"devices\[0\]\.called: There is no such key"):
        parse_document((text % (2, '"Mine"')).encode())


def test_a_step_passes_over_malformed_values():
    tree = {"slides": [3, {"look": []}, {"look": {}}, {}], "look": {}}
    changed = change_at(tree, "slides.*.look", lambda look: {"new": 1})
    assert changed == {"slides": [3, {"look": []}, {"look": {"new": 1}}, {}], "look": {}}


def test_an_old_slide_keeps_every_setting():
    assert parse_document(TALK).slides[0].live.look == Look(
        shown_layers=(Layer.FABRIC, Layer.HOST),
        hidden_layers=(Layer.NETWORK,),
        detail=Detail.FULL,
        camera=((-200, -100), (300, 250)),
        colouring=Colouring.RING,
        followed_gpu="gpu0",
        job=1,
        ring=0,
        step=2,
        moment=0.25,
        highlighted_devices=("gpu1",),
        highlighted_links=(("gpu0", "nvswitch0"),),
        outline_domains=True,
        outline_coherence=True,
    )


def test_an_old_slide_keeps_its_layout_and_its_words():
    caption = "{fewest_links} of {links} links"
    slide = {"machine": "dgx-h100", "fail": ["gpu3:nvswitch1:1"], "title": "A *star*\n- and 2*3", "caption": caption}
    slides = [{**slide, "look": {"cover": True}}, {**slide, "look": {"cover": True}, "chart": {}}]
    talk = parse_document(json.dumps({"format": "nvexplorer", "version": 1, "slides": slides}).encode())
    assert [slide.layout for slide in talk.slides] == ["title", "chart"]
    said = {element.id: element.text for element in slide_page(talk, 0, style_for("dark")).elements}
    assert (said["title"], said["caption"]) == ("A *star* - and 2*3", "17 of 18 links")
