"""Shows the display's scene through a camera, with its traffic moving. It knows nothing of editing."""

import time
from collections.abc import Hashable

from PySide6.QtCore import QEvent, Qt, QTimer, QVariantAnimation, Signal
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QWidget

from nvexplorer.document.model import AnnotationKind, View
from nvexplorer.drawing.diagram.diagram import Diagram, Moving
from nvexplorer.drawing.diagram.overlay import Focus, Overlay
from nvexplorer.drawing.graphics.geometry import Box, Camera, eased
from nvexplorer.drawing.layout.scene import Scene
from nvexplorer.drawing.logical.scene import LogicalScene
from nvexplorer.drawing.page.page import diagram_class
from nvexplorer.drawing.physical.diagram import PhysicalDiagram
from nvexplorer.drawing.physical.scene import PhysicalScene
from nvexplorer.painting.painter import colour, paint
from nvexplorer.painting.renderer import RasterDiagram, paint_moving
from nvexplorer.painting.transition import Morph
from nvexplorer.ui.state.context import Context
from nvexplorer.ui.views.surface import Surface

_MARGIN_PX = 22
_CALLOUT_SHARE = 0.13  # of the height, kept free above and below for callouts
_LARGEST_FIT = 1.15
_ZOOM_RANGE = (0.04, 600.0)
_REST_MS = 140  # the camera counts as at rest after this long
_REDRAW_EVERY_S = 0.3  # while the camera keeps moving
_GLIDE_MS = 380
_VEIL = 0.66
_MOST_LIVE_STROKES = 20  # a drag with more than these draws them as hairlines


