"""Puts one job's script on a diagram: a glyph in each buffer's room, and a way in pixels for each parcel."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from nvexplorer.drawing.data.buffers import Buffers, Shelf
from nvexplorer.drawing.data.cards import Cards
from nvexplorer.drawing.data.glyphs import FADED, Inks, buffer_glyph, cell_centre, is_exact, parcel_glyph
from nvexplorer.drawing.data.routes import POINTS, Item, Routes, Way, joined
from nvexplorer.drawing.data.script import MOST_PARCELS, Parcel, Script
from nvexplorer.drawing.diagram.diagram import Diagram
from nvexplorer.drawing.graphics.geometry import Box, Point
from nvexplorer.drawing.graphics.glyphs import Copies, Flight, Glyph
from nvexplorer.drawing.graphics.shapes import Anchor, Mark, Marks, Named, Shape
from nvexplorer.support.arrays import Floats, Ints
from nvexplorer.support.caching import cached_property

_CROWDS, _PARCEL_PX = (16, 72, 200, MOST_PARCELS), (36, 20, 14, 11)  # the side of a parcel, by how many are under way
_IN_A_CROWD_PX = 26.0  # the most in a large job, whose wires lie close
_OTHER_RING = (0.5, 0.62)  # the size of parcels of rings whose buffers are not shown, in a small job and a large one
_FULL_FRAME_PX, _LEAST_SCALE = (1000, 620), 0.6  # parcels shrink with a smaller frame
_IN_A_NODE = 0.4  # the size of a parcel that stays inside a closed node, over that of a buffer there
_WHOLE_BUFFER = (0.5, 1.8)  # how much wider than one chunk it is, in a large job and in a small one
_OF_A_BUFFER, _CROWDED_PX = (0.1, 0.21), 20.0  # parcels keep within these shares of a buffer, down to this size
_MOST_ARROWS, _MOST_LEADS = 24, 96  # past so many parcels, arrows would only add to the noise
_CLEAR_OF_A_NAME = 0.8  # from the middle of a switch, in heights of its buffer
_NUDGES = sorted(np.linspace(-0.15, 0.15, 31).tolist(), key=abs)
_KEPT = 200  # beats, and states of the buffers


class Ride(NamedTuple):
    """A parcel, or the share of it that takes one way."""

    parcel: Parcel
    way: Way
    glyph: Glyph

    @property
    def size_bytes(self) -> float:
        return self.parcel.size_bytes * self.way.share


@dataclass(frozen=True, eq=False)
class Rides:
    """Those of one beat, in the order of painting. `points` has a row of evenly spaced points for each."""

    all: list[Ride]
    points: Floats
    shown: Floats  # between which shares of its way each is drawn

    @cached_property
    def spans(self) -> Floats:
        return np.array([(ride.parcel.departs, ride.parcel.lands) for ride in self.all]).reshape(-1, 2)

    def under_way(self, position: float, ahead: Floats | float = 0.0) -> tuple[Ints, Floats]:
        """Which are, and where each is, or will be a share of its way further on."""
        shares = (position - self.spans[:, 0]) / (self.spans[:, 1] - self.spans[:, 0])
        rows = np.flatnonzero((shares >= self.shown[:, 0]) & (shares < self.shown[:, 1]))
        return rows, self.along(rows, shares[rows] + ahead)

    def clear_of(self, boxes: Floats, position: float) -> Floats:
        """For a still: the least share of its way by which each that is under way must move to cover none of these."""
        rows, _ = self.under_way(position)
        nudges, waiting = np.zeros(len(rows)), np.full(len(rows), len(rows) <= _MOST_LEADS)
        reach = (np.array([self.all[row].glyph.box[2:] for row in rows.tolist()]).reshape(-1, 1, 2) + boxes[:, 2:]) / 2
        for nudge in _NUDGES:
            if not waiting.any():
                break
            apart = np.abs(self.under_way(position, nudge)[1][:, None] - boxes[:, :2] - boxes[:, 2:] / 2)
            is_clear = ~(apart < reach).all(axis=2).any(axis=1)
            nudges[waiting & is_clear] = nudge
            waiting &= ~is_clear
        return nudges

    def along(self, rows: Ints, shares: Floats) -> Floats:
        steps = shares.clip(0, 1 - 1e-9) * (POINTS - 1)
        step = steps.astype(np.intp)
        before = self.points[rows, step]
        return np.asarray(before + (self.points[rows, step + 1] - before) * (steps - step)[:, None])


def _together(beats: list[Rides]) -> Rides:
    """The faded ones stay underneath."""
    rides = [ride for beat in beats for ride in beat.all]
    order = np.argsort([ride.parcel.is_lit for ride in rides], kind="stable")
    points, shown = np.concatenate([beat.points for beat in beats]), np.concatenate([beat.shown for beat in beats])
    return Rides([rides[row] for row in order.tolist()], points[order], shown[order])


def _one_column(room: Box) -> Box:
    return room._replace(left=room.left + 4, width=min(room.width - 4, 0.62 * room.height))


class Stage:
    """`diagram` may be only a part; `cards` and `routes` are those of the whole, so that the parts fit together."""

    def __init__(
        self, script: Script, buffers: Buffers, inks: Inks, diagram: Diagram, cards: Cards, routes: Routes
    ) -> None:
        self.script, self.buffers, self.inks = script, buffers, inks
        self._diagram, self._room_of, self._routes = diagram, cards.rooms(script.job), routes
        self._columns_in_switch = buffers.columns if script.chunk is None else 1  # a followed sum has it to itself
        if self._columns_in_switch < buffers.columns:
            adders = self._room_of.keys() & {name for node in script.switches for name in node}
            self._room_of |= {name: _one_column(self._room_of[name]) for name in adders}
        self._words = np.array(cards.words).reshape(-1, 4)
        self._plain_inks = replace(inks, followed_owner=None)
        self._rides: dict[int, Rides] = {}
        self._overlapping: dict[int, Rides] = {}
        self._glyphs: dict[int, list[Glyph]] = {}

    @cached_property
    def rooms(self) -> dict[Box, list[int]]:
        """The holders whose buffer each room shows."""
        script, rooms = self.script, defaultdict(list)
        for holder in range(len(script.ranks) + len(script.switches)):
            shown = (name for name in script.devices(holder) if name in self._room_of and self._shows(name))
            for room in dict.fromkeys(self._room_of[name] for name in shown):
                rooms[room].append(holder)
        return dict(rooms)

    def _shows(self, device: str) -> bool:
        return self._diagram.shows(device, self._routes.box_of[device])

    def buffer_glyphs(self, version: int) -> list[Glyph]:
        """One for each of `rooms`."""
        if (glyphs := self._glyphs.get(version)) is None:
            state, script, glyphs = self.buffers.state(version), self.script, []
            for room, holders in self.rooms.items():
                own = state[holders].mean(axis=0) if holders[1:] else state[holders[0]]
                lit: tuple[Shelf, int | None] | None = None
                if script.chunk is not None and script.owners.are_gpus:
                    has_arrived = script.has_two_buffers and (holders == [script.chunk] or script.chunk_count == 1)
                    lit = (Shelf.RECEIVED, None) if has_arrived else (Shelf.HELD, script.chunk)
                    if holders[0] >= len(script.ranks):
                        own, lit = own[:, script.chunk, None], (Shelf.HELD, 0)
                glyphs.append(buffer_glyph(own, room, self.inks, lit))
            _keep(self._glyphs, version, glyphs)
        return glyphs

    def rides(self, beat: int) -> Rides:
        if (rides := self._rides.get(beat)) is None:
            _keep(self._rides, beat, rides := self._lay_out(self.script.parcels(beat)))
        return rides

    def rides_at(self, position: float) -> Rides:
        """All that may be under way."""
        if (rides := self._overlapping.get(beat := self.script.beat_at(position))) is None:
            _keep(self._overlapping, beat, rides := _together(list(map(self.rides, self.script.overlapping(beat)))))
        return rides

    def _lay_out(self, parcels: list[Parcel]) -> Rides:
        script = self.script
        if len(self._room_of) < len(script.ranks):  # zoomed in
            parcels = [parcel for parcel in parcels if self._may_be_in_sight(parcel)]
        if parcels and script.flows(parcels[0].sends):  # inside a closed node they would hide its buffers all the time
            parcels = [parcel for parcel in parcels if not self._stays_inside(parcel)] or parcels
        parcels = _at_most(parcels, MOST_PARCELS)
        most = MOST_PARCELS // max(len(parcels), 1)
        found = [(parcel, way) for parcel in parcels for way in self._routes.ways(script, parcel, most)]
        size = self._size(sum(parcel.is_lit and parcel.channel == script.channel for parcel, _ in found))
        mean_bytes = float(np.mean([parcel.size_bytes / len(parcel.chunks) for parcel in parcels] or 1))
        rides, paths = [], []
        for parcel, way in sorted(found, key=lambda one: (one[0].is_lit, one[0].channel == script.channel)):
            if self._is_drawn(parcel, way) and (path := self._path(parcel, way)) is not None:
                rides.append(Ride(parcel, way, self._glyph(parcel, way, size, mean_bytes, len(found))))
                paths.append(path)
        shown = np.array([self._stretch_shown(path) for path in paths]).reshape(-1, 2)
        return Rides(rides, np.array(paths).reshape(-1, POINTS, 2), shown)

    def _may_be_in_sight(self, parcel: Parcel) -> bool:
        ends = (self.script.devices(holder)[0] for holder in (parcel.source, parcel.target))
        return any(end in self._room_of for end in ends) or self._routes.crosses_view(self.script, parcel)

    def _size(self, crowd: int) -> float:
        """The side of a leading parcel. It suits the crowd, the frame and the buffers."""
        size = float(np.interp(crowd / self.script.pieces**0.5, _CROWDS, _PARCEL_PX))
        size *= float(np.clip(min(np.divide(self._diagram.viewport[2:], _FULL_FRAME_PX)), _LEAST_SCALE, 1))
        size = min(size, _IN_A_CROWD_PX) if self.script.is_crowd else size
        room = next((self._room_of[rank] for rank in self.script.ranks if rank in self._room_of), None)
        if room is None or not self.script.owners.are_gpus:
            return size
        least, most = (share * room.width for share in _OF_A_BUFFER)
        return max(min(size, max(most, _CROWDED_PX)), min(least, 2 * size))

    def _stretch_shown(self, path: Floats) -> tuple[float, float]:
        """In a part of a diagram, a parcel shows from where it reaches that part to where it leaves."""
        if self._diagram.only is None or not self._diagram.strokes:
            return 0.0, 1.0
        near = np.flatnonzero(np.any([box.covered(path) for box in self._part], axis=0))
        return (near[0] / (POINTS - 1), near[-1] / (POINTS - 1)) if near.size else (0.0, 0.0)

    @cached_property
    def _part(self) -> list[Box]:
        """The boxes of the part that is drawn."""
        shown = {box for device, box in self._routes.box_of.items() if self._shows(device)}
        boxes = [box for boxes in self._diagram.boxes for name, box in boxes.items() if name in shown]
        return boxes or [self._diagram.viewport]

    def _is_drawn(self, parcel: Parcel, way: Way) -> bool:
        """A part of a diagram has the parcels that use its links."""
        only, without = self._diagram.only, self._diagram.without
        if (part := only if only is not None else without) is None:
            return True
        links = (lane // 2 for leg in self.script.legs(parcel) for lane in self.script.lanes(leg))
        return part.links.isdisjoint(links) == (only is None)

    def _path(self, parcel: Parcel, way: Way) -> Floats | None:
        """Parcels of the rings whose buffers are not shown go only from port to port."""
        script, wires = self.script, self._routes.wire_points(self.script, parcel, way)
        if wires is None:
            return None
        if parcel.channel != script.channel:
            return joined([], wires, [])
        start, end = (self._end(parcel, way, wires, end) for end in (0, -1))
        if wires and parcel.source >= len(script.ranks) and len(parcel.chunks) > 1:
            start = []  # a switch makes its copies at the ports; from its middle they would set out in a heap
        return joined(start[::-1], wires, end)

    def _end(self, parcel: Parcel, way: Way, wires: list[Floats], end: int) -> list[Point]:
        """From a parcel's wire to where it lies in its source (end 0) or target (end -1), if that is in sight.

        A wire that ends over a switch's name is cut short in `wires`, and the parcel goes round the name.
        """
        script, box_of = self.script, self._routes.box_of
        holder, chunks = (parcel.target, parcel.lands_in) if end else (parcel.source, parcel.chunks)
        columns = self.buffers.columns if holder < len(script.ranks) else self._columns_in_switch
        devices, box = script.devices(holder), way.arcs and (way.arcs[-1].target if end else way.arcs[0].source)
        if (room := self._room_of.get(next((one for one in devices if box_of.get(one) == box), devices[0]))) is None:
            return []
        is_switch = holder >= len(script.ranks)
        if is_switch and not is_exact(room, columns, self.inks):  # straight in, by the shortest way
            other = self._room_of.get(script.ranks[parcel.source if end else parcel.target], room)
            x, y = min(max(wires[end][end, 0] if wires else other.x, room.left), room.right), room.y
        else:
            shelf = Shelf.RECEIVED if end and script.has_two_buffers else Shelf.HELD
            owner = int(np.argmax(parcel.counts)) if script.adds and sum(parcel.counts) == len(chunks) else None
            x, y = cell_centre(room, columns, sum(chunks) / len(chunks) if columns > 1 else 0, shelf, self.inks, owner)
        if is_switch and wires and wires[end][end, 0] < room.left and not room.top < wires[end][end, 1] < room.bottom:
            clear = wires[end][np.abs(wires[end][:, 1] - room.y) > _CLEAR_OF_A_NAME * room.height]
            wires[end] = clear if len(clear) > 1 else wires[end]
            return [(x, wires[end][end, 1]), (x, y)]
        return [(x, y)]

    def _glyph(self, parcel: Parcel, way: Way, size: float, mean_bytes: float, crowd: int) -> Glyph:
        script, count = self.script, len(parcel.chunks)
        if not parcel.is_lit or parcel.channel != script.channel:
            size = min(size * _OTHER_RING[script.is_crowd], float(np.interp(crowd, _CROWDS, _PARCEL_PX)))
        if self._stays_inside(parcel) and (room := self._room_of.get(script.ranks[min(parcel.source, parcel.target)])):
            size = min(size, max(_IN_A_NODE * min(room[2:]), 4))
        size *= float(np.clip(parcel.size_bytes * way.share / count / mean_bytes, 0.15, 3)) ** 0.3
        breadth = 1 + _WHOLE_BUFFER[script.owners.are_gpus] * (count - 1) / max(script.chunk_count - 1, 3)
        is_numbered = not script.adds and count == 1 and script.chunk_count > 1 and parcel.is_lit
        label = str(parcel.chunks[0]) if is_numbered and script.owners.followed is None else ""
        inks = self.inks if parcel.is_lit else self._plain_inks  # it is faded as a whole
        return parcel_glyph(parcel.counts, count, round(breadth, 1), round(size), label, inks)

    def _stays_inside(self, parcel: Parcel) -> bool:
        source, target = (
            self._routes.box_of.get(self.script.devices(end)[0]) for end in (parcel.source, parcel.target)
        )
        return source == target

    def buffer_shapes(self, position: float, taken: set[Box]) -> Shape:
        """Rooms in `taken` show another job's buffer. These are added to it."""
        pairs = zip(self.rooms, self.buffer_glyphs(self.buffers.version_at(position)), strict=True)
        shown = {room: glyph for room, glyph in pairs if room not in taken}
        taken.update(shown)
        return Named("buffers", Copies(list(shown.values()), np.array([room.centre for room in shown]).reshape(-1, 2)))

    def parcel_shapes(self, position: float, still: bool = False) -> list[Shape]:
        rides = self.rides_at(position)
        rows, points = rides.under_way(position, rides.clear_of(self._words, position) if still else 0.0)
        glyphs = [rides.all[row].glyph for row in rows.tolist()]
        faded = sum(not rides.all[row].parcel.is_lit for row in rows.tolist())
        copies = Copies(glyphs, points)
        return [Named("parcels", copies[:faded], FADED), Named("parcels", copies[faded:])]

    def arrows(self, position: float) -> list[Shape]:
        """For a still: an arrowhead in front of each leading parcel, or of some if they are many."""
        rides = self.rides_at(position)
        rows, _ = rides.under_way(position)
        leads = [ride.parcel.is_lit and ride.parcel.channel == self.script.channel for ride in rides.all]
        if not 0 < len(kept := np.flatnonzero(np.array(leads, bool)[rows])) <= _MOST_LEADS:
            return []
        kept = kept[:: math.ceil(len(kept) / _MOST_ARROWS)]
        lengths = np.hypot(*np.diff(rides.points[rows], axis=1).T).sum(axis=0)
        reach = np.array([0.5 * float(np.hypot(*rides.all[row].glyph.box[2:])) + 12 for row in rows.tolist()])
        nudges = rides.clear_of(self._words, position)
        points, further = (rides.under_way(position, nudges + (reach + more) / lengths)[1][kept] for more in (0, 2))
        angles = np.arctan2(*(further - points).T[::-1])
        apart = np.hypot(*(points[:, None] - rides.under_way(position, nudges)[1]).T)
        apart[kept, np.arange(len(kept))] = np.inf
        is_free = (apart > 0.75 * reach[:, None]).all(axis=0)  # parcels close together would half hide an arrow
        return [Marks(points[is_free], angles[is_free], Mark.ARROW, 5.5, self.inks.style.theme.dot)]

    def ride_at(self, position: float, x: float, y: float) -> Ride | None:
        rides = self.rides_at(position)
        rows, points = rides.under_way(position)
        hits = zip(rows[::-1].tolist(), points[::-1].tolist(), strict=True)
        return next((rides.all[row] for row, at in hits if rides.all[row].glyph.box.at(*at).grown(2).holds(x, y)), None)

    def buffer_flights(self, start_s: float, end_s: float, taken: set[Box], most: int) -> Iterator[Flight]:
        """Each look of each buffer between two times, which stays where it is."""
        script, moments = self.script, self.buffers.moments
        times_s = np.append(script.time_at(moments).clip(start_s, end_s), end_s)
        times_s[0] = start_s
        versions = _at_most(np.flatnonzero(np.diff(times_s) > 0).tolist(), most // max(len(self.rooms), 1) + 2)
        looks = [self.buffer_glyphs(version) for version in versions]
        for index, room in enumerate(self.rooms):
            changes = [at for at in range(len(looks)) if not at or looks[at][index] is not looks[at - 1][index]]
            edges_s = [*times_s[np.array(versions, np.intp)[changes]], end_s]
            for number, at in enumerate(changes if room not in taken else ()):
                yield Flight(looks[at][index], np.array(edges_s[number : number + 2]), np.array([room.centre] * 2))
        taken.update(self.rooms)

    def parcel_flights(self, most: int, point_count: int) -> Iterator[Flight]:
        even = np.linspace(0, 1, point_count)
        beats = _at_most(range(len(self.script.beats)), most // 4)
        kept = min(most / max(sum(len(self.rides(beat).all) for beat in beats), 1), 1)
        if kept < 1 or len(beats) < len(self.script.beats):
            yield self._notice(f"Thinned to about {most:,} parcels")
        for rides in map(self.rides, beats):
            for row in _at_most(range(len(rides.all)), math.ceil(kept * len(rides.all))):
                ride, (first, last) = rides.all[row], rides.shown[row]
                shares = first + (last - first) * even
                times_s = self.script.time_at(np.interp(shares, (0, 1), rides.spans[row]))
                points = rides.along(np.full(len(shares), row), shares)
                yield Flight(ride.glyph, times_s, points, 1.0 if ride.parcel.is_lit else FADED)

    def _notice(self, words: str) -> Flight:
        """Stands in a corner while the job runs."""
        style, viewport = self.inks.style, self._diagram.viewport
        text = style.text(words, 0, 0, style.least_text_px, style.theme.dim, anchor=Anchor.END)
        times_s = self.script.time_at(np.array([0, self.script.first_steps[-1]]))
        return Flight(
            Glyph("notice", text.box, [text]), times_s, np.array([(viewport.right, viewport.top + text.size)] * 2)
        )


def _at_most(items: Sequence[Item], count: int) -> list[Item]:
    """Evenly spread, with the first and the last."""
    return [items[at] for at in np.linspace(0, len(items) - 1, min(count, len(items))).round().astype(int).tolist()]


def _keep(kept: dict[int, Item], key: int, value: Item) -> None:
    if len(kept) >= _KEPT:
        kept.clear()
    kept[key] = value
