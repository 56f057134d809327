"""What a diagram shows, against the wiring and the engine."""

import random
from dataclasses import replace

import numpy as np
import pytest
from msgspec import structs

from nvexplorer.document import edits
from nvexplorer.document.files.systems import load_system
from nvexplorer.document.look import Colouring, Layer
from nvexplorer.document.model import Document, View
from nvexplorer.drawing.diagram.badges import sorts_of
from nvexplorer.drawing.diagram.overlay import Overlay, Region, RegionKind
from nvexplorer.drawing.diagram.playback import Playback
from nvexplorer.drawing.graphics.geometry import Box, sample
from nvexplorer.drawing.graphics.shapes import Curves, Rect, Text, flattened
from nvexplorer.drawing.graphics.theme import themes
from nvexplorer.drawing.layout.compose import views_of
from nvexplorer.drawing.layout.layers import default_layers
from nvexplorer.drawing.layout.scene import Scene
from nvexplorer.drawing.page import words
from nvexplorer.drawing.page.page import SLIDE, Panel
from nvexplorer.engine.simulate import simulate
from nvexplorer.engine.traffic import Algorithm, Collective, Job, Traffic
from nvexplorer.hardware.faults import apply_failure, fail_device
from nvexplorer.hardware.topology import Topology
from nvexplorer.painting.fonts import style_for
from tests.drawing.inspection import group_named, luminance

FRAME = Box(0, 0, *SLIDE)
DARK = themes()["dark"]


def drawn(document, *jobs, frame=FRAME, view=None, look_at=None, overlay=None):
    """The diagram and its playback at the start of ideal traffic."""
    playback = Playback(simulate(document.topology, Traffic(jobs=jobs, ideal=True))) if jobs else None
    scene = Scene.of(document, view=view)
    panel = Panel(scene, frame, playback, overlay or Overlay(), scene.locate(look_at) if look_at else None)
    return panel.diagram(style_for("dark"), 0), playback


def broken(system, *faults):
    document = load_system(system)
    for fault in faults:
        document = replace(document, topology=apply_failure(document.topology, fault))
    return document


def link_names(curves):
    return list(map(str, curves.refs))


def curves(diagram):
    return [shape for shape in flattened(diagram.links) if isinstance(shape, Curves) and shape.refs]


def texts(diagram):
    return [shape.text for shape in flattened(diagram.devices) if isinstance(shape, Text)]


def copy(source, target):
    return Job(Collective.COPY, ranks=(source, target))


@pytest.mark.parametrize(
    ("system", "links"), [("dgx1-p100", 16), ("dgx1-v100", 24), ("dgx2", 144), ("gb200-nvl72", 1296)]
)
def test_one_stroke_is_one_link(system, links):
    assert sum(len(own.cubics) for own in curves(drawn(load_system(system))[0])) == links


def test_an_h100s_links_can_be_counted_4_5_5_4_at_their_own_ports():
    strokes = [
        pair
        for own in curves(drawn(load_system("dgx-h100"))[0])
        for pair in zip(link_names(own), own.cubics, strict=True)
    ]
    leaving = sorted((cubic[0, 0], name) for name, cubic in strokes if name.startswith("gpu0-"))
    assert [name[-1] for _, name in leaving] == list("000011111222223333")
    assert np.diff([x for x, _ in leaving]).min() > 4


def test_each_direction_has_its_own_side():
    diagram, _ = drawn(load_system("mi300x"), copy("gpu0", "gpu1"))
    sides = {
        own.colour: own.cubics[link_names(own).index("gpu0-gpu1"), 0, 1]
        for own in curves(diagram)
        if "gpu0-gpu1" in link_names(own)
    }
    # GPU 0 is left of GPU 1, so the right-hand side of the way there is the lower one.
    assert sides.keys() == {DARK.load[3], DARK.load[0]}
    assert sides[DARK.load[3]] > sides[DARK.load[0]]


def test_dots_run_only_where_bytes_do_and_in_their_direction():
    diagram, playback = drawn(load_system("dgx1-p100"), copy("gpu1", "gpu0"))
    (marks,) = diagram.dots(playback.flow(playback.duration_s / 2))
    between = Box.around(diagram.boxes[0][gpu] for gpu in ("gpu0", "gpu1"))
    assert len(marks.points) >= 2
    assert between.covered(marks.points).all()
    assert np.cos(marks.angles) == pytest.approx(-1)


def test_dots_a_second_follow_bytes_a_second():
    diagram, playback = drawn(broken("dgx1-p100", "gpu2:gpu3:50%"), copy("gpu0", "gpu1"), copy("gpu2", "gpu3"))
    before, after = (diagram.dots(playback.flow(playback.duration_s * share))[0].points for share in (0.2, 0.2001))
    moved, is_upper = (after - before)[:, 0], before[:, 1] < FRAME.y
    assert moved[is_upper].mean() / moved[~is_upper].mean() == pytest.approx(2)
    assert np.diff(np.sort(before[is_upper, 0]))[0] == pytest.approx(np.diff(np.sort(before[~is_upper, 0]))[0])


