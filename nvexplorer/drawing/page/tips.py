"""What the pointer's tip says about a link, a device or a group."""

from collections import Counter

from nvexplorer.drawing.data.playback import DataPlayback
from nvexplorer.drawing.diagram.diagram import Diagram
from nvexplorer.drawing.diagram.playback import Playback
from nvexplorer.drawing.graphics.geometry import Point
from nvexplorer.drawing.graphics.shapes import DeviceRef, GroupRef, Ref, StackRef
from nvexplorer.drawing.layout.bundles import Bundle
from nvexplorer.drawing.logical.marks import way_of
from nvexplorer.drawing.logical.scene import EdgeRef
from nvexplorer.hardware.topology import Topology
from nvexplorer.support.arrays import Floats
from nvexplorer.support.units import counted, format_percent, format_rate

Thing = Ref | Bundle | EdgeRef  # links have a tip only as the bundle or the edge that they are drawn as


def parcel_tip(diagram: Diagram, playback: Playback | None, time_s: float, point: Point) -> str:
    """About the parcel at a pixel, if there is one."""
    return playback.about_parcel(diagram, time_s, *point) if isinstance(playback, DataPlayback) else ""


def tip_text(topology: Topology, thing: Thing, playback: Playback | None, time_s: float) -> str:
    rates = playback.timeline.rates_bytes_per_s(playback.timeline.segment_at(time_s)) if playback else None
    if playback and rates is not None and time_s > playback.duration_s:  # it has finished, in a race
        rates = 0 * rates
    if isinstance(thing, EdgeRef):
        return _about_edge(thing, rates)
    if isinstance(thing, Bundle):
        return _about_links(topology, thing, rates, playback, time_s)
    if isinstance(thing, GroupRef) and (group := topology.group_by_id.get(thing.id)):
        parts = Counter(topology.part(device).name for device in topology.devices_in(group.id))
        return "\n".join([group.label, *(f"{count:,} × {name}" for name, count in list(parts.items())[:6])])
    if isinstance(thing, StackRef):
        members = thing.members
        down = [name for name in members if topology.device(name).down]
        lines = [f"{len(members)} × {topology.part(members[0]).name}", topology.names(members)]
        return "\n".join([*lines, f"Down: {topology.names(down)}"] if down else lines)
    if not isinstance(thing, DeviceRef) or thing.id not in topology.index:
        return ""
    device = topology.device(thing.id)
    lines = [f"{topology.name_of(device.id)} · {topology.part(device.id).name}" + (" · down" if device.down else "")]
    counts: Counter[str] = Counter()
    for index in topology.links_at[device.id]:
        counts[topology.link_types[topology.links[index].type].name] += topology.links_up(index)
    lines += [f"{count} × {name}" for name, count in counts.items()]
    if rates is not None:
        leaving = [2 * index + (topology.links[index].b == device.id) for index in topology.links_at[device.id]]
        arriving = [lane ^ 1 for lane in leaving]
        lines.append(f"Sending {format_rate(rates[leaving].sum())}, receiving {format_rate(rates[arriving].sum())}")
    return "\n".join(lines)


def _about_edge(ref: EdgeRef, rates: Floats | None) -> str:
    figure, edge, lane = ref
    topology, (a, b) = figure.pattern.topology, figure.names_of(edge)
    rate = f"up to {format_rate(figure.edges.bytes_per_s[edge])}"
    lines = [" · ".join(filter(None, [f"{a} – {b}", way_of(figure, edge), rate]))]
    if len(stops := figure.edges.stops_of(edge)) > 2:
        lines.append("One route: " + " → ".join(topology.name_of(stop) for stop in stops))
    if rates is not None and lane < len(rates):
        ways = zip((f"{a} → {b}", f"{b} → {a}"), rates[lane : lane + 2], strict=True)
        lines += [f"{way}: {format_rate(rate)}" for way, rate in ways if rate] or ["Idle at this moment"]
    return "\n".join(lines)


def _about_links(
    topology: Topology, bundle: Bundle, rates: Floats | None, playback: Playback | None, time_s: float
) -> str:
    link_type, capacities = topology.link_types[bundle.type], topology.capacity_bytes_per_s[list(bundle.links)]
    a, b = (_name(topology, end, bundle) for end in (bundle.a, bundle.b))
    lines = [f"{bundle.count} × {link_type.name} · {format_rate(capacities.sum())} each way"]
    if 0 in bundle.shares:
        lines.append(f"{counted(bundle.shares.count(0), 'link')} down")
    if bundle.inferred:
        lines.append("This wiring is inferred, not documented.")
    for source, target, turned in ((a, b, 0), (b, a, 1)) if rates is not None else ():
        assert rates is not None
        lane_rates = rates[[lane ^ turned for lane in bundle.lanes]]
        busiest = float((lane_rates / capacities.clip(1e-9)).max())
        share = f"{format_percent(busiest)} load" + (" on the busiest" if len(lane_rates) > 1 else "")
        lines.append(f"{source} → {target}: {format_rate(lane_rates.sum())}, {share}")
    if playback and len(playback.outcome.results) > 1:
        lanes = [lane ^ turned for lane in bundle.lanes for turned in (0, 1)]
        users = [name for name, job in playback.jobs if job.rates_bytes_per_s(job.segment_at(time_s))[lanes].any()]
        if users:
            lines.append(f"Used by {', '.join(users)}")
    return "\n".join(lines if rates is not None else [f"{a} – {b}", *lines])


def _name(topology: Topology, end: str, bundle: Bundle) -> str:
    if end in topology.index:
        return topology.name_of(end)
    if end in topology.group_by_id:
        return topology.group_by_id[end].label
    links = [topology.links[lane // 2] for lane in bundle.lanes]
    ends = {link.b if lane % 2 == (end == bundle.a) else link.a for link, lane in zip(links, bundle.lanes, strict=True)}
    if len(ends) == 1 or end:
        return topology.names(sorted(ends, key=topology.index.__getitem__), 2)
    return "outside"
