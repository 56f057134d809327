"""Random use of the real window must end in no exception, no Qt warning and no stale result.

For a long run: `NVEXPLORER_SEED=7 NVEXPLORER_STEPS=5000 pytest -s tests/ui/test_random_use.py -k fails_nothing`.
A seed fixes the choices but not the timing of workers, so a failure may take a few runs to show again.
"""

import os

import pytest
from PySide6.QtCore import qWarning

from nvexplorer.document import edits
from nvexplorer.engine.traffic import Job
from nvexplorer.ui.kit.worker import Worker
from tests.ui.random_user import RandomUser

SEED, STEPS = int(os.environ.get("NVEXPLORER_SEED", 1)), int(os.environ.get("NVEXPLORER_STEPS", 250))


def test_random_use_fails_nothing(open_window, tmp_path, monkeypatch):
    window, user = open_window("dgx1-v100", size=(1280, 720)), RandomUser(SEED, tmp_path, monkeypatch)
    commands = set(window.commands.all)
    window.context.clock.play()
    print(f"To repeat: NVEXPLORER_SEED={SEED} NVEXPLORER_STEPS={STEPS}")  # now, in case Qt crashes
    failures = user.use(STEPS)
    print(
        f"Ran {len(user.commands_run)} of {len(commands)} commands, all but:", *sorted(commands - {*user.commands_run})
    )
    if failures:
        pytest.fail("\n".join(failures[:2]), pytrace=False)


def raise_in_a_cancelled_worker(window):
    worker = Worker(window)

    def work():
        worker._request.cancelled = True
        raise KeyError("in a worker")

    worker.start(work, bool)
    worker._pool.shutdown()
    worker.cancel()


def keep_the_old_outcome(window):
    simulation, workspace = window.context.simulation, window.context.workspace
    old = simulation.outcome
    workspace.edit("Change size", lambda document: edits.set_job(document, 0, Job(size_bytes=1024)))
    simulation.worker.finish()
    simulation.outcome = old


@pytest.mark.parametrize(
    ("fault", "report"),
    [
        (lambda _: 1 / 0, "ZeroDivisionError"),
        (raise_in_a_cancelled_worker, "KeyError: 'in a worker'"),
        (lambda _: qWarning("careless"), "Qt warning: careless"),
        (keep_the_old_outcome, "Stale result: the traffic's time"),
    ],
)
def test_a_fault_in_a_new_command_is_found(open_window, tmp_path, monkeypatch, fault, report):
    window, user = open_window("hgx-a100-4"), RandomUser(0, tmp_path, monkeypatch)
    user.commands_run.update(list(window.commands.all))  # so that the new one is next
    window.commands.add("help", "faulty", "Faulty", lambda: fault(window))
    monkeypatch.setattr(user, "_act", lambda: user._run_command(window))
    assert report in user.use(1)[0]
