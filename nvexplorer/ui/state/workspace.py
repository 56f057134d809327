"""The open document, its history and the selection. Every edit passes through here."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtWidgets import QWidget

from nvexplorer.document.edits import in_every_node, set_runs
from nvexplorer.document.history import History
from nvexplorer.document.model import Document
from nvexplorer.drawing.layout.scene import laid_out
from nvexplorer.engine.traffic import Job
from nvexplorer.hardware.parts import Kind
from nvexplorer.support.errors import InputError
from nvexplorer.ui.kit.waiting import run_with_progress

_LARGE_DEVICES = 4_000  # about 1,000 GPUs
_BREATH_MS = 50

Change = Callable[[Document], Document]


@dataclass(frozen=True)
class Selection:
    """`names` are devices, groups and annotations in the order picked; `links` are indices in `Topology.links`."""

    names: tuple[str, ...] = ()
    links: frozenset[int] = frozenset()

    def __bool__(self) -> bool:
        return bool(self.names or self.links)

    def __or__(self, other: "Selection") -> "Selection":
        return Selection(tuple(dict.fromkeys(self.names + other.names)), self.links | other.links)

    def covers(self, other: "Selection") -> bool:
        return set(self.names) >= set(other.names) and self.links >= other.links

    def toggled(self, other: "Selection") -> "Selection":
        if not self.covers(other):
            return self | other
        return Selection(tuple(name for name in self.names if name not in other.names), self.links - other.links)

    def carried(self, before: Document, after: Document) -> "Selection":
        """The same things after an edit, without whatever is gone."""
        topology, links = after.topology, self.links
        if topology.links is not before.topology.links:  # the indices may have shifted, so find the links by their ends
            ends = {(before.topology.links[index].a, before.topology.links[index].b) for index in links}
            links = frozenset(
                index
                for a, b in ends
                for index in topology.links_at.get(a, ())
                if topology.links[index].other_end(a) == b
            )
        names: Iterable[str] = self.names
        if self and before.design and after.design and before.design is not after.design:  # ids may have shifted
            names, links = after.design.counterparts(before.design, names).values(), frozenset()
        known = {*topology.index, *topology.group_by_id, *(note.id for note in after.annotations)}
        return Selection(tuple(name for name in names if name in known), links)


class Workspace(QObject):
    opened = Signal()  # another document has replaced the one before; `changed` follows
    changed = Signal()
    saved = Signal()
    selection_changed = Signal()
    announced = Signal(str)  # a refusal or a confirmation, for the user to see for a moment

    def __init__(self, document: Document, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.history = History(document)
        self.path: Path | None = None
        self.selection = Selection()
        self._as_opened: Document | None = document
        self._job_index = 0
        self.edits_every_node = False  # whether an edit inside one node of a cluster is made in all
        self.lay_out: Change = laid_out  # readies a large document for showing, on any thread
        self._is_waiting = False
        self._queued: list[Callable[[], object]] = []  # edits that came from timers and workers meanwhile

    @property
    def document(self) -> Document:
        return self.history.current

    @property
    def job_index(self) -> int:
        """Which of the scenario's jobs the controls and the result are about."""
        return max(0, min(self._job_index, len(self.document.traffic.jobs) - 1))

    @property
    def job(self) -> Job:
        jobs = self.document.traffic.jobs
        return jobs[self.job_index] if jobs else Job()

    @property
    def has_unsaved_work(self) -> bool:
        """Trying another job on a machine that has no file, or judging a log, is not work to ask about.

        A job that is given a name is.
        """
        document, as_opened = self.document, self._as_opened
        if not self.history.is_modified:
            return False
        if as_opened is None or self.path or len(document.scenarios) > 1 or len(document.traffic.jobs) > 1:
            return True
        is_named = bool(document.traffic.name or self.job.name)
        opened = as_opened.measurements
        document = set_runs(document, opened.runs, not opened.ran_elsewhere)
        return is_named or replace(document, scenarios=as_opened.scenarios) != as_opened

    @property
    def is_browsing(self) -> bool:
        """Whether the machine is an unedited built-in one, rather than imported or from a file."""
        return not (self.document.survey or self.path or self.has_unsaved_work)

    @property
    def selected_devices(self) -> list[str]:
        """The selected devices, and those inside the selected groups."""
        topology = self.document.topology
        inside = (device for name in self.selection.names for device in topology.devices_in(name))
        return [device for device in dict.fromkeys(inside) if device in topology.index]

    @property
    def selected_gpus(self) -> list[str]:
        return [name for name in self.selected_devices if self.document.topology.kind(name) is Kind.GPU]

    def open(self, document: Document, path: Path | None = None, unsaved: bool = False) -> None:
        self.history, self.path = History(document, saved=not unsaved), path
        self._as_opened = None if unsaved else document
        self._start_over()

    def swap_machine(self, label: str, machine: Document) -> None:
        """Open another machine as an undoable step, keeping the file with its slides, variants and prices."""
        kept = self.document
        machine = replace(machine, slides=kept.slides, variants=kept.variants, quotes=kept.quotes, brand=kept.brand)
        self.history.push(label, machine)
        self._start_over()

    def come_back(self, depth: int, label: str, document: Document) -> None:
        """From another machine: `document` takes the place of all the steps after the first `depth`."""
        self.history.cut_back(depth)
        self.history.push(label, document)
        self._start_over()

    def _start_over(self) -> None:
        self.selection, self._job_index, self.edits_every_node = Selection(), 0, False
        self.opened.emit()
        self.changed.emit()
        self.selection_changed.emit()

    def edit(self, label: str, change: Change, merge: bool = False, made: Callable[[], None] | None = None) -> bool:
        """Make one undoable step. A refusal is announced, and gives False.

        For a large machine `change` runs on a worker, so it must touch no widget. `made` may: it is called between
        the change and its showing.
        """
        if self._is_waiting:
            self._queued.append(partial(self.edit, label, change, merge, made))
            return True

        def spread(before: Document) -> Document:
            edited = change(before)
            result = in_every_node(before, edited) if self.edits_every_node else edited
            if result.design and result.design is not edited.design:
                news.append(f"Changed in all {result.design.settings.nodes:,} nodes.")
            return result

        def push(document: Document) -> None:
            if made:
                made()
            self.history.push(label, document, merge)
            for sentence in news:
                self.announced.emit(sentence)

        news: list[str] = []
        return self._step(label, spread, push)

    def _step(self, label: str, change: Change, record: Callable[[Document], object]) -> bool:
        """The caller waits, and so does the user, behind a progress bar. That keeps edits in their order."""
        before, selected = self.document, self.selection
        is_large = self._is_large

        def work() -> tuple[Document, Selection]:
            after = change(before)
            return self.lay_out(after) if is_large else after, selected.carried(before, after)

        self._is_waiting = is_large
        try:
            result = run_with_progress(self._window, label, work) if is_large else work()
        except InputError as error:
            self.announced.emit(str(error))
            result = None
        finally:
            self._is_waiting = False
        if result:
            record(result[0])
            self.selection = result[1]
        self.changed.emit()  # after a refusal too, so that controls show the document's values again
        if self.selection != selected:
            self.selection_changed.emit()
        while self._queued:
            self._queued.pop(0)()
        return result is not None

    def unhurried(self, owner: QObject, refill: Callable[[], None]) -> Callable[[], None]:
        """A slot that refills a panel. On a large machine it lets the window paint and take input first."""
        timer = QTimer(owner, singleShot=True, interval=_BREATH_MS)
        timer.timeout.connect(refill)
        return lambda: timer.start() if self._is_large else refill()

    @property
    def _is_large(self) -> bool:
        return len(self.document.topology.devices) > _LARGE_DEVICES

    @property
    def _window(self) -> QWidget | None:
        owner = self.parent()
        while not isinstance(owner, QWidget | None):
            owner = owner.parent()
        return owner

    def attempt(self, action: Callable[[], object]) -> bool:
        """Do something that may be refused, and announce it if so."""
        try:
            action()
        except InputError as error:
            self.announced.emit(str(error))
            self.changed.emit()  # so that controls show the document's values again
            return False
        return True

    def undo(self) -> None:
        self._step("Undo", lambda _: self.history.beside(-1), lambda _: self.history.undo())

    def redo(self) -> None:
        self._step("Redo", lambda _: self.history.beside(1), lambda _: self.history.redo())

    def mark_saved(self, path: Path) -> None:
        self.history.mark_saved()
        self.path = path
        self.saved.emit()

    def select(self, selection: Selection) -> None:
        if selection != self.selection:
            self.selection = selection
            self.selection_changed.emit()

    def choose_job(self, index: int) -> None:
        self._job_index = index
        self.changed.emit()
