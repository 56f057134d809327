"""Asks `nvidia-smi` about the computer that the program runs on."""

import re
import shutil
import subprocess
from collections.abc import Callable
from contextlib import suppress
from threading import Thread

from msgspec import structs

from nvexplorer.document.model import Document
from nvexplorer.document.survey import Origin, Survey, Unit
from nvexplorer.hardware.parts import Kind
from nvexplorer.importers.formats import Input
from nvexplorer.importers.inference.build import build_document
from nvexplorer.importers.machines import read_survey
from nvexplorer.importers.readers.gpu_models import model_from_name
from nvexplorer.importers.sources import open_data
from nvexplorer.support.errors import InputError
from nvexplorer.support.progress import report
from nvexplorer.support.text import decode_text

TIME_LIMIT_S = 20.0  # for each call; a driver that is not loaded takes several seconds to start
_TITLE = "This machine"
_QUERY = "index,name,pcie.link.gen.max,pcie.link.width.max"
# A figure that is not known is printed as `[N/A]`.
_ROW = re.compile(r"^(\d{1,2}), *([^,\n]{1,64}), *(?:([1-6])|[^,\n]*), *(?:(16|[1248])\b)?", re.MULTILINE)
_NO_TREE = "This computer's nvidia-smi has no `topo -m`, so sockets, PCIe switches and NICs are not known."
_ELSEWHERE = "Run `nvidia-smi topo -m` on the machine with the GPUs, and paste its output here."


def this_machine(time_limit_s: float = TIME_LIMIT_S) -> Document:
    """This computer's GPUs. It may take seconds, so call it off the GUI thread."""
    program = shutil.which("nvidia-smi")
    if program is None:
        raise InputError(f"There is no nvidia-smi on this computer, so it has no NVIDIA GPU or no driver. {_ELSEWHERE}")

    def ask(*arguments: str) -> tuple[int, str]:
        report("Asking nvidia-smi")
        return _run([program, *arguments], time_limit_s)

    status, matrix = ask("topo", "-m")
    if status:
        if survey := _survey_without_matrix(ask):
            return build_document(survey, _TITLE)
        reason = matrix.strip().partition("\n")[0][:200].rstrip(".") or f"exit status {status}"
        raise InputError(f"`nvidia-smi topo -m` failed on this computer: {reason}. {_ELSEWHERE}")
    # The listing also names the GPUs. Where it fails, as on cards without NVLink, `-L` still does.
    status, listing = ask("nvlink", "-s")
    if status or not listing.strip():
        _, listing = ask("-L")
    return open_data(f"{listing}\n{matrix}", name=_TITLE)


def _survey_without_matrix(ask: Callable[..., tuple[int, str]]) -> Survey | None:
    """The GPUs, their PCIe links and their NVLinks. Windows has no `topo`, but has these."""
    status, table = ask(f"--query-gpu={_QUERY}", "--format=csv,noheader,nounits")
    rows = [] if status else _ROW.findall(table)
    if not rows:
        return None
    gpus = [_gpu(*row) for row in rows]
    survey = Survey(Origin.QUERY, ())
    links = "\n".join(text for status, text in (ask("nvlink", "-R"), ask("nvlink", "-s")) if not status)
    with suppress(InputError):  # cards without NVLink list nothing
        linked, _ = read_survey(Input(links.encode()))
        survey = linked if [gpu.id for gpu in linked.of_kind(Kind.GPU)] == [gpu.id for gpu in gpus] else survey
    return structs.replace(survey, units=(Unit("cpu0", Kind.CPU), *gpus), notes=(_NO_TREE,))


def _gpu(index: str, name: str, generation: str, lanes: str) -> Unit:
    model = model_from_name(name) or name
    return Unit(
        f"gpu{index}", Kind.GPU, "cpu0", model, pcie_generation=int(generation or 0), pcie_lanes=int(lanes or 0)
    )


def _run(command: list[str], time_limit_s: float) -> tuple[int, str]:
    command_line = " ".join(["nvidia-smi", *command[1:]])
    try:
        process = subprocess.Popen(
            command,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
    except OSError as error:
        raise InputError(f"`{command_line}` cannot be run: {error.strerror}. {_ELSEWHERE}") from None
    try:
        output, _ = process.communicate(timeout=time_limit_s)
    except subprocess.TimeoutExpired:
        process.kill()
        Thread(target=process.communicate, daemon=True).start()  # stuck in the driver, it may never end
        raise InputError(
            f"`{command_line}` did not answer within {time_limit_s:g} s, which often means a hung GPU or driver. "
            "Look for Xid errors in the kernel log."
        ) from None
    return process.returncode, decode_text(output)
