"""Builds the desktop bundle for this platform, checks its licences, tests it, and packs it into one file in dist/.

python3 packaging/bootstrap.py bundle
"""

import os
import platform
import shutil
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import gpl
import licences

ROOT = Path(__file__).resolve().parent.parent
DIST = ROOT / "dist"


def main() -> int:
    if sys.argv[1:]:
        sys.exit("The bundle's build takes no arguments.")
    if sys.platform == "linux" and not shutil.which("objdump"):
        sys.exit("PyInstaller needs objdump. Install the package binutils, and try again.")
    spec = ROOT / "packaging" / "nvexplorer.spec"
    build = [sys.executable, "-m", "PyInstaller", "--noconfirm", "--clean", "--log-level", "WARN", str(spec)]
    print("Building the bundle. It takes a few minutes.", flush=True)
    if subprocess.call(build, cwd=ROOT):
        return 1
    folder = DIST / ("nvexplorer.app" if sys.platform == "darwin" else "nvexplorer")
    terms = {package.name: licences.licence_of(package) for package in licences.dependencies(licences.LEFT_OUT)}
    if found := [*gpl.in_packages(terms), *gpl.in_files(folder)]:
        sys.exit("\n".join([*found, "The bundle must carry no GPL library. Leave these out in nvexplorer.spec."]))
    program = folder / ("Contents/MacOS/nvexplorer" if sys.platform == "darwin" else "nvexplorer")
    if subprocess.call([program, "--self-test"], env=os.environ | {"QT_QPA_PLATFORM": "offscreen"}):
        return 1
    name = f"nvexplorer-{version('nvexplorer')}-{platform.system()}-{platform.machine()}".lower()
    # A tar file keeps the links and permissions that Linux and macOS need.
    archive = shutil.make_archive(str(DIST / name), "zip" if sys.platform == "win32" else "gztar", DIST, folder.name)
    print(f"Built {folder}\nPacked {archive}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
