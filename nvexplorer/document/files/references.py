"""Checks a document's references to devices and groups, and drops those that an edit leaves dangling."""

from collections.abc import Container, Iterable, Mapping
from dataclasses import replace

from msgspec import structs

from nvexplorer.document.files.json_text import at
from nvexplorer.document.model import MAX_LABEL_CHARACTERS, Annotation, AnnotationKind, Document, bend_key
from nvexplorer.engine.traffic import Collective, Job, Traffic, check_job, check_job_count
from nvexplorer.hardware.topology import Topology
from nvexplorer.support.errors import InputError


def check_references(document: Document) -> None:
    """Refuse a document that names something which is not there."""
    topology = document.topology
    things = topology.index.keys() | topology.group_by_id.keys()
    with at("active_scenario"):
        if document.active_scenario >= len(document.scenarios):
            raise InputError(f"The scenarios are numbered from 0 to {len(document.scenarios) - 1}.")
    for index, traffic in enumerate(document.scenarios):
        with at("scenarios", index):
            check_traffic(topology, traffic)
    for view, centres in document.positions.items():
        _check_known(("positions", view.value), centres, things, "device or group")
    _check_known(("parked",), sorted(document.parked), topology.index, "device")
    for view, bends in document.bends.items():
        _check_known(("bends", view.value), bends, _linked_pairs(topology), "link")
    _check_known(("colours",), document.colours, things, "device or group")
    _check_known(("collapsed",), sorted(document.collapsed), topology.group_by_id, "group")
    for index, annotation in enumerate(document.annotations):
        with at("annotations", index):
            if annotation.id in things:
                raise InputError(f"The id {annotation.id!r} is used twice. Give each annotation its own.")
            things.add(annotation.id)
            check_pins(annotation, topology)


def check_pins(note: Annotation, topology: Topology) -> None:
    for name in (name for pin in note.pins for name in pin.names):
        if name not in topology.index and name not in topology.group_by_id:
            raise InputError(f"It is pinned to {name!r}, and there is no device or group of that name.")
    if note.kind is AnnotationKind.CALLOUT and (note.tail or not note.pin):
        raise InputError("A callout has a pin, and no tail.")
    if note.kind in (AnnotationKind.NOTE, AnnotationKind.HIGHLIGHT) and note.pins:
        raise InputError(f"A {note.kind} cannot be pinned. Make its kind 'callout'.")
    if note.kind is AnnotationKind.CALLOUT and len(note.text) > MAX_LABEL_CHARACTERS:
        raise InputError(f"A callout can have at most {MAX_LABEL_CHARACTERS:,} characters. Use a note for more.")
    if bool(note.view) == bool(note.pins):
        raise InputError("Give it either a view or a pin.")


def repinned(annotations: Iterable[Annotation], ids: Mapping[str, str]) -> tuple[Annotation, ...]:
    """Annotations on things that have new ids. Those on things that `ids` leaves out are dropped."""
    kept = []
    for note in annotations:
        pin, tail = (old and old.renamed(ids) for old in (note.pin, note.tail))
        if len((moved := structs.replace(note, pin=pin, tail=tail)).pins) == len(note.pins):
            kept.append(moved)
    return tuple(kept)


def check_traffic(topology: Topology, traffic: Traffic) -> None:
    """Whether the jobs are well formed. Whether this machine can run them is for the engine to say."""
    check_job_count(traffic)
    for index, job in enumerate(traffic.jobs):
        with at("jobs", index):
            check_job(topology, job, index)


def with_topology(document: Document, topology: Topology) -> Document:
    """The document on another topology, forgetting whatever it said about things that are gone."""
    things = topology.index.keys() | topology.group_by_id.keys()
    positions = {
        view: {k: v for k, v in centres.items() if k in things} for view, centres in document.positions.items()
    }
    linked = _linked_pairs(topology) if document.bends else set()
    bends = {view: {k: v for k, v in bent.items() if k in linked} for view, bent in document.bends.items()}
    return replace(
        document,
        topology=topology,
        scenarios=tuple(_on_topology(traffic, document.topology, topology) for traffic in document.scenarios),
        positions={view: centres for view, centres in positions.items() if centres},
        parked=frozenset(name for name in document.parked if name in topology.index),
        bends={view: bent for view, bent in bends.items() if bent},
        colours={name: colour for name, colour in document.colours.items() if name in things},
        annotations=repinned(document.annotations, {name: name for name in things}) if document.annotations else (),
        collapsed=document.collapsed.intersection(topology.group_by_id),
    )


def without_jobs(traffic: Traffic, gone: Container[int]) -> Traffic:
    """A job that followed a removed one follows what that one followed."""
    jobs: list[Job] = []
    stand_ins: list[set[int]] = []  # for each old index, the new indices that a follower now waits for
    for index, job in enumerate(traffic.jobs):
        predecessors = set[int]().union(*(stand_ins[earlier] for earlier in job.predecessors))
        stand_ins.append(predecessors if index in gone else {len(jobs)})
        if index not in gone:
            jobs.append(job.following(predecessors))
    return structs.replace(traffic, jobs=tuple(jobs))


def _linked_pairs(topology: Topology) -> set[str]:
    return {bend_key(link.a, link.b) for link in topology.links}


def _check_known(path: tuple[str, ...], names: Iterable[str], known: Container[str], noun: str) -> None:
    for name in names:
        if name not in known:
            with at(*path, name):
                raise InputError(f"There is no {noun} called {name!r}. Remove this entry.")


def _on_topology(traffic: Traffic, before: Topology, after: Topology) -> Traffic:
    jobs = [_job_on_topology(job, before, after) for job in traffic.jobs]
    kept = structs.replace(traffic, jobs=tuple(new or old for new, old in zip(jobs, traffic.jobs, strict=True)))
    kept = without_jobs(kept, {index for index, job in enumerate(jobs) if job is None})
    return kept if kept.jobs else structs.replace(kept, jobs=(Job(),))


def _job_on_topology(job: Job, before: Topology, after: Topology) -> Job | None:
    """The job without the ranks that are gone, or None if too few are left. No ranks would mean all GPUs."""
    # A matrix has a row for each GPU of the old topology, so its job is pinned to those GPUs.
    names = job.ranks or (before.gpus if job.matrix_bytes and before.gpus != after.gpus else ())
    kept = [index for index, name in enumerate(names) if name in after.index]
    matrix = job.matrix_bytes
    if len(kept) < len(names):
        if len(kept) < 2 or job.collective is Collective.COPY:
            return None
        matrix = tuple(tuple(matrix[i][j] for j in kept) for i in kept) if len(matrix) == len(names) else ()
    hot_gpu = job.hot_gpu if job.hot_gpu in after.index else ""
    return structs.replace(job, ranks=tuple(names[index] for index in kept), hot_gpu=hot_gpu, matrix_bytes=matrix)
