"""Keeps other designs in a document to compare with, and the prices that they share."""

from dataclasses import replace
from itertools import count

from nvexplorer.document.edits.common import checked_label
from nvexplorer.document.files.references import with_topology
from nvexplorer.document.model import MAX_QUOTE, MAX_VARIANTS, Document, Quote, Variant
from nvexplorer.document.slides import check_talk, snapshot
from nvexplorer.engine.traffic import Traffic
from nvexplorer.hardware.faults import has_faults
from nvexplorer.support.errors import InputError


def variant_name(document: Document) -> str:
    """A name to offer for the open machine, which tells its network and whether it has faults."""
    faults = ", with faults" if has_faults(document.topology) else ""
    if not document.design:
        return document.title + faults
    settings = document.design.settings
    taper = f" {settings.oversubscription:g}:1" if settings.oversubscription > 1 else ""
    return f"{document.title}, {settings.network.label}{taper}{faults}"


def keep_variant(document: Document, name: str) -> Document:
    """Keeps a copy of the machine as it is now."""
    name = checked_label(name.strip())
    if not document.topology.gpus:
        raise InputError("There is nothing to keep. Add a GPU first.")
    if not name or any(variant.name == name for variant in document.variants):
        raise InputError("Give the variant a name of its own.")
    variants = (*document.variants, Variant(name, replace(snapshot(document, Traffic()), quotes={})))
    if len(variants) > MAX_VARIANTS:
        raise InputError(f"A document keeps at most {MAX_VARIANTS} variants. Remove one.")
    check_talk(document.slides, variants)
    return replace(document, variants=variants)


def keep_unnamed(document: Document) -> Document:
    """Keeps the machine under the name that is offered for it, with a number if that is taken."""
    name, taken = variant_name(document), {variant.name for variant in document.variants}
    names = (f"{name} ({number})" if number > 1 else name for number in count(1))
    return keep_variant(document, next(each for each in names if each not in taken))


def is_kept(document: Document) -> bool:
    """Whether the open machine is one of the variants."""
    return any(variant.machine.topology.content == document.topology.content for variant in document.variants)


def remove_variant(document: Document, name: str) -> Document:
    return replace(document, variants=tuple(variant for variant in document.variants if variant.name != name))


def variant_machine(document: Document, name: str) -> Document:
    """A variant's machine, with the document's traffic."""
    machine = next(variant.machine for variant in document.variants if variant.name == name)
    scenarios = with_topology(document, machine.topology).scenarios
    return replace(machine, scenarios=scenarios, active_scenario=document.active_scenario)


def set_quote(document: Document, key: str, quote: Quote) -> Document:
    if not all(figure is None or 0 <= figure <= MAX_QUOTE for figure in (quote.price, quote.watts)):
        raise InputError(f"A price or a power is a number from 0 to {MAX_QUOTE:,.0f}.")
    quotes = {**document.quotes, key: quote}
    return replace(document, quotes={name: each for name, each in quotes.items() if each != Quote()})
