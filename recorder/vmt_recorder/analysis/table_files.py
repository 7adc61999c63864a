"""Writers of Parquet files, and of CSV files that are safe to open in a spreadsheet."""

import csv
import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from types import NoneType
from typing import Any

from vmt_recorder.formats.vmtrec.pages import SqlRow

OnDroppedValue = Callable[[str, SqlRow], None]
"""A callback that receives the column name and the row of a value that was written as null."""

_PAGES_PER_ROW_GROUP = 5


def write_parquet(
    path: Path, columns: dict[str, type], pages: Iterable[list[SqlRow]], on_dropped: OnDroppedValue
) -> int:
    """Write batches of rows to Parquet, and return the row count. Ill-typed values become null."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    arrow_types = {int: pa.int64(), float: pa.float64(), str: pa.string()}
    schema = pa.schema([(name, arrow_types[kind]) for name, kind in columns.items()])

    def to_array(name: str, values: Sequence[Any], page: list[SqlRow]) -> Any:
        kind = columns[name]
        # Check the types first, because Arrow would silently truncate 2.5 to 2.
        if set(map(type, values)) <= {kind, NoneType, int}:
            with suppress(pa.ArrowException, OverflowError):
                return pa.array(values, arrow_types[kind])
        coerced = [_coerce_value(value, kind) for value in values]
        for value, converted, row in zip(values, coerced, page, strict=True):
            if converted is None and value is not None:
                on_dropped(name, row)
        return pa.array(coerced, arrow_types[kind])

    def to_batch(page: list[SqlRow]) -> Any:
        named = zip(columns, zip(*page, strict=True), strict=True)
        arrays = [to_array(name, values, page) for name, values in named]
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


_FORMULA_START = re.compile(r"[\t\r\n]|\s*[-=+@]")


def escape_formulas(cells: Sequence[Any]) -> Iterable[Any]:
    """Prefix an apostrophe to each cell that a spreadsheet would run as a formula."""
    safe = {v: f"'{v}" for v in set(cells) if isinstance(v, str) and _FORMULA_START.match(v)}
    return map(safe.get, cells, cells) if safe else cells


def write_csv(path: Path, headings: Iterable[str], pages: Iterable[Sequence[Sequence[Any]]]) -> int:
    """Write batches of rows to a CSV file, and return the row count."""
    count = 0
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(escape_formulas(list(headings)))
        for page in pages:
            writer.writerows(zip(*map(escape_formulas, zip(*page, strict=True)), strict=True))
            count += len(page)
    return count
