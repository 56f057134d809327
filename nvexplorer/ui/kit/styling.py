"""Applies a theme to the application."""

from string import Template

from PySide6.QtGui import QColor, QPalette
from PySide6.QtWidgets import QApplication

from nvexplorer.drawing.graphics.theme import Theme, mix
from nvexplorer.painting.fonts import font
from nvexplorer.support.bundled import RESOURCES

TEXT_PX = 13


def prepare_for_window() -> None:
    """Call this before a window is made, and `apply_theme` once it is built.

    Under a style sheet Qt restyles a widget each time one of its ancestors gets a parent, which doubles the time.
    So the sheet is taken off, unless an open window needs it.
    """
    application = _application()
    if not application.styleSheet() or not any(widget.isVisible() for widget in application.topLevelWidgets()):
        application.setStyleSheet("")
        application.setStyle("Fusion")
        application.setFont(font(400, TEXT_PX))


def apply_theme(theme: Theme) -> None:
    application = _application()
    names = ("background", "panel", "raised", "edge", "text", "dim", "accent", "warning", "fault")
    colours = {name: getattr(theme, name) for name in names} | {
        "faint": mix(theme.edge, theme.dim, 0.45),
        "line": mix(theme.panel, theme.edge, 0.6),
        "hover": mix(theme.panel, theme.raised, 0.6),
        "selection": mix(theme.raised, theme.load[1], 0.16),
        "warning_edge": mix(theme.background, theme.warning, 0.7),
    }
    sheet = Template((RESOURCES / "window.qss").read_text("utf-8"))
    styled = sheet.safe_substitute(colours, icons=(RESOURCES / "icons").as_posix())
    if styled == application.styleSheet():
        return
    palette, roles = QPalette(QColor(theme.raised), QColor(theme.panel)), QPalette.ColorRole
    for colour, coloured_roles in (
        (theme.text, (roles.WindowText, roles.Text, roles.ButtonText, roles.HighlightedText)),
        (theme.dim, (roles.PlaceholderText,)),
        (theme.background, (roles.Base,)),
        (colours["selection"], (roles.Highlight,)),
    ):
        for role in coloured_roles:
            palette.setColor(role, QColor(colour))
    application.setPalette(palette)
    application.setStyleSheet(styled)


def _application() -> QApplication:
    application = QApplication.instance()
    assert isinstance(application, QApplication)
    return application
