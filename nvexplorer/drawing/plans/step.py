"""One step as a page: each machine with its GPUs coloured by group, over its timeline. Several race on one clock."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from nvexplorer.analysis.planner import wording
from nvexplorer.analysis.planner.watching import MAX_SENDING_GPUS, WatchedStep, axes_of
from nvexplorer.document.look import Detail, Look
from nvexplorer.document.model import Document, View
from nvexplorer.document.planning.workload import Parallelism
from nvexplorer.drawing.charts.base import Row, Shareable
from nvexplorer.drawing.charts.race import DEAD_HEAT, room_for, times
from nvexplorer.drawing.diagram.overlay import Overlay
from nvexplorer.drawing.graphics.geometry import Box
from nvexplorer.drawing.graphics.shapes import Anchor, Named, PagePart, Polyline, Rect, Shape
from nvexplorer.drawing.graphics.style import BOLD, Style
from nvexplorer.drawing.layout.compose import whole
from nvexplorer.drawing.layout.layers import Excerpt, default_layers, without_idle
from nvexplorer.drawing.page import legend, words
from nvexplorer.drawing.page.heading import Heading, with_heading
from nvexplorer.drawing.page.page import Page, Panel, on_one_scale
from nvexplorer.drawing.page.picture import make_picture
from nvexplorer.drawing.plans import timeline
from nvexplorer.drawing.plans.playback import StepPlayback, busiest_moment_s
from nvexplorer.hardware.parts import Kind
from nvexplorer.hardware.topology import Topology, split_id
from nvexplorer.support.arrays import Floats
from nvexplorer.support.caching import cached_property
from nvexplorer.support.units import counted, format_time, inflected, listed

_LINE_EMS = 1.5
_ROW_EMS, _LEAST_ROWS_EMS, _MOST_ROWS_SHARE = 2.3, 2.8, 0.29  # the share is of the page's room
_FASTEST_PX_PER_S = 700.0
_BADGE_MARGIN_PX = 34.0  # above and below a diagram, for the badge of a fault
_WAITS = "Waits for traffic"


@dataclass(frozen=True, eq=False)
class StepPage(Page):
    """`tracks` has the box of the timeline of each of `steps`. All start together, and the slowest is the longest."""

    steps: Sequence[WatchedStep] = ()
    tracks: Sequence[Box] = ()


@dataclass(frozen=True, kw_only=True, eq=False)
class StepPicture(Shareable):
    """`steps` has an entry for each of `machines`. A still shows the share `moment` of the run, or a busy one."""

    machines: Sequence[Document]
    steps: list[WatchedStep]
    groups: Parallelism | None = None
    moment: float | None = None
    hide_idle: bool = False

    @cached_property
    def playbacks(self) -> list[StepPlayback]:
        return [StepPlayback.of(step) for step in self.steps]

    @property
    def axis(self) -> Parallelism | None:
        """The groups that colour the GPUs."""
        axes = axes_of(self.steps[0].plan)
        return self.groups if self.groups in axes else next(iter(axes), None)

    @property
    def claim(self) -> str:
        """Who won a race, or else which groups stay inside a domain."""
        if not self.steps[1:]:
            return _whereabouts(self.steps[0])
        times_s = [step.plan.step.time_s for step in self.steps]
        first, last = (self.machines[times_s.index(pick(times_s))].title for pick in (min, max))
        ratio = max(times_s) / min(times_s)
        return f"{first} is {times(ratio)} as fast as {last}." if ratio >= DEAD_HEAT else "A dead heat."

    @property
    def heading(self) -> Heading:
        plan, machine = self.steps[0].plan, self.machines[0]
        subtitle = f"{self.claim} {wording.title(plan).removeprefix(plan.workload.model.name + ', ')}."
        if self.steps[1:]:
            return Heading(self.title, subtitle, "Side by side", _misfits(self.steps))
        healthy = self.steps[0].healthy
        figures = [(format_time(healthy.step.time_s), "when healthy")] if healthy else []
        figures.append((format_time(plan.step.time_s), "per step, estimated"))
        return Heading(self.title, subtitle, machine.title, [*words.warnings(machine), *_misfits(self.steps)], figures)

    def at(self, moment: float) -> "StepPicture":
        return replace(self, moment=moment)

    def rows(self) -> list[Row]:
        return [
            ("Machine", "Stage", "Pass", "Micro-batch", "Chunk", "Doing", "Overlapped", "Start (s)", "End (s)"),
            *(
                (
                    *(machine.title, span.stage + 1, span.of.phase.value, span.of.micro_batch + 1, span.of.chunk + 1),
                    span.exchange.name if span.exchange else wording.COMPUTE,
                    *("yes" if span.hidden else "no", span.start_s, span.end_s),
                )
                for machine, step in zip(self.machines, self.steps, strict=True)
                for span in step.schedule.spans
            ),
        ]

    def page(self, style: Style, size: tuple[float, float]) -> StepPage:
        return self.framed(style, size, self.heading)

    def framed(
        self, style: Style, size: tuple[float, float], heading: Heading | None, within: Box | None = None
    ) -> StepPage:
        """Laid out from the bottom up: the notes, the key, the timelines, and the diagrams in what is left."""
        room, em = room_for(style, size, heading, within)
        room = within or room._replace(height=size[1] - room.top - (1.2 if heading else 0.3) * em)
        footer, bottom = self._footer(room, style, em)
        tracks, rows, top = self._timelines(room._replace(height=bottom - room.top), style, em)
        panels, names = self._diagrams(room._replace(height=max(top - room.top, 4 * em)), style, em)
        duration_s, longest = max(each.duration_s for each in self.playbacks), max(track.width for track in tracks)

        def playheads(time_s: float) -> list[Shape]:
            shapes: list[Shape] = []
            for track in tracks:
                x = min(track.left + longest * time_s / duration_s, track.right)
                shapes.append(Rect(Box(x - 1.5, track.top - 0.2 * em, 3, track.height + 0.2 * em), 1, style.theme.text))
                done = style.text("Finished", x + 0.6 * em, track.y, em, style.theme.accent, BOLD)
                shapes += [done] if x == track.right and done.box.right < track.left + longest else []
            return shapes

        fixed = [*names, *rows, footer]
        time_s = busiest_moment_s(self.playbacks) if self.moment is None else self.moment * duration_s
        page = StepPage(
            *size, style, fixed, panels, time_s, self.title, moving=playheads, steps=self.steps, tracks=tracks
        )
        return with_heading(page, heading)

    def _footer(self, room: Box, style: Style, em: float) -> tuple[Shape, float]:
        """Its shapes, and where it starts."""
        rows = legend.in_rows(timeline.keys_of(self.steps, style.theme), room.width, em, style)
        notes = style.wrapped(self._note(), em, room.width, most_lines=3)
        top = room.bottom - (len(rows) + len(notes)) * _LINE_EMS * em
        ys = [top + (index + 0.5) * _LINE_EMS * em for index in range(len(rows) + len(notes))]
        keys = [
            shape
            for row, y in zip(rows, ys, strict=False)
            for shape in legend.row_shapes(row, room.left, y, em, style)[0]
        ]
        lines = [
            style.text(note, room.left, y, em, style.theme.dim) for note, y in zip(notes, ys[len(rows) :], strict=True)
        ]
        return Named(PagePart.FOOTER, [Named(PagePart.LEGEND, keys), *lines]), top - 0.3 * em

    def _note(self) -> str:
        plan, schedule = self.steps[0].plan, self.steps[0].schedule
        layers = -(-plan.shard.layers // plan.layout.vp)
        batches = counted(plan.shard.micro_batches, "micro-batch", "micro-batches")
        batches = (
            f"{schedule.micro_batches} of {batches}" if schedule.micro_batches < plan.shard.micro_batches else batches
        )
        merged = f", {layers} layers drawn as {schedule.layers}" if schedule.layers < layers else ""
        sentences = [f"Schematic, in true order and proportions: {batches}{merged}."]
        sentences.append(f"GPUs glow as they compute{f', coloured by {self.axis} group' if self.axis else ''}.")
        sentences += ["Only the first groups show traffic."] if plan.layout.gpus > MAX_SENDING_GPUS else []
        return " ".join(sentences)

    def _timelines(self, room: Box, style: Style, em: float) -> tuple[list[Box], list[Shape], float]:
        """Their tracks and shapes at the foot of `room`, and where they start."""
        theme, count, stages = style.theme, len(self.steps), self.steps[0].schedule.stages
        height = min(max(stages * _ROW_EMS, _LEAST_ROWS_EMS) * em, _MOST_ROWS_SHARE * room.height * 1.2 / (0.2 + count))
        head, duration_s = 1.6 * em, max(step.schedule.duration_s for step in self.steps)
        top = room.bottom - count * (head + height)
        left = room.left + 4.8 * em
        widest = max(style.measure(text, BOLD) for step in self.steps for text, _ in timeline.wait_words(step))
        right = room.right - (widest + 0.8) * em
        tracks, shapes = [], list[Shape]()
        for index, (machine, step) in enumerate(zip(self.machines, self.steps, strict=True)):
            y = top + index * (head + height) + 0.8 * em
            track = Box(left, y + 0.8 * em, (right - left) * step.schedule.duration_s / duration_s, height)
            tracks.append(track)
            shapes += [timeline.row_shapes(step, track, style)]
            shapes += timeline.row_labels(step, track, room.left, room.right, style, em)
            name = style.elided(machine.title, em, room.width / 4, BOLD)
            label = f"{name}: {format_time(step.plan.step.time_s)} per step" if count > 1 else "Time →"
            first = style.text(label, room.left, y, em, *(("", BOLD) if count > 1 else (theme.dim, 400)))
            last = style.text(_WAITS, room.right, y, em, theme.dim, anchor=Anchor.END)
            shapes += [first, last, *_cut(step, track, (first.box.right + em, last.box.left - em), y, style, em)]
        return tracks, shapes, top - 0.2 * em

    def _diagrams(self, room: Box, style: Style, em: float) -> tuple[list[Panel], list[Shape]]:
        """Side by side, with one scale for the widths of links and one for the dots."""
        count, panels, names, fastest_bytes_per_s = len(self.steps), [], list[Shape](), 1.0
        width = (room.width + 2 * em) / count - 2 * em
        for index, (machine, playback) in enumerate(zip(self.machines, self.playbacks, strict=True)):
            viewport = Box(room.left + index * (width + 2 * em), room.top, width, room.height)
            if count > 1:
                title = style.elided(" · ".join([machine.title, *words.warnings(machine)]), 1.15 * em, width, BOLD)
                where = style.elided(_whereabouts(playback.step), em, width)
                names.append(style.text(title, viewport.left, room.top + 0.8 * em, 1.15 * em, weight=BOLD))
                names.append(style.text(where, viewport.left, room.top + 2.1 * em, em, style.theme.dim))
                viewport = viewport.padded(top=-3 * em)
            panels.append(panel := _panel(machine, playback, self.axis, viewport, self.hide_idle))
            peaks = playback.traffic.patterns.max(axis=0, initial=0)
            for paths in panel.diagram(style, 0.0).dot_paths:
                fastest_bytes_per_s = max(fastest_bytes_per_s, float(paths.share_of(peaks).max(initial=0)))
        slowest = max(self.playbacks, key=lambda playback: playback.duration_s)
        px_per_byte = _FASTEST_PX_PER_S * slowest.loop_s / (fastest_bytes_per_s * slowest.duration_s)
        return on_one_scale([replace(panel, px_per_byte=px_per_byte) for panel in panels], style), names


def _panel(
    machine: Document, playback: StepPlayback, axis: Parallelism | None, viewport: Box, hide_idle: bool
) -> Panel:
    step, topology = playback.step, machine.topology
    groups = step.plan.placement.groups(axis) if axis else step.plan.placement.stages
    series = {gpu: index for index, group in enumerate(groups) for gpu in group}
    layers = tuple(sorted(default_layers(topology, playback.traffic.total_bytes)))
    flat = replace(machine, view=machine.view if machine.view in (View.FABRIC, View.BLOCK) else None)
    marks = Overlay(device_series=series, flagged=step.slowed_gpus)
    panel = make_picture(Look(shown_layers=layers, detail=Detail.SIMPLE), flat, None, marks).panel
    is_placed = panel.scene.view in machine.positions or machine.annotations
    scene, margins = panel.scene, (_BADGE_MARGIN_PX if step.healthy else 0.0, 0.0)
    if not is_placed:
        excerpt = (without_idle if hide_idle else _without_idle_tiers)(topology, playback.traffic.total_bytes)
        scene = replace(scene, frame=(viewport.width, viewport.height), excerpt=excerpt)
    return replace(panel, scene=scene, viewport=viewport, playback=playback, captioned=False, margins=margins)


def _without_idle_tiers(topology: Topology, lane_bytes: Floats) -> Excerpt | None:
    """A spine that carries nothing would take the room of the GPUs."""
    used = without_idle(topology, lane_bytes).devices
    switches = set(topology.of_kind(Kind.NETWORK_SWITCH))
    tiers_in_use = {split_id(name)[0] for name in switches & used}
    idle = {name for name in switches if split_id(name)[0] not in tiers_in_use}
    if not (idle and tiers_in_use):
        return None
    links = frozenset(index for index, link in enumerate(topology.links) if idle.isdisjoint((link.a, link.b)))
    members = tuple(name for name in whole(topology).members if name not in idle)
    return Excerpt(frozenset(topology.index.keys() - idle), links, members)


def _cut(step: WatchedStep, track: Box, free: tuple[float, float], y: float, style: Style, em: float) -> list[Shape]:
    """Marks the steady state, where micro-batches are left out. Its words go between the two ends of `free`."""
    if not (missing := step.plan.shard.micro_batches - step.schedule.micro_batches):
        return []
    passes = [span for span in step.schedule.spans if span.exchange is None and span.stage == 0]
    x = timeline.span_box(passes[len(passes) // 2], step, track).left
    text = style.text(
        f"{counted(missing, 'more micro-batch', 'more micro-batches')} here", x + 0.7 * em, y, em, style.theme.dim
    )
    if not free[0] <= x <= free[1] - text.box.width - em:
        return []
    tip = np.array([(x - 0.35 * em, y - 0.25 * em), (x + 0.35 * em, y - 0.25 * em), (x, y + 0.45 * em)])
    return [Polyline(tip, fill=style.theme.dim), text]


def _whereabouts(step: WatchedStep) -> str:
    """Which of the groups that communicate stay inside a domain."""
    sending = {exchange.axis for exchange in step.plan.calls}
    axes = {axis: stays for axis, stays in axes_of(step.plan).items() if axis in sending}
    inside, outside = ([axis.value for axis in axes if axes[axis] is stays] for stays in (True, False))
    stay = f"{listed(inside, 5)} {inflected(len(inside), 'stays', 'stay')} inside a domain" if inside else ""
    leave = f"{listed(outside, 5)} {inflected(len(outside), 'leaves', 'leave')} {'it' if inside else 'the domain'}"
    return f"{'; '.join(filter(None, [stay, leave if outside else ''])) or 'Nothing passes between GPUs'}."


def _misfits(steps: Sequence[WatchedStep]) -> list[str]:
    count = sum(not step.plan.shard.fits for step in steps)
    return [f"Does not fit in memory{f' on {count} of {len(steps)}' if steps[1:] else ''}"] if count else []
