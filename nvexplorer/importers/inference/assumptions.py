"""Changes what was assumed or known about an imported machine, keeping what the user has edited since."""

from collections.abc import Hashable, Mapping
from dataclasses import replace
from typing import TypeVar

from msgspec import Struct, structs

from nvexplorer.document.model import Document
from nvexplorer.document.survey import AMD, Survey, is_amd
from nvexplorer.hardware.parts import Kind
from nvexplorer.hardware.topology import Link, Topology
from nvexplorer.importers.inference.build import build_document
from nvexplorer.importers.inference.gpus import vendor_of
from nvexplorer.support.errors import InputError

Key = TypeVar("Key", bound=Hashable)
Item = TypeVar("Item", bound=Struct)


def change_assumption(document: Document, key: str, value: str) -> Document:
    """The document with one of its `assumptions` set to another of its `choices`."""
    assumption = next((each for each in document.assumptions if each.key == key), None)
    if assumption is None or document.survey is None:
        keys = ", ".join(each.key for each in document.assumptions)
        raise InputError(f"This machine has no assumption called {key!r}. It has {keys or 'none'}.")
    if value not in assumption.choices:
        raise InputError(f"The assumption {key!r} cannot be {value!r}. Choose from: {', '.join(assumption.choices)}.")
    return resurveyed(document, structs.replace(document.survey, answers=document.survey.answers | {key: value}))


def with_logged_gpu(document: Document, model: str) -> Document:
    """Replace a guessed GPU model by the one that a test's log names. A GPU that was not guessed stays."""
    guess = next((each for each in document.assumptions if each.key == "gpu"), None)
    if guess is None or document.survey is None or "gpu" in document.survey.answers or model not in guess.choices:
        return document
    is_named = all(gpu.model for gpu in document.survey.of_kind(Kind.GPU))
    if is_named or vendor_of(document.survey) == ("NVIDIA" if is_amd(model) else AMD):
        return document
    try:
        return change_assumption(document, "gpu", model)
    except InputError:  # that GPU cannot have this wiring, and the verdict remarks on the difference
        return document


def resurveyed(document: Document, survey: Survey) -> Document:
    """Rebuild an imported machine from a new survey, keeping the user's edits by a three-way merge."""
    assert document.survey
    if len(document.topology.nodes) > document.survey.nodes:
        raise InputError("This is now a cluster of the imported machine. Change the machine first, then copy it.")
    old, new = build_document(document.survey), build_document(survey)
    topology = _merged_topology(old.topology, document.topology, new.topology)
    kept = {*topology.index, *topology.group_by_id}
    user_notes = tuple(note for note in document.about.assumptions if note not in old.about.assumptions)
    ranks_remain = all(kept.issuperset(job.ranks) for traffic in document.scenarios for job in traffic.jobs)
    keeps_traffic = ranks_remain and document.scenarios != old.scenarios
    headline = (new if document.about.headline == old.about.headline else document).about.headline
    return replace(
        document,
        title=new.title if document.title == old.title else document.title,
        topology=topology,
        about=structs.replace(document.about, headline=headline, assumptions=new.about.assumptions + user_notes),
        survey=survey,
        assumptions=new.assumptions,
        scenarios=document.scenarios if keeps_traffic else new.scenarios,
        active_scenario=document.active_scenario if keeps_traffic else 0,
        positions={
            view: {n: at for n, at in points.items() if n in kept} for view, points in document.positions.items()
        },
        colours={name: colour for name, colour in document.colours.items() if name in kept},
        collapsed=document.collapsed & kept,
    )


def _merged_topology(old: Topology, edited: Topology, new: Topology) -> Topology:
    versions = (old, edited, new)
    devices = _merged(*({device.id: device for device in version.devices} for version in versions))
    links = _merged(*({_link_key(version, link): link for link in version.links} for version in versions))
    groups = _merged(*(version.group_by_id for version in versions))

    grouped: set[str] = set()  # a device stays in the user's group rather than in a rebuilt one
    for name in sorted(groups, key=new.group_by_id.__contains__):
        members = tuple(m for m in groups[name].members if (m in devices or m in groups) and m not in grouped)
        groups[name] = structs.replace(groups[name], members=members)
        grouped.update(members)
    joined = [link for link in links.values() if link.a in devices and link.b in devices]
    parts = {**edited.parts, **new.parts, **_merged(*(version.parts for version in versions))}
    types = {**edited.link_types, **new.link_types, **_merged(*(version.link_types for version in versions))}
    used_parts = {*new.parts, *(parts.keys() - old.parts.keys()), *(device.part for device in devices.values())}
    return Topology(
        {name: part for name, part in parts.items() if name in used_parts},
        types,
        tuple(devices.values()),
        tuple(structs.replace(link, degraded=link.degraded[: link.count]) for link in joined),
        tuple(groups.values()),
    )


def _link_key(topology: Topology, link: Link) -> tuple[str, ...]:
    return (*sorted((link.a, link.b)), topology.family(link))


def _merged(old: Mapping[Key, Item], edited: Mapping[Key, Item], new: Mapping[Key, Item]) -> dict[Key, Item]:
    """A three-way merge: `new`, with whatever the user removed, changed or added in going from `old` to `edited`."""
    merged = {}
    for key, item in new.items():
        if key not in old:
            merged[key] = item
        elif key in edited:
            before = structs.asdict(old[key])
            changes = {name: value for name, value in structs.asdict(edited[key]).items() if value != before[name]}
            merged[key] = structs.replace(item, **changes)
    return merged | {key: item for key, item in edited.items() if key not in old and key not in merged}
