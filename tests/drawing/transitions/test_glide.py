"""The frames between two diagrams."""

import numpy as np
import pytest

from nvexplorer.api import Algorithm, Job, Traffic, simulate
from nvexplorer.document.files.systems import load_system
from nvexplorer.document.look import Look
from nvexplorer.document.model import View
from nvexplorer.drawing.graphics.geometry import Camera
from nvexplorer.drawing.page.picture import make_picture
from nvexplorer.drawing.transitions.glide import Glide
from nvexplorer.drawing.transitions.layers import End
from nvexplorer.painting.fonts import style_for


def diagram(view, system="dgx1-v100"):
    document = load_system(system)
    outcome = simulate(document.topology, Traffic(jobs=(Job(algorithm=Algorithm.RING),)))
    picture = make_picture(Look(view), document, outcome)
    return picture.panel.diagram(style_for("dark"), picture.time_s), outcome.results[0].rings[0]


@pytest.mark.parametrize("view", [View.FABRIC, View.CUBE])
def test_a_ring_stays_whole_and_its_gpus_apart_while_it_folds_on_to_the_mesh(view):
    (circle, ring), (mesh, _) = diagram(View.LOGICAL), diagram(view)
    glide = Glide(End(circle), End(mesh))
    for share in np.linspace(0, 1, 11):
        boxes = glide.boxes(share)
        edges = [shape.points for shape in glide.wires(share)][-8:]
        ends = {tuple(next(gpu for gpu in ring if boxes[gpu].holds(*points[at])) for at in (0, -1)) for points in edges}
        assert ends == set(zip(ring, (*ring[1:], ring[0]), strict=True))
        cores = [box.grown(-0.15 * box.height) for box in boxes.values()]
        assert not any(one.overlaps(other) for index, one in enumerate(cores) for other in cores[:index])
    wires = mesh.strokes[0].samples.reshape(-1, 2)
    assert max(np.hypot(*(wires - points[len(points) // 2]).T).min() for points in edges) < 25


def test_it_starts_on_the_old_boxes_and_ends_on_the_new():
    (old, _), (new, _) = diagram(View.FABRIC), diagram(View.FABRIC, "dgx2")
    glide = Glide(End(old, shift=Camera(1, 30, 0)), End(new))
    assert glide.boxes(0)["gpu3"] == pytest.approx(Camera(1, 30, 0).box(old.boxes[0]["gpu3"]))
    assert glide.boxes(1)["gpu3"] == pytest.approx(new.boxes[0]["gpu3"])
    assert "gpu12" not in glide.boxes(0.5)
