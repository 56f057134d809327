"""The table of algorithms: all that the rest of the program needs to know about each.

To add one, write a module that builds its `Schedule`, name it in `traffic.Algorithm`, and give it a row here. The
window, the command line and the charts then offer it.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from nvexplorer.engine.algorithms.communicator import Communicator
from nvexplorer.engine.algorithms.direct import direct
from nvexplorer.engine.algorithms.halving import halving_doubling
from nvexplorer.engine.algorithms.hierarchical import hierarchical
from nvexplorer.engine.algorithms.nvls import in_switch, obstacle
from nvexplorer.engine.algorithms.ring import ring
from nvexplorer.engine.algorithms.schedule import Schedule
from nvexplorer.engine.algorithms.tree import tree
from nvexplorer.engine.traffic import Algorithm, Collective, Job

_ALL_REDUCE = frozenset({Collective.ALL_REDUCE})
_ALL_REDUCE_AND_HALVES = _ALL_REDUCE | {Collective.ALL_GATHER, Collective.REDUCE_SCATTER}
_RING_COLLECTIVES = _ALL_REDUCE_AND_HALVES | {Collective.BROADCAST, Collective.REDUCE}


def _never(_comm: Communicator, _collective: Collective) -> bool:
    return False


def _always(_comm: Communicator, _collective: Collective) -> bool:
    return True


def _nvls_in_one_node(comm: Communicator, _collective: Collective) -> bool:
    """NCCL rates NVLS by its heads, one a GPU, so on four GPUs or fewer it stays on the ring (src/graph/tuning.cc)."""
    return len(comm.nodes) == 1 and comm.size > 4


def _nvls_across_nodes(comm: Communicator, collective: Collective) -> bool:
    return len(comm.nodes) > 1 and not obstacle(comm, collective)


@dataclass(frozen=True)
class AlgorithmSpec:
    """One row. The defaults describe an algorithm that NCCL does not have."""

    build: Callable[[Communicator, Job], Schedule]  # raises `InputError` if these ranks cannot run it
    collectives: frozenset[Collective]
    in_nccl: frozenset[Collective] = frozenset()  # for the others, a caveat says that nothing was measured
    auto_tries: Callable[[Communicator, Collective], bool] = _never  # auto predicts NCCL, so only where NCCL would
    all_pairs: frozenset[Collective] = frozenset()  # those for which every rank sends to every other at once
    point_to_point: bool = False  # made of NCCL's sends and receives, which get few channels and no LL128
    tree_shaped: bool = False  # a GPU adds on the way up while it forwards on the way down, which caps its rate
    textbook: bool = False  # NCCL has nothing like it, which every result and menu says
    gpu_limit: str = "how fast a GPU can add and forward"  # follows "Limited by" when the links are not the limit


# When two are equally fast, auto takes the earlier.
ALGORITHMS: Mapping[Algorithm, AlgorithmSpec] = {
    Algorithm.RING: AlgorithmSpec(
        ring,
        _RING_COLLECTIVES,
        in_nccl=_RING_COLLECTIVES,
        auto_tries=_always,
        gpu_limit="the rate of the channels that NCCL runs",
    ),
    Algorithm.TREE: AlgorithmSpec(
        tree,
        _ALL_REDUCE,
        in_nccl=_ALL_REDUCE,
        auto_tries=_always,
        tree_shaped=True,
        gpu_limit="how fast the channels of a tree can add and forward",
    ),
    Algorithm.NVLS: AlgorithmSpec(
        in_switch,
        _ALL_REDUCE_AND_HALVES,
        in_nccl=_ALL_REDUCE_AND_HALVES,
        auto_tries=_nvls_in_one_node,
    ),
    # Where the switches can add, its schedule is NCCL's NVLSTree, and counts as NCCL's like any in-switch one.
    Algorithm.HIERARCHICAL: AlgorithmSpec(hierarchical, _ALL_REDUCE_AND_HALVES, auto_tries=_nvls_across_nodes),
    Algorithm.DIRECT: AlgorithmSpec(
        direct,
        frozenset(Collective),
        in_nccl=frozenset({Collective.ALLTOALL, Collective.SENDRECV, Collective.GATHER, Collective.SCATTER}),
        auto_tries=lambda _, collective: collective not in _RING_COLLECTIVES,
        all_pairs=_ALL_REDUCE_AND_HALVES | {Collective.ALLTOALL},
        point_to_point=True,
        gpu_limit="the few channels that NCCL gives each send",
    ),
    Algorithm.HALVING_DOUBLING: AlgorithmSpec(halving_doubling, _ALL_REDUCE_AND_HALVES, textbook=True),
}


def algorithms_for(collective: Collective) -> tuple[Algorithm, ...]:
    """What a job may ask for, `AUTO` first. Whether one can run also depends on the machine."""
    return Algorithm.AUTO, *(algorithm for algorithm, spec in ALGORITHMS.items() if collective in spec.collectives)


def offered_as(algorithm: Algorithm) -> str:
    """Its name wherever one chooses or compares algorithms."""
    is_textbook = algorithm in ALGORITHMS and ALGORITHMS[algorithm].textbook
    return f"{algorithm.label} (not in NCCL)" if is_textbook else algorithm.label
