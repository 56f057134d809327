"""The command line. Each command is a module with `add_parser(subparsers)` and `run(args)`.

Only the module of the command asked for is imported, so start-up is short and Qt loads only when it is needed.
"""

import argparse
import io
import os
import sys
from collections.abc import Sequence
from difflib import get_close_matches
from importlib import import_module
from typing import NoReturn

from nvexplorer.cli.output import printable
from nvexplorer.support.errors import InputError

COMMANDS = {
    "systems": "list the built-in systems",
    "describe": "show a machine's wiring, bandwidths and findings",
    "simulate": "time a collective on a machine",
    "faults": "say which single failure hurts most",
    "render": "draw a machine to a picture file",
    "convert": "save a machine as a .nvx document or as GraphML",
    "plan": "fit a model on a machine, and rank its parallel layouts",
    "check": "compare nccl-tests output with the prediction",
    "desktop": "add a launcher, and open .nvx files by double-click",
}

BAD_INPUT = 2
# What a shell reports for a program ended by SIGINT and by SIGPIPE.
INTERRUPTED = 130
BROKEN_PIPE = 141

_NEAR_MISS = 0.7  # the least similarity at which a word is taken for a mistyped command


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}. See `{self.prog} --help`.")


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command, or open the window, and return the exit status."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a label in any script must not crash a narrow code page
    try:
        status = _dispatch(list(sys.argv[1:] if argv is None else argv))
        if sys.stdout:
            sys.stdout.flush()  # so that a closed pipe or a full disk is met here, not at exit
        return status
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Python flushes once more at exit
        return BROKEN_PIPE
    except InputError as error:
        return _refuse(str(error))
    except OSError as error:
        return _refuse(f"{error.strerror}: {error.filename}" if error.filename else error.strerror or str(error))


def _dispatch(words: list[str]) -> int:
    if words[:1] == ["help"]:
        words = [*words[1:2], "--help"]
    if "--version" in words[:1]:
        from importlib.metadata import version

        print(f"nvexplorer {version('nvexplorer')}")
        return 0
    parser = Parser(prog="nvexplorer", formatter_class=argparse.RawDescriptionHelpFormatter)
    if words and words[0] in COMMANDS:
        module = import_module(f"nvexplorer.cli.{words[0]}")
        module.add_parser(parser.add_subparsers())
    else:
        _refuse_mistyped_command(words)
        module = import_module("nvexplorer.cli.window")
        module.add_arguments(parser)
        _describe_commands(parser)
    args, unknown = parser.parse_known_args(words)
    if unknown:
        command = f"nvexplorer {words[0]}" if words[0] in COMMANDS else "nvexplorer"
        raise InputError(f"unrecognized arguments: {' '.join(unknown)}. See `{command} --help`.")
    status: int = module.run(args)
    return status


def _describe_commands(parser: argparse.ArgumentParser) -> None:
    parser.usage = "nvexplorer [SOURCE] [options]\n       nvexplorer COMMAND ..."
    parser.description = "Explore GPU interconnects. With no command, open the window."
    lines = [f"  {name:<10}{summary}" for name, summary in COMMANDS.items()]
    parser.epilog = "\n".join(["commands, which need no display:", *lines, "", "Each has its own --help."])
    parser.add_argument("--version", action="store_true", help="show the version and exit")


def _refuse_mistyped_command(words: list[str]) -> None:
    """The window takes one source, so a second bare word, or a near miss, means that a command was meant."""
    if not words or words[0].startswith("-"):
        return
    if len(words) > 1 and words[1] in COMMANDS:
        raise InputError(f"The command comes first: nvexplorer {words[1]} {words[0]}")
    if os.path.lexists(words[0]):
        return
    if close := get_close_matches(words[0].lower(), COMMANDS, 1, _NEAR_MISS):
        raise InputError(f"There is no command called {words[0]!r}. Did you mean {close[0]}?")
    if len(words) > 1 and not words[1].startswith("-"):
        raise InputError(f"There is no command called {words[0]!r}. The commands are {', '.join(COMMANDS)}.")


def _refuse(message: str) -> int:
    print(f"nvexplorer: {printable(message)}", file=sys.stderr)
    return BAD_INPUT
