"""The builds of the chosen slide, click by click."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial, reduce
from html import escape

from msgspec import structs
from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QListWidget, QMenu, QWidget

from nvexplorer.document.build import Action, Build
from nvexplorer.document.builds import click_count, clicks_of, describe_click
from nvexplorer.document.edits import builds as edits
from nvexplorer.document.slides import Element, Live, Part, Slide, paragraphs_of
from nvexplorer.ui.kit.widgets import button, column, heading, label, named, row
from nvexplorer.ui.slides.view import typed
from nvexplorer.ui.state.context import Context
from nvexplorer.ui.state.slide_choice import SlideChange
from nvexplorer.ui.state.workspace import Selection

_MOST_SHOWN_ROWS = 8


def add_click(context: Context, *builds: Build) -> bool:
    """Builds that all happen on one new click."""

    joined = (structs.replace(build, joined=number > 0) for number, build in enumerate(builds))
    return _change(context, "Add click", partial(reduce, edits.add_build, list(joined)))


def offer_clicks_on(menu: QMenu, context: Context, element: str, selection: Selection) -> None:
    """What a click can do to some of a diagram's devices, groups, links and callouts."""
    if not ((slide := context.slides.slide) and (live := slide.lives.get(element))):
        return
    topology, notes = live.machine.topology, {note.id for note in live.machine.annotations}
    parts = tuple(name for name in selection.names if name in topology.index or name in topology.group_by_id)
    links = [topology.links[index] for index in sorted(selection.links) if index < len(topology.links)]
    for text, action, names in (
        ("Reveal on a Click", Action.CALLOUT, tuple(name for name in selection.names if name in notes)),
        ("Zoom Here on a Click", Action.ZOOM, parts),
        ("Reveal on a Click", Action.PART, parts),
        ("Fail on a Click", Action.FAIL, (*parts, *(f"{link.a}:{link.b}" for link in links[:1]))),
    ):
        if names:
            menu.addAction(text, partial(add_click, context, Build(action, element, names)))
    if len(parts) == 1:
        menu.addAction("Start Here, and Zoom Out Click by Click", partial(_outwards, context, element, parts[0]))


def offer_clicks_for(menu: QMenu, context: Context, element: Element, visit: Callable[[str], object]) -> None:
    """What a click can do to a whole element. `visit` takes a diagram to the canvas."""

    def offer(text: str, action: Action, *names: str) -> None:
        menu.addAction(text.replace("&", "&&"), partial(add_click, context, Build(action, element.id, names)))

    content, slide = element.content, context.slides.slide
    actions = [build.action for build in (slide.builds if slide else ()) if build.element == element.id]
    if isinstance(content, str) and not element.part and len(paragraphs_of(content)) > max(len(actions), 1):
        bullets = partial(edits.build_bullets, element_id=element.id)
        menu.addAction("Bullet by Bullet", partial(_change, context, "Add clicks", bullets))
    if not {Action.ELEMENT, Action.BULLET}.intersection(actions):
        offer("Appear", Action.ELEMENT)
    if isinstance(content, Live) and content.is_diagram:
        for gpu in content.machine.topology.gpus[:1]:
            menu.addAction("One GPU, Then Its Tray, Then All", partial(_outwards, context, element.id, gpu))
        for note in content.machine.annotations:
            offer(
                f"Reveal “{' '.join(note.text.replace('{card}', 'Card').split())[:32] or note.kind}”",
                Action.CALLOUT,
                note.id,
            )
        offer("Play the Next Step", Action.STEP)
        offer("Show the Whole Machine", Action.ZOOM)
        if slide and not any(build.element == Part.RESULT for build in slide.builds):
            menu.addAction("Reveal the Result", partial(add_click, context, Build(Action.ELEMENT, Part.RESULT)))
        menu.addAction("Another View, a Zoom or a Fault…", partial(visit, element.id))


def _outwards(context: Context, element: str, device: str) -> None:
    _change(context, "Add clicks", lambda slide: edits.build_outwards(slide, element, device))


