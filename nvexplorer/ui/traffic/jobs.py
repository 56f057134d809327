"""The scenarios of a document, their jobs, and the rarer settings of both."""

from collections.abc import Callable
from functools import partial
from typing import Any

from msgspec import structs
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QFileDialog, QWidget

from nvexplorer.document import edits
from nvexplorer.document.look import Colouring
from nvexplorer.document.model import Document
from nvexplorer.drawing.diagram.playback import job_label
from nvexplorer.engine.scenarios import colliding_flows
from nvexplorer.engine.simulate import algorithms_for
from nvexplorer.engine.traffic import Algorithm, Collective, Protocol
from nvexplorer.hardware.parts import Kind
from nvexplorer.importers.readers.traffic_matrix import parse_matrix
from nvexplorer.importers.sources import read_source
from nvexplorer.support.errors import InputError
from nvexplorer.support.units import format_size, listed
from nvexplorer.ui.kit.drafts import FieldEdit
from nvexplorer.ui.kit.widgets import (
    Choice,
    LayoutItem,
    Refilled,
    button,
    check_box,
    heading,
    named,
    number_field,
    row,
    table,
    text_field,
)
from nvexplorer.ui.state.context import Context
from nvexplorer.ui.state.workspace import Workspace
from nvexplorer.ui.traffic.job_bar import add_job, change_job, job_edit

_MOST_LISTED = 300
_PATHS = {
    "ideal": ("Ideal model", "Nominal rates and no latency, as on a whiteboard"),
    "peer_access": ("Peer access", "Without it, GPUs exchange data through host memory"),
    "gpudirect_rdma": ("GPUDirect RDMA", "Without it, network traffic passes through host memory"),
    "pxn": ("PXN", "Hop over NVLink to the GPU on the destination's rail"),
    "network_reduction": ("InfiniBand SHARP", "The network's switches add an all-reduce across nodes"),
}


def show_colliding_flows(context: Context) -> None:
    """Open a scenario of three flows that collide on a mesh and not on a switch."""

    def change(document: Document) -> Document:
        traffic = colliding_flows(document.topology)
        names = [scenario.name for scenario in document.scenarios]
        opened = (
            edits.activate_scenario(document, names.index(traffic.name))
            if traffic.name in names
            else edits.add_scenario(document)
        )
        return edits.set_traffic(opened, traffic)

    if context.workspace.edit("Show colliding flows", change):
        context.display.set(colouring=Colouring.JOB)


def switch_path(workspace: Workspace, field: str, on: bool) -> None:
    traffic = structs.replace(workspace.document.traffic, **{field: on})
    workspace.edit(f"Turn {_PATHS[field][0]} {'on' if on else 'off'}", partial(edits.set_traffic, traffic=traffic))


def _title(noun: str, add: Callable[[], object], remove: Callable[[], object], count: int) -> LayoutItem:
    adding = named(button("Add", add, "chip"), f"Add {noun.lower()}")
    removing = named(button("Remove", remove, "chip"), f"Remove {noun.lower()}")
    removing.setEnabled(count > 1)
    return row(heading(noun), None, adding, removing, gap=0)


