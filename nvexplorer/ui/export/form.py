"""The settings of the export dialog. It offers only what the chosen format can do, and remembers the last export's."""

from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

import msgspec
from PySide6.QtCore import QSettings, Signal
from PySide6.QtWidgets import QButtonGroup, QCheckBox, QFileDialog, QFormLayout, QSizePolicy, QWidget

from nvexplorer.drawing.graphics.theme import Theme, theme_for, themes
from nvexplorer.export.formats import Format
from nvexplorer.export.options import (
    DPI_RANGE,
    LENGTH_RANGE_S,
    POINTS_PER_INCH,
    PRESETS,
    PRINT_DPI,
    UNITS_PER_INCH,
    ExportOptions,
    Preset,
)
from nvexplorer.ui.kit.messages import documents_folder
from nvexplorer.ui.kit.widgets import Choice, button, check_box, column, framed, label, number_field, row
from nvexplorer.ui.state.context import Context

_KEY = "export"
_DECIMALS = {"px": 0, "in": 3, "mm": 2}  # enough to name a pixel at a printer's DPI
_MOST_TYPED_PX = 999_999  # beyond every limit, so that a size which is too large is explained rather than ignored


def remembered(context: Context) -> ExportOptions:
    """The last export's settings, in the document's brand if it has one."""
    options = ExportOptions()
    with suppress(msgspec.MsgspecError, ValueError):
        kept = msgspec.json.decode(str(context.preferences.store.value(_KEY, "")), type=dict[str, object])
        theme = themes().get(str(kept.pop("theme", "")), options.theme)
        options = replace(msgspec.convert(kept, ExportOptions), theme=theme)
    return replace(options, theme=theme_for(context.workspace.document.brand, options.theme))


def remember(store: QSettings, options: ExportOptions) -> None:
    """A brand stays with its document, and is remembered by its tone."""
    tone = "dark" if options.theme.is_dark else "light"
    name = next((name for name, theme in themes().items() if theme is options.theme), tone)
    store.setValue(_KEY, msgspec.json.encode(vars(options) | {"theme": name}).decode())


