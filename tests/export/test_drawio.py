"""The draw.io file, read back as XML."""

from collections import Counter
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest

from nvexplorer.cli import main
from nvexplorer.document import edits
from nvexplorer.document.edits.builds import build_bullets
from nvexplorer.document.files.systems import load_system
from nvexplorer.document.files.writing import dump_document
from nvexplorer.document.model import Pin
from nvexplorer.document.slides import Slide
from nvexplorer.drawing.graphics.geometry import Box
from nvexplorer.export.drawio import machines
from nvexplorer.export.drawio.cells import Cell
from nvexplorer.export.drawio.connectors import connector
from tests.talks import SAMPLE


@pytest.fixture
def render(tmp_path):
    def pages(source, *flags):
        if not isinstance(source, str):
            (tmp_path / "in.nvx").write_bytes(dump_document(source))
            source = str(tmp_path / "in.nvx")
        assert main(["render", source, *flags, "-o", str(tmp_path / "out.drawio")]) == 0
        found = [list(page.iter("mxCell")) for page in ElementTree.parse(tmp_path / "out.drawio").getroot()]
        for cells in found:
            ids = [cell.get("id") for cell in cells]
            assert len(set(ids)) == len(ids)
            assert {cell.get(key) for cell in cells for key in ("parent", "source", "target")} <= {None, *ids}
        return [{cell.get("id"): cell for cell in cells} for cells in found]

    return pages


def style(cell):
    return dict(entry.partition("=")[::2] for entry in cell.get("style", "").split(";"))


def edges(cells):
    return [cell for cell in cells.values() if cell.get("edge")]


def test_parallel_links_are_connectors_apart_between_devices_in_their_container(render):
    (cells,) = render("dgx-h100")
    counts = Counter(tuple(sorted((edge.get("source"), edge.get("target")))) for edge in edges(cells))
    assert [counts["gpu0", f"nvswitch{n}"] for n in range(4)] == [4, 5, 5, 4]
    assert len({(e.get("source"), style(e)["exitX"], style(e)["exitY"]) for e in edges(cells)}) == counts.total() == 144
    board = cells[cells["gpu0"].get("parent")]
    assert (cells["gpu0"].get("value"), board.get("value"), style(board)["container"]) == (
        "GPU 0",
        "HGX baseboard",
        "1",
    )


def test_a_ring_is_eight_arrows_each_to_the_next_gpu(render):
    (cells,) = render("dgx-h100", "--view", "logical", "--algorithm", "ring")
    ways = [(e.get("source"), e.get("target"))[:: -1 if "startArrow" in style(e) else 1] for e in edges(cells)]
    assert sorted(ways) == [(f"gpu{n}", f"gpu{(n + 1) % 8}") for n in range(8)]


def test_users_text_stays_text_and_a_callout_is_glued(render):
    words = '<img src="x">;html=1 & co'
    document = edits.rename(load_system("dgx1-p100"), "gpu1", "<b>\x01")
    (cells,) = render(edits.add_callout(document, Pin(("gpu0",)), words)[0])
    assert (cells["callout0"].get("value"), cells["gpu1"].get("value")) == (words, "<b>")
    assert not any({"html", "whiteSpace"} & style(cell).keys() for cell in cells.values())
    assert [edge.get("target") for edge in edges(cells) if edge.get("source") == "callout0"] == ["gpu0"]


def test_a_talk_has_a_page_a_slide(render, tmp_path):
    (tmp_path / "talk.nvx").write_bytes(dump_document(SAMPLE))
    pages = render(str(tmp_path / "talk.nvx"), "--slide", "1,3")
    assert any(cell.get("value") == "DGX-1: the hybrid cube-mesh" for cell in pages[0].values())
    assert (len(pages), len(edges(pages[0]))) == (2, 16)


def test_a_slide_with_builds_is_one_page_with_all_its_bullets(render, tmp_path):
    slide = build_bullets(Slide.of("- One\n- Two"), "text")
    (tmp_path / "talk.nvx").write_bytes(dump_document(replace(SAMPLE, slides=(slide,))))
    (page,) = render(str(tmp_path / "talk.nvx"))
    assert {"One", "Two"} <= {cell.get("value") for cell in page.values()}


def test_too_many_links_are_drawn_without_connectors(render, monkeypatch):
    def stencils(cells):
        return sum(style(cell).get("shape", "").startswith("stencil") for cell in cells.values())

    (glued,) = render("dgx1-p100")
    monkeypatch.setattr(machines, "MOST_CONNECTORS", 15)
    (plain,) = render("dgx1-p100")
    assert not edges(plain)
    assert stencils(plain) > stencils(glued)


def test_a_connector_starts_at_its_shapes_edge_and_keeps_its_middle():
    arch = np.array([[(0, 0), (0, -200), (400, -200), (400, 0)]], float)  # its top is at (200, -150)
    ends = [Cell({}, Box.centred(x, 0, 60, 40)) for x in (0, 400)]
    cell = connector(arch, lambda point: ends[int(point[0] > 200)], {}, None)
    assert cell.ends == ends
    assert cell.points[[0, -1], 1] == pytest.approx([-20, -20], abs=1)
    assert cell.points[1:3].mean(axis=0) == pytest.approx((200, -150), abs=0.5)
