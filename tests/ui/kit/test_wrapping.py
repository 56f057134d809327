import pytest
from PySide6.QtGui import QFontMetrics, QTextDocument

from nvexplorer.ui.kit.widgets import label


@pytest.mark.parametrize("text", ["0123456789abcdef" * 5, "一二三四五" * 16])
def test_a_label_wraps_text_without_spaces(qtbot, text):
    qtbot.addWidget(widget := label("short", wraps=True))
    line_px = widget.heightForWidth(100)
    widget.setText(text)
    least_lines = QFontMetrics(widget.font()).horizontalAdvance(text) // 100
    assert widget.heightForWidth(100) >= least_lines * line_px > line_px


def test_a_rate_is_never_split_between_lines(qtbot):
    qtbot.addWidget(widget := label("It gets 450 GB/s here", wraps=True))
    for width in range(70, 130, 3):
        widget.resize(width, 100)
        widget.grab()
        block = widget.findChild(QTextDocument).firstBlock()
        lines = [block.layout().lineAt(index) for index in range(block.layout().lineCount())]
        texts = [block.text()[line.textStart() : line.textStart() + line.textLength()] for line in lines]
        assert len(texts) > 1
        assert any("450" in text and text.split("GB/")[-1].strip("\N{WORD JOINER}")[:1] == "s" for text in texts)
