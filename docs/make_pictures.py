"""Remakes the manual's pictures, its gallery and its glossary with the product itself.

Run `python -m docs.make_pictures` in a checkout. Arguments choose among the `PARTS`.
"""

import io
import os
import sys
import tempfile
import tomllib
from itertools import groupby, zip_longest
from pathlib import Path

os.environ["QT_QPA_PLATFORM"] = "offscreen"

from PIL import Image
from PySide6.QtCore import QBuffer, QEventLoop, QMimeData, QPoint, QSettings, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QWidget

from nvexplorer.cli import main as nvexplorer
from nvexplorer.document import edits
from nvexplorer.document.files.systems import load_system, systems
from nvexplorer.document.model import Document, Status
from nvexplorer.document.planning.models import presets
from nvexplorer.document.planning.workload import Layout, Mode, Workload
from nvexplorer.hardware.catalog import catalog
from nvexplorer.hardware.parts import Kind
from nvexplorer.support.bundled import RESOURCES
from nvexplorer.ui import files
from nvexplorer.ui.canvas.adding import PART_MIME
from nvexplorer.ui.export.dialog import ExportDialog
from nvexplorer.ui.kit.worker import Worker
from nvexplorer.ui.planner.window import PlannerWindow
from nvexplorer.ui.state.workspace import Selection
from nvexplorer.ui.views.hits import screen_boxes
from nvexplorer.ui.window import Window
from tests.ui.driving import LEFT, NONE, box_of, choose, click, control, drag, press, settle
from tests.ui.drops import drop_on
from tests.ui.slides.editing import Editing

DOCS = Path(__file__).parent
PICTURES = DOCS / "pictures"
LAPTOP = 1366, 768


def keep(image: Image.Image, name: str, width_px: int) -> None:
    """Small enough that remaking the pictures does not swell the repository."""
    size = width_px, round(image.height * width_px / image.width)
    image.convert("RGB").resize(size, Image.Resampling.LANCZOS).save(PICTURES / f"{name}.webp", quality=85)


def render(options: str, name: str, width_px: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "picture.png")
        assert nvexplorer(["render", *options.split(), "-o", str(path)]) == 0
        keep(Image.open(path), name, width_px)


def wait(window: Window) -> None:
    quiet_rounds = 0
    while quiet_rounds < 5:
        loop = QEventLoop()
        QTimer.singleShot(120, loop.quit)
        loop.exec()
        quiet_rounds = 0 if any(worker.busy for worker in window.findChildren(Worker)) else quiet_rounds + 1
    window.canvas.settle()


def photograph(window: Window, name: str, widget: QWidget | None = None) -> None:
    wait(window)
    buffer, widget = QBuffer(), widget or window
    widget.grab().save(buffer, "PNG")
    keep(Image.open(io.BytesIO(buffer.data().data())), name, widget.width())


def open_window(document: Document) -> Window:
    window = Window(document)
    window.files.may_leave = lambda: True  # as if Discard were chosen
    window.resize(*LAPTOP)
    window.show()
    window.context.clock.play(False)
    window.context.clock.seek(0.2)
    settle(window)
    return window


def push(parent: QWidget, name: str) -> None:
    widget = control(parent, name)
    QTest.mouseClick(widget, LEFT, NONE, widget.rect().center() / 3)


def tour_of_dragging() -> None:
    window = open_window(load_system("dgx1-p100"))
    photograph(window, "tour-start")
    x, y = box_of(window, "gpu1").centre
    drag(window, "gpu1", (x + 20, y + 60))
    (left, y), (right, _) = box_of(window, "gpu3").centre, box_of(window, "gpu7").centre
    click(window, ((left + right) / 2, y))
    press(window, "X")
    press(window, "Esc")
    QTest.mouseMove(window.canvas, QPoint(5, 60))
    photograph(window, "tour-fail")

    press(window, "Ctrl+N")
    for parts, y in ((b"8 h100", 170), (b"4 nvswitch-gen3", 420)):
        (data := QMimeData()).setData(PART_MIME, parts)
        drop_on(window.canvas, data, (380, y))
        settle(window)
    for keys in ("Ctrl+A", "Ctrl+Shift+K", "Esc"):
        press(window, keys)
    photograph(window, "tour-build")
    press(window, "D")
    window.context.clock.seek(0.17)
    photograph(window, "tour-data")
    press(window, "D")
    (nodes := control(window, "Nodes")).selectAll()
    QTest.keyClicks(nodes, "4\r")
    photograph(window, "tour-cluster")
    window.close()


