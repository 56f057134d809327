"""Writes `.nvx` files: complete in themselves, the same bytes for the same document, one item a line."""

from dataclasses import replace
from typing import Any

import msgspec
from msgspec import structs

from nvexplorer.document.brand import Brand
from nvexplorer.document.design import Design
from nvexplorer.document.files.images import ImageTable
from nvexplorer.document.files.references import with_topology
from nvexplorer.document.files.schema import (
    FORMAT,
    VERSION,
    BrandRule,
    ClusterRule,
    DeviceRule,
    File,
    GroupRule,
    LinkRule,
    SlideRule,
)
from nvexplorer.document.files.slides import slide_rule
from nvexplorer.document.model import Document
from nvexplorer.document.slides import snapshot
from nvexplorer.engine.traffic import Traffic
from nvexplorer.hardware.changes import difference
from nvexplorer.hardware.topology import Topology

# How many levels of each section are spread over lines; deeper values stay on their item's line.
_OPEN_LEVELS = {
    "about": 2,
    "cluster": 3,
    "scenarios": 3,
    "positions": 2,
    "survey": 2,
    "measurements": 2,
    "slides": 2,
    "machines": 3,
}


def dump_document(document: Document) -> bytes:
    sections = msgspec.to_builtins(to_file(document), str_keys=True)
    lines = [f"  {_inline(key)}: {_spread(value, _OPEN_LEVELS.get(key, 1), '  ')}" for key, value in sections.items()]
    return ("{\n" + ",\n".join(lines) + "\n}\n").encode()


def to_file(document: Document) -> File:
    topology = document.topology
    document = with_topology(document, topology)  # a name of something deleted must never make a saved file unreadable
    images = ImageTable()
    brand = _brand(document.brand, images) if document.brand else None
    slides, variants, machines = _talk(document, images)
    cluster, stated = _cluster(document.design, topology) if document.design else (None, topology)
    return File(
        format=FORMAT,
        version=VERSION,
        title=document.title,
        about=document.about,
        link_types=dict(sorted(topology.link_types.items())),
        parts=dict(sorted(topology.parts.items())),
        cluster=cluster,
        devices=tuple(DeviceRule(d.id, d.part, d.label, d.down, d.loose_ports) for d in stated.devices),
        links=tuple(LinkRule(x.a, x.b, x.type, x.count, 1, x.degraded, x.inferred) for x in stated.links),
        groups=tuple(
            GroupRule(g.id, g.kind, g.label, " ".join(g.members), () if g.slot is None else (g.slot,))
            for g in stated.groups
        ),
        scenarios=document.scenarios,
        active_scenario=document.active_scenario,
        view=document.view,
        positions={
            view: dict(sorted(centres.items())) for view, centres in sorted(document.positions.items()) if centres
        },
        parked=tuple(sorted(document.parked)),
        bends={view: dict(sorted(bends.items())) for view, bends in sorted(document.bends.items())},
        annotations=document.annotations,
        colours=dict(sorted(document.colours.items())),
        collapsed=tuple(sorted(document.collapsed)),
        survey=document.survey,
        assumptions=document.assumptions,
        measurements=document.measurements,
        slides=slides,
        machines=machines,
        variants=variants,
        quotes=dict(sorted(document.quotes.items())),
        brand=brand,
        images=images.saved,
    )


def _brand(brand: Brand, images: ImageTable) -> BrandRule:
    return BrandRule.of(brand, images.name(brand.logo) if brand.logo else "")


def _cluster(design: Design, topology: Topology) -> tuple[ClusterRule, Topology]:
    """The design, and the exceptions to it. The node holds the switch's figures too, in case the catalog's change."""
    regular, node = design.regular, design.node
    removed, removed_links, stated = difference(regular, topology)
    defined = replace(
        node.topology,
        parts={**regular.parts, **node.topology.parts},
        link_types={**regular.link_types, **node.topology.link_types},
    )
    settings = structs.asdict(design.settings)
    rule = ClusterRule(
        to_file(replace(node, topology=defined, brand=None)), **settings, removed=removed, removed_links=removed_links
    )
    return rule, stated


def _talk(document: Document, images: ImageTable) -> tuple[tuple[SlideRule, ...], dict[str, str], dict[str, File]]:
    """The slides, the variants, and each of their machines once."""
    files: list[File] = []

    def name(machine: Document) -> str:
        if (file := to_file(snapshot(machine, Traffic()))) not in files:
            files.append(file)
        return f"machine{files.index(file)}"

    rules = tuple(slide_rule(slide, name, images) for slide in document.slides)
    variants = {variant.name: name(variant.machine) for variant in document.variants}
    return rules, variants, {f"machine{index}": file for index, file in enumerate(files)}


def _spread(value: Any, levels: int, indent: str) -> str:
    if not levels or not value or not isinstance(value, dict | list | tuple):
        return _inline(value)
    inner = indent + "  "
    if isinstance(value, dict):
        opening, closing = "{}"
        items = [f"{_inline(key)}: {_spread(item, levels - 1, inner)}" for key, item in value.items()]
    else:
        opening, closing = "[]"
        items = [_spread(item, levels - 1, inner) for item in value]
    return f"{opening}\n{inner}" + f",\n{inner}".join(items) + f"\n{indent}{closing}"


def _inline(value: Any) -> str:
    return msgspec.json.format(msgspec.json.encode(value), indent=0).decode()
