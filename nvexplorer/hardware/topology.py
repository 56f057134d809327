"""A machine: devices, the links between them, and the trays, racks and nodes that hold them."""

import itertools
import re
from collections import Counter
from collections.abc import Collection, Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Annotated

import numpy as np
from msgspec import Meta, structs
from numpy.typing import NDArray

from nvexplorer.hardware.parts import NETWORK, SCALE_UP, Family, Kind, LinkType, Part, Record
from nvexplorer.support.caching import cached_property
from nvexplorer.support.errors import InputError
from nvexplorer.support.units import listed

MAX_GPUS = 16_384
MAX_DEVICES = 80_000
MAX_LINKS = 250_000  # entries of Topology.links, however many parallel links each stands for
MAX_PARALLEL_LINKS = 256
MAX_GROUP_DEPTH = 8

ID_PREFIXES = {
    Kind.GPU: "gpu",
    Kind.SWITCH: "nvswitch",
    Kind.CPU: "cpu",
    Kind.PCIE_SWITCH: "pcie",
    Kind.NIC: "nic",
    Kind.NETWORK_SWITCH: "leaf",
}
_SPOKEN_PREFIXES = {"gpu": "GPU", "nvswitch": "NVSwitch", "cpu": "CPU", "pcie": "PCIe switch", "nic": "NIC"}
# The cached properties of a topology that a relabelled copy takes over.
_FREE_OF_LABELS = {"index", "_by_kind", "links_at", "ends", "capacity_bytes_per_s", "nodes", "domains", "hosts"}

Share = Annotated[float, Meta(ge=0, le=1)]


def split_id(name: str) -> tuple[str, int | None]:
    """`gpu12` gives `("gpu", 12)`; a name with no final number gives `(name, None)`."""
    match = re.fullmatch(r"(.*?)(\d{1,9})", name, re.ASCII)
    return (match[1], int(match[2])) if match else (name, None)


class Device(Record, frozen=True):
    """One GPU, switch, CPU or NIC.

    `loose_ports` has an entry for each NVLink or xGMI port whose far end is unknown: its share of the nominal rate, or
    0 if it is down.
    """

    id: str
    part: str
    label: str = ""
    down: bool = False
    loose_ports: tuple[Share, ...] = ()

    @property
    def name(self) -> str:
        """What a person calls it: its label, or `GPU 3` for `gpu3`."""
        prefix, number = split_id(self.id)
        if self.label or number is None:
            return self.label or self.id
        return f"{_SPOKEN_PREFIXES.get(prefix, prefix.capitalize())} {number}"


class Link(Record, frozen=True):
    """`count` parallel physical links between two devices.

    `degraded` holds one share of the nominal rate for each faulty member; 0 is down.
    """

    a: str
    b: str
    type: str
    count: int = 1
    degraded: tuple[Share, ...] = ()
    inferred: bool = False

    @property
    def shares(self) -> tuple[float, ...]:
        """Each physical link's share of its nominal rate, the healthy ones first."""
        return (1.0,) * (self.count - len(self.degraded)) + self.degraded

    @property
    def key(self) -> tuple[str, str, str]:
        """Identifies a link within a topology: its two ends, sorted, and its type."""
        return min(self.a, self.b), max(self.a, self.b), self.type

    def other_end(self, device: str) -> str:
        return self.b if device == self.a else self.a


class GroupKind(StrEnum):
    GROUP = "group"
    BOARD = "board"
    TRAY = "tray"
    SHELF = "shelf"  # fills rack slots and holds no device: power, management
    RACK = "rack"
    NODE = "node"  # one copy of a system in a cluster
    POD = "pod"


class Group(Record, frozen=True):
    """`members` are ids of devices and groups. `slot` is the height in a rack, counted from the bottom."""

    id: str
    kind: GroupKind
    label: str
    members: tuple[str, ...] = ()
    slot: int | None = None


