"""Every change a user can make, as a pure function from one document to the next.

An edit that cannot be made raises `InputError`. One that changes nothing in the topology keeps the same
`Topology` object, and a rename keeps its `wiring`, so cached results stay valid. `ids` is a selection: devices, groups
and annotations in any mix.
"""

from nvexplorer.document.edits.annotations import add_annotation, add_callout, place_callout, update_annotation
from nvexplorer.document.edits.appearance import (
    Direction,
    Edge,
    Extent,
    align,
    bend,
    distribute,
    hold,
    move,
    park,
    set_colour,
    tidy,
)
from nvexplorer.document.edits.assemblies import Template, add_template, templates
from nvexplorer.document.edits.clipboard import copy, paste
from nvexplorer.document.edits.clusters import in_every_node, make_cluster, redesign
from nvexplorer.document.edits.definitions import (
    custom_definitions,
    define_link_type,
    define_part,
    remove_link_type,
    remove_part,
)
from nvexplorer.document.edits.devices import add_device, remove, rename, retitle
from nvexplorer.document.edits.faults import cut_off_nvlink, degrade, fail, restore, restore_all
from nvexplorer.document.edits.groups import can_hold, collapse, group, outermost, regroup, ungroup
from nvexplorer.document.edits.links import (
    connect,
    infer_link_type,
    link_type_choices,
    reattach,
    refusal,
    set_link_count,
    set_link_rate,
    set_link_type,
)
from nvexplorer.document.edits.patterns import full_mesh, hypercube, ring, torus, with_ports_freed
from nvexplorer.document.edits.runs import set_runs
from nvexplorer.document.edits.scenarios import (
    activate_scenario,
    add_job,
    add_scenario,
    job_on,
    remove_job,
    remove_scenario,
    rename_scenario,
    set_job,
    set_traffic,
)
from nvexplorer.document.edits.swap import swap_part
from nvexplorer.document.edits.switching import connect_to_switches, stripe_by_rail
from nvexplorer.hardware.ports import free_ports

__all__ = [
    "Direction",
    "Edge",
    "Extent",
    "Template",
    "activate_scenario",
    "add_annotation",
    "add_callout",
    "add_device",
    "add_job",
    "add_scenario",
    "add_template",
    "align",
    "bend",
    "can_hold",
    "collapse",
    "connect",
    "connect_to_switches",
    "copy",
    "custom_definitions",
    "cut_off_nvlink",
    "define_link_type",
    "define_part",
    "degrade",
    "distribute",
    "fail",
    "free_ports",
    "full_mesh",
    "group",
    "hold",
    "hypercube",
    "in_every_node",
    "infer_link_type",
    "job_on",
    "link_type_choices",
    "make_cluster",
    "move",
    "outermost",
    "park",
    "paste",
    "place_callout",
    "reattach",
    "redesign",
    "refusal",
    "regroup",
    "remove",
    "remove_job",
    "remove_link_type",
    "remove_part",
    "remove_scenario",
    "rename",
    "rename_scenario",
    "restore",
    "restore_all",
    "retitle",
    "ring",
    "set_colour",
    "set_job",
    "set_link_count",
    "set_link_rate",
    "set_link_type",
    "set_runs",
    "set_traffic",
    "stripe_by_rail",
    "swap_part",
    "templates",
    "tidy",
    "torus",
    "ungroup",
    "update_annotation",
    "with_ports_freed",
]
