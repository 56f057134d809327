"""How long a schedule takes alone: time on the wire, and in realistic mode what GPUs and software add to it.

Sizes and constants may be arrays, so that the fitting script runs this very code on many at once.
"""

import math
from functools import reduce
from typing import NamedTuple, TypeAlias, cast

import numpy as np

from nvexplorer.engine.calibration import Calibration
from nvexplorer.engine.run.channels import channel_count, ring_count, send_channels
from nvexplorer.engine.run.profile import NetworkProfile, Profile, StageProfile
from nvexplorer.engine.traffic import Collective, Protocol
from nvexplorer.support.arrays import Floats
from nvexplorer.support.units import GB

Values: TypeAlias = float | Floats

_US = 1e-6
# Inside a node NCCL gives a send more of its 32 channels as it grows, 16 MiB to each (src/enqueue.cc).
_CHANNELS = 32
_BYTES_PER_CHANNEL = 16 * 2**20
_LL_BYTES_PER_CHANNEL = 16 * 2**10  # a larger send uses Simple
_BLACKWELL_BYTES_PER_S = 900 * GB
_CHAINS = (Collective.BROADCAST, Collective.REDUCE)
_ONE_WAY = (Collective.GATHER, Collective.SCATTER)
_NO_LOCAL_COPY = (*_CHAINS, *_ONE_WAY, Collective.SENDRECV)


class Cost(NamedTuple):
    """The parts of a job's time. The lists have an entry for each stage."""

    wire_s: list[Values]  # as fast as the links allow
    stream_s: list[Values]  # the same, or slower where the GPUs cannot keep up
    hops_s: list[Values]
    launch_s: float
    ramp_s: Values  # filling and draining the pipeline
    local_s: Values  # each rank's own part, moved within its memory

    @property
    def latency_s(self) -> float:
        return cast(float, self.launch_s + sum(self.hops_s))

    @property
    def total_s(self) -> Values:
        return self.latency_s + sum(self.stream_s) + self.ramp_s + self.local_s


class CostModel(NamedTuple):
    """Gives the `Cost` of a plan at any size, from its cost for one byte."""

    one_byte: Cost
    largest_piece: float = 0.0  # of a direct send inside a node; 0 if there is none
    channel_bytes_per_s: float = 0.0  # of such a send
    channels: tuple[float, float] = (1, 1)  # the fewest and the most that it is given
    overlapped: bool = False  # hops hide behind the stream, the more so the longer it is
    least_s: float | None = None  # for one byte on the channels of a tree, the fill of its pipeline included

    def at(self, size_bytes: Values) -> Cost:
        unit = self.one_byte
        stream_s = [size_bytes * time_s for time_s in unit.stream_s]
        local_s = size_bytes * unit.local_s
        ramp_s = unit.ramp_s * size_bytes**0.5
        if self.largest_piece:  # while so few channels are the limit, neither the local copy nor the links hold it up
            piece_bytes = size_bytes * self.largest_piece
            bytes_per_s = np.clip(piece_bytes / _BYTES_PER_CHANNEL, *self.channels) * self.channel_bytes_per_s
            stream_s = [np.maximum(time_s, piece_bytes / bytes_per_s - local_s - ramp_s) for time_s in stream_s]
        if self.least_s is not None:
            stream_s = [np.maximum(time_s, size_bytes * self.least_s - ramp_s) for time_s in stream_s]
        wire_s = [size_bytes * time_s for time_s in unit.wire_s]
        hops_s = unit.hops_s
        if self.overlapped:
            hops_s = [np.hypot(each_s, time_s) - time_s for each_s, time_s in zip(hops_s, stream_s, strict=True)]
        return Cost(wire_s, stream_s, hops_s, unit.launch_s, ramp_s, local_s)


def ideal_costs(profile: Profile, protocol: Protocol, constants: Calibration) -> CostModel:
    wire_s: list[Values] = [max(stage.busy_s.values()) / constants[f"payload.{protocol}"] for stage in profile.stages]
    return CostModel(Cost(wire_s, wire_s, [0.0] * len(wire_s), 0.0, 0.0, 0.0))


