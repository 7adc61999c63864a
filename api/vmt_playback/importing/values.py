"""What the agents have: each remaining column, as numbers or as text."""

import re
from typing import Any

import numpy as np
import pandas as pd

from vmt_playback.importing.source import Source
from vmt_recorder.errors import RecordingError
from vmt_recorder.hosts.public_values import Columns
from vmt_recorder.limits import MAX_COLUMNS
from vmt_recorder.model.credentials import Redactor
from vmt_recorder.model.values import ABSENT, LARGEST_EXACT_INTEGER, Floats, optional_text, text_of

Arrays = dict[str, Any]
"""Whole columns under the names that a `Copy` gives them: floats, or objects that are text."""

_MOST_WORDS_AMONG_NUMBERS = 2
"""Such as Julia's `missing`. A column with more is taken to be meant as text."""
_WITH_COMMAS = re.compile(r"-?[\d.]+(,[\d.]+)+")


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
    arrays = _redacted(source, arrays)
    if len(arrays) > MAX_COLUMNS:
        raise RecordingError(
            f"With its tuples and dicts taken apart, the table has {len(arrays):,} columns, and a "
            f"recording holds {MAX_COLUMNS:,}. Leave some out with `table.drop(columns=[...])`."
        )
    return arrays


def _redacted(source: Source, arrays: Arrays) -> Arrays:
    redactor = Redactor()
    states = {name: array for name, array in arrays.items() if name.startswith("states.")}
    redacted = {name: np.asarray(cells, object) for name, cells in redactor.states(states).items()}
    source.caveats += redactor.caveats()
    return arrays | redacted


def _read_column(source: Source, name: str, column: Any) -> Arrays:
    if column.dtype.kind in "biuf":
        numbers = numbers_in(column)
        if column.dtype.kind in "iu" and (np.abs(numbers) >= LARGEST_EXACT_INTEGER).any():
            return _taken_apart(source, name, column)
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
    words = distinct[np.isnan(numbers_in(distinct))].tolist()
    few_words = len(words) < len(distinct) and len(words) <= _MOST_WORDS_AMONG_NUMBERS
    if few_words or (words and all(map(_WITH_COMMAS.fullmatch, words))):
        because = f", since it holds {words[0]!r}" if words else ""
        way = way_to_numbers(source, column.name, words)
        source.notes.append(f"The column {column.name!r} is kept as text{because}. {way}")


def way_to_numbers(source: Source, name: Any, words: list[Any]) -> str:
    """How to mend a column of numbers that also holds these."""
    if any(_WITH_COMMAS.fullmatch(str(word)) for word in words):
        return "For numbers, read the file with `decimal=','` or `thousands=','`."
    line = source.line_setting(name, "pd.to_numeric({}, errors='coerce')")
    return f"To make it numbers, and whatever is none unknown: {line}"
