"""Decides which of a page's shapes are grouped, merged or glued, and writes them."""

import io
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby

import numpy as np
from pptx.parts.slide import BaseSlidePart

from nvexplorer.drawing.graphics.geometry import Box
from nvexplorer.drawing.graphics.shapes import (
    Curves,
    ElementRef,
    Image,
    Mark,
    Marks,
    Named,
    Polyline,
    Ramp,
    Rect,
    Shape,
    Text,
    flattened,
)
from nvexplorer.export.framing import extent
from nvexplorer.export.pptx.connectors import Glue
from nvexplorer.export.pptx.cropping import cropped
from nvexplorer.export.pptx.drawingml import UNSEEN, Drawn, Pen, rounded
from nvexplorer.export.pptx.merging import Ink, ShapeBatch, batches, by_link, figures_of
from nvexplorer.painting.images import bitmap_bytes

_MOST_CONNECTORS, _MOST_POINTED = 200, 48  # among more links, arrowheads in their own colour are lost
_MOST_LOOSE_DEVICES = 64
_MERGED_FROM = 40  # fewer shapes stay apart, so that each can be edited
_PIXELS_PER_UNIT = 2  # an SVG becomes a bitmap that is sharp at 4K


class ShapeWriter:
    """Writes for one slide or layout, whose `part` keeps its images. An element with a description is one group."""

    def __init__(self, pen: Pen, part: BaseSlidePart, descriptions: Mapping[ElementRef, str] | None = None) -> None:
        self._pen, self._part, self._descriptions = pen, part, descriptions or {}

    def figure(self, diagrams: Sequence[Named], description: str, is_flat: bool) -> list[Drawn]:
        """Diagrams that lie on one another. A small, flat one is loose devices and connectors; others are one group."""
        layers = [layer for diagram in diagrams for layer in _inside(diagram)]
        devices = [one for layer in _called("devices", layers) for one in layer.shapes if isinstance(one, Named)]
        strokes = sum(len(one.cubics) for one in flattened(_called("links", layers)) if isinstance(one, Curves))
        if not (box := extent(layers)):
            return []
        if is_flat and strokes <= _MOST_CONNECTORS and len(devices) <= _MOST_LOOSE_DEVICES:
            frame = self._pen.shape(self._pen.identity("Diagram", description), box, UNSEEN)
            is_plain = not _called("buffers", layers) and all(map(_has_whole_links, _called("links", layers)))
            traffic = flattened(_called("traffic", layers)) if strokes <= _MOST_POINTED and is_plain else ()
            arrows = [marks for marks in traffic if isinstance(marks, Marks) and marks.mark is Mark.ARROW]
            return [frame, *self._glued(layers, Glue(self._pen, devices, arrows))]
        members: list[Drawn] = []
        for name, run in groupby(layers, _layer_name):
            members += self._grouped(name.capitalize(), "", self._written(run, 1.0, merge=True))
        return [self._pen.group("Diagram", description, members)]

    def elements(self, shapes: Iterable[Shape], opacity: float = 1.0) -> Iterator[Drawn]:
        """Only the innermost groups are kept, so that one click picks a thing."""
        for is_group, run in groupby(shapes, lambda shape: isinstance(shape, Named)):
            if not is_group:
                plain = list(run)
                yield from self._written(plain, opacity, merge=len(plain) >= _MERGED_FROM)
                continue
            for group in (shape for shape in run if isinstance(shape, Named)):
                inside = _inside(group)
                members = list(self.elements(inside, opacity * group.opacity))
                said = self._descriptions.get(group.name, "") if isinstance(group.name, ElementRef) else ""
                is_loose = not said and (any(isinstance(shape, Named) for shape in inside) or group.name == "labels")
                is_picture = len(inside) == 1 and isinstance(inside[0], Image)
                yield from (
                    members
                    if is_loose or is_picture
                    else self._grouped(str(group.name), said or _words(group), members)
                )

    def _glued(self, layers: Sequence[Shape], glue: Glue) -> Iterator[Drawn]:
        for layer in layers:
            if not isinstance(layer, Named) or layer.name not in ("links", "traffic", "devices"):
                yield from self.elements([layer])
                continue
            for shape in layer.shapes:
                if isinstance(shape, Curves) and layer.name == "links":
                    for piece in glue.connectors(shape, layer.opacity):
                        yield from [piece] if isinstance(piece, Drawn) else self.elements([piece], layer.opacity)
                elif isinstance(shape, Named) and layer.name == "devices":
                    if not glue.is_covered(shape):
                        members = self._written([shape], layer.opacity, merge=True) + glue.ports(shape)
                        yield from self._grouped(str(shape.name), _words(shape), members)
                else:
                    yield from self.elements([glue.riding(shape) if isinstance(shape, Marks) else shape], layer.opacity)
        yield from self._grouped("Bends", "", glue.ports(None))

    def _grouped(self, name: str, description: str, members: list[Drawn]) -> list[Drawn]:
        return [self._pen.group(name, description, members)] if members else []

    def _written(self, shapes: Iterable[Shape], opacity: float, merge: bool) -> list[Drawn]:
        return [drawn for batch in batches(_leaves(shapes, opacity, merge), merge) for drawn in self._batch(batch)]

    def _batch(self, batch: ShapeBatch) -> Iterator[Drawn]:
        match batch.shapes[0]:
            case Text() as text:
                yield self._pen.label(text, batch.opacity)
            case Image() as image:
                data = bitmap_bytes(image.image, round(_PIXELS_PER_UNIT * image.box.width))
                relation = self._part.get_or_add_image_part(io.BytesIO(data))[1]
                yield self._pen.picture(
                    image.box, relation, image.description or "Picture", image.opacity * batch.opacity
                )
            case Ramp() as ramp:
                yield from self._pen.ramp(ramp, batch.opacity)
            case _ if batch.ink:
                yield from self._outlined(batch.shapes, batch.ink)

    def _outlined(self, shapes: Sequence[Shape], ink: Ink) -> Iterator[Drawn]:
        pen, first = self._pen, shapes[0]
        if isinstance(first, Rect) and len(shapes) == 1:
            box, form = first.box, rounded(first.box, first.radius)
        else:
            figures = [figure for shape in shapes for figure in figures_of(shape)]
            points = np.concatenate([step for figure in figures for step in figure])
            box = Box.spanning(points.min(axis=0).tolist(), points.max(axis=0).tolist())
            form = pen.freeform(box, figures, ink.closed)
        fill = pen.scheme.fill(ink.fill, ink.opacity)
        # A tint is its colour, thinly, over a backing. That way it follows the deck's theme from dark to light.
        if ink.opacity == 1 and (share := pen.scheme.wash(ink.fill, ink.stroke)):
            backing = pen.scheme.fill(pen.scheme.theme.background) + pen.line("", 0, 1)
            yield pen.shape(pen.identity("Backing"), box, form + backing)
            fill = pen.scheme.fill(ink.stroke, share)
        yield pen.shape(
            pen.identity(_name(shapes)), box, form + fill + pen.line(ink.stroke, ink.width, ink.opacity, ink.dash)
        )


