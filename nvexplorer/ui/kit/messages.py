"""Plain dialogs: a message, a question, and where to save."""

from pathlib import Path

from PySide6.QtCore import QStandardPaths, Qt
from PySide6.QtWidgets import QFileDialog, QMessageBox, QWidget


def message_box(parent: QWidget | None, text: str, more: str = "") -> QMessageBox:
    box = QMessageBox(parent)
    box.setWindowTitle("nvexplorer")
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setText(f"{text}\n\n{more}".strip())
    return box


def tell(parent: QWidget | None, text: str, more: str = "", details: str = "") -> None:
    box = message_box(parent, text, more)
    box.setDetailedText(details)
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    box.open()


def ask(parent: QWidget, text: str, more: str, yes: str, no: str, cancel: str = "Cancel") -> bool | None:
    """None for `cancel`. Escape means `cancel`, or `yes` if `cancel` is empty and so has no button."""
    box, roles = message_box(parent, text, more), QMessageBox.ButtonRole
    agreed, declined = box.addButton(yes, roles.AcceptRole), box.addButton(no, roles.DestructiveRole)
    box.setEscapeButton(box.addButton(cancel, roles.RejectRole) if cancel else agreed)
    box.setDefaultButton(agreed)
    box.exec()
    answer = True if box.clickedButton() is agreed else False if box.clickedButton() is declined else None
    box.deleteLater()
    return answer


def documents_folder() -> Path:
    """Where a first file goes. A program started from a launcher works in a folder that its user does not know."""
    folder = Path(QStandardPaths.writableLocation(QStandardPaths.StandardLocation.DocumentsLocation))
    return folder if folder.is_absolute() and folder.is_dir() else Path.home()


def ask_where(parent: QWidget, title: str, suggested: Path, filters: str) -> Path | None:
    """Where to save. A name typed without a suffix gets that of `suggested`."""
    dialog = QFileDialog(parent, title, str(suggested), filters)
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setDefaultSuffix(suggested.suffix)
    chosen = Path(dialog.selectedFiles()[0]) if dialog.exec() else None
    dialog.deleteLater()
    return chosen
