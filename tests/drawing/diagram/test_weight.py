"""Widths follow bandwidth, and what matters can be told apart without colour."""

from dataclasses import replace

import pytest

from nvexplorer.document import edits
from nvexplorer.document.files.systems import load_system
from nvexplorer.document.look import Colouring, Detail, Look
from nvexplorer.drawing.diagram.devices import device_shapes
from nvexplorer.drawing.diagram.overlay import Overlay
from nvexplorer.drawing.graphics.geometry import Box
from nvexplorer.drawing.graphics.shapes import Curves, Text, flattened
from nvexplorer.drawing.graphics.style import CAPTION_PX
from nvexplorer.drawing.page.heading import Heading
from nvexplorer.drawing.page.picture import make_picture
from nvexplorer.drawing.page.poster import poster
from nvexplorer.drawing.slides.compose import slide_page
from nvexplorer.engine.simulate import simulate
from nvexplorer.engine.traffic import Collective, Job, Traffic
from nvexplorer.hardware.faults import apply_failure
from nvexplorer.painting.fonts import style_for
from tests.drawing.inspection import group_named, within
from tests.talks import SAMPLE


def page_of(document, theme="dark", size=(1920, 1080), **look):
    picture = make_picture(Look(**look), document, simulate(document.topology, document.traffic))
    return poster(picture, style_for(theme), size, Heading.of(document))


def widths(page):
    """The width of each sort of stroke, by its type and how many links it stands for."""
    (strokes,) = page.panels[0].diagram(page.style, 0).strokes
    bundles = [strokes.bundles.all[index] for index in strokes.bundle]
    counts = [bundle.count if member < 0 else 1 for bundle, member in zip(bundles, strokes.member, strict=True)]
    return {(bundle.type, n): width for bundle, n, width in zip(bundles, counts, strokes.widths, strict=True)}


def wires(page):
    return [shape for shape in within(page.shapes(), "links") if isinstance(shape, Curves)]


def test_each_generation_is_heavier_than_the_last():
    systems = ("dgx1-p100", "dgx1-v100", "dgx-a100", "dgx-h100", "gb200-nvl72", "vera-rubin-nvl72")
    widest = [max(widths(page_of(load_system(system), detail=Detail.SIMPLE)).values()) for system in systems]
    # 0.42 px at 1 GB/s, to the power of 0.6: 20, 50, 300, 450, 900 and 1,800 GB/s.
    assert widest == pytest.approx([2.5, 4.4, 12.9, 16.4, 24.9, 37.7], rel=0.025)


def test_the_key_is_as_wide_as_the_strokes_even_when_a_crowd_thins_them():
    page = page_of(load_system("hgx-rubin-nvl8"))
    (width,) = widths(page).values()
    (key,) = (shape for shape in within(page.fixed, "legend") if isinstance(shape, Curves))
    assert key.width == pytest.approx(width) and width < 4


def test_a_talk_has_one_scale_and_a_race_has_one():
    talk, style = SAMPLE, style_for("dark")
    for index, slide in enumerate(talk.slides):
        if slide.live and not slide.layout.is_display:
            page = slide_page(talk, index, style)
            (weight,) = {panel.diagram(page.style, 0).weight for panel in page.panels}
            assert weight == 1 or len(page.panels) > 1


def test_the_result_is_the_big_figure_and_marked_as_simulated():
    board = load_system("dgx-h100")
    board = edits.set_traffic(
        board, Traffic(jobs=(Job(Collective.COPY, 450 * 10**6, ranks=("gpu0", "gpu1")),), ideal=True)
    )
    texts = [shape for shape in flattened(page_of(board).fixed) if isinstance(shape, Text)]
    assert max(texts, key=lambda text: text.size).text == "1 ms"
    assert "simulated time" in [text.text for text in texts]
    assert min(text.size for text in texts) >= CAPTION_PX
    assert "1 ms" not in [s.text for s in flattened(page_of(board, concealed=True).fixed) if isinstance(s, Text)]


def test_kinds_of_device_have_a_key_and_a_spine_is_not_an_nvswitch():
    cluster = edits.make_cluster(load_system("dgx-h100"), 2)
    page = page_of(cluster)
    key = {shape.text for shape in flattened([group_named(page.fixed, "legend")]) if isinstance(shape, Text)}
    assert {"GPU", "Switch", "CPU", "PCIe switch", "NIC", "Network switch"} <= key
    boxes = {"spine0": Box(0, 0, 56, 30), "nvswitch0": Box(60, 0, 56, 30)}
    small = flattened(device_shapes(cluster, boxes, Overlay(), page.style, set(boxes)))
    assert [shape.text for shape in small if isinstance(shape, Text)] == ["Sp0", "S0"]


def test_in_print_six_rings_have_six_patterns():
    page = page_of(load_system("dgx1-v100"), "print", (713, 535), colouring=Colouring.RING)
    assert len({wire.dash if wire.dashed else () for wire in wires(page)}) == 6
    # Each ring has eight hops, and no link is left to two of them.
    assert sorted(len(wire.cubics) for wire in wires(page)) == [8] * 6


def test_in_print_a_failed_link_is_crossed_and_the_limiting_one_cased():
    board = load_system("dgx-h100")
    page = page_of(replace(board, topology=apply_failure(board.topology, "gpu3:nvswitch0:2")), "print", (713, 535))
    assert len(group_named(page.shapes(), "crosses").shapes[-1].cubics) == 2
    drawn = wires(page)
    outer, gap, core = (wire for wire in drawn if sum(other.cubics is wire.cubics for other in drawn) == 3)
    assert [str(ref) for ref in core.refs] == ["gpu3-nvswitch0…nvswitch3"]
    assert outer.width > gap.width > core.width and gap.colour == page.style.theme.background
