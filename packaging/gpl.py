"""Finds what would put a bundle under the GPL. The build fails if there is any.

GCC's runtime libraries, which numpy brings, and PyInstaller's boot loader exempt the programs that use them.
"""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path

# Qt has modules under the GPL alone, and adds more, so those that are known to be under the LGPL are listed instead.
LGPL_QT = re.compile(
    r"Core|DBus|EglF[Ss]\w+|Gui|Network|OpenGL(Widgets)?|PrintSupport|Svg(Widgets)?|Test|Widgets|Xml|"
    r"WaylandClient|WaylandEglClientHwIntegration|WlShellIntegration|XcbQpa"
)
_QT_MODULE = re.compile(r"(?:lib)?Qt6?([A-Z]\w+)\.(?:so|dll|abi3|pyd|framework)")
_GPL_NAME = re.compile(
    r"(lib)?_?(x26[45]|xvid|postproc|vidstab|readline|history|gdbm|fftw|gsl|imagequant|jbig|lzo|poppler|mysqlclient|"
    r"qtvirtualkeyboard|qlottie|qt-wayland-compositor)",
    re.IGNORECASE,
)
_GPL_INSIDE = {b"x264 - core": "x264", b"x265 (build": "x265", b"--enable-gpl": "a GPL build of FFmpeg"}
_IS_BINARY = re.compile(r".*\.(so(\.\d+)*|dll|dylib|pyd|exe|framework)")
_GPL_TERMS = re.compile(r"\bA?GPL|GNU (Affero )?General Public", re.IGNORECASE)


def in_files(folder: Path) -> Iterator[str]:
    for path in sorted(folder.rglob("*")):
        if not _IS_BINARY.fullmatch(path.name) or path.is_symlink():
            continue
        name, module = path.relative_to(folder), _QT_MODULE.match(path.name)
        if _GPL_NAME.match(path.name):
            yield f"{name} is under the GPL."
        elif module and not LGPL_QT.fullmatch(module[1]):
            yield f"{name} is a module of Qt that is not known to be under the LGPL."
        elif path.is_file():
            data = path.read_bytes()
            yield from (f"{name} holds {what}." for mark, what in _GPL_INSIDE.items() if mark in data)


def in_packages(licences: Mapping[str, str]) -> Iterator[str]:
    """`licences` are by package. One that offers a choice passes if any choice is not the GPL."""
    for name, licence in licences.items():
        choices = re.split(r" OR | or (?!later)", licence)
        if all(_GPL_TERMS.search(choice) and "exception" not in choice.lower() for choice in choices):
            yield f"The package {name} is under the {licence}."
