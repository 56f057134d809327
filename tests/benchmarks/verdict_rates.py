"""Counts the verdicts on published, healthy series: as they are, and after losing 30 % of their bandwidth.

    python tests/benchmarks/verdict_rates.py TIMES.csv [--list]

The table is that of `fit_engine.py`. Each series with a size of 60 MB or more is judged on its named machine.
No cause is tried, as none is stated; a doubtful or impossible pace is the verdict `unknown`.
"""

import argparse
import csv
from collections import Counter, defaultdict
from pathlib import Path

from nvexplorer.analysis.facts.wiring import gpus_by_host
from nvexplorer.analysis.measured.fit import Speed, fit_run
from nvexplorer.analysis.measured.placement import OWN_NICS, place_run
from nvexplorer.analysis.measured.servers import Server
from nvexplorer.cli.machine_options import add_machine_options, open_document
from nvexplorer.cli.traffic_options import add_traffic_options, traffic_from
from nvexplorer.document.runs import Conditions, Run, RunRow
from nvexplorer.engine.calibration import LARGE_BYTES

KEPT = 0.7
NCCL_NAMES = {"hierarchical": "NVLSTree"}


def verdicts(rows):
    first, parser = rows[0], argparse.ArgumentParser()
    add_machine_options(parser)
    add_traffic_options(parser)
    options = f"{first['system']} --nodes {first['nodes']} --gpus 0-{int(first['gpus_per_node']) - 1}"
    args = parser.parse_args(f"{options} {first['options']}".split())
    machine = open_document(args)
    (traffic,) = traffic_from(args, machine)
    if not traffic.peer_access:  # slow on purpose
        return None
    ranks = set(traffic.jobs[0].ranks)
    hosts = [tuple(n for n, gpu in enumerate(host) if gpu in ranks) for host in gpus_by_host(machine.topology)]
    algorithm = first["algorithm"]
    conditions = Conditions({} if algorithm == "auto" else {"NCCL_ALGO": NCCL_NAMES.get(algorithm, algorithm)})

    def verdict(share):
        times = tuple(RunRow(int(row["bytes"]), float(row["time_us"]) * 1e-6 / share, 0, 0) for row in rows)
        run = Run(first["collective"], len(ranks), times, hosts=tuple(filter(None, hosts)), conditions=conditions)
        return fit_run(run, place_run(run, Server(machine.title, machine.topology), OWN_NICS))

    return verdict(1), verdict(KEPT)


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("times", type=Path)
    parser.add_argument("--list", action="store_true", help="name each series that is misjudged")
    args = parser.parse_args()
    series, counts = defaultdict(list), defaultdict(Counter)
    with args.times.open(newline="") as file:
        for row in csv.DictReader(file):
            if int(row["bytes"]) >= LARGE_BYTES:
                series[row["series"]].append(row)
    for name, rows in series.items():
        if pair := verdicts(rows):
            healthy, damaged = pair
            counts[healthy.results[-1].trust.kind, "healthy"][healthy.pace.name] += 1
            counts[healthy.results[-1].trust.kind, "less 30 %"][damaged.pace.name] += 1
            if args.list and (healthy.pace, damaged.pace) != (Speed.NORMAL, Speed.SLOW):
                print(name, f"{healthy.slowdown:.2f}", healthy.pace.name, damaged.pace.name)
    for (kind, state), count in sorted(counts.items()):
        print(f"{kind}, {state}: {count.total()} series, {dict(count)}")


if __name__ == "__main__":
    main()
