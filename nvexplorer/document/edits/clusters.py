"""Turns a machine into a cluster of its copies, and changes that cluster's design."""

from dataclasses import replace

from msgspec import structs

from nvexplorer.document.design import Design
from nvexplorer.document.edits.common import checked_label
from nvexplorer.document.files.references import repinned, with_topology
from nvexplorer.document.measurements import Measurements
from nvexplorer.document.model import Document
from nvexplorer.hardware.changes import carried
from nvexplorer.hardware.cluster import WHOLE, ClusterSettings
from nvexplorer.hardware.networks import Network
from nvexplorer.hardware.parts import Kind
from nvexplorer.hardware.topology import Topology, check_size, split_id
from nvexplorer.support.errors import InputError
from nvexplorer.support.units import counted


def make_cluster(
    document: Document,
    nodes: int,
    nic: str | None = None,
    oversubscription: float = 1,
    nics: int | None = None,
    network: str | None = None,
    switch: str | None = None,
) -> Document:
    """`nodes` copies on a network. The first keeps its ids, so jobs and colours still apply.

    With 1 for `nodes`, a cluster keeps its design but for the settings that are given.
    """
    given = {
        "nic": nic,
        "nics": nics,
        "network": None if network is None else Network.named(network),
        "oversubscription": None if oversubscription == 1 else float(oversubscription),
        "switch": switch,
    }
    given = {name: value for name, value in given.items() if value is not None}
    if nodes == 1 and not given:
        return document
    design = document.design if nodes == 1 else None
    settings = structs.replace(design.settings if design else ClusterSettings(nodes), **given)
    cluster = redesign(replace(document, design=design), settings)
    if oversubscription > 1 and not has_uplinks(cluster.topology):
        raise InputError("So small a cluster has no spine to oversubscribe. Ask for more nodes.")
    return cluster


def redesign(document: Document, settings: ClusterSettings, node: Document | None = None) -> Document:
    """The cluster with other settings. Exceptions stay where they still fit, unless `node` takes the old node's place.

    A machine that has no design becomes the node. A cluster of one node is a plain machine again.
    """
    old = document.design
    design = Design.of(node or (old.node if old else document), settings)
    if design == old:
        return document
    if old and not node and settings.nodes > 1:
        return _moved_to(document, old, design, {})
    if node:  # what was imported and measured belongs to the machine before
        document = replace(document, survey=None, assumptions=(), measurements=Measurements())
    cluster = _worded(with_topology(document, design.regular), old, design)
    if settings.nodes == 1:
        return replace(cluster, design=None, positions={} if old or node else cluster.positions)
    return replace(cluster, design=design, view=None, positions={})


def in_every_node(before: Document, after: Document) -> Document:
    """`after`, with its edit made in the design's node, and so in every node.

    An edit that reaches outside one node, or that takes a whole node, stays an exception.
    """
    design, old, new = after.design, before.topology, after.topology
    if design is None or design != before.design or (number := _edited_node(design, old, new)) is None:
        return after
    ids = {name: original for name, (node, original) in design.addresses.items() if node == number}
    whole = next(name for name, original in ids.items() if original == WHOLE)
    inside = [name for name in (*new.index, *new.group_by_id) if name not in design.addresses]
    inside = [name for name in inside if any(group.id == whole for group in new.ancestors(name))]
    added = dict(zip(inside, _free_like(inside, design.template), strict=True))
    # What this node alone had gained comes along, since the edit may be about to link it.
    unborn = replace(
        old,
        devices=tuple(device for device in old.devices if device.id not in added),
        links=tuple(link for link in old.links if link.a not in added and link.b not in added),
        groups=tuple(
            structs.replace(group, members=tuple(member for member in group.members if member not in added))
            for group in old.groups
            if group.id not in added
        ),
    )
    del ids[whole]
    node = carried(unborn, new, design.template, ids | added)
    settings = structs.replace(design.settings, nic=None, nics=None)  # the node now has those NICs as its own
    spread = Design(replace(design.node, topology=node), settings)
    here = {original: name for name, (owner, original) in spread.addresses.items() if owner == number}
    return _moved_to(
        after, design, spread, {name: here[original] for name, original in added.items() if original in here}
    )


def has_uplinks(topology: Topology) -> bool:
    switches = set(topology.of_kind(Kind.NETWORK_SWITCH))
    return any(link.a in switches and link.b in switches for link in reversed(topology.links))


