from dataclasses import replace

import pytest

from nvexplorer.analysis.diagnosis.best_gpus import best_gpus
from nvexplorer.analysis.diagnosis.findings import diagnose, other_checks
from nvexplorer.document.files.systems import load_system, systems
from nvexplorer.hardware.faults import apply_failure
from nvexplorer.importers.sources import open_data
from nvexplorer.support.errors import InputError
from tests.importers.printers import fixture, listing, matrix, table


def failed(system, *faults):
    document = load_system(system)
    for fault in faults:
        document = replace(document, topology=apply_failure(document.topology, fault))
    return document


def pasted(document, order=None, gpu_model=None):
    return open_data(matrix(document.topology, order), gpu_model)


@pytest.mark.parametrize("system", [system.id for system in systems()])
def test_a_built_in_system_is_healthy(system):
    assert diagnose(load_system(system)) == ()


def test_a_link_missing_from_a_renumbered_cube_mesh_is_found_and_costs_one_ring_in_six():
    # GPUs 0 and 1 of the built-in numbering are now called 3 and 6.
    (finding,) = diagnose(pasted(failed("dgx1-v100", "gpu0:gpu1"), [5, 2, 7, 0, 3, 6, 1, 4]))
    assert finding.missing == (("gpu3", "gpu6"),)
    assert "DGX-1 V100" in finding.text
    assert finding.cost.loss == pytest.approx(1 / 6, abs=0.02)


def test_half_a_cube_mesh_and_an_unknown_mesh_are_not_faulty():
    assert diagnose(open_data(table("X NV2 NV2 NV2", "NV2 X NV2 NV2", "NV2 NV2 X NV2", "NV2 NV2 NV2 X"))) == ()
    assert diagnose(open_data(table("X NV1 NV1 NV2", "NV1 X NV2 NV1", "NV1 NV2 X NV2", "NV2 NV1 NV2 X"))) == ()


@pytest.mark.parametrize(("system", "ports"), [("hgx-b200", 18), ("hgx-a100-4", 12), ("dgx1-v100", 6)])
def test_a_gpu_off_the_fabric_is_one_finding_whether_pasted_or_edited(system, ports):
    edited = failed(system, "gpu2:nvlink")
    for document in (edited, pasted(edited, gpu_model=edited.topology.device("gpu0").part)):
        findings = diagnose(document)
        assert [finding.devices for finding in findings] == [("gpu2",)]
        assert f"0 of its {ports} NVLink links" in findings[0].text
        assert findings[0].cost.loss > 0.5
        assert other_checks(document.topology, findings) == ()


def test_a_lone_gpu_in_part_of_a_mesh_is_not_condemned():
    assert diagnose(pasted(load_system("dgx1-v100"), [0, 1, 2, 7])) == ()
    finding = diagnose(pasted(load_system("dgx1-v100"), [0, 1, 2, 7], "v100"))[0]
    assert (finding.devices, "GPUs that are not shown" in finding.text) == (("gpu3",), True)


def test_each_of_two_equal_faults_is_priced_alone():
    findings = diagnose(failed("dgx-a100", "gpu1:nvswitch0:2", "gpu6:nvswitch0"))
    assert [finding.devices for finding in findings] == [("gpu1",), ("gpu6",)]
    assert [finding.cost.loss for finding in findings] == pytest.approx([2 / 12, 1 / 12], abs=0.02)


def test_a_deleted_link_and_a_dead_switch_are_found():
    document = load_system("dgx-a100")
    links = tuple(link for link in document.topology.links if (link.a, link.b) != ("gpu4", "nvswitch2"))
    (deleted,) = diagnose(replace(document, topology=replace(document.topology, links=links)))
    (dead,) = diagnose(failed("dgx-a100", "nvswitch2"))
    assert (deleted.missing, dead.devices) == ((("gpu4", "nvswitch2"),), ("nvswitch2",))
    assert (deleted.cost.loss, dead.cost.loss) == pytest.approx((1 / 6, 1 / 6), abs=0.02)


def test_a_lost_link_to_a_power_cpu_halves_copies_from_it():
    (finding,) = diagnose(failed("ibm-ac922", "gpu0:cpu0"))
    assert finding.cost.loss == pytest.approx(1 / 2, abs=0.01)


def test_a_bridge_short_of_a_link_is_a_fault_only_once_the_gpu_is_named():
    unnamed = open_data(table("X NV3", "NV3 X"))
    assert diagnose(unnamed) == ()
    assert any("just 3 links" in guess.sentence for guess in unnamed.assumptions)
    (finding,) = diagnose(open_data(table("X NV3", "NV3 X"), "rtx3090"))
    assert "3 of 4 links up between them: 42.2 of 56.2 GB/s" in finding.text  # 14.0625 each
    assert finding.cost.loss == pytest.approx(1 / 4, abs=0.02)


