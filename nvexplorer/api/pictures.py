"""Pictures for notebooks and scripts.

Qt allows one application in a process, and the caller may have its own or start one later. So `nvexplorer render`
paints in a process of its own.
"""

import os
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from nvexplorer.api.commands import flags_of, parsed
from nvexplorer.api.machines import Machine, document_of
from nvexplorer.cli import BAD_INPUT
from nvexplorer.document.files.writing import dump_document
from nvexplorer.document.model import Document
from nvexplorer.engine.traffic import Traffic
from nvexplorer.support.caching import cached_property
from nvexplorer.support.errors import InputError


class Drawing:
    """What `draw` returns. It is painted when it is shown or saved."""

    def __init__(self, document: Document, flags: Sequence[str]) -> None:
        self._document, self._flags = document, flags

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write it in the format that the name ends in: any that `nvexplorer render` writes."""
        render = [sys.executable, "-P", "-m", "nvexplorer", "render", "-", f"--output={os.fspath(path)}"]
        environment = {**os.environ, "PYTHONPATH": os.pathsep.join(filter(None, sys.path)), "PYTHONUTF8": "1"}
        data = dump_document(self._document)
        done = subprocess.run([*render, *self._flags], input=data, capture_output=True, env=environment)
        said = done.stderr.decode(errors="replace").strip()
        if done.returncode == BAD_INPUT:
            raise InputError(said.rpartition("nvexplorer: ")[2])
        if done.returncode:
            raise RuntimeError(f"Drawing ended with status {done.returncode}.\n{said}")

    @cached_property
    def _svg(self) -> str:
        with TemporaryDirectory() as folder:
            self.save(Path(folder, "picture.svg"))
            return min(Path(folder).iterdir()).read_text("utf-8")  # of several slides, the first

    def _repr_svg_(self) -> str:
        return self._svg

    def __repr__(self) -> str:
        return f"<Drawing of {self._document.title[:60]}>"


def draw(machine: Machine, traffic: Traffic | None = None, *, title: str = "", **options: Any) -> Drawing:
    """A picture that shows inline in Jupyter, and plays with `animate=True`. The options are `nvexplorer render`'s."""
    args = parsed("render", options, "--output=picture.svg")
    return Drawing(document_of(machine, traffic, title, args.gpu_model), flags_of(options))
