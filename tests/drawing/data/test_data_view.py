"""The parcels and buffers that are drawn, against the timeline and against what each collective means."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from nvexplorer.document.look import Detail
from nvexplorer.document.model import View
from nvexplorer.drawing.data.buffers import Buffers, Shelf
from nvexplorer.drawing.data.key import data_keys
from nvexplorer.drawing.data.script import Script
from nvexplorer.drawing.data.wording import caveat
from nvexplorer.drawing.diagram.overlay import Focus
from nvexplorer.drawing.graphics.geometry import Box, sample
from nvexplorer.drawing.graphics.shapes import Rect, Text, flattened
from nvexplorer.engine.algorithms.table import ALGORITHMS
from nvexplorer.engine.explain.steps import steps_of
from nvexplorer.engine.simulate import simulate
from nvexplorer.engine.traffic import Algorithm, Collective, Job, Traffic
from tests.drawing.data.reading import buffers_drawn, machine, named, page_of, shown
from tests.drawing.inspection import label_faults
from tests.engine.machines import gpus

RING, NVLS = Job(algorithm=Algorithm.RING), Job(algorithm=Algorithm.NVLS)
EVERY_JOB = [
    Job(collective, algorithm=algorithm, ranks=gpus(0, 5) if collective is Collective.COPY else ())
    for algorithm, spec in ALGORITHMS.items()
    for collective in sorted(spec.collectives)
]


def name_of(job):
    return f"{job.algorithm}-{job.collective}"


def suiting(job):
    return machine("hgx-a100-4", nodes=3) if job.algorithm is Algorithm.HIERARCHICAL else machine("dgx-h100")


def assert_parcels_add_up(playback, diagram):
    carried = [np.zeros((len(strokes.bundles.all), 2)) for strokes in diagram.strokes]
    for job in range(len(playback.outcome.results)):
        stage = playback.stage(diagram, job)
        for ride in (ride for beat in range(len(stage.script.beats)) for ride in stage.rides(beat).all):
            for wire in (wire for arc in ride.way.arcs for wire in arc.wires):
                carried[wire.level][wire.bundle, int(wire.is_reversed)] += ride.size_bytes
    assert any(each.any() for each in carried)
    for strokes, by_parcels in zip(diagram.strokes, carried, strict=True):
        assert by_parcels == pytest.approx(strokes.bundles.combined(playback.outcome.timeline.total_bytes, np.add))


@pytest.mark.parametrize("job", EVERY_JOB, ids=name_of)
def test_the_parcels_on_each_link_add_up_to_the_timeline(job):
    assert_parcels_add_up(*shown(suiting(job), job, detail=Detail.FULL))


@pytest.mark.parametrize(
    ("topology", "job"),
    [
        (("dgx1-v100",), RING),  # six rings
        (("dgx1-v100",), Job(Collective.ALLTOALL)),  # through relays
        (("dgx1-v100", "gpu0:gpu3"), Job(algorithm=Algorithm.TREE)),
        (("dgx-h100", "nvswitch1"), NVLS),
        (("pcie4-8",), RING),  # staged in the host
        (("dgx2",), Job(Collective.ALLTOALL, skew=0.8)),
        (("gb200-nvl72",), RING),
        (("gb200-nvl72",), NVLS),
    ],
)
def test_they_add_up_over_relays_hosts_faults_and_racks(topology, job):
    assert_parcels_add_up(*shown(machine(*topology), job))


@pytest.mark.parametrize("algorithm", [Algorithm.RING, Algorithm.TREE, Algorithm.HIERARCHICAL])
def test_they_add_up_on_the_rails_of_closed_nodes(algorithm):
    assert_parcels_add_up(*shown(machine("dgx-h100", nodes=8), Job(algorithm=algorithm)))


def test_a_parcel_is_on_its_wire_and_goes_from_buffer_to_buffer():
    playback, diagram = shown(machine("dgx-h100"), RING)
    stage, wires = playback.stage(diagram, 0), sample(diagram.strokes[0].cubics, 300).reshape(-1, 2)
    rides, boxes = stage.rides(3), diagram.boxes[0]
    for ride, points in zip(rides.all, rides.points, strict=True):
        assert boxes[f"gpu{ride.parcel.source}"].holds(*points[0])
        assert boxes[f"gpu{ride.parcel.target}"].holds(*points[-1])
        outside = points[~np.any([box.covered(points) for box in boxes.values()], axis=0)]
        assert len(outside) > 20
        assert np.linalg.norm(outside[:, None] - wires, axis=2).min(axis=1).max() < 2


@pytest.mark.parametrize("job", EVERY_JOB, ids=name_of)
def test_the_buffers_drawn_at_the_end_are_right(job):
    playback, diagram = shown(suiting(job), job)
    count, chunks = len(playback.script.ranks), playback.script.chunk_count
    everyone, nobody = set(range(count)), set()
    expected = {
        Collective.ALL_REDUCE: lambda rank, chunk: everyone,
        Collective.ALL_GATHER: lambda rank, chunk: {chunk},
        Collective.REDUCE_SCATTER: lambda rank, chunk: everyone if chunk == rank else nobody,
        Collective.ALLTOALL: lambda rank, chunk: {chunk},
        Collective.BROADCAST: lambda rank, chunk: {0},
        Collective.REDUCE: lambda rank, chunk: nobody if rank else everyone,
        Collective.GATHER: lambda rank, chunk: {chunk} if rank in (0, chunk) else nobody,
        Collective.SCATTER: lambda rank, chunk: {0} if rank in (0, chunk) else nobody,
        Collective.SENDRECV: lambda rank, chunk: {(rank - 1) % count},
        Collective.COPY: lambda rank, chunk: {0},
    }[job.collective]
    drawn = buffers_drawn(playback, diagram, playback.duration_s, chunks)
    assert drawn == [[expected(rank, chunk) for chunk in range(chunks)] for rank in range(count)]
    assert not list(named(playback.moving(diagram, playback.duration_s, False).over_devices, "parcel"))


@pytest.mark.parametrize("job", EVERY_JOB, ids=name_of)
def test_each_parcel_holds_what_the_public_steps_say_that_its_sender_had(job):
    outcome = simulate(topology := suiting(job), Traffic(jobs=(job,)))
    script, steps = Script(topology, outcome), steps_of(topology, outcome.results[0], outcome.traffic)
    for beat, before in enumerate(steps[:-1]):
        holdings = (steps[0] if job.collective is Collective.ALLTOALL else before).holdings
        for parcel in script.parcels(beat):
            if parcel.channel == 0 and parcel.source < len(script.ranks):
                had = Counter(rank for chunk in parcel.chunks for rank in holdings[script.ranks[parcel.source]][chunk])
                assert parcel.counts == tuple(had[rank] for rank in range(len(script.ranks)))


def test_a_sum_gathers_in_the_switch_and_a_multicast_splits():
    playback, diagram = shown(machine("dgx-h100"), NVLS)
    stage = playback.stage(diagram, 0)
    states = (stage.buffers.state(stage.buffers.version_at(at)) for at in (0.3, 0.7, 1.0, 1.5, 2.5, 3.5))
    assert [int(state[8, Shelf.HELD, 0, :8].sum()) for state in states] == [0, 4, 8, 8, 0, 8]
    copies = stage.rides(3)
    starts = [ride.glyph.box.at(*point) for ride, point in zip(copies.all, copies.points[:, 0].tolist(), strict=True)]
    assert sum(one.overlaps(other) for one in starts for other in starts) == 8  # each only itself
    assert len(np.unique(copies.points[:, -1], axis=0)) == 8
    assert {ride.parcel.counts for ride in copies.all} == {(8,) * 8}  # eight chunks, each with every GPU in it


def test_a_followed_chunk_is_the_one_lit_parcel_and_the_sentence_is_about_it():
    playback, diagram = shown(machine("dgx-h100"), RING, chunk=3)
    step = playback.steps[6]  # it starts at GPU 4, and has been to GPUs 5, 6, 7 and 0
    assert (step.name, step.sentence) == (
        "Reduce-scatter, step 6 of 14",
        "GPU 1 passes the sum of 6 parts to GPU 2, which adds its own.",
    )
    faded, lit = named(playback.moving(diagram, step.time_s, False).over_devices, "parcels")
    assert (len(faded.shapes), len(lit.shapes), faded.opacity < 0.5) == (7, 1, True)
    assert np.count_nonzero(playback.overlay(step.time_s).loads) == 2 * 2 * 4  # two GPUs, both ways, four switches
    tip = playback.about_parcel(diagram, step.time_s, *lit.shapes.points[0]).splitlines()
    assert tip[0].startswith("Chunk 3: a sum of 6 of 8 GPUs, from GPU 0, GPU 1, GPU 4")
    assert tip[1:] == ["From GPU 1 to GPU 2, where it is added", "128 MiB"]
    assert playback.about_parcel(diagram, step.time_s, 0, 0) == ""


def test_following_a_gpu_lights_the_parcels_with_its_data():
    playback, _ = shown(machine("dgx-h100"), RING, followed_gpu="gpu2")
    lit = [[parcel.source for parcel in playback.script.parcels(beat) if parcel.is_lit] for beat in (0, 2, 7)]
    assert lit == [[2], [2, 3, 4], list(range(8))]


def test_jobs_that_collide_keep_their_colours_on_a_link_that_is_marked_as_shared():
    jobs = [Job(Collective.COPY, ranks=gpus(source, 3)) for source in (0, 1)]
    playback, diagram = shown(machine("dgx-h100"), *jobs)
    assert_parcels_add_up(playback, diagram)
    time_s = 0.5 * playback.duration_s
    parcels = flattened(named(playback.moving(diagram, time_s, False).over_devices, "parcel"))
    theme = diagram.style.theme
    assert {shape.fill for shape in parcels if isinstance(shape, Rect)} == {theme.background, *theme.series[:2]}
    assert np.count_nonzero(playback.overlay(time_s).series == 0b11) == 4  # from four switches into GPU 3


def test_a_step_takes_longer_while_another_job_shares_its_link():
    alone = Job(Collective.COPY, ranks=gpus(0, 3))
    half_s = simulate(machine("dgx-h100"), Traffic(jobs=(alone,))).timeline.duration_s / 2
    script = shown(machine("dgx-h100"), alone, Job(Collective.COPY, ranks=gpus(1, 3), start_s=half_s))[0].script
    assert [script.position_at(share * half_s) for share in (1, 2)] == pytest.approx([0.5, 0.75], abs=0.02)


def test_a_cluster_reduces_inside_then_on_the_rails_and_gathers_back():
    playback, _ = shown(machine("dgx-a100", nodes=8), Job(algorithm=Algorithm.HIERARCHICAL))
    buffers = Buffers(playback.script)
    assert playback.script.owners.names == tuple(f"Node {number}" for number in range(1, 9))
    held = [buffers.state(buffers.version_at(at))[9, Shelf.HELD, 0, :-1] for at in (0, 7, 14, 21, 28)]
    second = np.eye(8)[1]  # rank 9 is in the second node. The last entry is the share of the chunks that it holds.
    expected = [[*second / 8, 1], [*second / 8, 1 / 8], [1 / 64] * 9, [1 / 8] * 9, [1] * 9]
    assert np.array(held) == pytest.approx(np.array(expected))


@pytest.mark.parametrize(
    ("collective", "held"),
    [(Collective.ALL_REDUCE, 1), (Collective.REDUCE_SCATTER, 1 / 576), (Collective.ALL_GATHER, 1)],
)
def test_a_pod_ends_right_from_a_sample_of_its_chunks(collective, held):
    topology = machine("gb200-superpod")
    script = Script(topology, simulate(topology, Traffic(jobs=(Job(collective, algorithm=Algorithm.RING),))))
    buffers = Buffers(script)
    assert len(script.chunks) == 25  # the root's, and three for each rack
    assert buffers.state(-1)[:, Shelf.HELD, 0, -2] == pytest.approx(held)


def test_a_chunk_stays_exact_in_a_pod_without_the_state_of_all_the_others():
    topology = machine("gb200-superpod")
    outcome = simulate(topology, Traffic(jobs=(RING,)))
    script = Script(topology, outcome, chunk=500)
    assert script.hops.carried.sum(axis=1).tolist() == [*range(1, 576), *[576] * 575]
    assert script.hops.target[574] == 500
    assert Buffers(script).state(-1).shape[:3] == (576, len(Shelf), 1)


@pytest.mark.parametrize(
    ("job", "note"),
    [(RING, None), (NVLS, "A pipeline, slowed into steps"), (Job(Collective.ALLTOALL), "All at once, shown in rounds")],
)
def test_the_page_says_where_it_slows_a_pipeline_into_steps(job, note):
    page = page_of(machine("dgx-h100"), job)
    _, *others = (shape.text for shape in flattened(page.moving(page.time_s)))
    assert others[:-1] == ([note] if note else [])


@pytest.mark.parametrize(
    ("system", "nodes", "theme"),
    [("dgx1-v100", 1, "print"), ("dgx-h100", 1, "light"), ("gb200-nvl72", 1, "dark"), ("dgx-h100", 8, "dark")],
)
def test_its_words_are_large_whole_and_clear_of_each_other(system, nodes, theme):
    page = page_of(machine(system, nodes=nodes), Job(), theme=theme)
    assert not label_faults(page.shapes(0.0), Box(0, 0, 1920, 1080), page.style.theme.background, 18)
    for step in page.panels[0].playback.steps:
        texts = [shape for shape in flattened(page.moving(step.time_s)) if isinstance(shape, Text)]
        assert step.sentence in [text.text for text in texts]
        assert min(text.size for text in texts) >= 24


@pytest.mark.parametrize("view", [View.LOGICAL, View.PHYSICAL])
def test_parcels_ride_in_the_other_views(view):
    playback, diagram = shown(machine("dgx1-v100"), RING, view=view, ring=0)
    _, lit = named(playback.moving(diagram, playback.steps[2].time_s, False).over_devices, "parcels")
    assert len(lit.shapes) == 8
    assert buffers_drawn(playback, diagram, playback.duration_s, 1) == [[set(range(8))]] * 8


def test_a_part_of_a_diagram_has_no_parcel_on_a_wire_that_it_leaves_out():
    page = page_of(topology := machine("dgx-h100"), RING)
    panel = replace(page.panels[0], only=Focus.on(topology, ["gpu1"]))
    playback, diagram = panel.playback, panel.diagram(page.style, 0)
    for share in (0.3, 0.7):  # what it sends is on its wire, and then what it receives
        (time_s,) = playback.script.time_at([share])
        _, lit = named(playback.moving(diagram, time_s, False).over_devices, "parcels")
        (point,) = lit.shapes.points
        assert diagram.strokes[0].nearest(*point)[1] < 0


def test_no_parcel_of_a_long_chain_leaves_a_gpu_that_the_data_has_not_reached():
    script = shown(machine("gb200-nvl72"), Job(Collective.BROADCAST, algorithm=Algorithm.RING))[0].script
    parcels = [parcel for beat in range(len(script.beats)) for parcel in script.parcels(beat)]
    assert len({parcel.source for parcel in parcels}) == 71
    assert all(parcel.source <= parcel.departs < parcel.lands for parcel in parcels)  # it gets one GPU on a step


@pytest.mark.parametrize(("system", "nodes"), [("gb200-nvl72", 1), ("dgx-h100", 8)])
def test_a_large_ring_has_parcels_on_its_wires_between_moves_too(system, nodes):
    playback, diagram = shown(machine(system, nodes=nodes), Job(Collective.ALL_GATHER, algorithm=Algorithm.RING))
    stage = playback.stage(diagram, 0)
    for position in (beat.first for beat in playback.script.beats[1:]):
        _, points = stage.rides_at(position).under_way(position)
        assert np.count_nonzero(~np.any([box.covered(points) for box in diagram.boxes[0].values()], axis=0)) > 32


def test_the_partial_sum_that_passes_through_a_large_ring_grows_by_a_gpu_a_step():
    script = shown(machine("gb200-nvl72"), RING)[0].script
    buffers, ends = Buffers(script), [beat.end for beat in script.beats[:8]]
    passing = [buffers.state(buffers.version_at(end))[5, Shelf.PASSING, 0, :-2] @ script.owners.sizes for end in ends]
    assert passing == pytest.approx([*(end + 1 for end in ends[:7]), 0])  # at last it is whole, and stays


def test_parcels_go_round_the_name_of_a_switch_that_adds():
    playback, diagram = shown(machine("dgx-h100"), NVLS)
    (name,) = (shape for shape in flattened(diagram.devices) if isinstance(shape, Text) and "NVSwitch" in shape.text)
    for beat in range(4):
        assert not name.box.grown(10).covered(playback.stage(diagram, 0).rides(beat).points.reshape(-1, 2)).any()


def test_the_legend_says_when_only_some_gpus_own_a_slice():
    pages = (page_of(machine(system), NVLS) for system in ("gb200-nvl72", "dgx-h100"))
    last = [data_keys(page.panels[0].playback, page.style)[-1][1] for page in pages]
    assert last == ["only 32 of the 72 GPUs own a slice", "passed on"]


def test_the_picture_says_when_parcels_are_left_out():
    playback, diagram = shown(machine("dgx-h100", nodes=10), Job(Collective.ALLTOALL))
    assert caveat(playback.script).endswith("at most 650 of 800 parcels")  # ten rounds of 80
    for (one, drawn), words in (((playback, diagram), 1), (shown(machine("dgx-h100"), RING), 0)):
        assert sum(flight.glyph.name == "notice" for flight in one.flights(drawn, 1300, 16)) == words
