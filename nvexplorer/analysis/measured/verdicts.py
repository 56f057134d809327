"""Says whether a measured run is normal for its machine, or for any machine that it could have been on."""

from dataclasses import dataclass, replace
from enum import StrEnum

from nvexplorer.analysis.diagnosis.symptoms import is_guessed
from nvexplorer.analysis.measured import placement as placing
from nvexplorer.analysis.measured.causes import Cause, rank_causes
from nvexplorer.analysis.measured.fit import Fit, Speed, fit_run
from nvexplorer.analysis.measured.placement import OWN_NICS, AssumedNetwork, RunPlacement
from nvexplorer.analysis.measured.remarks import remarks_on, stated_choices
from nvexplorer.analysis.measured.servers import Server
from nvexplorer.analysis.measured.shape import VerdictPoint, cliff
from nvexplorer.analysis.measured.suspects import Suspects
from nvexplorer.document.model import Document
from nvexplorer.document.runs import Run
from nvexplorer.engine.outcome import JobResult
from nvexplorer.engine.traffic import Collective, Traffic
from nvexplorer.support.errors import InputError
from nvexplorer.support.units import format_rate

_FITS_SHOWN, _UNFIT_SHOWN = 4, 2
_FAR_BELOW = 1.35  # a guessed network is rough even at its low end


class Judgement(StrEnum):
    NORMAL = "normal"
    SLOW = "slow"
    WRONG = "wrong"  # the test's sums were
    UNKNOWN = "unknown"


@dataclass(frozen=True)
class Verdict:
    """`slowdown` is measured over predicted time at the largest sizes. `ranked_causes` come best fit first.

    `predicted` is the engine's result at the largest size, for `traffic`. Its `limiting_links` are those of
    `placement.topology`. `range_bytes_per_s` spans the predictions at that size, if the machine is not known.
    """

    run: Run
    judgement: Judgement
    summary: str
    points: tuple[VerdictPoint, ...]
    placement: RunPlacement | None = None
    slowdown: float | None = None
    predicted: JobResult | None = None
    traffic: Traffic | None = None
    ranked_causes: tuple[Cause, ...] = ()
    notes: tuple[str, ...] = ()
    range_bytes_per_s: tuple[float, float] | None = None

    @property
    def causes(self) -> tuple[str, tuple[Cause, ...]]:
        """A title that says whether any cause fits, and the causes to show under it."""
        shown = tuple(cause for cause in self.ranked_causes if cause.fits or cause.evidence)[:_FITS_SHOWN]
        if not shown:
            return "The nearest causes, none of which fits", self.ranked_causes[:_UNFIT_SHOWN]
        if all(cause.evidence for cause in shown):
            return "What the log shows", shown
        is_slow = self.judgement is Judgement.SLOW
        return "Causes that fit, the best first" if is_slow else "If it should be faster", shown


def judge(run: Run, machine: Document | None = None, network: AssumedNetwork = OWN_NICS) -> Verdict:
    """Compare a run with the prediction for `machine`, or for the machines that have the GPU it names."""
    try:
        reason = _reason_not_to_judge(run)
        verdict = unjudged(run, reason) if reason else _by_speed(run, machine, network)
    except InputError as error:
        verdict = unjudged(run, str(error))
    if run.lone_copies:
        summary = (
            f"Each of the {run.lone_copies} processes ran alone, so nothing between them was tested. Build the test "
            f"with MPI=1, and start it with that MPI's launcher. Alone: {verdict.summary}"
        )
        judgement = Judgement.SLOW if verdict.judgement is Judgement.SLOW else Judgement.UNKNOWN
        verdict = replace(verdict, judgement=judgement, summary=summary)
    if run.has_wrong_results:
        summary = (
            "The test got wrong results, so this machine cannot be trusted with a job, whatever its speed. Suspect "
            "peer access through ACS or an IOMMU, a forced LL128, or a failing GPU, link or memory: look in `dmesg`, "
            "and run it again with NCCL_P2P_DISABLE=1."
        )
        notes = (verdict.summary, *verdict.notes)
        verdict = replace(verdict, judgement=Judgement.WRONG, summary=summary, notes=notes, ranked_causes=())
    return verdict


def unjudged(run: Run, reason: str) -> Verdict:
    """A verdict that shows the measurements and says why there is no prediction."""
    points = tuple(VerdictPoint(row.size_bytes, row.busbw_bytes_per_s) for row in run.curve())
    notes = ("The log shows that NCCL sent over TCP sockets, which is far slower than RDMA.",)
    return Verdict(run, Judgement.UNKNOWN, reason, points, notes=notes if run.conditions.sockets else ())


def _reason_not_to_judge(run: Run) -> str:
    if run.collective is None:
        return "The log does not tell which collective ran. Paste it with the command above it."
    if run.collective not in set(Collective):
        return f"There is no model of {run.collective}."
    if run.ranks is None:
        return "The log does not tell how many ranks ran. Paste it with its list of devices."
    if run.ranks == 1:
        return "One rank uses no link. Run the test with -g and the number of GPUs, or under MPI."
    if run.is_split:
        return "Several groups ran side by side (NCCL_TESTS_SPLIT), and the log does not tell how they share links."
    return ""


