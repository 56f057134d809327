"""Builds a document from a survey, assuming what the text left out and saying so."""

from dataclasses import replace

from msgspec import structs

from nvexplorer.analysis.diagnosis.logged_job import logged_traffic
from nvexplorer.document.measurements import MAX_COPY_MATRICES, Measurements
from nvexplorer.document.model import About, Document
from nvexplorer.document.survey import UNKNOWN, UNNAMED_SWITCH, Origin, Survey
from nvexplorer.engine.traffic import Collective, Job, Traffic
from nvexplorer.hardware.catalog import assemble
from nvexplorer.hardware.cluster import make_cluster
from nvexplorer.hardware.parts import SCALE_UP, Kind
from nvexplorer.hardware.ports import all_ports, has_c2c_port, ports_of, used_ports
from nvexplorer.hardware.topology import ID_PREFIXES, Topology, split_id
from nvexplorer.importers.inference.draft import Draft
from nvexplorer.importers.inference.fabric import add_fabric
from nvexplorer.importers.inference.gpus import add_gpus
from nvexplorer.importers.inference.host import add_host
from nvexplorer.importers.inference.ports import apply_port_states
from nvexplorer.support.errors import InputError
from nvexplorer.support.units import listed


def build_document(survey: Survey, title: str = "") -> Document:
    _validate(survey)
    draft = Draft(survey)
    add_gpus(draft)
    add_host(draft, add_fabric(draft))
    apply_port_states(draft)
    topology = _with_enough_ports(_topology(draft))

    gpus = topology.gpu_summary
    if "gpu" in draft.assumptions and "gpu" not in survey.answers and draft.assumptions["gpu"].value != UNKNOWN:
        gpus += " (assumed)"
    if survey.nodes > 1:
        topology, gpus = make_cluster(topology, survey.nodes), f"{survey.nodes} nodes of {gpus}"
    notes = [*survey.notes, *draft.notes]
    if not survey.gpudirect_rdma:
        notes.append("The dump reports no GPUDirect RDMA, so network traffic is staged in host memory.")
    about = About(headline=f"imported from {listed(survey.origins, len(Origin))}", assumptions=tuple(notes))
    job = Job() if topology.gpus[1:] else Job(Collective.COPY, ranks=(topology.of_kind(Kind.CPU)[0], topology.gpus[0]))
    traffic = Traffic(jobs=(job,), gpudirect_rdma=survey.gpudirect_rdma)
    assumptions = tuple(draft.assumptions.values())
    return Document(title or gpus, topology, about, (traffic,), survey=survey, assumptions=assumptions)


def with_measurements(document: Document, added: Measurements) -> Document:
    """The document with more measurements, which replace any of their kind. NCCL's rings become its active traffic."""
    known = document.measurements
    titles = {matrix.title for matrix in added.copies}
    kept = (*(matrix for matrix in known.copies if matrix.title not in titles), *added.copies)[-MAX_COPY_MATRICES:]
    document = replace(document, measurements=structs.replace(known, nccl=added.nccl or known.nccl, copies=kept))
    if not added.nccl or not (traffic := logged_traffic(added.nccl, document.topology)):
        return document
    others = tuple(each for each in document.scenarios if each != Traffic() and each.name != traffic.name)
    return replace(document, scenarios=(*others, traffic), active_scenario=len(others))


def _validate(survey: Survey) -> None:
    """Readers make only valid surveys, but a saved one may have been edited by hand."""
    kinds: dict[str, Kind] = {}
    is_sound = True
    for unit in survey.units:
        has_parent = unit.kind is Kind.CPU or kinds.get(unit.parent) in (Kind.CPU, Kind.PCIE_SWITCH)
        prefix, number = split_id(unit.id)
        is_sound &= has_parent and unit.id not in kinds and number is not None and ID_PREFIXES[unit.kind] == prefix
        kinds[unit.id] = unit.kind
    gpus = {name for name, kind in kinds.items() if kind is Kind.GPU}
    is_sound &= {Kind.SWITCH, Kind.NETWORK_SWITCH}.isdisjoint(kinds.values())
    is_sound &= bool(gpus) and gpus.issuperset(survey.port_bytes_per_s)
    for tie in survey.ties:
        is_sound &= tie.gpu in gpus - {tie.to} and (tie.to in kinds or split_id(tie.to)[0] in ("", UNNAMED_SWITCH))
    is_sound &= all(tie.gpu != tie.to for tie in survey.peers)
    if not is_sound:
        raise InputError("The survey in this document is damaged. Import the nvidia-smi or NCCL text again.")


def _topology(draft: Draft) -> Topology:
    devices = sorted(draft.devices.values(), key=lambda device: list(Kind).index(draft.parts[device.part].kind))
    parts = {device.part: draft.parts[device.part] for device in devices}
    for name, part in parts.items():
        if part.kind is Kind.CPU and not has_c2c_port(part, draft.link_types):
            parts[name] = structs.replace(part, memory_type="", memory_bytes=0)  # no tool tells its memory
    used = [*(link.type for link in draft.links), *(name for part in parts.values() for name in part.ports)]
    return assemble(devices, draft.links, draft.groups, parts, {name: draft.link_types[name] for name in used})


def _with_enough_ports(topology: Topology) -> Topology:
    """Give each assumed part as many ports as its links need.

    A GPU's fabric ports are never added to: too few mean that the model is wrong, which is an error.
    """
    parts = dict(topology.parts)
    for device in topology.devices:
        part = parts[device.part]
        used, available = used_ports(topology, device.id), all_ports(topology, device.id)
        links = sum(used[family] for family in SCALE_UP) + sum(map(bool, device.loose_ports))
        if part.kind is Kind.GPU and links > (ports := sum(available[family] for family in SCALE_UP)):
            raise InputError(
                f"The text gives {device.name} {links} links, but the {part.name} has {ports} ports. Choose another "
                "GPU model (--gpu-model), or add the output of `nvidia-smi nvlink -s`, which names it."
            )
        for index in topology.links_at[device.id]:
            link = topology.links[index]
            link_type, count = ports_of(part, topology.link_types, {topology.family(link)})
            if used[topology.family(link)] > count:
                part = structs.replace(part, ports=part.ports | {link_type or link.type: used[topology.family(link)]})
        parts[device.part] = part
    return replace(topology, parts=parts)
