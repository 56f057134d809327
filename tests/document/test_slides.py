"""Slides in a document: their edits, and what a saved talk holds."""

import json
from dataclasses import replace

import pytest

from nvexplorer.document import edits
from nvexplorer.document.chart_choice import ChartChoice, ChartKind
from nvexplorer.document.edits.slides import add_slides, duplicate_slide, move_slide, remove_slide, set_slide
from nvexplorer.document.files.reading import parse_document
from nvexplorer.document.files.systems import load_system
from nvexplorer.document.files.writing import dump_document
from nvexplorer.document.look import Look
from nvexplorer.document.slides import MAX_SLIDES, Live, Slide, snapshot
from nvexplorer.engine.traffic import Collective, Job, Traffic
from nvexplorer.importers.sources import open_source
from nvexplorer.support.errors import InputError


def talk(*titles):
    document = load_system("dgx1-p100")
    return add_slides(document, [Slide.of(Live(snapshot(document)), title=title) for title in titles])


def titles(document):
    return "".join(slide.title for slide in document.slides)


def written(*slides, **more):
    return json.dumps({"format": "nvexplorer", "version": 1, "slides": slides, **more}, indent=1).encode()


def test_reordering_duplicating_and_removing():
    document = talk(*"abc")
    assert [titles(move_slide(document, 0, to)) for to in (-1, 1, 2, 9)] == ["abc", "bac", "bca", "bca"]
    assert titles(duplicate_slide(document, 1)) == "abbc"
    assert titles(remove_slide(document, 1)) == "ac"
    with pytest.raises(InputError, match=r"no slide 4.*1 to 3"):
        remove_slide(document, 3)


def test_a_slide_outlives_edits_to_the_machine_and_a_save():
    edited = edits.remove(talk("a"), ["gpu7"])
    reopened = parse_document(dump_document(edited))
    assert (len(reopened.topology.gpus), len(reopened.slides[0].live.machine.topology.gpus)) == (7, 8)


def test_everything_about_a_slide_is_saved_and_each_machine_once():
    mesh, board = load_system("dgx1-p100"), load_system("dgx-h100")
    traffic = Traffic(jobs=(Job(Collective.ALLTOALL, 4096),))
    look = Look(
        shown_layers=("host",),
        camera=((0, 1), (20, 30)),
        colouring="ring",
        followed_gpu="gpu1",
        ring=1,
        step=2,
        moment=0.5,
        highlighted_devices=("gpu2",),
        highlighted_links=(("gpu0", "gpu1"),),
        outline_domains=True,
    )
    slides = [
        Slide.of(
            Live(snapshot(mesh, traffic), look), title="<b>", caption="{time}", eyebrow="é", notes="a\n\nb", stop="P"
        ),
        Slide.of(Live(snapshot(mesh), chart=ChartChoice(ChartKind.LADDER))),
        Slide.of(Live(snapshot(mesh, traffic), rivals=(snapshot(board, traffic),))),
    ]
    data = dump_document(add_slides(mesh, slides))
    assert [own["title"] for own in json.loads(data)["machines"].values()] == ["DGX-1 P100", "DGX H100"]
    reopened = parse_document(data)
    assert dump_document(reopened) == data
    assert reopened.slides[0].live.machine.topology is reopened.slides[1].live.machine.topology
    for before, after in zip(slides, reopened.slides, strict=True):
        assert after.with_live(replace(after.live, machine=before.live.machine, rivals=before.live.rivals)) == before
        assert [(m.topology.content, m.traffic) for m in after.live.machines] == [
            (m.topology.content, m.traffic) for m in before.live.machines
        ]


def test_the_built_in_talk_is_saved_without_leaning_on_built_in_systems():
    saved = json.loads(dump_document(open_source("generations")))
    contents = [each for slide in saved["slides"] for each in (slide, *slide.get("elements", ())) if "machine" in each]
    assert {name for each in contents for name in (each["machine"], *each.get("rivals", ()))} == saved[
        "machines"
    ].keys()
    nodes = [machine["cluster"]["node"] if "cluster" in machine else machine for machine in saved["machines"].values()]
    assert all("base" not in node and node["parts"] for node in nodes)


def test_a_written_slide_can_change_its_machine():
    (slide,) = parse_document(written({"machine": "dgx-h100", "nodes": 2, "fail": ["gpu9"]})).slides
    assert len(slide.live.machine.topology.gpus) == 16
    assert [device.id for device in slide.live.machine.topology.devices if device.down] == ["gpu9"]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (written({"machine": "dgx2"}, {"machine": "dgx-h101"}), r"slides\[1\].*Did you mean dgx-h100"),
        (written({"machine": "dgx2", "look": {"moment": 2}}), r"slides\[0\].look.moment"),
        (written({"machine": "dgx2", "traffic": {"jobs": [{"ranks": ["gpu99"]}]}}), r"traffic.jobs\[0\].*gpu99"),
        (written({"machine": "dgx2", "fail": ["gpu0:gpu1"]}), "No link joins"),
        (written(machines={"a": json.loads(written({"machine": "dgx2"}))}), "machines.a.*no slides of its own"),
        (written(*[{"machine": "dgx2"}] * (MAX_SLIDES + 1)), "length <= 200"),
    ],
    ids=range(6),
)
def test_a_flawed_talk_is_refused_with_the_place(data, message):
    with pytest.raises(InputError, match=message):
        parse_document(data)


def test_no_edit_makes_a_talk_that_cannot_be_reopened(monkeypatch):
    document = talk("a")
    with pytest.raises(InputError, match="at most 200 slides"):
        add_slides(document, document.slides * MAX_SLIDES)
    with pytest.raises(InputError, match="notes"):
        set_slide(document, 0, replace(document.slides[0], notes="x" * 100_001))
    monkeypatch.setattr("nvexplorer.document.slides.limits.MAX_LINKS", 100)
    assert len(duplicate_slide(document, 0).slides) == 2  # a machine counts once
    with pytest.raises(InputError, match="devices and links in all"):
        add_slides(document, [Slide.of(Live(load_system("dgx2")))])
