"""Reads `.nvx` files. A file is checked in full before a document is made of it."""

import json
import re
from collections.abc import Mapping
from dataclasses import replace
from difflib import get_close_matches
from typing import Any

import msgspec

from nvexplorer.document.brand import Brand
from nvexplorer.document.design import Design
from nvexplorer.document.files.images import ImageTable
from nvexplorer.document.files.json_text import FlawError, Path, at, parse_json
from nvexplorer.document.files.references import check_references, check_traffic, with_topology
from nvexplorer.document.files.rules import build_topology
from nvexplorer.document.files.schema import FORMAT, VERSION, BrandRule, ClusterRule, ContentRule, File, SlideRule
from nvexplorer.document.files.slides import read_slide
from nvexplorer.document.files.upgrades import path_as_written, upgrade
from nvexplorer.document.model import MAX_LABEL_CHARACTERS, Document, Variant
from nvexplorer.document.slides import Live, Slide, check_machines, snapshot
from nvexplorer.engine.traffic import Traffic
from nvexplorer.hardware.cluster import ClusterSettings, make_cluster, repeat
from nvexplorer.hardware.faults import apply_failure
from nvexplorer.hardware.parts import LinkType, Part
from nvexplorer.hardware.topology import Topology
from nvexplorer.support.bundled import TOPOLOGIES
from nvexplorer.support.errors import InputError
from nvexplorer.support.text import decode_text, detect_encoding

MAX_DOCUMENT_BYTES = 50_000_000


def parse_document(data: bytes) -> Document:
    if len(data) > MAX_DOCUMENT_BYTES:
        raise InputError(f"This file is too big to be a document: the limit is {MAX_DOCUMENT_BYTES // 10**6} MB.")
    text = decode_text(data).rstrip("\x1a")  # DOS ends a file with Ctrl-Z
    if not text.strip("\0 \t\n"):
        raise InputError("This file is empty. Save the document again, or open another.")
    if not text.lstrip().startswith(("{", "[")):
        if f'"{FORMAT}"' in text:
            raise InputError("Line 1: a document begins with {. Remove the comment, fence or other text before it.")
        raise InputError("This is not an nvexplorer document, which is JSON and begins with {.")
    try:
        tree = parse_json(text)
        _check_encoding(data)
        return _read_tree(tree)
    except FlawError as flaw:
        raise flaw.placed_in(text) from None


def read_system(system_id: str) -> Document:
    """The built-in system with this id."""
    files = {path.stem: path for path in TOPOLOGIES.glob("*.nvx")}
    if system_id not in files:
        close = get_close_matches(system_id.lower(), files, 1)
        hint = f"Did you mean {close[0]}?" if close else "`nvexplorer systems` lists them."
        raise InputError(f"There is no system called {system_id!r}. {hint}")
    return parse_document(files[system_id].read_bytes())


def topology_from_rules(rules: Mapping[str, Any], base: Topology | None = None) -> Topology:
    """The machine of a file's keys, given as Python values; or what those keys add to `base`."""
    if not isinstance(rules, Mapping):
        raise InputError('Rules are a dict, such as {"devices": [...], "links": [...]}.')
    if base and (whole := rules.keys() & {"base", "cluster"}):
        raise InputError(f'"{min(whole)}" starts a new machine, so it cannot be added to one.')
    try:
        text = json.dumps({"format": FORMAT, "version": VERSION, **rules}, default=_as_plain)
    except (TypeError, ValueError, RecursionError) as error:
        raise InputError(f"Rules hold only dicts, lists, strings and numbers: {error}.") from None
    try:
        tree = parse_json(text)
        return build_topology(_typed(upgrade(tree)), base) if base else _read_tree(tree).topology
    except FlawError as flaw:
        where = "".join(f"[{key!r}]" for key in flaw.path)
        raise InputError(f"rules{where}: {flaw}") from None


def _as_plain(value: Any) -> Any:
    """numpy's numbers and arrays."""
    if not hasattr(value, "tolist"):
        raise TypeError(f"there is a {type(value).__name__}")
    return value.tolist()


def _check_encoding(data: bytes) -> None:
    """A stray byte inside a label leaves the JSON valid, and the next save would make the damage permanent."""
    try:
        data.decode(detect_encoding(data))
    except UnicodeDecodeError as error:
        line = decode_text(data[: error.start]).count("\n") + 1
        raise InputError(f"Line {line:,}: byte {error.start:,} is not part of any character. Save as UTF-8.") from None


def _read_tree(tree: Any) -> Document:
    upgraded = upgrade(tree)  # before any other check, since a newer file may differ in any way
    try:
        return _document(_typed(upgraded))
    except FlawError as flaw:
        if tree["version"] == VERSION:
            raise
        raise FlawError(path_as_written(tree, flaw.path), str(flaw)) from None


def _typed(tree: dict[str, Any]) -> File:
    # msgspec does not say under which key of a mapping it failed, so large mappings are checked entry by entry.
    for section, record in (("parts", Part), ("link_types", LinkType), ("machines", File)):
        for name, entry in tree[section].items() if isinstance(tree.get(section), dict) else ():
            with at(section, name):
                _converted(entry, record)
    file: File = _converted(tree, File)
    return file


