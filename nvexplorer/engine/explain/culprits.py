"""Finds the GPU, link or device that holds a job back: a fault, or a poor choice of GPUs in a mesh.

Each is blamed only if it bears on the job's fullest links.
"""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from nvexplorer.engine.routing.resources import Resources
from nvexplorer.engine.routing.router import PathKind
from nvexplorer.engine.run.bottleneck import name_gpus
from nvexplorer.engine.run.scheduler import PlannedJob
from nvexplorer.engine.traffic import Collective
from nvexplorer.hardware.parts import NETWORK, SCALE_UP, Family, Kind
from nvexplorer.hardware.topology import Topology
from nvexplorer.support.arrays import Flags
from nvexplorer.support.caching import cached_property
from nvexplorer.support.units import counted, format_percent, listed

THROUGH_THE_HOST = frozenset({PathKind.PIX, PathKind.PXB, PathKind.PHB, PathKind.SYS})


class Blame(NamedTuple):
    """One sentence without its capital and full stop, and the links that it blames."""

    words: str
    links: tuple[int, ...]


class Culprits:
    def __init__(self, resources: Resources) -> None:
        self._resources, self._topology = resources, resources.topology

    def of(self, planned: PlannedJob) -> Blame | None:
        if not planned.limit.links:
            return None
        return (
            self._gpus_short_of_links(planned)
            or self._slow_link(planned)
            or self._lost_rail(planned)
            or self._lost_cable(planned)
            or self._loosely_linked_gpus(planned)
        )

    @cached_property
    def _faulty_links(self) -> list[int]:
        """Those with a member that is slow or down, or with an end that is down."""
        topology = self._topology
        down = {device.id for device in topology.devices if device.down}
        return [index for index, link in enumerate(topology.links) if link.degraded or link.a in down or link.b in down]

    @cached_property
    def _dead_links(self) -> list[int]:
        return [index for index in self._faulty_links if not self._topology.links_up(index)]

    @cached_property
    def _is_nic(self) -> Flags:
        return self._resources.is_a(Kind.NIC)

    def _gpus_short_of_links(self, planned: PlannedJob) -> Blame | None:
        """Ranks that have lost scale-up links, and whose remaining ones are all full."""
        resources, topology, plan = self._resources, self._topology, planned.plan
        comm, full = plan.comm, set(planned.limit.links)
        # A switch adds only as fast as its slowest rank feeds it, whichever links are then the fullest.
        all_wait = plan.schedule.in_switch and resources.families[planned.limit.links[0]] in SCALE_UP
        states: dict[str, dict[int, list[int]]] = {}
        suspects: list[tuple[float, str]] = []
        for gpu in comm.devices[resources.short_of_links[comm.devices]].tolist():
            links = topology.links_of(topology.devices[gpu].id, SCALE_UP)
            states.setdefault(words := _state_of(topology, links), {})[gpu] = links
            working = [index for index in links if topology.links_up(index)]
            if all_wait or (full.issuperset(working) if working else plan.path_kinds & THROUGH_THE_HOST):
                suspects.append((float(topology.capacity_bytes_per_s[links].sum()), words))
        if not suspects:
            return None
        _, state = min(suspects)
        gpus = list(states[state])
        own_links = {index for links in states[state].values() for index in links}
        words = f"{name_gpus(resources, gpus)} {'has' if len(gpus) == 1 else 'have'} {state}"
        lost = own_links.intersection(self._faulty_links)
        if all(map(self._down_ends, lost)):
            words = f"{self._what_is_down(lost)}, so {words}"
        elif planned.job.collective is not Collective.COPY and len(gpus) < comm.size:
            words += f", and the others wait for {'it' if len(gpus) == 1 else 'them'}"
        working = [index for index in sorted(own_links) if topology.links_up(index)]
        return Blame(words, tuple(working) if all_wait and len(gpus) < comm.size else planned.limit.links)

    def _slow_link(self, planned: PlannedJob) -> Blame | None:
        """The weakest of the fullest links, if any of them has a fault."""
        links = self._topology.links
        faulty = sorted(set(self._faulty_links).intersection(planned.limit.links))
        if not faulty:
            return None
        worst = min(faulty, key=lambda index: sum(links[index].shares) / links[index].count)
        link, between = links[worst], self._between(worst)
        kind = self._topology.link_types[link.type].short_name
        if slow := [share for share in link.degraded if share]:
            if len(faulty) < len(planned.limit.links):
                return None  # healthy links are as full, so mending it would gain nothing
            which = "the" if link.count == 1 else "one"
            words = f"{which} {kind} link {between} runs at {format_percent(min(slow))}, and sets the pace"
        else:
            words = f"the {kind} links {between} set the pace, with {len(link.degraded)} of {link.count} down"
        return Blame(words, tuple(faulty))

    def _lost_rail(self, planned: PlannedJob) -> Blame | None:
        """Whatever cuts a GPU off from its NIC's rail. Every node then gives that rail up."""
        resources, plan, links = self._resources, planned.plan, planned.limit.links
        if plan.spec.point_to_point or not self._dead_links or not self._is_cable_of_a_nic(links[0]):
            return None
        host_of = resources.components(resources.in_host)
        idle = np.setdiff1d(resources.working_gpus, plan.comm.devices)
        in_use = np.isin(host_of, host_of[plan.comm.devices]) & ~np.isin(host_of, host_of[idle])
        rails = len(plan.comm.gateways[1])
        lost = [
            index
            for index in self._dead_links
            if resources.families[index] in NETWORK | {Family.PCIE} and in_use[self._topology.ends[index]].any()
        ]
        if not lost or rails * len(plan.comm.nodes) >= (in_use & self._is_nic).sum():
            return None
        return Blame(f"{self._what_is_down(lost)}, so every node uses only {counted(rails, 'NIC')}", links)

    def _lost_cable(self, planned: PlannedJob) -> Blame | None:
        """A network link that is down beside each of the fullest ones, in the same host or on the same switch."""
        resources, links = self._resources, list(planned.limit.links)
        if not self._dead_links or resources.families[links[0]] not in NETWORK:
            return None
        at_nics, place_of = self._is_cable_of_a_nic(links[0]), resources.components(resources.in_host)
        dead = [
            index
            for index in self._dead_links
            if resources.families[index] in NETWORK and self._is_cable_of_a_nic(index) == at_nics
        ]
        full_places, dead_places = (place_of[self._topology.ends[chosen]] for chosen in (links, dead))
        if not np.isin(full_places, dead_places).any(axis=1).all():
            return None
        lost = np.array(dead)[np.isin(dead_places, full_places).any(axis=1)].tolist()
        return Blame(f"{self._what_is_down(lost)}, so other network links carry more", planned.limit.links)

    def _is_cable_of_a_nic(self, link: int) -> bool:
        return self._resources.families[link] in NETWORK and bool(self._is_nic[self._topology.ends[link]].any())

    def _loosely_linked_gpus(self, planned: PlannedJob) -> Blame | None:
        """On part of a mesh, the ranks with the fewest links to the other ranks."""
        resources, topology, plan, limit = self._resources, self._topology, planned.plan, planned.limit
        comm = plan.comm
        if not self._mesh or len(comm.nodes) > 1 or not resources.is_gpu[comm.devices].all():
            return None
        ranks = set(comm.devices.tolist())
        peers = {gpu: self._mesh.get(gpu, {}) for gpu in sorted(ranks)}
        if all(ranks.issuperset(links) for links in peers.values()) or resources.is_a(Kind.SWITCH).any():
            return None
        counts = {gpu: sum(count for peer, count in links.items() if peer in ranks) for gpu, links in peers.items()}
        fewest = min(counts.values())
        loose = [gpu for gpu, count in counts.items() if count == fewest]
        blamed = tuple(index for index in limit.links if set(loose).intersection(topology.ends[index].tolist()))
        detoured = plan.path_kinds & THROUGH_THE_HOST
        if fewest and (detoured or not blamed or planned.job.collective is Collective.COPY):
            return None
        alone = len(loose) == 1
        have = f"{name_gpus(resources, loose)} {'has' if alone else 'have'}"
        if not fewest:
            to = "each other" if len(loose) == comm.size else "the job's other GPUs"
            way = "cross the host" if detoured else "are relayed"
            words = f"{have} no direct link to {to}, so {'its' if alone else 'their'} bytes {way}"
        elif len(loose) < comm.size:
            links = f"{counted(fewest, 'link')}{'' if alone else ' each'}"
            words = f"{have} only {links} to the job's other GPUs, which wait for {'it' if alone else 'them'}"
        else:
            wired = sum(map(topology.links_up, topology.links_of(topology.devices[loose[0]].id, SCALE_UP)))
            words = f"with no switch, each GPU reaches the job's others on only {fewest} of its {wired} links"
        return Blame(words, blamed if fewest else limit.links)

    @cached_property
    def _mesh(self) -> dict[int, dict[int, int]]:
        """For each GPU, how many working links join it directly to each other GPU."""
        resources, mesh = self._resources, dict[int, dict[int, int]]()
        direct = resources.scale_up & resources.is_gpu[resources.sources] & resources.is_gpu[resources.targets]
        for lane in np.flatnonzero(direct).tolist():
            peers, peer = mesh.setdefault(int(resources.sources[lane]), {}), int(resources.targets[lane])
            peers[peer] = peers.get(peer, 0) + self._topology.links_up(lane // 2)
        return mesh

    def _down_ends(self, link: int) -> list[int]:
        return [end for end in self._topology.ends[link].tolist() if self._topology.devices[end].down]

    def _what_is_down(self, lost: Collection[int]) -> str:
        """The devices that took these links down, and the links that went down by themselves."""
        devices = sorted({end for index in lost for end in self._down_ends(index)})
        names = [self._resources.name(device) for device in devices]
        names += [f"the link {self._between(index)}" for index in lost if not self._down_ends(index)]
        return f"{listed(names, 2)} {'is' if len(names) == 1 else 'are'} down"

    def _between(self, link: int) -> str:
        a, b = map(self._resources.name, self._topology.ends[link].tolist())
        return f"between {a} and {b}"


def _state_of(topology: Topology, links: list[int]) -> str:
    wired, up = sum(topology.links[index].count for index in links), sum(map(topology.links_up, links))
    if not up:
        return f"no {topology.family(topology.links[links[0]]).label} left"
    slow = [share for index in links for share in topology.links[index].degraded if share]
    losses = [f"{up} of {wired} links"] if up < wired else []
    if slow:
        rate = f"{'at' if len(set(slow)) == 1 else 'as slow as'} {format_percent(min(slow))}"
        losses.append(f"{counted(len(slow), 'link')} running {rate}")
    return ", with ".join(losses)
