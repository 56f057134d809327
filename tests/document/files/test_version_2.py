"""One saved file that uses every feature of format version 2."""

import json
from pathlib import Path
from typing import get_args

import pytest
from msgspec.structs import fields

from nvexplorer.document.build import Action, Build
from nvexplorer.document.builds import click_count, slide_after
from nvexplorer.document.files import schema
from nvexplorer.document.files.reading import parse_document
from nvexplorer.document.files.upgrades import upgrade
from nvexplorer.document.files.writing import dump_document
from nvexplorer.document.images import ImageKind
from nvexplorer.document.look import Look
from nvexplorer.document.measurements import Measurements
from nvexplorer.document.model import Annotation, AnnotationKind, Quote
from nvexplorer.document.slides import Photo, SlideLayout
from nvexplorer.document.slides.contents import Content
from nvexplorer.drawing.slides.compose import outline_of, page_of
from nvexplorer.engine.traffic import Job, Traffic
from nvexplorer.painting.fonts import style_for

SAVED = (Path(__file__).parents[2] / "fixtures" / "version-2.nvx").read_bytes()
TREE = json.loads(SAVED)


@pytest.fixture(scope="module")
def document():
    return parse_document(SAVED)


def objects_at(route):
    found = [TREE]
    for key in filter(None, route.split(".")):
        found = [item for each in found for item in (each if key == "*" else [each[key]] if key in each else [])]
    return found


def test_it_saves_back_the_same(document):
    assert json.loads(dump_document(document)) == upgrade(TREE)
    assert schema.VERSION > 2 or dump_document(document).splitlines() == SAVED.splitlines()


def test_the_cluster_keeps_its_design_and_its_exceptions(document):
    topology, regular = document.topology, document.design.regular
    assert (document.design.settings.nodes, len(regular.gpus)) == (3, 6)
    assert set(regular.gpus) ^ {device.id for device in topology.devices if "gpu" in device.id} == {"gpu5"}
    assert (topology.device("gpu0").label, topology.device("spare").down) == ("First", True)
    assert [(link.a, link.b, link.degraded) for link in topology.links if link.type == "nvlink4"] == [
        ("gpu0", "gpu1", (0.5, 0))
    ]


def test_what_goes_with_the_machine_opens(document):
    (variant,) = document.variants
    assert (variant.name, len(variant.machine.topology.gpus)) == ("Imported", 2)
    assert document.quotes == {"own-gpu": Quote(25_000, 700), "link:nvlink4": Quote(price=0)}
    measured = document.measurements
    assert (measured.nccl.rings, measured.copies[0].slowest_bytes_per_s, len(measured.runs)) == (((0, 1),), 120e9, 1)
    assert (document.brand.footer, document.brand.logo.kind) == ("Systems group", ImageKind.SVG)
    assert {note.kind for note in document.annotations} == set(AnnotationKind)


def test_the_talk_has_every_layout_element_and_build_and_each_click_is_drawn(document, qapp):
    contents = [element.content for slide in document.slides for element in slide.elements]
    assert {slide.layout for slide in document.slides} == set(SlideLayout)
    assert set(map(type, contents)) == set(get_args(Content))
    assert {each.image.kind for each in contents if isinstance(each, Photo)} == {ImageKind.PNG, ImageKind.JPEG}
    assert {build.action for slide in document.slides for build in slide.builds} == set(Action)
    for slide in document.slides:
        for click in range(click_count(slide) + 1):
            assert page_of(slide_after(slide, click), outline_of(document), style_for("dark"), (1920, 1080)).elements


@pytest.mark.skipif(schema.VERSION > 2, reason="a later version has keys of its own")
@pytest.mark.parametrize(
    ("record", "routes", "never_written"),
    [
        (schema.File, ", machines.machine1", "$schema base network"),
        (schema.ClusterRule, "cluster", ""),
        (schema.DeviceRule, "devices.*", ""),
        (schema.LinkRule, "links.*", "blocks"),
        (schema.GroupRule, "groups.*", ""),
        (schema.BrandRule, "brand", ""),
        (schema.SlideRule, "slides.*, slides.*.elements.*", "nodes fail view"),
        (schema.ElementRule, "slides.*, slides.*.elements.*", "nodes fail view"),
        (Look, "slides.*.look, slides.*.elements.*.look", ""),
        (Build, "slides.*.builds.*", ""),
        (Annotation, "annotations.*", ""),
        (Measurements, "measurements", ""),
        (Traffic, "scenarios.*", ""),
        (Job, "scenarios.*.jobs.*", ""),
    ],
)
def test_it_uses_every_key_that_can_be_saved(record, routes, never_written):
    used = {key for route in routes.split(", ") for each in objects_at(route) for key in each}
    assert {field.encode_name for field in fields(record)} - used == set(never_written.split())
