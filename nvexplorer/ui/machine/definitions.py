"""Forms that define a part or a link type of the user's own."""

from collections.abc import Sequence
from functools import partial

from msgspec import structs
from PySide6.QtWidgets import QLineEdit, QWidget

from nvexplorer.document import edits
from nvexplorer.document.model import Document
from nvexplorer.hardware.catalog import definitions
from nvexplorer.hardware.parts import Family, Kind, LinkType, Part
from nvexplorer.support.units import GB
from nvexplorer.ui.kit.forms import KIND_NAMES, show_form
from nvexplorer.ui.kit.picker import Picker
from nvexplorer.ui.kit.widgets import Choice, check_box, framed, named, number_field, row
from nvexplorer.ui.state.workspace import Change, Workspace

_NEW_PART = Part(
    "My part",
    Kind.GPU,
    ports={"nvlink4": 18, "pcie5": 1},
    memory_bytes=80 * GB,
    memory_bytes_per_s=3000 * GB,
    dense_16_bit_flops=1e15,
)
_NEW_LINK_TYPE = LinkType("My link", Family.NVLINK, 100 * GB)


def edit_definition(parent: QWidget, workspace: Workspace) -> None:
    """Pick one of the document's own parts and link types, to change or delete it."""
    own = edits.custom_definitions(workspace.document)
    entries = [(f"{v.name} · part", partial(define_part, parent, workspace, k)) for k, v in own.parts.items()]
    entries += [
        (f"{v.name} · link type", partial(define_link_type, parent, workspace, k)) for k, v in own.link_types.items()
    ]
    Picker(parent, "Edit or delete a part or a link type", entries)


def define_part(parent: QWidget, workspace: Workspace, part_id: str | None = None) -> None:
    known = definitions(workspace.document.topology)
    old = known.part(part_id) if part_id else _NEW_PART
    types = {key: link_type.name for key, link_type in known.link_types.items()}
    name, kind = named(QLineEdit(old.name), "Name"), Choice("Kind").offer(KIND_NAMES, old.kind)
    ports = [
        (
            number_field(f"Port count {index + 1}", count, None, 0, 100_000),
            Choice(f"Port type {index + 1}").offer(types, link_type),
        )
        for index, (link_type, count) in enumerate([*old.ports.items(), ("ndr", 0)])
    ]
    memory = number_field("Memory", old.memory_bytes / GB, None, 0, 1e6, 1, " GB")
    memory_rate = number_field("Memory bandwidth", old.memory_bytes_per_s / GB, None, 0, 1e7, 1, " GB/s")
    flops = number_field("Dense 16-bit compute", old.dense_16_bit_flops / 1e12, None, 0, 1e7, 1, " TFLOPS")
    reduces = check_box("Reduces in the switch", old.reduces_in_switch, bool)

    def follow_kind() -> None:
        for field in (memory, memory_rate):
            field.setEnabled(kind.value in (Kind.GPU, Kind.CPU))
        flops.setEnabled(kind.value is Kind.GPU)
        reduces.setEnabled(kind.value is Kind.SWITCH)

    def change(document: Document) -> Document:
        part = structs.replace(
            old,
            name=name.text().strip() or (old.name if part_id else ""),
            kind=kind.value,
            ports={link_type.value: int(count.value()) for count, link_type in ports if count.value()},
            memory_bytes=memory.value() * GB if memory.isEnabled() else 0.0,
            memory_bytes_per_s=memory_rate.value() * GB if memory_rate.isEnabled() else 0.0,
            dense_16_bit_flops=flops.value() * 1e12 if flops.isEnabled() else 0.0,
            reduces_in_switch=reduces.isChecked() and reduces.isEnabled(),
        )
        return edits.define_part(document, part, part_id)[0]

    kind.setEnabled(not part_id)
    kind.currentIndexChanged.connect(follow_kind)
    follow_kind()
    port_rows = [("" if index else "Ports", framed(row(*pair))) for index, pair in enumerate(ports)]
    figures = [(field.accessibleName(), field) for field in (memory, memory_rate, flops)]
    rows = [("Name", name), ("Kind", kind), *port_rows, *figures, ("", reduces)]
    removal = partial(edits.remove_part, part_id=part_id) if part_id else None
    _show(parent, workspace, "part", rows, change, removal, "It is listed among the parts of this document.")


def define_link_type(parent: QWidget, workspace: Workspace, type_id: str | None = None) -> None:
    old = definitions(workspace.document.topology).link_type(type_id) if type_id else _NEW_LINK_TYPE
    name = named(QLineEdit(old.name), "Name")
    family = Choice("Family").offer({option: option.label for option in Family}, old.family)
    rate = number_field("Rate", old.bytes_per_s / GB, None, 0.001, 1e6, 3, " GB/s each way")

    def change(document: Document) -> Document:
        label = name.text().strip() or (old.name if type_id else "")
        link_type = structs.replace(old, name=label, family=family.value, bytes_per_s=rate.value() * GB)
        return edits.define_link_type(document, link_type, type_id)[0]

    family.setEnabled(not type_id)
    rows = [("Name", name), ("Family", family), ("Rate per link", rate)]
    removal = partial(edits.remove_link_type, type_id=type_id) if type_id else None
    _show(parent, workspace, "link type", rows, change, removal, "It fits any port of its family.")


def _show(
    parent: QWidget,
    workspace: Workspace,
    noun: str,
    rows: Sequence[tuple[str, QWidget]],
    change: Change,
    removal: Change | None,
    note: str,
) -> None:
    """The form for a new definition or, given its `removal`, for one that exists."""
    deletes = check_box(f"Delete this {noun}", False, bool)

    def chosen(document: Document) -> Document:
        return removal(document) if removal and deletes.isChecked() else change(document)

    def accept() -> None:
        changed, verb = chosen(workspace.document), "Delete" if deletes.isChecked() else "Define"
        workspace.edit(f"{verb} {noun}", lambda _: changed)

    if removal:
        show_form(parent, f"Edit {noun}", [*rows, ("", deletes)], "Apply", accept, note, chosen)
    else:
        show_form(parent, f"New {noun}", rows, "Define", accept, note, chosen)
