import pytest

from nvexplorer.analysis.diagnosis.best_gpus import best_gpus
from nvexplorer.hardware.topology import Link
from tests.engine.machines import wired


def host(*cpu_of_gpu, slow=()):
    links = [
        Link(f"gpu{gpu}", f"cpu{cpu}", "pcie", degraded=(0.1,) if gpu in slow else ())
        for gpu, cpu in enumerate(cpu_of_gpu)
    ]
    return wired([*links, Link("cpu0", "cpu1", "socket", 3)])


@pytest.mark.parametrize(("cpus", "pair"), [((0, 1, 1, 1), ("gpu1", "gpu2")), ((0, 1, 0), ("gpu0", "gpu2"))])
def test_the_best_pair_stays_on_one_socket(cpus, pair):
    assert best_gpus(host(*cpus), 2).gpus == pair


def test_it_stays_on_one_socket_even_with_a_crippled_link_and_says_what_crossing_might_give():
    best = best_gpus(host(1, 0, 0, slow=[1]), 2)
    assert best.gpus == ("gpu1", "gpu2")
    assert best.crossing_bytes_per_s > 5 * best.bytes_per_s  # that link has a tenth of its rate
    assert "two sockets may reach" in best.sentence


def test_it_crosses_sockets_where_one_has_too_few_gpus():
    assert len(best_gpus(host(0, 0, 1, 1), 3).gpus) == 3
