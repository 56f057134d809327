"""The time from starting Python to the first frame with traffic, against a bare PySide6 and pyqtgraph window.

python -m tests.benchmarks.start_up
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time

RUNS = 9
BARE = """
import os
import pyqtgraph
from PySide6.QtWidgets import QApplication

class Plot(pyqtgraph.PlotWidget):
    def paintEvent(self, event):
        super().paintEvent(event)
        os._exit(0)

application = QApplication([])
plot = Plot()
plot.show()
application.exec()
"""
# The renderer is patched only when the product imports it, so that modules load in the order of a real start.
PRODUCT = """
import os
import sys
from types import SimpleNamespace
from nvexplorer.cli import main

def find_spec(name, *_):
    if name == "nvexplorer.ui.window":
        from nvexplorer.painting.renderer import RasterDiagram

        paint = RasterDiagram.paint_above_links

        def paint_and_exit(self, painter, moving, *rest):
            paint(self, painter, moving, *rest)
            if moving.dots:
                os._exit(0)

        RasterDiagram.paint_above_links = paint_and_exit

sys.meta_path.insert(0, SimpleNamespace(find_spec=find_spec))
main([])
"""


def seconds(script, environment):
    start_s = time.perf_counter()
    subprocess.run([sys.executable, "-c", script], env=environment, check=True, capture_output=True, timeout=60)
    return time.perf_counter() - start_s


def main():
    with tempfile.TemporaryDirectory() as home:
        environment = os.environ | {"XDG_CONFIG_HOME": home, "XDG_DATA_HOME": home}
        pairs = [(seconds(BARE, environment), seconds(PRODUCT, environment)) for _ in range(RUNS)]
    bare_s, product_s = map(statistics.median, zip(*pairs, strict=True))
    print(f"bare {bare_s:.2f} s, nvexplorer {product_s:.2f} s: {product_s / bare_s:.2f} times, medians of {RUNS}")


if __name__ == "__main__":
    main()
