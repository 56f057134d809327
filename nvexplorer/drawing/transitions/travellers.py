"""A device on its way between two diagrams. Its body changes shape, and the words that both give it stay legible."""

from dataclasses import replace

from nvexplorer.drawing.graphics.geometry import Box, Camera, eased
from nvexplorer.drawing.graphics.shapes import Polyline, Rect, Shape, Text
from nvexplorer.drawing.graphics.theme import mix
from nvexplorer.drawing.transitions.dissolve import extent
from nvexplorer.drawing.transitions.layers import Layer

_TURN = 0.35  # what is written on it at one end is gone this far from there
_LEAST_LETTERED = 0.3  # of its size


class Traveller:
    """Each end is a box and the shapes drawn in it. Unless it `is_lettered`, only its body is drawn."""

    def __init__(self, old: tuple[Box, list[Shape]], new: tuple[Box, list[Shape]], is_lettered: bool) -> None:
        self._homes, drawn = (old[0], new[0]), (old[1], new[1])
        self._bodies = [_body_among(*end) for end in (old, new)]
        words = [{shape.text: shape for shape in shapes if isinstance(shape, Text)} for shapes in drawn]
        shared = words[0].keys() & words[1].keys() if is_lettered else set()
        self._words = [([words[1][text]], words[0][text], words[1][text]) for text in sorted(shared)]
        self._trims, self._own_words = (
            [
                [
                    shape
                    for shape in shapes
                    if is_lettered
                    and isinstance(shape, Text) == are_words
                    and shape is not body
                    and getattr(shape, "text", None) not in shared
                ]
                for shapes, body in zip(drawn, self._bodies, strict=True)
            ]
            for are_words in (False, True)
        )
        self._is_alike = len(self._trims[0]) == len(self._trims[1])

    def at(self, share: float, box: Box) -> list[Layer]:
        near, shifts = int(share > 0.5), [Camera.fitting(home, box) for home in self._homes]
        layers, opacity = [Layer(self._body(near, share, box))], 1 - eased(min(share, 1 - share) / _TURN) ** 2
        if shifts[near].scale < _LEAST_LETTERED:
            return layers
        room = self._homes[near].grown(12)
        layers += [
            Layer(self._trims[near], room, 1.0 if self._is_alike else opacity, shifts[near]),
            Layer(self._own_words[near], room, opacity, shifts[near]),
        ]
        for shapes, old, new in self._words:
            place = shifts[0].box(old.box).towards(shifts[1].box(new.box), share)
            layers.append(Layer(shapes, extent(new), shift=Camera.fitting(new.box, place)))
        return layers

    def _body(self, near: int, share: float, box: Box) -> list[Shape]:
        old, new = self._bodies
        if not (body := self._bodies[near]):
            return []
        if old and new and old.stroke and new.stroke:
            turned = round(share, 1)
            body = replace(body, fill=mix(old.fill, new.fill, turned), stroke=mix(old.stroke, new.stroke, turned))
        home = self._homes[near]
        if isinstance(body, Rect):
            return [replace(body, box=box, radius=body.radius * min(box[2:]) / max(min(home[2:]), 1))]
        return [replace(body, points=(body.points - home[:2]) / home[2:] * box[2:] + box[:2])]


def _body_among(box: Box, shapes: list[Shape]) -> Rect | Polyline | None:
    """The filled shape that is nearest the box in size."""
    filled = (shape for shape in shapes if isinstance(shape, Rect | Polyline) and shape.fill)
    return min(filled, key=lambda shape: abs(extent(shape).width - box.width - 4), default=None)
