"""Paints the frames between two pages or two diagrams. It needs no widget."""

from collections.abc import Iterable, Sequence

from PySide6.QtGui import QPainter

from nvexplorer.drawing.graphics.geometry import Box, Camera
from nvexplorer.drawing.graphics.shapes import Polyline, Shape
from nvexplorer.drawing.transitions.layers import UNMOVED, End, Layer
from nvexplorer.drawing.transitions.moves import move_between
from nvexplorer.drawing.transitions.pages import PageChange
from nvexplorer.painting.painter import paint, saved
from nvexplorer.painting.renderer import Raster, RasterDiagram, RasterPage, paint_moving
from nvexplorer.painting.wires import paint_wires


class _Layers:
    """Paints layers, and keeps an image of those that recur. It starts with the images of some diagrams."""

    def __init__(self, diagrams: Iterable[RasterDiagram], density: float) -> None:
        self._density = density
        self._images: dict[tuple[int, str], tuple[Sequence[Shape], Raster]] = {}  # held shapes keep their id
        for raster in diagrams:
            links, devices = raster.diagram.links, raster.diagram.devices
            self._images[id(links), End(raster.diagram).links().background] = links, raster.links
            self._images[id(devices), ""] = devices, raster.devices

    def paint(self, painter: QPainter, layers: Iterable[Layer]) -> None:
        for layer in layers:
            if layer.opacity <= 0 or not (layer.shapes or layer.background):
                continue
            shift = None if layer.shift == UNMOVED else layer.shift
            with saved(painter, layer.opacity, layer.clip):
                if layer.is_wiring:
                    paint_wires(painter, [shape for shape in layer.shapes if isinstance(shape, Polyline)])
                elif layer.is_draft:
                    paint(painter, layer.shapes, draft=True)
                elif layer.box is None:
                    paint_moving(painter, layer.shapes, shift)
                else:
                    self._image(layer, layer.box).paint(painter, shift, smooth=True)

    def _image(self, layer: Layer, box: Box) -> Raster:
        if (key := (id(layer.shapes), layer.background)) not in self._images:
            self._images[key] = layer.shapes, Raster.of(layer.shapes, box, self._density, layer.background)
        return self._images[key][1]


class Transition:
    """From one page, as it is at a moment of its run, to another."""

    def __init__(self, old: RasterPage, old_time_s: float, new: RasterPage, new_time_s: float) -> None:
        diagrams = [panel.diagram for panel in old.panels], [panel.diagram for panel in new.panels]
        self._new, self._layers = new, _Layers([*old.panels, *new.panels], new.density)
        self.change = PageChange(old.page, old_time_s, new.page, new_time_s, diagrams)
        self.duration_s = self.change.duration_s

    def paint(self, painter: QPainter, share: float, time_s: float | None = None) -> None:
        """A whole frame, in the page's units. With `time_s`, the new page's traffic runs on meanwhile."""
        self._new.paint_background(painter)
        self._layers.paint(painter, self.change.layers(share, time_s))


class Morph:
    """From one diagram to another. `old_camera` is where the old one was last seen, if it had been panned."""

    def __init__(self, old: RasterDiagram, new: RasterDiagram, old_camera: Camera | None = None) -> None:
        shift = old.diagram.camera.inverse().then(old_camera) if old_camera else UNMOVED
        self._move = move_between(End(old.diagram, shift=shift), End(new.diagram))
        self._layers = _Layers([old, new], new.links.image.devicePixelRatio())
        self.duration_s = self._move.duration_s

    def paint(self, painter: QPainter, share: float) -> None:
        """Over the background."""
        self._layers.paint(painter, self._move.layers(share * self.duration_s))
