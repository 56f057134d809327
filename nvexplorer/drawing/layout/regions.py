"""Where the camera goes to show a part of a scene."""

from collections.abc import Collection, Iterable

from nvexplorer.document.model import View
from nvexplorer.drawing.graphics.geometry import Box
from nvexplorer.drawing.layout.layers import shown_devices
from nvexplorer.drawing.layout.scene import Scene
from nvexplorer.hardware.topology import GroupKind
from nvexplorer.support.errors import InputError

_LEAST_SHARE_SHOWN = 0.3  # of the scene's height, so that one device does not fill a page
_LINKS_SHARE = 0.75  # of a close-up's height
_MOST_PEERS = 64


def region_of(scene: Scene, names: Collection[str], more: Iterable[Box] = ()) -> Box:
    """A box round some devices, groups and annotations, in the scene's units."""
    notes = {note.id: Box.spanning(note.start, note.end) for note in scene.document.annotations if note.view}
    pins = (pin for note in scene.document.annotations if note.id in names for pin in note.pins)
    names = [*names, *(name for pin in pins for name in pin.names)]
    shown = scene.topology.index if scene.view is View.PHYSICAL else shown_devices(scene.topology, scene.layers)
    drawn = (name for name in names if name in shown or name not in scene.topology.index)
    boxes = [box for name in drawn if (box := notes.get(name) or scene.locate(name))]
    if not boxes:
        raise InputError("None of that is drawn in this view. Show its layer, or choose another view.")
    if scene.for_data and len(boxes) == 1 and scene.level.arrangement.containers.keys() & names:
        # There a node's box is tall, to hold buffers, and the diagram inside takes only its middle.
        return region_of(scene, [device for name in names for device in scene.topology.devices_in(name)], more)
    box = Box.around([*boxes, *more])
    box = box.grown(0.04 * max(box.width, box.height))
    if any(group.kind is GroupKind.NODE and group.id in names for group in scene.topology.groups):
        # a node holds a diagram, which needs the whole frame, and tags above for its uplinks
        return box.padded(top=0.04 * box.height, bottom=-0.04 * box.height)
    room = min(_LEAST_SHARE_SHOWN * scene.bounds.height, 3 * min(part.height for part in boxes))
    return box.grown(0, max(0.0, room - box.height) / 2)


def close_up(scene: Scene, names: Collection[str], peers: Collection[str]) -> Box:
    """Some devices and groups as large as can be, with room for their links on the sides where their `peers` lie."""
    region, topology = region_of(scene, names), scene.topology
    if any(group.kind is GroupKind.NODE and group.id in names for group in topology.groups):
        return region
    box = Box.around(filter(None, map(scene.locate, names)))
    shown = shown_devices(topology, scene.layers)
    places = [place for name in sorted(shown.intersection(peers))[:_MOST_PEERS] if (place := scene.locate(name))]
    above, below = any(place.y < box.top for place in places), any(place.y > box.bottom for place in places)
    room = _LINKS_SHARE * box.height
    return box.grown(0.08 * box.height).padded(top=room * above, bottom=room * below)
