"""Makes slides of what the window shows, and shows a slide's machine in the window again."""

from dataclasses import replace

from msgspec import structs

from nvexplorer.document.edits.slides import add_slides
from nvexplorer.document.look import Look
from nvexplorer.document.slides import Live, Slide, snapshot
from nvexplorer.drawing.data.playback import DataPlayback
from nvexplorer.drawing.diagram.overlay import Focus
from nvexplorer.drawing.graphics.geometry import Box
from nvexplorer.ui.state.context import Context
from nvexplorer.ui.state.workspace import Selection

ADD_SLIDE_KEYS = "Ctrl+Shift+A"


def look_now(context: Context, in_view: Box | None = None, highlight: Focus | None = None) -> Look:
    """The display's look, with the camera, the moment or step, and what is highlighted: by default the focus."""
    display, clock = context.display, context.clock
    playback, links = display.playback, display.scene.topology.links
    highlight = display.focus if highlight is None else highlight
    step = display.look.step
    if step is not None and isinstance(playback, DataPlayback):
        step = playback.step_at(clock.time_s)
    return structs.replace(
        display.look,
        camera=in_view and ((float(in_view.left), float(in_view.top)), (float(in_view.right), float(in_view.bottom))),
        step=step,
        moment=float(clock.share),
        highlighted_devices=tuple(sorted(highlight.devices)),
        highlighted_links=tuple((links[index].a, links[index].b) for index in sorted(highlight.links)),
    )


def captured(context: Context, in_view: Box | None = None) -> Live:
    """The machine as it is shown. The selection is highlighted, and the slide opens paused if the window is."""
    workspace, clock = context.workspace, context.clock
    selected = Focus(frozenset(workspace.selected_devices), workspace.selection.links)
    in_view = in_view and Box(*(round(side, 3) for side in in_view))
    look = look_now(context, in_view, selected or Focus(links=context.display.focus.links))
    moment = None if clock.playing or look.step is not None else round(float(clock.share), 4)
    return Live(snapshot(workspace.document), structs.replace(look, moment=moment))


def show_again(context: Context, live: Live) -> None:
    """Put a slide's machine in the editor, as one undoable step, looking as it does on the slide."""
    workspace, display, look = context.workspace, context.display, live.look
    workspace.swap_machine("Show slide", live.machine)
    workspace.choose_job(look.job)
    context.clock.play(look.moment is None)
    context.clock.seek(look.moment or 0.0)
    display.show(structs.replace(look, camera=None, moment=None, highlighted_devices=(), highlighted_links=()))
    devices = tuple(name for name in look.highlighted_devices if name in live.machine.topology.index)
    links = replace(display.picture, look=look).highlight.links if look.highlighted_links else frozenset()
    workspace.select(Selection(devices, links))


def add_slide(context: Context, slide: Slide) -> bool:
    """After the chosen slide. It becomes the chosen one, so that the next lands after it."""
    workspace, choice = context.workspace, context.slides
    index = choice.index + 1 if choice.slide else 0
    if added := workspace.edit("Add slide", lambda document: add_slides(document, [slide], index)):
        choice.choose(index)
    return added


def add_live(context: Context, live: Live) -> None:
    """To the slide that is waiting for it, or else on a slide of its own."""
    if taker := context.slides.taker:
        context.slides.wait_for_live(None)
        taker(live)
    elif add_slide(context, Slide.of(live)):
        context.workspace.announced.emit(f"Added slide {context.slides.index + 1}.")
