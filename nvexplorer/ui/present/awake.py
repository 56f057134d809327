"""Keeps the display awake during a talk."""

from contextlib import suppress
from threading import Event, Thread


class Awake:
    """From now until `release`. It asks on a thread of its own, since the system may be slow to answer."""

    def __init__(self) -> None:
        self._over = Event()
        Thread(target=self._hold, name="awake", daemon=True).start()

    def release(self) -> None:
        self._over.set()

    def _hold(self) -> None:
        with suppress(Exception):  # a talk goes on without it, whatever the system's objection
            from wakepy import keep

            with keep.presenting(on_fail="pass"):
                self._over.wait()
