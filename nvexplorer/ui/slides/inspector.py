"""The right panel while a slide is edited: what fits the selected element, or else the slide."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from msgspec import structs
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGridLayout, QLineEdit, QWidget

from nvexplorer.document import edits as machine_edits
from nvexplorer.document.chart_choice import ChartChoice, ChartKind
from nvexplorer.document.edits import elements as edits
from nvexplorer.document.edits.slides import change_slide
from nvexplorer.document.files.systems import load_system, systems
from nvexplorer.document.look import Look, Show
from nvexplorer.document.model import Annotation, AnnotationKind, Document, View
from nvexplorer.document.planning.choice import PlanChart
from nvexplorer.document.slides import BigFigure, Element, Live, Part, Photo, Plot, PlotKind, Slide, snapshot
from nvexplorer.drawing.layout.compose import views_of
from nvexplorer.engine.traffic import Job, Traffic
from nvexplorer.ui.canvas.stage import VIEW_NAMES
from nvexplorer.ui.kit.commands import Commands
from nvexplorer.ui.kit.drafts import FieldEdit
from nvexplorer.ui.kit.widgets import (
    Choice,
    LayoutItem,
    Refilled,
    button,
    check_box,
    column,
    heading,
    label,
    row,
    table,
    text_field,
)
from nvexplorer.ui.slides.plot_table import PlotTable
from nvexplorer.ui.slides.view import SlideView

CHART_NAMES = {
    ChartKind.BANDWIDTH: "Bandwidth by Size",
    ChartKind.TIME: "Time by Size",
    ChartKind.LINK_LOAD: "Link Load over Time",
    ChartKind.BUSIEST_LINKS: "Busiest Links",
    ChartKind.MATRIX: "GPU × GPU Matrix",
    ChartKind.GENERATIONS: "Generations",
    ChartKind.LADDER: "Bandwidth Ladder",
    ChartKind.LINK_TYPES: "Link Types",
    ChartKind.TP_EFFICIENCY: "Tensor Parallel Efficiency",
    ChartKind.FAILURES: "Single Failures",
    ChartKind.MATERIALS: "Bill of Materials",
}
_KINDS = {str: "Text", BigFigure: "Big figure", Plot: "Chart", Photo: "Image"}
_HOW_TO_TYPE = "Click to type. Ctrl+B emphasises, and { offers live figures."
_HOW_TO_BULLET = "Tab makes a bullet or indents it, and Shift+Tab goes back."
_HOW_TO_POINT = (
    "Right-click a device or a link to pin a callout to it, or to zoom to it, reveal it or fail it on a click."
)


def name_of(element: Element) -> str:
    content = element.content
    if isinstance(content, Live):
        return "Diagram" if content.is_diagram else "Chart" if content.is_chart else "Plan" if content.plan else "Race"
    return element.part.label if element.part else _KINDS[type(content)]


class SlideInspector(QWidget):
    def __init__(self, view: SlideView, commands: Commands) -> None:
        super().__init__()
        self._view, self._commands, self._context, self._choice = view, commands, view.context, view.context.slides
        self._above, self.figures, self._below = Refilled(), PlotTable(view.context), Refilled()
        self._shown: tuple[object, ...] = ()
        self._on_page: set[str] = set()
        self.setLayout(column(self._above, self.figures, self._below, gap=10))
        self.figures.hide()
        self._choice.changed.connect(self._follow)
        view.arrived.connect(self._follow)

    def type_in_callout(self, name: str) -> None:
        for field in self._above.findChildren(QLineEdit):
            if field.isVisible() and field.objectName() == name:
                field.setFocus()
                field.selectAll()

    def _follow(self) -> None:
        slide, chosen = self._choice.slide, self._choice.element
        view = self._view
        is_cramped = bool(view.selected and view.selected.is_cramped)
        if self._choice.click is None or not self._on_page:  # or the list of clicks would jump under the pointer
            self._on_page = {each.id for each in view.elements} | {slot.part for slot in view.empty_slots if slot.part}
        shown = (id(slide), chosen, is_cramped, None if chosen else self._on_page, slide)
        if slide is None or shown[:-1] == self._shown[:-1]:
            return None
        self._shown, element = shown, slide.element(chosen) if slide.has(chosen) else None
        if element and isinstance(element.content, Plot):
            self.figures.show_plot(element.id, element.content)
        self.figures.setVisible(bool(element and isinstance(element.content, Plot)))
        self._below.setVisible(element is not None)
        if not element:
            return self._above.fill(*self._of_slide(slide))
        warning = [label("Too small for the back row: say less, or give it more room.", "warning", wraps=True)]
        self._above.fill(heading(name_of(element)), *self._of_element(element), *warning * is_cramped)
        chips = [] if element.part else [self._chip("Duplicate", "duplicate")]
        chips += [self._chip("Put back", "put_element_back", "Let the layout place it again")] * bool(element.area)
        if element.part and element.content and slide.live:
            chips += [button("Automatic words", partial(self._set, element.id, ""), "chip")]
        return self._below.fill(row(*chips, self._chip("Delete", "delete"), None, gap=0))

    def _chip(self, text: str, command: str, tip: str = "", role: str = "chip") -> QWidget:
        return button(text, partial(self._commands.run, command), role, tip)

    def _of_slide(self, slide: Slide) -> list[LayoutItem]:
        def show(part: Part, is_shown: bool) -> None:
            change = edits.restore_part if is_shown else edits.remove_element
            self._choice.edit(f"{'Show' if is_shown else 'Remove'} {part.label.lower()}", lambda s: change(s, part))

        wanted = self._on_page | slide.removed
        parts = QGridLayout()
        parts.setVerticalSpacing(6)
        cell = 0
        for part in sorted((part for part in Part if part in wanted), key=_has_long_label):
            span = 1 + _has_long_label(part)
            cell += cell % span
            box = check_box(part.label, part not in slide.removed, partial(show, part))
            parts.addWidget(box, cell // 2, cell % 2, 1, span, Qt.AlignmentFlag.AlignLeft)
            cell += span
        stop = self._field("Label on the strip", slide.stop, lambda slide, text: replace(slide, stop=text), "No strip")
        layout = self._chip(f"{slide.layout.label}…", "change_layout", "Choose another layout", "")
        brand = self._chip("Colours, font and logo…", "brand", "For the whole talk", "")
        rows = table([("Layout", layout), ("Brand", brand), ("Strip", stop)])
        return [heading(f"Slide {self._choice.index + 1}"), rows, 6, heading("Shows"), parts]

    def _of_element(self, element: Element) -> list[LayoutItem]:
        match content := element.content:
            case Live():
                return self._of_live(element.id, content)
            case Plot():
                kinds = {kind: kind.capitalize() for kind in PlotKind}
                kind = Choice("Kind of chart", lambda pick: self._set(element.id, structs.replace(content, kind=pick)))
                unit = self._content_field(element.id, "Unit", content.unit, lambda c, t: structs.replace(c, unit=t))
                how = "Type numbers or {figures}, or paste from a spreadsheet."
                return [table([("Kind", kind.offer(kinds, content.kind)), ("Unit", unit)]), _hint(how)]
            case Photo():
                words = self._content_field(
                    element.id, "Description", content.description, lambda c, t: replace(c, description=t)
                )
                words.setPlaceholderText("For those who cannot see it")
                return [words, self._chip("Choose another…", "replace_image", role="")]
        if element.part and not element.part.is_worded:
            return [_hint("It follows the slide by itself. Delete it here, and bring it back in the slide's panel.")]
        return [_hint(f"{_HOW_TO_TYPE} {_HOW_TO_BULLET * (not element.part and isinstance(content, str))}")]

    def _of_live(self, name: str, live: Live) -> list[LayoutItem]:
        def set_live(**fields: Any) -> None:
            self._set(name, replace(live, **fields))

        rows: list[tuple[str, str | QWidget]] = []
        if live.rivals:
            rows += [("Machines", ", ".join(machine.title for machine in live.machines))]
        else:
            machines = {None: live.machine.title[:60]} | {system.id: system.name for system in systems()}
            rows += [("Machine", Choice("Machine", partial(self._set_system, name), compact=True).offer(machines))]
        if live.is_diagram:
            views = {
                view: VIEW_NAMES[view] for view in View if view in (*views_of(live.machine.topology), View.LOGICAL)
            }
            view = Choice("View", lambda pick: set_live(look=structs.replace(live.look, view=pick, camera=None)))
            show = Choice(
                "Shows", lambda pick: set_live(look=structs.replace(live.look, show=pick, step=None, chunk=None))
            )
            shows = {Show.LOAD: "Link load", Show.DATA: "The data"}
            now = live.look.view or live.machine.view
            rows += [("View", view.offer(views, now if now in views else next(iter(views))))]
            rows += [("Shows", show.offer(shows, Show.DATA if live.look.shows_data else Show.LOAD))]
        elif plan := live.plan:
            pages = Choice("Chart", lambda pick: set_live(plan=structs.replace(plan, chart=pick)))
            rows += [] if live.rivals else [("Chart", pages.offer({c: c.capitalize() for c in PlanChart}, plan.chart))]
        elif live.chart and live.chart.kind in CHART_NAMES:
            kind = Choice("Chart", lambda pick: set_live(chart=ChartChoice(pick)), compact=True)
            rows += [("Chart", kind.offer(CHART_NAMES, live.chart.kind))]
        called = self._content_field(name, "Name", live.name, lambda live, text: replace(live, name=text.strip()))
        called.setPlaceholderText("To quote: {name.time}")
        over = self._content_field(name, "Label", live.label, lambda live, text: replace(live, label=text))
        over.setPlaceholderText("Words above it")
        where = "the planner" if live.plan else "the comparison" if live.rivals or live.algorithms else "the canvas"
        items: list[LayoutItem] = [
            table([*rows, ("Label", over), ("Name", called)]),
            self._chip(
                f"Edit in {where}".replace("in the canvas", "on the canvas"), "open_element", "Or double-click it", ""
            ),
        ]
        if live.is_diagram:
            callouts = [note for note in live.machine.annotations if note.kind is AnnotationKind.CALLOUT]
            items += [_hint(_HOW_TO_POINT), *(self._of_callout(name, note) for note in callouts)]
        return items

    def _of_callout(self, name: str, note: Annotation) -> LayoutItem:
        def reworded(live: Live, text: str) -> Live:
            now = next((each for each in live.machine.annotations if each.id == note.id), note)
            worded = structs.replace(now, text=text.replace(" ¶ ", "\n"))
            return replace(live, machine=machine_edits.update_annotation(live.machine, worded))

        def remove(slide: Slide) -> Slide:
            live = slide.lives[name]
            builds = tuple(each for each in slide.builds if (each.element, each.names) != (name, (note.id,)))
            machine = machine_edits.remove(live.machine, (note.id,))
            return replace(slide.with_live(replace(live, machine=machine), name), builds=builds)

        words = self._content_field(name, "Callout", note.text.replace("\n", " ¶ "), reworded)
        words.setObjectName(note.id)
        return row(words, button("Remove", partial(self._choice.edit, "Remove callout", remove), "chip"), gap=2)

    def _set(self, name: str, content: Any) -> None:
        self._choice.edit("Change element", lambda slide: edits.set_content(slide, name, content))

    def _set_system(self, name: str, system_id: str | None) -> None:
        """The collective and its size carry over, as in the gallery."""

        def change(slide: Slide) -> Slide:
            live, machine = slide.lives[name], load_system(system_id or "")
            jobs = tuple(Job(job.collective, job.size_bytes) for job in live.machine.traffic.jobs[:1])
            traffic = Traffic(jobs=jobs) if jobs and len(machine.topology.gpus) > 1 else None
            return slide.with_live(
                replace(live, machine=snapshot(machine, traffic), look=Look(show=live.look.show)), name
            )

        if system_id:
            self._choice.edit("Change machine", change)

    def _field(self, name: str, text: str, change: Callable[[Slide, str], Slide], placeholder: str = "") -> Any:
        index = self._choice.index

        def changed(talk: Document, text: str) -> Document:
            return change_slide(talk, index, lambda slide: change(slide, text))

        return text_field(name, text, FieldEdit(self._context.workspace.edit, "Edit slide", changed), placeholder)

    def _content_field(self, element: str, name: str, text: str, change: Callable[[Any, str], Any]) -> Any:
        return self._field(
            name, text, lambda s, text: edits.set_content(s, element, change(s.element(element).content, text))
        )


def _has_long_label(part: Part) -> bool:
    return " " in part.label


def _hint(text: str) -> QWidget:
    return label(text.strip(), "dim", size_px=12, wraps=True)
