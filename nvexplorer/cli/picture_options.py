"""The options that say how a picture or a movie is written."""

import argparse
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING

from nvexplorer.cli.output import progress_line
from nvexplorer.drawing.diagram.playback import LOOP_S
from nvexplorer.drawing.graphics.theme import themes
from nvexplorer.export.formats import Format
from nvexplorer.export.options import PRESETS, ExportOptions, size_named
from nvexplorer.support.errors import InputError

if TYPE_CHECKING:
    from nvexplorer.export.subjects import Subject


def add_picture_options(parser: argparse.ArgumentParser, group: argparse._ArgumentGroup) -> None:
    """`group` has the command's own `--output`."""
    add = group.add_argument
    add("--theme", choices=list(themes()), help="default: dark")
    add(
        "--resolution",
        default="1080p",
        metavar="SIZE",
        help=f"1920x1080, 3.3in, 84x60mm, or {', '.join(PRESETS)} (default: 1080p)",
    )
    add("--dpi", type=int, help="sets the printed size; a small one is laid out so that its text stays legible")
    add("--transparent", action="store_true", help="leave the background out")
    add("--lies-on", choices=("light", "dark"), help="leave the background out, and ink for a page of this tone")
    add("--crop", action="store_true", help="cut the empty margins off; nothing is scaled")
    add("--no-title", action="store_true", help="leave out the heading and its figures")
    add("--no-legend", action="store_true", help="leave out the legend and the result")
    add("--no-traffic", action="store_true", help="draw the wiring alone")
    add("--no-embed", action="store_true", help="do not keep the document inside a PNG or SVG")
    add("--outlines", action="store_true", help="write an SVG's text as shapes, which need no font")
    add = parser.add_argument_group("animation").add_argument
    add("--animate", action="store_true", help="make an SVG play by itself in a browser")
    add("--seconds", type=float, help=f"the length of the loop (default: {LOOP_S:g}, or more for many steps of data)")
    add("--fps", type=int, help="frames a second (default: 20 for GIF, 30 for MP4)")


def picture_options(args: argparse.Namespace) -> ExportOptions:
    size, theme = size_named(args.resolution, args.dpi), args.theme or args.lies_on or "dark"
    if args.lies_on and themes()[theme].is_dark != (args.lies_on == "dark"):
        raise InputError(f"The {theme} theme would not read on a {args.lies_on} page. Leave out --theme or --lies-on.")
    return ExportOptions(
        Format.of(args.output),
        size.width_px,
        size.height_px,
        size.dpi,
        theme,
        transparent=args.transparent or bool(args.lies_on),
        for_any_page=args.transparent and not (args.theme or args.lies_on),
        cropped=args.crop,
        title=not args.no_title,
        legend=not args.no_legend,
        traffic=not args.no_traffic,
        embed=not args.no_embed,
        outlines=args.outlines,
        animated=args.animate,
        length_s=args.seconds,
        fps=args.fps,
    )


def write_pictures(subjects: Sequence["Subject"], args: argparse.Namespace) -> None:
    from nvexplorer.export.files import export

    options = picture_options(args)
    with progress_line():
        paths = export(subjects, args.output, options)
    if options.for_any_page:
        print(
            "The words are grey, to read on any page. For full contrast, add --lies-on light or dark.", file=sys.stderr
        )
    if paths[1:]:
        print(*paths, sep="\n")
