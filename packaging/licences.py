"""What nvexplorer depends on, and under which licences, from the installed packages' own metadata.

Run it to print the table.
"""

import re
import shutil
import subprocess
import sys
import sysconfig
import tomllib
from collections.abc import Collection, Iterable
from importlib.metadata import Distribution, distribution
from pathlib import Path

from packaging.requirements import Requirement

HERE = Path(__file__).resolve().parent
LEFT_OUT = ("av",)  # of the bundle: PyAV's wheels hold x264 and x265, which are under the GPL
NOTICE = """\
# Licences

nvexplorer is not affiliated with NVIDIA, or endorsed by it. Product names are their owners' trademarks.

This bundle holds Python, PyInstaller's boot loader and the packages below. The folders beside this file hold the
licence texts that came with them, and `texts/` those that they leave out. They cover the named parts, not nvexplorer.

- Qt, PySide6 and Shiboken are copyright The Qt Company Ltd. and other contributors, and are used under the LGPL,
  version 3 (texts/LGPL-3.0.txt, which adds to texts/GPL-3.0.txt). They are unchanged shared libraries, which you may
  replace with your own builds. Their source is at https://download.qt.io/official_releases/, under the version below.
- ICU and the third-party code inside Qt: texts/Qt-third-party.txt.
- The libraries inside the wheels of Pillow, numpy and lxml: those packages' folders. Of these, libquadmath and iconv
  are under the LGPL, version 2.1 (texts/LGPL-2.1.txt), and libgfortran has GCC's Runtime Library Exception.
- The Rust libraries inside resvg-py: its sboms/ folder names each, with its authors and its licence. The MIT, BSD, Zlib
  and Unicode terms are in texts/Qt-third-party.txt, and Apache's in texts/Apache-2.0.txt.
- HarfBuzz, inside uharfbuzz: the same notice as in texts/Qt-third-party.txt.
- Libraries from the system that built the bundle: system/.
- The Inter font is under the SIL Open Font License.
- This software is based in part on the work of the Independent JPEG Group and of the FreeType Team.

There is no video encoder here. Movies are written by the `ffmpeg` on your path, a separate program.

"""
_IS_TEXT = re.compile(r"(licen[cs]e|copying|notice)(?!.*\.pyc?$)", re.IGNORECASE)


def dependencies(without: Collection[str] = ()) -> list[Distribution]:
    """Everything that installing nvexplorer brings with it on this platform."""
    found: dict[str, Distribution] = {}
    waiting = tomllib.loads((HERE.parent / "pyproject.toml").read_text("utf-8"))["project"]["dependencies"]
    while waiting:
        requirement = Requirement(waiting.pop())
        if requirement.name not in without and (not requirement.marker or requirement.marker.evaluate({"extra": ""})):
            package = distribution(requirement.name)
            if found.setdefault(package.name.lower(), package) is package:
                waiting += package.requires or ()
    return [found[key] for key in sorted(found)]


def licence_of(package: Distribution) -> str:
    """Metadata has three places for it. The oldest sometimes holds the whole text."""
    expression, old = ((package.metadata.get_all(key) or [""])[0] for key in ("License-Expression", "License"))
    classifiers = package.metadata.get_all("Classifier") or ()
    classified = " or ".join(line.rpartition(" :: ")[2] for line in classifiers if line.startswith("License ::"))
    return str(expression or ("\n" not in old and old) or classified or "see its text")


def table(packages: Iterable[Distribution]) -> str:
    rows = (f"| {package.name} | {package.version} | {licence_of(package)} |\n" for package in packages)
    return "".join(["| Package | Version | Licence |\n|---|---|---|\n", *rows])


def gather(folder: Path, packages: list[Distribution], system_libraries: Iterable[Path] = ()) -> None:
    """Fill `folder` with the notice, the table and every text."""
    shutil.rmtree(folder, ignore_errors=True)
    texts = {Path("texts", path.name): path for path in (HERE / "licence-texts").iterdir()}
    for home in (sysconfig.get_path("stdlib"), sys.base_prefix):
        texts |= {Path("Python", path.name): path for path in Path(home).glob("LICENSE*")}
    for package in packages:
        for file in package.files or ():
            if _IS_TEXT.search(file.name) or file.parts[1:2] in (("licenses",), ("sboms",)):
                texts[Path(package.name, *file.parts[1:])] = Path(file.locate())
    for library in system_libraries:
        texts |= {Path("system", f"{library.name}.txt"): path for path in _copyright_files(library)}
    for name, source in texts.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, folder / name)
    (folder / "README.md").write_text(NOTICE + table(packages), "utf-8")


def _copyright_files(library: Path) -> list[Path]:
    """As Debian and its derivatives keep them."""
    owner = ""
    if shutil.which("dpkg-query"):
        found = subprocess.run(["dpkg-query", "-S", f"*/{library.resolve().name}"], capture_output=True, text=True)
        owner = found.stdout.partition(":")[0]
    files = list(Path("/usr/share/doc", owner).glob("copyright")) if owner else []
    if not files:
        print(f"Found no licence text for {library}. Add it before you pass the bundle on.", file=sys.stderr)
    return files


if __name__ == "__main__":
    print(table(dependencies()), end="")
