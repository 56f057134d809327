"""Reads and writes a brand as a theme file, in TOML."""

import base64
import re
import tomllib
from difflib import get_close_matches
from pathlib import Path

import msgspec

from nvexplorer.document.brand import Brand, BrandKeys, DeviceColours
from nvexplorer.document.files.schema import BrandRule
from nvexplorer.document.images import StoredImage, load_image, read_image
from nvexplorer.support.errors import InputError
from nvexplorer.support.text import decode_text

MAX_THEME_BYTES = 5_000_000  # the largest logo, in base64
MAX_KEYS_CHARACTERS = 20_000  # apart from the logo

_LOGO = re.compile(r"(?<=data:image/)[\w+]{1,10};base64,([\w+/=]*)")


def load_brand(path: Path) -> Brand:
    try:
        if path.exists() and not path.is_file():
            raise InputError("This is not a file.")
        with path.open("rb") as file:
            return parse_brand(file.read(MAX_THEME_BYTES + 1), path.parent)
    except OSError as error:
        raise InputError(f"The theme {path.name} cannot be read: {error.strerror}.") from None
    except InputError as error:
        raise InputError(f"{path.name}: {error}") from None


def parse_brand(data: bytes, folder: Path) -> Brand:
    """`folder` is where a logo that is given by its file's name lies."""
    text = decode_text(data).rstrip("\x1a")
    if len(data) > MAX_THEME_BYTES or len(_LOGO.sub("", text, count=1)) > MAX_KEYS_CHARACTERS:
        raise InputError("This file is too big to be a theme.")
    try:
        keys = tomllib.loads(text)
        rule = msgspec.convert(keys, BrandRule)
    except msgspec.ValidationError as error:
        raise InputError(_explained(str(error))) from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"This is not a theme, which is TOML: {str(error)[:200]}.") from None
    if not keys:
        raise InputError('This theme is empty. Give it a key, such as accent = "#c8102e".')
    return rule.brand(_logo(rule.logo, folder) if rule.logo else None)


def dump_brand(brand: Brand) -> bytes:
    """One file that holds the logo too."""

    def written(value: object) -> str:
        if isinstance(value, dict):
            return "{ " + ", ".join(f"{key} = {written(item)}" for key, item in value.items()) + " }"
        return msgspec.json.format(msgspec.json.encode(value), indent=0).decode().replace("\x7f", r"\u007f")

    rule = BrandRule.of(brand, brand.logo.uri if brand.logo else "")
    keys = {"based_on": brand.based_on} | msgspec.to_builtins(rule)
    return "".join(f"{key} = {written(value)}\n" for key, value in keys.items()).encode()


def _logo(source: str, folder: Path) -> StoredImage:
    """A theme comes from other people, so it can name no file but one beside it."""
    if source.startswith("data:"):
        try:
            data = base64.b64decode(source.partition(",")[2], validate=True)
        except ValueError:
            raise InputError("The logo's data is damaged. Save the theme again.") from None
        return read_image(data)
    if re.search(r"[/\\:\0]", source) or (folder / source).is_symlink():
        raise InputError('"logo" is the name of an image in the same folder as the theme, such as "logo.svg".')
    return load_image(folder / source)


def _explained(error: str) -> str:
    reason, _, where = error.partition(" - at `$.")
    key = where.rstrip("`")
    if unknown := re.fullmatch(r"(?s)Object contains unknown field `(.*)`", reason):
        known = DeviceColours.__struct_fields__ if key else (*BrandKeys.__struct_fields__, "logo")
        close = get_close_matches(unknown[1], known, 1)
        hint = f"Did you mean {close[0]}?" if close else f"The keys are {', '.join(known)}."
        return f"There is no key called {unknown[1][:64]!r}. {hint}"
    if key == "based_on":
        return '"based_on" is "dark", "light" or "print".'
    if "regex" in reason or reason.endswith("length <= 7"):
        return f'"{key}" is not a colour. Write it like "#c8102e".'
    return f'"{key}" is wrong: {reason[:200].replace(" | null", "")}.'
