"""The built-in systems against their published wiring, written out here a second time by hand."""

from collections import Counter
from itertools import combinations

import pytest

from nvexplorer.analysis.facts.summary import Fact, fact_rows
from nvexplorer.document.files.systems import load_system, systems
from nvexplorer.document.model import Status
from nvexplorer.hardware.catalog import catalog
from nvexplorer.hardware.parts import SCALE_UP, Confidence, Family, Kind
from nvexplorer.hardware.ports import all_ports, families_between, free_ports, used_ports
from nvexplorer.hardware.topology import GroupKind
from nvexplorer.support.errors import InputError
from tests.engine.machines import ideal
from tests.engine.machines import system as machine

IDS = [system.id for system in systems()]


def peers(system, device, families=SCALE_UP):
    topology = load_system(system).topology
    links = (topology.links[index] for index in topology.links_of(device, families))
    return {link.other_end(device): link.count for link in links}


def mesh(system):
    topology = load_system(system).topology
    links = (link for link in topology.links if link.a in topology.gpus and link.b in topology.gpus)
    return {"".join(sorted(link.a[3:] + link.b[3:])): link.count for link in links}


def edges(text, count):
    return dict.fromkeys(text.split(), count)


def test_the_p100_cube_mesh():
    assert mesh("dgx1-p100") == edges("01 02 03 12 13 23 45 46 47 56 57 67 04 15 26 37", 1)


def test_the_v100_cube_mesh_doubles_one_ring():
    assert mesh("dgx1-v100") == edges("03 04 12 15 23 47 56 67", 2) | edges("01 02 13 26 37 45 46 57", 1)


@pytest.mark.parametrize(
    ("system", "gpus", "count"),
    [
        ("hgx-a100-4", 4, 4),
        ("hgx-h100-4", 4, 6),
        ("gh200-quad", 4, 6),
        ("h200-nvl-4", 4, 6),
        ("mi300x", 8, 1),
        ("mi355x", 8, 1),
        ("gaudi3", 8, 3),
    ],
)
def test_full_meshes(system, gpus, count):
    assert mesh(system) == {f"{a}{b}": count for a, b in combinations(range(gpus), 2)}


def test_pairs_and_triangles():
    assert mesh("bridged-a100") == mesh("bridged-h100") == edges("01 23", 12)
    assert mesh("rtx3090-pair") == {"01": 4}
    assert peers("ibm-minsky", "gpu2") == {"gpu3": 2, "cpu1": 2}
    assert peers("ibm-ac922", "gpu3") == {"gpu4": 2, "gpu5": 2, "cpu1": 2}


@pytest.mark.parametrize(
    ("system", "counts"),
    [
        ("dgx-a100", [2] * 6),
        ("dgx-h100", [4, 5, 5, 4]),
        ("hgx-h200", [4, 5, 5, 4]),
        ("hgx-h800", [2] * 4),
        ("hgx-b200", [9, 9]),
        ("hgx-b300", [9, 9]),
        ("hgx-rubin-nvl8", [9] * 4),
        ("gh200-nvl32", [1] * 18),
        ("gb200-nvl72", [1] * 18),
        ("gb300-nvl72", [1] * 18),
        ("vera-rubin-nvl72", [1] * 36),
    ],
)
def test_every_gpu_reaches_every_switch(system, counts):
    for gpu in load_system(system).topology.gpus:
        assert peers(system, gpu) == {f"nvswitch{n}": count for n, count in enumerate(counts)}


def test_helios_has_four_gpus_and_one_cpu_a_tray_and_two_switches_a_switch_tray():
    topology = load_system("amd-helios").topology
    assert all(peers("amd-helios", gpu) == {f"switch{n}": 3 for n in range(12)} for gpu in topology.gpus)
    assert Counter(map(topology.kind, topology.devices_in("tray17"))) == {Kind.GPU: 4, Kind.CPU: 1, Kind.NIC: 12}
    assert topology.devices_in("switchtray5") == ["switch10", "switch11"]


@pytest.mark.parametrize(("fault", "amd_says_percent"), [("gpu5:switch0", 3), ("switch0", 8), ("switchtray0", 17)])
def test_helios_loses_what_amd_says(fault, amd_says_percent):
    kept = ideal(machine("amd-helios", fault)).busbw_bytes_per_s / ideal(machine("amd-helios")).busbw_bytes_per_s
    assert round(100 * (1 - kept)) == amd_says_percent


def test_a_shelf_with_no_devices_cannot_fail():
    with pytest.raises(InputError, match="holds no device"):
        machine("vera-rubin-nvl72", "power0")


@pytest.mark.parametrize("system", ["vera-rubin-nvl72", "hgx-rubin-nvl8"])
def test_both_of_rubins_quoted_rates_are_shown(system):
    rows = fact_rows(load_system(system).topology, (Fact.BOTH_WAYS, Fact.ALSO_QUOTED))
    assert rows == [("", "3,600 GB/s both ways"), ("Also quoted", "3,000 GB/s both ways")]


def test_memory_is_shown_as_marketed_and_as_the_driver_reports_it():
    rows = fact_rows(load_system("hgx-h200").topology, (Fact.DOMAIN_MEMORY, Fact.DRIVER_MEMORY))
    assert rows == [("Domain memory", "1.13 TB"), ("Driver-reported", "1.21 TB")]  # 8 × 141 GB, and 8 × 143,771 MiB
    for part in catalog().parts.values():
        assert 0.99 * part.nominal_memory_bytes <= part.memory_bytes <= 2**30 / 1e9 * part.nominal_memory_bytes + 1


