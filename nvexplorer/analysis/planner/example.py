"""TP efficiency on any machine for one well-known workload, so that a slide needs to keep no plan."""

from functools import lru_cache

from nvexplorer.analysis.facts.summary import facts
from nvexplorer.analysis.planner.plans import ModelPlan, make_plan
from nvexplorer.analysis.planner.scaling import ScalingPoint, tp_curve
from nvexplorer.document.planning.models import presets
from nvexplorer.document.planning.workload import Layout, Workload
from nvexplorer.hardware.topology import Topology

_MODEL = "llama3-70b"


@lru_cache(maxsize=4)
def example_curve(topology: Topology) -> tuple[ModelPlan, list[ScalingPoint]]:
    """The plan is for the highest degree that fits the domain."""
    model, gpus = presets()[_MODEL], max(facts(topology).domain_gpus, 1)
    plan = make_plan(topology, Workload(model), Layout(max(tp for tp in model.tp_degrees if tp <= gpus)))
    return plan, tp_curve(plan)
