"""Opens and saves documents, and sees to it that no work is lost on the way."""

import os
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QMimeData, QObject, QStandardPaths, QTimer
from PySide6.QtWidgets import QFileDialog, QWidget

from nvexplorer.document.edits import set_runs
from nvexplorer.document.files.on_disk import back_up, backup_path, digest, digest_on_disk, is_file
from nvexplorer.document.files.recovery import Orphan, Recovery, orphans
from nvexplorer.document.files.storage import write_atomically
from nvexplorer.document.files.systems import load_system
from nvexplorer.document.files.writing import dump_document
from nvexplorer.document.model import Document
from nvexplorer.drawing.graphics.theme import theme_of
from nvexplorer.drawing.layout.scene import laid_out
from nvexplorer.engine.traffic import Job, Traffic
from nvexplorer.importers.readers.nvx import is_document
from nvexplorer.importers.sources import bounded, read_source
from nvexplorer.painting.fonts import font_notice
from nvexplorer.support.errors import InputError
from nvexplorer.ui.kit.drafts import commit_drafts, with_drafts
from nvexplorer.ui.kit.messages import ask, ask_where, documents_folder, tell
from nvexplorer.ui.kit.waiting import run_with_progress
from nvexplorer.ui.kit.worker import Worker
from nvexplorer.ui.state.context import Context

_KEEP_AFTER_MS = 400
_KEEP_PATIENCE_S = 10.0
_OPENABLE = "Documents, pictures and tool output (*.nvx *.png *.svg *.html *.txt *.xml *.log *.json);;All files (*)"


def recovery_folder() -> Path:
    return (
        Path(QStandardPaths.writableLocation(QStandardPaths.StandardLocation.GenericDataLocation))
        / "nvexplorer"
        / "recovery"
    )


