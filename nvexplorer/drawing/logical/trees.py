"""NCCL's tree: the nodes in a row, each with its chain, between one binary tree above and the other below."""

import math

import numpy as np

from nvexplorer.drawing.graphics.geometry import Box, line
from nvexplorer.drawing.graphics.shapes import Anchor
from nvexplorer.drawing.logical.figure import Disc, Figure, Words, gpu_size, of_several, straight
from nvexplorer.engine.algorithms.given import given_trees
from nvexplorer.engine.algorithms.tree import double_binary_tree, heights_and_depths
from nvexplorer.support.arrays import Floats, Ints

_LARGEST_DISC = 52.0
_FILL = 0.66  # of a cell of a chain; the rest shows the edges


def trees(figure: Figure, room: Box) -> None:
    pattern, count = figure.pattern, len(figure.pattern.nodes)
    if given := given_trees(pattern.result.job):
        _given(figure, given[0][figure.channel].tolist(), room)
        return
    figure.proviso = of_several("chain", figure.channel, pattern.plan.channel_count)
    if count == 1:
        figure.title, figure.detail = "Tree", "within one node it is a chain"
        _chains(figure, [room.padded(top=-20)])
        root = next(iter(figure.boxes.values()))
        figure.words.append(Words("root", (root.x, root.top - 22)))
        return
    figure.title, figure.detail = "Double binary tree", "each tree carries half the data"
    figure.proviso = figure.proviso and f"in the nodes, {figure.proviso}"
    # With an odd count the second tree is the first moved on by one, so that its last place is the first node again.
    pitch = room.width / (count + count % 2)
    xs = room.left + pitch * (np.arange(count + 1) + 0.5)
    levels = max(heights_and_depths(double_binary_tree(count)[0])[0])
    height = min(room.height * (0.42 if levels < 3 else 0.33), 1.5 * pitch * max(map(len, pattern.nodes)))
    figure.frames += _chains(figure, [Box.centred(x, room.y, 0.9 * pitch, height) for x in xs[:count].tolist()])
    for tree, parents in enumerate(double_binary_tree(count)):
        places = np.arange(count)
        places[0] = count if tree and count % 2 else 0
        points = _tree(figure, parents, xs[places], room, 1 if tree else -1, pitch)
        figure.join(pattern.trees == tree, pattern.node_of, straight(points), min(max(pitch / 5, 2), 9))
        x, y = points[parents.index(-1)].tolist()
        at, anchor = ((room.right, y), Anchor.END) if x < room.x else ((room.left, y), Anchor.START)
        figure.words.append(Words(f"Tree {tree + 1}", at, anchor, 30, strong=True))


def _given(figure: Figure, parents: list[int], room: Box) -> None:
    """A tree of ranks that the job brought with it, from its root at the left. Each leaf has a row."""
    pattern, depths = figure.pattern, np.array(heights_and_depths(parents)[1])
    figure.title, figure.detail = "Tree", "as the job gives it"
    figure.proviso = of_several("tree", figure.channel, pattern.plan.channel_count)
    children: list[list[int]] = [[] for _ in range(len(parents) + 1)]
    for rank, parent in enumerate(parents):
        children[parent].append(rank)
    rows, row, waiting = np.zeros(len(parents)), 0, children[-1]
    while waiting:
        rows[rank := waiting.pop()] = row
        waiting += children[rank]
        row += not children[rank]
    cells = np.column_stack([depths, rows])
    pitch = np.minimum(np.divide(room[2:], cells.max(axis=0) + 1), (360, 240))
    points, size = (cells - cells.max(axis=0) / 2) * pitch + room.centre, gpu_size(*(_FILL * pitch))
    ranks = np.arange(len(parents))
    figure.place(ranks, points, size)

    def route(firsts: Ints, seconds: Ints) -> Floats:
        cubics = line(points[firsts], points[seconds])
        cubics[:, 1:3] = np.stack([cubics[:, ::3, 0].mean(axis=1, keepdims=True).repeat(2, 1), cubics[:, ::3, 1]], 2)
        return cubics[:, None]

    figure.join(pattern.channels == figure.channel, ranks, route, size[1] / 4)


def _tree(figure: Figure, parents: list[int], xs: Floats, room: Box, side: int, pitch: float) -> Floats:
    """Where each node stands in one tree: straight above or below its box, and the further out the nearer the root."""
    heights = np.array(heights_and_depths(parents)[0])
    inner = max(frame.height for frame in figure.frames) / 2
    disc = min(_LARGEST_DISC, (room.height / 2 - inner) / (heights.max() + 1.3))
    disc *= 1 if len(parents) < 100 else 0.5  # three digits would not fit anyway
    diameters = np.minimum(disc, 1.3 * pitch * 2.0**heights)  # leaves are every other node
    nearest, furthest = inner + 0.3 * disc + diameters.min() / 2, room.height / 2 - disc / 2
    points = np.column_stack([xs, room.y + side * np.interp(heights, (0, heights.max()), (nearest, furthest))])
    for node, ((x, y), diameter) in enumerate(zip(points.tolist(), diameters.tolist(), strict=True)):
        figure.discs.append(Disc(_name(figure, node).split()[-1][-4:], Box.centred(x, y, diameter, diameter)))
    above_own = np.isclose(xs, [frame.x for frame in figure.frames])
    feet = np.column_stack([xs, [room.y + side * frame.height / 2 for frame in figure.frames]])
    figure.stems.append(line(points, feet)[above_own])
    return points


def _chains(figure: Figure, rooms: list[Box]) -> list[Box]:
    """Each node's chain, from its head, winding to and fro in a room. Returns the boxes round them."""
    pattern = figure.pattern
    sends = ~pattern.crossing & (pattern.channels == figure.channel)
    longest, room = max(map(len, pattern.nodes)), rooms[0]

    def size_in(columns: int) -> tuple[float, float]:
        return gpu_size(_FILL * room.width / columns, _FILL * room.height / math.ceil(longest / columns))

    columns = max(
        range(longest, 0, -1), key=lambda columns: round(size_in(columns)[0] * (1 + 0.3 * (not longest % columns)))
    )
    size = size_in(columns)
    pitch = np.minimum(
        (room.width / columns, room.height / math.ceil(longest / columns)), np.multiply(size, (2.2, 2.7))
    )
    points, frames = np.zeros((len(pattern.ranks), 2)), []
    for chain, each in zip(pattern.plan.comm.channels[figure.channel].parts, rooms, strict=True):
        row, column = np.divmod(np.arange(len(chain)), columns)
        cells = np.column_stack([np.where(row % 2, columns - 1 - column, column), row])
        points[chain] = (cells - cells.max(axis=0) / 2) * pitch + each.centre
        figure.place(chain, points[chain], size)
        frames.append(Box.centred(*each.centre, *(cells.max(axis=0) * pitch + np.minimum(pitch, np.add(size, 36)))))

    figure.join(sends, np.arange(len(points)), straight(points), size[1] / 4)
    return frames


def _name(figure: Figure, node: int) -> str:
    """Nodes count from 1 and GPUs from 0, so nodes of one GPU each go by its name."""
    pattern = figure.pattern
    if len(pattern.nodes) < len(pattern.ranks):
        return figure.node_name(node)
    return pattern.topology.device(pattern.ranks[pattern.nodes[node][0]]).name
