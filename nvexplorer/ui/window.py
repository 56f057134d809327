"""The main window. It only puts the parts together."""

from functools import cached_property
from pathlib import Path

from PySide6.QtCore import QByteArray, QEvent, QPoint, Qt
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QMainWindow, QSplitter, QWidget

from nvexplorer.document.model import Document
from nvexplorer.ui.canvas.stage import CanvasArea
from nvexplorer.ui.canvas.toolbar import Toolbar
from nvexplorer.ui.details import Details
from nvexplorer.ui.diagnosis.commands import add_diagnosis_commands
from nvexplorer.ui.diagnosis.examination import Examination
from nvexplorer.ui.files import Files
from nvexplorer.ui.kit.commands import Commands
from nvexplorer.ui.kit.drafts import Typing, close_draft_dialogs, commit_drafts, pending_drafts
from nvexplorer.ui.kit.drawer import Drawer
from nvexplorer.ui.kit.sidebar import Sidebar
from nvexplorer.ui.kit.styling import apply_theme, prepare_for_window
from nvexplorer.ui.kit.widgets import button, column, framed, row, scrolling
from nvexplorer.ui.kit.worker import stop_workers
from nvexplorer.ui.machine.gallery import Gallery
from nvexplorer.ui.machine.palette import Palette
from nvexplorer.ui.menus.arrange import GROUPING, add_arrange_commands
from nvexplorer.ui.menus.charts import add_chart_commands
from nvexplorer.ui.menus.edit import EditCommands
from nvexplorer.ui.menus.file import add_file_commands
from nvexplorer.ui.menus.help import add_help_commands
from nvexplorer.ui.menus.machine import FAULTS, add_machine_commands
from nvexplorer.ui.menus.view import add_view_commands
from nvexplorer.ui.planner.commands import add_planner
from nvexplorer.ui.slides.talk import Talk
from nvexplorer.ui.state.context import Context
from nvexplorer.ui.traffic.commands import RUNNING, add_traffic_commands
from nvexplorer.ui.traffic.job_bar import JobBar
from nvexplorer.ui.traffic.jobs import JobsPanel
from nvexplorer.ui.traffic.transport import Transport

SYSTEMS, PARTS, JOBS, SLIDES = "Systems", "Parts", "Jobs", "Slides"
_LEFT_PX, _RIGHT_PX = 252, 300
_WIDE_PX = 1600  # a narrower window starts with its sidebar folded
_MENUS = {
    "file": "&File",
    "file/recent": "Open Recent",
    "file/systems": "Open System",
    "file/export": "Copy or Export As",
    "edit": "&Edit",
    "edit/select": "Select",
    "view": "&View",
    "view/zoom": "Zoom",
    "view/physical": "Pull Out and Turn",
    "view/show": "Show",
    "view/colouring": "Colour Links",
    "view/theme": "Theme",
    "view/preferences": "Preferences",
    "machine": "&Machine",
    "machine/wire": "Wire",
    "machine/faults": "Faults",
    "machine/parts": "Custom Parts",
    "machine/measurements": "Measurements",
    "arrange": "&Arrange",
    "arrange/align": "Align and Distribute",
    "arrange/annotate": "Annotate",
    "traffic": "&Traffic",
    "traffic/playback": "Playback",
    "analyse": "A&nalyse",
    "analyse/charts": "Charts",
    "analyse/chart": "This Chart",
    "talk": "Tal&k",
    "talk/insert": "Insert",
    "talk/insert/chart": "Chart",
    "talk/element": "Element",
    "talk/slide": "This Slide",
    "talk/built_in": "Built-in Talks",
    "help": "&Help",
}


