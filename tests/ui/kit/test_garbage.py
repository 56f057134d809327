import gc
import threading
import weakref

from PySide6.QtCore import QAbstractEventDispatcher, QEventLoop, Qt, QTimer

from nvexplorer.ui.kit.garbage import collect_frozen, collect_if_due, collect_only_here


class Knot:
    def __init__(self):
        self.itself = self


def test_a_workers_allocations_leave_garbage_for_the_windows_thread(qapp):
    freed_on, kept = [], []
    gc.collect()
    collect_only_here()
    try:
        weakref.finalize(Knot(), lambda: freed_on.append(threading.current_thread()))
        worker = threading.Thread(target=lambda: kept.extend([] for _ in range(50_000)))
        worker.start()
        worker.join()
        loop = QEventLoop()
        QTimer.singleShot(20, loop.quit)
        loop.exec()
    finally:
        QAbstractEventDispatcher.instance().aboutToBlock.disconnect(collect_if_due)
        qapp.applicationStateChanged.disconnect(collect_frozen)
        gc.unfreeze()
        gc.enable()
    assert freed_on == [threading.main_thread()]


def test_a_flood_of_objects_is_scanned_only_when_the_user_turns_away():
    gc.disable()
    try:
        knot = weakref.ref(Knot())
        flood = [[] for _ in range(150_000)]
        collect_if_due()
        del flood
        collect_frozen(Qt.ApplicationState.ApplicationActive)
        assert knot()
        collect_frozen(Qt.ApplicationState.ApplicationInactive)
        assert not knot()
    finally:
        gc.unfreeze()
        gc.enable()
