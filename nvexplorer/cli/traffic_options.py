"""The options that say what traffic a command runs."""

import argparse
import math
import re
import shlex
import sys
from collections.abc import Callable, Sequence
from enum import StrEnum
from pathlib import Path
from typing import Any, TypeVar

from msgspec.structs import replace

from nvexplorer.document.model import Document
from nvexplorer.engine.algorithms.table import algorithms_for
from nvexplorer.engine.scenarios import colliding_flows
from nvexplorer.engine.traffic import Algorithm, Collective, Job, Protocol, Traffic
from nvexplorer.hardware.topology import Topology
from nvexplorer.importers.readers.traffic_matrix import MAX_MATRIX_BYTES, parse_matrix
from nvexplorer.support.errors import InputError
from nvexplorer.support.units import counted, parse_size

Member = TypeVar("Member", bound=StrEnum)

# Every field of a job: an option of its own for a single job, and a key in --job.
_FIELDS = {
    "collective": ("NAME", f"{', '.join(Collective)} (default: all_reduce)"),
    "size": ("SIZE", "as in nccl-tests: 1GiB, 256MB or 1024; a comma-separated list gives a result each"),
    "algorithm": ("NAME", ", ".join(Algorithm)),
    "protocol": ("NAME", ", ".join(Protocol)),
    "gpus": ("LIST", "the GPUs of each node, in rank order: 0-3,7"),
    "ranks": ("LIST", "devices of the whole machine, in rank order: gpu0-gpu3,gpu12; for a copy, cpu0,gpu0"),
    "skew": ("SIGMA", "all-to-all: the lognormal spread of the receivers' shares"),
    "seed": ("N", "all-to-all: the seed of that spread"),
    "hot-gpu": ("GPU", "all-to-all: a GPU that receives more than the rest"),
    "hot-factor": ("N", "all-to-all: how many even shares it receives (default: 4)"),
    "matrix": ("FILE", "all-to-all: a table of sizes, one row per sender"),
    "name": ("TEXT", "what to call the job"),
    "start": ("TIME", "when the job starts: 2ms, 500us"),
}
_UNEVEN = {"skew", "seed", "hot-gpu", "hot-factor", "matrix"}
_SECONDS = {"s": 1.0, "ms": 1e-3, "us": 1e-6, "µs": 1e-6, "μs": 1e-6, "ns": 1e-9}


def add_traffic_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("traffic", "These change the document's own traffic, else a 1 GiB all-reduce.")
    for name, (metavar, description) in _FIELDS.items():
        group.add_argument(f"--{name}", dest=f"job_{name}", metavar=metavar, help=description)
    group.add_argument("--single-ring", action="store_true", help="force one ring, in rank order")
    group.add_argument(
        "--job",
        action="append",
        default=[],
        metavar="'KEY=VALUE ...'",
        help="one of several jobs at once, as 'collective=copy ranks=gpu0,gpu5 start=1ms'. The keys are the options "
        "above, which give the defaults, and after=N to follow the Nth job (or after=N,M); repeatable",
    )
    group.add_argument("--collide", action="store_true", help="three copies that collide on a mesh and not on a switch")
    group.add_argument("--ideal", action="store_true", help="nominal rates and no latency")
    group.add_argument("--no-peer-access", action="store_true", help="stage all traffic in host memory")
    group.add_argument("--no-gpudirect", action="store_true", help="stage network traffic in host memory")
    group.add_argument("--no-pxn", action="store_true", help="leave by a GPU's own NIC, not by the target's rail")
    group.add_argument("--sharp", action="store_true", help="let InfiniBand switches add an all-reduce (CollNet)")


