from dataclasses import replace

import numpy as np
import pytest

from nvexplorer.document.files.reading import parse_document
from nvexplorer.document.files.writing import dump_document
from nvexplorer.document.look import Colouring, Layer, Look
from nvexplorer.document.model import View
from nvexplorer.drawing.slides.compose import slide_page
from nvexplorer.export.svg.writer import SvgWriter
from nvexplorer.painting.fonts import style_for
from nvexplorer.ui.state.capture import show_again
from tests.ui.driving import press, settle

LOOKS = {
    "plain": Look(),
    "a step": Look(step=3, ring=1),
    "a step of one GPU": Look(step=9, followed_gpu="gpu2"),
    "rings in another view": Look(View.CUBE, colouring=Colouring.RING, outline_domains=True),
    "the host alone": Look(shown_layers=(Layer.HOST,), hidden_layers=(Layer.FABRIC,), concealed=True),
}


def drawn(diagram):
    return list(SvgWriter().elements(diagram.shapes()))


@pytest.mark.parametrize("look", LOOKS.values(), ids=list(LOOKS))
def test_the_editor_and_its_saved_slide_show_the_same(open_window, look):
    window = open_window("dgx1-v100")
    context = window.context
    context.clock.seek(0.4)
    context.display.show(look)
    settle(window)
    press(window, "Ctrl+Shift+A")
    talk, editor = parse_document(dump_document(context.workspace.document)), window.canvas.diagram
    page = slide_page(talk, 0, style_for("dark"))
    slide = page.panels[0].diagram(page.style, page.time_s)
    assert page.time_s == pytest.approx(context.clock.time_s)
    assert drawn(
        type(slide)(replace(slide.scene, frame=None), editor.camera, editor.viewport, editor.style, slide.overlay)
    ) == drawn(editor)
    assert np.allclose(page.panels[0].flow(page.time_s).rates, context.display.playback.flow(page.time_s).rates)
    assert (slide.overlay.cards is None) == (look.step is None)

    context.display.show(Look())
    show_again(context, talk.slides[0].live)
    settle(window)
    assert context.display.look == look
    assert window.transport.stepper.is_on == (look.step is not None)
    assert drawn(window.canvas.diagram) == drawn(editor)
