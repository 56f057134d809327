"""`nvexplorer render`: draws a machine and its traffic, or the slides of a talk, to a file."""

import argparse
import re
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from nvexplorer.analysis.diagnosis.findings import diagnose
from nvexplorer.cli.machine_options import add_machine_options, open_document
from nvexplorer.cli.output import Subparsers, progress_line
from nvexplorer.cli.picture_options import add_picture_options, picture_options, write_pictures
from nvexplorer.cli.traffic_options import add_traffic_options, devices_named, named, traffic_from
from nvexplorer.document import edits
from nvexplorer.document.look import Colouring, Detail, Layer, Look, Show
from nvexplorer.document.measurements import Measurements
from nvexplorer.document.model import Document, View
from nvexplorer.document.slides import Live, Slide, check_talk, snapshot
from nvexplorer.drawing.charts.duel import run_duel
from nvexplorer.drawing.data.playback import DataPlayback
from nvexplorer.drawing.diagram.faults import layers_of, marks_of
from nvexplorer.drawing.diagram.overlay import Overlay
from nvexplorer.drawing.diagram.playback import Playback
from nvexplorer.drawing.layout.compose import views_of
from nvexplorer.drawing.page.picture import make_picture
from nvexplorer.drawing.physical.units import way_to
from nvexplorer.engine.simulate import simulate
from nvexplorer.engine.traffic import Algorithm
from nvexplorer.export.formats import Format
from nvexplorer.hardware.topology import Topology
from nvexplorer.support.errors import InputError
from nvexplorer.support.system_libraries import require_qt
from nvexplorer.support.units import counted, listed

if TYPE_CHECKING:
    from nvexplorer.export.subjects import Subject

_LAST_MOMENT = 1 - 1e-9  # at the very end of a run, nothing flows


def add_parser(subparsers: Subparsers) -> None:
    parser = subparsers.add_parser("render", description="Draw a machine and its traffic, or a talk, to a file.")
    add_machine_options(parser)
    add_traffic_options(parser)
    add = parser.add_argument_group("diagram").add_argument
    add("--view", type=_view_name, choices=list(map(str, View)), help="default: the one that suits the machine")
    add("--open", metavar="GROUP", help="pull a rack, tray, node or device out of the physical view, as tray13")
    add("--turn", type=float, default=0.0, metavar="DEGREES", help="see the physical view from further to the right")
    add("--tilt", type=float, default=0.0, metavar="DEGREES", help="see the physical view from further above")
    add("--layer", action="append", default=[], choices=list(map(str, Layer)), help="show this layer too")
    add("--detail", choices=list(map(str, Detail)), help="every link, or bands and merged switches (default: by size)")
    add("--hide-idle", action="store_true", help="leave out the links and devices that carry nothing")
    add("--colour-by", choices=list(map(str, Colouring)), default="load")
    add("--show", choices=list(map(str, Show)), help="how busy the links are (the default), or the data itself")
    add("--follow", metavar="GPU", help="show only the traffic of this GPU, or in the data view its data")
    add("--chunk", type=int, metavar="N", help="follow one chunk of the data, counted from 0")
    add("--step", type=int, metavar="N", help="show one step of the data view; 0 is the start")
    add("--moment", type=float, metavar="SHARE", help="how far the run has come, 0 to 1 (default: a busy moment)")
    add("--versus", metavar="NAMES", help="up to three more algorithms to show beside --algorithm, as nvls,tree")
    add("--zoom-to", metavar="NAMES", help="show a group whole, as tray3, or the region round some devices, as gpu0-3")
    add("--only", metavar="NAMES", help="show only some devices or groups, and the links among them")
    # A slide brings its own machine, traffic and view, so it takes none of the options above.
    parser.set_defaults(diagram_defaults=vars(parser.parse_args(["-"])))

    group = parser.add_argument_group("picture")
    add = group.add_argument
    add("-o", "--output", type=Path, required=True, metavar="FILE", help=f"ends in .{', .'.join(Format)}")
    add(
        "--slide",
        metavar="N",
        help="a slide of a talk, a list as 2-5,7, all, or none (default: all in .pdf, .pptx, .html)",
    )
    add(
        "--builds",
        choices=("each", "last"),
        help="a page or file for each click of a slide, or only the last (default: each if one file holds them all)",
    )
    add_picture_options(parser, group)


def run(args: argparse.Namespace) -> int:
    options = picture_options(args)
    require_qt(window=False)
    from nvexplorer.export.subjects import SlideSubject

    document = open_document(args)
    if options.joined and (not document.slides or args.slide == "none"):
        raise InputError("--one-movie needs slides. Leave it out for a loop, or try the talk `generations`.")
    indices = _slide_indices(args.slide or ("all" if options.is_one_file and document.slides else "none"), document)
    given = [name for name, value in args.diagram_defaults.items() if getattr(args, name) != value and name != "source"]
    if indices and given:
        flag = given[0].removeprefix("job_").replace("_", "-")
        raise InputError(f"Slides bring their own machine and traffic, so --{flag} needs --slide none.")
    with progress_line():
        slides: list[Subject] = [SlideSubject(document, index) for index in indices]
        subjects = slides or [_diagram(args, document)]
    write_pictures(subjects, args, document.brand)
    return 0


def _view_name(text: str) -> str:
    """The physical view took the place of the rack view."""
    return "physical" if text == "rack" else text


