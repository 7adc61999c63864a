"""Reading the agents' positions from two columns, or from one column of pairs."""

import math
import re
from contextlib import suppress
from typing import Any

import numpy as np

from vmt_recorder.errors import RecordingError
from vmt_recorder.hosts.extent import MAX_COORDINATE
from vmt_recorder.model.values import Floats
from vmt_recorder.tables.numbers import MISSING_WORDS, NUMPY_SCALAR, require_numbers
from vmt_recorder.tables.table import Table

_PRINTED_VECTOR = re.compile(r"[(\[]([^()\[\]]*)[)\]]")
_NO_POINT = [math.nan] * 3


def read_positions(table: Table) -> tuple[dict[str, Floats], list[str]]:
    """Return the arrays `x` and `y`, with NaN where unknown, and the columns that they are from.

    Both are empty if the table has no positions.
    """
    x, y = table.find("x"), table.find("y")
    if x is not None and y is not None:
        names = {"x": x, "y": y}
        limit = "a position", MAX_COORDINATE
        return {axis: require_numbers(table, table[n], *limit) for axis, n in names.items()}, [x, y]
    if table.options.columns.keys() & {"x", "y"}:
        table.require("y" if x else "x", "the other half of the position")
    for name in table.candidates("position"):
        if arrays := _read_pairs(table, name):
            return arrays, [name]
    flags = " and ".join(table.options.flag(axis, "COLUMN") for axis in "xy")
    table.report.notes.append(f"Found no positions. If there are some, name them with {flags}.")
    return {}, []


def _read_pairs(table: Table, name: str) -> dict[str, Floats]:
    """Read a column of tuples, or of text such as "(3, 4)". Return {} if it has no such pair."""
    column = table[name]
    codes, values = (
        (np.arange(len(column)), column) if column.dtype == object else column.factorize()
    )
    points = np.array([*map(_parse_point, values.tolist()), _NO_POINT])[codes]
    if (is_unknown := np.isnan(points[:, 0])).all():
        return {}
    unknown = column[is_unknown].dropna()
    if (is_invalid := ~unknown.astype(str).isin(MISSING_WORDS)).any():
        raise RecordingError(
            f"{table.describe_cell(unknown, is_invalid)}, which is not a position like the others. "
            f"Correct that cell, or leave the column out with {table.options.flag('drop', name)}."
        )
    x, y, z = points.T.copy()
    return {"x": x, "y": y} | ({} if np.isnan(z).all() else {f"attributes.{name}[2]": z})


def _parse_point(value: Any) -> list[float]:
    """Parse a position into x, y and z, with NaN for any coordinate that it does not have."""
    parts = value
    if isinstance(value, str):
        # NumPy 2 prints a pair as "(np.int64(3), np.int64(4))".
        text = NUMPY_SCALAR.sub(r"\1", value) if "np." in value else value
        parts = (found[1] if (found := _PRINTED_VECTOR.search(text)) else text).replace(",", " ")
        parts = parts.split()
    with suppress(TypeError, ValueError):
        if len(parts) in (2, 3) and all(abs(float(part)) <= MAX_COORDINATE for part in parts):
            return [*map(float, parts), math.nan][:3]
    return _NO_POINT
