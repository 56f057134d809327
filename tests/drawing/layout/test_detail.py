"""The simple level of detail, and what is left out of a picture."""

from dataclasses import replace

import pytest

from nvexplorer.document import edits
from nvexplorer.document.files.systems import load_system
from nvexplorer.document.look import Colouring, Detail, Look
from nvexplorer.document.model import View
from nvexplorer.drawing.graphics.geometry import Box
from nvexplorer.drawing.graphics.shapes import Curves, Text, flattened
from nvexplorer.drawing.page.heading import Heading
from nvexplorer.drawing.page.page import SLIDE
from nvexplorer.drawing.page.picture import make_picture
from nvexplorer.drawing.page.poster import poster
from nvexplorer.engine.simulate import simulate
from nvexplorer.engine.traffic import Collective, Job, Traffic
from nvexplorer.hardware.faults import apply_failure
from nvexplorer.painting.fonts import style_for

SIMPLE = Look(detail=Detail.SIMPLE)
STYLE = style_for("dark")


def level_of(document, look=SIMPLE, outcome=None):
    return make_picture(look, document, outcome).panel.scene.level


def shown(document, look, size=SLIDE):
    page = poster(make_picture(look, document, None), STYLE, size, Heading.of(document))
    return list(flattened(page.panels[0].diagram(page.style, 0).shapes()))


def words(shapes):
    return {shape.text for shape in shapes if isinstance(shape, Text)}


def broken(system, fault):
    document = load_system(system)
    return replace(document, topology=apply_failure(document.topology, fault))


@pytest.mark.parametrize(
    ("system", "stacks", "bands"),
    [
        ("dgx-h100", [4], [18] * 8),
        ("dgx2", [6, 6], [6] * 16 + [48]),  # the boards serve different GPUs, so they stay apart
        ("gb200-nvl72", [18], [18] * 72),
        ("gb200-superpod", [4] * 8 + [9], [72] * 16),
        ("dgx1-v100", [], [1] * 8 + [2] * 8),
    ],
)
def test_like_switches_are_one_box_and_no_link_is_lost(system, stacks, bands):
    level = level_of(load_system(system))
    assert sorted(len(stack.members) for stack in level.stacks.values()) == stacks
    assert sorted(level.bundles.counts.tolist()) == bands


def test_a_stack_and_its_bands_say_what_they_hold():
    assert {"18 × NVSwitch", "18 × NVLink 5", "900 GB/s each way"} <= words(shown(load_system("gb200-nvl72"), SIMPLE))


@pytest.mark.parametrize(
    ("fault", "full", "simple"),
    [("gpu3:nvswitch0:2", "2 of 4 down", "2 of 18 down"), ("nvswitch1", "down", "1 down")],
)
def test_a_fault_shows_in_both_levels(fault, full, simple):
    for look, badge in ((Look(), full), (SIMPLE, simple)):
        shapes = shown(broken("dgx-h100", fault), look)
        assert badge in words(shapes)
        assert any(isinstance(shape, Curves) and shape.dashed and shape.colour == STYLE.theme.fault for shape in shapes)


def test_a_rack_in_a_column_makes_room_for_its_badge():
    assert "1 of 72 down" in words(shown(broken("gb200-nvl72", "gpu3:nvswitch2"), Look(), (713, 535)))


def test_a_stack_goes_where_its_switches_are_moved():
    board = load_system("dgx-h100")
    ((members, before),) = level_of(board).stacks.values()
    boxes = level_of(board).all_boxes
    moved = edits.move(board, View.FABRIC, {name: (boxes[name].x + 30, boxes[name].y - 50) for name in members})
    ((_, after),) = level_of(moved).stacks.values()
    assert after.centre == pytest.approx((before.x + 30, before.y - 50))


@pytest.mark.parametrize(
    ("look", "width", "detail"),
    [
        (Look(), 1700, Detail.FULL),
        (Look(), 700, Detail.SIMPLE),
        (Look(detail=Detail.FULL), 700, Detail.FULL),
        (Look(colouring=Colouring.RING), 700, Detail.FULL),
    ],
)
def test_a_small_frame_chooses_the_simple_level(look, width, detail):
    (panel,) = make_picture(look, load_system("dgx-h100"), None).panels(Box(0, 0, width, 400))
    assert panel.scene.detail is detail


def test_devices_stand_closer_in_a_small_frame_unless_the_user_placed_them():
    board, frame = load_system("dgx-h100"), Box(0, 0, 700, 400)
    placed = edits.move(board, View.FABRIC, {"gpu0": level_of(board).all_boxes["gpu0"].centre})
    free, kept = (make_picture(Look(), document, None).panels(frame)[0] for document in (board, placed))
    assert free.camera.scale > 1.25 * kept.camera.scale
    assert kept.scene.level.boxes == level_of(board).boxes


def test_idle_parts_can_be_left_out_but_a_fault_stays():
    board = broken("dgx-h100", "gpu5:nvswitch0")
    outcome = simulate(board.topology, Traffic(jobs=(Job(Collective.COPY, 2**30, ranks=("gpu0", "gpu1")),)))
    level = level_of(board, Look(hide_idle=True), outcome)
    assert set(level.boxes) == {"gpu0", "gpu1", "gpu5", *(f"nvswitch{n}" for n in range(4))}
    assert level.bundles.counts.sum() == 2 * 18 + 4
