"""Reads the topology XML of NCCL and RCCL: full dumps, and the skeletons that clouds supply."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from io import StringIO
from xml.etree.ElementTree import Element, ParseError

from defusedxml.ElementTree import iterparse
from msgspec import structs

from nvexplorer.document.survey import AMD, MAX_SURVEYED_DEVICES, UNNAMED_SWITCH, Origin, Survey, Tie, Unit, is_amd
from nvexplorer.hardware.lookups import lookups
from nvexplorer.hardware.parts import Kind
from nvexplorer.hardware.topology import MAX_PARALLEL_LINKS
from nvexplorer.importers.readers.gpu_models import model_from_capability, model_from_pci_id
from nvexplorer.support.errors import InputError

MAX_ELEMENTS = 50_000
MAX_DEPTH = 32

_OPENING = re.compile(r"<system(?:\s+version\b|\s*>)")
_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
_GENERATIONS = {2.5: 1, 5.0: 2, 8.0: 3, 16.0: 4, 32.0: 5, 64.0: 6}  # by GT/s
_PCIE_WIDTHS = (1, 2, 4, 8, 12, 16, 32)
_AMD_VENDOR = "0x1002"
_GPU_CLASSES = ("0x03", "0x12")
_SWITCH_CLASS, _CPU_CLASS, _NIC_CLASS, _INFINIBAND_CLASS = "0x068000", "0x068001", "0x02", "0x0207"
_HARDWARE_INTERFACE = re.compile(r"eth|en|ib|mlx|efa|rdma|roce|hsn|cxi|bond")

_FULL_DUMP = "Run the job with NCCL_TOPO_DUMP_FILE=topo.xml and open that file, or paste `nvidia-smi topo -m`."


def has_xml(text: str) -> bool:
    return _OPENING.search(text) is not None


def read_xml(text: str) -> Survey:
    devices, root = _DeviceCollector(), _parse(text)
    for cpu in sorted(root.findall("cpu"), key=lambda cpu: _number(cpu, "numaid")):
        devices.add_cpu(cpu)
    if not devices.gpus:
        raise InputError(f"No element of this XML is marked as a GPU. {_FULL_DUMP}")
    ids = _gpu_ids(devices.gpus)
    gpus = sorted(zip(ids, devices.gpus, strict=True), key=lambda pair: pair[0])
    units = [*devices.units, *(structs.replace(gpu.unit, id=f"gpu{number}") for number, gpu in gpus)]
    ties = _ties({f"gpu{number}": gpu for number, gpu in gpus})
    is_dump = any(gpu.element is not None for gpu in devices.gpus)
    notes = ["A dump holds only the GPUs of the job that wrote it."] if is_dump else []
    if any(not tie.to for tie in ties):
        notes.append("Some links lead to a GPU outside the job, or name their own GPU, and are drawn as stubs.")
    if devices.skipped_interfaces:
        notes.append("Virtual network interfaces are left out.")
    lacks_gpudirect = any(_all_lack_gpudirect(root.findall(path)) for path in (".//gpu", ".//net"))
    origin = Origin.DUMP if is_dump else Origin.SKELETON
    likely = _likely_gpu(devices.gpus[0].element)
    likely, vendor = likely if is_amd(likely) == devices.has_amd else "", AMD if devices.has_amd else ""
    return Survey(
        origin, (*units,), ties, likely_gpu=likely, notes=(*notes,), vendor=vendor, gpudirect_rdma=not lacks_gpudirect
    )


def _all_lack_gpudirect(elements: list[Element]) -> bool:
    return {_number(element, "gdr") for element in elements} == {0}


def _parse(text: str) -> Element:
    """Only the `<system>` element is read, so whatever surrounds it, a DTD included, has no effect."""
    text = _COMMENT.sub("", text)
    opening = _OPENING.search(text)
    body, closing, _ = text[opening.start() if opening else len(text) :].partition("</system>")
    if not closing:
        raise InputError(f"The XML is cut off before </system>. {_FULL_DUMP}")
    depth = elements = 0
    try:
        for event, element in iterparse(StringIO(body + closing), ("start", "end"), forbid_dtd=True):
            depth += 1 if event == "start" else -1
            elements += event == "start"
            if depth > MAX_DEPTH or elements > MAX_ELEMENTS:
                limits = f"{MAX_ELEMENTS:,} elements, nested {MAX_DEPTH} deep"
                raise InputError(f"This XML passes the limit of {limits}. {_FULL_DUMP}")
            root: Element = element
    except ParseError as error:
        raise InputError(f"The XML is damaged ({error}, counted from <system>). {_FULL_DUMP}") from None
    return root


@dataclass(frozen=True)
class _Gpu:
    unit: Unit
    cpu: Unit
    bus_id: str
    element: Element | None  # a skeleton has none


@dataclass
class _DeviceCollector:
    """Collects the devices of the tree. GPUs are kept apart, as their numbers are settled last."""

    units: list[Unit] = field(default_factory=list)
    gpus: list[_Gpu] = field(default_factory=list)
    skipped_interfaces: bool = False
    has_amd: bool = False
    _counts: Counter[str] = field(default_factory=Counter)
    _hosts: dict[str, int] = field(default_factory=dict)
    _interfaces: set[tuple[int, str]] = field(default_factory=set)

    def add_cpu(self, element: Element) -> None:
        host = self._hosts.setdefault(element.get("host_hash", ""), len(self._hosts))
        cpu = Unit(self._new_id("cpu"), Kind.CPU, model=_cpu_model(element), host=host)
        self.units.append(cpu)
        for pci in element.findall("pci"):
            self._add_pci(pci, cpu.id, cpu)
        for net in element.findall("nic/net"):  # not on a PCI bus, and repeated under every CPU
            name = net.get("name", "")
            if not _HARDWARE_INTERFACE.match(name):
                self.skipped_interfaces = True
            elif (host, name) not in self._interfaces:
                self._interfaces.add((host, name))
                self._add_nic(Unit("", Kind.NIC, cpu.id), [net], "")

    def _add_pci(self, pci: Element, parent: str, cpu: Unit) -> None:
        speed = re.match(r"\d{1,3}(?:\.\d)?", pci.get("link_speed", "").strip())
        lanes = _number(pci, "link_width")
        unit = Unit(
            "",
            Kind.PCIE_SWITCH,
            parent,
            pcie_generation=_GENERATIONS.get(float(speed[0]), 0) if speed else 0,
            pcie_lanes=lanes if lanes in _PCIE_WIDTHS else 0,
        )
        pci_class, gpu = pci.get("class", "").lower(), pci.find("gpu")
        if gpu is not None or pci_class.startswith(_GPU_CLASSES):
            self._new_id("gpu")
            unit = structs.replace(unit, kind=Kind.GPU, model=_gpu_model(pci))
            self.has_amd |= _is_amd(pci)
            self.gpus.append(_Gpu(unit, cpu, pci.get("busid", "").lower(), gpu))
        elif pci.find("nic") is not None or pci_class.startswith(_NIC_CLASS):
            self._add_nic(structs.replace(unit, kind=Kind.NIC), pci.findall("nic/net"), pci_class)
        elif pci.find("pci") is not None:
            self.units.append(switch := structs.replace(unit, id=self._new_id("pcie")))
            for child in pci.findall("pci"):
                self._add_pci(child, switch.id, cpu)

    def _add_nic(self, unit: Unit, nets: list[Element], pci_class: str) -> None:
        """Add one device for a card, counting only its fastest ports."""
        speeds_mbit_per_s = [max(0, _number(net, "speed")) for net in nets]
        fastest = max(speeds_mbit_per_s, default=0)
        name = nets[0].get("name", "") if nets else ""
        self.units.append(
            structs.replace(
                unit,
                id=self._new_id("nic"),
                label=name if re.fullmatch(r"[a-zA-Z]\w{1,14}", name, re.ASCII) else "",
                network_ports=min(speeds_mbit_per_s.count(fastest), MAX_PARALLEL_LINKS),
                network_bytes_per_s=fastest * 1e6 / 8,
                infiniband=pci_class.startswith(_INFINIBAND_CLASS),
            )
        )

    def _new_id(self, prefix: str) -> str:
        self._counts[prefix] += 1
        if self._counts.total() > MAX_SURVEYED_DEVICES:
            raise InputError(f"This XML passes the limit of {MAX_SURVEYED_DEVICES:,} devices. {_FULL_DUMP}")
        return f"{prefix}{self._counts[prefix] - 1}"


def _number(element: Element | None, attribute: str) -> int:
    """-1 where the attribute is absent or unreadable."""
    text = "" if element is None else element.get(attribute, "").strip()
    return int(text) if re.fullmatch(r"[0-9]{1,9}", text) else -1


def _gpu_ids(gpus: list[_Gpu]) -> list[int]:
    """The numbers that nvidia-smi gives: `dev`, or else the order of the bus ids, host by host."""
    numbers = [_number(gpu.element, "dev") for gpu in gpus]
    if len(set(numbers)) == len(numbers) and min(numbers) >= 0:
        return numbers
    order = sorted(range(len(gpus)), key=lambda index: (gpus[index].cpu.host, gpus[index].bus_id))
    return [order.index(index) for index in range(len(gpus))]


def _ties(gpus: dict[str, _Gpu]) -> tuple[Tie, ...]:
    by_bus = {(gpu.cpu.host, gpu.bus_id): name for name, gpu in gpus.items()}
    links = [(name, *link) for name, gpu in gpus.items() for link in _links(gpu)]
    targets = {target for _, target, target_class, _ in links if target_class == _SWITCH_CLASS}
    # A VM hides its switches behind an id of all f's, and a sandbox names each peer with the switch's class.
    switches_are_hidden = len({gpu.cpu.host for gpu in gpus.values()}) > 1 or any(
        set(target.removesuffix(".0")) <= set("f:.") or target in {gpu.bus_id for gpu in gpus.values()}
        for target in targets
    )
    switches = {target: f"nvswitch{number}" for number, target in enumerate(sorted(targets))}
    counts: Counter[tuple[str, str]] = Counter()
    for name, target, target_class, count in links:
        peer = by_bus.get((gpus[name].cpu.host, target), "")
        if target_class == _SWITCH_CLASS:
            key = (name, UNNAMED_SWITCH if switches_are_hidden else switches[target])
            counts[key] = max(counts[key], count) if peer else counts[key] + count
        elif target_class == _CPU_CLASS:
            counts[name, gpus[name].cpu.id] += count
        else:
            counts[name, "" if peer == name else peer] += count
    if max(counts.values(), default=0) > MAX_PARALLEL_LINKS:
        raise InputError(f"A GPU in this XML passes the limit of {MAX_PARALLEL_LINKS} links. {_FULL_DUMP}")
    # A link between two GPUs is listed from both ends.
    return tuple(
        Tie(a, b, max(count, counts[b, a])) for (a, b), count in counts.items() if not (counts[b, a] and b < a)
    )


def _links(gpu: _Gpu) -> Iterator[tuple[str, str, int]]:
    for link in () if gpu.element is None else gpu.element:
        if link.tag in ("nvlink", "xgmi"):
            if (count := _number(link, "count")) < 0:
                raise InputError(f"An <{link.tag}> in this XML has no readable count. {_FULL_DUMP}")
            if count:
                yield link.get("target", "").lower(), link.get("tclass", "").lower(), count


def _cpu_model(cpu: Element) -> str:
    """A catalog id; or a family, such as `xeon`, if the model is unknown."""
    if cpu.get("arch", "").startswith("ppc"):
        return "power"
    if cpu.get("vendor") == "GenuineIntel":
        return lookups().intel_cpus.get(cpu.get("modelid", ""), "xeon")
    return "epyc" if cpu.get("vendor") == "AuthenticAMD" else ""


def _is_amd(pci: Element) -> bool:
    return pci.get("vendor") == _AMD_VENDOR or pci.find("gpu[@gcn]") is not None or pci.find("gpu/xgmi") is not None


def _gpu_model(pci: Element) -> str:
    """A PCI id that the catalog lacks names a GPU that it lacks, which must not pass for a similar one."""
    device = pci.get("device", "").lower()
    if not re.fullmatch(r"0x[0-9a-f]{4}", device):
        return ""
    return model_from_pci_id(device) or f"{AMD if _is_amd(pci) else 'NVIDIA'} GPU {device}"


def _likely_gpu(gpu: Element | None) -> str:
    if gpu is None:
        return ""
    return model_from_capability(gpu.get("gcn") or gpu.get("sm", ""), has_c2c=gpu.find("c2c") is not None)
