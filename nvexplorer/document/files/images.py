"""A file's table of images, which holds each once however often it is used."""

from collections.abc import Mapping

from nvexplorer.document.files.json_text import at
from nvexplorer.document.images import StoredImage, check_images, check_pixels, read_image
from nvexplorer.support.errors import InputError


class ImageTable:
    def __init__(self, saved: Mapping[str, bytes] | None = None, logo: str = "") -> None:
        """A file may have been written by hand, so its images are checked like new ones. The logo has its own limit."""
        self._images: dict[str, StoredImage] = {}
        pixels = 0
        for name, data in (saved or {}).items():
            with at("images", name):
                self._images[name] = read_image(data)
                pixels += self._images[name].decoded_pixels * (name != logo)
                check_pixels(pixels)  # an image that is given twice is decoded twice
                check_images(image for key, image in self._images.items() if key != logo)

    @property
    def saved(self) -> dict[str, bytes]:
        return {name: image.data for name, image in self._images.items()}

    def name(self, image: StoredImage) -> str:
        """For writing."""
        name = next((name for name, kept in self._images.items() if kept == image), f"image{len(self._images)}")
        self._images[name] = image
        return name

    def named(self, name: str) -> StoredImage:
        """For reading."""
        if name not in self._images:
            raise InputError(f'There is no image called {name[:64]!r}. Add it to "images".')
        return self._images[name]
