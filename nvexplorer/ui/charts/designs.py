"""The tabs of a cluster's architect: the worst failures, the bill of materials, and the variants."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from msgspec import structs
from PySide6.QtCore import QModelIndex
from PySide6.QtGui import QCursor
from PySide6.QtWidgets import QLineEdit, QMenu, QWidget

from nvexplorer.document.chart_choice import ChartKind
from nvexplorer.document.edits import variants
from nvexplorer.document.files.references import with_topology
from nvexplorer.document.model import Document, Quote
from nvexplorer.document.slides import Live, snapshot
from nvexplorer.drawing.charts.tables import TableChart
from nvexplorer.engine.traffic import Collective, Job
from nvexplorer.hardware.faults import apply_failure
from nvexplorer.support.errors import InputError
from nvexplorer.ui.charts.tables import TableTab
from nvexplorer.ui.kit.forms import show_form
from nvexplorer.ui.kit.messages import ask
from nvexplorer.ui.kit.widgets import button, named
from nvexplorer.ui.state.capture import add_live
from nvexplorer.ui.state.context import Context

_WORKLOADS = (Collective.ALL_REDUCE, Collective.ALL_GATHER, Collective.REDUCE_SCATTER, Collective.ALLTOALL)


class _KeyedTab(TableTab):
    """A click or Enter calls `pick` with the row's key and its first cell."""

    def pick(self, key: str, name: str) -> None:
        raise NotImplementedError

    def _select(self, index: QModelIndex) -> None:
        if isinstance(self.chart, TableChart):
            row = self.table.rows.order[index.row()]
            self.pick(self.chart.keys[row], self.chart.cells[row][0].text)


class FailuresTab(_KeyedTab):
    def __init__(self, context: Context) -> None:
        super().__init__(context, ChartKind.FAILURES, "Table of single failures")

    def pick(self, key: str, name: str) -> None:
        workspace = self.context.workspace
        if workspace.edit("Fail", lambda document: with_topology(document, apply_failure(document.topology, key))):
            workspace.announced.emit(f"Failed {name}. Undo repairs it.")


class MaterialsTab(_KeyedTab):
    def __init__(self, context: Context) -> None:
        super().__init__(context, ChartKind.MATERIALS, "Bill of materials")

    def pick(self, key: str, name: str) -> None:
        quote = self.context.workspace.document.quotes.get(key, Quote())
        price, watts = _field("Unit price", quote.price), _field("Unit power, W", quote.watts)

        def change(document: Document) -> Document:
            return variants.set_quote(document, key, Quote(_number(price.text()), _number(watts.text())))

        note = "Use one currency throughout. With no watts typed, the catalog's figure counts, if it has one."
        _ask(self, self.context, name, [price, watts], "Set", change, note)


class VariantsTab(_KeyedTab):
    def __init__(self, context: Context) -> None:
        super().__init__(context, ChartKind.VARIANTS, "Table of variants")
        keep = button("Keep as a variant…", partial(keep_variant, self, context), "chip", "Keep a copy to compare with")
        workload, menu = button("Add workload", lambda: None, "chip", "Add a scenario, and so a column"), QMenu(self)
        for collective in _WORKLOADS:
            menu.addAction(collective.label, partial(self._add_workload, collective))
        workload.setMenu(menu)
        self.add_controls(keep, workload)

    def pick(self, key: str, name: str) -> None:
        workspace, menu = self.context.workspace, QMenu(self)
        if key:
            menu.addAction("Open", partial(self._open, key))
            remove = partial(variants.remove_variant, name=key)
            menu.addAction("Remove", lambda: workspace.edit("Remove variant", remove))
        else:
            menu.addAction("Keep…", partial(keep_variant, self, self.context))
        menu.aboutToHide.connect(menu.deleteLater)
        menu.popup(QCursor.pos() if self.table.underMouse() else self.table.mapToGlobal(self.table.rect().center()))

    def _open(self, name: str) -> None:
        workspace = self.context.workspace
        if workspace.document.topology.gpus and not variants.is_kept(workspace.document):
            more = f"“{name}” takes its place, and it is not one of the variants."
            keeps = ask(self, "Keep the open design first?", more, "Keep", "Discard")
            if keeps is None or (keeps and not workspace.edit("Keep variant", variants.keep_unnamed)):
                return
        workspace.swap_machine("Open variant", variants.variant_machine(workspace.document, name))

    def add_slide(self) -> None:
        document = self.context.workspace.document
        machine = replace(snapshot(document), variants=document.variants)
        add_live(self.context, Live(machine, chart=structs.replace(self.choice, workloads=document.scenarios)))

    def _add_workload(self, collective: Collective) -> None:
        def change(document: Document) -> Document:
            job = Job(collective, self.context.workspace.job.size_bytes)
            traffic = structs.replace(document.traffic, name="", jobs=(job,))
            return replace(document, scenarios=(*document.scenarios, traffic))

        self.context.workspace.edit("Add workload", change)


def keep_variant(parent: QWidget, context: Context) -> None:
    name = named(QLineEdit(variants.variant_name(context.workspace.document)), "Name")
    note = "A copy of the machine as it is now stays in this document, as a row of the Variants table."
    _ask(parent, context, "Keep variant", [name], "Keep", lambda d: variants.keep_variant(d, name.text()), note)


def _ask(
    parent: QWidget,
    context: Context,
    title: str,
    fields: list[QLineEdit],
    verb: str,
    change: Callable[[Document], Document],
    note: str,
) -> None:
    def accept() -> None:
        changed = change(context.workspace.document)  # here, so that the form shows a refusal
        context.workspace.edit(title, lambda _: changed)

    show_form(parent, title, [(field.accessibleName(), field) for field in fields], verb, accept, note, change)


def _field(name: str, value: float | None) -> QLineEdit:
    return named(QLineEdit("" if value is None else f"{value:.15g}"), name)


def _number(text: str) -> float | None:
    try:
        return float(text) if text.strip() else None
    except ValueError:
        raise InputError(f"{text[:40]!r} is not a number. Write it like 1250 or 99.5, with no commas.") from None
