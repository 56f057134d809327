"""Keeps labels off devices, off wiring and off each other. One that has no room goes further out, on a leader."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from nvexplorer.drawing.graphics.geometry import Box, bezier_weights, line
from nvexplorer.drawing.graphics.shapes import Anchor, Curves, Polyline, Rect, Shape, Text, flattened
from nvexplorer.drawing.graphics.style import CAPTION_PX, LABEL_PX, SEMIBOLD, Style
from nvexplorer.support.arrays import Flags, Floats, Ints
from nvexplorer.support.caching import cached_property

_CELL_PX = 3.0
_MOST_POINTS, _MOST_POINTS_A_CURVE, _STEP = 200_000, 1_500, 32
_MARGIN_PX = 9.0  # round a label on a leader
_SLIDE_PX, _SECOND_LINE_PX = 1200.0, 20.0  # in a diagram this wide, a callout is larger if it has the room
_MOST_ANCHORS = 40
_BADGE_REACH_PX = 1500.0
_REACH_PX, _LENGTH_SHARE = 250.0, 0.35  # the most that a leader may cost: what it crosses, and some of its length
_WIRE_COST_PX, _SOLID_COST_PX = 14.0, 200.0  # a leader would rather be this much longer than cross a cell of these


class Labels:
    """A label straddles one of `edges` only if it must. `left_out` grows with each that finds no good place."""

    def __init__(self, viewport: Box, taken: Iterable[Box], wires: Sequence[Curves], edges: Iterable[Box] = ()) -> None:
        self._viewport, self._wires, self._edges = viewport, wires, list(edges)
        self._taken = np.array([(box.left, box.top, box.right, box.bottom) for box in taken]).reshape(-1, 4)
        self._shape = math.ceil(max(viewport.height, 1) / _CELL_PX), math.ceil(max(viewport.width, 1) / _CELL_PX)
        self.left_out = 0

    def claim(self, choices: Iterable[Box]) -> Box | None:
        """Take the first choice that hides nothing."""
        for box in choices:
            if (
                self._viewport.encloses(box)
                and not self._collides(box.grown(1.5))
                and not self._wired[self._cells(box)].any()
            ):
                self._take(box)
                return box
        return None

    def keep_off(self, outline: Box) -> None:
        self._mark_edges(self._outlined, outline)

    def keep_clear(self, area: Box) -> None:
        """No label lies on it, but a leader may cross it."""
        self._outlined[self._cells(area)] = True

    def reserve(self, box: Box | None, leader: Floats) -> None:
        if box:
            self._take(box.grown(_MARGIN_PX, 3))
        self._wired[self._cells_at(np.linspace(leader[0], leader[1], 2 + min(int(math.dist(*leader)), 4000)))] = True

    def place(self, width: float, height: float, anchors: Floats, reach: float) -> tuple[Box, Floats] | None:
        """A free box and its leader, which may end inside a solid. `reach` is the most that the leader may cost."""
        free = anchors[~self._solid[self._cells_at(anchors)]]
        return self._place_near(width, height, free if len(free) else anchors, 0, reach, straddles=False)

    def least_hiding(self, width: float, height: float, anchors: Floats) -> Box:
        """For what must be shown though no place is free: it covers wires rather than devices or its own anchors."""
        costs = (self._wired | self._outlined) + _SOLID_COST_PX / _WIRE_COST_PX * self._solid
        costs[self._cells_at(anchors)] += width * height / len(anchors)
        sums = np.pad(costs.cumsum(0).cumsum(1), ((1, 0), (1, 0)))
        rows, columns = np.minimum(np.ceil(np.array([height, width]) / _CELL_PX).astype(int) + 2, self._shape)
        hidden = sums[rows:, columns:] - sums[:-rows, columns:] - sums[rows:, :-columns] + sums[:-rows, :-columns]
        y, x = np.indices(hidden.shape)
        x, y = self._viewport.left + (x + columns / 2) * _CELL_PX, self._viewport.top + (y + rows / 2) * _CELL_PX
        best = (hidden + 2 * np.hypot(x - anchors[:, 0].mean(), y - anchors[:, 1].mean())).argmin()
        return Box.centred(float(x.flat[best]), float(y.flat[best]), width, height)

    def callout(
        self, lines: Sequence[str], anchors: Floats, style: Style, colour: str = "", is_prose: bool = False
    ) -> list[Shape]:
        """A bold line and plain ones, or prose, on a leader to the best of some points, if there is room nearby."""
        reach = math.inf if is_prose else _REACH_PX
        weights, least = [400 if is_prose else SEMIBOLD, *[400] * (len(lines) - 1)], style.least_text_px
        is_slide = least >= LABEL_PX and self._viewport.width > _SLIDE_PX and not is_prose
        tries = [(lines, CAPTION_PX, _SECOND_LINE_PX)] * is_slide + [(lines, least, least)]
        for said, first, rest in tries + [([" · ".join(lines)], least, least)] * (len(lines) > 1 and not is_prose):
            sizes = [first, *[rest] * (len(said) - 1)]
            width = max(
                size * style.measure(each, weight) for size, each, weight in zip(sizes, said, weights, strict=False)
            )
            if found := self._place(width, 1.3 * sum(sizes) - 0.3 * rest, anchors, 5, reach, straddles=False):
                break
        else:
            self.left_out += 1
            return []
        (box, leader), theme = found, style.theme
        side = int(leader[1, 0] > box.right) - int(leader[1, 0] < box.left)
        x, anchor = {-1: (box.left, Anchor.START), 0: (box.x, Anchor.MIDDLE), 1: (box.right, Anchor.END)}[side]
        shapes, y = _leader_shapes(leader, colour or theme.dim, style), box.top
        for row, words in enumerate(said):
            shapes.append(
                style.text(
                    words,
                    x,
                    y + sizes[row] / 2,
                    sizes[row],
                    theme.dim if row and not is_prose else colour,
                    weights[row],
                    anchor,
                )
            )
            y += 1.3 * sizes[row]
        return shapes

    def badge(self, words: str, anchors: Floats, style: Style, colour: str) -> list[Shape]:
        """A pill on a leader to the best of some points."""
        if not (found := self._place(*style.pill_size(words), anchors, -5, _BADGE_REACH_PX, straddles=False)):
            found = self._place(*style.pill_size(words), anchors, -5, math.inf, straddles=True)
            self.left_out += 1 if found else 3
        if not found:
            return []
        return [*_leader_shapes(found[1], colour, style), *style.pill(words, *found[0].centre, colour)]

    def _place(
        self, width: float, height: float, anchors: Floats, gap: float, reach: float, straddles: bool
    ) -> tuple[Box, Floats] | None:
        anchors = anchors[self._viewport.covered(anchors)]
        return self._place_near(width, height, anchors[~self._solid[self._cells_at(anchors)]], gap, reach, straddles)

    def _place_near(
        self, width: float, height: float, anchors: Floats, gap: float, reach: float, straddles: bool
    ) -> tuple[Box, Floats] | None:
        """The free box with the shortest and clearest leader, and that leader's two ends."""
        solid, anchors = self._solid, anchors[:: 1 + len(anchors) // _MOST_ANCHORS]
        centres = self._free_centres(
            solid if straddles else solid | self._outlined, width + 2 * _MARGIN_PX, height + 2 * _MARGIN_PX
        )
        if not len(anchors) or not len(centres):
            return None
        half = np.array([width, height], np.float32) / 2 + gap
        across, down = (np.abs(anchors[:, None, axis] - centres[:, axis]).astype(np.float32) for axis in (0, 1))
        # A leader looks tidiest at the middle of a side, so a place a little further off may win.
        distances = np.sqrt((across - half[0]).clip(0) ** 2 + (down - half[1]).clip(0) ** 2) + 0.2 * np.minimum(
            across, down
        )
        nearest = centres[distances.argmin(axis=1)]
        starts = anchors.clip(nearest - half, nearest + half)
        lengths = np.hypot(*(anchors - starts).T)
        crossed = self._cells_at(np.linspace(starts, anchors, 48))
        obstacles = (_WIRE_COST_PX * self._wired[crossed] + _SOLID_COST_PX * solid[crossed]).mean(axis=0)
        crossings = obstacles * lengths / _CELL_PX
        best = int((distances.min(axis=1) + crossings).argmin())
        if lengths[best] * _LENGTH_SHARE + crossings[best] > reach:
            return None
        box = Box.centred(float(nearest[best, 0]), float(nearest[best, 1]), width, height)
        self.reserve(box, leader := np.array([starts[best], anchors[best]]))
        return box, leader

    def _free_centres(self, solid: Flags, width: float, height: float) -> Floats:
        """Where a box could be centred and just touch something. The nearest place to anything is among these."""
        rows, columns = math.ceil(height / _CELL_PX), math.ceil(width / _CELL_PX)
        if rows > self._shape[0] or columns > self._shape[1]:
            return np.zeros((0, 2))
        free = np.pad(~_any_within(solid | self._wired, rows, columns), 1)
        inner = free[:-2, 1:-1] & free[2:, 1:-1] & free[1:-1, :-2] & free[1:-1, 2:]
        corners = np.argwhere(free[1:-1, 1:-1] & ~inner)[:, ::-1]
        return np.asarray((corners + np.array([columns, rows]) / 2) * _CELL_PX + self._viewport[:2])

    @cached_property
    def _wired(self) -> Flags:
        """The cells that a stroke touches."""
        by_reach: dict[int, list[Floats]] = defaultdict(list)
        for wire in self._wires:
            by_reach[math.ceil((wire.width - 1) / 2 / _CELL_PX)].append(wire.cubics)
        wired = np.zeros(self._shape, bool)
        for reach, alike in by_reach.items():
            cubics = (np.concatenate(alike) - self._viewport[:2]) / _CELL_PX
            lengths = np.abs(np.diff(cubics, axis=1)).max(axis=2).sum(axis=1)
            counts = np.minimum(lengths, min(_MOST_POINTS / max(len(cubics), 1), _MOST_POINTS_A_CURVE))
            middles = np.zeros((self._shape[0] + 2, self._shape[1] + 2), bool)  # its rim takes what is out of view
            for count in np.unique(steps := np.ceil(counts / _STEP).astype(np.intp) * _STEP + 2).tolist():
                x, y = (cubics[steps == count].transpose(2, 0, 1) @ bezier_weights(count).T + 1).astype(np.int32)
                middles[y.clip(0, self._shape[0] + 1), x.clip(0, self._shape[1] + 1)] = True
            middles = middles[1:-1, 1:-1]
            wired |= _any_within(np.pad(middles, reach), 2 * reach + 1, 2 * reach + 1) if reach else middles
        return wired

    @cached_property
    def _outlined(self) -> Flags:
        outlined = np.zeros(self._shape, bool)
        for box in self._edges:
            self._mark_edges(outlined, box)
        return outlined

    def _mark_edges(self, cells: Flags, box: Box) -> None:
        for side in (box._replace(width=0), box._replace(height=0)):
            cells[self._cells(side)] = True
            cells[self._cells(side._replace(left=box.right - side.width, top=box.bottom - side.height))] = True

    @cached_property
    def _solid(self) -> Flags:
        solid = np.zeros(self._shape, bool)
        for left, top, right, bottom in self._taken.tolist():
            solid[self._cells(Box(left, top, right - left, bottom - top))] = True
        return solid

    def _cells(self, box: Box) -> tuple[slice, slice]:
        left, top = (box.left - self._viewport.left) / _CELL_PX, (box.top - self._viewport.top) / _CELL_PX
        rows = slice(max(int(top), 0), max(math.floor(top + box.height / _CELL_PX) + 1, 0))
        return rows, slice(max(int(left), 0), max(math.floor(left + box.width / _CELL_PX) + 1, 0))

    def _cells_at(self, points: Floats) -> tuple[Ints, Ints]:
        cells = ((points - self._viewport[:2]) / _CELL_PX).astype(np.intp)
        return cells[..., 1].clip(0, self._shape[0] - 1), cells[..., 0].clip(0, self._shape[1] - 1)

    def _take(self, box: Box) -> None:
        self._taken = np.vstack([self._taken, (box.left, box.top, box.right, box.bottom)])
        self._solid[self._cells(box)] = True

    def _collides(self, box: Box) -> bool:
        return bool(((self._taken[:, :2] < (box.right, box.bottom)) & (self._taken[:, 2:] > box[:2])).all(axis=1).any())


def clear_of(shapes: Iterable[Shape], viewport: Box, taken: Iterable[Box] = ()) -> Labels:
    """For what is placed last, among shapes that are drawn already."""
    boxes, wires, edges = list(taken), list[Curves](), list[Box]()
    for shape in flattened(shapes):
        if isinstance(shape, Curves):
            wires.append(shape)
        elif isinstance(shape, Polyline) and not shape.fill:
            wires.append(Curves(line(shape.points[:-1], shape.points[1:]), "", shape.width))
        elif isinstance(shape, Text | Rect):
            (boxes if isinstance(shape, Text) or shape.fill else edges).append(shape.box)
    return Labels(viewport, boxes, wires, edges)


def beside(box: Box) -> Floats:
    """Points just outside a box, for a leader to end on."""
    near = box.grown(_CELL_PX + 1)
    sides = [(x, box.top + share * box.height) for x in (near.left, near.right) for share in (0.5, 0.15, 0.85)]
    return np.array([*sides, (box.x, near.top), (box.x, near.bottom)])


def _any_within(cells: Flags, rows: int, columns: int) -> Flags:
    """For each window of a size that fits in `cells`, whether any cell in it is set."""
    for size in (rows, columns):
        covered = 1
        while covered < size:
            step = min(covered, size - covered)
            cells, covered = cells[:-step] | cells[step:], covered + step
        cells = cells.T
    return cells


def _leader_shapes(leader: Floats, colour: str, style: Style) -> list[Shape]:
    size = style.least_text_px / 3
    end = Box.centred(float(leader[1, 0]), float(leader[1, 1]), size, size)
    return [Polyline(leader, colour, 1.4), Rect(end, size / 2, colour)]
