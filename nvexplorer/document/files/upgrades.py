"""Brings the parsed JSON of an older file up to the current version, before its shape is checked.

A step is a pure function of one document's JSON. It leaves alone whatever is not of the shape that it expects, so
that the usual checks report it. It keeps the order of lists, so that an error can be traced to its line.
"""

from collections.abc import Callable, Sequence
from typing import Any

from nvexplorer.document.files.json_text import FlawError, Path, at
from nvexplorer.document.files.schema import FORMAT, VERSION
from nvexplorer.document.slides.markup import escaped
from nvexplorer.support.errors import InputError

JsonObject = dict[str, Any]
UpgradeStep = Callable[[JsonObject], JsonObject]


def _look_of_version_2(look: JsonObject) -> JsonObject:
    """Version 1 listed exactly the layers to show, and called highlighting lifting."""
    renamed = {"lifted_devices": "highlighted_devices", "lifted_links": "highlighted_links", "layers": "shown_layers"}
    upgraded = {renamed.get(key, key): value for key, value in look.items() if (key, value) != ("layers", None)}
    if isinstance(shown := look.get("layers"), list):
        upgraded["hidden_layers"] = [layer for layer in ("fabric", "host", "network") if layer not in shown]
    if look.get("camera") and look.get("step") is not None:  # the camera frames single switches, which would merge
        upgraded["detail"] = "full"
    return upgraded


def _physical_for_rack(holder: JsonObject) -> JsonObject:
    """The physical view took the place of the rack view. A region of the old drawing would be any part of the new."""
    if holder.get("view") != "rack":
        return holder
    return {**{key: value for key, value in holder.items() if key != "camera"}, "view": "physical"}


def _views_of_version_2(tree: JsonObject) -> JsonObject:
    if isinstance(positions := tree.get("positions"), dict):
        tree = {**tree, "positions": {"physical" if view == "rack" else view: at for view, at in positions.items()}}
    for route in ("annotations.*", "slides.*.look"):
        tree = change_at(tree, route, _physical_for_rack)
    return _physical_for_rack(tree)


def _slide_of_version_2(slide: JsonObject) -> JsonObject:
    """A title page was a setting of the look. A star was only a star, and a line break in a heading was a space."""
    for key in ("title", "caption", "eyebrow"):
        if isinstance(text := slide.get(key), str):
            slide = {**slide, key: escaped(" ".join(text.splitlines()))}
    for key in ("title", "caption", "eyebrow", "notes"):  # `{links}` was the most, even under a fault
        if isinstance(text := slide.get(key), str) and "fewest_links" in text:
            slide = {**slide, key: text.replace("{links}", "{most_links}")}
    if not isinstance(look := slide.get("look"), dict) or not isinstance(look.get("cover"), bool):
        return slide
    layout = {"layout": "title"} if look["cover"] and slide.get("chart") is None and not slide.get("rivals") else {}
    return {**slide, **layout, "look": {key: value for key, value in look.items() if key != "cover"}}


# For each old version, the steps that lead to the next. A key that is merely added, with a default, needs none.
STEPS: dict[int, Sequence[UpgradeStep]] = {
    1: (
        lambda tree: change_at(tree, "slides.*.look", _look_of_version_2),
        _views_of_version_2,
        lambda tree: change_at(tree, "slides.*", _slide_of_version_2),
    ),
}


def upgrade(tree: Any) -> JsonObject:
    """The document at the current version. The machines of its slides are documents too, each of its own version."""
    if not isinstance(tree, dict) or tree.get("format") != FORMAT:
        raise InputError(f'This JSON is not an nvexplorer document: it lacks "format": "{FORMAT}".')
    for version in range(_version(tree), VERSION):
        for step in STEPS[version]:
            tree = step(tree)
    return change_at(change_at({**tree, "version": VERSION}, "cluster.node", upgrade), "machines.*", upgrade)


def change_at(tree: JsonObject, route: str, change: UpgradeStep) -> JsonObject:
    """A copy in which `change` has been applied to each object at `route`, such as `slides.*.look`."""

    def follow(value: Any, keys: list[str]) -> Any:
        if not keys:
            return change(value) if isinstance(value, dict) else value
        if isinstance(value, list) and keys[0] == "*":
            return [descend(index, item, keys) for index, item in enumerate(value)]
        if isinstance(value, dict):
            return {key: descend(key, item, keys) if keys[0] in ("*", key) else item for key, item in value.items()}
        return value

    def descend(key: str | int, value: Any, keys: list[str]) -> Any:
        with at(key):
            return follow(value, keys[1:])

    changed: JsonObject = follow(tree, route.split("."))
    return changed


def path_as_written(tree: Any, path: Path) -> Path:
    """As much of a path into the upgraded document as leads somewhere in the file as it was written."""
    for depth, key in enumerate(path):
        keys = range(len(tree)) if isinstance(tree, list) else tree if isinstance(tree, dict) else ()
        if key not in keys:
            return path[:depth]
        tree = tree[key]
    return path


def _version(tree: JsonObject) -> int:
    version = tree.get("version")
    if type(version) is not int or version < 1:
        raise FlawError(("version",), f"The version must be a whole number with no quotes, such as {VERSION}.")
    if version > VERSION:
        raise InputError(
            f"This document is of version {version}, and this nvexplorer reads up to {VERSION}. Update nvexplorer."
        )
    return version
