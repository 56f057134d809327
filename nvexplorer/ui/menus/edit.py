"""The Edit menu: undo, the clipboard and the selection."""

from functools import partial

from msgspec import structs
from PySide6.QtCore import QMimeData
from PySide6.QtGui import QCursor, QGuiApplication
from PySide6.QtWidgets import QLineEdit

from nvexplorer.document import edits
from nvexplorer.document.model import Document
from nvexplorer.drawing.graphics.geometry import Box
from nvexplorer.drawing.physical.units import kind_of
from nvexplorer.hardware.cluster import WHOLE
from nvexplorer.hardware.topology import split_id
from nvexplorer.ui.canvas import placing
from nvexplorer.ui.canvas.canvas import Canvas
from nvexplorer.ui.canvas.renaming import text_of
from nvexplorer.ui.canvas.rewiring import rewire
from nvexplorer.ui.files import Files
from nvexplorer.ui.kit.clipboard import put_on_clipboard
from nvexplorer.ui.kit.commands import Commands, Standard
from nvexplorer.ui.kit.forms import show_form
from nvexplorer.ui.kit.picker import Picker
from nvexplorer.ui.kit.widgets import named
from nvexplorer.ui.state.workspace import Selection

FRAGMENT_MIME = "application/x-nvexplorer-fragment"


