"""The brand dialog and the colour field, by keys and clicks."""

from dataclasses import replace

import pytest
from PySide6.QtCore import QMimeData, Qt, QUrl
from PySide6.QtGui import QColor, QImage
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QMenu

from nvexplorer.document.brand import Brand
from nvexplorer.document.files.brands import load_brand
from nvexplorer.document.files.writing import dump_document
from nvexplorer.drawing.graphics.theme import theme_of, themes
from nvexplorer.support.errors import InputError
from nvexplorer.ui.export.brand import BrandDialog
from nvexplorer.ui.export.form import remembered
from nvexplorer.ui.kit.colours import parse_colour
from nvexplorer.ui.kit.images import holds_image, image_from
from tests.drawing.inspection import contrast
from tests.ui.driving import click, control, press, shown_text

LEFT = Qt.MouseButton.LeftButton
LOGO = b'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 4 1"><rect width="4" height="1" fill="#f0f"/></svg>'


def open_dialog(window):
    window.commands.all["brand"].action.trigger()
    return [dialog for dialog in window.findChildren(BrandDialog) if dialog.isVisible()][-1]


def retype(field, text):
    field.setFocus()
    field.selectAll()
    QTest.keyClicks(field, text)


def test_a_brand_is_typed_previewed_mended_applied_and_undone(open_window, qtbot, tmp_path):
    window = open_window("hgx-h100-4")
    workspace, dialog = window.context.workspace, open_dialog(window)
    retype(control(dialog, "Background"), "FBF6EC")
    qtbot.waitUntil(lambda: bool(dialog.preview.image) and dialog.preview.image.pixelColor(2, 2).name() == "#fbf6ec")
    retype(control(dialog, "Accent"), "#ffcc00")
    assert "The accent has a contrast of 1.4 to 1, and needs 4.5." in shown_text(dialog)
    QTest.mouseClick(control(dialog, "Make Readable"), LEFT)
    assert contrast(control(dialog, "Accent").text(), "#fbf6ec") >= 4.5
    assert not any("contrast" in text for text in shown_text(dialog))
    retype(control(dialog, "Footer"), "<b>Lab</b>")
    dialog.save_theme(tmp_path / "ours.toml")
    assert workspace.document.brand is None

    QTest.mouseClick(control(dialog, "Apply"), LEFT)
    brand = workspace.document.brand
    assert (brand.background, brand.footer) == ("#fbf6ec", "<b>Lab</b>") and load_brand(tmp_path / "ours.toml") == brand
    assert remembered(window.context).theme is theme_of(brand)
    assert window.context.preferences.theme is themes()["dark"]
    window.commands.all["undo"].action.trigger()
    assert workspace.document.brand is None


def test_a_theme_file_that_is_bad_changes_nothing_and_a_missing_font_is_named(open_window, tmp_path):
    dialog = open_dialog(open_window("hgx-h100-4"))
    (path := tmp_path / "theirs.toml").write_text('acent = "#ff0000"')
    before = dialog.brand
    dialog.open_theme(path)
    assert dialog.brand == before and any("Did you mean accent?" in text for text in shown_text(dialog))
    path.write_text('font = "No Such Grotesk"')
    dialog.open_theme(path)
    assert control(dialog, "Font").currentText() == "No Such Grotesk"
    assert "The font No Such Grotesk is not installed here, so Inter stands in for it." in shown_text(dialog)


def test_a_device_takes_a_typed_or_a_picked_colour(open_window):
    window = open_window("hgx-h100-4")
    click(window, "gpu0")
    retype(control(window.details.inspector, "Colour"), "0a8")
    press(window, "Return")
    assert window.context.workspace.document.colours == {"gpu0": "#00aa88"}
    press(window, "Down")
    menu = control(window.details.inspector, "Colour").findChild(QMenu)
    menu.setActiveAction(next(action for action in menu.actions() if action.text() == "Pink"))
    QTest.keyClick(menu, Qt.Key.Key_Return)
    assert window.context.workspace.document.colours == {"gpu0": "#ff7eb6"}


@pytest.mark.parametrize("text", ["red", "#12345", "#1234567", "#ggg", "##123456"])
def test_other_text_is_no_colour(text):
    with pytest.raises(InputError, match="is not a colour"):
        parse_colour(text)


def test_an_image_comes_from_a_dropped_file_or_pasted_pixels(qtbot, tmp_path):
    (path := tmp_path / "logo.SVG").write_bytes(LOGO)
    dropped, pasted, remote = QMimeData(), QMimeData(), QMimeData()
    dropped.setUrls([QUrl.fromLocalFile(str(path))])
    (pixels := QImage(6, 2, QImage.Format.Format_RGB32)).fill(QColor("#123456"))
    pasted.setImageData(pixels)
    remote.setUrls([QUrl("https://example.invalid/logo.png")])
    assert [holds_image(content) for content in (dropped, pasted, remote)] == [True, True, False]
    assert (image_from(dropped).aspect, image_from(pasted).aspect) == (4, 3)


def test_opening_a_document_names_its_missing_font(open_window, qtbot, tmp_path):
    window = open_window("hgx-h100-4")
    workspace = window.context.workspace
    (path := tmp_path / "a.nvx").write_bytes(dump_document(replace(workspace.document, brand=Brand(font="Nonesuch"))))
    with qtbot.waitSignal(workspace.announced, check_params_cb=lambda text: "Nonesuch is not installed" in text):
        window.files.open(path)
