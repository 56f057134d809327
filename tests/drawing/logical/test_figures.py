"""The logical view draws the schedule's own graph, and its edges carry the schedule's bytes."""

import numpy as np
import pytest

from nvexplorer.api import Algorithm, Collective, Job, Traffic, simulate
from nvexplorer.document import edits
from nvexplorer.document.files.systems import load_system
from nvexplorer.document.look import Look, Show
from nvexplorer.document.model import View
from nvexplorer.drawing.graphics.geometry import Box, sample
from nvexplorer.drawing.graphics.shapes import Text, flattened
from nvexplorer.drawing.page.heading import Heading
from nvexplorer.drawing.page.page import SLIDE
from nvexplorer.drawing.page.picture import make_picture
from nvexplorer.drawing.page.poster import poster
from nvexplorer.painting.fonts import style_for
from tests.drawing.inspection import label_faults

SIZE = 2**30


def job(algorithm, collective=Collective.ALL_REDUCE, **more):
    return Job(collective, SIZE, Algorithm(algorithm), **more)


def page_of(system, *jobs, nodes=1, fail=(), **look):
    document = load_system(system)
    document = edits.fail(document, fail) if fail else document
    document = edits.make_cluster(document, nodes) if nodes > 1 else document
    outcome = simulate(document.topology, Traffic(jobs=jobs, ideal=True))
    picture = make_picture(Look(View.LOGICAL, **look), document, outcome)
    return poster(picture, style_for("dark"), SLIDE, Heading.of(document))


def said(page):
    return [shape.text for shape in flattened(page.shapes()) if isinstance(shape, Text)]


def carried(page):
    """The bytes on the edges of the first figure, each way, by their two ends."""
    (panel,) = page.panels
    figure, lanes = panel.scene.figures[0], panel.playback.timeline.total_bytes[panel.scene.first_lanes[0] :]
    return [(figure.ends_of(edge), tuple(lanes[2 * edge : 2 * edge + 2])) for edge in range(figure.edges.count)]


def test_a_ring_is_a_circle_in_the_order_of_the_ring():
    page = page_of("dgx1-v100", job("ring"), ring=2)
    (panel,) = page.panels
    points = np.array([panel.scene.locate(gpu).centre for gpu in panel.playback.outcome.results[0].rings[2]])
    spokes = (points - points.mean(axis=0)) @ (1, 1j)
    assert np.abs(spokes) == pytest.approx(np.abs(spokes[0]), rel=1e-3)
    assert np.abs(np.angle(spokes / np.roll(spokes, 1))) == pytest.approx(np.pi / 4, rel=1e-3)
    assert {f"Ring {number}" for number in range(1, 7)} <= set(said(page))


@pytest.mark.parametrize(
    ("algorithm", "edges"),
    [
        ("ring", [(2 * 7 / 8, 0)] * 8),
        ("tree", [(1, 1)] * 7),
        ("nvls", [(1 + 1 / 8, 1 + 1 / 8)] * 8),
        ("direct", [(2 / 8, 2 / 8)] * 28),
        ("halving_doubling", [(1, 1)] * 4 + [(1 / 2, 1 / 2)] * 4 + [(1 / 4, 1 / 4)] * 4),
    ],
)
def test_each_edge_carries_what_the_textbook_says(algorithm, edges):
    found = [both for _, both in carried(page_of("dgx-h100", job(algorithm)))]
    assert np.array(found) / SIZE == pytest.approx(np.array(edges))


