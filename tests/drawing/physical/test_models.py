"""What the physical view makes of groups, slots and parts."""

import random
from dataclasses import replace

import numpy as np
import pytest
from msgspec import structs

from nvexplorer.document import edits
from nvexplorer.document.files.systems import load_system, systems
from nvexplorer.document.look import Layer, Look, Show
from nvexplorer.document.model import View
from nvexplorer.drawing.graphics.geometry import line
from nvexplorer.drawing.graphics.shapes import Text, flattened
from nvexplorer.drawing.graphics.weight import width_px
from nvexplorer.drawing.page.heading import body
from nvexplorer.drawing.page.page import SLIDE
from nvexplorer.drawing.page.picture import make_picture
from nvexplorer.drawing.physical.model import Eye, Material, Paint, Solid, Stack, Z
from nvexplorer.drawing.physical.packages import is_card
from nvexplorer.drawing.physical.sight import Sight
from nvexplorer.drawing.physical.units import room_of, way_to
from nvexplorer.engine.simulate import simulate
from nvexplorer.hardware.faults import apply_failure
from nvexplorer.hardware.topology import Group, GroupKind
from nvexplorer.painting.fonts import style_for
from tests.drawing.inspection import link_faults


def drawn(document, outcome=None, **look):
    picture = make_picture(Look(view=View.PHYSICAL, **look), document, outcome)
    return picture.panels(body(SLIDE))[0].diagram(style_for("dark", 18), picture.time_s)


def words(diagram):
    return [shape.text for shape in flattened(diagram.devices) if isinstance(shape, Text)]


def failed(system, *faults):
    document = load_system(system)
    for fault in faults:
        document = replace(document, topology=apply_failure(document.topology, fault))
    return document


def test_a_rack_has_ten_compute_trays_over_nine_switch_trays_over_eight():
    diagram = drawn(load_system("gb200-nvl72"))
    trays = {name: box.y for name, box in diagram.owned[0].items() if "tray" in name}
    order = [name.rstrip("0123456789") for name in sorted(trays, key=trays.get)]
    assert order == ["tray"] * 10 + ["switchtray"] * 9 + ["tray"] * 8
    assert {"10 compute trays", "9 switch trays", "8 compute trays", "1,296 × NVLink 5"} <= set(words(diagram))


@pytest.mark.parametrize(("fault", "is_dashed"), [("nvswitch4", False), ("gpu3:nvswitch4", True)])
def test_one_lost_link_is_dashed_but_a_lost_switch_does_not_redden_every_cable(fault, is_dashed):
    diagram = drawn(failed("gb200-nvl72", fault))
    wires = [shape for shape in flattened(diagram.links) if getattr(shape, "refs", ())]
    assert any(wire.dashed for wire in wires) is is_dashed
    assert any(word.endswith("down") for word in words(diagram))


def test_a_removed_tray_leaves_an_empty_slot():
    whole = load_system("gb200-nvl72")
    before, after = drawn(whole), drawn(edits.remove(whole, ["tray13"], []))
    assert {"4 compute trays", "1 empty slot", "5 compute trays", "1,224 × NVLink 5"} <= set(words(after))
    assert "tray13" not in after.owned[0]
    for name in ("tray12", "tray14"):
        assert after.owned[0][name] == pytest.approx(before.owned[0][name], abs=1)


@pytest.mark.parametrize("system", [system.id for system in systems()])
def test_every_link_that_leaves_a_closed_tray_or_node_is_drawn_once(system):
    diagram = drawn(document := load_system(system))
    topology, slots = document.topology, [slot for rack in room_of(document.topology).cabinets for slot in rack.slots]
    slot_of = {device: slot for slot in filter(None, slots) for device in topology.devices_in(slot)}
    ends = ((slot_of.get(link.a, link.a), slot_of.get(link.b, link.b)) for link in topology.links)
    shown = [link for bundle in diagram.exhibits[0].sight.model.bundles.all for link in bundle.links]
    assert sorted(shown) == [index for index, (a, b) in enumerate(ends) if a != b]
    assert "Places are schematic." in words(diagram)


def test_a_tray_that_is_drawn_out_shows_each_link_of_its_gpus():
    diagram = drawn(load_system("gb200-nvl72"), opened="tray13")
    fabric = [bundle for bundle in diagram.strokes[1].bundles.all if bundle.type == "nvlink5"]
    assert {(b.a, b.b) for b in fabric} == {(f"gpu{g}", f"nvswitch{s}") for g in range(52, 56) for s in range(18)}
    assert {"Tray 14", "52", "55", "72 × NVLink 5"} <= set(words(diagram))


