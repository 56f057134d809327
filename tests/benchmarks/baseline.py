"""The frame to beat, and a way to time one: an NVL72 drawn as one dashed QGraphicsPathItem a link."""

import os
import statistics
import time

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")

from PySide6.QtCore import QCoreApplication, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPainterPath, QPen
from PySide6.QtWidgets import QApplication, QGraphicsScene

from nvexplorer.document.files.systems import load_system
from nvexplorer.drawing.graphics.geometry import Box, Camera
from nvexplorer.drawing.layout.scene import Scene

FRAME = Box(0, 0, 1920, 1080)

application = QApplication.instance() or QApplication([])


def frame_times_ms(step, frames=120, clock=time.perf_counter):
    """The wall time of each `step(frame)`, with the events that it causes, while background work goes on."""
    times_ms = []
    for frame in range(frames):
        start_s = clock()
        step(frame)
        QCoreApplication.processEvents()
        times_ms.append((clock() - start_s) * 1e3)
    return times_ms


def frame_ms(step, frames=120):
    """The mean, so that a rare long frame counts."""
    return statistics.fmean(frame_times_ms(step, frames))


def baseline_ms(frames=5, clock=time.perf_counter):
    """The product's own 1,296 curves, with a 2 px pen whose dashes move."""
    scene = Scene.of(load_system("gb200-nvl72"))
    items = QGraphicsScene(*FRAME)
    for x, y, *controls in (
        Camera.fitting(scene.bounds, FRAME).points(scene.level.curves.cubics).reshape(-1, 8).tolist()
    ):
        path = QPainterPath()
        path.moveTo(x, y)
        path.cubicTo(*controls)
        items.addPath(path)
    image = QImage(int(FRAME.width), int(FRAME.height), QImage.Format.Format_RGB32)
    pen = QPen(QColor("#26c6be"), 2, Qt.PenStyle.DashLine)

    def step(frame):
        pen.setDashOffset(frame)
        for item in items.items():
            item.setPen(pen)
        image.fill(0)
        with QPainter(image) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            items.render(painter)

    return statistics.fmean(frame_times_ms(step, frames, clock))
