"""PyInstaller's recipe for Linux, macOS and Windows. `python3 packaging/bootstrap.py bundle` runs it."""

import sys
from importlib.metadata import distribution, packages_distributions
from pathlib import Path

from PyInstaller.utils.hooks import collect_data_files, copy_metadata

HERE, WORK = Path(SPECPATH), Path(workpath)
ROOT = HERE.parent
sys.path.insert(0, str(HERE))

import icons
import licences

PROJECT, PACKAGES = distribution("nvexplorer"), licences.dependencies(without=licences.LEFT_OUT)
# A Linux desktop's own graphics, font and theme libraries must be used. These few are often missing, or differ.
CARRIED_LIBRARIES = [
    *(f"libxcb-{name}.so*" for name in ("cursor", "icccm", "image", "keysyms", "render-util", "util")),
    *(f"lib{name}.so*" for name in ("bz2", "expat", "ffi", "lzma")),
]

# Commands and chart tabs are imported by name, so every module is listed.
modules = [".".join(path.relative_to(ROOT).with_suffix("").parts) for path in (ROOT / "nvexplorer").rglob("[!_]*.py")]
# Libraries import whatever optional helpers they find. Only what is declared, and so listed with its licence, goes in.
declared = {package.name for package in [PROJECT, *PACKAGES]}
strangers = [name for name, owners in packages_distributions().items() if name.isidentifier() and not declared & {*owners}]

icons.write_icons(WORK / "icons")

analysis = Analysis(
    [str(HERE / "launch.py")],
    pathex=[str(ROOT)],
    hiddenimports=[*modules, "fontpkg_inter", "PySide6.QtSvg"],
    datas=[
        *((str(ROOT / name), f"nvexplorer/{name}") for name in ("resources", "topologies")),
        *copy_metadata("nvexplorer"),  # for --version
        *collect_data_files("fontpkg_inter"),
    ],
    excludes=[*strangers, "tkinter", "readline", "curses", "ssl", "_ssl", "_hashlib", "_uuid", "sqlite3"],
    module_collection_mode={"pptx": "pyz+py"},  # it finds its templates through its own source folders
)
analysis.datas = [entry for entry in analysis.datas if Path(entry[0]).name != "direct_url.json"]  # the builder's folder
carried = []
if sys.platform == "linux":
    analysis.exclude_system_libraries(CARRIED_LIBRARIES)
    carried = [Path(source) for name, source, _ in analysis.binaries if any(map(Path(name).match, CARRIED_LIBRARIES))]
licences.gather(WORK / "licences", [*PACKAGES, distribution("pyinstaller")], carried)

code = PYZ(analysis.pure)
icon = {"win32": str(WORK / "icons/nvexplorer.ico"), "darwin": str(WORK / "icons/nvexplorer.icns")}.get(sys.platform)
# A Windows program either has a console or cannot print, so there are two, as with python and pythonw.
consoles = {"nvexplorer": True, "nvexplorerw": False} if sys.platform == "win32" else {"nvexplorer": not icon}
programs = [
    EXE(code, analysis.scripts, exclude_binaries=True, name=name, console=console, icon=icon)
    for name, console in consoles.items()
]
extras = [*Tree(str(WORK / "licences"), "licences"), ("nvexplorer.png", str(WORK / "icons/nvexplorer.png"), "DATA")]
folder = COLLECT(*programs, analysis.binaries, analysis.datas, extras, name="nvexplorer")

if sys.platform == "darwin":
    DOCUMENT = "org.nvexplorer.document"
    BUNDLE(
        folder,
        name="nvexplorer.app",
        icon=icon,
        bundle_identifier="org.nvexplorer.nvexplorer",
        version=PROJECT.version,
        info_plist={
            "NSHighResolutionCapable": True,
            "CFBundleDocumentTypes": [
                {
                    "CFBundleTypeName": "nvexplorer document",
                    "CFBundleTypeRole": "Editor",
                    "CFBundleTypeIconFile": "nvexplorer.icns",
                    "LSHandlerRank": "Owner",
                    "LSItemContentTypes": [DOCUMENT],
                }
            ],
            "UTExportedTypeDeclarations": [
                {
                    "UTTypeIdentifier": DOCUMENT,
                    "UTTypeDescription": "nvexplorer document",
                    "UTTypeConformsTo": ["public.json"],
                    "UTTypeTagSpecification": {"public.filename-extension": ["nvx"]},
                }
            ],
        },
    )
