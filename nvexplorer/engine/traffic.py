"""What the user asks a machine to do, and the rules for a well-formed job. These values are saved in documents."""

from collections import Counter
from collections.abc import Iterable
from enum import StrEnum
from reprlib import Repr

import numpy as np
from msgspec.structs import fields, replace

from nvexplorer.hardware.parts import Record
from nvexplorer.hardware.topology import Topology
from nvexplorer.support.errors import InputError
from nvexplorer.support.units import MAX_SIZE_BYTES, format_size

MAX_JOBS = 1_024  # in one scenario
MAX_ALL_PAIRS_RANKS = 1_024
_MAX_NUMBER = 2**63


class Collective(StrEnum):
    ALL_REDUCE = "all_reduce"
    ALL_GATHER = "all_gather"
    REDUCE_SCATTER = "reduce_scatter"
    ALLTOALL = "alltoall"
    BROADCAST = "broadcast"
    REDUCE = "reduce"
    GATHER = "gather"
    SCATTER = "scatter"
    SENDRECV = "sendrecv"
    COPY = "copy"

    @property
    def label(self) -> str:
        special = {Collective.ALLTOALL: "All-to-all", Collective.SENDRECV: "Send/receive"}
        return special.get(self, self.value.replace("_", "-").capitalize())


class Algorithm(StrEnum):
    """The names. What each one does is in `algorithms.table`."""

    AUTO = "auto"
    RING = "ring"
    TREE = "tree"
    NVLS = "nvls"
    HIERARCHICAL = "hierarchical"
    DIRECT = "direct"
    HALVING_DOUBLING = "halving_doubling"

    @property
    def label(self) -> str:
        return "NVLS" if self is Algorithm.NVLS else self.value.replace("_", "-").capitalize()


class Protocol(StrEnum):
    AUTO = "auto"
    LL = "ll"
    LL128 = "ll128"
    SIMPLE = "simple"

    @property
    def label(self) -> str:
        return self.value.upper() if self.value.startswith("ll") else self.value.capitalize()


class Job(Record, frozen=True):
    """One collective call. `size_bytes` means what it does in nccl-tests.

    `ranks` holds device ids in rank order, and is empty for all GPUs. The first rank is the root.
    A copy goes from the memory of its first rank to that of its second; a CPU stands for host memory.
    """

    collective: Collective = Collective.ALL_REDUCE
    size_bytes: int = 2**30
    algorithm: Algorithm = Algorithm.AUTO
    protocol: Protocol = Protocol.AUTO
    ranks: tuple[str, ...] = ()
    single_ring: bool = False  # force one ring, in rank order
    name: str = ""
    start_s: float = 0.0  # counted from 0, or from the end of the last job that it follows
    after: int | tuple[int, ...] | None = None  # the index of an earlier job that must finish first, or several
    skew: float = 0.0  # all-to-all: sigma of the lognormal spread of the receivers' shares
    seed: int = 0
    hot_gpu: str = ""  # all-to-all: this GPU receives `hot_factor` times an even share
    hot_factor: float = 4.0
    matrix_bytes: tuple[tuple[float, ...], ...] = ()  # all-to-all: a row for each sender; replaces the size
    rings: tuple[tuple[str, ...], ...] = ()  # each channel's GPUs in order; see `algorithms.given`
    trees: tuple[tuple[tuple[str, str], ...], ...] = ()  # each channel's (child, parent) pairs

    def __repr__(self) -> str:
        return _short_repr(self)

    @property
    def predecessors(self) -> tuple[int, ...]:
        """`after` as a tuple, whichever form it has."""
        if self.after is None:
            return ()
        return tuple(self.after) if isinstance(self.after, Iterable) else (self.after,)

    def following(self, predecessors: Iterable[int]) -> "Job":
        """This job after those ones. One index is stored bare, as files of version 1 have it."""
        indices = tuple(sorted(set(predecessors)))
        return replace(self, after=indices[0] if len(indices) == 1 else indices or None)


class Traffic(Record, frozen=True):
    """A scenario: jobs that contend for one machine."""

    name: str = ""
    jobs: tuple[Job, ...] = (Job(),)
    ideal: bool = False  # nominal rates and no latency
    peer_access: bool = True
    gpudirect_rdma: bool = True
    pxn: bool = True
    network_reduction: bool = False  # InfiniBand switches add (SHARP), as with NCCL_COLLNET_ENABLE=1

    def __repr__(self) -> str:
        return _short_repr(self)


def _short_repr(record: Record) -> str:
    """The fields that differ from their defaults, with long tuples cut short."""
    short = Repr()
    short.maxtuple, short.maxother = 3, 160
    values = ((field, getattr(record, field.name)) for field in fields(record))
    given = (f"{field.name}={short.repr(value)}" for field, value in values if value != field.default)
    return f"{type(record).__name__}({', '.join(given)})"


def bus_factor(collective: Collective, ranks: int) -> float:
    """Bus bandwidth over algorithm bandwidth, as nccl-tests counts it."""
    if collective in (Collective.BROADCAST, Collective.REDUCE, Collective.SENDRECV, Collective.COPY):
        return 1.0
    return (2 if collective is Collective.ALL_REDUCE else 1) * (ranks - 1) / ranks


def job_name(traffic: Traffic, index: int) -> str:
    return traffic.jobs[index].name or f"job {index + 1}"


def check_job_count(traffic: Traffic) -> None:
    if not traffic.jobs:
        raise InputError("There is no traffic: a scenario holds at least one job. Add a job.")
    if len(traffic.jobs) > MAX_JOBS:
        raise InputError(f"There are {len(traffic.jobs):,} jobs; the limit is {MAX_JOBS:,}. Use fewer.")


def check_job(topology: Topology, job: Job, index: int) -> None:
    """Refuse a malformed job. Documents and the engine both use this; `index` is the job's own, in its scenario.

    A well-formed job can be saved even if it cannot run, as when one of its GPUs is down. `run.validate` decides that.
    """
    for name in (*job.ranks, *filter(None, [job.hot_gpu])):
        topology.device(name)
    for name, times in Counter(job.ranks).most_common(1):
        if times > 1:
            raise InputError(f"{topology.device(name).name} is in the job twice. List it once.")
    if not 1 <= job.size_bytes <= MAX_SIZE_BYTES:
        raise InputError(f"The size must be from 1 byte to {format_size(MAX_SIZE_BYTES)}, not {job.size_bytes:,}.")
    for earlier in job.predecessors:
        if not 0 <= earlier < index:
            raise InputError(f"A job can only follow an earlier one, and job {earlier + 1} is not. Reorder the jobs.")
    for name, value in (
        ("start time", job.start_s),
        ("skew", job.skew),
        ("hot factor", job.hot_factor),
        ("seed", job.seed),
    ):
        if not 0 <= value <= _MAX_NUMBER:
            raise InputError(f"The {name} must be finite and not negative, and at most 2^63. It is {value}.")
    if any(len(row) != len(job.matrix_bytes) for row in job.matrix_bytes):
        raise InputError("A traffic matrix needs as many columns as rows: a row and a column for each GPU.")
    if job.matrix_bytes:
        matrix = np.array(job.matrix_bytes, np.float64)
        if not ((matrix >= 0) & (matrix <= _MAX_NUMBER)).all():
            raise InputError("Each size in the traffic matrix must be finite and not negative, and at most 2^63.")
