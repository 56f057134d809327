"""The export dialog: a live preview beside the settings."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import QMimeData, QPoint, QRect, QSize, Qt
from PySide6.QtGui import QBrush, QColor, QImage, QPainter, QPaintEvent
from PySide6.QtWidgets import QDialog, QWidget

from nvexplorer.drawing.graphics.geometry import Box
from nvexplorer.drawing.graphics.shapes import Rect
from nvexplorer.drawing.graphics.theme import Theme, mix
from nvexplorer.export.files import NOTES_TRAVEL, export, notes_travel, paths_for
from nvexplorer.export.formats import Format
from nvexplorer.export.framing import frame_of
from nvexplorer.export.options import ExportOptions
from nvexplorer.export.stills import STILLS, background_of, picture_of
from nvexplorer.export.subjects import MakePage, PageSubject, SlideSubject, Subject, with_builds
from nvexplorer.painting.fonts import font_notice
from nvexplorer.painting.painter import painted
from nvexplorer.support.errors import InputError
from nvexplorer.support.units import counted
from nvexplorer.ui.export.commands import ALL_SLIDES, ONE_SLIDE
from nvexplorer.ui.export.form import ExportForm, remember, remembered
from nvexplorer.ui.kit.clipboard import put_on_clipboard
from nvexplorer.ui.kit.messages import ask, ask_where, documents_folder
from nvexplorer.ui.kit.waiting import run_with_progress
from nvexplorer.ui.kit.widgets import Choice, button, column, label, named, row, with_role
from nvexplorer.ui.kit.worker import Worker
from nvexplorer.ui.state.context import Context

_PREVIEW = Box(0, 0, 720, 480)
_FORM_WIDTH_PX = 372
_CHECK_PX = 8


def export_page(parent: QWidget, context: Context, make_page: MakePage) -> "ExportDialog":
    """Offer a chart or a comparison for export. `make_page` is called off the window's thread."""
    dialog = ExportDialog(parent, context, {"Page": PageSubject(make_page)})
    dialog.open()
    return dialog


def copy_picture(parent: QWidget, context: Context, subject: Subject, options: ExportOptions) -> bool:
    """Put a PNG or an SVG on the clipboard, each also in the plainer form that some programs need."""
    if (data := run_with_progress(parent, "Copying", lambda: picture_of(subject, options))) is None:
        return False
    content = QMimeData()
    if options.format is Format.PNG:
        content.setData("image/png", data)
        content.setImageData(QImage.fromData(data))
    else:
        content.setData("image/svg+xml", data)
        content.setText(data.decode())
    put_on_clipboard(content)
    context.workspace.announced.emit(f"Copied as {options.format.label}.")
    return True


class Preview(QWidget):
    def __init__(self, context: Context) -> None:
        super().__init__()
        self.image: QImage | None = None
        self._context, self._checks = context, QBrush()
        self.setMinimumSize(round(_PREVIEW.width * 0.6), round(_PREVIEW.height))
        named(self, "Preview")

    def show_image(self, image: QImage, theme: Theme) -> None:
        """Where it is transparent, the image lies on checks in the tone of the page that its theme is meant for."""
        squares = [
            Rect(Box(at, at, _CHECK_PX, _CHECK_PX), fill=mix(theme.background, theme.text, 0.09))
            for at in (0, _CHECK_PX)
        ]
        self.image, self._checks = image, QBrush(painted(squares, 2 * _CHECK_PX, 2 * _CHECK_PX, 1, theme.background))
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.image is None:
            return
        area = QRect(QPoint(), self.image.size().scaled(self.size() - QSize(2, 2), Qt.AspectRatioMode.KeepAspectRatio))
        area.moveCenter(self.rect().center())
        fine = area.size() * self.devicePixelRatioF()
        with QPainter(self) as painter:
            painter.fillRect(area.adjusted(-1, -1, 1, 1), QColor(self._context.preferences.theme.edge))
            painter.fillRect(area, self._checks)
            painter.drawImage(area, self.image.scaled(fine, mode=Qt.TransformationMode.SmoothTransformation))


