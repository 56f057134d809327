"""Which links and devices are shown."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nvexplorer.document.look import Layer
from nvexplorer.hardware.memo import per_wiring
from nvexplorer.hardware.parts import NETWORK, SCALE_UP, Family, Kind
from nvexplorer.hardware.topology import Topology
from nvexplorer.support.arrays import Floats

_FEW_SUPERCHIPS = 8


class Excerpt(NamedTuple):
    """The devices and links that are kept when the rest of a machine is left out.

    If there are `members`, groups and devices, they are laid out by themselves. Otherwise nothing moves.
    """

    devices: frozenset[str]
    links: frozenset[int]
    members: tuple[str, ...] = ()


def without_idle(topology: Topology, lane_bytes: Floats) -> Excerpt:
    """The links that carry traffic, with their ends. Faults are kept too, since they explain what is idle."""
    down = {device.id for device in topology.devices if device.down}
    links = {index for index, link in enumerate(topology.links) if link.degraded or down & {link.a, link.b}}
    links.update(np.flatnonzero(lane_bytes.reshape(-1, 2).any(axis=1)).tolist())
    ends = (end for index in links for end in (topology.links[index].a, topology.links[index].b))
    return Excerpt(frozenset(down.union(ends)), frozenset(links))


def with_far_ends(topology: Topology, groups: Sequence[str], alone: bool) -> Excerpt:
    """Some groups with all their links, and the devices that those lead to."""
    inside = {device for group in groups for device in topology.devices_in(group)}
    links = frozenset(index for device in inside for index in topology.links_at[device])
    far = {end for index in links for end in (topology.links[index].a, topology.links[index].b)} - inside
    members = (*groups, *sorted(far, key=topology.index.__getitem__))
    return Excerpt(frozenset(inside | far), links, members if alone else ())


def layer_of(family: Family) -> Layer:
    return Layer.FABRIC if family in SCALE_UP else Layer.NETWORK if family in NETWORK else Layer.HOST


@per_wiring
def link_layers(topology: Topology) -> tuple[Layer, ...]:
    by_type = {name: layer_of(link_type.family) for name, link_type in topology.link_types.items()}
    return tuple(by_type[link.type] for link in topology.links)


def default_layers(topology: Topology, lane_bytes: Floats | None = None) -> frozenset[Layer]:
    """NVLink, whatever else is needed to join the GPUs, and whatever carries traffic."""
    layers, needed = link_layers(topology), _needed_layers(topology)
    if lane_bytes is None or needed == frozenset(Layer):
        return needed
    return needed | {layers[index] for index in np.flatnonzero(lane_bytes.reshape(-1, 2).any(axis=1)).tolist()}


@per_wiring
def _needed_layers(topology: Topology) -> frozenset[Layer]:
    layers = link_layers(topology)
    if Layer.NETWORK in layers:
        return frozenset(Layer)
    fabric = [link for link, layer in zip(topology.links, layers, strict=True) if layer is Layer.FABRIC]
    islands = topology.components([*topology.gpus, *topology.of_kind(Kind.SWITCH)], fabric)
    superchips = len(topology.gpus) <= _FEW_SUPERCHIPS and any(
        topology.family(link) is Family.C2C for link in topology.links
    )
    return frozenset(
        {Layer.FABRIC, Layer.HOST}
        if len(islands) != 1 or not fabric or superchips or len(topology.gpus) == 2
        else {Layer.FABRIC}
    )


@per_wiring
def shown_devices(topology: Topology, layers: frozenset[Layer]) -> set[str]:
    """GPUs, the ends of the links shown, and devices that are not linked yet, which must not get lost."""
    if layers == frozenset(Layer):
        return set(topology.index)
    shown = {name for name, link_indices in topology.links_at.items() if not link_indices} | set(topology.gpus)
    for link, layer in zip(topology.links, link_layers(topology), strict=True):
        if layer in layers:
            shown.add(link.a)
            shown.add(link.b)
    return shown