def test_arrows_stand_still_and_are_fewer_on_a_slower_link():
    diagram, playback = drawn(broken("dgx1-p100", "gpu2:gpu6:25%"), copy("gpu0", "gpu4"), copy("gpu2", "gpu6"))
    first, second = (diagram.dots(playback.flow(playback.duration_s * share), True)[0].points for share in (0.1, 0.2))
    assert np.array_equal(first, second)
    assert (first[:, 1] < FRAME.y).sum() > (first[:, 1] > FRAME.y).sum() > 0


@pytest.mark.parametrize("system", ["dgx1-v100", "dgx-h100", "gb200-nvl72"])
def test_dots_ride_on_their_wire_and_a_still_has_few_large_arrowheads(system):
    diagram, playback = drawn(load_system(system), Job())
    flow, (strokes,) = playback.flow(playback.duration_s / 3), diagram.strokes
    (moving,), (still,) = diagram.dots(flow), diagram.dots(flow, still=True)
    wires = sample(strokes.cubics, 1500).reshape(-1, 2)
    assert max(np.hypot(*(wires - point).T).min() for point in moving.points[:8]) < 0.6
    assert 8 <= len(still.points) <= 128
    assert still.radius >= 4.5


def test_the_links_that_set_the_pace_stand_out():
    document = broken("dgx-h100", "gpu3:nvswitch3:2")
    playback = Playback(simulate(document.topology, Traffic(jobs=(Job(algorithm=Algorithm.RING),))))
    diagram = Panel(Scene.of(document), FRAME, playback).diagram(style_for("dark"), 0)
    full = [name for own in curves(diagram) if own.colour == DARK.load[-1] for name in link_names(own)]
    assert [name.split("-")[0] for name in full] == ["gpu3"] * 16


def test_coloured_by_job_a_link_that_two_use_is_shown_as_shared():
    document = load_system("dgx1-p100")
    jobs = (copy("gpu0", "gpu1"), copy("gpu0", "gpu1"), copy("gpu2", "gpu3"))
    playback = Playback(simulate(document.topology, Traffic(jobs=jobs, ideal=True)), Colouring.JOB)
    diagram = Panel(Scene.of(document), FRAME, playback).diagram(style_for("dark"), 0)
    busy = {own.colour: link_names(own) for own in curves(diagram) if own.colour != DARK.load[0]}
    assert busy == {DARK.text: ["gpu0-gpu1"], DARK.series[2]: ["gpu2-gpu3"]}


def test_a_failed_link_is_dashed_badged_and_carries_no_dots():
    diagram, _ = drawn(broken("dgx-h100", "gpu3:nvswitch3:2"), Job())
    (dashed,) = [own for own in curves(diagram) if own.dashed]
    assert (dashed.colour, link_names(dashed)) == (DARK.fault, ["gpu3-nvswitch3"] * 2)
    assert "2 of 4 down" in texts(diagram)
    assert len(diagram.dot_paths[0].lane) == 2 * 142


def test_far_out_gpus_merge_into_trays_and_links_into_labelled_bundles():
    diagram, _ = drawn(load_system("gb200-nvl72"), frame=Box(0, 0, 540, 320))
    assert set(diagram.boxes[0]) == {f"tray{n}" for n in range(18)} | {f"switchtray{n}" for n in range(9)}
    assert sum(len(own.cubics) for own in curves(diagram)) == 18 * 9
    assert [sort.links for sort in sorts_of(diagram.strokes)] == [8]


def test_a_bundle_hides_neither_a_saturated_nor_a_failed_member():
    document = broken("gb200-nvl72", "gpu40:nvswitch0")
    diagram, _ = drawn(document, copy("gpu0", "gpu4"), frame=Box(0, 0, 540, 320))
    # One GPU of four is sending, so the bundle's mean load is a quarter and its busiest member is full.
    assert {own.colour for own in curves(diagram) if "tray0-switchtray0" in link_names(own)} >= {DARK.load[3]}
    assert "1 of 8 down" in texts(diagram)


def test_a_closed_node_shows_a_fault_and_its_busiest_link():
    diagram, _ = drawn(broken("h100-superpod", "gpu9:nvswitch4"), copy("gpu0", "gpu1"))
    assert "Node 2 · 1 faulty" in texts(diagram)
    fills = [
        [shape.fill for shape in group_named(diagram.devices, node).shapes if isinstance(shape, Rect)]
        for node in ("node0", "node2")
    ]
    assert DARK.load[3] in fills[0]
    assert DARK.load[3] not in fills[1]


def test_zooming_goes_from_pod_to_rack_to_chip_to_port():
    pod = load_system("gb200-superpod")
    whole, rack, chip = (drawn(pod, look_at=name)[0] for name in (None, "node1", "gpu80"))
    assert [sum(name.startswith("gpu") for own in d.boxes for name in own) for d in (whole, rack)] == [0, 72]
    assert "186 GB HBM3e" in texts(chip)
    pads = [
        shape
        for shape in group_named(drawn(load_system("dgx-h100"), look_at="gpu0")[0].devices, "devices").shapes
        if isinstance(shape, Rect)
    ]
    assert len(pads) == 18


