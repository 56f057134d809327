"""Checks a PNG or a JPEG by decoding it, and writes it anew if it holds anything but the picture."""

import re
import struct
import zlib
from contextlib import suppress
from io import BytesIO

from PIL import Image, ImageCms, ImageOps
from PIL.JpegImagePlugin import JpegImageFile
from PIL.PngImagePlugin import PngImageFile

from nvexplorer.document.images.stored import ImageKind, StoredImage
from nvexplorer.support.errors import InputError

MAX_PIXELS = 50_000_000
KEPT_SIDE_PX = 3840  # enough to fill a 4K slide; a larger image is scaled down

_JPEG_QUALITY = 90
_MOST_JPEG_SCANS = 100  # a progressive file has about ten, and each costs a pass over all pixels
_PLAIN_MODES = ("1", "L", "LA", "P", "RGB", "RGBA")
_PICTURE_CHUNKS = (b"IHDR", b"PLTE", b"tRNS", b"IDAT", b"IEND")
_DAMAGE = (OSError, SyntaxError, ValueError, EOFError, IndexError, TypeError, struct.error, zlib.error)


def read_bitmap(data: bytes, kind: ImageKind, most_pixels: int = MAX_PIXELS) -> StoredImage:
    try:
        return _read(data, kind, most_pixels)
    except InputError:
        raise
    except _DAMAGE:
        raise InputError(f"This {kind.upper()} image is damaged or cut off. Save it again.") from None


def _read(data: bytes, kind: ImageKind, most_pixels: int) -> StoredImage:
    file = PngImageFile(BytesIO(data)) if kind is ImageKind.PNG else JpegImageFile(BytesIO(data))
    if (pixels := file.width * file.height) > most_pixels:
        raise InputError(
            f"This image has {file.width:,} × {file.height:,} pixels, and the limit is {most_pixels / 1e6:.3g} "
            "million. Save a smaller copy."
        )
    if kind is ImageKind.JPEG and data.count(b"\xff\xda") > _MOST_JPEG_SCANS + len(data) // 20_000:
        raise ValueError
    is_bare = _is_bare_jpeg(file, data) if isinstance(file, JpegImageFile) else _is_bare_png(data)
    if is_bare and file.mode in _PLAIN_MODES and max(file.size) <= KEPT_SIDE_PX:
        stored = StoredImage(kind, data, *file.size, pixels)
        file.draft(None, (1, 1))  # a JPEG is checked at an eighth of its size
        file.load()
        return stored
    file.draft(None, (KEPT_SIDE_PX, KEPT_SIDE_PX))
    image = _in_srgb(ImageOps.exif_transpose(file))
    image.thumbnail((KEPT_SIDE_PX, KEPT_SIDE_PX), Image.Resampling.LANCZOS)
    image.info.clear()
    image.save(written := BytesIO(), kind, quality=_JPEG_QUALITY, subsampling=0)
    return StoredImage(kind, written.getvalue(), *image.size, pixels)


def _is_bare_png(data: bytes) -> bool:
    position, name = 8, b""
    while position < len(data) and name != b"IEND":
        length, name = struct.unpack_from(">I4s", data, position)
        end = position + 8 + length
        if name not in _PICTURE_CHUNKS or data[end : end + 4] != zlib.crc32(data[position + 4 : end]).to_bytes(4):
            return False
        position = end + 4
    return name == b"IEND" and position == len(data)


def _is_bare_jpeg(file: JpegImageFile, data: bytes) -> bool:
    """Only the plain header, and no second picture or movie after the first."""
    has_plain_header = [(name, len(content)) for name, content in file.applist] == [("APP0", 14)]
    return has_plain_header and data.find(b"\xff\xd9") == len(data) - 2 and not re.search(b"\xff[\xe1-\xef\xfe]", data)


def _in_srgb(image: Image.Image) -> Image.Image:
    """The colours as every format shows them alike, with no profile."""
    if image.mode.startswith("I"):
        image = image.convert("I").point(lambda level: level / 257).convert("L")
    profile, mode = image.info.get("icc_profile"), "RGBA" if image.has_transparency_data else "RGB"
    if image.mode != "CMYK":
        image = image.convert(mode)
    if profile:
        with suppress(ImageCms.PyCMSError):
            ours = ImageCms.createProfile("sRGB")
            image = ImageCms.profileToProfile(image, BytesIO(profile), ours, outputMode=mode) or image
    return image.convert(mode)
