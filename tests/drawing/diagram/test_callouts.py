"""Callouts: where they lie, what they say, and what they follow."""

import numpy as np
import pytest

from nvexplorer.document import edits
from nvexplorer.document.files.reading import parse_document
from nvexplorer.document.files.systems import load_system
from nvexplorer.document.files.writing import dump_document
from nvexplorer.document.look import Detail, Look, Show
from nvexplorer.document.model import AnnotationKind, Pin, View
from nvexplorer.drawing.graphics.geometry import sample
from nvexplorer.drawing.graphics.shapes import Text, flattened
from nvexplorer.drawing.page.page import SLIDE
from nvexplorer.drawing.page.picture import make_picture
from nvexplorer.drawing.page.poster import poster
from nvexplorer.engine.simulate import simulate
from nvexplorer.hardware.cluster import ClusterSettings
from nvexplorer.painting.fonts import style_for
from nvexplorer.support.errors import InputError

GPU, LINK = Pin(("gpu3",)), Pin(("gpu0",), ("gpu3",))


def called_out(system, *pins, text="Mind this"):
    document = load_system(system)
    for pin in pins:
        document, _ = edits.add_callout(document, pin, text)
    return document


def diagrams(document, **look):
    picture = make_picture(Look(**look), document, simulate(document.topology, document.traffic))
    page = poster(picture, style_for("dark"), SLIDE, None)
    return [panel.diagram(page.style, page.time_s) for panel in page.panels]


def texts(diagram):
    return [shape for shape in flattened([diagram.annotation_shapes]) if isinstance(shape, Text)]


def said(diagram):
    return " ".join(shape.text for shape in texts(diagram))


@pytest.mark.parametrize(
    "look",
    [
        *({"view": view} for view in View),
        {"show": Show.DATA},
        {"view": View.LOGICAL, "show": Show.DATA},
        {"detail": Detail.SIMPLE},
    ],
    ids=lambda look: " ".join(look.values()),
)
def test_callouts_touch_their_things_and_hide_nothing_in_any_view(look):
    (diagram,) = diagrams(called_out("dgx1-v100", GPU, LINK), **look)
    on_gpu, on_link = diagram.pinned.values()
    boxes = {name: box for each in diagram.boxes for name, box in each.items()}
    assert boxes["gpu3"].grown(0.25 * boxes["gpu3"].width).holds(*on_gpu.leader[1])
    strokes = getattr(diagram, "edge_strokes", diagram.strokes)
    wiring = np.concatenate([sample(each.cubics, 400).reshape(-1, 2) for each in strokes])
    assert np.hypot(*(wiring - on_link.leader[1]).T).min() < 3
    assert not on_gpu.box.overlaps(on_link.box)
    for pinned in (on_gpu, on_link):
        assert diagram.viewport.encloses(pinned.box)
        assert not pinned.box.covered(wiring).any()
        assert not any(map(pinned.box.overlaps, boxes.values()))
    assert min(shape.size for shape in texts(diagram)) >= 24


