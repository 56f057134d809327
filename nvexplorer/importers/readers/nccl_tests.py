"""Reads the output of nccl-tests and rccl-tests, as a log or as JSON."""

import re
from collections.abc import Iterable, Iterator

from nvexplorer.document.runs import Run, RunRow
from nvexplorer.importers.readers.nccl_settings import settings_in
from nvexplorer.importers.readers.nccl_tests_json import read_json
from nvexplorer.importers.readers.run_notes import HOW_TO_RUN, REDUCTIONS, Columns, Listed, RunNotes
from nvexplorer.importers.readers.tidying import MAX_LINE_CHARACTERS
from nvexplorer.support.errors import InputError
from nvexplorer.support.progress import report
from nvexplorer.support.units import GB

_NUMBER = r"\d{1,15}(?:\.\d{1,9})?(?:e[+-]?\d{1,2})?"
_TYPE = r"u?int\d{0,2}|half|b?float\d{0,2}|double|char|f8e\dm\d|b?fp?8\w{0,6}"
_ROW = re.compile(rf"(?<![\w.])(\d{{1,18}})[ |]+(\d{{1,18}})[ |]+({_TYPE})(?![a-z0-9])", re.ASCII)
_FIELD = re.compile(rf"[ |*]*(?:\[[\w,]{{1,16}}\]:?[ |*]*)?(-1|{_NUMBER}|N/A|none|{'|'.join(REDUCTIONS)})", re.ASCII)
_REST_OF_ROW = re.compile(rf"(?<![^\s:]){_NUMBER} +{_NUMBER} +{_NUMBER}(?: |$)", re.ASCII)
_RANK = re.compile(
    r"Rank +(\d{1,6}) +(?:Group +(\d{1,6}) +)?(?:Pid +(\S{1,32}) +|uses +)?(?:on +(?:(\S{1,256}) +)?)?"
    r"device +(\d{1,4}) +\[[^\]]{0,32}\] *(.*)"
)
_THREADS = re.compile(r"nThread +(\d{1,4}) +nGpus +(\d{1,4})")
_LAUNCHER = re.compile(r"\b(?:mpirun|mpiexec|srun)\b")
_PROCESSES = re.compile(r" (?:--?np|-n|--ntasks|-N|--nodes)[ =]*(\d{1,6})\b")
_UNSET = re.compile(r"\bunset +(.*)")
_WRONG_COUNT = re.compile(r"[1-9]\d*|[1-9](?:\.\d+)?e\+\d+")
_TEARDOWN = re.compile(r"Destroy|Abort")
_EVIDENCE = re.compile(r"algbw[ |]+busbw|\"bus_bw\"|nThread +\d+ +nGpus")
_MAX_EXPORTED = 200
_LINES_PER_REPORT = 50_000
_MAX_FIELDS = 18  # after the data type: reduction, root, and two sets of timings with their per-iteration figures


def has_runs(text: str) -> bool:
    return _EVIDENCE.search(text) is not None


def read_runs(text: str) -> tuple[Run, ...]:
    tables = read_json(text) if '"bus_bw"' in text else _read_log(text)
    runs = tuple(table.run() for table in _joined(table for table in tables if table.rows))
    if not runs and has_runs(text):
        raise InputError(f"This test has no results: it failed, or the log is cut off. {HOW_TO_RUN}")
    if not runs:
        raise InputError(f"This text holds no table of nccl-tests results. {HOW_TO_RUN}")
    return runs


def _joined(tables: Iterable[RunNotes]) -> Iterator[RunNotes]:
    """Launches of one size each, alike in all else, are one sweep."""
    sweep, sizes = None, set[int]()
    for table in tables:
        own = {row.size_bytes for row in table.rows}
        if sweep and sizes and len(own) == 1 and sizes.isdisjoint(own) and sweep.is_continued_by(table):
            sweep.extend(table)
            sizes |= own
            continue
        if sweep:
            yield sweep
        sweep, sizes = table, own if len(own) == 1 else set()
    if sweep:
        yield sweep


def _read_log(text: str) -> Iterator[RunNotes]:
    notes = RunNotes()
    unfinished = ""  # a row that another process interrupted
    end = 0  # of the table, in `notes.lines`; what follows belongs to the next run, if there is one
    lines = text.split("\n")
    for number, whole_line in enumerate(lines):
        if number % _LINES_PER_REPORT == 0:
            report("Reading the log", number / len(lines))
        line = " ".join(whole_line[:MAX_LINE_CHARACTERS].split())
        is_debug = "NCCL " in line
        if unfinished and not is_debug and not _ROW.search(line) and (rest := _REST_OF_ROW.search(line)):
            line = f"{unfinished} {line[rest.start() :]}"
        row = _ROW.search(line)
        if not (row or is_debug) and notes.rows and _starts_run(line):
            following, notes.lines = notes.lines[end:], notes.lines[:end]
            yield _ended(notes)
            notes, unfinished, end = RunNotes(exported=notes.exported, lines=following), "", 0
        if (is_debug and not _TEARDOWN.search(line)) or not (row or is_debug):
            notes.lines.append(line)
        if row:
            unfinished = _add_row(notes, row, is_last_line=number == len(lines) - 1)
        elif not is_debug:
            _note(notes, line)
        if row or "Out of bounds" in line:
            end = len(notes.lines)
    yield _ended(notes)


