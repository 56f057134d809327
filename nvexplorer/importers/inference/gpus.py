"""Settles which model each surveyed GPU is, guessing from its wiring where the text does not say."""

import re

import numpy as np
from msgspec import structs
from numpy.typing import NDArray

from nvexplorer.analysis.diagnosis.nearest import nearest_board, nearest_mesh
from nvexplorer.analysis.facts.wiring import takes_bridge
from nvexplorer.document.survey import AMD, UNKNOWN, UNNAMED_SWITCH, Origin, Survey, Unit, is_amd
from nvexplorer.hardware.catalog import catalog
from nvexplorer.hardware.lookups import lookups
from nvexplorer.hardware.parts import Family, Kind, Part
from nvexplorer.hardware.ports import scale_up_ports
from nvexplorer.hardware.topology import Device
from nvexplorer.importers.inference.draft import Draft, catalog_choices
from nvexplorer.support.units import GB, counted, format_rate

MOST_PORTS = 18  # of any GPU that nvidia-smi has shown so far
UNNAMED_GPU = f"own-{UNKNOWN}"

_USUAL_LINKS = {Family.NVLINK: "bridge3", Family.XGMI: "xgmi2"}  # where nothing hints at the generation
_MOST_MESH_PAIR_LINKS = 6  # GPUs with several peers and more links than this to one must be on a switch


def add_gpus(draft: Draft) -> None:
    survey = draft.survey
    catalog_gpus = catalog().of_kind(Kind.GPU)
    links_seen = int(pair_counts(survey).max()) if survey.origin is Origin.MATRIX else most_links(survey)
    # A GPU that shows more links than the catalog gives it is a variant that the catalog lacks.
    variants = {
        name: part.name
        for name, part in catalog_gpus.items()
        if 0 < scale_up_ports(part, draft.link_types)[1] < links_seen
    }
    gpus = [structs.replace(gpu, model=variants.get(gpu.model, gpu.model)) for gpu in survey.of_kind(Kind.GPU)]
    amd = vendor_of(survey) == AMD
    like = survey.likely_gpu if survey.likely_gpu in catalog_gpus else "" if amd else _guess(survey)
    unknown = {UNKNOWN: "a GPU known only by its links" if links_seen else "any GPU, with no figures"}
    choice = ""
    if unlisted := [gpu.model for gpu in gpus if gpu.model and gpu.model not in catalog_gpus]:
        sentence = f"The catalog has no figures for the {unlisted[0]}; it is modelled as: {{}}."
        choice = draft.assume("gpu", UNKNOWN, unknown | _choices(), sentence)
    elif not all(gpu.model for gpu in gpus):
        is_answered = survey.answers.get("gpu") in catalog_gpus
        sentence = f"The text does not name the GPU; {'chosen' if is_answered else 'assumed'}: {{}}."
        guess = like if like and _explains(draft, catalog_gpus[like]) else UNKNOWN
        if like and guess == UNKNOWN and not is_answered:
            odd = counted(most_links(survey), "link")
            sentence += f" No usual GPU has just {odd}, so some may be down. Name the GPU to have that checked."
        choice = draft.assume("gpu", guess, unknown | _choices(), sentence)
    elif "gpu" in survey.answers:
        sentence = f"The text names the {catalog_gpus[gpus[0].model].name}; chosen: {{}}."
        choice = draft.assume("gpu", gpus[0].model, _choices(), sentence)

    is_forced = "gpu" in survey.answers and choice != UNKNOWN
    for gpu in gpus:
        model = choice if is_forced else gpu.model or choice
        draft.add(Device(gpu.id, model if model in catalog_gpus else _unlisted_part(draft, gpu, model, like, amd)))
    if "gpu" in draft.assumptions and not is_forced and not any(map(any, survey.port_bytes_per_s.values())):
        draft.assume_rate(scale_up_ports(draft.part(gpus[0].id), draft.link_types)[0])


def _explains(draft: Draft, part: Part) -> bool:
    """Whether a GPU is a fair guess. It is not if it would leave links of every GPU to be called broken."""
    survey, ports = draft.survey, scale_up_ports(part, draft.link_types)[1]
    links, counts = most_links(survey), pair_counts(survey)
    is_on_switch = any(tie.to.startswith(UNNAMED_SWITCH) for tie in survey.ties) or counts.sum(axis=1).max() > ports
    is_pair = np.count_nonzero(counts, axis=1).max() == 1
    if is_on_switch and survey.origin is Origin.MATRIX:
        return int(counts.max()) == ports
    return links == ports or not links or (links < ports and not is_on_switch and not (is_pair and takes_bridge(part)))


def vendor_of(survey: Survey) -> str:
    """`AMD`, `NVIDIA`, or nothing where neither the tool nor a name tells."""
    models = [gpu.model for gpu in survey.of_kind(Kind.GPU) if gpu.model]
    if survey.vendor == AMD or any(map(is_amd, models)):
        return AMD
    return "NVIDIA" if models or any(origin.startswith("nvidia-smi") for origin in survey.origins) else ""


