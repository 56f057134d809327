from collections import Counter

import pytest

from nvexplorer import api
from nvexplorer.engine.simulate import simulate
from nvexplorer.engine.traffic import Collective, Job, Traffic
from nvexplorer.hardware.networks import Network
from nvexplorer.hardware.parts import NETWORK, Kind
from nvexplorer.hardware.topology import split_id
from nvexplorer.support.errors import InputError
from tests.hardware.test_cluster import cluster, overfull


def counts(topology):
    """Leaves, spines, cores and cables."""
    tiers = Counter(split_id(name)[0] for name in topology.of_kind(Kind.NETWORK_SWITCH))
    cables = sum(link.count for link in topology.links if topology.family(link) in NETWORK)
    return tiers["leaf"], tiers["spine"], tiers["core"], cables


@pytest.mark.parametrize(
    ("nodes", "network", "ratio", "expected"),
    [
        (32, "tor", 1, (8, 4, 0, 512)),  # 256 NICs, 32 on a leaf, and as many uplinks on 64-port spines
        (32, "tor", 2, (8, 2, 0, 384)),
        (64, "rail-only", 1, (8, 0, 0, 512)),  # with no uplinks, all 64 ports face down
        (128, "rail-only", 1, (32, 16, 0, 2048)),  # each rail: 4 leaves under 2 spines of its own
        (256, "three-tier", 1, (64, 64, 32, 3 * 2048)),
        (256, "three-tier", 2, (64, 32, 16, 2 * 2048)),
        (64, "dragonfly", 1, (16, 0, 0, 512 + 4 * 6 * 5 + 6 * 17)),  # 4 groups of 4: 3 × 5 ports within, 17 beyond
    ],
)
def test_switches_and_cables(nodes, network, ratio, expected):
    assert counts(cluster("dgx-h100", nodes, network=network, oversubscription=ratio)) == expected


def test_top_of_rack_keeps_a_node_on_one_leaf():
    topology = cluster("dgx-h100", 8, network="tor")
    assert {link.a for link in topology.links if link.b == "leaf1"} == {f"nic{n}" for n in range(32, 64)}


@pytest.mark.parametrize("network", Network)
@pytest.mark.parametrize(
    ("system", "nodes"), [("dgx-h100", 2), ("dgx-a100", 27), ("gb200-nvl72", 2), ("dgx1-v100", 45)]
)
def test_every_network_fits_its_ports_and_joins_every_gpu(network, system, nodes):
    topology = cluster(system, nodes, network=network)
    assert not overfull(topology)
    ranks = (
        (*topology.nodes[0], *topology.nodes[-1]) if system == "dgx-h100" else topology.gpus[:: len(topology.nodes[0])]
    )
    job = Job(collective=Collective.ALLTOALL, ranks=ranks)
    assert simulate(topology, Traffic(jobs=(job,), ideal=True)).results[0].time_s > 0


def test_what_cannot_be_built_is_refused():
    with pytest.raises(InputError, match="Choose from: rail, tor"):
        cluster("dgx-h100", 4, network="ring")
    with pytest.raises(InputError, match="Choose from: ndr-switch"):
        cluster("dgx-h100", 4, switch="hdr-switch")


def test_devices_are_named_by_node_and_rail():
    rails, racks = cluster("dgx-h100", 16), cluster("dgx-h100", 16, network="tor")
    assert rails.names(["nic106", "gpu106"]) == "Node 14 rail 2 NIC and GPU 106 (Node 14)"
    assert (rails.name_of("leaf2"), racks.name_of("leaf2")) == ("Leaf 2 (rail 2)", "Leaf 2")


def test_a_node_drawn_without_a_cpu_still_has_a_rail_for_each_nic():
    devices = {"gpu{0..3}": "h100", "nvswitch0": "nvswitch-gen3", "nic{0..3}": "nic-ndr"}
    node = api.build(
        {
            "devices": [{"id": name, "part": part} for name, part in devices.items()],
            "links": [
                {"from": "gpu{0..3}", "to": "nvswitch0", "type": "nvlink4", "count": 8},
                {"from": "gpu{0..3}", "to": "nic{0..3}", "type": "pcie5", "blocks": 4},
            ],
        }
    )
    cluster = api.make_cluster(node, 3, network="rail-only")
    leaf = {link.a: link.b for link in cluster.links if cluster.kind(link.b) is Kind.NETWORK_SWITCH}
    assert [leaf[f"nic{n}"] for n in range(12)] == [leaf[f"nic{n % 4}"] for n in range(12)]
    assert len(set(leaf.values())) == 4
    everyone = api.Traffic(jobs=(api.Job(api.Collective.ALLTOALL, 12 * 10**9),), ideal=True)
    assert api.simulate(cluster, everyone).results[0].time_s == pytest.approx(8 / 50)  # 8 GB leave by each NIC
