"""The Machine menu: wiring, faults and clusters."""

from collections.abc import Callable, Collection
from functools import partial

from nvexplorer.document import edits
from nvexplorer.document.files.references import with_topology
from nvexplorer.document.model import Document
from nvexplorer.hardware.faults import has_faults
from nvexplorer.support.errors import InputError
from nvexplorer.support.units import counted
from nvexplorer.ui.canvas.canvas import LINKING, Canvas
from nvexplorer.ui.canvas.rewiring import rewire
from nvexplorer.ui.kit.commands import Commands
from nvexplorer.ui.kit.drafts import Change
from nvexplorer.ui.kit.forms import show_form
from nvexplorer.ui.kit.widgets import Choice, number_field
from nvexplorer.ui.machine.definitions import define_link_type, define_part, edit_definition

FAULTS = ("fail_link", "fail_links", "degrade", "fail_device", "cut_off_nvlink", "restore")


def add_machine_commands(commands: Commands, canvas: Canvas, make_cluster: Callable[[], object]) -> None:
    workspace = canvas.context.workspace
    add = partial(commands.add, "machine")

    def wire(label: str, pattern: Callable[[Document, Collection[str]], Document]) -> None:
        names = workspace.selection.names
        _wire(canvas, label, names, lambda document: pattern(document, names))

    def at_least(count: int) -> Callable[[], bool]:
        return lambda: len(workspace.selected_devices) >= count

    add(
        "draw_links",
        "Draw Links",
        lambda: canvas.set_mode("" if canvas.mode == LINKING else LINKING),
        "L",
        checked=lambda: canvas.mode == LINKING,
    )
    commands.advise("machine/wire", "First select the devices to wire")
    add = partial(commands.add, "machine/wire")
    add(
        "link_two",
        "Link Two Devices",
        lambda: wire(
            "Link", lambda d, _: edits.connect(d, workspace.selected_devices[0], workspace.selected_devices[1])
        ),
        "K",
        enabled=lambda: len(workspace.selected_devices) == 2,
    )
    add("full_mesh", "Full Mesh", partial(wire, "Full mesh", edits.full_mesh), "Ctrl+Shift+M", enabled=at_least(2))
    add("ring", "Ring", partial(wire, "Ring", edits.ring), "Ctrl+Shift+R", enabled=at_least(3))
    add("torus_2d", "2D Torus", partial(wire, "2D torus", edits.torus), enabled=at_least(4))
    add("torus_3d", "3D Torus", partial(wire, "3D torus", partial(edits.torus, axes=3)), enabled=at_least(8))
    add("hypercube", "Hypercube", partial(wire, "Hypercube", edits.hypercube), enabled=at_least(4))
    add(
        "connect_to_switches",
        "Connect to Switches",
        partial(wire, "Connect to switches", edits.connect_to_switches),
        "Ctrl+Shift+K",
        enabled=at_least(2),
    )
    add(
        "stripe_by_rail",
        "Stripe NICs by Rail",
        partial(wire, "Stripe by rail", edits.stripe_by_rail),
        enabled=at_least(2),
    )
    _add_fault_commands(commands, canvas)
    commands.add(
        "machine", "make_cluster", "Make a Cluster…", make_cluster, enabled=lambda: workspace.document.topology.gpus
    )
    add = partial(commands.add, "machine/parts")
    add("new_part", "New Part…", lambda: define_part(canvas, workspace))
    add("new_link_type", "New Link Type…", lambda: define_link_type(canvas, workspace))
    add(
        "edit_definition",
        "Edit or Delete a Part or Link Type…",
        lambda: edit_definition(canvas, workspace),
        enabled=lambda: (own := edits.custom_definitions(workspace.document)).parts or own.link_types,
    )


def _wire(canvas: Canvas, label: str, names: Collection[str], pattern: Change) -> None:
    """Wire the selection and say what was left out. If its ports are used up, offer to free them."""
    workspace = canvas.context.workspace

    def apply(change: Change) -> None:
        if rewire(canvas, label, change):
            topology = workspace.document.topology
            if bare := [name for name in workspace.selected_devices if not topology.links_at[name]]:
                workspace.announced.emit(f"{label} left {topology.names(bare)} unlinked.")

    document = workspace.document
    try:
        apply(partial(with_topology, topology=pattern(document).topology))
    except InputError as error:
        if (freed := edits.with_ports_freed(document, names, pattern)) is None:
            workspace.announced.emit(str(error))
            return
        lost = sum(link.count for link in set(document.topology.links) - set(freed.topology.links))
        note = f"{error} Rewiring replaces {counted(lost, 'link')}."
        show_form(canvas, label, [], "Rewire", lambda: apply(partial(with_topology, topology=freed.topology)), note)


def _add_fault_commands(commands: Commands, canvas: Canvas) -> None:
    workspace, add = canvas.context.workspace, partial(commands.add, "machine/faults")
    commands.advise("machine/faults", "First select a link or a device")

    def working() -> int:
        return max(map(workspace.document.topology.links_up, workspace.selection.links), default=0)

    def is_faulty() -> bool:
        topology, devices = workspace.document.topology, workspace.selected_devices
        indices = [*workspace.selection.links, *(index for name in devices for index in topology.links_at[name])]
        return any(topology.device(name).down for name in devices) or any(
            topology.links[index].degraded for index in indices
        )

    def fail_links(label: str, count: int | None) -> None:
        workspace.edit(label, lambda document: edits.fail(document, links=workspace.selection.links, count=count))

    def on_devices(label: str, change: Callable[[Document, Collection[str]], Document]) -> Callable[[], bool]:
        return lambda: workspace.edit(label, lambda document: change(document, workspace.selection.names))

    def degrade() -> None:
        share = number_field("Rate", 50, None, 1, 99, suffix=" % of nominal", step=5)
        which = Choice("Links").offer({1: "One link", None: "All the parallel links"}, 1)

        def accept() -> None:
            degraded = edits.degrade(workspace.document, workspace.selection.links, share.value() / 100, which.value)
            workspace.edit("Degrade", lambda _: degraded)

        rows = [("Slow", which)] if working() > 1 else []
        show_form(canvas, "Degrade", [*rows, ("To", share)], "Degrade", accept)

    add("fail_link", "Fail One Link", partial(fail_links, "Fail link", 1), "X", enabled=working)
    add("fail_links", "Fail All Parallel Links", partial(fail_links, "Fail links", None), enabled=lambda: working() > 1)
    add("degrade", "Degrade…", degrade, enabled=working)
    add(
        "fail_device",
        "Fail Device",
        on_devices("Fail device", edits.fail),
        "Shift+X",
        enabled=lambda: workspace.selected_devices,
    )
    add(
        "cut_off_nvlink",
        "Cut Off from NVLink",
        on_devices("Cut off from NVLink", edits.cut_off_nvlink),
        enabled=lambda: workspace.selected_gpus,
    )
    commands.separate("machine/faults")
    add(
        "restore",
        "Repair",
        on_devices("Repair", lambda d, names: edits.restore(d, names, workspace.selection.links)),
        "R",
        enabled=is_faulty,
    )
    add(
        "restore_everything",
        "Repair Everything",
        lambda: workspace.edit("Repair everything", edits.restore_all),
        "Shift+R",
        enabled=lambda: has_faults(workspace.document.topology),
    )
