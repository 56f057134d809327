"""Renames a TrueType font, or joins its tables, in memory. Importing fontTools for this would slow every start."""

import struct
from collections.abc import Mapping

import numpy as np

_DIRECTORY_START = 12
_TABLE = struct.Struct(">4sIII")  # tag, checksum, offset, length
_NAMES_HEADER = struct.Struct(">HHH")  # version, number of records, offset of the strings
_NAME = struct.Struct(">HHHHHH")  # platform, encoding, language, name id, length, offset among the strings
_FAMILY_NAME_IDS = (1, 16, 21)
_MACINTOSH = 1  # the one platform whose names are not UTF-16


def with_family(font: bytes, family: str) -> bytes:
    """The font under another family name. The new table of names goes at the end, so that no other table moves."""
    (table_count,) = struct.unpack_from(">H", font, 4)
    entries = range(_DIRECTORY_START, _DIRECTORY_START + table_count * _TABLE.size, _TABLE.size)
    entry = next(entry for entry in entries if font.startswith(b"name", entry))
    tag, _, offset, length = _TABLE.unpack_from(font, entry)
    names = _renamed(font[offset : offset + length], family)
    result = bytearray(_padded(font))
    _TABLE.pack_into(result, entry, tag, _checksum(names), len(result), len(names))
    return bytes(result) + _padded(names)


def joined(tables: Mapping[str, bytes]) -> bytes:
    """A font file of these tables."""
    power = len(tables).bit_length() - 1
    version = b"OTTO" if {"CFF ", "CFF2"} & tables.keys() else b"\0\1\0\0"
    directory = version + struct.pack(">4H", len(tables), 16 << power, power, 16 * len(tables) - (16 << power))
    body = b""
    for tag, table in sorted(tables.items()):
        offset = _DIRECTORY_START + len(tables) * _TABLE.size + len(body)
        directory += _TABLE.pack(tag.encode(), _checksum(table), offset, len(table))
        body += _padded(table)
    return directory + body


def _checksum(table: bytes) -> int:
    return int(np.frombuffer(_padded(table), ">u4").sum(dtype=np.uint64)) % 2**32


def _renamed(names: bytes, family: str) -> bytes:
    table = bytearray(names)
    _, count, strings_offset = _NAMES_HEADER.unpack_from(table)
    for record in range(_NAMES_HEADER.size, _NAMES_HEADER.size + count * _NAME.size, _NAME.size):
        platform, encoding, language, name_id, _, _ = _NAME.unpack_from(table, record)
        if name_id in _FAMILY_NAME_IDS:
            name = family.encode("mac-roman" if platform == _MACINTOSH else "utf-16-be")
            _NAME.pack_into(
                table, record, platform, encoding, language, name_id, len(name), len(table) - strings_offset
            )
            table += name
    return bytes(table)


def _padded(data: bytes) -> bytes:
    """Tables start and end on multiples of four bytes."""
    return data + bytes(-len(data) % 4)
