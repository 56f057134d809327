"""A small talk, so that tests of presenting do not depend on what the built-in ones say."""

import json

from nvexplorer.document.files.reading import parse_document


def _slide(machine, stop, algorithm="auto", **look):
    traffic = {"jobs": [{"algorithm": algorithm}]}
    notes = "After {phase_steps} steps, the first phase is over."
    return {"machine": machine, "stop": stop, "traffic": traffic, "look": look, "notes": notes}


_SLIDES = [
    {**_slide("dgx1-p100", "P100"), "title": "DGX-1: the hybrid cube-mesh"},
    {**_slide("dgx1-p100", "P100", "ring", step=3), "title": "All-reduce, one step at a time"},
    {**_slide("dgx-h100", "H100", "nvls"), "title": "H100: the switch learns to add", "caption": "It takes {time}."},
    {"layout": "title", "title": "From a mesh to a rack", "machine": "dgx1-p100", "view": "cube"},
    {"title": "Words", "text": "- One\n- Two"},
    {"machine": "dgx1-p100", "rivals": ["hgx-b200"], "stop": "B200"},
]
_FILE = {"format": "nvexplorer", "version": 2, "base": {"system": "dgx1-p100"}, "slides": _SLIDES}
SAMPLE = parse_document(json.dumps(_FILE).encode())
