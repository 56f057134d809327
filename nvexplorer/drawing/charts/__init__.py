"""Charts of a document. Each is a record that the window plots, and that makes its own shapes for slides and files."""

from dataclasses import replace

from nvexplorer.document.chart_choice import ChartChoice, ChartKind, MatrixMetric
from nvexplorer.document.model import Document
from nvexplorer.drawing.charts.base import Chart
from nvexplorer.drawing.charts.by_size import size_chart
from nvexplorer.drawing.charts.designs import failures_table, materials_table, variants_table
from nvexplorer.drawing.charts.link_loads import busiest_table, load_chart
from nvexplorer.drawing.charts.matrix import matrix_chart
from nvexplorer.drawing.charts.rates import generations_chart, ladder_chart, link_types_table
from nvexplorer.drawing.charts.tp_efficiency import example_chart
from nvexplorer.drawing.diagram.playback import Playback
from nvexplorer.drawing.page import words
from nvexplorer.engine.outcome import Outcome
from nvexplorer.engine.simulate import simulate

_TITLES = {
    ChartKind.BANDWIDTH: "{job} bandwidth by message size",
    ChartKind.TIME: "{job} time by message size",
    ChartKind.LINK_LOAD: "Link load over time",
    ChartKind.BUSIEST_LINKS: "The busiest links",
    ChartKind.GENERATIONS: "Bandwidth by generation",
    ChartKind.LADDER: "The bandwidth ladder",
    ChartKind.LINK_TYPES: "Link types",
    ChartKind.TP_EFFICIENCY: "How far tensor parallelism scales",
    ChartKind.FAILURES: "Which single failure hurts most?",
    ChartKind.MATERIALS: "Bill of materials",
    ChartKind.VARIANTS: "Variants by workload",
}
_MATRIX_TITLES = {
    MatrixMetric.BANDWIDTH: "Bandwidth between GPUs",
    MatrixMetric.HOPS: "Hops between GPUs",
    MatrixMetric.LABELS: "nvidia-smi topo -m",
}


def chart_title(document: Document, choice: ChartChoice) -> str:
    if choice.kind is ChartKind.MATRIX:
        return _MATRIX_TITLES[choice.metric]
    jobs = document.traffic.jobs
    is_lone = len(document.topology.gpus) == 1  # its traffic is a copy from the host
    job = jobs[min(choice.job, len(jobs) - 1)].collective.label if jobs and not is_lone else "Copy"
    return _TITLES[choice.kind].format(job=job)


def chart_of(document: Document, choice: ChartChoice, outcome: Outcome | None = None) -> Chart:
    """Runs the engine as needed, unless the document's `outcome` is given. Raises `InputError` if it cannot."""
    chart = _built(document, choice, outcome)
    is_general = choice.kind in (ChartKind.GENERATIONS, ChartKind.LINK_TYPES, ChartKind.MATERIALS, ChartKind.VARIANTS)
    return chart if is_general else replace(chart, warnings=words.warnings(document))


def _built(document: Document, choice: ChartChoice, outcome: Outcome | None) -> Chart:
    topology, title = document.topology, chart_title(document, choice)
    match choice.kind:
        case ChartKind.BANDWIDTH | ChartKind.TIME:
            return size_chart(document, choice, title)
        case ChartKind.MATRIX:
            return matrix_chart(document, choice, title)
        case ChartKind.GENERATIONS:
            return generations_chart(choice, title)
        case ChartKind.LADDER:
            return ladder_chart(document, choice, title)
        case ChartKind.LINK_TYPES:
            return link_types_table(document, choice, title)
        case ChartKind.TP_EFFICIENCY:
            return example_chart(topology)
        case ChartKind.FAILURES:
            return failures_table(document, title)
        case ChartKind.MATERIALS:
            return materials_table(document, title)
        case ChartKind.VARIANTS:
            return variants_table(document, choice.workloads or document.scenarios, title)
    outcome = outcome or simulate(topology, document.traffic)
    subtitle = f"{document.title} · {words.traffic(Playback(outcome))}"
    if choice.kind is ChartKind.LINK_LOAD:
        return load_chart(topology, outcome, title, subtitle)
    return busiest_table(topology, outcome, title, subtitle)
