"""The commands as functions. They take the command line's options, and return what `--json` prints."""

import argparse
import json
from collections.abc import Mapping
from importlib import import_module
from os import PathLike, fspath
from typing import Any

from nvexplorer.api.machines import Machine, document_of
from nvexplorer.cli import Parser
from nvexplorer.cli.machine_options import open_document
from nvexplorer.engine.traffic import Traffic
from nvexplorer.support.errors import InputError

_REPEATED = ("fail", "job", "layer")  # a list gives these once for each item, and any other option commas


def describe(machine: Machine, **options: Any) -> dict[str, Any]:
    """A machine's counts, rates, findings and assumptions, as `nvexplorer describe` has them."""
    return _answer("describe", machine, None, options)


def rank_faults(machine: Machine, traffic: Traffic | None = None, **options: Any) -> list[dict[str, Any]]:
    """Each kind of single failure once, the worst first, as `nvexplorer faults` has them."""
    return list(_answer("faults", machine, traffic, options)["faults"])


def plan(machine: Machine, **options: Any) -> dict[str, Any]:
    """A model's memory, step time and best layouts, as `nvexplorer plan` has them."""
    return _answer("plan", machine, None, options)


def flags_of(options: Mapping[str, Any]) -> list[str]:
    """`zoom_to="tray3"` is `--zoom-to=tray3`, and `ideal=True` is `--ideal`."""
    flags = []
    for name, value in options.items():
        flag = f"--{name.replace('_', '-')}"
        if isinstance(value, bool) or value is None:
            flags += [flag] if value else []
        elif isinstance(value, list | tuple | range):
            items = list(map(str, value))
            flags += [f"{flag}={item}" for item in (items if name in _REPEATED else [",".join(items)])]
        else:
            flags.append(f"{flag}={fspath(value) if isinstance(value, PathLike) else value}")
    return flags


def parsed(command: str, options: Mapping[str, Any], *required: str) -> argparse.Namespace:
    parser = Parser(prog="nvexplorer")
    import_module(f"nvexplorer.cli.{command}").add_parser(parser.add_subparsers())
    known = vars(parser.parse_args([command, "-", *required]))
    for name in options:
        if name in ("source", "output") or not {name, f"job_{name}"} & known.keys():
            raise InputError(f"There is no option called {name!r}. `nvexplorer {command} --help` lists them.")
    return parser.parse_args([command, "-", *required, *flags_of(options)])


def _answer(command: str, machine: Machine, traffic: Traffic | None, options: Mapping[str, Any]) -> dict[str, Any]:
    args = parsed(command, options)
    document = open_document(args, document_of(machine, traffic, gpu_model=args.gpu_model))
    answer = import_module(f"nvexplorer.cli.{command}").answer(args, document)
    return dict(json.loads(json.dumps(answer)))  # plain lists and strings, which print short
