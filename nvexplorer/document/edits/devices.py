"""Adds, removes and renames things."""

from collections.abc import Collection
from dataclasses import replace

from msgspec import structs

from nvexplorer.document.edits.common import Namer, checked_label, devices_of, groups_of, rebuilt
from nvexplorer.document.model import Document
from nvexplorer.hardware.catalog import definitions
from nvexplorer.hardware.parts import Family, Kind
from nvexplorer.hardware.topology import ID_PREFIXES, Device, without_members


def add_device(document: Document, part_id: str, like: str = "") -> tuple[Document, str]:
    """Returns the new device's id as well, for `move`. It is numbered on from `like`, if that is given."""
    known = definitions(document.topology)
    part = known.part(part_id)
    is_nvlink = any(known.link_types[name].family is Family.NVLINK for name in part.ports)
    prefix = "switch" if part.kind is Kind.SWITCH and not is_nvlink else ID_PREFIXES[part.kind]
    name = Namer(document).like(like or prefix)
    return rebuilt(document, devices=(*document.topology.devices, Device(name, part_id))), name


def remove(document: Document, ids: Collection[str] = (), links: Collection[int] = ()) -> Document:
    """Removes devices with their links, groups with their contents, annotations, and the links at these indices."""
    topology, link_indices = document.topology, set(links)
    gone = {*ids, *devices_of(topology, ids), *groups_of(topology, ids)}
    for note in document.annotations:  # one on links goes with the last of them
        if any(pin.to and (its := pin.links(topology)) and link_indices.issuperset(its) for pin in note.pins):
            gone.add(note.id)
    return rebuilt(
        replace(document, annotations=tuple(note for note in document.annotations if note.id not in gone)),
        devices=(device for device in topology.devices if device.id not in gone),
        links=(
            x for index, x in enumerate(topology.links) if index not in link_indices and gone.isdisjoint((x.a, x.b))
        ),
        groups=without_members(topology.groups, gone),
    )


def rename(document: Document, name: str, label: str) -> Document:
    """Labels a device or a group. An empty label gives a device back its plain name."""
    topology, label = document.topology, checked_label(label)
    if name not in topology.group_by_id and label == structs.replace(topology.device(name), label="").name:
        label = ""
    renamed = topology.relabelled({name: label})
    return document if renamed is topology else replace(document, topology=renamed)


def retitle(document: Document, title: str, headline: str | None = None) -> Document:
    about = document.about if headline is None else structs.replace(document.about, headline=checked_label(headline))
    return replace(document, title=checked_label(title) or Document.title, about=about)
