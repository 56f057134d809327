"""Slides with builds, as pages and files."""

import pytest
from pypdf import PdfReader

from nvexplorer.cli import main
from nvexplorer.document.edits.builds import build_bullets
from nvexplorer.document.files.storage import save_document
from nvexplorer.document.model import Document
from nvexplorer.document.slides import Slide


@pytest.fixture
def render(tmp_path):
    slides = Slide.of(title="First"), Slide.of(title="Second"), build_bullets(Slide.of("- Apples\n- Pears"), "text")
    save_document(Document(slides=slides), talk := tmp_path / "talk.nvx")

    def render(name, *flags):
        assert main(["render", str(talk), "-o", str(tmp_path / name), *flags]) == 0
        return sorted(path for path in tmp_path.iterdir() if path != talk)

    return render


@pytest.mark.parametrize(("flags", "fruit"), [((), [0, 0, 0, 1, 2]), (("--builds", "last"), [0, 0, 2])])
def test_a_pdf_has_a_page_for_each_click(render, flags, fruit):
    texts = [page.extract_text() for page in PdfReader(render("out.pdf", *flags)[0]).pages]
    assert [("Apples" in text) + ("Pears" in text) for text in texts] == fruit


@pytest.mark.parametrize(
    ("flags", "names"),
    [
        (("--slide", "2-3"), ["out-02", "out-03"]),
        (("--slide", "3"), ["out"]),
        (("--slide", "2-3", "--builds", "each"), ["out-02", "out-03-0", "out-03-1", "out-03-2"]),
    ],
)
def test_files_are_numbered_after_their_slides(render, flags, names):
    paths = render("out.svg", *flags)
    assert [path.stem for path in paths] == names
    assert "Pears" in paths[-1].read_text()
