"""Holds every command once, for the menus, the context menu, the shortcuts and the search."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMainWindow, QMenu

from nvexplorer.ui.kit.drafts import commit_drafts

Standard = QKeySequence.StandardKey
Keys = str | Standard


@dataclass(frozen=True)
class Command:
    menu: str
    text: str  # as first added; the action of Undo changes its own
    action: QAction
    enabled: Callable[[], object] | None
    checked: Callable[[], object] | None

    @property
    def keys(self) -> str:
        return self.action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)


@dataclass(frozen=True)
class StandIn:
    """What a command does instead while another editor is in front."""

    run: Callable[[], object]
    enabled: Callable[[], object] | None = None


class Commands(QObject):
    """Commands and menus are known by ids, so their wording is free to change. `menus` gives each menu's title."""

    starting = Signal(str)  # the id of a command that is about to run, unless it has a stand-in

    def __init__(self, window: QMainWindow, menus: Mapping[str, str]) -> None:
        super().__init__(window)
        self.window = window
        self.all: dict[str, Command] = {}
        self.stand_ins: Mapping[str, StandIn] = {}
        self._titles = menus
        self._menus = {menu: window.menuBar().addMenu(title) for menu, title in menus.items() if "/" not in menu}
        self.top_menus = tuple(self._menus)
        for menu in self._menus.values():
            menu.aboutToShow.connect(self.refresh)

    def add(
        self,
        menu: str,
        command_id: str,
        text: str,
        run: Callable[[], object],
        *keys: Keys,
        enabled: Callable[[], object] | None = None,
        checked: Callable[[], object] | None = None,
    ) -> QAction:
        """`menu` may be nested, as `arrange/align`. Whatever is being typed is committed before `run` is called."""
        if command_id in self.all:
            raise ValueError(f"Two commands have the id {command_id}.")
        action = QAction(text, self, checkable=checked is not None)
        sequences = [sequence for key in keys for sequence in self._sequences(key)]
        action.setShortcuts(list({sequence.toString(): sequence for sequence in sequences}.values()))
        action.triggered.connect(lambda: self._start(command_id, run))
        action.triggered.connect(self.refresh)
        self.menu(menu).addAction(action)
        self.all[command_id] = Command(menu, text, action, enabled, checked)
        return action

    def _start(self, command_id: str, run: Callable[[], object]) -> None:
        if not (commit_drafts(self.window) and self._is_enabled(command_id)):
            return
        if stand_in := self.stand_ins.get(command_id):
            stand_in.run()
        else:
            self.starting.emit(command_id)
            run()

    def _is_enabled(self, command_id: str) -> bool:
        enabled = (self.stand_ins.get(command_id) or self.all[command_id]).enabled
        return not enabled or bool(enabled())

    def _sequences(self, key: Keys) -> list[QKeySequence]:
        """X11 counts Ctrl+D as Delete, and Qt runs neither of two commands that share a key."""
        if isinstance(key, str):
            return [QKeySequence(key)]
        taken = [sequence for command in self.all.values() for sequence in command.action.shortcuts()]
        return [sequence for sequence in QKeySequence.keyBindings(key) if sequence not in taken]

    def menu(self, path: str) -> QMenu:
        if path not in self._menus:
            self._menus[path] = self.menu(path.rpartition("/")[0]).addMenu(self._titles[path])
        return self._menus[path]

    def title(self, path: str) -> str:
        """A menu's title after those of the menus that lead to it, as `Arrange › Align`."""
        parent, title = path.rpartition("/")[0], self._titles[path].replace("&", "")
        return f"{self.title(parent)} › {title}" if parent else title

    def separate(self, menu: str) -> None:
        self.menu(menu).addSeparator()

    def run(self, command_id: str) -> None:
        self.all[command_id].action.trigger()

    def refresh(self) -> None:
        for command_id, command in self.all.items():
            command.action.setEnabled(self._is_enabled(command_id))
            if command.checked:
                command.action.setChecked(bool(command.checked()))

    def context_menu(self, *sections: Sequence[str]) -> QMenu:
        """A menu of the commands that are enabled now. Each section lists ids, and paths of whole submenus."""
        self.refresh()
        menu = QMenu(self.window)
        for section in sections:
            menu.addActions([action for name in section if (action := self._usable(name))])
            menu.addSeparator()
        menu.aboutToHide.connect(menu.deleteLater)
        return menu

    def _usable(self, name: str) -> QAction | None:
        if name in self.all:
            return self.all[name].action if self.all[name].action.isEnabled() else None
        return self.menu(name).menuAction() if self._has_usable(name) else None

    def _has_usable(self, path: str) -> bool:
        return any(action.isEnabled() and not action.isSeparator() for action in self.menu(path).actions())

    def advise(self, path: str, advice: str) -> None:
        """Head a menu with a line of advice, for as long as none of its commands can run."""
        line = self.menu(path).addAction(advice)
        line.setEnabled(False)
        self.separate(path)  # Qt leaves it out when it comes first
        self.menu(path).aboutToShow.connect(lambda: line.setVisible(not self._has_usable(path)))