@pytest.mark.parametrize("word", ["bandwidth ", "带宽", "a\n"])
def test_the_longest_text_is_never_cut(word):
    text = word * (1000 // len(word))
    (diagram,) = diagrams(called_out("dgx1-v100", GPU, text=text))
    assert "".join(said(diagram).split()) == "".join(text.split())
    assert all(diagram.viewport.encloses(shape.box) for shape in texts(diagram))
    with pytest.raises(InputError, match="at most 1,000"):
        called_out("dgx1-v100", GPU, text=text + word)


def test_a_pinned_card_follows_a_fault():
    document = called_out("dgx-h100", Pin(("gpu0",), ("nvswitch1",)), text="{card}\n{name} has {capacity} of {gpus}")
    healthy = said(*diagrams(document))
    assert "5 × NVLink 4 · 125 GB/s each way" in healthy
    assert "GPU 0 – NVSwitch 1 has 125 GB/s of 8" in healthy
    faulty = said(*diagrams(edits.fail(document, links=document.annotations[0].pin.links(document.topology))))
    assert "100 GB/s each way 1 link down" in faulty


def test_a_concealed_result_stays_out_of_callouts():
    assert said(*diagrams(called_out("dgx-h100", GPU, text="{time} {load} {gpus}"), concealed=True)) == "– – 8"


def test_revealing_one_callout_moves_no_other_and_a_highlight_lies_under_all():
    document = called_out("dgx1-v100", GPU, GPU)
    (both,), (one,) = diagrams(document), diagrams(document, hidden_annotations=("callout0",))
    assert {name: pinned.box for name, pinned in one.pinned.items()} == {"callout1": both.pinned["callout1"].box}
    assert not diagrams(document, hidden_parts=("gpu3",))[0].pinned
    under, over = diagrams(document, highlighted_devices=("gpu5",), hidden_annotations=("callout0",))
    assert (list(under.pinned), list(over.pinned)) == ([], ["callout1"])


def test_in_a_cluster_it_points_at_the_closed_node_and_names_its_gpu():
    (diagram,) = diagrams(edits.make_cluster(called_out("dgx-h100", GPU), 9))
    (pinned,) = diagram.pinned.values()
    assert pinned.target.box == pytest.approx(next(boxes["node0"] for boxes in diagram.boxes if "node0" in boxes))
    assert said(diagram) == "GPU 3 (Node 1) Mind this"


def test_a_pin_keeps_its_address_through_a_redesign_and_goes_with_its_node():
    cluster = edits.make_cluster(load_system("dgx-h100"), 3)
    cluster, _ = edits.add_callout(cluster, Pin(("nic16",)), "The first NIC of the third node")
    halved = edits.redesign(cluster, ClusterSettings(3, nics=4))
    (nic,) = halved.annotations[0].pin.on
    assert halved.topology.name_of(nic) == "Node 3 rail 0 NIC"
    assert edits.redesign(halved, ClusterSettings(2, nics=4)).annotations == ()


def test_callouts_are_copied_saved_and_removed_with_their_things():
    document = edits.place_callout(called_out("dgx1-v100", GPU, LINK), "callout0", View.CUBE, (40, -90))
    assert parse_document(dump_document(document)).annotations == document.annotations
    pasted, _ = edits.paste(document, edits.copy(document, ["gpu3"], View.FABRIC, {}), View.FABRIC)
    assert [note.pin for note in pasted.annotations] == [GPU, LINK, Pin(("gpu8",))]
    alone, _ = edits.paste(document, edits.copy(document, ["callout0"], View.FABRIC, {}), View.FABRIC)
    assert (alone.annotations[-1].kind, alone.annotations[-1].text) == (AnnotationKind.NOTE, "Mind this")
    assert [note.pin for note in edits.remove(document, links=LINK.links(document.topology)).annotations] == [GPU]
    assert edits.remove(document, ["gpu3"]).annotations == ()


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [(b'"gpu3"]', b'"gpu99"]', "pinned to 'gpu99'"), (b'"kind": "callout"', b'"kind": "note"', "cannot be pinned")],
)
def test_a_bad_pin_is_refused(old, new, reason):
    head, mark, tail = dump_document(called_out("dgx1-v100", GPU)).partition(b'"annotations"')
    with pytest.raises(InputError, match=reason):
        parse_document(head + mark + tail.replace(old, new, 1))


def test_a_groups_callout_follows_its_collapse_and_passes_to_its_members():
    group = load_system("dgx1-v100").topology.parent["gpu0"]
    document = called_out("dgx1-v100", Pin((group.id,)))
    (diagram,) = diagrams(edits.collapse(document, [group.id]))
    assert diagram.pinned["callout0"].target.box == pytest.approx(diagram.boxes[0][group.id])
    assert edits.ungroup(document, [group.id]).annotations[0].pin == Pin(group.members)