def pair_counts(survey: Survey) -> NDArray[np.int16]:
    """The links, or the matrix cell, between each pair of GPUs."""
    index_of = {gpu.id: index for index, gpu in enumerate(survey.of_kind(Kind.GPU))}
    counts = np.zeros((len(index_of), len(index_of)), np.int16)
    for tie in survey.ties:
        if tie.to in index_of and tie.gpu in index_of:
            counts[index_of[tie.gpu], index_of[tie.to]] = counts[index_of[tie.to], index_of[tie.gpu]] = tie.count
    return counts


def _choices() -> dict[str, str]:
    return catalog_choices(Kind.GPU)


def most_links(survey: Survey) -> int:
    """The most links that any GPU is seen to have. In a switched matrix, that is the largest cell."""
    totals = {gpu: sum(map(bool, rates)) for gpu, rates in survey.port_bytes_per_s.items()}
    if not totals:
        for tie in survey.ties:
            for end in (tie.gpu, tie.to):
                totals[end] = totals.get(end, 0) + tie.count
    most = max(totals.get(gpu.id, 0) for gpu in survey.of_kind(Kind.GPU))
    return int(pair_counts(survey).max()) if survey.origin is Origin.MATRIX and most > MOST_PORTS else most


def _guess(survey: Survey) -> str:
    counts, links = pair_counts(survey), most_links(survey)
    if not links:
        return ""
    # Linked GPUs that are only part of a machine are cards on a bridge, never a baseboard.
    hub = counts.sum(axis=1).argmax()
    island = sorted({hub, *np.flatnonzero(counts[hub])})
    if match := nearest_mesh(counts) or nearest_mesh(counts[np.ix_(island, island)], "bridge4"):
        return match.reference.model
    guesses = lookups().guesses
    peers = np.count_nonzero(counts, axis=1).max()
    if not peers or (peers > 1 and (links == counts.max() or counts.max() > _MOST_MESH_PAIR_LINKS)):
        board = nearest_board(int(counts.max()) or links)
        return board.model if board else guesses.gpu_with_most_links
    is_power = any(cpu.model == "power" for cpu in survey.of_kind(Kind.CPU))
    table = guesses.meshed_gpus if peers > 1 else guesses.paired_gpus_on_power if is_power else guesses.paired_gpus
    return next((model for most, model in sorted(table.items()) if links <= most), guesses.gpu_with_most_links)


def _unlisted_part(draft: Draft, gpu: Unit, name: str, like: str, amd: bool) -> str:
    """Define a GPU that the catalog lacks, and return its id.

    It has the vendor, links and memory that the text gives, and no other figure. Its other ports are those of `like`.
    """
    part_id = "own-" + re.sub(r"[^a-z0-9]+", "-", name.lower())
    if part_id in draft.parts:
        return part_id
    similar = draft.parts.get(like, Part("", Kind.GPU, ports={f"pcie{draft.survey.likely_pcie or 4}": 1}))
    usual, _ = scale_up_ports(similar, draft.link_types)
    ports = {other: count for other, count in similar.ports.items() if other != usual}
    if links := most_links(draft.survey):
        ports[_link_type(draft, Family.XGMI if amd else Family.NVLINK, usual)] = links
    short_name = (
        "GPU" if name == UNKNOWN else re.sub(r"^(?:NVIDIA|AMD|GeForce|Tesla|Instinct) | Blackwell.*| 0x.*", "", name)
    )
    full_name = name if name != UNKNOWN else f"Unnamed {AMD} GPU" if amd else "Unnamed GPU"
    named_gb = re.search(r"(\d{1,3}) ?GB", name)
    memory_bytes = gpu.memory_bytes or (int(named_gb[1]) * GB if named_gb else 0)
    short_name = f"{AMD} GPU" if amd and short_name == "GPU" else short_name
    draft.parts[part_id] = Part(
        full_name, Kind.GPU, short_name, similar.architecture, ports=ports, memory_bytes=memory_bytes
    )
    return part_id


def _link_type(draft: Draft, family: Family, usual: str) -> str:
    """The type of an unknown GPU's links. A listing gives their rate; otherwise it is assumed."""
    types = {name: each for name, each in draft.link_types.items() if each.family is family}
    default = usual or _USUAL_LINKS[family]
    if listed := max((max(rates, default=0) for rates in draft.survey.port_bytes_per_s.values()), default=0):
        return min(types, key=lambda name: (round(abs(types[name].bytes_per_s / listed - 1) * 4), name != default))
    choices = {name: f"{format_rate(each.bytes_per_s)} ({each.name})" for name, each in types.items()}
    chosen = draft.assume("links", default, choices, "The text does not give the rate of a link; assumed: {}.")
    if "links" not in draft.survey.answers:  # a generation's name would claim more than is known
        draft.link_types[chosen] = structs.replace(types[chosen], name=family.label)
    return chosen
