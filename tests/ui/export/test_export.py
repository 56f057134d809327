import threading
from dataclasses import replace

import pptx
import pypdf
import pytest
from PySide6.QtCore import Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QFileDialog, QLabel

from nvexplorer.document.look import Colouring
from nvexplorer.document.slides import Slide
from nvexplorer.drawing.graphics.shapes import Text, flattened
from nvexplorer.drawing.graphics.theme import themes
from nvexplorer.drawing.page.page import Page
from nvexplorer.export.formats import Format
from nvexplorer.export.stills import STILLS, png_of
from nvexplorer.importers.sources import open_data, open_source
from nvexplorer.support.progress import report
from nvexplorer.ui.export import dialog as export_dialog
from nvexplorer.ui.export.dialog import ExportDialog, export_page
from nvexplorer.ui.state.workspace import Selection
from tests.export.subjects import talk
from tests.ui.driving import LEFT, choose, control, drag, press, settle


@pytest.fixture(autouse=True)
def _answers_where(tmp_path, monkeypatch):
    """Stands for the system's file dialog, in which the user takes the suggested name."""
    (tmp_path / "out").mkdir()
    monkeypatch.setattr(
        export_dialog, "ask_where", lambda parent, title, suggested, filters: tmp_path / "out" / suggested.name
    )
    yield
    QApplication.clipboard().clear()  # Qt would free Python's data after Python has gone


def opened(window):
    press(window, "Ctrl+E")
    return next(dialog for dialog in window.findChildren(ExportDialog) if dialog.isVisible())


def push(dialog, *names):
    window = dialog.parent()
    for name in names:
        widget = control(dialog, name)
        QTest.mouseClick(widget, LEFT, pos=widget.rect().center() / 3)
        settle(window)


def type_in(dialog, name, text):
    (field := control(dialog, name)).selectAll()
    QTest.keyClicks(field, text)
    settle(dialog.parent())


def said(dialog):
    return " ".join(label.text() for label in dialog.findChildren(QLabel))


def written(tmp_path):
    return sorted((tmp_path / "out").iterdir())


def test_the_preview_follows_the_settings_and_the_editors_theme_does_not(open_window, tmp_path):
    window = open_window()
    dialog = opened(window)
    assert dialog.preview.image.pixelColor(0, 0).name() == "#0d1117"
    choose(control(dialog, "Theme"), "Print")
    choose(control(dialog, "Size"), "Paper column")
    settle(window)
    image = dialog.preview.image
    assert image.pixelColor(0, 0).name() == "#ffffff" and image.width() / image.height() == pytest.approx(4 / 3, 0.01)
    push(dialog, "Transparent background")
    assert dialog.preview.image.pixelColor(0, 0).alpha() == 0
    push(dialog, "SVG", "Keep the document inside", "Export…")
    (path,) = written(tmp_path)
    assert path.name == "DGX-1-P100.svg" and 'width="252pt"' in path.read_text() and "<metadata" not in path.read_text()
    assert window.context.preferences.theme_name == "dark"
    window.activateWindow()
    window.commands.run("export")
    options = next(own for own in window.findChildren(ExportDialog) if own.isVisible()).form.options
    assert (options.format, options.theme, options.dpi, options.embed) == ("svg", themes()["print"], 600, False)


def test_the_export_shows_what_the_window_shows(open_window, tmp_path, monkeypatch):
    window = open_window()
    context, pages = window.context, []
    drag(window, "gpu0", (140, 90))
    context.workspace.select(Selection())
    context.display.set(colouring=Colouring.RING)
    context.clock.seek(0.4)
    monkeypatch.setitem(STILLS, Format.PNG, lambda page, *rest: pages.append(page) or png_of(page, *rest))
    push(opened(window), "Export…")
    (page,), (path,) = pages, written(tmp_path)
    assert page.time_s == context.clock.time_s > 0 and page.panels[0].scene is context.display.scene
    assert "Ring 1" in [shape.text for shape in flattened(page.shapes()) if isinstance(shape, Text)]
    assert open_source(str(path)).positions == context.workspace.document.positions != {}


def test_copies_the_whole_the_view_or_the_selection(open_window):
    window, clipboard = open_window(), QApplication.clipboard()

    def gpus_copied():
        press(window, "Ctrl+Alt+C")
        assert bytes(clipboard.mimeData().data("image/svg+xml").data()).decode() == clipboard.text()
        return [gpu for gpu in range(8) if f'id="gpu{gpu}"' in clipboard.text()]

    press(window, "Ctrl+Shift+C")
    assert clipboard.image().size().toTuple() == (1920, 1080)
    assert open_data(bytes(clipboard.mimeData().data("image/png").data())).title == "DGX-1 P100"
    assert gpus_copied() == list(range(8))
    window.canvas.look_at(window.context.display.scene.locate("gpu0"))
    settle(window)
    assert gpus_copied() == [0]
    window.context.workspace.select(Selection(("gpu2", "gpu3", "gpu7")))
    assert gpus_copied() == [2, 3, 7]


