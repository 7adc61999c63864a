"""Buffering rows for the next SQLite transaction, and inserting them."""

import sqlite3
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from vmt_recorder.model.values import MAX_EXACT_INTEGER, NO_AGENT, Ints, id_values

Columns = Mapping[str, Any]
"""Equal-length arrays or lists, keyed by SQL column name. NaN is stored as NULL."""

_ROWS_PER_STATEMENT = 128
_ROWS_PER_SLICE = 2_048
"""Rows become Python objects a slice at a time, which keeps them in the processor's cache."""


class RowBatch:
    """Rows waiting to be inserted. Each has a primary key, so inserting them twice is harmless."""

    def __init__(self) -> None:
        self.clear()

    def add_columns(self, table: str, columns: Columns) -> None:
        """Add many rows to `table`, given as one array of values per column name."""
        if length := len(next(iter(columns.values()))):
            self._columns.append((table, columns))
            self.value_count += length * len(columns)

    def add_row(self, table: str, row: Sequence[Any]) -> None:
        """Add a row that has a value for each of the table's columns."""
        self._rows.setdefault(table, []).append(row)
        self.value_count += len(row)

    def add_step(self, step: int) -> None:
        """Ensure that `step` has a row in the `steps` table, which the views depend on."""
        self._steps.add(step)

    def contents(self) -> tuple[dict[str, list[Any]], list[tuple[str, Columns]], set[int]]:
        """Return the data added as rows, the data added as columns, and the step numbers."""
        return self._rows, self._columns, self._steps

    def insert(self, connection: sqlite3.Connection) -> None:
        for table, rows in self._rows.items():
            placeholders = ", ".join("?" * len(rows[0]))
            connection.executemany(f"INSERT OR REPLACE INTO {table} VALUES ({placeholders})", rows)
        for table, columns in self._columns:
            for start in range(0, len(next(iter(columns.values()))), _ROWS_PER_SLICE):
                rows_slice = slice(start, start + _ROWS_PER_SLICE)
                _insert_columns(connection, table, {n: c[rows_slice] for n, c in columns.items()})
        connection.executemany("INSERT OR IGNORE INTO steps (step) VALUES (?)", zip(self._steps))

    def clear(self) -> None:
        self._columns: list[tuple[str, Columns]] = []
        self._rows: dict[str, list[Sequence[Any]]] = {}
        self._steps: set[int] = set()
        self.value_count = 0


def _insert_columns(connection: sqlite3.Connection, table: str, columns: Columns) -> None:
    width, length = len(columns), len(next(iter(columns.values())))
    values: list[Any] = [None] * (width * length)
    for number, column in enumerate(columns.values()):
        values[number::width] = column.tolist() if isinstance(column, np.ndarray) else column
    start = f"INSERT OR REPLACE INTO {table} ({', '.join(columns)}) VALUES "
    row = f"({','.join('?' * width)})"
    done = 0
    # Before version 3.32, SQLite takes only 999 values in a statement.
    max_rows = connection.getlimit(sqlite3.SQLITE_LIMIT_VARIABLE_NUMBER) // width
    for rows in (min(_ROWS_PER_STATEMENT, max_rows), 1):
        size = rows * width
        offsets = range(done, len(values) - size + 1, size)
        sql = start + ",".join([row] * rows)
        connection.executemany(sql, (values[offset : offset + size] for offset in offsets))
        done += len(offsets) * size


def nullable_ids(ids: Ints) -> Any:
    """Prepare an id column for insertion, with NaN for missing ids as None is slow to bind."""
    absent = ids == NO_AGENT
    if ((np.abs(ids) <= MAX_EXACT_INTEGER) | absent).all():
        return np.where(absent, np.nan, ids)
    return id_values(ids)
