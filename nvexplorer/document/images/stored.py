"""The record of an image."""

import base64
from dataclasses import dataclass, field
from enum import StrEnum

MAX_IMAGE_BYTES = 20_000_000


class ImageKind(StrEnum):
    PNG = "png"
    JPEG = "jpeg"
    SVG = "svg"


@dataclass(frozen=True, slots=True)
class StoredImage:
    """`width` and `height` are in pixels, or an SVG's own units. `decoded_pixels` is what it cost to read."""

    kind: ImageKind
    data: bytes = field(repr=False)
    width: float
    height: float
    decoded_pixels: int = field(default=0, compare=False)

    @property
    def aspect(self) -> float:
        return self.width / self.height

    @property
    def mime(self) -> str:
        return "image/svg+xml" if self.kind is ImageKind.SVG else f"image/{self.kind}"

    @property
    def uri(self) -> str:
        return f"data:{self.mime};base64,{base64.b64encode(self.data).decode()}"
