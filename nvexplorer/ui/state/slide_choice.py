"""Which slide is being worked on, and what is chosen on it."""

from collections.abc import Callable

from PySide6.QtCore import QObject, Signal

from nvexplorer.document.edits.slides import set_slide
from nvexplorer.document.model import Document
from nvexplorer.document.slides import Live, Slide
from nvexplorer.ui.state.workspace import Workspace

SlideChange = Callable[[Slide], Slide]


class SlideChoice(QObject):
    """`element` is an id, or empty. `click` is the click that is previewed; None shows the slide with no builds.

    While the planner or the comparison is open on behalf of the slide, `taker` is given what it would add to the talk.
    """

    changed = Signal()

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.index, self.element = 0, ""
        self.click: int | None = None
        self.taker: Callable[[Live], object] | None = None
        self._workspace, self._slides = workspace, workspace.document.slides
        workspace.changed.connect(self._follow)

    @property
    def slide(self) -> Slide | None:
        return next(iter(self._workspace.document.slides[self.index :]), None)

    def choose(self, index: int, element: str = "", click: int | None = None) -> None:
        index = max(min(index, len(self._workspace.document.slides) - 1), 0)
        if (index, element, click) != (self.index, self.element, self.click):
            self.taker = self.taker if index == self.index else None
            self.index, self.element, self.click = index, element, click
            self.changed.emit()

    def select(self, element: str) -> None:
        self.choose(self.index, element)

    def wait_for_live(self, taker: Callable[[Live], object] | None) -> None:
        if taker is not self.taker:
            self.taker = taker
            self.changed.emit()

    def applied(self, change: SlideChange, document: Document) -> Document:
        return set_slide(document, self.index, change(document.slides[self.index])) if self.slide else document

    def edit(self, label: str, change: SlideChange, merge: bool = False) -> bool:
        return self._workspace.edit(label, lambda document: self.applied(change, document), merge)

    def _follow(self) -> None:
        """Go to the first slide that differs, so that an undo is seen."""
        old, new = self._slides, self._workspace.document.slides
        if old is new:
            return
        self._slides, was = new, self.index
        pairs = enumerate(zip(old, new, strict=False))
        first = next((index for index, (before, after) in pairs if before is not after), min(len(old), len(new)))
        if first < max(len(old), len(new)):
            self.index = max(min(first, len(new) - 1), 0)
        is_same = self.index == was and len(old) == len(new)
        self.element, self.click = self.element if is_same else "", None
        self.changed.emit()
