"""What the planner shows of a plan: its summary, its details, and the best layouts."""

from collections.abc import Callable
from typing import NamedTuple

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QResizeEvent
from PySide6.QtWidgets import QHeaderView, QTreeWidget, QTreeWidgetItem

from nvexplorer.analysis.planner import wording
from nvexplorer.analysis.planner.plans import ModelPlan
from nvexplorer.document.planning.workload import Layout
from nvexplorer.drawing.graphics.style import Style
from nvexplorer.drawing.graphics.theme import Theme
from nvexplorer.support.units import format_change, format_number, format_percent, format_time
from nvexplorer.ui.kit.widgets import LayoutItem, column, heading, label, named, row, table
from nvexplorer.ui.planner.bars import StackedBar

_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
_WARNING = len(wording.LAYOUT_HEADERS) - 1  # its column
_WARNING_FROM_PX = 560  # a narrower list says it by colour and tooltip alone


class Baseline(NamedTuple):
    """The same step on the machine as it was."""

    name: str
    step_s: float | None  # None if it cannot run there


def summary(plan: ModelPlan, style: Style, baseline: Baseline | None) -> list[LayoutItem]:
    shard, likely = plan.shard, wording.likely_range(plan)
    figures = (
        (format_time(plan.step.time_s), "per step, estimated"),
        (format_number(plan.tokens_per_s), "tokens/s"),
        (format_percent(plan.tp_efficiency), "TP efficiency"),
    )
    tiles = [
        column(label(value, weight=700, size_px=22), label(name, "dim", size_px=12), gap=0) for value, name in figures
    ]
    facts = wording.traffic_line(plan), wording.machine_line(plan.topology)
    return [
        row(tiles[0], None, tiles[1], None, tiles[2]),
        *([label(f"Likely {likely}, depending on software", "dim", size_px=12)] if likely else []),
        *_change(plan, baseline),
        StackedBar(style, wording.time_parts(plan), format_time),
        column(
            label(wording.verdict(plan), "accent" if shard.fits else "fault", 600, wraps=True),
            StackedBar(style, wording.memory_parts(plan), wording.memory, shard.roofs.memory_bytes),
            gap=2,
        ),
        *(label(warning, "warning", size_px=12, wraps=True) for warning in wording.warnings(plan)),
        column(*(label(line, "dim", size_px=12, wraps=True) for line in facts), gap=3),
    ]


def _change(plan: ModelPlan, baseline: Baseline | None) -> list[LayoutItem]:
    if not baseline or not baseline.step_s:
        return []
    ratio = plan.step.time_s / baseline.step_s
    role = "dim" if not format_change(ratio) else "fault" if ratio > 1 else "accent"
    return [label(f"Compared with {baseline.name}: {wording.change(plan, baseline.step_s)}", role, 600, 12, wraps=True)]


def details(plan: ModelPlan, machine_assumptions: tuple[str, ...]) -> list[LayoutItem]:
    items: list[LayoutItem] = [table(wording.step_rows(plan))]
    for (name, *cells), call in zip(wording.traffic_rows(plan), plan.calls.values(), strict=True):
        rows = [
            (header, f"{cell} per GPU, one way" if header in wording.SENT_HEADERS else cell)
            for header, cell in zip(wording.TRAFFIC_HEADERS[1:], cells, strict=True)
            if cell
        ]
        items += [4, heading(name), table(rows), label(call.why, "dim", size_px=12, wraps=True)]
    items += [4, heading("Machine"), table(wording.machine_rows(plan.topology)), 4, heading("Assumptions")]
    sentences = (*wording.assumptions(plan), *machine_assumptions)
    return items + [label(sentence, "dim", size_px=12, wraps=True) for sentence in sentences]


class Layouts(QTreeWidget):
    """A click, or an arrow key, makes a layout the plan's."""

    def __init__(self, on_pick: Callable[[Layout], object]) -> None:
        super().__init__()
        self.setRootIsDecorated(False)
        self._plans: list[ModelPlan] = []
        self.setHeaderLabels(wording.LAYOUT_HEADERS)
        self.header().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.header().setSectionsMovable(False)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        _align(self.headerItem())
        self.itemSelectionChanged.connect(
            lambda: [on_pick(self._plans[index.row()].layout) for index in self.selectionModel().selectedRows()]
        )
        named(self, "Best layouts")

    def fill(self, plans: list[ModelPlan], current: Layout, theme: Theme) -> None:
        self.blockSignals(True)
        if plans is not self._plans:
            self._plans = plans
            self.clear()
            self.addTopLevelItems([_align(QTreeWidgetItem(wording.layout_row(plan))) for plan in plans])
        for index, plan in enumerate(plans):
            if item := self.topLevelItem(index):
                item.setSelected(plan.layout == current)
                item.setToolTip(0, item.text(_WARNING))
                for cell in (0, _WARNING) if item.text(_WARNING) else ():
                    item.setForeground(cell, QColor(theme.warning))
        self.blockSignals(False)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self.setColumnHidden(_WARNING, self.width() < _WARNING_FROM_PX)


def _align(item: QTreeWidgetItem) -> QTreeWidgetItem:
    for index in range(1, _WARNING):
        item.setTextAlignment(index, _RIGHT)
    return item
