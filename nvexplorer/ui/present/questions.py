"""What a speaker can change on a slide in answer to a question. None of it touches the document."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from msgspec import structs

from nvexplorer.analysis.planner.watching import slowed
from nvexplorer.document import edits
from nvexplorer.document.look import Show
from nvexplorer.document.model import Document
from nvexplorer.document.slides import Live, snapshot
from nvexplorer.drawing.graphics.shapes import DeviceRef, LinkRef
from nvexplorer.drawing.page.blanks import outcome_of
from nvexplorer.engine.traffic import Job
from nvexplorer.support.errors import InputError
from nvexplorer.support.units import MAX_SIZE_BYTES, format_size, format_time
from nvexplorer.ui.state.workspace import Selection
from nvexplorer.ui.views.hits import Hit


class Answer(NamedTuple):
    headline: str
    reason: str = ""
    detail: tuple[str, ...] = ()


def answers_the_pointer(live: Live | None) -> bool:
    """Whether it shows one machine, with or without a step on it."""
    return live is not None and not (live.is_chart or live.rivals or live.algorithms)


def resized(live: Live, factor: float) -> Live:
    if live.plan:
        raise InputError("The sizes of a plan follow from its model.")

    def scaled(job: Job) -> Job:
        size_bytes = round(job.size_bytes * factor)
        if not 1 <= size_bytes <= MAX_SIZE_BYTES:
            raise InputError(f"Sizes run from 1 byte to {format_size(MAX_SIZE_BYTES)}.")
        matrix = tuple(tuple(cell * factor for cell in row) for row in job.matrix_bytes)
        return structs.replace(job, size_bytes=size_bytes, matrix_bytes=matrix)

    traffic = structs.replace(live.machine.traffic, jobs=tuple(map(scaled, live.machine.traffic.jobs)))
    return replace(live, machine=snapshot(live.machine, traffic))


def with_data_toggled(live: Live) -> Live:
    if live.chart or live.plan:
        raise InputError("A chart or a plan has no data view.")
    show = Show.LOAD if live.look.shows_data else Show.DATA
    return replace(live, look=structs.replace(live.look, show=show, step=None, chunk=None))


def following_next_chunk(live: Live, chunk_count: int) -> Live:
    """After the last chunk comes none."""
    chunk = 0 if live.look.chunk is None else live.look.chunk + 1
    look = structs.replace(live.look, show=Show.DATA, chunk=chunk if chunk < chunk_count else None)
    return live if live.chart or live.plan else replace(live, look=look)


def failed(live: Live, hit: Hit | None) -> Live:
    """Fail the device that was hit, or one more of the links that were hit. With no hit, fail the busiest link.

    Under a step, a NIC or a link is only slowed, so that one sees who waits.
    """
    machine = _machine(live)
    if live.plan:
        selection = hit.selection if hit else Selection()
        return replace(live, machine=slowed(machine, selection.names, selection.links))
    if hit and isinstance(hit.ref, DeviceRef):
        return replace(live, machine=edits.fail(machine, [hit.ref.id]))
    topology = machine.topology
    if hit and isinstance(hit.ref, LinkRef):
        indices = list(hit.ref.links)
    else:
        timeline = outcome_of(topology, machine.traffic).timeline
        busy_s = timeline.total_bytes / np.maximum(timeline.capacity_bytes_per_s, 1.0)
        indices = [int(np.round(busy_s, 12).argmax()) // 2] if busy_s.size else []
    working = [index for index in indices if topology.links_up(index)]
    if not working:
        raise InputError("There is no working link here.")
    return replace(live, machine=edits.fail(machine, links=working[:1]))


def mended(live: Live, hit: Hit) -> Live:
    selection = hit.selection
    return replace(live, machine=edits.restore(_machine(live), selection.names, selection.links))


def answer(before: Live, after: Live) -> Answer | None:
    """The new time beside the old one, and the engine's reason. The picture of a step has both already."""
    if after.plan:
        return None
    try:
        outcome = outcome_of(after.machine.topology, after.machine.traffic)
    except InputError as error:
        return Answer(str(error))
    try:
        was = f", was {format_time(outcome_of(before.machine.topology, before.machine.traffic).timeline.duration_s)}"
    except InputError:
        was = ""
    slowest = max(outcome.results, key=lambda result: result.start_s + result.time_s)
    size = format_size(slowest.job.size_bytes)
    if not after.is_diagram:
        return Answer(f"Now with {size}.")
    return Answer(f"{size} in {format_time(outcome.timeline.duration_s)}{was}.", slowest.why, slowest.why_detail)


def _machine(live: Live) -> Document:
    if not answers_the_pointer(live):
        raise InputError("Links can be failed on a slide that shows one machine.")
    return live.machine