def _starts_run(line: str) -> bool:
    is_program = "_perf" in line and "concluded" not in line
    is_heading = "nThread" in line or "algbw" in line or "Using devices" in line
    return is_program or is_heading or "mpirun" in line or "srun " in line


def _ended(notes: RunNotes) -> RunNotes:
    """What is exported holds for later runs too, unlike a setting on one command."""
    exported = dict(notes.exported)
    for line in notes.lines:
        if "export " in line and len(exported) < _MAX_EXPORTED:
            exported |= settings_in(line)
        elif "unset " in line and (match := _UNSET.search(line)):
            exported = {name: value for name, value in exported.items() if name not in match[1].split()}
    notes.exported = exported
    return notes


def _note(notes: RunNotes, line: str) -> None:
    if "_perf" in line and "concluded" not in line:
        notes.note_program(line)
    if launcher := _LAUNCHER.search(line):
        options = line[launcher.end() :].partition("_perf")[0]  # the test has an -n of its own
        notes.launched = max(map(int, _PROCESSES.findall(options)), default=notes.launched)
    if "algbw" in line:
        notes.header = line.replace("|", " ").split()
    elif "FAILED" in line and "Out of bounds" in line:
        notes.has_wrong_results = True
    elif match := _THREADS.search(line):
        notes.threads, notes.gpus_per_thread = int(match[1]), int(match[2])
    elif match := _RANK.search(line):
        listed = Listed(int(match[1]), match[4] or "", int(match[5]), match[3] or "")
        notes.note_device(listed, int(match[2] or 0), match[6])
    elif "..." in line and notes.devices and not (notes.header or notes.rows):
        notes.rank_list_is_cut = True


def _add_row(notes: RunNotes, row: re.Match[str], is_last_line: bool) -> str:
    """Add a row to the notes. If another process cut it off before its timings, return the part so far."""
    fields: list[str] = []
    rest, position = row.string[row.end() :], 0
    if len(tag := row.string[: row.start()].strip()) > 1 and tag.endswith((":", "]")):
        rest = rest.replace(tag, " ")  # a launcher tags each write, and a row takes three
    while len(fields) < _MAX_FIELDS and (match := _FIELD.match(rest, position)):
        fields.append(match[1])
        position = match.end()
    so_far = " ".join((row[0], *fields))
    reduction = fields.pop(0) if fields and fields[0].isalpha() else ""
    if notes.header:
        has_root = "root" in notes.header and bool(fields) and fields[0].lstrip("-").isdigit()
    else:  # a root has no decimal point, and a bandwidth always has one
        has_root = fields[:1] == ["-1"] or (len(fields) > 3 and fields[0].isdigit() and "." in fields[3])
    root = int(fields.pop(0)) if has_root else None
    if len(fields) < 3 or not all(figure[0].isdigit() for figure in fields[:3]):
        return so_far
    if is_last_line and len(fields) == 3 and not re.search(r"\.\d\d$", fields[2]):
        return ""  # the text was cut inside the figure

    size_bytes, (time_us, algbw, busbw) = int(row[1]), map(float, fields[:3])
    # The oldest layout gives milliseconds, and `-C 1` the CPU's time; the bandwidth is right in both.
    if "res" in notes.header or "cputime" in notes.header:
        time_us = size_bytes / algbw / 1e3 if algbw else 0
    # The fields are time, algbw, busbw and the count of wrong results: out of place, then in place.
    checks = fields[3 :: 8 if "i_min" in notes.header else 4][:2]
    unchecked = None if len(checks) < 2 or checks[0] == "N/A" else checks[1] == "N/A"
    # Older tests print the largest error there. A figure that other output is glued to is not believed.
    if ("#wrong" in notes.header or not notes.header) and "NCCL " not in rest and rest[position : position + 1] in " |":
        notes.has_wrong_results |= any(map(_WRONG_COUNT.fullmatch, checks))
    columns = Columns(int(row[2]), row[3], reduction, root, unchecked)
    notes.add_row(RunRow(size_bytes, time_us * 1e-6, algbw * GB, busbw * GB), columns)
    return ""