def realistic_costs(profile: Profile, protocol: Protocol, constants: Calibration) -> CostModel:
    wire_s: list[Values] = [_link_s(stage, protocol, constants, {}) for stage in profile.stages]
    hops_s: list[Values] = [_hops_s(profile, stage, protocol, constants) for stage in profile.stages]
    launch_s = _launch_s(profile, protocol, constants)
    if profile.collective is Collective.COPY:  # a copy engine, not a kernel: no flags, no pipeline and no channels
        return CostModel(Cost(wire_s, wire_s, hops_s, launch_s, 0.0, 0.0))
    stream_s = [_stream_s(profile, stage, protocol, constants) for stage in profile.stages]
    ramp_s = _ramp(profile, protocol, constants) * (sum(stream_s) * _US) ** 0.5
    local_s = _local_share(profile, constants) / (constants.of("local_rate", profile.generation) * GB)
    cost = Cost(wire_s, [*stream_s], hops_s, launch_s, ramp_s, local_s)
    if profile.network and _has_trees(profile):
        least_s = _channels_s(profile, profile.network, profile.stages[0], protocol, constants)
        return CostModel(cost, least_s=least_s)
    if profile.network or not profile.point_to_point:
        return CostModel(cost, overlapped=profile.network is not None and _is_ring(profile))
    if protocol is Protocol.LL:
        return CostModel(cost, profile.largest_piece, constants.of("ll_rate", profile.generation) * GB / _CHANNELS)
    # No GPU with more bandwidth than Blackwell's has been measured. Its channels are assumed to scale with it.
    bytes_per_s = constants["channel_rate"] * GB * max(profile.gpu_bytes_per_s / _BLACKWELL_BYTES_PER_S, 1)
    return CostModel(cost, profile.largest_piece, bytes_per_s, (max(_CHANNELS / profile.ranks, 1), _CHANNELS))


def most_bytes(profile: Profile, protocol: Protocol) -> float:
    """The largest size at which NCCL would choose a protocol by itself."""
    network = profile.network
    if network and protocol is Protocol.LL and profile.point_to_point:
        return _LL_BYTES_PER_CHANNEL * send_channels(network, profile.ranks) / network.largest_piece
    return 0 if network and protocol is Protocol.LL128 and network.staged else math.inf


def _longest(*times_s: float) -> float:
    return reduce(np.maximum, times_s)


def _link_s(stage: StageProfile, protocol: Protocol, constants: Calibration, factors: dict[str, float]) -> float:
    """The time on the busiest resource. `factors` lowers the efficiency of some kinds."""
    times_s = (s / (constants.of("efficiency", kind) * factors.get(kind, 1.0)) for kind, s in stage.busy_s.items())
    return _longest(*times_s) / constants[f"payload.{protocol}"]


def _stream_s(profile: Profile, stage: StageProfile, protocol: Protocol, constants: Calibration) -> float:
    """A stage's streaming time: that on the links, or more where a GPU, its channels or the host cannot keep up."""
    generation, network = profile.generation, profile.network
    factors = {}
    if profile.staged:
        crossing = constants["socket_crossing"] if stage.crossing_s else 1.0
        factors["uplink"] = crossing * constants["staging.uplink"]
        factors["root"] = crossing * (constants["staging.both_ways"] if stage.both_ways else 1.0)
    if profile.in_switch:
        factors[generation] = constants.of("in_switch", generation) * (
            constants["in_rack"] if profile.across_trays else 1.0
        )
    elif profile.tree_shaped:
        factors[generation] = constants["tree"]
    elif profile.point_to_point and profile.collective not in _ONE_WAY:  # sends and receives share a GPU's channels
        factors[generation] = constants["send"]
    if network and protocol is Protocol.LL:
        factors[network.kind] = constants["network_ll"]
    limits_s = [_link_s(stage, protocol, constants, factors)]
    if stage.crossing_s:
        limits_s.append(stage.crossing_s / (constants["staging.socket"] * constants[f"payload.{protocol}"]))
    if protocol is Protocol.LL:
        limits_s.append(stage.most_moved / (constants.of("ll_rate", generation) * GB))
    if network and stage.hops[2] and not _has_trees(profile):
        limits_s.append(_channels_s(profile, network, stage, protocol, constants))
    return _longest(*limits_s)


def _channels_s(
    profile: Profile, network: NetworkProfile, stage: StageProfile, protocol: Protocol, constants: Calibration
) -> float:
    """The time that the job's channels need across nodes."""
    if profile.point_to_point:
        channels = send_channels(network, profile.ranks)  # they share one proxy thread, so each further one adds less
        return network.largest_piece * (1 / (channels * constants["send_channel"]) + 1 / constants["send_proxy"]) / GB
    # With two nodes, or with sums made in the network, no node forwards between others.
    role = "forwarding" if network.nodes > 2 and not profile.in_network else "leaf"
    if profile.in_switch:
        rate = ring_count(network) * constants.of(f"nvls_channel.{role}", profile.generation)
    elif profile.in_network:
        return 0.0
    elif profile.tree_shaped:
        rate = ring_count(network) * constants.of(f"tree_channel.{role}", profile.generation)
    else:
        rate = channel_count(network) * constants["ring_channel"]
    if protocol is Protocol.LL:
        rate = constants[f"network_ll_rate.{role}"]
    # These rates are bus bandwidths, for which a tree counts the size twice.
    return (2 if _has_trees(profile) else stage.most_moved) / (rate * GB)


