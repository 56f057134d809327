"""The canvas with the controls around it: views and layers above, the legend and the zoom below."""

from functools import partial

from PySide6.QtGui import QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from nvexplorer.document.look import Colouring, Detail, Layer
from nvexplorer.document.model import View
from nvexplorer.drawing.diagram.diagram import Diagram
from nvexplorer.drawing.layout.compose import views_of
from nvexplorer.drawing.layout.layers import link_layers
from nvexplorer.drawing.logical.scene import LogicalScene
from nvexplorer.drawing.page.legend import Key, colour_keys, device_keys, row_shapes, width_keys
from nvexplorer.hardware.parts import SCALE_UP
from nvexplorer.painting.painter import paint
from nvexplorer.ui.canvas.canvas import Canvas
from nvexplorer.ui.canvas.hint import Hint
from nvexplorer.ui.kit.toast import Toast
from nvexplorer.ui.kit.widgets import Choice, button, column, row, with_role
from nvexplorer.ui.state.context import Context

VIEW_NAMES = {
    View.FABRIC: "Fabric",
    View.BLOCK: "Block diagram",
    View.PHYSICAL: "Physical",
    View.CUBE: "Cube",
    View.LOGICAL: "Logical",
}
_KEY_PX = 12.0
_LEAST_HINTED_PX = 420


class CanvasArea(QWidget):
    def __init__(self, context: Context) -> None:
        super().__init__()
        self._context, display = context, context.display
        self.canvas, self.hint = Canvas(context), Hint(context.preferences)
        self.views = {
            view: button(name, partial(self._choose_view, view), "chip", checkable=True)
            for view, name in VIEW_NAMES.items()
        }
        self.layers = {
            layer: button(layer.label, partial(self._toggle_layer, layer), "chip", "Show or hide this layer", True)
            for layer in Layer
        }
        self.simple = button(
            "Simple", display.toggle_detail, "chip", "Merge parallel links, and identical switches", True
        )
        self.following = button("", lambda: display.set(followed_gpu=None), "chip", "Show all traffic again", True)
        self.colouring = with_role(Choice("Colour links", lambda pick: display.set(colouring=pick)), "chip")
        self.channel = with_role(Choice("Ring or chain to draw", lambda pick: display.set(ring=pick)), "chip")
        self.zoom = button("Fit", self.canvas.fit, "chip", "Fit the diagram in the window")
        self.toast = Toast(self.canvas)
        above = row(
            *self.views.values(), None, self.following, None, *self.layers.values(), gap=2, margins=(10, 8, 10, 0)
        )
        above.addStrut(self.zoom.sizeHint().height())  # or the canvas would jump when the first chip appears
        below = row(
            _Legend(context, self.canvas),
            self.simple,
            self.channel,
            self.colouring,
            self.zoom,
            gap=2,
            margins=(20, 0, 10, 4),
        )
        self.setLayout(layout := column(above, row(self.hint, margins=(14, 10, 14, 0)), self.canvas, below, gap=0))
        layout.setStretchFactor(self.canvas, 1)
        with_role(self, "stage")
        display.changed.connect(self._show)
        context.log.opened.connect(self.hint.hide)
        context.workspace.announced.connect(self.toast.say)
        self.canvas.camera_changed.connect(self._show_zoom)
        self._show()

    def resizeEvent(self, event: QResizeEvent) -> None:
        if self.isVisible() and self.height() < min(_LEAST_HINTED_PX, event.oldSize().height()):
            self.hint.hide()  # the drawer has opened in a low window

    def _choose_view(self, view: View) -> None:
        self._context.display.set(view=view)
        if view is View.PHYSICAL and not self._context.display.look.opened and not any(self._context.display.look.turn):
            self.toast.say("Drag to turn the machine. Double-click a part to pull it out.")
        self._show()

    def _toggle_layer(self, layer: Layer) -> None:
        self._context.display.show_layer(layer, layer not in self._context.display.scene.layers)

    def _show(self) -> None:
        display = self._context.display
        scene, look = display.scene, display.look
        topology = scene.topology
        if scene.document.survey or not topology.devices:  # someone who imports or builds a machine needs no hints
            self.hint.hide()
        views = {*views_of(topology), scene.view, *([View.LOGICAL] if topology.gpus else [])}
        for view, chip in self.views.items():
            chip.setVisible(view in views and len(views) > 1 and bool(topology.devices))
            chip.setChecked(view is scene.view)
        present = set(link_layers(topology))
        for layer, chip in self.layers.items():
            chip.setVisible(layer in present and len(present) > 1 and scene.view not in (View.CUBE, View.LOGICAL))
            chip.setChecked(layer in scene.layers)
        families = {link_type.family for link_type in topology.link_types.values()} & SCALE_UP
        self.layers[Layer.FABRIC].setText(families.pop().label if len(families) == 1 else Layer.FABRIC.label)
        self.simple.setChecked(scene.detail is Detail.SIMPLE)
        self.simple.setVisible(scene.view not in (View.LOGICAL, View.PHYSICAL))
        self.following.setVisible(look.followed_gpu is not None)
        self.following.setChecked(True)
        if look.followed_gpu:
            self.following.setText(f"Following {topology.device(look.followed_gpu).name[:20]}  ×".replace("&", "&&"))
        self.colouring.offer({option: f"Colour by {option}" for option in Colouring}, look.colouring)
        self._offer_channels()

    def _offer_channels(self) -> None:
        """In the logical view. The data view has a menu of rings in its own bar."""
        scene, look = self._context.display.scene, self._context.display.look
        plans = (
            [each.plan for each in scene.patterns if each.job == look.job] if isinstance(scene, LogicalScene) else []
        )
        count = plans[0].channel_count if plans and not (look.shows_data and plans[0].rings) else 0
        noun = "Ring" if plans and plans[0].rings else "Channel"
        channels: dict[int | None, str] = {index: f"{noun} {index + 1} of {count}" for index in range(count)}
        self.channel.offer({None: f"All {noun.lower()}s", **channels}, look.ring if look.ring in channels else None)
        self.channel.setVisible(count > 1)

    def _show_zoom(self) -> None:
        self.zoom.setText(f"{self.canvas.camera.scale * 100:,.0f} % · Fit")


class _Legend(QWidget):
    """The keys to the canvas, as many as fit. They follow its images, not every frame of a pan."""

    def __init__(self, context: Context, canvas: Canvas) -> None:
        super().__init__()
        self._context, self._keys = context, list[Key]()
        self.setAccessibleName("Legend")
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
        canvas.rendered.connect(self._take_keys)
        context.display.changed.connect(self.update)

    def _take_keys(self, diagram: Diagram) -> None:
        self._keys = [*width_keys([diagram], _KEY_PX, diagram.style), *device_keys(diagram.kinds, diagram.style.theme)]
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        style = self._context.preferences.style
        keys: list[Key] = []
        for key in (*colour_keys(self._context.display.playback, style), *self._keys):
            keys += [key] if row_shapes([*keys, key], 0, 0, _KEY_PX, style)[1] <= self.width() else []
        with QPainter(self) as painter:
            paint(painter, row_shapes(keys, 0, self.height() / 2, _KEY_PX, style)[0])
