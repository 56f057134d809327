"""Puts elements on the chosen slide, and copies, pastes and removes them."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QMimeData, QPoint
from PySide6.QtGui import QGuiApplication

from nvexplorer.document.edits import elements as edits
from nvexplorer.document.edits.slides import add_slides
from nvexplorer.document.files.reading import parse_document
from nvexplorer.document.files.writing import dump_document
from nvexplorer.document.model import Document
from nvexplorer.document.slides import BigFigure, Content, Element, Photo, Plot, Slide, SlideLayout
from nvexplorer.drawing.page.elements import PageElement, Role, Slot
from nvexplorer.support.errors import InputError
from nvexplorer.ui.kit.clipboard import put_on_clipboard
from nvexplorer.ui.kit.images import ask_for_image, holds_image, image_from
from nvexplorer.ui.slides.plot_table import pasted_cells, with_cells
from nvexplorer.ui.slides.typist import Typist
from nvexplorer.ui.slides.view import SlideView

_ELEMENT_MIME, _SLIDE_MIME = "application/x-nvexplorer-element", "application/x-nvexplorer-slide"
_FOR_TEXT = ((SlideLayout.WORDS, 0), (SlideLayout.DIAGRAM_TEXT, 1))
FIRST_PLOT = Plot(rows=(("Before", 1.0), ("After", 2.0)))


class Elements:
    """What is inserted goes to `slot` if the user has just clicked an empty one, and else where the layout puts it."""

    def __init__(self, view: SlideView, typist: Typist) -> None:
        self._view, self._typist = view, typist
        self._workspace, self._choice = view.context.workspace, view.context.slides
        self.slot: int | None = None

    @property
    def selected(self) -> Element | None:
        slide, chosen = self._choice.slide, self._choice.element
        return slide.element(chosen) if slide and slide.has(chosen) else None

    @property
    def selected_own(self) -> Element | None:
        """The selection, unless it is an automatic part."""
        return element if (element := self.selected) and not element.part else None

    def insert(self, content: Content, slot: int | None = None) -> bool:
        return self._add(partial(edits.insert_element, content=content, slot=self.slot if slot is None else slot))

    def insert_text(self) -> None:
        if slide := self._choice.slide:
            self._typist.begin(Element(slide.new_id(""), "", self.slot), "")

    def insert_big_figure(self) -> None:
        has_machine = self._choice.slide and self._choice.slide.live
        figure = BigFigure("{busbw}", "bus bandwidth") if has_machine else BigFigure("2×", "what it measures")
        if self.insert(figure) and (element := self.selected):
            self._typist.begin(element, f"{figure.value}\n{figure.label}")

    def insert_image(self, source: Path | QMimeData | None = None, slot: int | None = None) -> None:
        if source := source or ask_for_image(self._view):
            self._workspace.attempt(lambda: self.insert(Photo(image_from(source)), slot))

    def replace_image(self) -> None:
        if (element := self.selected) and (path := ask_for_image(self._view)):
            self._choice.edit("Replace image", lambda s: edits.set_content(s, element.id, Photo(image_from(path))))

    def type_in(self, thing: PageElement | Slot, at: QPoint | None = None, typed: str = "") -> bool:
        """False if it has no words."""
        if not (slide := self._choice.slide):
            return False
        if isinstance(thing, PageElement):
            element = slide.element(thing.id) if slide.has(thing.id) else None
            if not element or element.is_picture or (element.part and not element.part.is_worded):
                return False
            is_figure = thing.role is Role.FIGURE and not isinstance(element.content, BigFigure)
            self._typist.begin(replace(element, content=BigFigure("")) if is_figure else element, thing.source, at)
        elif thing.part:
            self._typist.begin(slide.element(thing.part), "")
        elif (slide.layout, thing.number) in _FOR_TEXT:
            self._typist.begin(Element(slide.new_id(""), "", thing.number), "", level=1)
        else:
            return False
        if typed:
            self._typist.insertPlainText(typed)
        return True

    def remove(self) -> None:
        if element := self.selected:
            self._choice.edit("Delete", lambda slide: edits.remove_element(slide, element.id))
            self._choice.select("")

    def duplicate(self) -> None:
        if element := self.selected_own:
            self._add(lambda slide: edits.duplicate_element(slide, element.id), "Duplicate")

    def reorder(self, step: int) -> None:
        if (element := self.selected_own) and (slide := self._choice.slide):
            to = slide.added.index(element) + step
            self._choice.edit("Reorder", lambda slide: edits.reorder_element(slide, element.id, to))

    def put_back(self) -> None:
        if element := self.selected:
            self._choice.edit("Put back", lambda slide: edits.place_element(slide, element.id))

    def copy(self) -> None:
        """The selection, or else the slide. Words are copied as text too, for other programs."""
        data, element, shown = QMimeData(), self.selected_own, self._view.selected
        if element or not shown:
            slide = Slide(elements=(element,)) if element else self._choice.slide
            data.setData(_ELEMENT_MIME if element else _SLIDE_MIME, dump_document(Document(slides=(slide or Slide(),))))
        if shown and shown.paragraphs:
            data.setText(shown.text)
        put_on_clipboard(data)

    def cut(self) -> None:
        self.copy()
        self.remove()

    def paste(self) -> None:
        if not ((data := QGuiApplication.clipboard().mimeData()) and self.receive(data)):
            self._workspace.announced.emit("The clipboard holds nothing that a slide can show.")

    def receive(self, data: QMimeData, slot: int | None = None) -> bool:
        """Cells from a spreadsheet become a chart, and other text stays text. False if it is of no use."""
        if kind := next(filter(data.hasFormat, (_ELEMENT_MIME, _SLIDE_MIME)), None):
            self._workspace.attempt(lambda: self._paste_own(kind, parse_document(bytes(data.data(kind).data()))))
        elif "\t" in (text := data.text()).strip() and (plot := _plot_of(text)):
            self.insert(plot, slot)
        elif holds_image(data):
            self.insert_image(data, slot)
        elif text.strip() and not data.hasUrls():
            self.insert(text.strip("\r\n"), slot)
        else:
            return False
        return True

    def _paste_own(self, kind: str, copied: Document) -> None:
        index = self._choice.index + 1
        if kind == _SLIDE_MIME:
            self._workspace.edit("Paste", lambda talk: add_slides(talk, copied.slides, index))
        elif element := next((element for slide in copied.slides for element in slide.added), None):
            self._add(partial(_with_copy, element), "Paste")

    def _add(self, change: Callable[[Slide], Slide], label: str = "Insert") -> bool:
        if (added := self._choice.edit(label, change)) and (slide := self._choice.slide):
            self._choice.select(slide.elements[-1].id)
            self._view.setFocus()
        return added


def _with_copy(element: Element, slide: Slide) -> Slide:
    """One that was placed by hand keeps its place, or lies beside its original."""
    if twin := next((each for each in reversed(slide.added) if element.area and each.area == element.area), None):
        return edits.set_content(copy := edits.duplicate_element(slide, twin.id), copy.added[-1].id, element.content)
    return (
        edits.add_element(slide, element.content, area=element.area)
        if element.area
        else edits.insert_element(slide, element.content)
    )


def _plot_of(text: str) -> Plot | None:
    try:
        plot = with_cells(Plot(rows=(("", None),)), pasted_cells(text, 0, 0))
    except InputError:
        return None
    return plot if any(cell is not None for row in plot.rows for cell in row[1:]) else None
