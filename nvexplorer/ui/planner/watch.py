"""The Step page: the picture, and under it what plays it, colours it, slows it and races it."""

from collections.abc import Callable
from functools import lru_cache, partial

from PySide6.QtCore import Signal
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QWidget

from nvexplorer.analysis.planner.watching import axes_of, healthy_twin, large_enough, slowed
from nvexplorer.document import edits
from nvexplorer.document.files.systems import load_system, systems
from nvexplorer.document.model import Document
from nvexplorer.document.planning.workload import Parallelism
from nvexplorer.drawing.plans.step import StepPicture
from nvexplorer.hardware.faults import has_faults
from nvexplorer.hardware.parts import NETWORK, Kind
from nvexplorer.ui.kit.widgets import Choice, button, column, framed, label, named, row, with_role
from nvexplorer.ui.planner.views import StepView
from nvexplorer.ui.state.clock import Clock
from nvexplorer.ui.state.preferences import Preferences
from nvexplorer.ui.traffic.transport import SPEEDS

Edit = Callable[[str, Callable[[Document], Document]], object]

Rival = str | Document | None  # a system's id or `_HEALTHY`, or the machine that a slide brought

_HEALTHY, _BROUGHT, _REPAIR = "healthy", "from a slide", ""
_MOST_NICS = 128  # to choose from


class Watch(QWidget):
    """`groups` and `rival` are the user's choices. `edit` changes the machine, as one undoable step."""

    changed = Signal()

    def __init__(self, preferences: Preferences, edit: Edit) -> None:
        super().__init__()
        self.groups: Parallelism | None = None
        self.rival: Rival = None
        self._edit, self.clock = edit, Clock(self)
        self.view = named(StepView(self.clock, preferences), "One step")
        self._claim = label(weight=650, size_px=16)
        self._claim.setMinimumWidth(1)
        self._play = button("Pause", lambda: self.clock.play(not self.clock.playing), "compact")
        self._play.setFixedWidth(72)
        speed = with_role(Choice("Speed", self.clock.set_speed), "chip").offer({s: f"{s:g} ×" for s in SPEEDS}, 1)
        self._chips = {
            axis: button(axis, partial(self._colour_by, axis), "chip", f"Colour the GPUs by {axis} group", True)
            for axis in Parallelism
        }
        self._colour = label("Colour by", "dim")
        self._nics = Choice("Slow a NIC", self._slow_nic, "To a quarter of its rate. Or click a link.", compact=True)
        self._rivals = Choice("Race against", self._race, "The same layout, on enough copies of it", compact=True)
        for choice in (self._nics, self._rivals):
            with_role(choice, "compact").setFixedWidth(176)
        below = row(
            *(self._play, 4, speed, None, self._colour, 4, *self._chips.values(), None, self._nics, 4, self._rivals),
            gap=2,
            margins=(14, 6, 14, 10),
        )
        self.setLayout(
            layout := column(framed(row(self._claim, margins=(14, 12, 14, 0)), "stage"), self.view, below, gap=0)
        )
        layout.setStretchFactor(self.view, 1)
        self.clock.changed.connect(lambda: self._play.setText("Pause" if self.clock.playing else "Play"))
        self.view.links_clicked.connect(self._toggle)
        self.clock.hold(self, True)

    def show_picture(self, picture: StepPicture) -> None:
        if picture is self.view.picture:
            return
        self.view.show_picture(picture)
        self._claim.setText(picture.claim)
        self.view.setAccessibleDescription(picture.claim)
        topology, axes = picture.machines[0].topology, axes_of(picture.steps[0].plan)
        self._colour.setVisible(bool(axes))
        for axis, chip in self._chips.items():
            chip.setVisible(axis in axes)
            chip.setChecked(axis is picture.axis)
        nics = {nic: topology.device(nic).name for nic in topology.of_kind(Kind.NIC) if topology.links_of(nic, NETWORK)}
        repair = {_REPAIR: "Repair everything"} if has_faults(topology) else {}
        self._nics.offer({None: "Slow a NIC…", **repair, **dict(list(nics.items())[:_MOST_NICS])})
        self._nics.setEnabled(bool(nics or repair))
        rivals = {system.id: system.name for system in systems() if system.gpus}
        is_brought = isinstance(self.rival, Document)
        brought = {_BROUGHT: picture.machines[-1].title} if is_brought else {}
        first = {None: "No race" if self.rival else "Race against…", _HEALTHY: "Its healthy self"}
        self._rivals.offer({**first, **brought, **rivals}, _BROUGHT if is_brought else self.rival)

    def leave_the_race(self) -> None:
        self._race(None)

    def showEvent(self, event: QShowEvent) -> None:
        self.clock.hold(self, False)

    def hideEvent(self, event: QHideEvent) -> None:
        self.clock.hold(self, True)

    def _colour_by(self, axis: Parallelism) -> None:
        self.groups = axis
        self._chips[axis].setChecked(True)
        self.changed.emit()

    def _race(self, rival: Rival) -> None:
        self.rival = self.rival if rival == _BROUGHT else rival
        self.clock.seek(0)
        self.changed.emit()

    def _slow_nic(self, nic: str | None) -> None:
        self._nics.setCurrentIndex(0)
        if nic == _REPAIR:
            self._edit("Repair everything", edits.restore_all)
        elif nic:
            self._edit("Slow a NIC", partial(slowed, devices=[nic]))

    def _toggle(self, links: list[int]) -> None:
        def toggled(machine: Document) -> Document:
            is_faulty = any(machine.topology.links[index].degraded for index in links)
            return edits.restore(machine, links=links) if is_faulty else slowed(machine, links=links)

        self._edit("Slow or repair a link", toggled)


def racers(machine: Document, rival: Rival, gpus: int) -> list[Document]:
    if rival is None:
        return [machine]
    if isinstance(rival, Document):
        return [machine, rival]
    return [machine, healthy_twin(machine) if rival == _HEALTHY else _system(rival, gpus)]


@lru_cache(maxsize=2)
def _system(system_id: str, gpus: int) -> Document:
    """The same object each time, so that the engine's routes are kept."""
    return large_enough(load_system(system_id), gpus)
