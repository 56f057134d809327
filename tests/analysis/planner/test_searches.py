"""The curve, the ranking, made machines and the scenario."""

import itertools

import pytest

from nvexplorer.analysis.facts.summary import facts
from nvexplorer.analysis.planner import ranking
from nvexplorer.analysis.planner.plans import make_plan
from nvexplorer.analysis.planner.quick import Interconnect, quick_machine
from nvexplorer.analysis.planner.ranking import rank_layouts
from nvexplorer.analysis.planner.scaling import tp_curve
from nvexplorer.analysis.planner.wording import gpu_bytes_per_s
from nvexplorer.api import Algorithm, Cancelled, InputError, load, make_cluster, watched_by
from nvexplorer.document.planning.models import presets
from nvexplorer.document.planning.workload import Layout, Mode, Recompute, Workload
from nvexplorer.drawing.charts.tp_efficiency import tp_efficiency_chart

MIB = 2**20
SMALL, LLAMA, MIXTRAL = (presets()[name] for name in ("llama3-8b", "llama3-70b", "mixtral-8x7b"))
RINGS = Workload(LLAMA, efficiency=0.6, algorithm=Algorithm.RING, ideal=True)


def test_the_curve_runs_past_the_machine_and_through_the_plan():
    plan = make_plan(load("dgx-h100"), RINGS, Layout(8))
    curve = tp_curve(plan)
    assert [(point.tp, point.in_domain, point.copies) for point in curve] == [
        *((tp, True, 1) for tp in (1, 2, 4, 8)),
        *((tp, False, tp // 8) for tp in (16, 32, 64)),
    ]
    assert (curve[0].efficiency, curve[3].efficiency) == (1, plan.tp_efficiency)
    chart = tp_efficiency_chart(plan, curve)
    assert 8 < chart.markers[0].x < 16
    assert chart.rows()[5][1:3] == (16, curve[4].efficiency)


def test_the_cliff_is_where_the_domain_ends():
    """A pair has 300 GB/s of bridge, and four share PCIe at 31.5 or less; on a switch all have 300."""
    bridged, switched = (tp_curve(make_plan(load(name), RINGS, Layout(2))) for name in ("bridged-a100", "dgx-a100"))
    assert bridged[1].efficiency == pytest.approx(switched[1].efficiency)
    assert not bridged[2].in_domain
    assert 1 / bridged[2].efficiency - 1 > 4 * (1 / switched[2].efficiency - 1)


def test_a_degree_that_straddles_no_domain_is_not_made_to():
    plan = make_plan(make_cluster(load("dgx-h100"), 2), Workload(presets()["dense-1t"]), Layout(8, 2))
    assert [point.tp for point in tp_curve(plan) if point.in_domain] == [1, 2, 4, 5, 8]


@pytest.mark.parametrize(("system", "nodes"), [("pcie5-8", 1), ("hgx-h100-4", 2)])
def test_the_ranking_is_that_of_trying_everything(system, nodes):
    topology, workload = make_cluster(load(system), nodes), Workload(SMALL, Mode.TRAINING, tokens=8192, batch=16)
    best_s = []
    for tp, cp, pp in itertools.product((1, 2, 4, 8), (1, 2), (1, 2, 4, 8)):
        chunks = [vp for vp in (1, 2, 4, 8, 16) if pp * vp <= 32]
        layouts = (
            Layout(tp, pp, 8 // (tp * cp * pp), 1, cp, *choices)
            for choices in itertools.product(chunks, (False, True), Recompute)
        )
        plans = [make_plan(topology, workload, layout) for layout in layouts] if tp * cp * pp <= 8 else []
        best_s += sorted(plan.step.time_s for plan in plans if plan.shard.fits)[:1]
    assert [plan.step.time_s for plan in rank_layouts(topology, workload, 4).plans] == sorted(best_s)[:4]


def test_the_search_shards_recomputes_and_splits_sequences_where_nothing_less_fits():
    best = rank_layouts(load("dgx-h100"), Workload(SMALL, Mode.TRAINING, tokens=2**19), 1).plans[0].layout
    assert (best.tp * best.cp, best.recompute) == (8, Recompute.LAYERS)
    best = rank_layouts(make_cluster(load("dgx-h100"), 4), Workload(LLAMA, Mode.TRAINING, tokens=2**17), 1).plans[0]
    assert best.layout.cp > 1
    assert best.layout.fsdp


def test_only_layouts_that_fit_are_ranked():
    found = rank_layouts(load("dgx-h100"), RINGS).plans
    assert [plan.layout for plan in found] == [Layout(8), Layout(4), Layout(2), Layout(1, 2)]


def test_training_keeps_tp_inside_the_domain():
    best = rank_layouts(make_cluster(load("dgx-h100"), 4), Workload(LLAMA, Mode.TRAINING, batch=64), 1).plans[0].layout
    assert best.tp <= 8
    assert best.gpus == 32


def test_the_ranking_says_what_it_lacks(monkeypatch):
    assert rank_layouts(load("dgx1-p100"), RINGS) == (
        [],
        "No layout fits: the leanest (TP 8) needs 17.9 GB per GPU, and there is 17.2 GB. "
        "Add GPUs, or lower the precision, batch or tokens.",
    )
    assert "left out" in rank_layouts(load("dgx-a100"), Workload(LLAMA, algorithm=Algorithm.NVLS)).note
    monkeypatch.setattr(ranking, "MAX_TIMED", 2)
    assert "Only the 2 most promising" in rank_layouts(load("dgx-h100"), RINGS).note


def test_a_search_can_be_cancelled():
    def cancel(stage, fraction):
        if stage.startswith("Trying"):
            raise Cancelled

    with watched_by(cancel), pytest.raises(Cancelled):
        rank_layouts(load("dgx-h100"), RINGS)


@pytest.mark.parametrize(
    ("gpu", "count", "link", "domain", "gb_per_s"),
    [
        ("h100", 8, "nvswitch", 8, 450),
        ("h100", 20, "nvswitch", 8, 450),
        ("a800", 4, "nvswitch", 4, 200),
        ("gb200", 40, "nvswitch", 40, 900),
        ("h100-nvl", 4, "bridge", 2, 300),
        ("h100", 8, "pcie5", 1, 63),
        ("h100", 3, "pcie4", 1, 31.5),
        ("a100", 8, "pcie5", 1, 31.5),
    ],
)
def test_a_machine_from_a_gpu_a_count_and_a_link(gpu, count, link, domain, gb_per_s):
    topology = quick_machine(gpu, count, Interconnect(link)).topology
    assert [topology.device(name).part for name in topology.gpus] == [gpu] * count
    assert facts(topology).domain_gpus == domain
    assert gpu_bytes_per_s(topology) == pytest.approx(gb_per_s * 1e9, rel=0.001)


@pytest.mark.parametrize(
    ("gpu", "count", "link", "cause"),
    [
        ("rtx3090", 8, "nvswitch", "no NVSwitch"),
        ("rtx4090", 2, "bridge", "no port for a bridge"),
        ("gh200", 2, "pcie5", "no PCIe port"),
        ("h100", 0, "nvswitch", "count must be from 1"),
    ],
)
def test_machines_that_cannot_be(gpu, count, link, cause):
    with pytest.raises(InputError, match=cause):
        quick_machine(gpu, count, Interconnect(link))
