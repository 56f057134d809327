"""Draws the elements that come from the engine: diagrams, races, the planner's step and the built-in charts."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from nvexplorer.document.planning.choice import PlanChart
from nvexplorer.document.slides import Live, Part
from nvexplorer.document.slides.markup import plain
from nvexplorer.drawing.charts import chart_of, chart_title
from nvexplorer.drawing.charts.duel import run_duel
from nvexplorer.drawing.charts.race import run_race
from nvexplorer.drawing.graphics.geometry import Box
from nvexplorer.drawing.graphics.shapes import Anchor, Rect, Shape
from nvexplorer.drawing.graphics.style import BOLD, CAPTION_PX, LABEL_PX, Style
from nvexplorer.drawing.page import words
from nvexplorer.drawing.page.elements import Role
from nvexplorer.drawing.page.footer import fewer_clauses
from nvexplorer.drawing.page.heading import Heading
from nvexplorer.drawing.page.page import Page
from nvexplorer.drawing.page.picture import Picture, make_picture
from nvexplorer.drawing.page.poster import diagram_page, simulated
from nvexplorer.drawing.page.quantities import outcome_of
from nvexplorer.drawing.page.typeset import MIDDLE, Type, set_text
from nvexplorer.drawing.plans import plan_chart, plan_title, step_picture
from nvexplorer.drawing.slides.layouts import UNDER_CAPTION
from nvexplorer.drawing.slides.wording import Words
from nvexplorer.support.errors import InputError
from nvexplorer.support.units import format_size

_STANDARD_WIDTHS_FROM = 1400.0  # a diagram this wide has the one scale of widths that all slides share
_LABEL_HEIGHT = 92.0
_LEAST_SIDE = 180.0  # axes and keys alone take about this much


@dataclass(frozen=True)
class Prepared:
    """What the engine made of a `Live`. `draw` gives a page that has only it, in a box.

    A plain diagram has a `picture`, and a `refusal` if its traffic cannot run.
    """

    name: str
    heading: Heading
    draw: Callable[[Box], Page]
    role: Role = Role.DIAGRAM
    picture: Picture | None = None
    refusal: str = ""


def live_title(live: Live) -> str:
    """Found without running the engine."""
    if live.plan:
        return plan_title(live.plan)
    if live.chart or live.is_diagram:
        return chart_title(live.machine, live.chart) if live.chart else words.title(live.machine)
    return " against ".join(algorithm.label for algorithm in live.algorithms) or "Side by side"


def prepared(live: Live, style: Style, size: tuple[float, float], without: frozenset[Part]) -> Prepared:
    """Never refuses: a talk must go on, so what cannot run says why in its place.

    `without` are the parts that the slide does not show as they would be.
    """

    def refused(reason: str, box: Box) -> Page:
        why = set_text("", Role.BODY, plain(reason), box, Type(28, style.theme.fault), style, MIDDLE)
        return Page(*size, style, why.shapes)

    try:
        result = _prepared(live, style, size, without)
    except InputError as error:
        reason = str(error)
        return Prepared(title := live_title(live), Heading(title), lambda box: refused(reason, box))

    def draw(box: Box) -> Page:
        try:
            return result.draw(Box.centred(*box.centre, max(box.width, _LEAST_SIDE), max(box.height, _LEAST_SIDE)))
        except InputError as error:
            return refused(str(error), box)

    return replace(result, draw=draw)


def labelled(live: Live, ready: Prepared, box: Box, said: Words, style: Style) -> tuple[list[Shape], Box]:
    """Where a slide has several, each has its name and its result over it. Gives those, and the room that is left."""
    theme, removed, picture, shapes = style.theme, said.slide.removed, ready.picture, list[Shape]()
    whole, box = box, box.padded(top=-min(UNDER_CAPTION, box.height / 10))
    top = box._replace(height=min(_LABEL_HEIGHT, box.height / 3) / 2)
    lower = top._replace(top=top.bottom, height=0.8 * top.height)
    facts = [*(() if Part.WARNINGS in removed else ready.heading.warnings)]
    if picture and Part.TRAFFIC not in removed:
        facts += [ready.refusal or simulated(picture.untimed_caption)]
    details = fewer_clauses(" · ".join(filter(None, facts)), CAPTION_PX, box.width, style)
    ink = theme.fault if ready.refusal else theme.warning if len(facts) > 1 else theme.dim
    for text, room, type_ in (
        (
            plain("" if Part.RESULT in removed else ready.heading.result),
            top.padded(left=-0.7 * top.width),
            Type(40, theme.accent, BOLD, 1.1, anchor=Anchor.END, wraps_below=LABEL_PX),
        ),
        (
            said.paragraphs(live.label) or plain("" if Part.FACTS in removed else ready.name),
            top.padded(right=-0.3 * top.width * bool(ready.heading.result)),
            Type(32, theme.text, BOLD, 1.1, wraps_below=20),
        ),
        (plain(details), lower, Type(CAPTION_PX, ink, line=1.0, wraps_below=LABEL_PX)),
    ):
        shapes += set_text("", Role.BODY, text, room, type_, style, MIDDLE).shapes
    if not shapes:
        return [], whole
    return [Rect(Box(box.left, box.top - 10, box.width, 1.5), fill=theme.edge), *shapes], box.padded(
        top=-2 * top.height
    )


def _prepared(live: Live, style: Style, size: tuple[float, float], without: frozenset[Part]) -> Prepared:
    machine, look = live.machine, live.look
    if live.plan and live.plan.chart is PlanChart.STEP:
        step = replace(step_picture(live.machines, live.plan, look.moment), hide_idle=look.hide_idle)
        name = step.title if live.rivals else machine.title
        return Prepared(name, step.heading, lambda box: step.framed(style, size, None, box))
    if chart := plan_chart(machine, live.plan) if live.plan else live.chart and chart_of(machine, live.chart):
        heading = Heading(chart.title, chart.subtitle, warnings=chart.warnings)
        return Prepared(
            chart.title, heading, lambda box: Page(*size, style, chart.shapes(box.padded(top=-16), style)), Role.CHART
        )
    if not live.is_diagram:
        race = (
            run_race(live.machines, machine.traffic, look)
            if live.rivals
            else run_duel(machine, machine.traffic, live.algorithms, look)
        )
        heading, (first, *others) = race.heading, race.racers[0].outcome.results
        if live.rivals and Part.TITLE in without and not others:  # only the automatic title says what ran
            heading = replace(heading, figures=[(format_size(first.job.size_bytes), first.job.collective.label)])
        return Prepared(race.title, heading, lambda box: race.framed(style, size, None, box))
    outcome, refusal = None, ""
    try:
        outcome = outcome_of(machine.topology, machine.traffic)
    except InputError as error:
        refusal = str(error) if machine.topology.gpus else ""  # with no GPUs, nobody expects traffic
    picture = make_picture(look, machine, outcome)

    def draw(box: Box) -> Page:
        is_wide = box.width >= _STANDARD_WIDTHS_FROM
        weighted = replace(picture, panel=replace(picture.panel, weight=1.0 if is_wide else None))
        has_rack = is_wide and Part.RACK not in without
        return diagram_page(weighted, box, style, size, CAPTION_PX, Part.TRAFFIC not in without, has_rack)

    heading = replace(Heading.of(machine), result=picture.result)
    return Prepared(machine.title, heading, draw, Role.DIAGRAM, picture, refusal)
