"""Converting values to JSON that a browser reads correctly: no NaN, and agent ids as strings."""

import json
import math
from functools import lru_cache
from typing import Any

import numpy as np

from vmt_recorder.model import Floats, int_if_whole
from vmt_recorder.wording import format_number

Json = dict[str, Any]


def round_finite(value: float | None, digits: int | None = None) -> float | None:
    """Round `value` to `digits` significant digits, if given. Return None unless it is finite."""
    if value is None or not math.isfinite(value):
        return None
    rounded = value if digits is None else float(f"{value:.{digits}g}")
    return int_if_whole(rounded) if math.isfinite(rounded) else value


def column_to_json(column: Floats, digits: int | None = None) -> list[float | None]:
    """Return a column as a list for JSON, rounded, with whole numbers as ints and NaN as None."""
    with np.errstate(invalid="ignore"):
        whole = column.clip(-1e14, 1e14).astype(np.int64)
    if (whole == column).all():
        return list(whole.tolist())
    return [
        int(value) if value.is_integer() and abs(value) < 1e15 else round_finite(value, digits)
        for value in column.tolist()
    ]


@lru_cache(maxsize=4096)
def round_for_display(value: float | None, digits: int) -> float | None:
    """Round `value` to at least `digits` significant digits without changing how it is displayed.

    The page rounds again, and rounding 22.6249 to 22.625 first could change the final digit.
    """
    rounded = round_finite(value, digits)
    if rounded is None or rounded == value or format_number(rounded) == format_number(value):
        return rounded
    return round_for_display(value, digits + 1)


def round_column_for_display(column: Floats, digits: int) -> list[float | None]:
    """Round each number in an array to `digits` or more digits, so that it displays the same."""
    return [round_for_display(value, digits) for value in column.tolist()]


def id_to_json(agent_id: int | None) -> str | None:
    """Return an agent id as a string, because a JavaScript number cannot hold all 64 bits."""
    return None if agent_id is None else str(agent_id)


def to_json(data: object) -> bytes:
    return json.dumps(data, separators=(",", ":"), allow_nan=False, check_circular=False).encode()