@dataclass(frozen=True, eq=False)
class Topology:
    """Immutable and compared by identity, so that it can key a cache.

    Link `i` is two directed resources, called lanes: `2 * i` runs from `a` to `b`, and `2 * i + 1` back.
    GPUs are numbered in the order of `devices`.
    """

    parts: Mapping[str, Part]
    link_types: Mapping[str, LinkType]
    devices: tuple[Device, ...] = ()
    links: tuple[Link, ...] = ()
    groups: tuple[Group, ...] = ()

    def __repr__(self) -> str:
        links = sum(link.count for link in self.links)
        return f"<Topology: {self.gpu_summary or 'no GPUs'}, {len(self.devices):,} devices, {links:,} links>"

    @property
    def gpu_summary(self) -> str:
        """As `8 × H100 SXM`."""
        models = Counter(self.part(gpu).name for gpu in self.gpus)
        return listed([f"{count:,} × {model}" for model, count in models.items()])

    @property
    def wiring(self) -> "Topology":
        """The same object for all topologies that `relabelled` makes of one another. Its labels may be outdated."""
        return self._relabelled_from or self

    def relabelled(self, labels: Mapping[str, str]) -> "Topology":
        """A copy with new labels for these devices and groups. It shares all that is cached for this one's `wiring`."""
        devices = tuple(structs.replace(d, label=labels[d.id]) if d.id in labels else d for d in self.devices)
        groups = tuple(structs.replace(g, label=labels[g.id]) if g.id in labels else g for g in self.groups)
        if (devices, groups) == (self.devices, self.groups):
            return self
        copy = Topology(self.parts, self.link_types, devices, self.links, groups)
        shared = {key: value for key, value in vars(self).items() if key in _FREE_OF_LABELS}
        vars(copy).update(shared, _relabelled_from=self.wiring)
        return copy

    @cached_property
    def _relabelled_from(self) -> "Topology | None":
        """Not a field, so that `dataclasses.replace` never carries it over to other wiring."""
        return None

    @property
    def content(self) -> tuple[object, ...]:
        """Compare this to tell whether two topologies are the same machine."""
        return self.devices, self.links, self.groups, self.parts, self.link_types

    @cached_property
    def index(self) -> dict[str, int]:
        """Each device's index in `devices`."""
        return {device.id: index for index, device in enumerate(self.devices)}

    def device(self, name: str) -> Device:
        if (index := self.index.get(name)) is None:
            known = ", ".join(f"{ids[0]} to {ids[-1]}" if ids[1:] else ids[0] for ids in self._by_kind.values() if ids)
            raise InputError(f"There is no device called {name!r}. This machine has {known or 'no devices'}.")
        return self.devices[index]

    def part(self, device: str) -> Part:
        return self.parts[self.device(device).part]

    def kind(self, device: str) -> Kind:
        return self.part(device).kind

    def family(self, link: Link) -> Family:
        return self.link_types[link.type].family

    def of_kind(self, kind: Kind) -> tuple[str, ...]:
        return self._by_kind[kind]

    @property
    def gpus(self) -> tuple[str, ...]:
        return self._by_kind[Kind.GPU]

    @cached_property
    def _by_kind(self) -> dict[Kind, tuple[str, ...]]:
        ids: dict[Kind, list[str]] = {kind: [] for kind in Kind}
        by_part = {name: ids[part.kind] for name, part in self.parts.items()}
        for device in self.devices:
            by_part[device.part].append(device.id)
        return {kind: tuple(names) for kind, names in ids.items()}

    @cached_property
    def links_at(self) -> dict[str, list[int]]:
        """For each device, the indices in `links` of those that end on it."""
        indices: dict[str, list[int]] = {device.id: [] for device in self.devices}
        for index, link in enumerate(self.links):
            indices[link.a].append(index)
            indices[link.b].append(index)
        return indices

    def links_of(self, device: str, families: Container[Family]) -> list[int]:
        """The indices of a device's links of these families."""
        return [index for index in self.links_at[device] if self.family(self.links[index]) in families]

    def bytes_per_s(self, device: str, families: Container[Family]) -> float:
        """What a device's working links of these families carry each way."""
        return float(self.capacity_bytes_per_s[self.links_of(device, families)].sum())

    @cached_property
    def ends(self) -> NDArray[np.intp]:
        """One row a link: the indices in `devices` of its `a` and `b`."""
        index = self.index
        ends = [index[link.a] for link in self.links], [index[link.b] for link in self.links]
        return np.array(ends, np.intp).T.copy()

    @cached_property
    def capacity_bytes_per_s(self) -> NDArray[np.float64]:
        """One value a link: what its working members carry each way at their nominal rate."""
        rate_of = {name: link_type.bytes_per_s for name, link_type in self.link_types.items()}
        rates = [
            rate_of[link.type] * (link.count - len(link.degraded) + sum(link.degraded) if link.degraded else link.count)
            for link in self.links
        ]
        down = np.array([device.down for device in self.devices], bool)
        return np.where(down[self.ends].any(axis=1), 0.0, rates)

    def links_up(self, index: int) -> int:
        """How many physical members of a link work at all."""
        link = self.links[index]
        return link.count - link.degraded.count(0) if self.capacity_bytes_per_s[index] else 0

    @cached_property
    def group_by_id(self) -> dict[str, Group]:
        return {group.id: group for group in self.groups}

    @cached_property
    def parent(self) -> dict[str, Group]:
        """The group that directly holds each device or group, where one does."""
        return {member: group for group in self.groups for member in group.members}

    def ancestors(self, name: str) -> list[Group]:
        """The groups around a device or group, innermost first."""
        groups = []
        while group := self.parent.get(name):
            groups.append(group)
            name = group.id
        return groups

    def devices_in(self, name: str) -> list[str]:
        """The devices inside a group, at any depth. For a device, just that device."""
        return list(self._contents(name)) if name in self.group_by_id else [name]

    def _contents(self, group: str) -> tuple[str, ...]:
        if group not in self._known_contents:
            groups, devices = self.group_by_id, list[str]()
            for member in groups[group].members:
                devices += self._contents(member) if member in groups else (member,)
            self._known_contents[group] = tuple(devices)
        return self._known_contents[group]

    @cached_property
    def _known_contents(self) -> dict[str, tuple[str, ...]]:
        return {}

    @cached_property
    def nodes(self) -> tuple[tuple[str, ...], ...]:
        """The GPUs of each node of a cluster. A machine that is no cluster is one node."""
        by_node: dict[str | None, list[str]] = {}
        parent = self.parent
        for gpu in self.gpus:
            group = parent.get(gpu)
            while group and group.kind is not GroupKind.NODE:
                group = parent.get(group.id)
            by_node.setdefault(group.id if group else None, []).append(gpu)
        return tuple(map(tuple, by_node.values()))

    @cached_property
    def domains(self) -> tuple[tuple[str, ...], ...]:
        """The GPUs and switches of each set joined by working NVLink, xGMI or UALink. A lone GPU is its own."""
        members = [d.id for d in self.devices if self.parts[d.part].kind in (Kind.GPU, Kind.SWITCH) and not d.down]
        joined = self.components(members, self.working_links(SCALE_UP))
        return tuple(component for component in joined if any(self.kind(name) is Kind.GPU for name in component))

    @cached_property
    def hosts(self) -> tuple[tuple[str, ...], ...]:
        """The devices under each operating system: those wired together by PCIe, C2C, socket or CPU links.

        Where GPUs were given NICs but no CPU, those of one domain count as one host, so that its NICs are its rails.
        """
        cpus, nics = set(self.of_kind(Kind.CPU)), set(self.of_kind(Kind.NIC))
        switches = {name for name, part in self.parts.items() if part.kind in (Kind.SWITCH, Kind.NETWORK_SWITCH)}
        members = [device.id for device in self.devices if device.part not in switches]
        elsewhere = {name for name, link_type in self.link_types.items() if link_type.family in SCALE_UP | NETWORK}
        inside = [link for link in self.links if link.type not in elsewhere or link.a in cpus or link.b in cpus]
        hosts = self.components(members, inside)
        bare = {name for host in hosts if cpus.isdisjoint(host) and not nics.isdisjoint(host) for name in host}
        if not bare:
            return hosts
        between = self.of_kind(Kind.SWITCH)
        ends = bare.union(between)
        joining = [link for link in self.links if self.family(link) in SCALE_UP and {link.a, link.b} <= ends]
        joined = self.components([*members, *between], [*inside, *joining])
        return tuple(kept for host in joined if (kept := tuple(n for n in host if self.kind(n) is not Kind.SWITCH)))

    def working_links(self, families: Iterable[Family]) -> list[Link]:
        families = set(families)
        wanted = {name for name, link_type in self.link_types.items() if link_type.family in families}
        working = self.capacity_bytes_per_s.tolist()
        return [link for link, rate in zip(self.links, working, strict=True) if rate and link.type in wanted]

    def components(self, members: Iterable[str], links: Iterable[Link]) -> tuple[tuple[str, ...], ...]:
        """The connected components of `members` under `links`. Each keeps the order of `members`."""
        # A hand-written union-find, since importing networkx would add a quarter of a second to every start.
        leader = {name: name for name in members}

        def root(name: str) -> str:
            while leader[name] != name:
                leader[name] = leader[leader[name]]
                name = leader[name]
            return name

        for link in links:
            if link.a in leader and link.b in leader:
                leader[root(link.a)] = root(link.b)
        by_root: dict[str, list[str]] = {}
        for name in leader:
            by_root.setdefault(root(name), []).append(name)
        return tuple(map(tuple, by_root.values()))

    def free_ids(self, prefix: str) -> Iterator[str]:
        names = (f"{prefix}{number}" for number in itertools.count())
        return (name for name in names if name not in self.index and name not in self.group_by_id)

    @cached_property
    def rails(self) -> dict[str, int]:
        """Each NIC's number within its host."""
        nics = set(self.of_kind(Kind.NIC))
        return {nic: rail for host in self.hosts for rail, nic in enumerate(name for name in host if name in nics)}

    def name_of(self, name: str) -> str:
        """A device's name, and in a cluster where to find it: `GPU 106 (Node 14)`, `Node 14 rail 2 NIC`."""
        device = self.device(name)
        if device.label or len(self.nodes) < 2:
            return device.name
        around = [g.label for g in reversed(self.ancestors(name)) if g.kind in (GroupKind.NODE, GroupKind.TRAY)]
        if (rail := self.rail_of(name)) is None:
            return f"{device.name} ({around[0]})" if around else device.name
        return f"{' '.join(around)} rail {rail} NIC" if around else f"{device.name} (rail {rail})"

    def rail_of(self, name: str) -> int | None:
        """Of a NIC in a node of a cluster, or of a leaf whose NICs are all on one rail."""
        kind = self.kind(name)
        if len(self.nodes) < 2 or kind not in (Kind.NIC, Kind.NETWORK_SWITCH):
            return None
        if kind is Kind.NIC:
            return self.rails[name] if self.links_at[name] and name in self.parent else None
        rails = {self.rails.get(self.links[index].other_end(name)) for index in self.links_at[name]} - {None}
        return rails.pop() if len(rails) == 1 else None

    def names(self, devices: Sequence[str], most: int = 4) -> str:
        """`GPU 1, GPU 2 and GPU 5`, or the first few and how many more."""
        return listed(list(map(self.name_of, devices)), most)


