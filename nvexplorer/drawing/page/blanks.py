"""Fills the blanks in words from the wiring and the engine: `{time}`, `{ring.busbw}`, `{time/healthy.time}`.

Each word before a dot changes what the figure is about: `{dgx-h100.9nodes.alltoall.64MiB.time}`.
Braces round anything unknown are left as they are.
"""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache

from msgspec import structs

from nvexplorer.analysis.planner.ranking import rank_layouts
from nvexplorer.document.files.references import with_topology
from nvexplorer.document.files.systems import load_system, systems
from nvexplorer.document.model import Document
from nvexplorer.document.planning.workload import Layout, Workload
from nvexplorer.document.slides import Live
from nvexplorer.drawing.page.quantities import QUANTITIES, Quantity, Run, Subject, outcome_of, times
from nvexplorer.engine.traffic import Algorithm, Collective
from nvexplorer.hardware.cluster import make_cluster
from nvexplorer.hardware.faults import has_faults, restore_all
from nvexplorer.hardware.topology import Topology
from nvexplorer.support.errors import InputError
from nvexplorer.support.units import format_percent, parse_size

NO_VALUE = "–"
_BLANK = re.compile(r"\{([\w.-]{1,80})(?:/([\w.-]{1,80}))?(%?)\}")
_NODES, _RIVAL = re.compile(r"([1-9]\d{0,4})-?nodes?"), re.compile(r"rival([123]?)")
_SIZE = re.compile(r"\d+(?:[KMGT]i?)?B")
_STATES = ("healthy", "even", "ideal", "best")
_RESULTS = ("time", "slowdown", "busbw", "algbw", "why")  # which would give a hidden result away
_LACKING = (InputError, ArithmeticError, ValueError, LookupError)  # this machine has no such figure

# The same topology each time lets the engine's caches answer.
_mended = lru_cache(maxsize=4)(restore_all)
_cluster = lru_cache(maxsize=16)(make_cluster)


@dataclass(frozen=True)
class Blanks:
    """A blank is about `own`, unless it begins with one of the `named`."""

    own: Live
    named: Mapping[str, Live] = field(default_factory=dict)
    run: Run = outcome_of

    def filled(self, text: str) -> str:
        return _BLANK.sub(self._words, text)

    def number(self, text: str) -> tuple[float, Callable[[float], str]] | None:
        """If the text is one blank, its value and the way to write such values."""
        try:
            blank = _BLANK.fullmatch(text.strip())
            return self._number(blank) if blank and self._is_known(blank) else None
        except _LACKING:
            return None

    def _words(self, blank: re.Match[str]) -> str:
        if not self._is_known(blank):
            return blank[0]
        *changes, name = blank[1].split(".")
        if self.own.look.concealed and name in _RESULTS:
            return "?"
        try:
            if name == "why":
                return self._subject(changes).result.why
            value, written = self._number(blank)
            return (not blank[2] and _range(QUANTITIES[name], self._subject(changes))) or written(value)
        except _LACKING:
            return NO_VALUE

    def _number(self, blank: re.Match[str]) -> tuple[float, Callable[[float], str]]:
        paths = _paths(blank)
        first, *others = (QUANTITIES[name].of(self._subject(changes)) for *changes, name in paths)
        if others:
            return first / others[0], format_percent if blank[3] else times
        return first, QUANTITIES[paths[0][-1]].written

    def _is_known(self, blank: re.Match[str]) -> bool:
        words = {*_STATES, *Algorithm, *Collective, *(each.id for each in systems()), *self.named}
        return all(
            (name in QUANTITIES or name == "why")
            and all(word in words or any(form.fullmatch(word) for form in (_NODES, _RIVAL, _SIZE)) for word in changes)
            for *changes, name in _paths(blank)
        )

    def _subject(self, changes: list[str]) -> Subject:
        live = self.own
        for word in changes:
            if word in self.named:
                live = self.named[word]
            elif word != "best":
                live = replace(live, machine=_changed(live, word))
        if not live.machine.topology.devices:
            raise InputError("There is no machine here.")
        plan = live.plan
        if plan and "best" in changes:
            plan = structs.replace(plan, layout=_best_layout(live.machine.topology, plan.workload))
        return Subject(live.machine, plan, self.run)


def filled(text: str, machine: Document, run: Run = outcome_of) -> str:
    return Blanks(Live(machine), run=run).filled(text)


def put_off(text: str) -> str:
    """The text with an ellipsis for each blank that is about another machine or job, and so may take long to fill."""
    return _BLANK.sub(lambda blank: "…" if "." in blank[0] else blank[0], text)


@lru_cache(maxsize=16)
def _best_layout(topology: Topology, workload: Workload) -> Layout:
    return rank_layouts(topology, workload, 1).plans[0].layout


def _paths(blank: re.Match[str]) -> list[list[str]]:
    return [path.split(".") for path in blank.groups()[:2] if path]


def _range(quantity: Quantity, subject: Subject) -> str:
    """Such as 17–18, where a fault has left the working GPUs unequal."""
    topology = subject.machine.topology
    if quantity.of_each is None or not has_faults(topology):
        return ""
    each = zip(topology.gpus, quantity.of_each(subject), strict=True)
    values = [value for gpu, value in each if not topology.device(gpu).down]
    low, high = quantity.written(min(values)), quantity.written(max(values))
    number, _, unit = low.partition(" ")
    return "" if low == high else f"{number if high.endswith(f' {unit}') else low}–{high}"


def _changed(live: Live, word: str) -> Document:
    machine = live.machine
    if word == "healthy":
        return replace(machine, topology=_mended(machine.topology))
    if word == "ideal":
        return replace(machine, scenarios=(structs.replace(machine.traffic, ideal=True),), active_scenario=0)
    if word == "even":
        return _with_jobs(machine, hot_gpu="", skew=0.0)
    if word in list(Algorithm):
        return _with_jobs(machine, algorithm=Algorithm(word))
    if word in list(Collective):
        return _with_jobs(machine, collective=Collective(word), algorithm=Algorithm.AUTO)
    if _SIZE.fullmatch(word):
        return _with_jobs(machine, size_bytes=parse_size(word), matrix_bytes=())
    if nodes := _NODES.fullmatch(word):
        return with_topology(machine, _cluster(machine.topology, int(nodes[1])))
    other = live.rivals[int(rival[1] or 1) - 1] if (rival := _RIVAL.fullmatch(word)) else load_system(word)
    return replace(with_topology(machine, other.topology), about=other.about)


def _with_jobs(machine: Document, **changes: object) -> Document:
    jobs = tuple(structs.replace(job, **changes) for job in machine.traffic.jobs)
    return replace(machine, scenarios=(structs.replace(machine.traffic, jobs=jobs),), active_scenario=0)
