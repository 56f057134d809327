"""Copies pieces of machines. What is copied is itself a document, so a whole file can be pasted too."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import TypeVar

from msgspec import structs

from nvexplorer.document.edits.appearance import move, shifted
from nvexplorer.document.edits.common import Namer, devices_of, groups_of, rebuilt
from nvexplorer.document.edits.definitions import free_key
from nvexplorer.document.files.reading import parse_document
from nvexplorer.document.files.references import repinned, with_topology
from nvexplorer.document.files.writing import dump_document
from nvexplorer.document.model import NOTE_SIZE, Annotation, AnnotationKind, Document, Position, View
from nvexplorer.hardware.topology import Group, GroupKind, Topology, split_id
from nvexplorer.support.errors import InputError

Definition = TypeVar("Definition")


def copy(document: Document, ids: Collection[str], view: View, centres: Mapping[str, Position]) -> bytes:
    """The selection and the links within it, as JSON. `centres` says where its devices are drawn now."""
    return dump_document(extract(document, ids, view, centres))


def paste(document: Document, data: bytes, view: View, offset: Position = (0, 0)) -> tuple[Document, tuple[str, ...]]:
    """Adds what was copied, `offset` from where it was. Returns the ids of all that is new as well."""
    return insert(document, parse_document(data), view, offset)


def extract(document: Document, ids: Collection[str], view: View, centres: Mapping[str, Position]) -> Document:
    """The selection as a separate document, with what is pinned to it."""
    topology = document.topology
    kept = set(devices_of(topology, ids))
    racks = (group.id for group in topology.groups if group.kind is GroupKind.RACK)  # a lone rack has no rim to click
    whole = [rack for rack in racks if (inside := topology.devices_in(rack)) and kept.issuperset(inside)]
    kept |= groups_of(topology, [*ids, *whole])
    carried = {note.id: note for note in repinned(document.annotations, {name: name for name in kept}) if note.pins}
    annotations = tuple(
        carried.get(note.id) or _loose(note, view, centres)
        for note in document.annotations
        if note.id in ids or note.id in carried
    )
    if not kept and not annotations:
        raise InputError("Select something to copy.")
    devices = tuple(device for device in topology.devices if device.id in kept)
    links = tuple(link for link in topology.links if link.a in kept and link.b in kept)
    racked = {member for group in topology.groups if group.id in kept for member in group.members}
    groups = tuple(g if g.id in racked else structs.replace(g, slot=None) for g in topology.groups if g.id in kept)
    parts = {device.part: topology.parts[device.part] for device in devices}
    used_types = {link.type for link in links}.union(*(part.ports for part in parts.values()))
    piece = Topology(parts, {name: topology.link_types[name] for name in used_types}, devices, links, groups)
    fragment = Document(topology=piece, view=view, colours=document.colours, collapsed=document.collapsed)
    return replace(move(with_topology(fragment, piece), view, centres), annotations=annotations)


def insert(
    document: Document, fragment: Document, view: View, offset: Position = (0, 0)
) -> tuple[Document, tuple[str, ...]]:
    """Adds another document's machine and annotations under new ids, which it returns as well."""
    target, piece, namer = document.topology, fragment.topology, Namer(document)
    names = (*piece.index, *piece.group_by_id, *(annotation.id for annotation in fragment.annotations))
    new = {name: namer.like(name) for name in names}
    types = _keys(piece.link_types, target.link_types)
    parts = {k: structs.replace(v, ports={types[t]: n for t, n in v.ports.items()}) for k, v in piece.parts.items()}
    part_keys = _keys(parts, target.parts)
    groups = list(target.groups)
    labels = {group.label for group in groups}
    for group in piece.groups:
        members = tuple(map(new.__getitem__, group.members))
        groups.append(structs.replace(group, id=new[group.id], label=_free_label(group, labels), members=members))
    document = rebuilt(
        document,
        (*target.devices, *(structs.replace(d, id=new[d.id], part=part_keys[d.part]) for d in piece.devices)),
        (*target.links, *(structs.replace(x, a=new[x.a], b=new[x.b], type=types[x.type]) for x in piece.links)),
        groups,
        {part_keys[name]: part for name, part in parts.items()},
        {types[name]: link_type for name, link_type in piece.link_types.items()},
    )
    annotations = (
        structs.replace(x, id=new[x.id]) if x.pins else structs.replace(shifted(x, offset), id=new[x.id], view=view)
        for x in repinned(fragment.annotations, new)
    )
    document = replace(
        document,
        annotations=(*document.annotations, *annotations),
        colours={**document.colours, **{new[name]: colour for name, colour in fragment.colours.items()}},
        collapsed=document.collapsed | {new[name] for name in fragment.collapsed},
    )
    centres = fragment.positions.get(fragment.view or view, {})
    moved = {new[name]: (x + offset[0], y + offset[1]) for name, (x, y) in centres.items()}
    return move(document, view, moved), tuple(new.values())


def _loose(note: Annotation, view: View, centres: Mapping[str, Position]) -> Annotation:
    """A callout or an arrow that is copied without what it points at is a plain note or arrow."""
    if not note.pins:
        return note
    kind = AnnotationKind.NOTE if note.kind is AnnotationKind.CALLOUT else note.kind
    size = NOTE_SIZE if kind is AnnotationKind.NOTE else (note.end[0] - note.start[0], note.end[1] - note.start[1])
    return shifted(Annotation(note.id, kind, view, (0, 0), size, note.text, note.colour), centres.get(note.id, (0, 0)))


def _keys(incoming: Mapping[str, Definition], existing: Mapping[str, Definition]) -> dict[str, str]:
    """The key for each incoming definition. It is renamed if a different definition already has its key."""
    keys: dict[str, str] = {}
    for name, definition in incoming.items():
        taken = {key for key, other in {**incoming, **existing}.items() if other != definition}
        keys[name] = free_key(name, taken.union(keys.values()))
    return keys


def _free_label(group: Group, labels: set[str]) -> str:
    """A second `Tray 1` becomes `Tray 2`. A label with no number may repeat."""
    stem, number = split_id(group.label)
    label = group.label
    while number is not None and label in labels:
        number += 1
        label = f"{stem}{number}"
    labels.add(label)
    return label
