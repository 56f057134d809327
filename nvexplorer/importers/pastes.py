"""Sorts out what a paste holds, and what it means for the machine that is already open."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from msgspec import structs

from nvexplorer.analysis.measured.placement import likely_placements
from nvexplorer.document import edits
from nvexplorer.document.model import Document
from nvexplorer.document.runs import MAX_SAVED_RUNS, Run
from nvexplorer.document.survey import Origin
from nvexplorer.importers.formats import Input
from nvexplorer.importers.inference.assumptions import with_logged_gpu
from nvexplorer.importers.machines import add_to, machine_of, read_machine, read_survey
from nvexplorer.importers.sources import bounded
from nvexplorer.support.errors import InputError


@dataclass(frozen=True)
class Paste:
    """What the window should do with a paste.

    `machine` is a document to open. If `step` is set, it is the open document after an undoable edit of that name.
    `runs` are all that the document should now have, those of earlier logs too.
    `ran_here` is False if the runs are known only to have used the same GPU model. `note` is shown to the user.
    """

    machine: Document | None = None
    step: str = ""
    runs: tuple[Run, ...] = ()
    ran_here: bool = True
    note: str = ""


def read_paste(
    data: bytes | str,
    name: str = "",
    gpu_model: str | None = None,
    beside: Document | None = None,
    is_browsing: bool = True,
    open_log: Sequence[Run] = (),
) -> Paste:
    """Read whatever was pasted, dropped or opened.

    `beside` is the open document, and `is_browsing` says that it is an unedited built-in system. `open_log` holds the
    runs that are already shown.
    """
    source = Input(bounded(data))
    if source.document_reader:
        return Paste(read_machine(source))
    paste = _read_text(source, name, gpu_model, beside, is_browsing, open_log)
    if len(paste.runs) > MAX_SAVED_RUNS:
        paste = replace(paste, note=f"Only the last {MAX_SAVED_RUNS} runs are kept. `nvexplorer check` judges all.")
    if paste.machine and paste.runs:
        return replace(paste, machine=edits.set_runs(paste.machine, paste.runs, paste.ran_here))
    return paste


def _after(earlier: Sequence[Run], runs: tuple[Run, ...]) -> tuple[Run, ...]:
    """A further log from the same kind of GPU is kept beside the earlier ones, unless it repeats the last."""
    models = {logged_gpu(earlier), logged_gpu(runs)} - {""}
    if not earlier or not runs or len(models) > 1:
        return runs
    last = earlier[-1].log
    if [structs.replace(run, log=1) for run in earlier if run.log == last] == list(runs):
        return tuple(earlier)
    return (*earlier, *(structs.replace(run, log=last + 1) for run in runs))


def _read_text(
    source: Input,
    name: str,
    gpu_model: str | None,
    beside: Document | None,
    is_browsing: bool,
    open_log: Sequence[Run],
) -> Paste:
    runs = _after(open_log, source.runs()) if source.runs_reader else ()
    shows_wiring = bool(source.wiring_readers or source.listing_reader)
    if runs and not (shows_wiring or source.measurement_readers):
        return _log_alone(runs, beside, is_browsing)
    try:
        paste = _machine(source, name, gpu_model, None if is_browsing and beside and not beside.survey else beside)
    except InputError as error:
        if not runs:
            raise
        return replace(_log_alone(runs, beside, is_browsing), note=f"The wiring in the log was not used. {error}")
    assert paste.machine
    is_guess = any(each.key == "wiring" for each in paste.machine.assumptions) and not shows_wiring
    gpus = len(paste.machine.topology.gpus)
    # A run that used more GPUs on a host than this machine has ran somewhere else.
    possible = [run for run in open_log if all(len(used) <= gpus for used in run.hosts)]
    named = paste.machine if paste.step else with_logged_gpu(paste.machine, logged_gpu(runs or possible))
    note = paste.note if named is paste.machine else _taken_from_log(named)
    return replace(paste, machine=named, runs=runs or tuple(possible), ran_here=not is_guess, note=note)


def logged_gpu(runs: Sequence[Run]) -> str:
    return next((run.gpu_model for run in runs if run.gpu_model), "")


def _machine(source: Input, name: str, gpu_model: str | None, beside: Document | None) -> Paste:
    """A text of a new kind adds to the open machine, unless they disagree. One of the same kind is another machine."""
    survey, measurements = read_survey(source)
    open_survey = beside.survey if beside else None
    is_measurement = not (source.wiring_readers or source.listing_reader)
    if open_survey:
        is_listing = survey.origin is Origin.LISTING and open_survey.origin is not Origin.LISTING
        adds = is_listing or not {*survey.origins} & {
            *(open_survey.origins[:1] if is_measurement else open_survey.origins)
        }
    else:
        is_listing, adds = False, is_measurement
    if beside and beside.topology.gpus and adds:
        try:
            added = add_to(beside, survey, measurements)
        except InputError as error:
            if is_listing:
                raise InputError(
                    f"{error} It was not added to the open machine; File > New makes room for it."
                ) from None
        else:
            step = "Add listing" if is_listing else f"Add {survey.origin}"
            return Paste(added, step, note=f"Added to this machine: {survey.origin}. Undo takes it out again.")
    return Paste(machine_of(survey, measurements, gpu_model, name))


def _log_alone(runs: tuple[Run, ...], beside: Document | None, is_browsing: bool) -> Paste:
    """Choose the machine for a log that shows no wiring.

    The user's own machine stays open. A built-in system stays only if it has the log's GPU.
    """
    model = logged_gpu(runs)
    if beside and (gpus := beside.topology.gpus):
        if beside.measurements.ran_elsewhere and runs[0] in beside.measurements.runs:  # it is still only a guess
            return Paste(runs=runs, ran_here=False)
        if is_browsing and beside.topology.device(gpus[0]).part == model:
            return Paste(runs=runs)
        if not is_browsing:
            is_too_small = any(len(host) > len(gpus) for run in runs for host in run.hosts)  # then it ran elsewhere
            named = beside if is_too_small else with_logged_gpu(beside, model)
            if named.topology.devices == beside.topology.devices:
                return Paste(runs=runs)
            return Paste(named, "Take the GPU from the log", runs, note=_taken_from_log(named))
    likely = (placement.document for run in runs[:1] if run.ranks for placement in likely_placements(run))
    return Paste(next(likely, None), runs=runs, ran_here=False)


def _taken_from_log(machine: Document) -> str:
    return f"The GPU is taken from the log: {machine.topology.part(machine.topology.gpus[0]).name}."


def open_runs(data: bytes | str) -> tuple[Run, ...]:
    """Every run in the output of nccl-tests or rccl-tests."""
    return Input(bounded(data)).runs()
