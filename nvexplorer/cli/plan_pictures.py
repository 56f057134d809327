"""`nvexplorer plan -o`: draws a step, a race of steps or a chart of the plan to a file."""

import argparse
from pathlib import Path

from nvexplorer.analysis.planner.plans import ModelPlan
from nvexplorer.analysis.planner.watching import axes_of, healthy_twin, large_enough
from nvexplorer.cli.output import progress_line
from nvexplorer.cli.picture_options import add_picture_options, picture_options, write_pictures
from nvexplorer.document.model import Document
from nvexplorer.document.planning.choice import PlanChart, PlanChoice
from nvexplorer.document.planning.workload import Parallelism
from nvexplorer.export.formats import Format
from nvexplorer.importers.sources import open_source
from nvexplorer.support.errors import InputError
from nvexplorer.support.system_libraries import require_qt

_HEALTHY = "healthy"
_OF_A_STEP = ("groups", "versus", "moment")


def add_drawing_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("picture", "With --output, the plan is drawn in place of being printed.")
    add = group.add_argument
    add("-o", "--output", type=Path, metavar="FILE", help=f"ends in .{', .'.join(Format)}")
    add("--chart", choices=list(map(str, PlanChart)), help="default: step, the machine over a timeline")
    add("--groups", type=str.upper, choices=list(map(str, Parallelism)), help="colour the GPUs by these groups")
    add("--versus", metavar="SOURCE", help=f"race the step on enough copies of this machine, or on `{_HEALTHY}`")
    add("--moment", type=float, metavar="SHARE", help="how far the step has come, 0 to 1 (default: a busy moment)")
    add_picture_options(parser, group)


def check_drawing_options(args: argparse.Namespace) -> None:
    """Before the plan is made, which can be slow."""
    given = [name for name in (*_OF_A_STEP, "chart") if getattr(args, name) is not None]
    if given and not args.output:
        raise InputError(f"--{given[0]} belongs to a picture. Add -o FILE.")
    if args.chart not in (None, PlanChart.STEP) and given[1:]:
        raise InputError(f"--{given[0]} belongs to the step, not to the {args.chart} chart.")
    if args.moment is not None and not 0 <= args.moment <= 1:
        raise InputError(f"--moment is a share of the step, from 0 to 1, not {args.moment:g}.")
    if args.output and args.json:
        raise InputError("-o draws the plan and --json prints it. Give one.")
    if args.output:
        picture_options(args)
        require_qt(window=False)


def draw_plan(document: Document, plan: ModelPlan, args: argparse.Namespace) -> int:
    from nvexplorer.drawing.plans import plan_chart, step_picture
    from nvexplorer.export.subjects import PageSubject

    groups = args.groups and Parallelism(args.groups)
    if groups and groups not in axes_of(plan):
        raise InputError(f"This layout has no {groups} groups. Give --{groups.lower()} a degree above 1.")
    choice = PlanChoice(plan.workload, plan.layout, PlanChart(args.chart or PlanChart.STEP), groups)
    with progress_line():
        machines = [document, *([_rival(args.versus, document, plan)] if args.versus else [])]
        is_step = choice.chart is PlanChart.STEP
        picture = step_picture(machines, choice, args.moment) if is_step else plan_chart(document, choice)
    write_pictures([PageSubject(picture.page)], args, document.brand)
    return 0


def _rival(source: str, document: Document, plan: ModelPlan) -> Document:
    if source == _HEALTHY:
        return healthy_twin(document)
    return large_enough(open_source(source), plan.layout.gpus)
