"""Finds the rings that the GPUs of one node run, falling back to worse paths only when it must."""

from collections.abc import Hashable
from itertools import permutations
from typing import NamedTuple

import numpy as np

from nvexplorer.engine.algorithms.ring_packing import cycles_in, pack
from nvexplorer.engine.algorithms.ring_weaving import woven
from nvexplorer.engine.routing.router import PathKind, Router, Routes
from nvexplorer.engine.solver.sparse import Sparse, distinct, maxima
from nvexplorer.engine.solver.symmetry import bundled
from nvexplorer.hardware.parts import Kind
from nvexplorer.support.arrays import Flags, Floats, Ints
from nvexplorer.support.progress import report

_EXHAUSTIVE_GPUS = 8
_FULL = 1e-6
_PENALTY_PER_KIND, _NO_PATH_PENALTY = 4.0, 1e12
_MAX_PACKED_GPUS = {PathKind.NVL: 128, PathKind.NVB: 32}  # a larger mesh gets one ring
_MOST_MISSING = 1 / 8  # of a torus, for its rings to be kept
_WEAVES = 6


class LocalRing(NamedTuple):
    order: Ints  # indices into the GPUs given
    share: float  # of the data
    sampled: bool = False  # the search did not try every ring, so better ones may exist


def local_rings(router: Router, gpus: Ints) -> list[LocalRing]:
    if len(gpus) <= 2:
        return [LocalRing(np.arange(len(gpus)), 1.0)]
    if (order := _switched_order(router, gpus)) is not None:
        return [LocalRing(order, 1.0)]
    key = ("rings", router.options.peer_access, _signature(router, gpus))
    rings: list[LocalRing] | None = router.cache.memo.get(key)
    if rings is None:
        rings = _packed(router, gpus, PathKind.NVL) or _round_gaps(router, gpus) or _packed(router, gpus, PathKind.NVB)
        rings = rings or [LocalRing(_best_order(router, gpus), 1.0, len(gpus) > _EXHAUSTIVE_GPUS)]
        router.cache.memo[key] = rings
    return rings


def _switched_order(router: Router, gpus: Ints) -> Ints | None:
    """On switches one ring fills every link. It visits each board or rack once, to spare the trunks."""
    graph, device_count = router.cache.scale_up, len(router.resources.kinds)
    if not router.options.peer_access or router.resources.forwarding[gpus].any():
        return None
    if len(set(map(graph.class_of, gpus.tolist()))) == 1:  # all on the same switches, as in most nodes of a cluster
        return (
            np.arange(len(gpus)) if max(graph.attachment(int(gpus[0])), default=device_count) < device_count else None
        )
    boards: list[tuple[set[int], list[int]]] = []
    for index, gpu in enumerate(gpus.tolist()):
        switches = set(graph.attachment(gpu))
        if not switches or max(switches) >= device_count:
            return None
        board = next((board for board in boards if board[0] & switches), None)
        if board is None:
            boards.append(board := (switches, []))
        board[0].update(switches)
        board[1].append(index)
    order = np.concatenate([_faulty_apart(router, gpus, members) for _, members in boards])
    pairs = zip(gpus[order].tolist(), np.roll(gpus[order], -1).tolist(), strict=True)
    return order if all(graph.crossing(*pair) for pair in pairs) else None


def _faulty_apart(router: Router, gpus: Ints, members: list[int]) -> list[int]:
    """Put healthy GPUs between those that have lost links, since an edge between two of those suffers both losses."""
    rates = {index: sum(router.cache.scale_up.attachment(int(gpus[index])).values()) for index in members}
    best = max(rates.values())
    faulty = [index for index in members if rates[index] < best]
    if len(faulty) < 2:
        return members
    order = [index for index in members if rates[index] == best]
    for number, index in enumerate(faulty):
        order.insert(2 * number + 1, index)
    return order


def _signature(router: Router, gpus: Ints) -> Hashable:
    """Equal for nodes that are wired alike, so that a cluster is searched once, not once for each node."""
    resources = router.resources
    devices = gpus.tolist()
    numbers = {device: number for number, device in enumerate(devices)}
    wires: list[tuple[int, int, float] | Kind] = []
    for device in devices:
        wires.append(resources.kinds[device])
        for _, target, bytes_per_s in resources.lanes_in_node[device]:
            if target not in numbers:
                numbers[target] = len(devices)
                devices.append(target)
            wires.append((numbers[device], numbers[target], bytes_per_s))
    return len(gpus), tuple(wires)


