"""The XML of PowerPoint's shapes. It is written here, as python-pptx has no curves, translucency or glue."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import compress, count, pairwise
from typing import NamedTuple
from xml.sax.saxutils import escape, quoteattr

import numpy as np

from nvexplorer.drawing.graphics.geometry import Box, Camera
from nvexplorer.drawing.graphics.scripts import is_right_to_left
from nvexplorer.drawing.graphics.shapes import DASH, Anchor, Ramp, Text
from nvexplorer.export.pptx.scheme import WHOLE, Scheme
from nvexplorer.export.svg.writer import xml_safe
from nvexplorer.support.arrays import Floats

EMU_PER_POINT = 12_700
BOLD_FROM = 600
LINE_HEIGHT = 1.2  # of single spacing, in font sizes
ALIGNMENTS = {Anchor.START: "l", Anchor.MIDDLE: "ctr", Anchor.END: "r"}
RECTANGLE = '<a:prstGeom prst="rect"><a:avLst/></a:prstGeom>'
UNSEEN = f"{RECTANGLE}<a:noFill/><a:ln><a:noFill/></a:ln>"
TEXT_BOX = '<p:cNvSpPr txBox="1"/><p:nvPr/>'
_DECORATIVE = (
    '<a:extLst><a:ext uri="{C183D7F6-B498-43B3-948B-1728B52AA6E4}"><adec:decorative val="1" '
    'xmlns:adec="http://schemas.microsoft.com/office/drawing/2017/decorative"/></a:ext></a:extLst>'
)

Step = Floats  # of a path: one point to draw a line to, or three for a cubic
Figure = Sequence[Step]  # the first step is where it starts


class Drawn(NamedTuple):
    box: Box  # in the page's units
    xml: str


class Pen:
    """Writes the shapes of one slide. `camera` turns the page's units into the slide's."""

    def __init__(self, camera: Camera, scheme: Scheme) -> None:
        self.camera, self.scheme, self.ids = camera, scheme, count(2)

    def identity(self, name: str, description: str | None = "", number: int = 0) -> str:
        """Screen readers skip what has no `description`. None is for text, which they read as it is."""
        start = f'<p:cNvPr id="{number or next(self.ids)}" name={quoteattr(xml_safe(name))}'
        if description == "":
            return f"{start}>{_DECORATIVE}</p:cNvPr>"
        return f"{start} descr={quoteattr(xml_safe(description))}/>" if description else f"{start}/>"

    def shape(self, identity: str, box: Box, form: str, body: str = "", role: str = "<p:cNvSpPr/><p:nvPr/>") -> Drawn:
        properties = f"<p:spPr><a:xfrm>{self.position(box)}</a:xfrm>{form}</p:spPr>"
        return Drawn(box, f"<p:sp><p:nvSpPr>{identity}{role}</p:nvSpPr>{properties}{body}</p:sp>")

    def group(self, name: str, description: str, members: Sequence[Drawn]) -> Drawn:
        box = Box.around(member.box for member in members)
        return Drawn(
            box,
            f"<p:grpSp><p:nvGrpSpPr>{self.identity(name, description)}<p:cNvGrpSpPr/><p:nvPr/></p:nvGrpSpPr>"
            f"<p:grpSpPr><a:xfrm>{self.position(box)}{self.position(box, 'chOff', 'chExt')}</a:xfrm></p:grpSpPr>"
            f"{''.join(member.xml for member in members)}</p:grpSp>",
        )

    def picture(self, box: Box, relation: str, description: str, opacity: float) -> Drawn:
        alpha = f'<a:alphaModFix amt="{round(opacity * WHOLE)}"/>' if opacity < 1 else ""
        return Drawn(
            box,
            f'<p:pic><p:nvPicPr>{self.identity("Picture", description)}<p:cNvPicPr><a:picLocks noChangeAspect="1"/>'
            f'</p:cNvPicPr><p:nvPr/></p:nvPicPr><p:blipFill><a:blip r:embed="{relation}">{alpha}</a:blip>'
            "<a:stretch><a:fillRect/></a:stretch></p:blipFill>"
            f"<p:spPr><a:xfrm>{self.position(box)}</a:xfrm>{RECTANGLE}</p:spPr></p:pic>",
        )

    def label(self, text: Text, opacity: float) -> Drawn:
        direction, language = direction_of(is_right_to_left(text.text))
        body = (
            '<p:txBody><a:bodyPr wrap="square" lIns="0" tIns="0" rIns="0" bIns="0" anchor="ctr"><a:noAutofit/>'
            f'</a:bodyPr><a:lstStyle/><a:p><a:pPr algn="{ALIGNMENTS[text.anchor]}"{direction}/><a:r>'
            f'<a:rPr lang="{language}" sz="{self.font_size(text.size)}" b="{text.weight >= BOLD_FROM:d}" noProof="1">'
            f"{self.scheme.fill(text.colour, opacity)}</a:rPr>{characters(text.text)}</a:r></a:p></p:txBody>"
        )
        # Another font may run wider than the one measured, and must not wrap. The anchored edge stays where it is.
        spare = 0.15 * text.box.width + 0.7 * text.size
        before = spare * text.anchor.share_before
        box = text.box.grown(0, (LINE_HEIGHT - 1) * text.size / 2).padded(left=before, right=spare - before)
        return self.shape(self.identity(text.text[:60], None), box, f"{RECTANGLE}<a:noFill/>", body, TEXT_BOX)

    def ramp(self, ramp: Ramp, opacity: float) -> Iterator[Drawn]:
        """A box from each stop to the next, because some programs keep only two stops of a gradient."""
        for (start, first), (end, last) in pairwise(ramp.stops):
            box = ramp.box.padded(left=-start * ramp.box.width, right=(end - 1) * ramp.box.width + (end < 1))  # no seam
            ends = ((0, first), (WHOLE, last))
            stops = "".join(f'<a:gs pos="{at}">{self.scheme.colour(colour, opacity)}</a:gs>' for at, colour in ends)
            fill = f'<a:gradFill><a:gsLst>{stops}</a:gsLst><a:lin ang="0" scaled="0"/></a:gradFill>'
            yield self.shape(self.identity("Scale"), box, RECTANGLE + fill)

    def freeform(self, box: Box, figures: Iterable[Figure], closed: bool) -> str:
        """Each closed figure is a path of its own: within one path, two that overlap would cut a hole."""
        written = []
        for figure in figures:
            steps = (np.rint((step - box[:2]) * self.camera.scale).astype(int).tolist() for step in figure)
            first, *rest = (["".join(f'<a:pt x="{x}" y="{y}"/>' for x, y in step), len(step)] for step in steps)
            legs = (
                f"<a:lnTo>{to}</a:lnTo>" if size == 1 else f"<a:cubicBezTo>{to}</a:cubicBezTo>" for to, size in rest
            )
            written.append(f"<a:moveTo>{first[0]}</a:moveTo>{''.join(legs)}{'<a:close/>' if closed else ''}")
        size = f'w="{self.length(box.width)}" h="{self.length(box.height)}"' + ("" if closed else ' fill="none"')
        paths = "".join(f"<a:path {size}>{path}</a:path>" for path in (written if closed else ["".join(written)]))
        return f'<a:custGeom><a:rect l="0" t="0" r="r" b="b"/><a:pathLst>{paths}</a:pathLst></a:custGeom>'

    def line(
        self, colour: str, width: float, opacity: float, dash: Sequence[float] = (), pointed: Sequence[bool] = ()
    ) -> str:
        """`pointed` says whether its start and its end have an arrowhead."""
        pairs = zip(dash[::2], dash[1::2], strict=True)
        stops = "".join(f'<a:ds d="{round(on * WHOLE)}" sp="{round(off * WHOLE)}"/>' for on, off in pairs)
        pattern = '<a:prstDash val="dash"/>' if dash == DASH else stops and f"<a:custDash>{stops}</a:custDash>"
        heads = "".join(f'<a:{end}End type="triangle" len="lg"/>' for end in compress(("head", "tail"), pointed))
        fill = self.scheme.fill(colour, opacity)
        return f'<a:ln w="{self.length(width)}" cap="flat">{fill}{pattern}<a:round/>{heads}</a:ln>'

    def position(self, box: Box, corner: str = "off", size: str = "ext") -> str:
        x, y = map(round, self.camera.point(box.left, box.top))
        return f'<a:{corner} x="{x}" y="{y}"/><a:{size} cx="{self.length(box.width)}" cy="{self.length(box.height)}"/>'

    def length(self, units: float) -> int:
        return max(1, round(units * self.camera.scale))

    def font_size(self, units: float) -> int:
        """In hundredths of a point, within the format's limits."""
        return min(max(round(100 * units * self.camera.scale / EMU_PER_POINT), 100), 400_000)


def rounded(box: Box, radius: float) -> str:
    if not radius:
        return RECTANGLE
    share = round(WHOLE * min(radius / max(min(box.width, box.height), 1e-6), 0.5))
    return f'<a:prstGeom prst="roundRect"><a:avLst><a:gd name="adj" fmla="val {share}"/></a:avLst></a:prstGeom>'


def direction_of(right_to_left: bool) -> tuple[str, str]:
    """A paragraph's attribute, and a language for its runs: PowerPoint takes the side of punctuation from both."""
    return (' rtl="1"', "ar-SA") if right_to_left else ("", "en-GB")


def characters(text: str) -> str:
    return f"<a:t>{escape(xml_safe(text))}</a:t>"
