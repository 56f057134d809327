"""Highlights what the pointer rests on, and says what it is."""

from functools import partial

from PySide6.QtCore import QObject, Qt, QTimer

from nvexplorer.drawing.diagram.overlay import Focus
from nvexplorer.drawing.graphics.geometry import Point
from nvexplorer.drawing.graphics.shapes import NoteRef
from nvexplorer.drawing.page.tips import parcel_tip, tip_text
from nvexplorer.ui.kit.widgets import label
from nvexplorer.ui.views.diagram_view import DiagramView
from nvexplorer.ui.views.hits import Hit, hit_at

_REST_MS = 220  # a pointer that is only passing must not make the diagram flicker
PIN_KEY = "Shift+Q"
_TIP_OFFSET_PX = 18
_TIP_TEXT_PX, _WIDEST_TIP_PX = 12, 520


class Hover(QObject):
    def __init__(self, view: DiagramView) -> None:
        super().__init__(view)
        self._view, self._context = view, view.context
        self._point: Point = (0, 0)
        self._hit: Hit | None = None
        self._timer = QTimer(self, singleShot=True, interval=_REST_MS)
        self.tip = label(role="tip", size_px=_TIP_TEXT_PX)
        self.tip.setParent(view)
        self.tip.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.tip.hide()
        self._timer.timeout.connect(self._rest)
        self._context.clock.ticked.connect(self._write)
        self._context.workspace.changed.connect(self.end)
        view.camera_changed.connect(self.end)

    @property
    def hit(self) -> Hit | None:
        """What the card is about."""
        return self._hit

    def move(self, point: Point) -> None:
        self._point = point
        if not (self._hit and self._timer.isActive()):
            self._timer.start(_REST_MS // 4 if self._hit else _REST_MS)

    def end(self) -> None:
        self._timer.stop()
        self.tip.hide()
        if self._hit:
            self._hit = None
            self._context.display.highlight(Focus())

    def _rest(self) -> None:
        hit, topology = hit_at(self._view.diagram, *self._point), self._context.workspace.document.topology
        if self._parcel_tip():  # it lies over whatever else is there
            self.end()
        elif hit is None or isinstance(hit.ref, NoteRef):
            return self.end()
        else:
            self._hit = hit
            devices = [device for name in hit.selection.names for device in topology.devices_in(name)]
            focus = Focus.on(topology, devices, hit.selection.links or None)
            self._context.display.highlight(focus if focus.links else Focus())
        self.tip.show()
        self._write()
        x, y = (round(value) + _TIP_OFFSET_PX for value in self._point)
        x = x if x + self.tip.width() < self._view.width() else max(0, x - self.tip.width() - 2 * _TIP_OFFSET_PX)
        y = y if y + self.tip.height() < self._view.height() else max(0, y - self.tip.height() - 2 * _TIP_OFFSET_PX)
        self.tip.move(x, y)
        return None

    def _parcel_tip(self) -> str:
        return parcel_tip(self._view.diagram, self._context.display.playback, self._context.clock.time_s, self._point)

    def _write(self) -> None:
        if not self.tip.isHidden():
            context, text = self._context, self._parcel_tip()
            if self._hit and not text:
                playback = None if context.display.look.concealed else context.display.playback
                text = tip_text(context.workspace.document.topology, self._hit.thing, playback, context.clock.time_s)
                text += f"\n{PIN_KEY} pins this card" * bool(text)
            text = text or self.tip.text()  # a parcel that has moved on can still be read about
            width = min(_WIDEST_TIP_PX, self._view.width() - 4 * _TIP_OFFSET_PX)
            wrap = partial(context.preferences.style.wrapped, size=_TIP_TEXT_PX, width=width, most_lines=4)
            text = "\n".join(row for line in text.splitlines() for row in wrap(line))
            if text != self.tip.text():
                self.tip.setText(text)
                self.tip.adjustSize()
