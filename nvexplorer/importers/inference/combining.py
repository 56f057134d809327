"""Adds up the surveys that several texts give of one machine."""

from msgspec import structs

from nvexplorer.document.survey import Origin, Survey
from nvexplorer.hardware.parts import Kind
from nvexplorer.importers.inference.gpus import most_links, vendor_of
from nvexplorer.support.errors import InputError

# The best teller first.
_BY_LINKS = (Origin.DUMP, Origin.FAR_ENDS, Origin.MATRIX, Origin.ROCM_SMI, Origin.AMD_SMI, Origin.LOGGED_SYSTEM)
_BY_TREE = (
    *(Origin.DUMP, Origin.LOGGED_SYSTEM, Origin.SKELETON, Origin.PCI_MATRIX, Origin.MATRIX),
    *(Origin.ROCM_SMI, Origin.AMD_SMI, Origin.LOG, Origin.GRAPH),
)
_OF_A_JOB = (Origin.LOG, Origin.LOGGED_SYSTEM, Origin.GRAPH, Origin.COPIES)
_SAME_MACHINE = "Run the commands, nvidia-smi or NCCL, on one machine."


def combined(first: Survey, second: Survey) -> Survey:
    """Links, PCIe tree, models and port states, each from the text that tells most. Refuses two different machines."""
    if len({vendor_of(first), vendor_of(second)} - {""}) > 1:
        raise InputError(f"The texts are about GPUs of different vendors. {_SAME_MACHINE}")
    if second.origin is Origin.LISTING:
        return _with_origins(_with_listing(first, second), first, second)
    if first.origin is Origin.LISTING:
        return _with_origins(_with_listing(second, first), first, second)
    _check_alike(first, second)
    most = max(len(_models(first)), len(_models(second)))
    whole = [survey for survey in (first, second) if len(_models(survey)) == most]
    tree = min(whole, key=lambda survey: min(_place(origin, _BY_TREE) for origin in survey.origins))
    links = min(whole, key=lambda survey: (_place(survey.origin, _BY_LINKS), survey is not tree))
    if any(tie.to.startswith("cpu") for tie in links.ties):  # they name that text's CPUs
        tree = links
    models = {gpu: model for survey in (second, first) for gpu, model in _models(survey).items() if model}
    common = next(iter(models.values())) if len(set(models.values())) == 1 else ""
    units = tuple(structs.replace(u, model=models.get(u.id, common)) if u.kind is Kind.GPU else u for u in tree.units)
    job = next((survey for survey in (second, first) if {Origin.LOG, Origin.LOGGED_SYSTEM} & {*survey.origins}), first)
    hints = ("likely_gpu", "likely_pcie", "likely_network", "vendor")
    survey = structs.replace(
        links,
        units=units,
        nodes=job.nodes,
        peers=second.peers or first.peers,
        gpudirect_rdma=first.gpudirect_rdma and second.gpudirect_rdma,
        port_bytes_per_s=next((each.port_bytes_per_s for each in whole if each.port_bytes_per_s), {}),
        notes=tuple(dict.fromkeys(links.notes if links is tree else ())),
        answers={
            key: value for key, value in first.answers.items() if key != "gpu" or not any(_models(second).values())
        },
        **{hint: getattr(first, hint) or getattr(second, hint) for hint in hints},
    )
    return _with_origins(survey, first, second)


def _with_listing(survey: Survey, listing: Survey) -> Survey:
    """`survey` with the GPU models and the port states of a listing from the same machine."""
    if survey.origin is Origin.LISTING:
        return structs.replace(listing, answers=survey.answers)
    models = {gpu.id: gpu.model for gpu in listing.of_kind(Kind.GPU)}
    gpus = [gpu.id for gpu in survey.of_kind(Kind.GPU)]
    if absent := [gpu for gpu in gpus if gpu not in models]:
        raise InputError(
            f"The listing has no GPU {absent[0][3:]}, but this machine has. "
            "Paste the whole output of `nvidia-smi nvlink -s` from the same machine."
        )
    return structs.replace(
        survey,
        units=tuple(structs.replace(unit, model=models.get(unit.id) or unit.model) for unit in survey.units),
        port_bytes_per_s={gpu: listing.port_bytes_per_s[gpu] for gpu in gpus},
        answers={key: value for key, value in survey.answers.items() if key != "gpu" or not all(models.values())},
    )


def _with_origins(survey: Survey, first: Survey, second: Survey) -> Survey:
    origins = dict.fromkeys((*first.origins, *second.origins))
    return structs.replace(survey, added=tuple(origin for origin in origins if origin is not survey.origin))


def _place(origin: Origin, order: tuple[Origin, ...]) -> int:
    return order.index(origin) if origin in order else len(order)


def _models(survey: Survey) -> dict[str, str]:
    return {gpu.id: gpu.model for gpu in survey.of_kind(Kind.GPU)}


def _check_alike(first: Survey, second: Survey) -> None:
    fewer, more = sorted((first, second), key=lambda survey: len(_models(survey)))
    these, those = _models(fewer), _models(more)
    if these.keys() != those.keys() and not (fewer.origin in _OF_A_JOB and these.keys() < those.keys()):
        raise InputError(f"One text has {len(these)} GPUs, and the other has {len(those)} or others. {_SAME_MACHINE}")
    if any(model and those[gpu] not in ("", model) for gpu, model in these.items()):
        raise InputError(f"The texts name different GPUs. {_SAME_MACHINE}")
    counts_links = all(each.origin.tells_links and not each.vendor for each in (first, second))
    if counts_links and len(these) == len(those) and most_links(first) != most_links(second):
        raise InputError(f"The texts give the GPUs different numbers of links. {_SAME_MACHINE}")
