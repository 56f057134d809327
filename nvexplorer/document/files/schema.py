"""The shape of a `.nvx` file. Run this module to rewrite the published schema."""

from typing import Annotated, Any, Final, Literal

from msgspec import Meta, field, json, structs

from nvexplorer.document.brand import Brand, BrandKeys, Colour
from nvexplorer.document.build import MAX_BUILDS, Build
from nvexplorer.document.chart_choice import ChartChoice
from nvexplorer.document.images import MAX_IMAGES, StoredImage
from nvexplorer.document.look import Look
from nvexplorer.document.measurements import Measurements
from nvexplorer.document.model import (
    MAX_NOTE_CHARACTERS,
    MAX_VARIANTS,
    About,
    Annotation,
    Label,
    Position,
    Quote,
    View,
)
from nvexplorer.document.planning.choice import PlanChoice
from nvexplorer.document.slides import MAX_SLIDES, Area, BigFigure, Plot, SlideLayout
from nvexplorer.document.slides import Part as SlidePart
from nvexplorer.document.slides.limits import MAX_ELEMENTS, MAX_RIVALS
from nvexplorer.document.survey import Assumption, Survey
from nvexplorer.engine.traffic import Algorithm, Traffic
from nvexplorer.hardware.networks import MAX_OVERSUBSCRIPTION, Network
from nvexplorer.hardware.parts import LinkType, Part, Record
from nvexplorer.hardware.topology import MAX_PARALLEL_LINKS, GroupKind, Share
from nvexplorer.support.bundled import RESOURCES

FORMAT: Final = "nvexplorer"
VERSION = 2
MAX_SLOT = 1_000

Positive = Annotated[int, Meta(ge=1)]
Variants = Annotated[dict[str, str], Meta(max_length=MAX_VARIANTS)]  # each name's machine


class Base(Record, frozen=True):
    """Start from copies of a built-in system."""

    system: str
    copies: Positive = 1


class NetworkRule(Record, frozen=True):
    """Join the nodes by a rail-optimised network."""

    oversubscription: Annotated[float, Meta(ge=1, le=MAX_OVERSUBSCRIPTION)] = 1


class ClusterRule(Record, frozen=True):
    """Start from a cluster of `node`, which is a built-in system's id or a document.

    The file's devices, links and groups are then exceptions: they are added, or replace those that the cluster has.
    """

    node: "str | File"
    nodes: Annotated[int, Meta(ge=2)]
    network: Network = Network.RAIL
    oversubscription: Annotated[float, Meta(ge=1, le=MAX_OVERSUBSCRIPTION)] = 1.0
    nic: str | None = None
    nics: Positive | None = None
    switch: str | None = None
    removed: tuple[str, ...] = ()  # devices and groups
    removed_links: tuple[tuple[str, str, str], ...] = ()  # two ends and a type


class DeviceRule(Record, frozen=True):
    id: str
    part: str
    label: Label = ""
    down: bool = False
    loose_ports: Annotated[tuple[Share, ...], Meta(max_length=MAX_PARALLEL_LINKS)] = ()


class LinkRule(Record, frozen=True):
    """Links every device in `from` to every one in `to`. `blocks` first splits both lists, and pairs the parts."""

    source: str = field(name="from")
    target: str = field(name="to")
    type: str
    count: Annotated[int, Meta(ge=1, le=MAX_PARALLEL_LINKS)] = 1
    blocks: Positive = 1
    degraded: tuple[Share, ...] = ()
    inferred: bool = False


class GroupRule(Record, frozen=True):
    """If `id` names several groups, each word of `members` is split among them, and `#` in `label` numbers them."""

    id: str
    kind: GroupKind
    label: Label
    members: str = ""
    slots: tuple[Annotated[int, Meta(ge=0, le=MAX_SLOT)], ...] = ()


