"""Reads and writes quantities: sizes, rates, times, shares, counts with their plurals, and lists."""

import re
from collections.abc import Collection, Sequence
from decimal import Decimal

from nvexplorer.support.errors import InputError

MB, GB, TB = 1e6, 1e9, 1e12
MAX_SIZE_BYTES = 2**50

_PREFIXES = "KMGTP"


def parse_size(text: str) -> int:
    """`1GiB` and, as in nccl-tests, `1G` are powers of 1,024; `1GB` is a power of 1,000."""
    match = re.fullmatch(r"(\d{1,20}(?:\.\d{0,9})?|\.\d{1,9})\s*(?:([KMGTP])(I?B|I)?|B|BYTES?)?", text.strip().upper())
    if not match:
        raise InputError(f"{text!r} is not a size. Write it like 1GiB, 256MB or 1024.")
    number, prefix, suffix = match.groups()
    base = 1000 if suffix == "B" else 1024
    size_bytes = int(Decimal(number) * base ** (_PREFIXES.index(prefix) + 1 if prefix else 0))
    if not 1 <= size_bytes <= MAX_SIZE_BYTES:
        raise InputError(f"The size {text!r} is out of range: use 1 byte to {format_size(MAX_SIZE_BYTES)}.")
    return size_bytes


def format_number(value: float) -> str:
    """Three significant digits, or every whole one, without trailing zeros."""
    return f"{value:,.0f}" if abs(value) >= 99.95 else f"{value:.3g}"


def format_size(size_bytes: float, digits: int = 0) -> str:
    """A message size, in binary units. It is first rounded to `digits` significant digits, if any are given."""
    power = max((power for power in range(1, 6) if size_bytes >= 1024**power), default=0)
    value, unit = size_bytes / 1024**power, f"{_PREFIXES[power - 1]}iB" if power else "B"
    return f"{format_number(float(f'{value:.{digits}g}') if digits else value)} {unit}"


def format_memory(size_bytes: float) -> str:
    """A memory size, in decimal units as vendors quote it."""
    return f"{format_number(size_bytes / TB)} TB" if size_bytes >= TB else f"{format_number(size_bytes / GB)} GB"


def format_rate(bytes_per_s: float) -> str:
    return " ".join(_scaled_rate(bytes_per_s))


def format_rate_range(rates_bytes_per_s: Collection[float]) -> str:
    """`450 GB/s`, or `425–450 GB/s` where the rates differ."""
    low, low_unit = _scaled_rate(min(rates_bytes_per_s))
    high, unit = _scaled_rate(max(rates_bytes_per_s))
    if low_unit != unit:
        return f"{low} {low_unit}–{high} {unit}"
    return f"{high} {unit}" if low == high else f"{low}–{high} {unit}"


def _scaled_rate(bytes_per_s: float) -> tuple[str, str]:
    """Rates stay in GB/s from 0.1 to 9,999, so that those on one page can be compared at a glance."""
    if bytes_per_s >= 10 * TB:
        return format_number(bytes_per_s / TB), "TB/s"
    if 0 < bytes_per_s < 100 * MB:
        return format_number(bytes_per_s / MB), "MB/s"
    return format_number(bytes_per_s / GB), "GB/s"


def format_time(time_s: float) -> str:
    unit, scale = ("s", 1.0) if time_s >= 0.9995 else ("ms", 1e3) if time_s >= 0.9995e-3 else ("µs", 1e6)
    if 0 < time_s < 0.9995e-6:
        unit, scale = "ns", 1e9
    return f"{format_number(time_s * scale)} {unit}"


def format_percent(share: float) -> str:
    return f"{100 * share:.0f} %"


def format_change(ratio: float) -> str:
    """`+4.2 %`, `−12 %` or `3.1 ×`; nothing where it is too small to show."""
    percent = (ratio - 1) * 100
    if abs(percent) < 0.05:
        return ""
    return f"{ratio:.1f} ×" if percent >= 200 else f"{percent:+.{int(abs(percent) < 10)}f} %".replace("-", "−")


def capitalised(text: str) -> str:
    """Unlike `str.capitalize`, it leaves the rest as it is: PCIe stays PCIe."""
    return text[:1].upper() + text[1:]


def plural_of(noun: str) -> str:
    """`links`, `switches`, `shelves`. Give any other irregular plural to `counted` or `inflected` yourself."""
    if noun.endswith("lf"):
        return noun[:-1] + "ves"
    return noun + "es" if noun.endswith(("ch", "s")) else noun + "s"


def inflected(count: int, singular: str, plural: str = "") -> str:
    """The form of a noun that agrees with `count`; or of a verb, given both forms."""
    return singular if count == 1 else plural or plural_of(singular)


def counted(count: int, noun: str, plural: str = "") -> str:
    """`1 link`, `1,296 links`."""
    return f"{count:,} {inflected(count, noun, plural)}"


def listed(names: Sequence[str], most: int = 3, conjunction: str = "and") -> str:
    """`a, b and c`, or `a, b and 5 more`."""
    if len(names) > most:
        names = [*names[: most - 1], f"{len(names) - most + 1:,} more"]
    return f"{', '.join(names[:-1])} {conjunction} {names[-1]}" if len(names) > 1 else "".join(names)
