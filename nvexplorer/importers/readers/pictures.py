"""Finds the document that an exported PNG, SVG or web page carries."""

import base64
import binascii
import re
import struct
import zlib

from nvexplorer.document.files.reading import parse_document
from nvexplorer.document.model import Document
from nvexplorer.support.errors import InputError

MAX_DOCUMENT_BYTES = 100_000_000  # after decompression
PNG_SIGNATURE = b"\x89PNG\r\n\x1a\n"
PNG_KEYWORD = b"nvexplorer"
SVG_OPENING = b'<metadata id="nvexplorer-document">'
PAGE_MARK = b'<meta name="generator" content="nvexplorer">'
HTML_OPENING = b'<script id="nvexplorer-document" type="application/octet-stream">'

_CHUNK_HEADER = struct.Struct(">I4s")  # a PNG chunk's length and type
_CHECKSUM_BYTES = 4
_DAMAGED = "The document inside this picture is damaged. Open the .nvx file, or export the picture again."
_ABSENT = (
    "This picture holds no document. Only a PNG or SVG exported by nvexplorer does, and editors and chat programs "
    "often strip it. Open the original export, or paste the text of `nvidia-smi topo -m` rather than a screenshot."
)
_ABSENT_FROM_PAGE = (
    "This web page holds no document. Only one that nvexplorer exported with the document inside does. "
    "Open the .nvx file, or export the page again."
)
_PAGE_START = re.compile(rb"\s*(<!--[^>]*-->\s*)?<(!doctype html|html)\b", re.IGNORECASE)  # a saved page has a comment


def is_picture(data: bytes) -> bool:
    start = data[:1024].removeprefix(b"\xef\xbb\xbf").lstrip()
    is_svg = start.startswith(b"<") and b"<svg" in start
    return data.startswith((PNG_SIGNATURE, b"\xff\xd8\xff", b"GIF8")) or is_svg or _is_page(data)


def _is_page(data: bytes) -> bool:
    """Any other web page may quote a tool's output, and is left to those readers."""
    return bool(_PAGE_START.match(data[:1024].removeprefix(b"\xef\xbb\xbf"))) and PAGE_MARK in data[:2048]


def read_picture(picture: bytes) -> Document:
    return parse_document(_embedded_document(picture, MAX_DOCUMENT_BYTES))


def _embedded_document(picture: bytes, limit_bytes: int) -> bytes:
    """The bytes of the `.nvx` file inside a picture."""
    inflater = zlib.decompressobj()
    try:
        packed = _png_payload(picture) if picture.startswith(PNG_SIGNATURE) else _markup_payload(picture)
        document = inflater.decompress(packed, limit_bytes + 1)
    except (zlib.error, binascii.Error):
        raise InputError(_DAMAGED) from None
    if len(document) > limit_bytes:
        raise InputError(f"The document inside this picture is larger than the limit of {limit_bytes // 10**6} MB.")
    if not inflater.eof:
        raise InputError(_DAMAGED)
    return document


def _png_payload(picture: bytes) -> bytes:
    heading = PNG_KEYWORD + b"\0\0"  # the keyword's end, then compression method 0
    index = len(PNG_SIGNATURE)
    while (body := index + _CHUNK_HEADER.size) <= len(picture):
        length, kind = _CHUNK_HEADER.unpack_from(picture, index)
        if not kind.isalpha():
            break
        if kind == b"zTXt" and picture.startswith(heading, body):
            return picture[body + len(heading) : body + length]
        index = body + length + _CHECKSUM_BYTES
    raise InputError(_ABSENT)


def _markup_payload(picture: bytes) -> bytes:
    is_page = _is_page(picture)
    _, opening, rest = picture.partition(HTML_OPENING if is_page else SVG_OPENING)
    if not opening:
        raise InputError(_ABSENT_FROM_PAGE if is_page else _ABSENT)
    return base64.b64decode(rest.partition(b"<")[0])
