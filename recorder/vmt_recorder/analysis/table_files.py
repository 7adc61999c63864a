"""Writing rows for other programs: as Parquet, or as CSV that is safe to open in a spreadsheet."""

import csv
import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from types import NoneType
from typing import Any

from vmt_recorder.formats.vmtrec.pages import Row

OnMisfit = Callable[[str, Row], None]
"""Called with the column and the row of a value that is left out."""

_PAGES_A_ROW_GROUP = 5


def write_parquet(
    path: Path, columns: dict[str, type], pages: Iterable[list[Row]], on_misfit: OnMisfit
) -> None:
    """A value that its column's type cannot hold becomes null."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    kinds = {int: pa.int64(), float: pa.float64(), str: pa.string()}
    schema = pa.schema([(name, kinds[kind]) for name, kind in columns.items()])

    def array(name: str, values: Sequence[Any], page: list[Row]) -> Any:
        kind = columns[name]
        # The types are looked at first, because Arrow would cut 2.5 down to 2 without a word.
        if set(map(type, values)) <= {kind, NoneType, int}:
            with suppress(pa.ArrowException, OverflowError):
                return pa.array(values, kinds[kind])
        fitted = [_fitted(value, kind) for value in values]
        for value, held, row in zip(values, fitted, page, strict=True):
            if held is None and value is not None:
                on_misfit(name, row)
        return pa.array(fitted, kinds[kind])

    def batch(page: list[Row]) -> Any:
        named = zip(columns, zip(*page, strict=True), strict=True)
        return pa.record_batch([array(name, values, page) for name, values in named], schema=schema)

    with path.open("wb") as file, pq.ParquetWriter(file, schema) as writer:
        batches = map(batch, pages)
        while group := list(islice(batches, _PAGES_A_ROW_GROUP)):
            writer.write_table(pa.Table.from_batches(group))


def _fitted(value: object, kind: type) -> object:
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


_FORMULA = re.compile(r"[\t\r\n]|\s*[-=+@]")


def without_formulas(cells: Sequence[Any]) -> Iterable[Any]:
    """A spreadsheet takes a cell that starts with an apostrophe for text."""
    safe = {v: f"'{v}" for v in set(cells) if isinstance(v, str) and _FORMULA.match(v)}
    return map(safe.get, cells, cells) if safe else cells


def write_csv(
    path: Path, headings: Iterable[str], pages: Iterable[Sequence[Sequence[Any]]]
) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(without_formulas(list(headings)))
        for page in pages:
            writer.writerows(zip(*map(without_formulas, zip(*page, strict=True)), strict=True))
