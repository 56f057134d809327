"""The top bar's controls: what the current job does, how large, by which algorithm and on which GPUs."""

from collections.abc import Callable
from typing import Any

from msgspec import structs
from PySide6.QtWidgets import QComboBox, QWidget

from nvexplorer.document import edits
from nvexplorer.document.model import Document
from nvexplorer.engine.algorithms.table import offered_as
from nvexplorer.engine.simulate import algorithms_for
from nvexplorer.engine.traffic import Algorithm, Collective, Job
from nvexplorer.support.units import counted, format_size, parse_size
from nvexplorer.ui.kit.drafts import FieldDraft, FieldEdit
from nvexplorer.ui.kit.widgets import Choice, row
from nvexplorer.ui.state.context import Context
from nvexplorer.ui.state.workspace import Workspace

SIZES = {4**power: format_size(4**power) for power in range(5, 18)}
_ALL, _SELECTED, _AS_SET = range(3)


def change_job(workspace: Workspace, label: str, **fields: Any) -> bool:
    """Edit the current job, making one if the scenario has none."""
    return workspace.edit(label, lambda document: _with_job(document, workspace.job_index, fields))


def job_edit(workspace: Workspace, label: str, field: str, parse: Callable[[Any], object]) -> FieldEdit:
    """Sets a field of the current job to what `parse` makes of a control's value."""
    return FieldEdit(
        workspace.edit, label, lambda document, value: _with_job(document, workspace.job_index, {field: parse(value)})
    )


def _with_job(document: Document, index: int, fields: dict[str, Any]) -> Document:
    if jobs := document.traffic.jobs:
        return edits.set_job(document, index, structs.replace(jobs[index], **fields))
    return edits.add_job(document, structs.replace(Job(), **fields))


def add_job(workspace: Workspace) -> None:
    """Add a job like the current one, on the selected GPUs if there are any."""
    like = Job(workspace.job.collective, workspace.job.size_bytes)

    def change(document: Document) -> Document:
        return edits.add_job(
            document,
            edits.job_on(document.topology, workspace.selection.names, like) if workspace.selected_gpus else like,
        )

    if workspace.edit("Add job", change):
        workspace.choose_job(len(workspace.document.traffic.jobs) - 1)


class JobBar(QWidget):
    def __init__(self, context: Context) -> None:
        super().__init__()
        self._context, self._workspace = context, context.workspace
        self.collective = Choice("Collective", self._set_collective)
        self.size_choice = Choice(
            "Size", lambda size: change_job(self._workspace, "Change size", size_bytes=size), "Pick a size, or type one"
        )
        self.algorithm = Choice(
            "Algorithm", lambda pick: change_job(self._workspace, "Change algorithm", algorithm=pick)
        )
        self.gpus = Choice("GPUs", self._set_gpus, "Select GPUs on the canvas to run on those alone")
        self.size_choice.setEditable(True)
        self.size_choice.setInsertPolicy(QComboBox.InsertPolicy.NoInsert)
        self.size_choice.setCompleter(None)  # type: ignore[arg-type]
        self.size_choice.setFixedWidth(104)
        typed = self.size_choice.lineEdit()
        assert typed
        self._size_draft = FieldDraft.of_line(
            typed, job_edit(self._workspace, "Change size", "size_bytes", self._parse_size)
        )
        self._size_draft.ended.connect(self._show)
        self.size_choice.activated.connect(self._size_draft.end)
        self.setLayout(row(self.collective, self.size_choice, self.algorithm, self.gpus, gap=6))
        context.display.changed.connect(self._show)
        self._workspace.selection_changed.connect(self._show)
        self._show()

    def _show(self) -> None:
        workspace, result = self._workspace, self._context.simulation.result
        job, selected = workspace.job, len(workspace.selected_gpus)
        collective = result.job.collective if result else job.collective
        self.collective.offer({option: option.label for option in Collective}, collective)
        if not self._size_draft.is_pending:
            self.size_choice.offer(SIZES, job.size_bytes).setEditText(format_size(job.size_bytes))
        self.size_choice.setEnabled(not job.matrix_bytes)
        algorithms = {option: offered_as(option) for option in algorithms_for(collective)}
        if result and job.algorithm is Algorithm.AUTO:
            algorithms[Algorithm.AUTO] = f"Auto: {result.algorithm.label}"
        self.algorithm.offer(algorithms, job.algorithm)
        count = len(workspace.document.topology.gpus)
        choices = {
            _ALL: "Host to GPU"
            if collective is Collective.COPY and count == 1
            else f"All {count:,} GPUs"
            if count > 2
            else counted(count, "GPU")
        }
        choices |= {_AS_SET: f"{len(job.ranks):,} of {count:,} GPUs"} if job.ranks else {}
        if collective is Collective.COPY and result:
            ends = " → ".join(workspace.document.topology.device(rank).name[:14] for rank in result.job.ranks)
            choices[_AS_SET if job.ranks else _ALL] = ends
        choices |= {_SELECTED: f"The {selected:,} selected"} if selected else {}
        self.gpus.offer(choices, _AS_SET if job.ranks else _ALL)

    def _set_collective(self, collective: Collective) -> None:
        job = self._workspace.job
        kept = Job(
            collective, job.size_bytes, protocol=job.protocol, name=job.name, start_s=job.start_s, after=job.after
        )
        same_ranks = Collective.COPY not in (collective, job.collective)
        algorithm = job.algorithm if job.algorithm in algorithms_for(collective) else Algorithm.AUTO
        if collective is not job.collective:
            change_job(
                self._workspace,
                "Change collective",
                **structs.asdict(kept) | {"algorithm": algorithm, "ranks": job.ranks if same_ranks else ()},
            )

    def _parse_size(self, text: str) -> int:
        """The text on show is rounded, so typing it again must not change the size."""
        size_bytes = self._workspace.job.size_bytes
        return size_bytes if text == format_size(size_bytes) else parse_size(text.replace(",", ""))

    def _set_gpus(self, pick: int) -> None:
        workspace = self._workspace
        if pick == _ALL:
            change_job(workspace, "Run on all GPUs", ranks=(), matrix_bytes=())
        elif pick == _SELECTED:
            workspace.attempt(lambda: run_on_selection(workspace))


def run_on_selection(workspace: Workspace) -> None:
    job = edits.job_on(workspace.document.topology, workspace.selection.names, workspace.job)
    change_job(workspace, "Run on the selection", **structs.asdict(job))
