"""Hooks the planner into a window. Its code is loaded when it is first opened."""

from functools import cache
from typing import TYPE_CHECKING

from nvexplorer.ui.files import Files
from nvexplorer.ui.kit.commands import Commands
from nvexplorer.ui.state.context import Context

if TYPE_CHECKING:
    from nvexplorer.ui.planner.window import PlannerWindow


def add_planner(commands: Commands, context: Context, files: Files) -> None:
    @cache
    def planner() -> "PlannerWindow":
        from nvexplorer.ui.planner.window import PlannerWindow

        return PlannerWindow(commands.window, context, files)

    def show() -> None:
        planner().show()
        planner().raise_()
        planner().activateWindow()

    context.plan_wanted.connect(lambda slide: planner().show_slide(slide))
    context.plan_wanted.connect(lambda _: show())
    commands.add("analyse", "plan_model", "Plan a Model…", show, "Ctrl+Shift+L")
