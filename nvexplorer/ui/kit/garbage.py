"""Collects Python's cyclic garbage on the window's thread only.

Left to itself, the collector runs on whichever thread happens to allocate, and a Qt object that a worker destroys
crashes the program. Collecting when the event loop is about to sleep needs no timer, so a paused window stays idle.

A pass over a large cluster would stop the window for most of a second. So many objects are frozen, which exempts them
from later passes. They are still freed when nothing refers to them, and their cycles when the user turns to another
program.
"""

import ctypes
import gc
import sys
import time

from PySide6.QtCore import QAbstractEventDispatcher, Qt
from PySide6.QtGui import QGuiApplication

# A full collection follows this many middle ones. Python's 10 is too late:
# a discarded pod is few objects, but holds large arrays.
_FULL_AFTER = 2
_LONGEST_PASS_S = 0.04
_MOST_YOUNG = 100_000  # more than a pass of that length can scan


def collect_only_here() -> None:
    gc.disable()
    QAbstractEventDispatcher.instance().aboutToBlock.connect(collect_if_due)
    if isinstance(application := QGuiApplication.instance(), QGuiApplication):
        application.applicationStateChanged.connect(collect_frozen)


def collect_if_due() -> None:
    (young, middle, old), (young_limit, middle_limit, _) = gc.get_count(), gc.get_threshold()
    if young > _MOST_YOUNG:
        gc.freeze()
    elif young > young_limit:
        _collect(2 if old >= _FULL_AFTER else 1 if middle > middle_limit else 0)


def collect_frozen(state: Qt.ApplicationState) -> None:
    if state is not Qt.ApplicationState.ApplicationActive:
        gc.unfreeze()
        _collect(2)


def _collect(generation: int) -> None:
    start_s = time.thread_time()
    gc.collect(generation)
    if time.thread_time() - start_s > _LONGEST_PASS_S:
        gc.freeze()
    # glibc keeps what each worker's thread has freed, unless it is told to give it back.
    if generation == 2 and sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)
