"""The table of everything that can be opened or pasted. Formats are recognised here and nowhere else.

To add one, write a module in `readers/` with a test ("is this mine?") and a reader, and give it a row in `READERS`.
The row's class says what the format holds. A format that holds two things, such as wiring and runs, has two rows.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TypeVar

from nvexplorer.document.files.reading import parse_document
from nvexplorer.document.measurements import Measurements
from nvexplorer.document.model import Document
from nvexplorer.document.runs import Run
from nvexplorer.document.survey import Origin, Survey
from nvexplorer.importers.readers import (
    amd_topology,
    copy_matrices,
    nccl_graph,
    nccl_log,
    nccl_tests,
    nccl_xml,
    nvlink_far_ends,
    nvlink_status,
    nvx,
    pictures,
    smi_topo,
    smi_topo_text,
)
from nvexplorer.importers.readers.tidying import tidy
from nvexplorer.support.caching import cached_property
from nvexplorer.support.errors import InputError


@dataclass(frozen=True)
class DocumentReader:
    """Reads a whole document from raw bytes. No other reader sees an input that one of these recognises."""

    is_mine: Callable[[bytes], bool]
    read: Callable[[bytes], Document]


@dataclass(frozen=True)
class WiringReader:
    """Reads how a machine's devices are linked. A text may hold several accounts of that."""

    is_mine: Callable[[str], bool]
    read: Callable[[str], Survey | list[Survey]]


@dataclass(frozen=True)
class MeasurementReader:
    """Reads what was measured on a machine or reported by NCCL, and the little that this tells of the machine."""

    is_mine: Callable[[str], bool]
    read: Callable[[str], tuple[Survey, Measurements]]


@dataclass(frozen=True)
class ListingReader:
    """Reads GPU models and port states. They complete a wiring, or make a machine whose wiring is unknown."""

    is_mine: Callable[[str], bool]
    read: Callable[[str], Survey]


@dataclass(frozen=True)
class RunsReader:
    """Reads measured runs."""

    is_mine: Callable[[str], bool]
    read: Callable[[str], tuple[Run, ...]]


@dataclass(frozen=True)
class LookAlike:
    """Text that is often given in place of a machine. It is refused with `advice`."""

    is_mine: Callable[[str], bool]
    advice: str


TextRow = TypeVar("TextRow", WiringReader, MeasurementReader, ListingReader, RunsReader, LookAlike)


def _look_alike(pattern: str, advice: str) -> LookAlike:
    return LookAlike(lambda text: re.search(pattern, text) is not None, advice)


_MATRIX = "Paste the output of `nvidia-smi topo -m`."
_DUMP = "Run the job with NCCL_TOPO_DUMP_FILE=topo.xml and open that file."
_NCCL_TESTS = RunsReader(nccl_tests.has_runs, nccl_tests.read_runs)

