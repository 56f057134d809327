"""The Analyse menu: Compare, and the charts' tabs. None of their modules is loaded until it is asked for."""

from functools import partial
from importlib import import_module
from typing import Any

from PySide6.QtWidgets import QWidget

from nvexplorer.document.slides import Live
from nvexplorer.ui.kit.commands import Commands
from nvexplorer.ui.kit.drawer import Drawer
from nvexplorer.ui.state.context import Context

TALL_WINDOW_PX = 900
FOLDED = "drawer_folded"

# Each tab's command id, title, command text, module and class.
_TABS = (
    ("chart_by_size", "By size", "Bandwidth and Time by Size", "curves", "SizeTab"),
    ("chart_over_time", "Over time", "Link Load over Time", "curves", "LoadTab"),
    ("chart_busiest", "Busiest", "Busiest Links", "tables", "BusiestTab"),
    ("chart_matrix", "GPU × GPU", "GPU × GPU Matrix", "matrix", "MatrixTab"),
    ("chart_generations", "Generations", "Generations", "curves", "GenerationsTab"),
    ("chart_ladder", "Ladder", "Bandwidth Ladder", "ladder", "LadderTab"),
    ("chart_link_types", "Link types", "Link Types", "tables", "LinkTypesTab"),
)
# These join the drawer when first asked for, since it has no room for all.
_DESIGN_TABS = (
    ("chart_failures", "Failures", "Single Failures", "designs", "FailuresTab"),
    ("chart_materials", "Materials", "Bill of Materials", "designs", "MaterialsTab"),
    ("chart_variants", "Variants", "Design Variants", "designs", "VariantsTab"),
)
_SIZE_TAB = _TABS[0][1]
# Each command's id and text, and the method of `Sharing` that it calls.
_SHARING = (
    ("copy_chart", "Copy Chart", "copy_picture"),
    ("copy_chart_as_csv", "Copy Chart as CSV", "copy_csv"),
    ("save_chart", "Save Chart…", "save_picture"),
    ("save_chart_as_csv", "Save Chart as CSV…", "save_csv"),
)


def add_chart_commands(commands: Commands, context: Context, drawer: Drawer) -> None:
    add = partial(commands.add, "analyse")

    def make(module: str, name: str) -> QWidget:
        tab: QWidget = getattr(import_module(f"nvexplorer.ui.charts.{module}"), name)(context)
        return tab

    def show(title: str) -> None:
        tab: Any = drawer.open_tab(title)
        tab.view.setFocus()

    def show_new(title: str, module: str, name: str) -> None:
        drawer.add(title, partial(make, module, name))
        show(title)

    def sharing() -> object:
        return getattr(drawer.current, "sharing", None)

    def share(method: str) -> None:
        getattr(sharing(), method)()

    def pin() -> None:
        tab: Any = drawer.open_tab(_SIZE_TAB)
        tab.pin()

    def compare(with_before: bool = False, of_algorithms: bool = False) -> None:
        from nvexplorer.ui.compare.window import CompareWindow

        CompareWindow(commands.window, context, with_before, of_algorithms).show()

    def show_race(live: Live) -> None:
        from nvexplorer.ui.compare.window import CompareWindow

        CompareWindow(commands.window, context).show_live(live).show()

    context.race_wanted.connect(show_race)
    add("compare", "Compare Machines…", compare, "Ctrl+B")
    add("compare_algorithms", "Compare Algorithms…", partial(compare, of_algorithms=True), "Ctrl+Shift+B")
    add(
        "compare_before_and_after",
        "Compare Before and After…",
        partial(compare, True),
        enabled=lambda: context.workspace.history.earlier_machine,
    )
    commands.separate("analyse")
    for command_id, title, text, module, name in _DESIGN_TABS:
        add(command_id, text, partial(show_new, title, module, name))
    commands.separate("analyse")
    add = partial(commands.add, "analyse/charts")
    for number, (command_id, title, text, module, name) in enumerate(_TABS, 1):
        drawer.add(title, partial(make, module, name))
        add(command_id, text, partial(show, title), f"Ctrl+{number}")
    commands.separate("analyse/charts")
    add("hide_charts", "Hide the Charts", drawer.close_tab, enabled=lambda: drawer.current)
    add = partial(commands.add, "analyse/chart")
    add("pin_curve", "Pin the Curve", pin)
    for command_id, text, method in _SHARING:
        add(command_id, text, partial(share, method), enabled=sharing)
    drawer.toggled.connect(lambda: context.preferences.store.setValue(FOLDED, drawer.current is None))
    drawer.toggled.connect(commands.refresh)


def offer_first_chart(context: Context, drawer: Drawer) -> None:
    """Open it on a tall window, unless the user folded the drawer."""
    has_room = drawer.window().height() >= TALL_WINDOW_PX and bool(context.workspace.document.topology.gpus)
    if has_room and not drawer.current and not context.preferences.flag(FOLDED):
        drawer.open_tab(_SIZE_TAB)  # not on a worker: PySide sets Qt's classes up on first use, with no lock
