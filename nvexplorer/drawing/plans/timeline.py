"""The timeline of a step: a row for each stage of the pipeline, and its key."""

import numpy as np

from nvexplorer.analysis.planner.schedule import Pass, Phase, Span
from nvexplorer.analysis.planner.watching import NOTICED, WatchedStep, waits_s
from nvexplorer.document.planning.workload import Parallelism
from nvexplorer.drawing.graphics.geometry import Box
from nvexplorer.drawing.graphics.shapes import Anchor, Curves, Named, Rect, Shape
from nvexplorer.drawing.graphics.style import BOLD, MEDIUM, Style
from nvexplorer.drawing.graphics.theme import Theme
from nvexplorer.drawing.page.legend import Key, Swatch
from nvexplorer.drawing.plans.playback import SERIES
from nvexplorer.support.units import format_time

_HIDDEN_SHARE = 0.24  # of a row's height
_ROW_SHARE = 0.86  # of its pitch
_HATCH_PX = 10.0
_THINNEST_PX = 1.5  # so that a brief send can be found, unless a row has hundreds
_LATER_CHUNK = 0.62  # of the first chunk's colour, for every second one
_TRAFFIC = {
    Parallelism.TP: "TP all-reduce",
    Parallelism.CP: "CP keys",
    Parallelism.EP: "EP tokens",
    Parallelism.PP: "PP send",
    Parallelism.DP: "DP gradients",
}


def compute_colour(of: Pass, theme: Theme) -> str:
    if of.phase is Phase.UPDATE:
        return theme.tint(theme.text, 0.8)
    if of.phase is Phase.FORWARD:
        return theme.tint(theme.series_colour(0), 0.48 * (_LATER_CHUNK if of.chunk % 2 else 1))
    return theme.tint(theme.dim, 0.42 * (_LATER_CHUNK if of.chunk % 2 else 1))


def span_box(span: Span, step: WatchedStep, track: Box) -> Box:
    """`track` holds the whole schedule. Hidden traffic is a strip along the foot of its row."""
    pitch, scale = track.height / step.schedule.stages, track.width / step.schedule.duration_s
    box = Box(
        track.left + span.start_s * scale, track.top + span.stage * pitch, span.time_s * scale, pitch * _ROW_SHARE
    )
    return box.padded(top=-box.height * (1 - _HIDDEN_SHARE)) if span.hidden else box


def row_shapes(step: WatchedStep, track: Box, style: Style) -> Shape:
    """The spans over a hatched ground, which is left showing in the bubble. A pass bears its micro-batch's number."""
    theme, size, pitch = style.theme, style.least_text_px, track.height / step.schedule.stages
    rows = [
        Box(track.left, track.top + n * pitch, track.width, pitch * _ROW_SHARE) for n in range(step.schedule.stages)
    ]
    shapes = [shape for row in rows for shape in _hatched(row, theme)]
    numbers: dict[tuple[int, Pass], Shape] = {}
    starts: dict[tuple[int, Pass], Box] = {}
    traffic: list[Shape] = []
    thinnest = min(_THINNEST_PX, track.width * len(rows) / len(step.schedule.spans) / 8)
    for span in sorted(step.schedule.spans, key=lambda span: span.hidden):
        box = span_box(span, step, track)
        colour = theme.series_colour(SERIES[span.exchange.axis]) if span.exchange else compute_colour(span.of, theme)
        (traffic if span.exchange else shapes).append(Rect(box._replace(width=max(box.width, thinnest)), 0, colour))
        starts.setdefault((span.stage, span.of), box)
        is_pass = span.exchange is None and span.of.phase is not Phase.UPDATE
        if is_pass and step.schedule.micro_batches > 1 and (height := box.height * (1 - _HIDDEN_SHARE)) >= size:
            y = box.top + 0.55 * height
            number = style.text(str(span.of.micro_batch + 1), box.x, y, size, "", MEDIUM, Anchor.MIDDLE)
            if (0.64 * len(number.text) + 0.1) * size <= box.width:  # by its digits, so that like passes agree
                numbers.setdefault((span.stage, span.of), number)
    gap = min(2.0, track.width / (len(starts) / len(rows)) / 12)
    gaps = [Rect(box._replace(width=gap), 0, theme.background) for box in starts.values()]
    return Named("timeline", [*shapes, *gaps, *traffic, *numbers.values()])


