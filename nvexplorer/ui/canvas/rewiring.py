"""What happens to the picture when things are added, removed or linked."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from nvexplorer.document import edits
from nvexplorer.document.look import Layer
from nvexplorer.document.model import Document, View
from nvexplorer.drawing.layout.arrangement import Container
from nvexplorer.drawing.layout.compose import arrange, is_pod, whole
from nvexplorer.drawing.layout.layers import layer_of
from nvexplorer.drawing.layout.scene import Scene
from nvexplorer.hardware.topology import GroupKind, Link, Topology
from nvexplorer.ui.canvas.placing import pinned
from nvexplorer.ui.canvas.spacing import untangled
from nvexplorer.ui.kit.drafts import Change
from nvexplorer.ui.views.diagram_view import DiagramView


def rewire(view: DiagramView, label: str, change: Change) -> bool:
    """Make an edit that adds or removes things, with the new links in sight."""
    display, workspace = view.context.display, view.context.workspace
    if display.scene.view in (View.CUBE, View.LOGICAL):
        display.set(view=View.FABRIC)
    view.is_fitted = False
    display.set(view=display.scene.view)
    before = display.scene
    layers, is_recomposed = set[Layer](), False

    def edit(_: Document) -> Document:
        nonlocal layers, is_recomposed
        document, is_recomposed = rewired(before, change)
        layers = _layers_of(document.topology, _drawn_links(before.topology, document.topology))
        return document

    def show() -> None:
        for layer in layers:
            display.show_layer(layer, True)
        view.is_fitted = is_recomposed  # and so the view glides to the new layout

    return workspace.edit(label, edit, made=show)


def rewired(scene: Scene, change: Change) -> tuple[Document, bool]:
    """The changed document, and whether its layout was composed anew. Otherwise things are held where they are."""
    old, view = scene.topology, scene.view
    places_itself = view is View.PHYSICAL or is_pod(old, whole(old))
    document = change(scene.document if places_itself else pinned(scene))
    new = document.topology
    if _enclosures(old) != _enclosures(new) and old.devices:  # all boxes change size, so no place is still good
        return replace(document, positions={}, bends={}), True
    added, links = [name for name in new.index if name not in old.index], _drawn_links(old, new)
    if not places_itself and (added[1:] or document.parked.intersection(added)):
        unplaced = old.index.keys() - scene.document.positions.get(view, {}).keys()
        document = edits.park(document, {*added, *unplaced})
    if is_recomposed := not places_itself and _is_wired_in(document, links):
        document, added = _composed(document, view, {link.a for link in links})
    layers = scene.layers | _layers_of(new, links)
    for placed in document.positions.keys() & {View.FABRIC, View.BLOCK}:
        document = untangled(Scene(scene.document, placed, layers).level, document, added)
    return document, is_recomposed


def _enclosures(topology: Topology) -> int:
    return sum(group.kind in (GroupKind.NODE, GroupKind.RACK) for group in topology.groups)


def _drawn_links(old: Topology, new: Topology) -> list[Link]:
    """New links between devices that were there. A pasted board's host side may stay hidden."""
    same = set(old.links)
    others = [link for link in new.links if link not in same and link.a in old.index and link.b in old.index]
    known = {old.links[index].key for end in {link.a for link in others} for index in old.links_at[end]}
    return [link for link in others if link.key not in known]


def _layers_of(topology: Topology, links: Collection[Link]) -> set[Layer]:
    return {layer_of(topology.family(link)) for link in links}


def _is_wired_in(document: Document, links: Collection[Link]) -> bool:
    """While links are drawn one by one, a batch waits until each of its GPUs has one, so that no target runs away."""
    topology, parked = document.topology, document.parked
    if not any(link.a in parked or link.b in parked for link in links):
        return False
    return len(links) > 1 or all(topology.links_at[gpu] for gpu in parked.intersection(topology.gpus))


def _composed(document: Document, view: View, wired: set[str]) -> tuple[Document, list[str]]:
    """The parked devices that are joined to `wired` in their composed places, round those that the user has placed.

    Returns the devices that moved as well.
    """
    topology, centres = document.topology, document.positions.get(view, {})
    if document.parked.issuperset(topology.index):
        return edits.tidy(document, view), []
    islands = topology.components(topology.index, topology.links)
    names = [name for island in islands if not wired.isdisjoint(island) for name in island]
    boxes = arrange(topology, Container("", tuple(names)), view).boxes
    moving = [name for name in names if name in document.parked]
    anchors = [name for name in names if name not in document.parked] or moving
    right, down = np.median([np.subtract(centres[name], boxes[name].centre) for name in anchors], axis=0).tolist()
    return edits.hold(document, view, {name: (boxes[name].x + right, boxes[name].y + down) for name in moving}), moving
