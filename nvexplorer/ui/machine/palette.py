"""The parts, boards, trays and systems that can be dragged onto the canvas."""

from collections.abc import Sequence
from html import escape

from PySide6.QtCore import QMimeData, QSize, Qt
from PySide6.QtGui import QDrag, QIcon, QPixmap, QShowEvent
from PySide6.QtWidgets import QLineEdit, QListWidget, QListWidgetItem, QSpinBox, QWidget

from nvexplorer.document import edits
from nvexplorer.drawing.diagram.devices import outline
from nvexplorer.drawing.graphics.geometry import Box
from nvexplorer.drawing.graphics.shapes import Rect, Shape
from nvexplorer.hardware.catalog import definitions
from nvexplorer.hardware.parts import Kind
from nvexplorer.painting.fonts import font
from nvexplorer.painting.painter import painted
from nvexplorer.ui.canvas import adding
from nvexplorer.ui.canvas.canvas import Canvas
from nvexplorer.ui.kit.forms import KIND_NAMES
from nvexplorer.ui.kit.widgets import button, column, named, row
from nvexplorer.ui.machine.cluster import ClusterPanel
from nvexplorer.ui.machine.definitions import define_link_type, define_part

_KEY, _WORDS = Qt.ItemDataRole.UserRole, Qt.ItemDataRole.UserRole + 1
_ICON = Box(0, 0, 30, 22)
_COMMON = ("h100", "nvswitch-gen3", "xeon-sapphire", "pcie5-switch", "nic-ndr", "ndr-switch")


class Palette(QWidget):
    def __init__(self, canvas: Canvas) -> None:
        super().__init__()
        self._canvas, self._context = canvas, canvas.context
        self._filled_with: object = None
        self._first_searched = 0
        self.search = named(QLineEdit(placeholderText="Search parts", clearButtonEnabled=True), "Search parts")
        self.copies = named(QSpinBox(minimum=1, maximum=72, prefix="× "), "How many", "How many to add at once")
        self.parts = named(_Parts(self.copies), "Parts")
        self.cluster = ClusterPanel(canvas)
        defining = row(
            button("New part…", lambda: define_part(self, self._context.workspace), "chip"),
            button("New link type…", lambda: define_link_type(self, self._context.workspace), "chip"),
            gap=0,
        )
        self.copies.setFixedWidth(72)
        self.setLayout(
            column(
                self.cluster,
                row(self.search, self.copies, gap=6),
                self.parts,
                defining,
                margins=(10, 10, 8, 8),
            )
        )
        self.search.textChanged.connect(self._filter)
        self.search.returnPressed.connect(self._add_first)
        self.parts.itemActivated.connect(self._add)
        self._context.workspace.changed.connect(self._fill)
        self._context.preferences.changed.connect(self._fill)

    def showEvent(self, event: QShowEvent) -> None:
        self._fill()

    def _fill(self) -> None:
        parts = definitions(self._context.workspace.document.topology).parts
        theme = self._context.preferences.theme
        if not self.isVisible() or self._filled_with == (parts, theme):
            return
        self._filled_with = parts, theme
        self.parts.clear()
        body = _ICON.grown(-2, -3)
        icons = {kind: _icon(outline(kind, body, theme.devices[kind], theme)) for kind in KIND_NAMES}
        entries = {key: (icons[part.kind], part.name) for key, part in parts.items()}
        self._add_section("Common parts", {key: entries[key] for key in _COMMON})  # or only GPUs would be in sight
        self._first_searched = self.parts.count()
        for kind, title in KIND_NAMES.items():
            self._add_section(title, {key: entries[key] for key, part in parts.items() if part.kind is kind})
        chips = [Rect(Box.centred(body.x + x, body.y, 4, 7), 1, theme.devices[Kind.GPU]) for x in (-7, 0, 7)]
        icon = _icon(Rect(body, 3, "", theme.dim), *chips)
        for title, is_whole in (("Board or tray", False), ("Whole system", True)):
            templates = {key: each for key, each in edits.templates().items() if each.is_whole == is_whole}
            self._add_section(title, {key: (icon, template.name) for key, template in templates.items()})
        self._filter()

    def _add_section(self, title: str, entries: dict[str, tuple[QIcon, str]]) -> None:
        self.parts.addItem(heading := QListWidgetItem(title.upper()))
        heading.setFlags(Qt.ItemFlag.NoItemFlags)
        heading.setFont(font(650, 11))
        heading.setSizeHint(QSize(1, 32))
        for key, (icon, name) in entries.items():
            self.parts.addItem(item := QListWidgetItem(icon, name))
            item.setData(_KEY, key)
            item.setToolTip(f"<p>{escape(name)}</p>")
            item.setData(_WORDS, f"{name} {key} {title}".casefold())

    def _filter(self) -> None:
        words, any_shown = self.search.text().casefold().split(), False
        for index in reversed(range(self.parts.count())):
            item = self.parts.item(index)
            shown = all(word in item.data(_WORDS) for word in words) if item.data(_KEY) else any_shown
            item.setHidden(not shown or (bool(words) and index < self._first_searched))
            any_shown = bool(item.data(_KEY)) and (any_shown or shown)

    def _add_first(self) -> None:
        items = map(self.parts.item, range(self.parts.count()))
        if first := next((item for item in items if item.data(_KEY) and not item.isHidden()), None):
            self._add(first)

    def _add(self, item: QListWidgetItem) -> None:
        adding.Delivery(self._canvas, item.data(_KEY), self.copies.value()).add()


def _icon(*shapes: Shape) -> QIcon:
    return QIcon(QPixmap(painted(list(shapes), *_ICON[2:], 2)))


class _Parts(QListWidget):
    def __init__(self, copies: QSpinBox) -> None:
        super().__init__()
        self._copies = copies
        self.setDragDropMode(QListWidget.DragDropMode.DragOnly)
        self.setIconSize(QSize(*map(int, _ICON[2:])))
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setTextElideMode(Qt.TextElideMode.ElideMiddle)

    def startDrag(self, actions: Qt.DropAction) -> None:
        """With the icon alone, since the whole row would cover the canvas's preview."""
        drag = QDrag(self)
        drag.setMimeData(self.mimeData([self.currentItem()]))
        drag.setPixmap(self.currentItem().icon().pixmap(self.iconSize()))
        drag.exec(Qt.DropAction.CopyAction)

    def mimeData(self, items: Sequence[QListWidgetItem]) -> QMimeData:
        data = QMimeData()
        data.setData(adding.PART_MIME, f"{self._copies.value()} {items[0].data(_KEY)}".encode())
        return data