def all_pairs(router: Router, gpus: Ints, worst: PathKind, only: Flags | None = None) -> tuple[Ints, Sparse]:
    """The path kind of each pair, as a matrix; and for each pair, how long one byte keeps each resource busy.

    GPUs that forward reach all others. Rings fill their links only by keeping to neighbours, so NVL means just those.
    """
    count, resources = len(gpus), router.resources
    wanted = ~np.eye(count, dtype=bool) if only is None else only
    if only is None and worst is PathKind.NVL and resources.forwarding[gpus].all():
        neighbours = [[target for _, target, _ in resources.lanes_in_node[gpu]] for gpu in gpus.tolist()]
        wanted = np.array([np.isin(gpus, targets) for targets in neighbours])
    pairs = np.flatnonzero(wanted)
    routes: Routes = router.search(gpus[pairs // count], gpus[pairs % count], worst)
    kinds = np.full(count * count, PathKind.DIS, np.intp)
    kinds[pairs] = routes.kinds
    usable = routes.kinds <= worst
    legs, leg_indices = distinct(routes.legs[usable].ravel())
    rows = np.repeat(pairs[usable], routes.legs.shape[1])
    capacity = router.resources.planned_bytes_per_s
    by_leg = Sparse(rows, leg_indices, np.ones(len(rows)), (count * count, len(legs)))
    usage = bundled((by_leg @ router.cache.legs.matrix(legs, len(capacity))).merged(), capacity)
    used, columns = distinct(usage.columns)
    busy = Sparse(usage.rows, columns, usage.values / capacity[usage.columns], (count * count, len(used)))
    return kinds.reshape(count, count), busy


def _cycle_loads(cycles: Ints, busy: Sparse) -> Floats:
    cycle_count, count = cycles.shape
    edges = (cycles * count + np.roll(cycles, -1, axis=1)).ravel()
    by_edge = Sparse(np.repeat(np.arange(cycle_count), count), edges, np.ones(len(edges)), (cycle_count, count * count))
    return (by_edge @ busy).dense()


def _packed(router: Router, gpus: Ints, worst: PathKind) -> list[LocalRing]:
    """The best set of rings over paths no worse than `worst`, or none if there is no such ring."""
    count = len(gpus)
    one_domain = len(set(router.resources.domain_of[gpus].tolist())) == 1
    if not (router.options.peer_access and one_domain) or count > _MAX_PACKED_GPUS[worst]:
        return []
    kinds, busy = all_pairs(router, gpus, worst)
    slowest = maxima(busy.rows, busy.values, count * count).reshape(count, count)
    rates = np.divide(1, slowest, out=np.zeros_like(slowest), where=slowest > 0)
    cycles, sampled = cycles_in(rates)
    if not len(cycles):
        return []
    cycles = cycles[np.argsort(kinds[cycles, np.roll(cycles, -1, axis=1)].sum(axis=1), kind="stable")]
    chosen, ring_rates = pack(_cycle_loads(cycles, busy), float(rates[rates > 0].min()))
    total = ring_rates.sum()
    sampled = sampled and bool(total < rates.sum(axis=1).min() * (1 - _FULL))  # none beat rings that fill a GPU's links
    return [LocalRing(cycles[c], float(rate / total), sampled) for c, rate in zip(chosen, ring_rates, strict=True)]


def _round_gaps(router: Router, gpus: Ints) -> list[LocalRing]:
    """The rings of a whole torus, with its missing chips left out. Their neighbours forward across each gap.

    A torus with even sides is a chessboard, so with one chip less it has no ring of neighbours alone.
    """
    resources, count = router.resources, len(gpus)
    one_domain = len(set(resources.domain_of[gpus].tolist())) == 1
    if not (router.options.peer_access and one_domain and resources.forwarding[gpus].all()):
        return []
    torus_of = resources.components(resources.between_gpus)
    chips = np.append(gpus, np.setdiff1d(np.flatnonzero(torus_of == torus_of[gpus[0]]), gpus))
    if not 0 < len(chips) - count <= _MOST_MISSING * len(chips) or count > _MAX_PACKED_GPUS[PathKind.NVL]:
        return []
    wires = resources.between_gpus
    linked = np.array([np.isin(chips, resources.targets[wires & (resources.sources == chip)]) for chip in chips])
    whole = (cycle for seed in range(_WEAVES) for cycle in woven(linked, seed))
    if not len(cycles := np.array([[chip for chip in cycle if chip < count] for cycle in whole], np.intp)):
        return []
    steps = np.zeros((count, count), bool)
    steps[cycles, np.roll(cycles, -1, axis=1)] = True
    _, busy = all_pairs(router, gpus, PathKind.NVL, steps)
    chosen, rates = pack(_cycle_loads(cycles, busy), 1 / busy.values.max())
    return [LocalRing(cycles[c], float(rate / rates.sum()), True) for c, rate in zip(chosen, rates, strict=True)]


def _penalty(kinds: Ints) -> Floats:
    """One step of a worse kind outweighs several of a better."""
    return np.where(kinds == PathKind.DIS, _NO_PATH_PENALTY, _PENALTY_PER_KIND**kinds)


def _best_order(router: Router, gpus: Ints) -> Ints:
    """One ring that may cross PCIe: of all orders on a small node, else by cheapest insertion."""
    count = len(gpus)
    if count <= _EXHAUSTIVE_GPUS:
        kinds, busy = all_pairs(router, gpus, PathKind.NET)
        cycles = np.array([(0, *rest) for rest in permutations(range(1, count))])
        steps = kinds[cycles, np.roll(cycles, -1, axis=1)]
        slowest = _cycle_loads(cycles, busy).max(axis=1, initial=0)
        slowest = np.round(slowest / (slowest.max() or 1), 9)
        best: Ints = cycles[np.lexsort((_penalty(steps).sum(axis=1), slowest, (steps == PathKind.DIS).sum(axis=1)))[0]]
        return best
    domains = router.resources.domain_of[gpus]
    island = np.flatnonzero(domains == np.bincount(domains).argmax())
    order = island[local_rings(router, gpus[island])[0].order] if len(island) < count else island[:1]
    for index in np.setdiff1d(np.arange(count), order).tolist():
        report("Searching for rings", len(order) / count)
        near = _penalty(router.search(np.full(len(order), gpus[index]), gpus[order]).kinds)
        broken = _penalty(router.search(gpus[order], np.roll(gpus[order], -1)).kinds) if len(order) > 1 else 0
        added = near + np.roll(near, -1) - broken
        order = np.insert(order, len(order) - int(added[::-1].argmin()), index)
    return order
