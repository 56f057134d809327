"""Offers the layouts as pictures, in the talk's own look."""

from collections.abc import Callable, Mapping
from dataclasses import replace

from PySide6.QtCore import QPoint, QSize, Qt
from PySide6.QtGui import QColor, QIcon, QImage, QPixmap
from PySide6.QtWidgets import QFrame, QListWidget, QListWidgetItem, QWidget

from nvexplorer.document.edits.elements import set_layout
from nvexplorer.document.slides import Content, Live, Plot, Slide, SlideLayout
from nvexplorer.drawing.page.page import SLIDE
from nvexplorer.drawing.slides.wording import outline_of
from nvexplorer.painting.painter import painted
from nvexplorer.ui.kit.widgets import column, named, with_role
from nvexplorer.ui.kit.worker import Worker
from nvexplorer.ui.state.context import Context

_PICTURE, _CELL, _COLUMNS = QSize(176, 99), QSize(196, 134), 4
_BULLETS = "- A first point\n- A second, with *emphasis*\n  - And a detail\n- A third point"


def new_slide(layout: SlideLayout, diagram: Live | None) -> Slide:
    """A layout that is about one diagram starts with it."""
    has_diagram = diagram and layout in (SlideLayout.DIAGRAM, SlideLayout.DIAGRAM_TEXT)
    return Slide.of(*([diagram] if diagram and has_diagram else []), layout=layout)


def samples(diagram: Live | None) -> dict[SlideLayout, Slide]:
    plot = Plot(rows=(("A", 1.0), ("B", 2.0), ("C", 3.5)))
    picture: Content = diagram or plot
    contents: dict[SlideLayout, list[Content]] = {
        SlideLayout.WORDS: [_BULLETS],
        SlideLayout.DIAGRAM: [picture],
        SlideLayout.DIAGRAM_TEXT: [picture, _BULLETS],
        SlideLayout.TWO: [picture, picture],
        SlideLayout.CHART: [plot],
    }
    return {
        layout: Slide.of(*contents.get(layout, ()), layout=layout, title=layout.label, caption="A line under it")
        for layout in SlideLayout
    }


def in_each_layout(slide: Slide) -> dict[SlideLayout, Slide]:
    """A slide with nothing on it yet is shown as the samples."""
    if not slide.elements:
        return samples(None)
    return {layout: set_layout(replace(slide, builds=()), layout) for layout in SlideLayout}


class LayoutPicker(QFrame):
    """A pop-up under `near`. The pictures arrive one by one."""

    def __init__(
        self,
        near: QWidget,
        context: Context,
        slides: Mapping[SlideLayout, Slide],
        on_pick: Callable[[SlideLayout], object],
        current: SlideLayout = SlideLayout.TITLE,
    ) -> None:
        super().__init__(window := near.window(), Qt.WindowType.Popup)
        talk = context.workspace.document
        self._slides, self._on_pick, self._worker = dict(slides), on_pick, Worker(self)
        self._outline, self._style = outline_of(talk), context.preferences.slide_style(talk)
        self.grid = grid = named(QListWidget(), "Layouts")
        grid.setViewMode(QListWidget.ViewMode.IconMode)
        grid.setMovement(QListWidget.Movement.Static)
        grid.setIconSize(_PICTURE)
        grid.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        grid.setFixedSize(_COLUMNS * _CELL.width() + 16, -(-len(slides) // _COLUMNS) * _CELL.height() + 2)
        blank = QPixmap(_PICTURE)
        blank.fill(QColor(self._style.theme.background))
        for layout in slides:
            QListWidgetItem(QIcon(blank), layout.label, grid).setSizeHint(_CELL)
        grid.setCurrentRow(list(slides).index(current))
        grid.itemClicked.connect(self._pick)
        grid.itemActivated.connect(self._pick)
        self.setLayout(column(grid, margins=(12, 10, 0, 8)))
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        with_role(self, "popup").adjustSize()
        at = near.mapTo(window, QPoint(0, near.height() + 4))
        self.move(window.mapToGlobal(QPoint(max(min(at.x(), window.width() - self.width() - 8), 0), at.y())))
        self.show()
        grid.setFocus()
        self._draw(0)

    def closeEvent(self, event: object) -> None:
        self._worker.stop()

    def _draw(self, row: int) -> None:
        from nvexplorer.drawing.slides.compose import page_of  # slow to load

        outline, style, scale = self._outline, self._style, 2 * _PICTURE.width() / SLIDE[0]

        def show(image: QImage) -> None:
            icon = QIcon(picture := QPixmap.fromImage(image))
            icon.addPixmap(picture, QIcon.Mode.Selected)  # or Qt would tint it
            self.grid.item(row).setIcon(icon)
            self._draw(row + 1)

        if row < len(self._slides):
            slide = list(self._slides.values())[row]
            self._worker.start(
                lambda: painted(page_of(slide, outline, style).shapes(), *SLIDE, scale, style.theme.background), show
            )

    def _pick(self) -> None:
        if self.isVisible():
            self.close()
            self._on_pick(list(self._slides)[self.grid.currentRow()])
