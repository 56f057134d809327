"""One window's state, handed to each of its widgets."""

from collections.abc import Callable

from PySide6.QtCore import QObject, Signal

from nvexplorer.document.model import Document
from nvexplorer.ui.state.clock import Clock
from nvexplorer.ui.state.display import Display
from nvexplorer.ui.state.log import Log
from nvexplorer.ui.state.preferences import Preferences
from nvexplorer.ui.state.simulation import Simulation
from nvexplorer.ui.state.slide_choice import SlideChoice
from nvexplorer.ui.state.workspace import Workspace


class Context(QObject):
    """A change runs one way: workspace, simulation, display. So `display.changed` follows every one of them."""

    plan_wanted = Signal(object)  # a slide's `Live`, whose plan the planner should show
    race_wanted = Signal(object)  # and one for the comparison

    def __init__(self, document: Document, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.preferences = Preferences(self)
        self.workspace = Workspace(document, self)
        self.slides = SlideChoice(self.workspace)
        self.as_saved: Callable[[Document], Document] | None = None  # set while a slide's machine is on the canvas
        self.log = Log(self.workspace)
        self.simulation = Simulation(self.workspace)
        self.clock = Clock(self)
        self.simulation.changed.connect(self._time_the_run)
        self.display = Display(self.workspace, self.simulation)
        self.display.changed.connect(self._pace_the_run)
        self._time_the_run()

    def _pace_the_run(self) -> None:
        if playback := self.display.playback:
            self.clock.set_pace(playback.loop_s, playback.rest_s)

    def _time_the_run(self) -> None:
        outcome = self.simulation.outcome
        self.clock.set_duration(outcome.timeline.duration_s if outcome else 0.0)