def traffic_from(args: argparse.Namespace, document: Document) -> list[Traffic]:
    """The traffic that the options describe, once for each size."""
    topology, base = document.topology, document.traffic
    if args.collide and args.job:
        raise InputError("--collide brings its own jobs, so it cannot be combined with --job. Use one of them.")
    if args.collide:
        scenario = colliding_flows(topology)
        base = replace(base, name=scenario.name, jobs=scenario.jobs)
    base = replace(
        base,
        ideal=base.ideal or args.ideal,
        peer_access=base.peer_access and not args.no_peer_access,
        gpudirect_rdma=base.gpudirect_rdma and not args.no_gpudirect,
        pxn=base.pxn and not args.no_pxn,
        network_reduction=base.network_reduction or args.sharp,
    )
    common = {name: value for name in _FIELDS if (value := getattr(args, f"job_{name}")) is not None}
    common |= {"single-ring": "yes"} if args.single_ring else {}
    sizes = _sizes(common.pop("size")) if "size" in common else [None]
    job_fields = [_pairs(text) for text in args.job]
    if job_fields:
        base = replace(base, name="", jobs=tuple(_changed(Job(), common | fields, topology) for fields in job_fields))
    else:
        base = replace(base, jobs=tuple(_changed(job, common, topology) for job in base.jobs))
    sized = ["size" in fields for fields in job_fields] or [False] * len(base.jobs)
    if sizes != [None] and any(job.matrix_bytes and job.collective is Collective.ALLTOALL for job in base.jobs):
        raise InputError("A traffic matrix gives the sizes itself. Leave out --size.")

    def at(size: int | None) -> Traffic:
        jobs = zip(base.jobs, sized, strict=True)
        return replace(
            base, jobs=tuple(job if fixed or not size else replace(job, size_bytes=size) for job, fixed in jobs)
        )

    return [at(size) for size in sizes]


def _sizes(text: str) -> Sequence[int | None]:
    if re.search(r",0\d", text):
        raise InputError(f"Commas separate sizes, so write the size {text!r} without thousands separators.")
    return [parse_size(size) for size in text.strip(", ").split(",")]


def _pairs(text: str) -> dict[str, str]:
    lexer = shlex.shlex(text, posix=True)
    lexer.whitespace_split, lexer.commenters, lexer.escape = True, "", ""  # a backslash is part of a Windows path
    try:
        words = [word.partition("=") for word in lexer]
    except ValueError:
        raise InputError(f"A quotation mark is not closed in --job {text!r}.") from None
    fields = {key.lower().replace("_", "-"): value if equals else "yes" for key, equals, value in words}
    keys = [*_FIELDS, "single-ring", "after"]
    if unknown := [key for key in fields if key not in keys]:
        raise InputError(f"--job has no key {unknown[0]!r}. Write KEY=VALUE, with a key from {', '.join(keys)}.")
    return fields


def _changed(job: Job, fields: dict[str, str], topology: Topology) -> Job:
    readers: dict[str, tuple[str, Callable[[str], Any]]] = {
        "collective": ("collective", lambda text: named(Collective, text)),
        "size": ("size_bytes", parse_size),
        "algorithm": ("algorithm", lambda text: named(Algorithm, text)),
        "protocol": ("protocol", lambda text: named(Protocol, text)),
        "gpus": ("ranks", lambda text: _gpus_of_each_node(text, topology)),
        "ranks": ("ranks", lambda text: devices_named(text, topology)),
        "skew": ("skew", lambda text: _number(text, "skew")),
        "seed": ("seed", lambda text: _whole(text, "seed")),
        "hot-gpu": ("hot_gpu", lambda text: _one_device(text, topology)),
        "hot-factor": ("hot_factor", lambda text: _number(text, "hot factor")),
        "matrix": ("matrix_bytes", _matrix),
        "name": ("name", str),
        "start": ("start_s", _time_s),
        "after": ("after", _jobs_to_follow),
        "single-ring": ("single_ring", lambda text: text.lower() not in ("no", "false", "off", "0")),
    }
    changes = {readers[key][0]: readers[key][1](text) for key, text in fields.items()}
    if uneven := sorted(_UNEVEN & fields.keys()):
        collective = changes.setdefault("collective", Collective.ALLTOALL)
        if collective is not Collective.ALLTOALL:
            raise InputError(f"--{uneven[0]} is for an all-to-all, not for {collective}. Leave one of them out.")
    if (collective := changes.get("collective", job.collective)) is not job.collective:
        # What suited the document's own collective need not suit this one.
        algorithm = job.algorithm if job.algorithm in algorithms_for(collective) else Algorithm.AUTO
        job = replace(
            job, algorithm=algorithm, ranks=() if Collective.COPY in (collective, job.collective) else job.ranks
        )
    return replace(job, **changes)


