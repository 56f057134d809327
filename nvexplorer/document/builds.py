"""A slide after some clicks. It follows from the slide alone, so going back, pages and movies all agree."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from enum import Enum, auto

from msgspec import structs

from nvexplorer.document.build import Action, Build
from nvexplorer.document.look import Look
from nvexplorer.document.slides import Element, Live, Part, Slide, paragraphs_of
from nvexplorer.hardware.faults import apply_failure
from nvexplorer.hardware.memo import per_topology
from nvexplorer.hardware.topology import Topology
from nvexplorer.support.errors import InputError
from nvexplorer.support.units import listed

_QUOTED_CHARACTERS = 40


class Pace(Enum):
    """What the traffic does on a click."""

    RESTARTS = auto()
    RUNS_ON = auto()
    STEPS = auto()  # it plays up to the page's own moment, and stands still there


def clicks_of(slide: Slide) -> list[list[Build]]:
    """The builds of each click."""
    clicks: list[list[Build]] = []
    for build in slide.builds:
        if not (build.joined and clicks):
            clicks.append([])
        clicks[-1].append(build)
    return clicks


def click_count(slide: Slide) -> int:
    return len(clicks_of(slide))


def slide_after(slide: Slide, clicks: int) -> Slide:
    """With 0 clicks, as it opens. A build whose target has gone does nothing, since a talk must go on."""
    if not slide.builds:
        return slide
    count, built = sum(map(len, clicks_of(slide)[:clicks])), replace(slide, builds=())
    known = {*Part, *(element.id for element in slide.elements)}
    for name in known.intersection(build.element for build in slide.builds):
        done, pending = (
            [build for build in some if build.element == name] for some in (slide.builds[:count], slide.builds[count:])
        )
        built = built.with_element(_built(slide.element(name), done, pending))
    result = built.element(Part.RESULT)
    return _left_to_guess(built) if result.hidden and not result.content else built


def pace_of(slide: Slide, click: int) -> Pace:
    """For the click that leads to `slide_after(slide, click)`."""
    stepped = {build.element for build in slide.builds if build.action is Action.STEP}
    lives = slide_after(slide, click).lives if stepped else {}
    if any(live.look.step is not None for name, live in lives.items() if name in stepped):
        return Pace.STEPS
    restarts = (
        build.action in (Action.FAIL, Action.LOOK) or (build.action is Action.ELEMENT and build.element in slide.lives)
        for build in (clicks_of(slide)[click - 1] if click else ())
    )
    return Pace.RESTARTS if not click or any(restarts) else Pace.RUNS_ON


def describe_click(slide: Slide, click: int, filled: Callable[[str], str] = str) -> str:
    """What a click does, counted from 1. Words that it reveals are quoted as they are `filled`."""
    first, count = sum(map(len, clicks_of(slide)[: click - 1])), len(clicks_of(slide)[click - 1])
    return "; ".join(_describe_build(slide, index, filled) for index in range(first, first + count))


def _describe_build(slide: Slide, index: int, filled: Callable[[str], str]) -> str:
    def quoted(text: str) -> str:
        words = " ".join(filled(text).split())
        return f"“{words if len(words) <= _QUOTED_CHARACTERS else words[: _QUOTED_CHARACTERS - 1].rstrip() + '…'}”"

    build = slide.builds[index]
    content = next((element.content for element in slide.elements if element.id == build.element), "")
    machine = content.machine if isinstance(content, Live) else None
    names = listed([_name_of(name, machine.topology) if machine else name for name in build.names], 3)
    match build.action:
        case Action.ELEMENT if isinstance(content, str) and (paragraphs := paragraphs_of(content)):
            return f"Reveal {quoted(paragraphs[0].text)}"
        case Action.ELEMENT:
            return f"Reveal the {build.element.rstrip('0123456789')}"
        case Action.BULLET:
            later = sum(
                other.action is Action.BULLET and other.element == build.element for other in slide.builds[index:]
            )
            paragraphs = paragraphs_of(content) if isinstance(content, str) else ()
            return f"Reveal {quoted(paragraphs[-later].text)}" if later <= len(paragraphs) else build.action.label
        case Action.CALLOUT:
            texts = [note.text for note in (machine.annotations if machine else ()) if note.id in build.names]
            return f"Reveal the callout {quoted(texts[0])}" if any(texts[:1]) else build.action.label
        case Action.PART:
            return f"Reveal {names}"
        case Action.ZOOM:
            return f"Zoom to {names or 'the whole machine'}"
        case Action.FAIL:
            return f"Fail {names}"
        case Action.LOOK if build.look and (build.look.shows_data or build.look.view):
            return "Show the data" if build.look.shows_data else f"Show the {build.look.view} view"
    return build.action.label


def _built(element: Element, done: Sequence[Build], pending: Sequence[Build]) -> Element:
    """Bullets are revealed from the end: with fewer builds than paragraphs, the first show from the start."""
    content, actions = element.content, [build.action for build in pending]
    element = replace(element, hidden=Action.ELEMENT in actions)
    if isinstance(content, str) and (waiting := actions.count(Action.BULLET)):
        return replace(element, shown_paragraphs=max(len(paragraphs_of(content)) - waiting, 0))
    if not isinstance(content, Live):
        return element
    for build in done:
        content = _changed(content, build)
    return replace(element, content=replace(content, look=_holding_back(content.look, pending)))


def _left_to_guess(slide: Slide) -> Slide:
    """A result that is still to come reads as a question mark, and no other figure gives it away."""
    for name, live in slide.lives.items():
        slide = slide.with_live(replace(live, look=structs.replace(live.look, concealed=True)), name)
    return slide.with_element(replace(slide.element(Part.RESULT), hidden=False))


def _changed(live: Live, build: Build) -> Live:
    match build.action:
        case Action.ZOOM:
            return replace(live, look=structs.replace(live.look, zoomed_to=build.names, camera=None, opened=None))
        case Action.FAIL:
            return replace(live, machine=replace(live.machine, topology=_failed(live.machine.topology, build.names)))
        case Action.LOOK:
            return replace(live, look=build.look or live.look)
        case Action.STEP:
            return replace(live, look=structs.replace(live.look, step=(live.look.step or 0) + 1))
    return live


def _holding_back(look: Look, pending: Sequence[Build]) -> Look:
    """Without what is still to be revealed. If steps come next, the data waits at its start."""
    callouts, parts = (
        tuple(name for build in pending if build.action is action for name in build.names)
        for action in (Action.CALLOUT, Action.PART)
    )
    upcoming = next((build.action for build in pending if build.action in (Action.STEP, Action.LOOK)), None)
    return structs.replace(
        look,
        hidden_annotations=look.hidden_annotations + callouts,
        hidden_parts=look.hidden_parts + parts,
        step=(look.step or 0) if upcoming is Action.STEP else look.step,
    )


@per_topology
def _failed_once(topology: Topology, failure: str) -> Topology:
    """Kept, so that the engine runs once for all later clicks."""
    return apply_failure(topology, failure)


def _failed(topology: Topology, failures: Sequence[str]) -> Topology:
    for failure in failures:
        with suppress(InputError):
            topology = _failed_once(topology, failure)
    return topology


def _name_of(name: str, topology: Topology) -> str:
    """Of a device, a group, or the link in a failure."""
    if name in topology.index or name in topology.group_by_id:
        return topology.device(name).name if name in topology.index else topology.group_by_id[name].label
    ends = [topology.device(end).name for end in name.split(":")[:2] if end in topology.index]
    return f"the link from {ends[0]} to {ends[1]}" if ends[1:] else name
