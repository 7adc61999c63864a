"""One step's trades or transfers, converted from columns to records only when accessed."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from operator import eq
from typing import Any, TypeVar, overload

import numpy as np

from vmt_recorder.formats.vmtplay.layout import TRADE_FIELDS, TRANSFER_FIELDS
from vmt_recorder.model.records import TradeRecord
from vmt_recorder.model.values import Categorical, Ints, column_values, id_values

Record = TypeVar("Record")

_BATCH_ROWS = 1_000


def read_records(
    record_type: Callable[..., Record], step: int, columns: Mapping[str, Any], rows: range
) -> Sequence[Record]:
    """Return `rows` of a table as `TradeRecord`s or `TransferRecord`s, lazily if there are many."""
    fields = TRADE_FIELDS if record_type is TradeRecord else TRANSFER_FIELDS
    records = StoredRecords(partial(record_type, step), {n: columns[n] for n in fields}, rows)
    return records[:] if len(rows) <= _BATCH_ROWS else records


class StoredRecords(Sequence[Record]):
    """A lazy, tuple-like sequence of records, since a step may hold a million trades."""

    def __init__(
        self, build: Callable[..., Record], columns: Mapping[str, Any], rows: range
    ) -> None:
        self._build, self._columns, self._rows = build, columns, rows

    def __len__(self) -> int:
        return len(self._rows)

    @overload
    def __getitem__(self, index: int) -> Record: ...
    @overload
    def __getitem__(self, index: slice) -> tuple[Record, ...]: ...
    def __getitem__(self, index: int | slice) -> Record | tuple[Record, ...]:
        if isinstance(index, slice):
            rows = self._rows[index]
            return self._build_records(np.arange(rows.start, rows.stop, rows.step))
        return self._build_records(np.array([self._rows[index]]))[0]

    def __iter__(self) -> Iterator[Record]:
        for start in range(0, len(self), _BATCH_ROWS):
            yield from self[start : start + _BATCH_ROWS]

    def __reversed__(self) -> Iterator[Record]:
        return iter(StoredRecords(self._build, self._columns, self._rows[::-1]))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and len(self) == len(other) and all(map(eq, self, other))

    def _build_records(self, rows: Ints) -> tuple[Record, ...]:
        values = [_python_values(name, column, rows) for name, column in self._columns.items()]
        return tuple(map(self._build, *values))


def _python_values(name: str, column: Any, rows: Ints) -> list[Any]:
    if isinstance(column, Categorical):
        return [str(column.names[code]) for code in column.codes[rows].tolist()]
    if column.dtype == np.int64:
        return list(column[rows].tolist()) if name.startswith("agent") else id_values(column[rows])
    return column_values(column[rows], whole=name.startswith("quantity"))
