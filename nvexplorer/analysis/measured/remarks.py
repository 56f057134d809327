"""What else is worth saying of a run. A remark is made only if the thing costs something, or was assumed."""

from nvexplorer.analysis.measured import settings, shape
from nvexplorer.analysis.measured.causes import NOTICEABLE_SLOWDOWN, Cause, misfit_of
from nvexplorer.analysis.measured.fit import Fit, Speed
from nvexplorer.analysis.measured.placement import mismatch
from nvexplorer.analysis.measured.predictions import Setup
from nvexplorer.support.units import counted, format_rate

_CHOICES = ("NCCL_ALGO", "NCCL_PROTO", "NCCL_NVLS_ENABLE", "NCCL_PXN_DISABLE")


def stated_choices(fit: Fit) -> tuple[Cause, ...]:
    """Settings that choose an algorithm are no fault, and the prediction follows them. This says what they cost."""
    if not (evidence := settings.shown(fit.run.conditions.settings, _CHOICES)):
        return ()
    free = Setup(fit.setup.topology, fit.setup.traffic).with_traffic(pxn=True).predict(fit.rows[-1].size_bytes)
    if (slowdown := fit.results[-1].time_s / free.time_s) < NOTICEABLE_SLOWDOWN:
        return ()
    look_for = f"the prediction allows for it; left to choose, NCCL should give {format_rate(free.busbw_bytes_per_s)}"
    command, fits = "env | grep NCCL_; cat /etc/nccl.conf ~/.nccl.conf", fit.pace is Speed.NORMAL
    misfit = misfit_of(fit.slowdown, 1)  # the prediction already holds the setting
    return (Cause("a setting narrows NCCL's choice", command, look_for, slowdown, misfit, fits, evidence=evidence),)


def remarks_on(fit: Fit, needs_a_cause: bool) -> tuple[str, ...]:
    run, placement, points = fit.run, fit.placement, fit.points
    remarks = [
        mismatch(run, placement),
        shape.cliff(points) or shape.dip(points),
        shape.flat_cap(points) * needs_a_cause,
    ]
    if floor := shape.latency_floor(points, [row.time_s for row in fit.rows]):
        remarks.append(
            f"{floor}: one thread drove all GPUs, which is no fault."
            if run.one_thread_drives_all
            else f"{floor}: a floor of latency. Check that ranks are not bound to one core, and that clocks stay up."
        )
    if fit.setup.traffic.network_reduction:
        asked = settings.asking_for_sharp(run.conditions.settings)
        remarks.append(f"The InfiniBand switches are taken to add (SHARP), as {asked or 'this rate'} suggests.")
    if (
        0 < run.conditions.nics < len(placement.ranks) // placement.hosts
        and placement.crosses_nodes
        and fit.pace is Speed.NORMAL
    ):
        remarks.append(f"The log lists only {counted(run.conditions.nics, 'NIC')} per host. More would raise the rate.")
    if placement.copies > 1 and placement.crosses_nodes and placement.nics:
        remarks.append(f"The prediction is for a network of {_nics(fit)} per host.")
    if not fit.is_large and fit.pace is Speed.NORMAL:
        remarks.append("Latency sets the time at these sizes, so they say little about the links. Try -e 1G.")
    return tuple(filter(None, (*remarks, *fit.results[-1].caveats)))


def _nics(fit: Fit) -> str:
    family, bytes_per_s = fit.placement.port
    return f"{len(fit.placement.nics)} × {bytes_per_s * 8 / 1e9:.0f}G {family.label}"
