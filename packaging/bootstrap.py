"""Installs nvexplorer into `.venv` and runs it. Needs only Python 3.11 or later, and is safe to repeat.

python3 packaging/bootstrap.py              open the window
python3 packaging/bootstrap.py test [...]   run the tests with no display; the rest goes to pytest
python3 packaging/bootstrap.py bundle       build the stand-alone desktop bundle in dist/, and test it
python3 packaging/bootstrap.py ARGUMENTS    run `nvexplorer ARGUMENTS`
"""

import hashlib
import importlib.util
import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

if sys.version_info < (3, 11):  # noqa: UP036 - an older Python must get this sentence, not a traceback
    sys.exit("nvexplorer needs Python 3.11 or later; this is " + sys.version.split()[0] + ".")

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT))

from nvexplorer.support import system_libraries  # noqa: E402
from nvexplorer.support.errors import InputError  # noqa: E402

ENVIRONMENT = ROOT / ".venv"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")
BROWSERS = ("chromium", "chromium-browser", "google-chrome")
IN_PARALLEL = ["--numprocesses=auto", "--maxprocesses=4", "--dist=worksteal"]


def main(arguments: list[str]) -> int:
    extra = arguments[0] if arguments[:1] in (["test"], ["bundle"]) else ""
    try:
        install_system_libraries()
        if extra:
            system_libraries.require_qt(window=False)
        install(extra)
        if extra == "test":
            return run_tests(arguments[1:])
        if extra == "bundle":
            return hand_over([str(PYTHON), str(ROOT / "packaging" / "bundle.py"), *arguments[1:]])
        return hand_over([str(PYTHON), "-P", "-m", "nvexplorer", *arguments])
    except (InputError, OSError) as error:
        say(str(error))
        return 2
    except KeyboardInterrupt:
        return 130


def install_system_libraries() -> None:
    """Only root can. Anyone else is given the line to run by whichever command turns out to need Qt."""
    if sys.platform != "linux" or not system_libraries.is_root():
        return
    wayland = system_libraries.WAYLAND if "WAYLAND_DISPLAY" in os.environ else {}
    absent = system_libraries.missing(system_libraries.OFFSCREEN | system_libraries.X11 | wayland)
    if absent and (command := system_libraries.install_command(absent)):
        say("Installing the system libraries that Qt needs.")
        install_packages(command)


def install_packages(command: list[str]) -> bool:
    os.environ.setdefault("DEBIAN_FRONTEND", "noninteractive")
    if command[0] == "apt-get":
        succeeds(["apt-get", "update", "-qq"])
    return succeeds(command)


def install(extra: str) -> None:
    """Install the checkout, unless the same requirements were installed from the same place before."""
    wanted = hashlib.sha256(os.fsencode(ROOT) + (ROOT / "pyproject.toml").read_bytes()).hexdigest()
    stamp = ENVIRONMENT / f"nvexplorer-{extra or 'run'}.sha256"
    if PYTHON.exists() and stamp.exists() and stamp.read_text() == wanted:
        return
    if not PYTHON.exists() or subprocess.run([PYTHON, "-m", "pip", "--version"], capture_output=True).returncode:
        make_environment()
    say(f"Installing nvexplorer into {ENVIRONMENT}. The first time takes a minute or so.")
    requirement = f".[{extra}]" if extra else "."
    if not succeeds([str(PYTHON), "-m", "pip", "install", "--quiet", "--disable-pip-version-check", "-e", requirement]):
        raise InputError("pip could not install nvexplorer; its reason is above. Mend that, and run this again.")
    stamp.write_text(wanted)


def make_environment() -> None:
    if importlib.util.find_spec("ensurepip") is None:  # Debian and Ubuntu ship it apart from Python
        command = ["apt-get", "install", "-y", f"python3.{sys.version_info.minor}-venv"]
        if "debian" not in system_libraries.distribution():
            raise InputError("This Python has no ensurepip module, so it cannot make an environment. Use another.")
        if not (system_libraries.is_root() and install_packages(command)):
            raise InputError(f"Python cannot make an environment yet. Run:\n  {system_libraries.shell_line(command)}")
    try:
        venv.create(ENVIRONMENT, clear=not PYTHON.exists(), symlinks=sys.platform != "win32", with_pip=True)
    except subprocess.CalledProcessError as error:
        raise InputError(f"Cannot put pip into {ENVIRONMENT}: {os.fsdecode(error.output).strip()}") from None


def run_tests(arguments: list[str]) -> int:
    for name in ("DISPLAY", "WAYLAND_DISPLAY"):
        os.environ.pop(name, None)
    os.environ["QT_QPA_PLATFORM"] = "offscreen"
    os.chdir(ROOT)
    if not any(map(shutil.which, BROWSERS)):
        say("No Chromium is on the PATH, so the tests that drive an exported web page will be skipped.")
    return hand_over([str(PYTHON), "-m", "pytest", *(arguments or IN_PARALLEL)])


def hand_over(command: list[str]) -> int:
    """Become `command`, so that signals reach it. Windows cannot do that, and waits for it instead."""
    if sys.platform != "win32":
        os.execv(command[0], command)
    return subprocess.call(command)


def succeeds(command: list[str]) -> bool:
    """Standard input and output belong to nvexplorer, which may be in a pipe."""
    return subprocess.call(command, cwd=ROOT, stdin=subprocess.DEVNULL, stdout=sys.stderr) == 0


def say(message: str) -> None:
    print(f"bootstrap: {message}", file=sys.stderr, flush=True)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
