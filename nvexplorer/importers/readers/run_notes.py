"""Collects what a log says about one table of results, and makes a run of it.

Logs often omit the collective or the ranks. They are then inferred from the columns, and from the ratio of bus to
algorithm bandwidth.
"""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from nvexplorer.document.measurements import NcclReport
from nvexplorer.document.runs import Run, RunRow
from nvexplorer.document.survey import is_amd
from nvexplorer.importers.readers.gpu_models import model_from_name
from nvexplorer.importers.readers.nccl_settings import settings_in, visible_gpus
from nvexplorer.importers.readers.run_conditions import conditions_of, report_in
from nvexplorer.support.caching import cached_property
from nvexplorer.support.units import GB

HOW_TO_RUN = "Give the whole output of an NCCL test, such as `all_reduce_perf -b 8 -e 8G -f 2 -g 8`."
REDUCTIONS = ("sum", "prod", "min", "max", "avg", "mulsum")
_PROGRAM = re.compile(
    r"(?<![a-z])(all_reduce|all_gather|reduce_scatter|alltoallv?|broadcast|reduce|gather|scatter|sendrecv|hypercube)_perf"
)
RANKS_IN_INFO = re.compile(r" n[rR]anks (\d{1,6}) ")
_MAX_NAME_CHARACTERS = 100
_LARGEST_BYTES_PER_S, _LONGEST_S = 1e24, 1e9
_IN_PIECES = ("all_gather", "reduce_scatter", "alltoall", "gather", "scatter")
_NAMED_BYTES = {"half": 2, "float": 4, "double": 8, "int": 4, "char": 1}
_ROUNDING_BYTES_PER_S = 0.005 * GB  # bandwidths are printed to two decimals
_VAGUE_RATIO = 1.2  # if rounding allows a ratio this high, the bandwidths are too small to tell the collective


@dataclass(frozen=True, slots=True)
class Columns:
    """What a row holds besides its timings.

    `in_place_unchecked` is True if results were checked out of place but are N/A in place.
    """

    count: int
    data_type: str
    reduction: str
    root: int | None
    in_place_unchecked: bool | None  # None if neither was checked


class Listed(NamedTuple):
    """One line of the test's list of devices."""

    rank: int
    host: str
    gpu: int
    process: str = ""


