"""A document's own theme."""

from typing import Annotated, Literal

from msgspec import Meta

from nvexplorer.document.images import StoredImage
from nvexplorer.hardware.parts import Record
from nvexplorer.support.errors import InputError

MAX_FOOTER_CHARACTERS = 200
MAX_LOGO_BYTES = 3_000_000
MAX_SERIES = 16

Colour = Annotated[str, Meta(pattern="^#[0-9a-fA-F]{6}$", max_length=7)]


class DeviceColours(Record, frozen=True):
    gpu: Colour | None = None
    switch: Colour | None = None
    cpu: Colour | None = None
    pcie_switch: Colour | None = None
    nic: Colour | None = None
    network_switch: Colour | None = None


class BrandKeys(Record, frozen=True):
    """The keys of a theme in `resources/themes.toml`. Those left out come from the theme that it is `based_on`."""

    based_on: Literal["dark", "light", "print"] = "dark"
    font: Annotated[str, Meta(max_length=100)] = ""
    footer: Annotated[str, Meta(max_length=MAX_FOOTER_CHARACTERS)] = ""
    background: Colour | None = None
    panel: Colour | None = None
    raised: Colour | None = None
    edge: Colour | None = None
    text: Colour | None = None
    dim: Colour | None = None
    accent: Colour | None = None
    warning: Colour | None = None
    fault: Colour | None = None
    dot: Colour | None = None
    load: tuple[Colour, Colour, Colour, Colour] | None = None
    series: Annotated[tuple[Colour, ...], Meta(min_length=1, max_length=MAX_SERIES)] | None = None
    devices: DeviceColours = DeviceColours()
    patterned: bool | None = None


class Brand(BrandKeys, frozen=True):
    logo: StoredImage | None = None

    def __post_init__(self) -> None:
        if self.logo and len(self.logo.data) > MAX_LOGO_BYTES:
            raise InputError(f"A logo can take {MAX_LOGO_BYTES // 10**6} MB. Choose a smaller copy.")