def without_members(groups: Sequence[Group], gone: set[str]) -> list[Group]:
    """The groups without the devices and groups in `gone`. A group that becomes empty is removed too."""
    left = [structs.replace(g, members=tuple(m for m in g.members if m not in gone)) for g in groups]
    emptied = {new.id for old, new in zip(groups, left, strict=True) if old.members and not new.members} - gone
    left = [group for group in left if group.id not in gone]
    return without_members(left, emptied) if emptied else left


def check_nesting(groups: Collection[Group]) -> None:
    parent = {member: group.id for group in groups for member in group.members}
    for group in groups:
        name = group.id
        for _ in range(MAX_GROUP_DEPTH):
            name = parent.get(name, "")
            if name == group.id:
                raise InputError(f"The group {name} is inside itself.")
        if name:
            raise InputError(f"Groups can be nested at most {MAX_GROUP_DEPTH} deep, and {group.id} is deeper.")


def check_size(gpus: int, devices: int, links: int) -> None:
    """Refuse a machine past the limits. Call it with the counts before building anything."""
    for count, limit, things in (
        (gpus, MAX_GPUS, "GPUs"),
        (devices, MAX_DEVICES, "devices"),
        (links, MAX_LINKS, "links"),
    ):
        if count > limit:
            raise InputError(f"This machine would have {count:,} {things}; the limit is {limit:,}. Make it smaller.")
