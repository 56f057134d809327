"""Writes files so that a failure or a kill leaves the old ones whole, and as little else as the system allows."""

import errno
import os
import secrets
import shutil
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from nvexplorer.support.errors import InputError

_HIDDEN_PREFIX = ".nvexplorer-"
_RANDOM_BYTES = 6
_ABANDONED_AFTER_S = 24 * 3600  # an age holds on a folder that computers share, where a process id says nothing
_OPEN_FILES = Path("/proc/self/fd")
_ADVICE = {
    errno.ENOSPC: "the disk is full. Free some space, or choose another disk",
    errno.EDQUOT: "your disk quota is used up. Free some space, or choose another disk",
    errno.EROFS: "the disk is read-only. Choose another folder",
    errno.EACCES: "the file or its folder is read-only. Choose another place",
    errno.EPERM: "the file or its folder is read-only. Choose another place",
    errno.EBUSY: "it is open in another program. Close it there, or choose another name",
    errno.ENOENT: "its folder does not exist. Make it, or choose another",
}


@contextmanager
def replacing(paths: Sequence[Path | str]) -> Iterator[list[Path]]:
    """Yield an empty file for each path. If the block ends well, and all are on the disk, they replace the paths.

    A link keeps pointing at its file, and a file keeps its permissions. An `OSError` becomes an `InputError`.
    """
    with ExitStack() as stack:
        drafts = []
        for path in paths:
            with _explained(path):
                drafts.append(draft := _Draft(path))
                stack.callback(draft.discard)
        for folder in {draft.target.parent for draft in drafts}:
            _clear_abandoned(folder)
        with _explained(paths[0] if len(paths) == 1 else f"{len(paths)} files"):
            yield [draft.path for draft in drafts]
        for step in (_Draft.flush, _Draft.name, _Draft.publish):  # each for all files, the likeliest to fail first
            for path, draft in zip(paths, drafts, strict=True):
                with _explained(path):
                    step(draft)


class _Draft:
    """A file's next contents. Where the system allows, they have no name until whole, so a kill leaves nothing."""

    def __init__(self, path: Path | str) -> None:
        self.target = Path(os.path.realpath(path))
        if self.target.exists() and not self.target.is_file():
            raise InputError(f"Cannot write {path}: it is a folder or a device. Name a file.")
        if self.target.exists() and not os.access(self.target, os.W_OK):  # renaming would ignore its protection
            raise OSError(errno.EACCES, "")
        self.path = self._hidden = self.target.parent / f"{_HIDDEN_PREFIX}{secrets.token_hex(_RANDOM_BYTES)}"
        self._descriptor = _open_nameless(self.target.parent)
        if self._descriptor is None:
            self.path.touch(exist_ok=False)
        else:
            self.path = _OPEN_FILES / str(self._descriptor)

    def flush(self) -> None:
        with self.path.open("rb+") as file:
            os.fsync(file.fileno())  # or a power cut could leave the new name on an empty file

    def name(self) -> None:
        """A nameless file cannot replace another, so it has the hidden name for a moment."""
        if self._descriptor is not None:
            try:
                os.link(self.path, self._hidden, src_dir_fd=self._descriptor)  # this argument makes it follow /proc
            except OSError:  # some sandboxes forbid links
                shutil.copy(self.path, self._hidden)
                self.path = self._hidden
                self.flush()
        with suppress(OSError):  # there may be no old file, or no permissions on this file system
            shutil.copymode(self.target, self._hidden)

    def publish(self) -> None:
        try:
            self._hidden.replace(self.target)
        except OSError as error:
            # The file and its folder are writable, so this is how Windows says that the file is in use.
            if error.errno == errno.EACCES and self.target.exists():
                raise OSError(errno.EBUSY, "") from error
            raise

    def discard(self) -> None:
        with suppress(OSError):
            self._hidden.unlink()
        if self._descriptor is not None:
            os.close(self._descriptor)


def _open_nameless(folder: Path) -> int | None:
    """A descriptor, on Linux's local file systems."""
    if sys.platform == "linux" and _OPEN_FILES.is_dir():
        with suppress(OSError):
            return os.open(folder, os.O_TMPFILE | os.O_RDWR, 0o666)
    return None


def _clear_abandoned(folder: Path) -> None:
    """Delete the hidden files of writers that were killed."""
    with suppress(OSError):
        for leftover in folder.glob(f"{_HIDDEN_PREFIX}{'[0-9a-f]' * 2 * _RANDOM_BYTES}*"):
            with suppress(OSError):
                if time.time() - leftover.stat().st_mtime > _ABANDONED_AFTER_S:
                    leftover.unlink()


@contextmanager
def _explained(path: Path | str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"Cannot write {path}: {_ADVICE.get(error.errno or 0, error.strerror or error)}.") from error
