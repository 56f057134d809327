"""How a machine and its traffic are shown. The editor, slides, exports and `render` all use this one record."""

from enum import StrEnum
from typing import Annotated

from msgspec import Meta

from nvexplorer.document.model import Position, View
from nvexplorer.hardware.parts import Record

Index = Annotated[int, Meta(ge=0)]
Degrees = Annotated[float, Meta(ge=-180, le=180)]


class Layer(StrEnum):
    FABRIC = "fabric"
    HOST = "host"
    NETWORK = "network"

    @property
    def label(self) -> str:
        return {Layer.FABRIC: "NVLink", Layer.HOST: "PCIe and host", Layer.NETWORK: "Network"}[self]


class Colouring(StrEnum):
    LOAD = "load"
    JOB = "job"
    RING = "ring"


class Show(StrEnum):
    LOAD = "load"
    DATA = "data"


class Detail(StrEnum):
    FULL = "full"  # every link
    SIMPLE = "simple"  # parallel links are one band, and like switches one box


class Look(Record, frozen=True):
    """How a machine is shown. Whatever it names that the machine or its traffic lacks is ignored."""

    view: View | None = None  # by default, the document's own
    shown_layers: tuple[Layer, ...] = ()
    hidden_layers: tuple[Layer, ...] = ()  # a layer in neither list shows if it is in use
    detail: Detail | None = None  # by default simple in a small frame or for the data, and otherwise full
    hide_idle: bool = False  # leave out the links that carry nothing, and the devices that only they join
    camera: tuple[Position, Position] | None = None  # opposite corners of what is in view; by default, everything
    opened: str | None = None  # in the physical view, the rack, tray, node or device that is drawn out
    turn: tuple[Degrees, Degrees] = (0.0, 0.0)  # and how far it is seen from the right of, and above, the usual
    colouring: Colouring = Colouring.LOAD
    followed_gpu: str | None = None
    job: Index = 0  # whose rings and steps are meant
    ring: Index | None = None
    step: Index | None = None  # go through the algorithm step by step; a still picture shows this one
    moment: Annotated[float, Meta(ge=0, le=1)] | None = None  # a share of the run; a slide opens paused there
    highlighted_devices: tuple[str, ...] = ()
    highlighted_links: tuple[tuple[str, str], ...] = ()  # each by its two ends
    outline_domains: bool = False
    outline_coherence: bool = False
    concealed: bool = False  # the result is hidden, so that a class can guess it first
    show: Show = Show.LOAD  # how busy the links are, or the data itself
    chunk: Index | None = None  # follow this chunk of the data
    hidden_annotations: tuple[str, ...] = ()
    hidden_parts: tuple[str, ...] = ()  # devices and groups that are left out with their links, and keep their room
    zoomed_to: tuple[str, ...] = ()  # devices and groups that fill the frame, with only what they are linked to

    @property
    def shows_data(self) -> bool:
        """Steps and chunks exist only in the data view."""
        return self.show is Show.DATA or self.step is not None or self.chunk is not None
