"""Pictures of imported machines claim no more than the text told."""

import pytest

from nvexplorer.document.files.systems import load_system
from nvexplorer.document.model import View
from nvexplorer.drawing.charts.report import Report
from nvexplorer.drawing.graphics.shapes import Text, flattened
from nvexplorer.drawing.layout.compose import arrange, views_of, whole
from nvexplorer.drawing.page.heading import Heading
from nvexplorer.importers.pastes import open_runs
from nvexplorer.importers.sources import open_data
from nvexplorer.painting.fonts import style_for
from tests.importers.printers import listing, log, matrix, table

MATRIX = matrix(load_system("dgx-h100").topology)


def test_a_heading_owns_up_to_a_guessed_gpu_and_calls_real_faults_faults():
    assert "GPU assumed" in Heading.of(open_data(MATRIX)).warnings
    told = Heading.of(open_data(listing("NVIDIA H200", 8, 18, "26.562", {(5, 17): "<inactive>"}) + MATRIX))
    assert told.warnings[-1] == "Faults"
    assert "GPU assumed" not in told.warnings
    assert told.subtitle.startswith("As built")


def test_a_listing_alone_is_not_called_a_pcie_machine():
    heading = Heading.of(open_data(listing("NVIDIA A100-SXM4-80GB", 8, 12, "25")))
    assert "does not tell how NVLink is wired" in heading.subtitle
    assert heading.figures[1][0] == "300 GB/s"


def test_a_ring_in_any_numbering_runs_round_the_rim():
    ring = [0, 3, 1, 5, 2, 4]
    linked = {frozenset(pair) for pair in zip(ring, ring[1:] + ring[:1], strict=True)}
    rows = [" ".join("X" if a == b else "NV2" if {a, b} in linked else "SYS" for b in range(6)) for a in range(6)]
    topology = open_data(table(*rows)).topology
    boxes = arrange(topology, whole(topology), views_of(topology)[0]).boxes
    corners = [complex(*boxes[f"gpu{number}"].centre) for number in ring]
    sides = [b - a for a, b in zip(corners, corners[1:] + corners[:1], strict=True)]
    assert len({(b / a).imag > 0 for a, b in zip(sides, sides[1:] + sides[:1], strict=True)}) == 1
    assert all(abs(side) < 700 for side in sides)  # the hexagon's diagonals are longer


def test_a_socket_without_gpus_stands_in_the_row_of_sockets_under_its_nic():
    topology = open_data("GPU0 GPU1 NIC0\nGPU0 X NV12 SYS 0-7 0\nGPU1 NV12 X SYS 0-7 0\nNIC0 SYS SYS X\n").topology
    boxes = arrange(topology, whole(topology), View.BLOCK).boxes
    assert boxes["cpu0"].y == boxes["cpu1"].y > boxes["nic0"].y


@pytest.mark.parametrize("gpu", ["NVIDIA H100 80GB HBM3", "Some New GPU"])
@pytest.mark.parametrize("ran_here", [True, False])
def test_a_reports_words_stay_on_the_page_and_clear_of_each_other(gpu, ran_here):
    (run,) = open_runs(log({2**30: 40_000.0}, gpu=gpu))
    page = Report.of(open_data(MATRIX), run, ran_here).page(style_for("print"))
    boxes = [shape.box for shape in flattened(page.shapes()) if isinstance(shape, Text) and shape.text]
    assert all(box.left >= 0 and box.right <= page.width and box.bottom <= page.height for box in boxes)
    assert not [(a, b) for index, a in enumerate(boxes) for b in boxes[:index] if a.grown(-1).overlaps(b)]