def _change(context: Context, name: str, change: SlideChange, then: int | None = None) -> bool:
    """Afterwards click `then` is previewed: by default the last."""
    choice = context.slides
    if (done := choice.edit(name, change)) and (slide := choice.slide):
        last = click_count(slide)
        choice.choose(choice.index, click=(last if then is None else min(then, last)) if last else None)
    return done


class _List(QListWidget):
    def __init__(self, remove: Callable[[], object]) -> None:
        super().__init__()
        self._remove = remove
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)

    def event(self, event: QEvent) -> bool:
        """The window's keys would act on the slide instead."""
        if isinstance(event, QKeyEvent) and (event.key() in (Qt.Key.Key_Delete, Qt.Key.Key_Backspace) or typed(event)):
            if event.type() is QEvent.Type.KeyPress and not typed(event):
                self._remove()
            event.accept()
            return True
        return super().event(event)


class Clicks(QWidget):
    """Choosing a row previews it. `menu` is filled with what could be added whenever it opens."""

    def __init__(self, context: Context, menu: QMenu) -> None:
        super().__init__()
        self._context, self._choice = context, context.slides
        self.rows = named(_List(self._remove), "Clicks")
        add = button("Add click", lambda: None, "chip", "Reveal something, move the camera or fail a link")
        add.setMenu(menu)
        self._none = label(
            "Nothing happens on a click yet: the next one turns the slide.", "dim", size_px=12, wraps=True
        )
        self._buttons = [
            button("Earlier", partial(self._move, -1), "chip"),
            button("Later", partial(self._move, 1), "chip"),
            button("Join", self._join, "chip", "Let it happen on the click before"),
            button("Remove", self._remove, "chip"),
        ]
        self.setLayout(
            column(row(heading("Clicks"), None, add), self._none, self.rows, row(*self._buttons, None, gap=0), gap=4)
        )
        self.rows.currentRowChanged.connect(self._preview)
        self._choice.changed.connect(self._follow)
        self._follow()

    def _follow(self) -> None:
        slide, click, rows = self._choice.slide, self._choice.click, self.rows
        count = click_count(slide) if slide else 0
        texts = [f"{number}   {describe_click(slide, number)}" for number in range(1, count + 1) if slide]
        texts = ["As it opens", *texts] if texts else []
        rows.blockSignals(True)
        if texts != [rows.item(number).text() for number in range(rows.count())]:
            rows.clear()
            rows.addItems(texts)
            for number, text in enumerate(texts):
                rows.item(number).setToolTip(f"<p>{escape(text)}</p>")
            rows.setFixedHeight(min(len(texts), _MOST_SHOWN_ROWS) * max(rows.sizeHintForRow(0), 0) + 4)
        rows.setCurrentRow(-1 if click is None else click)
        rows.blockSignals(False)
        rows.setVisible(bool(count))
        self._none.setVisible(not count)
        at = click or 0
        for chip, is_enabled in zip(self._buttons, (at > 1, 0 < at < count, at > 1, at > 0), strict=True):
            chip.setVisible(bool(count))
            chip.setEnabled(is_enabled)

    def _preview(self, click: int) -> None:
        self._choice.choose(self._choice.index, click=click if click >= 0 else None)

    def _move(self, step: int) -> None:
        self._rearrange("Move click", lambda clicks, at: clicks.insert(at + step, clicks.pop(at)), step)

    def _join(self) -> None:
        self._rearrange("Join clicks", lambda clicks, at: clicks[at - 1].extend(clicks.pop(at)), -1)

    def _remove(self) -> None:
        self._rearrange("Remove click", list.pop, 0)

    def _rearrange(self, name: str, rearrange: Callable[[list[list[Build]], int], object], step: int) -> None:
        def change(slide: Slide, at: int) -> Slide:
            rearrange(clicks := clicks_of(slide), at)
            builds = (structs.replace(build, joined=n > 0) for click in clicks for n, build in enumerate(click))
            return replace(slide, builds=tuple(builds))

        if click := self._choice.click:
            _change(self._context, name, partial(change, at=click - 1), click + step)