class EditCommands:
    def __init__(self, commands: Commands, canvas: Canvas, files: Files) -> None:
        self._canvas, self._context, self._files = canvas, canvas.context, files
        self._workspace = workspace = canvas.context.workspace
        add = partial(commands.add, "edit")
        self._undo = add("undo", "Undo", workspace.undo, Standard.Undo, enabled=lambda: workspace.history.undo_label)
        self._redo = add(
            "redo",
            "Redo",
            workspace.redo,
            Standard.Redo,
            "Ctrl+Shift+Z",
            "Ctrl+Y",
            enabled=lambda: workspace.history.redo_label,
        )
        commands.separate("edit")
        add("cut", "Cut", self._cut, Standard.Cut, enabled=self._has_names)
        add("copy", "Copy", self._copy, Standard.Copy, enabled=self._has_names)
        add("paste", "Paste", self._paste, Standard.Paste)
        add("duplicate", "Duplicate", self._duplicate, "Ctrl+D", enabled=self._has_names)
        add("delete", "Delete", self._delete, Standard.Delete, "Backspace", enabled=lambda: workspace.selection)
        add(
            "rename",
            "Rename",
            lambda: canvas.renamer.begin(workspace.selection.names[0]),
            "F2",
            enabled=lambda: len(workspace.selection.names) == 1,
        )
        commands.separate("edit")
        select = partial(commands.add, "edit/select")
        select("select_all", "Select All", self._select_all, Standard.SelectAll)
        select("escape", "Cancel or Select None", canvas.escape, "Esc")
        select("select_gpus", "All GPUs", lambda: workspace.select(Selection(workspace.document.topology.gpus)))
        select("select_alike", "Select All of This Kind", self._select_alike, enabled=lambda: workspace.selection)
        select("next_device", "Next Device", partial(self._step, 1, False), "]")
        select("previous_device", "Previous Device", partial(self._step, -1, False), "[")
        select("next_device_too", "Add the Next Device", partial(self._step, 1, True), "}")
        select(
            "select_links",
            "Links of the Selection",
            self._select_links,
            "Ctrl+L",
            enabled=lambda: workspace.selected_devices,
        )
        add("find", "Find…", self._find, Standard.Find)
        add("change_title", "Change Title…", self._retitle)
        workspace.changed.connect(self._name_steps)

    def _has_names(self) -> bool:
        return bool(self._workspace.selection.names)

    def _name_steps(self) -> None:
        history = self._workspace.history
        self._undo.setText(f"Undo {history.undo_label or ''}".strip())
        self._redo.setText(f"Redo {history.redo_label or ''}".strip())

    def _fragment(self) -> bytes:
        scene, names = self._context.display.scene, self._workspace.selection.names
        return edits.copy(scene.document, names, scene.view, placing.centres_of(scene, names))

    def _copy(self) -> None:
        data = QMimeData()
        if self._workspace.attempt(lambda: data.setData(FRAGMENT_MIME, self._fragment())):
            put_on_clipboard(data)

    def _cut(self) -> None:
        self._copy()
        self._delete("Cut")

    def _delete(self, label: str = "Delete") -> None:
        selection = self._workspace.selection
        rewire(self._canvas, label, lambda document: edits.remove(document, selection.names, selection.links))

    def _paste(self) -> None:
        """Copied devices join this machine. Anything else is opened for what it holds."""
        data = QGuiApplication.clipboard().mimeData()
        if data and data.hasFormat(FRAGMENT_MIME):
            self._insert("Paste", bytes(data.data(FRAGMENT_MIME).data()), at_pointer=self._canvas.underMouse())
        elif data and (data.hasUrls() or data.text().strip()):
            self._files.receive(data, "the pasted text")
        else:
            self._workspace.announced.emit("The clipboard holds nothing to paste.")

    def _duplicate(self) -> None:
        """Whole nodes of a cluster are added to its design, so that they arrive cabled."""
        design, names = self._workspace.document.design, self._workspace.selection.names
        if design and all(design.addresses.get(name, (0, None))[1] == WHOLE for name in names):
            settings = structs.replace(design.settings, nodes=design.settings.nodes + len(names))
            rewire(self._canvas, "Duplicate", lambda document: edits.redesign(document, settings))
        else:
            self._workspace.attempt(lambda: self._insert("Duplicate", self._fragment(), at_pointer=False))

    def _insert(self, label: str, fragment: bytes, at_pointer: bool) -> None:
        canvas, added = self._canvas, list[str]()
        pointer = canvas.mapFromGlobal(QCursor.pos())

        def change(document: Document) -> Document:
            scene = self._context.display.scene
            pasted, ids = edits.paste(document, fragment, scene.view)
            added.extend(ids)
            centres = pasted.positions.get(scene.view, {})
            spots = [centres[name] for name in ids if name in centres]
            spots += [note.start for note in pasted.annotations if note.id in ids and note.view]
            if not spots:
                return pasted
            span = Box.around(Box(x, y, 0, 0) for x, y in spots)
            offset = placing.clear_shift(scene, span), 0.0
            if at_pointer:
                x, y = canvas.camera.inverse().point(pointer.x(), pointer.y())
                offset = placing.snapped(x - span.x), placing.snapped(y - span.y)
            return edits.paste(document, fragment, scene.view, offset)[0]

        if rewire(canvas, label, change):
            topology = self._workspace.document.topology
            outermost = (name for name in added if name not in topology.parent or topology.parent[name].id not in added)
            self._workspace.select(Selection(tuple(outermost)))
            if not canvas.is_fitted:
                canvas.fit_unless_in_sight(self._context.display.scene.bounds)

    def _retitle(self) -> None:
        document = self._workspace.document
        title, headline = (
            named(QLineEdit(document.title), "Title"),
            named(QLineEdit(document.about.headline), "Headline"),
        )

        def change(document: Document) -> Document:
            return edits.retitle(document, title.text(), headline.text())

        def accept() -> None:
            changed = change(self._workspace.document)
            self._workspace.edit("Change title", lambda _: changed)

        show_form(self._canvas, "Title", [("Title", title), ("Headline", headline)], "Change", accept, change=change)

    def _selectable(self) -> list[str]:
        """The outermost level's boxes, or for a pod its nodes; then groups and annotations."""
        level, topology = self._context.display.scene.level, self._workspace.document.topology
        containers = level.arrangement.containers
        names = [
            member
            for name in level.boxes
            for member in (containers[name].members if name in containers and containers[name].is_bay else (name,))
        ]
        stacks = {name for name in names if name not in topology.index and name not in topology.group_by_id}
        names = [name for name in names if name not in stacks]
        names += [device for device, box in level.box_of.items() if box in stacks]
        notes = [note.id for note in self._workspace.document.annotations if note.view in (level.view, None)]
        return [*sorted(names, key=lambda name: topology.index.get(name, -1)), *level.outlines, *notes]

    def _select_all(self) -> None:
        self._workspace.select(Selection(tuple(self._selectable())))

    def _select_alike(self) -> None:
        """Leaves and spines are different kinds, as are compute trays and switch trays, and types of link."""
        document, selection = self._workspace.document, self._workspace.selection
        topology = document.topology
        kinds: dict[str, object] = {name: (topology.kind(name), split_id(name)[0]) for name in topology.index}
        kinds |= {group.id: (group.kind, kind_of(topology, group.id)) for group in topology.groups}
        kinds |= {note.id: (note.kind, note.view) for note in document.annotations}
        wanted = {kinds[name] for name in selection.names}
        types = {topology.links[index].type for index in selection.links}
        links = frozenset(index for index, link in enumerate(topology.links) if link.type in types)
        self._workspace.select(Selection(tuple(name for name, kind in kinds.items() if kind in wanted), links))

    def _step(self, step: int, extends: bool) -> None:
        names, selection = self._selectable(), self._workspace.selection
        if names:
            here = (
                names.index(selection.names[-1])
                if selection.names and selection.names[-1] in names
                else (-1 if step > 0 else 0)
            )
            picked = Selection((names[(here + step) % len(names)],))
            self._workspace.select(selection | picked if extends else picked)

    def _select_links(self) -> None:
        """Select the links between the selected devices, or if there are none, all their links."""
        topology, devices = self._workspace.document.topology, set(self._workspace.selected_devices)
        touching = {index for name in devices for index in topology.links_at[name]}
        among = {index for index in touching if {topology.links[index].a, topology.links[index].b} <= devices}
        self._workspace.select(Selection(links=frozenset(among or touching)))

    def _find(self) -> None:
        document = self._workspace.document
        topology = document.topology

        def go(name: str) -> None:
            if name in topology.index:
                self._context.display.bring_into_sight(name)
            self._workspace.select(Selection((name,)))
            self._canvas.reveal(name)

        def describe(name: str) -> str:
            part = [topology.part(name).name] if name in topology.index else []
            return " · ".join(
                [text_of(document, name), *part, *(group.label for group in topology.ancestors(name)[-1:])]
            )

        names = [*topology.index, *(group.id for group in topology.groups if group.members)]
        Picker(self._canvas, "Find a device, tray or node", [(describe(name), partial(go, name)) for name in names])
