"""What is declared, the licences, the icons and the self-test's own verdicts. `.ci/run` tries the wheel itself."""

import ast
import importlib
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from PIL import Image

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]


@pytest.fixture
def script(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "packaging")
    return importlib.import_module


def undeclared(folder, *extras):
    """The third-party modules that the files in `folder` import, at any depth, and no requirement provides."""
    lines = PROJECT["dependencies"] + [line for extra in extras for line in PROJECT["optional-dependencies"][extra]]
    declared = {canonicalize_name(Requirement(line).name) for line in lines}
    files, imported, owners = list(folder.rglob("*.py")), set(), packages_distributions()
    for node in (node for file in files for node in ast.walk(ast.parse(file.read_bytes()))):
        if isinstance(node, ast.Import):
            imported |= {alias.name.partition(".")[0] for alias in node.names}
        elif isinstance(node, ast.ImportFrom) and not node.level:
            imported.add(node.module.partition(".")[0])
    scripts = {file.stem for file in files if not (file.parent / "__init__.py").exists()}
    foreign = imported - sys.stdlib_module_names - scripts - {"nvexplorer", "tests"}
    return {name for name in foreign if not declared & set(map(canonicalize_name, owners.get(name, [name])))}


@pytest.mark.parametrize(
    "place", [["nvexplorer"], ["tests", "test", "fit", "families"], ["packaging", "bundle"]], ids=str
)
def test_every_import_is_declared(place):
    assert undeclared(ROOT / place[0], *place[1:]) == set()


def test_a_lazy_import_of_what_only_comes_along_is_not_declared(tmp_path):
    (tmp_path / "a.py").write_text("import os, PIL.Image\ndef later():\n    from lxml import etree")
    assert undeclared(tmp_path) == {"lxml"}


def test_the_manual_lists_every_dependency():
    manual = (ROOT / "docs" / "installing.md").read_text("utf-8").partition("## Licences")[2]
    assert [line for line in PROJECT["dependencies"] if Requirement(line).name not in manual] == []


def test_the_licence_texts_are_gathered(script, tmp_path):
    licences = script("licences")
    licences.gather(tmp_path, licences.dependencies(licences.LEFT_OUT))
    notice = (tmp_path / "README.md").read_text("utf-8")
    assert "not affiliated with NVIDIA" in notice
    assert (
        "| lxml |" in notice and "pytest" not in notice and "| av |" not in notice
    )  # what a dependency needs, and no extra
    assert "LGPL" in next(line for line in notice.splitlines() if line.startswith("| shiboken6"))
    for folder, words in (("fontpkg*inter", "OPEN FONT LICENSE"), ("texts", "LESSER GENERAL"), ("numpy", "OpenBLAS")):
        texts = [path.read_text("utf-8") for path in tmp_path.glob(f"{folder}/**/*") if path.is_file()]
        assert any(words in text for text in texts)


def test_gpl_libraries_are_found_by_name_and_by_content(script, tmp_path):
    harmless = ["libQt6Core.so.6", "QtSvg.abi3.so", "libgfortran-04.so.5.0.0", "readline.txt", "history.pyc"]
    named = [
        "libx264-1f.so.165",
        "libreadline.so.8",
        "_gdbm.cpython-311.so",
        "Qt6Charts.dll",
        "libQt6VirtualKeyboard.so.6",
    ]
    for name in (*harmless, *named):
        (tmp_path / name).write_bytes(b"code")
    (tmp_path / "codec.pyd").write_bytes(b"\0x264 - core 164\0")
    assert {line.split()[0] for line in script("gpl").in_files(tmp_path)} == {*named, "codec.pyd"}


def test_only_packages_that_offer_nothing_but_the_gpl_are_refused(script):
    licences, gpl = script("licences"), script("gpl")
    terms = {package.name: licences.licence_of(package) for package in licences.dependencies(licences.LEFT_OUT)}
    assert list(gpl.in_packages(terms)) == []
    terms = {
        "a": "LGPL-3.0-only OR GPL-3.0-only",
        "b": "GPL-2.0-or-later",
        "c": "GNU General Public License v2 or later",
    }
    assert [line.split()[2] for line in gpl.in_packages(terms)] == ["b", "c"]


def test_each_desktop_gets_its_icon(script, tmp_path):
    script("icons").write_icons(tmp_path)
    with Image.open(tmp_path / "nvexplorer.png") as png:
        assert (png.getpixel((0, 0))[3], png.getpixel((40, 512))) == (0, (0x0D, 0x11, 0x17, 255))
    with Image.open(tmp_path / "nvexplorer.ico") as ico:
        assert {(16, 16), (256, 256)} <= ico.info["sizes"]
    with Image.open(tmp_path / "nvexplorer.icns") as icns:
        assert [icns.convert("RGBA").getpixel((x, 512))[3] for x in (40, 140)] == [0, 255]


def test_the_self_test_notices_a_refusal_and_a_wrong_answer(script):
    fault_of = script("self_test").fault_of
    assert fault_of("--version", "nvexplorer ") == ""
    assert "looking for 'other'" in fault_of("--version", "other")
    assert "exit status 2" in fault_of("simulat")