def test_a_cube_mesh_in_any_numbering_is_laid_out_as_one():
    built = load_system("dgx1-v100").topology
    for seed in range(5):
        new = dict(zip(built.gpus, random.Random(seed).sample(built.gpus, 8), strict=True))
        links = tuple(
            structs.replace(link, a=new.get(link.a, link.a), b=new.get(link.b, link.b)) for link in built.links
        )
        topology = Topology(built.parts, built.link_types, built.devices, links)
        boxes = Scene.of(Document(topology=topology)).level.boxes
        assert View.CUBE in views_of(topology)
        across = [
            (boxes[link.a], boxes[link.b])
            for link in links
            if link.type == "nvlink2" and boxes[link.a].x * boxes[link.b].x < 0
        ]
        assert [(a.x, a.y) == (-b.x, b.y) for a, b in across] == [True] * 4


def test_the_host_layer_comes_on_when_it_carries_traffic():
    topology = load_system("dgx-h100").topology
    for job, layers in ((Job(), {Layer.FABRIC}), (copy("cpu0", "gpu0"), {Layer.FABRIC, Layer.HOST})):
        assert default_layers(topology, simulate(topology, Traffic(jobs=(job,))).timeline.total_bytes) == layers


def test_a_superchip_shows_grace_c2c_and_both_memories():
    assert {"Grace", "480 GB LPDDR5X", "96 GB HBM3", "NVLink-C2C", "450 GB/s each way"} <= set(
        texts(drawn(load_system("gh200"))[0])
    )


def test_what_is_inferred_or_unshipped_is_marked():
    assert "inferred" in texts(drawn(load_system("h100-nvlink-pod"))[0])
    marks = [
        words.warnings(load_system(name)) for name in ("vera-rubin-nvl72", "h100-nvlink-pod", "ualink-pod", "dgx2")
    ]
    assert marks == [["Inferred wiring"], ["Never shipped", "Inferred wiring"], ["What-if"], []]


def test_each_domain_gets_an_outline():
    document = load_system("bridged-a100")
    regions = tuple(Region(RegionKind.DOMAIN, domain) for domain in document.topology.domains)
    diagram, _ = drawn(document, overlay=Overlay(regions=regions))
    outlines = [shape.box for shape in flattened(diagram.devices) if isinstance(shape, Rect) and shape.dashed]
    inside = [{name for name, box in diagram.boxes[0].items() if outline.overlaps(box)} for outline in outlines]
    assert inside == [{"gpu0", "gpu1"}, {"gpu2", "gpu3"}]


def test_an_outer_arch_stays_outside_when_its_gpu_is_dragged_a_little():
    diagram, _ = drawn(edits.move(load_system("dgx1-p100"), View.FABRIC, {"gpu0": (-645, -290)}))
    (arch,) = [
        cubic
        for own in curves(diagram)
        for name, cubic in zip(link_names(own), own.cubics, strict=True)
        if name == "gpu0-gpu4"
    ]
    assert arch[:, 1].max() <= diagram.boxes[0]["gpu4"].top + 12


def test_a_link_bends_round_a_gpu_that_is_dragged_into_its_way():
    document = edits.move(load_system("dgx1-p100"), View.FABRIC, {"gpu1": (-440, 0)})  # the middle of the diagonal 0-3
    diagram, _ = drawn(document)
    strokes = diagram.strokes[0]
    own = [
        row
        for row, index in enumerate(strokes.bundle)
        if (strokes.bundles.all[index].a, strokes.bundles.all[index].b) == ("gpu0", "gpu3")
    ]
    assert own
    assert not diagram.boxes[0]["gpu1"].covered(strokes.samples[own]).any()


@pytest.mark.parametrize(
    ("system", "sentence"),
    [
        ("dgx1-p100", "Four links per GPU reach four neighbours. The other three need a relay, or PCIe."),
        ("dgx-h100", "Every GPU has 18 links, spread 4-5-5-4 over four switch chips: 144 GPU links, one hop."),
        ("dgx2", "Every GPU has one link to each of six switch chips: 96 GPU links, up to two hops."),
        ("h100-superpod", "32 × 8 GPUs. A GPU gets 450 GB/s inside its domain and 50 GB/s over the network, each way."),
    ],
)
def test_the_summary_is_read_from_the_wiring(system, sentence):
    assert words.summary(load_system(system).topology) == sentence


@pytest.mark.parametrize("name", themes())
def test_the_load_ramp_moves_steadily_away_from_the_background(name):
    theme = themes()[name]
    distances = [abs(luminance(theme.load_colour(step / 10)) - luminance(theme.background)) for step in range(11)]
    assert distances == sorted(distances)


def test_a_gpu_that_is_down_does_not_set_the_headline_rate():
    topology = fail_device(load_system("pcie5-8").topology, "gpu0")
    assert words.figures(topology)[1] == ("63 GB/s", "to the host, each way")