class ContentRule(Record, frozen=True):
    """A live diagram or chart, and text.

    `machine`, `rivals` and the values of `variants` are keys of the file's `machines`, or ids of built-in systems.
    `nodes`, `fail` and `view` change `machine` as the command line's options of those names do.
    """

    machine: str | None = None
    name: Label = ""
    label: Label = ""
    nodes: Positive = 1
    fail: Annotated[tuple[str, ...], Meta(max_length=MAX_PARALLEL_LINKS)] = ()
    view: View | None = None
    traffic: Traffic = Traffic()
    look: Look = Look()
    chart: ChartChoice | None = None
    plan: PlanChoice | None = None
    rivals: Annotated[tuple[str, ...], Meta(max_length=MAX_RIVALS)] = ()
    algorithms: Annotated[tuple[Algorithm, ...], Meta(max_length=MAX_RIVALS + 1)] = ()
    variants: Variants = field(default_factory=dict)
    text: str | None = None
    figure: BigFigure | None = None
    plot: Plot | None = None
    image: str | None = None  # a key of the file's `images`
    description: Label = ""


class ElementRule(ContentRule, frozen=True):
    """One content. With the `id` of an automatic part, such as `title`, it rewords or moves that."""

    id: Label = ""
    slot: int | None = None
    area: Area | None = None


class SlideRule(ContentRule, frozen=True):
    """Its own `machine`, `text`, `figure`, `plot` and `image` are short for its first `elements`."""

    layout: SlideLayout | None = None
    eyebrow: str = ""
    title: str = ""
    caption: str = ""
    stop: Label = ""
    elements: Annotated[tuple[ElementRule, ...], Meta(max_length=MAX_ELEMENTS + len(SlidePart))] = ()
    removed: tuple[SlidePart, ...] = ()
    builds: Annotated[tuple[Build, ...], Meta(max_length=MAX_BUILDS)] = ()
    notes: Annotated[str, Meta(max_length=MAX_NOTE_CHARACTERS)] = ""


class BrandRule(BrandKeys, frozen=True):
    """The theme of the document's slides and exports. `logo` is a key of the file's `images`."""

    logo: str = ""

    @classmethod
    def of(cls, brand: Brand, logo: str) -> "BrandRule":
        return cls(**dict[str, Any](structs.asdict(brand), logo=logo))

    def brand(self, logo: StoredImage | None) -> Brand:
        return Brand(**dict[str, Any](structs.asdict(self), logo=logo))


class File(Record, frozen=True):
    """An nvexplorer document."""

    format: Literal["nvexplorer"]
    version: int
    schema: str = field(default="", name="$schema")  # for text editors; never written
    title: Label = "Untitled"
    about: About = About()
    link_types: dict[str, LinkType] = field(default_factory=dict)
    parts: dict[str, Part] = field(default_factory=dict)
    base: Base | None = None
    cluster: ClusterRule | None = None
    devices: tuple[DeviceRule, ...] = ()
    links: tuple[LinkRule, ...] = ()
    groups: tuple[GroupRule, ...] = ()
    network: NetworkRule | None = None
    scenarios: Annotated[tuple[Traffic, ...], Meta(min_length=1)] = (Traffic(),)
    active_scenario: Annotated[int, Meta(ge=0)] = 0
    view: View | None = None
    positions: dict[View, dict[str, Position]] = field(default_factory=dict)
    parked: tuple[str, ...] = ()
    bends: dict[View, dict[str, Position]] = field(default_factory=dict)
    annotations: tuple[Annotation, ...] = ()
    colours: dict[str, Colour] = field(default_factory=dict)
    collapsed: tuple[str, ...] = ()
    survey: Survey | None = None
    assumptions: tuple[Assumption, ...] = ()
    measurements: Measurements = Measurements()
    slides: Annotated[tuple[SlideRule, ...], Meta(max_length=MAX_SLIDES)] = ()
    machines: "dict[str, File]" = field(default_factory=dict)  # those of the slides and the variants
    variants: Variants = field(default_factory=dict)
    quotes: dict[str, Quote] = field(default_factory=dict)
    brand: BrandRule | None = None
    images: Annotated[dict[str, bytes], Meta(max_length=MAX_IMAGES + 1)] = field(default_factory=dict)  # in base64


def json_schema() -> bytes:
    """What `resources/nvx.schema.json` publishes."""
    schema = {"$schema": "https://json-schema.org/draft/2020-12/schema", **json.schema(File)}
    return json.format(json.encode(schema)) + b"\n"


if __name__ == "__main__":
    (RESOURCES / "nvx.schema.json").write_bytes(json_schema())