def _edited_node(design: Design, old: Topology, new: Topology) -> int | None:
    """The number of the one node inside which two topologies differ."""
    if old is new:
        return None
    touched = {device.id for device in set(old.devices) ^ set(new.devices)}
    for link in set(old.links) ^ set(new.links):
        if link.a in new.index and link.b in new.index:  # a removed NIC takes its cable with it
            touched |= {link.a, link.b}
    groups = {group.id for group in set(old.groups) ^ set(new.groups)}
    touched |= {name for name in groups if design.addresses.get(name, (0, name))[1] != WHOLE}
    nodes = set()
    for name in touched:
        around = (new if name in new.index or name in new.group_by_id else old).ancestors(name)
        nodes.add(around[-1].id if around else "")
    if len(nodes) != 1 or (node := nodes.pop()) not in new.group_by_id or node not in design.addresses:
        return None
    return design.addresses[node][0]


def _moved_to(document: Document, old: Design, new: Design, added: dict[str, str]) -> Document:
    """The document on a new design, with its exceptions, colours and pins at the addresses where they were.

    `added` has the new ids of what was an exception and is now part of the design.
    """
    topology, regular = document.topology, new.regular
    if topology is old.regular and not document.colours and not document.annotations:
        ids = {}
    else:
        ids = new.counterparts(old, old.addresses) | added
        ids |= {name: name for name in old.regular.of_kind(Kind.NETWORK_SWITCH) if name in regular.index}
        own = [name for name in (*topology.index, *topology.group_by_id) if name not in ids]
        own = [name for name in own if name not in old.addresses and name not in old.regular.index]
        own = [name for name in own if all(g.id in ids or g.id in own for g in topology.ancestors(name))]
        ids |= zip(own, _free_like(own, regular), strict=True)
    topology = carried(old.regular, topology, regular, ids)
    check_size(len(topology.gpus), len(topology.devices), len(topology.links))
    colours = {ids[name]: colour for name, colour in document.colours.items() if name in ids}
    document = replace(document, colours=colours, annotations=repinned(document.annotations, ids))
    document = with_topology(replace(document, positions={}, design=new), topology)
    return _worded(document, old, new)


def _free_like(names: list[str], topology: Topology) -> list[str]:
    prefixes = [split_id(name)[0] for name in names]
    free = {prefix: topology.free_ids(prefix) for prefix in prefixes}
    return [next(free[prefix]) for prefix in prefixes]


def _worded(document: Document, old: Design | None, new: Design) -> Document:
    """The title and headline follow the design, unless the user has written their own."""
    title, about = document.title, document.about
    if not old or title == _title(old):
        title = _title(new)
    headline = _headline(new) if not old or about.headline == _headline(old) else about.headline
    if new.node.about != (old.node.about if old else about):
        about = new.node.about
    outdated = _assumptions(old) if old else []
    assumptions = [sentence for sentence in about.assumptions if sentence not in outdated] + _assumptions(new)
    about = structs.replace(about, headline=headline, assumptions=tuple(dict.fromkeys(assumptions)))
    return replace(document, title=checked_label(title), about=about)


def _title(design: Design) -> str:
    nodes, title = design.settings.nodes, design.node.title
    if nodes == 1:
        return title
    return counted(nodes, "node") if title == Document.title else f"{nodes} × {title}"


def _headline(design: Design) -> str:
    settings, topology = design.settings, design.regular
    if settings.nodes == 1:
        return design.node.about.headline
    if not topology.of_kind(Kind.NETWORK_SWITCH):
        return "two nodes, one cable"
    taper = f", {settings.oversubscription:g}:1" if settings.oversubscription > 1 and has_uplinks(topology) else ""
    return f"{counted(len(topology.gpus), 'GPU')} on a {settings.network.label} network{taper}"


def _assumptions(design: Design) -> list[str]:
    before, after, sentences = design.node.topology, design.regular, []
    if not before.of_kind(Kind.NIC) and after.of_kind(Kind.NIC):
        host = "CPU" if before.of_kind(Kind.CPU) else "GPU"
        sentences.append(
            f"The machine had no NIC, so each {host} was given a {after.part(after.of_kind(Kind.NIC)[0]).name}."
        )
    if len({after.device(switch).part for switch in after.of_kind(Kind.NETWORK_SWITCH)}) > 1:
        sentences.append(
            "A network this large needs a third tier of switches; each modular spine stands for two tiers."
        )
    if design.settings.network is Network.DRAGONFLY and has_uplinks(after):
        sentences.append("Traffic takes only the shortest paths; a real dragonfly also detours through other groups.")
    return sentences
