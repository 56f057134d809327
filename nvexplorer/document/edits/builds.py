"""Adds, changes, reorders and removes the builds of one slide. `slides.set_slide` then puts it into its talk."""

from collections.abc import Sequence
from dataclasses import replace

from msgspec import structs

from nvexplorer.document.build import Action, Build
from nvexplorer.document.builds import click_count, slide_after
from nvexplorer.document.edits.common import checked
from nvexplorer.document.slides import Live, Slide, paragraphs_of
from nvexplorer.document.slides.limits import check_slide
from nvexplorer.hardware.faults import apply_failure
from nvexplorer.hardware.topology import Topology
from nvexplorer.support.errors import InputError


def add_build(slide: Slide, build: Build, at: int | None = None) -> Slide:
    """Before the build `at`, or as the last."""
    at = len(slide.builds) if at is None else at
    _check(slide, build := checked(build, "build"))
    return _with(slide, [*slide.builds[:at], build, *slide.builds[at:]])


def remove_build(slide: Slide, at: int) -> Slide:
    """The rest of its click stays a click."""
    if not 0 <= at < len(slide.builds):
        raise InputError(f"This slide has no build {at + 1}.")
    later = list(slide.builds[at + 1 :])
    if later and not slide.builds[at].joined:
        later[0] = structs.replace(later[0], joined=False)
    return _with(slide, [*slide.builds[:at], *later])


def build_bullets(slide: Slide, element_id: str) -> Slide:
    """A click for each paragraph of a text that has none yet."""
    build = Build(Action.BULLET, element_id)
    slide = add_build(slide, build)
    return _with(slide, [*slide.builds, *[build] * _spare_paragraphs(slide, element_id)])


def build_outwards(slide: Slide, element_id: str, device: str) -> Slide:
    """One click reveals a device close up. Each next one steps back: to its tray, its rack, the whole machine."""
    topology, zoom = _live(slide, Build(Action.ZOOM, element_id)).machine.topology, Action.ZOOM
    is_new = not any(build.element == element_id for build in slide.builds)
    slide = add_build(slide, Build(Action.ELEMENT, element_id)) if is_new else slide
    slide = add_build(slide, Build(zoom, element_id, (device,), joined=is_new))
    gpus = set(topology.gpus)
    by_size = {len(gpus.intersection(topology.devices_in(group.id))): group.id for group in topology.ancestors(device)}
    stops = [(name,) for size, name in by_size.items() if size < len(gpus)]
    return _with(slide, [*slide.builds, *(Build(zoom, element_id, names) for names in (*stops, ()))])


def _with(slide: Slide, builds: Sequence[Build]) -> Slide:
    first = [structs.replace(build, joined=False) for build in builds[:1]]
    check_slide(slide := replace(slide, builds=(*first, *builds[1:])))
    return slide


def _check(slide: Slide, build: Build) -> None:
    slide.element(build.element)
    if build.action is Action.ELEMENT:
        if any((other.action, other.element) == (build.action, build.element) for other in slide.builds):
            raise InputError("A click reveals this element already.")
    elif build.action is Action.BULLET:
        if _spare_paragraphs(slide, build.element) <= 0:
            raise InputError("No bullet is left to reveal here. Choose a text, or add a line to it.")
    else:
        _check_live(_live(slide_after(slide, click_count(slide)), build), build)


def _check_live(live: Live, build: Build) -> None:
    if not build.names and build.action in (Action.CALLOUT, Action.PART, Action.FAIL):
        raise InputError(f'"{build.action.label}" needs to know which.')
    if build.action is Action.LOOK and build.look is None:
        raise InputError("Say which view the click changes to.")
    topology = live.machine.topology
    for name in build.names:
        if build.action is Action.FAIL:
            topology = apply_failure(topology, name)
        elif build.action is Action.CALLOUT and all(note.id != name for note in live.machine.annotations):
            raise InputError(f"This diagram has no callout called {name!r}.")
        elif build.action in (Action.PART, Action.ZOOM) and not _holds(topology, name):
            raise InputError(f"This machine has no device or group called {name!r}.")


def _holds(topology: Topology, name: str) -> bool:
    return any(device in topology.index for device in topology.devices_in(name))


def _live(slide: Slide, build: Build) -> Live:
    live = slide.element(build.element).content
    if not isinstance(live, Live) or (build.action is not Action.FAIL and (live.chart or live.plan)):
        raise InputError(f'"{build.action.label}" needs a diagram.')
    return live


def _spare_paragraphs(slide: Slide, element_id: str) -> int:
    text = slide.element(element_id).content
    taken = sum((build.action, build.element) == (Action.BULLET, element_id) for build in slide.builds)
    return len(paragraphs_of(text)) - taken if isinstance(text, str) else 0