def _converted(tree: Any, record: type) -> Any:
    try:
        return msgspec.convert(tree, record)
    except msgspec.ValidationError as error:
        reason, _, where = str(error).partition(" - at `")
        steps = re.findall(r"\.(\w+)|\[(\d+)\]", where.partition("[...]")[0])
        path: Path = tuple(key or int(index) for key, index in steps)
        if unknown := re.fullmatch(r"Object contains unknown field `(.*)`", reason):
            raise FlawError((*path, unknown[1]), "There is no such key. Check its spelling.") from None
        raise FlawError(path, f"{reason.replace('Invalid enum value', 'There is no choice called')[:200]}.") from None


def _document(file: File) -> Document:
    base, design = Topology({}, {}), None
    if file.base:
        with at("base"):
            base = repeat(read_system(file.base.system).topology, file.base.copies)
    if file.cluster:
        with at("cluster"):
            if file.base or file.network:
                raise InputError('A "cluster" has its own nodes and network. Remove "base" and "network".')
            design = _design(file.cluster)
            base = design.regular
    images = ImageTable(file.images, file.brand.logo if file.brand else "")
    talk = _Talk(file)
    document = Document(
        title=file.title,
        topology=build_topology(file, base),
        about=file.about,
        scenarios=file.scenarios,
        active_scenario=file.active_scenario,
        view=file.view,
        positions=file.positions,
        parked=frozenset(file.parked),
        bends=file.bends,
        annotations=file.annotations,
        colours=file.colours,
        collapsed=frozenset(file.collapsed),
        survey=file.survey,
        assumptions=file.assumptions,
        measurements=file.measurements,
        slides=talk.slides(images),
        variants=talk.variants(file.variants),
        quotes=file.quotes,
        design=design,
        brand=_brand(file.brand, images) if file.brand else None,
    )
    check_references(document)
    return document


def _brand(rule: BrandRule, images: ImageTable) -> Brand:
    with at("brand", "logo"):
        return rule.brand(images.named(rule.logo) if rule.logo else None)


def _design(rule: ClusterRule) -> Design:
    with at("node"):
        if isinstance(rule.node, File) and (
            rule.node.cluster or rule.node.slides or rule.node.machines or rule.node.variants
        ):
            raise InputError("A cluster's node is a document with no cluster and no slides of its own.")
        node = read_system(rule.node) if isinstance(rule.node, str) else _document(rule.node)
    return Design.of(node, msgspec.convert(rule, ClusterSettings, from_attributes=True))


class _Talk:
    """Builds a file's slides and variants. Each machine is built once, so its slides share the engine's caches."""

    def __init__(self, file: File) -> None:
        self._file = file
        self._built: dict[tuple[object, ...], Document] = {}
        for name, machine in file.machines.items():
            with at("machines", name):
                if machine.slides or machine.machines or machine.variants:
                    raise InputError("A slide's machine is a document with no slides of its own.")
                self._keep((name,), _document(machine))

    def slides(self, images: ImageTable) -> tuple[Slide, ...]:
        return tuple(self._slide(rule, index, images) for index, rule in enumerate(self._file.slides))

    def variants(self, machines: Mapping[str, str]) -> tuple[Variant, ...]:
        with at("variants"):
            if not all(0 < len(name) <= MAX_LABEL_CHARACTERS for name in machines):
                raise InputError(f"A variant's name has from 1 to {MAX_LABEL_CHARACTERS:,} characters.")
            return tuple(Variant(name, snapshot(self._named(key), Traffic())) for name, key in machines.items())

    def _slide(self, rule: SlideRule, index: int, images: ImageTable) -> Slide:
        with at("slides", index):
            return read_slide(rule, self._live, images)

    def _live(self, rule: ContentRule) -> Live:
        machine = self._changed(rule) if rule.nodes > 1 or rule.fail else self._named(rule.machine or "")
        rivals = tuple(snapshot(self._named(name), rule.traffic) for name in rule.rivals)
        with at("traffic"):
            check_traffic(machine.topology, rule.traffic)
        with at("chart"):
            for traffic in rule.chart.workloads if rule.chart else ():
                check_traffic(machine.topology, traffic)
        variants = self.variants(rule.variants)
        machine = replace(snapshot(machine, rule.traffic), view=rule.view or machine.view, variants=variants)
        return Live(machine, rule.look, rule.chart, rivals, rule.algorithms, rule.plan, rule.name, rule.label)

    def _named(self, name: str) -> Document:
        return self._built.get((name,)) or self._keep((name,), read_system(name))

    def _changed(self, rule: ContentRule) -> Document:
        if (key := (rule.machine, rule.nodes, rule.fail)) not in self._built:
            machine = self._named(rule.machine or "")
            topology = make_cluster(machine.topology, rule.nodes)
            for failure in rule.fail:
                topology = apply_failure(topology, failure)
            self._keep(key, with_topology(machine, topology))
        return self._built[key]

    def _keep(self, key: tuple[object, ...], machine: Document) -> Document:
        self._built[key] = machine
        check_machines(list(self._built.values()))
        return machine
