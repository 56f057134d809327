"""The brand dialog: a few colours, a font, a logo and a footer, beside a live preview."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from msgspec import structs
from PySide6.QtGui import QDragEnterEvent, QDropEvent, QImage
from PySide6.QtWidgets import QDialog, QFileDialog, QLineEdit, QWidget

from nvexplorer.document.brand import MAX_FOOTER_CHARACTERS, Brand
from nvexplorer.document.files.brands import dump_brand, load_brand
from nvexplorer.document.files.storage import write_atomically
from nvexplorer.document.model import Document
from nvexplorer.drawing.graphics.branding import Basics, colour_of, derived, faint_colours, legible, with_colour
from nvexplorer.drawing.graphics.theme import theme_of
from nvexplorer.export.options import ExportOptions
from nvexplorer.export.stills import image_of
from nvexplorer.export.subjects import DiagramSubject, Subject
from nvexplorer.painting.fonts import font_notice, installed_families
from nvexplorer.support.errors import InputError
from nvexplorer.ui.export.dialog import Preview
from nvexplorer.ui.export.shown import slide_subjects
from nvexplorer.ui.export.swatches import Swatches
from nvexplorer.ui.kit.colours import ColourField
from nvexplorer.ui.kit.drafts import DraftDialog, FieldEdit
from nvexplorer.ui.kit.forms import KIND_NAMES
from nvexplorer.ui.kit.images import ask_for_image, holds_image, image_from
from nvexplorer.ui.kit.messages import ask_where
from nvexplorer.ui.kit.widgets import (
    Choice,
    button,
    column,
    fold,
    framed,
    heading,
    label,
    named,
    row,
    scrolling,
    table,
    with_role,
)
from nvexplorer.ui.kit.worker import Worker
from nvexplorer.ui.state.capture import look_now
from nvexplorer.ui.state.context import Context

_BASICS = {"background": "Background", "accent": "Accent", "second": "Second colour", "text": "Text"}
_MORE = {**{str(kind): name for kind, name in KIND_NAMES.items()}, "warning": "Limit", "fault": "Fault"}
_BACKGROUNDS = {"White": "#ffffff", "Paper": "#fbf6ec", "Navy": "#0a1f44", "Charcoal": "#1c1c1e", "Black": "#000000"}
_FILTER = "Themes (*.toml)"
_PREVIEW_PX, _FORM_PX = (768, 432), 310
_MOST_WARNINGS = 2


def edit_brand(parent: QWidget, context: Context) -> "BrandDialog":
    dialog = BrandDialog(parent, context)
    dialog.open()
    return dialog


class BrandDialog(DraftDialog):
    """It edits a copy of the document, whose brand reaches the real one as one undoable step."""

    def __init__(self, parent: QWidget, context: Context) -> None:
        super().__init__(parent, lambda document: replace(document, brand=self.brand))
        self._context, self._worker = context, Worker(self)
        document, theme = context.workspace.document, context.preferences.theme
        self._first = document.brand or derived(Basics(theme.background, theme.accent))
        self._document = replace(document, brand=self._first)

        diagram = DiagramSubject(context.display.picture_with(look_now(context)))
        subjects: dict[str, Subject] = {**slide_subjects(document), "The diagram": diagram}
        self._shown = Choice("Preview of", self._show, compact=True)
        self._shown.offer({subject: name for name, subject in subjects.items()}, next(iter(subjects.values())))
        self._shown.setVisible(bool(document.slides))
        self.preview, self._swatches = Preview(context), Swatches(theme_of(self._first))
        self.preview.setMinimumSize(_PREVIEW_PX[0] * 3 // 4, _PREVIEW_PX[1] * 3 // 4)
        self._warning = label(role="warning", wraps=True)
        self._mend = button("Make Readable", lambda: self._change(legible), tip="Take the nearest shades that read")
        self._status = label(role="dim", wraps=True)

        self._colours = {key: self._colour_field(key, name) for key, name in (_BASICS | _MORE).items()}
        self._font = Choice("Font", lambda font: self._set(font=font), compact=True)
        self._footer = named(QLineEdit(maxLength=MAX_FOOTER_CHARACTERS, placeholderText="Team or event"), "Footer")
        self._footer.textEdited.connect(lambda footer: self._set(footer=footer))
        self._logo = button("Choose…", self._choose_logo, tip="A PNG, a JPEG or an SVG. You can also drop it here.")
        self._no_logo = button("Remove", lambda: self._set(logo=None))
        self._lay_out(has_brand=document.brand is not None)
        self.setWindowTitle("Brand")
        self.setAcceptDrops(True)
        self.finished.connect(self._leave)
        context.clock.hold(self, True)
        self._show()

    @property
    def brand(self) -> Brand:
        return self._document.brand or self._first

    @property
    def is_pending(self) -> bool:
        return self.isVisible() and self.brand != self._first

    def open_theme(self, path: Path) -> None:
        self._change(lambda _: load_brand(path))

    def save_theme(self, path: Path) -> None:
        try:
            write_atomically(path, dump_brand(self.brand))
        except InputError as error:
            self._say(str(error), "fault")
        else:
            self._say(f"Saved {path.name}.")

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(holds_image(event.mimeData()))

    def dropEvent(self, event: QDropEvent) -> None:
        self._change(lambda brand: structs.replace(brand, logo=image_from(event.mimeData())))

    def _lay_out(self, has_brand: bool) -> None:
        def rows(names: dict[str, str]) -> list[tuple[str, QWidget]]:
            return [(name, self._colours[key]) for key, name in names.items()]

        grids = [
            table(rows(_BASICS)),
            table(rows(_MORE)),
            table(
                [
                    ("Font", self._font),
                    ("Logo", framed(row(self._logo, self._no_logo))),
                    ("Footer", self._footer),
                ]
            ),
        ]
        for grid in grids:
            grid.setColumnMinimumWidth(0, 104)
        form = scrolling(
            heading("Colours"),
            grids[0],
            8,
            heading("On every page"),
            grids[2],
            8,
            fold("Colours of devices and alerts", set(), grids[1]),
            margins=(0, 0, 6, 0),
            gap=10,
        )
        form.setFixedWidth(_FORM_PX)
        self._notice = framed(row(self._warning, self._mend, gap=14, margins=(14, 8, 10, 8)), "why")
        self._notice.layout().setStretch(0, 1)  # type: ignore[union-attr]
        left = column(self._shown, self.preview, self._swatches, self._notice, gap=10)
        left.setStretch(1, 1)
        apply = button("Apply", lambda: self._apply(self.brand), "primary")
        bottom = row(
            button("Open Theme…", self._choose_theme),
            button("Save Theme…", self._choose_where, tip="One file to share, with the logo inside"),
            *([button("Remove Brand", lambda: self._apply(None))] if has_brand else []),
            self._status,
            button("Cancel", lambda: self.done(QDialog.DialogCode.Rejected)),
            apply,
        )
        bottom.setStretchFactor(self._status, 1)
        self.setLayout(column(row(left, form, gap=22), bottom, gap=16, margins=(22, 22, 22, 18)))
        self.resize(_PREVIEW_PX[0] + _FORM_PX + 66, _PREVIEW_PX[1] + 200)
        self._colours["background"].setFocus()

    def _colour_field(self, key: str, name: str) -> ColourField:
        def change(document: Document, colour: str) -> Document:
            return replace(document, brand=with_colour(document.brand or self._first, key, colour))

        choices = _BACKGROUNDS if key == "background" else None
        return ColourField(name, "", FieldEdit(self._edit, name, change), choices, live=True)

    def _edit(self, _: str, change: Callable[[Document], Document]) -> None:
        try:
            self._document = change(self._document)
        except InputError as error:
            self._say(str(error), "fault")
        else:
            self._say("")
            self._show()

    def _change(self, change: Callable[[Brand], Brand]) -> None:
        self._edit("", lambda document: replace(document, brand=change(self.brand)))

    def _set(self, **keys: object) -> None:
        self._change(partial(structs.replace, **keys))

    def _show(self, _: object = None) -> None:
        brand, theme = self.brand, theme_of(self.brand)
        for key, field in self._colours.items():
            field.show_colour(*colour_of(brand, key))
        families = {"": "Inter"} | {family: family for family in installed_families().values()}
        self._font.offer({brand.font: brand.font} | families if brand.font not in families else families, brand.font)
        if self._footer.text() != brand.footer:
            self._footer.setText(brand.footer)
        self._logo.setText("Replace…" if brand.logo else "Choose…")
        self._no_logo.setVisible(brand.logo is not None)
        self._swatches.show_theme(theme)

        faint = [colour.sentence for colour in faint_colours(theme)]
        more = ["Other colours are faint too."] if faint[_MOST_WARNINGS:] else []
        self._warning.setText(" ".join([*faint[:_MOST_WARNINGS], *more, font_notice(theme)]).strip())
        self._notice.setVisible(bool(self._warning.text()))
        self._mend.setVisible(bool(faint))

        subject, options = self._shown.value, ExportOptions(theme=theme)

        def show(image: QImage) -> None:
            self.preview.show_image(image, theme)

        self._worker.start(lambda: image_of(subject.page(options), options), show, partial(self._say, role="fault"))

    def _say(self, text: str, role: str = "dim") -> None:
        with_role(self._status, role).setText(text)

    def _choose_logo(self) -> None:
        if path := ask_for_image(self):
            self._change(lambda brand: structs.replace(brand, logo=image_from(path)))

    def _choose_theme(self) -> None:
        if name := QFileDialog.getOpenFileName(self, "Open Theme", str(self._folder), _FILTER)[0]:
            self.open_theme(Path(name))

    def _choose_where(self) -> None:
        if path := ask_where(self, "Save Theme", self._folder / "brand.toml", _FILTER):
            self.save_theme(path)

    @property
    def _folder(self) -> Path:
        path = self._context.workspace.path
        return path.parent if path else Path.home()

    def _apply(self, brand: Brand | None) -> None:
        if self._context.workspace.edit("Change brand" if brand else "Remove brand", partial(replace, brand=brand)):
            self.accept()

    def _leave(self) -> None:
        self._worker.stop()
        self._context.clock.hold(self, False)
