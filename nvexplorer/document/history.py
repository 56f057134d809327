"""Undo and redo. Documents are immutable and share what they can, so a step is simply the document after it."""

from nvexplorer.document.model import Document


class History:
    """Holds any number of steps. Pass `saved=False` for work that is in no file, such as recovered work."""

    def __init__(self, document: Document, saved: bool = True) -> None:
        self._steps = [("", document)]
        self._index = 0
        self._saved = document if saved else None
        self._previous: Document | None = None

    @property
    def current(self) -> Document:
        return self._steps[self._index][1]

    @property
    def previous(self) -> Document | None:
        """The document before the last push, undo or redo."""
        return self._previous

    @property
    def earlier_machine(self) -> Document | None:
        """The document before the last step that changed the machine, and not just its traffic or its look."""
        wiring = self.current.topology.wiring
        earlier = (document for _, document in reversed(self._steps[: self._index]))
        return next((document for document in earlier if document.topology.wiring is not wiring), None)

    @property
    def undo_label(self) -> str | None:
        """The name of the step that `undo` would take back, if there is one."""
        return self._steps[self._index][0] if self._index else None

    @property
    def redo_label(self) -> str | None:
        return self._steps[self._index + 1][0] if self._index + 1 < len(self._steps) else None

    @property
    def depth(self) -> int:
        """How many steps can be undone."""
        return self._index

    @property
    def is_modified(self) -> bool:
        return self.current != self._saved

    def mark_saved(self) -> None:
        self._saved = self.current

    def push(self, label: str, document: Document, merge: bool = False) -> None:
        """Record a step, unless it changes nothing.

        With `merge` it joins a last step of the same name, so that holding an arrow key is undone at once.
        """
        if document == self.current:
            return
        if merge and self.undo_label == label and self.redo_label is None and self.is_modified:
            self._steps[-1] = (label, document)
            return
        self._steps[self._index + 1 :] = [(label, document)]
        self._go(self._index + 1)

    def cut_back(self, depth: int) -> None:
        """Forget the steps after the first `depth`, so that one can be pushed in their place."""
        self._go(depth)
        del self._steps[depth + 1 :]

    def beside(self, steps: int) -> Document:
        """The document that so many steps of redo would give, or of undo if they are negative."""
        return self._steps[min(max(self._index + steps, 0), len(self._steps) - 1)][1]

    def undo(self) -> Document:
        return self._go(self._index - 1)

    def redo(self) -> Document:
        return self._go(self._index + 1)

    def _go(self, index: int) -> Document:
        if 0 <= index < len(self._steps):
            self._previous, self._index = self.current, index
        return self.current
