"""What the margin says about the parts of a model. Every figure is counted from the wiring."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence

from nvexplorer.drawing.layout.bundles import Bundle
from nvexplorer.drawing.physical.model import Callout, Material, Spot, Wire
from nvexplorer.drawing.physical.packages import Package
from nvexplorer.drawing.physical.units import noun_of
from nvexplorer.hardware.parts import NETWORK, SCALE_UP, Kind, Part
from nvexplorer.hardware.topology import Group, Topology, split_id
from nvexplorer.support.units import capitalised, counted, format_memory, format_rate

_MOST_ANCHORS, _MOST_NAMES = 24, 8
_LONGEST_ON_A_CHIP = 7  # characters


def is_fabric(topology: Topology, bundle: Bundle) -> bool:
    return topology.link_types[bundle.type].family in SCALE_UP


def of_group(group: Group, kind: Kind, width: float, z: float) -> Callout:
    """The name of a tray or node, at its front edge."""
    return Callout(group.label, (), kind, [(width * share, 0, z - 0.2) for share in (0, 0.25, 0.5, 0.75, 1)])


def of_devices(topology: Topology, packages: Mapping[str, Package]) -> list[Callout]:
    """One for each part, GPUs first."""
    alike: dict[str, list[str]] = defaultdict(list)
    for name in sorted(packages, key=lambda name: list(Kind).index(topology.kind(name))):
        alike[topology.device(name).part].append(name)
    return [
        Callout(
            _title(topology.part(names[0]), len(names)),
            _details(topology, names),
            topology.kind(names[0]),
            [anchor for name in names for anchor in packages[name].anchors],
        )
        for names in alike.values()
    ]


def of_names(topology: Topology, packages: Mapping[str, Package]) -> list[Callout]:
    """The labels that a user has given, where they are too long to be written on a chip."""
    named = [name for name in packages if len(topology.device(name).label) > _LONGEST_ON_A_CHIP]
    return [
        Callout(topology.device(name).label, (), topology.kind(name), packages[name].anchors)
        for name in named[:_MOST_NAMES]
    ]


def of_chip(topology: Topology, name: str, package: Package) -> list[Callout]:
    part = topology.part(name)
    callouts = [Callout(topology.device(name).name, (part.name,), part.kind, package.anchors)]
    if package.memory and part.memory_bytes:
        rate = (format_rate(part.memory_bytes_per_s),) if part.memory_bytes_per_s else ()
        callouts.append(Callout(_memory(part), rate, part.kind, [package.memory]))
    return callouts


def of_spine(topology: Topology, wires: Mapping[Bundle, Wire], from_behind: bool) -> list[Callout]:
    return [
        Callout(
            "The spine" + ", from behind" * from_behind,
            (title, f"{format_rate(rate)} per link, each way"),
            Material.COPPER,
            middles(wires[b] for b in bundles),
        )
        for title, rate, bundles in _by_type(topology, wires)[:1]
    ]


def of_links(topology: Topology, wires: Mapping[Bundle, Wire]) -> list[Callout]:
    """One for each type of link."""
    return [
        Callout(title, (f"{format_rate(rate)} per link, each way",), Material.METAL, middles(wires[b] for b in bundles))
        for title, rate, bundles in _by_type(topology, wires)
    ]


def of_exits(topology: Topology, inside: Collection[str], plugs: Mapping[Bundle, Spot]) -> list[Callout]:
    """Where the links go that end in a board's connectors."""
    callouts = []
    for title, _, bundles in _by_type(topology, plugs):
        far = list(dict.fromkeys(bundle.b if bundle.a in inside else bundle.a for bundle in bundles))
        kinds = set(map(topology.kind, far))
        where = (
            topology.device(far[0]).name
            if len(far) == 1
            else counted(len(far), "device" if len(kinds) > 1 else noun_of(kinds.pop()))
        )
        callouts.append(Callout(title, (f"to {where}",), Material.COPPER, [plugs[bundle] for bundle in bundles]))
    return callouts


def of_tier(topology: Topology, devices: Sequence[str], anchors: Sequence[Spot]) -> Callout:
    """A row of switches. Those of a network go by their role, which is the stem of their ids."""
    part, stems = topology.part(devices[0]), {split_id(device)[0] for device in devices}
    kinds = set(map(topology.kind, devices))
    noun = f"{stems.pop()} switch" if kinds == {Kind.NETWORK_SWITCH} and len(stems) == 1 else noun_of(part.kind)
    alike = len({topology.device(device).part for device in devices}) == 1
    return Callout(
        counted(len(devices), noun if len(kinds) == 1 else "device"), (part.name,) * alike, part.kind, anchors
    )


def _title(part: Part, count: int) -> str:
    noun = f"{part.short_name} CPU".strip() if part.kind is Kind.CPU else noun_of(part.kind)
    return counted(count, noun) if count > 1 else capitalised(noun)


def _memory(part: Part) -> str:
    return f"{format_memory(part.nominal_memory_bytes)} {part.memory_type}".strip()


def _details(topology: Topology, names: Sequence[str]) -> tuple[str, ...]:
    part, each = topology.part(names[0]), " each" if names[1:] else ""
    if part.kind is Kind.GPU:
        loose = {len(topology.device(name).loose_ports) for name in names} - {0}
        memory = f" · {_memory(part)}" if part.memory_bytes else ""
        return (f"{part.short_name or part.name}{memory}",) + (
            (f"{counted(max(loose), 'link')} to unknown ends",) if loose else ()
        )
    if part.kind is Kind.NIC:
        types = [
            (topology.link_types[port], count) for port, count in part.ports.items() if port in topology.link_types
        ]
        if rates := [link.bytes_per_s * count for link, count in types if link.family in NETWORK]:
            return (f"{format_rate(rates[0])}{each}",)
    if part.kind is Kind.CPU and part.memory_bytes and not each:
        return (_memory(part),)
    return () if part.kind in (Kind.PCIE_SWITCH, Kind.CPU) else (part.name,)


def _by_type(topology: Topology, bundles: Iterable[Bundle]) -> list[tuple[str, float, list[Bundle]]]:
    """For each type of link, the commonest first: `72 × NVLink 5`, the rate of one link, and the bundles."""
    alike: dict[str, list[Bundle]] = defaultdict(list)
    counts: Counter[str] = Counter()
    for bundle in bundles:
        alike[bundle.type].append(bundle)
        counts[bundle.type] += bundle.count
    types = topology.link_types
    return [
        (f"{count:,} × " * (count > 1) + types[name].name, types[name].bytes_per_s, alike[name])
        for name, count in counts.most_common()
    ]


def middles(wires: Iterable[Wire]) -> list[Spot]:
    """The middles of some of the wires, from the leftmost to the rightmost."""
    spots = sorted(tuple(((1, 3, 3, 1) @ wire.cubics[len(wire.cubics) // 2] / 8).tolist()) for wire in wires)
    return [*spots[:: 1 + len(spots) // _MOST_ANCHORS], spots[-1]]
