"""Lays a slide out as a page. This runs the engine, so the window calls it off its own thread."""

from dataclasses import replace

from nvexplorer.document.edits.slides import slide_at
from nvexplorer.document.model import Document
from nvexplorer.document.planning.choice import PlanChart
from nvexplorer.document.slides import Slide, snapshot
from nvexplorer.drawing.charts import chart_of, chart_title
from nvexplorer.drawing.charts.duel import run_duel
from nvexplorer.drawing.charts.race import run_race
from nvexplorer.drawing.graphics.style import LABEL_PX, Style
from nvexplorer.drawing.page import words
from nvexplorer.drawing.page.blanks import filled, outcome_of
from nvexplorer.drawing.page.page import SLIDE, Page
from nvexplorer.drawing.page.picture import make_picture
from nvexplorer.drawing.page.poster import (
    Heading,
    body,
    heading_shapes,
    poster,
)
from nvexplorer.drawing.plans import plan_chart, plan_title, step_picture
from nvexplorer.drawing.slides.furniture import cover_page, strip_shapes
from nvexplorer.support.errors import InputError

Size = tuple[float, float]


def slide_page(document: Document, index: int, style: Style, size: Size = SLIDE) -> Page:
    return page_of(slide_at(document, index), stops_of(document), style, size)


def slide_document(document: Document, index: int) -> Document:
    """What a picture of a slide may carry: its machine and traffic, but no slides and no notes."""
    slide = slide_at(document, index)
    return replace(snapshot(slide.machine).for_pictures, view=slide.look.view or slide.machine.view)


def stops_of(document: Document) -> tuple[str, ...]:
    """The labels along the strip, in the order in which the talk reaches them."""
    return tuple(dict.fromkeys(slide.stop for slide in document.slides if slide.stop))


def slide_title(slide: Slide) -> str:
    """The title as written, with its blanks not filled in."""
    if slide.title or slide.is_diagram:
        return slide.title or words.title(slide.machine)
    if slide.plan:
        return plan_title(slide.plan)
    names = " against ".join(algorithm.label for algorithm in slide.algorithms)
    return chart_title(slide.machine, slide.chart) if slide.chart else names or "Side by side"


def page_of(slide: Slide, stops: tuple[str, ...], style: Style, size: Size = SLIDE) -> Page:
    """Never refuses: a talk must go on, so a slide whose traffic cannot run says why."""
    style = replace(style, least_text_px=LABEL_PX)
    try:
        page = _page(slide, stops if slide.stop else (), style, size)
    except InputError as error:
        heading, room = _heading(slide, Heading(slide_title(slide))), body(size)
        lines = enumerate(style.wrapped(str(error), 28, room.width, most_lines=8))
        why = [style.text(line, room.left, room.y + 40 * row, 28, style.theme.fault) for row, line in lines]
        page = Page(*size, style, [heading_shapes(heading, size[0], style), *why], title=heading.title)
    return replace(page, notes=filled(slide.notes, slide.machine))


def _page(slide: Slide, stops: tuple[str, ...], style: Style, size: Size) -> Page:
    if slide.plan and slide.plan.chart is PlanChart.STEP:
        step = step_picture(slide.machines, slide.plan, slide.look.moment)
        page: Page = step.framed(style, size, _heading(slide, step.heading))
        return replace(page, fixed=[*page.fixed, strip_shapes(stops, slide.stop, size, style)])
    chart = (
        plan_chart(slide.machine, slide.plan) if slide.plan else slide.chart and chart_of(slide.machine, slide.chart)
    )
    if chart:
        heading = _heading(slide, Heading(chart.title, chart.subtitle, warnings=chart.warnings))
        shapes = [heading_shapes(heading, size[0], style), *chart.shapes(body(size).padded(top=-12, bottom=28), style)]
        return Page(*size, style, shapes, title=heading.title)
    if slide.rivals or slide.algorithms:
        machine, look = slide.machine, slide.look
        race = (
            run_race(slide.machines, machine.traffic, look)
            if slide.rivals
            else run_duel(machine, machine.traffic, slide.algorithms, look)
        )
        page = race.framed(style, size, _heading(slide, race.heading))
        return replace(page, fixed=[*page.fixed, strip_shapes(stops, slide.stop, size, style)])
    heading = _heading(slide, Heading.of(slide.machine))
    return replace(_diagram_page(slide, heading, stops, style, size), title=heading.title)


def _heading(slide: Slide, plain: Heading) -> Heading:
    """The slide's own words, where it has any."""
    title, caption, eyebrow = (filled(text, slide.machine) for text in (slide.title, slide.caption, slide.eyebrow))
    return Heading(
        title or plain.title, caption or plain.subtitle, eyebrow or plain.eyebrow, plain.warnings, plain.figures
    )


def _diagram_page(slide: Slide, heading: Heading, stops: tuple[str, ...], style: Style, size: Size) -> Page:
    """Traffic that cannot run is left out, and the footer says why."""
    machine, outcome, refusal = slide.machine, None, ""
    try:
        outcome = outcome_of(machine.topology, machine.traffic)
    except InputError as error:
        refusal = str(error)
    picture = make_picture(slide.look, machine, outcome)
    if slide.look.cover:
        return cover_page(picture, heading, style, size)
    page = poster(picture, style, size, heading, refusal=refusal, weight=1.0)  # one scale of widths for every slide
    return replace(page, fixed=[*page.fixed, strip_shapes(stops, slide.stop, size, style)])
