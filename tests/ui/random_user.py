"""A user who does anything that the open windows allow, at random, and notes what goes wrong.

Commands come from each window's registry, and controls, dialogs and shortcuts from the widget tree, so new ones join
by themselves. Each step is started by a timer, so the steps go on inside a dialog's own event loop.
"""

import random
import sys
import threading
import traceback
import webbrowser
from collections import Counter

import pytest
from PySide6.QtCore import QEvent, QEventLoop, QPoint, QPointF, Qt, QTimer, QtMsgType, qInstallMessageHandler
from PySide6.QtGui import (
    QDesktopServices,
    QKeySequence,
    QMouseEvent,
    QShortcut,
    QWheelEvent,
)
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QAbstractScrollArea,
    QApplication,
    QComboBox,
    QFileDialog,
    QLineEdit,
    QMenu,
    QMessageBox,
    QPlainTextEdit,
    QTabBar,
    QTextEdit,
    QWidget,
)
from shiboken6 import isValid

from nvexplorer.document.files.reading import parse_document
from nvexplorer.document.files.storage import save_document
from nvexplorer.document.files.systems import load_system
from nvexplorer.document.files.writing import dump_document
from nvexplorer.drawing.charts import chart_of
from nvexplorer.engine.simulate import simulate
from nvexplorer.support.errors import InputError
from nvexplorer.support.progress import Cancelled
from nvexplorer.ui.kit.garbage import collect_if_due
from nvexplorer.ui.kit.worker import Worker
from nvexplorer.ui.views.hits import screen_boxes
from nvexplorer.ui.window import Window
from tests.importers.printers import matrix
from tests.ui.diagnosis.test_diagnosis import all_reduce
from tests.ui.driving import LEFT, NONE
from tests.ui.drops import drop_on

SYSTEMS = ("dgx1-v100", "dgx-h100", "gh200", "bridged-a100", "ibm-ac922", "hgx-a100-4")
TEXTS = ("2", "0", "3,0-2", "64M", "1e99", "-1", "gpu", "<b>&{time}", "{", " ", "日本語のメモ", "שלום!", "long " * 300)
KEYS = ("Return", "Esc", "Tab", "Up", "Down", "Left", "Right", "Space", "Del", "Backspace", "Shift+Return")
MODIFIERS = (NONE, NONE, NONE, Qt.KeyboardModifier.ShiftModifier, Qt.KeyboardModifier.AltModifier)
MOST_GPUS = 40  # a larger machine is soon left again, since checking it is slow
CHECK_EVERY = 10
PLATFORM_NOTICE = "This plugin does not support"  # the offscreen platform has no window manager