def named(names: type[Member], text: str) -> Member:
    def plain(word: str) -> str:
        return re.sub(r"[-_/ ]", "", word.lower()).removesuffix("perf").replace("receive", "recv")

    member = next((name for name in names if plain(name) == plain(text)), None)
    if member is None:
        raise InputError(f"There is no {names.__name__.lower()} called {text!r}. Choose from {', '.join(names)}.")
    return member


def _items(text: str) -> list[tuple[str, range]]:
    """`gpu0-3,cpu1` as a prefix and a range for each item. A range may run downwards."""
    items = []
    for item in re.split(r"[,\s]+", re.sub(r"\s*[-–]\s*(?=\w*\d)", "-", text.strip(", "))):
        if match := re.fullmatch(r"([a-z_]*)(\d{1,9})(?:-(?:\1)?(\d{1,9}))?", item.lower()):
            first, last = int(match[2]), int(match[3] or match[2])
            items.append((match[1], range(first, last + 1) if first <= last else range(first, last - 1, -1)))
        else:
            items.append((item, range(0)))
    return items


def _gpus_of_each_node(text: str, topology: Topology) -> tuple[str, ...]:
    least = min(map(len, topology.nodes), default=0)
    numbers: list[int] = []
    for prefix, span in _items(text):
        if not span or prefix not in ("", "gpu"):
            raise InputError(f"{text!r} is not a list of GPUs. Write it like 0-3,7.")
        if (highest := max(span[0], span[-1])) >= least:
            whose = "each node" if len(topology.nodes) > 1 else "this machine"
            raise InputError(f"There is no GPU {highest}: {whose} has {counted(least, 'GPU')}, numbered from 0.")
        numbers += span
    return tuple(node[number] for node in topology.nodes for number in numbers)


def devices_named(text: str, topology: Topology) -> tuple[str, ...]:
    devices = []
    for word in re.split(r"[,\s]+", text.strip(", ")):
        prefix, span = (word, range(0)) if word in topology.index else _items(word)[0]
        devices += [topology.device(f"{prefix or 'gpu'}{number}").id for number in span] or [topology.device(prefix).id]
    return tuple(devices)


def _one_device(text: str, topology: Topology) -> str:
    first, *more = devices_named(text, topology)
    if more:
        raise InputError(f"Only one GPU can be hot, not {text!r}. For several, use --skew or --matrix.")
    return first


def _number(text: str, what: str) -> float:
    try:
        if math.isfinite(value := float(text)):
            return value
    except ValueError:
        pass
    raise InputError(f"The {what} must be a number, not {text!r}.")


def _jobs_to_follow(text: str) -> int | tuple[int, ...] | None:
    return Job().following(_whole(number, "job to follow") - 1 for number in text.split(",")).after


def _whole(text: str, what: str) -> int:
    if not re.fullmatch(r"\d{1,18}", text.strip(), re.ASCII):
        raise InputError(f"The {what} must be a whole number, not {text!r}.")
    return int(text)


def _time_s(text: str) -> float:
    number, unit = re.sub(r"\s*([a-zµμ]*)$", r"\n\1", text.strip().lower(), count=1).rsplit("\n", 1)
    if unit not in _SECONDS and text.strip() != "0":
        raise InputError(f"{text!r} is not a time. Write it with a unit, like 2ms or 500us.")
    return _number(number, "start time") * _SECONDS.get(unit, 0.0)


def _matrix(name: str) -> tuple[tuple[float, ...], ...]:
    if name == "-":
        return parse_matrix(sys.stdin.buffer.read(MAX_MATRIX_BYTES + 1))
    with Path(name).open("rb") as file:
        return parse_matrix(file.read(MAX_MATRIX_BYTES + 1))