class ExportForm(QWidget):
    changed = Signal()

    def __init__(self, start: ExportOptions, first_rows: list[tuple[str, QWidget]]) -> None:
        super().__init__()
        self._format = start.format
        self._has_traffic = self._has_document = True
        self._has_slides = self._has_builds = False
        self._preset = Choice("Size", self._take_preset, compact=True)
        self._width = number_field("Width", start.width_px, self._settle, 0, _MOST_TYPED_PX, step=10)
        self._height = number_field("Height", start.height_px, self._settle, 0, _MOST_TYPED_PX, step=10)
        self._unit = "px"
        self._units = Choice("Unit", self._take_unit).offer({unit: unit for unit in _DECIMALS}, self._unit)
        self._dpi = number_field("DPI", start.dpi or 0, self._settle, 0, DPI_RANGE[1], suffix=" DPI", step=50)
        self._dpi.setSpecialValueText("Auto DPI")
        self._printed = label(role="dim")
        self._themes: dict[Theme, str] = {} if start.theme in themes().values() else {start.theme: "Brand"}
        self._themes |= {theme: name.title() for name, theme in themes().items()}
        self._theme = Choice("Theme", self._settle).offer(self._themes, start.theme)
        self._length = number_field("Length", start.length_s or 0, self._settle, 0, LENGTH_RANGE_S[1], 1, " s")
        self._length.setSpecialValueText("Auto length")
        self._fps = number_field("Frames per second", start.frames_per_s, self._settle, 1, 60, suffix=" fps", step=5)

        def switch(text: str, checked: bool, tip: str = "") -> QCheckBox:
            return check_box(text, checked, self._settle, tip)

        self._title, self._legend = switch("Title", start.title), switch("Legend", start.legend)
        self._traffic = switch("Traffic", start.traffic)
        self._transparent = switch("Transparent background", start.transparent)
        self._lies_on = Choice("What it will lie on", self._take_ground, "Its words take colours that read there")
        self._cropped = switch("Crop to the content", start.cropped, "Leave out the empty margins; nothing is scaled")
        self._embed = switch(
            "Keep the document inside",
            start.embed,
            "The file then reopens for editing. A picture holds the whole machine and its traffic, and a web page "
            "its slides too. Prices never travel.",
        )
        self._notes = switch("Keep the speaker's notes", start.notes, "Whoever has the file can read them")
        self._outlines = switch("Text as outlines", start.outlines, "Looks the same everywhere, but cannot be edited")
        self._animated = switch("Animate", start.animated, "It starts by itself, and repeats")
        self._joined = switch("One movie of the talk", start.joined, "With its builds and transitions")
        self._click_pages = switch("A page for each click", True, "Or else each slide once, after its last click")
        self._click_files = switch("A file for each click", False, "Or else each slide once, after its last click")
        self._template_path = start.template
        self._template = Choice("Template", self._take_template, "A deck whose design to use", compact=True)
        self._loop = framed(row(self._length, self._fps))

        # A click on Export leaves the keyboard, and so the typed text, in its field.
        for field in (self._width, self._height, self._dpi, self._length, self._fps):
            field.setKeyboardTracking(True)
        (by := label("×", "dim")).setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Preferred)

        sides = framed(row(self._width, by, self._height, self._units, gap=6))
        self._design = (
            self._preset,
            sides,
            framed(row(self._dpi, self._printed)),
            self._theme,
        )  # a template has its own

        self._rows = QFormLayout(horizontalSpacing=14, verticalSpacing=10)
        self._rows.setContentsMargins(0, 0, 0, 0)
        self._rows.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        for name, widget in (
            *first_rows,
            ("Format", self._format_buttons()),
            ("Template", self._template),
            *zip(("Size", "", "", "Theme"), self._design, strict=True),
            ("Show", framed(row(self._title, self._legend, self._traffic, None, gap=16, margins=(0, 4, 0, 2)))),
            ("", self._transparent),
            ("Page behind", self._lies_on),
            *(("", box) for box in (self._cropped, self._embed, self._notes, self._outlines, self._animated)),
            *(("", box) for box in (self._joined, self._click_pages, self._click_files)),
            ("Loop", self._loop),
        ):
            self._rows.addRow(label(name, "dim"), widget)
        self.setLayout(column(self._rows, None))
        self._settle()

    @property
    def options(self) -> ExportOptions:
        """Raises an `InputError` if the settings make no picture."""
        abilities = self._format.abilities
        return ExportOptions(
            self._format,
            *self._size,
            self._theme.value,
            transparent=self._transparent.isChecked() and abilities.can_be_transparent,
            title=self._title.isChecked(),
            legend=self._legend.isChecked(),
            traffic=self._traffic.isChecked(),
            embed=self._embed.isChecked(),
            notes=self._notes.isChecked(),
            outlines=self._outlines.isChecked() and abilities.can_outline_text,
            animated=self._is_animated,
            length_s=self._length.value() or None,
            fps=round(self._fps.value()) if abilities.is_movie else None,
            cropped=self._cropped.isChecked() and abilities.can_be_cropped,
            joined=self._joined.isChecked() and abilities.can_be_joined and self._has_slides,
            builds=(self._click_pages if abilities.pages else self._click_files).isChecked()
            if abilities.is_presented and not abilities.is_movie
            else None,
            template=self._template_path if abilities.takes_template else "",
        )

    def suit(self, has_traffic: bool, has_document: bool, has_slides: bool, has_builds: bool) -> None:
        """Offer what applies to the subject."""
        self._has_builds = has_builds
        is_news = has_slides != self._has_slides and self._joined.isChecked()
        self._has_traffic, self._has_document, self._has_slides = has_traffic, has_document, has_slides
        self._show_rows()
        if is_news:
            self.changed.emit()

    def show_row(self, field: QWidget, shown: bool) -> None:
        self._rows.setRowVisible(field, shown)

    @property
    def _size(self) -> tuple[int, int, int | None]:
        """The pixels and the DPI. A printed size needs a DPI, and gets a printer's if none is given."""
        dpi = round(self._dpi.value()) or (None if self._unit == "px" else PRINT_DPI)
        px = dpi / UNITS_PER_INCH[self._unit] if dpi and self._unit != "px" else 1
        return round(self._width.value() * px), round(self._height.value() * px), dpi

    @property
    def _is_animated(self) -> bool:
        return self._animated.isChecked() and self._format.abilities.can_be_animated and self._has_traffic

    def _format_buttons(self) -> QWidget:
        group = QButtonGroup(self)
        for kind in Format:
            group.addButton(chip := button(kind.label, bool, "chip", kind.abilities.purpose, checkable=True))
            chip.setChecked(kind is self._format)
            chip.toggled.connect(partial(self._take_format, kind))  # arrow keys check a button without clicking it
        chips, half = group.buttons(), (len(Format) + 1) // 2
        rows = row(*chips[:half], gap=0), row(*chips[half:], gap=0)
        return framed(column(*rows, gap=0, margins=(2, 2, 2, 2)), "card")

    def _take_format(self, kind: Format, chosen: bool) -> None:
        if chosen:
            self._format = kind
            self._fps.setValue(kind.abilities.usual_fps)
            self._settle()

    def _take_preset(self, preset: Preset | None) -> None:
        if preset is None:
            self._width.setFocus()
            self._width.selectAll()
            return
        self._show_size(preset.width_px, preset.height_px, preset.dpi, self._unit if preset.dpi else "px")

    def _take_unit(self, unit: str) -> None:
        width_px, height_px, dpi = self._size
        self._show_size(width_px, height_px, dpi or (None if unit == "px" else PRINT_DPI), unit)

    def _show_size(self, width_px: int, height_px: int, dpi: int | None, unit: str) -> None:
        self._unit, share = unit, UNITS_PER_INCH[unit] / dpi if dpi and unit != "px" else 1
        self._units.setCurrentText(unit)
        for field, value in ((self._width, width_px * share), (self._height, height_px * share), (self._dpi, dpi)):
            field.blockSignals(True)
            if field is not self._dpi:
                field.setDecimals(_DECIMALS[unit])
                field.setSingleStep(10 if unit == "px" else 0.1 if unit == "in" else 1)
            field.setValue(value or 0)
            field.blockSignals(False)
        self._settle()

    def _take_template(self, path: str | None) -> None:
        if path is None:
            start = str(Path(self._template_path).parent if self._template_path else documents_folder())
            chosen, _ = QFileDialog.getOpenFileName(self, "Choose a Template", start, "PowerPoint (*.potx *.pptx)")
            path = chosen or self._template_path
        self._template_path = path
        self._settle()

    def _take_ground(self, is_dark: bool) -> None:
        if self._theme.value.is_dark != is_dark:
            self._theme.offer(self._themes, next(theme for theme in self._themes if theme.is_dark == is_dark))
        self._settle()

    def _settle(self, _: object = None) -> None:
        size = self._size
        self._lies_on.offer({False: "A light page", True: "A dark page"}, self._theme.value.is_dark)
        preset = next(
            (known for known in PRESETS.values() if (known.width_px, known.height_px, known.dpi) == size), None
        )
        self._preset.offer({**{known: known.label for known in PRESETS.values()}, None: "Custom"}, preset)
        own = {self._template_path: Path(self._template_path).name} if self._template_path else {}
        self._template.offer({"": "None", **own, None: "Choose…"}, self._template_path)
        self._printed.clear()
        with suppress(ValueError):
            self._printed.setText(" × ".join(f"{pt / POINTS_PER_INCH:.3g}" for pt in self.options.size_pt) + " in")
        self._show_rows()
        self.changed.emit()

    def _show_rows(self) -> None:
        abilities = self._format.abilities
        self._traffic.setVisible(self._has_traffic)
        self._fps.setVisible(abilities.is_movie)
        self.show_row(self._transparent, abilities.can_be_transparent)
        self.show_row(self._lies_on, abilities.can_be_transparent and self._transparent.isChecked())
        self.show_row(self._cropped, abilities.can_be_cropped)
        self.show_row(self._embed, abilities.carries_document and self._has_document)
        self.show_row(self._notes, abilities.carries_notes and self._has_slides)
        self.show_row(self._outlines, abilities.can_outline_text)
        self.show_row(self._animated, abilities.can_be_animated and self._has_traffic)
        self.show_row(self._joined, abilities.can_be_joined and self._has_slides)
        self.show_row(self._click_pages, self._has_builds and abilities.pages is not None and abilities.is_presented)
        self.show_row(self._click_files, self._has_builds and not (abilities.pages or abilities.is_movie))
        self.show_row(self._template, abilities.takes_template)
        for field in self._design:
            self.show_row(field, not (abilities.takes_template and self._template_path))
        self.show_row(self._loop, abilities.is_movie or self._is_animated)
