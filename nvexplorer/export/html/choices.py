"""The pictures that the reader of a diagram's page can switch between: each scenario, as load and as data."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from msgspec import structs

from nvexplorer.document.look import Show
from nvexplorer.drawing.logical.scene import LogicalScene
from nvexplorer.drawing.page.picture import make_picture
from nvexplorer.drawing.page.quantities import outcome_of
from nvexplorer.export.subjects import DiagramSubject
from nvexplorer.support.errors import InputError

MOST_SCENARIOS = 12


class ScenarioChoice(NamedTuple):
    """Without a `subject`, `refusal` says why the scenario cannot run."""

    scenario: int
    name: str
    show: Show
    subject: DiagramSubject | None
    refusal: str = ""


def choices_of(subject: DiagramSubject) -> Iterator[ScenarioChoice]:
    """`subject` itself is among them. A part of a machine keeps its scene, so it offers only other scenarios."""
    panel, look = subject.picture.panel, subject.picture.look
    document, shown = panel.scene.document, Show.DATA if look.shows_data else Show.LOAD
    is_part = bool(panel.subject or panel.only or subject.source or (panel.scene.excerpt and not look.hide_idle))
    is_fixed = panel.playback is None or (is_part and isinstance(panel.scene, LogicalScene))
    for index, traffic in enumerate(document.scenarios):
        name = traffic.name or f"Scenario {index + 1}"
        for show in [shown] if is_part or is_fixed else Show:
            if (index, show) == (document.active_scenario, shown):
                yield ScenarioChoice(index, name, show, subject)
            elif not is_fixed:
                try:
                    yield ScenarioChoice(index, name, show, _other(subject, index, show, is_part))
                except InputError as error:
                    yield ScenarioChoice(index, name, show, None, str(error))


def _other(subject: DiagramSubject, scenario: int, show: Show, keeps_scene: bool) -> DiagramSubject:
    panel = subject.picture.panel
    if scenario >= MOST_SCENARIOS and scenario != panel.scene.document.active_scenario:
        raise InputError(f"A web page plays only the first {MOST_SCENARIOS} scenarios.")
    document = replace(panel.scene.document, active_scenario=scenario)
    look = structs.replace(subject.picture.look, show=show, step=None, chunk=None, moment=None)
    picture = make_picture(look, document, outcome_of(document.topology, document.traffic), panel.overlay)
    kept = replace(picture.panel, scene=panel.scene, subject=panel.subject, only=panel.only)
    return replace(subject, picture=replace(picture, panel=kept) if keeps_scene else picture)
