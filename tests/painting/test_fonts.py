"""Each case starts Qt afresh, among system fonts that the test chooses."""

import os
import subprocess
import sys
from importlib.resources import files

import pytest

from nvexplorer.painting.fonts import font, measure

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="chooses the system's fonts through fontconfig")


@pytest.fixture
def run_beside_static_inter(tmp_path):
    """Runs Python on a system whose one font is called Inter and has no weight axis."""
    inter = (files("fontpkg_inter") / "files" / "Inter[opsz,wght].ttf").read_bytes()
    for tag in (b"fvar", b"gvar"):
        inter = inter.replace(tag, tag[:3] + b"x", 1)  # in the directory of tables, which hides the table
    (tmp_path / "Inter-Regular.ttf").write_bytes(inter)
    (config := tmp_path / "fonts.conf").write_text(
        f"<fontconfig><dir>{tmp_path}</dir><cachedir>{tmp_path}/cache</cachedir></fontconfig>"
    )
    bare = {name: value for name, value in os.environ.items() if not name.startswith(("QT_", "DISPLAY", "WAYLAND"))}

    def run(code):
        command = [sys.executable, "-c", f"import os; from nvexplorer.painting.fonts import measure; {code}"]
        environment = bare | {"FONTCONFIG_FILE": str(config)}
        return subprocess.run(command, env=environment, capture_output=True, text=True, check=True)

    return run


def test_an_installed_inter_changes_no_weight(run_beside_static_inter):
    widths = [measure("NVLink", weight) for weight in (400, 500, 700)]
    assert widths[0] < widths[1] < widths[2]
    done = run_beside_static_inter("print([measure('NVLink', weight) for weight in (400, 500, 700)])")
    assert done.stdout.strip() == str(widths)


def test_a_script_with_no_font_is_quiet_and_the_environment_is_untouched(run_beside_static_inter):
    done = run_beside_static_inter(r"measure('\u0939\u093f \u0ba4', 400); print(os.environ.get('QT_QPA_PLATFORM'))")
    assert (done.stdout, done.stderr) == ("None\n", "")


@pytest.mark.parametrize(("weight", "asked"), [(400, 400), (500, 400), (640, 600), (700, 600)])
def test_other_scripts_are_asked_for_in_bold_but_not_so_bold_that_qt_thickens_inter(weight, asked):
    assert font(weight).weight().value == asked
