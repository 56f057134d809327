"""Finds the table of `nvidia-smi topo -m` in pasted text.

Blanks, line ends and column positions seldom survive a paste, so the table is read as a stream of known words:
a header of labels, then each label again with as many cells as the header has labels.
"""

import re
from dataclasses import dataclass, replace
from itertools import combinations, islice

from nvexplorer.support.errors import InputError

MAX_MATRIX_DEVICES = 256
_MAX_CANDIDATES = 64  # tables tried in one text
_MAX_CELL_LINKS = 99
_HEADER_CHARACTERS = 4_096
_ROW_CHARACTERS = 4_096

_GAP = r"[\s|,;*`\"#>]{0,64}"
_CELL = r"NV\d{1,6}|PIX|PXB|PHB|NODE|SYS|SOC|C2C|X(?![a-zG])"
_LABEL = r"GPU\d{1,3}|NIC\d{1,3}|mlx\d_(?:bond_)?\d{1,3}"
_FIRST_ROW = re.compile(rf"(GPU\d{{1,3}}){_GAP}X(?![a-z]|GMI)")
_NEXT_CELL = re.compile(rf"{_GAP}({_CELL})")
_ANY_ROW = re.compile(rf"({_LABEL}){_GAP}(?:{_CELL})")
_OTHER_NIC = re.compile(r"[a-z][a-z0-9_]{1,30}\d")
_PEER_STATUS = re.compile(rf"{_GAP}(?:OK|CNS|GNS|TNS|NS|DR|U)\b")
_AFFINITIES = re.compile(r"(?<![\w/:.-])\d{1,4}(?:[-,]\d{1,4}){0,512}(?![\w/:.])|N/A")

_WHOLE_OUTPUT = "Paste the whole output of `nvidia-smi topo -m`, from the header to the legend."


@dataclass(frozen=True)
class TopoTable:
    """The table, as text.

    `cells` holds each pair in both orders. `affinities` holds the CPU and NUMA figures beside each row.
    """

    labels: tuple[str, ...]
    cells: dict[tuple[str, str], str]
    affinities: dict[str, list[str]]
    following: str  # the legends, if they were pasted
    is_only_one: bool
    hides_nvlink: bool = False  # it came from `topo -mp`

    @property
    def gpus(self) -> list[str]:
        return [label for label in self.labels if label.startswith("GPU")]


def has_matrix(text: str) -> bool:
    return _ANY_ROW.search(text) is not None


def find_matrices(text: str) -> list[TopoTable]:
    """The first whole table of `topo -m`, and that of `topo -mp`. If there is none, the first fault is explained."""
    errors = []
    found: dict[bool, TopoTable] = {}
    for first_row in islice(_FIRST_ROW.finditer(text), _MAX_CANDIDATES):
        start = first_row.start()
        before = text[max(0, start - _HEADER_CHARACTERS) : start]
        after = text[start : start + MAX_MATRIX_DEVICES * _ROW_CHARACTERS]
        # A terminal may have wrapped the rows in the middle of a word.
        for line_end in ("\n", ""):
            try:
                matrix = _read(before.replace("\n", line_end), after.replace("\n", line_end), first_row[1])
            except InputError as error:
                errors.append(error)
                continue
            hides_nvlink = _hides_nvlink(before, matrix)
            found.setdefault(hides_nvlink, replace(matrix, hides_nvlink=hides_nvlink))
            break
        if len(found) == 2:
            break
    if found:
        return [found[key] for key in sorted(found)]
    raise errors[0] if errors else InputError(f"The first rows of the matrix are missing. {_WHOLE_OUTPUT}")


def _read(before: str, table: str, first_gpu: str) -> TopoTable:
    if _PEER_STATUS.match(table, table.index("X") + 1):
        raise InputError(
            "This is the table of `nvidia-smi topo -p2p`, which says where peer access works but not how the GPUs "
            "are linked. Paste the output of `nvidia-smi topo -m`."
        )
    labels = _header(before, first_gpu) or _labels_from_rows(table, first_gpu)
    if len(labels) > MAX_MATRIX_DEVICES:
        raise InputError(f"The header names {len(labels)} devices; the limit is {MAX_MATRIX_DEVICES}. {_WHOLE_OUTPUT}")
    if len(set(labels)) < len(labels):
        raise InputError(f"The header names a device twice. {_WHOLE_OUTPUT}")

    rows: dict[str, list[str]] = {}
    affinities: dict[str, list[str]] = {}
    index = 0
    for label in labels:
        opening = re.compile(rf"{re.escape(label)}(?={_GAP}(?:{_CELL}))").search(table, index, index + _ROW_CHARACTERS)
        cells, end = _cells(table, opening.end()) if opening else ([], index)
        if opening and len(cells) == len(labels):
            rows[label], index = cells, end
            affinities[label] = _affinities(table, opening.start(), end)
        elif label.startswith("GPU"):  # rows of NICs are often deleted, and the GPUs' rows say enough without them
            raise _broken_row(label, len(cells), labels)
    following = table[index : index + 4 * _ROW_CHARACTERS]
    return TopoTable(tuple(labels), _pairs(labels, rows), affinities, following, not _has_another(table, index))


