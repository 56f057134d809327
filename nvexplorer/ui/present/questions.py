"""What a speaker can change on a slide in answer to a question. None of it touches the document."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from msgspec import structs

from nvexplorer.analysis.planner.watching import slowed
from nvexplorer.document import edits
from nvexplorer.document.look import Show
from nvexplorer.document.model import Document
from nvexplorer.document.slides import Live, Slide, snapshot
from nvexplorer.drawing.charts.duel import run_duel
from nvexplorer.drawing.graphics.shapes import LinkRef
from nvexplorer.drawing.page.page import Page
from nvexplorer.drawing.page.quantities import outcome_of
from nvexplorer.engine.traffic import Job, Traffic
from nvexplorer.hardware.topology import Topology
from nvexplorer.support.errors import InputError
from nvexplorer.support.units import MAX_SIZE_BYTES, format_size, format_time
from nvexplorer.ui.state.workspace import Selection
from nvexplorer.ui.views.hits import Hit


class Answer(NamedTuple):
    headline: str
    reason: str = ""
    detail: tuple[str, ...] = ()


class Pointed(NamedTuple):
    """What is under the pointer, in which of the page's panels, and in which diagram of which element that is."""

    hit: Hit
    panel: int
    element: str
    diagram: int

    @classmethod
    def on(cls, page: Page, panel: int, hit: Hit) -> "Pointed":
        element = page.panels[panel].element
        return cls(hit, panel, element, sum(each.element == element and not each.only for each in page.panels[:panel]))


def resized(slide: Slide, factor: float) -> Slide:
    def scaled(job: Job) -> Job:
        size_bytes = round(job.size_bytes * factor)
        if not 1 <= size_bytes <= MAX_SIZE_BYTES:
            raise InputError(f"Sizes run from 1 byte to {format_size(MAX_SIZE_BYTES)}.")
        matrix = tuple(tuple(cell * factor for cell in row) for row in job.matrix_bytes)
        return structs.replace(job, size_bytes=size_bytes, matrix_bytes=matrix)

    def change(live: Live) -> Live:
        traffic = structs.replace(live.machine.traffic, jobs=tuple(map(scaled, live.machine.traffic.jobs)))
        return replace(live, machine=snapshot(live.machine, traffic))

    lives = {name: live for name, live in _in_sight(slide).items() if not live.plan}
    return _with_each(slide, lives, change, "The sizes of a plan follow from its model.")


def with_data_toggled(slide: Slide) -> Slide:
    """All diagrams go the same way."""
    show = Show.LOAD if any(live.look.shows_data for live in _diagrams(slide).values()) else Show.DATA
    return _with_looks(slide, show=show, step=None, chunk=None)


def with_result_toggled(slide: Slide) -> Slide:
    """For a class to guess."""
    return _with_looks(slide, concealed=not is_concealed(slide))


def is_concealed(slide: Slide) -> bool:
    return any(live.look.concealed for live in slide.lives.values())


def following_next_chunk(slide: Slide, chunk_count: int) -> Slide:
    """After the last chunk comes none."""
    chunk = next((live.look.chunk + 1 for live in _diagrams(slide).values() if live.look.chunk is not None), 0)
    return _with_looks(slide, show=Show.DATA, chunk=chunk if chunk < chunk_count else None)


def failed(slide: Slide, pointed: Pointed | None) -> Slide:
    """Fail the device that is pointed at, or one more of the links. With nothing, the first machine's busiest link.

    Under a step, a NIC or a link is only slowed, so that one sees who waits.
    """
    live, machine = _target(slide, pointed)
    selection = pointed.hit.selection if pointed else Selection()
    if live.plan:
        return _with_machine(slide, machine, slowed(machine, selection.names, selection.links))
    if pointed and not isinstance(pointed.hit.ref, LinkRef):
        return _with_machine(slide, machine, edits.fail(machine, selection.names[:1]))
    links = sorted(selection.links) or _busiest_link(machine, live.machine.traffic)
    if not (working := [index for index in links if machine.topology.links_up(index)]):
        raise InputError("There is no working link here.")
    return _with_machine(slide, machine, edits.fail(machine, links=working[:1]))


def mended(slide: Slide, pointed: Pointed) -> Slide:
    machine, selection = _target(slide, pointed)[1], pointed.hit.selection
    return _with_machine(slide, machine, edits.restore(machine, selection.names, selection.links))


