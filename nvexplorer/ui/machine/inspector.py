"""Shows and edits whatever is selected, one thing or many."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, TypeVar

from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from nvexplorer.document import edits
from nvexplorer.document.model import Document
from nvexplorer.drawing.graphics.geometry import Box
from nvexplorer.drawing.graphics.shapes import Rect
from nvexplorer.engine.explain.route import Route, route_between
from nvexplorer.hardware.catalog import definitions
from nvexplorer.hardware.parts import SCALE_UP, Kind
from nvexplorer.hardware.ports import free_ports
from nvexplorer.hardware.topology import MAX_PARALLEL_LINKS
from nvexplorer.painting.painter import paint
from nvexplorer.support.units import GB, counted, format_rate, format_size, format_time
from nvexplorer.ui.canvas.renaming import text_edit, text_of
from nvexplorer.ui.canvas.rewiring import rewire
from nvexplorer.ui.kit.colours import ColourField
from nvexplorer.ui.kit.drafts import FieldEdit
from nvexplorer.ui.kit.forms import KIND_NAMES
from nvexplorer.ui.kit.widgets import (
    Choice,
    LayoutItem,
    Refilled,
    button,
    heading,
    label,
    number_field,
    row,
    table,
    text_field,
)
from nvexplorer.ui.kit.worker import Worker
from nvexplorer.ui.machine.sources import link_figures, part_figures
from nvexplorer.ui.state.context import Context
from nvexplorer.ui.views.diagram_view import DiagramView

Value = TypeVar("Value")

_MOST_LISTED = 300
_PATIENCE_S = 0.05
_HOW = "Click a device or a link to see its figures and change it. Select two GPUs to see their route."


class Inspector(Refilled):
    def __init__(self, view: DiagramView) -> None:
        super().__init__()
        self._view, context = view, view.context
        self._context, self._workspace = context, context.workspace
        self._shown: tuple[object, ...] = ()
        self._routing = Worker(self)  # a route waits its turn behind a simulation
        self._workspace.changed.connect(self._drop_stale_route)
        context.display.changed.connect(self._workspace.unhurried(self, self._show))
        self._workspace.selection_changed.connect(self._show)
        self._show()

    def _show(self) -> None:
        workspace = self._workspace
        state = workspace.document, workspace.selection, self._context.display.playback
        if state == self._shown:
            return None
        self._shown, document, names = state, workspace.document, workspace.selection.names
        topology = document.topology
        self._context.display.trace(None)
        self._routing.cancel()
        if len(names) != 2 or not all(n in topology.index and topology.kind(n) in (Kind.GPU, Kind.CPU) for n in names):
            return self._fill_under([])
        title = f"Route from {' to '.join(map(topology.name_of, names))}"

        def say(text: str) -> None:
            self._fill_under([heading(title), label(text, "dim", wraps=True), 8])

        find = partial(route_between, topology, names[0], names[1], document.traffic)
        self._routing.start(find, partial(self._show_route, title), say, _PATIENCE_S)
        return say("Waiting for the simulation…") if self._routing.busy else None

    def _drop_stale_route(self) -> None:
        if self._routing.busy and self._shown[0] is not self._workspace.document:
            self._routing.cancel()

    def _fill_under(self, route: list[LayoutItem]) -> None:
        selection = self._workspace.selection
        items = [*(self._things() if selection.names else []), *(self._links() if selection.links else [])]
        self.fill(*route, *items or [label(_HOW, "dim", wraps=True)])

    def _show_route(self, title: str, route: Route) -> None:
        self._context.display.trace(frozenset((route.lanes // 2).tolist()))
        rows = [
            ("Path type", route.kind),
            ("Hops", counted(route.hops, "link")),
            ("Bandwidth", f"{format_rate(route.bytes_per_s)} each way"),
            ("Modelled latency", format_time(route.latency_s)),
        ]
        self._fill_under([heading(title), label(route.description, wraps=True), table(rows), 8])

    def _things(self) -> list[LayoutItem]:
        workspace, document = self._workspace, self._workspace.document
        names, devices, topology = workspace.selection.names, workspace.selected_devices, document.topology
        rows: list[tuple[str, str | QWidget]] = []
        if len(names) == 1:
            rename = text_field("Name", text_of(document, names[0]), text_edit(self._context, names[0]))
            rows.append(("Name" if devices else "Text", rename))
        parts = definitions(topology).parts
        for kind in dict.fromkeys(map(topology.kind, devices)):
            of_kind = [device for device in devices if topology.kind(device) is kind]
            swap = Choice(
                f"{KIND_NAMES[kind]} model",
                self._swap,
                compact=True,
            )
            swap.setPlaceholderText("Several")
            swap.offer(
                {key: part.name for key, part in parts.items() if part.kind is kind},
                _common(topology.device(d).part for d in of_kind),
            )
            rows.append(("Model" if len(devices) == 1 else f"{len(of_kind)} × {KIND_NAMES[kind]}", swap))
        set_colours = {**document.colours, **{note.id: note.colour for note in document.annotations}}
        colour = _common(set_colours.get(name, "") for name in names)
        recolour = FieldEdit(workspace.edit, "Change colour", lambda d, pick: edits.set_colour(d, names, pick))
        rows.append(("Colour", ColourField("Colour", colour, recolour)))
        title = (
            f"{len(names):,} selected"
            if len(names) > 1
            else text_of(document, names[0])[:60]
            if devices
            else "Annotation"
        )
        items: list[LayoutItem] = [heading(title), table(rows)]
        if len(devices) == 1:
            items += self._device(devices[0])
        if part_id := _common(topology.device(device).part for device in devices):
            items += [
                6,
                heading(topology.parts[part_id].name),
                *part_figures(topology.parts[part_id], topology.link_types),
            ]
        return items

    def _swap(self, part: str) -> None:
        names = self._workspace.selection.names
        self._workspace.edit("Swap model", lambda document: edits.swap_part(document, names, part))

    def _device(self, name: str) -> list[LayoutItem]:
        topology, display = self._workspace.document.topology, self._context.display
        items: list[LayoutItem] = []
        if link_indices := topology.links_of(name, SCALE_UP):
            rate = topology.bytes_per_s(name, SCALE_UP)
            items.append(
                table([("Bandwidth", f"{format_rate(rate)} each way"), ("", f"{format_rate(2 * rate)} both ways")])
            )
        free = sum(count for family, count in free_ports(topology, name).items() if family in SCALE_UP)
        if link_indices or free:
            items += [
                label(f"Ports, {free} free" if free else "Ports", "dim"),
                _PortCells(self._context, link_indices, free),
            ]
        if topology.kind(name) is Kind.GPU:
            follows = display.look.followed_gpu == name
            items.append(
                row(
                    button(
                        "Show all traffic" if follows else "Follow this GPU",
                        lambda: display.set(followed_gpu=None if follows else name),
                    ),
                    None,
                )
            )
        return items

    def _links(self) -> list[LayoutItem]:
        workspace, topology = self._workspace, self._workspace.document.topology
        indices = sorted(workspace.selection.links)
        links = [topology.links[index] for index in indices]
        first, link_type = links[0], _common(link.type for link in links)

        def editing(label: str, change: Callable[[Document, list[int], Any], Document]) -> FieldEdit:
            return FieldEdit(workspace.edit, label, lambda document, value: change(document, indices, value))

        types = Choice("Link type", editing("Change link type", edits.set_link_type), compact=True)
        types.setPlaceholderText("Several")
        choices = edits.link_type_choices(topology, first.a, first.b) | {first.type: topology.link_types[first.type]}
        set_count = editing("Change link count", lambda d, links, count: edits.set_link_count(d, links, int(count)))
        set_rate = editing("Change link rate", lambda d, links, gb_per_s: edits.set_link_rate(d, links, gb_per_s * GB))
        rate = topology.link_types[first.type].bytes_per_s / GB
        counts_differ = any(link.count != first.count for link in links)
        working = sum(map(topology.links_up, indices))
        rows: list[tuple[str, str | QWidget]] = [
            ("Type", types.offer({key: option.name for key, option in choices.items()}, link_type)),
            (
                "Parallel links (differ)" if counts_differ else "Parallel links",
                number_field("Link count", first.count, set_count, 1, MAX_PARALLEL_LINKS),
            ),
            (
                "Rate per link" if link_type else "Rate per link (differs)",
                number_field("Link rate", rate, set_rate, 0.001, 1e6, 4, " GB/s each way"),
            ),
            ("Working", f"{working:,} of {sum(link.count for link in links):,}"),
            ("Total", f"{format_rate(topology.capacity_bytes_per_s[indices].sum())} each way"),
        ]
        rows += (
            [self._end(indices[0], title, end) for title, end in (("From", first.a), ("To", first.b))]
            if len(links) == 1
            else []
        )
        ends = f"{topology.name_of(first.a)} – {topology.name_of(first.b)}"
        items: list[LayoutItem] = [heading(ends if len(links) == 1 else f"{len(links):,} connections"), table(rows)]
        if any(link.inferred for link in links):
            items.append(label("This wiring is inferred, not documented.", "warning", size_px=12, wraps=True))
        items += self._users(indices)
        return items + (
            [6, heading(topology.link_types[link_type].name), *link_figures(topology.link_types[link_type])]
            if link_type
            else []
        )

    def _users(self, indices: list[int]) -> list[LayoutItem]:
        playback = self._context.display.playback
        jobs = playback.jobs if playback else []
        sizes = ((name, round(timeline.total_bytes.reshape(-1, 2)[indices].sum())) for name, timeline in jobs)
        rows = [(name[:20], format_size(size_bytes)) for name, size_bytes in sizes if size_bytes]
        return [6, heading("Traffic, both ways"), table(rows)] if rows else []

    def _end(self, index: int, title: str, end: str) -> tuple[str, QWidget]:
        topology = self._workspace.document.topology

        def reattach(name: str) -> None:
            rewire(self._view, "Re-attach link", lambda document: edits.reattach(document, index, end, name))

        devices = {name: topology.name_of(name) for name in (*list(topology.index)[:_MOST_LISTED], end)}
        return title, Choice(f"Link {title.lower()}", reattach, compact=True).offer(devices, end)


def _common(values: Iterable[Value]) -> Value | None:
    distinct = set(values)
    return distinct.pop() if len(distinct) == 1 else None


class _PortCells(QWidget):
    """A cell a port: in the colour of its peak load, red if it is down, and hollow if it is free."""

    def __init__(self, context: Context, indices: list[int], free: int) -> None:
        super().__init__()
        topology, playback, theme = (
            context.workspace.document.topology,
            context.display.playback,
            context.preferences.theme,
        )
        loads = playback.overlay(playback.still_time_s).loads if playback else None
        self._colours = [""] * free
        for index in sorted(indices, key=lambda index: -int(topology.ends[index].sum())):  # in the order of the peers
            colour = theme.load_colour(0 if loads is None else round(float(loads[2 * index : 2 * index + 2].max()), 2))
            up = topology.links_up(index)
            self._colours[:0] = [colour] * up + [theme.fault] * (topology.links[index].count - up)
        self._edge = theme.dim
        self.setFixedHeight(20)

    def paintEvent(self, event: QPaintEvent) -> None:
        pitch = min(self.width() / len(self._colours), 22)
        cells = [Box(index * pitch + 0.5, 0.5, pitch * 0.75, 19) for index in range(len(self._colours))]
        with QPainter(self) as painter:
            paint(
                painter,
                [
                    Rect(cell, min(3, pitch / 4), fill, "" if fill else self._edge)
                    for cell, fill in zip(cells, self._colours, strict=True)
                ],
            )
