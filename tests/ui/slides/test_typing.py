from dataclasses import replace

import pytest
from PySide6.QtGui import QTextCursor, QTextDocument

from nvexplorer.document.files.systems import load_system
from nvexplorer.document.slides import BigFigure, Live, Part, Slide, paragraphs_of
from nvexplorer.ui.kit.drafts import with_drafts
from nvexplorer.ui.slides import notation
from tests.ui.slides.editing import Editing

MACHINE = load_system("hgx-a100-4")


def editing_of(open_window, *slides):
    return Editing(open_window(replace(MACHINE, slides=slides), (1366, 740)))


def test_a_title_and_bullets_are_typed_on_an_empty_slide(open_window):
    editing = editing_of(open_window, Slide())
    title, body = (next(s.box for s in editing.view.empty_slots if s.part is part) for part in (Part.TITLE, None))
    editing.click(title.centre).type("Why\n").click(body.centre).type("One\n\tDetail\n\nA ")
    editing.press("Ctrl+B").type("big").press("Ctrl+B").type(" step\n\nPlain").press("Esc")
    assert editing.slide.title == "Why"
    assert editing.slide.element("text").content == "- One\n  - Detail\n- A *big* step\nPlain"
    editing.press("Ctrl+Z", "Ctrl+Z")
    assert editing.slide == Slide()


def test_figures_are_offered_with_their_values_and_taken_by_enter(open_window):
    editing = editing_of(open_window, Slide.of(Live(MACHINE), BigFigure("1", "old")))
    offers = editing.click("figure").press("Ctrl+A").type("{gpu").editor.typist.offers
    assert offers.isVisible()
    assert (offers.currentItem().text(0), offers.currentItem().text(1)) == ("gpus", "4")
    editing.type("\n\nGPUs\n")
    assert editing.slide.element("figure").content == BigFigure("{gpus}", "GPUs")
    assert editing.shown("figure").text == "4\nGPUs"


def test_typed_words_are_recoverable_and_stay_with_their_slide(open_window):
    editing = editing_of(open_window, Slide.of(title="One"), Slide.of(title="Two"))
    window = editing.click("title").press("End").type(" more").window
    assert with_drafts(window, editing.workspace.document).slides[0].title == "One more"
    window.talk.panel.slides.setCurrentRow(1)
    editing.settle().push("Speaker notes").type("Second")
    window.commands.run("move_slide_earlier")
    assert [(each.title, each.notes) for each in editing.workspace.document.slides] == [
        ("Two", "Second"),
        ("One more", ""),
    ]


def test_refused_words_stay_on_the_slide_to_be_mended(open_window):
    editing = editing_of(open_window, Slide.of("Short"))
    typist = editing.click("text").editor.typist
    typist.insertPlainText("long " * 500)
    editing.view.setFocus()
    assert (typist.isVisible(), len(typist.text) > 2_000, editing.slide) == (True, True, Slide.of("Short"))


def test_an_automatic_part_is_left_by_a_look_and_can_be_reworded_removed_and_brought_back(open_window):
    editing = editing_of(open_window, Slide.of(Live(MACHINE)))
    automatic = editing.shown("title").text
    assert editing.click("title").press("Esc").workspace.history.undo_label is None
    assert editing.type("X\n").shown("title").text == "X"  # and not the canvas's key
    assert editing.press("Delete").shown("title") is None
    assert editing.push("Title").shown("title").text == automatic


@pytest.mark.parametrize("text", ["- A *b c* d\n  - *{time}*\nE", r"2*3 and \*stars\*", "- *日本語* 😀 *x*", r"*a\*b*"])
def test_text_comes_back_as_it_was_written(text):
    notation.insert(QTextCursor(document := QTextDocument()), paragraphs_of(text))
    assert paragraphs_of(notation.notation(document)) == paragraphs_of(text)
