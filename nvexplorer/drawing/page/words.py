"""What a picture says about a machine and its traffic. Every figure comes from the wiring or the engine."""

from collections import Counter

from nvexplorer.analysis.facts.summary import FabricKind, Facts, facts
from nvexplorer.document.model import Document, Status
from nvexplorer.document.survey import UNKNOWN
from nvexplorer.drawing.diagram.playback import Playback
from nvexplorer.engine.traffic import Collective
from nvexplorer.hardware.faults import has_faults, restore_all
from nvexplorer.hardware.parts import SCALE_UP, Family
from nvexplorer.hardware.topology import Topology
from nvexplorer.support.units import (
    capitalised,
    counted,
    format_rate,
    format_rate_range,
    format_size,
    format_time,
    inflected,
)

_SMALL_NUMBERS = ("no", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")


def title(document: Document) -> str:
    """An import's headline only says where it came from, which is for the eyebrow."""
    headline = "" if document.survey else document.about.headline
    return f"{document.title}: {headline}" if headline else document.title


def eyebrow(document: Document) -> str:
    """Where an import came from, the year, and the main link."""
    headline = document.about.headline if document.survey else ""
    parts = [capitalised(headline), str(document.about.year or ""), main_link(document)]
    return " · ".join(filter(None, parts))


def main_link(document: Document) -> str:
    """The name of the link type that the GPUs mostly use, if it is known."""
    topology = document.topology
    types = Counter(topology.links[index].type for gpu in topology.gpus[:8] for index in topology.links_at[gpu])
    best = max(types, key=lambda name: (topology.link_types[name].family in SCALE_UP, types[name]), default=None)
    return topology.link_types[best].name if best and not _wiring_is_unknown(document) else ""


def warnings(document: Document) -> list[str]:
    """The ways in which this is not a plain, shipping machine."""
    status, topology, survey = document.about.status, document.topology, document.survey
    is_inferred = any(link.inferred and topology.family(link) in SCALE_UP for link in topology.links)
    applies = {status.capitalize(): status is not Status.SHIPPED, "Inferred wiring": is_inferred}
    if survey is None:
        applies["What-if: faults"] = has_faults(topology)
    else:
        guesses = {guess.key: guess.value for guess in document.assumptions if guess.key not in survey.answers}
        has_dead_ports = any(min(device.loose_ports, default=1) < 1 for device in topology.devices)
        applies["GPU assumed"] = guesses.get("gpu", UNKNOWN) != UNKNOWN
        applies["Link rate assumed"] = "links" in guesses
        applies["Faults"] = has_faults(topology) or has_dead_ports
    return [warning for warning, holds in applies.items() if holds]


def subtitle(document: Document) -> str:
    if _wiring_is_unknown(document):
        return "The text does not tell how NVLink is wired, so only PCIe carries traffic here."
    text = summary(document.topology)
    if not (text and has_faults(document.topology)):
        return text
    built = f"As built: {text[:1].lower() if text[1:2].islower() else text[:1]}{text[1:]}"
    return built if document.survey else f"{_damage(document.topology)} {built}".lstrip()


def _damage(topology: Topology) -> str:
    """What the faults have left of the GPUs' links."""
    if down := [gpu for gpu in topology.gpus if topology.device(gpu).down]:
        return f"{counted(len(down), 'GPU')} are down." if down[1:] else f"{topology.name_of(down[0])} is down."
    links = {gpu: topology.links_of(gpu, SCALE_UP) for gpu in topology.gpus}
    counts = {
        gpu: (sum(map(topology.links_up, own)), sum(topology.links[n].count for n in own)) for gpu, own in links.items()
    }
    hurt = {gpu: count for gpu, count in counts.items() if count[0] < count[1]}
    if not hurt:
        return ""
    worst = min(hurt, key=hurt.__getitem__)
    if len(hurt) == len(counts) and len(set(hurt.values())) == 1:
        return f"Every GPU has {hurt[worst][0]} of its {hurt[worst][1]} links."
    others = f", and {counted(len(hurt) - 1, 'other has', 'others have')} lost some" if len(hurt) > 1 else ""
    return f"{topology.name_of(worst)} has {hurt[worst][0]} of its {hurt[worst][1]} links{others}."


def _wiring_is_unknown(document: Document) -> bool:
    is_untold = any((guess.key, guess.value) == ("wiring", UNKNOWN) for guess in document.assumptions)
    return is_untold and facts(document.topology).domain_gpus == 1


def figures(topology: Topology) -> list[tuple[str, str]]:
    """Up to two headline values, each with its label."""
    known = facts(topology)
    if not topology.gpus:
        return []
    if known.domain_gpus > 1:
        rates = [rate for rate in known.gpu_bytes_per_s if rate] if has_faults(topology) else []
        each = format_rate_range(rates or [max(known.gpu_bytes_per_s)])
        also = f"; also quoted {format_rate(known.also_quoted_bytes_per_s)}" if known.also_quoted_bytes_per_s else ""
        return [(f"{known.domain_gpus:,}", "GPUs in the domain"), (each, f"per GPU, each way{also}")]
    if known.fabric is FabricKind.UNKNOWN:
        return [(f"{known.gpus:,}", "GPUs"), (format_rate(max(known.gpu_bytes_per_s)), "of ports up, each way")]
    rates = [rate for gpu in topology.gpus if (rate := topology.bytes_per_s(gpu, set(Family)))]
    to_host = [(format_rate_range(rates), "to the host, each way")] if rates else []
    return [(f"{known.gpus:,}", inflected(known.gpus, "GPU")), *to_host]


def summary(topology: Topology) -> str:
    """The wiring as built, in a sentence or two."""
    known = facts(restore_all(topology))
    if not known.gpus:
        return ""
    if known.network_bytes_per_s and len(known.topology.nodes) > 1:
        nodes = known.topology.nodes
        inside = f"{format_rate(max(known.gpu_bytes_per_s))} inside its domain and " if known.domain_gpus > 1 else ""
        outside = format_rate(known.network_bytes_per_s)
        size = f"{len(nodes):,} × {counted(len(nodes[0]), 'GPU')}"
        return f"{size}. A GPU gets {inside}{outside} over the network, each way."
    if known.fabric is FabricKind.SINGLE:
        coherent = known.coherent_cpu_memory_bytes or known.topology.bytes_per_s(known.topology.gpus[0], {Family.C2C})
        return (
            "The GPU reads the CPU's memory as its own, over a cache-coherent link."
            if coherent
            else "One GPU and its host."
        )
    if known.fabric is FabricKind.UNKNOWN:
        return "Links are up, but where they lead is not known, so only PCIe carries traffic here."
    if known.fabric is FabricKind.PCIE:
        return "Every byte between GPUs climbs the PCIe tree, and neighbours share its uplinks."
    return _switched(known) if known.fabric is FabricKind.SWITCHED else _direct(known)


def _spelt(count: int, noun: str, plural: str = "") -> str:
    text = counted(count, noun, plural)
    return _SMALL_NUMBERS[count] + text[1:] if count < len(_SMALL_NUMBERS) else text


def _links_by_peer(known: Facts, gpu: str) -> list[int]:
    links = [known.topology.links[index] for index in known.topology.links_of(gpu, SCALE_UP)]
    peers = sorted(
        (known.topology.index[link.other_end(gpu)], link.count) for link in links if link.other_end(gpu) in known.domain
    )
    return [count for _, count in peers]


def _switched(known: Facts) -> str:
    patterns = {tuple(_links_by_peer(known, gpu)) for gpu in known.gpus_in_domain}
    total = sum(sum(_links_by_peer(known, gpu)) for gpu in known.gpus_in_domain)
    hops = "one hop" if known.domain_hops == 1 else f"up to {_spelt(known.domain_hops, 'hop')}"
    if len(patterns) > 1:
        chips = counted(known.switches, "switch chip")
        return f"{known.domain_gpus:,} GPUs on {chips}: {counted(total, 'GPU link')}, {hops}."
    (counts,) = patterns
    chips = _spelt(len(counts), "switch chip")
    if len(set(counts)) == 1:
        spread = f"{_spelt(counts[0], 'link')} to {'each of ' if len(counts) > 1 else ''}{chips}"
    else:
        spread = f"{sum(counts)} links, spread {'-'.join(map(str, counts))} over {chips}"
    return f"Every GPU has {spread}: {total:,} GPU links, {hops}."


def _direct(known: Facts) -> str:
    patterns = {tuple(sorted(_links_by_peer(known, gpu))) for gpu in known.gpus_in_domain}
    if len(patterns) > 1:
        return f"{counted(known.domain_gpus, 'GPU')} are linked directly, and not all alike."
    (counts,) = patterns
    if strangers := known.domain_gpus - 1 - len(counts):
        reach = f"{_spelt(sum(counts), 'link').capitalize()} per GPU reach {_spelt(len(counts), 'neighbour')}"
        if known.topology.part(known.gpus_in_domain[0]).forwards:
            return f"{reach}, which forward traffic for the other {strangers:,}."
        return f"{reach}. The other {_spelt(strangers, 'needs', 'need')} a relay, or PCIe."
    links = _spelt(counts[0], "link") if len(set(counts)) == 1 else f"{counts[0]} to {counts[-1]} links"
    between = "network" if len(known.topology.nodes) > 1 else "CPUs"
    if known.domain_gpus == 2 < known.gpus:
        return f"GPUs are paired by {links}. Traffic between pairs crosses the {between}."
    if known.domain_gpus < known.gpus:
        inside = f"Within a set of {known.domain_gpus} GPUs, a pair is joined by {links}"
        return f"{inside}. Other traffic crosses the {between}."
    return f"{'The' if known.gpus == 2 else 'Every'} pair is joined directly by {links}, with no switch between."


def traffic(playback: Playback, with_time: bool = True, with_rate: bool = True) -> str:
    """What is running, and how it went."""
    results, ideal = playback.outcome.results, ", ideal" if playback.outcome.traffic.ideal else ""
    if len(results) > 1:
        first, *others = {
            f"{result.job.collective.label} of {format_size(result.job.size_bytes)}" for result in results
        }
        is_alike = not others and not any(result.job.matrix_bytes for result in results)
        jobs = f"{len(results)} × {first}" if is_alike else f"{len(results)} jobs"
        return f"{jobs}{ideal} · {format_time(playback.duration_s)} in all" if with_time else f"{jobs}{ideal}"
    (result,) = results
    job = result.job
    if job.collective is Collective.COPY:
        what, rate = f"Copy of {format_size(job.size_bytes)}", f"{format_rate(result.algbw_bytes_per_s)} one way"
    else:
        how = counted(len(result.rings), "ring") if result.rings[1:] else result.algorithm.label
        size = "" if job.matrix_bytes else f" of {format_size(job.size_bytes)}"
        what = f"{job.collective.label}{size} · {how}{ideal}"
        rate = f"bus bandwidth {format_rate(result.busbw_bytes_per_s)}"
    clauses = ((what, True), (format_time(result.time_s), with_time), (rate, with_rate))
    return " · ".join(clause for clause, is_wanted in clauses if is_wanted)
