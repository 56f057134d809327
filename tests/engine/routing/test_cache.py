import gc
import weakref

from nvexplorer.api import Algorithm, Job, Traffic, route_between, simulate, steps_of
from nvexplorer.engine.routing.cache import route_cache_of
from nvexplorer.hardware.cluster import make_cluster
from nvexplorer.support.collector import collector_paused
from tests.engine.machines import copy_of


def test_the_engine_keeps_neither_a_topology_nor_its_routes_alive():
    topology, traffic = copy_of("dgx1-v100"), Traffic(jobs=(Job(algorithm=Algorithm.RING), Job()))
    outcome = simulate(topology, traffic)
    steps_of(topology, outcome.results[0], traffic)
    route_between(topology, "gpu0", "gpu5")
    assert route_cache_of(topology) is route_cache_of(topology)
    references = weakref.ref(topology), weakref.ref(route_cache_of(topology))
    del topology
    gc.collect()
    assert [reference() for reference in references] == [None, None]
    assert outcome.timeline.only(gpu="gpu0").total_bytes.any()  # an outcome needs neither


def test_a_clusters_routes_are_freed_without_the_cycle_collector():
    with collector_paused():
        topology = make_cluster(copy_of("dgx-h100"), 6)
        simulate(topology, Traffic(jobs=(Job(),)))
        cache = route_cache_of(topology)
        references = [weakref.ref(each) for each in (cache, cache.legs, cache.resources)]
        del topology, cache
        assert [reference() for reference in references] == [None] * 3


def test_an_undo_history_of_topologies_does_not_keep_all_their_routes():
    history = [copy_of("dgx-h100") for _ in range(12)]
    caches = [weakref.ref(route_cache_of(topology)) for topology in history]
    gc.collect()
    assert [cache() is not None for cache in caches] == [False] * 4 + [True] * 8
