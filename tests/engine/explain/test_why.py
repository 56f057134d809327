"""The one line that says why, and its detail."""

import pytest

from nvexplorer.api import Algorithm, Collective
from nvexplorer.document.files.systems import systems
from nvexplorer.hardware.faults import fail_device
from tests.engine.machines import gpus, ideal, realistic, system


def blamed(topology, result):
    return {frozenset((topology.links[index].a, topology.links[index].b)) for index in result.limiting_links}


@pytest.mark.parametrize(
    ("name", "fault", "line"),
    [
        ("dgx-h100", "gpu3:nvswitch0:2", "GPU 3 has 16 of 18 links, and the others wait for it."),
        ("dgx-h100", "gpu3:nvswitch0:50%", "GPU 3 has 1 link running at 50 %, and the others wait for it."),
        ("dgx-h100", "gpu3:nvlink", "GPU 3 has no NVLink left, and the others wait for it."),
        ("gb200-nvl72", "nvswitch0", "NVSwitch 0 is down, so all 72 GPUs have 17 of 18 links."),
        ("gb200-nvl72", "gpu50:nvswitch0", "GPU 50 has 17 of 18 links, and the others wait for it."),  # owns no slice
        ("dgx1-p100", "gpu0:gpu1", "GPU 0 and GPU 1 have 3 of 4 links, and the others wait for them."),
        (
            "ibm-minsky",
            "cpu0:cpu1:25%",
            "The POWER8 socket link between CPU 0 and CPU 1 runs at 25 %, and sets the pace.",
        ),
    ],
)
def test_a_fault_that_sets_the_pace_is_named(name, fault, line):
    assert realistic(system(name, fault)).why == line


def test_of_two_faults_the_worse_is_named():
    assert realistic(system("dgx-h100", "gpu3:nvswitch0", "gpu5:nvswitch1:4")).why.startswith("GPU 5 has 14 of 18")


@pytest.mark.parametrize(
    ("fault", "name"),
    [
        ("nic3", "Node 1 rail 3 NIC"),
        ("leaf3", "Leaf 3 (rail 3)"),
        ("nic3:pcie3", "The link between Node 1 rail 3 NIC and PCIe switch 3 (Node 1)"),
    ],
)
def test_a_lost_rail_is_lost_to_every_node(fault, name):
    result = ideal(system("dgx-h100", fault, nodes=4), algorithm=Algorithm.RING)
    assert result.why == f"{name} is down, so every node uses only 7 NICs."


def test_a_lost_nic_is_blamed_only_where_its_neighbours_are_the_fullest():
    topology = system("dgx-h100", "nic3", nodes=4)
    assert ideal(topology, Collective.ALLTOALL).why == "Node 1 rail 3 NIC is down, so other network links carry more."
    assert "NIC 3" not in ideal(topology, Collective.SENDRECV).why


@pytest.mark.parametrize("nic", range(3, 32, 8))
def test_a_slow_cable_is_blamed_only_if_it_costs_time(nic):
    healthy, slow = (
        ideal(system("dgx-h100", *faults, nodes=4), algorithm=Algorithm.HIERARCHICAL)
        for faults in ([], [f"nic{nic}:leaf3:50%"])
    )
    assert (f"Node {nic // 8 + 1} rail 3 NIC and Leaf 3 (rail 3) runs at 50 %" in slow.why) == (
        slow.time_s > 1.001 * healthy.time_s
    )


def test_links_that_lead_to_one_gpu_are_added_up():
    assert (
        "18 NVLink 4 links into GPU 0 set the pace, at 450 GB/s in all"
        in ideal(system("dgx-h100"), Collective.GATHER).why
    )


def test_a_fault_that_does_not_matter_is_not_blamed():
    copy = ideal(system("dgx1-p100", "gpu0:gpu1"), Collective.COPY, ranks=gpus(0, 2))
    assert copy.why == "The NVLink 1 link from GPU 0 to GPU 2 sets the pace, at 20 GB/s."
    elsewhere = ideal(system("dgx-h100", "nic27", nodes=4), algorithm=Algorithm.RING, ranks=gpus(*range(16)))
    assert elsewhere.why == "The network sets the pace, at 50 GB/s per NIC, against 450 GB/s per GPU inside a node."


@pytest.mark.parametrize(
    ("name", "ranks", "line"),
    [
        ("dgx1-p100", (0, 1, 2, 3, 7), "GPU 7 has only 1 link to the job's other GPUs, which wait for it."),
        ("dgx1-p100", range(6), "GPU 4 and GPU 5 have only 2 links each to the job's other GPUs, which wait for them."),
        ("dgx1-p100", (0, 5), "GPU 0 and GPU 5 have no direct link to each other, so their bytes cross the host."),
        ("mi300x", (0, 1), "With no switch, each GPU reaches the job's others on only 1 of its 7 links."),
        ("dgx1-p100", range(8), "NVLink sets the pace: each GPU has 80 GB/s each way."),
        ("dgx-a100", (0, 1, 2, 3, 7), "NVLink sets the pace: each GPU has 300 GB/s each way."),
        ("mi300x", range(8), "xGMI sets the pace: each GPU has 448 GB/s each way."),
    ],
)
def test_the_gpus_that_a_mesh_joins_worst_are_named(name, ranks, line):
    assert ideal(system(name), algorithm=Algorithm.RING, ranks=gpus(*ranks)).why == line


def test_only_the_links_of_the_named_gpu_are_highlighted():
    topology = system("dgx1-p100")
    pairs = blamed(topology, ideal(topology, algorithm=Algorithm.RING, ranks=gpus(0, 1, 2, 3, 7)))
    assert frozenset(gpus(3, 7)) in pairs and all("gpu7" in pair for pair in pairs)


def test_a_healthy_rack_does_not_sound_broken():
    result = realistic(system("gb200-nvl72"))
    assert not any(character.isdigit() for character in result.why)
    assert "links of 32 GPUs, which own the slices of the sum" in result.why_detail[0]
    assert "%" not in " ".join(result.why_detail)


@pytest.mark.parametrize("name", [each.id for each in systems() if 1 < each.gpus <= 8])
def test_the_line_is_one_short_sentence(name):
    for collective in (Collective.ALL_REDUCE, Collective.ALLTOALL):
        result = realistic(system(name), collective)
        assert len(result.why) <= 130 and ". " not in result.why and result.why.endswith(".")
        assert result.why_detail


def test_gpus_left_unequal_by_a_chip_that_is_down_are_given_as_a_range():
    topology = fail_device(system("tpu-v4-cube"), "gpu0")  # its six neighbours keep five links of 45 GB/s
    assert realistic(topology).why == "ICI sets the pace: the GPUs have 225–270 GB/s each way."
