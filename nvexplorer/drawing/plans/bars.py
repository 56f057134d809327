"""A plan's time, memory, traffic and rival layouts, as bar charts."""

from collections.abc import Callable, Mapping

from nvexplorer.analysis.planner import wording
from nvexplorer.analysis.planner.plans import ModelPlan
from nvexplorer.analysis.planner.ranking import Ranking
from nvexplorer.analysis.planner.watching import axes_of
from nvexplorer.drawing.charts.axes import Axis
from nvexplorer.drawing.charts.bars import Bar, BarChart
from nvexplorer.drawing.diagram.overlay import Focus
from nvexplorer.drawing.plans.playback import SERIES
from nvexplorer.support.errors import InputError
from nvexplorer.support.units import counted, format_number, format_percent, format_size, format_time

# A part keeps its colour from plan to plan. The bubble is idle time, so it is grey.
PART_SERIES = {
    wording.COMPUTE: 0,
    **{axis.value: series for axis, series in SERIES.items()},
    wording.BUBBLE: 7,
    **dict(zip(wording.MEMORY_PARTS, (1, 5, 5, 3, 7), strict=True)),
}
_DETAILS = {
    wording.COMPUTE: "estimated",
    wording.BUBBLE: "idle in the pipeline",
    **dict(
        zip(
            wording.MEMORY_PARTS,
            ("its share of the model", "of its sequences", "of its weights", "its state", "of passes under way"),
            strict=True,
        )
    ),
}


def time_chart(plan: ModelPlan) -> BarChart:
    likely = f" Likely {wording.likely_range(plan)}." if plan.step_range_s else ""
    details = {axis.value: f"waits, {_where(inside)}" for axis, inside in axes_of(plan).items()}
    subtitle = f"{format_time(plan.step.time_s)} per step, estimated.{likely}"
    return _of_parts(subtitle, Axis("Time (s)", format_time), wording.time_parts(plan), details)


def memory_chart(plan: ModelPlan) -> BarChart:
    return _of_parts(
        f"{wording.verdict(plan)}.", Axis("Memory (bytes)", wording.memory), wording.memory_parts(plan), {}
    )


def traffic_chart(plan: ModelPlan) -> BarChart:
    if not plan.calls:
        raise InputError("This layout sends nothing between GPUs. Raise a degree.")
    inside = axes_of(plan)
    bars = [
        Bar(
            exchange.name,
            f"{exchange.ranks:,} GPUs, {_where(inside[exchange.axis])}",
            plan.sent_a_step_bytes(exchange),
            f"{counted(round(plan.calls_a_step(exchange)), 'call')} of {format_time(call.time_s)}",
            SERIES[exchange.axis],
            Focus(),
        )
        for exchange, call in plan.calls.items()
    ]
    return _chart(f"{wording.traffic_line(plan)}, one way.", "Sent (bytes)", format_size, bars)


def layouts_chart(ranking: Ranking) -> BarChart:
    if not ranking.plans:
        raise InputError(ranking.note)
    bars = [
        Bar(label, f"{gpus} GPUs, {leaving or f'{memory} each'}", plan.step.time_s, "", 2 if leaving else 0, Focus())
        for plan in ranking.plans
        for label, gpus, _, _, memory, leaving in [wording.layout_row(plan)]
    ]
    best = format_number(ranking.plans[0].tokens_per_s)
    return _chart(f"Estimated time of a step; the best makes {best} tokens/s.", "Step (s)", format_time, bars)


def _of_parts(subtitle: str, axis: Axis, parts: Mapping[str, float], details: dict[str, str]) -> BarChart:
    total = sum(parts.values())
    bars = [
        Bar(name, (_DETAILS | details)[name], amount, format_percent(amount / total), PART_SERIES[name], Focus())
        for name, amount in parts.items()
    ]
    return BarChart(subtitle=subtitle, axis=axis, bars=bars)


def _chart(subtitle: str, name: str, written: Callable[[float], str], bars: list[Bar]) -> BarChart:
    return BarChart(subtitle=subtitle, axis=Axis(name, written), bars=bars)


def _where(inside: bool) -> str:
    return "inside a domain" if inside else "between domains"
