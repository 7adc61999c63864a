"""Storing the exact digits of integers that are too large for a 64-bit float column.

The column holds the nearest float, for charts and sums. A state beside it, such as `genome.exact`,
holds the digits, so that runs which differ only in the last of them are not taken for the same.
"""

import math
import struct
from collections.abc import Iterable
from decimal import Decimal
from numbers import Integral
from typing import Any

from vmt_recorder.model.values import ABSENT, MAX_EXACT_INTEGER

EXACT_SUFFIX = ".exact"

_ABSENT_BYTES = struct.pack("d", ABSENT)
_SMALL_TOP_BYTES = bytes(byte for byte in range(256) if byte & 0x7F < 0x43)
"""The possible values of the most significant byte of a float with magnitude below 2**49."""
_MAX_DECIMAL_BITS = 10_000
"""Longer integers are stored in hexadecimal, since Python limits conversion to decimal."""


def is_large_integer(value: Any) -> bool:
    """Return whether `value` is an integer, or a whole `Decimal`, that a float might round."""
    if isinstance(value, Decimal):
        return value.is_finite() and abs(value) > MAX_EXACT_INTEGER and value == int(value)
    is_integer = type(value) is int or (type(value) is not float and isinstance(value, Integral))
    return is_integer and abs(int(value)) > MAX_EXACT_INTEGER


def exact_digits_column(
    column: str, values: Iterable[Any], packed: bytes
) -> dict[str, list[str | None]]:
    """Return a text column with the digits of any integers that a float would round, or `{}`.

    `packed` is the column as floats, in which large numbers are far quicker to look for.
    """
    if not _has_large_floats(packed) or not _has_large_floats(packed.replace(_ABSENT_BYTES, b"")):
        return {}
    digits = [exact_digits(value) if is_large_integer(value) else None for value in values]
    name = f"states.{column.removeprefix('attributes.')}{EXACT_SUFFIX}"
    return {name: digits} if any(digits) else {}


def _has_large_floats(packed: bytes) -> bool:
    return bool(packed[7::8].translate(None, _SMALL_TOP_BYTES))


def parse_exact_digits(digits: str) -> float:
    """Parse the digits of a stored large integer. Return NaN if the text is not an integer."""
    try:
        return int(digits, 0)
    except ValueError:
        return math.nan


def exact_digits(value: Any) -> str:
    """Return the text under which a large integer's digits are stored."""
    whole = int(value)
    return str(whole) if whole.bit_length() <= _MAX_DECIMAL_BITS else hex(whole)
