"""The canvas with the controls around it: its title, views and layers above, the legend and the zoom below."""

from functools import partial

from PySide6.QtCore import QSize
from PySide6.QtGui import QFontMetrics, QPainter, QPaintEvent, QShowEvent
from PySide6.QtWidgets import QSizePolicy, QSpacerItem, QWidget

from nvexplorer.document.look import Colouring, Detail, Layer
from nvexplorer.document.model import View
from nvexplorer.drawing.diagram.diagram import Diagram
from nvexplorer.drawing.layout.compose import views_of
from nvexplorer.drawing.layout.layers import link_layers
from nvexplorer.drawing.logical.scene import LogicalScene
from nvexplorer.drawing.page.legend import Key, colour_keys, device_keys, row_shapes, width_keys
from nvexplorer.hardware.parts import SCALE_UP
from nvexplorer.painting.fonts import font
from nvexplorer.painting.painter import paint
from nvexplorer.ui.canvas.canvas import Canvas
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
_TITLE_PX, _MOST_TITLE_PX = 15, 320


class CanvasArea(QWidget):
    def __init__(self, context: Context) -> None:
        super().__init__()
        self._context, display = context, context.display
        self.canvas = Canvas(context)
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
        chips = *self.views.values(), None, self.following, *self.layers.values()
        self._above = above = row(_Title(context), *chips, gap=2, margins=(12, 7, 10, 0))
        self._strut = QSpacerItem(0, 0)  # as high as a chip, or the canvas would jump when the first one appears
        above.addItem(self._strut)
        below = row(
            _Legend(context, self.canvas),
            self.simple,
            self.channel,
            self.colouring,
            self.zoom,
            gap=2,
            margins=(12, 0, 10, 2),
        )
        self.setLayout(layout := column(above, self.canvas, below, gap=0))
        layout.setStretchFactor(self.canvas, 1)
        with_role(self, "stage")
        display.changed.connect(self._show)
        context.workspace.announced.connect(self.toast.say)
        self.canvas.camera_changed.connect(self._show_zoom)
        self._show()

    def showEvent(self, event: QShowEvent) -> None:
        self._strut.changeSize(0, self.zoom.sizeHint().height(), QSizePolicy.Policy.Fixed)
        self._above.invalidate()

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


class _Title(QWidget):
    """The document's name. It gives way when the row is crowded."""

    def __init__(self, context: Context) -> None:
        super().__init__()
        self._context, self._text = context, ""
        self.setSizePolicy(QSizePolicy.Policy.Maximum, QSizePolicy.Policy.Preferred)
        context.workspace.changed.connect(self._follow)
        self._follow()

    def _follow(self) -> None:
        if (title := self._context.workspace.document.title) != self._text:
            self._text = title
            self.setAccessibleName(title)
            self.updateGeometry()
            self.update()

    def sizeHint(self) -> QSize:
        width = QFontMetrics(font(650, _TITLE_PX)).horizontalAdvance(self._text)
        return QSize(min(width, _MOST_TITLE_PX) + 18, 1)

    def paintEvent(self, event: QPaintEvent) -> None:
        style = self._context.preferences.style
        text = style.elided(self._text, _TITLE_PX, self.width() - 12, 650)
        with QPainter(self) as painter:
            paint(painter, [style.text(text, 0, self.height() / 2, _TITLE_PX, weight=650)])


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
