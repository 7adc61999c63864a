"""Converting a table's remaining columns into the agents' numeric attributes and text states."""

import re
from typing import Any

import numpy as np
import pandas as pd

from vmt_recorder.errors import RecordingError
from vmt_recorder.hosts.table.source import SourceTable, assign_call
from vmt_recorder.hosts.value_columns import ValueColumns
from vmt_recorder.limits import MAX_COLUMNS
from vmt_recorder.model.copies import PackedNumbers, unpack_numbers
from vmt_recorder.model.values import ABSENT, MAX_EXACT_INTEGER, Floats, to_optional_text, to_text

ColumnArrays = dict[str, Any]
"""Whole-table NumPy arrays of floats or text, under names such as `x` and `attributes.wealth`."""

_MAX_WORDS_IN_NUMERIC_COLUMN = 2
"""With more distinct words than this, such as Julia's `missing`, a column is meant as text."""
_NUMBER_WITH_COMMAS = re.compile(r"-?[\d.]+(,[\d.]+)+")


def parse_numbers(column: Any) -> Floats:
    """Convert a column to floats, with NaN for any value that is not a number."""
    if not pd.api.types.is_numeric_dtype(column):
        column = pd.to_numeric(column.astype(str), errors="coerce")
    return np.asarray(column.to_numpy(np.float64, na_value=np.nan))


def nan_to_absent(numbers: Floats) -> Floats:
    """Replace each NaN with `ABSENT`, the recording's marker for a missing number."""
    return np.where(np.isnan(numbers), ABSENT, numbers)


def read_values(source: SourceTable) -> ColumnArrays:
    """Convert the columns that are not yet used into kinds, utilities, attributes and states."""
    arrays: ColumnArrays = {}
    if (name := source.find_column("kind")) is not None:
        arrays["kind"] = _as_text(source.use_column(name, "kind"))
    name = source.find_column("utility")
    if name is not None and source.table[name].dtype.kind in "iuf":
        arrays["utility"] = nan_to_absent(parse_numbers(source.use_column(name, "utility")))
    for name in source.unused_columns:
        arrays |= _read_column(source, to_text(name), source.table[name])
    if len(arrays) > MAX_COLUMNS:
        raise RecordingError(
            f"With its tuples and dicts taken apart, the table has {len(arrays):,} columns, and a "
            f"recording holds {MAX_COLUMNS:,}. Leave some out with `table.drop(columns=[...])`."
        )
    return arrays


def _read_column(source: SourceTable, name: str, column: Any) -> ColumnArrays:
    """Convert one table column into the agents' numeric attribute or text state arrays."""
    if column.dtype.kind in "biuf":
        numbers = parse_numbers(column)
        if column.dtype.kind in "iu" and (np.abs(numbers) >= MAX_EXACT_INTEGER).any():
            return _read_object_column(source, name, column)
        return {f"attributes.{name}": nan_to_absent(numbers)}
    inferred = pd.api.types.infer_dtype(column)
    if inferred == "string":
        _warn_if_numbers_are_text(source, column)
    if inferred in ("string", "categorical", "period") or inferred.startswith(("date", "time")):
        return {f"states.{name}": _as_text(column)}
    return _read_object_column(source, name, column)


def _as_text(column: Any) -> Any:
    texts = column.map(to_optional_text) if column.dtype == object else column
    codes, distinct = texts.factorize()
    names = np.array([*map(to_text, distinct), None], object)
    return names[np.where(column.isna(), -1, codes)]


def _read_object_column(source: SourceTable, name: str, column: Any) -> ColumnArrays:
    """Convert a column of Python objects, such as tuples or dicts, as for a live model."""
    builder = ValueColumns()
    builder.add(name, column.astype(object).where(column.notna(), None).tolist())
    if builder.unstorable:
        source.omissions.append(
            f"Values of {name!r} are neither numbers nor text, and are left out."
        )
    return {
        part: unpack_numbers(cells) if isinstance(cells, PackedNumbers) else np.array(cells, object)
        for part, cells in builder.columns.items()
    }


def _warn_if_numbers_are_text(source: SourceTable, column: Any) -> None:
    distinct = pd.Series(column.dropna().unique(), dtype=object)
    words = distinct[np.isnan(parse_numbers(distinct))].tolist()
    few_words = len(words) < len(distinct) and len(words) <= _MAX_WORDS_IN_NUMERIC_COLUMN
    if few_words or (words and all(map(_NUMBER_WITH_COMMAS.fullmatch, words))):
        because = f", since it holds {words[0]!r}" if words else ""
        fix = suggest_numeric_conversion(source, column.name, words)
        source.warnings.append(f"The column {column.name!r} is kept as text{because}. {fix}")


def suggest_numeric_conversion(source: SourceTable, name: Any, words: list[Any]) -> str:
    """Return advice on converting a column to numbers, given the non-numeric `words` in it."""
    if any(_NUMBER_WITH_COMMAS.fullmatch(str(word)) for word in words):
        return "For numbers, read the file with `decimal=','` or `thousands=','`."
    line = source.suggest_call(assign_call(name, "pd.to_numeric({}, errors='coerce')"))
    return f"To convert it to numbers, with any other text as missing: {line}"