def answer(before: Slide, after: Slide) -> Answer | None:
    """The new times beside the old ones, and for one the engine's reason. The picture of a step has both already."""
    pairs = [(before.lives[name], live) for name, live in after.lives.items() if not live.plan]
    changed = [(old, new) for old, new in pairs if _runs(old) != _runs(new)]
    if not changed:
        return None
    old, new = min(changed, key=lambda pair: pair[1].is_chart)
    size = format_size(max(job.size_bytes for job in new.machine.traffic.jobs))
    try:
        times = [(_times_s(old), _times_s(new, strict=True)) for old, new in changed if not new.is_chart]
    except InputError as error:
        return Answer(str(error))
    if is_concealed(after):
        return Answer(f"Now with {size}.") if old.machine.traffic != new.machine.traffic else None
    told = [
        (name, f"{format_time(time_s)}{f', was {format_time(was[place][1])}' if was else ''}")
        for was, now in times
        for place, (name, time_s) in enumerate(now)
        if not (was and now[1:] and was[place][1] == time_s)
    ]
    if len(told) == 1 and new.is_diagram:
        slowest = max(outcome_of(*_runs(new)[0]).results, key=lambda result: result.start_s + result.time_s)
        name = f"{told[0][0]}: " if len(after.lives) > 1 else ""
        return Answer(f"{name}{format_size(slowest.job.size_bytes)} in {told[0][1]}.", slowest.why, slowest.why_detail)
    sentences = [f"{name}: {time}." for name, time in told] or ["No time changes."] * bool(times)
    if old.machine.traffic != new.machine.traffic:
        return Answer(f"Now with {size}.", "".join(sentences[:1]), tuple(sentences[1:]))
    return Answer(sentences[0], "".join(sentences[1:2]), tuple(sentences[2:])) if sentences else None


def _runs(live: Live) -> list[tuple[Topology, Traffic]]:
    return [(machine.topology, live.machine.traffic) for machine in live.machines]


def _times_s(live: Live, strict: bool = False) -> list[tuple[str, float]]:
    """For each machine or algorithm. None if the traffic cannot run, unless `strict`."""
    try:
        if live.algorithms:
            racers = run_duel(live.machine, live.machine.traffic, live.algorithms).racers
            return [(racer.name, racer.time_s) for racer in racers]
        outcomes = (outcome_of(*run) for run in _runs(live))
        return [
            (each.title, outcome.timeline.duration_s) for each, outcome in zip(live.machines, outcomes, strict=True)
        ]
    except InputError:
        if strict:
            raise
        return []


def _in_sight(slide: Slide) -> dict[str, Live]:
    if lives := {name: live for name, live in slide.lives.items() if not slide.element(name).hidden}:
        return lives
    raise InputError("This slide shows no machine.")


def _diagrams(slide: Slide) -> dict[str, Live]:
    return {name: live for name, live in _in_sight(slide).items() if not (live.chart or live.plan)}


def _with_looks(slide: Slide, **changes: object) -> Slide:
    def change(live: Live) -> Live:
        return replace(live, look=structs.replace(live.look, **changes))

    return _with_each(slide, _diagrams(slide), change, "That needs a diagram or a race.")


def _with_each(slide: Slide, lives: dict[str, Live], change: Callable[[Live], Live], refusal: str) -> Slide:
    if not lives:
        raise InputError(refusal)
    for name, live in lives.items():
        slide = slide.with_live(change(live), name)
    return slide


def _target(slide: Slide, pointed: Pointed | None) -> tuple[Live, Document]:
    """Algorithms side by side share one machine."""
    lives = {name: live for name, live in _in_sight(slide).items() if not live.is_chart}
    if (live := lives.get(pointed.element if pointed else next(iter(lives), ""))) is None:
        raise InputError("Links can be failed on a slide that shows a machine.")
    return live, live.machines[pointed.diagram if pointed and live.rivals else 0]


def _with_machine(slide: Slide, old: Document, new: Document) -> Slide:
    """Whatever else on the slide is about the same wiring follows. In a race, only the one machine does."""
    for name, live in slide.lives.items():
        machine, *rivals = (
            replace(each, topology=new.topology)
            if each is old or (not live.rivals and each.topology == old.topology)
            else each
            for each in live.machines
        )
        slide = slide.with_live(replace(live, machine=machine, rivals=tuple(rivals)), name)
    return slide


def _busiest_link(machine: Document, traffic: Traffic) -> list[int]:
    timeline = outcome_of(machine.topology, traffic).timeline
    busy_s = timeline.total_bytes / np.maximum(timeline.capacity_bytes_per_s, 1.0)
    return [int(np.round(busy_s, 12).argmax()) // 2] if busy_s.size else []
