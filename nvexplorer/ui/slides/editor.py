"""The slide with its notes, its bar of things to insert and its panel, and the commands that act on them."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from PySide6.QtCore import QPoint, Signal
from PySide6.QtGui import QDragEnterEvent, QDropEvent, QResizeEvent
from PySide6.QtWidgets import QApplication, QMenu, QWidget

from nvexplorer.document import edits as machine_edits
from nvexplorer.document.chart_choice import ChartChoice
from nvexplorer.document.edits.elements import set_layout
from nvexplorer.document.model import Pin
from nvexplorer.document.slides import Live, Photo, Slide, snapshot
from nvexplorer.drawing.graphics.shapes import NoteRef
from nvexplorer.drawing.page.elements import PageElement, Slot
from nvexplorer.ui.kit.commands import Commands, StandIn
from nvexplorer.ui.kit.drafts import commit_drafts
from nvexplorer.ui.kit.images import holds_image
from nvexplorer.ui.kit.toast import Toast
from nvexplorer.ui.kit.widgets import button, column, framed, row, scrolling, with_role
from nvexplorer.ui.slides.clicks import Clicks, offer_clicks_for, offer_clicks_on
from nvexplorer.ui.slides.elements import FIRST_PLOT, Elements
from nvexplorer.ui.slides.inspector import CHART_NAMES, SlideInspector, name_of
from nvexplorer.ui.slides.layouts import LayoutPicker, in_each_layout
from nvexplorer.ui.slides.notes import Notes
from nvexplorer.ui.slides.typist import Typist
from nvexplorer.ui.slides.view import SlideView
from nvexplorer.ui.slides.visit import playing_on
from nvexplorer.ui.views.diagram_view import DiagramView

_LEAST_NOTES_PX, _MOST_NOTES_PX = 64, 190
_INSERTS = ("insert_text", "insert_big_figure", "insert_diagram", "insert_race", "insert_image")


class SlideEditor(QWidget):
    """`bar` goes at the top of the window and `panel` at its right."""

    fetched = Signal()  # the planner or the comparison has put its picture on the slide
    visit_wanted = Signal(str, bool)  # an element's id, and whether for adding clicks

    def __init__(self, commands: Commands, canvas: DiagramView) -> None:
        super().__init__()
        self._commands, self._canvas, self._context = commands, canvas, canvas.context
        self._choice = canvas.context.slides
        self.view, self.notes = SlideView(canvas.context), Notes(canvas.context)
        self.typist = Typist(self.view)
        self.elements = Elements(self.view, self.typist)
        self._add_commands()
        self.inspector, self.clicks = SlideInspector(self.view, commands), Clicks(canvas.context, menu := QMenu(self))
        menu.aboutToShow.connect(partial(self._offer_clicks, menu))
        self.panel = scrolling(self.inspector, self.clicks, margins=(20, 18, 18, 18))
        self.bar = self._make_bar()
        self.setLayout(column(self.view, row(self.notes, margins=(14, 0, 14, 12)), gap=0))
        self.setAcceptDrops(True)
        with_role(self, "stage")
        self.view.clicked.connect(self._click)
        self.view.opened.connect(self._open)
        self.view.menu_requested.connect(self._show_menu)
        self._context.workspace.announced.connect(Toast(self.view).say)
        self._choice.changed.connect(commands.refresh)

    @property
    def stand_ins(self) -> dict[str, StandIn]:
        """What the Edit menu means on a slide."""
        elements = self.elements
        return {
            "cut": StandIn(elements.cut, lambda: elements.selected_own),
            "copy": StandIn(elements.copy),
            "paste": StandIn(elements.paste),
            "duplicate": StandIn(
                lambda: elements.duplicate() if elements.selected else self._commands.run("duplicate_slide")
            ),
            "delete": StandIn(elements.remove, lambda: elements.selected),
            "rename": StandIn(self._open_selected, lambda: elements.selected),
            "escape": StandIn(self.view.cancel),
            "select_all": StandIn(lambda: None, lambda: False),
        }

    def resizeEvent(self, event: QResizeEvent) -> None:
        spare = self.height() - round(self.width() * 9 / 16) - 24
        self.notes.setFixedHeight(min(max(spare, _LEAST_NOTES_PX), _MOST_NOTES_PX))

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        data = event.mimeData()
        event.setAccepted(holds_image(data) or (data.hasText() and not data.hasUrls()))

    def dropEvent(self, event: QDropEvent) -> None:
        event.acceptProposedAction()
        under = self.view.thing_at(self.view.mapFrom(self, event.position().toPoint()))
        if commit_drafts(self):
            self.elements.receive(event.mimeData(), under.number if isinstance(under, Slot) else None)

    def _add_commands(self) -> None:
        commands, elements = self._commands, self.elements

        def add(menu: str, name: str, text: str, run: Callable[[], object], when: Callable[[], object] = bool) -> None:
            commands.add(menu, name, text, run, enabled=lambda: self._choice.slide and (when is bool or when()))

        insert, chart = partial(add, "talk/insert"), partial(add, "talk/insert/chart")
        insert("insert_text", "Text", elements.insert_text)
        insert("insert_big_figure", "Big Figure", elements.insert_big_figure)
        insert("insert_diagram", "Diagram", lambda: elements.insert(playing_on(self._canvas)))
        insert("insert_race", "Race…", partial(self._fetch, "compare"))
        insert("insert_image", "Image…", elements.insert_image)
        chart("insert_own_chart", "Your Own Data", self._insert_plot)
        chart("insert_plan", "From the Planner…", partial(self._fetch, "plan_model"))
        commands.separate("talk/insert/chart")
        for kind, text in CHART_NAMES.items():
            chart(f"insert_chart_{kind}", text, partial(self._insert_chart, ChartChoice(kind)))

        def holds(kind: type) -> bool:
            return bool(elements.selected and isinstance(elements.selected.content, kind))

        element = partial(add, "talk/element")
        element("open_element", "Edit Its Machine", self._open_selected, partial(holds, Live))
        element("replace_image", "Choose Another Image…", elements.replace_image, partial(holds, Photo))
        element(
            "put_element_back",
            "Put Back in the Layout",
            elements.put_back,
            lambda: elements.selected and elements.selected.area,
        )
        element("element_forward", "Bring Forward", partial(elements.reorder, 1), lambda: elements.selected_own)
        element("element_backward", "Send Backward", partial(elements.reorder, -1), lambda: elements.selected_own)
        add("talk/slide", "change_layout", "Change Layout…", self._change_layout)

    def _make_bar(self) -> QWidget:
        def chip(text: str, command: str, tip: str = "") -> QWidget:
            return button(text, partial(self._commands.run, command), tip=tip)

        chart = button("Chart", lambda: None)
        chart.setMenu(self._commands.menu("talk/insert/chart"))
        back = button("← Machine", partial(self._commands.run, "show_slide"), "chip", "Back to the canvas (F6)")
        diagram = chip("Diagram", "insert_diagram", "The open machine, as the canvas shows it")
        words = chip("Text", "insert_text"), chip("Big figure", "insert_big_figure")
        pictures = diagram, chart, chip("Race", "insert_race"), chip("Image", "insert_image")
        return framed(row(back, 10, *words, *pictures, None, gap=6))

    def _insert_plot(self) -> None:
        if self.elements.insert(FIRST_PLOT):
            self.inspector.figures.setFocus()

    def _insert_chart(self, chart: ChartChoice) -> None:
        """It is about the slide's machine, or else the open one."""
        live = self._choice.slide and self._choice.slide.live
        self.elements.insert(Live(live.machine if live else snapshot(self._context.workspace.document), chart=chart))

    def _fetch(self, command: str) -> None:
        """Open the planner or the comparison, whose picture then comes to this slide."""
        self._wait_for(partial(self.elements.insert, slot=self.elements.slot))
        self._commands.run(command)

    def _wait_for(self, put: Callable[[Live], object]) -> None:
        def take(live: Live) -> None:
            if put(live):
                if (tool := QApplication.activeWindow()) and tool is not self.window():
                    tool.close()
                self.fetched.emit()

        self._choice.wait_for_live(take)

    def _change_layout(self) -> None:
        if slide := self._choice.slide:
            LayoutPicker(
                self.bar,
                self._context,
                in_each_layout(slide),
                lambda layout: self._choice.edit("Change layout", partial(set_layout, layout=layout)),
                slide.layout,
            )

    def _click(self, thing: PageElement | Slot, at: QPoint) -> None:
        if not self.elements.type_in(thing, at) and isinstance(thing, Slot):
            menu = self._commands.context_menu(_INSERTS)
            menu.addMenu("Chart").addActions(self._commands.menu("talk/insert/chart").actions())
            self.elements.slot = thing.number
            menu.destroyed.connect(lambda: setattr(self.elements, "slot", None))
            menu.popup(self.view.mapToGlobal(at))

    def _open_selected(self) -> None:
        if selected := self.view.selected:
            self._open(selected, "")

    def _open(self, thing: PageElement | Slot, typed: str) -> None:
        if isinstance(thing, Slot) and not typed:
            return self._click(thing, self.view.pixel_of(thing.box.centre))
        if self.elements.type_in(thing, typed=typed) or typed or not (element := self.elements.selected):
            return None
        live = element.content
        if not isinstance(live, Live):
            return self.inspector.figures.setFocus() if self.inspector.figures.isVisible() else None
        if not (live.plan or live.rivals or live.algorithms):
            return self.visit_wanted.emit(element.id, False)
        if live.plan:
            self.visit_wanted.emit(element.id, False)
        self._wait_for(partial(self._replace_live, element.id, live))
        return (self._context.plan_wanted if live.plan else self._context.race_wanted).emit(live)

    def _replace_live(self, element: str, old: Live, new: Live) -> bool:
        new = replace(new, name=old.name, label=old.label)
        return self._choice.edit("Change element", lambda slide: slide.with_live(new, element))

    def _offer_clicks(self, menu: QMenu) -> None:
        """For the selection, or else under a heading for each element."""
        menu.clear()
        slide, selected = self._choice.slide, self.elements.selected
        for element in [selected] if selected else slide.added if slide else ():
            menu.addSeparator()
            (title := menu.addAction(name_of(element))).setEnabled(False)
            offer_clicks_for(menu, self._context, element, lambda name: self.visit_wanted.emit(name, True))
            if menu.actions()[-1] is title:
                title.setText(f"{title.text()}: it has its clicks")
        if menu.isEmpty():
            menu.addAction("First put text or a picture on the slide").setEnabled(False)

    def _show_menu(self, at: QPoint) -> None:
        element, hit = self.elements.selected, self.view.hit_at(at)
        own = ("open_element", "replace_image", "put_element_back", "element_forward", "element_backward")
        sections = [own, ("cut", "copy", "paste", "duplicate", "delete")] if element else [("paste", "change_layout")]
        menu = self._commands.context_menu(*([] if hit else sections))
        if element and hit and isinstance(live := element.content, Live):
            if not isinstance(hit.ref, NoteRef) and (pin := hit.pin(live.machine.topology)):
                menu.addAction("Pin a Callout", partial(self._pin, element.id, pin, True))
                menu.addAction("Pin Its Live Figures", partial(self._pin, element.id, pin, False))
                menu.addSeparator()
            offer_clicks_on(menu, self._context, element.id, hit.selection)
            menu.addSeparator()
            menu.addAction(self._commands.all["open_element"].action)
        elif element:
            self._offer_clicks(menu.addMenu("Add Click"))
        menu.popup(self.view.mapToGlobal(at))

    def _pin(self, element: str, pin: Pin, has_words: bool) -> None:
        added = list[str]()

        def pin_to(slide: Slide) -> Slide:
            live = slide.lives[element]
            machine, name = machine_edits.add_callout(live.machine, pin, "Callout" if has_words else "{card}")
            added.append(name)
            return slide.with_live(replace(live, machine=machine), element)

        if self._choice.edit("Add callout", pin_to) and has_words:
            self.inspector.type_in_callout(added[0])
