"""The trades or the transfers of one step, left in their columns until they are asked for."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from operator import eq
from typing import Any, TypeVar, overload

import numpy as np

from vmt_recorder.formats.vmtplay.layout import TRADE_FIELDS, TRANSFER_FIELDS
from vmt_recorder.model.records import TradeRecord, TransferRecord
from vmt_recorder.model.values import Coded, Ints, column_values, id_values

Record = TypeVar("Record")

_AT_ONCE = 1_000


def stored_trades(step: int, columns: Mapping[str, Any], rows: range) -> Sequence[TradeRecord]:
    return _stored(lambda *row: TradeRecord(step, *row), columns, TRADE_FIELDS, rows)


def stored_transfers(
    step: int, columns: Mapping[str, Any], rows: range
) -> Sequence[TransferRecord]:
    return _stored(lambda *row: TransferRecord(step, *row), columns, TRANSFER_FIELDS, rows)


def _stored(
    build: Callable[..., Record], columns: Mapping[str, Any], fields: Sequence[str], rows: range
) -> Sequence[Record]:
    records = StoredRecords(build, {name: columns[name] for name in fields}, rows)
    return records[:] if len(rows) <= _AT_ONCE else records


class StoredRecords(Sequence[Record]):
    """Acts as a tuple. A step may hold a million trades, of which a picture needs a few."""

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
            return self._records(np.arange(rows.start, rows.stop, rows.step))
        return self._records(np.array([self._rows[index]]))[0]

    def __iter__(self) -> Iterator[Record]:
        for start in range(0, len(self), _AT_ONCE):
            yield from self[start : start + _AT_ONCE]

    def __reversed__(self) -> Iterator[Record]:
        return iter(StoredRecords(self._build, self._columns, self._rows[::-1]))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and len(self) == len(other) and all(map(eq, self, other))

    def _records(self, rows: Ints) -> tuple[Record, ...]:
        values = [_values(name, column, rows) for name, column in self._columns.items()]
        return tuple(map(self._build, *values))


def _values(name: str, column: Any, rows: Ints) -> list[Any]:
    if isinstance(column, Coded):
        return [str(column.names[code]) for code in column.codes[rows].tolist()]
    if column.dtype == np.int64:
        return list(column[rows].tolist()) if name.startswith("agent") else id_values(column[rows])
    return column_values(column[rows], whole=name.startswith("quantity"))