def test_the_two_trees_are_those_of_nccl_and_each_carries_half():
    edges = carried(page_of("dgx-h100", job("tree"), nodes=4))
    between = [([int(end[3:]) // 8 for end in ends], both) for ends, both in edges[4 * 7 :]]
    assert [nodes for nodes, _ in between] == [[0, 2], [1, 2], [2, 3], [0, 1], [1, 2], [1, 3]]
    assert np.array([both for _, both in between]) == pytest.approx(SIZE / 2)


def test_a_hierarchy_has_a_line_for_each_node_and_for_each_rail():
    scene = page_of("dgx-a100", job("hierarchical"), nodes=3).panels[0].scene
    centres = np.array([scene.locate(f"gpu{number}").centre for number in range(24)]).reshape(3, 8, 2)
    assert np.ptp(centres[..., 1], axis=1).max() == np.ptp(centres[..., 0], axis=0).max() == 0
    assert len(np.unique(centres.reshape(-1, 2), axis=0)) == 24


def test_following_a_gpu_leaves_only_its_edges_busy():
    edges = carried(page_of("dgx-h100", job("halving_doubling"), followed_gpu="gpu5"))
    assert {ends for ends, both in edges if any(both)} == {("gpu4", "gpu5"), ("gpu5", "gpu7"), ("gpu1", "gpu5")}


def test_jobs_that_collide_each_move_their_own_bytes():
    copies = (job("direct", Collective.COPY, ranks=("gpu0", target)) for target in ("gpu1", "gpu2"))
    (panel,) = page_of("dgx-h100", *copies).panels
    timeline, first = panel.playback.timeline, panel.scene.first_lanes[0]
    assert timeline.rates_bytes_per_s(0)[first:] == pytest.approx([225e9, 0, 225e9, 0])  # they share GPU 0's links
    assert timeline.bytes_until(timeline.duration_s / 4)[first:] == pytest.approx([SIZE / 4, 0, SIZE / 4, 0])
    assert set(panel.scene.bench) == {f"gpu{number}" for number in range(3, 8)}


@pytest.mark.parametrize(
    ("system", "one_job", "more", "words"),
    [
        ("dgx1-v100", job("direct", Collective.COPY, ranks=("gpu0", "gpu5")), {}, ("via GPU", "relayed")),
        ("pcie4-8", job("ring"), {}, "through the host · 31.5 GB/s"),
        ("dgx-a100", job("hierarchical"), {"nodes": 4}, "network · 25 GB/s"),
        ("dgx-h100", job("tree"), {"nodes": 8}, "network · 400 GB/s"),  # eight rails of 50
        ("dgx-h100", job("ring"), {"fail": ["gpu6"]}, "1 GPU left out"),
        (
            "dgx-h100",
            job("direct", Collective.ALLTOALL),
            {"nodes": 12},
            "each piece goes straight to its owner · drawn for 7",
        ),
    ],
)
def test_it_says_what_is_not_a_plain_link_and_what_it_leaves_out(system, one_job, more, words):
    assert any(text.startswith(words) for text in said(page_of(system, one_job, **more)))


def test_a_tree_that_the_job_brings_is_drawn_by_depth():
    tree = (("gpu1", "gpu0"), ("gpu2", "gpu0"), ("gpu3", "gpu2"))
    scene = page_of("hgx-a100-4", job("tree", trees=(tree,))).panels[0].scene
    xs = [scene.locate(f"gpu{number}").x for number in range(4)]
    assert xs[0] < xs[1] == xs[2] < xs[3]


@pytest.mark.parametrize("show", Show)
@pytest.mark.parametrize(
    ("system", "nodes", "algorithm", "gpus"),
    [
        ("rtx3090-pair", 1, "ring", 2),
        ("dgx1-v100", 1, "ring", 8),
        ("dgx1-v100", 1, "halving_doubling", 7),
        ("dgx2", 1, "direct", 16),
        ("gb200-nvl72", 1, "nvls", 72),
        ("dgx-h100", 5, "tree", 40),
        ("dgx-h100", 4, "hierarchical", 32),
        ("dgx1-v100", 3, "hierarchical", 24),
    ],
)
def test_nothing_collides_and_all_text_reads_from_the_back_row(system, nodes, algorithm, gpus, show):
    page = page_of(system, job(algorithm, ranks=tuple(f"gpu{n}" for n in range(gpus))), nodes=nodes, show=show)
    (panel,) = page.panels
    if show is Show.DATA:  # parcels pass over names
        assert list(flattened(panel.moving(panel.diagram(page.style, page.time_s), page.time_s).over_devices))
        return
    assert label_faults(page.shapes(), Box(0, 0, *SLIDE), page.style.theme.background, 18) == []
    (figure,) = panel.scene.figures
    boxes = list(figure.boxes.values())
    assert not any(one.overlaps(other) for index, one in enumerate(boxes) for other in boxes[:index])
    points = sample(figure.cubics, 40)
    for name, box in figure.boxes.items() if algorithm != "direct" else ():  # a chord may graze a neighbour
        crossing = np.unique(figure.edge_of_piece[box.grown(-1).covered(points).any(axis=1)])
        assert all(name in figure.ends_of(edge) for edge in crossing), name
