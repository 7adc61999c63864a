"""Converting a table's data columns: numbers become agents' attributes, and text their states."""

import re
from typing import Any

import numpy as np
import pandas as pd

from vmt_recorder.errors import RecordingError
from vmt_recorder.hosts.value_columns import ValueColumns
from vmt_recorder.limits import MAX_COLUMNS
from vmt_recorder.model.copies import PackedNumbers, unpack_numbers
from vmt_recorder.model.values import ABSENT, MAX_EXACT_INTEGER, Categorical, Floats, text_column
from vmt_recorder.tables.column_names import OTREE_INTERNAL_PREFIX
from vmt_recorder.tables.numbers import parse_numbers, possible_values
from vmt_recorder.tables.privacy import is_personal, report_personal
from vmt_recorder.tables.table import ROW_NUMBER_COLUMNS, Column, Table
from vmt_recorder.tables.texts import note_look_alikes, read_texts

Arrays = dict[str, Any]
"""Columns of floats or `Categorical` text, under names such as `x` and `attributes.wealth`."""

_MIN_SHARE_OF_NUMBERS = 0.75
"""With a smaller share of numbers among its cells, a column is meant as text."""
_SAMPLE_ROWS = 500
_CODE = re.compile(r"0\d+")
_LONG_INTEGER = re.compile(r"-?\d{16,400}", re.ASCII)


def nan_to_absent(numbers: Floats) -> Floats:
    """Replace each NaN with `ABSENT`, the recording's marker for a missing number."""
    is_missing = np.isnan(numbers)
    return np.where(is_missing, ABSENT, numbers) if is_missing.any() else numbers


def value_columns(table: Table, used: list[str]) -> dict[str, Arrays]:
    """Convert each column that is not `used` or left out. Return the arrays by their column."""
    options, report, found, personal = table.options, table.report, {}, []
    kept, dropped = ({*map(table.named, names)} for names in (options.keep, options.drop))
    for name in (each for each in table.columns if each not in used):
        if name in dropped:
            report.columns["Left out, as asked"].append(name)
        elif name in ROW_NUMBER_COLUMNS and name not in kept:
            report.notes.append("The column with no name is taken for row numbers, and left out.")
        elif is_personal(table, name):
            personal.append(name)
        elif name.startswith(OTREE_INTERNAL_PREFIX) and name not in kept:
            report.columns["Left out, as oTree’s own"].append(name)
        elif arrays := _read_values(table, name):
            found[name] = arrays
        elif table[name].isna().all() or not table.has_types:
            report.columns["Left out, as empty"].append(name)
    report_personal(table, personal)
    if (count := sum(map(len, found.values()))) > MAX_COLUMNS:
        raise RecordingError(
            f"With its tuples and dicts taken apart, {table.name} has {count:,} columns, and a "
            f"recording holds {MAX_COLUMNS:,}. Leave some out with "
            f"{options.flag('drop', 'COLUMN')}."
        )
    return found


def _read_values(table: Table, name: str) -> Arrays:
    """Convert one column to an attribute, a state or, as for tuples, several. It may give none."""
    column = table[name]
    if column.dtype.kind in "biuf":
        numbers = parse_numbers(table, column).numbers
        if column.dtype.kind in "iu" and np.abs(numbers).max() >= MAX_EXACT_INTEGER:
            return _read_objects(table, column)
        return {} if np.isnan(numbers).all() else {f"attributes.{name}": nan_to_absent(numbers)}
    inferred = pd.api.types.infer_dtype(column)
    if inferred == "string" or (inferred == "categorical" and not table.has_types):
        return _read_written_values(table, column)
    if inferred in ("categorical", "period") or inferred.startswith(("date", "time")):
        return {f"states.{name}": read_texts(table, column)}
    return _read_objects(table, column)


def _read_written_values(table: Table, column: Column) -> Arrays:
    """Read text as numbers if most of it is. Any words among those are kept as a state."""
    name, texts = column.name, read_texts(table, column)
    present = np.flatnonzero(~texts.equals(None))
    sample = list(map(str, texts.take(present[:: len(present) // _SAMPLE_ROWS + 1]).tolist()))
    readings = list(map(possible_values, sample))
    known = [bool(each) for each in readings if not np.isnan([0, *each.values()][-1])]
    if not len(present):
        return {}
    if not known or np.mean(known) < _MIN_SHARE_OF_NUMBERS or any(map(_CODE.fullmatch, sample)):
        note_look_alikes(table, name, texts.names)
        return {f"states.{name}": texts}
    if any(map(_LONG_INTEGER.fullmatch, sample)):
        exact = texts.map(_integer_or_text)
        return _read_objects(table, pd.Series(exact.tolist(), dtype=object, name=name))
    numbers, is_word = parse_numbers(table, column)
    arrays: Arrays = {f"attributes.{name}": nan_to_absent(numbers)}
    if is_word.any():
        table.report.notes.append(
            f"{table.describe_cell(column, is_word)}, among numbers. The number is unknown there, "
            "and the text is kept as a state."
        )
        codes = np.where(is_word, texts.codes, texts.names.index(None))
        arrays[f"states.{name}"] = Categorical(codes, texts.names).compact()
    return arrays


def _integer_or_text(text: str | None) -> int | str | None:
    return int(text) if text and re.fullmatch(r"-?[0-9]{1,400}", text) else text


def _read_objects(table: Table, column: Column) -> Arrays:
    """Convert a column of Python objects, such as tuples or dicts, as for a live model."""
    builder = ValueColumns()
    builder.add(column.name, column.astype(object).where(column.notna(), None).tolist())
    if builder.unstorable:
        table.report.omissions.append(
            f"Values of {column.name!r} are neither numbers nor text, and are left out."
        )
    return {
        part: unpack_numbers(cells) if isinstance(cells, PackedNumbers) else text_column(cells)
        for part, cells in builder.columns.items()
    }
