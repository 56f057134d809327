"""The frames between two pages."""

from itertools import combinations

import numpy as np
import pytest
from PySide6.QtGui import QImage, QPainter

from nvexplorer.document.files.systems import load_system
from nvexplorer.document.look import Look, Show
from nvexplorer.document.model import View
from nvexplorer.document.slides import Live, Slide, snapshot
from nvexplorer.drawing.graphics.shapes import Text, flattened
from nvexplorer.drawing.slides.compose import TalkOutline, page_of
from nvexplorer.drawing.transitions.pages import PageChange
from nvexplorer.painting.fonts import style_for
from nvexplorer.painting.renderer import RasterPage
from nvexplorer.painting.transition import Transition

MACHINES = {name: snapshot(load_system(name)) for name in ("dgx1-p100", "dgx1-v100", "dgx-a100", "dgx-h100", "gh200")}
SHARES = np.linspace(0, 1, 21).tolist()


def page(system, *more, **look):
    slide = Slide.of(Live(MACHINES[system], Look(**look)), *more, eyebrow="The same")
    return page_of(slide, TalkOutline(), style_for("dark"))


def words_at(change, share):
    """Each legible text, with the core of its box and its opacity."""
    return [
        (text.text, layer.shift.box(text.box.grown(-1, -0.15 * text.size)), layer.opacity)
        for layer in change.layers(share)
        for text in flattened(layer.shapes)
        if isinstance(text, Text) and layer.opacity > 0.1
    ]


CHANGES = {
    "a board to the next": lambda: (page("dgx-a100"), page("dgx-h100")),
    "a mesh to a board": lambda: (page("dgx1-v100"), page("dgx-a100")),
    "the same places": lambda: (page("dgx1-p100"), page("dgx1-v100")),
    "unrelated": lambda: (page("gh200"), page("dgx-h100")),
    "room for words": lambda: (page("dgx-h100"), page("dgx-h100", "- A line\n- And a longer one after it")),
    "load to data": lambda: (page("dgx-h100"), page("dgx-h100", show=Show.DATA)),
}


@pytest.mark.parametrize("name", CHANGES)
def test_no_words_overprint_and_those_of_both_pages_never_fade(name):
    old, new = CHANGES[name]()
    change = PageChange(old, 0.0, new, 0.0)
    for share in SHARES:
        words = words_at(change, share)
        assert [opacity for text, _, opacity in words if text == "The same"] == [1.0]
        clashes = [(a[0], b[0]) for a, b in combinations(words, 2) if a[0] != b[0] and a[1].overlaps(b[1])]
        assert not clashes, share
    titles = {text: opacity for text, _, opacity in words_at(change, 0.25 / change.duration_s)}
    assert titles[new.title] > 0.8


@pytest.mark.parametrize("name", ["a board to the next", "load to data"])
def test_wires_stay_in_sight_and_on_their_devices(name):
    old, new = CHANGES[name]()
    glide = PageChange(old, 0.0, new, 0.0).moves[0].motion
    for share in SHARES:
        boxes, wires = glide.boxes(share), glide.wires(share)[-32:]  # 8 GPUs on the 4 switches that both have
        assert len(wires) == 32
        assert min(wire.opacity for wire in wires) > 0.5
        for wire in wires:
            assert any(boxes[f"gpu{n}"].grown(4).holds(*end) for n in range(8) for end in wire.points[[0, -1]])
        assert not any(a.overlaps(b) for a, b in combinations(boxes.values(), 2))


def test_unrelated_machines_are_never_seen_together():
    old, new = CHANGES["unrelated"]()
    change = PageChange(old, 0.0, new, 0.0)
    assert [sum(bool(layer.background) for layer in change.layers(share)) for share in (0.1, 0.3, 0.5)] == [1, 1, 1]


def test_devices_settle_into_a_body_without_their_flat_wires():
    change = PageChange(page("dgx-h100"), 0.0, page("dgx-h100", view=View.PHYSICAL), 0.0)
    assert [any(layer.is_wiring for layer in change.layers(share)) for share in (0.2, 0.5)] == [True, False]


def pixels(paint):
    image = QImage(480, 270, QImage.Format.Format_RGB32)
    with QPainter(image) as painter:
        painter.scale(0.25, 0.25)
        paint(painter)
    return np.array(image.constBits()).astype(int)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ({}, {"view": View.BLOCK}),
        ({"zoomed_to": ("gpu2",)}, {}),
        ({"hidden_parts": ("nvswitch0",)}, {}),
        ({"view": View.PHYSICAL, "zoomed_to": ("gpu2",)}, {"view": View.PHYSICAL}),
        ({"view": View.PHYSICAL}, {"view": View.PHYSICAL, "turn": (20.0, 5.0)}),
    ],
)
def test_a_transition_starts_as_the_old_page_and_ends_as_the_new(first, second):
    old, new = (RasterPage.of(page("dgx-h100", **look), 0.25, 0.0) for look in (first, second))
    transition = Transition(old, 0.0, new, 0.0)
    start, middle, end = (pixels(lambda painter, at=at: transition.paint(painter, at)) for at in (0.0, 0.5, 1.0))
    assert np.abs(start - pixels(lambda painter: old.paint(painter, 0.0))).max() < 24
    assert np.abs(end - pixels(lambda painter: new.paint(painter, 0.0))).max() < 24
    assert min(np.abs(middle - start).max(), np.abs(middle - end).max()) > 24
