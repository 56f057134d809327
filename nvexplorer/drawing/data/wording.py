"""What the data view says: a name and a sentence for each step, and what a parcel holds."""

from dataclasses import dataclass

import numpy as np

from nvexplorer.drawing.data.script import MOST_PARCELS, Parcel, Script
from nvexplorer.engine.explain.steps import opening_of
from nvexplorer.engine.traffic import Collective
from nvexplorer.support.units import capitalised, counted, format_size, listed

_MOST_TOLD = 300  # steps of a followed chunk that get a sentence of their own
_ENDINGS = {
    Collective.ALL_REDUCE: "Every GPU has the whole sum of every chunk.",
    Collective.ALL_GATHER: "Every GPU has the chunk of every GPU.",
    Collective.REDUCE_SCATTER: "Each GPU has the whole sum of its own chunk.",
    Collective.ALLTOALL: "Each GPU has what every GPU had for it: rows have become columns.",
    Collective.BROADCAST: "Every GPU has the data of {root}.",
    Collective.REDUCE: "Only {root} has the whole sum.",
    Collective.GATHER: "{root} has the chunk of every GPU.",
    Collective.SCATTER: "Each GPU has its own chunk of the data of {root}.",
    Collective.SENDRECV: "Each GPU has the buffer of the rank before it.",
    Collective.COPY: "Both ends have the data.",
}


@dataclass(frozen=True)
class Step:
    """`time_s` is the moment that a still of it shows."""

    phase: str
    count: str  # such as `step 3 of 14`; empty at the start and the end
    sentence: str
    time_s: float

    @property
    def name(self) -> str:
        return capitalised(self.phase) + (f", {self.count}" if self.count else "")


def steps_in(script: Script, times_s: list[float]) -> list[Step]:
    """The start, each beat at one of `times_s`, and the end."""
    result, total = script.result, script.first_steps[-1]
    steps = [Step("start", "", opening_of(script.plan), result.start_s)]
    for index, (beat, time_s) in enumerate(zip(script.beats, times_s, strict=True)):
        sends = script.sends[beat.sends]
        count = f"step {beat.end:,}" if beat.end - beat.first == 1 else f"steps {beat.first + 1:,}–{beat.end:,}"
        sentence = _about_followed(script, index) or f"{sends.caption}."
        steps.append(Step(sends.phase, f"{count} of {total:,}" if total > 1 else "", sentence, time_s))
    ending = _ENDINGS[result.job.collective].format(root=holder_name(script, 0))
    return [*steps, Step("done", "", ending, result.phases[-1].end_s)]


def _about_followed(script: Script, beat: int) -> str:
    """Where the followed chunk makes a single move, the sentence is about that."""
    if script.chunk is None or len(script.beats) > _MOST_TOLD:
        return ""
    lit = {parcel.edge: parcel for parcel in script.parcels(beat) if parcel.is_lit}
    if len(lit) != 1:
        return "" if lit else f"Chunk {script.chunk} waits while others move."
    (parcel,) = lit.values()
    source, target, count = holder_name(script, parcel.source), holder_name(script, parcel.target), sum(parcel.counts)
    what = f"chunk {script.chunk}"
    if script.adds:
        what = {1: "its part", len(script.ranks): "the whole sum"}.get(count, f"the sum of {count:,} parts")
    adds = ", which adds its own" if script.sends[parcel.sends].reduces else ""
    return f"{capitalised(source)} passes {what} to {target}{adds}."


def caveat(script: Script) -> str:
    """How the picture differs from the run."""
    stages = [stage.sends for stage in script.plan.schedule.stages if sum(one.step_count for one in stage.sends) > 1]
    overlapping = [sends[0] for sends in stages if sends[1:] or sends[0].first_steps is not None]
    notes = [
        "all at once, shown in rounds" if sends.channels is None else "a pipeline, slowed into steps"
        for sends in overlapping[:1]
    ]
    if script.chunk is None and not script.is_whole:
        notes.append("a sample of the chunks")
    elif script.most_parcels > MOST_PARCELS:
        notes.append(f"at most {MOST_PARCELS} of {script.most_parcels:,} parcels")
    return capitalised("; ".join(notes))


def about_slices(script: Script) -> str:
    """Says so if the switches hand their sums to only some of the GPUs."""
    ranks = len(script.ranks)
    back = next((sends for sends in script.sends if sends.sources[0] >= ranks > sends.targets[0]), None)
    owners = ranks if back is None else len(np.unique(back.targets))
    return f"only {owners:,} of the {ranks:,} GPUs own a slice" if owners < ranks else ""


def holder_name(script: Script, holder: int) -> str:
    return script.topology.device(script.ranks[holder]).name if holder < len(script.ranks) else "the switch"


def about_parcel(script: Script, parcel: Parcel, share: float) -> list[str]:
    """What it holds, where it goes and how big it is. `share` of it takes the way that is pointed at."""
    chunks, owners = sorted(set(parcel.chunks)), script.owners
    what = f"Chunk {chunks[0]}" if len(chunks) == 1 else counted(len(chunks), "chunk")
    names = listed([owners.names[owner] for owner in np.flatnonzero(parcel.counts)], 4)
    parts = round(sum(parcel.counts) / len(parcel.chunks))
    if script.adds and parts == len(script.ranks):
        content = f"the whole sum of {counted(parts, 'GPU')}"
    elif script.adds and parts > 1:
        content = f"a sum of {parts:,} of {counted(len(script.ranks), 'GPU')}, from {names}"
    else:
        content = f"data from {names}"
    source, target = holder_name(script, parcel.source), holder_name(script, parcel.target)
    size = format_size(parcel.size_bytes * share) + (" of it on this path" if share < 0.999 else "")
    channels = script.plan.channel_count
    noun = "ring" if script.result.rings else "channel"
    return [
        f"{what}: {content}",
        f"From {source} to {target}" + (", where it is added" if script.sends[parcel.sends].reduces else ""),
        size + (f" · {noun} {parcel.channel + 1} of {channels}" if channels > 1 else ""),
    ]
