"""Writes a page's text as paragraphs that PowerPoint wraps. A slide says only what its layout does not."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from nvexplorer.drawing.graphics.geometry import Box
from nvexplorer.drawing.graphics.shapes import Anchor
from nvexplorer.drawing.page.elements import BULLET_INDENT_EMS, PageElement, Role, SetParagraph
from nvexplorer.export.pptx.drawingml import (
    ALIGNMENTS,
    BOLD_FROM,
    EMU_PER_POINT,
    LINE_HEIGHT,
    RECTANGLE,
    TEXT_BOX,
    Pen,
    characters,
    direction_of,
)
from nvexplorer.export.pptx.scheme import WHOLE

Setting = Mapping[str, str]  # pieces of XML, each of which can be inherited by itself
_SPARE_SHARE = 0.2  # of a line's width, in case the font that shows it is wider than the one measured


@dataclass(frozen=True)
class Placeholder:
    """One on a layout or a master. `levels` are its settings for plain text and for the two levels of bullets."""

    kind: str
    index: int
    box: Box | None = None
    levels: Sequence[Setting] = ()
    framing: Setting = field(default_factory=dict)

    @property
    def role(self) -> str:
        kind = f' type="{self.kind}"' if self.kind != "obj" else ""
        index = f' idx="{self.index}"' if self.index else ""
        return f'<p:cNvSpPr><a:spLocks noGrp="1"/></p:cNvSpPr><p:nvPr><p:ph{kind}{index}/></p:nvPr>'

    def level(self, number: int) -> Setting:
        return self.levels[number] if number < len(self.levels) else {}


def setting_of(pen: Pen, paragraph: SetParagraph, anchor: Anchor) -> Setting:
    theme, level = pen.scheme.theme, paragraph.level
    indent = pen.length(BULLET_INDENT_EMS * paragraph.size) if level else 0
    is_mirrored = paragraph.is_right_to_left and (level or anchor is Anchor.START)
    colour = pen.scheme.colour(theme.accent if level == 1 else theme.dim)
    bullet = f'<a:buClr>{colour}</a:buClr><a:buFont typeface="Arial"/><a:buChar char="{"•" if level == 1 else "–"}"/>'
    spacing = round(paragraph.line_height / paragraph.size / LINE_HEIGHT, 2)
    before = round(100 * paragraph.space_before * pen.camera.scale / EMU_PER_POINT)
    return {
        "indent": f' marL="{level * indent}" indent="{-indent}"',
        "align": f' algn="{"r" if is_mirrored else ALIGNMENTS[Anchor.START if level else anchor]}"',
        "line": f'<a:lnSpc><a:spcPct val="{round(WHOLE * spacing)}"/></a:lnSpc>',
        "before": f'<a:spcBef><a:spcPts val="{before}"/></a:spcBef>',
        "bullet": bullet if level else "<a:buNone/>",
        "size": f' sz="{pen.font_size(paragraph.size)}"',
        "bold": f' b="{paragraph.weight >= BOLD_FROM:d}"',
        "fill": pen.scheme.fill(paragraph.colour),
    }


def framing_of(pen: Pen, element: PageElement) -> Setting:
    """A body hangs from its first line, so that bullets stay where they are from one build to the next."""
    above, spare = element.ink.top - element.box.top, element.box.height - element.ink.height
    edge = 0 if element.role is Role.BODY else round(2 * above / spare) if spare > 1 else 1
    inset = pen.length(above) if edge == 0 and above > 1 else 0
    return {
        "insets": f' wrap="square" lIns="0" tIns="{inset}" rIns="0" bIns="0"',
        "anchor": f' anchor="{("t", "ctr", "b")[min(max(edge, 0), 2)]}"',
    }


def unlike(own: Setting, inherited: Setting) -> Setting:
    return {key: xml for key, xml in own.items() if inherited.get(key) != xml}


def list_style(levels: Sequence[Setting], fonts: str = "") -> str:
    return "".join(
        _properties(
            f"a:lvl{number}pPr",
            level,
            "",
            f"<a:defRPr{_of(level, 'size', 'bold')}>{_of(level, 'fill')}{fonts}</a:defRPr>",
        )
        for number, level in enumerate(levels, 1)
    )


def paragraph_xml(pen: Pen, paragraph: SetParagraph, level: int, setting: Setting) -> str:
    direction, language = direction_of(paragraph.is_right_to_left)
    nesting = f' lvl="{level}"' if level else ""
    emphasis = {"bold": ' b="1"', "fill": pen.scheme.fill(pen.scheme.theme.accent)}
    looks = ((run.text, {**setting, **emphasis} if run.emphasised else setting) for run in paragraph.runs)
    runs = "".join(
        f'<a:r><a:rPr lang="{language}"{_of(look, "size", "bold")}>{_of(look, "fill")}</a:rPr>{characters(text)}</a:r>'
        for text, look in looks
    )
    return f"<a:p>{_properties('a:pPr', setting, direction + nesting)}{runs}</a:p>"


def text_shape(pen: Pen, element: PageElement, holder: Placeholder | None) -> str:
    """Without a placeholder to fill, it is a text box."""
    inherited, paragraphs = holder or Placeholder("", 0), list[str]()
    for paragraph in element.paragraphs:
        setting = dict(unlike(setting_of(pen, paragraph, element.anchor), inherited.level(paragraph.level)))
        if not paragraphs:
            setting.pop("before", "")
        paragraphs.append(paragraph_xml(pen, paragraph, paragraph.level, setting))
    box, name = element.box, element.id.capitalize()
    if element.ink.height < 1.5 * element.paragraphs[0].line_height and element.role is not Role.TITLE:
        spare = max(0.0, (1 + _SPARE_SHARE) * element.ink.width - box.width)
        before = (
            1.0
            if element.paragraphs[0].is_right_to_left and element.anchor is Anchor.START
            else element.anchor.share_before
        )
        box = box.padded(left=before * spare, right=(1 - before) * spare)
    framing = unlike(framing_of(pen, element), inherited.framing)
    return frame_xml(pen, name, holder, None if box == inherited.box else box, framing, "".join(paragraphs))


def frame_xml(
    pen: Pen, name: str, holder: Placeholder | None, box: Box | None, framing: Setting, paragraphs: str, style: str = ""
) -> str:
    form = f"<a:xfrm>{pen.position(box)}</a:xfrm>{RECTANGLE}" if box else ""
    return (
        f"<p:sp><p:nvSpPr>{pen.identity(name, None)}{holder.role if holder else TEXT_BOX}</p:nvSpPr>"
        f"<p:spPr>{form}</p:spPr><p:txBody><a:bodyPr{_of(framing, 'insets', 'anchor')}>{_of(framing, 'fit')}</a:bodyPr>"
        f"<a:lstStyle>{style}</a:lstStyle>{paragraphs}</p:txBody></p:sp>"
    )


def _properties(tag: str, setting: Setting, attributes: str, last: str = "") -> str:
    return (
        f"<{tag}{_of(setting, 'indent', 'align')}{attributes}>{_of(setting, 'line', 'before', 'bullet')}{last}</{tag}>"
    )


def _of(setting: Setting, *keys: str) -> str:
    return "".join(setting.get(key, "") for key in keys)
