"""Groups, ungroups and collapses."""

from collections.abc import Collection, Mapping
from dataclasses import replace

from msgspec import structs

from nvexplorer.document.edits.common import Namer, checked_label, rebuilt
from nvexplorer.document.model import Document, Pin
from nvexplorer.hardware.topology import MAX_GROUP_DEPTH, Group, GroupKind, Topology, without_members
from nvexplorer.support.errors import InputError


def group(document: Document, ids: Collection[str], label: str = "Group") -> tuple[Document, str]:
    """Puts devices and groups in a new group, inside whatever held them all. Returns its id as well.

    Members can be taken out of a plain group, but not out of a board, tray, rack or node, since those are physical.
    """
    topology = document.topology
    members = outermost(topology, ids)
    if not members:
        raise InputError("Select the devices to group.")
    chains = [topology.ancestors(member) for member in members]
    shared = set.intersection(*({outer.id for outer in chain} for chain in chains))
    for member, chain in zip(members, chains, strict=True):
        if fixed := next((g for g in chain if g.id not in shared and g.kind is not GroupKind.GROUP), None):
            name = topology.group_by_id[member].label if member in topology.group_by_id else topology.names([member])
            raise InputError(f"{name} cannot leave {fixed.label}. Select all of that {fixed.kind}, or ungroup it.")
    new = Group(Namer(document).like(GroupKind.GROUP), GroupKind.GROUP, checked_label(label), tuple(members))
    home = next((outer.id for outer in chains[0] if outer.id in shared), None)
    moved = set(members)
    groups = []
    for old in topology.groups:
        staying = tuple(member for member in old.members if member not in moved)
        groups.append(structs.replace(old, members=(*staying, new.id) if old.id == home else staying))
    emptied = {g.id for g in groups if not g.members and topology.group_by_id[g.id].members}
    return rebuilt(document, groups=[*without_members(groups, emptied), new]), new.id


def regroup(document: Document, homes: Mapping[str, str]) -> Document:
    """Moves each device or group into another group, or with "" out of all. A group left empty is removed."""
    topology, groups = document.topology, []
    for old in topology.groups:
        staying = (member for member in old.members if member not in homes)
        members = (*staying, *(name for name, home in homes.items() if home == old.id))
        groups.append(structs.replace(old, members=members, slot=None if old.id in homes else old.slot))
    emptied = {g.id for g in groups if not g.members and topology.group_by_id[g.id].members}
    return rebuilt(document, groups=without_members(groups, emptied))


def can_hold(topology: Topology, home: str, name: str) -> bool:
    """Any group takes a device. Of groups, a board fits a tray, a tray a rack and so on, but none fits its like."""
    if name not in topology.group_by_id:
        return True
    outer, inner, sizes = topology.group_by_id[home].kind, topology.group_by_id[name].kind, list(GroupKind)
    fits = sizes.index(inner) < sizes.index(outer) or (outer is GroupKind.GROUP and inner is not GroupKind.NODE)
    return fits and len(topology.ancestors(home)) < MAX_GROUP_DEPTH // 2


def ungroup(document: Document, ids: Collection[str]) -> Document:
    """Dissolves the groups among `ids`. Their members pass to whatever held them, and take over their callouts."""
    topology = document.topology
    gone = topology.group_by_id.keys() & set(ids)

    def opened(members: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(x for m in members for x in (opened(topology.group_by_id[m].members) if m in gone else (m,)))

    groups = (structs.replace(g, members=opened(g.members)) for g in topology.groups if g.id not in gone)

    def on_members(pin: Pin | None) -> Pin | None:
        return Pin(on, opened(pin.to)) if pin and (on := opened(pin.on)) else pin

    notes = tuple(structs.replace(x, pin=on_members(x.pin), tail=on_members(x.tail)) for x in document.annotations)
    return rebuilt(replace(document, annotations=notes) if gone else document, groups=groups)


def collapse(document: Document, ids: Collection[str], collapsed: bool = True) -> Document:
    """Draws each group among `ids` as one box, or opens it again."""
    groups = document.topology.group_by_id.keys() & set(ids)
    return replace(document, collapsed=document.collapsed | groups if collapsed else document.collapsed - groups)


def outermost(topology: Topology, ids: Collection[str]) -> list[str]:
    """The devices and groups among `ids` that lie in no group among them, in the machine's order."""
    chosen = set(ids)
    names = (name for name in (*topology.index, *topology.group_by_id) if name in chosen)
    return [name for name in names if not any(outer.id in chosen for outer in topology.ancestors(name))]
