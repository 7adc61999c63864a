"""Writers of Parquet files, and of CSV files that are safe to open in a spreadsheet."""

import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from types import NoneType
from typing import Any

import numpy as np

from vmt_recorder.model.values import Categorical

Page = Sequence[Categorical[Any]]
"""Some rows of a table, as columns in which a value that repeats need be converted only once."""
OnDroppedValue = Callable[[str, Any], None]
"""A callback that receives the column name and the step of a value that was written as null."""

_PAGES_PER_ROW_GROUP = 5
_FORMULA_START = re.compile(r"[\t\r\n]|\s*[-=+@]")
_NEEDS_QUOTES = re.compile(r'[",\r\n]')
_LINE_END = "\r\n"


def page_of_rows(rows: Sequence[Sequence[Any]]) -> Page:
    codes = np.arange(len(rows))
    return [Categorical(codes, values) for values in zip(*rows, strict=True)]


def write_parquet(
    path: Path, columns: dict[str, type], pages: Iterable[Page], on_dropped: OnDroppedValue
) -> int:
    """Write pages of rows to Parquet, and return the row count. Ill-typed values become null."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    arrow_types = {int: pa.int64(), float: pa.float64(), str: pa.string()}
    schema = pa.schema([(name, arrow_types[kind]) for name, kind in columns.items()])

    def to_array(name: str, column: Categorical[Any], steps: Categorical[Any]) -> Any:
        kind, values = columns[name], column.names
        # Check the types first, because Arrow would silently truncate 2.5 to 2.
        if set(map(type, values)) <= {kind, NoneType, int}:
            with suppress(pa.ArrowException, OverflowError):
                return pa.array(values, arrow_types[kind]).take(column.codes)
        coerced = [_coerce_value(value, kind) for value in values]
        is_lost = [a is not None and b is None for a, b in zip(values, coerced, strict=True)]
        for step in steps.take(np.array(is_lost)[column.codes]).tolist():
            on_dropped(name, step)
        return pa.array(coerced, arrow_types[kind]).take(column.codes)

    def to_batch(page: Page) -> Any:
        arrays = [to_array(*named, page[0]) for named in zip(columns, page, strict=True)]
        return pa.record_batch(arrays, schema=schema)

    count, batches = 0, map(to_batch, pages)
    with path.open("wb") as file, pq.ParquetWriter(file, schema) as writer:
        while group := list(islice(batches, _PAGES_PER_ROW_GROUP)):
            writer.write_table(pa.Table.from_batches(group))
            count += sum(map(len, group))
    return count


def _coerce_value(value: object, kind: type) -> object:
    """Convert `value` to the column type `kind`, or return None if it does not fit."""
    if kind is str:
        return str(value) if isinstance(value, str | int | float) else None
    if not isinstance(value, int | float):
        return None
    if kind is int:
        return int(value) if -(2**63) <= value < 2**63 and value == int(value) else None
    try:
        return float(value)
    except OverflowError:
        return None


def escape_formulas(cells: Sequence[Any]) -> Iterable[Any]:
    """Prefix an apostrophe to each cell that a spreadsheet would run as a formula."""
    return map(_escape_formula, cells)


def _escape_formula(cell: Any) -> Any:
    return f"'{cell}" if isinstance(cell, str) and _FORMULA_START.match(cell) else cell


def write_csv(path: Path, headings: Iterable[str], pages: Iterable[Page]) -> int:
    """Write pages of rows to a CSV file, and return the row count."""
    count = 0
    with path.open("w", encoding="utf-8", newline="") as file:
        file.write(",".join(map(_csv_text, headings)) + _LINE_END)
        for page in pages:
            lines = list(map(",".join, zip(*map(_csv_cells, page), strict=True)))
            file.write(_LINE_END.join([*lines, ""]))
            count += len(lines)
    return count


def _csv_cells(column: Categorical[Any]) -> Any:
    """Return the text of each row's value, as a list."""
    texts = np.empty(len(column.names), object)
    used = np.flatnonzero(np.bincount(column.codes))
    texts[used] = [
        repr(value) if type(value) in (float, int) else "" if value is None else _csv_text(value)
        for value in map(column.names.__getitem__, used.tolist())
    ]
    return texts[column.codes].tolist()


def _csv_text(value: object) -> str:
    """Return a value as the `csv` module writes it, and safe from running as a formula."""
    text = str(_escape_formula(value))
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text