@dataclass
class RunNotes:
    rows: list[RunRow] = field(default_factory=list)
    columns: Columns | None = None  # of the largest row
    largest_bytes: int = 0
    header: list[str] = field(default_factory=list)
    program: str | None = None
    devices: list[Listed] = field(default_factory=list)
    rank_list_is_cut: bool = False
    gpu_name: str = ""
    lines: list[str] = field(default_factory=list)  # all but the rows
    exported: dict[str, str] = field(default_factory=dict)  # settings of the shell
    threads: int = 1
    gpus_per_thread: int = 1
    launched: int = 0  # at least so many processes, by the launcher's command line
    is_split: bool = False
    has_wrong_results: bool = False

    @property
    def process_gpus(self) -> int:
        return self.threads * self.gpus_per_thread

    def add_row(self, row: RunRow, columns: Columns) -> None:
        rates = (row.algbw_bytes_per_s, row.busbw_bytes_per_s)
        if row.size_bytes and 1e-9 <= row.time_s < _LONGEST_S and all(0 <= r < _LARGEST_BYTES_PER_S for r in rates):
            self.rows.append(row)
            if row.size_bytes >= self.largest_bytes:
                self.largest_bytes, self.columns = row.size_bytes, columns

    def note_program(self, text: str) -> None:
        if len(names := set(_PROGRAM.findall(text))) == 1:
            self.program = names.pop()

    def note_device(self, listed: Listed, group: int, name: str) -> None:
        self.devices.append(listed)
        self.is_split |= group > 0
        self.gpu_name = " ".join(name.split())[:_MAX_NAME_CHARACTERS]
        self.rank_list_is_cut = False

    def is_continued_by(self, other: "RunNotes") -> bool:
        """A loop's command line is shown only once, so a later launch may state less than the first."""

        def shape(notes: RunNotes) -> object:
            assert notes.columns
            places = [(each.rank, each.gpu) for each in notes.devices]
            return places, notes.gpu_name, notes.columns.data_type, notes.columns.reduction, notes.columns.root

        if other.program not in (None, self.program) or shape(other) != shape(self):
            return False
        return settings_in("\n".join(other.lines)).items() <= self._settings.items()

    @cached_property
    def _settings(self) -> dict[str, str]:
        return settings_in("\n".join(self.lines))

    def extend(self, other: "RunNotes") -> None:
        assert other.columns
        for row in other.rows:
            self.add_row(row, other.columns)
        self.has_wrong_results |= other.has_wrong_results

    def run(self) -> Run:
        text = "\n".join(self.lines)
        report, devices = report_in(text), self._one_job()
        logged = int(match[1]) if (match := RANKS_IN_INFO.search(text)) else 0
        listed = 0 if self.rank_list_is_cut else max(devices, default=-1) + 1
        collective = self.program or self._collective(listed or logged)
        ranks = self._ranks(collective, listed, logged)
        settings = self.exported | report.settings
        hosts = _hosts(devices, report, settings) if ranks == len(devices) == listed else ()
        if not hosts and ranks == len(report.places) == logged:
            hosts = _grouped(report.places)
        model = model_from_name(self.gpu_name)
        return Run(
            collective,
            ranks,
            tuple(self.rows),
            model,
            hosts,
            conditions_of(report, self.exported, len(hosts) > 1 or report.hosts > 1),
            report.is_rccl or is_amd(model or self.gpu_name) or "rccl-tests" in text,
            self.gpus_per_thread > 1,
            self.is_split,
            self.has_wrong_results,
            self._lone_copies(listed),
        )

    def _one_job(self) -> dict[int, Listed]:
        """Each rank's place. Of hosts that each list a rank 0, the last stands for all."""
        hosts = [each.host for each in self.devices if each.rank == 0]
        chosen = {each.rank: each for each in self.devices}
        return chosen | {each.rank: each for each in self.devices if len(hosts) > 1 and each.host == hosts[-1]}

    def _lone_copies(self, listed: int) -> int:
        """A test built without MPI, or started by the wrong launcher, makes every process rank 0."""
        firsts = {(each.host, each.process) for each in self.devices if each.rank == 0}
        repeats = min(Counter(row.size_bytes for row in self.rows).values())
        # On one host, a second rank 0 may only be a second try.
        if len({host for host, _ in firsts}) > 1 or 1 < len(firsts) <= repeats:
            return len(firsts)
        return self.launched if self.launched > 1 and listed == self.process_gpus and not self.is_split else 0

    @property
    def _ratio(self) -> tuple[float, float]:
        """The least and the most that bus over algorithm bandwidth can be, given the rounding."""
        row = max(self.rows, key=lambda row: row.algbw_bytes_per_s)
        bus, algorithm = row.busbw_bytes_per_s, row.algbw_bytes_per_s
        rounding = _ROUNDING_BYTES_PER_S * (1 if max(bus, algorithm) < 1000 * GB else 10)  # then only one decimal
        return (bus - rounding) / (algorithm + rounding), (bus + rounding) / max(1, algorithm - rounding)

    @property
    def _pieces(self) -> int:
        """A row's size divided by its count in bytes. For an all-gather and its like, this is the number of ranks."""
        assert self.columns
        bits = re.search(r"\d{1,2}", self.columns.data_type)
        element_bytes = int(bits[0]) // 8 if bits else _NAMED_BYTES.get(self.columns.data_type, 4)
        return round(self.largest_bytes / max(1, self.columns.count * element_bytes))

    def _collective(self, ranks: int | None) -> str | None:
        assert self.columns
        low, high = self._ratio
        reduces, unchecked = self.columns.reduction in REDUCTIONS, self.columns.in_place_unchecked
        if self.columns.root is not None and self.columns.root >= 0:
            if self._pieces > 1:
                return None  # gather and scatter look alike
            return "reduce" if reduces else "broadcast"
        if self._pieces > 1:
            if reduces:
                return "reduce_scatter"
            if self.header and "redop" not in self.header:
                return "all_gather"
            return None if unchecked is None or high >= 1 else "alltoall" if unchecked else "all_gather"
        if low > 1 or (reduces and ranks == 1):
            return "all_reduce"
        if not low <= 1 <= high or high > _VAGUE_RATIO:
            return None
        # Between two ranks an all-reduce has a ratio of 1 as well, but it checks its in-place results.
        if unchecked or not reduces or (ranks or 0) > 2:
            return "sendrecv"
        return None if unchecked is None else "all_reduce"

    def _ranks(self, collective: str | None, listed: int, logged: int) -> int | None:
        """The number of ranks. The list of devices may be cut off, so sizes and bandwidths outrank it."""
        if collective in (*_IN_PIECES, None) and self._pieces > 1:
            return self._pieces
        stated = [count for count in (listed, logged) if count]
        if collective != "all_reduce":
            return stated[0] if stated else self.gpus_per_thread if self.gpus_per_thread > 1 else None
        low, high = self._ratio  # which is 2(n - 1) / n
        fewest, most = (2 / (2 - ratio) if ratio < 2 else float("inf") for ratio in (low, high))
        if fitting := [count for count in stated if fewest - 0.01 <= count <= most + 0.01]:
            return fitting[0]
        return max(1, round((fewest + most) / 2)) if most - fewest < 1 else None


def _hosts(devices: dict[int, Listed], report: NcclReport, settings: dict[str, str]) -> tuple[tuple[int, ...], ...]:
    """The test numbers only the GPUs that it was shown. NCCL's log, or the setting, gives the machine's numbers."""
    listed = [devices[rank] for rank in sorted(devices)]
    if len(report.places) == len(listed) and all(each.host for each in listed):
        return _grouped((each.host, gpu) for each, (_, gpu) in zip(listed, report.places, strict=True))
    visible = visible_gpus(settings)
    is_renumbered = all(each.gpu < len(visible) for each in listed)
    return _grouped((each.host, visible[each.gpu] if is_renumbered else each.gpu) for each in listed)


def _grouped(places: Iterable[tuple[object, int]]) -> tuple[tuple[int, ...], ...]:
    hosts: dict[object, list[int]] = {}
    for host, gpu in places:
        hosts.setdefault(host, []).append(gpu)
    return tuple(map(tuple, hosts.values()))
