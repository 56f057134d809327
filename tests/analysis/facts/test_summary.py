import pytest

from nvexplorer.analysis.facts.summary import FabricKind, coherent_regions, fact_rows, facts
from nvexplorer.document.files.systems import load_system, systems
from nvexplorer.hardware.catalog import assemble
from nvexplorer.hardware.faults import apply_failure
from nvexplorer.hardware.topology import Device, Topology

# Fabric, NVLinks and GB/s per GPU, GPUs in the domain, hops, and the bisection as links × GB/s.
EXPECTED = {
    "dgx1-p100": ("mesh", 4, 80, 8, 1, 4 * 20),
    "dgx1-v100": ("mesh", 6, 150, 8, 1, 6 * 25),
    "hgx-a100-4": ("mesh", 12, 300, 4, 0, 4 * 4 * 25),
    "mi300x": ("mesh", 0, 448, 8, 0, 4 * 4 * 64),
    "ibm-ac922": ("mesh", 6, 150, 3, 0, 2 * 2 * 25),  # a CPU relays nothing, but its links are NVLinks
    "ibm-minsky": ("bridged", 4, 80, 2, 0, 2 * 20),
    "rtx3090-pair": ("bridged", 4, 56.25, 2, 0, 4 * 14.0625),
    "pcie5-8": ("pcie", 0, 0, 1, 0, 0),
    "gh200": ("single", 0, 0, 1, 0, 0),
    "dgx2": ("switched", 6, 150, 16, 2, 48 * 25),
    "dgx-h100": ("switched", 18, 450, 8, 1, 4 * 18 * 25),
    "gb200-nvl72": ("switched", 18, 900, 72, 1, 36 * 18 * 50),
    "gb200-nvl36x2": ("switched", 18, 900, 72, 2, 648 * 50),
    "ualink-pod": ("switched", 0, 800, 64, 1, 32 * 8 * 100),
    "h100-nvlink-pod": ("switched", 18, 450, 256, 3, 16 * 72 * 25),  # the uplinks of half the nodes
    "dgx-gh200": ("switched", 18, 450, 256, 3, 128 * 18 * 25),
    "h100-superpod": ("switched", 18, 450, 8, 1, 4 * 18 * 25),
}


def topology(system):
    return load_system(system).topology


@pytest.mark.parametrize("system", EXPECTED)
def test_figures_follow_from_the_wiring(system):
    known = facts(topology(system))
    (nvlinks,), (bytes_per_s,) = set(known.nvlinks_per_gpu), set(known.gpu_bytes_per_s)
    domain = (known.domain_gpus, known.domain_hops, known.bisection_bytes_per_s / 1e9)
    assert (known.fabric, nvlinks, bytes_per_s / 1e9, *domain) == EXPECTED[system]


def test_the_card_of_a_rack():
    card = dict(fact_rows(topology("gb200-nvl72")))
    assert card["Bandwidth per GPU"] == "900 GB/s each way"
    assert card[""] == "1,800 GB/s both ways"
    assert card["Domain aggregate"] == "64.8 TB/s each way"
    assert card["Domain memory"] == "13.4 TB"  # 72 × 186 GB
    assert card["Coherent memory"].startswith("17.3 TB")  # 36 × 480 GB


def test_nvlink_against_memory_and_pcie():
    known = facts(topology("dgx-h100"))
    assert known.nvlink_to_hbm == pytest.approx(900 / 3350)
    assert known.nvlink_to_pcie == pytest.approx(450 / 63)


@pytest.mark.parametrize("system", [system.id for system in systems() if system.gpus <= 72])
def test_cards_are_short_and_every_rate_says_its_direction(system):
    for label, value in fact_rows(topology(system)):
        assert len(label) <= 17 and len(value) <= 26
        assert "B/s" not in value or value.endswith(("each way", "both ways"))


def test_faults_count_for_nothing():
    known = facts(apply_failure(topology("dgx1-v100"), "gpu0:gpu3"))
    assert known.nvlinks_per_gpu == (5, 6, 6, 5, 6, 6, 6, 6)
    assert facts(apply_failure(topology("dgx-h100"), "gpu2:nvlink")).domain_gpus == 7


def test_of_equal_domains_the_weakest_is_described():
    known = facts(apply_failure(topology("bridged-a100"), "gpu2:gpu3:4"))
    assert (known.domain, known.bisection_bytes_per_s) == (("gpu2", "gpu3"), 8 * 25e9)


def test_ports_that_lead_somewhere_unknown_still_count():
    known = facts(assemble([Device(f"gpu{n}", "v100", loose_ports=(1.0, 0.5, 0.0)) for n in range(2)], []))
    assert (known.fabric, known.nvlinks_per_gpu, known.gpu_bytes_per_s) == (
        FabricKind.UNKNOWN,
        (2, 2),
        (37.5e9, 37.5e9),
    )


def test_coherence_came_with_power9_and_does_not_pass_between_gpus():
    assert coherent_regions(topology("ibm-minsky")) == coherent_regions(topology("dgx-h100")) == ()
    assert coherent_regions(topology("ibm-ac922"))[1] == ("cpu1", "gpu3", "gpu4", "gpu5")
    assert coherent_regions(topology("gh200-quad"))[2] == ("cpu2", "gpu2")


def test_a_blank_canvas_has_a_card():
    assert fact_rows(Topology({}, {})) == [("GPUs", "none")]
