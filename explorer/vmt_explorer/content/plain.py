"""Numbers and JSON as a browser can read them: no NaN, and ids as text."""

import json
import math
from typing import Any

from vmt_recorder.model.values import Floats, tidy
from vmt_recorder.wording import number

Json = dict[str, Any]


def finite(value: float | None, digits: int | None = None) -> float | None:
    """The value, to so many significant digits if they are given; None unless it is finite."""
    if value is None or not math.isfinite(value):
        return None
    rounded = value if digits is None else float(f"{value:.{digits}g}")
    return tidy(rounded) if math.isfinite(rounded) else value


def numbers(column: Floats, digits: int | None = None) -> list[float | None]:
    return [
        int(value) if value.is_integer() and abs(value) < 1e15 else finite(value, digits)
        for value in column.tolist()
    ]


def readable(value: float | None, digits: int) -> float | None:
    """As `finite`, with more digits where it takes more to read as it does in a sentence.

    A page rounds again, and 22.6249 would otherwise go by way of 22.625 to another figure.
    """
    rounded = finite(value, digits)
    if rounded is None or rounded == value or number(rounded) == number(value):
        return rounded
    return readable(value, digits + 1)


def readable_numbers(column: Floats, digits: int) -> list[float | None]:
    return [readable(value, digits) for value in column.tolist()]


def id_text(agent_id: int | None) -> str | None:
    """A JavaScript number cannot hold every 64-bit id."""
    return None if agent_id is None else str(agent_id)


def to_json(data: object) -> bytes:
    return json.dumps(data, separators=(",", ":"), allow_nan=False).encode()
