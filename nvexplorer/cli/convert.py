"""`nvexplorer convert`: saves a machine as a document or as GraphML."""

import argparse
from pathlib import Path

from nvexplorer.cli.machine_options import add_machine_options, open_document
from nvexplorer.cli.output import Subparsers, add_json_option, print_json, printable
from nvexplorer.document.files.graphml import dump_graphml
from nvexplorer.document.files.storage import write_atomically
from nvexplorer.document.files.writing import dump_document
from nvexplorer.document.model import Document
from nvexplorer.support.errors import InputError

WRITERS = {".nvx": dump_document, ".graphml": dump_graphml}


def add_parser(subparsers: Subparsers) -> None:
    parser = subparsers.add_parser("convert", description="Save a machine as a .nvx document or as GraphML.")
    add_machine_options(parser)
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="FILE", help="a .nvx or .graphml file")
    add_json_option(parser)


def run(args: argparse.Namespace) -> int:
    size_bytes = write_machine(open_document(args), args.output)
    if args.json:
        print_json({"file": str(args.output), "bytes": size_bytes})
    else:
        print(printable(f"Wrote {args.output}"))
    return 0


def write_machine(document: Document, path: Path) -> int:
    """Returns the file's size in bytes."""
    write = WRITERS.get(path.suffix.lower())
    if write is None:
        raise InputError(f"End the name {path} in {' or '.join(WRITERS)}. For a picture, use `render`.")
    write_atomically(path, data := write(document))
    return len(data)