def tour_of_presenting_and_exporting() -> None:
    window = open_window(load_system("dgx-h100"))
    press(window, "Ctrl+Shift+A")
    editing = Editing(window).click("title").press("Ctrl+A").type("Eight GPUs, one sum in {time}").press("Esc")
    switch = screen_boxes(editing.view.raster.panels[0].diagram)["nvswitch0"]
    editing.right_click(switch.centre).pick("Fail on a Click")
    photograph(window, "tour-slide")

    window.commands.run("open_system_gb200-nvl72")
    settle(window)
    press(window, "3")
    window.context.workspace.select(Selection(("tray13",)))
    press(window, "O")
    window.context.workspace.select(Selection())
    press(window, "Ctrl+Shift+A")
    photograph(window, "tour-rack")

    window.commands.run("present")
    shown = window.talk.presentation
    shown.audience.showNormal()
    shown.audience.resize(*LAPTOP)
    wait(window)
    (view := shown.audience.view).settle()
    x, y = view.camera().point(*screen_boxes(view.raster.panels[0].diagram)["nvswitch2"].centre)
    QTest.mouseClick(view, LEFT, NONE, QPoint(round(x), round(y)))
    QTest.mouseMove(view, QPoint(5, 300))
    wait(window)
    photograph(window, "tour-stage", shown.audience)
    shown.end()

    window.commands.run("export")
    dialog = window.findChildren(ExportDialog)[-1]
    push(dialog, "HTML")
    photograph(window, "tour-talk", dialog)
    dialog.reject()
    window.commands.run("open_system_dgx1-v100")
    settle(window)
    window.commands.run("export")
    dialog = window.findChildren(ExportDialog)[-1]
    push(dialog, "PDF")
    choose(control(dialog, "Size"), "Paper column")
    choose(control(dialog, "Theme"), "Print")
    push(dialog, "Title")
    photograph(window, "tour-paper", dialog)
    dialog.reject()
    window.close()


def tour() -> None:
    """It drives the window with the tests' helpers, so a step that no longer works fails here."""
    tour_of_dragging()
    tour_of_presenting_and_exporting()


def reference() -> None:
    render("dgx1-p100 --show data --algorithm ring --step 5", "steps", 1280)
    render("dgx-h100 --nodes 4 --algorithm tree --view logical", "logical", 1280)
    window = open_window(edits.make_cluster(load_system("dgx-h100"), 4))
    planner = PlannerWindow(window, window.context, window.files)
    planner.controls.take(Workload(presets()["llama3-70b"], Mode.TRAINING, batch=32), Layout(4, pp=4, dp=2))
    planner.watch.clock.play(False)
    planner.watch.clock.seek(0.3)
    planner.resize(1600, 900)
    planner.show()
    photograph(window, "planner", planner)
    planner.close()
    window.close()


def opening() -> None:
    options = ["--one-movie", "--resolution", "896x504", "--seconds", "4", "--fps", "15"]
    assert nvexplorer(["render", str(DOCS / "opening.nvx"), *options, "-o", str(PICTURES / "opening.gif")]) == 0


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
            render(system.id, system.id, 800)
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


PARTS = {part.__name__: part for part in (tour, reference, opening, gallery, glossary)}


def main() -> None:
    application = QApplication([])
    with tempfile.TemporaryDirectory() as folder:  # the user's own settings and unsaved work stay out of it
        QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, folder)
        files.recovery_folder = lambda: Path(folder)
        for name in sys.argv[1:] or PARTS:
            PARTS[name]()
    application.quit()


if __name__ == "__main__":
    main()
