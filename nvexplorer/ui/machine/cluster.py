"""The cluster's design as a few fields. The picture and the numbers follow each change."""

from collections.abc import Callable
from functools import partial

from msgspec import structs
from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QFileDialog, QMenu, QWidget

from nvexplorer.document import edits
from nvexplorer.document.design import Design
from nvexplorer.document.edits.clusters import has_uplinks
from nvexplorer.document.files.systems import load_system, systems
from nvexplorer.document.model import Document
from nvexplorer.hardware.cluster import ClusterSettings, nic_choices
from nvexplorer.hardware.networks import Network, cabling, switch_choices
from nvexplorer.hardware.topology import MAX_GPUS
from nvexplorer.importers.sources import open_source
from nvexplorer.support.units import counted
from nvexplorer.ui.canvas.canvas import Canvas
from nvexplorer.ui.kit.drafts import pending_drafts
from nvexplorer.ui.kit.widgets import Choice, button, column, fold, framed, label, number_field, row, table
from nvexplorer.ui.kit.worker import Worker

_PATIENCE_S = 0.2  # a larger cluster is built while the window stays alive
_MOST_TYPED = 1e6  # so that too many nodes are refused with a reason, and not silently corrected
_RATIOS = (1.0, 2.0, 3.0, 4.0, 8.0)
_CURRENT, _FROM_FILE = "", "…"


