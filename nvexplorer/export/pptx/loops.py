"""Puts a page's loop on a slide, as a film that starts by itself and repeats until the slide is left."""

import io
import math
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image
from pptx.oxml import parse_xml
from pptx.oxml.ns import nsdecls
from pptx.slide import Slide
from pptx.util import Emu

from nvexplorer.drawing.graphics.geometry import Box, Camera
from nvexplorer.drawing.page.page import Page
from nvexplorer.export.framing import extent
from nvexplorer.export.movie.frames import Frames
from nvexplorer.export.movie.h264 import encode
from nvexplorer.export.options import ExportOptions
from nvexplorer.export.svg.writer import xml_safe

_RIM = 14.0  # dots and halos overhang a diagram
_SAMPLED_SHARES = np.linspace(0, 1, 17).tolist()


def moving_box(page: Page, options: ExportOptions) -> Box | None:
    """The part of a page in which something moves, on an even number of pixels each way."""
    if not page.duration_s:
        return None
    shapes = [
        shape for share in _SAMPLED_SHARES for shape in (page.moving(share * page.duration_s) if page.moving else ())
    ]
    if (box := extent([*shapes, *replace(page, fixed=(), moving=None).shapes()])) is None:
        return None
    pair, box = 2 * page.width / options.width_px, box.grown(_RIM)
    first = max(0, math.floor(box.left / pair)), max(0, math.floor(box.top / pair))
    last = (
        min(math.ceil(box.right / pair), options.width_px // 2),
        min(math.ceil(box.bottom / pair), math.floor(page.height / pair + 1e-6)),
    )
    return Camera(pair).box(Box.spanning(first, last))


def add_loop(slide: Slide, page: Page, box: Box, place: Box, options: ExportOptions, from_s: float | None) -> None:
    """The film shows `box` of the page, and lies at `place`, in EMU, over the shapes that the slide has so far.

    With `from_s` it is one step: it plays once, from then to the page's own moment.
    """
    left, top, width, height = map(round, Camera(options.width_px / page.width).box(box))
    first, still = (time_s / page.duration_s * page.running_share for time_s in (from_s or 0.0, page.time_s))
    frames = Frames(page, options, None if from_s is None else (first, still))
    shown, poster = np.s_[top : top + height, left : left + width], io.BytesIO()
    Image.fromarray(frames.frame(still)[shown]).save(poster, "PNG")
    with tempfile.TemporaryDirectory() as folder:
        encode(
            (np.ascontiguousarray(frame[shown]) for frame in frames),
            path := Path(folder, "loop.mp4"),
            options.frames_per_s,
        )
        x, y, across, down = (Emu(round(side)) for side in place)
        film = slide.shapes.add_movie(str(path), x, y, across, down, poster, "video/mp4")
    film.element.xpath(".//p:cNvPr")[0].attrib.update({"name": "Loop", "descr": xml_safe(page.description)})
    (timing,) = slide.element.xpath("p:timing")  # python-pptx's waits for a click
    slide.element.replace(
        timing, parse_xml(_timing(film.shape_id, 1000 * len(frames) // options.frames_per_s, from_s is None))
    )


def _timing(film: int, length_ms: int, repeats: bool) -> str:
    """One effect in the main sequence, which begins with the slide and takes no click."""
    target, slide = f'<p:tgtEl><p:spTgt spid="{film}"/></p:tgtEl>', "<p:tgtEl><p:sldTgt/></p:tgtEl>"
    at_once, never = '<p:cond delay="0"/>', '<p:cond delay="indefinite"/>'

    again = ' repeatCount="indefinite"' if repeats else ""

    def node(attributes: str, start: str, child: str) -> str:
        inside = f"<p:stCondLst>{start}</p:stCondLst><p:childTnLst>{child}</p:childTnLst>"
        return f'<p:par><p:cTn {attributes} fill="hold">{inside}</p:cTn></p:par>'

    behaviour = f'<p:cBhvr><p:cTn id="6" dur="{length_ms}" fill="hold"/>{target}</p:cBhvr>'
    play = f'<p:cmd type="call" cmd="playFrom(0.0)">{behaviour}</p:cmd>'
    effect = node('id="5" presetID="1" presetClass="mediacall" presetSubtype="0" nodeType="afterEffect"', at_once, play)
    first = node(
        'id="3"', f'{never}<p:cond evt="onBegin" delay="0"><p:tn val="2"/></p:cond>', node('id="4"', at_once, effect)
    )
    return (
        f'<p:timing {nsdecls("p")}><p:tnLst><p:par><p:cTn id="1" dur="indefinite" restart="never" nodeType="tmRoot">'
        '<p:childTnLst><p:seq concurrent="1" nextAc="seek"><p:cTn id="2" dur="indefinite" nodeType="mainSeq">'
        f"<p:childTnLst>{first}</p:childTnLst></p:cTn>"
        f'<p:prevCondLst><p:cond evt="onPrev" delay="0">{slide}</p:cond></p:prevCondLst>'
        f'<p:nextCondLst><p:cond evt="onNext" delay="0">{slide}</p:cond></p:nextCondLst></p:seq>'
        f'<p:video><p:cMediaNode mute="1"><p:cTn id="7"{again} fill="hold" display="0">'
        f"<p:stCondLst>{never}</p:stCondLst></p:cTn>{target}</p:cMediaNode></p:video>"
        "</p:childTnLst></p:cTn></p:par></p:tnLst></p:timing>"
    )
