"""Takes images in: from a file, the clipboard or a drop."""

from pathlib import Path

from PySide6.QtCore import QMimeData
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QFileDialog, QWidget

from nvexplorer.document.images import StoredImage, load_image, read_image
from nvexplorer.painting.images import png_bytes
from nvexplorer.support.errors import InputError

_SUFFIXES = (".png", ".jpg", ".jpeg", ".svg")
_TYPES = ("image/svg+xml", "image/png", "image/jpeg")


def image_from(source: Path | bytes | QMimeData) -> StoredImage:
    if isinstance(source, Path):
        return load_image(source)
    if isinstance(source, bytes):
        return read_image(source)
    if path := _path_in(source):  # first, since a file manager may add the file's icon
        return load_image(path)
    for data in (bytes(source.data(kind).data()) for kind in _TYPES if source.hasFormat(kind)):
        if data:
            return read_image(data)
    if source.hasImage() and not (bitmap := QImage(source.imageData())).isNull():
        return read_image(png_bytes(bitmap))
    raise InputError("That is not an image. Use a PNG, a JPEG or an SVG.")


def holds_image(content: QMimeData) -> bool:
    return bool(_path_in(content)) or content.hasImage() or any(map(content.hasFormat, _TYPES))


def ask_for_image(parent: QWidget) -> Path | None:
    name, _ = QFileDialog.getOpenFileName(parent, "Choose an Image", "", f"Images (*{' *'.join(_SUFFIXES)})")
    return Path(name) if name else None


def _path_in(content: QMimeData) -> Path | None:
    paths = (Path(url.toLocalFile()) for url in content.urls() if url.isLocalFile())
    return next((path for path in paths if path.suffix.lower() in _SUFFIXES), None)
