"""What an element of a slide can show. Text is a plain `str`, in the notation of `markup.py`."""

from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Annotated

from msgspec import Meta

from nvexplorer.document.chart_choice import ChartChoice
from nvexplorer.document.images import StoredImage
from nvexplorer.document.look import Look
from nvexplorer.document.model import Document, Label
from nvexplorer.document.planning.choice import PlanChart, PlanChoice
from nvexplorer.engine.traffic import Algorithm, Traffic
from nvexplorer.hardware.parts import Record

MAX_PLOT_ROWS, MAX_PLOT_SERIES = 24, 6
MAX_PLOT_VALUE = 1e24

_Name = Annotated[str, Meta(max_length=200)]
Cell = _Name | Annotated[float, Meta(ge=-MAX_PLOT_VALUE, le=MAX_PLOT_VALUE)] | None
_Row = Annotated[tuple[Cell, ...], Meta(min_length=2, max_length=1 + MAX_PLOT_SERIES)]


@dataclass(frozen=True)
class Live:
    """A diagram of `machine`, or a `chart` about it, its race against `rivals`, or `algorithms` side by side.

    With a `plan`, it is a picture of that plan on `machine`, and `rivals` race its step.
    It holds its own machine and traffic, so later edits to the open machine leave it alone.
    Any slide of the talk can quote its figures by its `name`. A `label` stands over it.
    """

    machine: Document
    look: Look = field(default_factory=Look)
    chart: ChartChoice | None = None
    rivals: tuple[Document, ...] = ()
    algorithms: tuple[Algorithm, ...] = ()
    plan: PlanChoice | None = None
    name: str = ""
    label: str = ""

    @property
    def machines(self) -> tuple[Document, ...]:
        return self.machine, *self.rivals

    @property
    def is_diagram(self) -> bool:
        return self.chart is None and self.plan is None and not self.rivals and not self.algorithms

    @property
    def is_chart(self) -> bool:
        return self.plan.chart is not PlanChart.STEP if self.plan else self.chart is not None


class PlotKind(StrEnum):
    BARS = "bars"
    LINES = "lines"


class Plot(Record, frozen=True):
    """A chart of the user's own. A row is a label, then a value for each of the `series`: a number or a blank."""

    rows: Annotated[tuple[_Row, ...], Meta(min_length=1, max_length=MAX_PLOT_ROWS)]
    series: Annotated[tuple[_Name, ...], Meta(max_length=MAX_PLOT_SERIES)] = ()
    kind: PlotKind = PlotKind.BARS
    unit: Annotated[str, Meta(max_length=40)] = ""


class BigFigure(Record, frozen=True):
    value: Label
    label: Label = ""


@dataclass(frozen=True)
class Photo:
    """Any image. `description` is for those who cannot see it."""

    image: StoredImage
    description: str = ""


Content = str | BigFigure | Live | Plot | Photo


def snapshot(document: Document, traffic: Traffic | None = None) -> Document:
    """Only the machine, and one traffic: by default the active one."""
    return replace(
        document, scenarios=(traffic or document.traffic,), active_scenario=0, slides=(), variants=(), brand=None
    )
