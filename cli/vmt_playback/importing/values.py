"""What the agents have: each remaining column, as numbers or as text."""

from typing import Any

import numpy as np
import pandas as pd

from vmt_playback.importing.source import Source
from vmt_recorder.hosts.public_values import Columns
from vmt_recorder.model.values import ABSENT, LARGEST_EXACT_INTEGER, Floats, optional_text, text_of

Arrays = dict[str, Any]
"""Whole columns under the names that a `Copy` gives them: floats, or objects that are text."""

_MOST_WORDS_AMONG_NUMBERS = 2
"""Such as Julia's `missing`. A column with more is taken to be meant as text."""


def numbers_in(column: Any) -> Floats:
    """The column as numbers, with NaN for whatever is none."""
    if not pd.api.types.is_numeric_dtype(column):
        column = pd.to_numeric(column.astype(str), errors="coerce")
    return np.asarray(column.to_numpy(np.float64, na_value=np.nan))


def unknown_where_missing(numbers: Floats) -> Floats:
    return np.where(np.isnan(numbers), ABSENT, numbers)


def read_values(source: Source) -> Arrays:
    arrays: Arrays = {}
    if (name := source.find("kind")) is not None:
        arrays["kind"] = _texts(source.take(name, "kind"))
    name = source.find("utility")
    if name is not None and source.table[name].dtype.kind in "iuf":
        arrays["utility"] = unknown_where_missing(numbers_in(source.take(name, "utility")))
    for name in source.the_rest():
        arrays |= _read_column(source, text_of(name), source.table[name])
    return arrays


def _read_column(source: Source, name: str, column: Any) -> Arrays:
    if column.dtype.kind in "biuf":
        numbers = numbers_in(column)
        if column.dtype.kind in "iu" and (np.abs(numbers) > LARGEST_EXACT_INTEGER).any():
            source.caveats.append(f"The integers of {name!r} are rounded to about 16 digits.")
        return {f"attributes.{name}": unknown_where_missing(numbers)}
    holds = pd.api.types.infer_dtype(column)
    if holds == "string":
        _note_numbers_as_text(source, column)
    if holds in ("string", "categorical", "period") or holds.startswith(("date", "time")):
        return {f"states.{name}": _texts(column)}
    return _taken_apart(source, name, column)


def _texts(column: Any) -> Any:
    codes, distinct = (column if column.dtype != object else column.map(optional_text)).factorize()
    texts = np.array([*map(text_of, distinct), None], object)
    return texts[np.where(column.isna(), -1, codes)]


def _taken_apart(source: Source, name: str, column: Any) -> Arrays:
    """Python objects, such as a DataCollector's, are read as those of a live model are."""
    unstorable: set[str] = set()
    columns = Columns(unstorable)
    columns.add(name, column.astype(object).where(column.notna(), None).tolist())
    if unstorable:
        source.caveats.append(f"Values of {name!r} are neither numbers nor text, and are left out.")
    return {
        part: np.frombuffer(cells) if isinstance(cells, bytes) else np.array(cells, object)
        for part, cells in columns.copy.items()
    }


def _note_numbers_as_text(source: Source, column: Any) -> None:
    distinct = pd.Series(column.dropna().unique(), dtype=object)
    words = distinct[np.isnan(numbers_in(distinct))]
    said = f"The column {column.name!r} is kept as text"
    if len(words) and words.str.fullmatch(r"-?\d+,\d+").all():
        source.notes.append(f"{said}. If {words.iloc[0]!r} is a number, read with `decimal=','`.")
    elif len(words) < len(distinct) and len(words) <= _MOST_WORDS_AMONG_NUMBERS:
        because = f", since it holds {words.iloc[0]!r}" if len(words) else ""
        line = source.line_setting(column.name, "pd.to_numeric({}, errors='coerce')")
        source.notes.append(f"{said}{because}. To make it numbers: {line}")