def wait_words(step: WatchedStep) -> list[tuple[str, float]]:
    """Each stage's wait in the whole step, and the seconds that faults have added to it."""
    waits = waits_s(step.plan)
    before = waits_s(step.healthy) if step.healthy else waits
    added = [now - was if now > NOTICED * was else 0.0 for now, was in zip(waits, before, strict=True)]
    return [
        ((format_time(wait_s) if wait_s else "none") + (f" (+{format_time(added_s)})" if added_s else ""), added_s)
        for wait_s, added_s in zip(waits, added, strict=True)
    ]


def row_labels(step: WatchedStep, track: Box, left: float, right: float, style: Style, em: float) -> list[Shape]:
    """Each stage's name and wait. Those that a fault hits hardest are marked, and come first where rows are crowded."""
    theme, pitch, waits = style.theme, track.height / step.schedule.stages, wait_words(step)
    most_s, labelled, shapes = max(added_s for _, added_s in waits), list[int](), list[Shape]()
    for stage, (words, added_s) in sorted(enumerate(waits), key=lambda entry: -entry[1][1]):
        if all(abs(stage - other) * pitch >= 1.02 * em for other in labelled):
            labelled.append(stage)
            y, warning = track.top + pitch * (stage + _ROW_SHARE / 2), theme.warning if added_s > most_s / 2 else ""
            shapes.append(
                style.text(f"Stage {stage + 1}" if waits[1:] else "All GPUs", left, y, em, warning or theme.dim)
            )
            shapes.append(style.text(words, right, y, em, warning, BOLD, Anchor.END))
    return shapes


def keys_of(steps: list[WatchedStep], theme: Theme) -> list[Key]:
    """Only what the timelines have."""
    spans = [span for step in steps for span in step.schedule.spans]

    def block(colour: str) -> Swatch:
        return Swatch(1.0, lambda box: [Rect(box, 3, colour)])

    def strip(box: Box) -> list[Shape]:
        foot = box.padded(top=-box.height * (1 - _HIDDEN_SHARE))
        return [Rect(box, 3, compute_colour(Pass(Phase.BACKWARD), theme)), Rect(foot, 0, theme.text)]

    phases = {span.of.phase for span in spans if span.exchange is None}
    axes = {span.exchange.axis for span in spans if span.exchange}
    keys: list[Key] = [(block(compute_colour(Pass(phase), theme)), phase.value) for phase in Phase if phase in phases]
    keys += [(block(theme.series_colour(SERIES[axis])), _TRAFFIC[axis]) for axis in Parallelism if axis in axes]
    keys += [(Swatch(1.0, strip), "Overlapped")] if any(span.hidden for span in spans) else []
    if any(step.schedule.stages > 1 for step in steps):
        keys.append((Swatch(1.0, lambda box: _hatched(box, theme)), "Bubble"))
    if any(step.slowed_gpus for step in steps):
        keys.append((Swatch(1.0, lambda box: [Rect(box, 3, "", theme.warning, 2, dashed=True)]), "Slowed"))
    return keys


def _hatched(box: Box, theme: Theme) -> list[Shape]:
    lefts = np.arange(box.left - box.height, box.right, _HATCH_PX)
    xs = np.clip(lefts[:, None] + (0, box.height), box.left, box.right)
    ends = np.stack([xs, box.bottom - (xs - lefts[:, None])], axis=2)
    cubics = ends[:, :1] + (ends[:, 1:] - ends[:, :1]) * np.linspace(0, 1, 4)[None, :, None]
    return [Curves(cubics, theme.tint(theme.dim, 0.42), 1.5)]
