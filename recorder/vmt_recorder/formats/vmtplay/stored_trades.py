"""The trades of one step, left in their columns until they are asked for."""

from collections.abc import Iterator, Mapping, Sequence
from operator import eq
from typing import Any, overload

import numpy as np

from vmt_recorder.formats.vmtplay.layout import TRADE_FIELDS
from vmt_recorder.model.records import TradeRecord
from vmt_recorder.model.values import Coded, Ints, column_values

TRADES_AT_ONCE = 1_000


class StoredTrades(Sequence[TradeRecord]):
    """Acts as a tuple. A step may hold a million trades, of which a picture needs a few."""

    def __init__(self, step: int, columns: Mapping[str, Any], rows: range) -> None:
        self._step, self._columns, self._rows = step, columns, rows

    def __len__(self) -> int:
        return len(self._rows)

    @overload
    def __getitem__(self, index: int) -> TradeRecord: ...
    @overload
    def __getitem__(self, index: slice) -> tuple[TradeRecord, ...]: ...
    def __getitem__(self, index: int | slice) -> TradeRecord | tuple[TradeRecord, ...]:
        if isinstance(index, slice):
            rows = self._rows[index]
            return self._records(np.arange(rows.start, rows.stop, rows.step))
        return self._records(np.array([self._rows[index]]))[0]

    def __iter__(self) -> Iterator[TradeRecord]:
        for start in range(0, len(self), TRADES_AT_ONCE):
            yield from self[start : start + TRADES_AT_ONCE]

    def __reversed__(self) -> Iterator[TradeRecord]:
        return iter(StoredTrades(self._step, self._columns, self._rows[::-1]))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and len(self) == len(other) and all(map(eq, self, other))

    def _records(self, rows: Ints) -> tuple[TradeRecord, ...]:
        values = [_values(name, self._columns[name], rows) for name in TRADE_FIELDS]
        return tuple(TradeRecord(self._step, *row) for row in zip(*values, strict=True))


def _values(name: str, column: Any, rows: Ints) -> list[Any]:
    if isinstance(column, Coded):
        return [str(column.names[code]) for code in column.codes[rows].tolist()]
    if column.dtype == np.int64:
        return list(column[rows].tolist())
    return column_values(column[rows], whole=name.startswith("quantity"))
