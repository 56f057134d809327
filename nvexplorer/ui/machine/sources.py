"""A part's or a link type's figures, each with its source and how sure it is."""

from collections.abc import Mapping

from nvexplorer.hardware.parts import Citation, Confidence, Kind, LinkType, Part
from nvexplorer.support.units import format_memory, format_number, format_rate
from nvexplorer.ui.kit.widgets import LayoutItem, column, label, table

_HOW_SURE = {
    Confidence.VENDOR: "Vendor or operator",
    Confidence.MEASURED: "Measured",
    Confidence.SECONDARY: "Third party",
    Confidence.INFERRED: "Inferred",
    Confidence.RECALLED: "Recalled, not confirmed",
    Confidence.ASSUMED: "Unknown; a stand-in",
}
_UNSURE = (Confidence.INFERRED, Confidence.RECALLED, Confidence.ASSUMED)

Rows = list[tuple[str, str]]


def part_figures(part: Part, link_types: Mapping[str, LinkType]) -> list[LayoutItem]:
    ports = [f"{count} × {link_types[name].name}" for name, count in part.ports.items()]
    flops = {"16-bit": part.dense_16_bit_flops, "FP8": part.dense_8_bit_flops, "FP4": part.dense_4_bit_flops}
    memory = f"{format_memory(part.nominal_memory_bytes)} {part.memory_type}"
    reported = f"{format_memory(part.memory_bytes)} ({part.memory_bytes / 2**20:,.0f} MiB)"
    reduces = "Yes" if part.reduces_in_switch else "No"
    figures: dict[str, Rows] = {
        "ports": [("" if index else "Ports", text) for index, text in enumerate(ports)],
        "memory": [("Memory", memory)] if part.memory_bytes else [],
        "driver_memory": [("Driver-reported", reported)] if part.marketed_memory_bytes else [],
        "memory_rate": [("Memory bandwidth", format_rate(part.memory_bytes_per_s))] if part.memory_bytes_per_s else [],
        "flops": [(f"{name}, dense", f"{format_number(rate / 1e12)} TFLOPS") for name, rate in flops.items() if rate],
        "power": [("Power limit", f"{format_number(part.watts)} W")] if part.watts else [],
        "reduction": [("Reduces in the switch", reduces)] if part.kind is Kind.SWITCH else [],
    }
    return _cited(figures, part.citations)


def link_figures(link_type: LinkType) -> list[LayoutItem]:
    coherent = {True: "Yes", False: "No", None: ""}[link_type.coherent]
    details = (("Lanes", link_type.signalling), ("Reach", link_type.reach), ("Cache coherent", coherent))
    figures = {
        "rate": _both_ways("Rate per link", link_type.bytes_per_s),
        "also_quoted": _both_ways("Also quoted", link_type.also_quoted_bytes_per_s),
        "details": [(name, value) for name, value in details if value],
    }
    return _cited(figures, link_type.citations)


def _both_ways(name: str, rate: float) -> Rows:
    return [(name, f"{format_rate(rate)} each way"), ("", f"{format_rate(2 * rate)} both ways")] if rate else []


def _cited(figures: dict[str, Rows], citations: Mapping[str, Citation]) -> list[LayoutItem]:
    items: list[LayoutItem] = []
    for figure, rows in figures.items():
        citation = citations.get(figure)
        source = (
            ": ".join(filter(None, [_HOW_SURE[citation.confidence], citation.source]))
            if citation
            else "Your own figure"
        )
        role = "warning" if citation and citation.confidence in _UNSURE else "dim"
        items += [column(table(rows), label(source, role, size_px=11, wraps=True), gap=3)] if rows else []
    return items
