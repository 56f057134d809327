"""Adds and changes annotations. `set_colour` and `remove` take them too, and `move` those that are not pinned."""

from dataclasses import replace

from msgspec import structs

from nvexplorer.document.edits.common import Namer, checked, on_canvas
from nvexplorer.document.files.references import check_pins
from nvexplorer.document.model import Annotation, AnnotationKind, Document, Pin, Position, View


def add_annotation(
    document: Document,
    kind: AnnotationKind,
    view: View,
    start: Position,
    end: Position,
    text: str = "",
    colour: str = "",
) -> tuple[Document, str]:
    """Returns the new annotation's id as well."""
    added = _checked(Annotation(Namer(document).like(kind), kind, view, start, end, text, colour))
    return replace(document, annotations=(*document.annotations, added)), added.id


def add_callout(document: Document, pin: Pin, text: str) -> tuple[Document, str]:
    """Returns the new callout's id as well."""
    kind = AnnotationKind.CALLOUT
    added = _checked(Annotation(Namer(document).like(kind), kind, text=text, pin=pin))
    check_pins(added, document.topology)
    return replace(document, annotations=(*document.annotations, added)), added.id


def place_callout(document: Document, name: str, view: View, offset: Position | None) -> Document:
    """Puts its centre this far from what it points at. With None, it finds its own place in that view again."""
    note = next(note for note in document.annotations if note.id == name)
    offsets = {other: old for other, old in note.offsets.items() if other is not view}
    offsets |= {view: on_canvas(offset)} if offset else {}
    return update_annotation(document, structs.replace(note, offsets=offsets))


def update_annotation(document: Document, annotation: Annotation) -> Document:
    """Replaces the annotation that has the same id."""
    new = _checked(annotation)
    check_pins(new, document.topology)
    return replace(document, annotations=tuple(new if old.id == new.id else old for old in document.annotations))


def _checked(annotation: Annotation) -> Annotation:
    rounded = structs.replace(annotation, start=on_canvas(annotation.start), end=on_canvas(annotation.end))
    return checked(rounded, annotation.kind)