def _inside(group: Named) -> Sequence[Shape]:
    return list(cropped(group.shapes, group.clip)) if group.clip else group.shapes


def _called(name: str, shapes: Iterable[Shape]) -> list[Named]:
    return [shape for shape in shapes if isinstance(shape, Named) and shape.name == name]


def _has_whole_links(links: Named) -> bool:
    """Whether no link is drawn in two colours side by side, where an arrow could be taken for either."""
    refs = [ref for curves in links.shapes if isinstance(curves, Curves) for ref in set(curves.refs)]
    return len(refs) == len(set(refs))


def _layer_name(shape: Shape) -> str:
    return shape.name if isinstance(shape, Named) and isinstance(shape.name, str) else "parts"


def _leaves(shapes: Iterable[Shape], opacity: float, merge: bool) -> Iterator[tuple[Shape, float]]:
    for shape in shapes:
        if isinstance(shape, Named):
            yield from _leaves(_inside(shape), opacity * shape.opacity, merge)
        else:
            yield from (
                (one, opacity) for one in (by_link(shape) if isinstance(shape, Curves) and not merge else [shape])
            )


def _words(group: Named) -> str:
    return ", ".join(shape.text for shape in flattened(group.shapes) if isinstance(shape, Text) and shape.text)


def _name(shapes: Sequence[Shape]) -> str:
    match shapes[0]:
        case Curves(refs=refs) if refs:
            return str(refs[0]) if len(shapes) == len({*refs}) == 1 else "Links"
        case Marks(mark=mark):
            return "Arrows" if mark is Mark.ARROW else "Points"
        case Curves() | Polyline(fill=""):
            return "Line"
    return "Box" if len(shapes) == 1 else "Boxes"
