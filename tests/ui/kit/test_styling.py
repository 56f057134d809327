from PySide6.QtGui import QFont
from PySide6.QtWidgets import QApplication, QWidget

from nvexplorer.painting.fonts import FAMILY


def test_the_first_window_is_set_in_inter_throughout(open_window):
    QApplication.setStyleSheet(QApplication.instance(), "")
    QApplication.setFont(QFont("serif"))  # as the desktop's font would be
    window = open_window("gh200")
    assert {widget.font().family() for widget in window.findChildren(QWidget) if widget.isVisible()} == {FAMILY}
