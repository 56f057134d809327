"""Diagnoses a machine: what is broken or missing, and what each fault costs."""

from dataclasses import dataclass

from nvexplorer.analysis.diagnosis.copy_symptoms import copy_symptoms
from nvexplorer.analysis.diagnosis.fabric_symptoms import fabric_symptoms
from nvexplorer.analysis.diagnosis.hop_symptoms import hop_symptoms
from nvexplorer.analysis.diagnosis.host_symptoms import host_symptoms
from nvexplorer.analysis.diagnosis.symptoms import FaultCost, Mark, Symptom, is_guessed, is_unknown_gpu, without
from nvexplorer.analysis.diagnosis.wiring_warnings import Topic, WiringWarning, wiring_warnings
from nvexplorer.document.model import Document
from nvexplorer.hardware.topology import Topology
from nvexplorer.support.errors import InputError
from nvexplorer.support.progress import report

MAX_PRICED_FINDINGS = 12  # each takes a run of the engine


@dataclass(frozen=True)
class Finding:
    """`links` are indices in `Topology.links`; `missing` are pairs of devices that should have more links.

    `cost` is that of this fault alone, and is None where the engine has nothing to compare.
    """

    text: str
    devices: tuple[str, ...]
    links: tuple[int, ...] = ()
    missing: tuple[tuple[str, str], ...] = ()
    cost: FaultCost | None = None
    marked: tuple[Mark, ...] = ()

    @property
    def sentence(self) -> str:
        """The text, followed by the cost."""
        return f"{self.text} {self.cost.sentence}" if self.cost else self.text


def diagnose(document: Document) -> tuple[Finding, ...]:
    """The faults of a machine, those of its fabric first. A healthy one has none, and never runs the engine."""
    topology = document.topology
    logged = hop_symptoms(nccl, topology) if (nccl := document.measurements.nccl) else ()
    broken = [*fabric_symptoms(document), *copy_symptoms(document), *logged]
    symptoms = [*broken, *host_symptoms(document)]
    healthy = without(topology, symptoms) if symptoms else topology
    findings = []
    for index, symptom in enumerate(symptoms):
        report("Timing the faults", index / len(symptoms))
        cost = _cost(topology, symptom, symptoms, healthy) if index < MAX_PRICED_FINDINGS else None
        if cost and cost.is_negligible and index >= len(broken):  # a narrow slot or a far NIC may be by design
            continue
        text = symptom.text + _note_on_guessed_gpu(document, symptom)
        missing = tuple((link.a, link.b) for link in symptom.missing)
        findings.append(Finding(text, symptom.devices, tuple(symptom.mended), missing, cost, symptom.marked))
    return tuple(findings)


def other_checks(topology: Topology, findings: tuple[Finding, ...]) -> tuple[WiringWarning, ...]:
    """The wiring warnings that no finding already explains."""
    devices = {name for finding in findings for name in finding.devices}
    devices |= {end for finding in findings for pair in finding.missing for end in pair}
    links = {index for finding in findings for index in finding.links}

    def is_explained(warning: WiringWarning) -> bool:
        if warning.topic is Topic.FAULT:
            return links.issuperset(warning.links) if warning.links else devices.issuperset(warning.devices)
        if warning.topic is Topic.OVERSUBSCRIBED:
            return bool(warning.links) and links.issuperset(warning.links)
        return warning.topic is Topic.UNEVEN and not devices.isdisjoint(warning.devices)

    return tuple(warning for warning in wiring_warnings(topology) if not is_explained(warning))


def _cost(topology: Topology, symptom: Symptom, symptoms: list[Symptom], healthy: Topology) -> FaultCost | None:
    """The cost of one fault. The other faults are mended first, or two equal ones would each seem to be free."""
    if symptom.measure is None:
        return None
    others = [other for other in symptoms if other is not symptom]
    try:
        return symptom.measure(without(topology, others) if others else topology, healthy)
    except InputError:  # the traffic cannot run at all, which a wiring warning reports
        return None


def _note_on_guessed_gpu(document: Document, symptom: Symptom) -> str:
    if symptom.missing and is_guessed(document, "gpu") and not is_unknown_gpu(document):
        return f" This takes the GPU to be the {document.topology.part(symptom.devices[0]).name}."
    return ""