def _by_speed(run: Run, machine: Document | None, network: AssumedNetwork) -> Verdict:
    if machine:
        placements = [placing.place_run(run, Server(machine.title, machine.topology), network)]
    elif not (placements := placing.likely_placements(run, network)):
        cause = f"No machine is known for the log's {run.gpu_model}" if run.gpu_model else "The log names no GPU"
        matrix = "amd-smi topology" if run.is_amd else "nvidia-smi topo -m"
        return unjudged(run, f"{cause}, so there is nothing to compare with. Name the machine, or paste `{matrix}`.")

    fits, weakest = [], []
    guesses_nics = not network.is_named and (machine is None or is_guessed(machine, "nic"))
    for placement in placements:
        if guesses_nics and placement.crosses_nodes and placement.nics:
            weakest.append(placing.with_weakest_network(run, placement, network))
            placement = placing.with_logged_nics(run, placement, network)
        fits.append(fit_run(run, placement))
    fit = _likeliest(fits)
    verdict = _verdict(fit)
    if fit.pace is Speed.SLOW:
        fits += [fit_run(run, placement) for placement in weakest]
    verdict = _allowing_for(verdict, fit, fits)
    if machine is None:
        note = f"The machine is taken to be {fit.placement.name}, from the GPU's name."
        verdict = replace(verdict, notes=(note, *verdict.notes))
    return verdict


def _likeliest(fits: list[Fit]) -> Fit:
    """The first machine that the run suits, or else the first that could have given it."""
    possible = [fit for fit in fits if fit.pace is not Speed.IMPOSSIBLE]
    normal = [fit for fit in possible if fit.pace is Speed.NORMAL]
    if not any(fit.placement.has_fabric for fit in normal) and normal:  # PCIe layouts differ widely
        return min(normal, key=lambda fit: max(fit.slowdown, 1 / fit.slowdown))
    return next(iter(normal or possible), min(fits, key=lambda fit: fit.results[-1].time_s))


def _verdict(fit: Fit) -> Verdict:
    causes = stated_choices(fit)
    judgement = {Speed.NORMAL: Judgement.NORMAL, Speed.SLOW: Judgement.SLOW}.get(fit.pace, Judgement.UNKNOWN)
    summary = fit.summary
    if fit.pace in (Speed.SLOW, Speed.DOUBTFUL):
        suspects = Suspects(fit.run, fit.placement, fit.setup, fit.results[-1])
        is_slow, has_cliff = fit.pace is Speed.SLOW, bool(cliff(fit.points))
        tried = [each for each in suspects if each.evidence or (is_slow and not (has_cliff and each.is_steady))]
        found = rank_causes(tried, fit.rows[fit.judged], fit.results[fit.judged])
        if fit.pace is Speed.DOUBTFUL and any(cause.fits for cause in found):
            judgement, summary = Judgement.SLOW, replace(fit, pace=Speed.SLOW).summary
        if judgement is Judgement.SLOW:
            summary = summary if any(cause.fits for cause in found) else f"No usual cause explains this. {summary}"
        causes = tuple(sorted((*found, *causes), key=lambda cause: not cause.evidence))
    return Verdict(
        fit.run,
        judgement,
        summary,
        fit.points,
        fit.placement,
        fit.slowdown,
        fit.results[-1],
        fit.setup.with_traffic(jobs=(fit.results[-1].job,)).traffic,
        causes,
        remarks_on(fit, needs_a_cause=judgement is Judgement.SLOW and not any(c.evidence and c.fits for c in causes)),
    )


def _allowing_for(verdict: Verdict, fit: Fit, fits: list[Fit]) -> Verdict:
    """A GPU's name does not give the wiring. Slow stands only if every machine agrees, or the log states the cause."""
    possible = [each for each in fits if each.pace is not Speed.IMPOSSIBLE or fit.pace is Speed.SLOW]
    by_rate = sorted(possible, key=lambda each: each.results[-1].busbw_bytes_per_s) or [fit]
    least, most = by_rate[0], by_rate[-1]
    low, high = least.results[-1].busbw_bytes_per_s, most.results[-1].busbw_bytes_per_s
    if high == low:
        return verdict
    verdict = replace(verdict, range_bytes_per_s=(low, high))
    span = f"from {format_rate(low)} on {least.placement.name} to {format_rate(high)} on {most.placement.name}"
    if fit.pace is Speed.SLOW:
        doubts = [each for each in possible if each is not fit and _leaves_doubt(each, fit)]
        if any(cause.evidence and cause.fits for cause in verdict.ranked_causes):
            return replace(verdict, range_bytes_per_s=None)
        if not doubts:
            note = f"It is slow on every machine that it could be, whose rates run {span}."
            return replace(verdict, notes=(note, *verdict.notes)) if least.pace is Speed.SLOW else verdict
    elif not (fit.pace is Speed.NORMAL and most.pace is Speed.SLOW):
        return verdict
    elif not most.placement.has_fabric or fit.placement.has_fabric or fit.run.conditions.peer_access is False:
        return replace(verdict, notes=(f"Healthy machines with this GPU give {span}.", *verdict.notes))
    measured = fit.points[-1].measured_bytes_per_s
    what = "the machine or its NICs" if fit.placement.crosses_nodes else "the machine"
    summary = f"{format_rate(measured)} may be healthy: such machines give {span}. Name {what} for a verdict."
    return replace(verdict, judgement=Judgement.UNKNOWN, summary=summary)


def _leaves_doubt(other: Fit, slow: Fit) -> bool:
    """Outrunning a weak network, or plain PCIe, leaves room for a machine between that and the best case."""
    if other.pace is Speed.IMPOSSIBLE:
        return other.placement.crosses_nodes or slow.placement.node.is_best_case
    return other.pace is not Speed.SLOW or (other.placement.crosses_nodes and other.slowdown < _FAR_BELOW)
