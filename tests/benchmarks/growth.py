"""CPU time and memory to make a cluster, simulate an all-reduce and paint its first picture. Not on Windows.

python -m tests.benchmarks.growth [FOLDER]

With the folder of another checkout, it compares 16,384 GPUs here on each network with 4,096 there,
by that checkout's own script.
"""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

from tests.benchmarks.bench_engine import peak_mb

HERE = Path(__file__).parents[2]
MOST_TIME, MOST_MEMORY = 2, 4  # as multiples of the other checkout's
NETWORKS = ("rail", "tor", "rail-only", "three-tier", "dragonfly")


def open_and_play(system_id, nodes, network="rail"):
    from nvexplorer.document import edits
    from nvexplorer.document.files.systems import load_system
    from nvexplorer.drawing.diagram.playback import Playback
    from nvexplorer.drawing.graphics.geometry import Box
    from nvexplorer.drawing.layout.scene import Scene
    from nvexplorer.drawing.page.page import SLIDE, Panel
    from nvexplorer.engine.simulate import simulate
    from nvexplorer.painting.fonts import style_for
    from nvexplorer.painting.painter import painted

    def show(document):
        playback = Playback(simulate(document.topology, document.traffic))
        painted([Panel(Scene.of(document), Box(0, 0, *SLIDE), playback).shapes(style_for("dark"), 0)], *SLIDE)
        return len(document.topology.gpus)

    show(load_system("dgx1-p100"))  # so that imports are not counted
    before_mb, start_s = peak_mb(), time.process_time()
    gpus = show(edits.make_cluster(load_system(system_id), nodes, network=network))
    return gpus, time.process_time() - start_s, peak_mb() - before_mb


def measure(checkout, *arguments):
    """In a new process, which prints a line of the report."""
    code = f"from tests.benchmarks.growth import open_and_play; print(list(open_and_play{arguments!r}))"
    environment = os.environ | {"PYTHONPATH": str(checkout), "PYTHONDONTWRITEBYTECODE": "1"}
    output = subprocess.check_output([sys.executable, "-c", code], cwd=checkout, env=environment)
    gpus, time_s, added_mb = json.loads(output)
    each = f"{time_s / gpus * 1e3:.2f} ms and {added_mb / gpus * 1e3:.0f} kB a GPU"
    print(*arguments, f"({gpus:,} GPUs): {time_s:.2f} s, {added_mb:.0f} MB; {each}", flush=True)
    return time_s, added_mb


def compare(other):
    """The two take turns, so that a change in the machine's load meets both."""
    is_within = True
    for network in NETWORKS:
        turns = [(measure(other, "dgx-h100", 512), measure(HERE, "dgx-h100", 2048, network)) for _ in range(4)]
        (their_s, their_mb), (time_s, added_mb) = map(min, zip(*turns, strict=True))
        print(f"  {time_s / their_s:.2f} times the time and {added_mb / their_mb:.2f} times the memory")
        is_within &= time_s <= MOST_TIME * their_s and added_mb <= MOST_MEMORY * their_mb
    return is_within


def main():
    if sys.argv[1:]:
        sys.exit(not compare(Path(sys.argv[1]).resolve()))
    for system_id, node_counts in (("dgx-h100", (9, 90, 512, 2048)), ("gb200-nvl72", (1, 10, 57))):
        for nodes in node_counts:
            measure(HERE, system_id, nodes)


if __name__ == "__main__":
    main()
