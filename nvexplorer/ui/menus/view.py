"""The View menu."""

from functools import partial

from nvexplorer.document.look import Colouring, Detail, Layer
from nvexplorer.document.model import View
from nvexplorer.drawing.graphics.geometry import Box
from nvexplorer.drawing.graphics.theme import themes
from nvexplorer.drawing.layout.compose import views_of
from nvexplorer.drawing.physical.units import way_to
from nvexplorer.ui.canvas import turning
from nvexplorer.ui.canvas.canvas import Canvas
from nvexplorer.ui.canvas.stage import VIEW_NAMES
from nvexplorer.ui.kit.commands import Commands, Standard
from nvexplorer.ui.kit.sidebar import Sidebar

_ZOOM_STEP = 1.5
_TURN_STEP = 15.0  # degrees


def _add_physical_commands(commands: Commands, canvas: Canvas) -> None:
    display, workspace = canvas.context.display, canvas.context.workspace
    add = partial(commands.add, "view/physical")

    def chosen() -> str:
        return next((name for name in workspace.selection.names[:1] if way_to(display.scene.topology, name)), "")

    def is_physical() -> bool:
        return display.scene.view is View.PHYSICAL

    add("draw_out", "Pull Out the Selection", lambda: turning.draw_out(display, chosen()), "O", enabled=chosen)
    add(
        "put_back",
        "Put It Back",
        lambda: turning.put_back(display),
        "Shift+O",
        enabled=lambda: is_physical() and display.look.opened,
    )
    add("turn_left", "Turn Left", partial(turning.turn_by, display, _TURN_STEP, 0), "Ctrl+Left", enabled=is_physical)
    add(
        "turn_right", "Turn Right", partial(turning.turn_by, display, -_TURN_STEP, 0), "Ctrl+Right", enabled=is_physical
    )
    add(
        "turn_back",
        "Turn to the Front",
        lambda: display.set(turn=(0.0, 0.0)),
        enabled=lambda: is_physical() and any(display.look.turn),
    )


def add_view_commands(commands: Commands, canvas: Canvas, sidebar: Sidebar) -> None:
    context = canvas.context
    display, workspace, preferences = context.display, context.workspace, context.preferences
    add = partial(commands.add, "view")

    def zoom(factor: float) -> None:
        canvas.zoom(factor, *canvas.viewport.centre)

    def look_at_selection() -> None:
        if boxes := [box for name in workspace.selection.names[:200] if (box := display.scene.locate(name))]:
            span = Box.around(boxes)
            are_devices = len(boxes) == len(workspace.selected_devices)
            canvas.look_at(span.grown(max(2.5 * boxes[0].width - span.width / 2, 0)) if are_devices else span)

    def add_view(view: View, key: str) -> None:
        add(
            f"view_{view}",
            f"{VIEW_NAMES[view].title()} View",
            lambda: display.set(view=view),
            key,
            enabled=lambda: view in (*views_of(display.scene.topology), View.LOGICAL),
            checked=lambda: display.scene.view is view,
        )

    def add_layer(layer: Layer) -> None:
        def is_shown() -> bool:
            return layer in display.scene.layers

        commands.add(
            "view/show",
            f"layer_{layer.name.lower()}",
            f"Show {layer.label}",
            lambda: display.show_layer(layer, not is_shown()),
            checked=is_shown,
        )

    def add_option(menu: str, command_id: str, text: str, field: str, on: object, off: object, *keys: str) -> None:
        def is_on() -> bool:
            return bool(getattr(display.look, field) == on)

        commands.add(
            menu, command_id, text, lambda: display.set(**{field: off if is_on() else on}), *keys, checked=is_on
        )

    def add_theme(name: str) -> None:
        commands.add(
            "view/theme",
            f"theme_{name}",
            f"{name.title()} Theme",
            lambda: preferences.set("theme", name),
            checked=lambda: preferences.theme_name == name,
        )

    def add_flag(command_id: str, text: str, key: str, default: bool) -> None:
        commands.add(
            "view/preferences",
            command_id,
            text,
            lambda: preferences.set(key, not preferences.flag(key, default)),
            checked=lambda: preferences.flag(key, default),
        )

    def follow() -> None:
        gpu = workspace.selected_gpus[0] if len(workspace.selected_gpus) == 1 else None
        display.set(followed_gpu=None if gpu == display.look.followed_gpu else gpu)

    add("fit", "Fit", canvas.fit, "Ctrl+0", "F")
    add_zoom = partial(commands.add, "view/zoom")
    add_zoom("zoom_in", "Zoom In", partial(zoom, _ZOOM_STEP), Standard.ZoomIn, "Ctrl+=")
    add_zoom("zoom_out", "Zoom Out", partial(zoom, 1 / _ZOOM_STEP), Standard.ZoomOut)
    add_zoom(
        "zoom_to_selection",
        "Zoom to the Selection",
        look_at_selection,
        "Shift+F",
        enabled=lambda: workspace.selection.names,
    )
    commands.separate("view")
    for key, view in enumerate(View, 1):
        add_view(view, str(key))
    _add_physical_commands(commands, canvas)
    commands.separate("view")
    for layer in Layer:
        add_layer(layer)
    commands.separate("view/show")
    commands.add(
        "view/show",
        "simple_detail",
        "Simple Detail",
        display.toggle_detail,
        checked=lambda: display.scene.detail is Detail.SIMPLE,
    )
    add_option("view/show", "hide_idle_parts", "Hide Idle Parts", "hide_idle", True, False)
    add_option("view/show", "outline_nvlink_domains", "Outline NVLink Domains", "outline_domains", True, False)
    add_option("view/show", "outline_coherent_memory", "Outline Coherent Memory", "outline_coherence", True, False)
    add_option("view/show", "hide_result", "Hide the Result", "concealed", True, False, "Shift+H")
    for colouring in Colouring:
        add_option(
            "view/colouring",
            f"colour_by_{colouring}",
            f"Colour by {colouring.title()}",
            "colouring",
            colouring,
            Colouring.LOAD,
        )
    add(
        "follow_gpu",
        "Follow This GPU",
        follow,
        "G",
        enabled=lambda: len(workspace.selected_gpus) == 1 or display.look.followed_gpu,
        checked=lambda: display.look.followed_gpu,
    )
    commands.separate("view")
    add("sidebar", "Sidebar", sidebar.toggle, "F9", checked=lambda: not sidebar.isHidden())
    for name in themes():
        add_theme(name)

    def show_brand() -> None:
        from nvexplorer.ui.export.brand import edit_brand  # the first frame needs none of it

        edit_brand(commands.window, context)

    commands.add("view/theme", "brand", "Brand of Slides and Exports…", show_brand)
    add_flag("reduce_motion", "Reduce Motion", "reduced_motion", False)
    add_flag("mouse_wheel_zooms", "Mouse Wheel Zooms", "wheel_zooms", True)
