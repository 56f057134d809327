import doctest
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from nvexplorer import api

ROOT = Path(__file__).parent.parent
PAGE = ROOT / "docs" / "scripting.md"


def test_the_examples_in_the_manual_and_the_docstring_run():
    for results in (doctest.testfile(str(PAGE), module_relative=False, encoding="utf-8"), doctest.testmod(api)):
        assert results.attempted
        assert not results.failed


def test_the_manual_names_every_function():
    text = PAGE.read_text("utf-8")
    assert [name for name in api.__all__ if name.islower() and name not in text] == []


def test_the_example_notebook_runs_and_loads_no_qt(tmp_path):
    cells = json.loads((ROOT / "docs" / "example.ipynb").read_text("utf-8"))["cells"]
    code = "\n".join("".join(cell["source"]) for cell in cells if cell["cell_type"] == "code")
    code += "\nassert '>GPU 5<' in draw(box)._repr_svg_()\nassert 'PySide6' not in sys.modules"
    code = f"import sys; sys.path.insert(0, {str(ROOT)!r})\n{code}"
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)
    assert len(api.load(tmp_path / "six-h100.nvx").gpus) == 6


def test_a_drawing_takes_options_and_traffic_and_reopens_as_its_machine(tmp_path):
    traffic = api.Traffic(jobs=(api.Job(api.Collective.ALLTOALL),))
    drawing = api.draw(api.load("dgx1-p100"), traffic, title="-x <b>", fail=["gpu0", "gpu1"], gpus=range(2, 6))
    drawing.save(path := tmp_path / "-mesh é.svg")
    text = path.read_text("utf-8")
    assert "-x &lt;b&gt;" in text
    assert "All-to-all" in text
    assert [device.id for device in api.load(path).devices if device.down] == ["gpu0", "gpu1"]


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: api.draw("dgx2", colour="red"), "no option called 'colour'"),
        (lambda: api.draw("dgx2", view="side"), "invalid choice: 'side'"),
        (lambda: api.draw("dgx2", view="cube")._repr_svg_(), "^This machine has no cube view"),
        (lambda: api.plan("dgx2", help=True), "no option called 'help'"),
        (lambda: api.build([]), "Rules are a dict"),
        (lambda: api.build({"devices": {1, 2}}), "there is a set"),
        (lambda: api.build({"devices": [{"id": "gpu0", "part": "h1000"}]}), r"rules\['devices'\]\[0\]: .*h1000"),
        (lambda: api.edit("dgx2", remove="gpu16"), "no device or group called 'gpu16'"),
        (lambda: api.edit("dgx2", remove=[("gpu0", "gpu1")]), "no link between gpu0 and gpu1"),
        (lambda: api.edit("dgx2", {"base": {"system": "dgx2"}}), "starts a new machine"),
    ],
)
def test_bad_input_names_its_cause(call, cause):
    with pytest.raises(api.InputError, match=cause):
        call()


def test_rules_may_hold_numpy_numbers_and_describe_a_cluster():
    assert len(api.build({"cluster": {"node": "dgx-h100", "nodes": np.int64(3)}}).gpus) == 24


def test_what_a_notebook_prints_is_short_for_a_cluster():
    cluster = api.make_cluster(api.load("dgx-h100"), 8)
    outcome = api.simulate(cluster, api.Traffic(jobs=(api.Job(ranks=cluster.gpus),) * 5))
    result, route = outcome.results[0], api.route_between(cluster, "gpu0", "gpu63")
    assert "64 × H100" in repr(cluster)
    for value in (cluster, outcome, outcome.traffic, outcome.timeline, result, result.job, route):
        assert len(repr(value)) < 250
