import numpy as np
import pytest

from nvexplorer.document import edits
from nvexplorer.document.files.systems import load_system
from nvexplorer.engine.algorithms.ring_weaving import woven
from nvexplorer.engine.simulate import simulate
from nvexplorer.engine.traffic import Algorithm, Collective, Job, Traffic
from nvexplorer.hardware.faults import apply_failure
from nvexplorer.hardware.grids import torus_pairs


def ideal(topology, **job):
    return simulate(topology, Traffic(jobs=(Job(**job),), ideal=True)).results[0]


@pytest.mark.parametrize("shape", [(4, 4), (5, 3), (8, 8), (16, 8), (3, 3, 3), (8, 4, 4), (2,) * 6])
def test_the_rings_of_a_torus_use_each_link_once_each_way(shape):
    count = int(np.prod(shape))
    linked, used = np.zeros((count, count), bool), np.zeros((count, count), int)
    for a, b in torus_pairs(shape):
        linked[a, b] = linked[b, a] = True
    for cycle in woven(linked):
        assert sorted(cycle) == list(range(count))
        used[cycle, np.roll(cycle, -1)] += 1
    assert (used == linked).all()


def test_a_tpu_cube_runs_six_rings_and_forwards_an_all_to_all():
    cube = load_system("tpu-v4-cube").topology
    rings = ideal(cube, algorithm=Algorithm.RING)
    assert (len(rings.rings), rings.busbw_bytes_per_s) == (6, pytest.approx(6 * 45e9))
    assert "wiring's bound" in rings.why_detail[-1]
    # A chip's 64 blocks go three hops on average, over six links.
    assert ideal(cube, collective=Collective.ALLTOALL).busbw_bytes_per_s == pytest.approx(63 / 64 * 6 * 45e9 / 3)


def test_rings_that_were_only_sampled_are_not_called_the_bound():
    result = ideal(apply_failure(load_system("tpu-v4-cube").topology, "gpu0:gpu1"), algorithm=Algorithm.RING)
    assert 4 * 45e9 * 0.999 <= result.busbw_bytes_per_s < 5 * 45e9
    assert "better ones may exist" in result.why_detail[-1]
    assert "bound" not in " ".join([result.why, *result.why_detail])


def test_a_cube_with_a_chip_down_keeps_most_of_its_rings():
    result = ideal(apply_failure(load_system("tpu-v4-cube").topology, "gpu5"), algorithm=Algorithm.RING)
    assert all(sorted(ring) == sorted(result.job.ranks) for ring in result.rings) and len(result.job.ranks) == 63
    assert 4 * 45e9 <= result.busbw_bytes_per_s <= 5 * 45e9  # the chip's neighbours have five links left


def test_gaudi_cards_are_their_own_nics():
    cluster = edits.make_cluster(load_system("gaudi3"), 2).topology
    assert not any(name.startswith("nic") for name in cluster.index)
    # Half of what a card sends leaves its node, on three ports of 25 GB/s.
    assert ideal(cluster, collective=Collective.ALLTOALL).algbw_bytes_per_s == pytest.approx(2 * 75e9)