def test_the_links_of_an_h100_can_be_counted_and_are_on_the_scale_of_the_key():
    diagram = drawn(load_system("dgx-h100"))
    (strokes,) = diagram.strokes
    index = {(bundle.a, bundle.b): number for number, bundle in enumerate(strokes.bundles.all)}
    rows = [strokes.bundle == index["gpu0", f"nvswitch{chip}"] for chip in range(4)]
    assert [len(set(strokes.member[each])) for each in rows] == [4, 5, 5, 4]
    assert strokes.widths[rows[0]] == pytest.approx(diagram.weight * width_px(25e9))


@pytest.mark.parametrize(
    ("system", "cards"), [("pcie5-8", True), ("h200-nvl-4", True), ("dgx1-p100", False), ("gh200-quad", False)]
)
def test_cards_are_told_from_modules_by_their_ports(system, cards):
    assert is_card(load_system(system).topology, "gpu0") is cards


def test_the_way_in_runs_from_pod_to_rack_to_tray_to_chip():
    pod, rack = load_system("gb200-superpod").topology, load_system("gb200-nvl72").topology
    assert way_to(pod, "gpu77") == ("rack1", "tray19", "gpu77")
    assert way_to(pod, "node1") == ("rack1",)
    assert way_to(rack, "gpu5") == ("tray1", "gpu5")
    assert way_to(rack, "power0") == way_to(rack, "rack0") == way_to(rack, "nothing") == ()


def test_faults_are_named_even_inside_a_closed_tray():
    said = words(drawn(failed("gb200-nvl72", "tray7", "gpu55:nvswitch3", "gpu0:cpu0:50%")))
    assert {"Tray 8 is down", "GPU 55: 1 link down", "GPU 0: 1 link at 50 %"} <= {" ".join(t.split()) for t in said}


def test_a_port_that_is_down_is_named_though_its_far_end_is_unknown():
    document = load_system("gh200")
    gpu, *others = document.topology.devices
    devices = (structs.replace(gpu, loose_ports=(1, 0, 0)), *others)
    assert "GPU 0: 2 links down" in words(
        drawn(replace(document, topology=replace(document.topology, devices=devices)))
    )


def test_a_hidden_layer_loses_its_wires_and_keeps_its_devices():
    diagram = drawn(load_system("dgx-h100"), hidden_layers=(Layer.HOST,))
    assert {bundle.type for bundle in diagram.strokes[0].bundles.all} == {"nvlink4"}
    assert "cpu0" in diagram.boxes[0]


def test_data_plays_only_in_the_foremost_model():
    document = load_system("gb200-nvl72")
    diagram = drawn(document, simulate(document.topology, document.traffic), show=Show.DATA)
    assert (diagram.boxes[0], len(diagram.strokes[0].cubics)) == ({}, 0)
    assert set(document.topology.gpus) <= diagram.boxes[1].keys()


@pytest.mark.parametrize(("yaw", "stretches"), [(30, [(-1.6, -1.37), (1.37, 3.6)]), (180, [(3, -3)])])
def test_a_wire_is_cut_where_a_solid_stands_before_it(yaw, stretches):
    """At 30 degrees a point is seen at x cos 30 + y sin 30, so the block reaches 1.37 to each side."""
    block = Solid((-1, -1, -1), (1, 1, 1), Paint(Material.METAL, 1), hides=True)
    model = replace(drawn(load_system("gh200")).exhibits[0].sight.model, body=Stack(Z, [block]))
    behind = line((-3, 2, 0), (3, 2, 0))[None]
    cubics, _ = Sight(model, Eye(yaw, 0)).unhidden(behind)
    assert cubics[:, ::3, 0] == pytest.approx(np.array(stretches), abs=0.02)


@pytest.mark.parametrize("seed", range(10))
def test_any_grouping_of_any_wiring_is_drawn_with_no_loose_end(seed):
    """Trays, racks and nodes as nobody would build them, with devices loose in racks and links in all directions."""
    draw, document = random.Random(seed), load_system(("dgx-a100", "pcie5-8", "gh200-quad")[seed % 3])
    loose, groups = list(document.topology.index), []
    for number in range(draw.randint(1, 7)):
        draw.shuffle(loose)
        kind = draw.choice([GroupKind.TRAY] * 3 if number < 3 else list(GroupKind)) if seed % 4 else GroupKind.RACK
        members = tuple(loose.pop() for _ in range(min(draw.randint(0, 8), len(loose))))
        groups.append(Group(f"g{number}", kind, f"Thing {number}", members, draw.choice([None, 0, 1, 3, 3, 40])))
        loose.append(f"g{number}")
    groups += [Group("all", GroupKind.RACK, "", tuple(loose[1:]))] * (seed % 2)
    document = replace(document, topology=replace(document.topology, groups=tuple(groups)))
    for opened in (None, "gpu1", *(group.id for group in groups[:3])):
        diagram = drawn(document, opened=opened, turn=(draw.uniform(-180, 180), draw.uniform(-20, 40)))
        assert link_faults(diagram) == []
        assert "Places are schematic." in words(diagram)
