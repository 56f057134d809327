"""The Arrange menu: groups, alignment, annotations and the layout."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from nvexplorer.document import edits
from nvexplorer.document.model import AnnotationKind, Document, View
from nvexplorer.drawing.graphics.geometry import Box
from nvexplorer.drawing.page.sayings import CARD
from nvexplorer.ui.canvas import placing
from nvexplorer.ui.canvas.annotating import Annotate, add_callout, selected_pin
from nvexplorer.ui.canvas.canvas import Canvas
from nvexplorer.ui.canvas.hover import PIN_KEY
from nvexplorer.ui.canvas.rewiring import rewire
from nvexplorer.ui.canvas.spacing import untangled
from nvexplorer.ui.kit.commands import Commands
from nvexplorer.ui.state.workspace import Selection

GROUPING = ("group", "ungroup", "collapse", "expand", "straighten")

Arranger = Callable[[Document, View, dict[str, edits.Extent]], Document]


def add_arrange_commands(commands: Commands, canvas: Canvas) -> None:
    context, workspace, preferences = canvas.context, canvas.context.workspace, canvas.context.preferences
    add = partial(commands.add, "arrange")

    def groups() -> set[str]:
        return workspace.document.topology.group_by_id.keys() & workspace.selection.names

    def group() -> None:
        known = workspace.document.topology.group_by_id
        if rewire(canvas, "Group", lambda document: edits.group(document, workspace.selection.names)[0]):
            workspace.select(Selection(tuple(workspace.document.topology.group_by_id.keys() - known.keys())))

    def collapse(label: str, collapsed: bool) -> None:
        workspace.edit(label, lambda document: edits.collapse(document, groups(), collapsed))

    def straightened(document: Document) -> Document:
        return edits.bend(document, context.display.scene.view, workspace.selection.links, None)

    def tidy() -> None:
        canvas.is_fitted = True
        workspace.edit("Tidy layout", lambda document: edits.tidy(document, context.display.scene.view))

    add("group", "Group", group, "Ctrl+G", enabled=lambda: len(workspace.selected_devices) > 1)
    add(
        "ungroup",
        "Ungroup",
        lambda: rewire(canvas, "Ungroup", partial(edits.ungroup, ids=groups())),
        "Ctrl+Shift+G",
        enabled=groups,
    )
    add(
        "collapse",
        "Collapse",
        partial(collapse, "Collapse", True),
        "Ctrl+[",
        enabled=lambda: groups() - workspace.document.collapsed,
    )
    add(
        "expand",
        "Expand",
        partial(collapse, "Expand", False),
        "Ctrl+]",
        enabled=lambda: groups() & workspace.document.collapsed,
    )
    commands.separate("arrange")
    for edge in edits.Edge:
        align = partial(_arrange, canvas, "Align", partial(edits.align, edge=edge))
        commands.add(
            "arrange/align",
            f"align_{edge.name.lower()}",
            f"Align {edge.name.title()}",
            align,
            enabled=lambda: len(workspace.selection.names) > 1,
        )
    commands.separate("arrange/align")
    for axis in edits.Direction:
        spread = partial(_arrange, canvas, "Distribute", partial(edits.distribute, direction=axis))
        commands.add(
            "arrange/align",
            f"distribute_{axis.name.lower()}",
            f"Distribute {axis.name.title()}ly",
            spread,
            enabled=lambda: len(workspace.selection.names) > 2,
        )
    add(
        "tidy_layout",
        "Tidy Layout",
        tidy,
        "Ctrl+T",
        enabled=lambda: edits.tidy(workspace.document, context.display.scene.view) != workspace.document,
    )
    add(
        "straighten",
        "Straighten",
        lambda: workspace.edit("Straighten", straightened),
        enabled=lambda: workspace.document.bends and straightened(workspace.document).bends != workspace.document.bends,
    )
    snaps = partial(preferences.flag, "snap_to_grid", True)
    add("snap_to_grid", "Snap to Grid", lambda: preferences.set("snap_to_grid", not snaps()), checked=snaps)
    commands.separate("arrange")
    add = partial(commands.add, "arrange/annotate")
    for kind, key in zip((AnnotationKind.NOTE, AnnotationKind.ARROW, AnnotationKind.HIGHLIGHT), "NAH", strict=True):
        add(f"add_{kind}", f"Add {kind.title()}", partial(_annotate, canvas, kind), key)
    add("add_callout", "Add Callout", partial(_call_out, canvas), "Q")
    add("pin_card", "Pin Card", partial(_pin_card, canvas), PIN_KEY)


def _annotate(canvas: Canvas, kind: AnnotationKind) -> None:
    """With the pointer over the canvas, the next drag draws it. Otherwise it appears in the middle."""
    if canvas.underMouse():
        canvas.set_mode(kind)
    else:
        Annotate(canvas, canvas.viewport.centre, kind).release()


def _call_out(canvas: Canvas) -> None:
    """On the selection, or else on what is clicked next."""
    if not (pin := selected_pin(canvas)):
        canvas.set_mode(AnnotationKind.CALLOUT)
        canvas.context.workspace.announced.emit("Click the device, link or group that the callout is about.")
    elif name := add_callout(canvas, pin):
        canvas.renamer.begin(name)


def _pin_card(canvas: Canvas) -> None:
    """The card that shows, or else that of the selection."""
    hit, workspace = canvas.hover.hit, canvas.context.workspace
    if pin := hit.pin(workspace.document.topology) if hit else selected_pin(canvas):
        add_callout(canvas, pin, CARD)
    else:
        workspace.announced.emit("Point at a device, link or group, or select one, to pin its card.")


def _arrange(canvas: Canvas, label: str, arranger: Arranger) -> None:
    """Arrange the selected things, a group as one piece."""
    workspace, scene = canvas.context.workspace, canvas.context.display.scene
    pieces = {name: things for name in workspace.selection.names if (things := placing.movable(scene, [name]))}
    boxes = {
        name: scene.locate(name) or Box.around(box for box, _ in things.values()) for name, things in pieces.items()
    }

    def change(document: Document) -> Document:
        arranged = arranger(
            document, scene.view, {name: edits.Extent(box.centre, box[2:]) for name, box in boxes.items()}
        )
        notes = {note.id: Box.spanning(note.start, note.end).centre for note in arranged.annotations}
        for name, things in pieces.items():
            x, y = notes.get(name) or arranged.positions[scene.view][name]
            document = placing.shifted(replace(scene, document=document), things, x - boxes[name].x, y - boxes[name].y)
        return untangled(scene.level, document)

    canvas.is_fitted = False
    workspace.edit(label, change)