class RandomUser:
    def __init__(self, seed, folder, monkeypatch):
        self.seed, self.folder, self.monkeypatch = seed, folder, monkeypatch
        self.failures, self.actions, self.commands_run = [], [], Counter()
        self.chance = random.Random(seed)
        self._depth = 0  # how many steps are waiting for a dialog to close
        self._loop = QEventLoop()

    def use(self, steps):
        """Returns the failures. It stops at the first."""
        self._steps = steps
        self._keep_to_the_folder()
        self._listen_for_exceptions()
        handler = qInstallMessageHandler(self._note_message)
        try:
            QTimer.singleShot(0, self._step)
            self._loop.exec()
        finally:
            qInstallMessageHandler(handler)
        return self.failures

    def _keep_to_the_folder(self):
        folder, patch = self.folder, self.monkeypatch
        patch.chdir(folder)
        for name in ("HOME", "PATH", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME"):
            patch.setenv(name, str(folder))  # with this PATH, no nvidia-smi is found to run
        save_document(load_system("dgx1-p100"), folder / "a.nvx")
        (folder / "cut.nvx").write_bytes((folder / "a.nvx").read_bytes()[:200])
        (folder / "topo.txt").write_text(matrix(load_system("dgx-a100").topology))
        (folder / "run.log").write_text(all_reduce(200))
        (folder / "matrix.csv").write_text("0,1M\n2M,0")

        def file_to_open(*_, **__):
            return str(self.chance.choice([folder / "missing.nvx", *sorted(filter(_is_plain_file, folder.iterdir()))]))

        def file_to_save(suffix):
            return str(folder / f"{self.chance.choice(['a', 'b', 'missing/c'])}.{suffix}")

        patch.setattr(QFileDialog, "getOpenFileName", lambda *_, **__: (file_to_open(), ""))
        patch.setattr(QFileDialog, "getOpenFileNames", lambda *_, **__: ([file_to_open()], ""))
        patch.setattr(QFileDialog, "getSaveFileName", lambda *_, **__: (file_to_save("txt"), ""))
        patch.setattr(QFileDialog, "getExistingDirectory", lambda *_, **__: str(folder))
        patch.setattr(QFileDialog, "exec", lambda _: self.chance.random() < 0.8)
        patch.setattr(QFileDialog, "selectedFiles", lambda dialog: [file_to_save(dialog.defaultSuffix())])
        patch.setattr(QDesktopServices, "openUrl", lambda _: True)
        patch.setattr(webbrowser, "open", lambda *_, **__: True)

    def _listen_for_exceptions(self):
        patch, run = self.monkeypatch, Worker._run

        def watched_run(*arguments):
            """A worker drops the exception of a request that was cancelled meanwhile."""
            try:
                return run(*arguments)
            except Exception as error:
                if not isinstance(error, Cancelled | InputError):
                    self._note_exception(error)
                raise

        patch.setattr(Worker, "_run", watched_run)
        patch.setattr(sys, "excepthook", lambda _, error, __: self._note_exception(error))
        patch.setattr(sys, "unraisablehook", lambda event: self._note_exception(event.exc_value))
        patch.setattr(threading, "excepthook", lambda event: self._note_exception(event.exc_value))

    def _note_exception(self, error):
        self.failures.append(f"Exception: {''.join(traceback.format_exception(error))}")

    def _note_message(self, kind, _, text):
        if kind not in (QtMsgType.QtDebugMsg, QtMsgType.QtInfoMsg) and not text.startswith(PLATFORM_NOTICE):
            self.failures.append(f"Qt warning: {text}\n{''.join(traceback.format_stack(limit=6))}")

    def _step(self):
        is_over = self.failures or len(self.actions) >= self._steps
        if is_over and not self._depth and not _blocking():
            self._check_results()
            return self._loop.quit()
        QTimer.singleShot(1, self._step)
        self._depth += 1
        try:
            self._dismiss(_blocking()) if is_over else self._act()
        finally:
            self._depth -= 1
        return collect_if_due()

    def _act(self):
        chance = self.chance = random.Random(f"{self.seed} {len(self.actions)}")
        if top := _blocking():
            return self._use_dialog(top)
        if not Window.opened:
            self._say("open a window")
            return Window(load_system(chance.choice(SYSTEMS))).show()
        window = Window.opened[-1]
        if len(self.actions) % CHECK_EVERY == 0:
            self._check_results()
        others = [child for child in window.findChildren(QWidget) if child.isWindow() and child.isVisible()]
        if others and chance.random() < 0.9:
            return self._use_dialog(chance.choice(others))
        if not window.isActiveWindow():
            self._say("activate the window")
            return window.activateWindow()
        if _is_large(window) and chance.random() < 0.4:
            self._say("leave the large machine")
            return window.context.workspace.open(load_system(chance.choice(SYSTEMS)))
        if isinstance(field := window.focusWidget(), QLineEdit | QTextEdit) and chance.random() < 0.4:
            return self._type(field)
        actions = {self._run_command: 9, self._use_canvas: 5, self._use_control: 6, self._press_key: 1, self._drop: 1}
        actions |= {self._open_tool_output: 0.5, self._edit_slide: 4}
        return chance.choices(list(actions), list(actions.values()))[0](window)

    def _say(self, action):
        self.actions.append(f"{len(self.actions)}: {action}")
        print(self.actions[-1], flush=True)  # before the action, in case Qt crashes in it

    def _use_dialog(self, top):
        roll = self.chance.random()
        if isinstance(top, QFileDialog) or roll < 0.15:
            self._say(f"close {_name(top)}")
            top.close()
        elif isinstance(top, QMenu) and (actions := [action for action in top.actions() if action.text()]):
            action = self.chance.choice(actions)
            self._say(f"pick {action.text()}")
            QTest.mouseClick(top, LEFT, NONE, top.actionGeometry(action).center())
        elif not top.isActiveWindow() and top is not QApplication.activePopupWidget() and roll < 0.6:
            self._say(f"activate {_name(top)}")
            top.activateWindow()
        elif roll < (0.8 if top.findChild(QShortcut) else 0.3):
            self._press_key(top)
        else:
            self._use_control(top)

    def _dismiss(self, top):
        buttons = top.buttons() if isinstance(top, QMessageBox) else []
        discard = [b for b in buttons if top.buttonRole(b) is QMessageBox.ButtonRole.DestructiveRole]
        if top:
            discard[0].click() if discard else top.close()

    def _run_command(self, window):
        """One of those that have run least, so that a short test reaches as many as it can."""
        window.commands.refresh()
        enabled = [name for name, command in window.commands.all.items() if command.action.isEnabled()]
        name = min(enabled, key=lambda name: self.commands_run[name] + self.chance.random())
        self.commands_run[name] += 1
        self._say(f"run {name}")
        window.commands.run(name)

    def _open_tool_output(self, window):
        """Some commands and panels exist only for an imported machine or a log."""
        name = self.chance.choice(["topo.txt", "run.log"])
        self._say(f"open {name}")
        window.files.open(self.folder / name)

    def _use_canvas(self, window):
        if window.talk.shows_slide:
            return self._edit_slide(window)
        boxes = list(screen_boxes(window.canvas.diagram).values())
        spots = [spot for box in boxes for spot in (box.centre, box.centre, (box.x, box.top), (box.right + 9, box.y))]
        return self._use_mouse(window.canvas, [QPoint(round(x), round(y)) for x, y in spots], window)

    def _edit_slide(self, window):
        """Most commands put the slide away, so it is brought back."""
        editor, view = window.talk.editor, window.talk.editor.view
        if not window.talk.shows_slide:
            self._say("show a slide")
            return window.commands.run("show_slide" if window.context.slides.slide else "add_slide")
        if self.chance.random() < 0.4:
            return self._use_control(self.chance.choice([editor.panel, editor.bar]))
        view.settle()
        boxes = [thing.box for thing in (*view.elements, *view.empty_slots)]
        spots = [spot for box in boxes for spot in (box.centre, box.centre, (box.right, box.bottom))]
        return self._use_mouse(view, [view.pixel_of(spot) for spot in spots], window)

    def _use_control(self, top):
        controls = [each for each in top.findChildren(QWidget) if _is_control(each) and each.window() is top.window()]
        control = self.chance.choice(controls or [top])
        if isinstance(control, QAbstractButton):
            self._say(f"click {_name(control)}")
            QTest.mouseClick(control, LEFT)
        elif isinstance(control, QLineEdit | QTextEdit | QPlainTextEdit):
            self._type(control)
        elif isinstance(control, QComboBox) and control.count():
            row = self.chance.randrange(control.count())
            self._say(f"choose {control.itemText(row)} in {_name(control)}")
            control.setFocus()
            control.showPopup()
            control.view().setCurrentIndex(control.model().index(row, 0))
            QTest.keyClick(control.view(), Qt.Key.Key_Return)
        elif isinstance(control, QTabBar):
            self._use_mouse(control, [control.tabRect(index).center() for index in range(control.count())])
        else:
            self._use_mouse(control.viewport() if isinstance(control, QAbstractScrollArea) else control, [])

    def _type(self, field):
        text = self.chance.choice(TEXTS)
        self._say(f"type {text[:20]!r} in {_name(field)}")
        field.setFocus()
        if self.chance.random() < 0.7:
            field.selectAll()
        QTest.sendKeyEvent(QTest.KeyAction.Click, field, Qt.Key.Key_A, text, NONE)

    def _press_key(self, top):
        shortcuts = [key.toString() for shortcut in top.findChildren(QShortcut) for key in shortcut.keys()]  # noqa: SIM118
        keys = self.chance.choice([*KEYS, *shortcuts])
        self._say(f"press {keys} in {_name(top)}")
        key, target = QKeySequence(keys)[0], top.focusWidget() or top
        if key.key() > Qt.Key.Key_F12:  # `keyClick` warns of keys such as Undo, for which it knows no text
            QTest.sendKeyEvent(QTest.KeyAction.Click, target, key.key(), "", key.keyboardModifiers())
        else:
            QTest.keyClick(target, key.key(), key.keyboardModifiers())

    def _drop(self, window):
        parts, canvas = window.palette_panel.parts, window.canvas
        if not (items := [item for item in map(parts.item, range(parts.count())) if item.flags()]):
            self._say("show the parts")
            return window.sidebar.open_tab("Parts")
        item, at = self.chance.choice(items), self._spot(canvas, [])
        self._say(f"drop {item.text()}")
        return drop_on(canvas, parts.mimeData([item]), at.toTuple())

    def _spot(self, widget, spots):
        spots = [spot for spot in spots if widget.rect().contains(spot)]
        anywhere = QPoint(self.chance.randint(1, widget.width() or 1), self.chance.randint(1, widget.height() or 1))
        return self.chance.choice(spots) if spots and self.chance.random() < 0.8 else anywhere

    def _use_mouse(self, widget, spots, window=None):
        """With a `window`, one of its commands may run in the middle of a drag."""
        chance, start, end = self.chance, self._spot(widget, spots), self._spot(widget, spots)
        gesture = chance.choice(["click", "click", "click", "drag", "drag", "double-click", "right-click", "scroll"])
        modifier, no_button = chance.choice(MODIFIERS), Qt.MouseButton.NoButton
        self._say(f"{gesture} {_name(widget)} at {start.toTuple()}")

        def move(to, buttons):
            event = QMouseEvent(
                QEvent.Type.MouseMove, QPointF(to), widget.mapToGlobal(to), no_button, buttons, modifier
            )
            QApplication.sendEvent(widget, event)

        move(start, no_button)
        if gesture == "scroll":
            turn, phase = QPoint(0, chance.choice([-240, 240])), Qt.ScrollPhase.NoScrollPhase
            QApplication.sendEvent(widget, QWheelEvent(start, start, QPoint(), turn, no_button, NONE, phase, False))
        elif gesture == "double-click":
            QTest.mouseDClick(widget, LEFT, NONE, start)
        elif gesture == "drag":
            QTest.mousePress(widget, LEFT, modifier, start)
            move(end, LEFT)
            widget.repaint()
            if window and chance.random() < 0.2:
                self._run_command(window)
            if isValid(widget):
                QTest.mouseRelease(widget, LEFT, modifier, end)
        else:
            QTest.mouseClick(widget, LEFT if gesture == "click" else Qt.MouseButton.RightButton, modifier, start)

    def _check_results(self):
        for window in Window.opened:
            if not _is_large(window):
                self.failures += [f"Stale result: {what}" for what in _stale_results(window)]


def _stale_results(window):
    """What differs from working it out afresh, from the document as it would be saved and reopened."""
    context, tab = window.context, window.drawer.current
    simulation, document = context.simulation, context.workspace.document
    simulation.worker.finish()
    reopened = parse_document(dump_document(document))
    if outcome := simulation.outcome:
        try:
            times_s = [result.time_s for result in simulate(reopened.topology, reopened.traffic).results]
        except InputError:
            times_s = []
        if [result.time_s for result in outcome.results] != pytest.approx(times_s):
            yield "the traffic's time"
    elif not simulation.refusal:
        yield "no result and no refusal"
    if window.canvas.diagram.scene.document != document:
        yield "the canvas"
    if (chart := getattr(tab, "chart", None)) and chart.csv() != chart_of(document, tab.choice, outcome).csv():
        yield f"the chart of {type(tab).__name__}"


def _blocking():
    return QApplication.activePopupWidget() or QApplication.activeModalWidget()


def _is_large(window):
    return len(window.context.workspace.document.topology.gpus) > MOST_GPUS


def _is_plain_file(path):
    return path.is_file() and not path.name.startswith(".")


def _is_control(widget):
    handles_mouse = any("mousePressEvent" in vars(kind) for kind in type(widget).mro() if "nvexplorer" in str(kind))
    takes_input = isinstance(widget, QAbstractButton | QLineEdit | QAbstractItemView | QTabBar) or handles_mouse
    return widget.isVisible() and widget.isEnabled() and (takes_input or widget.focusPolicy() != Qt.FocusPolicy.NoFocus)


def _name(widget):
    return f"{type(widget).__name__} {widget.accessibleName() or widget.windowTitle()}".strip()