def _slide_indices(text: str, document: Document) -> list[int]:
    count = len(document.slides)
    if text == "none":
        return []
    if not count:
        raise InputError("This source has no slides. Leave out --slide, or try the talk `generations`.")
    indices: list[int] = []
    for item in [f"1-{count}"] if text == "all" else text.split(","):
        numbers = re.fullmatch(r"\s*(\d{1,9})(?:-(\d{1,9}))?\s*", item)
        first, last = (int(numbers[1]), int(numbers[2] or numbers[1])) if numbers else (0, 0)
        if not 1 <= first <= last <= count:
            raise InputError(
                f"There is no slide {item!r}: the talk has {counted(count, 'slide')}. Write 3, 2-5,7 or all."
            )
        indices += range(first - 1, last)
    return list(dict.fromkeys(indices))


def _diagram(args: argparse.Namespace, document: Document) -> "Subject":
    from nvexplorer.export.subjects import DiagramSubject, part_of, zoomed_to

    traffic, *others = traffic_from(args, document)
    if others:
        raise InputError("A picture shows one size. Give --size a single value.")
    if args.moment is not None and not 0 <= args.moment <= 1:
        raise InputError(f"--moment is a share of the run, from 0 to 1, not {args.moment:g}.")
    topology, view = document.topology, View(args.view) if args.view else document.view
    if args.open or args.turn or args.tilt:
        view = _check_physical(args, topology)
    if args.view and view not in (*views_of(topology), View.LOGICAL):
        raise InputError(f"This machine has no {view} view. It has: {', '.join(views_of(topology))}.")
    followed = devices_named(args.follow, topology) if args.follow else (None,)
    if args.follow and (followed[1:] or followed[0] not in topology.gpus):
        raise InputError(f"--follow takes one GPU, such as gpu0, not {args.follow!r}.")
    document = replace(edits.set_traffic(document, traffic), view=view)
    idle = not topology.gpus or (args.no_traffic and view is not View.LOGICAL)  # that view needs the schedule
    # A picture has no room for a finding's sentence, and only a fault in a link is clear without one.
    findings = [
        finding
        for finding in (diagnose(document) if document.survey or document.measurements != Measurements() else ())
        if finding.marked or (document.survey and (finding.links or finding.missing))
    ]
    layers = set(map(Layer, args.layer)).union(*(layers_of(topology, finding) for finding in findings))
    look = Look(
        shown_layers=tuple(sorted(layers)),
        detail=Detail(args.detail) if args.detail else None,
        hide_idle=args.hide_idle,
        colouring=Colouring(args.colour_by),
        followed_gpu=followed[0],
        show=Show(args.show or Show.LOAD),
        chunk=args.chunk,
        step=args.step,
        opened=args.open,
        turn=(args.turn, args.tilt),
        moment=None if args.moment is None else min(args.moment, _LAST_MOMENT),
    )
    picture = make_picture(look, document, None if idle else simulate(topology, traffic), Overlay(**marks_of(findings)))
    _check_data_options(args, picture.panel.playback)
    if args.versus:
        return _side_by_side(args, document, look)
    if args.only:
        picture = part_of(picture, _names(args.only, topology))
    return zoomed_to(picture, _names(args.zoom_to, topology)) if args.zoom_to else DiagramSubject(picture)


def _check_data_options(args: argparse.Namespace, playback: Playback | None) -> None:
    if args.show == Show.LOAD and (args.chunk, args.step) != (None, None):
        raise InputError("Chunks and steps belong to the data view. Give --show data.")
    if args.step is not None and args.moment is not None:
        raise InputError("--step and --moment both choose the moment. Give one.")
    if isinstance(playback, DataPlayback):
        for noun, count in (("chunk", playback.script.chunk_count), ("step", len(playback.steps))):
            if not 0 <= (number := getattr(args, noun) or 0) < count:
                raise InputError(f"There is no {noun} {number}: here they run from 0 to {count - 1}.")


def _check_physical(args: argparse.Namespace, topology: Topology) -> View:
    if args.view not in (None, View.PHYSICAL):
        raise InputError(f"--open, --turn and --tilt belong to the physical view, not the {args.view} view.")
    if not (abs(args.turn) <= 180 and abs(args.tilt) <= 90):
        raise InputError("--turn runs from -180 to 180 degrees, and --tilt from -90 to 90.")
    if args.open and not way_to(topology, args.open):
        names = [name for name in (*topology.group_by_id, *topology.gpus) if way_to(topology, name)[-1:] == (name,)]
        raise InputError(f"There is nothing called {args.open!r} to pull out. This machine has {listed(names, 4)}.")
    return View.PHYSICAL


def _side_by_side(args: argparse.Namespace, document: Document, look: Look) -> "Subject":
    from nvexplorer.export.subjects import SlideSubject

    if args.only or args.zoom_to:
        raise InputError("--versus shows the whole machine. Leave out --only and --zoom-to.")
    algorithms = document.traffic.jobs[0].algorithm, *(named(Algorithm, name) for name in args.versus.split(","))
    slide = Slide.of(Live(snapshot(document), look, algorithms=algorithms))
    check_talk([slide])
    run_duel(document, document.traffic, algorithms)  # a slide would print a refusal, and a command must fail
    return SlideSubject(replace(document, slides=(slide,)), 0)


def _names(text: str, topology: Topology) -> list[str]:
    words = text.replace(",", " ").split()
    return [
        name for word in words for name in ([word] if word in topology.group_by_id else devices_named(word, topology))
    ]
