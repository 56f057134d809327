"""The options that say how a picture or a movie is written."""

import argparse
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING

from nvexplorer.cli.output import printable, progress_line
from nvexplorer.document.brand import Brand
from nvexplorer.drawing.diagram.playback import LOOP_S
from nvexplorer.drawing.graphics.theme import Theme, load_theme, theme_of, themes
from nvexplorer.export.formats import Format
from nvexplorer.export.options import PRESETS, ExportOptions, size_named
from nvexplorer.support.errors import InputError

if TYPE_CHECKING:
    from nvexplorer.export.subjects import Subject


def add_picture_options(parser: argparse.ArgumentParser, group: argparse._ArgumentGroup) -> None:
    """`group` has the command's own `--output`."""
    add = group.add_argument
    add("--theme", help=f"{', '.join(themes())} or a .toml file (default: the document's brand, or dark)")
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
    add("--no-embed", action="store_true", help="do not keep the document inside a PNG, SVG or web page")
    add("--no-notes", action="store_true", help="leave the speaker's notes out of a web page or a deck")
    add("--outlines", action="store_true", help="write an SVG's text as shapes, which need no font")
    add("--template", metavar="FILE", help="start a deck from this .pptx or .potx: its masters, size, fonts, colours")
    add = parser.add_argument_group("animation").add_argument
    add("--animate", action="store_true", help="make an SVG, or the slides of a deck, play by themselves")
    add("--one-movie", action="store_true", help="make one MP4 or GIF of a talk, with its builds and transitions")
    add(
        "--seconds",
        type=float,
        help=f"the length of a loop or a click (default: {LOOP_S:g}, or what it needs)",
    )
    add("--fps", type=int, help="frames per second (default: 20 for GIF, 30 for MP4)")


def picture_options(args: argparse.Namespace, brand: Brand | None = None) -> ExportOptions:
    size, theme = size_named(args.resolution, args.dpi), _theme(args, brand)
    return ExportOptions(
        Format.of(args.output),
        size.width_px,
        size.height_px,
        size.dpi,
        theme,
        transparent=args.transparent or bool(args.lies_on),
        for_any_page=args.transparent and not (args.theme or args.lies_on or brand),
        cropped=args.crop,
        title=not args.no_title,
        legend=not args.no_legend,
        traffic=not args.no_traffic,
        embed=not args.no_embed,
        notes=not args.no_notes,
        builds=None if (builds := getattr(args, "builds", None)) is None else builds == "each",
        outlines=args.outlines,
        animated=args.animate,
        length_s=args.seconds,
        fps=args.fps,
        joined=args.one_movie,
        template=str(args.template or ""),
    )


def _theme(args: argparse.Namespace, brand: Brand | None) -> Theme:
    def suits(theme: Theme) -> bool:
        return not args.lies_on or theme.is_dark == (args.lies_on == "dark")

    if not args.theme:
        return theme_of(brand) if brand and suits(theme_of(brand)) else themes()[args.lies_on or "dark"]
    if not suits(theme := load_theme(args.theme)):
        raise InputError(
            f"The {args.theme} theme would not read on a {args.lies_on} page. Leave out --theme or --lies-on."
        )
    return theme


def write_pictures(subjects: Sequence["Subject"], args: argparse.Namespace, brand: Brand | None) -> None:
    from nvexplorer.export.files import NOTES_TRAVEL, export, notes_travel
    from nvexplorer.painting.fonts import font_notice

    options = picture_options(args, brand)
    if notice := font_notice(options.theme):
        print(printable(notice), file=sys.stderr)
    with progress_line():
        paths = export(subjects, args.output, options)
    if options.for_any_page:
        print(
            "The words are grey, to read on any page. For full contrast, add --lies-on light or dark.", file=sys.stderr
        )
    if options.format is Format.HTML and notes_travel(subjects, options):
        print(f"The page is written. {NOTES_TRAVEL} To leave them out, add --no-notes.", file=sys.stderr)
    if paths[1:]:
        print(*paths, sep="\n")