class Files(QObject):
    def __init__(self, window: QWidget, context: Context) -> None:
        super().__init__(window)
        self._window, self._context, self._workspace = window, context, context.workspace
        self._recovery, self._keeper = Recovery(recovery_folder()), Worker(self)
        path = self._workspace.path
        self._digest = digest_on_disk(path) if path else None  # of the document's file, when last read or saved
        self._recovered: list[Orphan] = []  # kept on disk until this window has a copy of its own
        self._keep_timer = QTimer(self, singleShot=True, interval=_KEEP_AFTER_MS)
        self._keep_timer.timeout.connect(self.keep)
        self._workspace.changed.connect(self.keep_soon)
        self._workspace.saved.connect(self.keep)

    def new(self) -> None:
        self.replace_with(Document)

    def open_system(self, system_id: str) -> None:
        """The collective, its size and any log carry over, so that systems can be compared by clicking through them."""
        if not commit_drafts(self._window):
            return
        job, runs = self._workspace.job, self._context.log.runs
        plain = len(self._workspace.document.traffic.jobs) == 1 and not job.ranks and not job.matrix_bytes

        def load() -> Document:
            document = set_runs(load_system(system_id), runs)
            carried = Traffic(jobs=(Job(job.collective, job.size_bytes),))
            return replace(document, scenarios=(carried,)) if plain and len(document.topology.gpus) > 1 else document

        if not self._workspace.document.slides:
            self.replace_with(load)
        elif machine := run_with_progress(self._window, "Opening", load):  # a talk is made system by system
            self._workspace.swap_machine("Open system", machine)
            self._workspace.announced.emit("The slides are kept. Undo brings back the machine before.")

    def choose(self) -> None:
        name, _ = QFileDialog.getOpenFileName(self._window, "Open", str(self.folder), _OPENABLE)
        if name:
            self.open(Path(name))

    def open(self, path: Path) -> bool:
        """A picture or a tool's output opens untitled, so that saving never overwrites it."""
        if done := self._telling(path.name, lambda: self.take(lambda: read_source(str(path)), path)):
            self._context.preferences.remember_file(path)
        return done

    def receive(self, data: QMimeData, called: str) -> None:
        """What was pasted or dropped: files, each in turn, or else text."""
        paths, text = [Path(url.toLocalFile()) for url in data.urls() if url.isLocalFile()], data.text()
        if paths:
            all(map(self.open, paths))  # stops at the first that fails or is cancelled
        else:
            self._telling(called, lambda: self.take(lambda: text))

    def take(self, read: Callable[[], bytes | str], path: Path | None = None) -> bool:
        """Opens a machine, a listing or a log, which are told apart by content. Raises `InputError` if it cannot."""
        from nvexplorer.importers.pastes import Paste, read_paste  # most starts need none of the readers

        if not commit_drafts(self._window):  # a listing is added to the document as it stands now
            return False
        workspace, log = self._workspace, self._context.log
        beside, is_browsing, runs = workspace.document, workspace.is_browsing, log.runs

        def load() -> tuple[Paste, bytes]:
            data = bounded(read())
            return read_paste(data, path.stem if path else "", None, beside, is_browsing, runs), data

        loaded = run_with_progress(self._window, "Opening", load)
        if loaded is None:
            return False
        if loaded[0].machine and not loaded[0].step:
            if not self.may_leave():
                return False
            # The answer may have saved to this very file, or another program may have while the question was up.
            is_outdated = path and digest_on_disk(path) not in (None, digest(loaded[1]))
            if is_outdated and (loaded := run_with_progress(self._window, "Opening", load)) is None:
                return False
        paste, data = loaded
        if (machine := paste.machine) and paste.step:
            workspace.edit(paste.step, lambda _: machine)
        elif machine:
            self._digest = digest(data)
            workspace.open(machine, path if is_document(data) else None)
        if paste.runs:
            log.open(paste.runs, paste.ran_here)
        if note := paste.note or (machine and machine.brand and font_notice(theme_of(machine.brand))):
            workspace.announced.emit(note)
        return True

    def _telling(self, called: str, attempt: Callable[[], bool]) -> bool:
        try:
            return attempt()
        except InputError as error:
            tell(self._window, f"Could not open {called}.", str(error))
            return False

    def replace_with(self, load: Callable[[], Document], name: str = "this") -> bool:
        """The open document is given up only once the next has been read whole."""

        def attempt() -> bool:
            document = run_with_progress(self._window, "Opening", lambda: laid_out(load()))
            if document is None or not self.may_leave():
                return False
            self._workspace.open(document)
            return True

        return self._telling(name, attempt)

    def save(self) -> bool:
        path = self._workspace.path
        if path and not is_file(path):
            more = "Save it there again, or choose another name or folder."
            answer = ask(self._window, f"“{path.name}” has been moved or deleted.", more, "Save Again", "Save As…")
            if answer is not True:
                return answer is False and self.save_as()
        return self.save_to(path) if path else self.save_as()

    def save_as(self) -> bool:
        path = self.ask_where("Save As", "nvexplorer documents (*.nvx)", "nvx")
        return path is not None and self.save_to(path)

    def save_to(self, path: Path) -> bool:
        """Asks first if the document's file is no longer as this window read or saved it."""
        is_conflict = self._is_own_file(path) and is_file(path) and digest_on_disk(path) != self._digest
        if is_conflict and (answer := self._ask_about_conflict(path)) is not False:
            return answer is True and self.save_as()
        data = dump_document(self.as_seen)
        try:
            backup = back_up(path) if is_conflict else None
            write_atomically(path, data)
        except InputError as error:
            tell(self._window, "The document was not saved.", str(error))
            return False
        self._digest = digest(data)
        self._workspace.mark_saved(path)
        self._context.preferences.remember_file(path)
        if backup:
            self._workspace.announced.emit(f"The other version is kept as “{backup.name}”.")
        return True

    def _is_own_file(self, path: Path) -> bool:
        own_path = self._workspace.path
        return own_path is not None and os.path.realpath(path) == os.path.realpath(own_path)

    def _ask_about_conflict(self, path: Path) -> bool | None:
        """True to save under another name, False to replace the file."""
        more = (
            "Another window or program has written to it. Save your version under another name, or replace the file "
            f"and keep the other version as “{backup_path(path).name}”."
        )
        return ask(self._window, f"“{path.name}” has changed on disk.", more, "Save As…", "Replace")

    def ask_where(self, title: str, filters: str, suffix: str) -> Path | None:
        stem = (
            self._workspace.path.stem
            if self._workspace.path
            else "".join(c if c.isalnum() else "-" for c in self._workspace.document.title)
        )
        return ask_where(self._window, title, self.folder / f"{stem[:80]}.{suffix}", filters)

    @property
    def folder(self) -> Path:
        recent = self._context.preferences.recent_files
        return (
            self._workspace.path.parent if self._workspace.path else recent[0].parent if recent else documents_folder()
        )

    @property
    def as_seen(self) -> Document:
        """The document, set to open in the view that the user chose."""
        document = self._workspace.document
        if as_saved := self._context.as_saved:
            return as_saved(document)
        return replace(document, view=self._context.display.look.view or document.view)

    def may_leave(self) -> bool:
        if not commit_drafts(self._window):
            return False
        path = self._workspace.path
        if not self._workspace.has_unsaved_work:
            if not path or is_file(path):
                return True
            more = "This window may hold the only copy."
            answer = ask(self._window, f"“{path.name}” has been moved or deleted.", more, "Save As…", "Discard")
            return answer is False or (answer is True and self.save_as())
        question = f"Save the changes to “{self._workspace.document.title}”?"
        answer = ask(self._window, question, "They are lost if you do not.", "Save", "Discard")
        return answer is False or (answer is True and self.save())

    def keep(self, at_once: bool = False) -> None:
        """Bring the recovery copy up to date, with any text that is still being typed."""
        self._keep_timer.stop()
        seen, path, file_digest = self.as_seen, self._workspace.path, self._digest
        document = with_drafts(self._window, seen)
        is_unsaved, recovered = self._workspace.has_unsaved_work or document != seen, tuple(self._recovered)

        def update() -> None:
            if is_unsaved:
                self._recovery.keep(document, path, file_digest)
            else:
                self._recovery.discard()
            for orphan in recovered:
                orphan.discard()

        self._keeper.start(
            update,
            lambda _: self._recovered.clear(),
            self._workspace.announced.emit,
            patience_s=_KEEP_PATIENCE_S if at_once else 0.0,
        )

    def close(self) -> None:
        self._keep_timer.stop()
        self._keeper.stop()
        self._recovery.discard()

    def offer_recovery(self) -> None:
        """Offer what a killed window left. Whatever is put off stays for the next start."""
        for orphan in orphans(recovery_folder()):
            more = f"nvexplorer ended unexpectedly. The last change was kept on {orphan.kept_at:%d %B at %H:%M}."
            answer = ask(
                self._window, f"Recover the unsaved work in “{orphan.title}”?", more, "Recover", "Discard", "Later"
            )
            if answer and self.may_leave():
                self._workspace.attempt(partial(self._recover, orphan))
                return
            if answer is False:
                orphan.discard()

    def _recover(self, orphan: Orphan) -> None:
        document = orphan.open()
        self._digest = orphan.digest
        self._workspace.open(document, orphan.path, unsaved=True)
        self._recovered.append(orphan)
        self.keep(at_once=True)

    def keep_soon(self) -> None:
        if not self._keep_timer.isActive():  # steady editing must not put it off for ever
            self._keep_timer.start()
