"""Writes a web page: the player, what it plays, its fonts and the document, in one file that loads nothing."""

import base64
import hashlib
import zlib
from collections.abc import Sequence
from html import escape
from pathlib import Path
from string import Template

import msgspec

from nvexplorer.document.files.writing import dump_document
from nvexplorer.drawing.graphics.theme import Theme
from nvexplorer.export.html.fonts import fonts_for
from nvexplorer.export.html.privacy import carried_document, without_prices
from nvexplorer.export.html.store import Store
from nvexplorer.export.html.views import RecordedView, views_of
from nvexplorer.export.options import ExportOptions
from nvexplorer.export.subjects import Subject
from nvexplorer.export.svg.writer import font_list, xml_safe
from nvexplorer.importers.readers.pictures import HTML_OPENING, PAGE_MARK
from nvexplorer.painting.fonts import style_for
from nvexplorer.support.bundled import RESOURCES
from nvexplorer.support.progress import report

_PLAYER = RESOURCES / "player"
_SCRIPTS = "store layers sheet camera pointing clock change stage route controls keys main"
_COLOURS = ("background", "panel", "raised", "edge", "text", "dim", "accent")


def write_page(subjects: Sequence[Subject], path: Path, options: ExportOptions) -> None:
    store, subjects = Store(), without_prices(subjects)
    views = views_of(subjects, options, store)
    report("Compressing", 1.0)
    title = next((view for view in views if view.is_first), views[0]).title or "Talk"
    theme = style_for(options.theme).theme  # with the font that stands in for one that is not installed
    script = "\n".join(_read(f"{name}.js") for name in _SCRIPTS.split())
    style, template = _colours(theme) + _read("player.css"), _read("page.html")
    words = msgspec.json.encode(views).decode()
    fonts = fonts_for(theme, [*store.pieces, words, template, script])
    recording = {"views": views, "pieces": list(store.pieces), "parts": store.parts, "fonts": fonts}
    document = carried_document(subjects, options) if options.embed else None
    page = Template(template).substitute(
        mark=PAGE_MARK.decode(),
        policy=f"default-src 'none'; script-src {_hash(script)}; style-src {_hash(style)}; img-src data:; "
        "base-uri 'none'; form-action 'none'",
        title=_text(title),
        background=theme.background,
        style=style,
        outline=_outline(views),
        document=f"{HTML_OPENING.decode()}{_packed(dump_document(document))}</script>" if document else "",
        recording=_packed(msgspec.json.encode(recording)),
        script=script,
    )
    path.write_bytes(page.encode())


def _colours(theme: Theme) -> str:
    colours = "".join(f"--{name}: {getattr(theme, name)}; " for name in _COLOURS)
    tone = "dark" if theme.is_dark else "light"
    return f":root {{ {colours}--fonts: {font_list(theme.font)}; color-scheme: {tone}; }}\n"


def _outline(views: Sequence[RecordedView]) -> str:
    """For readers and search engines that run no scripts."""
    return "".join(f"<h2>{_text(title)}</h2>" for title in dict.fromkeys(view.title for view in views) if title)


def _read(name: str) -> str:
    return (_PLAYER / name).read_text("utf-8")


def _text(text: str) -> str:
    return escape(xml_safe(text))


def _packed(data: bytes) -> str:
    """Base 64 holds no character that could end an element, whatever the user has typed."""
    return base64.b64encode(zlib.compress(data, 9)).decode()


def _hash(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"
