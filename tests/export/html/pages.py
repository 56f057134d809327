"""Writes pages, and reads what a browser shows of them."""

import io
import json

import numpy as np
from PIL import Image, ImageFilter
from playwright.sync_api import expect

from nvexplorer.export.files import export
from nvexplorer.export.formats import Format
from nvexplorer.export.options import ExportOptions
from nvexplorer.painting.painter import painted

expect.set_options(timeout=20_000)  # for a busy machine; a test that passes does not wait


def written(subjects, folder, **options):
    (path,) = export(subjects, folder / "page.html", ExportOptions(Format.HTML, **options))
    return path


def seek(tab, share):
    tab.evaluate(
        f"const time = document.querySelector('#time'); time.value = {json.dumps(share)};"
        "time.dispatchEvent(new Event('input')); new Promise(requestAnimationFrame)"
    )


def time_of(tab):
    return tab.evaluate("new Promise(requestAnimationFrame).then(() => +document.querySelector('#time').value)")


def stage_of(tab):
    return Image.open(io.BytesIO(tab.screenshot(clip=tab.locator("#stage").bounding_box()))).convert("RGB")


def painting_of(shapes, page, width=960):
    return picture_of(painted(shapes, page.width, page.height, width / page.width, page.style.theme.background))


def picture_of(image):
    return Image.frombytes("RGB", (image.width(), image.height()), bytes(image.constBits()), "raw", "BGRX")


def unlike_pixels(first, second):
    """How many pixels differ plainly, once the two programs' ways of smoothing an edge have been blurred away."""
    one, other = (np.asarray(image.filter(ImageFilter.GaussianBlur(1.5)), int) for image in (first, second))
    return int((np.abs(one - other).max(axis=2) > 32).sum())


def pixel_of(tab, x, y):
    """Where a point of a 1920-unit page lies in the window, while it is fitted."""
    stage = tab.locator("#stage").bounding_box()
    scale = min(stage["width"] / 1920, stage["height"] / 1080)
    return stage["x"] + stage["width"] / 2 + (x - 960) * scale, stage["y"] + stage["height"] / 2 + (y - 540) * scale
