"""TP efficiency against TP, with the edge of the domain marked."""

import math
from collections.abc import Sequence
from dataclasses import replace

from nvexplorer.analysis.facts.summary import facts, gpu_tally
from nvexplorer.analysis.planner import wording
from nvexplorer.analysis.planner.example import example_curve
from nvexplorer.analysis.planner.plans import ModelPlan
from nvexplorer.analysis.planner.scaling import ScalingPoint
from nvexplorer.drawing.charts.lines import Axis, Line, LineChart, Marker
from nvexplorer.hardware.topology import Topology
from nvexplorer.support.units import format_percent

_MARGIN = 1.3  # on the log axis, so that the end points have room for their labels


def tp_efficiency_chart(plan: ModelPlan, points: Sequence[ScalingPoint]) -> LineChart:
    degrees = [point.tp for point in points]
    most_on_one = max(point.tp for point in points if point.copies == 1)
    beyond = f" Past TP {most_on_one}, on more such machines." if most_on_one < degrees[-1] else ""
    line = Line(
        plan.workload.model.name,
        degrees,
        [point.efficiency for point in points],
        dotted=True,
        labelled=True,
        bold=True,
        notes=[wording.whereabouts(point) for point in points],
    )
    return LineChart(
        title=f"How far tensor parallelism scales on {gpu_tally(plan.topology)}",
        subtitle=f"{wording.title(plan)}. Compute is an estimate.{beyond}",
        x=Axis(
            "GPUs in a TP group",
            "TP {:.0f}".format,
            log=True,
            ticks=degrees,
            limits=(1 / _MARGIN, degrees[-1] * _MARGIN),
        ),
        y=Axis("TP efficiency", format_percent, ticks=(0, 0.25, 0.5, 0.75, 1), limits=(0, 1.04)),
        lines=[line],
        markers=_edge(plan, points),
        spot=(plan.layout.tp, plan.tp_efficiency),
    )


def _edge(plan: ModelPlan, points: Sequence[ScalingPoint]) -> list[Marker]:
    """Halfway between the last degree inside the domain and the first outside it, if the heads allow one."""
    inside = max(point.tp for point in points if point.in_domain)
    outside = next((point.tp for point in points if point.tp > inside), None)
    gpus = facts(plan.topology).domain_gpus
    label = f"Domain of {gpus} ends" if gpus > 1 else "No NVLink"
    return [Marker(math.sqrt(inside * outside) if outside else gpus, label, warning=bool(outside))]


def example_chart(topology: Topology) -> LineChart:
    """No point is singled out: nobody chose a degree here."""
    return replace(tp_efficiency_chart(*example_curve(topology)), spot=None)
