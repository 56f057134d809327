"""Nominal rates: across the generations, around one GPU, and by type of link."""

from nvexplorer.analysis.facts.ladder import generations, ladder, ladder_gpu
from nvexplorer.document.chart_choice import ChartChoice
from nvexplorer.document.model import Document
from nvexplorer.drawing.charts.bars import Bar, BarChart
from nvexplorer.drawing.charts.lines import Axis, Line, LineChart
from nvexplorer.drawing.charts.link_loads import FAMILY_SERIES
from nvexplorer.drawing.charts.tables import Cell, Column, TableChart
from nvexplorer.drawing.diagram.overlay import Focus
from nvexplorer.hardware.catalog import definitions
from nvexplorer.hardware.parts import Family
from nvexplorer.support.errors import InputError
from nvexplorer.support.units import format_number, format_rate

_MEMORY_SERIES = 1


def ways(both_ways: bool) -> str:
    return "both ways" if both_ways else "each way"


def generations_chart(choice: ChartChoice, title: str) -> LineChart:
    known, factor = generations(), 1 + choice.both_ways
    years = [generation.gpu.year or 0 for generation in known]
    ticks = [
        f"{generation.nvlink.name}\n{generation.gpu.short_name} · {year}"
        for generation, year in zip(known, years, strict=True)
    ]
    numbers = range(1, len(known) + 1)

    def line(name: str, series: int, points: list[tuple[float, str]], bold: bool = False) -> Line:
        rates, notes = zip(*points, strict=True)
        return Line(name, numbers, rates, series, dotted=True, labelled=True, bold=bold, notes=notes)

    nvlink = [
        (factor * generation.links * generation.nvlink.bytes_per_s, f"{generation.links} links") for generation in known
    ]
    memory = [
        (generation.gpu.memory_bytes_per_s, f"{generation.gpu.memory_type}, reads and writes together")
        for generation in known
    ]
    pcie = [(factor * generation.pcie.bytes_per_s, generation.pcie.name) for generation in known]
    network = [
        (factor * generation.infiniband.bytes_per_s, f"{generation.infiniband.name}, one port") for generation in known
    ]
    growth = [format_number(round(points[-1][0] / points[0][0], 1)) for points in (nvlink, memory, pcie)]
    return LineChart(
        title=title,
        subtitle=f"From {years[0]} to {years[-1]} a GPU's NVLink grew {growth[0]} times, its memory {growth[1]} times "
        f"and its PCIe {growth[2]} times.",
        x=Axis("NVLink generation", lambda x: ticks[round(x) - 1], ticks=numbers, limits=(0.6, len(known) + 0.4)),
        y=Axis(
            f"Per GPU, {ways(choice.both_ways)} (HBM: reads and writes together; InfiniBand: one port)",
            format_rate,
            True,
            unit="bytes/s",
        ),
        lines=[
            line("NVLink", FAMILY_SERIES[Family.NVLINK], nvlink, bold=True),
            line("HBM", _MEMORY_SERIES, memory),
            line("PCIe", FAMILY_SERIES[Family.PCIE], pcie),
            line("InfiniBand", FAMILY_SERIES[Family.INFINIBAND], network),
        ],
    )


def ladder_chart(document: Document, choice: ChartChoice, title: str) -> BarChart:
    topology, bars = document.topology, list[Bar]()
    gpu = ladder_gpu(topology, choice.gpu)
    memory_rate = topology.part(gpu).memory_bytes_per_s
    for rung in ladder(topology, gpu):
        rate, remark, series = rung.bytes_per_s, "reads and writes together", _MEMORY_SERIES
        if rung.family:
            rate, series = rate * (1 + choice.both_ways), FAMILY_SERIES[rung.family]
            share = f" · 1/{format_number(round(memory_rate / rate, 1 if memory_rate < 10 * rate else 0))} of memory"
            remark = ways(choice.both_ways) + (share if memory_rate > 1.05 * rate else "")
        bars.append(Bar(rung.name, rung.detail, rate, remark, series, Focus.on(topology, [gpu], rung.links)))
    if not bars:
        raise InputError(f"{topology.device(gpu).name} has no links, and its memory has no rate. Link it to something.")
    return BarChart(
        title=title,
        subtitle=f"Nominal rates from {topology.device(gpu).name} of {document.title}.",
        axis=Axis(f"Rate, links {ways(choice.both_ways)}", format_rate, unit="bytes/s"),
        bars=bars,
    )


def link_types_table(document: Document, choice: ChartChoice, title: str) -> TableChart:
    """This machine's types of link come first, then those on the chart of the generations."""
    topology, families = document.topology, list(Family)
    types, indices = definitions(topology).link_types, dict[str, list[int]]()
    for index, link in enumerate(topology.links):
        indices.setdefault(link.type, []).append(index)
    main = {link.name for era in generations() for link in (era.nvlink, era.pcie, era.infiniband)}
    names = sorted(types, key=lambda n: (n not in indices, types[n].name not in main, families.index(types[n].family)))
    cells = []
    for name in names:
        link_type, count = types[name], sum(topology.links[index].count for index in indices.get(name, ()))
        rate, cited = link_type.bytes_per_s * (1 + choice.both_ways), link_type.citations.get("rate")
        cells.append(
            [
                Cell(link_type.name),
                Cell(format_rate(rate), rate),
                Cell(cited.confidence.value if cited else "your own"),
                Cell(link_type.reach),
                Cell({True: "yes", False: "no", None: ""}[link_type.coherent]),
                Cell(str(link_type.year or "")),
                Cell(f"{count:,}" if count else "", count),
                Cell(link_type.signalling),
            ]
        )
    return TableChart(
        title=title,
        subtitle=f"Nominal rates of one link. Those of {document.title} come first.",
        columns=[
            Column("Link"),
            Column(ways(choice.both_ways).capitalize(), "bytes/s"),
            *map(Column, ("Source", "Reach", "Coherent", "Year")),
            Column("In this machine", "links"),
            Column("Signalling"),
        ],
        cells=cells,
        links=[frozenset(indices.get(name, ())) for name in names],
    )
