"""Splits all the links of a regular graph, such as a torus, into cycles through every vertex.

Any graph with 2k links at each vertex splits into k factors, which have two at each vertex (Petersen's theorem). A
factor may be several loops. Where two factors take turns round a square, they can trade those links, which may join
their loops. The search trades until each factor is one loop.
"""

import random

import numpy as np

from nvexplorer.support.arrays import Flags
from nvexplorer.support.progress import report

Factor = list[list[int]]  # each vertex's two neighbours

_STARTS = 12
_TRIES_PER_VERTEX = 120
_SETBACK_CHANCE = 0.03  # of keeping a trade that makes more loops, to get out of a dead end


def woven(linked: Flags, seed: int = 0) -> list[list[int]]:
    """Cycles from vertex 0 that together use each link once each way; none if the search finds no such set.

    A graph that lacks one link of being regular gets those cycles of the regular graph that do without it.
    """
    degrees = linked.sum(axis=1)
    short = np.flatnonzero(degrees < degrees.max())
    if len(short) == 2 and not linked[short[0], short[1]]:
        whole = linked.copy()
        whole[short, short[::-1]] = True
        return [cycle for cycle in woven(whole, seed) if linked[cycle, np.roll(cycle, -1)].all()]
    if degrees.min() != degrees.max() or degrees[0] % 2 or not degrees[0]:
        return []
    chance = random.Random(seed)
    for start in range(_STARTS):
        report("Searching for rings", start / _STARTS)
        if (factors := _factors(linked, chance)) and _join_loops(factors, chance):
            cycles = [_loops(factor)[0] for factor in factors]
            return [*cycles, *([0, *cycle[:0:-1]] for cycle in cycles)]
    return []


def _factors(linked: Flags, chance: random.Random) -> list[Factor]:
    """A tour of all links leaves each vertex k times and enters it k times. Each matching of the two is a factor."""
    import networkx as nx

    count, links = len(linked), np.argwhere(np.triu(linked)).tolist()
    chance.shuffle(links)
    graph: nx.Graph[int] = nx.Graph([(a, b) for a, b in links])
    if not nx.is_connected(graph):
        return []
    steps = nx.Graph((a, count + b) for a, b in nx.eulerian_circuit(graph))
    factors = []
    while steps.number_of_edges():
        matching = nx.bipartite.maximum_matching(steps, range(count))
        factors.append([[matching[vertex] - count, matching[count + vertex]] for vertex in range(count)])
        steps.remove_edges_from(matching.items())
    return factors


def _join_loops(factors: list[Factor], chance: random.Random) -> bool:
    loops = [len(_loops(factor)) for factor in factors]
    for _ in range(_TRIES_PER_VERTEX * len(factors[0]) * (len(factors) - 1)):
        if max(loops) == 1:
            break
        first, second = chance.sample(range(len(factors)), 2)
        ours, theirs, a = factors[first], factors[second], chance.randrange(len(factors[0]))
        squares = [(b, c, d) for b in ours[a] for c in theirs[b] for d in ours[c] if a in theirs[d]]
        if not squares:
            continue
        b, c, d = chance.choice(squares)
        _trade(ours, theirs, a, b, c, d)
        after = len(_loops(ours)), len(_loops(theirs))
        if sum(after) <= loops[first] + loops[second] or chance.random() < _SETBACK_CHANCE:
            loops[first], loops[second] = after
        else:
            _trade(theirs, ours, a, b, c, d)
    return max(loops) == 1


def _trade(ours: Factor, theirs: Factor, a: int, b: int, c: int, d: int) -> None:
    """`ours` gives up a-b and c-d, and takes b-c and d-a."""
    for vertex, given, taken in ((a, b, d), (b, a, c), (c, d, b), (d, c, a)):
        ours[vertex][ours[vertex].index(given)] = taken
        theirs[vertex][theirs[vertex].index(taken)] = given


def _loops(factor: Factor) -> list[list[int]]:
    loops, seen = list[list[int]](), set[int]()
    for start in range(len(factor)):
        if start not in seen:
            loop, before, here = [start], start, factor[start][0]
            while here != start:
                loop.append(here)
                before, here = here, factor[here][factor[here][0] == before]
            loops.append(loop)
            seen.update(loop)
    return loops
