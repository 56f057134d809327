"""Breaks and mends links and devices."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace

from msgspec import structs

from nvexplorer.hardware.memo import per_wiring
from nvexplorer.hardware.parts import SCALE_UP
from nvexplorer.hardware.topology import Link, Topology
from nvexplorer.support.errors import InputError
from nvexplorer.support.units import counted


def fail_links(topology: Topology, index: int, count: int = 1) -> Topology:
    """Take down `count` more of the parallel links at `index`."""
    return degrade_link(topology, index, 0.0, count)


def degrade_link(topology: Topology, index: int, share: float, count: int | None = 1) -> Topology:
    return _with_links(topology, {index: degraded(topology, index, share, count)})


def degraded(topology: Topology, index: int, share: float, count: int | None) -> Link:
    """The link at `index`, with `count` of its parallel links slowed to `share` of their nominal rate.

    The healthiest are slowed first. A `count` of None means all that work.
    """
    link = topology.links[index]
    if not 0 <= share < 1:
        raise InputError("A degraded link runs at 0 % or more of its rate, and at less than 100 %.")
    shares = sorted(link.shares, reverse=True)
    working = link.count - shares.count(0)
    if count is None:
        count = working
    elif not 1 <= count <= working:
        between = topology.names((link.a, link.b))
        raise InputError(f"{between} share {counted(working, 'working link')}, so {count} cannot fail.")
    faulty = sorted(
        (member_share for member_share in [float(share)] * count + shares[count:] if member_share < 1), reverse=True
    )
    return structs.replace(link, degraded=tuple(faulty))


def restore_links(topology: Topology, indices: Iterable[int]) -> Topology:
    return _with_links(topology, {index: structs.replace(topology.links[index], degraded=()) for index in indices})


def cut_off_nvlink(topology: Topology, gpu: str) -> Topology:
    """Take down every scale-up link of a GPU, which stays reachable through its host."""
    return _with_links(topology, {index: degraded(topology, index, 0.0, None) for index in fabric_links(topology, gpu)})


def fabric_links(topology: Topology, gpu: str) -> list[int]:
    if indices := topology.links_of(topology.device(gpu).id, SCALE_UP):
        return indices
    raise InputError(f"{topology.device(gpu).name} has no NVLink to cut.")


def fail_device(topology: Topology, name: str, down: bool = True) -> Topology:
    changed = structs.replace(topology.device(name), down=down)
    return replace(topology, devices=tuple(changed if device.id == name else device for device in topology.devices))


def _fail_group(topology: Topology, name: str) -> Topology:
    members = set(topology.devices_in(name))
    if not members:
        raise InputError(f"{name} holds no device that could fail.")
    devices = (structs.replace(device, down=True) if device.id in members else device for device in topology.devices)
    return replace(topology, devices=tuple(devices))


def restore_all(topology: Topology) -> Topology:
    if not has_faults(topology):
        return topology
    mended = restore_links(topology, range(len(topology.links)))
    return replace(mended, devices=tuple(structs.replace(device, down=False) for device in topology.devices))


@per_wiring
def has_faults(topology: Topology) -> bool:
    return any(device.down for device in topology.devices) or any(link.degraded for link in topology.links)


def apply_failure(topology: Topology, text: str) -> Topology:
    """Apply `nvswitch0`, `switchtray0`, `gpu0:gpu1`, `gpu3:nvswitch0:2`, `gpu0:gpu1:50%` or `gpu2:nvlink`."""
    first, *rest = (word.strip() for word in text.split(":"))
    if not rest and first not in topology.index and first.lower() in topology.group_by_id:
        return _fail_group(topology, first.lower())
    name = _device_id(topology, first)
    if not rest:
        return fail_device(topology, name)
    if [word.lower() for word in rest] == ["nvlink"]:
        return cut_off_nvlink(topology, name)
    index = link_between(topology, name, _device_id(topology, rest[0]))
    try:
        (amount,) = rest[1:] or ["1"]
        share, count = (float(amount[:-1]) / 100, 1) if amount.endswith("%") else (0.0, int(amount))
    except ValueError:
        forms = "nvswitch0, gpu0:gpu1, gpu3:nvswitch0:2, gpu0:gpu1:50% or gpu2:nvlink"
        raise InputError(f"Cannot read the failure {text!r}. Write it like {forms}.") from None
    return degrade_link(topology, index, share, count)


def failures_between(old: Topology, new: Topology) -> tuple[str, ...]:
    """The devices and links that have failed or slowed since, as `apply_failure` takes them."""
    was_up = {device.id for device in old.devices if not device.down}
    failures = [device.id for device in new.devices if device.down and device.id in was_up]
    earlier = {(link.a, link.b, link.type): link.degraded for link in old.links}
    for link in new.links:
        if (before := earlier.get((link.a, link.b, link.type), link.degraded)) != link.degraded:
            for share, count in (Counter(link.degraded) - Counter(before)).items():
                ends = f"{link.a}:{link.b}"
                failures += [f"{ends}:{share * 100:g}%"] * count if share else [f"{ends}:{count}"]
    return tuple(failures)


def link_between(topology: Topology, a: str, b: str) -> int:
    """The index of the fastest link that joins two devices."""
    indices = [index for index in topology.links_at[a] if topology.links[index].other_end(a) == b]
    if not indices:
        peers = list(dict.fromkeys(topology.links[index].other_end(a) for index in topology.links_at[a]))
        listed = ", ".join(peers[:8]) + (", ..." if peers[8:] else "")
        raise InputError(f"No link joins {a} and {b}. {a} is linked to {listed or 'nothing'}.")
    return max(indices, key=lambda index: float(topology.capacity_bytes_per_s[index]))


def _device_id(topology: Topology, word: str) -> str:
    return word if word in topology.index else topology.device(word.lower()).id


def _with_links(topology: Topology, changed: Mapping[int, Link]) -> Topology:
    return replace(topology, links=tuple(changed.get(index, link) for index, link in enumerate(topology.links)))
