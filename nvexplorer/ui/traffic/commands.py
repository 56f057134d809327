"""The Traffic menu."""

from functools import partial

from nvexplorer.document import edits
from nvexplorer.ui.kit.commands import Commands
from nvexplorer.ui.state.context import Context
from nvexplorer.ui.traffic.job_bar import add_job, run_on_selection
from nvexplorer.ui.traffic.jobs import show_colliding_flows, switch_path
from nvexplorer.ui.traffic.steps import Stepper
from nvexplorer.ui.traffic.transport import SPEEDS

RUNNING = ("run_on_selection", "add_job", "follow_gpu")


def add_traffic_commands(commands: Commands, context: Context, stepper: Stepper) -> None:
    workspace, clock = context.workspace, context.clock
    add = partial(commands.add, "traffic")

    def change_speed(step: int) -> None:
        clock.set_speed(SPEEDS[min(max(SPEEDS.index(clock.speed) + step, 0), len(SPEEDS) - 1)])

    def is_ideal() -> bool:
        return workspace.document.traffic.ideal

    add("play_or_pause", "Play or Pause", lambda: clock.play(not clock.playing), "P")
    add("show_data", "Show the Data", stepper.toggle_data, "D", checked=lambda: context.display.look.shows_data)
    add("step_mode", "Step Mode", stepper.toggle, "S", checked=lambda: stepper.is_on)
    playback = partial(commands.add, "traffic/playback")
    playback("back_to_start", "Back to the Start", lambda: clock.seek(0))
    playback("faster", "Faster", partial(change_speed, 1), ">")
    playback("slower", "Slower", partial(change_speed, -1), "<")
    commands.separate("traffic/playback")
    playback("next_step", "Next Step", partial(stepper.go, 1), ".")
    playback("previous_step", "Previous Step", partial(stepper.go, -1), ",")
    playback("next_chunk", "Follow the Next Chunk", partial(stepper.follow_next, 1), "C")
    playback("previous_chunk", "Follow the Previous Chunk", partial(stepper.follow_next, -1), "Shift+C")
    commands.separate("traffic")
    add(
        "run_on_selection",
        "Run on the Selected GPUs",
        lambda: workspace.attempt(lambda: run_on_selection(workspace)),
        "Ctrl+R",
        enabled=lambda: workspace.selected_gpus,
    )
    add("add_job", "Add Job", lambda: add_job(workspace), "Ctrl+J")
    add(
        "remove_job",
        "Remove Job",
        lambda: workspace.edit("Remove job", partial(edits.remove_job, index=workspace.job_index)),
        enabled=lambda: len(workspace.document.traffic.jobs) > 1,
    )
    add("add_scenario", "Add Scenario", lambda: workspace.edit("Add scenario", edits.add_scenario))
    add("three_colliding_flows", "Three Colliding Flows", lambda: show_colliding_flows(context))
    add("ideal_model", "Ideal Model", lambda: switch_path(workspace, "ideal", not is_ideal()), "I", checked=is_ideal)
