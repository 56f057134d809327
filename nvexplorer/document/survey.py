"""What an imported text says about a machine, and what had to be assumed.

A survey is saved with the document, so that an assumption can be changed later. It holds wiring and model names
only: the text itself may carry host names or secrets, and is never kept.
"""

import re
from enum import StrEnum
from typing import Annotated

from msgspec import Meta, field

from nvexplorer.hardware.catalog import catalog
from nvexplorer.hardware.parts import Amount, Kind, Record
from nvexplorer.hardware.topology import MAX_GPUS, MAX_PARALLEL_LINKS

MAX_SURVEYED_DEVICES = 1_024
UNNAMED_SWITCH = "nvswitch"
AMD = "AMD"
UNKNOWN = "unknown"  # the value of an assumption that assumes nothing


class Origin(StrEnum):
    MATRIX = "nvidia-smi topo -m"
    LISTING = "nvidia-smi nvlink -s"
    DUMP = "NCCL topology dump"
    SKELETON = "NCCL topology skeleton"
    PCI_MATRIX = "nvidia-smi topo -mp"
    FAR_ENDS = "nvidia-smi nvlink -R"
    QUERY = "nvidia-smi --query-gpu"
    ROCM_SMI = "rocm-smi"
    AMD_SMI = "amd-smi"
    LOG = "NCCL log"
    LOGGED_SYSTEM = "NCCL log with topology"
    GRAPH = "NCCL graph file"
    COPIES = "bandwidth test"

    @property
    def tells_links(self) -> bool:
        """Whether it says where NVLink or xGMI leads, so that no link shown means that there is none."""
        return self not in (Origin.LISTING, Origin.SKELETON, Origin.PCI_MATRIX, Origin.LOG, Origin.GRAPH, Origin.COPIES)

    @property
    def tells_tree(self) -> bool:
        """Whether it says which devices share a PCIe switch."""
        return self in (Origin.MATRIX, Origin.PCI_MATRIX, Origin.DUMP, Origin.SKELETON, Origin.LOGGED_SYSTEM)


class Unit(Record, frozen=True):
    """A device in the host's tree, in which a CPU stands for a NUMA node. A figure of 0 means unknown.

    `parent` is the CPU or PCIe switch above it, and the PCIe figures are those of the link to that parent.
    `model` is a catalog id or, for a GPU that the catalog lacks, its name.
    """

    id: str
    kind: Kind
    parent: str = ""
    model: str = ""
    label: str = ""
    host: Annotated[int, Meta(ge=0)] = 0  # of a CPU: which operating system it belongs to
    pcie_generation: Annotated[int, Meta(ge=0, le=6)] = 0
    pcie_lanes: Annotated[int, Meta(ge=0, le=32)] = 0
    network_ports: Annotated[int, Meta(ge=0, le=MAX_PARALLEL_LINKS)] = 0
    network_bytes_per_s: Amount = 0
    infiniband: bool = False
    memory_bytes: Amount = 0  # of a GPU


class Tie(Record, frozen=True):
    """`count` NVLinks or xGMI links from a GPU. From a matrix, it is one cell, and may pass through a switch.

    `to` is a unit, a switch (`nvswitch2`, or `UNNAMED_SWITCH` for all of them together), or empty when unknown.
    """

    gpu: str
    to: str
    count: Annotated[int, Meta(ge=1, le=MAX_PARALLEL_LINKS)]


class Survey(Record, frozen=True):
    """`port_bytes_per_s` gives each GPU's NVLink ports in order, 0 for an inactive one.

    `origin` is the text that gave the links, and `added` are the others about this machine. It has `nodes` such hosts.
    The `likely_` fields are what the text hints at without saying: a GPU model, a PCIe generation, and `ethernet` or
    `sockets`. `peers` counts the rings of NCCL that join each pair of GPUs. `vendor` is `AMD`, or empty for NVIDIA.
    `answers` holds the assumptions that the user set.
    """

    origin: Origin
    units: Annotated[tuple[Unit, ...], Meta(max_length=MAX_SURVEYED_DEVICES)]
    ties: tuple[Tie, ...] = ()
    port_bytes_per_s: dict[str, Annotated[tuple[Amount, ...], Meta(max_length=MAX_PARALLEL_LINKS)]] = field(
        default_factory=dict
    )
    likely_gpu: str = ""
    notes: tuple[str, ...] = ()
    answers: dict[str, str] = field(default_factory=dict)
    added: tuple[Origin, ...] = ()
    nodes: Annotated[int, Meta(ge=1, le=MAX_GPUS)] = 1
    vendor: str = ""
    likely_pcie: Annotated[int, Meta(ge=0, le=6)] = 0
    likely_network: str = ""
    peers: tuple[Tie, ...] = ()
    gpudirect_rdma: bool = True  # unless the text says that the GPUs or the NICs lack it

    @property
    def origins(self) -> tuple[Origin, ...]:
        return (self.origin, *self.added)

    def of_kind(self, kind: Kind) -> list[Unit]:
        return [unit for unit in self.units if unit.kind is kind]


def is_amd(model: str) -> bool:
    """By the name of a GPU, whether the catalog has it or not."""
    name = catalog().parts[model].name if model in catalog().parts else model
    return re.search(r"AMD|Instinct|Radeon|\bMI\d", name) is not None


class Assumption(Record, frozen=True):
    """A guess at something that the text does not say. `choices` maps each value that it may take to a label."""

    key: str
    sentence: str
    value: str
    choices: dict[str, str]
