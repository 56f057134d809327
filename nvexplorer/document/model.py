"""Everything that a user makes and saves."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import msgspec
from msgspec import Meta

from nvexplorer.document.brand import Brand
from nvexplorer.document.measurements import Measurements
from nvexplorer.document.survey import Assumption, Survey
from nvexplorer.engine.traffic import Traffic
from nvexplorer.hardware.parts import Record
from nvexplorer.hardware.topology import Topology

if TYPE_CHECKING:
    from nvexplorer.document.design import Design
    from nvexplorer.document.slides import Slide  # a slide holds a document in turn

MAX_COORDINATE = 1e7
MAX_LABEL_CHARACTERS = 1_000
MAX_NOTE_CHARACTERS = 100_000
MAX_QUOTE = 1e12
MAX_VARIANTS = 12
NOTE_SIZE = (280.0, 84.0)  # of a new note

Label = Annotated[str, Meta(max_length=MAX_LABEL_CHARACTERS)]
Coordinate = Annotated[float, Meta(ge=-MAX_COORDINATE, le=MAX_COORDINATE)]
Position = tuple[Coordinate, Coordinate]


class Status(StrEnum):
    SHIPPED = "shipped"
    ANNOUNCED = "announced"
    NEVER_SHIPPED = "never shipped"
    WHAT_IF = "what-if"


class View(StrEnum):
    FABRIC = "fabric"  # GPUs around whatever joins them
    BLOCK = "block"  # one row of GPUs under their PCIe trees
    PHYSICAL = "physical"  # the machine as an object, in depth
    CUBE = "cube"  # a cube-mesh as a cube
    LOGICAL = "logical"  # the GPUs as the traffic's algorithm sees them


class About(Record, frozen=True):
    """A system's description. `assumptions` lists the guesses made where nothing is published."""

    year: int | None = None
    family: str = ""
    headline: str = ""
    status: Status = Status.SHIPPED
    assumptions: tuple[str, ...] = ()
    sources: tuple[str, ...] = ()


class AnnotationKind(StrEnum):
    NOTE = "note"
    ARROW = "arrow"
    HIGHLIGHT = "highlight"
    CALLOUT = "callout"


class Pin(Record, frozen=True):
    """What an annotation points at: some devices or groups or, with `to`, the links from those to some others."""

    on: Annotated[tuple[str, ...], Meta(min_length=1)]
    to: tuple[str, ...] = ()

    @property
    def names(self) -> tuple[str, ...]:
        return self.on + self.to

    def links(self, topology: Topology) -> list[int]:
        near, far = ({device for name in end for device in topology.devices_in(name)} for end in (self.on, self.to))
        return sorted({i for end in near for i in topology.links_at[end] if topology.links[i].other_end(end) in far})

    def renamed(self, ids: Mapping[str, str]) -> "Pin | None":
        """Without what `ids` leaves out. None if that is all of one end."""
        on, to = (tuple(ids[name] for name in end if name in ids) for end in (self.on, self.to))
        return Pin(on, to) if on and bool(to) == bool(self.to) else None


class Annotation(Record, frozen=True):
    """An arrow runs from `start` to `end`; for a note or a highlight they are opposite corners.

    A callout has a `pin`. An arrow may have one for its tip, and a `tail` for its start; a free end then only says
    how far it lies from the other. What is pinned has no `view`, and shows in all of them.
    A callout finds its own place, but for the views in which `offsets` has its centre, from that of what it points at.
    `colour` is `#rrggbb`, or empty for the theme's colour.
    """

    id: str
    kind: AnnotationKind
    view: View | None = None
    start: Position = (0.0, 0.0)
    end: Position = (0.0, 0.0)
    text: Annotated[str, Meta(max_length=MAX_NOTE_CHARACTERS)] = ""
    colour: Annotated[str, Meta(pattern="^(#[0-9a-fA-F]{6})?$", max_length=7)] = ""
    pin: Pin | None = None
    tail: Pin | None = None
    offsets: dict[View, Position] = msgspec.field(default_factory=dict)

    @property
    def pins(self) -> list[Pin]:
        return [pin for pin in (self.pin, self.tail) if pin]


class Quote(Record, frozen=True):
    """What the user has typed for one item of the bill of materials."""

    price: Annotated[float, Meta(ge=0, le=MAX_QUOTE)] | None = None
    watts: Annotated[float, Meta(ge=0, le=MAX_QUOTE)] | None = None


@dataclass(frozen=True)
class Variant:
    """Another design, kept to compare with. It has no slides, variants or traffic of its own."""

    name: str
    machine: "Document"


def bend_key(a: str, b: str) -> str:
    return " ".join(sorted((a, b)))


@dataclass(frozen=True)
class Document:
    """A machine with its traffic, its drawing and its slides.

    Positions lie outside the topology, so that moving a device never runs the engine.
    `positions` holds, for each view, the centres of the devices and groups that the user has moved.
    `parked` names the devices that came in a batch and have not been moved since; wiring may rearrange them.
    `bends` has, by `bend_key`, how far a link's middle lies from the point halfway between its devices.
    `view` is None until the user chooses one; the wiring then decides.
    `colours` gives devices and groups a custom `#rrggbb`; `collapsed` names the groups drawn as one box.
    An imported machine has a `survey`, and `assumptions` that the user can change.
    A cluster has a `design`; wherever `topology` differs from it, the user has made an exception.
    `quotes` is keyed by a part's id, or by `link:` and a link type's. The `variants` share them.
    """

    title: str = "Untitled"
    topology: Topology = field(default_factory=lambda: Topology({}, {}))
    about: About = field(default_factory=About)
    scenarios: tuple[Traffic, ...] = (Traffic(),)
    active_scenario: int = 0
    view: View | None = None
    positions: Mapping[View, Mapping[str, Position]] = field(default_factory=dict)
    annotations: tuple[Annotation, ...] = ()
    colours: Mapping[str, str] = field(default_factory=dict)
    collapsed: frozenset[str] = frozenset()
    survey: Survey | None = None
    assumptions: tuple[Assumption, ...] = ()
    slides: "tuple[Slide, ...]" = ()
    measurements: Measurements = field(default_factory=Measurements)
    design: "Design | None" = None
    variants: tuple[Variant, ...] = ()
    quotes: Mapping[str, Quote] = field(default_factory=dict)
    parked: frozenset[str] = frozenset()
    bends: Mapping[View, Mapping[str, Position]] = field(default_factory=dict)
    brand: Brand | None = None

    @property
    def traffic(self) -> Traffic:
        return self.scenarios[self.active_scenario]

    @property
    def for_pictures(self) -> "Document":
        """What a picture may carry inside it: no slides, other designs or prices."""
        return replace(self, slides=(), variants=(), quotes={})
