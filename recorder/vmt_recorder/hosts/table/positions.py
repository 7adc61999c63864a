"""Reading the agents' positions from a table, and working out the size of their world."""

import math
from contextlib import suppress
from typing import Any

import numpy as np

from vmt_recorder.errors import RecordingError
from vmt_recorder.hosts.extent import MAX_COORDINATE, Extent
from vmt_recorder.hosts.table.keys import RowKeys
from vmt_recorder.hosts.table.source import SourceTable, assign_call
from vmt_recorder.hosts.table.values import (
    ColumnArrays,
    nan_to_absent,
    parse_numbers,
    suggest_numeric_conversion,
)
from vmt_recorder.model.values import Floats, absent_column
from vmt_recorder.wording import format_count

Positions = tuple[ColumnArrays, dict[str, Any]]
"""The columns `x` and `y`, and the metadata that describes the world around them."""


def read_positions(source: SourceTable, keys: RowKeys) -> Positions:
    """Return the table's `x` and `y` columns, and metadata for a world that encloses them."""
    arrays = _read_xy_columns(source) or _read_pair_column(source)
    if not arrays or (unplaced := np.isnan(arrays["x"] + arrays["y"])).all():
        return _no_positions(source, keys)
    if count := int(unplaced.sum()):
        source.omissions.append(
            f"The position is missing in {format_count(count, 'row')}. Such an agent is not drawn."
        )
    world = _enclosing_world(arrays["x"][~unplaced], arrays["y"][~unplaced])
    return {name: nan_to_absent(each) for name, each in arrays.items()}, world


def _read_xy_columns(source: SourceTable) -> ColumnArrays:
    names = {axis: source.find_column(axis) for axis in "xy"}
    if None in names.values():
        return {}
    return {axis: _parse_coordinates(source, name, axis) for axis, name in names.items()}


def _parse_coordinates(source: SourceTable, name: Any, axis: str) -> Floats:
    column = source.use_column(name, axis)
    numbers = parse_numbers(column)
    if words := column[np.isnan(numbers)].dropna().tolist():
        fix = suggest_numeric_conversion(source, name, words)
        raise RecordingError(f"The column {name!r} holds the text {words[0]!r}. {fix}")
    if (far := np.abs(numbers) > MAX_COORDINATE).any():
        raise source.error_with_fix(
            f"The column {name!r} holds {numbers[far][0]:g}, and positions lie within "
            f"±{MAX_COORDINATE:,}. Scale it, or make such values unknown.",
            assign_call(name, f"{{0}}.where({{0}}.astype(float).abs() <= {MAX_COORDINATE})"),
        )
    return numbers


def _read_pair_column(source: SourceTable) -> ColumnArrays:
    """Read positions from one column of tuples (Mesa) or of text such as "(3, 4)" (Agents.jl)."""
    if (name := source.find_column("pos")) is None:
        return {}
    column = source.table[name]
    points = np.array(list(map(_parse_point, column.tolist())))
    if (unparsed := np.isnan(points[:, 0])).all():
        return {}
    if invalid := column[unparsed].dropna().tolist():
        raise source.error_with_fix(
            f"The column {name!r} holds positions, and also {invalid[0]!r}.",
            assign_call(name, f"{{0}}.mask({{0}}.astype(str) == {str(invalid[0])!r})"),
        )
    source.use_column(name, "x and y")
    x, y, z = points.T
    return {"x": x, "y": y} | ({} if np.isnan(z).all() else {f"attributes.{name}[2]": z})


def _parse_point(value: Any) -> list[float]:
    """Parse a position into x, y and z, with NaN for any coordinate that it does not have."""
    parts = value.strip("()[] ").replace(",", " ").split() if isinstance(value, str) else value
    with suppress(TypeError, ValueError):
        if len(parts) in (2, 3) and all(abs(float(part)) <= MAX_COORDINATE for part in parts):
            return [*map(float, parts), math.nan][:3]
    return [math.nan] * 3


def _enclosing_world(x: Floats, y: Floats) -> dict[str, Any]:
    extent = Extent()
    extent.add(x, y)
    return extent.metadata()


def _no_positions(source: SourceTable, keys: RowKeys) -> Positions:
    """Return empty positions, with a warning in case the table has some under other names."""
    warning = "No positions were found. If the table has some, name their columns x and y."
    if "x" in source.unused_columns or "y" in source.unused_columns:
        fix = source.suggest_call("assign(y=0)" if "x" in source.unused_columns else "assign(x=0)")
        warning = f"Positions need both x and y. For a line, add {fix}"
    source.warnings.append(warning)
    return dict.fromkeys("xy", absent_column(len(keys.ids))), {}