class JobsPanel(Refilled):
    def __init__(self, context: Context) -> None:
        super().__init__()
        self._context, self._workspace = context, context.workspace
        self._workspace.changed.connect(self._show)

    def showEvent(self, event: QShowEvent) -> None:
        self._show()

    def _show(self) -> None:
        if self.isVisible():
            collide = button(
                "Three colliding flows",
                lambda: show_colliding_flows(self._context),
                tip="They collide on a mesh, and not on a switch",
            )
            self.fill(*self._scenario(), 8, *self._jobs(), 8, *self._paths(), 4, collide, gap=7)

    def _scenario(self) -> list[LayoutItem]:
        workspace, document = self._workspace, self._workspace.document
        active = document.active_scenario
        names = {n: scenario.name or f"Scenario {n + 1}" for n, scenario in enumerate(document.scenarios)}
        pick = Choice(
            "Scenario",
            lambda n: workspace.edit("Switch scenario", partial(edits.activate_scenario, index=n)),
            compact=True,
        )
        rename = text_field(
            "Scenario name",
            document.traffic.name,
            FieldEdit(workspace.edit, "Rename scenario", lambda d, name: edits.rename_scenario(d, active, name)),
            "Name this scenario",
        )
        title = _title(
            "Scenario",
            lambda: workspace.edit("Add scenario", edits.add_scenario),
            lambda: workspace.edit("Remove scenario", partial(edits.remove_scenario, index=active)),
            len(names),
        )
        return [title, *([pick.offer(names, active)] if len(names) > 1 else []), rename]

    def _jobs(self) -> list[LayoutItem]:
        workspace, jobs = self._workspace, self._workspace.document.traffic.jobs
        index, job = workspace.job_index, workspace.job
        title = _title(
            "Job",
            lambda: add_job(workspace),
            lambda: workspace.edit("Remove job", partial(edits.remove_job, index=index)),
            len(jobs),
        )
        names = {
            n: f"{job_label(other, n)}: {other.collective.label}, {format_size(other.size_bytes)}"
            for n, other in enumerate(jobs)
        }
        protocols = {protocol: protocol.label for protocol in Protocol}
        rows: list[tuple[str, QWidget]] = [
            ("Name", text_field("Job name", job.name, self._setter("Rename job", "name"), job_label(job, index))),
            *self._ranks(),
            (
                "Protocol",
                Choice("Protocol", self._setter("Change protocol", "protocol"), compact=True).offer(
                    protocols, job.protocol
                ),
            ),
            (
                "Starts at",
                number_field(
                    "Start",
                    job.start_s * 1e3,
                    self._setter("Change start", "start_s", lambda ms: ms / 1e3),
                    0,
                    3.6e6,
                    3,
                    " ms",
                ),
            ),
        ]
        if index:
            earlier: dict[int | tuple[int, ...] | None, str] = {None: "The start"}
            if isinstance(job.after, tuple):  # from a file or the planner
                earlier[job.after] = listed([job_label(jobs[n], n) for n in job.after]) or "The start"
            earlier |= {n: job_label(other, n) for n, other in enumerate(jobs[:index])}
            rows.append(
                (
                    "After",
                    Choice("After", self._setter("Change order", "after"), compact=True).offer(earlier, job.after),
                )
            )
        items: list[LayoutItem] = [
            title,
            *([Choice("Job", workspace.choose_job, compact=True).offer(names, index)] if len(jobs) > 1 else []),
        ]
        if job.collective is Collective.ALLTOALL:
            return [*items, table([*rows, *self._skew()])]
        items.append(table(rows))
        if job.collective is not Collective.COPY and Algorithm.RING in algorithms_for(job.collective):
            force = partial(change_job, workspace, "Force one ring")
            items.append(
                check_box(
                    "One ring, in rank order",
                    job.single_ring,
                    lambda on: force(single_ring=on, algorithm=Algorithm.RING if on else job.algorithm),
                )
            )
        return items

    def _ranks(self) -> list[tuple[str, QWidget]]:
        workspace, job = self._workspace, self._workspace.job
        topology, result = workspace.document.topology, self._context.simulation.result
        if job.collective is not Collective.COPY:
            numbers = {gpu: str(number) for number, gpu in enumerate(topology.gpus)}
            text = ",".join(numbers.get(rank, rank) for rank in job.ranks)
            field = text_field("Ranks", text, self._setter("Change ranks", "ranks", self._parse_ranks), "all, or 3,0-2")
            return [("Ranks", field)]
        ends = list(job.ranks or (result.job.ranks if result else topology.gpus[:2]))
        memories = {
            name: f"{topology.device(name).name} memory"
            for name in (*ends, *topology.gpus[:_MOST_LISTED], *topology.of_kind(Kind.CPU)[:_MOST_LISTED])
        }
        memories = {name: memories[name] for name in sorted(memories, key=topology.index.__getitem__)}

        def set_end(end: int, name: str) -> None:
            other = ends[1 - end] if len(ends) == 2 else name
            change_job(workspace, "Change the copy", ranks=(other, name) if end else (name, other))

        choices = [Choice(title, partial(set_end, end), compact=True) for end, title in enumerate(("From", "To"))]
        return [
            (c.accessibleName(), c.offer(memories, ends[end] if end < len(ends) else None))
            for end, c in enumerate(choices)
        ]

    def _parse_ranks(self, text: str) -> tuple[str, ...]:
        gpus = self._workspace.document.topology.gpus
        ranks: list[str] = []
        for word in text.replace(",", " ").split() if text.strip().lower() != "all" else ():
            first, _, last = word.partition("-")
            if not all(part.isdecimal() and len(part) < 7 and int(part) < len(gpus) for part in (first, last or first)):
                raise InputError(
                    f"{word!r} is not a GPU of this machine. List numbers from 0 to {len(gpus) - 1}, like 3,0-2."
                )
            step = 1 if int(last or first) >= int(first) else -1
            ranks += [gpus[number] for number in range(int(first), int(last or first) + step, step)]
        return tuple(ranks)

    def _skew(self) -> list[tuple[str, QWidget]]:
        job, topology = self._workspace.job, self._workspace.document.topology
        if job.matrix_bytes:
            return [
                (
                    "Matrix",
                    button("Remove matrix", lambda: change_job(self._workspace, "Remove matrix", matrix_bytes=())),
                )
            ]
        gpus = {"": "None"} | {gpu: topology.device(gpu).name for gpu in (job.ranks or topology.gpus)[:1024]}
        rows: list[tuple[str, QWidget]] = [
            ("Skew", number_field("Skew", job.skew, self._setter("Change skew", "skew"), 0, 5, 2, step=0.1))
        ]
        if job.skew:
            rows.append(
                (
                    "Seed",
                    number_field(
                        "Seed",
                        job.seed,
                        self._setter("Change seed", "seed", int),
                        0,
                        1e9,
                    ),
                )
            )
        rows.append(
            (
                "Hot GPU",
                Choice("Hot GPU", self._setter("Change hot GPU", "hot_gpu"), compact=True).offer(gpus, job.hot_gpu),
            )
        )
        if job.hot_gpu:
            rows.append(
                (
                    "Receives",
                    number_field(
                        "Hot factor", job.hot_factor, self._setter("Change hot GPU", "hot_factor"), 1, 1000, 1, " ×"
                    ),
                )
            )
        return [*rows, ("Matrix", button("Load…", self._load_matrix, tip="A table of sizes, one row per sender"))]

    def _load_matrix(self) -> None:
        name, _ = QFileDialog.getOpenFileName(
            self, "Load a traffic matrix", filter="Tables (*.csv *.tsv *.txt);;All files (*)"
        )
        if name:
            load = partial(change_job, self._workspace, "Load matrix", skew=0.0, hot_gpu="")
            self._workspace.attempt(lambda: load(matrix_bytes=parse_matrix(read_source(name))))

    def _paths(self) -> list[LayoutItem]:
        traffic = self._workspace.document.traffic
        boxes = [
            check_box(text, getattr(traffic, field), partial(switch_path, self._workspace, field), tip)
            for field, (text, tip) in _PATHS.items()
        ]
        return [heading("Model and paths"), *boxes]

    def _setter(self, label: str, field: str, parse: Callable[[Any], object] = lambda value: value) -> FieldEdit:
        return job_edit(self._workspace, label, field, parse)
