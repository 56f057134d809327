"""The slides of a talk. Each holds its own machine and traffic, so later edits to the open machine leave it alone."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from nvexplorer.document.chart_choice import ChartChoice
from nvexplorer.document.look import Look
from nvexplorer.document.model import Document, Variant
from nvexplorer.document.planning.choice import PlanChoice
from nvexplorer.engine.traffic import Algorithm, Traffic
from nvexplorer.hardware.topology import MAX_LINKS
from nvexplorer.support.errors import InputError

MAX_SLIDES = 200
MAX_RIVALS = 3


@dataclass(frozen=True)
class Slide:
    """A diagram of `machine`, or a `chart` about it, its race against `rivals`, or `algorithms` side by side.

    With a `plan`, it is a picture of that plan on `machine`, and `rivals` race its step.
    Words left empty are made from the machine. `stop` is the slide's label on the strip along the bottom.
    """

    machine: Document
    look: Look = field(default_factory=Look)
    chart: ChartChoice | None = None
    rivals: tuple[Document, ...] = ()
    title: str = ""
    caption: str = ""
    eyebrow: str = ""
    notes: str = ""
    stop: str = ""
    algorithms: tuple[Algorithm, ...] = ()
    plan: PlanChoice | None = None

    @property
    def machines(self) -> tuple[Document, ...]:
        return self.machine, *self.rivals

    @property
    def is_diagram(self) -> bool:
        return self.chart is None and self.plan is None and not self.rivals and not self.algorithms


def snapshot(document: Document, traffic: Traffic | None = None) -> Document:
    """Only the machine, and one traffic: by default the active one."""
    return replace(
        document, scenarios=(traffic or document.traffic,), active_scenario=0, slides=(), variants=(), brand=None
    )


def check_talk(slides: Sequence[Slide], variants: Sequence[Variant] = ()) -> None:
    """Refuse a talk that would make a file too big to open."""
    if len(slides) > MAX_SLIDES:
        raise InputError(f"A talk holds at most {MAX_SLIDES} slides.")
    if any(len(slide.rivals) > MAX_RIVALS for slide in slides):
        raise InputError(f"A race holds at most {MAX_RIVALS + 1} machines.")
    if any(len(slide.algorithms) > MAX_RIVALS + 1 for slide in slides):
        raise InputError(f"At most {MAX_RIVALS + 1} algorithms can stand side by side.")
    kept = [*variants, *(variant for slide in slides for variant in slide.machine.variants)]
    check_machines([*(machine for slide in slides for machine in slide.machines), *(each.machine for each in kept)])


def check_machines(machines: Sequence[Document]) -> None:
    different: dict[object, Document] = {}
    for machine in machines:
        different[machine.topology, machine.title, machine.view, str(machine.positions)] = machine
    if sum(len(each.topology.links) + len(each.topology.devices) for each in different.values()) > MAX_LINKS:
        raise InputError(
            f"The machines of slides and variants can have {MAX_LINKS:,} devices and links in all. Remove a large one."
        )
