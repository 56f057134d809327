"""Tries an installed copy: every command, every export format, and the window with each of its tabs.

    python packaging/self_test.py     with the Python that nvexplorer is installed in
    nvexplorer --self-test            in the desktop bundle

Much of nvexplorer is imported only when it is first used, so a package that starts may still lack a part.
With no display, set QT_QPA_PLATFORM=offscreen.
"""

import importlib.util
import os
import shutil
import subprocess
import sys
import tempfile
import traceback
from contextlib import chdir
from pathlib import Path
from types import TracebackType

from nvexplorer import cli
from nvexplorer.export.formats import Format
from nvexplorer.support.errors import InputError
from nvexplorer.support.system_libraries import require_qt

PROGRAM = [sys.executable] if getattr(sys, "frozen", False) else [sys.executable, "-P", "-m", "nvexplorer"]
TIME_LIMIT_S = 300

LOG = """\
# nThread 1 nGpus 2 minBytes 1073741824 maxBytes 1073741824 step: 2(factor) warmup iters: 5 iters: 20
#       size         count      type   redop    root     time   algbw   busbw #wrong     time   algbw   busbw #wrong
  1073741824     268435456     float     sum      -1   1000.0 1073.74 1073.74      0   1000.0 1073.74 1073.74      0
"""
LOGO = '<svg viewBox="0 0 9 9"><circle r="9"/></svg>'
SMALL = "--resolution 640x360 --seconds 0.5 --fps 10"
# A command line, and something that it must print.
PRINTED = {
    "--version": "nvexplorer ",
    "systems": "gb200-nvl72",
    "describe gb200-nvl72": "NVL72",
    "simulate dgx-h100": "GB/s",
    "faults dgx-h100 --json": '"slowdown"',
    "plan dgx-h100": "TP",
    "check run.log --json": '"peak_busbw_gb_per_s"',
    "convert dgx2 -o a.nvx": "Wrote",
    "convert dgx2 -o a.graphml": "Wrote",
    "desktop --help": "--remove",  # a test must not change the user's desktop
    f"render generations --slide 1-2 {SMALL} -o slide.svg": "slide-01.svg",
    f"render dgx2 --theme brand.toml {SMALL} -o brand.png": "",
    "describe slide-01.svg --json": '"gpus"',
}
FILMS = ("--one-movie -o talk.mp4", "--animate --template picture.pptx -o talk.pptx")
HAS_ENCODER = bool(importlib.util.find_spec("av") or shutil.which("ffmpeg"))
NO_ENCODER = ("need ffmpeg", 2)  # a bundle on a system without ffmpeg must say how to get it
# What a file of each format holds near its start.
SIGNATURES = {
    "html": b"<!doctype html>",
    "png": b"\x89PNG",
    "svg": b"<svg",
    "pdf": b"%PDF",
    "gif": b"GIF89a",
    "mp4": b"ftyp",
    "pptx": b"PK",
    "drawio": b"<mxfile",
}


def main() -> int:
    try:
        require_qt(window=True)
    except InputError as error:
        sys.exit(str(error))
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        faults = [*try_commands(), *try_formats(), *try_window(Path(folder))]
    print(*faults, f"Self-test: {len(faults)} failed." if faults else "Self-test passed.", sep="\n")
    return int(bool(faults))


def try_commands() -> list[str]:
    Path("run.log").write_text(LOG)
    Path("logo.svg").write_text(LOGO)
    Path("brand.toml").write_text('logo = "logo.svg"')
    untried = [f"{name}: not tried" for name in cli.COMMANDS if not any(line.startswith(name) for line in PRINTED)]
    return untried + [fault for line, expected in PRINTED.items() if (fault := fault_of(line, expected))]


def try_formats() -> list[str]:
    faults = []
    for kind in Format:
        picture, is_refused = Path(f"picture.{kind}"), kind is Format.MP4 and not HAS_ENCODER
        if fault := fault_of(f"render dgx1-p100 {SMALL} -o {picture}", *(NO_ENCODER if is_refused else ())):
            faults.append(fault)
        elif not is_refused and SIGNATURES[kind] not in picture.read_bytes()[:200]:
            faults.append(f"{picture} is not of its format")
    for options in FILMS:
        if fault := fault_of(f"render generations --slide 2-3 {SMALL} {options}", *(() if HAS_ENCODER else NO_ENCODER)):
            faults.append(fault)
    return faults


def fault_of(line: str, expected: str = "", status: int = 0) -> str:
    print(f"nvexplorer {line}", flush=True)
    headless = {name: value for name, value in os.environ.items() if not name.endswith(("DISPLAY", "QPA_PLATFORM"))}
    done = subprocess.run([*PROGRAM, *line.split()], env=headless, capture_output=True, timeout=TIME_LIMIT_S)
    if done.returncode == status and expected.encode() in (done.stderr if status else done.stdout):
        return ""
    said = (done.stdout + done.stderr).decode(errors="replace")[-2000:]
    return f"{line}: exit status {done.returncode}, looking for {expected!r} in:\n{said}"


def try_window(folder: Path) -> list[str]:
    """Open it as a launcher would, on the document that `convert` wrote."""
    from PySide6.QtCore import QSettings, QTimer
    from PySide6.QtGui import QFontInfo

    from nvexplorer.painting.fonts import FAMILY, font
    from nvexplorer.ui import app, files
    from nvexplorer.ui.kit.worker import Worker
    from nvexplorer.ui.window import Window

    print("nvexplorer --open a.nvx", flush=True)
    application, faults = app.Application(), ["The window did not open the document."]

    def note(kind: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
        faults.append("".join(traceback.format_exception(kind, error, trace)))
        application.exit()

    def settle(window: Window) -> None:
        application.processEvents()
        for worker in window.findChildren(Worker):
            worker.finish()
        window.canvas.settle()

    def tour() -> None:
        window = Window.opened[0]
        if window.context.workspace.path is None:
            return QTimer.singleShot(50, tour)
        del faults[0]
        window.context.clock.play(False)
        for title in window.drawer.titles:
            tab = window.drawer.open_tab(title)
            settle(window)
            tab.grab()
        picture = window.canvas.grab().toImage()
        checks = {
            "The canvas is blank.": len({picture.pixel(x, picture.height() // 2) for x in range(picture.width())}) > 9,
            "The font is missing.": QFontInfo(font()).family() == FAMILY,
            "The icon is missing.": not application.windowIcon().pixmap(32).isNull(),
        }
        faults.extend(fault for fault, holds in checks.items() if not holds)
        window.close()
        return None

    # The user's own settings and unsaved work stay out of it.
    QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, str(folder))
    files.recovery_folder = lambda: folder / "recovery"
    app.report_exception = note
    QTimer.singleShot(0, tour)
    QTimer.singleShot(1000 * TIME_LIMIT_S, application.exit)
    if not Path("a.nvx").exists() or cli.main(["--open", "a.nvx"]):
        faults.append("The window did not start.")
    return faults


if __name__ == "__main__":
    sys.exit(main())