def hop_latencies_s(
    generation: str, network: str, protocol: Protocol, constants: Calibration, *, pipelined: bool = False
) -> tuple[float, float, float]:
    """Of a scale-up hop, a host hop and a hop over a kind of network. A ring's pipeline hides a part of the last."""
    hop_us = constants.of("hop", generation) + constants[f"hop_extra.{protocol}"] * constants["hop_extra_factor"]
    network_us = constants[f"{'ring' if pipelined else 'network'}_hop.{protocol}"] * constants["network_hop_factor"]
    network_us = network_us + constants.of("network_latency", network)
    if protocol is Protocol.SIMPLE:
        network_us = network_us + constants.of("network_flush", network)
    return hop_us * _US, hop_us * constants["host_hop"] * _US, network_us * _US


def _has_trees(profile: Profile) -> bool:
    """Whether nodes are joined by trees, or by the switches that take their place."""
    return profile.tree_shaped or profile.in_switch


def _is_ring(profile: Profile) -> bool:
    return not (profile.point_to_point or _has_trees(profile))


def _hops_s(profile: Profile, stage: StageProfile, protocol: Protocol, constants: Calibration) -> float:
    network = profile.network
    pipelined = _is_ring(profile) and profile.ranks_per_node > 1
    if profile.collective is Collective.COPY:
        protocol = Protocol.LL
    each_s = hop_latencies_s(
        profile.generation, network.kind if network else "", protocol, constants, pipelined=pipelined
    )
    time_s = sum(count * hop_s for count, hop_s in zip(stage.hops, each_s, strict=True))
    if network and stage.hops[2] and pipelined:  # in every step some rank posts to the network, and the rest wait
        return time_s + (stage.hops[0] + stage.hops[1]) * constants[f"ring_step.{protocol}"] * _US
    if profile.point_to_point:  # a rank posts to one peer after another
        posts_us = (
            (network.peers - 1) * constants["network_peer"] if network else (profile.peers - 1) * constants["peer"]
        )
        return time_s + posts_us * _US
    return time_s


def _launch_s(profile: Profile, protocol: Protocol, constants: Calibration) -> float:
    parts_us = [constants.of("launch", profile.generation)]
    if profile.in_switch:
        parts_us.append(constants["in_switch_latency"])
    elif profile.collective is not Collective.COPY:
        parts_us += [constants["setup"]] if protocol is not Protocol.LL else []
        parts_us += [constants["send_setup"]] if profile.network and profile.point_to_point else []
    return sum(parts_us) * _US


def _ramp(profile: Profile, protocol: Protocol, constants: Calibration) -> float:
    """With the best size of chunk, filling a pipeline costs a multiple of the square root of its running time."""
    network = profile.network
    if protocol is Protocol.LL:
        return 0.0
    if profile.in_switch:
        ramp = constants.of("in_switch_ramp", profile.generation) * math.sqrt(profile.ranks_per_node)
    elif profile.tree_shaped:
        ramp = constants["chain_ramp"] * math.sqrt(sum(profile.stages[0].hops))
    elif profile.collective in _CHAINS and not profile.point_to_point:
        ramp = constants["chain_ramp"] * math.sqrt(profile.ranks)
    elif network and profile.point_to_point:
        return 0.0
    elif network:  # all ranks of a ring send from the first step on, so its fill is in the hops already
        return constants["ring_ramp"] * math.sqrt(sum(sum(stage.hops) for stage in profile.stages))
    else:
        return constants.of("ramp", profile.generation)
    if not network or profile.ranks_per_node == 1:
        return ramp
    # Across nodes the data is cut once more for each local rank, into network messages that are slow to start.
    levels = 1 if profile.in_network else math.log2(network.nodes)
    return cast(float, np.hypot(ramp, constants["network_ramp"] * math.sqrt(profile.ranks_per_node * levels)))


def _local_share(profile: Profile, constants: Calibration) -> float:
    """A ring or tree across nodes copies a rank's own part while it waits for the network."""
    if profile.in_switch or (profile.network and not profile.point_to_point) or profile.collective in _NO_LOCAL_COPY:
        return 0.0
    return (constants["send_local"] if profile.point_to_point else 1) / profile.ranks  # other sends hide a part
