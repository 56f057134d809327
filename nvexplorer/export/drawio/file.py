"""Writes the XML: a page for each subject, uncompressed."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from nvexplorer.drawing.page.page import Page
from nvexplorer.export.drawio.cells import Cell, cells_of
from nvexplorer.export.drawio.machines import Machines
from nvexplorer.export.options import ExportOptions
from nvexplorer.export.paging import add_pages
from nvexplorer.export.stills import background_of
from nvexplorer.export.subjects import Subject
from nvexplorer.export.svg.writer import SvgWriter, numbers, xml_safe

_LONGEST_TAB = 60
_LAYER = "1"


def write_drawio(subjects: Sequence[Subject], path: Path, options: ExportOptions) -> None:
    file = Element("mxfile", host="nvexplorer")

    def add(page: Page) -> None:
        number, title = len(file) + 1, " ".join(xml_safe(page.title).split())[:_LONGEST_TAB]
        name = f"{number}. {title}".strip() if len(subjects) > 1 else title or "Page"
        model = SubElement(SubElement(file, "diagram", id=f"page{number}", name=name), "mxGraphModel", grid="0")
        model.attrib |= {"page": "1", "pageWidth": f"{page.width:.0f}", "pageHeight": f"{page.height:.0f}"}
        model.set("background", background_of(page, options) or "none")
        words = cells_of([*page.fixed, *(page.moving(page.time_s) if page.moving else ())])
        SubElement(model, "root").extend(_elements([*Machines(page).cells(), *words]))

    add_pages(subjects, options, add)
    indent(file, " ")
    path.write_bytes(tostring(file, "utf-8", xml_declaration=True))


def _elements(cells: Sequence[Cell]) -> Iterator[Element]:
    unique, children = SvgWriter().unique, defaultdict[Cell | None, list[Cell]](list)
    ids: dict[Cell | None, str] = {None: _LAYER}
    for number, cell in enumerate(cells):
        ids[cell] = unique(cell.name) if cell.name else f"{number + 2}"
        children[cell.parent].append(cell)

    def within(parent: Cell | None) -> Iterator[Element]:
        for cell in children[parent]:
            yield _element(cell, ids)
            yield from within(cell)

    yield Element("mxCell", id="0")
    yield Element("mxCell", id=_LAYER, parent="0")
    yield from within(None)


def _element(cell: Cell, ids: dict[Cell | None, str]) -> Element:
    """A cell's place is measured from its parent's corner."""
    style = "".join(f"{key};" if value is None else f"{key}={_plain(value)};" for key, value in cell.look.items())
    element = Element("mxCell", id=ids[cell], value=xml_safe(cell.value), style=style, parent=ids[cell.parent])
    geometry = SubElement(element, "mxGeometry", {"as": "geometry"})
    left, top = cell.parent.box[:2] if cell.parent else (0.0, 0.0)
    if cell.points is None:
        element.set("vertex", "1")
        sides = numbers([cell.box.left - left, cell.box.top - top, *cell.box[2:]]).split()
        geometry.attrib |= dict(zip(("x", "y", "width", "height"), sides, strict=True))
        if max(map(abs, cell.label_offset)) > 0.01:
            _point(geometry, *cell.label_offset).set("as", "offset")
        return element
    element.set("edge", "1")
    geometry.set("relative", "1")
    first, *waypoints, last = (cell.points - (left, top)).tolist()
    for role, end, point in zip(("source", "target"), cell.ends, (first, last), strict=True):
        if end:
            element.set(role, ids[end])
        else:
            _point(geometry, *point).set("as", f"{role}Point")
    if waypoints:
        array = SubElement(geometry, "Array", {"as": "points"})
        for point in waypoints:
            _point(array, *point)
    return element


def _point(parent: Element, x: float, y: float) -> Element:
    return SubElement(parent, "mxPoint", x=_plain(x), y=_plain(y))


def _plain(value: object) -> str:
    return numbers([value]) if isinstance(value, float) else str(value)
