"""Small things to export."""

from dataclasses import replace
from functools import cache
from importlib.resources import files

from nvexplorer.document.files.systems import load_system
from nvexplorer.document.look import Look
from nvexplorer.document.slides import Live, Slide, snapshot
from nvexplorer.drawing.diagram.playback import Playback
from nvexplorer.drawing.layout.scene import Scene
from nvexplorer.drawing.page.heading import body
from nvexplorer.drawing.page.page import SLIDE, Panel
from nvexplorer.drawing.page.picture import Picture
from nvexplorer.engine.simulate import simulate
from nvexplorer.engine.traffic import Collective, Job, Traffic
from nvexplorer.export.subjects import DiagramSubject, SlideSubject

NOTES = "Pause here & ask <why>."
INTER = str(files("fontpkg_inter") / "files" / "Inter[opsz,wght].ttf")


def subject_of(document):
    playback = Playback(simulate(document.topology, document.traffic))
    return DiagramSubject(Picture(Panel(Scene.of(document), body(SLIDE), playback)))


@cache
def diagram(system="dgx1-p100"):
    return subject_of(load_system(system))


@cache
def talk():
    mesh, quad = snapshot(load_system("dgx1-p100")), snapshot(load_system("hgx-a100-4"))
    slides = (
        Slide.of(Live(mesh, Look(highlighted_devices=("gpu0",))), title="First: a mesh", notes=NOTES),
        Slide.of(Live(quad, Look(step=1)), title="Second: steps", notes="Count them."),
        Slide.of(Live(mesh, rivals=(quad,)), title="Third: a race"),
    )
    return replace(mesh, slides=slides)


def slides():
    return [SlideSubject(talk(), index) for index in range(len(talk().slides))]


def contention():
    """Two copies on links of their own; the second moves a quarter as much, and so ends early."""
    jobs = tuple(
        Job(Collective.COPY, size, ranks=pair)
        for size, pair in ((4 * 2**28, ("gpu0", "gpu4")), (2**28, ("gpu2", "gpu6")))
    )
    return subject_of(replace(load_system("dgx1-p100"), scenarios=(Traffic(jobs=jobs, ideal=True),)))