def test_trunks_join_each_switch_to_one_other():
    assert peers("dgx2", "nvswitch8") == {f"gpu{n}": 1 for n in range(8, 16)} | {"nvswitch2": 8}
    assert peers("gb200-nvl36x2", "nvswitch3") == {f"gpu{n}": 1 for n in range(36)} | {"nvswitch21": 36}


def test_the_hopper_pod_gives_each_node_four_links_to_each_box():
    topology = load_system("h100-nvlink-pod").topology
    boxes = Counter()
    for switch in ("nvswitch4", "nvswitch5", "nvswitch6", "nvswitch7"):
        for peer, count in peers("h100-nvlink-pod", switch).items():
            if topology.kind(peer) is Kind.SWITCH:
                boxes[topology.parent[peer].id] += count
    assert boxes == {f"box{n}": 4 for n in range(18)}


def test_the_dgx_gh200_is_untapered():
    found = peers("dgx-gh200", "nvswitch7")
    assert sum(n for peer, n in found.items() if "gpu" in peer) == 24
    assert sum(n for peer, n in found.items() if "switch" in peer) == 24


def test_host_sides():
    pcie = {Family.PCIE}
    assert set(peers("dgx1-v100", "pcie2", pcie)) == {"gpu4", "gpu5", "nic2", "cpu1"}
    assert set(peers("dgx2", "pcie9", pcie)) == {"pcie2", "pcie3", "cpu0"}
    assert set(peers("dgx-a100", "pcie1", pcie)) == {"gpu2", "gpu3", "nic2", "nic3", "cpu0"}
    assert set(peers("dgx-h100", "pcie4", pcie)) == {"gpu4", "nic4", "cpu1"}
    assert set(peers("gb200-nvl72", "cpu3", set(Family))) == {"gpu6", "gpu7", "cpu2", "nic6", "nic7"}
    assert set(peers("gb300-nvl72", "nic5", pcie)) == {"gpu5", "cpu2"}
    assert len(load_system("gb200-nvl72").topology.hosts) == 18  # one operating system a tray


def test_the_rack_has_ten_compute_trays_over_nine_switch_trays_over_eight():
    topology = load_system("gb200-nvl72").topology
    trays = sorted((g for g in topology.groups if g.kind is GroupKind.TRAY), key=lambda g: -g.slot)
    assert [topology.kind(tray.members[0]) for tray in trays] == [Kind.GPU] * 10 + [Kind.SWITCH] * 9 + [Kind.GPU] * 8


@pytest.mark.parametrize("system", IDS)
def test_links_fit_their_ports(system):
    topology = load_system(system).topology
    assert not [name for name in topology.index if used_ports(topology, name) - all_ports(topology, name)]
    assert all(topology.family(link) in families_between(topology, link.a, link.b) for link in topology.links[::7])
    if not system.startswith("pcie"):  # those cards have no bridges fitted
        assert not any(free_ports(topology, gpu).get(Family.NVLINK) for gpu in topology.gpus if len(topology.gpus) > 1)


def test_the_list_counts_gpus_without_building():
    assert len(IDS) == 38
    assert all(system.gpus == len(load_system(system.id).topology.gpus) for system in systems())


def test_what_is_not_a_real_product_or_not_public_says_so():
    status = {system.id: system.about.status for system in systems()}
    assert status["h100-nvlink-pod"] is Status.NEVER_SHIPPED
    assert status["vera-rubin-nvl72"] is Status.SHIPPED
    assert status["dgx-gh200"] is Status.ANNOUNCED
    assert status["ualink-pod"] is Status.WHAT_IF
    for system in systems():
        assert system.about.sources
        assert system.about.assumptions or not any(link.inferred for link in load_system(system.id).topology.links)


def test_every_figure_says_how_sure_it_is():
    for part in catalog().parts.values():
        figures = {"ports": True, "memory": part.memory_bytes, "flops": part.dense_16_bit_flops}
        figures |= {"memory_rate": part.memory_bytes_per_s, "reduction": part.kind is Kind.SWITCH}
        figures |= {"driver_memory": part.marketed_memory_bytes}
        assert {figure for figure, given in figures.items() if given} <= part.citations.keys(), part.name
    for entry in (*catalog().parts.values(), *catalog().link_types.values()):
        for citation in entry.citations.values():
            if citation.confidence in (Confidence.VENDOR, Confidence.MEASURED, Confidence.SECONDARY):
                assert citation.source, entry.name


def test_the_catalog_repeats_no_popular_error():
    parts, types = catalog().parts, catalog().link_types
    assert [types[f"nvlink{n}"].bytes_per_s / 1e9 for n in range(1, 7)] == [20, 25, 25, 25, 50, 50]  # one way
    assert [parts[f"nvswitch-gen{n}"].reduces_in_switch for n in range(1, 5)] == [False, False, True, True]
    assert types["nvlink2-cpu"].coherent and not types["nvlink1"].coherent
    assert (types["pcie5"].bytes_per_s, types["c2c-gb200"].bytes_per_s) == (63e9, 225e9)
    assert 72 * parts["gb200"].dense_8_bit_flops == 360e15  # 720 assumes sparsity


def test_an_unknown_system_suggests_the_nearest():
    with pytest.raises(InputError, match="Did you mean dgx-h100"):
        load_system("DGX_H100")
