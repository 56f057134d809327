"""The playhead. It ticks only while playing, so a paused window costs nothing."""

import time

from PySide6.QtCore import QObject, Qt, QTimer, Signal

from nvexplorer.drawing.diagram.playback import LOOP_S

_FRAME_MS = 16
_LONGEST_STEP_S = 0.1  # after a stall, carry on rather than jump


class Clock(QObject):
    """`share` is how far the run has come, from 0 to 1. It loops."""

    ticked = Signal()
    changed = Signal()  # playing, speed or duration

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.share, self.speed, self.duration_s = 0.0, 1.0, 0.0
        self.loop_s, self.rest_s = LOOP_S, 0.0
        self.playing = True
        self._rested_s = 0.0
        self._until: float | None = None
        self._holders: set[object] = set()
        self._last_s = 0.0
        self._timer = QTimer(self, interval=_FRAME_MS, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._advance)

    @property
    def time_s(self) -> float:
        return self.share * self.duration_s

    @property
    def is_ticking(self) -> bool:
        return self._timer.isActive()

    def play(self, playing: bool = True, until: float | None = None) -> None:
        """With `until`, it pauses at that share."""
        self.playing, self._until = playing, until
        self._settle()

    def hold(self, owner: object, held: bool) -> None:
        """Stand still without pausing, as while scrubbed or out of sight, until every owner has let go."""
        if held:
            self._holders.add(owner)
        else:
            self._holders.discard(owner)
        self._settle()

    def set_speed(self, speed: float) -> None:
        self.speed = speed
        self._settle()

    def set_duration(self, duration_s: float) -> None:
        self.duration_s = duration_s
        self._settle()

    def set_pace(self, loop_s: float, rest_s: float) -> None:
        """How long a run takes to watch at normal speed, and how long its end stays up."""
        if (loop_s, rest_s) != (self.loop_s, self.rest_s):
            self.loop_s, self.rest_s = loop_s, rest_s
            self._settle()

    def seek(self, share: float) -> None:
        self.share = min(max(share, 0.0), 1 - 1e-9)
        self.ticked.emit()

    def _settle(self) -> None:
        if not (self.playing and self.duration_s) or self._holders:
            self._timer.stop()
        elif not self._timer.isActive():
            self._last_s = time.monotonic()
            self._timer.start()
        self.changed.emit()

    def _advance(self) -> None:
        before_s, self._last_s = self._last_s, time.monotonic()
        passed_s = min(self._last_s - before_s, _LONGEST_STEP_S) * self.speed
        share = self.share + passed_s / self.loop_s
        if (until := self._until) is not None and share >= until:
            self.play(False)
            return self.seek(until)
        self._rested_s = self._rested_s + passed_s if share >= 1 else 0.0
        return self.seek(share if self._rested_s < self.rest_s else share % 1)
