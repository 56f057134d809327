"""Makes, changes and saves machines."""

from collections.abc import Iterable, Mapping
from os import PathLike, fspath
from pathlib import Path
from typing import Any, TypeAlias

from nvexplorer.cli.convert import write_machine
from nvexplorer.document import edits
from nvexplorer.document.files.reading import topology_from_rules
from nvexplorer.document.files.systems import systems
from nvexplorer.document.model import Document
from nvexplorer.engine.traffic import Traffic
from nvexplorer.hardware.topology import Topology
from nvexplorer.importers.sources import open_source
from nvexplorer.support.errors import InputError

Machine: TypeAlias = Topology | str | PathLike[str]


def system_ids() -> list[str]:
    """The built-in systems."""
    return [system.id for system in systems()]


def load(source: str | PathLike[str], gpu_model: str | None = None) -> Topology:
    """A built-in system by its id, or the machine in any file that the command line opens."""
    return open_source(fspath(source), gpu_model).topology


def build(rules: Mapping[str, Any]) -> Topology:
    """A machine from a dict with the keys of a `.nvx` file, such as `devices`, `links` and `groups`."""
    return topology_from_rules(rules)


def edit(
    machine: Machine, add: Mapping[str, Any] | None = None, remove: str | Iterable[str | tuple[str, str]] = ()
) -> Topology:
    """The machine less the devices, groups and links (as pairs of ends) in `remove`, and then with the rules `add`."""
    document = document_of(machine)
    topology, names, links = document.topology, list[str](), list[int]()
    for item in [remove] if isinstance(remove, str) else remove:
        if isinstance(item, str):
            if item not in topology.index and item not in topology.group_by_id:
                raise InputError(f"There is no device or group called {item!r} to remove.")
            names.append(item)
        elif between := [index for index, link in enumerate(topology.links) if {link.a, link.b} == set(item)]:
            links += between
        else:
            raise InputError(f"There is no link between {' and '.join(item)} to remove.")
    topology = edits.remove(Document(topology=topology), names, links).topology
    return topology_from_rules(add, topology) if add else topology


def save(machine: Machine, path: str | PathLike[str], traffic: Traffic | None = None, title: str = "") -> None:
    """Write a `.nvx` document, which the window opens, or a `.graphml` file."""
    write_machine(document_of(machine, traffic, title), Path(path))


def document_of(
    machine: Machine, traffic: Traffic | None = None, title: str = "", gpu_model: str | None = None
) -> Document:
    """An id or a file keeps its title, layout and traffic. A bare topology is named after its GPUs."""
    if isinstance(machine, Topology):
        document = Document(machine.gpu_summary or Document.title, machine)
    else:
        document = open_source(fspath(machine), gpu_model)
    if traffic:
        document = edits.set_traffic(document, traffic)
    if title:
        document = edits.retitle(document, title, headline="")
    return document