class DiagramView(QWidget):
    camera_changed = Signal()
    rendered = Signal(Diagram)  # its geometry has changed, and its images are ready

    def __init__(self, context: Context) -> None:
        super().__init__()
        self.context = context
        self.camera = Camera()
        self.is_fitted = True  # the camera follows the scene's bounds until the user takes it
        self._surface, self._highlighted = Surface(self), Surface(self)
        self._scene = context.display.scene
        self._dragged: Focus | None = None
        self._diagram: Diagram | None = None
        self._dragged_diagram: Diagram | None = None
        self._span: Hashable = None
        self._rendered: object = None
        self._drawn_at_s = 0.0
        self._draft: PhysicalDiagram | None = None
        self._morph: Morph | None = None
        self._leaving: tuple[RasterDiagram, Camera] | None = None
        self._rest = QTimer(self, singleShot=True, interval=_REST_MS)
        self._glide, self._morphing = (QVariantAnimation(self, startValue=0.0, endValue=1.0) for _ in range(2))
        self._glide.setDuration(_GLIDE_MS)
        self._glide_ends = (Box(0, 0, 1, 1), Box(0, 0, 1, 1))

        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self._rest.timeout.connect(self._redraw)
        self._glide.valueChanged.connect(self._glide_to)
        self._morphing.valueChanged.connect(self.update)
        self._morphing.finished.connect(self._end_morph)
        self._surface.updated.connect(self._surface_updated)
        self._highlighted.updated.connect(self.update)
        context.workspace.opened.connect(self._expect_another_machine)
        context.display.changed.connect(self._follow_display)
        context.display.focus_changed.connect(self._redraw_highlighted)
        context.preferences.changed.connect(self._redraw)
        context.clock.ticked.connect(self._tick)

    @property
    def viewport(self) -> Box:
        return Box(0, 0, self.width(), self.height())

    @property
    def diagram(self) -> Diagram:
        """What is shown now, though its images may lag a moment behind."""
        if self._diagram is None:
            style, overlay = self.context.preferences.style, self._overlay()
            self._diagram = diagram_class(self._scene)(
                self._scene, self.camera, self.viewport, style, overlay, without=self._dragged
            )
        return self._diagram

    @property
    def fitted_camera(self) -> Camera:
        has_callouts = any(note.kind is AnnotationKind.CALLOUT for note in self._scene.document.annotations)
        room = self.viewport.grown(-_MARGIN_PX, -_MARGIN_PX - has_callouts * _CALLOUT_SHARE * self.height())
        return Camera.fitting(self._scene.bounds, room, _LARGEST_FIT)

    @property
    def is_morphing(self) -> bool:
        return self._morph is not None

    def fit(self) -> None:
        self.glide_to(self.fitted_camera)
        self.is_fitted = True

    def fit_unless_in_sight(self, subject: Box) -> None:
        if not self.viewport.encloses(self.camera.box(subject)):
            self.glide_to(self.fitted_camera)

    def look_at(self, subject: Box) -> None:
        self.glide_to(Camera.fitting(subject, self.viewport.grown(-_MARGIN_PX), _ZOOM_RANGE[1]))

    def zoom(self, factor: float, x: float, y: float) -> None:
        least = min(_ZOOM_RANGE[0], self.fitted_camera.scale)
        self.set_camera(
            self.camera.zoomed(min(max(self.camera.scale * factor, least), _ZOOM_RANGE[1]) / self.camera.scale, x, y)
        )

    def pan(self, right_px: float, down_px: float) -> None:
        self.set_camera(self.camera.then(Camera(1, right_px, down_px)))

    def set_camera(self, camera: Camera) -> None:
        self._glide.stop()
        self.is_fitted = False
        self._move_camera(camera)

    def glide_to(self, camera: Camera) -> None:
        if self.context.preferences.reduced_motion or not self.isVisible():
            return self.set_camera(camera)
        self._glide.stop()
        self.is_fitted = False
        self._glide_ends = self.camera.inverse().box(self.viewport), camera.inverse().box(self.viewport)
        return self._glide.start()

    def show_drag(self, scene: Scene | None, part: Focus | None = None) -> None:
        """Paint the dragged `part` of a scene anew in each frame, over images of the rest, until called with None."""
        began = (self._dragged is None) != (scene is None)
        self._scene, self._dragged, self._dragged_diagram = scene or self.context.display.scene, part, None
        self.is_fitted = False
        self._changed(urgent=began)

    def show_draft(self, scene: PhysicalScene | None) -> None:
        """Paint a scene that is being turned anew in each frame, until its images are up or it is set to None."""
        style = self.context.preferences.style
        self._draft = (
            PhysicalDiagram(scene, self.camera, self.viewport, style, self._overlay(), draft=True) if scene else None
        )
        self._end_morph()

    def settle(self) -> None:
        """Finish every animation and rendering under way."""
        for animation in (self._glide, self._morphing):
            if animation.state() is QVariantAnimation.State.Running:
                animation.setCurrentTime(animation.duration())
        self._leaving = None
        self._redraw()
        self._surface.finish()
        self._highlighted.finish()

    def paint_handles(self, painter: QPainter) -> None:
        """For subclasses: what goes over the diagram."""

    def paintEvent(self, event: QPaintEvent) -> None:
        context, raster, camera = self.context, self._surface.raster, self.camera
        background = context.preferences.theme.background
        with QPainter(self) as painter:
            if self._draft:
                painter.fillRect(self.rect(), QColor(background))
                paint(painter, self._draft.links, draft=True)
                has_parcels = self._draft.overlay.cards  # their ways take too long to work out for each frame
                return paint_moving(painter, () if has_parcels else self._moving(self._draft).dots)
            if self._morph or self._leaving or not (raster and raster.covers(self.viewport, camera)):
                painter.fillRect(self.rect(), QColor(background))
            if self._morph:
                return self._morph.paint(painter, self._morphing.currentValue())
            if self._leaving:
                return self._leaving[0].paint(painter, None, camera=self._leaving[1])
            if not raster:
                return None
            self._surface.paint_links(painter, camera, fades=context.clock.playing and bool(context.display.playback))
            if dragged := self._dragged_part():
                stroke_count = sum(len(strokes.cubics) for strokes in dragged.strokes)
                paint(painter, dragged.links, draft=stroke_count > _MOST_LIVE_STROKES)
                moving = self._moving(dragged)
                paint_moving(painter, moving.dots)
                raster.paint_above_links(painter, self._moving(raster.diagram), camera)
                paint(painter, dragged.devices)
                paint_moving(painter, moving.over_devices)
            else:
                raster.paint_above_links(painter, self._moving(raster.diagram), camera)
                if highlighted := self._highlighted.raster:
                    painter.fillRect(self.rect(), colour(background, _VEIL))
                    highlighted.paint(painter, self._moving(highlighted.diagram), camera)
            return self.paint_handles(painter)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._end_morph()
        whole, before = (
            self.camera.box(self._scene.bounds),
            Box(0, 0, event.oldSize().width(), event.oldSize().height()),
        )
        self.is_fitted |= before.encloses(whole) and not self.viewport.encloses(
            whole
        )  # an opening drawer must not hide it
        if self.is_fitted:
            self._glide.stop()
        self._move_camera(self.fitted_camera if self.is_fitted else self.camera)

    def event(self, event: QEvent) -> bool:
        if event.type() is QEvent.Type.DevicePixelRatioChange:
            self._redraw()
        return super().event(event)

    def _moving(self, diagram: Diagram) -> Moving:
        """After an edit the old images stay up for a moment. They get no dots, since the new lanes do not fit them."""
        context, playback = self.context, self.context.display.playback
        is_old_figure = diagram.scene.view is View.LOGICAL and diagram.scene is not context.display.scene
        if not playback or is_old_figure or diagram.scene.topology is not self._scene.topology:
            return Moving()
        return playback.moving(diagram, context.clock.time_s, context.preferences.reduced_motion)

    def _overlay(self) -> Overlay:
        return self.context.display.picture.panel.overlay_at(self.context.clock.time_s)

    def _dragged_part(self) -> Diagram | None:
        if self._dragged is not None and self._dragged_diagram is None:
            self._dragged_diagram = self._part(self._dragged)
        return self._dragged_diagram

    def _part(self, focus: Focus) -> Diagram:
        return diagram_class(self._scene)(
            self._scene, self.camera, self.viewport, self.context.preferences.style, self._overlay(), only=focus
        )

    def _expect_another_machine(self) -> None:
        self.is_fitted = True
        self._keep_for_morph()

    def _keep_for_morph(self) -> None:
        """Keep the present picture, to morph from it into the next."""
        self._end_morph()
        self._glide.stop()
        if self._surface.raster and not self._leaving and not self.context.preferences.reduced_motion:
            self._leaving = self._surface.raster, self.camera

    def _follow_display(self) -> None:
        old, self._scene = self._scene, self.context.display.scene
        self._dragged = self._dragged_diagram = None
        if self._draft and self._draft.scene.turn != _turn(self._scene):
            self._draft = None
        regrown = max(len(old.topology.nodes), 1) != max(len(self._scene.topology.nodes), 1)
        is_drawn_out = _way(old) != _way(self._scene)
        if old.view is not self._scene.view or regrown or is_drawn_out:
            self.is_fitted = True
        is_new_figure = View.LOGICAL in (old.view, self._scene.view) and _figures(old) != _figures(self._scene)
        if self.is_fitted and (self.camera != self.fitted_camera or is_new_figure or is_drawn_out):
            self._keep_for_morph()
            self.camera = self.fitted_camera
            self.camera_changed.emit()
        self._redraw(urgent=True)

    def _tick(self) -> None:
        playback = self.context.display.playback
        span = playback.span_at(self.context.clock.time_s) if playback else None
        if span != self._span:
            self._span, shown, overlay = span, self.diagram, self._overlay()
            if not (shown.has_links_of(overlay) and shown.has_devices_of(overlay)):
                self._redraw()
        self.update()

    def _glide_to(self, share: float) -> None:
        start, end = self._glide_ends
        # The width changes by a steady factor, which reads as a steady zoom.
        ratio = end.width / start.width
        along = eased(share) if abs(ratio - 1) < 1e-6 else (ratio ** eased(share) - 1) / (ratio - 1)
        self._move_camera(Camera.fitting(start.towards(end, along), self.viewport))

    def _move_camera(self, camera: Camera) -> None:
        self.camera, self._dragged_diagram = camera, None
        self._changed()
        self.camera_changed.emit()

    def _changed(self, urgent: bool = False) -> None:
        """Redraw now and then while something keeps moving, and once more when it stops."""
        self._diagram = None
        self._highlighted.clear()
        urgent = urgent or not self._surface.raster
        is_due = time.monotonic() - self._drawn_at_s > _REDRAW_EVERY_S and not self._surface.busy
        if urgent or (is_due and self._dragged is None):  # what is dragged is drawn live, and the rest barely changes
            self._redraw(urgent)
        self._rest.start()
        self.update()

    def _redraw(self, urgent: bool = False) -> None:
        self._rest.stop()
        self._diagram, self._drawn_at_s = None, time.monotonic()
        if self.isVisible():
            self._surface.show(self.diagram, self.devicePixelRatioF(), urgent)
            self._redraw_highlighted()

    def _redraw_highlighted(self) -> None:
        if (focus := self.context.display.focus) and self._dragged is None:
            self._highlighted.show(self._part(focus), self.devicePixelRatioF())
        else:
            self._highlighted.clear()
            self.update()

    def _surface_updated(self) -> None:
        raster = self._surface.raster
        if raster and (seen := (raster.diagram.scene, raster.diagram.camera, raster.diagram.style)) != self._rendered:
            self._rendered = seen
            self.rendered.emit(raster.diagram)
        if self._draft and raster and _turn(raster.diagram.scene) in (None, self._draft.scene.turn):
            self._draft = None
        if self._leaving and raster and raster.diagram.scene is self._scene:
            (old, camera), self._leaving = self._leaving, None
            self._morph = Morph(old, raster, camera)
            self._morphing.setDuration(round(self._morph.duration_s * 1000))
            self._morphing.start()
        self.update()

    def _end_morph(self) -> None:
        self._morphing.stop()
        self._morph = None
        self.update()

    def showEvent(self, event: QEvent) -> None:
        self._redraw()


def _way(scene: Scene) -> tuple[str, ...] | None:
    return scene.way if isinstance(scene, PhysicalScene) else None


def _turn(scene: Scene) -> tuple[float, float] | None:
    return scene.turn if isinstance(scene, PhysicalScene) else None


def _figures(scene: Scene) -> list[dict[str, Box]]:
    return [figure.boxes for figure in scene.figures] if isinstance(scene, LogicalScene) else []
