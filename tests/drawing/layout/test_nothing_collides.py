"""Every system, in every view, level of detail and theme, as a 1080p slide and as a paper's column."""

from dataclasses import replace

import numpy as np
import pytest

from nvexplorer.document import edits
from nvexplorer.document.files.systems import load_system, systems
from nvexplorer.document.look import Detail, Layer, Look
from nvexplorer.document.model import View
from nvexplorer.drawing.graphics.geometry import Box, line
from nvexplorer.drawing.graphics.shapes import Curves, Named, Rect
from nvexplorer.drawing.graphics.style import LABEL_PX
from nvexplorer.drawing.graphics.theme import themes
from nvexplorer.drawing.layout.compose import views_of
from nvexplorer.drawing.layout.layers import default_layers
from nvexplorer.drawing.layout.scene import Scene
from nvexplorer.drawing.page.heading import Heading
from nvexplorer.drawing.page.page import SLIDE, Panel
from nvexplorer.drawing.page.picture import make_picture
from nvexplorer.drawing.page.poster import poster
from nvexplorer.engine.simulate import simulate
from nvexplorer.hardware.faults import apply_failure
from nvexplorer.painting.fonts import style_for
from tests.drawing.inspection import label_faults, link_faults

FRAME = Box(0, 0, *SLIDE)
COLUMN = (713.0, 535.0)  # 3.3 inches at 6 points


def faults_of(document, outcome, theme="dark", size=SLIDE, **look):
    page = poster(make_picture(Look(**look), document, outcome), style_for(theme), size, Heading.of(document))
    diagram = page.panels[0].diagram(page.style, page.time_s)
    faults = label_faults([*diagram.shapes(), *page.fixed], Box(0, 0, *size), page.style.theme.background, LABEL_PX)
    return [f"{theme} {size} {look}: {fault}" for fault in faults + link_faults(diagram)]


@pytest.mark.parametrize("system", [system.id for system in systems()])
def test_every_view_and_level_of_detail(system):
    document = load_system(system)
    outcome = simulate(document.topology, document.traffic)
    faults = faults_of(document, outcome, "print", COLUMN)
    for view in (*views_of(document.topology), View.LOGICAL):
        faults += faults_of(document, outcome, "light", view=view)
        if view not in (View.PHYSICAL, View.LOGICAL):  # these have one level of detail
            faults += faults_of(document, outcome, view=view, detail=Detail.SIMPLE)
    for detail in Detail if default_layers(document.topology) != frozenset(Layer) else ():
        faults += faults_of(document, None, detail=detail, shown_layers=tuple(Layer))
    assert faults == []


@pytest.mark.parametrize(
    ("system", "nodes"),
    [
        *(("dgx-h100", nodes) for nodes in range(2, 21)),
        ("dgx1-v100", 3),
        ("dgx-a100", 29),
        ("pcie4-8", 100),
        ("dgx-spark", 2),
        ("dgx-spark", 4),
        ("gb300-nvl72", 2),
        ("rtx3090-pair", 9),
    ],
)
def test_clusters(system, nodes):
    document = edits.make_cluster(load_system(system), nodes)
    assert [fault for detail in Detail for fault in faults_of(document, None, detail=detail)] == []


@pytest.mark.parametrize("system", ["h100-superpod", "gb200-superpod", "h100-nvlink-pod", "dgx-gh200"])
@pytest.mark.parametrize("detail", Detail)
def test_an_opened_node(system, detail):
    scene = Scene.of(load_system(system), frozenset(Layer), detail=detail)
    diagram = Panel(scene, FRAME, subject=scene.locate("node5").grown(4)).diagram(style_for("dark"), 0)
    assert any(name.startswith(("gpu", "tray")) for boxes in diagram.boxes for name in boxes)
    assert link_faults(diagram) == []


@pytest.mark.parametrize("theme", themes())
@pytest.mark.parametrize("detail", Detail)
def test_faults_are_badged_without_collisions(theme, detail):
    document = load_system("dgx-h100")
    for fault in ("gpu3:nvswitch3:2", "gpu4:nvswitch0:50%", "gpu6"):
        document = replace(document, topology=apply_failure(document.topology, fault))
    assert faults_of(document, None, theme, view=View.FABRIC, detail=detail) == []


def test_the_inspection_sees_each_fault():
    style = style_for("dark")
    shapes = [
        Named("links", [Curves(line((1000, 0), (1000, 300))[None], style.theme.dim, 2)]),
        style.text("one", 100, 100, 20),
        style.text("two", 110, 100, 20),
        style.text("tiny", 300, 100, 9),
        style.text("edge", 1900, 100, 20),
        style.text("faint", 500, 100, 20, style.theme.edge),
        Rect(Box(700, 80, 40, 40), fill=style.theme.panel),
        style.text("much too long", 660, 100, 20),
        Named("labels", [style.text("across", 980, 100, 20), style.text("beside", 1010, 200, 20)]),
    ]
    assert sorted(label_faults(shapes, FRAME, style.theme.background)) == [
        "'across' hides wiring",
        "'edge' is clipped",
        "'faint' is faint",
        "'much too long' spills out of its box",
        "'one' overlaps 'two'",
        "'tiny' is too small",
    ]
    rack = load_system("gb200-nvl72")
    in_the_way = edits.move(rack, View.FABRIC, {"nvswitch3": (0, -170)})
    diagram = Panel(Scene.of(in_the_way), FRAME).diagram(style, 0)
    assert any("runs through nvswitch3" in fault for fault in link_faults(diagram))
    diagram = Panel(Scene.of(load_system("dgx1-p100")), FRAME).diagram(style, 0)
    diagram.strokes[0].cubics[0, 0] = np.mean(diagram.strokes[0].cubics[0], axis=0)
    assert link_faults(diagram) == ["gpu0 to gpu1 ends in mid-air"]
