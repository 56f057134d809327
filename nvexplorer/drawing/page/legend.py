"""The keys to a picture: what the colours and widths of its links mean, and the shapes of its devices."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from nvexplorer.drawing.data.key import KEY_PX, data_keys
from nvexplorer.drawing.data.playback import DataPlayback
from nvexplorer.drawing.diagram.badges import sorts_of
from nvexplorer.drawing.diagram.devices import outline
from nvexplorer.drawing.diagram.diagram import Diagram
from nvexplorer.drawing.diagram.playback import Playback
from nvexplorer.drawing.diagram.strokes import limiting_curves, series_curves
from nvexplorer.drawing.graphics.geometry import Box, line
from nvexplorer.drawing.graphics.glyphs import Glyph
from nvexplorer.drawing.graphics.shapes import Curves, Named, PagePart, Ramp, Shape
from nvexplorer.drawing.graphics.style import Style
from nvexplorer.drawing.graphics.theme import LOAD_STOPS, Theme
from nvexplorer.drawing.graphics.weight import width_px
from nvexplorer.hardware.parts import Kind
from nvexplorer.support.arrays import Floats
from nvexplorer.support.units import capitalised, format_rate

_MOST_SERIES = 8
_GAP_EMS, _SWATCH_GAP_EMS = 1.3, 0.4
_WIDEST_SWATCH_EMS = 1.6  # a band wider than this would not fit in a line, so the key shows a round rate instead
_ROUND_RATES = (400e9, 200e9, 100e9, 50e9, 25e9, 10e9, 1e9)


class Swatch(NamedTuple):
    """Shapes to fill a box one em high."""

    ems: float
    shapes: Callable[[Box], Sequence[Shape]]


Key = Sequence[str | Swatch]  # words and swatches that stay on one line
_GAP = Swatch(0.1, lambda _: [])


def legend(
    playback: Playback | None, x: float, y: float, size: float, style: Style, diagrams: Sequence[Diagram] = ()
) -> tuple[Shape, float]:
    """The keys to colours and to the widths in `diagrams`, from `x` along the line `y`, and where they end."""
    shapes, right = row_shapes([*colour_keys(playback, style), *width_keys(diagrams, size, style)], x, y, size, style)
    return Named(PagePart.LEGEND, shapes), right


def row_shapes(keys: Sequence[Key], x: float, y: float, size: float, style: Style) -> tuple[list[Shape], float]:
    shapes, right = list[Shape](), x
    for key in keys:
        for part in key:
            if isinstance(part, Swatch):
                shapes += part.shapes(box := Box(x, y - size / 2, part.ems * size, size))
            else:
                shapes.append(text := style.text(part, x, y, size, style.theme.dim))
                box = text.box
            right, x = box.right, box.right + _SWATCH_GAP_EMS * size
        x = right + _GAP_EMS * size
    return shapes, right


def in_rows(keys: Sequence[Key], width: float, size: float, style: Style) -> list[list[Key]]:
    """As many keys to a row as fit."""
    rows: list[list[Key]] = []
    for key in keys:
        if rows and row_shapes([*rows[-1], key], 0, 0, size, style)[1] <= width:
            rows[-1].append(key)
        else:
            rows.append([key])
    return rows


def colour_keys(playback: Playback | None, style: Style) -> list[Key]:
    if isinstance(playback, DataPlayback):
        return [_glyph_key(glyph, style.elided(words, 1, 20)) for glyph, words in data_keys(playback, style)]
    theme, names = style.theme, [name for name, _ in playback.series] if playback else []

    def series(index: int) -> Swatch:
        return Swatch(
            2.4 if theme.patterned else 1.2, lambda box: [series_curves(_across(box), index, _thin(box), theme)]
        )

    keys: list[Key] = [(series(index), style.elided(name, 1, 9)) for index, name in enumerate(names[:_MOST_SERIES])]
    if names[_MOST_SERIES:]:
        keys.append([f"and {len(names) - _MOST_SERIES} more"])
    if names[1:]:
        keys.append((Swatch(1.2, lambda box: [Curves(_across(box), theme.text, 2 * _thin(box))]), "Shared"))
    if not names:
        stops = tuple(zip(LOAD_STOPS, theme.load, strict=True))
        keys.append(("Link load 0", Swatch(5.5, lambda box: [Ramp(box.grown(0, -0.24 * box.height), stops)]), "100 %"))
    if playback and playback.limiting:
        keys.append(
            (
                Swatch(1.4, lambda box: limiting_curves(Curves(_across(box), theme.load[-1], _thin(box)), theme)),
                "Sets the pace",
            )
        )
    return keys


def _glyph_key(glyph: Glyph | None, words: str) -> Key:
    if glyph is None:
        return [words]
    return Swatch(glyph.box.width / KEY_PX, lambda box: [glyph.at(box.x, box.y, box.height / KEY_PX)]), words


def width_keys(diagrams: Sequence[Diagram], size: float, style: Style) -> list[Key]:
    """The thinnest and the widest stroke of some diagrams that share a scale. If there is one sort, it is named."""
    sorts = [(sort, diagram.scene.topology) for diagram in diagrams for sort in sorts_of(diagram.strokes)]
    named = {(sort.name(topology), sort.bytes_per_s(topology)) for sort, topology in sorts if not sort.is_hairline}
    hairlines = {(sort.name(topology), sort.bytes_per_s(topology)) for sort, topology in sorts if sort.is_hairline}

    def stroke(width: float) -> Swatch:
        return Swatch(
            1.5 + width / size,
            lambda box: [Curves(_across(box), style.theme.tint(style.theme.dim, 0.7), max(width, 1.0))],
        )

    def widths(bytes_per_s: float) -> float:
        return diagrams[0].weight * float(width_px(bytes_per_s))

    keys: list[Key] = []
    each = " per link," * all(sort.links == 1 for sort, _ in sorts)
    words = f"{min(named)[0]}, {format_rate(min(named)[1])}{each} each way" if len(named) == 1 else ""
    fitting = sorted({rate for _, rate in named if widths(rate) <= _WIDEST_SWATCH_EMS * size})
    if fitting and words:
        keys.append((stroke(widths(fitting[0])), words))
    elif named:
        *thinner, rate = fitting or sorted(r for r in _ROUND_RATES if widths(r) <= _WIDEST_SWATCH_EMS * size)[-1:]
        thinnest: Key = [stroke(widths(thinner[0])), format_rate(thinner[0]), _GAP] if thinner else []
        keys.append([*thinnest, stroke(widths(rate)), f"{format_rate(rate)} each way"])
        keys += [[f"Each band: {words}"]] if words else []
    if len(hairlines) == 1:
        name, rate = min(hairlines)
        keys.append(
            (
                stroke(1),
                f"{name}, not to scale" if named else f"{name}, {format_rate(rate)}{each} each way, not to scale",
            )
        )
    elif hairlines:
        keys.append((stroke(1), "not to scale"))
    return keys


def device_keys(kinds: Sequence[Kind], theme: Theme) -> list[Key]:
    def swatch(kind: Kind) -> Swatch:
        return Swatch(1.5, lambda box: [outline(kind, box.grown(0, -0.05 * box.height), theme.devices[kind], theme)])

    return [(swatch(kind), capitalised(kind.label)) for kind in kinds]


def _across(box: Box) -> Floats:
    return line((box.left, box.y), (box.right, box.y))[None]


def _thin(box: Box) -> float:
    return box.height / 6