def test_an_unbridged_pair_is_found():
    (unbridged,) = diagnose(open_data(fixture("bridges.txt")))
    assert unbridged.missing == (("gpu2", "gpu3"),)
    assert unbridged.cost.loss > 0.8  # PCIe 4 has 31.5 GB/s, the bridge 300


def test_a_gpu_far_from_a_nic_is_a_finding_only_where_that_costs_something():
    document = open_data(fixture("dump.xml"))
    choked = replace(document, topology=apply_failure(document.topology, "cpu0:cpu1:10%"))
    free, (far,) = ([each for each in diagnose(d) if "far from any NIC" in each.text] for d in (document, choked))
    assert (free, far.devices, "between sockets" in far.text) == ([], ("gpu3",), True)
    assert far.cost.loss > 0.3


def test_a_narrow_pcie_link_is_marked_and_costs_its_lanes():
    document = open_data(fixture("dump.xml"))
    (narrow,) = diagnose(document)
    assert [document.topology.links[index].type for index in narrow.links] == ["pcie4-x4"]
    assert narrow.cost.loss == pytest.approx(12 / 16, abs=0.01)


def test_a_virtual_machines_switches_point_to_acs():
    text = fixture("dump.xml").replace('"16.0 GT/s PCIe" link_width="16"', '"2.5 GT/s PCIe" link_width="1"', 1)
    assert any("0.25 GB/s" in finding.text and "ACS" in finding.text for finding in diagnose(open_data(text)))


def test_inactive_ports_are_named_without_any_wiring():
    text = listing("Tesla V100-SXM2-16GB", 8, 6, "25.781", {(5, 0): "<inactive>", (5, 4): "<inactive>"})
    (finding,) = diagnose(open_data(text))
    assert finding.text.startswith("GPU 5 has 4 of 6 links up (links 0 and 4 are inactive): 100 of 150 GB/s")
    assert finding.cost is None


def test_a_board_with_no_link_at_all_points_to_fabric_manager():
    (finding,) = diagnose(open_data(table("X NODE", "NODE X"), "h100"))
    assert "nvidia-fabricmanager" in finding.text
    assert finding.cost.loss > 0.75  # 63 GB/s of PCIe against 450


@pytest.mark.parametrize(
    ("document", "count", "devices"),
    [
        (load_system("dgx1-v100"), 2, {"0,3", "0,4", "1,2", "1,5", "2,3", "4,7", "5,6", "6,7"}),  # the doubled edges
        (failed("dgx-h100", "gpu2:nvlink"), 7, {"0,1,3,4,5,6,7"}),
        (failed("dgx2", "gpu0", "gpu1:nvswitch0"), 14, {"2,3,4,5,6,7,8,9,10,11,12,13,14,15"}),
        (failed("bridged-a100", "gpu0:gpu1:6"), 2, {"2,3"}),
        (failed("pcie4-8", "gpu0:pcie0:50%"), 1, {"1"}),
        (open_data(fixture("dump.xml")), 3, {"1,2,3"}),
    ],
)
def test_the_best_gpus_avoid_weak_links(document, count, devices):
    order, _, visible = best_gpus(document.topology, count).environment.partition(" CUDA_VISIBLE_DEVICES=")
    assert (order, visible in devices) == ("CUDA_DEVICE_ORDER=PCI_BUS_ID", True), visible


def test_the_best_pair_of_a_cube_mesh_has_twice_the_links_of_the_first():
    best = best_gpus(load_system("dgx1-v100").topology, 2)
    assert best.bytes_per_s / best.first_bytes_per_s == pytest.approx(2, rel=0.05)


def test_amd_gpus_are_chosen_by_their_own_variable_and_too_many_are_refused():
    assert best_gpus(load_system("mi300x").topology, 2).environment == "HIP_VISIBLE_DEVICES=0,1"
    with pytest.raises(InputError, match="Cannot choose 5 of the 4 working GPUs"):
        best_gpus(load_system("gb200-nvl72").topology, 5)


def test_a_host_link_that_is_down_is_not_called_narrow():
    document = load_system("bridged-a100")
    (finding,) = diagnose(replace(document, topology=apply_failure(document.topology, "gpu3:cpu1")))
    assert finding.text.startswith("GPU 3 has lost its link to the host.")
