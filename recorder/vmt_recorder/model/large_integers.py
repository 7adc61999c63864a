"""Keeping the digits of integers that are too large for a column of 64-bit floats.

The column holds the nearest float, for charts and sums. A state beside it, such as `genome.exact`,
holds the digits, so that runs which differ only in the last of them are not taken for the same.
"""

import math
import struct
from collections.abc import Iterable
from decimal import Decimal
from numbers import Integral
from typing import Any

from vmt_recorder.model.values import ABSENT, LARGEST_EXACT_INTEGER

EXACT_SUFFIX = ".exact"

_ABSENT_BYTES = struct.pack("d", ABSENT)
_SMALL_TOP_BYTES = bytes(byte for byte in range(256) if byte & 0x7F < 0x43)
"""The sign and the top of the exponent of every float below 2**49 in size."""
_MOST_DECIMAL_BITS = 10_000
"""Python refuses to write much longer integers in decimal."""


def is_too_large(value: Any) -> bool:
    """Whether this is a whole number, of a type that is exact, which a float might round."""
    if isinstance(value, Decimal):
        return value.is_finite() and abs(value) > LARGEST_EXACT_INTEGER and value == int(value)
    is_integer = type(value) is int or (type(value) is not float and isinstance(value, Integral))
    return is_integer and abs(int(value)) > LARGEST_EXACT_INTEGER


def exact_digits(column: str, values: Iterable[Any], packed: bytes) -> dict[str, list[str | None]]:
    """Return a text column with the digits of any integers that a float would round, or `{}`.

    `packed` is the column as floats, in which large numbers are far quicker to look for.
    """
    if not packed.replace(_ABSENT_BYTES, b"")[7::8].translate(None, _SMALL_TOP_BYTES):
        return {}
    digits = [_digits(int(value)) if is_too_large(value) else None for value in values]
    name = f"states.{column.removeprefix('attributes.')}{EXACT_SUFFIX}"
    return {name: digits} if any(digits) else {}


def integer_from(digits: str) -> float:
    """Read the text of an exact state back. NaN if it is not an integer."""
    try:
        return int(digits, 0)
    except ValueError:
        return math.nan


def _digits(value: int) -> str:
    return str(value) if value.bit_length() <= _MOST_DECIMAL_BITS else hex(value)