def _header(before: str, first_gpu: str) -> list[str]:
    """The header's labels, or none. The header starts where the first row's GPU was last named before the table."""
    mentions = list(re.finditer(rf"{first_gpu}(?!\d)", before))
    if not mentions:
        return []
    header, *affinity = re.split(r"CPU|NUMA", before[mentions[-1].start() :], maxsplit=1)
    labels = []
    for number, line in enumerate(header.split("\n")):
        for word in re.findall(rf"{_LABEL}|\w+?(?={_LABEL}|\b)", line, re.ASCII):
            if re.fullmatch(_LABEL, word) or (number == 0 and _OTHER_NIC.fullmatch(word)):
                labels.append(word)
    return labels if labels[1:] or affinity else []


def _labels_from_rows(table: str, first_gpu: str) -> list[str]:
    """The labels of a table that has no header.

    It is accepted only if no GPU can have been cut off: it is square, or a row of a NIC follows the GPUs.
    """
    columns = len(_cells(table, len(first_gpu))[0])
    labels = [row[1] for row in islice(_ANY_ROW.finditer(table), columns)]
    gpus = sum(label.startswith("GPU") for label in labels)
    if gpus == len(labels) < columns or columns < 2 or not gpus:
        raise InputError(
            f"The matrix has no header row, and ends in row {(labels or [first_gpu])[-1]}. {_WHOLE_OUTPUT}"
        )
    return labels + [f"NIC{number}" for number in range(len(labels) - gpus, columns - gpus)]


def _cells(table: str, index: int) -> tuple[list[str], int]:
    cells: list[str] = []
    while len(cells) <= MAX_MATRIX_DEVICES and (match := _NEXT_CELL.match(table, index)):
        if re.match(r" *=", table[match.end() : match.end() + 8]):  # a line of the legend
            break
        cells.append(match[1].replace("SOC", "SYS"))
        index = match.end()
    return cells, index


def _affinities(table: str, row_start: int, row_end: int) -> list[str]:
    rest = _ANY_ROW.split(table[row_end : row_end + _ROW_CHARACTERS].partition("\n")[0], maxsplit=1)[0]
    lead = table[max(0, row_start - 256) : row_start].rpartition("\n")[2]
    return _AFFINITIES.findall(rest) or (_AFFINITIES.findall(lead) if "|" in lead else [])


def _broken_row(label: str, cell_count: int, labels: list[str]) -> InputError:
    gpus = sum(name.startswith("GPU") for name in labels)
    if not cell_count:
        return InputError(
            f"The matrix is cut off: its header names {gpus} GPUs, but {label} has no row. {_WHOLE_OUTPUT}"
        )
    cause = "is cut off or damaged" if cell_count < len(labels) else "has lost part of its header"
    return InputError(
        f"The matrix {cause}: row {label} has {cell_count} cells for {len(labels)} devices. {_WHOLE_OUTPUT}"
    )


def _pairs(labels: list[str], rows: dict[str, list[str]]) -> dict[tuple[str, str], str]:
    cells = {(row, column): cell for row in rows for column, cell in zip(labels, rows[row], strict=True)}
    for (row, column), cell in cells.items():
        mirrored = cells.get((column, row), "")
        if column == labels[-1] and mirrored.startswith("NV") and cell.startswith(mirrored):
            cells[row, column] = mirrored  # the CPU affinity was glued to it: NV18 and 0-55 give NV180-55
    gpus = [label for label in labels if label.startswith("GPU")]
    for (row, column), cell in cells.items():
        is_link = cell.startswith("NV")
        if (cell == "X") != (row == column) or (
            is_link and not (row in gpus and 1 <= int(cell[2:]) <= _MAX_CELL_LINKS)
        ):
            raise InputError(f"Row {row} cannot have {cell} under {column}. {_WHOLE_OUTPUT}")
    for a, b in combinations(gpus, 2):
        if cells[a, b] != cells[b, a]:
            raise InputError(
                f"The matrix disagrees with itself: {a} to {b} is {cells[a, b]}, but {b} to {a} is {cells[b, a]}. "
                f"{_WHOLE_OUTPUT}"
            )
    return cells | {(column, row): cell for (row, column), cell in cells.items() if row in gpus or column not in rows}


def _hides_nvlink(before: str, matrix: TopoTable) -> bool:
    """Whether the table came from `topo -mp`, by the command above it or by a legend that ends without NV#."""
    commands = re.findall(r"topo +(-mp|--matrix_pci|-m|--matrix)\b", before)
    legend = re.search(r"PIX += [^\n#]{0,200}\s{1,64}NIC Legend", matrix.following)
    seems_pci_only = bool(legend) or (bool(commands) and commands[-1] in ("-mp", "--matrix_pci"))
    return seems_pci_only and not any(cell.startswith("NV") for cell in matrix.cells.values())


def _has_another(table: str, index: int) -> bool:
    return any(not _PEER_STATUS.match(table, match.end()) for match in _FIRST_ROW.finditer(table, index))
