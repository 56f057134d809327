"""Images that a document keeps. Every one has been through `read_image`, so whatever paints it can trust it."""

from collections.abc import Iterable
from pathlib import Path

from nvexplorer.document.images.stored import MAX_IMAGE_BYTES, ImageKind, StoredImage
from nvexplorer.support.errors import InputError

__all__ = ["MAX_IMAGES", "ImageKind", "StoredImage", "check_images", "check_pixels", "load_image", "read_image"]

MAX_IMAGES = 200
MAX_KEPT_BYTES = 25_000_000  # in one document, where base64 makes them a third larger
MAX_KEPT_PIXELS = 400_000_000

_SIGNATURES = {b"\x89PNG\r\n\x1a\n": ImageKind.PNG, b"\xff\xd8\xff": ImageKind.JPEG}
_SNIFFED_BYTES = 4096


def read_image(data: bytes) -> StoredImage:
    """A PNG, JPEG or SVG, upright and with nothing in it but the picture. Reading the result again changes nothing."""
    from nvexplorer.document.images.bitmaps import read_bitmap  # Pillow would slow every start
    from nvexplorer.document.images.svg import read_svg

    if not data:
        raise InputError("This image is empty. Save it again, or choose another.")
    _check_bytes(data)
    if kind := next((kind for signature, kind in _SIGNATURES.items() if data.startswith(signature)), None):
        image = read_bitmap(data, kind)
        _check_bytes(image.data)  # written anew, it may have grown
        return image
    start = data[:_SNIFFED_BYTES].replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n")
    if start.startswith(b"<") and b"svg" in data.replace(b"\0", b""):
        return read_svg(data)
    raise InputError("This is not a PNG, JPEG or SVG image. Save it as one of those.")


def _check_bytes(data: bytes) -> None:
    if len(data) > MAX_IMAGE_BYTES:
        raise InputError(f"This image is too big: the limit is {MAX_IMAGE_BYTES // 10**6} MB. Save a smaller copy.")


def load_image(path: Path) -> StoredImage:
    try:
        if path.exists() and not path.is_file():
            raise InputError("This is not a file.")
        with path.open("rb") as file:
            return read_image(file.read(MAX_IMAGE_BYTES + 1))
    except OSError as error:
        raise InputError(f"{path.name} cannot be read: {error.strerror}.") from None
    except InputError as error:
        raise InputError(f"{path.name}: {error}") from None


def check_images(images: Iterable[StoredImage]) -> None:
    """Refuse images that together would make a file too big or too slow to open. A repeated one counts once."""
    different = set(images)
    if len(different) > MAX_IMAGES:
        raise InputError(f"A document holds at most {MAX_IMAGES} different images.")
    if sum(len(image.data) for image in different) > MAX_KEPT_BYTES:
        raise InputError(f"A document's images can take {MAX_KEPT_BYTES // 10**6} MB in all. Remove a large one.")
    check_pixels(sum(image.decoded_pixels for image in different))


def check_pixels(pixels: int) -> None:
    if pixels > MAX_KEPT_PIXELS:
        raise InputError(
            f"A document's images can have {MAX_KEPT_PIXELS // 10**6} million pixels in all. Remove a large one."
        )
