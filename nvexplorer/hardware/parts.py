"""Kinds of device and link. Every rate is in bytes per second, one way."""

from enum import StrEnum
from typing import Annotated

from msgspec import Meta, Struct

Amount = Annotated[float, Meta(ge=0, le=1e30)]


class Record(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """An immutable value that is saved in documents as it stands."""


class Kind(StrEnum):
    GPU = "gpu"
    SWITCH = "switch"  # joins GPUs directly: NVSwitch or UALink
    CPU = "cpu"
    PCIE_SWITCH = "pcie_switch"
    NIC = "nic"
    NETWORK_SWITCH = "network_switch"

    @property
    def label(self) -> str:
        """As it is written inside a sentence."""
        return _KIND_LABELS[self]


_KIND_LABELS = {
    Kind.GPU: "GPU",
    Kind.SWITCH: "switch",
    Kind.CPU: "CPU",
    Kind.PCIE_SWITCH: "PCIe switch",
    Kind.NIC: "NIC",
    Kind.NETWORK_SWITCH: "network switch",
}


class Family(StrEnum):
    NVLINK = "nvlink"
    XGMI = "xgmi"
    UALINK = "ualink"
    ICI = "ici"  # between TPUs
    ROCE = "roce"  # Ethernet that joins the GPUs of one box, as in a Gaudi server
    C2C = "c2c"
    PCIE = "pcie"
    SOCKET = "socket"
    INFINIBAND = "infiniband"
    ETHERNET = "ethernet"

    @property
    def label(self) -> str:
        return _FAMILY_LABELS[self]


_FAMILY_LABELS = {
    Family.NVLINK: "NVLink",
    Family.XGMI: "xGMI",
    Family.UALINK: "UALink",
    Family.ICI: "ICI",
    Family.ROCE: "RoCE",
    Family.C2C: "C2C",
    Family.PCIE: "PCIe",
    Family.SOCKET: "socket",
    Family.INFINIBAND: "InfiniBand",
    Family.ETHERNET: "Ethernet",
}


SCALE_UP = frozenset({Family.NVLINK, Family.XGMI, Family.UALINK, Family.ICI, Family.ROCE})
NETWORK = frozenset({Family.INFINIBAND, Family.ETHERNET})


class Confidence(StrEnum):
    VENDOR = "vendor"  # documented by the vendor or a site operator
    MEASURED = "measured"  # read off a real machine
    SECONDARY = "secondary"  # from a third party
    INFERRED = "inferred"  # arithmetic on sourced figures
    RECALLED = "recalled"  # general knowledge, not confirmed
    ASSUMED = "assumed"  # unknown; a stand-in so that traffic can run


class Citation(Record, frozen=True):
    confidence: Confidence
    source: str = ""


class LinkType(Record, frozen=True):
    """`also_quoted_bytes_per_s` is a second published rate, where sources differ. It is shown, and never simulated.

    `citations` is keyed by figure: `rate`, `also_quoted` and `details`.
    """

    name: str
    family: Family
    bytes_per_s: Annotated[float, Meta(ge=1, le=1e18)]
    year: int | None = None
    signalling: str = ""
    reach: str = ""
    coherent: bool | None = None
    citations: dict[str, Citation] = {}
    also_quoted_bytes_per_s: Amount = 0

    @property
    def short_name(self) -> str:
        """To stand before the word "link"."""
        return self.name.partition(",")[0].removesuffix(" link")

    @property
    def rate_is_assumed(self) -> bool:
        return "rate" in self.citations and self.citations["rate"].confidence is Confidence.ASSUMED


class Part(Record, frozen=True):
    """A model of device. A figure of 0 means absent or unknown.

    `ports` counts ports by link type; a port takes any link of that type's family.
    `memory_bytes` is what a job can use: what the driver reports, if known. The data sheet's figure is then in
    `marketed_memory_bytes`. No one factor converts them.
    `citations` is keyed by figure: `ports`, `memory`, `driver_memory`, `memory_rate`, `flops`, `reduction` and `power`.
    A GPU with InfiniBand or Ethernet ports is its own NIC.
    """

    name: str
    kind: Kind
    short_name: str = ""
    architecture: str = ""
    year: int | None = None
    ports: dict[str, Annotated[int, Meta(ge=0, le=100_000)]] = {}
    memory_bytes: Amount = 0
    memory_type: str = ""
    memory_bytes_per_s: Amount = 0
    dense_16_bit_flops: Amount = 0
    dense_8_bit_flops: Amount = 0
    reduces_in_switch: bool = False
    citations: dict[str, Citation] = {}
    marketed_memory_bytes: Amount = 0
    dense_4_bit_flops: Amount = 0
    pcie_peer_access: bool = True  # GeForce drivers give none, to other GPUs or to NICs
    forwards: bool = False  # a GPU that passes on others' traffic in hardware, as a TPU does
    watts: Amount = 0

    @property
    def nominal_memory_bytes(self) -> float:
        """The size that people know the part by, for labels."""
        return self.marketed_memory_bytes or self.memory_bytes
