"""Play, pause, scrub and speed."""

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QAbstractButton, QSizePolicy, QWidget

from nvexplorer.drawing.diagram.playback import job_label
from nvexplorer.drawing.graphics.geometry import Box
from nvexplorer.drawing.graphics.shapes import Polyline, Rect, Shape
from nvexplorer.painting.painter import paint
from nvexplorer.support.units import format_number, format_time
from nvexplorer.ui.kit.drawer import Drawer
from nvexplorer.ui.kit.widgets import Choice, button, column, label, named, row
from nvexplorer.ui.state.context import Context
from nvexplorer.ui.traffic.steps import Stepper

SPEEDS = (0.25, 0.5, 1.0, 2.0, 4.0)
_MOST_ROWS = 6


class Transport(QWidget):
    def __init__(self, context: Context, drawer: Drawer) -> None:
        super().__init__()
        self._context, clock = context, context.clock
        self.play, self.scrubber, self.stepper = _PlayButton(context), Scrubber(context), Stepper(context)
        self.time = label("", "dim", size_px=12)
        self.time.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self.time.setFixedSize(128, 20)
        self.speed = Choice("Speed", clock.set_speed).offer({speed: f"{speed:g} ×" for speed in SPEEDS}, clock.speed)
        self.speed.setProperty("role", "chip")
        self.steps = button(
            "Steps", self.stepper.toggle, "chip", "Go through the algorithm step by step", checkable=True
        )
        self.data = button(
            "Data", self.stepper.toggle_data, "chip", "Show the data itself, in place of the load (D)", checkable=True
        )
        charts = button("Charts", drawer.toggle, "chip", "Bandwidth by size, the busiest links and more", True)
        drawer.toggled.connect(lambda: charts.setChecked(drawer.current is not None))
        chips = row(self.speed, self.data, self.steps, charts, gap=2)
        controls = row(self.play, self.scrubber, self.time, chips, gap=10)
        self.setLayout(column(self.stepper, controls, gap=6, margins=(12, 3, 10, 3)))
        clock.ticked.connect(self._show_time)
        clock.changed.connect(self._show)
        context.display.changed.connect(self._show)
        self.stepper.toggled.connect(self._show)
        self._show()

    def _show(self) -> None:
        clock = self._context.clock
        self.speed.setCurrentIndex(SPEEDS.index(clock.speed))
        slower = clock.loop_s / clock.speed / clock.duration_s if clock.duration_s else 1
        tip = f"{format_number(max(slower, 1 / slower))} times {'slower' if slower >= 1 else 'faster'} than life"
        named(self.speed, "Speed", "" if self._context.display.look.concealed else tip)
        self.steps.setChecked(self.stepper.is_on)
        self.data.setChecked(self._context.display.look.shows_data)
        self._show_time()

    def _show_time(self) -> None:
        clock = self._context.clock
        shown_s = (
            round(clock.share * 50) / 50 * clock.duration_s if clock.playing else clock.time_s
        )  # readable in motion
        self.time.setText(
            f"{format_time(shown_s)} of {format_time(clock.duration_s)}"
            if clock.duration_s and not self._context.display.look.concealed
            else ""
        )


class _PlayButton(QAbstractButton):
    def __init__(self, context: Context) -> None:
        super().__init__()
        self._context = context
        self.setFixedSize(36, 36)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        named(self, "Play or pause", "Play or pause (Space)")
        self.clicked.connect(lambda: context.clock.play(not context.clock.playing))
        context.clock.changed.connect(self.update)

    def paintEvent(self, event: QPaintEvent) -> None:
        theme = self._context.preferences.theme
        shapes: list[Shape] = [Rect(Box(1, 1, 34, 34), 17, theme.accent, theme.text if self.hasFocus() else "", 2)]
        if self._context.clock.playing:
            shapes += [Rect(Box.centred(x, 18, 4, 13), 1, theme.background) for x in (14.5, 21.5)]
        else:
            shapes.append(Polyline(np.array([(14, 11), (25.5, 18), (14, 25)]), fill=theme.background))
        with QPainter(self) as painter:
            paint(painter, shapes)


class Scrubber(QWidget):
    """The run from left to right: a row for each job, and a bar for each phase."""

    def __init__(self, context: Context) -> None:
        super().__init__()
        self._context, self._clock = context, context.clock
        self._bars: list[Shape] | None = None
        self.setFixedHeight(38)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setAccessibleName("Playhead")
        self._clock.ticked.connect(self.update)
        context.simulation.changed.connect(self._forget)
        context.preferences.changed.connect(self._forget)

    def resizeEvent(self, event: object) -> None:
        self._forget()

    def paintEvent(self, event: QPaintEvent) -> None:
        theme = self._context.preferences.theme
        self._bars = self._bars or self._phases()
        head = Rect(
            Box(self._clock.share * (self.width() - 2), 1, 2, self.height() - 2),
            1,
            theme.accent if self.hasFocus() else theme.text,
        )
        with QPainter(self) as painter:
            paint(painter, [*self._bars, head] if self._clock.duration_s else self._bars)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._clock.hold(self, True)
        self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._clock.seek(event.position().x() / max(self.width(), 1))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._clock.hold(self, False)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        steps: dict[int, float] = {
            Qt.Key.Key_Left: -0.02,
            Qt.Key.Key_Right: 0.02,
            Qt.Key.Key_Home: -1,
            Qt.Key.Key_End: 1,
        }
        if event.key() in steps:
            self._clock.seek(self._clock.share + steps[event.key()])
        else:
            super().keyPressEvent(event)

    def _forget(self) -> None:
        self._bars = None
        self.update()

    def _phases(self) -> list[Shape]:
        style, outcome = self._context.preferences.style, self._context.simulation.outcome
        theme, jobs = style.theme, len(outcome.results) if outcome else 1
        track = Box(0, 0, self.width(), self.height()).grown(0, -7 if jobs == 1 else -2)
        shapes: list[Shape] = [Rect(track, 5, theme.background)]
        if outcome is None:
            return shapes
        rows, scale = min(jobs, _MOST_ROWS), track.width / (outcome.timeline.duration_s or 1)
        for index, phase in enumerate(outcome.timeline.phases[:200]):
            top, width = (
                track.top + phase.job % rows * track.height / rows,
                max((phase.end_s - phase.start_s) * scale - 2, 1),
            )
            bar = Box(phase.start_s * scale, top, width, track.height / rows - (rows > 1))
            colour = theme.series_colour(phase.job) if jobs > 1 else theme.load[1 + index % 2]
            shapes.append(Rect(bar, min(5, bar.height / 3), theme.tint(colour, 0.36)))
            job_name = job_label(outcome.results[phase.job].job, phase.job)
            words = f"{job_name}: {phase.name}" if jobs > 1 else phase.name
            if bar.height >= 10 and jobs <= rows:
                size = min(12, bar.height * 0.85)
                shapes.append(style.text(style.elided(words, size, width - 16), bar.left + 10, bar.y, size))
        return shapes
