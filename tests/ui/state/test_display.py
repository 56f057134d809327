import threading
from dataclasses import replace

from nvexplorer.document import edits
from nvexplorer.document.model import Pin
from nvexplorer.drawing.page import quantities
from nvexplorer.engine.traffic import Job, Traffic


def test_a_callout_about_another_job_is_filled_off_the_windows_thread(open_window, monkeypatch):
    context, may_run, simulate = open_window("dgx1-p100").context, threading.Event(), quantities.simulate
    monkeypatch.setattr(quantities, "simulate", lambda *inputs: may_run.wait(10) and simulate(*inputs))

    def change(document):
        document = replace(document, scenarios=(Traffic(jobs=(Job(size_bytes=12_345_678),), ideal=True),))
        return edits.add_callout(document, Pin(("gpu0",)), text="{links} links, {ring.busbw}")[0]

    context.workspace.edit("Add callout", change)
    context.simulation.worker.finish()
    assert list(context.display.overlay.said.values()) == ["4 links, …"]
    may_run.set()
    context.display.worker.finish()
    assert list(context.display.overlay.said.values()) == ["4 links, 80 GB/s"]  # four links of 20 GB/s
