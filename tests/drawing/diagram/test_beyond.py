"""The edges of a picture of a region."""

from itertools import combinations

import numpy as np
import pytest

from nvexplorer.document.files.systems import load_system
from nvexplorer.document.look import Look
from nvexplorer.drawing.graphics.geometry import Box, Camera
from nvexplorer.drawing.page.magnified import magnified
from nvexplorer.drawing.page.page import Page
from nvexplorer.drawing.page.picture import make_picture
from nvexplorer.painting.fonts import style_for

FRAME = Box(0, 0, 1920, 1080)


def page(system, **look):
    return Page(1920, 1080, style_for("dark"), (), make_picture(Look(**look), load_system(system), None).panels(FRAME))


def tags(diagram):
    return [(tag.shapes[1].text, box) for box, tag in diagram.tags.items()]


@pytest.mark.parametrize(
    ("system", "counts"),
    [
        ("dgx-h100", {"to NVSwitch 0": 4, "to NVSwitch 1": 5, "to NVSwitch 2": 5, "to NVSwitch 3": 4}),
        ("gb200-nvl72", {"to 18 × NVSwitch": 18}),
    ],
)
def test_every_link_of_a_close_up_ends_on_its_tag(system, counts):
    diagram = page(system, zoomed_to=("gpu0",)).panels[0].diagram(style_for("dark"), 0.0)
    ends = np.concatenate([strokes.cubics[:, ::3].reshape(-1, 2) for strokes in diagram.strokes])
    assert {text: box.grown(1).covered(ends).sum() for text, box in tags(diagram)} == counts
    assert Box.around(box for _, box in tags(diagram)).x == pytest.approx(FRAME.x, abs=15)


def test_the_tags_of_two_levels_of_a_pod_do_not_overlap():
    pod = page("h100-superpod")  # here the edge cuts both the nodes' uplinks and their own wiring
    found = tags(magnified(pod, Camera().zoomed(3.2, 700, 944)).panels[0].diagram(pod.style, 0.0))
    assert len(found) > 1 and not any(a.overlaps(b) for (_, a), (_, b) in combinations(found, 2))
