"""Turns the table of `nvidia-smi topo -m` into a survey: its NVLink cells, and the PCIe tree that it implies."""

import re
from collections.abc import Callable, Iterable
from itertools import combinations

from nvexplorer.document.survey import Origin, Survey, Tie, Unit
from nvexplorer.hardware.parts import Kind
from nvexplorer.importers.readers.gpu_models import memory_bytes_in, models_in
from nvexplorer.importers.readers.smi_topo_text import TopoTable, find_matrices

_ONE_SWITCH = {"PIX"}
_SWITCHES = {*_ONE_SWITCH, "PXB"}
_NUMA_NODE = {*_SWITCHES, "PHB", "NODE", "C2C"}
_GB200_LINKS = 18


def read_matrices(text: str) -> list[Survey]:
    matrices = find_matrices(text)
    return [_survey(text, matrix, is_alone=not matrices[1:]) for matrix in matrices]


def _survey(text: str, matrix: TopoTable, is_alone: bool) -> Survey:
    nics = sorted((label for label in matrix.labels if label not in matrix.gpus), key=_natural_key)
    ids = {gpu: f"gpu{int(gpu[3:])}" for gpu in matrix.gpus} | {nic: f"nic{number}" for number, nic in enumerate(nics)}
    units, parents = _tree(matrix)

    models = models_in(text)
    # A report often names only its first GPU.
    common = next(iter(models.values())) if len(set(models.values())) == 1 else ""
    memory_bytes = memory_bytes_in(text)
    units += [
        Unit(ids[gpu], Kind.GPU, parents[gpu], models.get(ids[gpu], common), memory_bytes=memory_bytes)
        for gpu in matrix.gpus
    ]
    legend = dict(re.findall(r"(NIC\d{1,3}) *: *([a-z][a-z0-9_]{1,30}\d)\b", matrix.following))
    units += [
        Unit(ids[nic], Kind.NIC, parents[nic], label=legend.get(nic, "" if "NIC" in nic else nic)) for nic in nics
    ]

    cells = ((a, b, matrix.cells[a, b]) for a, b in combinations(matrix.gpus, 2))
    ties = tuple(Tie(ids[a], ids[b], int(cell[2:])) for a, b, cell in cells if cell.startswith("NV"))
    notes = tuple(_notes(matrix, bool(ties))) if is_alone else ()
    origin = Origin.PCI_MATRIX if matrix.hides_nvlink else Origin.MATRIX
    return Survey(origin, tuple(units), ties, likely_gpu=_likely_gpu(matrix, ties), notes=notes)


def _tree(matrix: TopoTable) -> tuple[list[Unit], dict[str, str]]:
    """The NUMA nodes and PCIe switches, and the one that each label hangs from."""
    cpus: list[Unit] = []
    switches: list[Unit] = []
    parents: dict[str, str] = {}
    # Only POWER machines number their second socket 8.
    numa_ids = {numa for gpu in matrix.gpus for numa in matrix.affinities[gpu][1:2]}

    def add_switch(members: list[str]) -> None:
        # NICs that are close only to each other are the ports of one card.
        if members[1:] and not set(members).isdisjoint(matrix.gpus):
            switches.append(Unit(f"pcie{len(switches)}", Kind.PCIE_SWITCH, parents[members[0]]))
            parents.update(dict.fromkeys(members, switches[-1].id))

    for node in _numa_nodes(matrix):
        cpus.append(Unit(f"cpu{len(cpus)}", Kind.CPU, model="power" if numa_ids == {"0", "8"} else ""))
        parents.update(dict.fromkeys(node, cpus[-1].id))
        node.sort(key=matrix.labels.index)  # so that switches are numbered as their GPUs are
        for group in _components(node, lambda a, b: matrix.cells.get((a, b)) in _SWITCHES):
            add_switch(group)
            for subgroup in _components(group, lambda a, b: matrix.cells.get((a, b)) in _ONE_SWITCH):
                if subgroup != group:
                    add_switch(subgroup)
    return cpus + switches, parents


def _numa_nodes(matrix: TopoTable) -> list[list[str]]:
    """The labels in each NUMA node.

    An NV cell hides the PCIe path between two GPUs. So GPUs with the same CPU affinity share a node too, unless a SYS
    cell separates them.
    """
    nodes: list[list[str]] = []
    for group in _components(matrix.labels, lambda a, b: matrix.cells.get((a, b)) in _NUMA_NODE):
        for node in nodes:
            is_apart = any(matrix.cells.get((a, b)) == "SYS" for a in node for b in group)
            if group[0] in matrix.gpus and not is_apart and _affinity(matrix, node[0]) == _affinity(matrix, group[0]):
                node += group
                break
        else:
            nodes.append(group)
    if len({tuple(_affinity(matrix, node[0])) for node in nodes if node[0] in matrix.gpus}) > 1:
        nodes.sort(key=lambda node: (node[0] not in matrix.gpus, _natural_key(" ".join(_affinity(matrix, node[0])))))
    return nodes


def _affinity(matrix: TopoTable, label: str) -> list[str]:
    return matrix.affinities.get(label, [])[:1]


def _components(labels: Iterable[str], are_near: Callable[[str, str], bool]) -> list[list[str]]:
    remaining = list(labels)
    sets = []
    while remaining:
        members = [remaining.pop(0)]
        for member in members:
            members += [other for other in remaining if are_near(member, other)]
            remaining = [other for other in remaining if other not in members]
        sets.append(members)
    return sets


def _likely_gpu(matrix: TopoTable, ties: tuple[Tie, ...]) -> str:
    """A GPU whose memory is a NUMA node must be beside a Grace CPU. Otherwise the table gives no hint."""
    affinities = [matrix.affinities[gpu] for gpu in matrix.gpus]
    widest = max((tie.count for tie in ties), default=0)
    if all(len(figures) == 3 and figures[2].isdigit() for figures in affinities):
        # A GB200 tray has four GPUs on switches. A GH200 machine has fewer GPUs, or direct links.
        return "gb200" if widest == _GB200_LINKS and len(affinities) > 2 else "gh200"
    return ""


def _notes(matrix: TopoTable, has_nvlink: bool) -> Iterable[str]:
    if has_nvlink:
        yield "An NV cell hides the PCIe path of its pair, so PCIe switches are drawn only where other cells show them."
    elif matrix.gpus[1:] and not matrix.hides_nvlink and "NV#" not in matrix.following:
        yield "The matrix shows no NVLink. If it came from `nvidia-smi topo -mp`, which hides NVLink, use `topo -m`."
    if not matrix.is_only_one:
        yield "The text holds more than one matrix; this is the first whole one."


def _natural_key(text: str) -> list[str]:
    return [piece.zfill(6) for piece in re.findall(r"\d+|\D+", text)]
