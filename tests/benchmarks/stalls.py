"""The longest that the window's event loop stands still for each usual edit of a large cluster.

python -m tests.benchmarks.stalls [NODES [WORD...]]

A stall is the CPU time of the window's thread between two beats of a timer, from the edit until every worker has ended.
With words, only the edits whose names hold one are made.
"""

import os
import sys
import tempfile
import time

MOST_S = 0.25


class Pulse:
    def __init__(self, window):
        from PySide6.QtCore import QTimer

        self.window, self.longest_s, self.last_s = window, 0.0, time.thread_time()
        self.timer = QTimer(interval=10, timeout=self.beat)
        self.timer.start()

    def beat(self):
        now_s = time.thread_time()
        self.longest_s, self.last_s = max(self.longest_s, now_s - self.last_s), now_s

    def longest_stall_s(self, steps):
        """Each step is one turn of the event loop."""
        from PySide6.QtCore import QEventLoop, QTimer

        from nvexplorer.ui.kit.worker import Worker

        def wait(ms):
            loop = QEventLoop()
            QTimer.singleShot(ms, loop.quit)
            loop.exec()

        self.longest_s, self.last_s = 0.0, time.thread_time()
        for step in steps:
            step()
            wait(30)
        quiet = 0
        while quiet < 5:
            wait(100)
            quiet = 0 if any(worker.busy for worker in self.window.findChildren(Worker)) else quiet + 1
        return self.longest_s


def edits_of(window, nodes):
    """Each edit as the steps that a user takes."""
    from PySide6.QtCore import QPoint
    from PySide6.QtTest import QTest

    from nvexplorer.document import edits
    from nvexplorer.ui.canvas.rewiring import rewire
    from nvexplorer.ui.state.workspace import Selection
    from tests.ui.driving import LEFT, NONE, choose, control, point

    canvas, workspace, panel = window.canvas, window.context.workspace, window.palette_panel.cluster
    window.commands.run("make_cluster")

    def remove(name, scope):
        return [
            lambda: canvas.reveal("node1"),
            lambda: QTest.mouseClick(control(panel, scope), LEFT),
            lambda: workspace.select(Selection((name,))),
            lambda: rewire(canvas, "Delete", lambda document: edits.remove(document, [name])),
        ]

    def drag():
        start = point(window, "spine0")
        yield lambda: QTest.mousePress(canvas, LEFT, NONE, start)
        for step in (1, 2, 3):
            yield lambda step=step: QTest.mouseMove(canvas, start - QPoint(0, 8 * step))
        yield lambda: QTest.mouseRelease(canvas, LEFT, NONE, start - QPoint(0, 24))

    def fail_link():
        last = len(workspace.document.topology.links) - 1
        yield lambda: workspace.select(Selection(links=frozenset([last])))
        yield lambda: workspace.edit("Fail link", lambda document: edits.fail(document, links=[last]))

    return {
        "Change the count": [lambda: control(panel, "Nodes").setValue(nodes)],
        "Change the oversubscription": [lambda: choose(control(panel, "Oversubscription"), "2:1")],
        "Change the network": [lambda: choose(control(panel, "Network"), "Three-tier")],
        "Fail a link": fail_link(),
        "Undo": [workspace.undo],
        "Redo": [workspace.redo],
        "Rename a GPU": [lambda: workspace.edit("Rename", lambda document: edits.rename(document, "gpu0", "First"))],
        "Rename a node": [lambda: workspace.edit("Rename", lambda document: edits.rename(document, "node1", "Next"))],
        "Drag a switch": drag(),
        "Edit one node": remove("nic9", "This node"),
        "Edit all nodes": remove("nic10", "All nodes"),
        "Keep the recovery copy": [window.files.keep],
    }


def main(nodes=2048, *words):
    os.environ["QT_QPA_PLATFORM"] = "offscreen"
    import gc

    from PySide6.QtCore import QSettings, QStandardPaths
    from PySide6.QtWidgets import QApplication

    from nvexplorer.document import edits
    from nvexplorer.document.files.systems import load_system
    from nvexplorer.ui.app import SWITCH_INTERVAL_S
    from nvexplorer.ui.kit.garbage import collect_only_here
    from nvexplorer.ui.window import Window

    application = QApplication([])
    QStandardPaths.setTestModeEnabled(True)
    sys.setswitchinterval(SWITCH_INTERVAL_S)
    collect_only_here()
    stalls_s = []
    with tempfile.TemporaryDirectory() as folder:
        QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, folder)
        window = Window(edits.make_cluster(load_system("dgx-h100"), 8))
        gc.freeze()
        window.context.clock.play(False)
        window.show()
        pulse, workspace = Pulse(window), window.context.workspace
        pulse.longest_stall_s([])
        for number, (name, steps) in enumerate(edits_of(window, int(nodes)).items()):
            if number and words and not any(word in name for word in words):
                continue
            before, start_s = workspace.document, time.process_time()
            stalls_s.append(pulse.longest_stall_s(steps))
            assert workspace.document is not before or name.startswith("Keep"), f"{name} changed nothing"
            print(f"{name}: {stalls_s[-1]:.2f} s, of {time.process_time() - start_s:.1f} s in all threads", flush=True)
        workspace.history.mark_saved()
        window.close()
    application.quit()
    return max(stalls_s) <= MOST_S


if __name__ == "__main__":
    sys.exit(not main(*sys.argv[1:]))