@pytest.mark.parametrize(("what", "kind", "count"), [("All", "PDF", 3), ("One", "PDF", 1), ("All", "SVG", 3)])
def test_exports_slides(open_window, tmp_path, what, kind, count):
    dialog = opened(open_window(talk()))
    choose(control(dialog, "What to export"), what)
    choose(control(dialog, "Slide"), "3")
    push(dialog, kind, "Export…")
    paths = written(tmp_path)
    pages = (
        [own.extract_text() for own in pypdf.PdfReader(paths[0]).pages]
        if kind == "PDF"
        else [own.read_text() for own in paths]
    )
    assert len(pages) == count and "Third" in pages[-1]


def test_the_talk_menu_starts_from_the_chosen_slide(open_window):
    window = open_window(talk())
    window.talk.panel.slides.setCurrentRow(1)
    window.commands.run("export_slide")
    assert control(window.findChild(ExportDialog), "Slide").currentText() == "2  Second: steps"


def test_an_absurd_size_is_refused_as_it_is_typed(open_window, tmp_path):
    dialog = opened(open_window())
    type_in(dialog, "Width", "99999")
    QTest.keyClick(dialog, Qt.Key.Key_Return)
    assert "out of range" in said(dialog) and not control(dialog, "Export…").isEnabled() and not written(tmp_path)
    type_in(dialog, "Width", "1000")
    assert control(dialog, "Size").currentText() == "Custom" and control(dialog, "Export…").isEnabled()


def test_a_failure_or_a_cancel_keeps_the_dialog_and_leaves_no_file(open_window, tmp_path, monkeypatch):
    dialog = opened(open_window())
    dialog.save_to(tmp_path / "nowhere" / "a.png")
    assert "folder does not exist" in said(dialog)

    def endless(*_):
        while not threading.Event().wait(0.005):
            report("Drawing", 0.5)

    monkeypatch.setitem(STILLS, Format.PNG, endless)
    timer = QTimer(interval=10)
    timer.timeout.connect(
        lambda: (top := QApplication.activeModalWidget()) is not dialog and QTest.keyClick(top, Qt.Key.Key_Escape)
    )
    timer.start()
    dialog.save_to(tmp_path / "out" / "a.png")
    timer.stop()
    assert dialog.isVisible() and not written(tmp_path)


def test_any_page_gets_the_same_dialog(open_window, tmp_path):
    window = open_window()
    dialog = export_page(
        window,
        window.context,
        lambda style, size: Page(*size, style, [style.text("Hello", 9, 99, 30)], title="A chart"),
    )
    settle(window)
    push(dialog, "SVG")
    assert "Keep the document inside" not in [
        own.accessibleName() for own in dialog.form.children() if getattr(own, "isVisible", bool)()
    ]
    push(dialog, "Export…")
    assert ">Hello<" in (tmp_path / "out" / "A-chart.svg").read_text()


def test_a_figure_is_sized_in_millimetres_cropped_and_inked_for_its_page(open_window):
    dialog = opened(open_window())
    choose(control(dialog, "Size"), "Paper column, 3.5 in")
    choose(control(dialog, "Unit"), "mm")
    assert control(dialog, "Width").value() == 88.9 and control(dialog, "Size").currentText().startswith("Paper")
    type_in(dialog, "Width", "127")
    push(dialog, "Transparent background", "Crop to the content")
    choose(control(dialog, "What it will lie on"), "A light page")
    options = dialog.form.options
    assert (options.width_px, options.dpi, options.theme) == (3000, 600, themes()["light"])
    assert options.transparent and options.cropped


def test_a_web_page_says_that_notes_travel_and_can_leave_them_out(open_window, tmp_path):
    dialog = opened(open_window(talk()))
    choose(control(dialog, "What to export"), "One slide")
    push(dialog, "HTML")
    assert "notes travel" in said(dialog)
    push(dialog, "Keep the speaker's notes")
    assert "notes travel" not in said(dialog)
    push(dialog, "Export…")
    (slide,) = open_source(str(written(tmp_path)[0])).slides
    assert (slide.title, slide.notes) == ("First: a mesh", "")


def test_a_template_is_chosen_tried_and_used(open_window, tmp_path, monkeypatch):
    (path := tmp_path / "own.pptx").write_bytes(b"PK")
    monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_: (str(path), ""))
    dialog = opened(window := open_window())
    push(dialog, "PPTX")
    choose(control(dialog, "Template"), "Choose…")
    settle(window)
    assert "own.pptx is damaged" in said(dialog) and not control(dialog, "Export…").isEnabled()
    pptx.Presentation().save(path)
    choose(control(dialog, "Template"), "None")
    choose(control(dialog, "Template"), "Choose…")
    settle(window)
    assert dialog.preview.image.pixelColor(0, 0).name() == "#ffffff"
    push(dialog, "Export…")
    assert pptx.Presentation(written(tmp_path)[0]).slide_width == 9_144_000
    press(window, "Ctrl+Shift+C")  # a PNG, with the rest of those settings
    assert QApplication.clipboard().mimeData().hasImage()


def test_all_slides_make_one_movie(open_window, tmp_path):
    dialog = opened(open_window(replace(talk(), slides=(Slide.of(title="One"), Slide.of(title="Two")))))
    choose(control(dialog, "What to export"), "All slides")
    push(dialog, "MP4", "One movie of the talk")
    type_in(dialog, "Frames per second", "1")
    assert "One movie. Each click" in said(dialog)
    push(dialog, "Export…")
    assert [path.name for path in written(tmp_path)] == ["talk.mp4"]