# Among rows of one class, the earlier is tried first.
READERS: tuple[DocumentReader | WiringReader | MeasurementReader | ListingReader | RunsReader | LookAlike, ...] = (
    DocumentReader(pictures.is_picture, pictures.read_picture),
    DocumentReader(nvx.is_document, parse_document),
    WiringReader(nccl_xml.has_xml, nccl_xml.read_xml),
    WiringReader(smi_topo_text.has_matrix, smi_topo.read_matrices),
    WiringReader(nvlink_far_ends.has_far_ends, nvlink_far_ends.read_far_ends),
    WiringReader(amd_topology.has_topology, amd_topology.read_topology),
    MeasurementReader(nccl_graph.has_graph, nccl_graph.read_graph),
    MeasurementReader(nccl_log.has_log, nccl_log.read_log),
    MeasurementReader(copy_matrices.has_matrices, copy_matrices.read_matrices),
    ListingReader(nvlink_status.has_listing, nvlink_status.read_listing),
    _NCCL_TESTS,
    LookAlike(
        nccl_tests.has_runs,
        f"This is nccl-tests output, for `nvexplorer check`. It does not show the wiring. {_MATRIX}",
    ),
    _look_alike(r"<(?:cpu|pci|gpu) \w+=", f"The XML is cut off: it has no <system> element. {_DUMP}"),
    _look_alike(
        r"ROCm System Management|XGMI +XGMI", f"This has no table of link types. Paste `rocm-smi --showtopo`. {_DUMP}"
    ),
    _look_alike(
        r"Link +\d+[:,]", "This lists NVLink counters or capabilities, not speeds. Paste `nvidia-smi nvlink -s`."
    ),
    _look_alike(
        r"\bGPU\d+ *GPU\d", f"The matrix is cut off after its header, or has no link types in its cells. {_MATRIX}"
    ),
    _look_alike(
        r"\bNV\d{1,2}\.? +(?:NV\d|X\b)", f"This matrix has no GPU0, GPU1, ... labels; was it typed by hand? {_MATRIX}"
    ),
    _look_alike(
        r"NVIDIA-SMI has failed|Failed to initialize NVML", f"nvidia-smi failed there: repair the driver. {_MATRIX}"
    ),
    _look_alike(r"NVIDIA-SMI|GPU \d+: ", f"This names GPUs but not how they are linked. {_MATRIX}"),
    _look_alike(r"NCCL INFO", f"This NCCL debug log ends before it names any rank or ring. {_DUMP}"),
)


@dataclass(frozen=True, eq=False)
class Input:
    """The bytes of a file or a paste, and what the readers find in them. One text may hold several formats."""

    data: bytes

    @cached_property
    def text(self) -> str:
        return tidy(self.data)

    @cached_property
    def document_reader(self) -> DocumentReader | None:
        return next((row for row in READERS if isinstance(row, DocumentReader) and row.is_mine(self.data)), None)

    @cached_property
    def wiring_readers(self) -> list[WiringReader]:
        return list(self._recognised_by(WiringReader))

    @cached_property
    def measurement_readers(self) -> list[MeasurementReader]:
        return list(self._recognised_by(MeasurementReader))

    @cached_property
    def listing_reader(self) -> ListingReader | None:
        return next(self._recognised_by(ListingReader), None)

    @cached_property
    def runs_reader(self) -> RunsReader | None:
        return next(self._recognised_by(RunsReader), None)

    def readings(self) -> tuple[list[tuple[Survey, Measurements]], list[InputError]]:
        """What each reader makes of the machine, and the errors of those that fail. If all fail, that is an error."""
        found: list[tuple[Survey, Measurements]] = []
        errors = []
        readers: list[WiringReader | ListingReader | MeasurementReader] = [*self.wiring_readers]
        readers += [*filter(None, [self.listing_reader]), *self.measurement_readers]
        for reader in readers:
            try:
                result = reader.read(self.text)
            except InputError as error:
                errors.append(error)
                continue
            for each in result if isinstance(result, list) else [result]:
                found.append(each if isinstance(each, tuple) else (each, Measurements()))
        if not found or (errors and self.wiring_readers and found[0][0].origin is Origin.LISTING):
            raise errors[0] if errors else self._refusal()
        return found, errors

    def runs(self) -> tuple[Run, ...]:
        """Rows of nccl-tests without their header are not recognised, but are read when runs are asked for."""
        return (self.runs_reader or _NCCL_TESTS).read(self.text)

    def _recognised_by(self, kind: type[TextRow]) -> Iterator[TextRow]:
        if self.document_reader is None:
            yield from (row for row in READERS if isinstance(row, kind) and row.is_mine(self.text))

    def _refusal(self) -> InputError:
        if not self.text.strip():
            return InputError("This input is empty. Give a .nvx document, or the output of `nvidia-smi topo -m`.")
        if look_alike := next(self._recognised_by(LookAlike), None):
            return InputError(look_alike.advice)
        return InputError(
            "This is not recognised as a .nvx document or a machine. "
            "Give the output of `nvidia-smi topo -m`, `nvidia-smi nvlink -s` or `rocm-smi --showtopo`, "
            "or NCCL's log or topology XML."
        )
