"""Holds a measured run against the prediction for one machine."""

import statistics
from dataclasses import dataclass
from enum import Enum, auto

from nvexplorer.analysis.measured.placement import RunPlacement
from nvexplorer.analysis.measured.predictions import SITE_SPREAD, Setup, band
from nvexplorer.analysis.measured.settings import asking_for_sharp
from nvexplorer.analysis.measured.shape import VerdictPoint, cliff
from nvexplorer.document.runs import Run, RunRow
from nvexplorer.engine.calibration import LARGE_BYTES
from nvexplorer.engine.outcome import JobResult
from nvexplorer.engine.traffic import Collective
from nvexplorer.hardware.faults import has_faults, restore_all
from nvexplorer.support.errors import InputError
from nvexplorer.support.progress import report
from nvexplorer.support.units import format_number, format_percent, format_rate, format_size

_JUDGED_SIZES = 3
_SETTLED_BYTES = 500e6  # across nodes, rates are still climbing below this
_RATE_BYTES = 2**20  # below this a run is all latency
_FAR_BEYOND_BAND = 4


class Speed(Enum):
    NORMAL = auto()
    DOUBTFUL = auto()  # outside the band, where the engine is too rough to call that slow
    SLOW = auto()
    IMPOSSIBLE = auto()  # more than the links carry


@dataclass(frozen=True)
class Fit:
    """`rows`, `results` and `points` have one entry for each size. The pace rests on the `judged` ones."""

    run: Run
    placement: RunPlacement
    setup: Setup
    rows: list[RunRow]
    results: list[JobResult]
    points: tuple[VerdictPoint, ...]
    judged: slice
    slowdown: float
    pace: Speed

    @property
    def is_large(self) -> bool:
        return self.rows[-1].size_bytes >= LARGE_BYTES

    @property
    def summary(self) -> str:
        largest, result = self.points[-1], self.results[-1]
        summary = (
            f"{format_rate(largest.measured_bytes_per_s)} at {format_size(largest.size_bytes)}, "
            f"against {format_rate(result.busbw_bytes_per_s)} predicted for {self.placement.name}"
        )
        if self.pace is Speed.IMPOSSIBLE:
            return f"{summary}: more than its links carry, so it ran on another machine."
        if self.pace is Speed.NORMAL:
            summary += f": normal, allowing {format_percent(band(result)[1] - 1)} more time for the model's error."
        elif self.pace is Speed.SLOW:
            times = f"{format_number(self.slowdown)} times as long"
            summary += f": the largest sizes take {times}, {format_percent(1 - 1 / self.slowdown)} slower."
        elif largest.size_bytes < _SETTLED_BYTES:
            summary += ". Latency counts at such sizes, and varies widely. Run it again with -e 1G."
        else:
            summary += ". That is low, but hosts differ as much in what they pass between PCIe slots."
        if has_faults(self.setup.topology):
            mended = self.setup.on(restore_all(self.setup.topology)).predict(largest.size_bytes).busbw_bytes_per_s
            summary += f" The prediction includes the machine's faults; without them it is {format_rate(mended)}."
        return summary


def fit_run(run: Run, placement: RunPlacement) -> Fit:
    """Asking for SHARP does not make it work, nor need a log show that it is on. So the speed decides."""
    setup = Setup.of(run, placement)
    fit = _fit(run, placement, setup)
    is_fast = fit.slowdown < (1 if asking_for_sharp(run.conditions.settings) else band(fit.results[-1])[0])
    if (
        is_fast
        and placement.crosses_nodes
        and run.collective == Collective.ALL_REDUCE
        and run.conditions.fabric != "RoCE"
    ):
        try:
            with_sharp = _fit(run, placement, setup.with_traffic(network_reduction=True))
        except InputError:
            return fit
        is_faster = with_sharp.slowdown > fit.slowdown * (1 + SITE_SPREAD)
        if is_faster and with_sharp.pace is Speed.NORMAL:
            return with_sharp
    return fit


def _fit(run: Run, placement: RunPlacement, setup: Setup) -> Fit:
    rows, results = run.curve(), []
    for done, row in enumerate(rows):
        report("Predicting", done / len(rows))
        results.append(setup.predict(row.size_bytes))
    points = tuple(map(_point, rows, results))
    large = sum(row.size_bytes >= LARGE_BYTES for row in rows)
    judged = slice(-min(_JUDGED_SIZES, large or 1), None)
    slowdown = statistics.median(point.slowdown for point in points[judged])
    # A largest size that reaches the band clears the links, whatever the climb to it. One that collapses does not.
    if (cliff(points) and points[-1].slowdown > slowdown * band(results[-1])[1]) or not points[-1].is_slow:
        judged, slowdown = slice(-1, None), points[-1].slowdown
    pace = _pace(placement, setup, rows[-1], results[-1], slowdown)
    return Fit(run, placement, setup, rows, results, points, judged, slowdown, pace)


def _pace(placement: RunPlacement, setup: Setup, row: RunRow, result: JobResult, slowdown: float) -> Speed:
    assert result.trust
    least, most = band(result)
    if slowdown < least and row.time_s < _least_time_s(setup, row):
        return Speed.IMPOSSIBLE
    if slowdown <= most:
        return Speed.NORMAL
    if row.size_bytes < LARGE_BYTES:
        return Speed.SLOW if row.size_bytes >= _RATE_BYTES and slowdown > _FAR_BEYOND_BAND * most else Speed.DOUBTFUL
    is_climbing = placement.crosses_nodes and row.size_bytes < _SETTLED_BYTES
    is_rough = is_climbing or 1 + result.trust.p90 > most
    return Speed.DOUBTFUL if is_rough and slowdown <= result.trust.high else Speed.SLOW


def _least_time_s(setup: Setup, row: RunRow) -> float:
    return Setup(setup.topology, setup.traffic).with_traffic(ideal=True).predict(row.size_bytes).time_s


def _point(row: RunRow, result: JobResult) -> VerdictPoint:
    """The measured rate comes from the time, since the printed one is 0.00 at small sizes."""
    predicted, (least, most) = result.busbw_bytes_per_s, band(result)
    measured = predicted * result.time_s / row.time_s
    return VerdictPoint(row.size_bytes, measured, predicted, predicted / most, predicted / least)
