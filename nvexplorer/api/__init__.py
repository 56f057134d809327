"""nvexplorer from Python, without Qt. `docs/scripting.md` is the manual.

>>> outcome = simulate(load("dgx-h100"), Traffic(jobs=(Job(algorithm=Algorithm.RING),), ideal=True))
>>> round(outcome.results[0].busbw_bytes_per_s / 1e9)
450
"""

from collections.abc import Iterable

from msgspec.structs import replace

from nvexplorer.api.commands import describe, plan, rank_faults
from nvexplorer.api.machines import build, edit, load, save, system_ids
from nvexplorer.api.pictures import draw
from nvexplorer.engine.explain.route import Route, route_between
from nvexplorer.engine.explain.steps import Step, Transfer, steps_of
from nvexplorer.engine.outcome import JobResult, Outcome, RunnerUp
from nvexplorer.engine.scenarios import colliding_flows
from nvexplorer.engine.simulate import algorithms_for, simulate
from nvexplorer.engine.timeline import Phase, Timeline
from nvexplorer.engine.traffic import Algorithm, Collective, Job, Protocol, Traffic
from nvexplorer.hardware.cluster import make_cluster
from nvexplorer.hardware.faults import apply_failure
from nvexplorer.hardware.topology import Topology
from nvexplorer.importers.readers.traffic_matrix import parse_matrix
from nvexplorer.support.errors import InputError
from nvexplorer.support.progress import Cancelled, watched_by
from nvexplorer.support.units import parse_size

__all__ = [
    "Algorithm",
    "Cancelled",
    "Collective",
    "InputError",
    "Job",
    "JobResult",
    "Outcome",
    "Phase",
    "Protocol",
    "Route",
    "RunnerUp",
    "Step",
    "Timeline",
    "Topology",
    "Traffic",
    "Transfer",
    "algorithms_for",
    "apply_failure",
    "build",
    "colliding_flows",
    "describe",
    "draw",
    "edit",
    "load",
    "make_cluster",
    "parse_matrix",
    "parse_size",
    "plan",
    "rank_faults",
    "route_between",
    "save",
    "simulate",
    "steps_of",
    "sweep",
    "system_ids",
    "watched_by",
]


def sweep(topology: Topology, job: Job, sizes_bytes: Iterable[int], *, ideal: bool = False) -> list[JobResult]:
    """One job alone at each size."""
    jobs = (replace(job, size_bytes=size_bytes) for size_bytes in sizes_bytes)
    return [simulate(topology, Traffic(jobs=(sized,), ideal=ideal)).results[0] for sized in jobs]