class ExportDialog(QDialog):
    """`subjects` and `slides` are by their labels. The traffic behind the dialog stands still while it is open."""

    def __init__(
        self,
        parent: QWidget,
        context: Context,
        subjects: Mapping[str, Subject],
        slides: Mapping[str, Subject] | None = None,
        chosen: str = "",
        slide: int = 0,
    ) -> None:
        super().__init__(parent)
        self._context, self._subjects, self._worker = context, subjects, Worker(self)
        self._slides, self._title = list((slides or {}).values()), ""
        kinds = [*subjects, ONE_SLIDE, ALL_SLIDES] if slides else [*subjects]
        self._what = Choice("What to export", self._refresh).offer(
            dict(zip(kinds, kinds, strict=True)), chosen or kinds[0]
        )
        self._slide = Choice("Slide", self._refresh, compact=True).offer(dict(enumerate(slides or ())), slide)
        self.preview = Preview(context)
        start, playback = remembered(context), context.display.playback
        if playback and playback.rest_s:  # the data view needs the time that its steps take
            start = replace(start, length_s=None)
        self.form = ExportForm(start, [("Export", self._what), ("Slide", self._slide)])
        self.form.setFixedWidth(_FORM_WIDTH_PX)
        self.form.show_row(self._what, len(kinds) > 1)
        self.form.changed.connect(self._refresh)
        self._status = label(role="dim", wraps=True)
        self._copy = button("Copy", self._copy_picture, tip="Put the picture on the clipboard")
        self._save = button("Export…", self._choose_file)
        self._save.setDefault(True)

        top = row(self.preview, self.form, gap=22)
        bottom = row(self._status, self._copy, button("Cancel", self.reject), self._save)
        for layout in (top, bottom):
            layout.setStretch(0, 1)
        self.setLayout(column(top, bottom, gap=16, margins=(22, 22, 22, 18)))
        self.resize(round(_PREVIEW.width) + _FORM_WIDTH_PX + 66, 0)
        self.setWindowTitle("Export")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.finished.connect(self._leave)
        context.clock.hold(self, True)
        self._refresh()

    def save_to(self, typed: Path) -> None:
        """If this fails or is cancelled, the dialog stays open with its settings."""
        subjects, options = self._chosen, self.form.options
        ending = f".{options.format}"
        path = typed if typed.suffix.lower() == ending else typed.with_name(typed.name + ending)
        paths = paths_for(path, subjects, options)
        taken = [
            other for other in paths if other != typed and other.exists()
        ]  # the file dialog has asked about `typed`
        if taken and not ask(
            self, f"Replace {counted(len(taken), 'file')}?", f"{taken[0].name} exists.", "Replace", "Keep"
        ):
            return
        try:
            written = run_with_progress(self, "Exporting", lambda: export(subjects, path, options))
        except InputError as error:
            self._say(str(error), "fault")
            return
        if written:
            self._context.preferences.store.setValue("export_folder", str(path.parent))
            more = f" and {len(written) - 1} more" if len(written) > 1 else ""
            self._context.workspace.announced.emit(f"Exported {written[0].name}{more}.")
            self._finish(options)

    @property
    def _shown(self) -> Subject:
        return self._subjects.get(self._what.value) or self._slides[self._slide.value]

    @property
    def _chosen(self) -> Sequence[Subject]:
        return self._slides if self._what.value == ALL_SLIDES else [self._shown]

    def _refresh(self, _: object = None) -> None:
        self.form.show_row(self._slide, self._what.value not in self._subjects)
        try:
            options = self.form.options
        except InputError as error:
            self._worker.cancel()
            self._refuse(str(error))
            return
        subject, count = self._shown, len(with_builds(self._chosen, options))
        width_px = 2 * _PREVIEW.width * self.devicePixelRatioF()  # twice as fine, as hairlines are in the file itself

        def draw() -> tuple[QImage, str, bool]:
            page = subject.page(_in_template(options) if options.template else options)
            scale = min(width_px, options.width_px) / max(page.width, page.height)
            shapes = page.shapes(still=not (options.format.abilities.is_movie or options.animated))
            frame = frame_of(page, options)
            image = painted(shapes, *frame[2:], scale, background_of(page, options), corner=frame[:2])
            return image, page.title, bool(page.panels)

        def show(drawn: tuple[QImage, str, bool]) -> None:
            self.preview.show_image(drawn[0], options.theme)
            self._title = drawn[1]
            has_traffic = drawn[2] or self._what.value == ALL_SLIDES
            has_builds = len(with_builds(self._chosen, replace(options, builds=True))) > len(self._chosen)
            self.form.suit(
                has_traffic, not isinstance(subject, PageSubject), isinstance(subject, SlideSubject), has_builds
            )

        self._save.setEnabled(True)
        self._copy.setEnabled(options.format in STILLS and count == 1)
        more = f"{NOTES_TRAVEL if notes_travel(self._chosen, options) else ''} {font_notice(options.theme)}".strip()
        self._say(_outlook(options, count) + (more and f". {more}"))
        self._worker.start(draw, show, self._refuse)

    def _refuse(self, why: str) -> None:
        self._save.setEnabled(False)
        self._copy.setEnabled(False)
        self._say(why, "fault")

    def _say(self, text: str, role: str = "dim") -> None:
        with_role(self._status, role).setText(text)

    def _choose_file(self) -> None:
        if not self._save.isEnabled():
            return
        kind, workspace = self.form.options.format, self._context.workspace
        whole = workspace.path.stem if workspace.path else "talk"
        words = re.findall(r"\w+", whole if self._what.value == ALL_SLIDES else self._title.partition(":")[0])
        beside = workspace.path.parent if workspace.path else documents_folder()
        folder = Path(str(self._context.preferences.store.value("export_folder", str(beside))))
        suggested = folder / f"{'-'.join(words)[:80] or 'picture'}.{kind}"
        if path := ask_where(self, "Export", suggested, f"{kind.label} (*.{kind})"):
            self.save_to(path)

    def _copy_picture(self) -> None:
        options = self.form.options
        if copy_picture(self, self._context, self._shown, options):
            self._finish(options)

    def _finish(self, options: ExportOptions) -> None:
        remember(self._context.preferences.store, options)
        self.accept()

    def _leave(self) -> None:
        self._worker.stop()
        self._context.clock.hold(self, False)


def _in_template(options: ExportOptions) -> ExportOptions:
    from nvexplorer.export.pptx.template import open_template

    return open_template(Path(options.template)).suited(options)


def _outlook(options: ExportOptions, count: int) -> str:
    """A sentence that says which files the export will make."""
    abilities = options.format.abilities
    if options.format is Format.HTML:
        return "One web page, which plays offline"
    if options.joined:
        stays = f"{options.length_s:g} s" if options.length_s else "as long as it takes to read and to watch"
        return f"One movie. Each click stays for {stays}"
    if options.template:
        return f"{counted(count, 'slide')} on the template's layouts. The preview shows only its shape and colours"
    if abilities.pages:
        noun, contents = abilities.pages
        return f"{counted(count, noun)} of {contents}"
    if count > 1:
        return f"{count} numbered {abilities.label} files"
    if abilities.is_movie:
        return "One run of the traffic, as a loop"
    return f"One {abilities.label} file"
