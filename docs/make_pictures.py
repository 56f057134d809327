"""Remakes every picture of the README and the manual, and the gallery and glossary pages, with the product itself."""

import io
import os
import tempfile
import tomllib
from itertools import groupby, zip_longest
from pathlib import Path

os.environ["QT_QPA_PLATFORM"] = "offscreen"

from PIL import Image
from PySide6.QtCore import QBuffer, QEventLoop, QSettings, QTimer
from PySide6.QtWidgets import QApplication, QWidget

from nvexplorer.cli import main as nvexplorer
from nvexplorer.document import edits
from nvexplorer.document.files.systems import load_system, systems
from nvexplorer.document.model import Status
from nvexplorer.document.planning.models import presets
from nvexplorer.document.planning.workload import Layout, Mode, Workload
from nvexplorer.hardware.catalog import catalog
from nvexplorer.hardware.faults import link_between
from nvexplorer.hardware.parts import Kind
from nvexplorer.support.bundled import RESOURCES
from nvexplorer.ui.kit.worker import Worker
from nvexplorer.ui.planner.window import PlannerWindow
from nvexplorer.ui.state.workspace import Selection
from nvexplorer.ui.window import Window

DOCS = Path(__file__).parent
PICTURES = DOCS / "pictures"
RENDERED = {
    "rack": "gb200-nvl72 --view physical --open tray13 --collective alltoall",
    "opened": "gb200-superpod --zoom-to node2",
    "hot-expert": "gb200-nvl72 --collective alltoall --hot-gpu 22",
}


def keep(image: Image.Image, name: str, width_px: int) -> None:
    """Small enough that remaking the pictures does not swell the repository."""
    size = width_px, round(image.height * width_px / image.width)
    image.convert("RGB").resize(size, Image.Resampling.LANCZOS).save(PICTURES / f"{name}.webp", quality=88)


def render(options: str, name: str, width_px: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "picture.png")
        assert nvexplorer(["render", *options.split(), "-o", str(path)]) == 0
        keep(Image.open(path), name, width_px)


def photograph(window: Window, widget: QWidget, name: str) -> None:
    quiet_rounds = 0
    while quiet_rounds < 5:
        loop = QEventLoop()
        QTimer.singleShot(120, loop.quit)
        loop.exec()
        quiet_rounds = 0 if any(worker.busy for worker in window.findChildren(Worker)) else quiet_rounds + 1
    window.canvas.settle()
    buffer = QBuffer()
    widget.grab().save(buffer, "PNG")
    keep(Image.open(io.BytesIO(buffer.data().data())), name, widget.width())


def window_pictures() -> None:
    window = Window(load_system("dgx-h100"))
    workspace, clock = window.context.workspace, window.context.clock
    window.details.hint.hide()
    window.resize(1920, 1080)
    window.show()
    clock.play(False)
    clock.seek(0.3)
    window.context.simulation.worker.finish()
    index = link_between(workspace.document.topology, "gpu3", "nvswitch3")
    workspace.edit("Fail links", lambda document: edits.fail(document, links=[index], count=2))
    workspace.select(Selection(("gpu3",)))
    window.drawer.open_tab("By size")
    photograph(window, window, "window")

    workspace.open(load_system("dgx-h100"))
    photograph(window, window.drawer, "chart")
    window.drawer.close_tab()
    workspace.open(edits.make_cluster(load_system("dgx-h100"), 4))
    planner = PlannerWindow(window, window.context, window.files)
    planner.controls.take(Workload(presets()["llama3-70b"], Mode.TRAINING, batch=32), Layout(4, pp=4, dp=2))
    planner.watch.clock.play(False)
    planner.watch.clock.seek(0.3)
    planner.show()
    photograph(window, planner, "planner")
    planner.close()
    workspace.open(load_system("dgx1-p100"))
    window.context.simulation.worker.finish()
    window.transport.stepper.toggle()
    window.transport.stepper.go(5)
    window.transport.stepper.settle()
    photograph(window, window.stage.parentWidget() or window, "steps")
    window.close()


def gallery() -> None:
    lines = [
        "# The built-in systems",
        "",
        "`nvexplorer describe ID` gives a system's figures, assumptions and sources.",
        f"[The catalog](../resources/catalog.toml) has {len(catalog().of_kind(Kind.GPU))} GPUs to build others from,",
        "with a source for each figure; some are recalled and not confirmed, and say so. It gives memory both as",
        "marketed and as the driver reports it, and the planner uses the latter.",
    ]
    for family, members in groupby(systems(), lambda system: system.about.family):
        cells = []
        for system in members:
            render(system.id, system.id, 960)
            status = "" if system.about.status is Status.SHIPPED else f", {system.about.status}"
            words = f"**{system.name}**, {system.about.year}{status}<br>`{system.id}`"
            cells.append(f"![{system.id}](pictures/{system.id}.webp)<br>{words}")
        rows = [f"|{left}|{right}|" for left, right in zip_longest(cells[::2], cells[1::2], fillvalue="")]
        lines += ["", f"## {family}", "", "|||", "|---|---|", *rows]
    write_page("systems", lines)


def glossary() -> None:
    terms = tomllib.loads((RESOURCES / "glossary.toml").read_text("utf-8"))
    write_page("glossary", ["# Glossary", *(f"\n**{term}.** {meaning}" for term, meaning in terms.items())])


def write_page(name: str, lines: list[str]) -> None:
    (DOCS / f"{name}.md").write_text("\n".join(["<!-- Written by make_pictures.py. -->", *lines, ""]), "utf-8")


def main() -> None:
    application = QApplication([])
    PICTURES.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as settings:
        QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, settings)
        window_pictures()
    for name, options in RENDERED.items():
        render(options, name, 1440)
    gallery()
    glossary()
    moving = "render dgx1-v100 --resolution 1280x720 --fps 20 -o"
    assert nvexplorer([*moving.split(), str(PICTURES / "dgx1.gif")]) == 0
    application.quit()


if __name__ == "__main__":
    main()
