"""The views of a web page: the clicks of a talk, or else the choices that a diagram offers."""

from collections.abc import Sequence

import msgspec

from nvexplorer.document.builds import Pace
from nvexplorer.drawing.data.playback import DataPlayback
from nvexplorer.drawing.page.page import Page
from nvexplorer.drawing.transitions.moves import stand_alike
from nvexplorer.drawing.transitions.pages import PageChange
from nvexplorer.export.html.changes import recorded
from nvexplorer.export.html.choices import choices_of
from nvexplorer.export.html.layers import Layer, PanelRun, layers_of
from nvexplorer.export.html.store import Part, Store
from nvexplorer.export.html.targets import Targets, targets_of
from nvexplorer.export.html.words import words_of
from nvexplorer.export.options import ExportOptions
from nvexplorer.export.paging import slide_progress
from nvexplorer.export.subjects import DiagramSubject, SlideSubject, Subject
from nvexplorer.support.progress import part
from nvexplorer.support.units import format_time


class Sheet(msgspec.Struct):
    """A recorded page. Its run takes `run_s` to watch; `still` and `steps` are shares of it."""

    width: float
    height: float
    layers: list[Layer]
    targets: list[Targets]
    run_s: float
    rest_s: float
    still: float
    steps: list[float]


class RecordedView(msgspec.Struct, kw_only=True, omit_defaults=True):
    sheet: Part | None = None
    title: str = ""
    description: str = ""
    words: list[tuple[str, str]] = []
    notes: str = ""
    slide: int = 0  # counted from 1
    pace: str = ""  # of the click that leads here
    change: Part | None = None  # from the view before
    scenario: tuple[int, str] | None = None
    show: str = ""
    refusal: str = ""
    duration: str = ""  # simulated, with its unit
    is_first: bool = False
    is_paused: bool = False


def views_of(subjects: Sequence[Subject], options: ExportOptions, store: Store) -> list[RecordedView]:
    if len(subjects) == 1 and isinstance(subjects[0], DiagramSubject) and options.traffic:
        return _choices(subjects[0], options, store)
    views, numbers = list[RecordedView](), dict[int, int]()
    before: tuple[Page, list[PanelRun]] | None = None
    for index, subject in enumerate(subjects):
        with slide_progress(index, len(subjects)):
            page = subject.page(options)
            runs = [PanelRun(page, panel) for panel in page.panels]
            views.append(view := _view(page, runs, options, store))
            if isinstance(subject, SlideSubject):
                pace = subject.pace if subject.index in numbers else Pace.RESTARTS
                view.slide, view.pace = numbers.setdefault(subject.index, len(numbers) + 1), pace.name.lower()
                view.is_paused = subject.pace is Pace.STEPS or subject.slide.moment is not None
                view.change = before and _change(before, (page, runs), view.is_paused, pace, store)
            before = page, runs
    return views


def _change(
    old: tuple[Page, list[PanelRun]], new: tuple[Page, list[PanelRun]], is_paused: bool, pace: Pace, store: Store
) -> Part | None:
    """Where nothing moves and the traffic goes on, the player has only to fade one page into the other."""
    is_at_start = pace is Pace.RESTARTS and not is_paused
    diagrams = [run.diagram for run in old[1]], [run.diagrams[0] if is_at_start else run.diagram for run in new[1]]
    if pace is not Pace.RESTARTS and len(old[1]) == len(new[1]) and all(map(stand_alike, *diagrams)):
        return None
    change = PageChange(old[0], old[0].time_s, new[0], 0.0 if is_at_start else new[0].time_s, diagrams, redraws=False)
    return store.add(recorded(change, store))


def _choices(subject: DiagramSubject, options: ExportOptions, store: Store) -> list[RecordedView]:
    views, choices = [], list(choices_of(subject))
    for index, choice in enumerate(choices):
        view = RecordedView(refusal=choice.refusal)
        if choice.subject:
            with part(f"Picture {index + 1} of {len(choices)}", index, len(choices)):
                page = choice.subject.page(options)
                view = _view(page, [PanelRun(page, panel) for panel in page.panels], options, store)
            view.duration = "" if subject.picture.look.concealed else format_time(page.duration_s)
        view.scenario, view.show = (choice.scenario, choice.name), choice.show
        view.is_first = choice.subject is subject
        views.append(view)
    return views


def _view(page: Page, runs: Sequence[PanelRun], options: ExportOptions, store: Store) -> RecordedView:
    sheet = store.add(_sheet(page, runs, options, store))
    words = words_of(page, [run.diagram for run in runs])
    return RecordedView(sheet=sheet, title=page.title, description=page.description, words=words, notes=page.notes)


def _sheet(page: Page, runs: Sequence[PanelRun], options: ExportOptions, store: Store) -> Sheet:
    duration_s = page.duration_s
    has_highlight = any(panel.faded for panel in page.panels)  # then the faded whole is what is pointed at
    data = [run.playback for run in runs if isinstance(run.playback, DataPlayback)]
    loop_s = options.loop_s(page) if duration_s else 0.0
    return Sheet(
        page.width,
        page.height,
        layers_of(page, runs, store),
        [targets_of(run, store) for run in runs if not (has_highlight and run.panel.only)],
        run_s=loop_s * page.running_share,
        rest_s=loop_s * (1 - page.running_share),
        still=round(page.time_s / duration_s, 6) if duration_s else 0.0,
        steps=[round(step.time_s / duration_s, 6) for playback in data[:1] for step in playback.steps],
    )
