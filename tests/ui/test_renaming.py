"""An edit that leaves wiring and traffic alone does not run the solver, and leaves no outdated name behind."""

import threading
from dataclasses import replace

import pytest

from nvexplorer.analysis.facts.summary import facts
from nvexplorer.document import edits
from nvexplorer.document.files.reading import parse_document
from nvexplorer.document.files.systems import read_system
from nvexplorer.document.files.writing import dump_document
from nvexplorer.document.model import View
from nvexplorer.engine.explain.route import route_between
from nvexplorer.engine.simulate import simulate
from nvexplorer.engine.solver import events
from nvexplorer.engine.traffic import Collective, Job, Traffic
from tests.ui.driving import press, settle, shown_text

COPIES = Traffic(jobs=tuple(Job(Collective.COPY, ranks=("gpu0", target)) for target in ("gpu1", "gpu2")))


@pytest.fixture
def solver_runs(monkeypatch):
    runs, run = [], events.run
    monkeypatch.setattr(events, "run", lambda *args, **kwargs: runs.append(1) or run(*args, **kwargs))
    return runs


def faulty_machine():
    """Two copies contend for GPU 0's links, of which one is down. It is read anew, so nothing is cached for it."""
    return edits.set_traffic(edits.fail(read_system("dgx-h100"), links=[0]), COPIES)


def edit(window, change):
    assert window.context.workspace.edit("Edit", change)
    settle(window)


def words(outcome):
    return [(result.job, result.why, result.caveats, result.time_s) for result in outcome.results]


def assert_is_current(window, solver_runs):
    assert not solver_runs
    fresh = parse_document(dump_document(window.context.workspace.document))
    assert words(window.context.simulation.outcome) == words(simulate(fresh.topology, fresh.traffic))
    assert solver_runs
    solver_runs.clear()


def test_names_and_looks_do_not_run_the_solver(open_window, solver_runs):
    window = open_window(faulty_machine())
    settle(window)
    group = window.context.workspace.document.topology.groups[0].id
    changes = [
        lambda d: edits.rename(d, "gpu0", "Ada"),
        lambda d: edits.rename(d, group, "Top board"),
        lambda d: edits.set_job(d, 1, Job(Collective.COPY, ranks=("gpu0", "gpu2"), name="Checkpoint")),
        lambda d: edits.rename_scenario(d, 0, "Night"),
        lambda d: edits.add_scenario(d),
        lambda d: edits.retitle(d, "Lab"),
        lambda d: edits.set_colour(d, ["gpu1"], "#ff8800"),
        lambda d: edits.move(d, View.FABRIC, {"gpu1": (5, 5)}),
        lambda d: replace(d, collapsed=frozenset({group})),
    ]
    solver_runs.clear()
    for change in changes:
        edit(window, change)
        assert_is_current(window, solver_runs)
    why = window.context.simulation.result.why
    assert "Ada" in why and '"Checkpoint"' in why
    assert any("Ada" in text for text in shown_text(window.details.result))
    assert "Ada" in window.examination.findings[0].text
    for keys in ["Ctrl+Z"] * len(changes) + ["Ctrl+Shift+Z"]:
        press(window, keys)
        assert_is_current(window, solver_runs)
    assert window.context.workspace.history.undo_label == "Edit"
    assert "Checkpoint" not in window.context.simulation.result.why
    edit(window, lambda d: edits.fail(d, links=[1]))
    assert solver_runs


def test_a_rename_keeps_the_comparison_with_the_machine_before(open_window):
    window = open_window("dgx-h100")
    healthy = window.context.simulation.outcome
    edit(window, lambda d: edits.fail(d, links=[0]))
    edit(window, lambda d: edits.rename(d, "gpu0", "Ada"))
    assert window.context.simulation.before is healthy
    assert not window.context.workspace.history.earlier_machine.topology.links[0].degraded


def test_a_rename_during_a_run_lets_it_finish(open_window, solver_runs, monkeypatch):
    window = open_window(faulty_machine())
    settle(window)
    simulation, workspace = window.context.simulation, window.context.workspace
    gate, run = threading.Event(), events.run
    monkeypatch.setattr(events, "run", lambda *args, **kwargs: gate.wait(10) and run(*args, **kwargs))
    solver_runs.clear()
    workspace.edit("Size", lambda d: edits.set_job(d, 1, Job(Collective.COPY, 2**29, ranks=("gpu0", "gpu2"))))
    workspace.edit("Rename", lambda d: edits.rename(d, "gpu0", "Ada"))
    assert simulation.outcome is None
    gate.set()
    settle(window)
    simulation.worker.finish()
    assert ("Ada" in simulation.result.why, len(solver_runs)) == (True, 1)


def test_a_refusal_follows_a_rename(open_window):
    window = open_window(edits.fail(faulty_machine(), ["gpu1"]))
    edit(window, lambda d: edits.set_traffic(d, COPIES))
    edit(window, lambda d: edits.rename(d, "gpu1", "Ada"))
    assert "Ada is down" in window.context.simulation.refusal


def test_machines_that_share_their_routes_keep_their_own_names():
    plain = read_system("dgx1-v100")
    named = plain.topology.relabelled({gpu: f"Card {gpu[3:]}" for gpu in plain.topology.gpus})
    one_copy = Traffic(jobs=COPIES.jobs[:1])
    for topology, word in ((plain.topology, "GPU"), (named, "Card"), (plain.topology, "GPU")):
        assert route_between(topology, "gpu0", "gpu7").description.startswith(f"Relayed by {word} ")
        assert f"from {word} 0 to {word} 1" in simulate(topology, one_copy).results[0].why
    assert named.wiring is plain.topology
    assert replace(named, links=()).wiring is not plain.topology


def test_a_rename_repeats_neither_layout_nor_facts_nor_checks(open_window, monkeypatch):
    window = open_window("dgx-h100")
    before = window.context.display.scene
    monkeypatch.setattr(window.examination.worker, "start", lambda *_, **__: pytest.fail("It was examined again."))
    edit(window, lambda d: edits.rename(d, "gpu0", "Ada"))
    after = window.context.display.scene
    assert after.topology.device("gpu0").name == "Ada"
    assert after.level.arrangement is before.level.arrangement
    assert after.level.bundles is before.level.bundles
    assert facts(after.topology) is facts(before.topology)
    assert window.examination.is_current