class ClusterPanel(QWidget):
    def __init__(self, canvas: Canvas) -> None:
        super().__init__()
        self._canvas, self._workspace = canvas, canvas.context.workspace
        self._worker = Worker(self)
        self._wanted: ClusterSettings | None = None  # while they are being built
        self._node = Choice("Node", self._pick_node, "The machine that is copied", compact=True)
        self._nodes = number_field("Nodes", 1, lambda count: self._set("nodes", int(count)), 1, _MOST_TYPED)
        self._network = Choice("Network", partial(self._set, "network"), compact=True)
        self._ratio = Choice(
            "Oversubscription",
            partial(self._set, "oversubscription"),
            "Oversubscription: a leaf's bandwidth down over its bandwidth up",
            compact=True,
        )
        self._nic = Choice("NIC", lambda nic: self._set("nic", nic, switch=None), compact=True)
        self._nics = Choice("NICs per host", partial(self._set, "nics"), "To add one, drop it in a node", compact=True)
        self._switch = Choice("Switch", partial(self._set, "switch"), compact=True)
        self._scopes = {
            every: button(text, partial(self._set_scope, every), "chip", tip, checkable=True)
            for every, text, tip in (
                (False, "This node", "An edit inside a node changes only that node"),
                (True, "All nodes", "An edit inside a node changes every node"),
            )
        }
        rows = [("Node", self._node), ("Network", self._network), ("Uplinks", self._ratio)]
        rows += [("NIC", self._nic), ("NICs", self._nics), ("Switch", self._switch)]
        scope = row(label("Edit", "dim"), None, *self._scopes.values(), gap=0)
        self._details = framed(column(fold("Design", {"Design"}, table(rows)), scope, gap=6))
        self._title = label("Cluster", weight=650)
        self._nodes.setFixedWidth(84)
        self._counts, menu = button("Nodes ▾", lambda: None, "chip", "The usual counts"), QMenu(self)
        self._counts.setAccessibleName("Usual node counts")
        self._counts.setMenu(menu)
        menu.aboutToShow.connect(partial(self._list_counts, menu))
        count = row(self._title, None, self._counts, self._nodes, gap=6)
        self.setLayout(column(count, self._details, gap=4, margins=(4, 0, 0, 4)))
        self._workspace.opened.connect(self._worker.cancel)
        self._workspace.changed.connect(self._show)
        self._worker.busy_changed.connect(self._show)
        self._show()

    def reveal(self) -> None:
        """Get ready for a count to be typed."""
        self._nodes.setFocus()
        self._nodes.selectAll()

    @property
    def _settings(self) -> ClusterSettings:
        if self._worker.busy and self._wanted:
            return self._wanted
        design = self._workspace.document.design
        return design.settings if design else ClusterSettings()

    def _show(self) -> None:
        document, settings = self._workspace.document, self._settings
        self._title.setText("Building…" if self._worker.busy else "Cluster")
        for control in (self._nodes, self._counts):
            control.setEnabled(bool(document.topology.gpus))
        if not pending_drafts(self):
            with QSignalBlocker(self._nodes):
                self._nodes.setValue(settings.nodes)
        self._details.setVisible(document.design is not None)
        if document.design:
            self._offer(document.design, settings)
        for every, chip in self._scopes.items():
            chip.setChecked(every == self._workspace.edits_every_node)

    def _list_counts(self, menu: QMenu) -> None:
        """The powers of two, up to the limit."""
        document = self._workspace.document
        gpus = len((document.design.node if document.design else document).topology.gpus)
        menu.clear()
        for count in (2**power for power in range((MAX_GPUS // gpus).bit_length())):
            words = f"{counted(count, 'node')}\t{counted(count * gpus, 'GPU')}"
            menu.addAction(words, partial(self._nodes.setValue, count))

    def _offer(self, design: Design, settings: ClusterSettings) -> None:
        others = {system.id: system.name for system in systems() if system.about.family != "Pods"}
        self._node.offer({_CURRENT: design.node.title, _FROM_FILE: "From a file…", **others}, _CURRENT)
        self._network.offer({network: network.label.capitalize() for network in Network}, settings.network)
        ratios = sorted({*_RATIOS, settings.oversubscription})
        words = {ratio: "Full, 1:1" if ratio == 1 else f"{ratio:g}:1 oversubscribed" for ratio in ratios}
        self._ratio.offer(words, settings.oversubscription).setEnabled(has_uplinks(design.regular))
        nics = {key: part.name for key, part in nic_choices(design.node.topology).items()}
        chosen = next((key for key in nics if key.removeprefix("nic-") == settings.nic), settings.nic)
        self._nic.offer({None: "The node's own"} | nics, chosen)
        unreduced = design.unreduced
        cabled, link_type, _ = cabling(unreduced)
        most = max(len(set(cabled).intersection(host)) for host in unreduced.hosts)
        counts = {None: f"All {most} per host" if most > 1 else "1 per host"} | {
            count: f"{count} per host" for count in range(most - 1, 0, -1)
        }
        self._nics.offer(counts, None if settings.nics == most else settings.nics)
        switches = switch_choices(unreduced, link_type)
        labels = {
            key: f"{part.short_name or part.name}, {part.ports[link_type]} ports" for key, part in switches.items()
        }
        self._switch.offer(labels, settings.switch or next(iter(labels)))

    def _set_scope(self, every: bool) -> None:
        self._workspace.edits_every_node = every
        self._show()

    def _set(self, name: str, value: object, **others: object) -> None:
        if value != getattr(self._settings, name):
            self._build(structs.replace(self._settings, **{name: value}, **others), merge=name == "nodes")

    def _pick_node(self, key: str) -> None:
        settings = structs.replace(self._settings, nic=None, nics=None, switch=None)
        if key not in (_CURRENT, _FROM_FILE):
            self._build(settings, partial(load_system, key))
        elif key and (path := QFileDialog.getOpenFileName(self, "Choose a Node")[0]):
            self._build(settings, partial(open_source, path))
        self._show()

    def _build(
        self, settings: ClusterSettings, node: Callable[[], Document] | None = None, merge: bool = False
    ) -> None:
        workspace, before, self._wanted = self._workspace, self._workspace.document, settings

        def build(document: Document) -> Document:
            return edits.redesign(document, settings, node() if node else None)

        def take(cluster: Document) -> None:
            if workspace.document is not before:  # it was edited meanwhile
                return self._build(settings, node, merge)
            self._canvas.is_fitted = True
            step = "Change the node count" if merge else "Change the cluster"
            workspace.edit(step, lambda now: cluster if now is before else build(now), merge)
            return self._show()

        def refuse(reason: str) -> None:
            workspace.announced.emit(reason)
            with QSignalBlocker(self._nodes):
                self._nodes.setValue(self._settings.nodes)
            self._show()

        self._worker.start(lambda: workspace.lay_out(build(before)), take, refuse, _PATIENCE_S)
