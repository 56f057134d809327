"""Callouts, and pinned notes and arrows, with real mouse and key events."""

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from nvexplorer.document.model import AnnotationKind, Pin
from tests.ui.driving import box_of, click, drag, point, press, settle


def notes(window):
    return window.context.workspace.document.annotations


def type_text(window, text):
    QTest.keyClicks(window.canvas.renamer, text)
    QTest.keyClick(window.canvas.renamer, Qt.Key.Key_Return)
    settle(window)


def test_a_callout_is_typed_dragged_carried_along_deleted_and_brought_back(open_window):
    window = open_window()
    click(window, "gpu0")
    press(window, "Q")
    type_text(window, "One of {gpus}")
    (note,) = notes(window)
    assert (note.pin, window.canvas.diagram.overlay.said) == (Pin(("gpu0",)), {note.id: "One of 8"})
    drag(window, note.id, (400, 40), Qt.KeyboardModifier.AltModifier)
    assert box_of(window, note.id).centre == pytest.approx((400, 40), abs=1)
    start = box_of(window, "gpu0").centre
    drag(window, "gpu0", np.add(start, (30, 20)), Qt.KeyboardModifier.AltModifier)
    assert box_of(window, note.id).centre == pytest.approx((430, 60), abs=1.5)
    press(window, "Del")
    assert notes(window) == ()
    press(window, "Ctrl+Z")
    assert box_of(window, note.id).centre == pytest.approx((430, 60), abs=1.5)


def test_the_hover_card_is_pinned(open_window, qtbot):
    window = open_window()
    QTest.mouseMove(window.canvas, point(window, "gpu2"))
    qtbot.waitUntil(window.canvas.hover.tip.isVisible)
    heading = window.canvas.hover.tip.text().splitlines()[0]
    press(window, "Shift+Q")
    (note,) = notes(window)
    assert note.pin == Pin(("gpu2",))
    assert window.canvas.diagram.pinned[note.id].words.lines[0][0].replace("\xa0", " ") == heading


def test_a_note_becomes_a_callout_by_its_leader_and_a_note_again(open_window):
    window = open_window()
    window.canvas.set_mode(AnnotationKind.NOTE)
    drag(window, (40, 10), (260, 60))
    type_text(window, "Look")
    drag(window, (150, 86), "gpu1")
    (note,) = notes(window)
    assert (note.kind, note.pin, note.text) == (AnnotationKind.CALLOUT, Pin(("gpu1",)), "Look")
    drag(window, window.canvas.diagram.pinned[note.id].leader[1], (600, 8))
    assert [(each.kind, each.pin, each.text) for each in notes(window)] == [(AnnotationKind.NOTE, None, "Look")]


def test_an_arrow_that_ends_on_a_device_follows_it(open_window):
    window = open_window()
    window.canvas.set_mode(AnnotationKind.ARROW)
    drag(window, (300, 10), "gpu1")
    (arrow,) = notes(window)
    assert (arrow.pin, arrow.tail) == (Pin(("gpu1",)), None)
    before = window.canvas.diagram.pinned[arrow.id].leader
    assert before[0] == pytest.approx((300, 10), abs=2)
    drag(window, "gpu1", np.add(box_of(window, "gpu1").centre, (25, 15)), Qt.KeyboardModifier.AltModifier)
    assert window.canvas.diagram.pinned[arrow.id].leader - before == pytest.approx(np.array([(25, 15)] * 2), abs=1.5)
