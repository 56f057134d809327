import threading

from nvexplorer.engine.routing.cache import route_cache_of
from nvexplorer.ui.state.workspace import Selection
from tests.ui.driving import settle, shown_text


def test_the_route_between_two_gpus_waits_for_a_simulation_but_the_window_does_not(open_window):
    window, has_turn, may_end = open_window("dgx1-p100"), threading.Event(), threading.Event()
    workspace, inspector = window.context.workspace, window.details.inspector

    def simulate_for_long():
        with route_cache_of(topology := workspace.document.topology).turn(topology):
            has_turn.set()
            may_end.wait(10)

    threading.Thread(target=simulate_for_long).start()
    has_turn.wait()
    workspace.select(Selection(("gpu0", "gpu5")))
    assert shown_text(inspector)[:2] == ["ROUTE FROM GPU 0 TO GPU 5", "Waiting for the simulation…"]
    may_end.set()
    settle(window)
    assert "NVB" in shown_text(inspector)