class Window(QMainWindow):
    opened: "list[Window]" = []  # noqa: RUF012  (Qt keeps no Python reference to a window)

    def __init__(self, document: Document, path: Path | None = None) -> None:
        prepare_for_window()
        super().__init__()
        self.context = context = Context(document, self)
        context.workspace.path = path
        self._make_parts()
        self._add_commands()
        self._lay_out()
        apply_theme(context.preferences.theme)
        Typing(self).changed.connect(self.files.keep_soon)
        context.workspace.selection_changed.connect(lambda: [draft.commit() for draft in pending_drafts(self)])
        self.canvas.menu_requested.connect(self._show_context_menu)
        context.preferences.changed.connect(lambda: apply_theme(context.preferences.theme))
        for signal in (context.display.changed, context.workspace.selection_changed, context.workspace.saved):
            signal.connect(self._show_state)
        context.workspace.opened.connect(self._offer_parts_if_blank)
        self._show_slide_or_machine()
        self._show_state()
        self.setAcceptDrops(True)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._restore_geometry()
        self.canvas.setFocus()
        Window.opened.append(self)

    @cached_property
    def gallery(self) -> Gallery:
        gallery = Gallery(self.context)
        gallery.chosen.connect(lambda system_id: self.commands.run(f"open_system_{system_id}"))
        return gallery

    @cached_property
    def palette_panel(self) -> Palette:
        return Palette(self.canvas)

    @cached_property
    def jobs(self) -> JobsPanel:
        return JobsPanel(self.context)

    def _make_parts(self) -> None:
        context = self.context
        self.files, self.commands = Files(self, context), Commands(self, _MENUS)
        self.drawer, self.examination = Drawer(), Examination(context)
        self.stage, self.transport, self.job_bar = CanvasArea(context), Transport(context, self.drawer), JobBar(context)
        self.canvas = self.stage.canvas
        self.details = Details(self.canvas, self.examination)
        self.sidebar = Sidebar(
            {
                SYSTEMS: lambda: framed(column(self.gallery, margins=(8, 2, 3, 0))),
                PARTS: lambda: self.palette_panel,
                JOBS: lambda: scrolling(self.jobs, margins=(16, 10, 12, 12)),
                SLIDES: lambda: self.talk.panel,
            }
        )

    def _add_commands(self) -> None:
        commands, canvas = self.commands, self.canvas
        add_file_commands(commands, canvas, self.files, lambda: Window(Document()).show())
        self._edit_commands = EditCommands(commands, canvas, self.files)
        add_machine_commands(commands, canvas, self._make_cluster)
        add_diagnosis_commands(commands, self.context, self.files, self.details.diagnosis, self.drawer)
        add_arrange_commands(commands, canvas)
        add_traffic_commands(commands, self.context, self.transport.stepper)
        add_view_commands(commands, canvas, self.sidebar)
        add_planner(commands, self.context, self.files)
        add_chart_commands(commands, self.context, self.drawer)
        self.talk = Talk(commands, canvas)
        add_help_commands(commands, self.details.hint)

    def _lay_out(self) -> None:
        self.sidebar.chosen.connect(self._follow_tab)
        self.talk.switched.connect(self._show_slide_or_machine)
        middle = QSplitter(Qt.Orientation.Vertical, handleWidth=1, childrenCollapsible=False)
        middle.addWidget(
            framed(layout := column(self.talk.visit, self.stage, framed(column(self.transport), "panel"), gap=0))
        )
        layout.setStretch(1, 1)
        middle.addWidget(self.drawer)
        middle.setStretchFactor(0, 1)
        self.drawer.toggled.connect(lambda: self.drawer.take_room_in(middle))
        self._columns = QSplitter(handleWidth=1, childrenCollapsible=False)
        editor, self.toolbar = self.talk.editor, Toolbar(self.canvas, self.commands)
        machine = framed(row(self.toolbar, middle, gap=0))
        self._swapped: list[tuple[QWidget, QWidget]] = [
            (machine, editor),
            (self.details, editor.panel),
            (self.job_bar, editor.bar),
        ]
        for index, widget in enumerate(
            (self.sidebar, framed(column(machine, editor)), framed(column(self.details, editor.panel), "panel"))
        ):
            self._columns.addWidget(widget)
            self._columns.setStretchFactor(index, index == 1)
            widget.setMinimumWidth(220)
        self.sidebar.tabs.setFixedWidth(_LEFT_PX - 6)
        plan = button("Plan", lambda: self.commands.run("plan_model"), tip="Plan a model, and watch one step of it")
        compare = button("Compare", lambda: self.commands.run("compare"), tip="Race machines side by side")
        export = button("Export", lambda: self.commands.run("export"), tip="Save a picture of what is shown")
        present = button("Present", lambda: self.commands.run("present"), "primary", "Show the slides full screen (F5)")
        bars = self.sidebar.tabs, self.job_bar, editor.bar
        top = framed(row(*bars, None, plan, compare, export, present, gap=6, margins=(0, 3, 12, 6)), "panel")
        self.setCentralWidget(framed(layout := column(top, self._columns, gap=1)))
        layout.setStretch(1, 1)

    def _follow_tab(self) -> None:
        """The Slides tab shows the slide, and the others the machine."""
        if commit_drafts(self):
            self.talk.show_slide(self.sidebar.title == SLIDES)
        self._show_slide_or_machine()

    def _show_slide_or_machine(self) -> None:
        shows_slide, has_slides = self.talk.shows_slide, bool(self.context.workspace.document.slides)
        for pair in self._swapped:
            pair[not shows_slide].hide()
            pair[shows_slide].show()
        if has_slides and shows_slide != (self.sidebar.title == SLIDES):
            self.sidebar.open_tab(SLIDES if shows_slide else SYSTEMS)
            if not shows_slide and self.width() < _WIDE_PX:
                self.sidebar.fold()
        if not self.sidebar.tabs.hasFocus():
            (self.talk.editor.view if shows_slide else self.canvas).setFocus()
        self.commands.refresh()

    def _restore_geometry(self) -> None:
        store, screen = self.context.preferences.store, self.screen().availableSize()
        self.resize(min(1720, screen.width()), min(1000, screen.height() - 32))  # the title bar must fit too
        self._columns.setSizes([_LEFT_PX, self.width() - _LEFT_PX - _RIGHT_PX, _RIGHT_PX])
        for key, restore in (("geometry", self.restoreGeometry), ("columns", self._columns.restoreState)):
            if isinstance(saved := store.value(key), QByteArray):
                restore(saved)
        if self.context.preferences.flag("sidebar_open", self.width() >= _WIDE_PX):
            self.sidebar.open_tab(SYSTEMS)
        self._offer_parts_if_blank()

    def _offer_parts_if_blank(self) -> None:
        if not (self.context.workspace.document.topology.devices or self.talk.shows_slide):
            self.sidebar.open_tab(PARTS)

    def _make_cluster(self) -> None:
        self.sidebar.open_tab(PARTS)
        self.palette_panel.cluster.reveal()

    def _show_state(self) -> None:
        workspace = self.context.workspace
        title, edited = workspace.document.title, workspace.has_unsaved_work
        self.setWindowTitle(
            f"{(workspace.path.name if workspace.path else title).replace('[*]', '[*][*]')}[*] – nvexplorer"
        )
        self.setWindowModified(edited)
        self.commands.refresh()

    def _show_context_menu(self, at: QPoint) -> None:
        sections: list[tuple[str, ...]]
        if self.context.workspace.selection:
            running = RUNNING if self.context.workspace.selected_gpus else ()
            sections = [
                FAULTS,
                running,
                ("machine/wire", *GROUPING),
                ("add_callout", "pin_card"),
                ("select_alike", "rename", "cut", "copy", "duplicate", "delete"),
            ]
        else:
            sections = [
                ("paste", "select_all"),
                ("add_note", "add_arrow", "add_highlight"),
                ("fit", "tidy_layout", "restore_everything"),
            ]
        self.commands.context_menu(*sections).popup(at)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(event.mimeData().hasUrls() or event.mimeData().hasText())

    def dropEvent(self, event: QDropEvent) -> None:
        event.acceptProposedAction()
        if commit_drafts(self):
            self.files.receive(event.mimeData(), "the dropped text")

    def changeEvent(self, event: QEvent) -> None:
        if event.type() is QEvent.Type.WindowStateChange:
            self.context.clock.hold("minimised", self.isMinimized())

    def closeEvent(self, event: QCloseEvent) -> None:
        if not (close_draft_dialogs(self) and self.files.may_leave()):
            return event.ignore()
        store = self.context.preferences.store
        store.setValue("geometry", self.saveGeometry())
        store.setValue("columns", self._columns.saveState())
        store.setValue("sidebar_open", not self.sidebar.isHidden())
        self.context.clock.hold(self, True)
        self.files.close()
        stop_workers(self)
        if self in Window.opened:
            Window.opened.remove(self)
        return event.accept()
